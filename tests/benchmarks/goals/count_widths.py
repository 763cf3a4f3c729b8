"""The intervals of "Count the classes" at 200 labels, against a plain random sample and ppi-python."""

import argparse

import numpy as np
from ppi_py import ppi_mean_ci

from tests.benchmarks.goals.count_runs import (
    LABELS,
    answer_next,
    covered,
    half_widths,
    plain_half_width,
    true_shares,
)
from tests.benchmarks.goals.pools import DEVELOPMENT, HELD_OUT, load


def ours(pool, seed):
    project = pool.rehearsal(seed)
    project.set_goal("count")
    answer_next(pool, project, LABELS)
    return project.shares()


def theirs(pool, seed):
    """(classes, 2) From random labels and Auto's guesses. Held out, every label both trains and corrects."""
    project, rows = pool.rehearsal(seed), np.random.default_rng(seed).permutation(len(pool.truth))
    for row in rows[:LABELS]:
        pool.answer(project, project.session.pool.ids[row])
    model = project.model()
    answers = np.eye(len(project.classes))[model.training_set.classes]
    columns = zip(answers.T, model.held_out_probabilities().T, model.predict(rows[LABELS:])[1].T, strict=True)
    return np.reshape([ppi_mean_ci(*each, alpha=0.05) for each in columns], (-1, 2)).clip(0, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of public data sets")
    parser.add_argument("pools", nargs="*", default=[*DEVELOPMENT, *HELD_OUT])
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    print("| Pool | Items | Classes | Ours | Held | Plain sample | Worth | ppi-python | Held |")
    seeds, worths = range(100, 100 + options.runs), []
    for name in options.pools:
        pool = load(name, options.data)
        truth, plain = true_shares(pool), plain_half_width(pool)
        runs, peer = [ours(pool, seed) for seed in seeds], np.array([theirs(pool, seed) for seed in seeds])
        half, held = np.mean([half_widths(each) for each in runs]), [covered(each, truth) for each in runs]
        worths.append((plain / half) ** 2)
        peer_held = np.mean((peer[..., 0] <= truth) & (truth <= peer[..., 1]))
        print(
            f"| {name} | {len(pool.truth):,} | {len(truth)} | {100 * half:.2f} | {np.mean(held):.0%} | "
            f"{100 * plain:.2f} | {worths[-1]:.1f} | {50 * np.diff(peer).mean():.2f} | {peer_held:.0%} |",
            flush=True,
        )
    print(f"Worth, as a geometric mean: {np.exp(np.mean(np.log(worths))):.2f}")


if __name__ == "__main__":
    main()
