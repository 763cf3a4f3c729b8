"""Agreement between people beyond chance, from (items, classes) counts of votes, with 2 or more an item."""

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.inference.sums import Sums


def nominal_alpha(counts: Ints) -> float | None:
    """Krippendorff's: 1 - observed / expected disagreement."""
    if not (expected := _by_chance(counts.sum(axis=0))):
        return None
    return float(1 - _disagreements(counts).sum() / expected)


def alpha_interval(counts: Ints) -> tuple[float, float] | None:
    """At 95%, by leaving out each item in turn, with room for disagreements too rare to have been seen."""
    if (alpha := nominal_alpha(counts)) is None:
        return None
    size, totals, observed = len(counts), counts.sum(axis=0), _disagreements(counts)
    expected = _by_chance(totals - counts)
    without = 1 - np.divide(observed.sum() - observed, expected, out=np.ones(size), where=expected > 0)
    steps = (without.mean() - without) * np.sqrt(1 - 1 / size)
    reaches = counts.sum(axis=1) / _by_chance(totals)
    low, high = Sums(np.array([alpha]), steps[:, None], reaches[:, None]).ends()
    return float(np.clip(low[0], -1, alpha)), float(np.clip(high[0], alpha, 1))


def fleiss_kappa(counts: Ints) -> float | None:
    """Every item weighs the same, however many votes it has."""
    votes = counts.sum(axis=1)
    shares = (counts / votes[:, None]).mean(axis=0)
    return _kappa(np.mean(_disagreements(counts) / votes), shares, shares)


def cohen_kappa(first: Ints, second: Ints) -> float | None:
    """From the classes that two people gave to the same items."""
    shares = (np.bincount(each, minlength=max(first.max(), second.max()) + 1) for each in (first, second))
    return _kappa(np.mean(first != second), *(each / len(first) for each in shares))


def specific_agreement(counts: Ints) -> Floats:
    """For each class, the chance that another person names it too, where one has. NaN if none has."""
    pairs = counts.T @ (counts.sum(axis=1) - 1)
    return (counts * (counts - 1)).sum(axis=0) / np.where(pairs, pairs, np.nan)


def _kappa(disagreement: float | np.floating, first: Floats, second: Floats) -> float | None:
    return float(1 - disagreement / expected) if (expected := 1 - first @ second) > 1e-12 else None


def _disagreements(counts: Ints) -> Floats:
    """Of each item: its votes, times the share of their pairs that differ."""
    votes = counts.sum(axis=1)
    return (votes**2 - (counts**2).sum(axis=1)) / (votes - 1)


def _by_chance(totals: Ints) -> Floats:
    """The disagreement if all votes were shuffled."""
    votes = totals.sum(axis=-1).astype(float)
    return (votes**2 - (totals.astype(float) ** 2).sum(axis=-1)) / np.maximum(votes - 1, 1)
