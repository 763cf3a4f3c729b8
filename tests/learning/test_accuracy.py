import numpy as np
import pytest
from scipy.stats import beta

from workbench.learning.accuracy import accuracy_from
from workbench.learning.calibration import fitted_sharpness, softmax


def test_with_nothing_unlabeled_it_is_the_checks_share_with_the_jeffreys_interval():
    accuracy = accuracy_from(np.arange(23) < 17, np.empty(0))
    assert (accuracy.estimate, accuracy.checks) == (17 / 23, 23)
    assert (accuracy.low, accuracy.high) == pytest.approx(beta(17.5, 6.5).interval(0.9))


def test_the_checks_overrule_the_models_confidence_as_they_add_up():
    sure = np.ones(100)
    assert accuracy_from(np.arange(10) < 5, sure).estimate == 0.75
    many = accuracy_from(np.arange(1000) < 500, sure)
    assert many.low < 0.5 < many.estimate < 0.506


def test_the_interval_reaches_the_ends_when_all_checks_agree():
    assert accuracy_from(np.ones(8, bool), np.full(3, 0.95)).high == 1
    assert accuracy_from(np.zeros(8, bool), np.empty(0)).low == 0


@pytest.mark.parametrize("sharpness", [4, 8, 20])
def test_calibration_recovers_the_sharpness_that_made_the_classes(sharpness):
    random = np.random.default_rng(0)
    scores = 0.2 * random.normal(size=(1000, 4))
    classes = random.multinomial(1, softmax(sharpness * scores)).argmax(axis=1)
    assert fitted_sharpness(scores, classes, usual=8) == pytest.approx(sharpness, rel=0.2)
