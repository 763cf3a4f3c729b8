"""Auto: EAPC's expected projection change, computed exactly under a self-tuning form of FSAL's GP.

An item's score is how far its label would move the predictions that are now most likely to be wrong.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit, ndtr

from workbench.core.arrays import Floats, Ints
from workbench.core.limits import LONG_LIST
from workbench.core.progress import Progress, no_progress
from workbench.core.reasons import Reason
from workbench.learning.choice import AutoWorkings, Choice, RankedCandidates, Turn, among_best, lowest
from workbench.learning.classifier import BULK_ROWS
from workbench.learning.feature_pool import FeaturePool, RandomPurpose
from workbench.learning.geometry import distinct_columns, in_chunks, shared_prefix
from workbench.learning.models.gp import EXACT_LIMIT, Observations, Posterior
from workbench.learning.models.kernels import KernelValues
from workbench.learning.models.tuning import Tuning, tuned, tuning_count
from workbench.learning.models.views import ViewMap, Views
from workbench.learning.strategies.base import Rescore, Strategy, StrategyModel
from workbench.learning.training_set import TrainingSet

_BLOCK = 128
_FOLDS, _FLATTERED = 3, 200  # up to so many labels, the tuning flatters them markedly
_TORN = 192, 384  # the fewest and the most items near a boundary that are scored
_HARDENING = 0.1  # naming a class says something, however low the probability given


def gaps_of(mean: Floats) -> Floats:
    """(m,) How far the top class is above the runner-up."""
    if mean.shape[1] > LONG_LIST:
        return np.diff(np.partition(mean, -2, axis=1)[:, -2:])[:, 0]
    top, runner_up = np.full((2, len(mean)), -np.inf)
    for column in mean.T:  # several times quicker than partitioning each row
        runner_up = np.maximum(runner_up, np.minimum(top, column))
        top = np.maximum(top, column)
    return top - runner_up


@dataclass(frozen=True, eq=False)
class Assessed:
    """Some items, with what the GP makes of them."""

    inputs: Floats
    whitened: Floats
    explained: Floats
    variance: Floats
    chance_of_error: Floats  # FSAL's λ

    @classmethod
    def of(cls, gp: Posterior, inputs: Floats, whitened: Floats) -> "Assessed":
        explained = gp.explained(whitened)
        variance = gp.variance_from(inputs, whitened, explained)
        return cls(
            inputs, whitened, explained, variance, _errors(gaps_of(whitened @ gp.coefficients), variance)
        )


def _errors(gaps: Floats, variance: Floats) -> Floats:
    return ndtr(-gaps / (2 * np.sqrt(variance)))


def _tag_doubts(odds: Floats) -> Floats:
    """(m,) The sum over the tags, in which a rare one weighs more."""
    chances = expit(odds)
    doubts = chances * (1 - chances)
    return doubts @ (doubts.sum(axis=0) + 1e-9) ** -0.5 + 1e-12


def influence(gp: Posterior, noise: float, candidates: Assessed, torn: Assessed) -> Floats:
    """(c,) A label at x⁺ moves the prediction at xⱼ with variance cov(x⁺, xⱼ)² / (var(x⁺) + σ²)."""
    covariance = gp.kernel(candidates.inputs, torn.inputs) - candidates.whitened @ torn.explained.T
    moved = covariance**2 / (candidates.variance + noise)[:, None]
    return moved @ (torn.chance_of_error / np.sqrt(torn.variance))


class Shortlist:
    """A sample of the pool, with the GP's view of it kept up to date at O(sample · labels) a label."""

    def __init__(self, pool: FeaturePool, views: Views, turn: int) -> None:
        self.turn = turn
        self.rows = pool.sample(pool.shortlist_size, turn)
        self.inputs = in_chunks(views, pool.points(self.rows))
        self._with_inputs: KernelValues
        self._gp: Posterior | None = None
        self._cross = np.empty((0, len(self.rows)))  # (basis and spare rows, sample) kernel values
        self._whitened = np.empty((len(self.rows), 0))
        self._mean, self._outputs = np.empty((0, len(self.rows))), self.rows[:0]

    def seen_by(self, gp: Posterior, outputs: Ints, progress: Progress) -> tuple[Floats, Floats]:
        """`gp.whitened` and those `outputs` of `gp.mean` for the sample, valid until the next call."""
        previous, self._gp = self._gp, None  # a cancelled update is then redone in full
        known, count = gp.shared_with(previous) if previous else 0, len(gp.basis)
        if not known:
            self._with_inputs = gp.kernel.against(self.inputs)
        if count > len(self._cross):
            self._make_room(known, count + _BLOCK)
        for start in range(known, count, _BLOCK):
            progress("Updating the model", start, count)
            new = slice(start, min(start + _BLOCK, count))
            self._cross[new] = self._with_inputs(gp.basis[new])
            self._whitened[:, new] = (gp.factor.matrix[new, : new.stop] @ self._cross[: new.stop]).T

        whitened = self._whitened[:, :count]
        earlier = previous.coefficients if previous else gp.coefficients[:0]
        is_same = np.array_equal(outputs, self._outputs)
        if is_same and 0 < known == len(earlier) == shared_prefix((earlier, gp.coefficients)):
            self._mean += np.dot(
                gp.coefficients[known:, outputs].T, np.ascontiguousarray(whitened[:, known:].T)
            )
        else:
            self._mean = gp.coefficients[:, outputs].T @ whitened.T
        self._gp, self._outputs = gp, outputs
        return whitened, self._mean.T

    def _make_room(self, known: int, capacity: int) -> None:
        cross, whitened = np.empty((capacity, len(self.rows))), np.empty((len(self.rows), capacity))
        cross[:known], whitened[:, :known] = self._cross[:known], self._whitened[:, :known]
        self._cross, self._whitened = cross, whitened


