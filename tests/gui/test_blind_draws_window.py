"""Nothing gives a goal's drawn question away, and what has been seen is recorded."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLineEdit

from tests.gui.driver import click, go, pressing, select, setting_goal
from tests.gui.test_review_window import tab
from tests.made_data import answer_queries, write_rows
from workbench.core.reasons import Reason
from workbench.gui.common.preferences import Preferences

SHOW_GUESS = "Show the model's guess before I answer"
GOALS = {"finish": {"error": 0.1}, "count": {"margin": 0.02}, "find": {"class_name": "tern", "recall": 0.9}}


@pytest.fixture
def auditing(app, flock, tmp_path):
    """Every item has an imported label and a note, and the first draw of their audit is on screen."""
    project, truth = flock
    rows = [{"id": item, "class": name} for item, name in truth.items()]
    project.import_labels(write_rows(tmp_path / "old.csv", rows))
    for item, name in truth.items():
        project.note(item, f"surely a {name}")
    project.set_goal("finish", error=0.1)
    Preferences().show_guess = True
    app.open(project.path)
    app.until(lambda: app.view.controller.query)
    app.settle()
    assert app.view.controller.query.reason is Reason.AUDIT
    return app


def last_answer(app):
    event = app.session.log.events[-1]
    return event.reason, event.prediction_visible


def test_imported_labels_are_audited_blind_to_the_end(auditing, flock):
    project, truth = flock
    page = auditing.view.label
    auditing.menu(SHOW_GUESS, pressing("Show the guess", "does not count towards your goal"))
    assert page.shows_guess
    while not auditing.view.controller.tracker.is_reached:
        assert "surely" not in page.note.text() and page.guess.text().startswith("No guess")
        auditing.label(truth, 1)
        assert last_answer(auditing) == (Reason.AUDIT, False) and not page.previous.guess.text()
        auditing.until(lambda: auditing.view.controller.tracker.is_current)
    assert project.goal_status().reached and len(auditing.session.log.queries) < 60


@pytest.mark.parametrize("goal", GOALS)
def test_a_goal_hides_the_guess_unless_asked_anew(app, project, goal):
    project.set_goal(goal, **GOALS[goal])
    Preferences().show_guess = True
    app.open(project.path)
    label, entry = app.view.label, app.window.menus.actions[SHOW_GUESS]
    assert not label.shows_guess and not entry.isChecked()
    app.menu(SHOW_GUESS, pressing("Cancel", "more answers"))
    assert not label.shows_guess and not entry.isChecked()
    app.menu(SHOW_GUESS, pressing("Show the guess"))
    assert label.shows_guess and entry.isChecked()
    app.menu("Goal…", setting_goal("count", margin=7))
    assert not label.shows_guess and not entry.isChecked() and Preferences().show_guess


def test_undo_and_a_note_keep_the_question(auditing, flock):
    def noting(dialog):
        assert not dialog.findChild(QLineEdit).text()
        dialog.findChild(QLineEdit).setText("worn")
        go(dialog)

    truth, controller = flock[1], auditing.view.controller
    first = controller.query
    auditing.menu("Add a note to this item…", noting)
    assert controller.query is first
    assert auditing.session.state_at(first.row).note == f"surely a {truth[auditing.item]} worn"
    auditing.label(truth, 1)
    second = controller.query.row
    auditing.press("Ctrl+Z")
    auditing.settle()
    assert controller.query == first
    auditing.label(truth, 1)
    assert controller.query.row == second and last_answer(auditing) == (Reason.AUDIT, False)


def test_no_other_tab_gives_the_item_away(auditing, flock):
    truth, asked, item = flock[1], auditing.view.controller.query.row, auditing.item
    review = tab(auditing, "Review")
    review.items.go_to(asked)
    auditing.settle()
    review.items.viewport().repaint()
    inspector = review.inspector
    assert inspector.shown == asked and not (inspector.history.isVisible() or inspector.note.isVisible())
    assert truth[item] not in " ".join([*review.items.cells(asked), inspector.state.text()])
    review.items.selectAll()
    assert asked not in inspector.rows and len(inspector.rows) == len(truth) - 1
    for box in (review.filters.given, review.filters.predicted):
        select(box, auditing.session.classes.index(truth[item]))
        auditing.settle()
        assert not len(review.items.rows)
        select(box, None)
    with auditing.dialogs(pressing("Show them", "does not count as blind")):
        click(auditing.view.hiding.reveal)
    select(review.filters.given, auditing.session.classes.index(truth[item]))
    auditing.settle()
    soon = auditing.session.concealed_rows(only_upcoming=True)
    alike = [row for row, name in enumerate(truth.values()) if name == truth[item] and not soon[row]]
    assert soon[asked] and alike and review.items.rows.tolist() == alike
    page = tab(auditing, "Map")
    auditing.until(lambda: page.raster is not None)
    assert not len(page.marks.data)
    tab(auditing, "Label")
    auditing.label(truth, 1)
    assert last_answer(auditing) == (Reason.AUDIT, False)


def test_a_label_seen_during_the_audit_is_not_answered_blind(auditing, flock):
    truth, controller = flock[1], auditing.view.controller
    auditing.label(truth, 1)
    second = controller.query.row
    auditing.press("Ctrl+Z")
    controller.sightings.add_labels([second])
    auditing.label(truth, 1)
    assert controller.query.row == second and "not blind" in auditing.view.label.reason.text()
    auditing.label(truth, 1)
    assert last_answer(auditing) == (Reason.AUDIT, True)


def scroll_through(app, review):
    bar = review.items.verticalScrollBar()
    for position in range(0, bar.maximum() + bar.pageStep(), max(bar.pageStep(), 1)):
        bar.setValue(position)
        app.settle()
        review.items.viewport().repaint()


@pytest.mark.parametrize("goal", GOALS)
def test_browsing_does_not_spoil_the_draws(app, flock, goal):
    project, truth = flock
    answer_queries(project, truth, 15)
    project.set_goal(goal, **GOALS[goal])
    while (query := project.next_query()).kind not in ("audit", "sample"):
        project.label(query.item, truth[query.item])
    app.open(project.path)
    controller, line = app.view.controller, app.view.hiding
    assert not line.isVisible()
    review, hidden = tab(app, "Review"), app.session.concealed_rows()
    assert line.isVisible() and hidden.sum() > 50
    scroll_through(app, review)
    assert not any(any(review.items.cells(row)[2:]) for row in np.flatnonzero(hidden))
    assert all(review.items.cells(row)[3] for row in np.flatnonzero(~hidden))
    select(review.filters.sort, "probability:tern")
    scroll_through(app, review)
    last = [row for row in np.flatnonzero(hidden) if row != controller.query.row]
    assert review.items.rows[-len(last) :].tolist() == last
    chart = tab(app, "Map")
    app.until(lambda: chart.raster is not None)
    chart.inspector.select([int(np.flatnonzero(hidden)[-1])])
    assert "hidden" in chart.key.text() and not chart.inspector.history.isVisible()

    def previewing(dialog):
        dialog.options["whole_pool"].click()
        assert not dialog.preview.rowCount()
        dialog.reject()

    app.menu("Export…", previewing)
    assert controller.sightings.forgotten(np.flatnonzero(hidden)).size == hidden.sum()
    for _ in range(2):
        tab(app, "Label")
        app.label(truth, 5)
        app.settle()
        assert [event.prediction_visible for event in app.session.log.queries[-5:]] == [False] * 5
        assert "Counted as wrong" not in project.goal_status().text
        tab(app, "Review")
        if line.reveal.isVisible():
            with app.dialogs(pressing("Show them")):
                click(line.reveal)
            scroll_through(app, review)
            assert (controller.hidden_rows() == app.session.concealed_rows(only_upcoming=True)).all()
    assert not controller.hides_all_drawable


def test_the_team_tab_hides_labels_that_may_be_drawn(app, flock, tmp_path):
    project, truth = flock
    rows = [{"id": item, "class": name, "who": "ana"} for item, name in truth.items()]
    rows.append({"id": "0000", "class": "tern", "who": "ben"})
    project.import_labels(write_rows(tmp_path / "old.csv", rows), annotator_column="who")
    project.set_goal("count")
    app.open(project.path)
    team = tab(app, "Team")
    click(team.open)
    assert team.open.text() == "To rule on: 1" and not team.listed.rows and team.dispute.row is None
    assert "Hidden here" in team.nothing.text() and app.view.hiding.isVisible()


def test_a_skipped_draw_stays_hidden(auditing):
    row = auditing.view.controller.query.row
    auditing.press("S")
    assert tab(auditing, "Review").items.cells(row)[1:4] == ["(hidden)", "", ""]


def test_selecting_all_in_review_does_not_reach_the_goal(app, flock):
    project, truth = flock
    project.set_goal("finish")
    app.open(project.path)
    tab(app, "Review")
    app.press("Ctrl+A", "1", "T")
    tab(app, "Label")
    assert app.session.labeled_count() >= len(truth) - 1
    assert not app.view.controller.tracker.is_reached and not project.goal_status().reached
    assert app.view.controller.query and not app.view.label.dashboard.goal.offers.isVisible()


def test_labels_confirmed_in_bulk_can_be_audited(app, flock):
    project, truth = flock
    for item in list(truth)[:30]:
        project.label(item, truth[item])
    app.open(project.path)
    controller = app.view.controller
    controller.sightings.add(range(len(truth)))
    review = tab(app, "Review")
    for index, name in enumerate(controller.state.classes.names):
        review.inspector.select(
            [row for row, given in enumerate(truth.values()) if given == name and row >= 30]
        )
        app.press(str(index + 1), "T")
    tab(app, "Label")
    app.menu("Goal…", setting_goal("finish", error=10))
    app.until(lambda: controller.query)
    app.reach_goal(truth)
    audited = [event for event in app.session.log.queries if event.reason == Reason.AUDIT]
    assert 0 < len(audited) < 60 and {event.prediction_visible for event in audited} == {False}


@pytest.mark.parametrize("seen_on", ["a list", "an undone page"])
def test_guesses_seen_before_the_audit_do_not_count_against_it(app, flock, seen_on):
    project, truth = flock
    for item in list(truth)[:30]:
        project.label(item, truth[item])
    app.open(project.path)
    controller = app.view.controller
    controller.sightings.add(range(len(truth)))
    if seen_on == "an undone page":
        tab(app, "Review").inspector.select(list(range(30, len(truth))))
        app.press("1", "T")
        assert app.session.labeled_count() == len(truth)
        app.press("Ctrl+Z")
        tab(app, "Label")
    app.menu("Goal…", setting_goal("finish", error=10))
    app.until(lambda: controller.query)
    app.reach_goal(truth)
    audited = [event for event in app.session.log.queries if event.reason == Reason.AUDIT]
    assert 0 < len(audited) < 60 and {event.prediction_visible for event in audited} == {False}


def test_the_next_draw_is_loaded_ahead(auditing, flock):
    controller, expected = auditing.view.controller, []
    controller.project.expecting.connect(expected.append)
    auditing.label(flock[1], 1)
    controller.project.items_are_slow = True
    auditing.until(lambda: expected)
    auditing.label(flock[1], 1)
    assert controller.query.row == expected[0]
