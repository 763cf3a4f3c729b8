import sqlite3
import threading
import time
from contextlib import closing

import pytest
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from tests.gui.driver import choosing, click, go, select, stated, typing
from tests.made_data import BIRDS, read_rows, write_images
from workbench import Project
from workbench.analysis.accuracy_words import single_figure
from workbench.core.settings import STRATEGIES
from workbench.learning.learner import Learner


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_label_undo_reopen_and_export(app, project, species, strategy, tmp_path):
    project.strategy = strategy
    app.open(project.path)
    for _ in range(4):
        app.label(species, 10)
        app.settle()
    last = app.item
    app.press("2", "End", "Left", "Left", "Return")
    assert stated(project)[-1] == (last, "tern", 0.9)
    app.press("Ctrl+Z")
    assert app.item == last and len(project.labels()) == 40

    app.press("Ctrl+W")
    with app.dialogs():
        click(app.window.welcome.recent_cards[project.path])
    app.settle()
    plots = app.view.label.dashboard
    assert "40 of 90 labeled · saved · model up to date" in app.view.status.words.text()
    assert [point.labels for point in plots.accuracy.points] == list(range(41))
    assert plots.accuracy.points[-1].accuracy == project.accuracy()
    figure = single_figure(accuracy := project.accuracy())
    assert plots.accuracy.table()[1][-1][:4] == [40, figure, accuracy.low, accuracy.high]
    assert list(plots.accuracy.band.tip.getData()[1]) == ([] if figure is None else [figure])
    assert plots.accuracy.points[-1].true_accuracy == project.true_accuracy()
    assert plots.variance.spread[40][1] < plots.variance.spread[0][1] / 2
    assert plots.sampling.asked and all(value > 0 for value in plots.sampling.asked.values())

    app.menu("Export…", go, choosing(tmp_path / "out.csv"))
    rows = read_rows(tmp_path / "out.csv")
    assert [(row["id"], row["class"], float(row["probability"])) for row in rows] == stated(project)
    assert all(row["class"] == species[row["id"]] for row in rows)


def test_the_slider_starts_unset_and_spans_one_kth_to_one(opened, project):
    first, slider = opened.item, opened.view.label.answer.slider
    opened.press("Return", "E", "1", "Return")
    assert project.labels() == [] and slider.percent is None and slider.hasFocus()
    opened.press("Home", "Right")
    assert slider.percent == 35
    opened.press("Left", "Return", "Return")
    assert stated(project) == [(first, "gull", 1 / 3)] and slider.percent is None


def test_a_held_key_answers_once(opened, project):
    first = opened.item
    opened.press("1")
    for is_repeat in (False, True, True, True):
        key = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_S, Qt.KeyboardModifier.NoModifier, "s", is_repeat)
        QApplication.sendEvent(QApplication.focusWidget(), key)
    assert [item.item for item in project.review(status="skipped")] == [first]


def test_a_double_click_sets_one_item_aside(opened, project, monkeypatch):
    monkeypatch.setattr("workbench.gui.item.answer_panel._BOUNCE_SECONDS", 60)
    item = opened.item
    opened.press("X", "X", "S")
    assert [each.item for each in project.review() if each.status != "open"] == [item]
    assert opened.view.label.previous.given.text() == "You marked it unusable"


def test_runner_up_note_and_guideline(app, project):
    project.edit_class("tern", guideline="Forked tail.")
    app.open(project.path)
    item = app.item
    app.menu("Add a note to this item…", typing("ring worn"))
    app.press("2")
    assert "Forked tail." in app.view.label.answer.guidance.text()
    app.press("A", "3", "E")
    assert project.labels()[0].distribution == pytest.approx({"gull": 0.05, "tern": 0.8, "skua": 0.15})
    assert project.history(item)[0].note == "ring worn"


