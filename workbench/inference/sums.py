"""Weighted sums of the answers over the pool, with 95% intervals, from random draws and a model's guesses.

For any weights a of the items, each draw gives an estimate of Σ a × answer:

    Σ a × (the answer if it was known by then, or else the guess) + a × (answer − guess) / chance

The draws' estimates are averaged. Shares, differences, regressions and accuracies are all made of such sums.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints

UNUSABLE_COLUMN, UNRESOLVED_COLUMN = -2, -1  # after the classes' columns
_UNSEEN = 2.6  # surprises that may be due though none was drawn: that happens e^-2.6 of the time, or 7%
_FADING = 4.0  # after this many drawn surprises, half of that room is left
_LEAN = 0.2  # theory has 1/3, but the room for unseen surprises does part of the work
_LEAST_SPREAD = 0.3  # added to what the model expects, since an early one is often too sure
_OUT_OF_REACH = 100  # what a draw cannot tell about does not average out over this many draws
_TINY = 1e-100


@dataclass(frozen=True, eq=False)
class Sample:
    """What the draws say about some units, each of which is an item or the sum of several.

    There is a column for each class, then one for unusable items, and one for items without a blind answer.
    Tags do not add up to the items, so after theirs comes a column for the items that have an answer.
    """

    known: Floats  # (units, k + 2) as of today
    filled: Floats  # (units, k + 2) the answer, or else the guess, as a mean over the draws
    open: Floats  # (units,) the items whose guesses stood in, as a mean over the draws
    units: Ints  # (draws,) where each draw fell
    weights: Floats  # (draws,) the draw's part in the mean, divided by its chance
    errors: Floats  # (draws, k + 2) its answer less its guess
    of_tags: bool = False

    def answered(self, values: Floats) -> Floats:
        """The usable items with an answer, from the columns along the last axis."""
        return values[..., UNUSABLE_COLUMN - 1 if self.of_tags else 0 : UNUSABLE_COLUMN].sum(axis=-1)

    def of_units(self, kept: Ints) -> "Sample":
        """`kept` is in rising order."""
        drawn = np.isin(self.units, kept)
        parts = self.known[kept], self.filled[kept], self.open[kept]
        return Sample(
            *parts,
            kept.searchsorted(self.units[drawn]),
            self.weights[drawn],
            self.errors[drawn],
            self.of_tags,
        )

    def split(self) -> list["Sample"]:
        """One for each unit."""
        return [self.of_units(np.array([unit])) for unit in range(len(self.open))]

    def merged(self) -> "Sample":
        """As one unit."""
        known, filled, open_ = (x.sum(axis=0, keepdims=True) for x in (self.known, self.filled, self.open))
        return Sample(known, filled, open_, 0 * self.units, self.weights, self.errors, self.of_tags)

    def settled(self, units: Bools) -> "Sample":
        """These units count as they are known, so their draws are not needed."""
        filled, drawn = np.where(units[:, None], self.known, self.filled), ~units[self.units]
        parts = self.units[drawn], self.weights[drawn], self.errors[drawn]
        return Sample(self.known, filled, np.where(units, 0, self.open), *parts, self.of_tags)

    def of_classes(self, members: Ints) -> "Sample":
        """With two classes: these as one, and all the others."""

        def folded(values: Floats) -> Floats:
            own = values[:, members].sum(axis=1)
            return np.c_[own, self.answered(values) - own, values[:, UNUSABLE_COLUMN:]]

        return replace(
            self,
            known=folded(self.known),
            filled=folded(self.filled),
            errors=folded(self.errors),
            of_tags=False,
        )

    def combined(self, mixes: Floats) -> "Sample":
        """With one column: the sum of each unit's columns, weighted by its row of `mixes`."""
        known, filled = ((each * mixes).sum(axis=1, keepdims=True) for each in (self.known, self.filled))
        errors = (self.errors * mixes[self.units]).sum(axis=1, keepdims=True)
        return replace(self, known=known, filled=filled, errors=errors)


@dataclass(frozen=True, eq=False)
class Sums:
    estimates: Floats  # (m,)
    steps: Floats  # (draws, m) what each draw adds by chance; their squares sum to the variance
    reaches: Floats  # (draws, m or 1) what each would add if its guess were wholly wrong

    def ends(self, tests: int = 1, leans: bool = True) -> tuple[Floats, Floats]:
        """The intervals, of which `tests` hold together (by Bonferroni's inequality).

        The steps are those of a martingale, so their sum is nearly normal once many surprises have been
        drawn. Until then its variance is too small, and most so when a count is too low. So the interval
        `leans` to the side of the surprises, as Wilson's does, and leaves room for a few more.
        """
        squares, sizes = self.steps**2, self.reaches**2
        variance, total = squares.sum(axis=0), sizes.sum(axis=0) + _TINY
        surprise = (sizes * np.abs(self.reaches)).sum(axis=0) / total + _TINY
        z = NormalDist().inv_cdf(1 - 0.025 / tests)
        t = z + (z**3 + z) / 4 * (sizes**2).sum(axis=0) / total**2  # Student's, to first order
        lean = leans * _LEAN * t**2 * (squares * self.steps).sum(axis=0) / (variance + _TINY)
        unseen = ((_UNSEEN + np.log(tests)) * surprise) ** 2 / (1 + variance / (_FADING * surprise**2))
        half = np.sqrt(t**2 * variance + unseen)
        return self.estimates + lean - half, self.estimates + lean + half


def weighted_sums(sample: Sample, weights: Floats | None = None, design: Floats | None = None) -> Sums:
    """Of each column. `weights` has a row for each unit, and is broadcast against the columns.

    The draws are reweighted so that they match the open items in number, or in every column of a `design`
    (Deville and Särndal 1992). A guess that is off by a constant, or linearly in those, then costs nothing.
    """
    ones = np.ones((len(sample.open), 1))
    weights, design = (ones if each is None else each for each in (weights, design))
    drawn, fitting = design[sample.units], _fitting(sample, design)
    plain = sample.weights[:, None] * weights[sample.units]
    reaches = plain + fitting.T @ ((design.T * sample.open) @ weights - drawn.T @ plain)
    estimates = (weights * sample.filled).sum(axis=0) + (reaches * sample.errors).sum(axis=0)
    residuals, leverages = sample.errors - drawn @ (fitting @ sample.errors), (drawn * fitting.T).sum(axis=1)
    return Sums(estimates, reaches * residuals / np.sqrt(np.maximum(1 - leverages, 1e-9))[:, None], reaches)


def corrected(sample: Sample, design: Floats) -> Floats:
    """(units, columns) Values whose weighted sums are the estimates of `weighted_sums`, for any weights."""
    trend = design @ (_fitting(sample, design) @ sample.errors)
    values = sample.filled + sample.open[:, None] * trend
    np.add.at(values, sample.units, sample.weights[:, None] * (sample.errors - trend[sample.units]))
    return values


def _fitting(sample: Sample, design: Floats) -> Floats:
    """(columns of the design, draws) Turns the draws' errors into their weighted least-squares fit."""
    drawn = design[sample.units]
    weighted = drawn.T * sample.weights
    return np.linalg.pinv(weighted @ drawn, 1e-12, hermitian=True) @ weighted


def precisions(populations: Floats, spreads: Floats, unevenness: Floats, unreached: Floats) -> Floats:
    """What was expected of each draw's estimate. Their parts in the mean are in proportion to it."""
    return 1 / (populations**2 * unevenness * (spreads + _LEAST_SPREAD) + _OUT_OF_REACH * unreached**2)
