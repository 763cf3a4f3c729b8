"""How often a follow-up's statement is false, when the items that it is about change under way.

The features tell nothing about the answers. Items join and drop out by their answer, which is the change
that would mislead a sample most.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.finishing import finals
from tests.rehearsals import made_pool

SIZE, AT_FIRST, EARLY_ANSWERS, DROPPED, JOINING = 200, 80, 25, 10, 15
GOALS = {
    "finish": {"error": 0.2},
    "count": {"margin": 0.12},
    "find": {"class_name": "yes", "recall": 0.7},
}


def claims(pool, goal, seed):
    """Yields whether each claim holds, whenever the goal is reached."""
    project, random = pool.rehearsal(seed, "random"), np.random.default_rng(seed)
    items, (leading, other) = np.array(project.items), project.classes
    is_yes, applies = random.random(SIZE) < 0.25, np.zeros(SIZE, bool)
    follow_up = project.add_question("follow-up", ["no", "yes"], when=("class", leading))
    follow_up.share_features(pool.features).set_goal(goal, **GOALS[goal])

    def change(rows, name):
        project.label(items[rows].tolist(), name)
        applies[rows] = name == leading

    def work(most):
        for _ in range(most):
            if follow_up.goal_status().reached:
                yield from holds()
                return
            item = follow_up.next_query().item
            follow_up.label(item, "yes" if is_yes[pool.rows[item]] else "no")

    def holds():
        if goal == "finish":
            yield np.mean((finals(follow_up) != is_yes)[applies]) <= GOALS[goal]["error"]
        elif goal == "count":
            share = follow_up.shares()["yes"]
            yield share.low - 1e-9 <= is_yes[applies].mean() <= share.high + 1e-9
        else:
            read = np.isin(items, [label.item for label in follow_up.labels()])
            yield read[applies & is_yes].mean() >= GOALS[goal]["recall"]

    change(np.arange(AT_FIRST), leading)
    yield from work(EARLY_ANSWERS)
    change(np.flatnonzero(applies & ~is_yes)[:DROPPED], other)
    yield from work(SIZE)
    change(AT_FIRST + np.flatnonzero(is_yes[AT_FIRST:])[:JOINING], leading)
    yield from work(SIZE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goals", nargs="*", default=list(GOALS))
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    print("| Goal | Statements | False | False at the last stop |")
    with TemporaryDirectory() as folder:
        pool = made_pool(Path(folder), SIZE, [0.5, 0.5], 0)
        for goal in arguments.goals:
            runs = [list(claims(pool, goal, seed)) for seed in range(arguments.runs)]
            held, last = np.concatenate(runs), sum(not run[-1] for run in runs)
            print(f"| {goal} | {len(held)} | {np.sum(~held)} | {last} |", flush=True)


if __name__ == "__main__":
    main()
