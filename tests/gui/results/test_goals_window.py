"""Choosing a goal in the window, and carrying it to its end."""

import re
import sqlite3
from contextlib import closing

import pytest
from PySide6.QtWidgets import QApplication, QLabel

from tests.gui.driver import choosing, click, go, is_idle, select, setting_goal, stated, typing
from tests.gui.test_review_window import tab
from tests.made_data import BIRDS, answer_queries, read_rows
from workbench import Project
from workbench.core.errors import WorkbenchError
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus
from workbench.goals.finish import Finish
from workbench.gui.dialogs.goal import GoalChooser
from workbench.gui.plots.bars import share_words
from workbench.gui.plots.goal_panel import forecast
from workbench.sampling.census import Census


def test_a_new_project_is_made_with_its_goal_or_not_at_all(app, birds):
    def filling(dialog):
        dialog.classes.setPlainText("gull, tern, <b>skua</b>")
        click(dialog.goal.cards["find"])
        assert dialog.goal.words.isHidden()
        assert dialog.width() <= 1280 and dialog.height() <= 680
        click(dialog.go)
        assert dialog.problem.text() == "Choose the class to find." and not birds.with_suffix(".wbp").exists()
        select(dialog.goal.wanted, "<b>skua</b>")
        assert not dialog.problem.text()
        dialog.goal.percents["find"]["recall"].setValue(90)
        go(dialog)

    with app.dialogs(filling):
        app.open(birds)
    assert app.view.label.dashboard.goal.title.text() == "Find every “<b>skua</b>”"
    with Project.open(birds.with_suffix(".wbp")) as made:
        options = {"class_name": "<b>skua</b>", "recall": 0.9, "confidence": 0.95, "words": ""}
        assert made.goal == {"name": "find", **options}


def test_the_options_of_a_goal_read_as_a_whole_sentence(app):
    chooser = GoalChooser(Finish())
    line = chooser.percents["finish"]["error"].parentWidget()
    words = [label.text() for label in line.findChildren(QLabel)]
    assert words == ["Stop when at most", "of the labels are wrong, with", "confidence"]


@pytest.mark.parametrize(
    ("left", "high", "words"),
    [
        (153, 604, "about 150 to 600 answers to go"),
        (153, 170, "about 150 answers to go"),
        (1234, None, "about 1,200 answers to go"),
        (1, 1, "about 1 answer to go"),
        (None, None, ""),
    ],
)
def test_the_forecast_is_a_range_where_it_may_be_far_too_low(left, high, words):
    assert forecast(GoalStatus("finish", False, "", left, labels_left_high=high)) == words


def test_everything_is_labeled_and_exported(app, flock, tmp_path):
    project, truth = flock
    project.set_goal("finish", error=0.1)
    app.open(project.path)
    panel = app.view.label.dashboard.goal
    assert not panel.offers.isVisible()
    app.reach_goal(truth)
    assert len(stated(project)) < len(truth) / 2
    assert panel.words.text() == project.goal_status().text and "at most 10%" in panel.words.text()
    assert "You may stop" in panel.left.text() and "You may stop" in app.view.label.reason.text()
    assert panel.bar.value() == panel.bar.maximum()
    click(panel.copy)
    assert QApplication.clipboard().text() == project.goal_status().text
    with app.dialogs(choosing(tmp_path / "all.csv")):
        click(panel.export)
    final = {row["id"]: row["final_class"] for row in read_rows(tmp_path / "all.csv")}
    assert list(read_rows(tmp_path / "all.csv")[0])[:2] == ["id", "final_class"]
    assert final.keys() == truth.keys() and sum(final[i] != truth[i] for i in truth) <= 0.1 * len(truth)
    app.label(truth, 2)
    app.settle()
    assert app.view.controller.tracker.is_reached

    def thinking_better_of_it(dialog):
        dialog.name.setText("another name")
        dialog.name.editingFinished.emit()
        assert not dialog.caution.isVisible()
        click(dialog.add)
        assert dialog.caution.isVisible() and "withdrawn" in dialog.caution.text()
        dialog.reject()

    app.menu("Classes…", thinking_better_of_it, typing("auk"))


def test_the_draw_on_screen_when_a_round_is_made_counts_as_a_draw(app, flock):
    project, truth = flock
    project.set_goal("count", margin=0.02)
    app.open(project.path)
    for _ in range(20):
        app.label(truth, 1)
        app.settle()
    assert len(app.session.rounds) == 3
    assert Census.of(app.session).draw_count == 20


def test_a_long_statement_is_folded_and_copied_whole(app, flock):
    project, truth = flock
    project.set_goal("count", margin=0.2)
    app.open(project.path)
    app.reach_goal(truth)
    panel, whole = app.view.label.dashboard.goal, project.goal_status().text
    assert panel.words.text() == whole.partition(". ")[0] + ". …"
    click(panel.copy)
    click(panel.unfold)
    assert panel.words.text() == QApplication.clipboard().text() == whole


