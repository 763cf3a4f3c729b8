import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.gui.driver import click, pressing, select, stated
from tests.made_data import BIRDS, answer_queries, bird_rows, write_images, write_rows
from workbench import Project
from workbench.gui.map.drawing import rasterise


def tab(app, title):
    app.menu(title)
    app.settle()
    return app.view.tabs[title]


def listed(app):
    app.settle()
    return [app.session.pool.ids[row] for row in app.view.tabs["Review"].items.rows]


@pytest.fixture
def labeled(app, project, species):
    for number, item in enumerate(list(species)[:45]):
        project.label(item, "skua" if item == "0009" else species[item], 0.55 if number < 3 else 0.9)
    project.skip("0050")
    project.mark_unusable("0051")
    app.open(project.path)
    return app


def test_filters_search_and_sorting(labeled):
    page = tab(labeled, "Review")
    for view, first in (("skipped", "0050"), ("unusable", "0051"), ("doubted", "0009")):
        select(page.filters.view, view)
        assert listed(labeled)[0] == first
    select(page.filters.view, "all")
    page.filters.most.setValue(60)
    assert listed(labeled) == ["0000", "0001", "0002"]
    page.filters.most.setValue(100)
    QTest.keyClicks(page.filters.search, "008")
    assert listed(labeled) == ["0008", *(f"008{n}" for n in range(10))]
    select(page.filters.sort, "doubt")
    assert listed(labeled)[0] == "0008"


def test_many_at_once_with_undo_and_redo(labeled, project):
    page, before = tab(labeled, "Review"), stated(project)
    select(page.filters.predicted, 1)
    select(page.filters.view, "open")
    chosen = listed(labeled)
    labeled.press("Ctrl+A", "2", "W")
    assert len(chosen) > 10 and stated(project) == before + [(item, "tern", 0.65) for item in chosen]
    assert listed(labeled) == chosen  # nothing moves under the pointer
    labeled.press("Ctrl+Z")
    assert stated(project) == before
    labeled.press("Ctrl+Y")
    assert len(project.labels()) == len(before) + len(chosen)


def test_replacing_many_labels_needs_a_yes(labeled, project):
    tab(labeled, "Review")
    before = stated(project)
    with labeled.dialogs(pressing("Cancel", "already labeled 45 of these 90")):
        labeled.press("Ctrl+A", "2", "W")
    assert stated(project) == before
    with labeled.dialogs(pressing("Replace")):
        labeled.press("Return")
    assert {label.class_name for label in project.labels()} == {"tern"} and len(project.labels()) == 90


@pytest.fixture
def large(app, tmp_path):
    rows = bird_rows(900)
    options = {"id_column": "ring", "answer_key": "species", "strategy": "fsal"}
    with Project.create(tmp_path / "p.wbp", write_rows(tmp_path / "b.csv", rows), BIRDS, **options) as made:
        for row in rows[:9]:
            made.label(row["ring"], row["species"], 0.9)
        app.open(made.path)
        yield made


def test_a_long_list_is_predicted_as_it_scrolls(app, large):
    items = tab(app, "Review").items
    assert items.cells(10)[3] and not items.cells(899)[3]
    items.scrollToBottom()
    app.until(lambda: items.cells(899)[3])
    assert items.cells(899)[3] == BIRDS[large.predict().probabilities[899].argmax()]


def test_hundreds_are_labeled_in_the_background_and_the_filter_stays(app, large):
    page = tab(app, "Review")
    select(page.filters.predicted, 1)
    select(page.filters.view, "open")
    chosen = listed(app)
    app.press("Ctrl+A", "2", "W")
    assert len(chosen) > 200 and stated(large)[9:] == [(item, "tern", 0.65) for item in chosen]
    assert listed(app) == chosen
    app.press("Ctrl+Z")
    assert len(large.labels()) == 9
    app.press("Ctrl+Y")
    assert stated(large)[9:] == [(item, "tern", 0.65) for item in chosen]


def test_the_map_of_a_huge_pool_draws_a_sample_and_every_label(app, large, monkeypatch):
    monkeypatch.setattr("workbench.gui.map.drawing._MOST_DRAWN", 50)
    page = tab(app, "Map")
    app.until(
        lambda: page.raster is not None and np.allclose(page.raster.bounds, np.ravel(page.box.viewRange()))
    )
    drawn = set(np.unique(page.raster.owners).tolist()) - {-1}
    assert set(range(9)) < drawn and 50 <= len(drawn) <= 59
    assert page.raster.point_near(*page.points[max(drawn)]) == max(drawn)


