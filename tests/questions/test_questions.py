"""Several questions about each item: their logs, follow-ups, passes, undo and merging."""

import shutil

import numpy as np
import pytest

from tests.made_data import write_rows
from workbench import Project, WorkbenchError

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(300, 2)) + 3 * RANDOM.choice([-1, 1], (300, 2))


def truth(question, item):
    x, y = POINTS[int(item)]
    if question == "class":
        return "include" if x > 0 else "exclude"
    return {"side": ("down", "up"), "reason": ("too low", "too high")}[question][int(y > 0)]


@pytest.fixture
def project(tmp_path):
    rows = [{"id": str(at), "x": f"{x:.4f}", "y": f"{y:.4f}"} for at, (x, y) in enumerate(POINTS)]
    data = write_rows(tmp_path / "points.csv", rows)
    with Project.create(
        tmp_path / "p.wbp", data, ["include", "exclude"], id_column="id", annotator="ana"
    ) as made:
        made.add_question("side", ["down", "up"])
        made.add_question("reason", ["too low", "too high"], when=("class", "exclude"))
        yield made


def one_pass(project):
    item, asked = project.next_item().item, []
    while left := project.questions_left():
        project.question(left[0]).label(item, truth(left[0], item))
        asked.append(left[0])
    return item, asked


def classes_of(question):
    return {label.item: label.class_name for label in question.labels()}


def test_a_pass_that_was_broken_off_is_finished_first(project):
    one_pass(project)
    item = project.next_item().item
    project.label(item, "exclude")
    project.close()
    with Project.open(project.path) as again:
        assert one_pass(again) == (item, ["side", "reason"])
    with Project.open(project.path) as again:
        assert again.next_item().item != item


def test_a_follow_ups_progress_is_about_the_items_that_it_follows(project):
    project.split_work(["ana", "ben"], overlap=1, copies=False)
    reason = project.question("reason")
    project.label(["1", "2", "3"], "exclude")
    reason.label(["1", "2"], "too low")
    project.label("1", "include")
    assert [(each.answered, each.assigned) for each in reason.team_progress()] == [(1, 2), (0, 2)]


def test_a_colleagues_follow_up_that_no_longer_applies_is_not_asked_about(project):
    project.edit_question("reason", later_stage=True)
    with Project.open(project.split_work(["ana", "ben"], overlap=1)["ben"]) as bens:
        bens.label(["1", "2"], "exclude")
        bens.question("reason").label(["1", "2"], "too low")
    project.collect()
    project.rule("1", "include")
    reason = project.question("reason")
    assert one_pass(reason) == ("2", ["reason"]) and reason.next_item() is None


def test_each_question_has_its_own_classes_labels_and_goal_also_after_reopening(project):
    project.label("1", "include")
    project.question("side").label("2", "up", 0.8)
    project.question("side").set_goal("count", margin=0.1)
    project.question("side").add_class("level")
    project.question("side").merge_classes("level", "down")
    project.close()
    with Project.open(project.path) as again:
        side = again.question("SIDE")
        assert again.questions == ["class", "side", "reason"]
        assert (classes_of(again), classes_of(side)) == ({"1": "include"}, {"2": "up"})
        assert (again.goal["name"], side.goal["name"], side.classes) == ("model", "count", ["down", "up"])
        assert again.question_info()[2].when == ("class", "exclude")


def test_a_pass_asks_every_question_and_a_follow_up_only_after_its_answer(project):
    for _ in range(25):
        item, asked = one_pass(project)
        assert asked == ["class", "side", *(["reason"] if truth("class", item) == "exclude" else [])]
    for name in ("class", "side"):
        predicted = project.question(name).predict()
        pairs = zip(
            predicted.items, np.array(predicted.classes)[predicted.probabilities.argmax(axis=1)], strict=True
        )
        assert np.mean([truth(name, item) == given for item, given in pairs]) > 0.95


def test_a_follow_up_keeps_to_the_items_with_its_answer(project):
    reason = project.question("reason")
    assert reason.next_query() is None
    with pytest.raises(WorkbenchError, match="only where “class” is “exclude”"):
        reason.label("5", "too low")
    project.label("5", "exclude")
    assert reason.next_query().item == "5"
    reason.label("5", "too low")
    assert reason.next_query() is None


