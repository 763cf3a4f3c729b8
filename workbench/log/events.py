"""Making the events of answers and rulings, and comparing them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real

from workbench.core.errors import WorkbenchError
from workbench.core.reasons import Reason
from workbench.log.classes import ClassList
from workbench.log.tags import NO_TAGS
from workbench.storage.records import Event, Kind

Answer = str | Iterable[str] | Mapping[str, float]  # a class or, to a question of tags, any number


def label_event(
    classes: ClassList, class_name: Answer, probability: float, others: Mapping[str, float] | None = None
) -> Event:
    if classes.takes_several:
        return _tags_event(classes, class_name, _checked(probability), others or {})
    if isinstance(class_name, list | tuple | set | frozenset | Mapping):
        raise WorkbenchError('This question takes one class. For several, add one of the kind "tags".')
    class_name = str(class_name)
    record = classes.record(class_name)
    shares = {classes.record(name).number: _checked(share) for name, share in (others or {}).items()}
    if record.number in shares:
        raise WorkbenchError(f"{record.name!r} cannot be its own runner-up. Choose another class.")
    if classes.has_parents and any(
        classes.is_within(classes.index(n), classes.index(class_name)) for n in others or ()
    ):
        raise WorkbenchError(f"A class under {record.name!r} cannot be its runner-up. Choose another class.")
    if _checked(probability) + sum(shares.values()) > 1 + 1e-6:
        raise WorkbenchError("The probabilities add up to more than 1. Lower the runner-up's.")
    return Event(
        kind=Kind.LABEL,
        class_number=record.number,
        probability=float(probability),
        others=tuple(shares.items()),
    )


def _tags_event(classes: ClassList, tags: Answer, probability: float, others: Mapping[str, float]) -> Event:
    """`probability` is for each tag that has none of its own or, without tags, for there being none."""
    if not isinstance(tags, Iterable):
        raise WorkbenchError(
            f'Give the tags as a list, such as ["joy", "pride"], or [] for none, not {tags!r}.'
        )
    if isinstance(tags, str) and classes.find(tags) is None:  # as a set is put in words
        tags = [] if tags == NO_TAGS else tags.split(";")
    if not isinstance(tags, Mapping):
        tags = dict.fromkeys([tags] if isinstance(tags, str) else tags, probability)
    chances = {classes.record(name).number: _checked(chance) for name, chance in {**others, **tags}.items()}
    return Event(kind=Kind.LABEL, probability=probability, others=tuple(sorted(chances.items())))


def timed(event: Event, seconds: float | None) -> Event:
    if seconds is not None and not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
        raise WorkbenchError(f"The time taken is a number of seconds, 0 or more, not {seconds!r}.")
    return event if seconds is None else replace(event, seconds=float(seconds))


def _checked(probability: object) -> float:
    if not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
        raise WorkbenchError(
            f"A probability is a number from 0 to 1, such as 0.8 for 80%, not {probability!r}."
        )
    return float(probability)


WITHDRAWAL = Event(kind=Kind.RULING)


def as_ruling(event: Event, history: Iterable[Event]) -> Event:
    """A label or `WITHDRAWAL`, naming every earlier ruling. So it beats them whatever the clocks say."""
    earlier = " ".join(each.action for each in history if each.kind is Kind.RULING)
    return replace(event, kind=Kind.RULING, reason=Reason.RULED, prediction_visible=None, note=earlier)


def ruling_in_force(rulings: Sequence[Event], classes: ClassList) -> tuple[Event | None, tuple[Event, ...]]:
    """The ruling that stands, and those of another class that were made without sight of it."""
    replaced = {action for ruling in rulings for action in (ruling.note or "").split()}
    rivals = [r for r in rulings if r.action not in replaced and classes.given(r) is not None]
    if not rivals:
        return None, ()
    *others, latest = sorted(rivals, key=lambda ruling: (ruling.time, ruling.action))
    return latest, tuple(other for other in others if classes.given(other) != classes.given(latest))


class SharedImports:
    """Tells when several people have imported the same labels, which then are one opinion and not several.

    That concerns imports that named no annotator, and so stand under the name of whoever imported them.
    """

    def __init__(self, events: Iterable[Event]) -> None:
        self._said: dict[str, dict[int | None, object]] = defaultdict(dict)
        for event in filter(_is_unsigned, events):
            self._said[event.action][event.item] = gist(event)
        self._alike: dict[tuple[str, str], bool] = {}

    def are_one(self, answer: Event, other: Event) -> bool:
        """People who import sheets of their own differ somewhere; copies of one file differ nowhere."""
        if not (_is_unsigned(answer) and _is_unsigned(other)):
            return False
        if (pair := (answer.action, other.action)) not in self._alike:
            first, second = sorted((self._said[action] for action in pair), key=len)
            self._alike[pair] = all(second.get(item, said) == said for item, said in first.items())
        return self._alike[pair]

    def counted_once(self, answers: Sequence[Event]) -> list[Event]:
        return [a for n, a in enumerate(answers) if not any(self.are_one(a, b) for b in answers[:n])]


def gist(event: Event) -> object:
    """What an answer says, as far as it survives an export."""
    return (
        event.kind,
        event.class_number,
        round(event.probability or 0, 4),
        event.class_number or event.others,
    )


def _is_unsigned(event: Event) -> bool:
    return event.reason == Reason.IMPORTED and event.recorded_by is None
