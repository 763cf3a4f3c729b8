"""A goal's plan and status. These only read, so that a worker can run them on a frozen state."""

from contextlib import suppress
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.core.results import GoalStatus
from workbench.goals.base import ModelSource, Plan
from workbench.goals.registry import goal_of
from workbench.goals.results import goal_status, with_other_batches
from workbench.project.state import ProjectState
from workbench.session.own_share import within_share


@dataclass(frozen=True, eq=False)
class Planned:
    """A plan, with what it was made for."""

    plan: Plan
    purpose: tuple[object, ...]


def plan(
    state: ProjectState, model: ModelSource, previous: Planned | None, progress: Progress = no_progress
) -> Planned:
    return Planned(goal_of(state).plan(state, model, usable(state, previous), progress), _purpose(state))


def usable(state: ProjectState, planned: Planned | None) -> Plan | None:
    return planned.plan if planned and planned.purpose == _purpose(state) else None


def status(state: ProjectState, planned: Planned | None = None) -> GoalStatus:
    current = usable(state, planned)
    return with_other_batches(state, within_share(state, goal_status(state, current), current))


def warm_up(state: ProjectState) -> None:
    """Read the log and open the rounds, which is slow only once. A fault is told later, when it matters."""
    with suppress(WorkbenchError):
        state.labels()
        goal_of(state).choose(state, None)


def _purpose(state: ProjectState) -> tuple[object, ...]:
    return (
        state.goal,
        state.pool,
        state.batch,
        state.works,
        state.classes.index_of,
        state.classes.parent_of,
        state.settings,
        state.keeps_to_share and state.split,
    )
