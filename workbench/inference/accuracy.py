"""A model's accuracy with a 90% interval, from items that were drawn at random and answered: the checks."""

from math import hypot, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, log_expit, logit, softmax

from workbench.core.arrays import Bools, Floats, Ints

_Z = 1.645  # standard errors to each end of a 90% interval
_SUREST = 0.999
# Standard deviations of the priors, in log odds.
_INTERCEPT_SPREAD, _SLOPE_SPREAD = 2.0, 1.0
_FLUKE = 0.01  # a run of right checks is taken to be no luckier than this
_PICK_SPREADS = (0.25, 0.5, 1.0, 2.0)
_TIDYING_FACTOR = 1.7  # fitted to simulations; see docs/measurements/estimates.md


class ShareInterval(NamedTuple):
    estimate: float
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, below: float, above: float) -> "ShareInterval":
        return cls(*np.clip([estimate, estimate - below, estimate + above], 0, 1).tolist())

    def moved(self, shift: float, margin: float = 0.0) -> "ShareInterval":
        """`margin` is that of an independent error, and so is added in quadrature."""
        below, above = self.estimate - self.low, self.high - self.estimate
        return self.around(self.estimate + shift, hypot(below, margin), hypot(above, margin))


def effective_size(weights: Floats) -> float:
    """Kish's (Σw)² / Σw²: how many equal draws these weighted ones are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))


def check_weights(is_check: Bools, chances: Floats) -> Floats:
    """1 for a uniform check, whose chance is given as 0, and 0 for an answer that is no check.

    Draws with unequal chances count inversely to them, and together as the uniform checks they are worth.
    """
    weights, unequal = is_check.astype(float), is_check & (chances > 0)
    if unequal.any():
        inverse = 1 / chances[unequal]
        weights[unequal] = inverse * effective_size(inverse) / inverse.sum()
    return weights


def population_shares(weights: Floats, stays_unlabeled: Bools, populations: Ints) -> Floats:
    """The share of the unlabeled items that each answer stands for, oldest first. The shares sum to 1.

    This is Des Raj's estimator. An item that stays unlabeled, as a skipped one does, cannot be drawn again.
    So check i speaks for the Nᵢ - sᵢ items that were still open, and the sᵢ earlier ones for themselves.
    `weights` are `check_weights`, and `populations` are the Nᵢ.
    """
    earlier: Ints = np.cumsum(stays_unlabeled) - stays_unlabeled
    one_item = weights / np.maximum(populations, earlier + 1)
    later = np.cumsum(one_item[::-1])[::-1] - one_item
    return (weights - earlier * one_item + stays_unlabeled * later) / weights.sum()


def share_of(hits: Bools, weights: Floats) -> ShareInterval:
    """p = Σwy / Σw, with Jeffreys' interval: that of Beta(np + ½, n(1 - p) + ½) for the effective size n."""
    share, size = float(np.average(hits, weights=weights)), effective_size(weights)
    count = share * size
    low, high = betaincinv(count + 0.5, size - count + 0.5, [0.05, 0.95]).tolist()
    return ShareInterval(share, low if count >= 1 - 1e-9 else 0.0, high if count <= size - 1 + 1e-9 else 1.0)


