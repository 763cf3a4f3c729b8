"""What a Project returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.core.arrays import Floats
from workbench.core.errors import listing


@dataclass(frozen=True)
class Query:
    """An item worth asking about. `reason` says why in a sentence, `kind` in a word."""

    item: str
    sampling_probability: float
    reason: str
    kind: str


@dataclass(frozen=True)
class Label:
    """One person's answer, or the consensus of several, whose names `annotator` then lists."""

    item: str
    class_name: str
    probability: float
    distribution: Mapping[str, float]
    annotator: str
    time: str
    kind: str
    sampling_probability: float


@dataclass(frozen=True)
class Item:
    """An item with the answer and the model's view, each None where there is none.

    `confidence` is the model's probability for `predicted`. A labeled item is predicted without its own
    label, and `doubt` is as in `Doubt`.
    """

    item: str
    status: str
    class_name: str | None
    probability: float | None
    predicted: str | None
    confidence: float | None
    doubt: float | None
    note: str


@dataclass(frozen=True)
class ClassInfo:
    name: str
    colour: str
    guideline: str


@dataclass(frozen=True)
class About:
    """What only the dataset's maker can say about it, for its card."""

    title: str = ""
    description: str = ""
    source: str = ""
    licence: str = ""


@dataclass(frozen=True, eq=False)
class PoolMap:
    items: list[str]
    points: Floats  # (items, 2)


@dataclass(frozen=True, eq=False)
class Prediction:
    items: list[str]
    classes: list[str]
    probabilities: Floats  # (items, classes)


@dataclass(frozen=True)
class Doubt:
    """How much the model, trained without this label, doubts it: from 0 to 1."""

    item: str
    class_name: str
    predicted: str
    doubt: float


@dataclass(frozen=True)
class HistoryEntry:
    """`action` is "label", "repeat", "skip", "unusable", "clear" or "note"."""

    action: str
    annotator: str
    time: str
    class_name: str | None
    probability: float | None
    note: str | None
    undone: bool


@dataclass(frozen=True)
class DataChanges:
    """How the data differs from when the project last read it. False when it does not."""

    added: int = 0
    removed: int = 0
    reordered: bool = False
    edited: tuple[str, ...] = ()  # answered items whose cells changed; they keep their answers
    lost: tuple[str, ...] = ()  # answered items that are gone; their labels are still exported
    new_columns: tuple[str, ...] = ()
    lost_columns: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self != DataChanges()

    def __str__(self) -> str:
        parts = {
            f"New or changed items: {self.added:,}.": self.added,
            f"Items no longer there as they were: {self.removed:,}.": self.removed,
            "The order changed; every label followed its item.": self.reordered,
            f"Items edited since you answered, and worth another look: {listing(self.edited)}.": self.edited,
            f"Items gone from the data, whose labels are kept: {listing(self.lost)}.": self.lost,
            f"New columns, left out: {listing(self.new_columns)}.": self.new_columns,
            f"Columns that are gone: {listing(self.lost_columns)}.": self.lost_columns,
        }
        return " ".join(text for text, applies in parts.items() if applies) or "The data has not changed."
