"""The classes of a question, which may form a tree. Edits return a new list, and never rewrite the log."""

import colorsys
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Self

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_CLASSES
from workbench.learning.outcomes import ONE_CLASS, Outcomes
from workbench.storage.records import ClassRecord, Event, Form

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
    distribution: Floats  # as stated, a parent's evenly over its leaves; of tags, each one's own probability
    target: Floats  # for the learners: each answer's probability is at least 1/k

    def is_like(self, other: "SoftLabel") -> bool:
        """As far as it survives an export."""
        is_close = np.allclose(self.distribution, other.distribution, atol=1e-5, equal_nan=True)
        return self.class_index == other.class_index and is_close


class ClassList:
    """Those of one question, and what an answer to it says.

    `active`, `names` and the length are of the leaves, which the model predicts. An answer may also stop at
    a parent, so it is an index into `entries` and `titles`, where the parents follow the leaves.
    """

    form, takes_several = Form.CHOICE, False
    outcomes: Outcomes = ONE_CLASS  # from a model's chances to answers, and back

    def __init__(self, records: Iterable[ClassRecord]) -> None:
        self.records = {record.number: record for record in records}
        present = [r for r in self.records.values() if not r.removed and r.merged_into is None]
        parents = {record.parent for record in present}
        self.active = [record for record in present if record.number not in parents]
        self.entries = self.active + [record for record in present if record.number in parents]
        self.names, self.titles = ([r.name for r in each] for each in (self.active, self.entries))
        positions = {record.number: index for index, record in enumerate(self.entries)}
        # Where each class that the log may mention is found today; a removed one has no entry.
        self.index_of = {
            number: positions[heir] for number in self.records if (heir := self._heir(number)) in positions
        }
        self.offered = frozenset(self.index_of)
        self.parent_of = [positions.get(record.parent or 0) for record in self.entries]
        self.has_parents = len(self.entries) > len(self.active)
        self._by_name = {
            name_key(name): index
            for number, index in self.index_of.items()
            for name in (*self.records[number].former_names, self.records[number].name)
        } | {name_key(name): index for index, name in enumerate(self.titles)}
        self._removed = {name_key(each.name): each for each in self.records.values() if each.removed}
        self._rivals: dict[tuple[int, frozenset[int]], frozenset[int]] = {}
        self._within: dict[frozenset[int], bool] = {}

    @classmethod
    def named(cls, names: Sequence[str]) -> Self:
        if isinstance(names, str):
            raise WorkbenchError('Give the classes as a list, such as ["gull", "tern"].')
        numbered = enumerate(names)
        return cls([]).replacing(
            *(ClassRecord(n + 1, str(name).strip(), default_colour(n)) for n, name in numbered)
        )

    def __len__(self) -> int:
        return len(self.active)

    def find(self, name: str) -> int | None:
        """The index of the class that has, or once had, this name."""
        return self._by_name.get(name_key(str(name)))

    def index(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise WorkbenchError(f"There is no class {name!r}. The classes are: {listing(self.titles, 20)}.")
        return index

    def leaf(self, name: str) -> int:
        """As `index`, for what only a class without classes under it can be."""
        if (index := self.index(name)) >= len(self):
            raise WorkbenchError(
                f"{self.titles[index]!r} is a parent. Name one of the classes under it: "
                f"{listing([self.names[each] for each in self.leaves(index)], 20)}."
            )
        return index

    def record(self, name: str) -> ClassRecord:
        return self.entries[self.index(name)]

    # The tree

    def above(self, index: int) -> list[int]:
        """Its parent, that one's parent, and so on."""
        found = []
        while (parent := self.parent_of[index]) is not None:
            found.append(index := parent)
        return found

    def are_parents(self, answers: Ints) -> Bools:
        return (answers >= len(self)) & self.has_parents

    def is_within(self, index: int, other: int) -> bool:
        return index == other or (other >= len(self) and other in self.above(index))

    def members(self, index: int) -> Ints:
        """The class and all that are under it, in rising order."""
        return np.array([index]) if index < len(self) else self.branches[index - len(self)]

    def leaves(self, index: int) -> Ints:
        return (members := self.members(index))[members < len(self)]

    @cached_property
    def branches(self) -> tuple[Ints, ...]:
        """The `members` of each parent."""
        found: list[list[int]] = [[] for _ in self.entries]
        for index in range(len(found)):
            for each in (index, *self.above(index)):
                found[each].append(index)
        return tuple(map(np.array, found[len(self) :]))

    @cached_property
    def outline(self) -> list[int]:
        """All indices in the order of the leaves, with each parent just before the classes under it."""
        paths = [[index, *self.above(index)][::-1] for index in range(len(self.entries))]
        first = [*range(len(self)), *(int(members[0]) for members in self.branches)]
        return sorted(range(len(paths)), key=lambda index: [first[each] for each in paths[index]])

    def path(self, index: int) -> str:
        return " > ".join(map(self.title, [*self.above(index)[::-1], index]))

    def parent_name(self, index: int) -> str | None:
        return None if (parent := self.parent_of[index]) is None else self.titles[parent]

    @property
    def parent_leaves(self) -> dict[str, list[str]]:
        """The names of each parent's leaves, by its own."""
        parents = range(len(self), len(self.entries))
        return {self.titles[each]: [self.names[leaf] for leaf in self.leaves(each)] for each in parents}

    def most_exact(self, answers: Iterable[int]) -> set[int]:
        """Without those that another of them narrows down: "gull" says all that "bird" does."""
        answers = set(answers)
        return answers.difference(*map(self.above, answers)) if self.has_parents else answers

    def summed(self, distributions: Floats, index: int) -> Floats:
        """One class's probability, from those of the leaves along the last axis."""
        return distributions[..., self.leaves(index)].sum(axis=-1)

    # Answers

    def given(self, event: Event) -> int | None:
        """The index of the class that it names; None if it names none of today's."""
        return self.index_of.get(event.class_number or 0)

    def title(self, answer: int) -> str:
        return self.titles[answer]

    def shown(self, answer: int) -> ClassRecord:
        """The name, colour and guideline of an answer."""
        return self.entries[answer]

    def picking(self, index: int, answer: int | None) -> int:
        """What `answer` becomes when that class is picked. A tag is put on or taken off."""
        return index

    def holds(self, answers: Ints, index: int) -> Bools:
        """Which of these answers say that the item is of that class."""
        return answers == index if index < len(self) else np.isin(answers, self.members(index))

    def stops_above(self, answer: Event, index: int) -> bool:
        """Whether it names a parent of that class, and so leaves open whether the item is of it."""
        return self.has_parents and self.given(answer) in self.above(index)

    def is_outdated(self, answer: Event, about: int | None) -> bool:
        """Whether it is older than a class that the item may be of, or than one's leaving the class named.

        `about` is as in `evidence.basis_of`.
        """
        number = answer.class_number or 0
        if (narrowed_at := self.records[number].narrowed_at) and answer.time <= narrowed_at:
            return True
        if not (rivals := self.rivals(number, answer.offered)) or about is None:
            return bool(rivals)
        is_inside = self.is_within(self.index_of[number], about)
        return any(self.is_within(rival, about) != is_inside for rival in rivals)

    def at_odds(self, answer: Event, other: Event) -> list[int]:
        """The classes that are in question if the two conflict. The first is one that `other` denies."""
        first, second = (self.index_of[each.class_number or 0] for each in (answer, other))
        if self.is_within(first, second) or self.is_within(second, first):
            return []
        apart = {*self.above(first)} ^ {*self.above(second)}
        below = (int(index) for each in (first, second) for index in self.members(each))
        return [first, *below, *apart, *self.rivals(other.class_number or 0, other.offered)]

    def soft_label_of(self, answer: Event) -> SoftLabel:
        assert answer.class_number is not None and answer.probability is not None
        index_of, count = self.index_of, len(self)
        chosen = index_of[answer.class_number]
        stated = {chosen: answer.probability}
        for number, share in answer.others:
            if number in index_of:
                index = chosen if self.is_within(index_of[number], chosen) else index_of[number]
                stated[index] = stated.get(index, 0.0) + share
        probability = min(stated[chosen], 1.0)
        own = [chosen] if chosen < count else self.leaves(chosen).tolist()
        for parent in [index for index in stated if index >= count]:
            leaves = [each for each in self.leaves(parent).tolist() if parent == chosen or each not in own]
            share = stated.pop(parent) / max(len(leaves), 1)
            stated |= {leaf: stated.get(leaf, 0.0) + share for leaf in leaves}
        leftover = max(1 - sum(stated.values()), 0.0)
        distribution = np.full(count, leftover / max(count - len(stated), 1))
        distribution[list(stated)] = list(stated.values())
        if len(stated) == count:  # every class was named, so the others take what is left
            takes = ~np.isin(np.arange(count), own) | (len(own) == count)
            distribution[takes] += leftover / takes.sum()
        target, least = distribution, len(own) / count
        if probability < least:
            target = distribution * (1 - least) / (1 - probability)
            target[own] = 1 / count
        return SoftLabel(chosen, probability, distribution, target)

    def mean_of(self, labels: Sequence[SoftLabel]) -> SoftLabel:
        exact = sorted(self.most_exact(label.class_index for label in labels))
        labels = [label for label in labels if label.class_index in exact]
        distribution = np.mean([label.distribution for label in labels], axis=0)
        target = np.mean([label.target for label in labels], axis=0)
        if exact[-1] >= len(self):  # no class under a parent may win, as nobody named it
            best = max(exact, key=lambda index: self.summed(target, index).round(9))
        else:  # on a tie, a class that someone named beats one that nobody did
            named = np.bincount([label.class_index for label in labels], minlength=len(target))
            best = int(np.lexsort((-named, -target.round(9)))[0])
        return SoftLabel(best, float(self.summed(distribution, best)), distribution, target)

    def probability_of(self, label: SoftLabel, answer: int) -> float:
        if answer < len(self):
            return float(label.distribution[answer])
        return min(round(float(self.summed(label.distribution, answer)), 12), 1.0)

    def rivals(self, number: int, offered: frozenset[int]) -> frozenset[int]:
        """The other classes that an item may be of, if it was put in class `number` from those `offered`."""
        if (known := self._rivals.get((number, offered))) is None:
            own, later = set(self.members(self.index_of[number]).tolist()), self.records.keys() - offered
            possible = {each for each, index in self.index_of.items() if index in own} if later else set()
            for each in sorted(later):
                parents = self.records[each].split_from
                if parents is None or not possible.isdisjoint(parents):
                    possible.add(each)
            found = {self.index_of[each] for each in possible & self.offered} - own
            known = self._rivals[number, offered] = frozenset(each for each in found if each < len(self))
        return known

    def all_within(self, offered: frozenset[int]) -> bool:
        """Whether every answer from among those `offered` still holds."""
        if offered not in self._within:
            doubted = () if offered >= self.records.keys() else offered & self.offered
            self._within[offered] = not any(self.rivals(number, offered) for number in doubted)
        return self._within[offered]

    # Edits

    def adding(self, name: str, split_from: Iterable[str] | None = None, parent: str | None = None) -> Self:
        """A removed class of that name comes back, with its labels.

        `split_from` names the classes in which its items were put so far. Without it, that may be any or,
        under a `parent` that exists, any of the parent's.
        """
        if split_from is None and parent and self.find(parent) is not None:
            split_from = [parent]
        record = self.new_record(name, max(self.records, default=0) + 1, split_from)
        classes = type(self)((self.records | {record.number: record}).values())
        self._check_names([*self.entries, record])
        return classes.placing(record.name, parent) if parent else classes

    def new_record(self, name: str, number: int, split_from: Iterable[str] | None) -> ClassRecord:
        """Of a class to be added. One that comes back keeps its own number."""
        record = ClassRecord(number, name := str(name).strip(), default_colour(number - 1))
        if old := self._removed.get(name_key(name)):
            record = replace(old, name=name, removed=False, parent=None)
        if split_from is None:
            return replace(record, split_from=None)
        sources = (index for each in split_from for index in self.members(self.index(each)))
        return replace(record, split_from=tuple(self.entries[index].number for index in sources))

    def placing(self, name: str, parent: str | None) -> Self:
        """Under `parent`, which is made in the class's place if it is new. Without one, at the top."""
        record = self.record(name)
        if not (parent := str(parent or "").strip()):
            return self.replacing(replace(record, parent=None))
        if self.find(parent) is not None:
            return self.replacing(replace(record, parent=self.record(parent).number))
        made = replace(self.new_record(parent, max(self.records) + 1, ()), parent=record.parent)
        return self.replacing(made, replace(record, parent=made.number))

    def editing(self, name: str, new_name: str | None, colour: str | None, guideline: str | None) -> Self:
        record = self.record(name)
        if new_name is not None and new_name != record.name:
            former = (*record.former_names, record.name)
            record = replace(record, name=str(new_name).strip(), former_names=former)
        if colour is not None:
            if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
                raise WorkbenchError(f"{colour!r} is not a colour. Write it like #0072b2.")
            record = replace(record, colour=colour.lower())
        return self.replacing(record if guideline is None else replace(record, guideline=guideline))

    def also_called(self, names: Mapping[str, str]) -> Self:
        """`names` gives the class that each of the data's own values stands for, such as "1": "normal"."""
        classes = self
        for value, name in names.items():
            if (index := self.find(name)) is None or self.find(value) not in (None, index):
                raise WorkbenchError(
                    f"The value {value!r} was named {name!r}, which does not fit the classes. Name it again."
                )
            if classes.find(value) is None:
                record = classes.entries[index]
                classes = classes.replacing(replace(record, former_names=(*record.former_names, value)))
        return classes

    def merging(self, name: str, into: str) -> Self:
        record, heir = self.record(name), self.record(into)
        if record is heir:
            raise WorkbenchError(f"{record.name!r} cannot be merged into itself. Choose another class.")
        source, target = self.index(name), self.index(into)
        if target in self.members(source) or target < len(self) <= source:
            raise WorkbenchError(
                f"{record.name!r} is a parent, and can be merged only into a parent that is not under it. "
                "Move or merge its classes first."
            )
        return self.replacing(
            replace(record, merged_into=heir.number), *self._children_moved(record, heir.number)
        )

    def removing(self, name: str) -> Self:
        """The classes under it move up."""
        record = self.record(name)
        return self.replacing(replace(record, removed=True), *self._children_moved(record, record.parent))

    def replacing(self, *changed: ClassRecord) -> Self:
        """With these records in place of those of their numbers, if that makes a sound list."""
        classes = type(self)((self.records | {record.number: record for record in changed}).values())
        self._check_names(classes.entries)
        if classes.has_parents and self.takes_several:
            raise WorkbenchError("Tags cannot be put under a parent. Make the broader tag one of its own.")
        try:
            TopologicalSorter({index: [up] for index, up in enumerate(classes.parent_of)}).prepare()
        except CycleError as error:
            circle = " under ".join(repr(classes.titles[index]) for index in error.args[1][::-1])
            raise WorkbenchError(
                f"A class cannot be under itself: {circle}. Choose another parent."
            ) from None
        if len(classes) < 2:
            besides = " besides the parents" * classes.has_parents
            raise WorkbenchError(f"A question needs at least two classes{besides}. Add another one first.")
        return classes

    def succeeding(self, earlier: "ClassList", time: str, numbers: Mapping[int, int] | None = None) -> Self:
        """With the `time` noted on each parent of `earlier` that a class has left.

        `numbers` gives ours for those of `earlier`, if it is another project's.
        """
        ours = {index: (numbers or {}).get(r.number, r.number) for index, r in enumerate(earlier.entries)}
        narrowed = set()
        for parent, members in enumerate(earlier.branches, len(earlier)):
            home = self.index_of.get(ours[parent])
            places = (self.index_of[ours[each]] for each in members.tolist() if ours[each] in self.index_of)
            if home is None or not all(self.is_within(place, home) for place in places):
                narrowed |= {(numbers or {}).get(n, n) for n, at in earlier.index_of.items() if at == parent}
        stamped = (
            replace(r, narrowed_at=max(r.narrowed_at, time)) for r in map(self.records.__getitem__, narrowed)
        )
        return self.replacing(*stamped) if narrowed else self

    def _children_moved(self, record: ClassRecord, parent: int | None) -> list[ClassRecord]:
        return [
            replace(each, parent=parent) for each in self.records.values() if each.parent == record.number
        ]

    @staticmethod
    def _check_names(records: Sequence[ClassRecord]) -> None:
        if len(records) > MAX_CLASSES:
            raise WorkbenchError(f"A project can have at most {MAX_CLASSES:,} classes. Merge some of them.")
        taken: dict[str, ClassRecord] = {}
        for record in sorted(records, key=lambda record: len(record.former_names)):
            if not record.name:
                raise WorkbenchError("A class needs a name. Remove the empty one or name it.")
            if (first := taken.setdefault(name_key(record.name), record)) is not record:
                raise WorkbenchError(
                    f"There is already a class {first.name!r}. Give each class its own name."
                )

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