@dataclass(frozen=True, eq=False)
class AutoModel(StrategyModel):
    sampling_is_share = asks_by_odds = True
    caution = 0.95  # the tuning saw most labels that are left out, so their scores flatter it a little
    optimism = 22.0  # for the same reason; see docs/measurements/estimates.md

    views: Views
    noise: float
    torn: Assessed  # the unlabeled items whose predictions the score is about
    torn_rows: Ints
    ranking: RankedCandidates
    shortlisted: tuple[Ints, Floats, Ints]  # rows, their distinct scores, and each class's place among those
    inputs: Floats  # of those rows
    tuned_without: Callable[[int], Tuning] | None  # the labels of one fold

    @property
    def view_map(self) -> ViewMap:
        return self.views

    def scores_at_hand(self) -> tuple[Ints, Floats]:
        rows, scores, places = self.shortlisted
        return rows, scores[:, places]

    def untuned_scores(self, which: Ints) -> Floats | None:
        if self.tuned_without is None:
            return None
        seen, scores = self.gp.seen, np.empty((len(which), self.pool.class_count))
        for fold in np.unique(folds := which % _FOLDS).tolist():
            tuning = self.tuned_without(fold)
            prior = Posterior.prior(tuning.kernel, self.views.width, self.pool.class_count)
            gp = prior.given(replace(seen, noise=np.full(len(seen), tuning.noise)))
            scores[folds == fold] = gp.held_out(which[folds == fold])
        return scores

    def sampling_weights(self, points: Floats) -> Floats:
        inputs = self.views(points)
        candidates = Assessed.of(self.gp, inputs, self.gp.whitened(inputs))
        return influence(self.gp, self.noise, candidates, self.torn)

    def workings(self, row: int) -> AutoWorkings | None:
        places = np.flatnonzero(self.ranking.rows == row)
        return AutoWorkings(len(self.ranking.rows), places.item() + 1) if len(places) else None

    def propose(self, turn: Turn) -> Choice | None:
        ranked, random = self.ranking.rows, self.pool.random(RandomPurpose.COIN, turn.step)
        choice = among_best(ranked[turn.available[ranked]], Reason.INFLUENTIAL, random, turn.cursor)
        return choice and replace(choice, variance=self.torn.variance[self.torn_rows == choice.row].item())

    def guided(self, rescore: Rescore, training_set: TrainingSet) -> "AutoModel":
        rows, are_tags = self.shortlisted[0], self.pool.outcomes.are_tags
        scores = rescore(*self.scores_at_hand())
        if are_tags:
            # Among many tags nearly every item has a close call, and the closest are an odd lot. So items
            # are drawn by the root of their doubt, and then weighted by it.
            roots = np.sqrt(_tag_doubts(self.usual_sharpness * scores))
            gaps: Floats = self.pool.random(RandomPurpose.DOUBT, len(training_set)).exponential(1 / roots)
        else:
            gaps = gaps_of(scores)
        closest = _closest(self.pool, rows, gaps, training_set)
        rows, inputs = rows[closest], self.inputs[closest]
        torn = Assessed.of(self.gp, inputs, self.gp.whitened(inputs))
        errors = roots[closest] if are_tags else _errors(gaps[closest], torn.variance)
        torn = replace(torn, chance_of_error=errors)
        # An answer that the suggestions foretell teaches the blend little, however new it is to the GP.
        scores = influence(self.gp, self.noise, torn, torn) * (1 if are_tags else errors)
        return replace(self, torn=torn, torn_rows=rows, ranking=RankedCandidates.of(rows, scores))


