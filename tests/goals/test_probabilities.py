"""The goal "probabilities", and the gap between predicted and stated probabilities under any goal."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.made_data import write_rows
from tests.rehearsals import Rehearsal, made_pool
from tests.soft_experts import SoftExpert
from workbench import Project, WorkbenchError
from workbench.inference.gap import distances, mean_bound, summed_mean_bounds


@pytest.fixture(scope="module")
def expert(tmp_path_factory):
    pool = made_pool(tmp_path_factory.mktemp("soft"), 400, [0.5, 0.3, 0.2], 3)
    return SoftExpert.taught_on(pool, noise=0.03)


def started(expert, seed=0, **options):
    project = expert.pool.rehearsal(seed)
    project.set_goal("probabilities", **options)
    return project


def test_the_distance_is_the_probability_that_has_to_move():
    assert distances(np.array([0.7, 0.3]), np.array([0.8, 0.2])) == pytest.approx(0.1)
    assert distances(np.array([1.0, 0, 0]), np.array([0, 0.5, 0.5])) == pytest.approx(1)


@pytest.mark.parametrize("shape", [(0.02, 0.2), (2, 18), (0.5, 0.5)])
def test_the_bound_holds_after_all_draws_at_once_while_the_mean_falls(shape):
    random, runs, draws, risk = np.random.default_rng(0), 1500, 150, 0.1
    shrinking, bets = np.linspace(1, 0.4, draws), np.full(draws, 0.8)
    true = np.cumsum(bets * shrinking * shape[0] / sum(shape))
    drawn = random.beta(*shape, (runs, draws)) * shrinking
    bounds = np.array([summed_mean_bounds(each, np.full(draws, 0.1), bets, risk) for each in drawn])
    assert (bounds < true).any(axis=1).mean() <= risk
    if shape == (2, 18):
        assert (bounds[:, -1].mean() - true[-1]) / bets.sum() < 0.025


def test_the_bound_on_one_mean_is_seldom_false_and_not_far_above_it():
    bounds = np.array([mean_bound(each, 0.05) for each in np.random.default_rng(1).beta(0.3, 3, (1500, 100))])
    assert np.mean(bounds < 1 / 11) <= 0.05
    assert bounds.mean() < 1 / 11 + 0.05


def test_the_exported_file_is_what_the_statement_is_about(expert, tmp_path):
    data = expert.pool.project.session.spec.sources[0].path
    names = expert.pool.project.classes
    with Rehearsal.create(tmp_path / "p.wbp", data, names, id_column="id", goal="probabilities") as project:
        assert project.probability_gap() is None
        answers = expert.work(project)
        status, gap = project.goal_status(), project.probability_gap()
    assert answers < 150
    assert "at most 10 points" in status.text and "say little" not in status.text
    with Project.open(tmp_path / "p.wbp") as project:
        assert (project.goal_status(), project.probability_gap()) == (status, gap)
        project.export(tmp_path / "all.csv", whole_pool=True)
        project.export(tmp_path / "card.html")
    sheet = pd.read_csv(tmp_path / "all.csv").set_index("id").loc[list(expert.pool.rows)]
    exported = sheet[[f"final_p_{name}" for name in names]].to_numpy()
    gaps, by_model = distances(exported, expert.distributions), (sheet["final_source"] == "model").to_numpy()
    assert by_model.sum() == 400 - answers and gaps[~by_model].max() < 1e-3
    assert gap.is_certified and gaps[by_model].mean() <= gap.at_most <= 0.1 * 400 / by_model.sum()
    assert gap.estimate == pytest.approx(gaps[by_model].mean(), abs=0.025)
    assert (sheet["final_class"] == np.array(names)[exported.argmax(axis=1)])[by_model].all()
    assert "frozen before its draw" in (tmp_path / "card.html").read_text()


def test_a_gap_below_the_experts_own_noise_is_met_by_answering_most_items(expert):
    project = started(expert, gap=0.015)
    assert expert.work(project) > 250
    assert expert.gaps(project).mean() <= 0.015


def test_taking_a_draw_back_withdraws_the_statement_and_asks_again(expert):
    project = started(expert, 1)
    expert.work(project)
    last = project.session.log.queries[-1]
    project.undo()
    assert project.goal_status().withdrawn
    assert project.next_query().item == project.session.items[last.item].id


def test_moving_the_slider_to_the_prediction_afterwards_proves_nothing(expert):
    project = started(expert, 2, gap=0.02)
    while project.next_query().kind != "audit" or len(project.session.log.queries) < 30:
        project.set_goal("probabilities", gap=0.1)
        expert.answer(project, project.next_query().item)
    item = project.next_query().item
    row = expert.pool.rows[item]
    project.label(item, project.classes[expert.classes[row]], 0.34)
    before = project.goal_status().text
    project.label(item, project.classes[expert.classes[row]], expert.sureness[row], prediction_visible=True)
    bounds = (
        float(re.search(r"at most (\S+) points so far", t)[1]) for t in (before, project.goal_status().text)
    )
    assert next(bounds) <= next(bounds)


def test_skipping_the_items_that_are_far_off_does_not_make_a_false_statement(expert):
    """A quarter of the answers are unlike any prediction, and are skipped when first asked about."""
    random = np.random.default_rng(0)
    is_odd = random.random(400) < 0.25
    odd = SoftExpert(expert.pool, (expert.classes + is_odd) % 3, np.where(is_odd, 1, expert.sureness))
    project, skipped = started(odd, gap=0.15), set()
    while not project.goal_status().reached:
        if is_odd[expert.pool.rows[item := project.next_query().item]] and item not in skipped:
            project.skip(item)
            skipped.add(item)
        else:
            odd.answer(project, item)
    assert odd.gaps(project).mean() <= 0.15


def test_imported_labels_are_audited_as_they_would_be_exported(expert, tmp_path):
    project = started(expert, gap=0.15)
    names = np.array(project.classes)[expert.classes]
    rows = [{"id": item, "class": name} for item, name in zip(project.items, names, strict=True)]
    project.import_labels(write_rows(tmp_path / "hard.csv", rows))
    assert expert.gaps(project).mean() > 0.15
    model = project.model()
    project.fixed_model = lambda: model
    expert.work(project)
    assert expert.gaps(project).mean() <= 0.15


@pytest.mark.parametrize(("goal", "strategy"), [("model", "random"), ("count", "auto"), ("model", "fsal")])
def test_the_gap_is_estimated_under_other_goals(expert, goal, strategy):
    project = expert.pool.rehearsal(3, strategy)
    project.set_goal(goal)
    expert.work(project, 110)
    gap, true = project.probability_gap(), expert.gaps(project)[project.session.available()].mean()
    assert not gap.is_certified and true <= gap.at_most < 0.5
    assert gap.estimate == pytest.approx(true, abs=0.025)


def test_a_person_who_only_says_100_percent_is_told(expert, tmp_path):
    project = started(expert)
    expert.pool.work(project, 12)
    assert "say little" in project.goal_status().text
    project.set_goal("model")
    project.export(tmp_path / "card.html")
    assert "say little" in (tmp_path / "card.html").read_text()


def test_an_impossible_gap_is_refused(expert):
    with pytest.raises(WorkbenchError, match=r"gap is a share from 0\.001 to 0\.5"):
        started(expert, gap=10)
