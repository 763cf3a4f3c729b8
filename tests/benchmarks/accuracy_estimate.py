"""Bias and coverage of the live accuracy estimate, against the true accuracy on the unlabeled items."""

import numpy as np

from tests.benchmarks.labeling.runs import parser_for, print_header, print_row, steps_of
from tests.benchmarks.labeling.tasks import load


def measure(strategy, pool, seed, budget):
    for step in steps_of(strategy, pool, seed, budget):
        snapshot = step.snapshot
    unlabeled = np.setdiff1d(np.arange(len(pool.truth)), snapshot.evidence.rows)
    true = np.mean(snapshot.predicted_classes(pool.features[unlabeled]) == pool.truth[unlabeled])
    accuracy = snapshot.accuracy()
    return true, accuracy.estimate - true, accuracy.low <= true <= accuracy.high, accuracy.high - accuracy.low


def main():
    parser = parser_for(__doc__, ["vehicle", "steel"], seeds=30)
    parser.add_argument("--strategies", nargs="+", default=["auto", "fsal", "eapc"])
    parser.add_argument("--labels", type=int, default=120)
    options = parser.parse_args()
    print_header("Task", "Strategy", "True accuracy", "Bias", "Coverage (%)", "Interval width")
    for name in options.tasks:
        pool = load(name, options.data)
        for strategy in options.strategies:
            runs = 100 * np.array(
                [measure(strategy, pool, seed, options.labels) for seed in range(options.seeds)]
            )
            true, bias, coverage, width = runs.mean(axis=0)
            error = runs[:, 1].std(ddof=1) / np.sqrt(len(runs))
            print_row(name, strategy, true, f"{bias:+.1f} ± {error:.1f}", round(coverage), width)


if __name__ == "__main__":
    main()
