"""Which kind of query each step is: part of the start, a random check, exploration, or the strategy's."""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Ints
from workbench.core.reasons import Reason
from workbench.learning.choice import Choice, Turn
from workbench.learning.pool import Draw, Pool
from workbench.learning.ranking import Ranking
from workbench.learning.strategies.base import Fitted


@dataclass(frozen=True, eq=False)
class Schedule:
    pool: Pool
    check_share: float
    label_count: int
    start: Ints  # empty once there are enough labels
    unexplored: Ranking | None  # None once every class has a label

    def choose(self, turn: Turn, fitted: Fitted) -> Choice | None:
        if not turn.available.any():
            return None
        waiting = self.start[turn.available[self.start]]
        if len(waiting):
            return Choice(int(waiting[0]), Reason.START, cursor=turn.cursor)
        checks_before = math.floor(turn.step * self.check_share + 1e-9)
        if math.floor((turn.step + 1) * self.check_share + 1e-9) > checks_before:
            return self._check(turn)
        explored = self.unexplored and self.unexplored.best(turn, Reason.EXPLORE)
        if explored and (turn.step - checks_before) % self._exploring_period() == 0:
            return Choice(explored.row, Reason.EXPLORE, cursor=turn.cursor)
        return fitted.propose(turn) or self._check(turn)

    def _exploring_period(self) -> int:
        """Every other query at first, then ever more rarely: the missing class may not be in the pool."""
        return min(2 + self.label_count // (40 + 5 * self.pool.class_count), 10)

    def _check(self, turn: Turn) -> Choice:
        random = self.pool.random(Draw.CHECK, turn.step)
        tried = random.integers(self.pool.size, size=64)
        found = tried[turn.available[tried]]
        row = found[0] if len(found) else random.choice(np.flatnonzero(turn.available))
        return Choice(int(row), Reason.CHECK, cursor=turn.cursor)
