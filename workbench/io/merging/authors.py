"""Under which name each new event of another file is logged, and which imports we hold already.

One name in two copies may be one person on two computers, or two people. An answer that was given in sight
of ours replaces it, as it would have in one file. Where neither saw the other, both are kept.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import count

from workbench.core.reasons import Reason
from workbench.log.events import SharedImports, gist
from workbench.project.workspace import Workspace
from workbench.storage.records import Event, Kind

_REPLACING = (Kind.LABEL, Kind.CLEAR, Kind.UNUSABLE, Kind.NOTE)
_Subject = tuple[int | None, bool]  # an item's answers, or its notes
_Voices = dict[str, list[Event]]  # the events about one subject, by annotator


class Authors:
    def __init__(
        self, ours: Sequence[Event], other: Workspace, theirs: Sequence[Event], known: Set[str], copies: bool
    ) -> None:
        """`theirs` are the events of `other` about the items that it has news of, in our numbers."""
        self._ours, self._theirs, self._known, self._file = ours, theirs, known, other.path
        self._new = [event for event in theirs if event.action not in known]
        last_word = {event.target: event.kind for event in (*ours, *self._new) if event.target}
        self._undone = {action for action, kind in last_word.items() if kind is Kind.UNDO}
        self._imports = SharedImports([*ours, *self._new])
        self._usual = {} if copies else self._names_of_strangers(other.log.events)
        self._kept_apart: dict[tuple[str, str], set[int | None]] = defaultdict(set)
        self._repeated = 0

    def new_events(self) -> list[Event]:
        items = {event.item for event in self._theirs}
        ours, names, dropped = _by_subject([e for e in self._ours if e.item in items]), {}, set()
        for subject, voices in _by_subject(self._theirs).items():
            here = ours[subject]
            for annotator, events in voices.items():
                if all(event.action in self._known for event in events):
                    continue
                name, repeats = self._place(annotator, voices, here)
                names[subject, annotator] = name
                dropped |= set(map(id, repeats))
                if name != annotator:  # so that none of their other annotators is given it too
                    here[name] = [*here.get(name, ()), *(e for e in events if e.action not in self._known)]
        kept = [event for event in self._new if id(event) not in dropped]
        self._repeated = len(self._new) - len(kept)
        actions = {event.action for event in (*self._ours, *kept)}
        return [
            event if event.target else replace(event, annotator=names[_subject(event), event.annotator])
            for event in kept
            if event.target is None or event.target in actions
        ]

    def remarks(self) -> Iterator[str]:
        for (annotator, name), items in self._kept_apart.items():
            yield (
                f"Both files were labeled under the name {annotator}, neither in sight of the other. So that "
                f"no answer is lost, those of {self._file.name} are kept as {name} (items: {len(items):,})."
            )
        if self._repeated:
            yield f"Imported labels that both files hold count once ({self._repeated:,})."

    def _place(self, annotator: str, voices: _Voices, here: _Voices) -> tuple[str, list[Event]]:
        """Our name for one annotator's events about one subject, and those that repeat an import."""
        events = voices[annotator]
        name = _name_so_far(annotator, voices, here) or self._usual.get(annotator, annotator)
        ours, theirs = self._standing(here.get(name, ())), self._standing(events)
        shared = {event.action for event in ours} & {event.action for event in theirs}
        ours, ahead = _after(ours, shared), _after(theirs, shared)
        # An import that we lack, though we hold what followed it, was left out as a repeat before.
        repeats = [e for e in theirs[: len(theirs) - len(ahead)] if e.reason == Reason.IMPORTED]
        others = [e for who, said in here.items() if who != name for e in self._standing(said)]
        if not shared and ahead and any(self._imports.are_one(ahead[0], other) for other in others):
            repeats.append(ahead.pop(0))
        is_leading = True
        for event in list(ahead):
            twin = next((n for n, own in enumerate(ours) if _one_is_a_copy(own, event)), None)
            is_leading &= twin is not None and (event.reason == Reason.IMPORTED or twin < len(ours) - 1)
            ours = ours if twin is None else ours[twin + 1 :]
            if is_leading:
                repeats.append(ahead.pop(0))
        if ours and ahead:
            name = next(option for option in self._aliases(annotator) if option not in {*here, *voices})
        if ahead and name != annotator and name not in here:
            self._kept_apart[annotator, name].add(events[0].item)
        return name, repeats

    def _standing(self, events: Sequence[Event]) -> list[Event]:
        return [event for event in events if event.kind in _REPLACING and event.action not in self._undone]

    def _aliases(self, annotator: str) -> Iterator[str]:
        return (f"{annotator} ({self._file.stem}{f' {n}' if n > 1 else ''})" for n in count(1))

    def _names_of_strangers(self, theirs: Sequence[Event]) -> dict[str, str]:
        """In projects that were made separately, one name is taken for two people throughout."""
        our_names = {e.action: e.annotator for e in self._ours if _is_by_hand(e)}
        by_hand = [event for event in theirs if _is_by_hand(event)]
        earlier = {e.annotator: our_names[e.action] for e in by_hand if e.action in our_names}
        taken = {event.annotator for event in (*self._ours, *theirs)}
        clashing = {event.annotator for event in by_hand} & set(our_names.values())
        return {name: next(a for a in self._aliases(name) if a not in taken) for name in clashing} | earlier


def _name_so_far(annotator: str, voices: _Voices, here: _Voices) -> str | None:
    """The name under which we hold the latest of these events."""
    for event in reversed(voices[annotator]):
        names = [name for name, said in here.items() if any(own.action == event.action for own in said)]
        if annotator in names:
            return annotator
        for name in names:  # an import may hold several people's answers
            if not any(their.action == event.action for their in voices.get(name, ())):
                return name
    return None


def _after(events: list[Event], shared: Set[str]) -> list[Event]:
    return events[max((n + 1 for n, event in enumerate(events) if event.action in shared), default=0) :]


def _one_is_a_copy(ours: Event, theirs: Event) -> bool:
    return Reason.IMPORTED in (ours.reason, theirs.reason) and gist(ours) == gist(theirs)


def _is_by_hand(event: Event) -> bool:
    return event.kind is Kind.LABEL and event.reason != Reason.IMPORTED


def _subject(event: Event) -> _Subject:
    return event.item, event.kind is Kind.NOTE


def _by_subject(events: Sequence[Event]) -> dict[_Subject, _Voices]:
    subjects: dict[_Subject, _Voices] = defaultdict(dict)
    for event in events:
        if event.item is not None:
            subjects[_subject(event)].setdefault(event.annotator, []).append(event)
    return subjects
