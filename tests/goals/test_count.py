"""Counting the classes, through the public interface."""

import shutil

import numpy as np
import openpyxl
import pytest

from tests.benchmarks.goals.count_runs import answer_next, covered, half_widths, true_shares
from tests.made_data import BIRDS, bird_rows, read_rows, write_images, write_rows
from tests.rehearsals import KeyedPool, Rehearsal, made_pool
from workbench import WorkbenchError
from workbench.analysis.subsets import breakdowns
from workbench.sampling.census import Census


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    return made_pool(tmp_path_factory.mktemp("clouds"), 400, [0.6, 0.3, 0.1], 5)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return made_pool(tmp_path_factory.mktemp("few"), 50, [0.6, 0.4], 3)


def counting_in(pool, margin=0.06, strategy="random"):
    project = pool.rehearsal(1, strategy)
    project.set_goal("count", margin=margin)
    return project


def draw_count(project):
    return Census.of(project.session).draw_count


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc", "random"])
def test_it_ends_sooner_than_a_plain_sample_with_every_strategy(pool, strategy):
    project = counting_in(pool, strategy=strategy)
    assert project.shares() is None and project.methods() is None
    pool.work(project, 20)
    assert 0 < project.goal_status().progress < 1 and project.goal_status().labels_left > 0
    labels, shares = 20 + len(pool.work(project)), project.shares()
    assert labels < 120 and max(half_widths(shares)) <= 0.06  # a plain sample needs 156
    assert sum(share.estimate for share in shares.values()) == pytest.approx(1)
    assert f"{100 * shares['class b'].estimate:.1f}% are class b" in project.goal_status().text
    assert f"{labels} were drawn at random" in project.methods().text


def test_a_large_pool_starts_with_equal_chances_and_then_follows_the_model(tmp_path):
    pool = made_pool(tmp_path, 50_001, [0.7, 0.3], 3, dimensions=2)
    project = counting_in(pool)
    for item in list(pool.rows)[:20]:
        pool.answer(project, item)
    relative = []
    for left in range(50_001 - 20, 50_001 - 36, -1):
        query = project.next_query()
        relative.append(query.sampling_probability * left)
        pool.answer(project, query.item)
    assert relative[:8] == pytest.approx([1] * 8) and max(relative[8:]) > 1.1
    assert draw_count(project) == 16


def test_an_impossible_margin_is_explained_and_ends_exact(small):
    project = counting_in(small, 0.01)
    assert "less than one of these 50 items" in project.goal_status().text
    assert len(small.work(project)) == 50 and project.next_query() is None
    assert [(s.low, s.estimate, s.high, s.counts) for s in project.shares().values()] == [
        (0.6, 0.6, 0.6, (30, 30, 30)),
        (0.4, 0.4, 0.4, (20, 20, 20)),
    ]


def test_intervals_stay_within_what_the_answers_allow(small):
    project = counting_in(small, 0.01)
    rows = small.work(project, 9)
    while rows.extend(small.work(project, 1)) or len(rows) < 50:
        for seen, share in zip(
            np.bincount(small.truth[rows], minlength=2), project.shares().values(), strict=True
        ):
            assert seen / 50 <= share.low <= share.estimate <= share.high <= (seen + 50 - len(rows)) / 50


def test_wrong_imported_labels_are_checked_and_right_ones_help(pool, tmp_path):
    widths = {}
    for name, given in {"wrong": np.where(pool.truth == 1, 0, pool.truth), "right": pool.truth}.items():
        project = counting_in(pool)
        rows = [{"id": i, "class": project.classes[c]} for i, c in zip(project.items, given, strict=True)]
        project.import_labels(write_rows(tmp_path / f"{name}.csv", rows))
        assert project.shares() is None
        widths[name] = len(pool.work(project))
        np.testing.assert_allclose(
            [s.estimate for s in project.shares().values()], true_shares(pool), atol=0.09
        )
    assert 30 <= widths["right"] < widths["wrong"]


def test_skips_widen_are_asked_once_more_and_are_then_named(small):
    project, asked = counting_in(small, 0.04), []
    shunned = {project.items[row] for row in np.flatnonzero(small.truth == 1)[:10]}
    while query := project.next_query():
        asked.append(query.item)
        project.skip(query.item) if query.item in shunned else small.answer(project, query.item)
    assert len(asked) == 60 and not project.goal_status().reached
    [obstacle] = project.goal_status().obstacles
    assert (obstacle.kind, set(obstacle.items)) == ("skipped", shunned)
    assert "Answer 10 items that you skipped" in project.goal_status().text
    assert all(covered(project.shares(), [0.6, 0.4]))
    project.mark_unusable(shunned)
    assert "Left out as unusable: 10" in project.goal_status().text
    assert [(s.low, s.high, s.items) for s in project.shares().values()] == [
        (0.75, 0.75, 40),
        (0.25, 0.25, 40),
    ]


