import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driver import choosing, click, go, select
from tests.made_data import bird_rows, write_images, write_rows
from workbench.data.tables import read_table
from workbench.data.tables.suspects import Suspects, suspect_columns


def traces(path):
    """A fine class, its one-hot columns, and last the diagnosis that follows from it."""
    random = np.random.default_rng(0)
    rows = [
        {
            "FileName": f"rec_{n % 17}.txt",
            "Date": f"2020-01-{1 + n % 28:02}",
            "rate": round(random.normal(), 3),
        }
        | {"peaks": random.integers(4), "A": int(fine == 1), "B": int(fine == 2), "CLASS": fine}
        | {"NSP": (fine + 1) // 2}
        for n, fine in enumerate(random.integers(1, 7, 300).tolist())
    ]
    return write_rows(path, rows)


def test_only_the_classes_and_the_goal_are_asked_for(app, birds):
    def look(dialog):
        rest = (dialog.special, dialog.features, dialog.strategy, dialog.annotator, dialog.path)
        assert dialog.classes.isVisible() and dialog.goal.isVisible()
        assert not any(each.isVisible() for each in rest)
        dialog.classes.setPlainText("gull, tern, skua")
        assert dialog.decided.isVisible() and dialog.decided.text().startswith("Answer key: species")
        assert not dialog.cautions.isVisible()
        click(dialog.more)
        assert all(each.isVisible() for each in rest)
        dialog.reject()

    with app.dialogs(look):
        app.window.opening.open_path(birds)


def test_telltale_columns_are_pointed_out_and_the_key_s_values_are_named(app, tmp_path):
    def name_them(dialog):
        for value, name in {"1": "normal", "2": "3", "3": "ill"}.items():
            dialog.fields[value].setText(name)
        click(dialog.go)
        assert "another meaning" in dialog.problem.text()
        dialog.fields["2"].setText("Ill")
        go(dialog)

    def fill_in(dialog):
        cautions = dialog.cautions
        assert cautions.isVisible() and cautions.suspects == Suspects(
            ("NSP",), ("A", "B"), ("FileName", "Date")
        )
        click(cautions.as_key)
        assert dialog.class_names() == ["1", "2", "3"] and "CLASS" in cautions.about_labels.text()
        click(dialog.name_values)
        assert {"CLASS", "A", "B"} <= {name for doubt in dialog.ambiguities.shown for name in doubt.columns}
        click(cautions.only_show)
        assert dialog.class_names() == ["normal", "Ill"] and not cautions.only_show.isVisible()
        dialog.classes.setPlainText("healthy\nIll")
        click(dialog.go)
        assert "'1' was named 'normal'" in dialog.problem.text()
        dialog.classes.setPlainText("normal\nIll\nunclear")
        go(dialog)

    with app.dialogs(fill_in, name_them):
        app.open(data := traces(tmp_path / "traces.csv"))
    modeling = app.view.controller.modeling
    assert modeling.key.tolist() == [int(value != "1") for value in read_table(data).cells("NSP")]
    assert list(app.session.pool.shown_columns) == ["FileName", "Date", "rate", "peaks"]
    assert modeling.features.matrix.shape[1] == 2


def test_ordinary_columns_raise_no_alarm(tmp_path):
    random = np.random.default_rng(1)
    rows = [
        {"rare": int(n < 3), "site": "abc"[n % 3], "class": random.integers(3), "visits": random.integers(5)}
        for n in range(400)
    ]
    assert suspect_columns(read_table(write_rows(tmp_path / "t.csv", rows)), ["class"], []) == Suspects()


def test_a_click_changes_the_use_of_every_selected_column(opened):
    def pick_left_out():
        menu = QApplication.activePopupWidget()
        action = next(each for each in menu.actions() if each.text() == "Left out")
        QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())

    def change(dialog):
        grid, keys = dialog.table.columns, Qt.KeyboardModifier

        def click_cell(line, place, modifier=keys.NoModifier):
            middle = grid.visualItemRect(grid.item(line, place)).center()
            QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, modifier, middle)

        click_cell(1, 0)
        click_cell(3, 1, keys.ShiftModifier)
        QTimer.singleShot(0, pick_left_out)
        click_cell(2, 1)
        go(dialog)

    opened.menu("Columns…", change)
    assert list(opened.session.pool.shown_columns) == ["coast"]


def test_a_renamed_column_goes_by_its_new_name(app, project, birds):
    project.label(["0001", "0002"], "gull")
    write_rows(
        birds, [{name.replace("mass", "grams"): cell for name, cell in row.items()} for row in bird_rows()]
    )
    app.open(project.path)
    assert app.session.pool.table.has_column("mass")

    def look_at_columns(dialog):
        assert dialog.table.columns.item(3, 0).text() == "grams"
        dialog.reject()

    def look_at_import(dialog):
        assert dialog.first_rows.horizontalHeaderItem(3).text() == "grams"
        assert dialog.class_column.itemData(dialog.class_column.findText("grams")) == "mass"
        dialog.reject()

    app.menu("Columns…", look_at_columns)
    app.menu("Import labels…", look_at_import)


