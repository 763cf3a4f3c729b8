"""Learning from answers that stop at a parent.

"Some bird" says that the item is none of the other classes, and nothing about which bird it is. So the
parent's probability is divided among its leaves as the exact answers to similar items suggest, which is the
expectation step of learning from partial labels (Jin and Ghahramani 2002).
"""

from dataclasses import replace

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.geometry import squared_distances
from workbench.learning.models.calibration import softmax
from workbench.learning.models.tuning import tuning_count
from workbench.learning.training_set import TrainingSet

_MOST_EXAMPLES = 300  # for each parent
_NOISE, _SHARPNESS = 0.1, 8.0


def completed(labels: TrainingSet, pool: FeaturePool) -> TrainingSet:
    """With a leaf for each parent. Only the labels that a strategy tunes on afresh revise earlier guesses."""
    parents = np.unique(labels.classes[labels.classes >= pool.class_count]) if labels.branches else ()
    if not len(parents):
        return labels
    classes, distributions = labels.classes.copy(), labels.distributions.copy()
    for parent in parents:
        leaves, partial = labels.leaves(parent), np.flatnonzero(labels.classes == parent)
        exact = np.flatnonzero(np.isin(labels.classes, leaves))[:_MOST_EXAMPLES]
        heard = exact[:, None] < np.maximum(partial, tuning_count(len(labels)))
        targets = labels.classes[exact, None] == leaves
        shares = _shares(pool.points(labels.rows[exact]), targets, pool.points(labels.rows[partial]), heard)
        cells = np.ix_(partial, leaves)
        distributions[cells] = shares * distributions[cells].sum(axis=1, keepdims=True)
        classes[partial] = leaves[_likeliest(shares, labels.rows[partial])]
    judged = labels.judged & (classes == labels.classes)
    return replace(
        labels, classes=classes, distributions=distributions, judged=judged, answers=labels.classes
    )


def _shares(examples: Floats, targets: np.ndarray, points: Floats, heard: np.ndarray) -> Floats:
    """By GP regression. `heard` says which examples count for each point, and those are always the first."""
    if not len(examples):
        return np.full((len(points), targets.shape[1]), 1 / targets.shape[1])

    def kernel(others: Floats) -> Floats:
        distances = squared_distances(examples, others)
        return 0.3 + np.exp(-distances / 2) + np.exp(-2 * distances) / 2

    factor = np.linalg.cholesky(kernel(examples) + _NOISE * np.eye(len(examples)))
    whitened = np.linalg.solve(factor, np.c_[kernel(points), targets])
    return softmax(_SHARPNESS * (whitened[:, : len(points)] * heard).T @ whitened[:, len(points) :]).round(9)


def _likeliest(shares: Floats, rows: Ints) -> Ints:
    """Ties go to each leaf in turn, so that the first one is not favoured."""
    count = shares.shape[1]
    return (shares + 1e-12 * ((np.arange(count) + rows[:, None]) % count)).argmax(axis=1)