def test_unusable_items_are_estimated_and_left_out(pool):
    project = counting_in(pool)
    while not project.goal_status().reached:
        item = project.next_query().item
        project.mark_unusable(item) if project.session.row_of(item) % 4 == 0 else pool.answer(project, item)
    usable, shares = np.arange(400) % 4 > 0, project.shares()
    assert all(covered(shares, true_shares(pool, usable))) and "unusable: about" in project.goal_status().text
    for count, share in zip(np.bincount(pool.truth[usable]), shares.values(), strict=True):
        assert share.counts[1] <= count <= share.counts[2] and 260 < share.items < 340


def test_an_undone_answer_is_asked_again_and_changes_nothing(pool):
    project = counting_in(pool)
    for _ in range(26):  # across the start of several rounds
        query = project.next_query()
        pool.answer(project, query.item)
        before = project.shares()
        project.next_query()
        project.undo()
        assert project.next_query() == query
        pool.answer(project, query.item)
        assert project.shares() == before


def test_items_whose_bulk_label_was_undone_come_back(pool):
    project = counting_in(pool)
    project.label(project.items[:200], "class c")
    project.next_query()
    project.undo()
    assert len(pool.work(project)) < 150 and all(covered(project.shares(), true_shares(pool)))


def test_checks_and_audits_count_under_other_goals_and_after_a_switch(pool):
    project = pool.rehearsal(0)
    pool.work(project, 70)
    checks = draw_count(project)
    assert checks >= 10 and all(covered(project.shares(), true_shares(pool)))
    project.set_goal("finish", error=0.1)
    audited = 0
    while not project.goal_status().reached:
        audited += (query := project.next_query()).kind in ("audit", "check")
        pool.answer(project, query.item)
    assert audited and draw_count(project) == checks + audited
    project.set_goal("count", margin=0.01)
    answer_next(pool, project, 5)
    assert draw_count(project) == checks + audited + 5 and all(covered(project.shares(), true_shares(pool)))


def test_a_search_s_likeliest_items_do_not_inflate_its_class(pool):
    project = pool.rehearsal(0, "random")
    project.set_goal("find", class_name="class c", recall=0.9)
    rows = pool.work(project, 50)
    assert np.mean(pool.truth[rows] == 2) > 0.4 and draw_count(project) < 10 and project.shares() is None
    pool.work(project)
    assert draw_count(project) >= 10 and all(covered(project.shares(), true_shares(pool)))
    assert project.shares()["class c"].estimate == pytest.approx(0.1, abs=0.01)


def test_a_corrected_draw_is_counted_as_corrected(pool):
    project, careless = counting_in(pool), counting_in(pool)
    rows = pool.work(project, 39)
    assert pool.work(careless, 39) == rows
    item = project.next_query().item
    assert careless.next_query().item == item
    row = pool.answer(project, item)
    careless.label(item, careless.classes[pool.truth[row] - 1])
    assert careless.shares() != project.shares()
    pool.answer(careless, item)
    assert careless.shares() == project.shares()


def test_duplicates_count_once_each(tmp_path):
    rows = bird_rows(30)
    rows += [row | {"ring": f"{copy + 1}{row['ring']}"} for row in rows[:10] for copy in range(3)]
    data = write_rows(tmp_path / "birds.csv", rows)
    made = Rehearsal.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring", ignore=["species"])
    pool = KeyedPool.of(made, [row["species"] for row in rows])
    for seed in range(1, 9):  # in some, two duplicates head two rounds
        project = pool.rehearsal(seed, "random")
        project.set_goal("count", margin=0.001)
        assert len(pool.work(project)) == 30 == draw_count(project)
        assert [share.counts[0] for share in project.shares().values()] == np.bincount(pool.truth).tolist()


def test_a_count_outlasts_reopening_and_adds_up_in_a_merge(tmp_path):
    pool = made_pool(tmp_path, 300, [0.5, 0.5], 2)
    with pool.project as project:
        project.set_goal("count")
    shutil.copy(project.path, tmp_path / "ben.wbp")
    rows = []
    for path, name in ((tmp_path / "ben.wbp", "ben"), (project.path, "ana")):
        with Rehearsal.open(path, annotator=name) as project:
            rows += pool.work(project, 25)
            before, query = project.shares(), project.next_query()
    with Rehearsal.open(project.path) as project:
        assert (project.shares(), project.next_query()) == (before, query)
        project.merge_from(tmp_path / "ben.wbp")
        assert draw_count(project) == len(set(rows)) > 40
        project.undo()
        assert project.shares() == before


