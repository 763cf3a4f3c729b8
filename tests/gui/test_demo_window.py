import numpy as np
import pytest

from tests.gui.driver import click, pressing, select
from tests.made_data import BIRDS
from workbench import Project
from workbench.analysis.labels import current_labels
from workbench.core.settings import STRATEGIES


def start_paused(app):
    app.menu("Start or leave the demo")
    assert app.view.player.is_playing
    app.view.controls.play.click()
    app.settle()


def play_until(app, count):
    app.view.dials.speed.setValue(4)
    app.press("Space")
    app.until(lambda: len(app.session.log.labeled) >= count)
    app.press("Space")
    app.settle()


def test_the_demo_races_and_never_touches_the_project(opened, project, species):
    opened.label(species, 2)
    before = project.path.read_bytes()
    start_paused(opened)
    opened.press("N")
    opened.until(lambda: opened.session.log.labeled)
    opened.settle()
    assert len(opened.session.log.labeled) == 1
    play_until(opened, 15)
    labels, rivals = current_labels(opened.session), opened.view.label.dashboard.accuracy
    assert all(label.class_name == species[label.item] for label in labels)
    assert len({label.probability for label in labels}) > 3
    opened.until(
        lambda: [len(curve) for curve in rivals.rivals.values()] == [len(labels)] * (len(STRATEGIES) - 1)
    )
    assert not opened.window.menus.actions["Export…"].isEnabled()
    opened.menu("Start or leave the demo")
    assert project.path.read_bytes() == before and len(opened.session.log.labeled) == 2


def test_a_person_takes_over(opened):
    start_paused(opened)
    opened.view.dials.speed.setValue(-2)
    opened.press("Space")
    item = opened.item
    opened.press("3", "Q")
    assert not opened.view.player.is_playing
    assert [(label.item, label.probability) for label in current_labels(opened.session)] == [(item, 0.5)]


def test_heat_maps_show_the_circle_being_learned(app):
    with app.dialogs():
        click(app.window.welcome.sample_cards["two-dimensions"])
    app.settle()
    start_paused(app)
    maps, player = app.view.lecture.heat_maps, app.view.player
    fsal = maps.maps["fsal"]
    app.until(lambda: fsal.fields)
    prior = fsal.fields.variance.mean()
    play_until(app, 30)
    assert fsal.values[36, 36] < 0.5 < fsal.values[0, 0]
    assert 1.4 < np.nanmedian(np.hypot(*fsal.boundary.getData())) < 2.6
    select(maps.shading, "variance")
    assert fsal.values.mean() < prior / 2
    select(maps.shading, "sampling")
    assert fsal.values.min() == 0.02
    noiseless = player.expert.classes
    app.view.dials.noise.setValue(8)
    assert (player.expert.classes != noiseless).mean() > 0.05


def test_a_demo_needs_an_answer_key(app, birds):
    with Project.create(birds.with_suffix(".wbp"), birds, BIRDS) as made:
        app.open(made.path)
    app.menu("Start or leave the demo", pressing("OK", "answer key"))


def test_eapc_learns_the_three_clouds_and_the_point_is_shown(app):
    click(app.window.welcome.sample_cards["three-clouds"])
    app.settle()
    plane, cells = app.view.label.item.plane, app.session.pool.cells(app.view.controller.query.row)
    assert plane.isVisible() and plane.point.tolist() == pytest.approx([float(cells["x"]), float(cells["y"])])
    start_paused(app)
    app.view.dials.racing.setChecked(False)
    play_until(app, 20)
    modeling = app.view.controller.modeling
    assert app.session.settings.strategy == "eapc" and modeling.model.true_accuracy(modeling.key) > 0.85


def test_a_demo_can_start_as_soon_as_the_project_is_open(app, project):
    app.window.opening.open_path(project.path)
    app.menu("Start or leave the demo")
    app.until(lambda: app.session.log.labeled)
    assert app.view.controller.is_demo
