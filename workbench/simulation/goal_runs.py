"""Carrying a goal to its end with a simulated expert, through a project that has no file."""

from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.settings import Settings
from workbench.goals.base import Goal
from workbench.goals.results import verdict
from workbench.log.classes import ClassList
from workbench.log.events import label_event
from workbench.session import creating, planning
from workbench.session.training import CurrentModel
from workbench.simulation.experts import Expert
from workbench.simulation.keys import WholePool
from workbench.simulation.trials import Record
from workbench.storage.records import Event, Kind


def reach_goal(
    whole: WholePool,
    classes: ClassList,
    expert: Expert,
    goal: Goal,
    settings: Settings,
    seed: int,
    progress: Progress,
) -> Record:
    """The expert, who has an answer for each keyed row, answers blind and stops at the statement."""
    pool, rows = whole.pool, whole.keyed_rows
    plan = creating.ProjectPlan(Path("simulation.wbp"), pool, classes, settings, goal)
    truth, sureness = np.full(len(pool), -1), np.ones(len(pool))
    truth[rows], sureness[rows] = expert.classes, expert.probabilities
    with closing(creating.create_in_memory(plan, "simulated expert", seed)) as session:
        models = CurrentModel(False, progress)
        models.use(pool, whole.features)
        model, labels = partial(models.fit, session), 0
        session.reply(np.flatnonzero(truth < 0), Event(kind=Kind.UNUSABLE))
        while not planning.status(session).reached:
            session.planned = planning.plan(session, model, session.planned, progress)
            if (query := session.next_query(model)) is None:
                raise WorkbenchError(f"The goal cannot be reached. {planning.status(session).text}")
            session.answer(query, label_event(classes, classes.title(truth[query.row]), sureness[query.row]))
            labels += 1
        judged = verdict(session, truth, sureness, model())
    return {"labels": [labels], "figure": [judged.figure], "holds": list(map(float, judged.holds))}
