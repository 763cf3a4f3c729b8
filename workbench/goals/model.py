"""Train a model: the strategy asks, and the person decides when to stop."""

from dataclasses import dataclass

import numpy as np

from workbench.core.results import GoalStatus
from workbench.goals.base import WORTH_SWITCHING, Goal, Plan
from workbench.project.state import ProjectState

_BY_HAND = 5000  # items; nobody who set out to train a model means to look at more


@dataclass(frozen=True, kw_only=True)
class TrainModel(Goal):
    name = "model"
    title = "Train a model"
    has_statement = False

    def status(self, state: ProjectState, plan: Plan | None) -> GoalStatus:
        if not state.available().any():
            return GoalStatus(self.name, True, "No item is left to ask about.", 0)
        labeled = len(np.setdiff1d(state.tally().training_set.rows, state.out_of_scope(), True))
        done = f"{labeled:,} of {state.size:,} items are labeled."
        if state.question.is_later_stage:
            return GoalStatus(self.name, False, f"{done} This stage ends when all are.")
        return GoalStatus(self.name, False, f"{done} Stop when the model is accurate enough for you.")

    def pages_pay(self, state: ProjectState, plan: Plan | None, cost: float, open_count: int) -> bool:
        return open_count <= _BY_HAND and cost < WORTH_SWITCHING
