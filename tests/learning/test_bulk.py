"""The compiled loops for many rows give what the NumPy code gives for few."""

import threading

import numpy as np
import pytest

from workbench.core.errors import Cancelled
from workbench.core.settings import Settings
from workbench.learning.classifier import BULK_ROWS, ROUGH_ROWS
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet

KINDS = {
    "numbers": lambda random, size: random.normal(size=(size, 7)),
    "ties": lambda random, size: random.integers(-1, 2, (size, 6)).astype(float),
    "near ties": lambda random, size: random.integers(-1, 2, (size, 6)) + random.normal(0, 1e-7, (size, 6)),
    "outliers": lambda random, size: random.standard_cauchy((size, 3)) ** 2,
    "one column": lambda random, size: random.normal(size=(size, 1)),
    "by column": lambda random, size: np.asfortranarray(random.normal(size=(size, 18)), np.float32),
}
CASES = [
    *[(Settings(strategy="auto"), kind, 700, 70) for kind in KINDS],
    *[(Settings(strategy="auto"), "numbers", size, labels) for size, labels in ((5, 0), (12, 3), (65, 64))],
    *[(Settings(kernel=kernel), "numbers", 200, 131) for kernel in ("rbf", "matern32", "matern52")],
    (Settings(length_scale=0.05), "outliers", 200, 50),
    (Settings(sigma=0.05), "numbers", 1200, 1100),
    (Settings(strategy="random"), "by column", 200, 50),
    (Settings(strategy="eapc"), "numbers", 200, 50),
]


@pytest.mark.parametrize(("settings", "kind", "pool_size", "labels"), CASES)
def test_many_rows_at_once_get_the_same_probabilities(settings, kind, pool_size, labels):
    random = np.random.default_rng(0)
    features = KINDS[kind](random, BULK_ROWS + 3)
    classes = np.digitize(features[:labels, 0], [-0.4, 0.4])
    taught = TrainingSet.of(3, np.arange(labels), classes, random.uniform(0.5, 1, labels))
    model = Learner(features[:pool_size], 3, settings, 0, embedded=kind == "by column").fit(taught)
    in_parts = np.concatenate([model.probabilities(part) for part in np.split(features, [8192])])
    np.testing.assert_allclose(model.probabilities(features), in_parts, rtol=0, atol=1e-7)
    very_many = model.probabilities(np.tile(features, (ROUGH_ROWS // BULK_ROWS, 1)))
    np.testing.assert_allclose(very_many[-len(features) :], in_parts, rtol=0, atol=2e-5)


def test_cancelling_leaves_no_thread_behind():
    features = np.random.default_rng(0).normal(size=(BULK_ROWS, 3))
    model = Learner(features, 2, Settings(), 0).fit(TrainingSet.of(2, [0, 1], [0, 1], [1, 1]))
    before = set(threading.enumerate())

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        model.probabilities(features, cancel)
    assert set(threading.enumerate()) <= before
