"""How much of a class of 3% is right when "Label everything" ends, and how many answers that took."""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from tests.benchmarks.goals import pools
from tests.finishing import finals
from tests.rehearsals import KeyedPool, made_pool

RARE = 0.03
# The class that is thinned out and set against the rest, or the distance of two Gaussian clouds.
# Only the first set may guide a change.
DEVELOPMENT = {"clouds-2.5": 2.5, "clouds-3": 3.0, "clouds-4": 4.0, "digits": "class 8", "ctg": "pathologic"}
HELD_OUT = {"breast-cancer": "class 0", "vehicle": "van", "steel": "Dirtiness", "bikes": "many"}


def pool_with_rare_class(name, folder):
    rare = (DEVELOPMENT | HELD_OUT)[name]
    if isinstance(rare, float):
        return made_pool(folder, 2000, [1 - RARE, RARE], rare), 1
    pool = pools.load(name, os.environ["WORKBENCH_DATA"], thinned=(rare, RARE))
    return pool, pool.project.classes.index(rare)


def run(pool: KeyedPool, rare, seed):
    project = pool.rehearsal(seed)
    project.set_goal("finish")
    answers, classes = len(pool.work(project)), finals(project)
    return answers, np.mean(classes[pool.truth == rare] == rare)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", nargs="*", default=[*DEVELOPMENT, *HELD_OUT])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Pool | Items | Right without the search | With it | Answers without | With | CPU s |")
    for name in arguments.pools:
        with TemporaryDirectory() as folder, threadpool_limits(1):
            (pool, rare), start = pool_with_rare_class(name, Path(folder)), time.process_time()
            with patch("workbench.goals.rare._RARE", 0):
                before = np.mean([run(pool, rare, seed) for seed in range(arguments.seeds)], axis=0)
            after = np.mean([run(pool, rare, seed) for seed in range(arguments.seeds)], axis=0)
        print(
            f"| {name} | {len(pool.truth):,} | {before[1]:.0%} | {after[1]:.0%} | {before[0]:.0f} "
            f"| {after[0]:.0f} | {time.process_time() - start:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
