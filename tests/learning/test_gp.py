from dataclasses import astuple

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern

from workbench.core.reasons import Reason
from workbench.core.settings import Settings
from workbench.learning.choice import Turn
from workbench.learning.learner import Learner
from workbench.learning.models import gp
from workbench.learning.models.gp import Observations, Posterior
from workbench.learning.models.kernels import Kernel, KernelSum
from workbench.learning.training_set import TrainingSet

LENGTHS = np.array([0.7, 1.3, 2.0])
ALL = slice(None)
KERNEL = KernelSum(((ALL, Kernel("matern32", 0.3, LENGTHS)), (ALL, Kernel("linear", 0.1, 1.0))), 0.2)


def observations(count, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 3))
    targets = np.sin(points[:, :2]) + 0.1 * random.normal(size=(count, 2))
    return Observations(points, targets, random.uniform(0.01, 0.1, count))


def without(seen, index):
    return Observations(*(np.delete(part, index, 0) for part in (seen.points, seen.targets, seen.noise)))


def fresh(seen, kernel=KERNEL):
    return Posterior.prior(kernel, 3, 2).given(seen)


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (Kernel("rbf", 0.05, 1.5), 0.05 * RBF(1.5)),
        (Kernel("matern32", 0.3, LENGTHS), 0.3 * Matern(LENGTHS, nu=1.5)),
        (Kernel("matern52", 2.0, 0.8), 2.0 * Matern(0.8, nu=2.5)),
        (KERNEL, 0.3 * Matern(LENGTHS, nu=1.5) + 0.1 * DotProduct(0) + ConstantKernel(0.2)),
    ],
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_grown_one_label_at_a_time_it_matches_scikit_learn(kernel, reference):
    seen, asked = observations(40), observations(15, seed=1).points
    posterior = Posterior.prior(kernel, 3, 2)
    for count in range(1, 41):
        posterior = posterior.given(seen[:count])
    expected = GaussianProcessRegressor(reference, alpha=seen.noise, optimizer=None)
    mean, covariance = expected.fit(seen.points, seen.targets).predict(asked, return_cov=True)
    np.testing.assert_allclose(posterior.mean(asked), mean, atol=1e-6)
    np.testing.assert_allclose(posterior.variance(asked), np.diag(covariance[..., 0]), atol=1e-6)
    whitened = posterior.whitened(asked)
    explained = whitened @ posterior.explained(whitened).T
    np.testing.assert_allclose(kernel(asked, asked) - explained, covariance[..., 0], atol=1e-6)


def test_posteriors_grown_from_the_same_one_leave_each_other_alone():
    seen, other, asked = observations(12), observations(12, seed=2), observations(5, seed=1).points
    fork = Observations(
        *(np.concatenate([a[:11], b[11:]]) for a, b in zip(astuple(seen), astuple(other), strict=True))
    )
    stem = fresh(seen[:11])
    branches = stem.given(seen), stem.given(fork), stem
    for branch, expected in zip(branches, (seen, fork, seen[:11]), strict=True):
        np.testing.assert_allclose(branch.mean(asked), fresh(expected).mean(asked), atol=1e-9)
        np.testing.assert_allclose(branch.variance(asked), fresh(expected).variance(asked), atol=1e-9)


@pytest.mark.parametrize("limit", [1000, 20])
def test_held_out_values_match_refitting_without_the_label(limit, monkeypatch):
    monkeypatch.setattr(gp, "EXACT_LIMIT", limit)
    seen = observations(50)
    for index, mean in zip((49, 25), fresh(seen).held_out(np.array([49, 25])), strict=True):
        refit, point = fresh(without(seen, index)), seen.points[[index]]
        np.testing.assert_allclose(mean, refit.mean(point)[0], atol=1e-6)


def test_an_observation_of_infinite_noise_is_passed_over(monkeypatch):
    monkeypatch.setattr(gp, "EXACT_LIMIT", 20)
    seen = observations(50)
    seen.noise[30] = np.inf
    point, whole = seen.points[[30]], fresh(seen)
    np.testing.assert_allclose(whole.mean(point), fresh(without(seen, 30)).mean(point), atol=1e-9)
    np.testing.assert_allclose(whole.held_out(np.array([30])), whole.mean(point), atol=1e-9)


def test_the_sparse_form_is_fitc(monkeypatch):
    monkeypatch.setattr(gp, "EXACT_LIMIT", 20)
    seen, asked = observations(60), observations(10, seed=1).points

    def low_rank(a, b):
        inducing = seen.points[:20]
        return KERNEL(a, inducing) @ np.linalg.solve(KERNEL(inducing, inducing), KERNEL(inducing, b))

    gram = low_rank(seen.points, seen.points)
    np.fill_diagonal(gram, KERNEL.diagonal(seen.points) + seen.noise)
    gain = np.linalg.solve(gram, low_rank(seen.points, asked)).T
    variance = KERNEL.diagonal(asked) - np.diag(gain @ low_rank(seen.points, asked))
    np.testing.assert_allclose(fresh(seen).mean(asked), gain @ seen.targets, atol=1e-3)
    np.testing.assert_allclose(fresh(seen).variance(asked), variance, atol=1e-3)


