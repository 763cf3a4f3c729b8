"""How often the intervals of differences and regressions hold, and those from the model's classes."""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import statsmodels.api as sm
from scipy.special import expit

from tests.benchmarks.goals.count_runs import LABELS
from tests.benchmarks.goals.count_walk import Walk, sample_of
from tests.benchmarks.goals.pools import load
from tests.rehearsals import KeyedPool, made_pool
from workbench.goals.count import FEWEST_TO_STOP
from workbench.inference.regression import regression
from workbench.inference.shares import shares_from

WINE_MARGIN, GROUP_MARGIN = 0.06, 0.12
WINE_COLUMNS = ("alcohol", "volatile", "sulphates")


def ordinary(outcome, design, is_logistic):
    model = sm.GLM(outcome, design, sm.families.Binomial()) if is_logistic else sm.OLS(outcome * 1.0, design)
    return model.fit(cov_type="HC0")


def held(found, truth):
    """For each slope. A regression that is refused makes no false statement, and is left out."""
    return [] if found is None else [((found.low <= truth) & (truth <= found.high))[1:]]


def wine(runs, data):
    """Whether a red wine's quality is 6 or more. Auto, looking after every answer."""
    pool = load("wine-red", data)
    pool = KeyedPool(pool.project, pool.features, (pool.truth >= 3).astype(int), pool.rows)
    table = pool.project.session.pool
    names = [next(name for name in table.columns if start in name) for start in WINE_COLUMNS]
    design = sm.add_constant(np.array([table.column_cells(name) for name in names], float).T)
    halves = sm.add_constant(1.0 * (design[:, 1] > np.quantile(design[:, 1], 0.75)))
    analyses = {"difference": (halves, False), "linear": (design, False), "logistic": (design, True)}
    truths = {name: ordinary(pool.truth, *each).params for name, each in analyses.items()}
    for seed in range(runs):
        walk, moments = Walk(pool, seed, "auto"), {}
        while len(moments) < 2:
            walk.answer()
            if len(walk.rows) == LABELS:
                moments[f"at {LABELS} answers"] = walk.sample()
            if len(walk.rows) >= FEWEST_TO_STOP and "at the stop" not in moments:
                share = shares_from((sample := walk.sample()).merged())[1]
                if share.high - share.low <= 2 * WINE_MARGIN:
                    moments["at the stop"] = sample
                    yield "share, at the stop", [[share.low <= pool.truth.mean() <= share.high]]
        filled = walk.guesses[max(walk.guesses)].argmax(axis=1)
        filled[walk.rows] = pool.truth[walk.rows]
        for name, (columns, is_logistic) in analyses.items():
            for moment, sample in moments.items():
                for about in ("pool", "population"):
                    found = regression(sample, columns, 1, is_logistic, about == "population")
                    yield f"{name}, {moment}, about the {about}", held(found, truths[name])
            low, high = ordinary(filled, columns, is_logistic).conf_int().T
            yield f"{name}, of the model's classes", [((low <= truths[name]) & (truths[name] <= high))[1:]]


def groups(runs, _):
    """Through a project, whose count aims at three sites."""
    with TemporaryDirectory() as scratch:
        pool = made_pool(Path(scratch), 800, [0.6, 0.4], 2)
        sites, x = (np.array(pool.project.session.pool.column_cells(name)) for name in ("site", "x1"))
        true = {site: pool.truth[sites == site].mean() for site in ("east", "north", "south")}
        slope = ordinary(pool.truth, sm.add_constant(x.astype(float)), True).params[1]
        for seed in range(runs):
            project = pool.rehearsal(seed, "random")
            project.set_goal("count", margin=GROUP_MARGIN, by="site")
            pool.work(project)
            found = [each["class b"] for each in project.shares(by="site").values()]
            gap = project.compare("class b", "site", ("east", "north"), about="pool")
            term = project.regress("class b", "x1", about="pool")["x1"]
            yield (
                "each site's share",
                [[s.low <= t <= s.high for s, t in zip(found, true.values(), strict=True)]],
            )
            yield "difference", [[gap.low <= true["east"] - true["north"] <= gap.high]]
            yield "logistic", [[term.low <= slope <= term.high]]


def population(runs, _):
    """A new pool in each run, with a skewed column and a group of a tenth. The guesses miss the group."""
    random = np.random.default_rng(0)

    def made(size):
        design = np.c_[np.ones(size), random.lognormal(0, 0.7, size), random.random(size) < 0.1]
        odds = design @ [-2.5, 0.8, 0] + 2 * random.normal(size=size)
        return design, (random.random(size) < expit(odds + design[:, 2])).astype(int), expit(1.5 * odds)

    design, classes, _ = made(1_000_000)
    truths = [ordinary(classes, design, is_logistic).params for is_logistic in (False, True)]
    for _ in range(runs):
        for size, draws in ((2000, 200), (400, 200), (200, 200)):
            (design, classes, guesses), left = made(size), size - np.arange(draws, dtype=float)
            sample = sample_of(
                classes, np.arange(draws), 1 / left, left**-2, {0: np.c_[1 - guesses, guesses]}
            )
            sample = sample.settled(np.full(size, size == draws))
            for is_logistic, name in enumerate(("linear", "logistic")):
                found = regression(sample, design, 1, bool(is_logistic), True)
                yield f"{name}, {draws} of {size}", held(found, truths[is_logistic])


def main():
    studies = {study.__name__: study for study in (wine, groups, population)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of public data sets")
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--runs", type=int, default=500)
    options = parser.parse_args()
    for study in options.studies:
        hits = defaultdict(list)
        for name, found in studies[study](options.runs, options.data):
            hits[name] += found
        for name, found in sorted(hits.items()):
            percents = ", ".join(f"{100 * each:.1f}" for each in np.mean(found, axis=0))
            print(f"{study}: {name}: {percents} ({len(found)} runs)", flush=True)


if __name__ == "__main__":
    main()
