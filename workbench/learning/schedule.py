"""Which kind of query each step is: the diverse start, a random check, exploration, or the strategy's."""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.limits import LONG_LIST
from workbench.core.reasons import Reason
from workbench.learning.choice import Choice, RankedCandidates, Turn, at_random
from workbench.learning.feature_pool import FeaturePool, RandomPurpose
from workbench.learning.geometry import squared_distances
from workbench.learning.strategies.base import StrategyModel
from workbench.learning.training_set import TrainingSet

START_SIZE = 8
_SAMPLE = 2048
_LLOYD_ROUNDS = 15


def awaited(class_count: int) -> int:
    """How many classes to expect early examples of."""
    return min(class_count, LONG_LIST)


def start_size(pool: FeaturePool) -> int:
    return min(pool.size, max(START_SIZE, awaited(pool.class_count)))


def start_rows(pool: FeaturePool) -> Ints:
    """The items nearest the k-means centres, those of the largest groups first."""
    rows = pool.sample(min(_SAMPLE, pool.shortlist_size))
    points = pool.points(rows)
    centres = _spread_out(points, start_size(pool), pool.random(RandomPurpose.START))
    for _ in range(_LLOYD_ROUNDS):
        members = np.eye(len(centres))[squared_distances(points, centres).argmin(axis=1)]
        sizes = members.sum(axis=0)
        centres = np.where(sizes[:, None] > 0, members.T @ points / np.maximum(sizes, 1)[:, None], centres)
    # Rounded, because the two items of a pair are equally near their centre.
    nearest = squared_distances(points, centres).round(5).argmin(axis=0)[np.argsort(-sizes, kind="stable")]
    return rows[list(dict.fromkeys(nearest.tolist()))]


def _spread_out(points: Floats, count: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++ seeding. It stops early when only duplicates are left."""
    chosen = [0]
    gaps = squared_distances(points, points[:1])[:, 0]
    while len(chosen) < count and gaps.max() > 1e-9:
        tried = random.choice(len(points), 4, p=gaps / gaps.sum())
        after = np.minimum(gaps[:, None], squared_distances(points, points[tried]))
        best = after.sum(axis=0).round(4).argmin()
        chosen.append(int(tried[best]))
        gaps = after[:, best]
    return points[chosen]


def unexplored(pool: FeaturePool, training_set: TrainingSet) -> RankedCandidates:
    """Items by their distance from the nearest label."""
    size = min(_SAMPLE, pool.shortlist_size) // (8 if pool.outcomes.are_tags else 1)
    rows = pool.sample(size, len(training_set))
    if not len(training_set):
        return RankedCandidates.of(rows, np.ones(len(rows)))
    labeled = pool.points(training_set.rows).astype(np.float32)
    points = pool.points(rows).astype(np.float32)
    blocks = np.array_split(labeled, 1 + len(labeled) // _SAMPLE)
    return RankedCandidates.of(
        rows, np.min([squared_distances(points, b).min(axis=1) for b in blocks], axis=0)
    )


@dataclass(frozen=True, eq=False)
class Schedule:
    pool: FeaturePool
    check_share: float
    label_count: int
    start: Ints  # empty once there are enough labels
    unexplored: RankedCandidates | None  # None once every class has a label

    def choose(self, turn: Turn, model: StrategyModel) -> Choice | None:
        if not turn.available.any():
            return None
        waiting = self.start[turn.available[self.start]]
        if len(waiting):
            return Choice(int(waiting[0]), Reason.START, cursor=turn.cursor)
        if _is_due(turn.step, self.check_share):
            return self._check(turn)
        other_steps = turn.step - _due_before(turn.step, self.check_share)
        explored = self.unexplored and self.unexplored.best(turn, Reason.EXPLORE)
        if explored and _is_due(other_steps, self._exploring_share()):
            return Choice(explored.row, Reason.EXPLORE, cursor=turn.cursor)
        return model.propose(turn) or self._check(turn)

    def _exploring_share(self) -> float:
        """Low while a common class may be missing by chance, high once it must be rare, then falling,
        because it may not be in the pool at all. Some tag is nearly always missing."""
        if self.pool.outcomes.are_tags:
            return 0.1
        if self.label_count < 3 * awaited(self.pool.class_count):
            return 0.25
        stage = self.label_count // (60 + 5 * awaited(self.pool.class_count))
        return (0.75, 0.5, 0.25, 0.1)[min(stage, 3)]

    def _check(self, turn: Turn) -> Choice:
        return at_random(turn.available, self.pool.random(RandomPurpose.CHECK, turn.step), turn.cursor)


def _due_before(step: int, share: float) -> int:
    return math.floor(step * share + 1e-9)


def _is_due(step: int, share: float) -> bool:
    """True for that share of the steps, evenly spaced."""
    return _due_before(step + 1, share) > _due_before(step, share)