def test_adding_and_removing_across_the_sparse_limit_matches_a_fresh_fit(monkeypatch):
    monkeypatch.setattr(gp, "EXACT_LIMIT", 30)
    random, supply = np.random.default_rng(2), observations(400)
    asked = observations(10, seed=1).points
    posterior, kept = Posterior.prior(KERNEL, 3, 2), []
    for index in range(150):
        kept.append(index)
        if random.random() < 0.3:
            del kept[random.integers(len(kept))]
        seen = Observations(supply.points[kept], supply.targets[kept], supply.noise[kept])
        posterior = posterior.given(seen)
        np.testing.assert_allclose(posterior.mean(asked), fresh(seen).mean(asked), atol=1e-6)
    assert len(kept) > 60
    np.testing.assert_allclose(posterior.variance(asked), fresh(seen).variance(asked), atol=1e-6)


@pytest.fixture
def fsal():
    """A binary FSAL fit with unequal sampling probabilities, and the paper's quantities worked out apart."""
    random = np.random.default_rng(3)
    features = random.normal(size=(300, 3)).astype(np.float32)
    scores = np.clip(0.5 + 0.3 * features[:20, 0] + 0.2 * random.normal(size=20), 0, 1)
    drawn = random.uniform(0.2, 1, 20)
    learner = Learner(features, 2, Settings(strategy="fsal", p_min=0.05, check_share=0), seed=0)
    model = learner.fit(TrainingSet.of(2, range(20), scores > 0.5, np.maximum(scores, 1 - scores), drawn))

    points, kernel = learner.pool.scaled(features), 0.05 * RBF(1.0)
    gram = kernel(points[:20])

    def equation_3_3(alpha):
        return 0.2**2 / 2 * alpha @ gram @ alpha + np.sum((scores - 0.5 - gram @ alpha) ** 2 / drawn) / 2

    alpha = minimize(equation_3_3, np.zeros(20), method="BFGS", jac="3-point", tol=1e-13).x
    plain = GaussianProcessRegressor(kernel, alpha=0.2**2, optimizer=None).fit(points[:20], scores - 0.5)
    mean, deviation = plain.predict(points, return_std=True)
    return features, model, kernel(points, points[:20]) @ alpha + 0.5, mean + 0.5, deviation


def test_fsal_classifies_with_the_minimiser_of_equation_3_3(fsal):
    features, model, weighted, plain, _ = fsal
    probabilities = model.probabilities(features)
    log_odds = np.log(probabilities[:, 1] / probabilities[:, 0])
    sharpness = log_odds @ (weighted - 0.5) / np.sum((weighted - 0.5) ** 2)
    np.testing.assert_allclose(log_odds / sharpness + 0.5, weighted, atol=1e-3)
    workings = map(model.workings, range(len(features)))
    np.testing.assert_allclose([w.mean if w.predicted else 1 - w.mean for w in workings], plain, atol=1e-6)
    assert np.abs(weighted - plain).max() > 0.02


def test_with_two_classes_the_sampling_probability_is_the_papers(fsal):
    features, model, weighted, plain, deviation = fsal
    below = norm.cdf(0.5, plain, deviation)
    expected = np.maximum(np.where(weighted >= 0.5, below, 1 - below), 0.05)
    np.testing.assert_allclose(model.sampling_probabilities(features), expected, atol=1e-6)
    assert expected.max() > 0.5


def test_the_coin_comes_up_as_often_as_the_sampling_probability_says(fsal):
    features, model, *_ = fsal
    available = np.arange(300) >= 20
    chances = model.sampling_probabilities(features)
    cursor, flipped, asked = 0, [], 600
    for step in range(asked):
        choice = model.choose(Turn(available, step, cursor))
        assert choice.sampling_probability == pytest.approx(chances[choice.row])
        assert (choice.reason is Reason.FLOOR) == (chances[choice.row] == 0.05)
        cursor = choice.cursor
        flipped += [*choice.passed_over, choice.sampling_probability]
    assert sum(flipped) == pytest.approx(asked, rel=0.12)
    # Each lap of the stream meets every available item once, in the same order.
    np.testing.assert_allclose(np.sort(flipped[:280]), np.sort(chances[20:]))
    np.testing.assert_allclose(flipped[280:560], flipped[:280])


def test_the_workings_are_the_papers_quantities(fsal):
    _, model, weighted, plain, deviation = fsal
    for row in range(20, 60):
        workings, is_second = model.workings(row), weighted[row] >= 0.5
        mean = plain[row] if is_second else 1 - plain[row]
        assert workings.predicted == is_second
        assert (workings.mean, workings.deviation, workings.chance_of_error) == pytest.approx(
            (mean, deviation[row], norm.cdf(0.5, mean, deviation[row])), abs=1e-5
        )


def test_sharing_a_fit_among_the_cores_changes_nothing(monkeypatch):
    monkeypatch.setattr(gp, "EXACT_LIMIT", 20)
    seen, asked = observations(300), observations(10, seed=1).points
    alone = fresh(seen)
    monkeypatch.setattr(gp, "MANY", 100)
    np.testing.assert_array_equal(fresh(seen).mean(asked), alone.mean(asked))
