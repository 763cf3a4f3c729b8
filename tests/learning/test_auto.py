from collections import Counter

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import chisquare, multivariate_normal, norm

from workbench.core.progress import no_progress
from workbench.core.settings import Settings
from workbench.learning.choice import Turn
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.learner import Learner
from workbench.learning.models.gp import Observations, Posterior
from workbench.learning.models.kernels import Kernel
from workbench.learning.models.tuning import MarginalLikelihood, tuning_count
from workbench.learning.models.views import GraphMap, Views
from workbench.learning.strategies.auto import Assessed, Auto, influence
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert
from workbench.simulation.trials import label_with


@pytest.mark.parametrize(("width", "embedded"), [(4, False), (20, True)])
def test_tuning_minimises_the_gaussian_log_posterior_with_the_right_gradient(width, embedded):
    random = np.random.default_rng(0)
    pool = FeaturePool(random.normal(size=(60, width)), 2, 0, embedded)
    views = Views.of(pool, no_progress)
    inputs, scores = views(pool.points(np.arange(25))), random.uniform(-0.5, 0.5, 25)
    objective = MarginalLikelihood(views, inputs, np.column_stack([scores, -scores]))

    def reference(position):
        tuning = objective.tuning(position)
        covariance = tuning.kernel(inputs, inputs) + tuning.noise * np.eye(25)
        # Two mirrored outputs are one output that is √2 times as large.
        return position @ position / 2 - multivariate_normal(cov=covariance).logpdf(np.sqrt(2) * scores)

    here, there = random.normal(size=(2, len(objective.spreads)))
    loss, gradient = objective(here)
    assert loss - objective(there)[0] == pytest.approx(reference(here) - reference(there))
    np.testing.assert_allclose(gradient, approx_fprime(here, reference, 1e-6), atol=1e-3)


def test_the_score_is_the_weighted_variance_of_the_change_on_refitting():
    random = np.random.default_rng(1)
    points, targets = random.normal(size=(30, 2)), random.normal(size=(10, 3)) / 4
    prior = Posterior.prior(Kernel("matern32", 0.1, 1.0), 2, 3)
    gp = prior.given(Observations(points[:10], targets, np.full(10, 0.02)))
    others = points[10:]
    mean, variance = gp.mean(others), gp.variance(others)
    ordered = np.sort(mean, axis=1)
    weights = norm.cdf((ordered[:, -2] - ordered[:, -1]) / 2, scale=np.sqrt(variance)) / np.sqrt(variance)

    expected = []
    for index, point in enumerate(others):
        one_deviation_up = mean[index] + np.sqrt(variance[index] + 0.02)
        seen = np.vstack([points[:10], point]), np.vstack([targets, one_deviation_up]), np.full(11, 0.02)
        expected.append((prior.given(Observations(*seen)).mean(others) - mean)[:, 0] ** 2 @ weights)
    assessed = Assessed.of(gp, others, gp.whitened(others))
    np.testing.assert_allclose(influence(gp, 0.02, assessed, assessed), expected, rtol=1e-6)


def test_the_best_items_are_drawn_as_often_as_their_recorded_chances_say():
    features = np.random.default_rng(5).normal(size=(1500, 3)).astype(np.float32)
    classes = (features[:, 0] > 0).astype(int)
    training_set = TrainingSet.of(2, range(30), classes[:30], np.ones(30))
    model = Learner(features, 2, Settings(strategy="auto", check_share=0), 0).fit(training_set)
    choices = [model.choose(Turn(np.arange(1500) >= 30, step)) for step in range(3000)]
    chances = {choice.row: choice.sampling_probability for choice in choices}
    counts = Counter(choice.row for choice in choices)
    assert chisquare([counts[row] for row in chances], [3000 * p for p in chances.values()]).pvalue > 0.01
    assert all(each.sampling_probability + sum(each.passed_over) == pytest.approx(1) for each in choices)
    scores = model.sampling_probabilities(features)
    assert sorted(chances, key=chances.get) == sorted(chances, key=scores.__getitem__)
    assert scores[list(chances)].min() > 2 * scores[30:].mean()


def test_retuning_gets_rarer_but_never_falls_far_behind():
    counts = [tuning_count(count) for count in range(5001)]
    assert all(
        (0.88 if count < 400 else 0.75) * count - 8 <= seen <= count for count, seen in enumerate(counts)
    )
    assert len(set(counts)) < 60


def accuracy_after(strategy, features, classes, count):
    training_set = TrainingSet.of(2, range(count), classes[:count], np.ones(count))
    model = Learner(features, 2, Settings(strategy=strategy), 0).fit(training_set)
    return np.mean(model.predicted_classes(features[count:]) == classes[count:])


def test_it_finds_the_two_columns_that_matter():
    features = np.random.default_rng(2).normal(size=(600, 8)).astype(np.float32)
    classes = (features[:, 2] * features[:, 5] > 0).astype(int)
    assert accuracy_after("auto", features, classes, 120) > 0.88
    assert accuracy_after("fsal", features, classes, 120) < 0.75


def test_the_graph_view_follows_the_shape_of_the_unlabeled_pool():
    random = np.random.default_rng(3)
    classes, angles = np.arange(800) % 2, random.uniform(0, 2 * np.pi, 800)
    radii = 1 + 0.5 * classes + 0.02 * random.normal(size=800)
    rings = (radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.float32)
    graph = GraphMap.of(rings[:700], random, no_progress)
    placed = graph(rings[700:])
    likeness, same_ring = placed @ placed.T, classes[700:, None] == classes[700:]
    equally_far = np.abs(cdist(rings[700:], rings[700:]) - 0.55) < 0.05
    assert np.median(likeness[equally_far & same_ring]) > likeness[equally_far & ~same_ring].max() + 0.1


def test_a_rare_class_apart_from_the_rest_is_found_early():
    features = np.random.default_rng(4).normal(size=(1000, 5)).astype(np.float32)
    classes = (features[:, 0] > 0).astype(int)
    features[:10, 1] += 5
    classes[:10] = 2
    steps = label_with(Learner(features, 3, Settings(strategy="auto"), 0), Expert.certain(3, classes), 20)
    assert any(step.choice.row < 10 for step in steps)


def test_an_untuned_score_owes_nothing_to_its_own_label():
    random = np.random.default_rng(0)
    pool, classes = FeaturePool(random.normal(size=(200, 8)), 3, 0), random.integers(3, size=40)
    labels = (
        TrainingSet.of(3, range(40), each, np.ones(40))
        for each in (classes, np.r_[(classes[0] + 1) % 3, classes[1:]])
    )
    one, other = (Auto(pool, Settings()).fit(each, no_progress) for each in labels)
    first = np.array([0])
    np.testing.assert_allclose(one.untuned_scores(first), other.untuned_scores(first), atol=1e-9)
    assert np.abs(one.held_out_scores(first) - other.held_out_scores(first)).max() > 1e-3
