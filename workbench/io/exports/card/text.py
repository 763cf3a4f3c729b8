"""What a dataset card says, apart from how it is laid out. It says only what the log shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import compress

import numpy as np

from workbench.analysis.accuracy_words import (
    caveats,
    recall_words,
    single_figure,
    sought_recall,
    weighting,
)
from workbench.analysis.agreement import agreement
from workbench.analysis.labels import tied_classes
from workbench.core.settings import STRATEGIES
from workbench.goals.base import on_parents
from workbench.goals.count_words import NAMED_ONLY, share_cells
from workbench.goals.gap import gap_words, probability_gap
from workbench.goals.registry import goal_of
from workbench.goals.results import goal_status, shares, sought_class
from workbench.io.exports.card.methods import answered_twice, methods_text
from workbench.io.exports.follow_ups import APPLIES, GONE, NOT_APPLICABLE, WAITING, applicability, rows_of
from workbench.io.exports.sheet import Export
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.label_log import Status
from workbench.log.tags import NO_TAGS
from workbench.project.state import ProjectState
from workbench.sampling.group_census import GROUP
from workbench.sampling.suggestion_accuracy import methods_paragraph

_SETTINGS = {
    "fsal": {
        "sigma": "FSAL's noise (σ)",
        "p_min": "FSAL's least sampling probability (p_min)",
        "kernel": "FSAL's kernel",
        "length_scale": "FSAL's length scale, in median distances",
        "amplitude": "FSAL's kernel amplitude",
    },
    "eapc": {
        "b": "EAPC's weight of classes (B)",
        "c": "EAPC's weight of sureness (C)",
        "bins": "EAPC's bins",
    },
}
_CORRECTING = (
    "They are used to correct the model's confidence in those items, so the interval is approximate."
)
_ASSISTED = (
    "The estimate can differ from that, because the checks may be harder or easier than the items that are "
    f"left. {_CORRECTING}"
)
_EACH_CLASS = (
    "The statement is about all items together, so a small class may hold more than its share of the errors. "
    "The last two columns show how the classes that were frozen for the audit fared in each."
)
_MOST_COLUMNS = 12
_UNSTATED = "Not stated"
_PRESENT_SETTINGS = (
    "These are this project file's settings now. Items may have been chosen under other settings, seeds "
    "or features, which the log does not record."
)


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    table: tuple[list[str], ...] = ()  # the header, then the rows
    level: int = 2
    plots_of: Export | None = None  # the question whose plots stand in its place


def title(job: Export) -> str:
    return job.state.about.title or job.state.path.stem


def sections(job: Export) -> list[Section]:
    state, about = job.state, job.state.about
    terms = (["Source", about.source or _UNSTATED], ["Licence", about.licence or _UNSTATED])
    opening = Section("About", about.description, (["What", "Value"], *terms, *summary(job)))
    settings = Section("Settings at export", _PRESENT_SETTINGS, _settings(state))
    if len(job.parts) == 1:
        is_usual = len(state.questions) == 1 and not state.question.guideline
        asked = [] if is_usual else [Section(*_introduction(state))]
        return [opening, *asked, *_findings(job, _described_columns(state)), settings]
    found = [opening, *_described_columns(state)]
    for part in job.parts:
        found.append(Section(*_introduction(part.state), (["What", "Value"], *_counts(part))))
        found += [replace(section, level=3) for section in _findings(part, [])]
    return [*found, settings]


def _introduction(state: ProjectState) -> tuple[str, str]:
    kind = "any number of tags" if state.classes.takes_several else "one class"
    when = f"only {state.condition_words}" if state.leader else "about every item"
    alone = " Its statement and figures are about this question alone." * (len(state.questions) > 1)
    words = f"It takes {kind}, and is asked {when}.{alone} {state.question.guideline}"
    return f"Question “{state.question.name}”", words.strip()


def _findings(job: Export, columns: list[Section]) -> list[Section]:
    state, team = job.state, agreement(job.state)
    return [
        *_for_each_batch(state, _result),
        Section("Tags", table=_tags(job))
        if state.classes.takes_several
        else Section("Classes", table=_classes(job)),
        *columns,
        *_for_each_batch(state, _shares, and_all=True),
        *_probabilities(job),
        _accuracy(job),
        *([Section("Agreement between people", team.text, tuple(team.table()))] if team else []),
        Section("Plots", plots_of=job),
        Section("Methods", methods_text(job)),
        *_for_each_batch(state, _goal_methods),
        *([Section("Suggestions from other models", told)] if (told := methods_paragraph(state)) else []),
    ]


def summary(job: Export) -> list[list[str]]:
    labeled = [[f"Labeled for “{each.state.question.name}”", f"{len(each.labeled):,}"] for each in job.parts]
    return [
        ["Data", ", ".join(source.path.name for source in job.state.spec.sources)],
        *(
            _counts(job)
            if len(job.parts) == 1
            else [["Items", f"{job.state.item_count - len(job.state.works.copies):,}"], *labeled]
        ),
        ["Exported", f"{datetime.now(UTC):%Y-%m-%d} (UTC)"],
    ]


def _counts(job: Export) -> list[list[str]]:
    """With the data at hand, each of its items is in one row from "Labeled" to "Not answered"."""
    state, pool = job.state, job.state.linked_pool
    rows = rows_of(state, np.array(list(job.labeled), np.int64))
    size = state.item_count - len(state.works.copies)
    labeled, gone = rows[rows != GONE], int(np.sum(rows == GONE))
    skipped, unusable = map(state.rows_with, (Status.SKIPPED, Status.UNUSABLE))
    answers = [answer for item_state in job.labeled.values() for answer in item_state.answers.values()]
    duplicates = waiting = not_applicable = 0
    if pool is not None:
        standing = applicability(state, np.arange(len(pool)), np.zeros(len(pool), np.int64))
        standing[state.works.copies] = -1  # they are no items
        skipped, unusable = (each[standing[each] == APPLIES] for each in (skipped, unusable))
        alike = np.flatnonzero(~pool.unlike(labeled) & (standing == APPLIES))
        duplicates = len(np.setdiff1d(alike, np.r_[labeled, skipped, unusable]))
        waiting, not_applicable = (int(np.sum(standing == each)) for each in (WAITING, NOT_APPLICABLE))
    settled = len(labeled) + duplicates + len(skipped) + len(unusable) + waiting + not_applicable
    numbers = {
        "Records": state.item_count if state.works.records else None,
        "Removed as duplicates of the same work": len(state.works.copies) or None,
        "Items": size,
        "Labeled": len(labeled),
        "Exact duplicates of a labeled item": duplicates or None,
        "Skipped": len(skipped),
        "Unusable": len(unusable),
        "Not applicable": not_applicable or None,
        "Waiting for the earlier question": waiting or None,
        "Not answered": size - settled,
        "Answers that no longer apply, and are not exported": len(state.log.labeled) - len(job.labeled)
        or None,
        "Also labeled, but no longer found in the data": gone or None,
        "All labeled items, as counted below": len(labeled) + gone if gone else None,
        "Current answers": len(answers),
        "Annotator names on them": len({answer.annotator for answer in answers}),
        "Items with blind answers from two or more people": answered_twice(state),
        "Open disagreements": int(state.tally().labels.are_contested.sum()) or None,
        "Rulings": sum(s.ruling is not None for s in state.log.labeled.values()) or None,
        "Ties": job.tie_count or None,
    }
    return [[name, f"{number:,}"] for name, number in numbers.items() if number is not None]


def _for_each_batch(
    state: ProjectState, make: Callable[[ProjectState], list[Section]], and_all: bool = False
) -> list[Section]:
    if not state.batch_title:
        return make(state)
    views = [*state.batches, *[state.of_batch(None)] * and_all]
    return [replace(part, title=f"{part.title}: {each.batch_title}") for each in views for part in make(each)]


def _result(state: ProjectState) -> list[Section]:
    if not (goal := goal_of(state)).has_statement:
        return []
    if state.linked_pool is None:
        return [Section("Result", "The data was not at hand when this card was made, so none is stated.")]
    status = goal_status(state)
    if status.reached:
        return [Section("Result", status.text)]
    unreached = f"The goal “{goal.title}” has not been reached, so no result is stated."
    return [Section("Result", f"{unreached} {status.withdrawn or ''}".strip())]


def _described_columns(state: ProjectState) -> list[Section]:
    rows = list(map(list, state.described_columns.items()))
    return [Section("Columns of the data", table=(["Column", "Description"], *rows))] if rows else []


def _shares(state: ProjectState) -> list[Section]:
    if state.linked_pool is None or (found := shares(state, of := goal_of(state).quantity(state))) is None:
        return []
    noun = "groups" if of == GROUP else "items"
    items = f"the usable {noun} {state.condition_words}" if state.leader else f"all usable {noun}"
    text = (
        f"Each class's share of {items}, as the people labeling would name them, with a 95% "
        "interval. It is estimated from the items that were drawn at random, and can differ from the "
        "labels' shares."
    )
    text += (
        " An item may have several tags or none, so they need not add up to 100%."
        * state.classes.takes_several
    )
    classes, text = state.classes, " ".join([text, *on_parents(state, NAMED_ONLY)])
    rows = ([classes.path(classes.index(name)), *share_cells(share)] for name, share in found.items())
    return [Section("Shares of the classes", text, (["Class", "Share", noun.capitalize()], *rows))]


def _goal_methods(state: ProjectState) -> list[Section]:
    if state.linked_pool is None or (made := goal_of(state).methods(state)) is None:
        return []
    cited = (["References"], *([reference] for reference in made.references)) if made.references else ()
    each = [Section("Each class", _EACH_CLASS, made.by_class)] if made.by_class else []
    return [Section("How the result was reached", made.text, cited), *each]


def _probabilities(job: Export) -> list[Section]:
    if (model := job.model) is None:
        return []
    return [
        Section(
            "The predicted probabilities", gap_words(job.state, probability_gap(job.state, lambda: model))
        )
    ]


def _accuracy(job: Export) -> Section:
    title, names = "Accuracy of the model", job.state.classes.names
    if job.model is None:
        return Section(title, "The data was not at hand when this card was made, so no model was fitted.")
    if (accuracy := job.model.accuracy()) is None:
        return Section(
            title,
            "Too few checks, which are items drawn at random, were answered without seeing the model's guess "
            "to estimate the accuracy or any class's recall.",
        )
    counts = job.model.confusion()
    items = "unlabeled items" if accuracy.of_unlabeled else "items that the checks were drawn from"
    figure, ends = single_figure(accuracy), f"{accuracy.low:.0%} to {accuracy.high:.0%}"
    share = f"{ends} of the {items} (90% interval)"
    if figure is not None:
        share = f"{figure:.0%} of the {items} (90% interval: {ends})"
    overall = [
        f"The model is estimated to agree with the people labeling on {share}. The estimate rests on "
        f"{accuracy.checks:,} items drawn at random, called checks. On those alone the model is right "
        f"{counts.trace():,} times out of {counts.sum():,}.",
        *([_ASSISTED] if accuracy.of_unlabeled else []),
    ]
    if are_tags := job.state.classes.takes_several:
        overall = [
            f"The model is estimated to agree with the people labeling about every tag on {share}. The "
            f"estimate rests on {accuracy.checks:,} items drawn at random, called checks.",
            *([_CORRECTING] if accuracy.of_unlabeled else []),
        ]
    sought = sought_class(job.state)
    sentences = [
        *(sought_recall(accuracy, sought)[1:] if sought else overall),
        "Each check is predicted without its own label, and compared with its first answer, given without "
        "seeing the model's guess.",
        *weighting(accuracy),
        *caveats(accuracy),
        "This is not agreement with an outside truth. A class's recall is the share of its answered checks "
        "that the model gets right.",
    ]
    if job.state.suggestions and (alone := job.model.without_suggestions().accuracy()):
        sentences.append(
            "These figures are with the help of the suggestions. Without them, as in the model file, the "
            f"accuracy is estimated at {alone.low:.0%} to {alone.high:.0%} (90% interval)."
        )
    if are_tags:
        header, counts = ["Tag", "Checks with it"], np.array([[each.checks] for each in accuracy.recalls])
    elif len(names) > _MOST_COLUMNS:
        header, counts = ["Class", "Checks"], counts.sum(axis=1, keepdims=True)
    else:
        header = ["First answer (down), predicted (across)", *names]
    rows = (
        [name, *map(str, row), recall_words(accuracy, index)]
        for index, (name, row) in enumerate(zip(names, counts, strict=True))
    )
    return Section(title, " ".join(sentences), ([*header, "Recall (90% interval)"], *rows))


def _settings(state: ProjectState) -> tuple[list[str], ...]:
    """Those that bear on the present strategy."""
    strategy = state.settings.strategy
    titles = {} if strategy == "random" else {"check_share": "Share of random checks"}
    titles |= _SETTINGS.get(strategy, {})
    titles |= {"use_names": "Class names as a head start"} if state.reads_names else {}
    values = ([words, str(getattr(state.settings, name))] for name, words in titles.items())
    return ["Setting", "Value"], ["Strategy", STRATEGIES[strategy]], *values, ["Seed", str(state.seed)]


def _tags(job: Export) -> tuple[list[str], ...]:
    records = job.state.classes.active
    stated = [each.soft_label.distribution for each in job.labeled.values() if each.soft_label]
    chances = np.reshape(stated, (-1, len(records)))
    rows = [["Tag", "Items with it", "Mean probability", "Answers that do not cover it", "Guideline"]]
    for record, own in zip(records, chances.T, strict=True):
        given = own[own >= GIVEN_FROM]
        mean = f"{given.mean():.0%}" if len(given) else ""
        rows.append([record.name, f"{len(given):,}", mean, f"{np.isnan(own).sum():,}", record.guideline])
    rows.append([f"({NO_TAGS})", f"{np.sum(~(chances >= GIVEN_FROM).any(axis=1)):,}", "", "", ""])
    kept = [True, True, True, np.isnan(chances).any(), any(record.guideline for record in records)]
    return tuple(list(compress(row, kept)) for row in rows)


def _classes(job: Export) -> tuple[list[str], ...]:
    """A tie counts for no class."""
    state, classes = job.state, job.state.classes
    stated: list[list[float]] = [[] for _ in classes.entries]
    for item_state in job.labeled.values():
        if (soft_label := item_state.soft_label) and not tied_classes(state, item_state):
            stated[soft_label.class_index].append(soft_label.probability)
    rows = [["Class", "Labels", "Mean probability", "Guideline"]] + [
        [
            classes.path(at) + " (no more exact)" * (at >= len(classes)),
            f"{len(given):,}",
            f"{np.mean(given):.0%}" if given else "",
            record.guideline,
        ]
        for at in classes.outline
        for record, given in [(classes.entries[at], stated[at])]
    ]
    if ties := len(job.labeled) - sum(map(len, stated)):
        rows.append(["(a tie between classes)", f"{ties:,}", "", ""])
    guided = any(record.guideline for record in classes.entries)
    return tuple(row if guided else row[:-1] for row in rows)
