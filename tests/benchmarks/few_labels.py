"""How good a set of features is, apart from any strategy."""

import numpy as np
from sklearn.linear_model import RidgeClassifier


def accuracy_after(labels, matrix, classes, seeds=50):
    """Mean accuracy, in percent, on the other items after `labels` random ones, with a ridge classifier."""
    matrix = matrix - matrix.mean(axis=0)
    matrix = matrix / np.sqrt((matrix**2).sum(axis=1).mean())
    classes = np.asarray(classes)
    scores = []
    for seed in range(seeds):
        known, unknown = np.split(np.random.default_rng(seed).permutation(len(matrix)), [labels])
        model = RidgeClassifier(fit_intercept=False).fit(matrix[known], classes[known])
        scores.append(model.score(matrix[unknown], classes[unknown]))
    return 100 * np.mean(scores)
