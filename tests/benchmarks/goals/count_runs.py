"""Counts that are carried to their end, for the benchmark and the quick tests."""

import shutil
from typing import NamedTuple

import numpy as np

from tests.benchmarks.goals.count_walk import Walk
from tests.rehearsals import Rehearsal, made_pool
from workbench.goals.count import FEWEST_TO_STOP
from workbench.inference.shares import shares_from

LABELS = 200
# The size, the shares, the distance between the classes, and the margin asked for.
MADE = {
    "easy": (800, [0.5, 0.3, 0.2], 5.5, 0.02),
    "hard": (800, [0.5, 0.3, 0.2], 2, 0.055),
    "1% class": (1500, [0.99, 0.01], 2.5, 0.018),
    "useless model": (800, [0.7, 0.3], 0, 0.06),
    "overconfident": (1500, [0.6, 0.4], 7, 0.025),
}


def made(name, folder):
    """The pool, and its margin."""
    size, shares, distance, margin = MADE[name]
    pool = made_pool(folder, size, shares, distance)
    if name == "overconfident":  # 1.5% of the items are not what they plainly look like, all in one way
        pool.truth[np.flatnonzero(pool.truth == 0)[: size * 3 // 200]] = 1
    return pool, margin


def made_for_two(folder):
    return made_pool(folder, 300, [0.5, 0.3, 0.2], 3), 0.11


def true_shares(pool, rows=slice(None)):
    return np.bincount(pool.truth[rows], minlength=pool.truth.max() + 1) / len(pool.truth[rows])


def covered(shares, truth):
    return [s.low - 1e-9 <= share <= s.high + 1e-9 for s, share in zip(shares.values(), truth, strict=True)]


def half_widths(shares):
    return [(share.high - share.low) / 2 for share in shares.values()]


def answer_next(pool, project, count):
    for _ in range(count):
        pool.answer(project, project.next_query().item)


def plain_half_width(pool, labels=LABELS):
    """Of a plain random sample without replacement, from the true shares, as a mean over the classes."""
    truth, size = true_shares(pool), len(pool.truth)
    return np.mean(1.96 * np.sqrt(truth * (1 - truth) / labels * (size - labels) / (size - 1)))


class Outcome(NamedTuple):
    half_width: float  # at the fixed number of labels, like the next two
    held: list[bool]
    held_by_site: list[bool]
    held_at_stop: list[bool]
    labels_to_stop: int


def walk(pool, margin, seed, strategy="random", labels=LABELS):
    """Looks after every answer, and notes the intervals at `labels` and at the first chance to stop."""
    table = pool.project.session.pool
    cells = np.array(table.column_cells("site") if "site" in table.columns else [])
    sites = [cells == site for site in sorted(set(cells))]
    run, fixed, stop = Walk(pool, seed, strategy), None, None

    def shares(site=None):
        return dict(enumerate(shares_from(run.sample(site).merged())))

    def held(site=None):
        return covered(shares(site), true_shares(pool, slice(None) if site is None else site))

    while fixed is None or stop is None:
        run.answer()
        done = len(run.rows)
        if done == labels:
            by_site = [hit for site in sites for hit in held(site)]
            fixed = np.mean(half_widths(shares())), held(), by_site
        if stop is None and done >= FEWEST_TO_STOP and max(half_widths(shares())) <= margin:
            stop = held(), done
    return Outcome(*fixed, *stop)


def disturbed_run(pool, margin, seed, folder):
    """Two people work apart, then one merges and finishes. Their skips, picks and undos follow the class."""
    random, paths = np.random.default_rng(seed), [folder / f"{name}-{seed}.wbp" for name in ("ana", "ben")]
    first = pool.rehearsal(seed, "random")
    first.set_goal("count", margin=margin)
    first.session.store.save_as(paths[0])
    shutil.copy(paths[0], paths[1])
    skipped = set()

    def opened(path):
        project = Rehearsal.open(path, annotator=path.name[:3])
        project.share_features(pool.features)
        return project

    def step(project):
        item, luck = project.next_query().item, random.random()
        row = project.session.row_of(item)
        if luck < 0.08 and pool.truth[row] == 1 and row not in skipped:
            skipped.add(row)
            project.skip(item)
        elif luck > 0.92:
            pool.answer(project, project.session.pool.ids[random.choice(np.flatnonzero(pool.truth == 2))])
        elif luck > 0.82 and pool.truth[row] == 0:
            project.label(item, project.classes[1])
            project.undo()
        else:
            pool.answer(project, item)

    for path in paths:
        with opened(path) as project:
            for _ in range(15):
                step(project)
    with opened(paths[0]) as project:
        project.merge_from(paths[1])
        while not project.goal_status().reached:
            step(project)
        return project.shares()
