"""The rows of a project file."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

FIRST_QUESTION = 1  # the number of the question that every project starts with


class PackedCells(Mapping[str, str]):
    """Cells as the file holds them, which takes a fifth of the memory until one is read."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def of(cls, cells: Mapping[str, str]) -> "PackedCells":
        return cells if isinstance(cells, PackedCells) else cls(json.dumps(cells))

    def __eq__(self, other: object) -> bool:
        return (isinstance(other, PackedCells) and self.text == other.text) or super().__eq__(other)

    @cached_property
    def _cells(self) -> dict[str, str]:
        return json.loads(self.text)

    def __getitem__(self, name: str) -> str:
        return self._cells[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


def time_now() -> str:
    """As times are stored: ISO 8601 in UTC, always of one length, so that they sort as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, slots=True)
class ItemRecord:
    """An item that the log mentions, with enough about it to find it again in changed data."""

    number: int
    id: str
    fingerprint: int
    position: int | None  # its row in the pool; None once it has gone from the data
    cells: Mapping[str, str] = field(default_factory=dict)
    edited_at: str | None = None  # when its content last changed; earlier answers were to other content
    before_edit: str | None = None  # a hash of that content and its `edited_at`, in case it comes back


class Form(StrEnum):
    """What kind of answer a question takes."""

    CHOICE = "choice"  # one class
    TAGS = "tags"  # any number of them


@dataclass(frozen=True)
class QuestionRecord:
    number: int = FIRST_QUESTION
    name: str = "class"
    kind: Form = Form.CHOICE
    guideline: str = ""
    after: int | None = None  # of a follow-up: the earlier question on whose answer it depends
    after_class: int | None = None
    is_later_stage: bool = False  # it is not asked in the same pass as the others
    removed: bool = False  # its answers wait in the log
    id: str = ""  # the same in all copies of a project, whatever they call it


@dataclass(frozen=True)
class ClassRecord:
    number: int  # within its question
    name: str
    colour: str
    guideline: str = ""
    former_names: tuple[str, ...] = ()
    merged_into: int | None = None
    removed: bool = False
    question: int = FIRST_QUESTION
    # The classes in which its items were put before it existed. None if that may be any.
    split_from: tuple[int, ...] | None = None
    parent: int | None = None
    narrowed_at: str = ""  # when a class last left this one; earlier answers may have meant that class


class Kind(StrEnum):
    LABEL = "label"
    REPEAT = "repeat"  # a blind second answer, which measures consistency and trains nothing
    SKIP = "skip"
    UNUSABLE = "unusable"
    CLEAR = "clear"
    NOTE = "note"
    RULING = "ruling"  # the final label, which is nobody's answer; without a class, its withdrawal
    UNDO = "undo"
    REDO = "redo"
    MERGE = "merge"  # follows the events that it brought, and stands for them all in an undo


class Given(StrEnum):
    """How an answer was given."""

    SINGLY = "singly"
    IN_BULK = "in bulk"  # to several items with one action
    WITH_GROUP = "with its group"  # in sight, though only in small, while another member was answered
    ON_A_PAGE = "on a page"
    IMPORTED = "imported"
    VOUCHED = "vouched"  # imported, and declared to be a person's own unaided decision


FROM_FILES = (Given.IMPORTED, Given.VOUCHED)


@dataclass(frozen=True, kw_only=True, slots=True)
class Event:
    """One line of the log. The events of one action are undone together."""

    kind: Kind
    action: str = ""  # a random id
    annotator: str = ""
    recorded_by: str | None = None  # who imported it, if that is someone else; they can undo it
    time: str = ""  # ISO 8601, UTC
    item: int | None = None
    question: int = FIRST_QUESTION
    given: Given = Given.SINGLY
    offered: frozenset[int] = frozenset()  # the classes to choose from, and those merged into them
    class_number: int | None = None  # None in an answer of tags
    probability: float | None = None
    others: tuple[tuple[int, float], ...] = ()  # stated probabilities of other classes, or of the tags
    note: str | None = None  # of a ruling: the actions of those that it replaces
    target: str | None = None  # the action that is undone or redone
    seconds: float | None = None
    prediction_visible: bool | None = False  # None where it cannot be known
    strategy: str | None = None
    reason: str | None = None
    sampling_probability: float = 1.0
    cursor: int | None = None  # None unless a strategy chose the item
    score_share: float | None = None
    passed_over: tuple[float, ...] = ()
    variance: float | None = None
    merge: str | None = None  # the action of the merge that brought it
    is_standing: bool = False  # the probability was set beforehand for all items, not judged for this one
    standout: tuple[float, ...] = ()  # as in `Choice`

    def for_any_item(self) -> Callable[..., "Event"]:
        """Makes copies, given their `item`, in about half the time that `replace` takes."""
        return partial(Event, **dict(zip(_BESIDE_ITEM, beside_item(self), strict=True)))


_BESIDE_ITEM = [each.name for each in fields(Event) if each.name != "item"]
beside_item = attrgetter(*_BESIDE_ITEM)  # equal for events that say the same of different items


@dataclass(frozen=True, kw_only=True)
class RoundRecord:
    """What a goal froze before it began to draw items at random. It is never changed or removed."""

    id: str
    goal: str
    annotator: str
    time: str
    follows: str | None  # the action of the last event before it
    details: Mapping[str, Any]
    planes: bytes = field(repr=False)  # compressed; each has a byte for every item
    question: int = FIRST_QUESTION


@dataclass(frozen=True, kw_only=True)
class SuggestionRecord:
    """One outside model's guesses. They are nobody's answers, so they are no part of the log."""

    source: str
    question: int = FIRST_QUESTION
    time: str
    details: Mapping[str, Any]  # where they came from, and how they were read
    classes: tuple[int, ...]
    # Little-endian arrays, each with a row for every item that the data then had.
    fingerprints: bytes = field(repr=False)  # as in the table `pool`
    ids: bytes = field(repr=False)  # 64-bit hashes
    listed: bytes = field(repr=False)  # int16: a few places in `classes`, the likeliest first, or -1
    confidences: bytes = field(repr=False)  # float32, one for each of those; NaN where none was given


@dataclass(frozen=True)
class StoredProject:
    """All of a project file but its fingerprints, as of one moment."""

    facts: dict[str, Any]
    items: list[ItemRecord]
    questions: list[QuestionRecord]
    classes: list[ClassRecord]
    events: list[Event]
    rounds: list[RoundRecord]
    suggestions: list[SuggestionRecord]
