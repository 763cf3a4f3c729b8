"""The log's contents in the words of the public interface."""

from collections.abc import Iterable

import numpy as np

from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import Doubt, HistoryEntry, Label
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.classes import ClassList, SoftLabel
from workbench.log.label_log import ItemState, Status
from workbench.log.tags import NO_TAGS, TagList
from workbench.log.tally import coin_of
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.storage.records import Event, Kind


def current_labels(state: ProjectState) -> list[Label]:
    """One for each labeled item, in the order first labeled."""
    return [
        _label(state, number, item_state.soft_label, item_state.deciding, item_state.origin)
        for number, item_state in state.log.labeled.items()
        if item_state.soft_label and item_state.origin
    ]


def all_answers(state: ProjectState) -> list[Label]:
    """Each person's own current answer to each item."""
    log = state.log
    return [
        _label(state, number, log.classes.soft_label_of(answer), [answer], origin)
        for number, item_state in log.labeled.items()
        for answer in item_state.answers.values()
        for origin in [item_state.origin if item_state.origin and len(item_state.answers) == 1 else answer]
    ]


def tag_names(classes: ClassList, answer: int) -> tuple[str, ...] | None:
    """None unless the question is one of tags."""
    if not isinstance(classes, TagList) or answer < 0:
        return None
    return tuple(classes.names[index] for index in sorted(classes.tags_in(answer)))


def answer_names(classes: ClassList, answer: int) -> list[str]:
    """Its tags, or its one class."""
    tags = tag_names(classes, answer)
    return [classes.title(answer)] if tags is None else list(tags)


def annotators_of(answers: Iterable[Event]) -> str:
    return "; ".join(answer.annotator for answer in answers)


def prediction_visible(answers: Iterable[Event]) -> bool | None:
    """Whether any of them saw the model's prediction; None if unknown, as for an imported label."""
    seen = {answer.prediction_visible for answer in answers}
    return True if True in seen else None if None in seen else False


def own_soft_label(state: ProjectState, item_state: ItemState) -> SoftLabel | None:
    if (answer := item_state.answers.get(state.annotator)) is None:
        return None
    return (
        item_state.soft_label
        if len(item_state.answers) == 1 and not item_state.ruling
        else state.log.classes.soft_label_of(answer)
    )


def has_others_labels(state: ProjectState) -> bool:
    labeled = state.log.labeled.values()
    return any(e.annotator != state.annotator or s.ruling for s in labeled for e in s.deciding)


def tied_classes(state: ProjectState, item_state: ItemState) -> list[str]:
    """The classes that share first place in a consensus or in imported votes, the exported one first.

    Empty without a tie. People who all name one class have no tie, however unsure they are.
    """
    soft_label, answers, classes = item_state.soft_label, item_state.deciding, state.classes
    if (
        soft_label is None
        or item_state.ruling
        or classes.takes_several
        or (len(answers) == 1 and not answers[0].others)
    ):
        return []
    if classes.has_parents and max(given := state.log.classes_named(answers)) >= len(classes):
        top = classes.summed(soft_label.target, best := soft_label.class_index)
        tied = [i for i in given - {best} if abs(classes.summed(soft_label.target, i) - top) < 1e-9]
        return list(map(classes.title, [best, *tied])) if tied else []
    named = {answer.class_number or 0 for answer in answers}
    named |= {n for a in answers if a.reason == Reason.IMPORTED for n, p in a.others if p == a.probability}
    indices = {classes.index_of.get(number) for number in named}
    level = np.flatnonzero(
        np.abs(soft_label.target - soft_label.target[soft_label.class_index]) < 1e-9
    ).tolist()
    rivals = [i for i in level if i != soft_label.class_index and (i in indices or indices.isdisjoint(level))]
    return [classes.names[index] for index in (soft_label.class_index, *rivals)] if rivals else []


def notes(state: ProjectState) -> dict[str, str]:
    return {state.id_of(n): s.note for n, s in state.log.item_states.items() if s.notes}


def history(state: ProjectState, row: int) -> list[HistoryEntry]:
    number, log = state.number_at(row), state.log
    return [
        HistoryEntry(
            str(event.kind),
            event.annotator,
            event.time,
            _as_named_then(log.classes, event),
            event.probability,
            None if event.kind is Kind.RULING else event.note,
            event.action in log.undone,
        )
        for event in log.history(number or -1)
    ]


def _as_named_then(classes: ClassList, event: Event) -> str | None:
    """With the classes that have since been merged or removed."""
    if classes.takes_several and event.probability is not None:
        return "; ".join(classes.records[n].name for n, p in event.others if p >= GIVEN_FROM) or NO_TAGS
    return None if event.class_number is None else classes.records[event.class_number].name


def doubted_labels(state: ProjectState, model: PoolModel, progress: Progress) -> list[Doubt]:
    """Every label that the model knows, the most doubted first."""
    title, chances = state.classes.title, model.doubts(progress)
    columns = (model.taught_rows, model.training_set.given, model.held_out_classes(), chances)
    doubts = [
        Doubt(state.pool.ids[row], title(given), title(predicted), float(doubt))
        for row, given, predicted, doubt in zip(*columns, strict=True)
    ]
    return sorted(doubts, key=lambda doubt: -doubt.doubt)


def _label(
    state: ProjectState, number: int, soft_label: SoftLabel, answers: list[Event], origin: Event
) -> Label:
    names = state.classes.names
    item_state = ItemState(soft_label=soft_label, deciding=answers)
    return Label(
        item=state.id_of(number),
        class_name=state.classes.title(soft_label.class_index),
        probability=soft_label.probability,
        distribution=dict(zip(names, soft_label.distribution.tolist(), strict=True)),
        annotator=annotators_of(answers),
        time=max(answer.time for answer in answers),
        kind=str(origin.reason or Reason.MANUAL),
        sampling_probability=coin_of(origin),
        tied_with=tuple(tied_classes(state, item_state)[1:]),
        is_ruling=answers[0].kind is Kind.RULING,
        probability_is_standing=any(answer.is_standing for answer in answers),
        tags=tag_names(state.classes, soft_label.class_index),
    )


def overwritten(state: ProjectState, rows: Iterable[int], event: Event) -> tuple[set[int], set[int]]:
    """The rows where `event` would replace this person's label, and those where it would an unusable mark."""
    labeled, unusable, wanted = set(), set(), set(rows)
    for number, item_state in state.log.item_states.items():
        if (row := state.items[number].position) is None or row not in wanted:
            continue
        if state.annotator in item_state.answers and event.kind is not Kind.SKIP:
            labeled.add(row)
        elif item_state.status is Status.UNUSABLE and event.kind is not Kind.UNUSABLE:
            unusable.add(row)
    return labeled, unusable
