"""Pages in the real window."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest

from tests.gui.driver import box_of, stated
from tests.made_data import BIRDS, write_images, write_rows
from workbench import Project
from workbench.core.reasons import Reason
from workbench.gui.common import pictures
from workbench.gui.pages import supply


def looked_at(app):
    tab = app.view.tabs["Pages"]
    app.until(
        lambda: tab.supply.is_exhausted or (tab.supply.page and tab.page_view.seen() == tab.page_view.rows)
    )
    return tab


def pages(app):
    app.press("Ctrl+B")
    return looked_at(app)


def pick(page_view, place):
    QTest.mouseClick(
        page_view.viewport(), Qt.MouseButton.LeftButton, pos=box_of(page_view, page_view.rows[place]).center()
    )


def since(app, count):
    """Each later event's row, class, reason and whether the guess was visible."""
    state = app.session
    return {
        state.items[e.item].position: (
            state.classes.index_of.get(e.class_number),
            e.reason,
            e.prediction_visible,
        )
        for e in state.log.events[count:]
    }


@pytest.fixture
def begun(app, flock):
    project, truth = flock
    project.strategy = "fsal"
    for item in project.items[:12]:
        project.label(item, truth[item])
    app.open(project.path)
    return app


@pytest.fixture
def photos(tmp_path):
    folder, options = write_images(tmp_path / "photos"), {"features": "classical", "strategy": "fsal"}
    with Project.create(tmp_path / "p.wbp", folder, ["red", "blue"], **options) as made:
        made.label("red/0.png", "red")
        made.label("blue/0.png", "blue")
        yield made


def test_a_page_is_offered_corrected_confirmed_and_taken_back_as_one(begun, flock):
    begun.until(begun.view.offer_words.text)
    tab = pages(begun)
    page_view, rows, given = tab.page_view, tab.page_view.rows, tab.page_view.marks.class_index
    other = (given + 1) % 3
    assert len(rows) >= 20 and BIRDS[given] in tab.title.text() and not begun.view.offer_words.text()
    pick(page_view, 0)
    pick(page_view, 1)
    begun.press(str(other + 1), "Down", "X", "Down", "Space", "R")
    assert since(begun, 12) == {
        **dict.fromkeys(rows[4:], (given, Reason.CONFIRMED, True)),
        **dict.fromkeys(rows[:2], (other, Reason.MANUAL, True)),
        rows[2]: (None, Reason.MANUAL, True),
    }
    assert {probability for *_, probability in stated(flock[0])[12:]} == {0.9}
    assert not set(looked_at(begun).page_view.rows) & set(rows)
    begun.settle()
    assert len(begun.view.controller.modeling.model.training_set) == 12 + len(rows) - 2
    begun.press("Ctrl+Z")
    assert len(flock[0].labels()) == 12 and page_view.rows == rows and len(page_view.marks.picked) == 4


def test_pages_end_with_the_items_that_are_left_for_single_answers(begun):
    tab, asked = pages(begun), begun.view.controller.query.row
    left = tab.page_view.rows[0]
    begun.press("Down", "Space")
    while not looked_at(begun).supply.is_exhausted:
        assert asked not in tab.page_view.rows
        begun.press("T")
    assert np.flatnonzero(begun.session.available()).tolist() == sorted([left, asked])
    assert "2 items" in tab.ending.text()
    begun.press("Return")
    assert begun.view.label.isVisible() and begun.view.controller.sightings.for_rows([asked]) is False
    assert begun.view.controller.sightings.for_rows([left]) is True


def test_a_digit_goes_to_the_item_pointed_at_or_else_to_the_whole_page(begun):
    page_view = pages(begun).page_view
    rows, first, second = page_view.rows, *((page_view.marks.class_index + step) % 3 for step in (1, 2))
    begun.press(str(first + 1))
    assert BIRDS[first] in begun.view.tabs["Pages"].title.text()
    spot = page_view.viewport().mapTo(begun.window, box_of(page_view, rows[5]).center())
    for step in (0, 9):
        QTest.mouseMove(begun.window.windowHandle(), spot + QPoint(step, 0))
    begun.press(str(second + 1), "T")
    assert {row: said[0] for row, said in since(begun, 12).items()} == dict.fromkeys(rows, first) | {
        rows[5]: second
    }


def test_a_second_press_does_not_confirm_a_page_unseen(begun, monkeypatch):
    tab = pages(begun)
    begun.settle()
    count = len(tab.page_view.rows)
    begun.press("T")
    monkeypatch.setattr("workbench.gui.pages.page_view.GLANCE_SECONDS", 1000)
    begun.until(lambda: tab.page_view.drawn_at)
    begun.press("T")
    assert len(since(begun, 12)) == count and "look the page over" in tab.hint.text()


def test_a_smaller_window_confirms_only_what_it_shows(begun):
    page_view = pages(begun).page_view
    before = len(page_view.rows)
    begun.window.resize(1280, 560)
    begun.until(lambda: len(page_view.rows) < before)
    rows = looked_at(begun).page_view.rows
    assert all(page_view.viewport().rect().contains(box_of(page_view, row)) for row in rows)
    begun.press("T")
    assert list(since(begun, 12)) == rows


