"""The head start from class names, on made clouds whose right slopes are known."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import multivariate_normal

from workbench.core.reasons import Reason
from workbench.core.settings import STRATEGIES, Settings
from workbench.learning.learner import Learner
from workbench.learning.priors import NamePrior
from workbench.learning.stack import Said, Stack
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert
from workbench.simulation.trials import label_with


def clouds(seed, shares=(0.25,) * 4, size=400, width=60):
    random = np.random.default_rng(seed)
    truth = random.choice(len(shares), size, p=shares)
    centres = 3 * np.eye(len(shares), width)
    features = (centres[truth] + random.normal(size=(size, width))).astype(np.float32)
    return features - features.mean(axis=0), truth, centres.T


def accuracy(features, truth, slopes, count, strategy="auto", **settings):
    learner = Learner(features, 4, Settings(strategy=strategy, **settings), 0, name_slopes=slopes)
    model = learner.fit(TrainingSet.of(4, range(count), truth[:count], np.ones(count)))
    return np.mean(model.probabilities(features[count:]).argmax(axis=1) == truth[count:]), model


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_right_names_predict_with_no_label_and_stay_ahead(strategy):
    features, truth, slopes = clouds(0)
    score, model = accuracy(features, truth, slopes, 0, strategy)
    assert score > 0.9 and model.has_guesses and model.accuracy() is None
    score, model = accuracy(features, truth, slopes, 12, strategy)
    assert score > max(0.85, accuracy(features, truth, None, 12, strategy)[0] + 0.1)
    rows = np.arange(20, 60)
    assert model.pool_probabilities(rows) == pytest.approx(model.probabilities(features[rows]), abs=1e-6)
    assert not accuracy(features, truth, slopes, 0, strategy, use_names=False)[1].has_guesses


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_names_that_the_labels_speak_against_leave_no_trace(strategy):
    features, truth, slopes = clouds(1)
    named, plain = (accuracy(features, truth, s, 25, strategy)[1] for s in (np.roll(slopes, 1, axis=1), None))
    assert not named.uses_names
    assert np.array_equal(named.probabilities(features), plain.probabilities(features))


@pytest.mark.parametrize("kind", ["meaningless", "two swapped"])
def test_poor_names_cost_little_after_25_labels(kind):
    losses = []
    for seed in range(8):
        features, truth, slopes = clouds(seed)
        noise = np.random.default_rng(seed + 50).normal(0, 0.1, slopes.shape)
        poor = noise if kind == "meaningless" else slopes[:, [1, 0, 2, 3]]
        losses.append(accuracy(features, truth, None, 25)[0] - accuracy(features, truth, poor, 25)[0])
    assert np.mean(losses) < 0.02


def test_the_start_meets_every_class_at_once_a_rare_one_too():
    features, truth, slopes = clouds(2, (0.6, 0.3, 0.09, 0.01), 1000)
    learner = Learner(features, 4, Settings(strategy="auto"), 0, name_slopes=slopes)
    choices = [step.choice for step in label_with(learner, Expert.certain(4, truth), 6)]
    assert {truth[choice.row] for choice in choices} == {0, 1, 2, 3}
    assert {choice.reason for choice in choices} == {Reason.START}


def test_the_weights_are_the_posterior_mode_and_held_out_odds_are_near_a_refit():
    random = np.random.default_rng(3)
    classes = random.integers(3, size=60)
    own, named = (np.eye(3)[classes] * lead + random.normal(size=(60, 3)) for lead in (1, 1.5))
    names = 0.3**2 * np.eye(3) + 0.3**2

    shares = (np.bincount(classes) + 3) / 69
    centred = (2 / 3 / (1 - shares @ shares)) ** 0.75 * (own - own.sum(axis=0) / 69)

    def odds_at(w):
        return w[0] * centred + w[1:4] * named + w[4:] + np.log(3 * shares)

    def mode(kept):
        def cost(w):
            odds = log_softmax(odds_at(w), axis=1)[np.arange(60), classes]
            prior = multivariate_normal([0.8] * 3, names).logpdf(w[1:4])
            prior -= ((w[0] - 0.5) / 0.4) ** 2 / 2 + w[4:] @ w[4:] / 0.7**2 / 2
            return -odds[kept].sum() - prior

        return minimize(cost, np.zeros(7)).x

    fitted = Stack(own, said := [Said(NamePrior, [named], np.full(60, -1))], classes)
    seen, best = fitted.log_odds(own, said), mode(np.arange(60))
    assert fitted.weights[0][0] == pytest.approx(best[1:4], abs=1e-3)
    assert seen == pytest.approx(odds_at(best), abs=1e-3)
    exact = np.array([odds_at(mode(np.arange(60) != row))[row] for row in range(10)])
    assert np.abs((seen - fitted.own_influence())[:10] - exact).sum() < 0.2 * np.abs(seen[:10] - exact).sum()
