"""Turning a model's scores into probabilities that mean what they say."""

import numpy as np

from workbench.core.arrays import Floats, Ints

_PRIOR_SPREAD = 0.8  # of the log sharpness
_RECENT = 1000
_LEAD = 1e-6  # enough to outlast rounding, and single precision


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def fitted_sharpness(held_out_scores: Floats, classes: Ints, usual: float) -> float:
    """Temperature scaling on held-out scores: the posterior mean under a log-normal prior around `usual`.

    It is fitted to whether the top class was the one given. The stated probabilities are not used, so a
    person's over- or under-confidence does not carry over.
    """
    scores = held_out_scores[-_RECENT:]
    right = scores.argmax(axis=1) == classes[-_RECENT:]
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
    own = np.take_along_axis(distributions, classes[:, None], axis=1)
    behind = np.flatnonzero(np.count_nonzero(distributions > own - _LEAD, axis=1) > 1)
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
