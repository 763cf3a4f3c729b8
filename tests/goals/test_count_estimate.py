"""The count's arithmetic, against plain references, and its coverage."""

import numpy as np
import pytest
from scipy import stats

from tests.benchmarks.goals import count_runs
from tests.benchmarks.goals.count_runs import covered, true_shares
from tests.benchmarks.goals.count_walk import Walk
from tests.rehearsals import made_pool
from workbench.inference.guesses import Guesses, credence
from workbench.inference.shares import shares_from
from workbench.inference.sums import Sample
from workbench.sampling.census import Census
from workbench.sampling.rounds import rounds_in_force


def dense(planes, row, count):
    guess, named = np.zeros(count), []
    for name in (name for name in planes if name.startswith("classes")):
        named.append(planes[name][row])
        guess[named[-1]] = planes[name.replace("classes", "sure")][row] / 255
    guess[[c for c in range(count) if c not in named]] = (1 - guess.sum()) / (count - len(named))
    return guess


@pytest.mark.parametrize("picks", [False, True], ids=["draws alone", "with picks"])
def test_each_draw_s_chance_and_estimate_are_those_of_a_walk_over_the_pool(tmp_path, picks):
    """A draw goes by its own guesses, and by the last that were frozen before anything was picked by hand."""
    pool = made_pool(tmp_path, 120, [0.3, 0.2, 0.2, 0.1, 0.1, 0.1], 4)
    project, answers, known, steps = pool.rehearsal(0, "fsal"), np.eye(6)[pool.truth], set(), []
    workspace, group, picked, guesses = project.session, np.arange(120) % 3 == 0, 0, {}
    known |= {pool.answer(project, item) for item in project.items[:12]}
    project.set_goal("count")
    for step in range(40):
        query = project.next_query()
        round_, row = rounds_in_force(workspace)[-1], workspace.row_of(query.item)
        planes, waiting = round_.planes, [r for r in range(120) if r not in known]
        chance = planes["weights"][row] / sum(int(planes["weights"][r]) for r in waiting)
        assert (query.sampling_probability, query.kind) == (pytest.approx(chance), "sample")
        if not steps or round_ is not steps[-1][0]:
            guesses[stretch := picked] = own = np.array([dense(planes, r, 6) for r in range(120)])
        steps.append((round_, stretch, row, own, chance, waiting))
        if picks and step % 17 == 3:  # while the question waits
            known.add(pool.answer(project, project.items[next(r for r in waiting if r != row)]))
            picked += 1
        known.add(pool.answer(project, query.item))
    census = Census.of(workspace)
    items = census.sample_by(np.arange(120), 120)
    assert sorted(items.units) == sorted(step[2] for step in steps) and len(census.draws) > 3
    assert len(guesses) == (4 if picks else 1)
    weights, expected, parts = dict(zip(items.units, items.weights, strict=True)), 0, 0
    for _, stretch, row, own, chance, waiting in steps:
        terms = answers.copy()
        terms[waiting] = (own + guesses[stretch])[waiting] / 2
        terms[row] += (answers[row] - terms[row]) / chance
        expected, parts = expected + weights[row] * chance * terms, parts + weights[row] * chance
    assert parts == pytest.approx(1)
    grouped = census.sample_by(group.astype(int), 2).split()[1]
    for sample, rows in [(census.sample, slice(None)), (grouped, group), (items.merged(), slice(None))]:
        total = sample.filled[0] + sample.weights @ sample.errors
        np.testing.assert_allclose(total[:6], expected[rows].sum(axis=0), atol=1e-8)


def test_random_checks_alone_give_a_plain_sample_s_mean_and_interval(tmp_path):
    pool = made_pool(tmp_path, 600, [0.6, 0.4], 0)
    project = pool.rehearsal(0, "random")
    share, found = pool.truth[pool.work(project, 150)].mean(), project.shares()["class b"]
    assert found.estimate == pytest.approx(share, abs=1e-3)
    assert found.high - found.low == pytest.approx(3.92 * (share * (1 - share) / 150 * 0.75) ** 0.5, rel=0.04)


@pytest.mark.parametrize("draws", [50, 200, 1000])
def test_a_plain_sample_s_exact_coverage_at_any_share(draws):
    def interval(hits):
        errors, known = np.eye(4)[(np.arange(draws) >= hits).astype(int)], np.array([[0, 0, 0, 1e9]])
        sample = Sample(
            known, 0 * known, np.array([1e9]), np.zeros(draws, int), np.full(draws, 1e9 / draws), errors
        )
        return (found := shares_from(sample)[0]).low, found.high

    low, high = np.array([interval(hits) for hits in range(draws + 1)]).T
    for share in np.geomspace(0.001, 0.5, 300):
        holds = np.flatnonzero((low <= share) & (share <= high))
        assert stats.binom.pmf(holds, draws, share).sum() >= 0.92, share


def test_frozen_guesses_add_up_and_stay_close():
    probabilities = np.random.default_rng(0).dirichlet(np.full(5, 0.3), 50)
    for depth in (1, 2, 4):
        thawed = Guesses.of(probabilities, depth).sums(np.arange(50), np.arange(50), 50)
        np.testing.assert_allclose(thawed.sum(axis=1), 1)
    np.testing.assert_allclose(thawed, probabilities, atol=0.04)


def test_a_model_is_believed_as_far_as_the_labels_bear_it_out():
    random = np.random.default_rng(0)
    classes = random.integers(3, size=400)
    assert credence(np.eye(3)[classes], np.eye(3)[classes])[0] > 0.95
    assert credence(np.eye(3)[random.permutation(classes)], np.eye(3)[classes])[0] < 0.1


def test_the_benchmark_s_walk_gives_a_project_s_intervals(tmp_path):
    pool = made_pool(tmp_path, 300, [0.5, 0.3, 0.2], 3)
    project = pool.rehearsal(0, "random")
    project.set_goal("count", margin=0.07)
    north = np.array(project.session.pool.column_cells("site")) == "north"
    walk = Walk(pool, 0, "random")
    for row in pool.work(project):
        walk.answer(row)
    assert len(walk.rows) > 50
    for group, shares in [(None, project.shares()), (north, project.shares(by="site")["north"])]:
        ends = [
            [(s.low, s.high) for s in found] for found in (shares.values(), shares_from(walk.sample(group)))
        ]
        np.testing.assert_allclose(*ends, atol=1e-6)


@pytest.mark.parametrize("name", ["easy", "1% class", "useless model"])
def test_the_intervals_hold_when_stopping_at_once(tmp_path, name):
    pool, margin = count_runs.made(name, tmp_path)
    assert (
        np.mean([count_runs.walk(pool, 2 * margin, seed, labels=30).held_at_stop for seed in range(30)])
        >= 0.85
    )


def test_the_intervals_hold_with_skips_undos_picks_reopening_and_merging(tmp_path):
    pool, margin = count_runs.made_for_two(tmp_path)
    ends = [count_runs.disturbed_run(pool, margin, seed, tmp_path) for seed in range(4)]
    assert np.mean([covered(shares, true_shares(pool)) for shares in ends]) >= 0.8
