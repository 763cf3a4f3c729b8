"""Turning a model's scores into probabilities that mean what they say."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Floats, Ints
from workbench.core.stored import Stored

_PRIOR_SPREAD = 0.8  # of the log sharpness
_RIVALRY_SPREAD = 0.7
_LEAD = 1e-6  # enough to outlast rounding, and single precision


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def fitted_sharpness(scores: Floats, classes: Ints, usual: float) -> float:
    """Temperature scaling on held-out scores: the posterior mean under a log-normal prior around `usual`.

    It is fitted to whether the top class was the one given. The stated probabilities are not used, so a
    person's over- or under-confidence does not carry over.
    """
    right = scores.argmax(axis=1) == classes
    steps = np.linspace(-3, 3, 61)
    log_posterior = -0.5 * (steps / _PRIOR_SPREAD) ** 2
    for index, step in enumerate(steps):
        # The 1% keeps a single slip from flattening everything.
        top = 0.99 * softmax(usual * np.exp(step) * scores).max(axis=1) + 0.01 / scores.shape[1]
        log_posterior[index] += np.log(np.where(right, top, 1 - top)).sum()
    return float(usual * np.exp(softmax(log_posterior) @ steps))


def led_by(distributions: Floats, classes: Ints) -> Floats:
    """(m, k) The nearest distributions in which the given classes are the most probable.

    Whichever classes stood above the given one come down to meet it, and it then leads by a hair.
    """
    own = distributions[np.arange(len(classes)), classes][:, None]
    behind = np.flatnonzero((distributions > own - _LEAD).sum(axis=1) > 1)
    if not len(behind):
        return distributions
    rivals, given = distributions[behind], (np.arange(len(behind)), classes[behind])
    rivals[given] = 0
    pooled = own[behind] + np.cumsum(-np.sort(-rivals, axis=1), axis=1)
    level = np.maximum(own[behind, 0], (pooled / np.arange(2, rivals.shape[1] + 2)).max(axis=1))
    rivals = np.minimum(rivals, level[:, None] - _LEAD)
    rivals[given] = 0
    rivals[given] = 1 - rivals.sum(axis=1)
    led = distributions.copy()
    led[behind] = rivals
    return led


@dataclass(frozen=True)
class SliderLink:
    """Between a person's distributions and the centred logarithms that are regressed."""

    floor: float = 0.0  # added to each share before its logarithm is taken
    gain: float = 1.0
    say: float = 0.0  # the weight of the classifier's log odds
    evenness: float = 0.0  # how far the other classes are given equal shares, as the slider gives them
    habit: float = 0.0  # how far the answer is the usual one, whatever the item
    usual: float = 1.0  # the probability that the person typically gives their class

    def log_shares(self, distributions: Floats) -> Floats:
        logs = np.log(distributions + self.floor)
        return logs - logs.mean(axis=1, keepdims=True)

    def shares(self, log_shares: Floats) -> Floats:
        shares = np.maximum(softmax(log_shares) * (1 + log_shares.shape[1] * self.floor) - self.floor, 0)
        return shares / shares.sum(axis=1, keepdims=True)

    def __call__(self, log_shares: Floats, odds: Floats) -> Floats:
        """(m, k) Distributions that are led by the class with the highest of the classifier's `odds`."""
        shares, classes = self.shares(self.gain * log_shares + self.say * odds), odds.argmax(axis=1)
        shares, own = led_by(shares, classes), (np.arange(len(classes)), classes)
        top, others = shares[own], odds.shape[1] - 1
        shares += self.evenness * ((1 - top[:, None]) / others - shares)
        shares += self.habit * ((1 - self.usual) / others - shares)
        shares[own] = top + self.habit * (self.usual - top)
        return shares

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        link = cls(*(stored.number(field.name) for field in fields(cls)))
        for name in ("floor", "evenness", "habit", "usual"):
            stored.require(name, 0 <= getattr(link, name) <= 1)
        return link


@dataclass(frozen=True)
class TagLink:
    """From a tag's log odds to the probability that the person is predicted to give it. Even stays even."""

    below: float = 1.0  # what negative log odds are multiplied by
    above: float = 1.0

    @classmethod
    def fitted(cls, odds: Floats, stated: Floats, given: Floats) -> Self:
        """Gains that move the chances as far as the `stated` probabilities are from the 1 or 0 `given`."""
        gains, steps = [], np.linspace(-3, 2, 51)
        for side in (odds < 0, odds >= 0):
            side &= ~np.isnan(stated)
            own, log_posterior = odds[side], -0.5 * (steps / _PRIOR_SPREAD) ** 2
            wanted = (expit(own) + stated[side] - given[side]) @ own
            for index, gain in enumerate(np.exp(steps)):
                log_posterior[index] += gain * wanted - np.logaddexp(0, gain * own).sum()
            gains.append(float(np.exp(steps[log_posterior.argmax()])))
        return cls(*gains)

    def __call__(self, odds: Floats) -> Floats:
        return expit(odds * np.where(odds < 0, self.below, self.above))


@dataclass(frozen=True, eq=False)
class Rivalry:
    """A tag is less likely the more others an item seems to have or, if tags come together, more so."""

    unit: float  # scores times it are log odds
    strength: float
    centres: Floats  # (k,) so that each tag stays as common as it was

    @classmethod
    def fitted(cls, scores: Floats, unit: float, given: Floats) -> Self:
        """To held-out scores, by one step of Newton's method."""
        chances, others = cls._others(unit * scores)
        weights = chances * (1 - chances) * ~np.isnan(given)
        centres = (weights * others).sum(axis=0) / (weights.sum(axis=0) + 1e-9)
        others -= centres
        pull, precision = np.nansum((chances - given) * others), np.vdot(weights, others**2)
        return cls(unit, float(pull / (precision + _RIVALRY_SPREAD**-2)), centres)

    def __call__(self, scores: Floats) -> Floats:
        return scores - self.strength / self.unit * (self._others(self.unit * scores)[1] - self.centres)

    @staticmethod
    def _others(odds: Floats) -> tuple[Floats, Floats]:
        chances = expit(odds)
        return chances, np.log(chances.sum(axis=1, keepdims=True) - chances + 0.2)