def test_a_half_screened_export_is_pointed_out_and_its_decisions_are_imported(app, tmp_path):
    notes = ["relevant", "irrelevant", "not_seen"] * 4
    records = (
        f"TY  - JOUR\nTI  - Study {n}\nN1  - ASReview_{note}\nER  - \n" for n, note in enumerate(notes)
    )
    (data := tmp_path / "screened.ris").write_text("".join(records))

    def name_them(dialog):
        dialog.fields["0"].setText("drop")
        dialog.fields["1"].setText("keep")
        go(dialog)

    def fill_in(dialog):
        dialog.classes.setPlainText("keep, drop")
        select(dialog.features.prose, "tfidf")
        assert dialog.cautions.isVisible() and dialog.cautions.as_key.text() == "Import included as labels"
        click(dialog.cautions.as_key)
        click(dialog.go)
        assert "Name the values" in dialog.problem.text() and not list(tmp_path.glob("*.wbp"))
        click(dialog.name_values)
        go(dialog)

    with app.dialogs(fill_in, name_them):
        app.open(data)
    assert "included" not in app.session.pool.shown_columns
    answers = [list(app.session.state_at(row).answers.values()) for row in range(12)]
    classes = app.session.classes
    given = [classes.names[classes.index_of[each[0].class_number]] if each else None for each in answers]
    assert given == ["keep", "drop", None] * 4


def test_classes_are_parted_by_the_commas_of_any_keyboard(app, birds):
    def look(dialog):
        for typed in ("鸥，燕鸥", "鸥、燕鸥", "鸥；燕鸥", "鸥، 燕鸥", "鸥，\n燕鸥"):
            dialog.classes.setPlainText(typed)
            assert dialog.class_names() == ["鸥", "燕鸥"]
        dialog.reject()

    with app.dialogs(look):
        app.window.opening.open_path(birds)


def test_a_table_that_is_not_read_yet_has_no_values_to_name(app, tmp_path):
    (data := tmp_path / "birds.csv").write_bytes(
        ("翼,海岸\n" + "长的翅膀,北方的海岸\n" * 12).encode("utf-32-be")
    )

    def look(dialog):
        assert "encoding" in dialog.problem.text() and not dialog.name_values.isVisible()
        dialog.reject()

    with app.dialogs(look):
        app.window.opening.open_path(data)


def pick(box, words):
    place = next(at for at in range(box.count()) if words in box.itemText(at))
    box.setCurrentIndex(place)
    box.activated.emit(place)


def test_an_unclear_table_is_asked_about_when_it_is_opened_and_when_it_is_added(app, tmp_path):
    for name, town in (("a", "Łódź"), ("b", "Győr")):
        rows = "".join(f"{town};{n}.100\n" for n in range(1, 9))
        (tmp_path / f"{name}.csv").write_text(f"town;mass\n{rows}", "cp1250")

    def fill_in(dialog):
        dialog.classes.setPlainText("in, out")
        click(dialog.go)
        assert "more than one way" in dialog.problem.text()
        pick(dialog.ambiguities.boxes[0], "1250): Łódź")
        pick(dialog.ambiguities.boxes[1], "point: 1.100 is 1.1")
        go(dialog)

    def answer(dialog):
        (box,) = dialog.ambiguities.boxes
        pick(box, "1250): Győr")
        go(dialog)

    with app.dialogs(fill_in):
        app.open(tmp_path / "a.csv")
    app.menu("Add more data…", choosing(tmp_path / "b.csv"), go, answer)
    tables = app.session.pool.tables
    assert [(each.cell(0, "town"), each.column("mass").min) for each in tables] == [
        ("Łódź", 1.1),
        ("Győr", 1.1),
    ]


@pytest.mark.parametrize(
    ("folders", "are_classes"),
    [
        ("cam1 cam2", False),
        ("100EK113 101EK113", False),
        ("test train", False),
        ("grade1 grade2", True),
        ("deer fox", True),
    ],
)
def test_folders_that_name_a_source_are_not_offered_as_classes(app, tmp_path, folders, are_classes):
    images = write_images(tmp_path / "photos", 4)
    for old, new in zip(("blue", "red"), folders.split(), strict=True):
        (images / old).rename(images / new)

    def look(dialog):
        assert dialog.class_names() == folders.split() * are_classes
        dialog.reject()

    with app.dialogs(look):
        app.window.opening.open_path(images)


def test_people_s_names_and_columns_that_are_left_out_do_not_become_the_ids(app, tmp_path):
    rows = [
        {"Jméno": f"Jiří Nov{letter}k", "SSN": f"123-45-{6000 + n}", "visit_id": f"v{n}", "crp": n % 5 / 2}
        for n, letter in enumerate("abcdefghijklmnop")
    ]

    def look(dialog):
        assert dialog.special.id_column.currentData() == "visit_id"
        dialog.table.set_use(["visit_id"], "ignored")
        assert dialog.special.id_column.currentData() is None
        dialog.reject()

    with app.dialogs(look):
        app.window.opening.open_path(write_rows(tmp_path / "patients.csv", rows))


def test_a_folder_keeps_its_existing_labels_when_it_is_read_again(app, tmp_path):
    for name in ("cat/a", "cat/b", "dog/c", "dog/d"):
        (path := tmp_path / "pets" / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"A few words about {name}.")

    def choose(dialog):
        select(dialog.special.labels, "subfolders")
        dialog.images.changed.emit()
        assert dialog.special.label_source() is not None
        dialog.reject()

    with app.dialogs(choose):
        app.window.opening.open_path(tmp_path / "pets")