def test_a_doubted_label_shows_what_the_model_says_without_it(labeled):
    cells = tab(labeled, "Review").items.cells(9)
    assert (cells[1], cells[3]) == ("skua", "gull")


def test_relabel_note_history_and_similar(labeled, project):
    page = tab(labeled, "Review")
    page.items.go_to(9)
    labeled.press("Ctrl+N")
    QTest.keyClicks(labeled.window.focusWidget(), "second look")
    page.items.setFocus()
    labeled.press("1", "T")
    assert page.inspector.shown == 10
    assert [(entry.class_name, entry.note) for entry in project.history("0009")] == [
        ("skua", None),
        (None, "second look"),
        ("gull", None),
    ]
    labeled.press("Up")
    assert "gull 100% · ana" in page.inspector.history.toPlainText()
    click(page.inspector.similar)
    assert listed(labeled)[:6] == ["0009", *project.similar("0009", 5)]


def test_the_grid_labels_what_is_selected(app, tmp_path):
    with Project.create(
        tmp_path / "p.wbp", write_images(tmp_path / "photos"), ["red", "blue"], features="classical"
    ) as made:
        app.open(made.path)
        page = tab(app, "Review")
        page.items.go_to(0)
        app.press("Right", "Shift+Right", "2", "T")
        assert [label.item for label in made.labels()] == made.items[1:3]
        app.until(lambda: page.items.thumbnails.get(app.session.pool.image(0)))


def test_a_click_on_the_map_labels_that_item(labeled, project):
    page = tab(labeled, "Map")
    labeled.until(
        lambda: page.raster is not None and np.allclose(page.raster.bounds, np.ravel(page.box.viewRange()))
    )
    gaps = np.linalg.norm(page.points[:, None] - page.points, axis=2) + 1e9 * np.eye(90)
    row = 52 + int(gaps.min(axis=1)[52:].argmax())
    spot = page.view.mapFromScene(page.box.mapViewToScene(QPointF(*page.points[row])))
    QTest.mouseMove(page.view.viewport(), spot)
    QTest.mouseClick(page.view.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    labeled.press("3", "R")
    assert stated(project)[-1] == (f"{row:04d}", "skua", 0.9)
    for colouring in ("variance", "sampling"):
        before = page.raster.pixels
        select(page.colour_by, colouring)
        labeled.until(lambda before=before: not np.array_equal(page.raster.pixels, before))


def test_the_map_saves_nothing_while_it_shows_another_item_than_the_clicked_one(labeled, monkeypatch):
    monkeypatch.setattr("workbench.gui.item.answer_panel._BOUNCE_SECONDS", 60)
    inspector, before = tab(labeled, "Map").inspector, len(labeled.session.log.events)
    inspector.select([3])
    for answer in (lambda: labeled.press("X"), lambda: labeled.press("S"), inspector.clear_answer.click):
        inspector.look_at(4)
        answer()
        assert (inspector.shown, len(labeled.session.log.events)) == (3, before)


def test_the_raster_puts_each_point_where_it_lies():
    points = np.array([[0.1, 0.1], [0.9, 0.5], [5.0, 5.0]])
    fills = np.array([[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]], np.uint8)
    raster = rasterise(points, fills, np.array([1, 2]), np.full(4, 9, np.uint8), (0, 1, 0, 1), (200, 100), 1)
    assert [raster.pixels[y, x].tolist() for x, y in ((20, 10), (180, 50), (186, 50), (100, 50))] == [
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [9] * 4,
        [0] * 4,
    ]
    assert [raster.point_near(x, y) for x, y in ((0.12, 0.1), (0.9, 0.5), (0.5, 0.5), (5, 5))] == [
        0,
        1,
        None,
        None,
    ]


def test_insight_counts_the_checks_and_turns_on_repeats(app, project, species):
    answer_queries(project, species, 50)
    app.open(project.path)
    page = tab(app, "Insight")
    cells = [page.confusion.item(line, place).text() for line in range(3) for place in range(3)]
    assert sum(int(cell or 0) for cell in cells) == project.accuracy().checks
    assert page.slider.counts.max() == 50
    page.repeats.click()
    app.menu("Label")
    app.label(species, 2)
    assert len(project.labels()) == 51
    assert "1 of 1" in tab(app, "Insight").consistency.text()
