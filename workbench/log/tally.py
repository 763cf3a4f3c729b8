"""What the log adds up to, as arrays over the pool's rows. Items that have left the data are left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Bools, Floats, Ints, places_in, scattered
from workbench.core.limits import LONG_LIST
from workbench.core.reasons import BY_COIN, DRAWN, Reason
from workbench.learning.answers import FirstAnswers, Reply
from workbench.learning.training_set import TrainingSet
from workbench.log.classes import ClassList
from workbench.log.evidence import WEAKEST_EVIDENCE, Basis, basis_of, support
from workbench.log.first_answers import first_draw, first_reply, was_asked
from workbench.log.label_log import LabelLog, Status
from workbench.storage.records import Event, ItemRecord, Kind, beside_item

NO_CLASS, UNUSABLE = -1, -2  # in place of a class's index
_LARGE_ACTION = 100  # labels
_COLUMN_TYPES: dict[Any, type] = {Ints: np.int64, Floats: np.float64, Bools: bool}


@dataclass(frozen=True, eq=False)
class _RowTable:
    rows: Ints

    @classmethod
    def of(cls, entries: Sequence[tuple[Any, ...]]) -> Self:
        columns = zip(*entries, strict=True) if entries else [()] * len(fields(cls))
        types = (_COLUMN_TYPES.get(field.type, object) for field in fields(cls))
        return cls(*map(np.array, columns, types))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def __add__(self, later: Self) -> Self:
        if not (len(self) and len(later)):
            return self if len(self) else later
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(later, name)]) for name in names))

    def within(self, rows: slice) -> Self:
        is_inside = (rows.start <= self.rows) & (self.rows < rows.stop)
        return self if is_inside.all() else self[is_inside]

    def without(self, rows: Ints) -> Self:
        return self[~np.isin(self.rows, rows)] if len(rows) else self


@dataclass(frozen=True, eq=False)
class Labels(_RowTable):
    """One entry for each row that is labeled, skipped or unusable today, in no order."""

    answered_rows: Ints  # the row itself, or that of which it is an exact duplicate
    classes: Ints  # NO_CLASS if skipped, or UNUSABLE
    probabilities: Floats
    bases: Ints  # values of `Basis`; a mark of unusable is evidence
    are_contested: Bools  # the answers name several classes, whatever they rest on, and no ruling settles it
    soft_labels: NDArray[np.object_]  # None without a class

    @property
    def are_evidence(self) -> Bools:
        return self.bases <= WEAKEST_EVIDENCE

    @property
    def distributions(self) -> Floats:
        """(n, k) As stated, if each entry has a class."""
        return np.array([label.distribution for label in self.soft_labels])

    @property
    def are_duplicates(self) -> Bools:
        return self.rows != self.answered_rows

    def leaving_out(self, rows: Ints) -> "Labels":
        """With these rows settled as if they were unusable, whatever was said of them."""
        cells = UNUSABLE, np.nan, Basis.BLIND, False, None
        return self.without(rows) + Labels(rows, rows, *(np.full(len(rows), cell) for cell in cells))

    def with_duplicates(self, twins: Ints, twinned_rows: Ints) -> "Labels":
        """A row without evidence of its own takes after the best-founded of its exact duplicates."""
        if not len(twinned_rows) or not len(self):
            return self
        ranked = self[np.lexsort((self.rows, self.bases, self.classes < 0, ~self.are_evidence))]
        groups, best = np.unique(twins[ranked.rows], return_index=True)
        donors = np.full(len(twins), -1, np.int32)
        donors[groups] = best
        heirs = twinned_rows[donors[twins[twinned_rows]] >= 0]
        like = ranked[donors[twins[heirs]]]
        own = np.full(len(twins), Basis.SUGGESTED + 1, np.int8)
        own[self.rows] = self.bases
        inherits = (own[heirs] > Basis.SUGGESTED) | (like.are_evidence & (own[heirs] > Basis.DISPUTED))
        return self.without(heirs[inherits]) + replace(like, rows=heirs)[inherits]


@dataclass(frozen=True, eq=False)
class Replies(_RowTable):
    """One entry for each label, ruling, skip and mark of unusable, undone ones too, in the log's order."""

    places: Ints
    classes: Ints
    bases: Ints
    were_asked: Bools
    were_drawn: Bools  # by a goal, at random
    were_checks: Bools  # drawn uniformly from the open items, under today's classes
    annotators: NDArray[np.object_]

    @property
    def are_evidence(self) -> Bools:
        return self.bases <= WEAKEST_EVIDENCE

    def after(self, place: int) -> "Replies":
        return self[self.places.searchsorted(place, "right") :]


