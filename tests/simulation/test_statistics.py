import math

import numpy as np
import pytest
from scipy import stats

from workbench.simulation.statistics import Curves, labels_saved, mean_of, paired_p_value, power_law

LABELS = np.arange(10, 101, 10)


def test_intervals_and_tests_agree_with_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 14))
    expected, estimate = stats.ttest_rel(first, second), mean_of(first - second)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert paired_p_value(first - second) == pytest.approx(expected.pvalue)
    assert (paired_p_value(np.zeros(5)), f"{mean_of(np.array([0.5])):.1f}") == (1, "0.5")


def test_differences_are_over_the_labels_that_both_reached():
    lead = Curves(LABELS[:3], np.ones((2, 3))).minus(Curves(LABELS[1:], np.tile(LABELS[1:] / 100, (2, 1))))
    assert lead.labels.tolist() == [20, 30] and lead.mean().value == pytest.approx(0.75)


def test_labels_saved():
    def saved(curve, baseline=LABELS / 200):
        return labels_saved(*(Curves(LABELS, np.tile(each, (3, 1))) for each in (curve, baseline))).value

    assert saved(LABELS / 90) == pytest.approx(55)
    assert saved(LABELS / 300) == -math.inf
    assert saved(np.where(LABELS == 20, 0.55, LABELS / 300)) == -math.inf  # one lucky checkpoint
    # Labels that random selection spent after it had levelled off are nobody's saving.
    level = np.minimum(LABELS, 40) / 50
    assert saved(level, level) == 0


def test_the_interval_on_labels_saved_covers_the_truth():
    random, covered = np.random.default_rng(1), 0
    for _ in range(12):
        shared = random.normal(0, 0.03, (10, 1))
        own, baseline = (
            Curves(LABELS, LABELS / d + shared + random.normal(0, 0.03, (10, 1))) for d in (120, 200)
        )
        saved = labels_saved(own, baseline)
        covered += saved.low <= 40 <= saved.high < saved.low + 12
    assert covered >= 9


def test_a_power_law_gives_its_slope():
    slope = power_law(Curves(LABELS, np.outer([1, 2, 3], LABELS**-0.75)))
    assert (slope.value, slope.low, slope.high) == pytest.approx((-0.75,) * 3)
