"""The accuracy's statistics, on arrays. In 500 runs, 15% of misses is 3 standard errors from 10% and 20%."""

from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import beta

from workbench.inference.accuracy import (
    Recalibration,
    ShareInterval,
    accuracy_bounds,
    allowing_for_tidying,
    check_weights,
    population_shares,
    recall_bounds,
    share_of,
)

RUNS, POOL = 500, 1000


def miss_rate_and_bias(run):
    """`run` gives an interval and the truth."""
    results = [run(np.random.default_rng(seed)) for seed in range(RUNS)]
    missed = [not found.low <= true <= found.high for found, true in results]
    return np.mean(missed), np.mean([found.estimate - true for found, true in results])


def made_model(random, slope=1.0, intercept=0.0, slips=0.0):
    """Its confidence in each item, and whether it is right."""
    odds = np.abs(random.normal(0, 2.5, POOL))
    return expit(odds), random.random(POOL) < (1 - slips) * expit(slope * odds + intercept)


def recalibrated(confidence, right, checks, left, weights=None):
    weights = np.ones(len(checks)) if weights is None else weights
    fit = Recalibration(right[checks], confidence[checks], weights, np.zeros(len(checks), bool))
    return fit.accuracy(confidence[left], len(left))


@pytest.mark.parametrize("count", [10, 30, 200])
@pytest.mark.parametrize(
    "flaw",
    [{}, {"slope": 0.5}, {"slope": 1.8}, {"intercept": -1.0}, {"slips": 0.15}],
    ids=["calibrated", "too sure", "too modest", "worse throughout", "sure and wrong"],
)
def test_the_interval_covers_however_the_confidence_is_off(flaw, count):
    def run(random):
        confidence, right = made_model(random, **flaw)
        checks, left = np.split(np.arange(POOL), [count])
        return recalibrated(confidence, right, checks, left), right[left].mean()

    missed, bias = miss_rate_and_bias(run)
    assert missed < 0.15 and abs(bias) < 0.6 / count + 0.005


def test_checks_from_before_the_doubtful_items_were_labeled_speak_for_the_easier_rest():
    def run(random, is_plain=False):
        confidence, right = made_model(random)
        checks, left = np.arange(12), 12 + np.flatnonzero(confidence[12:] > 0.8)
        plain = share_of(right[checks], np.ones(12))
        return plain if is_plain else recalibrated(confidence, right, checks, left), right[left].mean()

    missed, bias = miss_rate_and_bias(run)
    assert missed < 0.15 and abs(bias) < 0.02
    assert miss_rate_and_bias(lambda random: run(random, is_plain=True))[1] < -0.08


@pytest.mark.parametrize("misleading", [False, True])
def test_picked_answers_narrow_the_interval_only_where_the_checks_bear_them_out(misleading):
    """Misleading picks are right some 30 points more often than the other items."""
    widths = []

    def run(random):
        confidence, right = made_model(random, intercept=-2.0 * misleading)
        right[30:150] = random.random(120) < confidence[30:150]
        left, weights = np.arange(150, POOL), np.repeat([1.0, 0.0], [30, 120])
        both = [recalibrated(confidence, right, np.arange(n), left, weights[:n]) for n in (150, 30)]
        widths.append([found.high - found.low for found in both])
        return both[0], right[left].mean()

    missed, bias = miss_rate_and_bias(run)
    with_picks, without = np.mean(widths, axis=0)
    assert missed < 0.15 and abs(bias) < (0.07 if misleading else 0.01)
    assert (with_picks < 0.92 * without) != misleading


def test_draws_with_unequal_chances_are_biased_unless_weighted():
    """A part of the pool, where the model is wrong without knowing it, is drawn five times as readily."""

    def run(random, is_weighted=True):
        confidence, right = made_model(random)
        is_favoured = np.arange(POOL) < 200
        right &= ~is_favoured | (random.random(POOL) < 0.4)
        chances = np.where(is_favoured, 5, 1) / 1800
        checks = random.choice(POOL, 100, p=chances)
        weights = check_weights(np.ones(100, bool), chances[checks] * is_weighted)
        return recalibrated(confidence, right, checks, np.arange(POOL), weights), right.mean()

    missed, bias = miss_rate_and_bias(run)
    assert missed < 0.15 and abs(bias) < 0.02
    missed, bias = miss_rate_and_bias(lambda random: run(random, is_weighted=False))
    assert missed > 0.8 and bias < -0.1


