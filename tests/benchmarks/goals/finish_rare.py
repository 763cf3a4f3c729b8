"""How much of a class of 3% is right when "Label everything" ends, and how many answers that took."""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from tests.benchmarks.goals import pools
from tests.finishing import finals
from tests.rehearsals import KeyedPool, made_pool

RARE = 0.03
# The class that is thinned out, or for Gaussian clouds their distance. Only the first set may guide a change.
DEVELOPMENT = {"clouds-3.5": 3.5, "clouds-4.5": 4.5, "digits": "class 8", "ctg": "pathologic"}
HELD_OUT = {
    "clouds-4": 4.0,
    "breast-cancer": "class 0",
    "vehicle": "van",
    "steel": "Dirtiness",
    "bikes": "many",
    "flowers": "tulip",
}


def pool_with_rare_class(name, folder):
    rare = (DEVELOPMENT | HELD_OUT)[name]
    if isinstance(rare, float):
        shares = [0.97, RARE] if name in HELD_OUT else [0.57, 0.4, RARE]
        return made_pool(folder, 2000, shares, rare), len(shares) - 1
    pool = pools.load(name, os.environ["WORKBENCH_DATA"], thinned=(rare, RARE))
    return pool, pool.project.classes.index(rare)


def run(pool: KeyedPool, rare, seed):
    project = pool.rehearsal(seed)
    project.set_goal("finish")
    answers, classes = len(pool.work(project)), finals(project)
    return answers, np.mean(classes[pool.truth == rare] == rare), np.mean(classes != pool.truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", nargs="*", default=[*DEVELOPMENT, *HELD_OUT])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Pool | Items | Answers | Rare class right | At worst | Wrong at the end | CPU s |")
    for name in arguments.pools:
        with TemporaryDirectory() as folder, threadpool_limits(1):
            (pool, rare), start = pool_with_rare_class(name, Path(folder)), time.process_time()
            answers, right, wrong = np.array([run(pool, rare, seed) for seed in range(arguments.seeds)]).T
        print(
            f"| {name} | {len(pool.truth):,} | {answers.mean():.0f} | {right.mean():.0%} | {right.min():.0%} "
            f"| {wrong.mean():.1%} | {time.process_time() - start:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
