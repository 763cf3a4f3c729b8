"""Accuracy without an answer key, from the random checks alone."""

from scipy.special import betaincinv

from workbench.core.arrays import Bools
from workbench.core.results import Accuracy

MIN_CHECKS = 5


def accuracy_from(agreed: Bools) -> Accuracy:
    """The share of checks that the model got right when left out, with the 90% Jeffreys interval."""
    checks, hits = len(agreed), int(agreed.sum())
    low, high = betaincinv(hits + 0.5, checks - hits + 0.5, [0.05, 0.95]).tolist()
    return Accuracy(hits / checks, low if hits else 0.0, high if hits < checks else 1.0, checks)
