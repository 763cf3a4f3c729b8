"""Accuracy without an answer key, from the random checks."""

from scipy.special import betaincinv

from workbench.core.arrays import Bools, Floats
from workbench.core.results import Accuracy

MIN_CHECKS = 5
_CONFIDENCE_WEIGHT = 10  # in checks


def accuracy_from(agreed: Bools, confidence: Floats) -> Accuracy:
    """From whether each check was right when left out, and the top probability of some unlabeled items.

    A few checks are noisy, and a little gloomy, because later queries avoided their surroundings. So the
    model's calibrated confidence steadies the estimate. The 90% Jeffreys interval around it is as wide as
    the checks alone allow.
    """
    checks, estimate = len(agreed), float(agreed.mean())
    if len(confidence):
        estimate += (float(confidence.mean()) - estimate) * _CONFIDENCE_WEIGHT / (checks + _CONFIDENCE_WEIGHT)
    hits = estimate * checks
    low, high = betaincinv(hits + 0.5, checks - hits + 0.5, [0.05, 0.95]).tolist()
    return Accuracy(estimate, low if hits >= 1 else 0.0, high if hits <= checks - 1 else 1.0, checks)