class Recalibration:
    """The chance that a prediction is right, given the log odds z of the model's confidence in it.

        logit P(right) = a + (1 + b) z  +  picked (a' + b' z)  +  tuned (o + d) - o

    This is Platt's scaling: a weighted logistic regression, with normal priors around 0 on a, b, a', b', d.
    An answer of weight 0 is no check: it was picked, and a' and b' are how such answers differ. That may be
    little or much, so the fits for several spreads of these two are averaged by their likelihood.
    A model that tunes itself is flattered by some o ± o on the answers that the tuning saw. Where it
    was `retuned` without them, that is 0 ± o: each was learnt from the others, so their errors go together.
    """

    def __init__(
        self,
        right: Bools,
        confidence: Floats,
        weights: Floats,
        tuned: Bools,
        optimism: float = 0.0,
        retuned: Bools | bool = False,
    ) -> None:
        odds, picked = _log_odds(confidence), weights == 0
        inputs = np.column_stack([np.ones(len(odds)), odds, picked, picked * odds, tuned])
        offsets, weights = odds - optimism * (~tuned | retuned), weights + picked
        priors = (np.array([_INTERCEPT_SPREAD, _SLOPE_SPREAD, s, s, optimism]) for s in _PICK_SPREADS)
        fits = [_logistic_regression(right, inputs, offsets, weights, spreads) for spreads in priors]
        means, covariances, likelihoods = map(np.array, zip(*fits, strict=True))
        # The mean and the covariance of the mixture. Only a and b bear on other items.
        beliefs, means = softmax(likelihoods), means[:, :2]
        gaps = means - beliefs @ means
        self._line = beliefs @ means + [-optimism, 1]
        self._covariance = np.tensordot(beliefs, covariances[:, :2, :2], 1) + (gaps.T * beliefs) @ gaps
        # With no wrong check the posterior is far from normal, and Laplace's low end far too low.
        self._unbroken: tuple[float, float] | None = None  # the checks' least and expected accuracy
        if len(checks := weights[~picked]) and right[~picked].all():
            expected = np.average(self.chances(confidence[~picked]), weights=checks)
            self._unbroken = _FLUKE ** (1 / effective_size(checks)), float(expected)

    def chances(self, confidence: Floats) -> Floats:
        """P(right) for items that were neither picked nor tuned on."""
        return expit(self._line[0] + self._line[1] * _log_odds(confidence))

    def accuracy(self, confidence: Floats, count: int) -> ShareInterval:
        """On `count` items, of whose confidences these are a fair sample: m = mean P(right).

        The checks may come from harder or easier items. The interval is the delta method's on logit(m),
        widened by the variance m (1 - m) / count of those items' own luck. After n checks that were all
        right, it ends no lower than 0.01^(1/n), less the log odds by which these items seem harder.
        """
        chances = self.chances(confidence).clip(1e-9, 1 - 1e-9)
        mean, slopes = float(chances.mean()), chances * (1 - chances)
        gradient = np.mean([slopes, slopes * _log_odds(confidence)], axis=1) / (mean * (1 - mean))
        margin = _Z * sqrt(gradient @ self._covariance @ gradient)
        low, high = expit(logit(mean) + np.array([-margin, margin])).tolist()
        if self._unbroken:
            least, expected = logit(self._unbroken)
            low = float(np.clip(expit(least + min(logit(mean) - expected, 0)), low, mean))
        return ShareInterval(mean, low, high).moved(0, _Z * sqrt(mean * (1 - mean) / count))


def _log_odds(confidence: Floats) -> Floats:
    return logit(confidence.clip(1 - _SUREST, _SUREST))


def _logistic_regression(
    hits: Bools, inputs: Floats, offsets: Floats, weights: Floats, spreads: Floats
) -> tuple[Floats, Floats, float]:
    """Under normal priors, by Laplace's method: the mode, the covariance and the log marginal likelihood."""
    inputs, mode = inputs * spreads, np.zeros(len(spreads))
    for _ in range(100):  # Newton's method, with steps of at most 2 in any log odds
        odds = offsets + inputs @ mode
        chances = expit(odds)
        precision = np.eye(len(mode)) + (inputs.T * weights * chances * (1 - chances)) @ inputs
        step = np.linalg.solve(precision, (weights * (hits - chances)) @ inputs - mode)
        if np.abs(step).max() < 1e-6:
            break
        mode += step / max(1, np.abs(inputs @ step).max() / 2)
    likelihood = weights @ log_expit(np.where(hits, odds, -odds))
    likelihood -= (mode @ mode + np.linalg.slogdet(precision)[1]) / 2
    return spreads * mode, np.linalg.inv(precision) * np.outer(spreads, spreads), float(likelihood)


def allowing_for_tidying(found: ShareInterval, tidied: float) -> ShareInterval:
    """When a share t of the first answers was changed since, on doubts that the checks may have raised.

    The checks' labels then leak into the model, which flatters an accuracy a by about 1.7 t a (1 - a).
    The interval allows for anything from none of that to twice as much.
    """
    share, low, high = found
    leak = min(_TIDYING_FACTOR * tidied, 1) * share * (1 - share)
    return ShareInterval.around(share - leak, share - low + leak, high - share + leak)


def accuracy_bounds(
    answered: ShareInterval, unanswered: float, missing: Bools, weights: Floats
) -> ShareInterval:
    """The accuracy on all items, when a share u of them get no answer and it is a on the others.

    Nothing shows how the model does on that share, so the accuracy lies between (1 - u) a and (1 - u) a + u
    (Manski's bounds), and the estimate is their middle. Each bound is widened by the sampling errors of a
    and of u. `missing` says which checks got no answer, and `weights` are those of the checks.
    """
    share, low, high = answered
    among_checks = share_of(missing, weights)
    more = among_checks.high - among_checks.estimate if missing.any() else 0.0
    below = hypot((1 - unanswered) * (share - low), share * more)
    above = hypot((1 - unanswered) * (high - share), (1 - share) * more)
    half = unanswered / 2
    return ShareInterval.around((1 - unanswered) * share + half, half + below, half + above)


def recall_bounds(right: Bools, is_member: Bools, missing: Bools, weights: Floats) -> ShareInterval:
    """The share of a class's checks that are right. Missing ones may be members, all wrong or all right."""
    counted = is_member | missing
    least, most = (share_of(hits[counted], weights[counted]) for hits in (right & ~missing, right | missing))
    return ShareInterval(share_of(right[is_member], weights[is_member]).estimate, least.low, most.high)
