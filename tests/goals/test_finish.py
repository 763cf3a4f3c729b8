"""Labeling everything, through the public interface."""

from collections import Counter

import numpy as np
import pytest

from tests import finishing
from tests.finishing import finals, import_labels, wrong_share
from tests.made_data import BIRDS, bird_rows, read_rows, write_rows
from tests.rehearsals import KeyedPool, Rehearsal, made_pool
from workbench import WorkbenchError
from workbench.goals.doubts import TrackRecord


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    return made_pool(tmp_path_factory.mktemp("clouds"), 300, [0.6, 0.3, 0.1], 5)


@pytest.fixture(scope="module")
def model(pool):
    return finishing.fixed_model(pool, 40)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return made_pool(tmp_path_factory.mktemp("few"), 50, [0.6, 0.4], 3)


def finishing_in(pool, model=None, error=0.1, strategy="random"):
    project = pool.rehearsal(1, strategy)
    project.fixed_model = model
    project.set_goal("finish", error=error)
    return project


def auditing(pool, model, folder, wrong=0):
    project = finishing_in(pool, model)
    return project, import_labels(pool, project, folder, wrong, np.random.default_rng(0))


def exported(project, folder):
    project.export(folder / "all.csv", whole_pool=True)
    return read_rows(folder / "all.csv")


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc", "random"])
def test_it_ends_early_with_every_strategy(pool, strategy):
    project = finishing_in(pool, strategy=strategy)
    assert project.methods() is None
    labels = len(pool.work(project, 15))
    early = project.goal_status()
    left = len(pool.work(project))
    assert labels + left < 100 and wrong_share(pool, project) <= 0.1
    assert 0 < early.progress < 1 and left / 4 < early.labels_left < 4 * left
    status = project.goal_status()
    rest = 300 - labels - left
    assert status.text == (
        "With 95% confidence, at most 10% of these 300 labels would change if you answered the "
        f"remaining {rest} "
        f"items yourself, once each. That is at most 30, or {np.ceil(30_000 / rest) / 10:g}% of the "
        "remaining ones."
    )
    assert (status.labels_left, status.progress) == (0, 1)
    assert project.methods().text.startswith(
        f"Of the final classes of 300 items, {labels + left} were answered blind, with no suggested class "
        f"showing; {300 - labels - left} were left to a model"
    )
    assert "betting" in project.methods().text
    assert all(reference.startswith("Waudby-Smith") for reference in project.methods().references)


def test_the_export_holds_the_audited_classes_whatever_the_model_says_later(pool, tmp_path):
    project = finishing_in(pool)
    answered = pool.work(project)
    before = exported(project, tmp_path)
    assert list(before[0])[-3:] == ["final_class", "final_probability", "final_source"]
    assert [row["final_class"] for row in before] == [project.classes[at] for at in finals(project)]
    assert Counter(row["final_source"] for row in before) == {
        "answered": len(answered),
        "model": 300 - len(answered),
    }
    assert all(1 / 3 <= float(row["final_probability"]) <= 1 for row in before)
    project.strategy = "auto"
    project.set_goal("model")
    after = exported(project, tmp_path)
    assert [row["predicted_probability"] for row in after] != [row["predicted_probability"] for row in before]
    for name in ("final_class", "final_source"):
        assert [row[name] for row in after] == [row[name] for row in before]


def test_an_audit_that_was_given_up_leaves_the_classes_to_the_model(pool, tmp_path):
    project = finishing_in(pool)
    while (query := project.next_query()).kind != "audit":
        pool.answer(project, query.item)
    project.set_goal("model")
    project.label(project.items[:150], "class c")
    rows = [row for row in exported(project, tmp_path) if row["final_source"] == "model"]
    assert rows and all(row["final_class"] == row["predicted_class"] for row in rows)


def test_the_export_names_each_source(tmp_path):
    rows = bird_rows(30)
    rows.append(rows[0] | {"ring": "0030"})
    data = write_rows(tmp_path / "birds.csv", rows)
    with Rehearsal.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring", ignore=["species"]) as project:
        project.label("0000", "gull", 0.8)
        project.confirm(["0001"], "tern", 0.9)
        project.import_labels(write_rows(tmp_path / "old.csv", [{"id": "0002", "class": "skua"}]))
        project.mark_unusable("0003")
        project.skip("0004")
        final = {row["id"]: list(row.values())[-3:] for row in exported(project, tmp_path)}
    assert final["0000"] == ["gull", "0.8", "answered"] and final["0030"] == ["gull", "0.8", "duplicate"]
    assert final["0001"] == ["tern", "0.9", "confirmed"] and final["0002"][::2] == ["skua", "imported"]
    assert final["0003"] == ["", "", ""] and final["0004"][2] == final["0005"][2] == "model"


