"""The goals, by name."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.goals.base import Goal
from workbench.goals.count import Count
from workbench.goals.find import Find
from workbench.goals.finish import Finish
from workbench.goals.model import TrainModel
from workbench.goals.probabilities import Probabilities
from workbench.project.state import ProjectState

GoalChoice = str | Mapping[str, Any]  # a name, or the "name" with options, as `Project.goal` gives them
GOALS: dict[str, type[Goal]] = {goal.name: goal for goal in (Finish, Probabilities, Count, Find, TrainModel)}


def goal_named(name: str, options: Mapping[str, Any]) -> Goal:
    if (kind := GOALS.get(str(name).strip().lower())) is None:
        raise WorkbenchError(f"There is no goal {name!r}. Use one of: {', '.join(GOALS)}.")
    known = [field.name for field in fields(kind)]
    if unknown := options.keys() - set(known):
        shown = [field.name for field in fields(kind) if field.repr]
        remedy = f"Use one of: {', '.join(shown)}." if shown else "It has none."
        raise WorkbenchError(f"The goal {kind.name!r} has no option {min(unknown)!r}. {remedy}")
    return kind(**options)


def goal_from(choice: GoalChoice) -> Goal:
    options = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    return goal_named(options.pop("name", ""), options)


def goal_of(state: ProjectState) -> Goal:
    return goal_named(state.goal.name, state.goal.options)
