"""The log of one question: each item's state, and what can be undone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import takewhile

from workbench.log.classes import ClassList, SoftLabel
from workbench.log.events import ruling_in_force
from workbench.log.evidence import leading
from workbench.storage.records import FIRST_QUESTION, FROM_FILES, Event, Given, Kind

_PASSES = (Kind.SKIP, Kind.UNUSABLE)


class Status(StrEnum):
    OPEN = "open"
    LABELED = "labeled"
    SKIPPED = "skipped"
    UNUSABLE = "unusable"


@dataclass(slots=True)
class ItemState:
    answers: dict[str, Event] = field(default_factory=dict)  # by annotator
    origin: Event | None = None  # the label, or else the ruling, that says how the item came to be asked
    labeled_at: int = -1  # the place in the log of its first label
    soft_label: SoftLabel | None = None
    set_aside: Status = Status.OPEN
    notes: dict[str, str] = field(default_factory=dict)
    repeats: list[tuple[Event, Event]] = field(default_factory=list)  # (the answer then, its blind repeat)
    passes: tuple[Event, ...] = ()  # each person's skip or mark of unusable
    ruling: Event | None = None  # if there is one, it is the soft label
    conflicts: tuple[Event, ...] = ()  # rulings that gave way to it, though neither saw the other
    deciding: list[Event] = field(default_factory=list)  # what the soft label is made of

    @property
    def status(self) -> Status:
        return Status.LABELED if self.answers or self.ruling else self.set_aside

    @property
    def note(self) -> str:
        if len(self.notes) == 1:
            return next(iter(self.notes.values()))
        return "\n".join(f"{annotator}: {text}" for annotator, text in self.notes.items())


class LabelLog:
    def __init__(
        self,
        events: Iterable[Event],
        classes: ClassList,
        question: int = FIRST_QUESTION,
        joined: Mapping[int, tuple[int, str]] | None = None,
    ) -> None:
        """`joined` has, for each record of a work, the item that stands for the work, and since when."""
        self.classes, self.question, self.joined = classes, question, dict(joined or {})
        self._soft_labels: dict[object, SoftLabel] = {}
        self.stored_events = [event for event in events if event.question == question]
        self._rebuild()

    def extend(self, events: Sequence[Event]) -> None:
        self.stored_events += events
        if any(event.target and self.is_merge(event.target) for event in events):
            self._rebuild()
        else:
            self._take(events)

    def frozen(self) -> "LabelLog":
        """A copy that later events do not reach. Items' states are never changed, so they are shared."""
        log = copy(self)
        vars(log).update(
            {
                name: copy(value)
                for name, value in vars(self).items()
                if name not in ("classes", "_soft_labels")
            }
        )
        for stacks in (log._undoable, log._redoable):
            stacks.update({annotator: list(stack) for annotator, stack in stacks.items()})
        return log

    def with_joins(self, joined: Mapping[int, tuple[int, str]]) -> "LabelLog":
        return LabelLog(self.stored_events, self.classes, self.question, joined)

    def is_merge(self, action: str) -> bool:
        return action in self.actions and self.actions[action][0].kind is Kind.MERGE

    def size_of(self, action: str | None) -> int:
        """How many events undoing or redoing it goes through."""
        if action is None:
            return 0
        return len(self.stored_events if self.is_merge(action) else self.actions[action])

    def _rebuild(self) -> None:
        self.events: list[Event] = []  # the log without the merges themselves, and what undone ones brought
        self.actions: dict[str, list[Event]] = {}
        self.action_ends: dict[str, int] = {}  # the place in `events` of each action's last one
        self.undone: set[str] = set()
        self.moved_at: dict[str, str] = {}  # the time at which each action was last done, undone or redone
        self.acted_at: dict[str, str] = {}  # the time of each person's latest action
        self._undoable: dict[str, list[str]] = defaultdict(list)
        self._redoable: dict[str, list[str]] = defaultdict(list)
        self.item_states: dict[int, ItemState] = {}
        self.labeled: dict[int, ItemState] = {}  # in the order first labeled
        self.queries: list[Event] = []  # answers to items that a strategy chose
        self._places: dict[int, tuple[int, ...]] = defaultdict(tuple)  # of each item's events in the log
        self._asked: list[Event] = []  # queries and repeats, the undone ones too
        self._as_given: dict[int, Event] = {}  # by place, those that were about one record of a work
        self._take(_in_force(self.stored_events))

    def _take(self, events: Sequence[Event]) -> None:
        """Only the items concerned are worked out again, so that an undo is as quick as a label."""
        events = list(map(self._file, events))
        actions = (self.actions[event.target] if event.target else [event] for event in events)
        touched = dict.fromkeys(
            event.item for action in actions for event in action if event.item is not None
        )
        for item in touched:
            self._replay(item)
        self._order_labeled(touched)
        if any(event.target for event in events):
            self.queries = [e for e in self._asked if e.cursor is not None and e.action not in self.undone]
        else:
            self.queries += [event for event in events if event.cursor is not None]

    @property
    def labels_since_repeat(self) -> int:
        latest = (event for event in reversed(self._asked) if event.action not in self.undone)
        return sum(e.kind is Kind.LABEL for e in takewhile(lambda e: e.kind is not Kind.REPEAT, latest))

    def answers(self) -> list[Event]:
        """Each person's standing answer to each item."""
        return [answer for item_state in self.labeled.values() for answer in item_state.answers.values()]

    def places(self, item: int) -> tuple[int, ...]:
        """Of the item's events, the undone ones too."""
        return self._places.get(item, ())

    def history(self, item: int) -> list[Event]:
        return [self.events[place] for place in self.places(item)]

    def lasting_history(self, item: int) -> list[Event]:
        """Without what was undone, except an answer that its author undid only to give another."""
        events = self.history(item)
        return [
            event
            for event, following in zip(events, [*events[1:], None], strict=True)
            if event.action not in self.undone
            or (
                following is not None
                and following is self.item_states[item].answers.get(event.annotator)
                and following.given is Given.SINGLY
            )
        ]

    def next_undo(self, annotator: str) -> str | None:
        """Each person undoes only their own work."""
        return next(reversed(self._undoable[annotator]), None)

    def next_redo(self, annotator: str) -> str | None:
        return next(reversed(self._redoable[annotator]), None)

    def classes_named(self, answers: Iterable[Event]) -> set[int]:
        """Without the parents of others among them, which are no rival answers."""
        return self.classes.most_exact(
            given for given in map(self.classes.given, answers) if given is not None
        )

    def as_given(self) -> list[Event]:
        """The `events`, each about the record that it was said of."""
        return [self._as_given.get(place, event) for place, event in enumerate(self.events)]

    def _file(self, event: Event) -> Event:
        if event.item in self.joined:
            work, since = self.joined[event.item]
            if event.item != work or event.time < since or event.given in FROM_FILES:
                self._as_given[len(self.events)] = event
            # To mark a duplicate as unusable was a way to be rid of it, not of the work.
            if event.item != work:
                event = replace(
                    event, item=work, kind=Kind.CLEAR if event.kind is Kind.UNUSABLE else event.kind
                )
        self._stack(event)
        return event

    def _stack(self, event: Event) -> None:
        if event.kind is not Kind.MERGE and not (event.target and self.is_merge(event.target)):
            self.action_ends[event.action] = len(self.events)
            self.events.append(event)
        self.moved_at[event.target or event.action] = event.time
        if event.target is None:
            if event.action not in self.actions:
                self.acted_at[_actor(event)] = event.time
                self._undoable[_actor(event)].append(event.action)
                self._redoable[_actor(event)].clear()
            self.actions.setdefault(event.action, []).append(event)
            if event.item is not None:
                self._places[event.item] += (len(self.events) - 1,)
            if event.cursor is not None or event.kind is Kind.REPEAT:
                self._asked.append(event)
            return
        owner = _actor(self.actions[event.target][0])
        if event.kind is Kind.UNDO:
            self.undone.add(event.target)
            source, sink = self._undoable[owner], self._redoable[owner]
        else:
            self.undone.discard(event.target)
            source, sink = self._redoable[owner], self._undoable[owner]
        if source[-1:] == [event.target]:
            source.pop()
        elif event.target in source:  # a merged log may undo out of turn, or one action twice
            source.remove(event.target)
        elif event.target in sink:
            return
        sink.append(event.target)

    def _replay(self, item: int) -> None:
        state, rulings, given_on = ItemState(), [], dict[str, int | None]()
        for place in self._places[item]:
            if (event := self.events[place]).action in self.undone:
                continue
            if event.kind is Kind.RULING:
                rulings.append(place)
                continue
            if item in self.joined and self._is_beside_answer(state, place, given_on):
                continue
            self._change(state, event)
            if not state.answers:
                state.origin = None
            elif state.origin is None:
                state.origin, state.labeled_at = event, place
            elif (
                event.kind is Kind.LABEL
                and event.cursor is not None
                and state.origin.given is not Given.SINGLY
            ):
                state.origin = event  # a goal has asked about an imported or confirmed label
        if rulings:
            state.ruling, state.conflicts = ruling_in_force([self.events[p] for p in rulings], self.classes)
            if state.ruling and state.origin is None:
                state.origin, state.labeled_at = state.ruling, rulings[0]
        state.deciding = [state.ruling] if state.ruling else leading(state.answers.values(), self.classes)
        state.soft_label = self.consensus(state.deciding)
        self.item_states[item] = state

    def _is_beside_answer(self, state: ItemState, place: int, given_on: dict[str, int | None]) -> bool:
        """Whether it is about another record of the work than the person's answer, and so leaves that be.

        If it names another class, both stand, as a disagreement, until they answer the work itself.
        """
        event, as_given = self.events[place], self._as_given.get(place)
        if event.kind not in (Kind.LABEL, Kind.CLEAR, *_PASSES) or (event.kind is Kind.SKIP and not as_given):
            return False
        who, second = event.annotator, f"{event.annotator}, on a duplicate"
        if not as_given or who not in state.answers or given_on[who] == as_given.item:
            given_on[who] = (as_given or event).item
            if not as_given:
                state.answers.pop(second, None)
            return False
        given = self.classes.given(event) if event.kind is Kind.LABEL else None
        if given not in (None, self.classes.given(state.answers[who])):
            state.answers[second], given_on[second] = event, as_given.item
        elif event.kind is not Kind.SKIP and given_on.get(second) == as_given.item:
            state.answers.pop(second, None)
        return True

    def _order_labeled(self, touched: Iterable[int]) -> None:
        latest = next(reversed(self.labeled.values()), ItemState()).labeled_at
        in_order = True
        for item in touched:
            state, former = self.item_states[item], self.labeled.get(item)
            if state.origin is None:
                self.labeled.pop(item, None)
                continue
            in_order &= state.labeled_at == former.labeled_at if former else state.labeled_at > latest
            latest = max(latest, state.labeled_at)
            self.labeled[item] = state
        if not in_order:
            self.labeled = dict(sorted(self.labeled.items(), key=lambda pair: pair[1].labeled_at))

    def _change(self, state: ItemState, event: Event) -> None:
        who = event.annotator
        if event.kind in _PASSES:
            state.passes = (*(e for e in state.passes if e.annotator != who), event)
        elif state.passes and event.kind in (Kind.LABEL, Kind.CLEAR):  # anyone's clear reopens an item
            reopens = event.kind is Kind.CLEAR and not state.answers
            state.passes = () if reopens else tuple(e for e in state.passes if e.annotator != who)
        match event.kind:
            case Kind.LABEL if self.classes.given(event) is not None:
                state.answers[who] = event
                state.set_aside = Status.OPEN
            case Kind.LABEL | Kind.CLEAR:  # a label of a removed class waits in the log for its return
                state.answers.pop(who, None)
                state.set_aside = Status.OPEN
            case Kind.UNUSABLE:
                state.answers.pop(who, None)
                state.set_aside = Status.UNUSABLE
            case Kind.SKIP:
                state.set_aside = Status.SKIPPED
            case Kind.REPEAT:
                if who in state.answers and self.classes.given(event) is not None:
                    state.repeats.append((state.answers[who], event))
            case Kind.NOTE if event.note:
                state.notes[who] = event.note
            case Kind.NOTE:
                state.notes.pop(who, None)

    def _soft_label_of(self, answer: Event) -> SoftLabel:
        """Like answers share one, as those of an import or of a change in bulk mostly do."""
        said = answer.class_number, answer.probability, answer.others, answer.offered
        if (label := self._soft_labels.get(said)) is None:
            label = self._soft_labels[said] = self.classes.soft_label_of(answer)
        return label

    def consensus(self, answers: Iterable[Event]) -> SoftLabel | None:
        soft_labels = list(map(self._soft_label_of, answers))
        if len(soft_labels) < 2:
            return soft_labels[0] if soft_labels else None
        return self.classes.mean_of(soft_labels)


def _in_force(stored_events: Sequence[Event]) -> list[Event]:
    """Merging again after an undo logs an action a second time, so only its first standing copy counts."""
    last_word = {event.target: event.kind for event in stored_events if event.target}
    brought_by: dict[str, str | None] = {}
    return [
        event
        for event in stored_events
        if (event.merge is None or last_word.get(event.merge) is not Kind.UNDO)
        and (event.target is None or event.target in brought_by)
        and brought_by.setdefault(event.action, event.merge) == event.merge
    ]


def _actor(event: Event) -> str:
    return event.recorded_by or event.annotator
