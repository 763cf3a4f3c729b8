"""The items to choose from, and the seeded randomness that goes with them."""

from enum import IntEnum

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.learning.geometry import squared_distances
from workbench.learning.outcomes import ONE_CLASS, Outcomes
from workbench.learning.training_set import TrainingSet

SHORTLIST = 2048
_SHORTLIST_CELLS = 4_000_000
_SCALE_SAMPLE = 512


class RandomPurpose(IntEnum):
    """What a random stream is for. Each has its own, so that one never shifts another."""

    ORDER = 0
    START = 1
    CHECK = 2
    COIN = 3
    GRAPH = 4
    DOUBT = 5


class FeaturePool:
    """Read-only. Models see `points`: features in units of the median distance between items."""

    def __init__(
        self,
        features: Floats,
        class_count: int,
        seed: int,
        embedded: bool = False,
        outcomes: Outcomes = ONE_CLASS,
    ) -> None:
        self.outcomes = outcomes
        self.features = features
        self.class_count = class_count
        self.embedded = embedded
        self.size, self.width = features.shape
        self._seed = seed % 2**64
        self.order: Ints = self.random(RandomPurpose.ORDER).permutation(self.size)
        self.shortlist_size = min(SHORTLIST, max(256, _SHORTLIST_CELLS // max(self.width, 1)))
        self.unit = _median_distance(np.asarray(features[np.sort(self.order[:_SCALE_SAMPLE])], np.float64))

    def random(self, purpose: RandomPurpose, step: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, int(purpose), step])

    def scaled(self, features: Floats) -> Floats:
        return np.asarray(features, np.float64) / self.unit

    def points(self, rows: Ints) -> Floats:
        return self.scaled(self.features[rows])

    def given(self, labels: TrainingSet) -> Floats:
        """(n, k) 1 for each class that a label names, else 0; NaN for a tag that was not on offer."""
        return self.outcomes.members(labels.classes, self.class_count) + 0 * labels.distributions

    def lacking(self, rows: Ints, others: Ints) -> Bools:
        """Which of `rows` are not among `others`. Quicker than numpy.isin, which sorts."""
        absent = np.ones(self.size, bool)
        absent[others] = False
        return absent[rows]

    def first_of(self, scope: Bools | None, size: int) -> Ints:
        """As `sample`, of the rows in the `scope` if there is one."""
        return self.sample(size) if scope is None else self.order[scope[self.order]][:size]

    def sample(self, size: int, turn: int = 0) -> Ints:
        """`size` rows of the shuffle, or all if there are no more. Each `turn` gets the next ones."""
        if self.size <= size:
            return self.order
        return self.order[(turn * size + np.arange(size)) % self.size]


def _median_distance(sample: Floats) -> float:
    """Duplicates are left out: a pool made mostly of them would otherwise have no scale."""
    distinct = np.unique(sample, axis=0)
    if len(distinct) < 2:
        return 1.0
    distinct -= distinct.mean(axis=0)
    pairs = squared_distances(distinct, distinct)[np.triu_indices(len(distinct), 1)]
    return float(np.sqrt(np.median(pairs))) or 1.0
