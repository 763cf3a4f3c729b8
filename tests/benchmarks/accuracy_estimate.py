"""Bias and coverage of the live accuracy estimate, against the true accuracy on the unlabeled items, when
the person skips hard items or tidies the labels.

The figures in docs/measurements/estimates.md come from these options:

--items 1200 --first-seed 4000 --behaviours normal --tasks air power steel
--items 1200 --first-seed 3000 --behaviours normal --no-tidying, with each of
    --tasks wine-white
    --tasks power steel --strategy fsal (and eapc)
    --tasks penguins power steel --goal finish --labels 80
    --tasks power steel vehicle ctg digits breast-cancer wine-red housing --goal count --labels 80
    --tasks steel --goal count --labels 80 --first-seed 3030 --seeds 60
--items 600 --first-seed 3000 --tasks power steel --seeds 10
    --behaviours forest-unsure forest-wrong model-unsure model-wrong at-random
"""

import csv
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import beta
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from tests.benchmarks.labeling.runs import parser_for, print_header, print_row
from tests.benchmarks.labeling.tasks import MOST_ITEMS, load
from workbench import Project

SKIPPED_SHARE, CLEARED, TAKEN = 0.35, 25, 40
# Whose probabilities rank the items, and whether by the true class's or by the highest.
SKIPPING = {
    "forest-unsure": ("forest", False),
    "forest-wrong": ("forest", True),
    "model-unsure": ("model", False),
    "model-wrong": ("model", True),
    "at-random": ("chance", False),
}


def write_table(task, path, most=MOST_ITEMS):
    """Returns the true classes, and a function for a cross-validated forest's probabilities."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(task.truth >= 0))[:most]
    features, truth = task.features[rows], task.truth[rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        header = [*(f"x{column}" for column in range(features.shape[1])), "key"]
        lines = ([*values, f"c{key}"] for values, key in zip(features.tolist(), truth, strict=True))
        csv.writer(file).writerows([header, *lines])
    forest, folds = RandomForestClassifier(100, random_state=0), StratifiedKFold(5)
    return truth, cache(lambda: cross_val_predict(forest, features, truth, cv=folds, method="predict_proba"))


def hardest(probabilities, truth, by_true_class):
    ease = probabilities[np.arange(len(truth)), truth] if by_true_class else probabilities.max(axis=1)
    return set(np.argsort(ease, kind="stable")[: round(SKIPPED_SHARE * len(truth))].tolist())


def label(project, truth, forest, behaviour, budget, seed):
    judge, by_true_class = SKIPPING.get(behaviour, (None, False))
    beliefs = {
        "forest": forest,
        "chance": lambda: np.random.default_rng(seed).random((len(truth), truth.max() + 1)),
    }
    hard = hardest(beliefs[judge](), truth, by_true_class) if judge in beliefs else set()
    count = 0
    while count < budget and (query := project.next_query()):
        row = int(query.item) - 1
        if row in hard:
            project.skip(query.item)
            continue
        project.label(query.item, f"c{truth[row]}", 0.9)
        count += 1
        if judge == "model" and count >= 20 and count % 10 == 0:
            hard = hardest(project.predict().probabilities, truth, by_true_class)


def reading(project):
    true, accuracy = project.true_accuracy(), project.accuracy()
    right = project.confusion().trace()
    plain_low, plain_high = beta(right + 0.5, accuracy.checks - right + 0.5).interval(0.9)
    covered, width = accuracy.low <= true <= accuracy.high, accuracy.high - accuracy.low
    return (
        true,
        accuracy.estimate - true,
        right / accuracy.checks - true,
        covered,
        width,
        plain_high - plain_low,
    )


def measure(table, truth, forest, behaviour, options, seed):
    """A reading for the behaviour and, after normal labeling, for each way of tidying up."""
    classes = [f"c{index}" for index in range(truth.max() + 1)]
    with TemporaryDirectory() as folder:
        path, copy = Path(folder) / "run.wbp", Path(folder) / "copy.wbp"
        with Project.create(
            path, table, classes, answer_key="key", strategy=options.strategy, seed=seed
        ) as project:
            rarest = classes[np.bincount(truth).argmin()]
            project.set_goal(options.goal, **({"class_name": rarest} if options.goal == "find" else {}))
            label(project, truth, forest, behaviour, options.labels, seed)
            if project.accuracy() is None:
                return
            yield behaviour, reading(project)
            if behaviour != "normal" or options.no_tidying:
                return
            doubts = project.doubts()
            shutil.copy(path, copy)
            project.clear([doubt.item for doubt in doubts[:CLEARED]])
            yield "clear-doubted", reading(project)
        with Project.open(copy) as project:
            for doubt in doubts[:TAKEN]:
                if doubt.predicted != doubt.class_name:
                    project.label(doubt.item, doubt.predicted, 0.9, prediction_visible=True)
            yield "take-models-class", reading(project)


def main():
    parser = parser_for(__doc__, ["steel", "bikes"], seeds=30)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--goal", default="model")
    parser.add_argument("--behaviours", nargs="+", default=["normal", *SKIPPING])
    parser.add_argument("--no-tidying", action="store_true")
    parser.add_argument("--items", type=int, default=MOST_ITEMS)
    parser.add_argument("--labels", type=int, default=150)
    parser.add_argument("--first-seed", type=int, default=1000, help="lower ones guided the constants")
    options = parser.parse_args()
    print_header(
        "Task",
        "Behaviour",
        "Runs",
        "True accuracy",
        "Bias",
        "Checks' bias",
        "Coverage (%)",
        "Width",
        "Checks' width",
    )
    for name in options.tasks:
        with TemporaryDirectory() as folder:
            table = Path(folder) / "table.csv"
            truth, forest = write_table(load(name, options.data), table, options.items)
            for behaviour in options.behaviours:
                readings = {}
                for seed in range(options.first_seed, options.first_seed + options.seeds):
                    for kind, values in measure(table, truth, forest, behaviour, options, seed):
                        readings.setdefault(kind, []).append(values)
                for kind, values in readings.items():
                    runs = 100 * np.array(values)
                    true, bias, plain_bias, coverage, *widths = runs.mean(axis=0)
                    error = runs[:, 1].std(ddof=1) / np.sqrt(len(runs))
                    print_row(
                        name,
                        kind,
                        len(runs),
                        true,
                        f"{bias:+.1f} ± {error:.1f}",
                        f"{plain_bias:+.1f}",
                        round(coverage),
                        *widths,
                    )


if __name__ == "__main__":
    main()