@pytest.mark.parametrize("share", [0.1, 0.35])
@pytest.mark.parametrize("right_if_skipped", [0.0, 0.5, 1.0])
def test_the_bounds_cover_whatever_the_model_does_on_skipped_items(right_if_skipped, share):
    def run(random):
        skipped = random.random(POOL) < share
        right = random.random(POOL) < np.where(skipped, right_if_skipped, 0.85)
        missing, weights = skipped[:40], np.ones(40)
        answered = share_of(right[:40][~missing], weights[~missing])
        return accuracy_bounds(answered, missing.mean(), missing, weights), right.mean()

    assert miss_rate_and_bias(run)[0] < 0.1


def test_with_many_checks_the_bounds_are_all_wrong_and_all_right():
    missing = np.arange(10**6) < 300_000
    found = accuracy_bounds(ShareInterval(0.8, 0.8, 0.8), 0.3, missing, np.ones(10**6))
    assert found == pytest.approx((0.71, 0.56, 0.86), abs=0.001)


def test_tidying_lowers_the_estimate_and_the_low_end_only():
    assert allowing_for_tidying(ShareInterval(0.8, 0.7, 0.9), 0.25) == pytest.approx((0.732, 0.564, 0.9))


def test_a_weighted_share_has_the_jeffreys_interval_of_its_effective_size():
    """The mistakes, a fifth of the pool, are drawn four times as readily, and so are half of the draws."""
    wrong = np.arange(20) < 10
    weights = check_weights(np.ones(20, bool), np.where(wrong, 0.004, 0.001))
    size = 12_500**2 / (10 * 250**2 + 10 * 1000**2)
    interval = beta(0.8 * size + 0.5, 0.2 * size + 0.5).interval(0.9)
    assert share_of(~wrong, weights) == pytest.approx((0.8, *interval))


def test_the_interval_reaches_the_ends_when_all_checks_agree():
    assert share_of(np.ones(8, bool), np.ones(8)).high == 1
    assert share_of(np.zeros(8, bool), np.ones(8)).low == 0


def test_a_recall_s_bounds_count_the_missing_checks_against_it_and_for_it():
    place = np.arange(40)
    found = recall_bounds(place < 8, place < 10, place >= 35, np.ones(40))
    assert found == pytest.approx((0.8, beta(8.5, 7.5).ppf(0.05), beta(13.5, 2.5).ppf(0.95)))


def test_the_shares_are_unbiased_although_skipping_drains_the_pool():
    """Every way to draw two checks from six items, after one was skipped, when the checks are skipped too."""
    right, means = np.array([0, 0, 1, 0, 1, 1]), []
    for first, second in permutations(range(1, 6), 2):
        shares = population_shares(np.array([0.0, 1, 1]), np.ones(3, bool), np.full(3, 6))
        assert shares.sum() == pytest.approx(1)
        means.append(shares @ right[[0, first, second]])
    assert np.mean(means) == pytest.approx(right.mean())


def test_twenty_right_checks_of_a_sure_model_rule_out_a_coin_toss_except_on_harder_items():
    confidence = np.r_[np.full(120, 0.999), np.full(100, 0.6)]
    right, checks = np.ones(220, bool), np.arange(20)
    alike, harder = (recalibrated(confidence, right, checks, np.arange(at, at + 100)) for at in (20, 120))
    assert alike.low == pytest.approx(beta.ppf(0.01, 20, 1), abs=0.005) and harder.low < 0.3


@pytest.mark.parametrize("accuracy", [0.75, 0.85, 0.95])
def test_the_interval_covers_for_a_model_that_is_always_sure(accuracy):
    def run(random):
        right = random.random(POOL) < accuracy
        checks, left = np.split(np.arange(POOL), [15])
        return recalibrated(np.full(POOL, 0.999), right, checks, left), right[left].mean()

    assert miss_rate_and_bias(run)[0] < 0.15
