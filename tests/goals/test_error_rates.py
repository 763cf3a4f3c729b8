"""The statistics on plain arrays, with enough runs to tell a risk of 5% from one of 10%."""

import numpy as np
import pytest
from scipy.stats import binom

from tests.benchmarks.goals.count_walk import sample_of
from workbench.inference.betting import audit_wealth, error_bets
from workbench.inference.recall import allowed_misses, recall_bets, stake_for
from workbench.inference.shares import shares_from
from workbench.inference.sums import weighted_sums

RUNS, RISK = 1500, 0.05
MOST_FALSE = binom.ppf(0.995, RUNS, RISK)  # 98, where a risk of 10% gives about 150


def test_these_runs_would_catch_twice_the_risk():
    assert binom.cdf(MOST_FALSE, RUNS, 2 * RISK) < 1e-5


def is_ever_misled(is_hit, is_skipped, is_false_after, allowed_after, bets):
    """Draws in this order, and looks at the test after every draw.

    Between two hits or skips the wealth so far stands, so one look at each run's end finds any stop.
    """
    size = len(is_hit)
    for count in np.r_[np.flatnonzero(is_hit | is_skipped), size]:
        hits, drawn = (is_hit & ~is_skipped)[:count], np.arange(count)
        if not is_false_after(hits.sum()):
            return False
        wealth = audit_wealth(
            size, drawn, drawn, hits, hits, is_skipped[:count], allowed_after(hits.sum()), bets(count, hits)
        )
        if wealth.max(initial=0) >= -np.log(RISK):
            return True
    return False


@pytest.mark.parametrize(("errors", "skipped_share"), [(11, 0), (13, 0), (12, 0.3)])
def test_an_audit_of_too_many_errors_passes_at_most_as_often_as_its_risk(errors, skipped_share):
    """Of 200 classes 10 may be wrong. An error that is found is put right, unless the person skips it."""
    random, misled = np.random.default_rng(0), 0
    for _ in range(RUNS):
        is_wrong = random.permutation(200) < errors
        is_skipped = is_wrong & (random.random(200) < skipped_share)

        def bets(count, _, is_wrong=is_wrong):
            return error_bets(200, np.arange(count), np.arange(count), is_wrong[:count], 10, expected=1.0)

        misled += is_ever_misled(is_wrong, is_skipped, lambda found: errors - found > 10, lambda _: 10, bets)
    assert 5 < misled <= MOST_FALSE


@pytest.mark.parametrize(("missing", "skipped_share"), [(6, 0), (8, 0), (7, 0.4)])
def test_a_search_with_too_many_misses_stops_at_most_as_often_as_its_risk(missing, skipped_share):
    random, misled, found = np.random.default_rng(0), 0, 100
    stake = stake_for(allowed_misses(found, 0.95))
    for _ in range(RUNS):
        is_find = random.permutation(300) < missing
        misled += is_ever_misled(
            is_find,
            is_find & (random.random(300) < skipped_share),
            lambda more: found + more < 0.95 * (found + missing),
            lambda more: allowed_misses(found + more, 0.95),
            lambda count, hits: recall_bets(count, found + hits.sum(), 0.95, stake),
        )
    assert 5 < misled <= MOST_FALSE


def drawn_sample(random, classes, guesses, draws):
    """Without replacement, with chances that favour the doubtful items."""
    size = len(guesses)
    weights = 1 + 3 * (1 - guesses.max(axis=1))
    order = np.argsort(random.exponential(size=size) / weights)[:draws]
    chances = weights[order] / (weights.sum() - np.cumsum(weights[order]) + weights[order])
    return sample_of(classes, order, chances, (size - np.arange(draws)) ** -2.0, {0: guesses}).merged()


@pytest.mark.parametrize("right", [0.95, 0.6, 0.15], ids=["good guesses", "poor guesses", "useless guesses"])
def test_the_shares_are_unbiased_and_covered_one_by_one_and_together(right):
    random = np.random.default_rng(0)
    classes = random.choice(7, 2000, p=[0.35, 0.25, 0.15, 0.1, 0.08, 0.05, 0.02])
    guessed = np.where(random.random(2000) < right, classes, random.integers(7, size=2000))
    sure = random.uniform(0.5, 1, (2000, 1))
    guesses, truth = sure * np.eye(7)[guessed] + (1 - sure) / 7, np.bincount(classes) / 2000
    samples = [drawn_sample(random, classes, guesses, 200) for _ in range(RUNS)]

    def misses(jointly):
        ends = np.array([[(s.low, s.high) for s in shares_from(sample, jointly)] for sample in samples])
        return (ends[..., 0] > truth) | (ends[..., 1] < truth)

    means = np.array([weighted_sums(sample).estimates[:7] for sample in samples]) / 2000
    assert np.all(np.abs(means.mean(axis=0) - truth) < 4 * means.std(axis=0) / RUNS**0.5)
    assert misses(False).sum(axis=0).max() <= MOST_FALSE and misses(True).any(axis=1).sum() <= MOST_FALSE
