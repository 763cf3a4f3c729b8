import shutil

import numpy as np
import pytest
from scipy.stats import binom

from tests.goals.searches import RARE, WALKED, is_misled, rare_pool, walk, walked
from tests.made_data import read_rows, write_images, write_rows
from tests.rehearsals import KeyedPool, Rehearsal
from workbench import Project, WorkbenchError
from workbench.goals.registry import goal_of

GOAL = {"class_name": "rare", "recall": 0.8}


@pytest.fixture(scope="module")
def easy(tmp_path_factory):
    return rare_pool(tmp_path_factory.mktemp("easy"), 300, 20, 8)


@pytest.fixture
def search(easy):
    return begun(easy, easy.rehearsal(0))


@pytest.fixture
def on_disk(tmp_path):
    pool = rare_pool(tmp_path, 300, 20, 8)
    return pool, begun(pool, pool.project)


def begun(pool, project):
    project.set_goal("find", **GOAL)
    pool.answer(project, "item-19")
    return project


def until_drawn(pool, project):
    while (query := project.next_query()).kind != "audit":
        pool.answer(project, query.item)
    return query.item


def test_the_likeliest_come_first_and_random_draws_end_the_search(easy, search):
    assert search.goal_status().finds.remaining is None
    rows = easy.work(search)
    status = search.goal_status()
    assert easy.truth[rows[:22]].sum() == 18
    assert len(rows) < 170
    assert status.text.startswith(
        "With 95% confidence, at least 80% of the “rare” items have been found: "
        "20 found, and at most 5 missed"
    )
    assert status.finds.found_at == (1, *np.flatnonzero(easy.truth[rows] == RARE) + 2)
    assert (status.finds.read, status.finds.remaining, status.finds.at_most) == (len(rows) + 1, 0, 5)
    methods = search.methods()
    assert f"Of 300 items, {len(rows) + 1} were screened" in methods.text
    assert all(reference.split(",")[0] in methods.text for reference in methods.references)
    assert len(methods.references) == 2


def test_the_forecast_is_near_once_the_draws_begin(easy, search):
    until_drawn(easy, search)
    assert search.methods() is None
    assert search.goal_status().labels_left == pytest.approx(len(easy.work(search)), rel=0.25)


def test_an_unruly_person_misses_a_hidden_cluster_no_more_often_than_stated(tmp_path):
    pool, runs = rare_pool(tmp_path, 80, 16, 8, hidden=5), 20
    misled = sum(is_misled(pool, seed, 0.7, 0.8, "item-15", is_unruly=True) for seed in range(runs))
    assert 0 < misled <= binom.ppf(0.99, runs, 0.2)


def test_a_walk_on_plain_arrays_reads_and_stops_as_a_project_does(tmp_path):
    pool = rare_pool(tmp_path, 150, 24, 8, hidden=6)
    project = pool.rehearsal(0)
    project.set_goal("find", **GOAL)
    rows = [pool.answer(project, "item-23"), *pool.work(project)]
    search = goal_of(project.session).search(project.session)
    drawn = search.audit.draws.drawn_rows
    assert pool.truth[drawn].any()
    likely = [row for row in rows if row not in drawn]
    assert walk(pool.truth == RARE, likely, search.round.order, 0.8, 0.95) == rows


@pytest.mark.parametrize("kind", WALKED)
def test_the_statement_is_false_no_more_often_than_it_says(kind):
    recalls, _ = np.transpose([walked(kind, seed, size=1000) for seed in range(40)])
    assert np.sum(recalls < 0.95) <= binom.ppf(0.99, 40, 0.05)


def test_it_starts_from_no_example(easy):
    project = easy.rehearsal(1)
    project.set_goal("find", **GOAL)
    assert project.goal_status().text.startswith("No “rare” yet")
    assert easy.truth[easy.work(project, 45)].sum() == 20


def test_words_start_a_search_and_a_pair_of_words_tells_the_class(tmp_path):
    random = np.random.default_rng(0)
    fillers = [" ".join(f"w{n}x" for n in random.integers(400, size=12)) for _ in range(150)]
    phrases = ["the guinea pig survived"] * 10 + ["pig the survived guinea"] * 30 + ["a rat was fed"] * 110
    texts = [f"{filler} {phrase}." for filler, phrase in zip(fillers, phrases, strict=True)]
    texts[3] += " A Zebra too."
    data = write_rows(tmp_path / "texts.csv", [{"abstract": text} for text in texts])
    goal = {"name": "find", "class_name": "rare", "words": "ZEBRA, quagga"}
    with Rehearsal.create(
        tmp_path / "t.wbp", data, ["usual", "rare"], features="tfidf", goal=goal
    ) as project:
        pool = KeyedPool.of(project, ["rare"] * 10 + ["usual"] * 140)
        assert "No item contains “quagga”." in project.goal_status().text
        rows = pool.work(project, 20)
        assert rows[0] == 3
        assert pool.truth[rows].sum() == 10


