"""The paragraph of a dataset card that says how one question's labels were made."""

from collections import Counter

from workbench.analysis.agreement import blind_agreement
from workbench.analysis.duplicates import record_counts
from workbench.analysis.labels import prediction_visible
from workbench.core.installation import version
from workbench.core.reasons import Reason
from workbench.core.settings import STRATEGIES
from workbench.data.features.registry import IMAGE, TEXT
from workbench.data.tables import Role
from workbench.goals.base import percent
from workbench.io.exports.sheet import Export
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.label_log import LabelLog, Status
from workbench.project.state import ProjectState
from workbench.storage.records import Event, Given, Kind

_FSAL = (
    "chosen by FSAL (Peng and Wong, “Selective Sampling on Probabilistic Data”), which asks about each item "
    "with a probability that grows with a Gaussian process's chance of being wrong about it"
)
_BY_INFLUENCE = {
    "eapc": "chosen by EAPC (Xue and Hauskrecht, “Active Learning of Multi-Class Classifiers with Auxiliary "
    "Probabilistic Information”), which asks about the candidate expected to change a soft-label SVM most",
    "auto": "chosen by Auto, which draws among the candidates expected to move a Gaussian process's "
    "doubtful predictions most",
}
_WAYS = {
    Reason.START: "chosen as a diverse start",
    Reason.EXPLORE: "chosen in search of a class with no example",
    Reason.CHECK: "drawn at random from the items still open",
    Reason.UNCERTAIN: _FSAL,
    Reason.FLOOR: _FSAL,
    Reason.MANUAL: "chosen by the person or program labeling, not asked about by the workbench",
    Reason.IMPORTED: "first labeled by an import",
    Reason.CONFIRMED: "confirmed in bulk with the suggested class showing",
    Reason.DOUBTED: "chosen among the likeliest to get a wrong class otherwise",
    Reason.RARE: "chosen among the likeliest to be missed from a rare class",
    Reason.FAR_OFF: "chosen among the likeliest to have their probabilities predicted badly",
    Reason.AUDIT: "drawn at random for the audit",
    Reason.SAMPLE: "drawn at random, with known chances, to count the classes",
    Reason.OVERLAP: "drawn at random for two people to answer",
    Reason.ALONG: "chosen for another question about the same item",
    Reason.GROUP: "answered with another item of the same group",
    Reason.RULED: "labeled by a ruling alone",
    Reason.LIKELY: "chosen among the likeliest to be of the class sought",
}
_SETTLING = (Kind.LABEL, Kind.CLEAR, Kind.UNUSABLE)


def answered_twice(state: ProjectState) -> int | None:
    team = blind_agreement(state)
    return team.shared_items if team else None


