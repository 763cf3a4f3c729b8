"""The predicted answers, against simulated experts whose every answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.special import softmax
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, WhiteKernel

from workbench.core.settings import STRATEGIES, Settings
from workbench.learning.classifier import BULK_ROWS
from workbench.learning.learner import Learner
from workbench.learning.models.calibration import led_by
from workbench.learning.training_set import TrainingSet

POINTS = np.random.default_rng(0).normal(size=(500, 5))


def answers(count=2, steepness=1.5):
    """A logistic expert's, as the slider takes them."""
    beliefs = softmax(steepness * POINTS[:, :count], axis=1)
    return TrainingSet.of(count, np.arange(len(POINTS)), beliefs.argmax(axis=1), beliefs.max(axis=1))


def fitted(labels, strategy="auto"):
    return Learner(POINTS, labels.distributions.shape[1], Settings(strategy=strategy), 0).fit(labels)


def distance(predicted, given):
    return np.abs(predicted - given).sum(axis=1).mean() / 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_it_is_a_quarter_nearer_than_a_plain_regression_and_keeps_the_class(strategy, count):
    given = answers(count)
    model, rest = fitted(given[:80], strategy), given.distributions[80:]
    plain = GaussianProcessRegressor(1.0 * RBF() + 1.0 * DotProduct() + WhiteKernel(), normalize_y=True)
    plain.fit(POINTS[:80], given.distributions[:80])
    predicted, chances = model.predictions(POINTS[80:])
    assert distance(predicted, rest) < 0.75 * distance(plain.predict(POINTS[80:]).clip(0, 1), rest)
    assert predicted.min() >= 0 and predicted.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(predicted.argmax(axis=1), model.predicted_classes(POINTS[80:]))
    assert chances == pytest.approx(model.probabilities(POINTS[80:]))


def test_a_hedger_is_predicted_to_hedge_although_the_class_is_sure():
    given = answers(steepness=0.3)
    predicted, chances = fitted(given[:60]).predictions(POINTS[60:])
    assert predicted.max(axis=1).mean() == pytest.approx(given.probabilities[60:].mean(), abs=0.01)
    assert predicted.max(axis=1).mean() < 0.62 and chances.max(axis=1).mean() > 0.85


def test_held_out_answers_are_not_the_answers_themselves():
    noise = np.random.default_rng(1).uniform(0.5, 1, 120)
    given = TrainingSet.of(2, np.arange(120), POINTS[:120, 0] > 0, noise)
    held_out = fitted(given).held_out_distributions()
    assert abs(np.corrcoef(held_out.max(axis=1), noise)[0, 1]) < 0.3


def test_probabilities_that_nobody_judged_do_not_set_the_scale():
    given = answers(steepness=0.5)
    hard = TrainingSet.of(2, np.arange(200), given.classes[:200], np.ones(200))
    heeded, passed_over = (
        distance(fitted(first + given[200:230]).distributions(POINTS[230:]), given.distributions[230:])
        for first in (hard, replace(hard, judged=np.zeros(200, bool)))
    )
    assert passed_over < 0.03 and heeded > 0.2


@pytest.mark.parametrize("size", [0, 1, 2, 6])
@pytest.mark.parametrize("probability", [1 / 3, 1.0])
def test_few_and_equal_answers_give_distributions(size, probability):
    model = fitted(TrainingSet.of(3, np.arange(size), np.zeros(size), np.full(size, probability)))
    for shares in (model.distributions(POINTS), model.held_out_distributions()):
        assert (shares >= 0).all() and shares.sum(axis=1) == pytest.approx(1)


def test_the_compiled_pass_gives_the_same():
    model = fitted(answers(3)[:40])
    many = model.distributions(np.resize(POINTS, (BULK_ROWS, POINTS.shape[1])))
    assert many[: len(POINTS)] == pytest.approx(model.distributions(POINTS), abs=1e-6)


def test_a_class_is_put_in_the_lead_by_the_least_change():
    random = np.random.default_rng(0)
    shares, classes = random.dirichlet(np.ones(4), 20), random.integers(4, size=20)
    led = led_by(shares, classes)
    assert np.array_equal(led.round(9).argmax(axis=1), classes)
    for before, after, leader in zip(shares, led, np.eye(4)[classes], strict=True):
        leads = [LinearConstraint(leader - np.eye(4), 0), LinearConstraint(np.ones(4), 1, 1)]
        nearest = minimize(
            lambda x, to: np.square(x - to).sum(), leader, before, constraints=leads, tol=1e-12
        )
        assert after == pytest.approx(nearest.x, abs=1e-4)
