"""The classes of a question that takes any number of them."""

from collections.abc import Iterable, Sequence

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.learning.outcomes import GIVEN_FROM, TagSets
from workbench.log.classes import ClassList, SoftLabel
from workbench.storage.records import ClassRecord, Event, Form

NO_TAGS = "none of these"
_GREY = "#777777"


class TagList(ClassList):
    """An answer is a set of tags, and `Event.others` holds their probabilities.

    Where a choice has a class's index, an answer here has the number that `TagSets` gives its set.
    """

    form, takes_several = Form.TAGS, True

    def __init__(self, records: Iterable[ClassRecord]) -> None:
        super().__init__(records)
        self.outcomes: TagSets = TagSets.of(len(self))
        self.number_of, self.tags_in = self.outcomes.number_of, self.outcomes.tags_in

    def title(self, answer: int) -> str:
        return self.title_of(self.tags_in(answer))

    def title_of(self, tags: Iterable[int]) -> str:
        return "; ".join(self.names[index] for index in sorted(tags)) or NO_TAGS

    def shown(self, answer: int) -> ClassRecord:
        """Several tags, or none, have no colour of their own."""
        if len(tags := self.tags_in(answer)) == 1:
            return self.entries[min(tags)]
        return ClassRecord(number=-1, name=self.title(answer), colour=_GREY)

    def picking(self, index: int, answer: int | None) -> int:
        return self.number_of({index} ^ (set() if answer is None else self.tags_in(answer)))

    def holds(self, answers: Ints, index: int) -> Bools:
        return self.outcomes.holds(answers, index)

    def given(self, event: Event) -> int | None:
        return None if event.probability is None else self.number_of(self._named(event))

    def is_outdated(self, answer: Event, about: int | None) -> bool:
        unasked = self._unasked(answer)
        return bool(unasked) if about is None else about in unasked

    def at_odds(self, answer: Event, other: Event) -> list[int]:
        differing = self._named(answer) ^ self._named(other)
        return sorted(differing - self._unasked(answer) - self._unasked(other))

    def all_within(self, offered: frozenset[int]) -> bool:
        return offered >= self.index_of.keys()

    def soft_label_of(self, answer: Event) -> SoftLabel:
        """A tag that was not on offer has NaN. A doubt about "none of these" is spread over all."""
        assert answer.probability is not None
        chances = np.full(len(self), 0 if answer.others else (1 - answer.probability) / len(self), float)
        for number, chance in answer.others:
            if (index := self.index_of.get(number)) is not None:
                chances[index] = max(chances[index], chance)
        chances[list(self._unasked(answer))] = np.nan
        stated = sureness(chances) if answer.others else answer.probability
        return SoftLabel(self.number_of(self._named(answer)), stated, chances, chances)

    def mean_of(self, labels: Sequence[SoftLabel]) -> SoftLabel:
        stated = np.ma.masked_invalid([label.distribution for label in labels])
        chances = stated.mean(axis=0).filled(np.nan)
        return SoftLabel(
            self.number_of(np.flatnonzero(chances >= GIVEN_FROM)), sureness(chances), chances, chances
        )

    def probability_of(self, label: SoftLabel, answer: int) -> float:
        return label.probability

    def _named(self, answer: Event) -> set[int]:
        named = (number for number, chance in answer.others if chance >= GIVEN_FROM)
        return {self.index_of[number] for number in named if number in self.index_of}

    def _unasked(self, answer: Event) -> set[int]:
        """The tags that came later, and that the item may have."""
        if self.all_within(answer.offered):
            return set()
        possible = {number for number, chance in answer.others if chance >= GIVEN_FROM}
        for number in sorted(self.records.keys() - answer.offered):
            parents = self.records[number].split_from
            if parents is None or not possible.isdisjoint(parents):
                possible.add(number)
        return {self.index_of[n] for n in possible & self.index_of.keys()} - self._named(answer)


def sureness(chances: Floats) -> float:
    """Of a whole set: that of its closest call."""
    return float(np.nanmin(np.maximum(chances, 1 - chances), initial=1))
