"""How near the predicted answers are to a simulated expert's, beside scikit-learn's GP regression.

The figure is the mean total-variation distance over the items that were not asked about.
"""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from tests.benchmarks.labeling.runs import parser_for, print_header, print_row, steps_of
from tests.benchmarks.labeling.tasks import CACHE, load
from workbench.core.settings import STRATEGIES
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert

# A task, and whose answers are given: a model's that has learnt the whole table, or else the task's own.
DEVELOPMENT = (
    *("breast-cancer/logistic", "housing/forest", "wine-red/logistic", "wine-red/noisy", "wine-red/own"),
    *(
        "vehicle/logistic",
        "vehicle/noisy",
        "ctg/network",
        "housing/certain",
        "housing/own",
        "cifar-10h/own",
        "reviews/own",
    ),
)
HELD_OUT = (
    *("diabetes/logistic", "diabetes/noisy", "diabetes/own", "wine-white/forest", "wine-white/network"),
    *("steel/logistic", "steel/noisy", "bikes/forest", "penguins/logistic", "power/logistic", "faces/own"),
)
TEACHERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "forest": RandomForestClassifier(100, min_samples_leaf=5, random_state=0),
    "network": MLPClassifier((32,), alpha=1, max_iter=300, random_state=0),
}


@CACHE.cache
def pool_of(case, data):
    """The noisy expert is the logistic one with an error of 0.1 on the slider."""
    name, kind = case.split("/")
    task = load(name, data)
    task = task.rows(np.random.default_rng(0).permutation(len(task.truth))[:2400])
    if kind == "own":
        return task
    if kind == "certain":
        return replace(task, expert=Expert.certain(task.expert.class_count, task.expert.classes))
    scaled, known = task.features / (task.features.std(axis=0) + 1e-9), task.truth >= 0
    teacher = TEACHERS.get(kind, TEACHERS["logistic"]).fit(scaled[known], task.truth[known])
    expert = Expert.from_votes(teacher.predict_proba(scaled))
    return replace(task, expert=expert.with_additive_noise(0.1, 0) if kind == "noisy" else expert)


def answers_of(pool):
    expert, rows = pool.expert, np.arange(len(pool.truth))
    return TrainingSet.of(expert.class_count, rows, expert.classes, expert.probabilities).distributions


@CACHE.cache
def regression(features, rows, answers):
    points = features.astype(float) / np.sqrt(features.var(axis=0).sum())
    kernel = ConstantKernel() * RBF() + ConstantKernel() * DotProduct() + WhiteKernel(0.1)
    fitted = GaussianProcessRegressor(kernel, normalize_y=True).fit(points[rows], answers)
    shares = fitted.predict(points).clip(1e-9)
    return shares / shares.sum(axis=1, keepdims=True)


def distance(predicted, given):
    return np.abs(predicted - given).sum(axis=1).mean() / 2


def measured(pool, strategy, seed, marks):
    """For each mark: the distance of ours, of the regression, and of the chances that each class is right."""
    given = answers_of(pool)
    for count, step in enumerate(steps_of(strategy, pool, seed, max(marks)), 1):
        if count in marks:
            rows = step.model.training_set.rows
            rest = np.setdiff1d(np.arange(len(given)), rows)
            ours, chances = step.model.predictions(pool.features[rest])
            theirs = regression(pool.features, rows, given[rows])[rest]
            yield [distance(each, given[rest]) for each in (ours, theirs, chances)]


def main():
    warnings.simplefilter("ignore")
    parser = parser_for(__doc__, DEVELOPMENT + HELD_OUT, seeds=2)
    parser.add_argument("--labels", type=int, nargs="+", default=[50, 150])
    options = parser.parse_args()
    print_header("Task and expert", "Chances, Auto", "Regression, Auto", "Ours, Auto", *STRATEGIES)
    for case in options.tasks:
        pool, seeds = (
            pool_of(case, options.data),
            range(10, 10 + options.seeds),
        )  # lower ones guided the design
        found = {
            strategy: np.mean([[*measured(pool, strategy, seed, options.labels)] for seed in seeds], (0, 1))
            for strategy in STRATEGIES
        }
        ratios = (f"{ours / theirs:.2f}" for ours, theirs, _ in found.values())
        print_row(case + " †" * (case in HELD_OUT), *(f"{v:.3f}" for v in found["auto"][::-1]), *ratios)


if __name__ == "__main__":
    main()