def test_the_classes_are_counted_charted_and_exported(app, flock, tmp_path):
    project, truth = flock
    project.set_goal("count", margin=0.08)
    app.open(project.path)
    app.reach_goal(truth)
    dashboard = app.view.label.dashboard
    assert {bar.name: bar.share for bar in dashboard.shares.bars} == project.shares()
    for name, share in project.shares().items():
        low, high = re.search(r"\((.*)–(.*)\)", share_words(share, False)).groups()
        assert f"are {name} ({low} to {high}%)" in dashboard.goal.words.text()
        assert float(low) <= 100 * share.low + 1e-6 and 100 * share.high - 1e-6 <= float(high)
    queries = enumerate(app.session.log.queries, 1)
    chances = {
        number: event.sampling_probability for number, event in queries if event.reason == Reason.SAMPLE
    }
    upcoming = app.view.controller.query.choice.sampling_probability
    assert dashboard.sampling.headline.text() == f"this item: 1 in {round(1 / upcoming)}"
    assert chances and dashboard.sampling.asked == chances and max(chances.values()) < 0.2
    page = tab(app, "Counts")
    select(page.by, "coast")
    app.settle()
    by_coast = project.shares(by="coast")
    assert [(bar.subset, bar.name, bar.share) for bar in page.plot.bars] == [
        (coast, name, by_coast[coast][name]) for coast in ("north", "south") for name in BIRDS
    ]
    with app.dialogs(choosing(tmp_path / "counts.csv")):
        click(page.export)
    assert [row["group"] for row in read_rows(tmp_path / "counts.csv")] == [""] * 3 + ["north"] * 3 + [
        "south"
    ] * 3


def test_a_class_is_found(app, flock, tmp_path):
    project, truth = flock
    project.set_goal("find", class_name="tern", recall=0.8, confidence=0.8)
    app.open(project.path)
    app.reach_goal(truth)
    dashboard, found = app.view.label.dashboard, [item for item, name, _ in stated(project) if name == "tern"]
    assert len(found) >= 0.8 * len(truth) / 3 and len(stated(project)) < 0.8 * len(truth)
    assert dashboard.finds.table()[1][-1] == (len(stated(project)), len(found))
    chances = [event.sampling_probability for event in app.session.log.queries[-120:]]
    assert list(dashboard.sampling.asked.values()) == chances and "picked" in dashboard.sampling.key.text()
    assert "once you have read it on its own" in tab(app, "Pages").guideline.text()
    tab(app, "Label")
    with app.dialogs(choosing(tmp_path / "read.csv")):
        click(dashboard.goal.export)
    assert [row["id"] for row in read_rows(tmp_path / "read.csv") if row["class"] == "tern"] == found


def test_the_goal_changes_and_no_label_is_lost(opened, project, species):
    opened.label(species, 25)
    opened.settle()
    before, panel = stated(project), opened.view.label.dashboard.goal
    advice = opened.view.controller.modeling.advice.text
    assert panel.words.text() == advice
    with opened.dialogs(setting_goal("count", margin=2.5)):
        click(panel.change)
    opened.settle()
    assert project.goal == {"name": "count", "margin": 0.025} and stated(project) == before
    assert opened.view.controller.query.reason is Reason.SAMPLE
    assert panel.title.text() == "Count the classes" and advice not in panel.words.text()
    opened.menu("Goal…", setting_goal("model"))
    opened.settle()
    assert not opened.view.controller.query.hides_label and stated(project) == before


def test_a_statement_is_withdrawn_at_once_and_visibly(app, flock):
    project, truth = flock
    project.set_goal("finish", error=0.1)
    while not project.goal_status().reached:
        answer_queries(project, truth, 1, 1.0)
    statement = project.goal_status().text
    app.open(project.path)
    controller, panel = app.view.controller, app.view.label.dashboard.goal
    assert panel.words.text() == statement
    app.press("Ctrl+Z")
    assert panel.words.text() != statement and not (panel.export.isEnabled() and panel.export.isVisible())
    app.settle()
    assert panel.withdrawal.isVisible() and "answers that it rested on" in panel.withdrawal.text()
    app.label(truth, 1, "T")
    app.settle()
    assert panel.words.text() == statement and not panel.withdrawal.isVisible()
    controller.set_classes(controller.state.classes.adding("auk"))
    assert panel.words.text() != statement
    app.settle()
    assert "the classes have changed" in panel.withdrawal.text() and not panel.offers.isVisible()


def test_a_new_plan_leaves_the_item_on_screen(app, flock):
    project, truth = flock
    project.set_goal("count")
    app.open(project.path)
    controller = app.view.controller
    for _ in range(25):
        app.label(truth, 1)
        query = controller.query
        app.until(lambda: is_idle(controller.modeling, controller.tracker))
        assert controller.query is query


def test_a_plan_that_fails_is_told_and_labeling_goes_on(app, project, species, monkeypatch):
    def fail(*_):
        raise WorkbenchError("No plan today.")

    project.set_goal("finish")
    with monkeypatch.context() as patch:
        patch.setattr(Finish, "plan", fail)
        app.open(project.path)
        app.label(species, 2)
        app.settle()
        assert "No plan today." in app.view.notices.words("goal")
    app.label(species, 1)
    app.settle()
    assert not app.view.notices.words("goal") and len(stated(project)) == 3


def test_a_damaged_round_is_told_and_labeling_goes_on(app, flock):
    project, truth = flock
    project.set_goal("count")
    answer_queries(project, truth, 30)
    project.close()
    with closing(sqlite3.connect(project.path)) as file, file:
        assert file.execute("UPDATE rounds SET planes = x'00'").rowcount
    app.open(project.path)
    app.label(truth, 2)
    app.settle()
    assert "damaged" in app.view.notices.words("goal") and app.session.labeled_count() == 32


@pytest.mark.parametrize("goal", ["count", "find", "finish", "model"])
def test_the_dashboard_fits_a_small_screen(app, flock, goal):
    project, truth = flock
    project.set_goal(goal, **({"class_name": "tern"} if goal == "find" else {}))
    answer_queries(project, truth, 30)
    app.open(project.path)
    dashboard = app.view.label.dashboard
    assert app.window.size().toTuple() == (1280, 720)
    assert dashboard.height() <= dashboard.parentWidget().height()
    assert all(plot.isVisible() for plot in (dashboard.accuracy, dashboard.sampling, dashboard.variance))
