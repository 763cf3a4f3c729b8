"""What a project has come to under its goal: the status, each item's final class, and the classes' shares."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from workbench.analysis.subsets import By, across, breakdown
from workbench.core.arrays import Floats, Ints
from workbench.core.results import GoalStatus, Share
from workbench.goals.base import SOURCES, FinalClasses, Plan, Verdict, items, where
from workbench.goals.registry import GOALS, goal_named, goal_of
from workbench.log.evidence import Basis
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.sampling.group_census import census_of
from workbench.sampling.rounds import parts_of, subject_of

_NOT_EVIDENCE = {
    Basis.DISPUTED: "in dispute",
    Basis.GUESS_SEEN: "answered with the guess possibly showing",
    Basis.WITH_GROUP: "answered with their group",
    Basis.IN_BULK: "labeled in bulk",
    Basis.OUTDATED: "answered when a class may not have been on offer",
    Basis.IMPORTED: "with imported labels",
    Basis.SUGGESTED: "skipped",
}


def with_other_batches(state: ProjectState, status: GoalStatus) -> GoalStatus:
    """`status` is of the batch that is worked on. The other batches' statements follow it."""
    if not state.batch_title:
        return status
    notices = [f"{state.batch_title}: {status.withdrawn}"] if status.withdrawn else []
    parts = [f"{state.batch_title}: {status.text.removeprefix(status.withdrawn or '').strip()}"]
    stated = []
    for other in (each for each in state.batches if each is not state and goal_of(each).has_statement):
        found = goal_status(other)
        if found.withdrawn:
            notices.append(f"{other.batch_title}: {found.withdrawn}")
        stated += [other.last_batch] * found.reached
        words = found.text if found.reached else "It has no statement yet. To get one, work on that batch."
        parts.append(f"{other.batch_title}: {words}")
    notice = " ".join(notices)
    text = "\n\n".join([notice, *parts]).lstrip()
    return replace(
        status, text=text, withdrawn=notice or None, batch=state.batch, stated_batches=tuple(stated)
    )


def goal_status(state: ProjectState, plan: Plan | None = None) -> GoalStatus:
    """Of the state's own batch, with what has become of the statement that was last made."""
    status, made = goal_of(state).status(state, plan), state.statement
    if state.leader and not state.size:
        return GoalStatus(status.goal, True, f"There are no items{where(state)} so far.", 0)
    if state.leader and not status.reached:
        status = replace(status, text=f"This is about the {items(state.size)}{where(state)}. {status.text}")
    if status.reached or not made or made.get("goal") != asdict(state.goal) or made.get("scope") == 0:
        return status
    notice = f"The earlier statement is withdrawn, because {_why_withdrawn(state, dict(made))}."
    return replace(status, text=f"{notice} {status.text}", withdrawn=notice)


def statement_made(state: ProjectState) -> dict[str, Any]:
    """What is stored when the goal is reached, so that a withdrawal can be told and explained."""
    made = {"goal": asdict(state.goal), **subject_of(state)}
    made |= {"groups": state.group_rule.words} if state.group_rule else {}
    return made | ({"scope": state.size} if state.leader else {})


def _why_withdrawn(state: ProjectState, made: dict[str, Any]) -> str:
    subject = subject_of(state)
    if made.get("data") != subject["data"]:
        is_same = str(made.get("data")).partition(" with ")[0] == subject["data"].partition(" with ")[0]
        return "records were joined as duplicates, or separated" if is_same else "the data has changed"
    if made.get("classes") != subject["classes"]:
        return "the classes have changed"
    if made.get("scope", state.size) != state.size:
        return f"the items{where(state)} have changed"
    if goal_of(state).quantity(state) != "class" and made.get("groups") != (
        state.group_rule and state.group_rule.words
    ):
        return "the items were grouped anew"
    if not made.get("upgraded"):
        return "answers that it rested on have changed"
    counts = np.bincount(state.tally().labels.bases, minlength=len(Basis)).tolist()
    kinds = [f"{items(counts[basis])} {words}" for basis, words in _NOT_EVIDENCE.items() if counts[basis]]
    cause = ", ".join(kinds) or "items that it took for exact duplicates"
    return f"an earlier version relied on more than blind answers to make it: {cause}"


def sought_class(state: ProjectState) -> str | None:
    """The name of the class that the goal is to find, if that is the goal."""
    return goal_of(state).options(state.classes).get("class_name")


def final_classes(state: ProjectState, model: PoolModel | None) -> FinalClasses:
    """For each row of the pool: its label, or else what a goal has frozen for it, or else the `model`'s."""
    final, *later = map(_settled_classes, state.batches)
    for own, each in zip(later, state.batches[1:], strict=True):
        final.take(own, each.batch_rows)
    if model is None:
        return final
    for rows in parts_of(np.flatnonzero(final.classes == NO_CLASS), len(state.classes)):
        known, predicted = model.predict(rows)
        final.classes[rows[known]] = model.outcomes.likeliest(predicted)
    return final


def _settled_classes(state: ProjectState) -> FinalClasses:
    """Without the model. Only the rows of the state's own batch are right."""
    final, labels = FinalClasses(len(state.pool), state.classes), state.labels()
    labels = labels[labels.classes != NO_CLASS]
    final.classes[labels.rows] = labels.classes
    given = np.empty(len(state.pool), object)
    given[labels.rows] = labels.soft_labels
    final.fix(labels.rows[labels.classes >= 0], lambda rows: np.array([s.distribution for s in given[rows]]))
    final.sources[labels.rows] = np.where(labels.are_duplicates, SOURCES.index("duplicate"), labels.bases)
    goal_of(state).amend_final(state, final, is_current=True)
    for name, options in state.former_goals.items():
        if name != state.goal.name and name in GOALS:
            goal_named(name, options).amend_final(state, final, is_current=False)
    return final


def shares(state: ProjectState, of: str = "class") -> dict[str, Share] | None:
    """None while it is too early. They never contradict a statement that stands."""
    census = census_of(state, of)
    if census.is_too_early:
        return None
    is_bounded = of == "class" and census.unknown_count and state.batch
    bounds = goal_of(state).implied_counts(state) if is_bounded else None
    return _named(state, census.shares_in(census.sample, bounds) if bounds else census.shares(), of)


def shares_by(state: ProjectState, by: By, of: str = "class") -> dict[Any, dict[str, Share]] | None:
    """For each value of a column, or for each subfolder. A list of columns gives tuples of their values.

    Subsets with no item in the batch are left out.
    """
    subsets = breakdown(state, by)
    if (census := census_of(state := across(state, subsets), of)).is_too_early:
        return None
    keys = subsets.names if isinstance(by, str) else subsets.cells
    samples = census.sample_by(census.of_rows(subsets.codes), len(keys)).split()
    present = [at for at, each in enumerate(samples) if each.known.any()]  # in this batch, and this scope
    return {keys[at]: _named(state, census.shares_in(samples[at]), of) for at in present}


def _named(state: ProjectState, found: dict[str, Share], of: str) -> dict[str, Share]:
    batch = state.batch if state.batch_title else None
    return {name: replace(share, of=of, batch=batch) for name, share in found.items()}


def verdict(state: ProjectState, truth: Ints, sureness: Floats, model: PoolModel) -> Verdict:
    """Of a statement that stands. `truth` has a simulated expert's class for each row, or -1.

    `sureness` has the probability that they give it.
    """
    truth = truth if (scope := state.scope()) is None else np.where(scope, truth, -1)
    return goal_of(state).verdict(state, truth, sureness, final_classes(state, model))
