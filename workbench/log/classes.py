"""The list of classes. Edits return a new list, and never rewrite the log."""

import colorsys
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_CLASSES
from workbench.learning.outcomes import ONE_CLASS, Outcomes
from workbench.storage.records import ClassRecord, Event

# Okabe and Ito's colours, then some of Paul Tol's: both sets stay distinct under colour blindness.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#d4c21f", "#8866cc", "#999933")


def name_key(name: str) -> str:
    """Spellings that differ only in case, spacing or Unicode form are one name."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


@dataclass(frozen=True, eq=False, slots=True)
class SoftLabel:
    """One answer, or the mean of several, over today's classes."""

    class_index: int
    probability: float
    distribution: Floats  # as stated; of tags, each one's own probability
    target: Floats  # for the learners: each answer's probability is at least 1/k

    def is_like(self, other: "SoftLabel") -> bool:
        """As far as it survives an export."""
        is_close = np.allclose(self.distribution, other.distribution, atol=1e-5, equal_nan=True)
        return self.class_index == other.class_index and is_close


class ClassList:
    """Those of one question, and what an answer to it says."""

    takes_several = False
    outcomes: Outcomes = ONE_CLASS  # from a model's chances to answers, and back

    def __init__(self, records: Iterable[ClassRecord]) -> None:
        self.records = {record.number: record for record in records}
        self.active = [r for r in self.records.values() if not r.removed and r.merged_into is None]
        self.names = [record.name for record in self.active]
        positions = {record.number: index for index, record in enumerate(self.active)}
        # Where each class that the log may mention is found today; a removed one has no entry.
        self.index_of = {
            number: positions[heir] for number in self.records if (heir := self._heir(number)) in positions
        }
        self._by_name = {
            name_key(name): index
            for number, index in self.index_of.items()
            for name in (*self.records[number].former_names, self.records[number].name)
        } | {name_key(name): index for index, name in enumerate(self.names)}
        self._rivals: dict[tuple[int, frozenset[int]], frozenset[int]] = {}
        self._within: dict[frozenset[int], bool] = {}

    @classmethod
    def named(cls, names: Sequence[str]) -> Self:
        if isinstance(names, str):
            raise WorkbenchError('Give the classes as a list, such as ["gull", "tern"].')
        classes = cls([])
        for name in names:
            classes = classes.adding(name)
        return classes._with()

    def __len__(self) -> int:
        return len(self.active)

    def find(self, name: str) -> int | None:
        """The index of the class that has, or once had, this name."""
        return self._by_name.get(name_key(str(name)))

    def index(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise WorkbenchError(f"There is no class {name!r}. The classes are: {listing(self.names, 20)}.")
        return index

    def record(self, name: str) -> ClassRecord:
        return self.active[self.index(name)]

    # Answers

    def given(self, event: Event) -> int | None:
        """The index of the class that it names; None if it names none of today's."""
        return self.index_of.get(event.class_number or 0)

    def title(self, answer: int) -> str:
        return self.names[answer]

    def holds(self, answers: Ints, index: int) -> Bools:
        """Which of these answers say that the item is of that class."""
        return answers == index

    def is_outdated(self, answer: Event, about: int | None) -> bool:
        """Whether it is older than a class that the item may be of. `about` is as in `evidence.basis_of`."""
        rivals = self.rivals(answer.class_number or 0, answer.offered)
        return bool(rivals) and (about is None or about in rivals or about == self.given(answer))

    def at_odds(self, answer: Event, other: Event) -> list[int]:
        """The classes that are in question if the two differ. The first is one that `other` denies."""
        first, second = (self.index_of[each.class_number or 0] for each in (answer, other))
        return (
            [] if first == second else [first, second, *self.rivals(other.class_number or 0, other.offered)]
        )

    def soft_label_of(self, answer: Event) -> SoftLabel:
        assert answer.class_number is not None and answer.probability is not None
        index_of, count = self.index_of, len(self)
        chosen = index_of[answer.class_number]
        stated = {chosen: answer.probability}
        for number, share in answer.others:
            if number in index_of:
                stated[index_of[number]] = stated.get(index_of[number], 0.0) + share
        probability = min(stated[chosen], 1.0)
        leftover = max(1 - sum(stated.values()), 0.0)
        distribution = np.full(count, leftover / max(count - len(stated), 1))
        distribution[list(stated)] = list(stated.values())
        if len(stated) == count:  # every class was named, so the others take what is left
            distribution += np.where(np.arange(count) == chosen, 0, leftover / (count - 1))
        target = distribution
        if probability < 1 / count:
            target = distribution * (1 - 1 / count) / (1 - probability)
            target[chosen] = 1 / count
        return SoftLabel(chosen, probability, distribution, target)

    def mean_of(self, labels: Sequence[SoftLabel]) -> SoftLabel:
        distribution = np.mean([label.distribution for label in labels], axis=0)
        target = np.mean([label.target for label in labels], axis=0)
        # On a tie, a class that someone named beats one that nobody did.
        named = np.bincount([label.class_index for label in labels], minlength=len(target))
        best = int(np.lexsort((-named, -target.round(9)))[0])
        return SoftLabel(best, float(distribution[best]), distribution, target)

    def probability_of(self, label: SoftLabel, answer: int) -> float:
        return float(label.distribution[answer])

    def rivals(self, number: int, offered: frozenset[int]) -> frozenset[int]:
        """The other classes that an item may be of, if it was put in class `number` from those `offered`."""
        if (known := self._rivals.get((number, offered))) is None:
            given = self.index_of[number]
            possible = {each for each, index in self.index_of.items() if index == given}
            for each in sorted(self.records.keys() - offered):
                parents = self.records[each].split_from
                if parents is None or not possible.isdisjoint(parents):
                    possible.add(each)
            known = frozenset(self.index_of[each] for each in possible & self.index_of.keys()) - {given}
            self._rivals[number, offered] = known
        return known

    def all_within(self, offered: frozenset[int]) -> bool:
        """Whether every answer from among those `offered` still holds."""
        if offered not in self._within:
            self._within[offered] = not any(self.rivals(n, offered) for n in offered & self.index_of.keys())
        return self._within[offered]

    # Edits

    def adding(self, name: str, split_from: Iterable[str] | None = None) -> Self:
        """A removed class of that name comes back, with its labels.

        `split_from` names the classes in which its items were put so far; without it, that may be any.
        """
        name = self._free_name(name)
        if len(self) >= MAX_CLASSES:
            raise WorkbenchError(f"A project can have at most {MAX_CLASSES} classes. Merge some of them.")
        number = max(self.records, default=0) + 1
        record = ClassRecord(number, name, default_colour(number - 1))
        for old in self.records.values():
            if old.removed and name_key(old.name) == name_key(name):
                record = replace(old, name=name, removed=False, split_from=None)
        if split_from is not None:
            record = replace(record, split_from=tuple(self.record(each).number for each in split_from))
        return type(self)((self.records | {record.number: record}).values())

    def editing(self, name: str, new_name: str | None, colour: str | None, guideline: str | None) -> Self:
        record = self.record(name)
        if new_name is not None and new_name != record.name:
            former = (*record.former_names, record.name)
            record = replace(record, name=self._free_name(new_name, record), former_names=former)
        if colour is not None:
            if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
                raise WorkbenchError(f"{colour!r} is not a colour. Write it like #0072b2.")
            record = replace(record, colour=colour.lower())
        return self._with(record if guideline is None else replace(record, guideline=guideline))

    def also_called(self, names: Mapping[str, str]) -> Self:
        """`names` gives the class that each of the data's own values stands for, such as "1": "normal"."""
        classes = self
        for value, name in names.items():
            if (index := self.find(name)) is None or self.find(value) not in (None, index):
                raise WorkbenchError(
                    f"The value {value!r} was named {name!r}, which does not fit the classes. Name it again."
                )
            if classes.find(value) is None:
                record = classes.active[index]
                classes = classes._with(replace(record, former_names=(*record.former_names, value)))
        return classes

    def merging(self, name: str, into: str) -> Self:
        record, heir = self.record(name), self.record(into)
        if record is heir:
            raise WorkbenchError(f"{record.name!r} cannot be merged into itself. Choose another class.")
        return self._with(replace(record, merged_into=heir.number))

    def removing(self, name: str) -> Self:
        return self._with(replace(self.record(name), removed=True))

    def _with(self, *changed: ClassRecord) -> Self:
        classes = type(self)((self.records | {record.number: record for record in changed}).values())
        if len(classes) < 2:
            raise WorkbenchError("A project needs at least two classes. Add another one first.")
        return classes

    def _free_name(self, name: str, owner: ClassRecord | None = None) -> str:
        name = str(name).strip()
        if not name:
            raise WorkbenchError("A class needs a name. Remove the empty one or name it.")
        for record in self.active:
            if record is not owner and name_key(record.name) == name_key(name):
                raise WorkbenchError(
                    f"There is already a class {record.name!r}. Give each class its own name."
                )
        return name

    def _heir(self, number: int) -> int:
        for _ in self.records:  # bounded, so that a damaged file cannot loop
            into = self.records[number].merged_into
            if into is None or into not in self.records:
                break
            number = into
        return number


def default_colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    golden_hue = index * 0.618034 % 1
    channels = colorsys.hls_to_rgb(golden_hue, (0.42, 0.55, 0.66)[index % 3], 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