def test_an_image_that_is_loading_or_unreadable_is_not_confirmed(app, photos, monkeypatch):
    app.open(photos.path)
    pool, asked = app.session.pool, app.view.controller.query.row
    reds = [row for row in range(len(pool)) if pool.ids[row].startswith("red") and row != asked][1:]
    pool.image_path(reds[0]).write_bytes(b"no longer a picture")
    may_go_on, load, calls = threading.Event(), pictures.load_image, []

    def slow(path, side):
        calls.append(path)
        if len(calls) > 3:
            may_go_on.wait(45)
        return load(path, side)

    monkeypatch.setattr(pictures, "load_image", slow)
    try:
        app.view.open_lassoed(np.array(reds))
        tab = app.view.tabs["Pages"]
        app.until(lambda: len(calls) > 3)
        app.press("T")
        assert not since(app, 2)
    finally:
        may_go_on.set()
    app.until(lambda: len(tab.page_view.seen()) == len(reds) - 1)
    app.press("T")
    assert sorted(since(app, 2)) == reds[1:] and "1 item" in app.view.notices.words("result")


def test_a_lasso_before_any_label_needs_its_class(app, flock):
    app.open(flock[0].path)
    rows = [row for row in range(0, 30, 3) if row != app.view.controller.query.row]
    app.view.open_lassoed(np.array(rows))
    tab = looked_at(app)
    app.press("T")
    assert not since(app, 0) and "Which class" in tab.title.text()
    app.press("1", "T")
    assert {row: said[0] for row, said in since(app, 0).items()} == dict.fromkeys(rows, 0)


def test_a_page_follows_answers_given_elsewhere_and_a_change_of_classes(begun):
    tab, controller = pages(begun), begun.view.controller
    rows = tab.page_view.rows
    begun.press("Ctrl+2")
    begun.settle()
    begun.view.tabs["Review"].items.go_to(rows[0])
    begun.press("1", "T")
    assert pages(begun).page_view.rows == rows[1:]
    controller.set_classes(controller.state.classes.merging("gull", "tern"))
    page_view = looked_at(begun).page_view
    assert page_view.rows and controller.state.classes.names[page_view.marks.class_index] in tab.title.text()


def test_headings_break_between_words(app, tmp_path):
    titles = ["Bill length (mm)", "Flipper length (mm)", "Sex"]
    data = write_rows(tmp_path / "birds.csv", [dict.fromkeys(titles, n % 7) for n in range(30)])
    Project.create(tmp_path / "p.wbp", data, BIRDS).close()
    app.open(tmp_path / "p.wbp")
    page_view = pages(app).page_view
    metrics = page_view.fontMetrics()
    cells = page_view.item_layout.cells(QRect(0, 0, 2000, 2 * metrics.height() + 2), 0)
    for title, (_, cell) in zip(titles, cells, strict=True):
        assert cell.contains(metrics.boundingRect(cell, Qt.TextFlag.TextWordWrap, title)), title


def test_a_search_that_the_model_overtook_does_not_end_the_pages(begun, monkeypatch):
    tab, controller, fitted, endings = pages(begun), begun.view.controller, threading.Event(), []
    begun.settle()
    search = supply.next_page
    monkeypatch.setattr(supply, "next_page", lambda *given: fitted.wait(30) and search(*given))
    controller.modeling.fitted.connect(fitted.set)
    tab.supply.turned.connect(lambda: endings.append(tab.supply.is_exhausted))
    controller.set_classes(controller.state.classes.merging("gull", "tern"))
    begun.until(lambda: tab.supply.page)
    assert not any(endings)


def test_an_audit_stays_blind_around_pages(app, flock):
    project, truth = flock
    project.set_goal("finish", error=0.15)
    while (query := project.next_query()).kind != "audit":
        project.label(query.item, truth[query.item])
    app.open(project.path)
    tab = pages(app)
    assert "audit" in tab.guideline.text()
    while not looked_at(app).supply.is_exhausted:
        app.press("T")
    assert "kept for the audit" in tab.ending.text()
    count = len(app.session.log.events)
    app.press("Return")
    app.reach_goal(truth)
    _, reasons, visible = zip(*since(app, count).values(), strict=True)
    assert Reason.AUDIT in reasons and set(visible) == {False} and len(app.session.rounds) == 1


def test_short_texts_are_shown_twenty_or_more_at_a_time(app, tmp_path):
    moods = {"glad": "a fine and <b>happy</b> day by the sea", "sad": "the grim rain would never stop"}
    rows = [
        {"text": f"Entry {n} says that {words}, " * (1 + n % 9)}
        for n in range(40)
        for words in moods.values()
    ]
    with Project.create(
        tmp_path / "p.wbp", write_rows(tmp_path / "t.csv", rows), [*moods], features="tfidf"
    ) as made:
        for item, name in zip(made.items[:6], [*moods] * 3, strict=True):
            made.label(item, name)
        app.open(made.path)
        page_view = pages(app).page_view
        shown = page_view.rows
        app.press("E")
        assert len(shown) >= 20 and {row: said[0] for row, said in since(app, 6).items()} == {
            row: row % 2 for row in shown
        }
