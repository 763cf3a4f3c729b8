"""Accuracy from a few random labels with the table encoder's scaling, beside plain z-scores.

python -m tests.benchmarks.table_scaling --data DIR
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from workbench.data.features.table import TableEncoder
from workbench.data.tables import Role, TableOptions, read_table

BUDGETS = (50, 100, 150)
PUBLIC = {
    "vehicle": "Class",
    "steel_plates_faults": "fault",
    "wine_red": "quality",
    "wine_white": "quality",
    "housing": "MEDV",
    "breastcancer_wpbc": "time",
}


def problems(data, scratch):
    """(name, table, classes). A numeric target is split at its median."""
    for name, target in PUBLIC.items() if data else ():
        path = data / "papers" / f"{name}.csv"
        table = read_table(path, TableOptions(roles={target: Role.IGNORED}))
        values = table.numbers(target)
        is_named = np.isnan(values).all()
        yield name, table, table.categories(target)[0] if is_named else (values >= np.median(values)) * 1
    for name in ("digits", "breast_cancer", "wine"):
        values, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name, saved(values, scratch / f"{name}.csv"), classes
    values, classes = datasets.load_breast_cancer(return_X_y=True)
    slips = np.random.default_rng(0).random(values.shape) < 0.01
    yield (
        "breast_cancer, 1% x1000",
        saved(np.where(slips, values * 1000, values), scratch / "slips.csv"),
        classes,
    )


def saved(values, path):
    np.savetxt(
        path, values, "%.8g", ",", header=",".join(f"v{n}" for n in range(values.shape[1])), comments=""
    )
    return read_table(path)


def accuracies(features, classes, seeds):
    """Accuracy on unlabeled rows of a GP's mean (RBF, median length scale) and of logistic regression."""
    scores = []
    for seed in seeds:
        order = np.random.default_rng(seed).permutation(len(classes))[:1200]
        rows, truth = features[order].astype(float), classes[order]
        length = np.median(pdist(rows[:300]))
        kernel = np.exp(-0.5 * cdist(rows, rows[: max(BUDGETS)], "sqeuclidean") / length**2)
        for budget in BUDGETS:
            targets = np.eye(classes.max() + 1)[truth[:budget]]
            mean = targets.mean(axis=0)
            weights = np.linalg.solve(kernel[:budget, :budget] + 0.05 * np.eye(budget), targets - mean)
            by_gp = (kernel[budget:, :budget] @ weights + mean).argmax(axis=1)
            by_line = (
                LogisticRegression(max_iter=500).fit(rows[:budget], truth[:budget]).predict(rows[budget:])
            )
            scores.append([np.mean(guess == truth[budget:]) for guess in (by_gp, by_line)])
    return 100 * np.mean(scores, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)
    print(f"{'':<26}{'GP: z':>8}{'encoder':>8}{'line: z':>9}{'encoder':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, table, classes in problems(arguments.data, Path(scratch)):
            raw = np.column_stack([table.numbers(c.name) for c in table.columns if c.role is Role.NUMBER])
            plain = accuracies(StandardScaler().fit_transform(raw), classes, seeds)
            ours = accuracies(TableEncoder.fit([table]).transform(table), classes, seeds)
            print(f"{name:<26}{plain[0]:8.1f}{ours[0]:8.1f}{plain[1]:9.1f}{ours[1]:8.1f}", flush=True)


if __name__ == "__main__":
    main()
