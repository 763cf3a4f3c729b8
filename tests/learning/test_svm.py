import clarabel
import numpy as np
import pytest
from scipy import sparse

from workbench.core.settings import Settings
from workbench.learning.choice import Turn
from workbench.learning.learner import Learner
from workbench.learning.models.svm import SoftLabelSvm, bin_of
from workbench.learning.strategies.eapc import SVM_SCALE
from workbench.learning.training_set import TrainingSet


def problem(class_count, bins, count=60, width=5, seed=0):
    random = np.random.default_rng(seed)
    classes = random.integers(class_count, size=count)
    points = random.normal(size=(class_count, width))[classes] + random.normal(size=(count, width))
    return points, classes, random.integers(bins, size=count)


def clarabel_solution(points, classes, levels, class_count, bins, b, c, free_offsets=False):
    """Problem (1), written out constraint by constraint. Returns the objective and the (k, d + 1) weights."""
    width = points.shape[1] + 1
    size = class_count * width + bins - 1
    margins, costs = [], []
    for point, own, level in zip(points, classes, levels, strict=True):
        projection = np.kron(np.eye(class_count), np.append(point, 1))
        for rival in set(range(class_count)) - {own}:
            margins.append(np.append(projection[own] - projection[rival], np.zeros(bins - 1)))
            costs.append(b)
        for j in range(bins - 1):
            margins.append((1 if level > j else -1) * np.append(projection[own], -np.eye(bins - 1)[j]))
            costs.append(c)
    penalised = np.ones(size)
    if free_offsets:
        penalised[width - 1 : class_count * width : width] = penalised[class_count * width :] = 0
    slack = sparse.identity(len(costs))
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    solution = clarabel.DefaultSolver(
        sparse.diags(np.append(penalised, np.zeros(len(costs)))).tocsc(),
        np.append(np.zeros(size), costs),
        -sparse.bmat([[sparse.csr_matrix(margins), slack], [None, slack]], format="csc"),
        np.append(-np.ones(len(costs)), np.zeros(len(costs))),
        [clarabel.NonnegativeConeT(2 * len(costs))],
        settings,
    ).solve()
    return solution.obj_val, np.reshape(solution.x[: class_count * width], (class_count, width))


@pytest.mark.parametrize(
    ("class_count", "bins", "b", "c"),
    [(2, 3, 1, 1), (4, 3, 1, 1), (3, 5, 10, 0.1), (4, 3, 1, 0), (3, 1, 0.1, 1), (3, 3, 100, 100)],
)
def test_the_objective_is_within_a_thousandth_of_clarabels(class_count, bins, b, c):
    labels = problem(class_count, bins)
    best, _ = clarabel_solution(*labels, class_count, bins, b, c)
    svm = untrained = SoftLabelSvm.untrained(5, class_count, bins, b, c)
    for count in (10, 11, 59, 45, 60):
        svm = svm.given(*(part[:count] for part in labels))
    assert svm.objective() == pytest.approx(best, rel=1e-3)
    assert untrained.given(*labels).objective() == pytest.approx(best, rel=1e-3)


def test_keeping_some_labels_solves_the_smaller_problem():
    labels, kept = problem(3, 3), np.arange(60) % 4 > 0
    best, _ = clarabel_solution(*(part[kept] for part in labels), 3, 3, 1, 1)
    svm = SoftLabelSvm.untrained(5, 3, 3, 1, 1).given(*labels)
    assert svm.keeping(kept).objective() == pytest.approx(best, rel=1e-3)


def test_bins_split_the_sliders_range_evenly():
    assert bin_of(np.array([0.25, 0.49, 0.5, 0.74, 0.75, 1.0]), 4, 3).tolist() == [0, 0, 1, 1, 2, 2]


def score_as_printed(svm, points, candidate, labeled, unlabeled, bins):
    class_count = len(svm.weights)
    x = points[candidate]
    f = svm.weights @ np.append(x, 1)
    nearness = [1 / np.linalg.norm(points[i] - x) for i in labeled]
    total = 0.0
    for y in range(class_count):
        for level in range(bins):
            alike = (svm.classes == y) & (svm.levels == level)
            chance = sum(np.compress(alike, nearness)) / sum(nearness)
            gradients = np.zeros((class_count, len(x)))
            for rival in range(class_count):
                if rival != y and f[y] - f[rival] < 1:
                    gradients[rival] += svm.b * x
                    gradients[y] -= svm.b * x
            for j, threshold in enumerate(svm.thresholds):
                z = 1 if level > j else -1
                if z * (f[y] - threshold) < 1:
                    gradients[y] -= svm.c * z * x
            total += chance * sum(abs(gradient @ points[j]) for gradient in gradients for j in unlabeled)
    return total


@pytest.mark.parametrize("class_count", [2, 4])
def test_the_factorised_score_is_the_papers_formula(class_count):
    features, classes, _ = problem(class_count, 3, count=45)
    stated = np.random.default_rng(1).uniform(1 / class_count, 1, 25)
    training_set = TrainingSet.of(class_count, range(25), classes[:25], stated)
    learner = Learner(features, class_count, Settings(strategy="eapc", b=2.0, c=0.7, check_share=0), seed=0)
    for count in (10, 25, 20):
        model = learner.fit(training_set[:count])

    points = SVM_SCALE * learner.pool.scaled(features)
    (svm,) = model._strategy_model.svms.each
    scores = np.array([score_as_printed(svm, points, i, range(20), range(20, 45), 3) for i in range(20, 45)])
    shares = scores / scores.sum()
    np.testing.assert_allclose(model.sampling_probabilities(features[20:]), shares, rtol=1e-6)
    choice = model.choose(Turn(np.arange(45) >= 20, 20))
    assert choice.row == 20 + scores.argmax()
    np.testing.assert_allclose([choice.score_share, *choice.runner_up_shares], np.sort(shares)[:-7:-1])
    workings = model.workings(choice.row)
    assert (workings.candidates, workings.over_the_mean) == pytest.approx((25, scores.max() / scores.mean()))