def test_an_impossible_target_is_explained_and_every_item_is_asked(small):
    project = finishing_in(small, error=0.01)
    status = project.goal_status()
    assert "1% of 50 items is less than one item" in status.text and status.labels_left == 50
    assert sorted(small.work(project)) == list(range(50)) and project.next_query() is None
    assert project.goal_status().text == "All 50 labels are your own answers."
    assert project.methods().references == ()


@pytest.mark.parametrize("options", [{"error": 5}, {"error": "low"}, {"confidence": 1}, {"error": np.nan}])
def test_options_are_shares(small, options):
    with pytest.raises(WorkbenchError, match="is a share from"):
        small.rehearsal(0).set_goal("finish", **options)


def test_it_ends_when_no_model_helps(tmp_path):
    pool = made_pool(tmp_path, 60, [0.5, 0.5], 0)
    project = finishing_in(pool)
    assert 40 < len(pool.work(project)) <= 54 and wrong_share(pool, project) <= 0.1


def test_good_imports_are_audited_at_once_without_a_model(pool, tmp_path):
    project, _ = auditing(pool, lambda: pytest.fail("a model was fitted"), tmp_path)
    assert not project.goal_status().reached and project.next_query().kind == "audit"
    assert project.next_query().sampling_probability == 1 / 300
    labels = len(pool.work(project))
    assert 27 <= labels < 45  # the exact test of a fixed sample needs 27
    assert f"{300 - labels} were imported" in project.methods().text


def test_bad_imports_are_put_right_and_the_model_points_to_them(pool, model, tmp_path):
    project, is_wrong = auditing(pool, model, tmp_path, wrong=75)
    rows = pool.work(project)
    assert wrong_share(pool, project) <= 0.1 and len(rows) < 160 and is_wrong[rows].mean() > 0.35


def test_the_status_says_when_the_audit_waits(pool, model, tmp_path):
    project, _ = auditing(pool, model, tmp_path)
    told = set()
    for step in range(40):
        query, text = project.next_query(), project.goal_status().text
        if "So far" in text:
            told.add((query.kind, "audit waits" in text))
        right = pool.truth[project.items.index(query.item)]
        project.label(query.item, project.classes[(right + (step % 5 == 4)) % 3])
    assert told == {("audit", False), ("doubted", True)}


def test_labels_confirmed_in_bulk_are_audited(pool, model):
    project = finishing_in(pool, model)
    project.confirm(project.items, "class a", 0.95)
    assert not project.goal_status().reached
    pool.work(project)
    assert wrong_share(pool, project) <= 0.1 and "confirmed in bulk" in project.methods().text


def test_answers_given_with_the_guess_showing_prove_nothing(pool, model, tmp_path):
    project, _ = auditing(pool, model, tmp_path)
    for _ in range(100):
        if "cannot be reached" in project.goal_status().text:
            break
        item = project.next_query().item
        project.label(item, project.classes[pool.truth[project.items.index(item)]], prediction_visible=True)
    status = project.goal_status()
    assert (
        not status.reached and "31 items that you answered or changed after seeing the guess" in status.text
    )


def test_skipping_the_wrong_ones_hides_nothing(pool, model, tmp_path):
    project, is_wrong = auditing(pool, model, tmp_path, wrong=45)
    asked = Counter()
    while "cannot be reached" not in (status := project.goal_status()).text:
        assert not status.reached
        asked[item := project.next_query().item] += 1
        project.skip(item) if is_wrong[project.items.index(item)] else pool.answer(project, item)
    assert "31 items that you skipped" in status.text and max(asked.values()) == 2
    project.mark_unusable([item for item, wrong in zip(project.items, is_wrong, strict=True) if wrong])
    pool.work(project)
    assert "these 255 labels" in (text := project.goal_status().text) and "unusable: 45 items" in text


def test_undoing_a_draw_brings_the_same_item_back(pool, model, tmp_path):
    project, _ = auditing(pool, model, tmp_path)
    while not project.goal_status().reached:
        item = project.next_query().item
        pool.answer(project, item)
        project.undo()
        assert not project.goal_status().reached and project.next_query().item == item
        pool.answer(project, item)


def test_items_picked_by_hand_are_not_evidence(pool, model, tmp_path):
    project, is_wrong = auditing(pool, model, tmp_path, wrong=40)
    project.next_query()
    for row in np.flatnonzero(~is_wrong)[:150]:
        pool.answer(project, project.items[row])
    assert not project.goal_status().reached


