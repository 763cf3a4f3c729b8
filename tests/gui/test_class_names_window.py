"""Class names as a head start, and images found from words, in the real window."""

import csv
import zipfile

from PySide6.QtTest import QTest

from tests.gui.driver import click, is_idle
from workbench.core.paths import bundled

CLASSES = ["Animal", "Food", "Clothing"]


def test_names_give_a_page_before_any_label_and_words_find_images(siglip, app, tmp_path):
    sample, folder = bundled("sample_projects/emoji"), tmp_path / "images"
    with (sample / "answers.csv").open(encoding="utf-8-sig") as file:
        key = list(csv.DictReader(file))
    truth = {row["id"]: name for name in CLASSES for row in [r for r in key if r["class"] == name][:4]}
    folder.mkdir()
    with zipfile.ZipFile(sample / "images.zip") as packed:
        for name in truth:
            (folder / name).write_bytes(packed.read(f"images/{name}"))

    def create(dialog):
        dialog.classes.setPlainText(", ".join(CLASSES))
        click(dialog.goal.cards["model"])  # to label so few items, each would need an answer of its own
        dialog.from_names.click()
        assert dialog.features.recipe().image == "siglip"
        click(dialog.go)

    with app.dialogs(create):
        app.window.opening.open_path(folder)
    controller = app.view.controller  # the large model takes longer than the driver waits
    app.qtbot.waitUntil(lambda: bool(controller.query and is_idle(controller.modeling)), timeout=300_000)
    app.settle()
    ids = app.session.pool.ids
    app.press("Ctrl+B")
    supply = app.view.tabs["Pages"].supply
    app.until(lambda: supply.page is not None)
    assert {truth[ids[row]] for row in supply.page.rows} == {CLASSES[supply.page.class_index]}

    app.menu("Review")
    review = app.view.tabs["Review"]
    QTest.keyClicks(review.filters.showing, "something to wear")
    QTest.keyClick(review.filters.showing, "\r")
    app.until(lambda: "closest to your words" in review.summary.text())
    assert [truth[ids[row]] for row in review.items.rows[:3]] == ["Clothing"] * 3
    assert not app.session.log.labeled
    review.filters.showing.clear()
    app.until(lambda: review.items.rows.tolist() == list(range(12)))