def test_a_follow_up_learns_nothing_from_answers_that_no_longer_apply(project, tmp_path):
    reason = project.question("reason")
    project.label("5", "exclude"), reason.label("5", "too low")
    project.label("5", "include"), project.label("6", "exclude"), project.label("7", "exclude")
    with pytest.raises(WorkbenchError, match="no labels to predict from"):
        reason.export(tmp_path / "reasons.csv", whole_pool=True)
    reason.label("6", "too high")
    assert reason.predict().probabilities[:, 1].min() >= 0.5
    project.label("5", "exclude")
    assert reason.predict().probabilities[:, 1].min() < 0.5


def test_an_export_of_predictions_says_when_every_label_was_certain(project, tmp_path, caplog):
    for item in map(str, range(40)):
        project.label(item, truth("class", item))
    project.export(tmp_path / "labels.csv")
    assert "say little" not in caplog.text
    project.export(tmp_path / "all.csv", whole_pool=True)
    assert "Question “class”: All labels were given as 100% sure" in caplog.text


def test_undo_goes_back_through_the_questions_and_a_new_answer_ends_the_redo(project):
    side = project.question("side")
    project.label("1", "include"), side.label("1", "up"), project.label("2", "include")
    assert side.undo() and project.undo()
    assert (classes_of(project), classes_of(side)) == ({"1": "include"}, {})
    assert project.redo() and classes_of(side) == {"1": "up"}
    side.label("3", "down")
    assert not project.redo()


def test_two_audits_share_their_draws(project):
    questions = project, project.question("side")
    for each in questions:
        each.set_goal("finish", error=0.1)
    passes = 0
    while not all(each.goal_status().reached for each in questions):
        one_pass(project)
        passes += 1
    first, second = ({label.item for label in each.labels() if label.kind == "audit"} for each in questions)
    assert len(first & second) >= 25 and passes < 90


def test_a_merge_brings_every_question_and_is_undone_as_one(project, tmp_path):
    project.close()
    with Project.open(shutil.copy(project.path, tmp_path / "ben.wbp"), annotator="ben") as ben:
        ben.add_question("mood", ["calm", "tense", "odd"], kind="tags").label("4", ["calm", "odd"])
        ben.label("4", "exclude")
        ben.question("reason").label("4", "too low")
    with Project.open(project.path) as ana:
        ana.add_question("size", ["small", "large"]).label("4", "small")
        ana.label("4", "exclude")
        ana.question("reason").label("4", "too high")
        ana.merge_from([tmp_path / "ben.wbp"])
        assert ana.questions == ["class", "side", "reason", "size", "mood"]
        assert ana.question("mood").status("4") == "labeled"
        assert not ana.disagreements()
        assert ana.question("reason").disagreements() == ["4"]
        ana.undo()
        assert ana.question("mood").status("4") == "open" and not ana.question("reason").disagreements()


def test_a_removed_question_comes_back_with_its_answers(project):
    project.question("side").label("1", "up")
    project.remove_question("side")
    assert project.questions == ["class", "reason"]
    assert classes_of(project.add_question("side", ["down", "up"])) == {"1": "up"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("Side", ["a", "b"]), "already a question"),
        (("new", ["a", "b"], "ranking"), '"choice"'),
        (("new", ["a", "b"], "choice", ("class", "maybe")), "no class 'maybe'"),
        (("new", ["a", "b"], "choice", ("colour", "red")), "no question 'colour'"),
        (("new", ["a"]), "at least two"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(project, arguments, words):
    with pytest.raises(WorkbenchError, match=words):
        project.add_question(*arguments)
    assert len(project.questions) == 3


def test_a_later_stage_does_not_advise_stopping_early(project):
    project.edit_question("reason", later_stage=True)
    project.label("5", "exclude")
    status = project.question("reason").goal_status()
    assert status.text.endswith("0 of 1 items are labeled. This stage ends when all are.")