def test_a_changed_audit_answer_withdraws_the_statement(pool, model, tmp_path):
    project, _ = auditing(pool, model, tmp_path)
    row = pool.work(project)[3]
    project.label(project.items[row], project.classes[pool.truth[row] - 1])
    status = project.goal_status()
    assert not status.reached and "answers that it rested on" in status.withdrawn in status.text
    assert project.methods() is None
    assert pool.work(project) and project.goal_status().withdrawn is None


def test_labels_replaced_in_bulk_after_the_audit_withdraw_it(pool, model):
    project = finishing_in(pool, model)
    others = np.setdiff1d(np.flatnonzero(pool.truth == 0), pool.work(project))
    project.confirm([project.items[row] for row in others[:60]], "class b")
    assert project.goal_status().withdrawn
    project.undo()
    assert project.goal_status().reached
    project.redo()
    pool.work(project)
    assert wrong_share(pool, project) <= 0.1


@pytest.mark.parametrize(
    "edit", [lambda p: p.add_class("new"), lambda p: p.merge_classes("class c", "class b")]
)
def test_a_class_edit_withdraws_it_but_a_new_name_does_not(pool, edit):
    project = finishing_in(pool)
    pool.work(project)
    project.edit_class("class a", rename="first")
    assert project.goal_status().reached
    edit(project)
    assert not project.goal_status().reached and "classes have changed" in project.goal_status().withdrawn


def test_it_outlasts_reopening_and_sorting_but_not_new_data(tmp_path):
    pool = made_pool(tmp_path, 150, [0.5, 0.5], 6)
    with pool.project as project:
        project.set_goal("finish", error=0.15)
        while project.next_query().kind != "audit":
            pool.work(project, 1)
        pool.work(project, 3)
        query = project.next_query()
    with Rehearsal.open(project.path) as project:
        assert project.next_query() == query
        pool.work(project)
        final = dict(zip(project.items, finals(project), strict=True))
    rows = read_rows(data := project.path.with_suffix(".csv"))
    write_rows(data, rows[::-1])
    with Rehearsal.open(project.path) as project:
        assert project.goal_status().reached
        assert dict(zip(project.items, finals(project), strict=True)) == final
        more = [row | {"id": f"new {row['id']}", "x5": 9} for row in rows[:5]]
        project.add_data(write_rows(tmp_path / "more.csv", more), new_batch=False)
        assert not project.goal_status().reached
    with Rehearsal.open(project.path) as project:
        assert "the data has changed" in project.goal_status().withdrawn


def test_two_copies_end_after_a_merge(tmp_path):
    pool = made_pool(tmp_path, 200, [0.5, 0.5], 5)
    model, random = finishing.fixed_model(pool), np.random.default_rng(0)
    pool.project.set_goal("finish")
    import_labels(pool, pool.project, tmp_path, 0, random)
    with finishing.work_in_two_copies(pool, pool.project, model, random) as project:
        assert {answer.annotator for answer in project.answers()} >= {"ana", "ben"}
        assert len(pool.work(project)) < 60 and project.goal_status().reached


def test_a_duplicate_is_never_asked_about(tmp_path):
    rows = bird_rows(20)
    rows += [row | {"ring": f"1{row['ring']}"} for row in rows]
    data = write_rows(tmp_path / "birds.csv", rows)
    with Rehearsal.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring", ignore=["species"]) as made:
        pool = KeyedPool.of(made, [row["species"] for row in rows])
        project = finishing_in(pool, error=0)
        assert len(pool.work(project)) == 20 and wrong_share(pool, project) == 0


def test_answers_to_close_calls_do_not_make_the_clear_items_doubtful():
    """On a large pool the close calls never run out, and 2% on all else would put off the audit."""
    record = TrackRecord().adding(np.full(200, 0.5), np.arange(200) % 2 == 0)
    clear, close, unknown = record.corrected(np.array([0.02, 0.5, 1]))
    assert clear < 0.005 and 0.4 < close < 0.55 and unknown == 1


def test_an_audit_of_bulk_labels_that_were_undone_leaves_no_trace_in_the_final_classes(pool, model):
    project, teacher = finishing_in(pool), pool.rehearsal(0)
    for index in range(3):
        items = [project.items[row] for row in np.flatnonzero(pool.truth == index)[:-5]]
        for each in project, teacher:
            each.label(items, project.classes[index - 1])
    misled = teacher.model()
    project.fixed_model = lambda: misled
    while (query := project.next_query()) and not project.session.rounds:
        project.label(query.item, project.classes[pool.truth[pool.rows[query.item]] - 1])
    assert query
    while project.labels():
        project.undo()
    project.fixed_model = model
    assert np.array_equal(finals(project), finals(finishing_in(pool, model)))
