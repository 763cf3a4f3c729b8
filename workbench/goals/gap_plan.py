"""Planning for the probabilities: when to pick the items that may be furthest off, and when to draw.

Nothing here bears on whether the statement is true, only on how soon it comes.
"""

import math
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress
from workbench.goals.base import LastingPlan, ModelSource
from workbench.goals.count_rounds import is_stale
from workbench.goals.pending import Pending
from workbench.inference.gap import bet_for, cheapest_proof, distances
from workbench.inference.guesses import doubts_of
from workbench.learning.schedule import awaited
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.sampling.draws import Draws
from workbench.sampling.gap_audit import OWN, GapAudit
from workbench.sampling.rounds import STATED, Plane, Round, kind_of_guesses, parts_of, put_guesses

_SAMPLE, _RANKED = 3000, 300  # rows
_RECENT = 150  # labels, by which the predictions are judged
_DEPTH = 6  # classes of each row that are frozen; the others share what is left
_FEWEST_LABELS = 16
_LEAST_BET = 0.05


def plan_for_gap(
    state: ProjectState,
    goal: str,
    allowed: float,
    risk: float,
    audit: GapAudit,
    under_way: Draws | None,
    model: ModelSource,
    progress: Progress,
) -> LastingPlan:
    pending, blank = Pending.of(state), LastingPlan.blank(state)
    drawable = pending.mask.copy()
    drawable[pending.left_out] = False
    is_early = len(state.training_set()) < max(_FEWEST_LABELS, 2 * awaited(len(state.classes)))
    if not drawable.any() or (is_early and state.available().any()):
        return blank
    fitted, prepared = model(), np.zeros(len(drawable), bool)
    if not fitted.features.complete:
        return blank
    prepared[fitted.features.rows] = True
    if len(unreadable := pending.untried(np.flatnonzero(drawable & ~prepared))):
        return replace(blank, ranked=unreadable[:_RANKED])  # they get a distribution from the person alone
    drawable &= prepared
    if not len(rows := np.flatnonzero(drawable)):
        return blank
    size, random = len(rows), np.random.default_rng([state.seed, len(state.log.events)])
    rows = np.sort(random.choice(rows, min(size, _SAMPLE), replace=False, shuffle=False))
    expected, worth, variance = _expected_distances(state, fitted, rows, audit.unit, progress)
    order = np.argsort(-worth, kind="stable")

    spare = allowed - max(pending.count - size, len(audit.uncovered))
    lacking = audit.weight * (audit.latest_bound - allowed) if audit.weight else -math.log(risk)
    outlook = len(state.training_set()), lacking, audit.weight
    picks, draws, mean = cheapest_proof(expected[order], size / len(rows), variance, spare, *outlook)
    lasts = max(min(len(state.training_set()) // 16, (picks or draws) // 3), 3)
    plan = replace(blank, labels_left=picks + draws, lasts=lasts)
    if picks:
        return replace(plan, ranked=rows[order[:_RANKED]])
    if (
        under_way
        and under_way.round
        and under_way.next_row is not None
        and not is_stale(state, under_way.round)
    ):
        return plan
    margin = (spare - mean * (size - draws)) / (size - draws / 2)
    details = {"centre": mean, "bet": max(float(bet_for(margin, mean, variance)), _LEAST_BET)}
    planes = _freeze(state, fitted, drawable, progress)
    details |= {"labels": len(state.training_set())}
    return replace(plan, new_round=Round.new(state, goal, drawable, planes, details), lasts=1)


def _expected_distances(
    state: ProjectState, model: PoolModel, rows: Ints, unit: str | None, progress: Progress
) -> tuple[Floats, Floats, float]:
    """For each row, and what its answer is worth; then their variance. By the labels, left out in turn."""
    recent = slice(-_RECENT, None)
    held_out, given = model.held_out_distributions(recent), model.training_set.distributions[recent]
    given = np.where(np.isnan(given), held_out, given)  # a tag that came later
    seen, spreads = distances(held_out, given, unit), np.sqrt(doubts_of(held_out))
    centred = spreads - spreads.mean()
    slope = np.clip(centred @ seen / (centred @ centred + 0.1), 0, seen.mean() / max(spreads.mean(), 1e-9))
    places = np.searchsorted(model.features.rows, rows)
    predicted = model.pool_distributions(places, progress)
    expected = seen.mean() + slope * (np.sqrt(doubts_of(predicted)) - spreads.mean())
    labels = state.labels()
    labels = labels[np.isin(labels.rows, rows) & (labels.classes >= 0)]
    if len(labels):
        at = np.searchsorted(rows, labels.rows)
        expected[at] = np.maximum(expected[at], distances(predicted[at], labels.distributions, unit))
    # An item that is unlike the labeled ones teaches the model more.
    worth = expected * np.sqrt(model.variance(model.features.matrix[places], progress))
    return expected, worth, float(seen.var()) + 1e-4


def _freeze(state: ProjectState, model: PoolModel, drawable: Bools, progress: Progress) -> dict[str, Plane]:
    planes: dict[str, Plane] = {OWN: np.zeros(len(drawable), np.uint8)}
    labels = state.labels()
    labels = labels[drawable[labels.rows] & (labels.classes >= 0)]
    planes[OWN][labels.rows], guesses = 1, kind_of_guesses(state)
    for part in parts_of(np.flatnonzero(drawable & (planes[OWN] == 0)), len(state.classes)):
        predicted = model.pool_distributions(np.searchsorted(model.features.rows, part), progress)
        put_guesses(planes, len(drawable), part, guesses.of(predicted, _DEPTH, step=1), STATED)
    if len(labels):
        put_guesses(
            planes, len(drawable), labels.rows, guesses.of(labels.distributions, _DEPTH, step=1), STATED
        )
    return planes
