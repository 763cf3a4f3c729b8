"""The Lecture tab, and presenting it."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from tests.gui.driver import click, select, setting_goal
from tests.gui.test_demo_window import play_until, start_paused
from tests.made_data import BIRDS
from workbench.analysis.labels import current_labels
from workbench.core.reasons import Reason


@pytest.fixture
def plane(app):
    click(app.window.welcome.sample_cards["two-dimensions"])
    app.settle()
    start_paused(app)
    app.view.dials.racing.setChecked(False)
    return app


def step_until(app, *reasons):
    app.view.dials.speed.setValue(4)
    while True:
        count = len(app.session.log.labeled)
        app.press("N")
        app.until(lambda count=count: len(app.session.log.labeled) > count)
        app.settle()
        if app.view.controller.query.reason in reasons:
            return dict(app.view.lecture.steps.steps)


def test_fsals_steps_tell_the_numbers_of_this_question(plane):
    steps = step_until(plane, Reason.UNCERTAIN)
    choice, last = plane.view.controller.query.choice, current_labels(plane.session)[-1]
    assert list(steps) == ["Answer", "Refit", "Stream", "Predict", "Doubt", "Flip"]
    assert steps["Answer"] == f"The expert said {last.class_name}, {last.probability:.0%} sure."
    assert f"1/p = {1 / last.sampling_probability:.1f}" in steps["Refit"]
    assert f"λ = {choice.sampling_probability:.2f}" in steps["Doubt"]
    assert f"± {np.sqrt(choice.variance):.2f}" in steps["Predict"]
    assert f"p_min 0.02) = {choice.sampling_probability:.2f}" in steps["Flip"]
    assert step_until(plane, Reason.CHECK)["Next item"] == Reason.CHECK.explanation


def test_eapcs_steps_follow_a_switch_of_strategy(plane):
    plane.press("F11")
    select(plane.view.dials.strategy, "eapc")
    assert not plane.view.dials.p_min.isEnabled()
    steps = step_until(plane, Reason.INFLUENTIAL)
    assert list(steps) == ["Answer", "Refit", "Guess", "Pick"]
    assert f"average of {600 - len(plane.session.log.labeled)} items" in steps["Pick"]


def test_each_map_has_its_own_strategys_model_and_all_learn_the_circle(plane):
    play_until(plane, 30)
    maps, count = plane.view.lecture.heat_maps.maps, len(plane.session.log.labeled)
    asked = {name: each.fields.run.model.training_set.rows.tolist() for name, each in maps.items()}
    assert asked["fsal"] == plane.session.fit_request().training_set.rows.tolist()
    assert len({tuple(rows) for rows in asked.values()}) == 3
    for name, each in maps.items():
        assert each.fields.run.model.request.settings.strategy == name and len(asked[name]) == count
        assert each.fields.accuracy > (0.75 if name == "random" else 0.9)
        assert np.nanmax(np.abs(np.hypot(*each.truth.getData()) - 2)) < 0.05
    # Told that its next point is inside, EAPC's circle takes in more of that point's side than if outside.
    eapc = maps["eapc"].fields
    assert len(eapc.moves) == len(maps["eapc"].moves) == 6 and not maps["fsal"].moves
    point = np.array([float(plane.session.pool.cells(eapc.run.next_row)[name]) for name in "xy"])
    radii = [np.hypot(*line[np.nanargmax(line @ point / np.hypot(*line.T))]) for *_, line in eapc.moves[-2:]]
    assert radii[0] > radii[1]


def test_hard_labels_are_all_certain_and_the_table_tells_what_they_lose(plane):
    play_until(plane, 15)
    lecture, count = plane.view.lecture, len(plane.session.log.labeled)
    plane.until(lambda: f"At {count} labels" in lecture.worth.note.text())
    assert all(int(soft.text()[:-1]) > int(hard.text()[:-1]) for soft, hard in lecture.worth.cells.values())
    select(plane.view.dials.hardness, True)
    play_until(plane, count + 1)
    assert current_labels(plane.session)[-1].probability == 1 and lecture.accuracy.own_strategy is None
    for each in lecture.heat_maps.maps.values():
        assert (each.fields.run.model.training_set.probabilities == 1).all()


def test_a_person_answers_in_the_lecture_with_the_guess_in_sight(plane):
    plane.press("2", "E")
    event = plane.session.log.queries[-1]
    assert (event.probability, event.prediction_visible) == (0.8, True)


def test_a_click_on_the_track_moves_p_min(plane):
    click(plane.view.dials.p_min)
    assert plane.session.settings.p_min > 0.02
    assert f"p_min {plane.session.settings.p_min:g})" in step_until(plane, Reason.FLOOR)["Flip"]


def test_with_a_lower_p_min_the_questions_gather(plane):
    gathered = []
    for place in (plane.view.dials.p_min.maximum(), 0):
        plane.view.dials.p_min.setValue(place)
        click(plane.view.controls.restart)
        plane.settle()
        assert not plane.session.log.labeled and not plane.view.dials.racing.isChecked()
        play_until(plane, 50)
        x, y = plane.view.lecture.heat_maps.maps["fsal"].dots.getData()
        gathered.append(np.mean(np.abs(np.hypot(x, y) - 2)[10:50] < 0.25))
    assert plane.session.settings.p_min == 0.01 and gathered[1] > gathered[0] + 0.15
    assert int(plane.view.lecture.heat_maps.maps["fsal"].key.text().split()[0]) >= 10


@pytest.mark.parametrize("size", [(1024, 768), (1280, 720)])
def test_presenting_fits_a_projector_in_large_type(plane, size):
    step_until(plane, Reason.UNCERTAIN)
    window, lecture = plane.window, plane.view.lecture
    plane.press("F11")
    assert window.isFullScreen() and not plane.view.status.isVisible()
    window.showNormal()
    window.resize(*size)
    plane.qtbot.wait(100)
    assert window.size().toTuple() == size
    for label in lecture.findChildren(QLabel):
        if label.isVisible() and label.text():
            assert label.font().pointSize() >= 10
            assert label.visibleRegion().boundingRect() == label.rect(), label.text()
            assert not label.wordWrap() or label.heightForWidth(label.width()) <= label.height(), label.text()
    for each in lecture.heat_maps.maps.values():
        area = each.plot.vb.boundingRect()
        assert min(area.width(), area.height()) > 220
        assert np.divide(*each.plot.vb.viewPixelSize()) == pytest.approx(1, rel=0.01)
    for part in (lecture.answer.slider, lecture.accuracy, lecture.sampling, lecture.variance):
        assert part.visibleRegion().boundingRect() == part.rect()
    assert all(name in lecture.heat_maps.legend.text() for name in ("Inside", "Outside", "boundary"))
    plane.press("Escape")
    assert plane.view.status.isVisible() and not window.isFullScreen()
    assert window.width() == size[0]


def test_presenting_starts_a_demo_and_leaving_it_gives_the_screen_back(opened):
    opened.press("F11")
    assert opened.view.controller.is_demo and opened.window.isFullScreen()
    opened.until(lambda: opened.view.lecture.item.is_shown)
    click(opened.view.controls.leave)
    assert not opened.view.controller.is_demo and not opened.window.isFullScreen()


def test_the_demo_says_whether_the_statement_is_true(app, flock):
    project, truth = flock
    app.open(project.path)
    start_paused(app)
    app.view.dials.racing.setChecked(False)
    app.view.dials.speed.setValue(4)
    app.menu("Goal…", setting_goal("count", margin=10))
    app.press("Space")
    app.until(lambda: app.view.notices.words("verdict"))
    shares = app.view.controller.tracker.report.shares
    right = {name: np.mean([each == name for each in truth.values()]) for name in BIRDS}
    held = sum(shares[name].low <= right[name] <= shares[name].high for name in BIRDS)
    worst = max(abs(shares[name].estimate - right[name]) for name in BIRDS)
    assert re.fullmatch(
        rf"{held} of the 3 .* {100 * worst:.1f} points off\.", app.view.notices.words("verdict")
    )
    assert not app.view.player.is_playing