@pytest.mark.parametrize("goal", ["count", "model"])
def test_draws_from_before_new_data_say_nothing_about_it(tmp_path, goal):
    pool = made_pool(tmp_path, 200, [0.5, 0.5], 6)
    with pool.project as project:
        project.strategy = "random"
        project.set_goal(goal)
        answer_next(pool, project, 40)
        project.set_goal("count", margin=0.2)
        assert project.goal_status().reached
        rows = read_rows(project.path.with_suffix(".csv"))
        project.add_data(
            write_rows(tmp_path / "more.csv", [r | {"id": f"new {r['id']}", "x5": 9} for r in rows]),
            new_batch=False,
        )
        assert project.shares() is None and "the data has changed" in project.goal_status().withdrawn
    with Rehearsal.open(project.path) as project:
        assert project.shares() is None


def test_a_class_edit_or_a_cleared_answer_withdraws_the_statement(pool):
    project = counting_in(pool)
    rows = pool.work(project)
    project.edit_class("class a", rename="first")
    assert "are first" in project.goal_status().text
    project.clear(project.items[rows[3]])
    assert "answers" in project.goal_status().withdrawn
    assert pool.work(project) == [rows[3]]
    project.add_class("new")
    assert "classes have changed" in project.goal_status().withdrawn


@pytest.fixture
def sites(tmp_path):
    rows = [row | {"site": ["=A1", "10", "9", " "][n % 4], "n": n} for n, row in enumerate(bird_rows(240))]
    rows[7]["site"] = "alone"
    data = write_rows(tmp_path / "birds.csv", rows)
    options = {"id_column": "ring", "ignore": ["site", "n"], "answer_key": "species"}
    with Rehearsal.create(tmp_path / "p.wbp", data, BIRDS, **options) as project:
        yield KeyedPool.of(project, [row["species"] for row in rows])


def test_groups(sites):
    project = counting_in(sites)
    assert project.shares(by="site") is None
    assert 7 not in sites.work(project, 30)
    groups = project.shares(by="Site")
    assert {name: found["gull"].items for name, found in groups.items()} == {
        "9": 60, "10": 60, "=A1": 60, "alone": 1, "(blank)": 59
    }  # fmt: skip
    assert list(groups)[:2] == ["9", "10"] and half_widths(groups["alone"]) == [0.5] * 3
    offered = breakdowns(project.session.frozen())
    assert "site" in offered and not {"species", "ring", "n"} & set(offered)
    for by, problem in {
        "place": "no column.*site",
        "species": "answer key",
        "n": "240 subsets",
        "subfolder": "no column",
    }.items():
        with pytest.raises(WorkbenchError, match=problem):
            project.shares(by=by)


@pytest.mark.parametrize("key", [None, "subfolders"])
def test_subfolders_are_groups_unless_they_are_the_key(tmp_path, key):
    folder = write_images(tmp_path / "photos", 4)
    with Rehearsal.create(
        tmp_path / "p.wbp", folder, ["red", "blue"], features="classical", answer_key=key
    ) as project:
        for item in project.items:
            project.label(item, "red")
        assert breakdowns(project.session) == ([] if key else ["subfolder"])
        if key:
            with pytest.raises(WorkbenchError, match="answer key"):
                project.shares(by="subfolder")
        else:
            assert list(project.shares(by="subfolder")) == ["blue", "red"]


def test_the_export(sites, tmp_path):
    project = counting_in(sites)
    with pytest.raises(WorkbenchError, match="Too few"):
        project.export(tmp_path / "counts.csv", "counts")
    with pytest.raises(WorkbenchError, match="no subsets"):
        project.export(tmp_path / "counts.csv", by="site")
    sites.work(project, 30)
    assert project.export(tmp_path / "counts.csv", "counts") == 3
    first, share = read_rows(tmp_path / "counts.csv")[0], project.shares()[BIRDS[0]]
    assert [float(cell) for cell in list(first.values())[3:]] == pytest.approx(
        [share.estimate, share.low, share.high, *share.counts, 240], abs=1e-6
    )
    assert project.export(tmp_path / "counts.xlsx", "counts", by="site") == 18
    cell = openpyxl.load_workbook(tmp_path / "counts.xlsx").active["B11"]
    assert (cell.value, cell.data_type) == ("=A1", "s")


def test_the_margin_of_many_classes_is_named_as_a_half_width(tmp_path):
    many = made_pool(tmp_path, 200, [0.2] * 5, 5)
    project = counting_in(many, 0.15)
    many.work(project)
    text = project.goal_status().text
    points = float(text.split("a margin of error of at most ")[1].split()[0])
    assert points - 0.1 < 100 * max(half_widths(project.shares())) <= points and "half the width" in text