def methods_text(job: Export) -> str:
    state, stale = job.state, len(job.state.log.labeled) - len(job.labeled)
    are_tags = state.classes.takes_several
    sentences = {
        f"This card was made with Labeling Workbench {version()}.": True,
        f"A label is one of the project's {len(state.classes)} classes with a probability that this "
        "class is right; what is left is spread evenly over the other classes, unless they were given "
        "shares of their own.": not are_tags,
        f"A label gives each of the {len(state.classes)} tags a probability of its own, and has those that "
        "get at least 50%, which may be none. It says nothing of a tag that was not on offer.": are_tags,
        f"The counts that follow include {stale:,} answers that no longer apply, from which the model "
        "does not learn.": stale,
        "The classes form a tree. An answer may stop at a parent, whose probability is then divided "
        "evenly among the classes under it. The model learns from it only that the item is one of those.": (
            state.classes.has_parents
        ),
        **_on_items(state),
        **_on_answers(state.log),
        "Where several people answered, the label is the mean of their distributions.": any(
            len(item_state.deciding) > 1 for item_state in state.log.labeled.values()
        ),
        "An imported label gives way to any answer that was given in the workbench.": any(
            len(item.deciding) < len(item.answers) and not item.ruling for item in state.log.labeled.values()
        ),
        **_on_team(state),
        f"Labels that are a tie between classes: {job.tie_count:,}. Exported tables give one of the tied "
        "classes, arbitrarily, and name the others under tied_with.": job.tie_count,
        **_on_classes(state),
        f"The model is now that of the strategy {STRATEGIES[state.settings.strategy]}, "
        f"and learns from {_features(state)}.": True,
        "It also compares the items with the classes' names and guidelines, and the labels decide how much "
        "that counts.": job.model is not None and job.model.uses_names,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _on_items(state: ProjectState) -> dict[str, object]:
    log = state.log
    ways = Counter(_way(item_state.origin) for item_state in log.labeled.values() if item_state.origin)
    listed = "; ".join(f"{way} ({count:,})" for way, count in ways.most_common())
    pool = state.linked_pool
    is_partial = pool is None or len(
        state.of_batch(None).in_scope(pool.unlike(state.rows_with(Status.LABELED)))
    )
    has_duplicates = state.works.records or state.works.doubtful
    return {
        record_counts(state).methods if has_duplicates else "": has_duplicates,
        f"The labeled items ({len(log.labeled):,}) were {listed}.": ways,
        "They should not be taken for a simple random sample of the data.": is_partial
        and set(ways) - {_WAYS[Reason.CHECK]},
    }


def _on_team(state: ProjectState) -> dict[str, object]:
    ruled = [item_state for item_state in state.log.labeled.values() if item_state.ruling]
    conflicts, split = sum(bool(item_state.conflicts) for item_state in ruled), state.split
    how = "was for a time split at random among several people"
    if split and split.people:
        how = (
            f"is split at random among {len(split.people)} people. Two were to answer "
            f"{percent(split.overlap)} of the items; of the {len(state.log.labeled):,} labeled items, "
            f"{answered_twice(state) or 0:,} have blind answers from two"
        )
    return {
        f"The work {how}. While it was split, a person's questions, random checks included, came from "
        "their own share unless they chose to go beyond it; a goal's random draws never depended on the "
        "shares.": split,
        f"Labels that are a ruling: {len(ruled):,}. A ruling takes the place of the answers to its item, "
        "and need not have been blind to them or to the model. It plays no part in the agreement.": ruled,
        f"Where rulings conflicted ({conflicts:,}), the later one stands.": conflicts,
    }


def _way(origin: Event) -> str:
    """The reason comes first, since format 1 could log a strategy that was switched to afterwards."""
    unnamed = "chosen for their expected effect on the model"
    return _WAYS.get(Reason(origin.reason or Reason.MANUAL)) or _BY_INFLUENCE.get(
        origin.strategy or "", unnamed
    )


def _on_answers(log: LabelLog) -> dict[str, object]:
    answers = log.answers()
    given = [answer for answer in answers if answer.reason != Reason.IMPORTED]
    imported = len(answers) - len(given)
    in_bulk = sum(answer.given is not Given.SINGLY for answer in given)
    corrected = sum(_is_correction(log, answer) for answer in answers)
    percents = Counter(answer.probability for answer in answers if answer.is_standing)
    standing, values = percents.total(), " or ".join(f"{each:.0%}" for each in sorted(filter(None, percents)))
    seen = Counter(prediction_visible([answer]) for answer in answers)
    return {
        f"Of the {len(answers):,} current answers, {imported:,} came from imports, where a file "
        "without probabilities counts as 100% sure and a missing name as the importer's.": imported,
        f"Answers given to several items at once: {in_bulk:,}.": in_bulk,
        f"For {standing:,} of the {len(answers):,} answers, the probability was not judged for the item: "
        f"it was a fixed value ({values}), set beforehand for answering with one key"
        f"{', or given to the blanks of an import' * bool(imported)}.": standing,
        f"Answers that their author later changed to another class: {corrected:,}.": corrected,
        f"By the log, the model's prediction was visible for {seen[True]:,} of the {len(answers):,} answers, "
        f"not visible for {seen[False]:,}, and unknown for {seen[None]:,}.": answers,
        "In the window, an answer to several items counts as visible if the prediction for any of them "
        "had been shown.": in_bulk and seen[True],
    }


def _is_correction(log: LabelLog, answer: Event) -> bool:
    return any(
        event.kind is Kind.LABEL
        and event.annotator == answer.annotator
        and event.action not in log.undone
        and log.classes.given(event) != log.classes.given(answer)
        for event in log.history(answer.item or -1)
    )


def _on_classes(state: ProjectState) -> dict[str, object]:
    log, classes = state.log, state.classes
    latest = {
        (event.item, event.annotator): event
        for event in log.events
        if event.kind in _SETTLING and event.action not in log.undone
    }
    numbers = [event.class_number for event in latest.values() if event.class_number is not None]
    if classes.takes_several:
        named = ((n for n, chance in event.others if chance >= GIVEN_FROM) for event in latest.values())
        numbers = [number for each in named for number in each]
    removed = sum(number not in classes.index_of for number in numbers)
    merged = sum(n in classes.index_of and classes.records[n].merged_into is not None for n in numbers)
    what = "Tags given that were" if classes.takes_several else "Answers that named a class"
    return {
        f"{what} since merged into another, and count for that one: {merged:,}.": merged,
        f"{what} since removed, and are left out: {removed:,}.": removed,
    }


def _features(state: ProjectState) -> str:
    recipe, pool = state.spec.recipe, state.linked_pool
    names = state.spec.roles if pool is None else pool.columns
    roles = [state.spec.roles[name] for name in names if name not in recipe.embedding_columns]
    columns = sum(role in (Role.NUMBER, Role.CATEGORY, Role.DATE) for role in roles)
    parts = [f"{columns:,} of the table's columns"] if columns else []
    if recipe.embeddings or recipe.embedding_columns:
        return " and ".join([*parts, "embeddings that were supplied with the data"])
    if Role.IMAGE in (*roles, state.spec.kind.item_role):
        parts.append(f"the image features “{recipe.extractor(IMAGE).title}”")
    if Role.TEXT in (*roles, state.spec.kind.item_role):
        parts.append(f"the text features “{recipe.extractor(TEXT).title}”")
    return " and ".join(parts)
