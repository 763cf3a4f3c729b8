"""Help to judge, on the Label tab."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from tests.gui.driver import click, go, pressing, setting_goal
from tests.made_data import review_rows, write_images, write_rows
from workbench import Project
from workbench.session.samples import copy_sample, samples

EDIT = "Keywords and column descriptions…"


def come_to(app, truth, is_wanted):
    while not is_wanted(app.view.controller.query):
        app.label(truth, 1)
    app.settle()


def unblind(query):
    return not query.is_blind


def rows_on(groups):
    return [preview.row for group in groups.groups for preview in group.previews]


def marked(item):
    return [each.cursor.selectedText() for each in item.prose.extraSelections()]


def last_answer(app):
    return app.session.log.events[-1]


def hints(app):
    app.press("H")
    app.settle()
    return app.view.label.help.hints


@pytest.fixture
def begun(app, project, species):
    for item in project.items[:24]:
        project.label(item, species[item], 0.9)
    project.edit_class("tern", guideline="A <b>forked</b> tail")
    app.open(project.path)
    return app


@pytest.fixture
def reviews(tmp_path):
    rows = [row | {"text": f"😀 <i>{row['text']}</i> town hall"} for row in review_rows(60)]
    data, options = write_rows(tmp_path / "reviews.csv", rows), {"id_column": "id", "answer_key": "key"}
    with Project.create(tmp_path / "r.wbp", data, ["praise", "blame"], features="tfidf", **options) as made:
        for row in rows[:30]:
            made.label(row["id"], row["key"])
        yield made, {row["id"]: row["key"] for row in rows}


def test_a_class_shows_its_guideline_and_examples_and_the_answer_stays_blind(begun, species):
    page, ids = begun.view.label, begun.session.pool.ids
    begun.press("2")
    assert "A <b>forked</b> tail" in page.answer.guidance.text()
    assert [species[ids[row]] for row in rows_on(page.help.strip)] == ["tern"] * 3
    QApplication.sendEvent(page.answer.picker.buttons[2], QEvent(QEvent.Type.Enter))
    assert [species[ids[row]] for row in rows_on(page.help.strip)] == ["skua"] * 3

    room = page.item.size()
    begun.press("G")
    begun.label(species, 1)
    begun.settle()
    assert last_answer(begun).prediction_visible is False
    assert page.help.guide.isVisible() and page.item.size() == room
    assert [(group.title, group.words) for group in page.help.guide.groups][1] == (
        "tern",
        "A <b>forked</b> tail",
    )
    assert [species[ids[row]] for row in rows_on(page.help.guide)] == ["gull"] * 3 + ["tern"] * 3 + [
        "skua"
    ] * 3
    begun.press("G")
    assert page.dashboard.isVisible()


def test_hints_are_for_one_item_and_count_as_a_visible_prediction(begun, species):
    come_to(begun, species, unblind)
    page, row = begun.view.label, begun.view.controller.query.row
    room, found = page.item.size(), hints(begun)
    guess = begun.view.controller.modeling.model.probabilities_at(row)
    assert found.guess.text().endswith(f"{begun.session.classes.names[guess.argmax()]}, {guess.max():.0%}")
    assert {"wing", "bill"} & {driver.name for driver in found.bars.drivers[:2]}
    assert len(found.nearest.tiles) == 4 and page.item.size() == room
    assert set(page.item.fields.split.histograms) == {"wing", "bill", "mass", "coast"}

    begun.press("H")
    assert page.item.fields.split is None
    hints(begun)
    begun.label(species, 1)
    assert last_answer(begun).prediction_visible is True
    assert page.dashboard.isVisible() and page.item.fields.split is None
    begun.label(species, 1)
    assert last_answer(begun).prediction_visible is False


def test_hints_that_come_too_late_are_not_shown_for_the_next_item(begun, species):
    come_to(begun, species, unblind)
    page = begun.view.label
    begun.press("G", "H", "1", "E")
    begun.settle()
    assert page.help.guide.isVisible() and page.item.fields.split is None
    assert begun.view.controller.sightings.for_query(begun.view.controller.query) is False


@pytest.mark.parametrize("kind", ["check", "repeat", "draw"])
def test_a_blind_question_gets_no_hints_and_is_no_example(begun, species, kind):
    controller, page = begun.view.controller, begun.view.label
    begun.press("G")
    begun.until(lambda: controller.sightings.examples)
    if kind == "repeat":
        controller.set_repeats(2)
    if kind == "draw":
        begun.menu("Goal…", setting_goal("count"))
        begun.settle()
    wanted = {
        "check": lambda q: q.reason == "check",
        "repeat": lambda q: q.is_repeat,
        "draw": lambda q: q.hides_label,
    }
    come_to(begun, species, wanted[kind])
    assert controller.query.row not in rows_on(page.help.guide)
    assert begun.session.pool.fingerprints[controller.query.row] not in controller.sightings.examples
    found = hints(begun)
    assert found.message.isVisible() and not found.guess.isVisible() and page.item.fields.split is None
    assert ("random draw" if kind == "draw" else "random check") in found.message.text()
    begun.label(species, 1)
    assert last_answer(begun).prediction_visible is False


def test_an_item_that_was_an_example_is_not_repeated(opened, species):
    controller = opened.view.controller
    opened.label(species, 14)
    labeled = opened.session.fit_request().training_set.rows.tolist()
    controller.sightings.add_examples([labeled[0], *labeled[2:]])
    controller.set_repeats(1)
    opened.label(species, 1)
    assert controller.query.is_repeat and controller.query.row == labeled[1]


def test_an_example_goes_at_once_when_it_is_asked_about_again(opened, species):
    row, page = opened.view.controller.query.row, opened.view.label
    opened.press("G")
    opened.label(species, 1)
    opened.settle()
    assert rows_on(page.help.guide) == [row]
    opened.view.project.undo()
    assert rows_on(page.help.guide) == []


def test_images_are_compared_side_by_side_and_not_explained(app, tmp_path):
    folder = write_images(tmp_path / "squares")
    with Project.create(tmp_path / "p.wbp", folder, ["red", "blue"], features="classical") as made:
        truth = {item: item.partition("/")[0] for item in made.items}
        for item in made.items[::4]:
            made.label(item, truth[item])
    app.open(made.path)
    come_to(app, truth, unblind)
    found, events = hints(app), len(app.session.log.events)
    assert not found.bars.drivers and "cannot tell what in an image" in found.remark.text()

    def look(dialog):
        app.until(lambda: [item.is_shown for item in dialog.items] == [True, True])
        QTest.keyClicks(dialog, "1e")
        dialog.accept()

    with app.dialogs(look):
        QTest.mouseClick(found.nearest, Qt.MouseButton.LeftButton, pos=found.nearest.tiles[0][0].center())
    assert len(app.session.log.events) == events


def test_keywords_driving_words_and_search_hits_are_marked_in_plain_text(app, reviews):
    project, truth = reviews
    app.open(project.path)
    come_to(app, truth, unblind)
    item, asked = app.view.label.item, app.item

    def type_keywords(dialog):
        QTest.keyClicks(dialog.words, "HAL*, <i>, all")
        go(dialog)

    app.menu(EDIT, type_keywords)
    assert app.item == asked and project.keywords == ["HAL*", "<i>", "all"]
    assert marked(item) == ["<i>", "hall"] and item.prose.toPlainText().startswith("😀 <i>")
    word = {"praise": "superb", "blame": "dreadful"}[truth[asked]]
    assert hints(app).bars.drivers[0].name == word and word in marked(item)
    app.label(truth, 1)
    assert marked(item) == ["<i>", "hall"]

    app.menu("Review")
    review = app.view.tabs["Review"]
    review.show_view("all", -1)
    QTest.keyClicks(review.filters.search, "dreadf")
    app.settle()
    review.items.go_to(1)
    assert marked(review.inspector.item) == ["<i>", "hall", "dreadf"]


def test_a_find_goal_s_words_are_marked_in_a_long_text_too(app, reviews):
    project, _ = reviews
    project.set_goal("find", class_name="praise", words="hall")
    app.open(project.path)
    item = app.view.label.item
    assert marked(item) == ["hall"]
    item.prose.setPlainText("é word " * 9000 + "Hall")
    assert not marked(item)
    app.until(lambda: marked(item) == ["Hall"])


def test_a_column_is_described_in_the_window(begun, project):
    def describe(dialog):
        assert not dialog.words.isVisible() and dialog.columns.rowCount() == 4
        dialog.columns.setCurrentCell(0, 1)
        QTest.keyClicks(dialog.columns.viewport().findChild(QLineEdit), "Folded, in <cm>")
        go(dialog)

    fields = begun.view.label.item.fields
    before = fields.grab().toImage()
    begun.press("G")
    with begun.dialogs(describe):
        click(begun.view.label.help.edits[1])
    assert project.column_descriptions() == fields.descriptions == {"wing": "Folded, in <cm>"}
    assert fields.grab().toImage() != before


def test_a_sample_s_hints_offer_the_text_model_and_it_can_be_declined(app, no_models):
    app.open(copy_sample(next(each for each in samples() if each.name == "definitions")))
    key = app.view.controller.modeling.key
    truth = {item: app.session.classes.names[key[row]] for row, item in enumerate(app.session.pool.ids)}
    app.label(truth, 8)
    come_to(app, truth, unblind)
    shown = hints(app)
    assert "24 MB" in shown.remark.text() and "onnx" not in shown.remark.text()
    with app.dialogs(pressing("Cancel", "MiniLM")):
        click(shown.get_model)
    assert shown.get_model.isVisible() and rows_on(shown.nearest)
