"""What suggestions save under each goal, beside the peers, and what poor ones cost.

Only misinfo has a real model's guesses. The other sources are simulated.
"""

import argparse
import csv
import os
from pathlib import Path

import numpy as np
from scipy.special import softmax

from tests.benchmarks.goals import pools
from tests.benchmarks.goals.count_runs import (
    LABELS,
    answer_next,
    covered,
    half_widths,
    plain_half_width,
    true_shares,
)
from tests.finishing import wrong_share
from tests.made_data import write_rows


def with_source(pool, kind, seed):
    """A project with such a source, and the class that it suggests for each row.

    A good one is calibrated, and right about 4 times in 5. A misleading one is the same with its classes
    rotated. A useless one names any class, with a confidence of 99%.
    """
    project, count = pool.rehearsal(seed), len(pool.project.classes)
    if kind == "none":
        return project, None
    if kind == "gpt4o":
        with (Path(os.environ["WORKBENCH_DATA"]) / "suggestions/misinfo.csv").open(encoding="utf-8") as file:
            said = [(row["gpt4o"], row["confidence"]) for row in csv.DictReader(file)]
    else:
        lead = {2: 1.2, 3: 1.6, 4: 1.9}.get(count, 2.3) * (kind != "useless")
        shown = (pool.truth + (kind == "misleading")) % count
        noise = np.random.default_rng([seed, 1]).normal(size=(len(shown), count))
        scores = noise + lead * np.eye(count)[shown]
        sure = softmax(lead * scores, axis=1).max(axis=1) if lead else np.full(len(shown), 0.99)
        said = list(zip(np.array(project.classes)[scores.argmax(axis=1)], sure.round(3), strict=True))
    rows = [
        {"item": item, "class": name, "confidence": p}
        for item, (name, p) in zip(project.items, said, strict=True)
    ]
    project.import_suggestions(write_rows(project.path.with_name("said.csv"), rows), id_column="item")
    return project, np.array([project.classes.index(name) for name, _ in said])


def accuracy_holds(pool, project, guesses):
    """Whether the intervals hold: the accuracy's, and then each recall's."""
    if guesses is None or (found := project.suggestion_accuracy()) is None:
        return []
    right = guesses == pool.truth
    truths = [right.mean(), *(right[pool.truth == index].mean() for index in range(len(found.recalls)))]
    pairs = zip([found, *found.recalls], truths, strict=True)
    return [each.low - 1e-9 <= true <= each.high + 1e-9 for each, true in pairs if each.low is not None]


def finish(pool, project, seed):
    project.set_goal("finish", error=0.05)
    return {"answers": len(pool.work(project))}, [wrong_share(pool, project) <= 0.05]


def find(pool, project, seed):
    project.set_goal("find", class_name="relevant")
    rows, is_sought = pool.work(project), pool.truth == project.classes.index("relevant")
    found = np.cumsum(is_sought[rows]) / is_sought.sum()
    return {"answers": len(rows), "to find 90%": 1 + found.searchsorted(0.9)}, [found[-1] >= 0.95]


def count(pool, project, seed):
    project.set_goal("count", margin=0.03)
    return {"answers": len(pool.work(project))}, covered(project.shares(), true_shares(pool))


def width(pool, project, seed):
    project.set_goal("count")
    answer_next(pool, project, LABELS)
    halves = {"ours": np.mean(half_widths(project.shares())), "plain sample": plain_half_width(pool)}
    return {name: 100 * half for name, half in halves.items()}, covered(project.shares(), true_shares(pool))


def peer(pool, project, seed):
    """PPI++ on random answers: with the source's own guesses, and with our blend's held-out ones."""
    from ppi_py import ppi_mean_ci

    known, rest = np.split(np.random.default_rng(seed).permutation(len(pool.truth)), [LABELS])
    for row in known:
        pool.answer(project, project.items[row])
    model, truth, halves, held = project.model(), true_shares(pool), {}, []
    ways = {"blend": (model.held_out_probabilities(), model.predict(rest)[1])}
    for source in project.session.suggested():
        ways["source"] = source.probabilities(model.taught_rows), source.probabilities(rest)
    answers = np.eye(len(truth))[model.training_set.classes]
    for name, guesses in ways.items():
        ends = [
            ppi_mean_ci(*columns, alpha=0.05)
            for columns in zip(answers.T, *(g.T for g in guesses), strict=True)
        ]
        low, high = np.reshape(ends, (-1, 2)).clip(0, 1).T
        halves[name] = 50 * np.mean(high - low)
        held = held or list((low <= truth) & (truth <= high))
    return halves, held


def main():
    goals = {goal.__name__: goal for goal in (finish, find, count, width, peer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goal", choices=goals)
    parser.add_argument("pools", nargs="+")
    parser.add_argument("--sources", nargs="+", default=["none", "good", "useless", "misleading"])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.pools:
        pool = pools.load(name, os.environ["WORKBENCH_DATA"])
        for kind in arguments.sources:
            figures, held, of_source = [], [], []
            for seed in range(100, 100 + arguments.seeds):
                project, guesses = with_source(pool, kind, seed)
                found, holds = goals[arguments.goal](pool, project, seed)
                figures.append(found)
                held += holds
                of_source += accuracy_holds(pool, project, guesses)
            columns = {title: np.array([each[title] for each in figures]) for title in figures[0]}
            means = (f"{t} {c.mean():.4g} ± {c.std(ddof=1) / len(c) ** 0.5:.2g}" for t, c in columns.items())
            tallies = f"held {sum(held)} of {len(held)}", f"source's {sum(of_source)} of {len(of_source)}"
            print(name, kind, *means, *tallies, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
