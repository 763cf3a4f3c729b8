"""What it costs to draw among the best candidates, against always taking the best, with paired seeds."""

from functools import partial
from unittest.mock import patch

import numpy as np

from tests.benchmarks.goals import pools
from tests.benchmarks.labeling.runs import parser_for, steps_of
from tests.benchmarks.labeling.tasks import load
from workbench.learning import choice


def auto(name, data, seed):
    """Test accuracy in percent, averaged over 20 to 100 labels."""
    pool, test = load(name, data).split(seed)
    models = [step.model for step in steps_of("auto", pool, seed, 100)][19::10]
    return 100 * np.mean([model.predicted_classes(test.features) == test.truth for model in models])


def finish(name, data, seed):
    pool = pools.load(name, data)
    project = pool.rehearsal(seed)
    project.set_goal("finish")
    return len(pool.work(project))


def find(name, data, seed, class_name="relevant"):
    """The items read until 95% are found, after one of each kind."""
    pool, read = pools.load(name, data), []
    project = pool.rehearsal(seed)
    project.set_goal("find", class_name=class_name)
    is_sought = pool.truth == project.classes.index(class_name)
    for rows in (np.flatnonzero(is_sought), np.flatnonzero(~is_sought)):
        pool.answer(project, project.items[int(np.random.default_rng(seed).choice(rows))])
    while is_sought[read].sum() + 1 < 0.95 * is_sought.sum():
        read.append(pool.answer(project, project.next_query().item))
    return len(read)


def main():
    tasks = ["auto:vehicle", "finish:vehicle", "find:ctg:pathologic"]
    options = parser_for(__doc__, tasks, 16).parse_args()
    for task in options.tasks:
        kind, name, *sought = task.split(":")
        run = partial({"auto": auto, "finish": finish, "find": find}[kind], name, options.data)
        drawn = np.array([run(seed, *sought) for seed in range(options.seeds)])
        with patch.object(choice, "FAVOURITES", 1):
            best = np.array([run(seed, *sought) for seed in range(options.seeds)])
        changes = (drawn - best) * (1 if kind == "auto" else 100 / best.mean())
        error = changes.std(ddof=1) / np.sqrt(len(changes))
        print(f"{task}: {best.mean():.1f}, then {drawn.mean():.1f}: {changes.mean():+.2f} ± {error:.2f}")


if __name__ == "__main__":
    main()