@dataclass(frozen=True, eq=False)
class _Taught(_RowTable):
    """What the model learns from: each item's label, whatever that rests on."""

    classes: Ints
    distributions: Floats
    sampling_probabilities: Floats
    checks: Bools
    places: Ints
    came_in_bulk: Bools  # first given by a large action
    probabilities: Floats
    actions: Ints  # a hash of the one that gave it
    are_preset: Bools

    def in_teaching_order(self) -> Self:
        """Oldest first, except that those which came in bulk are shuffled among themselves.

        They are often sorted by class, while a model is built on its first labels and calibrated on its last.
        """
        order = np.argsort(self.places, kind="stable")
        bulk = order[is_bulk := self.came_in_bulk[order]]
        order[is_bulk] = bulk[np.argsort(scattered(self.places[bulk]))]
        return self[order]

    @property
    def are_judged(self) -> Bools:
        """Not those of one key, nor of a page, a selection or a file that gave all the same probability."""
        _, first, action, sizes = np.unique(self.actions, True, True, True)
        varies = np.bincount(action, self.probabilities != self.probabilities[first[action]]) > 0
        return ~self.are_preset & (varies | (sizes == 1))[action]


@dataclass(frozen=True, eq=False)
class _WidelyTaught(_Taught):
    """Of a long list of classes, whose distributions are too large to copy with each answer."""

    distributions: NDArray[Any]  # of `SoftLabel`


@dataclass(frozen=True, eq=False)
class _FirstReplies(_RowTable):
    """As in `FirstAnswers`."""

    places: Ints
    replies: Ints
    classes: Ints
    checks: Bools
    set_aside: Bools
    chances: Floats
    had_label: Bools


