"""Which reply to an item measures the model's accuracy. Unlike its label, that cannot be tidied up later."""

from collections.abc import Callable, Sequence, Set

from workbench.core.reasons import DRAWN, Reason
from workbench.learning.answers import Reply
from workbench.storage.records import Event, Kind

Placed = tuple[int, Event]  # an event, with its place in the log

_SET_ASIDE = {Kind.SKIP: Reply.SKIPPED, Kind.UNUSABLE: Reply.UNUSABLE}
_SETTLING = {Kind.LABEL, Kind.CLEAR, *_SET_ASIDE}
_RANDOM = {Reason.CHECK, *DRAWN}
_NOT_ASKED = {None, Reason.MANUAL, Reason.IMPORTED, Reason.CONFIRMED, Reason.GROUP}


def was_asked(event: Event) -> bool:
    return event.reason not in _NOT_ASKED


def first_reply(
    history: Sequence[Placed], undone: Set[str], is_evidence: Callable[[Event], bool]
) -> tuple[int, Event, Reply] | None:
    """The reply that counts: to a check, or else to a goal's draw, and then a blind one before any other.

    Only a person's first label for an item can count or, for a goal's draw, their first blind one.
    Undoing it does not help once they answer again.
    """
    latest = {event.annotator: place for place, event in history if event.action not in undone}
    have_labeled: set[str] = set()
    have_answered_blind: set[str] = set()
    candidates = []
    for place, event in history:
        who = event.annotator
        if event.action in undone and not (event.reason in _RANDOM and place < latest.get(who, -1)):
            continue
        if event.kind in _SET_ASIDE:
            candidates.append((place, event, _SET_ASIDE[event.kind]))
        elif event.kind is Kind.LABEL:
            is_blind = is_evidence(event)
            if was_asked(event) and who not in (
                have_answered_blind if event.reason in DRAWN else have_labeled
            ):
                candidates.append((place, event, Reply.BLIND if is_blind else Reply.GUESS_VISIBLE))
            have_labeled.add(who)
            if is_blind:
                have_answered_blind.add(who)
    return min(
        candidates,
        key=lambda each: (each[1].reason != Reason.CHECK, each[1].reason not in DRAWN, each[2]),
        default=None,
    )


def first_draw(history: Sequence[Placed], undone: Set[str]) -> tuple[float, bool]:
    """The chance with which a goal first drew the item, and whether it had a label then.

    Asking about it again, after a skip or an undo, is no new draw. Nor is a query that was certain.
    """
    at = next(at for at, (_, event) in enumerate(history) if event.reason in DRAWN)
    earlier = [e.kind for _, e in history[:at] if e.action not in undone and e.kind in _SETTLING]
    chance = history[at][1].sampling_probability
    return chance if chance < 1 else 0.0, earlier[-1:] == [Kind.LABEL]