def test_it_ranks_images(tmp_path):
    folder = write_images(tmp_path / "photos", 24)
    with Rehearsal.create(tmp_path / "p.wbp", folder, ["red", "blue"], features="classical") as project:
        pool = KeyedPool.of(project, [item.split("/")[0] for item in project.items])
        project.set_goal("find", class_name="blue")
        pool.answer(project, project.items[0])
        assert pool.truth[pool.work(project, 8)].sum() >= 7


@pytest.mark.parametrize(("recall", "why"), [(1, "all items have to be read"), (0.99, "fewer than 99 finds")])
def test_an_impossible_target_is_explained_and_all_are_read(tmp_path, recall, why):
    pool = rare_pool(tmp_path, 50, 5, 8)
    project = pool.rehearsal(0)
    project.set_goal("find", class_name="rare", recall=recall)
    pool.work(project, 40)
    assert why in project.goal_status().text
    assert project.goal_status().labels_left == len(pool.work(project)) == 10
    assert project.goal_status().text.startswith("Every item has been read, and all 5")


def test_a_skipped_draw_comes_back_and_stands_in_the_way_if_skipped_again(easy, search):
    search.skip(skipped := until_drawn(easy, search))
    while (item := search.next_query().item) != skipped:
        easy.answer(search, item)
        assert not search.goal_status().reached
    search.skip(skipped)
    status = search.goal_status()
    assert not status.reached and [(each.kind, each.items) for each in status.obstacles] == [
        ("skipped", (skipped,))
    ]
    easy.answer(search, skipped)
    assert search.goal_status().reached


def test_a_skipped_likely_item_comes_back_before_the_draws(easy, search):
    search.skip(skipped := search.next_query().item)
    until_drawn(easy, search)
    assert search.status(skipped) == "labeled"


def test_undoing_or_picking_by_hand_cannot_change_the_draw(easy, search):
    easy.answer(search, drawn := until_drawn(easy, search))
    search.undo()
    assert search.next_query().item == drawn
    easy.answer(search, "item-299")
    assert search.next_query().item == drawn


def test_items_picked_by_hand_are_no_evidence(easy, search):
    drawn = until_drawn(easy, search)
    for item in sorted({f"item-{n}" for n in range(20, 250)} - {drawn}):
        search.label(item, "usual")
    assert not search.goal_status().reached


@pytest.mark.parametrize("change", [Project.clear, lambda project, item: project.label(item, "rare")])
def test_a_changed_draw_withdraws_the_statement(easy, search, change):
    drawn = until_drawn(easy, search)
    easy.work(search)
    change(search, drawn)
    status = search.goal_status()
    assert not status.reached
    assert status.text.startswith("The earlier statement is withdrawn, because answers")
    easy.work(search)


def test_a_renamed_class_keeps_the_statement_and_a_merged_one_loses_it(easy, search):
    search.add_class("other")
    easy.work(search)
    search.edit_class("rare", rename="scarce")
    assert search.goal_status().reached
    assert "“scarce”" in search.goal_status().text
    assert search.goal["class_name"] == "scarce"
    search.merge_classes("scarce", "other")
    assert search.goal_status().withdrawn
    assert "merged into “other”" in search.goal_status().text
    assert search.next_query()


def test_reopening_keeps_the_draw_and_new_data_withdraws_the_statement(on_disk, tmp_path):
    pool, project = on_disk
    drawn, status = until_drawn(pool, project), project.goal_status()
    project.close()
    with Project.open(project.path) as again:
        assert (again.next_query().item, again.goal_status()) == (drawn, status)
        pool.work(again)
        rows = read_rows(project.path.with_suffix(".csv"))
        more = [row | {"id": f"new-{at}", "x1": at / 50} for at, row in enumerate(rows[:40])]
        again.add_data(write_rows(tmp_path / "more.csv", more), new_batch=False)
        assert not again.goal_status().reached
        assert "the data has changed" in again.goal_status().withdrawn


def test_the_draws_of_two_copies_count_once_when_merged(on_disk, tmp_path):
    pool, project = on_disk
    until_drawn(pool, project)
    project.close()
    copy = shutil.copy(project.path, tmp_path / "copy.wbp")
    with Project.open(copy, annotator="ben") as other:
        pool.work(other, 70)
        left = other.goal_status().labels_left
    with Project.open(project.path) as mine:
        pool.work(mine, 60)
        mine.merge_from(copy)
        assert (mine.goal_status().reached, mine.goal_status().labels_left) == (False, left)
        assert len(pool.work(mine)) == pytest.approx(left, abs=15)


@pytest.mark.parametrize("options", [{}, {"class_name": "absent"}, {"class_name": "rare", "recall": 95}])
def test_bad_options_are_refused(search, options):
    with pytest.raises(WorkbenchError):
        search.set_goal("find", **options)
    assert search.goal["recall"] == 0.8
