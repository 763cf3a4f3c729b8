"""The goal, and its result."""

from typing import Any, overload

from workbench.analysis.subsets import By
from workbench.api.base import ProjectBase, Which
from workbench.core.errors import WorkbenchError
from workbench.core.results import GoalStatus, ProbabilityGap, Share
from workbench.goals.gap import probability_gap
from workbench.goals.registry import goal_named, goal_of
from workbench.goals.results import shares, shares_by
from workbench.sampling.group_census import GROUP, counts_groups
from workbench.session import planning


class GoalCalls(ProjectBase):
    @property
    def goal(self) -> dict[str, Any]:
        """The goal's "name", and each of its options by name. `set_goal` changes it."""
        goal = goal_of(self._now)
        return {"name": goal.name} | goal.options(self._session.classes)

    def set_goal(self, name: str, **options: Any) -> None:
        """Say what the labeling is for, by `name` and `options`. Every label so far is kept.

        - "finish", `error` (0.05), `confidence` (0.95): a class for each item, at most that share wrong.
        - "probabilities", `gap` (0.1), `confidence` (0.95): a distribution for each item, on average at most
          that far from yours in total variation.
        - "count", `margin` (0.03), `by`: each class's share, with a 95% interval of at most that half-width.
          With `by`, one column or several, that holds in each subset. `unit="group"` counts groups.
        - "find", `class_name`, `recall` (0.95), `confidence` (0.95), `words`: at least that share of one
          class. Items with those words are tried first.
        - "model": an accurate model, which is the default.

        For tags, "finish" and "probabilities" take a `unit`: "items", the default, each of which is as wrong
        as its worst tag, or "tags", which counts each tag of each item.
        """
        self._now.set_goal(goal_named(name, options))

    def goal_status(self) -> GoalStatus:
        """Returns whether the goal is reached, the statement or the progress in words, and a forecast."""
        status = planning.status(self._now)
        if not status.reached:
            status = planning.status(session := self._planned(), session.planned)
        self._session.note_statement(status)
        return status

    def probability_gap(self) -> ProbabilityGap | None:
        """Returns how far the model's rows are from your answers on average; None while it is too early.

        It is the total variation distance, with a 95% bound. The goal "probabilities" certifies it.
        """
        return probability_gap(self._now, self._model)

    @overload
    def shares(
        self, by: None = None, of: str = ..., batch: Which = ..., unit: str = ...
    ) -> dict[str, Share] | None: ...
    @overload
    def shares(
        self, by: By, of: str = ..., batch: Which = ..., unit: str = ...
    ) -> dict[Any, dict[str, Share]] | None: ...
    def shares(
        self, by: By | None = None, of: str = "class", batch: Which = None, unit: str = "item"
    ) -> dict[Any, Any] | None:
        """Returns each class's share of the pool, with a 95% interval; None while it is too early.

        With `by`, a column or "subfolder", it returns the same for each subset; with a list of columns, for
        each tuple of their values. If `of` is "probability", it returns another quantity: the mean of the
        probabilities that you would state, such as a cohort's mean risk. It works under every goal.
        The shares are of the `batch` that is worked on, unless another or "all" is given. With the `unit`
        "group", they are of `groups`, such as events. Each counts for every class that any of its items has.
        """
        if of == GROUP or (counts_groups(unit) and of != "class"):
            raise WorkbenchError('Groups are counted by the classes that are named: give unit="group" alone.')
        of = GROUP if counts_groups(unit) else of
        return shares(self._about(batch), of) if by is None else shares_by(self._about(batch), by, of)
