"""What an answer can be: one of the classes, or any set of tags. Either way, it goes by one number."""

from collections.abc import Iterable
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Bools, Floats, Ints
from workbench.learning.models.calibration import led_by, softmax

GIVEN_FROM = 0.5  # a tag with a lower probability is not one of an answer's tags


class Outcomes:
    """An answer's number is its class's index. Odds and chances are (m, k), and answers (m,)."""

    are_tags = False

    def chances(self, odds: Floats) -> Floats:
        return softmax(odds)

    def predicted(self, odds: Floats) -> Ints:
        """The likeliest answers, from log odds at any scale."""
        return odds.argmax(axis=1)

    def likeliest(self, chances: Floats) -> Ints:
        return chances.argmax(axis=1)

    def confidence(self, chances: Floats) -> Floats:
        """(m,) The chance of the likeliest answer."""
        return chances.max(axis=1)

    def chance_of(self, chances: Floats, answers: Ints) -> Floats:
        return chances[np.arange(len(answers)), answers]

    def sureness(self, distributions: Floats, answers: Ints) -> Floats:
        """(m,) The one probability that goes with each answer, as a person would state it."""
        return self.chance_of(distributions, answers)

    def members(self, answers: Ints, count: int) -> Bools:
        """(m, k) The classes that each answer names; none where it is negative."""
        return answers[:, None] == np.arange(count)

    def sizes(self, answers: Ints, count: int) -> Ints:
        """(k,) How many of the answers name each class."""
        return np.bincount(answers[answers >= 0], minlength=count)

    def led_by(self, distributions: Floats, answers: Ints) -> Floats:
        """The nearest distributions of which these are the likeliest answers."""
        return led_by(distributions, answers)


ONE_CLASS = Outcomes()


class TagSets(Outcomes):
    """Each tag has its own chance. A set of one goes by that tag's index.

    The other sets are numbered as they turn up, so those numbers must never be stored.
    """

    are_tags = True

    def __init__(self, count: int) -> None:
        self._count, self._sets = count, [frozenset([index]) for index in range(count)]
        self._numbers, self._numbering = {tags: at for at, tags in enumerate(self._sets)}, Lock()

    @classmethod
    def of(cls, count: int) -> "TagSets":
        """One numbering for as long as it is in use, so that a model outlasts the renaming of a tag."""
        return _IN_USE.setdefault(count, cls(count))

    def number_of(self, tags: Iterable[int]) -> int:
        tags = frozenset(map(int, tags))
        with self._numbering:
            if tags not in self._numbers:
                self._numbers[tags] = len(self._sets)
                self._sets.append(tags)
        return self._numbers[tags]

    def tags_in(self, answer: int) -> frozenset[int]:
        return self._sets[answer]

    def holds(self, answers: Ints, index: int) -> Bools:
        return np.array([*(index in tags for tags in self._sets[:]), False])[np.maximum(answers, -1)]

    def numbers_of(self, members: Bools) -> Ints:
        """The reverse of `members`."""
        packed = np.ascontiguousarray(np.packbits(members, axis=1))
        _, first, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        return np.array([self.number_of(np.flatnonzero(each)) for each in members[first]], np.int64)[kinds]

    def members(self, answers: Ints, count: int = 0) -> Bools:
        distinct, kinds = np.unique(answers, return_inverse=True)
        table = np.zeros((len(distinct), self._count), bool)
        for row, answer in zip(table, distinct.tolist(), strict=True):
            row[list(self._sets[answer]) if answer >= 0 else []] = True
        return table[kinds]

    def sizes(self, answers: Ints, count: int = 0) -> Ints:
        distinct, times = np.unique(answers, return_counts=True)
        return times @ self.members(distinct)

    def chances(self, odds: Floats) -> Floats:
        return expit(odds)

    def predicted(self, odds: Floats) -> Ints:
        return self.numbers_of(odds >= 0)

    def likeliest(self, chances: Floats) -> Ints:
        return self.numbers_of(chances >= GIVEN_FROM)

    def confidence(self, chances: Floats) -> Floats:
        """That every tag is right, if they are right or wrong independently."""
        return np.maximum(chances, 1 - chances).prod(axis=1)

    def chance_of(self, chances: Floats, answers: Ints) -> Floats:
        return np.where(self.members(answers), chances, 1 - chances).prod(axis=1)

    def sureness(self, distributions: Floats, answers: Ints) -> Floats:
        """That of the closest call."""
        return np.fmin.reduce(np.where(self.members(answers), distributions, 1 - distributions), axis=1)

    def share_differing(self, answers: Ints, others: Ints) -> Floats:
        """(m,) Of the tags. All of them differ from what is no answer."""
        share = (self.members(answers) != self.members(others)).mean(axis=1)
        return np.where((answers < 0) | (others < 0), answers != others, share)

    def led_by(self, distributions: Floats, answers: Ints) -> Floats:
        below = np.minimum(distributions, GIVEN_FROM - 1e-4)
        return np.where(self.members(answers), np.maximum(distributions, GIVEN_FROM), below)


_IN_USE: WeakValueDictionary[int, TagSets] = WeakValueDictionary()