@dataclass(frozen=True, eq=False)
class Tally:
    labels: Labels  # without the exact duplicates of these
    replies: Replies
    _taught: _Taught
    _first: _FirstReplies
    _classes: ClassList
    _events: tuple[int, Event | None]  # how many it has taken in, and the last

    @classmethod
    def of(
        cls,
        log: LabelLog,
        items: Mapping[int, ItemRecord],
        earlier: "Tally | None" = None,
        about: int | None = None,
    ) -> "Tally":
        """An `earlier` one of the same items and classes spares going through the events that it has seen.

        `about` is as in `basis_of`.
        """
        start, last = earlier._events if earlier else (0, None)
        if start and (start > len(log.events) or log.events[start - 1] is not last):  # a merge was undone
            earlier, start = None, 0
        if earlier and start == len(log.events):
            return earlier
        new = log.events[start:]
        actions = (log.actions[event.target] if event.target else [event] for event in new)
        numbers = {event.item for action in actions for event in action if event.item is not None}
        touched = {n: (row, items[n].edited_at) for n in numbers if (row := items[n].position) is not None}

        seen_before = np.array([row for n, (row, _) in touched.items() if log.places(n)[0] < start], np.int64)
        alike = _Alike([(n, row, log.places(n), edited_at) for n, (row, edited_at) in touched.items()], log)

        def table(kind: type[Any], entry_of: Any, before: _RowTable | None) -> Any:
            made = alike.table(kind, lambda n, row, _, edited_at: entry_of(log, n, row, edited_at, about))
            return made if before is None else before.without(seen_before) + made

        replies = [
            (e, touched[e.item][0], (at,), touched[e.item][1])
            for at, e in enumerate(new, start)
            if e.item in touched
        ]
        replied = _Alike(replies, log).table(
            Replies, lambda e, row, places, edited_at: _reply(log, places[0], e, row, edited_at, about)
        )
        return cls(
            table(Labels, _label, earlier.labels if earlier else None),
            earlier.replies + replied if earlier else replied,
            table(
                _WidelyTaught if len(log.classes) > LONG_LIST else _Taught,
                _taught,
                earlier._taught if earlier else None,
            ),
            table(_FirstReplies, _first_reply, earlier._first if earlier else None),
            log.classes,
            (len(log.events), log.events[-1] if log.events else None),
        )

    @cached_property
    def depends_on_class(self) -> bool:
        """Whether the evidence about one class may differ from that about all."""
        return bool(
            self._classes.are_parents(self.replies.classes).any()
            or (self.labels.bases == Basis.DISPUTED).any()
            or (self.replies.bases == Basis.OUTDATED).any()
        )

    @property
    def taught_classes(self) -> Ints:
        """Those of the `training_set`, in no order, without the cost of making it."""
        return self._taught.classes

    @property
    def check_count(self) -> int:
        return int(self._taught.checks.sum())

    @cached_property
    def training_set(self) -> TrainingSet:
        taught = self._taught.in_teaching_order()
        first = self._first[np.argsort(self._first.places, kind="stable")]
        history = FirstAnswers(
            first.rows,
            first.replies,
            first.classes,
            first.checks,
            np.searchsorted(np.sort(taught.places), first.places),
            first.set_aside,
            first.chances,
            first.had_label,
        )
        is_wide = isinstance(taught, _WidelyTaught)
        targets = (
            np.array([label.target for label in taught.distributions.tolist()])
            if is_wide
            else taught.distributions
        )
        distributions = targets.reshape(-1, len(self._classes))
        columns = taught.classes, distributions, taught.sampling_probabilities, taught.checks
        names, branches = tuple(self._classes.names), self._classes.branches
        return TrainingSet(taught.rows, *columns, taught.are_judged, history, names, branches=branches)


_Entry = tuple[Any, ...] | None


class _Alike:
    """Entries that follow from like events, as a change in bulk leaves them, are worked out once."""

    def __init__(
        self, subjects: Sequence[tuple[Any, int, tuple[int, ...], str | None]], log: LabelLog
    ) -> None:
        """Each is an item or an event, with its row, the places of its events, and when it was edited."""
        kinds: dict[object, int] = {}
        histories = (
            (
                edited_at,
                log.joined.get(
                    log.events[places[0]].item or 0
                ),  # it matters which record of a work was meant
                *[(at - places[0], beside_item(log.events[at])) for at in places],
            )
            for _, _, places, edited_at in subjects
        )
        firsts = np.fromiter((kinds.setdefault(each, n) for n, each in enumerate(histories)), np.int64)
        starts = np.array([places[0] for _, _, places, _ in subjects], np.int64)
        self._examples = {first: subjects[first] for first in kinds.values()}
        self._rows = np.array([row for _, row, _, _ in subjects], np.int64)
        self._firsts, self._shifts = firsts, starts - starts[firsts]

    def table(self, kind: type[Any], entry_of: Callable[..., _Entry]) -> Any:
        entries = {first: entry for first, each in self._examples.items() if (entry := entry_of(*each))}
        made = kind.of(list(entries.values()))
        if len(self._examples) == len(self._rows):
            return made
        taken = places_in(np.array(list(entries), np.int64), len(self._rows))[self._firsts]
        made, rows, shifts = made[taken[taken >= 0]], self._rows[taken >= 0], self._shifts[taken >= 0]
        own = {"answered_rows": rows} if kind is Labels else {"places": made.places + shifts}
        return replace(made, rows=rows, **own)


