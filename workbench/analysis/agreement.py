"""How far the people who labeled a project agree with each other, where they do not, and the rulings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.reasons import Reason
from workbench.inference.agreement import (
    alpha_interval,
    cohen_kappa,
    fleiss_kappa,
    nominal_alpha,
    specific_agreement,
)
from workbench.items.split import NOBODY, Assignment
from workbench.log.classes import ClassList
from workbench.log.events import SharedImports
from workbench.log.evidence import blind_answers
from workbench.project.state import ProjectState
from workbench.storage.records import Event, Given, Kind

# Krippendorff's own thresholds for relying on data, and for tentative conclusions.
_RELIABLE, _TENTATIVE = 0.8, 0.667
_FEW_ITEMS = 20


@dataclass(frozen=True)
class ClassAgreement:
    """On whether an item is of one class or not."""

    alpha: float | None
    alpha_low: float | None
    alpha_high: float | None
    specific: float  # the chance that a second person names the class too, where one has
    items: int  # to which somebody gave the class


@dataclass(frozen=True)
class Agreement:
    """Krippendorff's `alpha` with a 95% interval, and `kappa`: Cohen's for two people, or else Fleiss'.

    The figures are of the `random_items` alone or, if there are none, of all `shared_items`. They are None
    where they are not defined.
    """

    alpha: float | None
    annotators: list[str]
    shared_items: int
    disputed_items: int
    text: str
    alpha_low: float | None = None
    alpha_high: float | None = None
    kappa: float | None = None
    random_items: int = 0
    classes: dict[str, ClassAgreement] = field(default_factory=dict)  # those that somebody named

    def table(self) -> list[list[str]]:
        """The classes' figures in words, with a header if there are any."""
        rows = [
            [name, f"{c.items:,}", f"{c.specific:.0%}", _alpha_words(c)] for name, c in self.classes.items()
        ]
        return [["Class", "Items", "Agreed", "Alpha (95% interval)"], *rows] if rows else []


def agreement(state: ProjectState) -> Agreement | None:
    """An import may be a model's, so imported labels are only ever compared with each other."""
    if found := blind_agreement(state):
        return found
    imported = (
        [a for a in item.answers.values() if a.given is Given.IMPORTED] for item in state.log.labeled.values()
    )
    return _agreement_among(state, imported, "Labels were imported under {} names, and not vouched for")


def blind_agreement(state: ProjectState) -> Agreement | None:
    """Of the blind answers, whatever they were changed to later. None unless two people have given some."""
    log = state.log
    blind = (
        list(
            blind_answers(
                item.answers, log.lasting_history(number), log.classes, state.items[number].edited_at
            ).values()
        )
        for number, item in log.labeled.items()
    )
    return _agreement_among(state, blind, "{} people have answered blind")