def _closest(pool: FeaturePool, rows: Ints, gaps: Floats, training_set: TrainingSet) -> Ints:
    """The places of the unlabeled rows that are nearest a boundary."""
    unlabeled = np.flatnonzero(pool.lacking(rows, training_set.rows))
    if training_set.candidates is not None:  # or the others would in time fill the few places
        unlabeled = unlabeled[training_set.candidates[rows[unlabeled]]]
    size = int(np.clip(80_000 // max(len(training_set), 1), *_TORN))  # each costs O(n²) past the exact GP
    return unlabeled[lowest(gaps[unlabeled], size)]


class Auto(Strategy):
    _views: Views | None = None
    _described: tuple[Ints, Floats] | None = None  # the labeled rows, and their views
    _tuned: tuple[TrainingSet, float, Posterior] | None = None  # the labels seen, the noise, the GP
    _tuned_without: Callable[[int], Tuning] | None = None
    _shortlist: Shortlist | None = None

    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        views = self._views = self._views or Views.of(self.pool, progress)
        gp, noise = self._regress(views, training_set, progress)

        turn = tuning_count(len(training_set)) if self.pool.size > self.pool.shortlist_size else 0
        if self._shortlist is None or self._shortlist.turn != turn:
            self._shortlist = Shortlist(self.pool, views, turn)
        shortlist = self._shortlist
        outputs, places = distinct_columns(gp.coefficients)
        whitened, mean = shortlist.seen_by(gp, outputs, progress)

        closest = shortlist.rows[:0]  # for tags, `guided` finds them
        if not self.pool.outcomes.are_tags:
            closest = _closest(self.pool, shortlist.rows, gaps_of(mean), training_set)
        torn = Assessed.of(gp, shortlist.inputs[closest], whitened[closest])
        rows = shortlist.rows[closest]
        ranking = RankedCandidates.of(rows, influence(gp, noise, torn, torn))
        return AutoModel(
            self.pool,
            gp,
            views,
            noise,
            torn,
            rows,
            ranking,
            (shortlist.rows, mean.copy(), places),
            shortlist.inputs,
            self._tuned_without,
        )

    def _regress(
        self, views: Views, training_set: TrainingSet, progress: Progress
    ) -> tuple[Posterior, float]:
        inputs, targets = (
            self._describe(views, training_set.rows, progress),
            _targets(self.pool, training_set),
        )
        head = training_set[: tuning_count(len(training_set))]
        if self._tuned is None or not _same(self._tuned[0], head):
            # The checks stay out of it, or the accuracy measured on them would be flattered.
            used, sums_to_zero = np.flatnonzero(~head.checks), not self.pool.outcomes.are_tags

            def tuned_on(places: Ints, progress: Progress = no_progress) -> Tuning:
                return tuned(views, inputs[places], np.nan_to_num(targets[places]), progress, sums_to_zero)

            tuning = tuned_on(used, progress)
            without = cache(lambda fold: tuned_on(used[used % _FOLDS != fold]))
            self._tuned_without = without if len(head) <= _FLATTERED else None
            self._tuned = head, tuning.noise, Posterior.prior(tuning.kernel, views.width, targets.shape[1])
        _, noise, gp = self._tuned
        gp = gp.given(Observations(inputs, targets, np.full(len(inputs), noise)), progress)
        self._tuned = head, noise, gp
        return gp, noise

    def _describe(self, views: Views, rows: Ints, progress: Progress) -> Floats:
        known_rows, known = self._described or (rows[:0], np.empty((0, views.width)))
        shared = shared_prefix((known_rows, rows))
        if shared == len(rows):
            return known[:shared]
        inputs, bulk = (
            np.empty((len(rows), views.width)),
            np.float64 if len(rows) - shared >= BULK_ROWS else None,
        )
        inputs[:shared] = known[:shared]
        for start in range(shared, len(rows), EXACT_LIMIT):
            progress("Updating the model", start, len(rows))
            inputs[start : start + EXACT_LIMIT] = views(
                self.pool.points(rows[start : start + EXACT_LIMIT]), bulk
            )
        self._described = rows, inputs
        return inputs


def _targets(pool: FeaturePool, labels: TrainingSet) -> Floats:
    hardened = (1 - _HARDENING) * labels.distributions + _HARDENING * pool.given(labels)
    return hardened - 1 / pool.class_count


def _same(a: TrainingSet, b: TrainingSet) -> bool:
    pairs = (a.rows, b.rows), (a.classes, b.classes), (a.checks, b.checks), (a.distributions, b.distributions)
    return all(np.array_equal(one, other, equal_nan=True) for one, other in pairs)
