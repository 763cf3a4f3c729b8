"""How often the 95% intervals hold for mean probabilities, for parents, and under other goals."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.goals.count_runs import covered, true_shares
from tests.rehearsals import made_pool

SIZE, SHARES, DISTANCE, MARGIN = 600, [0.5, 0.3, 0.2], 2.5, 0.08


def mean_probabilities(pool, project, random):
    """The person is less sure of the items near another class, and varies by 0.1 on the slider."""
    clearness = np.abs(pool.features.matrix[:, :3]).max(axis=1)
    sureness = (0.4 + 0.3 * clearness + random.normal(0, 0.1, SIZE)).clip(0.4, 1)
    project.set_goal("count", margin=MARGIN)
    while not project.goal_status().reached:
        row = pool.rows[item := project.next_query().item]
        project.label(item, project.classes[pool.truth[row]], sureness[row])
    stated = np.where(np.eye(3)[pool.truth], sureness[:, None], (1 - sureness[:, None]) / 2)
    return covered(project.shares(of="probability"), stated.mean(axis=0))


def parents(pool, project, random):
    """Two classes have a parent, and a fifth of their items are named only as that."""
    names, children = np.array(project.classes)[pool.truth], project.classes[1:]
    for child in children:
        project.edit_class(child, parent="parent")
    names[(pool.truth > 0) & (random.random(SIZE) < 0.2)] = "parent"
    project.set_goal("count", margin=MARGIN)
    while not project.goal_status().reached:
        project.label(item := project.next_query().item, names[pool.rows[item]])
    shares = project.shares()
    truth = [np.mean(pool.truth > 0 if name == "parent" else names == name) for name in shares]
    return covered(shares, truth)


def label_everything(pool, project, random):
    project.set_goal("finish", error=0.2)
    pool.work(project)
    return covered(project.shares(), true_shares(pool))


def train_a_model(pool, project, random):
    """The intervals as they first show, when they rest on the fewest random checks."""
    while not (shares := project.shares()):
        pool.answer(project, project.next_query().item)
    return covered(shares, true_shares(pool))


def main():
    cases = {case.__name__: case for case in (mean_probabilities, parents, label_everything, train_a_model)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    print("| Case | Intervals that held (%) | By class |")
    with TemporaryDirectory() as folder:
        pool = made_pool(Path(folder), SIZE, SHARES, DISTANCE)
        for name in arguments.cases:
            seeds = range(arguments.runs)
            held = [cases[name](pool, pool.rehearsal(seed), np.random.default_rng(seed)) for seed in seeds]
            by_class = ", ".join(f"{100 * each:.0f}" for each in np.mean(held, axis=0))
            print(f"| {name} | {100 * np.mean(held):.1f} | {by_class} |", flush=True)


if __name__ == "__main__":
    main()
