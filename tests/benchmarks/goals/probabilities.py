"""What the goal "probabilities" costs, how often its statement is false, and how `probability_gap` covers.

The simulated expert states a logistic regression's probabilities, fitted to the data set's own classes.
"""

import argparse
import os
import time

import numpy as np
from threadpoolctl import threadpool_limits

from tests.benchmarks.goals import pools
from tests.soft_experts import SoftExpert

DEVELOPMENT, HELD_OUT = ("breast-cancer", "vehicle"), ("ctg", "bikes", "wine-red")
NOISES = {"steady": 0.0, "noisy": 0.1}
BUDGET = 150  # answers under the other goals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", nargs="*", default=[*DEVELOPMENT, *HELD_OUT])
    parser.add_argument("--goal", default="probabilities")
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    print("| Pool | Expert | Answers | True gap | Latest model's | Estimate | Bound | False | CPU s |")
    for name in arguments.pools:
        pool = pools.load(name, os.environ["WORKBENCH_DATA"])
        for kind, noise in NOISES.items():
            expert, start = SoftExpert.taught_on(pool, noise), time.process_time()
            with threadpool_limits(1):
                runs = [run(expert, arguments, seed) for seed in range(arguments.seeds)]
            answers, true, latest, estimate, bound = np.array(runs).T
            figures = " | ".join(f"{each.mean():.3f}" for each in (true, latest, estimate, bound))
            print(
                f"| {name} | {kind} | {answers.mean():.0f} | {figures} "
                f"| {np.sum(true > bound)} of {len(true)} | {time.process_time() - start:.0f} |",
                flush=True,
            )


def run(expert, arguments, seed):
    project = expert.pool.rehearsal(seed, arguments.strategy)
    project.set_goal(arguments.goal)
    answers = expert.work(project, None if arguments.goal == "probabilities" else BUDGET)
    gap, rows = project.probability_gap(), np.flatnonzero(project.session.available())
    latest = np.abs(project.model().pool_distributions(rows) - expert.distributions[rows]).sum(axis=1) / 2
    return answers, expert.gaps(project)[rows].mean(), latest.mean(), gap.estimate, gap.at_most


if __name__ == "__main__":
    main()