def test_typing_finds_one_of_fifty_classes(app, birds):
    with Project.create(
        birds.with_suffix(".wbp"), birds, [f"kind {n}" for n in range(49)] + ["sooty tern"]
    ) as made:
        app.open(made.path)
        app.press("/")
        QTest.keyClicks(QApplication.focusWidget(), "ste")  # these letters are keys too, elsewhere
        app.press("Backspace", "Backspace", "O", "Return", "A", "/")
        QTest.keyClicks(QApplication.focusWidget(), "kind 33")
        app.press("Return", "R")
        assert made.labels()[0].distribution["kind 33"] == pytest.approx(0.08)
        assert [(label.class_name, label.probability) for label in made.labels()] == [("sooty tern", 0.9)]


def test_the_guess_is_hidden_until_after_the_answer(opened, species):
    page = opened.view.label
    for shown in (False, True):
        opened.label(species, 6)
        opened.settle()
        opened.until(lambda: page.model_guess)
        assert bool(page.guess.text()) == shown
        opened.label(species, 1)
        assert "guessed" in page.previous.guess.text()
        assert opened.session.log.events[-1].prediction_visible == shown
        opened.menu("Show the model's guess before I answer")


def test_labeling_goes_on_while_the_model_is_busy_or_broken(opened, project, species, monkeypatch):
    release, real_fit = threading.Event(), Learner.fit

    def stuck_then_broken(*arguments):
        release.wait(60)
        raise FloatingPointError("no convergence")

    monkeypatch.setattr(Learner, "fit", stuck_then_broken)
    opened.label(species, 12)
    release.set()
    opened.until(lambda: "no convergence" in opened.view.notices.words("model"))
    opened.label(species, 3)
    assert len(project.labels()) == 15
    monkeypatch.setattr(Learner, "fit", real_fit)
    opened.label(species, 1)
    opened.settle()
    assert not opened.view.notices.words("model") and opened.view.controller.modeling.is_current


@pytest.mark.parametrize("keys", [["Ctrl+Z"], ["Ctrl+W"]])
def test_undoing_or_closing_stops_a_fit(opened, project, species, monkeypatch, keys):
    began, real_fit = threading.Event(), Learner.fit

    def endless_for_three(learner, training_set, progress=lambda *_: None):
        while len(training_set) == 3:
            began.set()
            progress("Fitting", 0, 0)
        return real_fit(learner, training_set, progress)

    monkeypatch.setattr(Learner, "fit", endless_for_three)
    opened.label(species, 3)
    assert began.wait(60)
    opened.press(*keys)
    if opened.view:
        opened.settle()
        assert len(opened.view.controller.modeling.model.training_set) == 2
    assert len(project.labels()) == (2 if opened.view else 3)


def test_an_answer_that_cannot_be_saved_stays_for_a_retry(opened, project):
    item, database = opened.item, opened.session.store._db
    database.execute("PRAGMA query_only = ON")
    opened.press("3", "R")
    assert "Not saved" in opened.view.notices.words("save") and "NOT SAVED" in opened.view.status.words.text()
    assert (opened.item, project.labels()) == (item, [])
    database.execute("PRAGMA query_only = OFF")
    opened.press("Return")
    assert stated(project) == [(item, "skua", 0.9)] and not opened.view.notices.words("save")


def test_the_end_of_the_pool_offers_the_skipped_items(opened, species):
    skipped = opened.item
    opened.press("S")
    opened.label(species, 89)
    assert "1 skipped item" in opened.view.label.ending.text()
    opened.press("1", "E")
    opened.settle()
    assert opened.view.label.undo.isEnabled()
    click(opened.view.label.ask_skipped)
    assert opened.item == skipped and len(opened.session.log.labeled) == 89


def test_strategy_and_settings_change_mid_project(opened, project, species):
    opened.label(species, 5)
    item = opened.item
    select(opened.view.status.strategy, "eapc")

    def change(dialog):
        dialog.fields["bins"].setValue(5)
        select(dialog.fields["kernel"], "matern32")
        go(dialog)

    opened.menu("Settings…", change)
    opened.settle()
    assert [project.settings[name] for name in ("strategy", "bins", "kernel")] == ["eapc", 5, "matern32"]
    assert opened.item == item and opened.view.label.dashboard.sampling.term.text() == "EAPC's score"


