"""How much accuracy is given up by stopping when the advice first says that more labels will not help."""

import numpy as np

from tests.benchmarks.labeling.runs import parser_for, print_header, print_row, steps_of
from tests.benchmarks.labeling.tasks import DEVELOPMENT, HELD_OUT, load

BUDGET = 300


def follow(strategy, pool, test, seed):
    """Whether it advised stopping, the labels given by then, and the points lost against going on."""
    stopped = None
    for count, step in enumerate(steps_of(strategy, pool, seed, BUDGET), 1):
        last = step.snapshot
        if stopped is None and count % 5 == 0 and last.advice().state == "settled":
            stopped = last
    taken, best = (
        np.mean(model.predicted_classes(test.features) == test.truth) for model in (stopped or last, last)
    )
    return stopped is not None, len((stopped or last).evidence), 100 * (best - taken)


def main():
    parser = parser_for(__doc__, DEVELOPMENT + HELD_OUT, seeds=2)
    parser.add_argument("--strategy", default="auto")
    options = parser.parse_args()
    print_header("Tasks", "Runs", "Advised to stop", "Mean labels then", "Mean points given up", "Most")
    for half, members in (("development", DEVELOPMENT), ("held out", HELD_OUT)):
        tasks = [load(name, options.data) for name in options.tasks if name in members]
        runs = [
            follow(options.strategy, *task.split(seed), seed)
            for task in tasks
            if len(task.truth) > 1.4 * BUDGET
            for seed in range(options.seeds)
        ]
        if stops := [run[1:] for run in runs if run[0]]:
            labels, lost = np.transpose(stops)
            print_row(half, len(runs), len(stops), round(labels.mean()), lost.mean(), lost.max())
        else:
            print_row(half, len(runs), 0, "", "", "")


if __name__ == "__main__":
    main()