def _agreement_among(state: ProjectState, by_item: Iterable[list[Event]], who: str) -> Agreement | None:
    classes, answers = state.classes, list(map(SharedImports(state.log.events).counted_once, by_item))
    annotators = sorted({answer.annotator for of_item in answers for answer in of_item})
    if len(annotators) < 2:
        return None
    shared = [sorted(each, key=lambda answer: answer.annotator) for each in answers if len(each) > 1]
    given = [[classes.given(answer) or 0 for answer in each] for each in shared]
    disputed = sum(len(classes.most_exact(each)) > 1 for each in given)
    random = _randomly_shared(state, shared)
    exact, given = given, [_at_one_level(classes, each) if classes.has_parents else each for each in given]
    found = Agreement(None, annotators, len(shared), disputed, "", random_items=len(random))
    measured = random or range(len(shared))
    is_pair = len({answer.annotator for at in measured for answer in shared[at]}) == 2
    if shared:
        named = np.unique(np.concatenate(given))
        counts = np.array(
            [np.bincount(named.searchsorted(given[at]), minlength=len(named)) for at in measured]
        )
        kappa = cohen_kappa(*np.array([given[at] for at in measured]).T) if is_pair else fleiss_kappa(counts)
        members, of_classes = classes.outcomes.members(named, len(classes.entries)), {}
        for index in np.flatnonzero(members[counts.any(axis=0)].any(axis=0)).tolist():
            votes = np.c_[own := counts[:, members[:, index]].sum(axis=1), counts.sum(axis=1) - own]
            specific, given_to = float(specific_agreement(votes)[0]), int((own > 0).sum())
            of_classes[classes.titles[index]] = ClassAgreement(*_alpha(votes), specific, given_to)
        alpha, low, high = _alpha(counts)
        found = replace(found, alpha=alpha, alpha_low=low, alpha_high=high, kappa=kappa, classes=of_classes)
    text = _described(found, who.format(len(annotators)), is_pair)
    if classes.takes_several and shared:
        text = text.replace("different classes", "different tags").replace("one class", "the same tags")
        text += " Two answers agree only if all their tags do. Each tag has figures of its own too."
    if lifted := sum(a != b for a, b in zip(exact, given, strict=True)):
        text += (
            f" Where one named a parent and another a class under it ({lifted:,}), both count as the parent."
        )
    return replace(found, text=text)


def _at_one_level(classes: ClassList, answers: list[int]) -> list[int]:
    """Each as the broadest of them that it lies within."""
    return [next((up for up in classes.above(each)[::-1] if up in answers), each) for each in answers]


def _alpha(counts: Ints) -> tuple[float | None, float | None, float | None]:
    low, high = alpha_interval(counts) or (None, None)
    return nominal_alpha(counts), low, high


def _randomly_shared(state: ProjectState, shared: list[list[Event]]) -> list[int]:
    """The places of those in a split's overlap, or that were random checks to all, or all of the pool.

    Any other item that two people met was picked, often for being hard, and would distort the figures.
    """
    pool, rows = state.linked_pool, [state.items[each[0].item or 0].position for each in shared]
    if pool and not pool.unlike(np.array([row for row in rows if row is not None], int)).any():
        return list(range(len(shared)))
    second = Assignment.of(state.split, pool).second if pool and state.split and state.split.people else None
    overlap = [
        at
        for at, (row, answers) in enumerate(zip(rows, shared, strict=True))
        if any(answer.reason == Reason.OVERLAP for answer in answers)
        or (second is not None and row is not None and second[row] != NOBODY)
    ]
    checks = [at for at, each in enumerate(shared) if all(answer.reason == Reason.CHECK for answer in each)]
    return overlap or checks * (len(checks) >= min(_FEW_ITEMS, len(shared)))


def disagreements(state: ProjectState) -> list[int]:
    """Rows given different classes, and no ruling. Sure and opposite answers come before hesitant ones."""
    labels, gaps = state.tally().labels, {}
    for row in labels.rows[labels.are_contested].tolist():
        item = state.state_at(row)
        said = [*item.answers.values(), *filter(None, [item.ruling])]
        gaps[row] = _mean_gap(np.array([state.log.classes.soft_label_of(each).distribution for each in said]))
    return sorted(gaps, key=lambda row: (-round(gaps[row], 9), state.state_at(row).labeled_at))


def _mean_gap(distributions: Floats) -> float:
    """The total variation distance between two of the answers, averaged over all pairs."""
    count = len(distributions)
    weights = 2 * np.arange(count) - count + 1  # sums the gaps of all pairs of sorted values
    return float((weights @ np.sort(np.nan_to_num(distributions), axis=0)).sum() / (count * (count - 1)))