def test_images_show_and_a_vanished_one_cannot_be_labeled(app, tmp_path):
    folder = write_images(tmp_path / "photos")
    with Project.create(tmp_path / "p.wbp", folder, ["red", "blue"], features="classical") as made:
        app.open(made.path)
        view = app.view.label.item
        app.until(lambda: view.is_shown)

        def centre():
            return view.image.canvas.picture.pixmap().toImage().pixelColor(16, 16)

        assert (centre().red() > centre().blue()) == app.item.startswith("red")
        assert view.image.actual.isVisible() and view.image.actual.pixmap().size() == QSize(32, 32)
        green = centre().green()
        view.image.brightness.setValue(60)
        assert centre().green() > green
        folder.rename(tmp_path / "unplugged")
        view.pictures.forget()
        app.press("1", "E")
        app.until(view.problem.isVisible)
        app.press("1", "E")
        assert len(made.labels()) == 1


def test_markup_stays_text(app, birds):
    with Project.create(birds.with_suffix(".wbp"), birds, ["<b>x</b>", "a & b", *BIRDS]) as made:
        app.open(made.path)
    app.press("1", "E")
    assert app.view.label.answer.picker.buttons[1].text().endswith("a && b")
    showing = [label for label in app.window.findChildren(QLabel) if "<b>x" in label.text()]
    assert showing and all(label.textFormat() == Qt.TextFormat.PlainText for label in showing)
    assert "&lt;b&gt;" in app.view.label.answer.picker.buttons[0].toolTip()


def test_plots_are_saved_and_read_out(opened, species, tmp_path):
    opened.label(species, 12)
    opened.settle()
    plot = opened.view.label.dashboard.variance
    for suffix in ("png", "svg", "csv"):
        plot.save(tmp_path / f"plot.{suffix}")
    assert QImage(str(tmp_path / "plot.png")).width() == 4 * plot.view.viewport().width()
    assert "Variance" in (tmp_path / "plot.svg").read_text()
    assert float(read_rows(tmp_path / "plot.csv")[-1]["median"]) == plot.spread[12][1]
    assert plot.read_out(11.8, 0).startswith("At 12 labels")


@pytest.mark.parametrize("choice", ["Dark", "Light"])
def test_every_tab_fits_a_small_screen_in_both_themes(opened, choice):
    opened.menu(choice)
    for tab in ("Review", "Map", "Insight", "Label"):
        opened.menu(tab)
        opened.settle()
    least = opened.window.minimumSizeHint()
    assert least.width() <= 1280 and least.height() <= 660
    assert (opened.window.grab().toImage().pixelColor(2, 300).lightness() < 80) == (choice == "Dark")


def test_labels_from_another_program_are_taken_in(opened, project, species):
    other = next(item for item in species if item != opened.item)
    project.label(other, "gull")
    opened.label(species, 1)
    assert "2 of 90" in opened.view.status.words.text()
    with closing(sqlite3.connect(project.path)) as database:
        assert database.execute("SELECT count(*) FROM events WHERE seconds IS NOT NULL").fetchone() == (1,)


def test_an_item_whose_label_comes_back_is_not_asked_about(opened, project):
    item, classes = opened.item, opened.session.classes
    opened.press("3", "T")
    opened.view.controller.set_classes(classes.removing("skua"))
    opened.press("Ctrl+Z", "Ctrl+Y")
    assert opened.item == item
    opened.view.controller.set_classes(opened.session.classes.adding("skua"))
    assert opened.item != item and stated(project) == [(item, "skua", 1)]


def test_after_a_slow_fit_the_status_line_says_that_the_plots_are_on_their_way(
    app, project, species, monkeypatch
):
    app.open(project.path)
    app.settle()
    fit, said = Learner.fit, []
    monkeypatch.setattr(Learner, "fit", lambda *given: time.sleep(0.35) or fit(*given))
    app.view.controller.modeling.state_changed.connect(
        lambda: said.append(app.view.status.words.text().rpartition(" · ")[2])
    )
    app.label(species, 1)
    app.settle()
    assert said[-3:] == ["updating the model", "updating the plots", "model up to date"]