def _label(log: LabelLog, number: int, row: int, edited_at: str | None, about: int | None) -> _Entry:
    item = log.item_states[number]
    if item.status is Status.OPEN:
        return None
    basis, answers = support(
        item.answers, item.ruling, log.lasting_history(number), log.classes, edited_at, about
    )
    if item.set_aside is Status.UNUSABLE and basis > Basis.GUESS_SEEN and not item.ruling:
        return row, row, UNUSABLE, np.nan, Basis.BLIND, False, None
    label = item.soft_label if answers == item.deciding else log.consensus(answers)
    if label is None:
        return row, row, NO_CLASS, np.nan, Basis.SUGGESTED, False, None
    # People who all name one class have given that class, however unsure of it they were.
    named = log.classes_named(answers)
    index = named.pop() if len(named) == 1 else label.class_index
    is_contested = basis is Basis.DISPUTED or (
        not item.ruling and len(log.classes_named(item.answers.values())) > 1
    )
    return row, row, index, log.classes.probability_of(label, index), basis, is_contested, label


def _taught(log: LabelLog, number: int, row: int, *_: object) -> _Entry:
    item = log.item_states[number]
    if not (item.soft_label and item.origin):
        return None
    label, is_check = item.soft_label, item.origin.reason == Reason.CHECK
    is_preset = all(each.is_standing or each.reason == Reason.CONFIRMED for each in item.deciding)
    slider = label.probability, hash(item.deciding[-1].action), is_preset
    origin = item.labeled_at, len(log.actions[log.events[item.labeled_at].action]) > _LARGE_ACTION
    target = label if len(log.classes) > LONG_LIST else label.target
    return row, label.class_index, target, coin_of(item.origin), is_check, *origin, *slider


def coin_of(event: Event) -> float:
    """The chance by which FSAL weighs a label. Any other draw has a chance on another scale."""
    return event.sampling_probability if event.reason in BY_COIN else 1.0


def _reply(
    log: LabelLog, place: int, event: Event, row: int, edited_at: str | None, about: int | None
) -> _Entry:
    classes = log.classes
    if event.kind is Kind.UNUSABLE:
        given, basis = UNUSABLE, Basis.BLIND
    elif event.kind in (Kind.LABEL, Kind.RULING) and (named := classes.given(event)) is not None:
        given, basis = named, basis_of(event, classes, edited_at, about)
    elif event.kind is Kind.SKIP:
        given, basis = NO_CLASS, Basis.SUGGESTED
    elif event.kind is Kind.LABEL:  # of a class that has been removed
        given, basis = NO_CLASS, Basis.OUTDATED
    else:
        return None
    is_check = event.reason == Reason.CHECK and classes.all_within(event.offered)
    return row, place, given, basis, was_asked(event), event.reason in DRAWN, is_check, event.annotator


def _first_reply(log: LabelLog, number: int, row: int, edited_at: str | None, _: object) -> _Entry:
    """Replies from before a new class are all left out, as leaving out only the outdated ones is a bias."""
    classes, undone = log.classes, log.undone
    history = [
        (place, event)
        for place in log.places(number)
        if classes.all_within((event := log.events[place]).offered)
        and (event.kind is not Kind.LABEL or classes.given(event) is not None)
    ]
    if not any(was_asked(event) or event.kind is not Kind.LABEL for _, event in history):
        return None
    if (first := first_reply(history, undone, lambda e: basis_of(e, classes, edited_at).is_evidence)) is None:
        return None
    place, event, reply = first
    given = classes.given(event) if reply is Reply.BLIND else NO_CLASS
    if classes.has_parents and (given or 0) >= len(classes):
        reply, given = Reply.BROAD, NO_CLASS
    is_aside = log.item_states[number].status in (Status.SKIPPED, Status.UNUSABLE)
    draw = first_draw(history, undone) if event.reason in DRAWN else (0.0, False)
    return row, place, reply, given, event.reason == Reason.CHECK, is_aside, *draw