def _described(found: Agreement, who: str, is_pair: bool) -> str:
    shared, disputed, random = found.shared_items, found.disputed_items, found.random_items
    if not shared:
        return f"{who}, but no item has answers from two of them, so their agreement cannot be measured."
    items = "1 item was" if shared == 1 else f"{shared:,} items were"
    sentences = [
        f"{who}. {items} labeled by more than one of them, "
        f"and {f'{disputed:,}' if disputed else 'none'} got different classes."
    ]
    if 0 < random < shared:
        sentences.append(f"The figures are of the {random:,} that were shared out at random.")
    if found.alpha is None:
        sentences.append("All those answers name one class, so agreement beyond chance cannot be measured.")
        return " ".join(sentences)
    if found.alpha >= _RELIABLE:
        meaning = "which is usually taken as reliable"
    elif found.alpha >= _TENTATIVE:
        meaning = "which supports only tentative conclusions"
    else:
        meaning = "which is low: sharper guidelines may help"
    kappa = "Cohen's kappa" if is_pair else "Fleiss' kappa"
    sentences += [
        f"Krippendorff's alpha is {found.alpha:.2f} (1 is perfect, 0 is chance), {meaning}.",
        f"Its 95% interval is {found.alpha_low:.2f} to {found.alpha_high:.2f}.",
        f"{kappa} is {found.kappa:.2f}.",
    ]
    if (random or shared) < _FEW_ITEMS:
        sentences.append("With so few shared items the figure is rough.")
    if not random:
        sentences.append(
            "These items were not shared out at random, so the figures may not hold for the others. "
            "Splitting the work with an overlap gives a random choice."
        )
    return " ".join(sentences)


def _alpha_words(of: ClassAgreement) -> str:
    return "" if of.alpha is None else f"{of.alpha:.2f} ({of.alpha_low:.2f} to {of.alpha_high:.2f})"


@dataclass(frozen=True)
class Opinion:
    """`class_name` is None for someone who only skipped the item, marked it unusable or left a note."""

    annotator: str
    class_name: str | None
    probability: float | None
    note: str
    action: str  # "label", "skip", "unusable" or "note"


@dataclass(frozen=True)
class Ruling:
    """`conflicts` are rulings of another class that were made without sight of it. They have given way."""

    item: str
    class_name: str
    probability: float
    annotator: str
    time: str
    conflicts: tuple["Ruling", ...] = ()


def opinions(state: ProjectState, row: int) -> list[Opinion]:
    """In the order of the names."""
    item_state, found = state.state_at(row), []
    passes = {event.annotator: str(event.kind) for event in item_state.passes}
    for who in sorted({*item_state.answers, *passes, *item_state.notes}, key=str.casefold):
        note = item_state.notes.get(who, "")
        if answer := item_state.answers.get(who):
            said = state.log.classes.soft_label_of(answer)
            found.append(Opinion(who, state.classes.title(said.class_index), said.probability, note, "label"))
        else:
            found.append(Opinion(who, None, None, note, passes.get(who, str(Kind.NOTE))))
    return found


def ruling_on(state: ProjectState, number: int | None) -> Ruling | None:
    item_state = state.log.item_states.get(number or -1)
    if item_state is None or item_state.ruling is None:
        return None
    conflicts = tuple(_ruling(state, event) for event in item_state.conflicts)
    return replace(_ruling(state, item_state.ruling), conflicts=conflicts)


def ruled_numbers(state: ProjectState) -> list[int]:
    """The latest ruling first, but those with conflicts before all."""
    keys = {n: (bool(s.conflicts), s.ruling.time) for n, s in state.log.labeled.items() if s.ruling}
    return sorted(keys, key=keys.__getitem__, reverse=True)


def ruled_rows(state: ProjectState) -> list[int]:
    return [row for number in ruled_numbers(state) if (row := state.items[number].position) is not None]


def rulings(state: ProjectState) -> list[Ruling]:
    return [ruling for number in ruled_numbers(state) if (ruling := ruling_on(state, number))]


def _ruling(state: ProjectState, event: Event) -> Ruling:
    said = state.log.classes.soft_label_of(event)
    name = state.classes.title(said.class_index)
    return Ruling(state.id_of(event.item or 0), name, said.probability, event.annotator, event.time)
