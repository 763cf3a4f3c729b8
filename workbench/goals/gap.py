"""How far the model's distributions are from the person's, under any goal."""

import numpy as np

from workbench.analysis.insight import only_says_certain
from workbench.core.arrays import places_in
from workbench.core.results import ProbabilityGap
from workbench.goals.base import ModelSource, percent, points
from workbench.goals.probabilities import DISTANCE
from workbench.goals.registry import goal_of
from workbench.inference.gap import distances, mean_bound
from workbench.project.state import ProjectState

_FEWEST_DRAWS = 10
_CONFIDENCE = 0.95
_OPTIMISM = 12  # labels; the model's tuning has seen those that are left out, which flatters it so much


def probability_gap(state: ProjectState, model: ModelSource) -> ProbabilityGap | None:
    """A goal's certificate, or else from the random draws, each predicted without its own answer."""
    if certified := goal_of(state).certified_gap(state):
        return certified
    if not state.available().any() or state.labeled_count() < _FEWEST_DRAWS:
        return None
    fitted = model()
    taught, first = fitted.training_set, fitted.training_set.first_answers
    first = first[first.checks | ((first.chances > 0) & ~first.had_label)]
    if (scope := state.scope()) is not None:
        first = first[scope[fitted.features.rows[first.rows]]]
    unit = goal_of(state).tag_unit(state.classes)
    places = places_in(taught.rows, len(fitted.features.rows))
    # What was skipped, or changed to another class, cannot be taken to have been near.
    at = places[first.rows]
    is_known = first.are_blind & (at >= 0) & (taught.given[at] == first.classes)
    if np.count_nonzero(is_known) < _FEWEST_DRAWS:
        return None
    drawn = np.ones(len(at))
    known = at[is_known]
    drawn[is_known] = distances(fitted.held_out_distributions(known), taught.distributions[known], unit)
    drawn = np.minimum(drawn * (1 + _OPTIMISM / len(taught)), 1)
    # A count favours the doubtful items. Weights undo that for the estimate; the bound is left cautious.
    open_then = (len(places) if taught.scope is None else taught.scope.sum()) - first.labels_before
    weights = np.where(first.checks, 1, 1 / np.maximum(first.chances * open_then, 1e-9))
    estimate = float(np.average(drawn[is_known], weights=weights[is_known]))
    at_most = max(mean_bound(drawn, 1 - _CONFIDENCE), estimate)
    return ProbabilityGap(estimate, at_most, len(drawn), _CONFIDENCE, False, unit)


def gap_words(state: ProjectState, gap: ProbabilityGap | None) -> str:
    if gap is None:
        sentences = ["Too few items were drawn at random to say how near the predicted probabilities are."]
    else:
        sentences = [
            f"The predicted probabilities are on average about {100 * gap.estimate:.1f} points from the "
            f"answers that would be given, and with {percent(gap.confidence)} confidence at most "
            f"{points(gap.at_most)}.",
            DISTANCE[gap.unit],
            f"This rests on {gap.draws:,} items drawn at random, each "
            + (
                "compared with a prediction that was frozen before its draw."
                if gap.is_certified
                else "predicted without its own answer, so the bound is approximate."
            ),
        ]
    return " ".join([*sentences, *only_says_certain(state)])
