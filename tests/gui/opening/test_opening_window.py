import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from tests.gui.driver import choosing, click, go, pressing, select, stated, typing
from tests.made_data import BIRDS, bird_rows, read_rows, write_images, write_rows
from tests.note_folder import notes_in
from workbench import Project, TableOptions
from workbench.core.errors import Cancelled
from workbench.core.paths import bundled
from workbench.gui.common.task import run_task
from workbench.io.exports import FORMATS
from workbench.session.samples import samples


@pytest.mark.parametrize("sample", samples(), ids=lambda sample: sample.name)
def test_a_sample_opens_as_a_copy_with_no_download(app, sample, no_models):
    with app.dialogs():
        click(app.window.welcome.sample_cards[sample.name])
    app.settle()
    modeling = app.view.controller.modeling
    assert modeling.features.complete and modeling.key.min() >= 0
    assert app.session.settings.strategy == sample.strategy
    assert not app.session.path.is_relative_to(bundled("sample_projects"))


def test_a_sample_with_labels_is_offered_again(app):
    def opening(*answers):
        app.window.close_project()
        with app.dialogs(*answers):
            click(app.window.welcome.sample_cards["penguins"])
        app.settle()
        return app.session.path

    first = opening()
    assert opening() == first
    app.press("1", "T")
    assert opening(pressing("Continue")) == first
    assert opening(pressing("Start a new")) != first and not app.session.log.labeled


def test_data_that_has_a_project_leads_to_it(app, project, birds):
    with app.dialogs(pressing("Continue", "birds.wbp")):
        app.open(birds)
    assert app.session.path == project.path


def test_a_columns_use_changes_mid_project(opened, project, species):
    opened.label(species, 6)
    before, width = stated(project), opened.view.controller.modeling.features.matrix.shape[1]

    def using(**uses):
        def answer(dialog):
            for name, use in uses.items():
                dialog.table.set_use([name], use)
            go(dialog)

        opened.menu("Columns…", answer)
        opened.settle()
        return list(opened.session.pool.shown_columns), opened.view.controller.modeling.features.matrix.shape[
            1
        ]

    assert using(mass="ignored", bill="id", species="category") == (["wing", "bill", "coast"], width - 2)
    assert using(mass="number") == (["wing", "bill", "mass", "coast"], width - 1)
    with Project.open(project.path) as reopened:
        assert stated(reopened) == before and not reopened.data_changes


def test_the_import_dialog_names_the_columns_that_it_found(opened, project, tmp_path):
    row = {"ring": "0001", "site": "pier", "my call": "Tern", "confidence": "80%"}

    def importing(dialog):
        dialog.use_file(write_rows(tmp_path / "calls.csv", [row, row | {"ring": "0002"}]))
        boxes = (dialog.id_column, dialog.class_column, dialog.probability_column, dialog.annotator_column)
        found = ["Found: ring", "Found: my call", "Found: confidence", "None found"]
        assert [box.currentText() for box in boxes] == found
        go(dialog)

    opened.menu("Import labels…", importing)
    assert stated(project) == [("0001", "tern", 0.8), ("0002", "tern", 0.8)]


def test_the_card_says_what_its_maker_typed(opened, project, species, tmp_path):
    opened.label(species, 3)

    def describing(dialog):
        dialog.formats.setCurrentRow(list(FORMATS).index("card"))
        dialog.about["title"].setText("<b>Seabirds</b>")
        dialog.about["licence"].setText("CC BY 4.0")
        go(dialog)

    opened.menu("Export…", describing, choosing(tmp_path / "card.html"))
    project.describe(source="A ringing station")
    project.export(tmp_path / "again.html")
    for name, source in (("card.html", "Not stated"), ("again.html", "A ringing station")):
        page = (tmp_path / name).read_text("utf-8")
        assert "<h1>&lt;b&gt;Seabirds&lt;/b&gt;</h1>" in page and "CC BY 4.0" in page
        assert f"<td>Source</td><td>{source}</td>" in page


def test_a_new_project_from_a_table(app, birds):
    def fill_in(dialog):
        click(dialog.go)
        assert "two classes" in dialog.problem.text()
        dialog.classes.setPlainText("gull, tern, skua")
        assert dialog.special.duties() == {"ring": "Id", "species": "Answer key"}
        dialog.table.set_use(["mass"], "ignored")
        select(dialog.strategy, "random")
        go(dialog)

    with app.dialogs(fill_in):
        app.open(birds)
    assert [column.name for column, _ in app.view.label.item.fields.fields] == ["wing", "bill", "coast"]
    with Project.open(birds.with_suffix(".wbp")) as made:
        assert (made.classes, made.strategy, made.items[7]) == (BIRDS, "random", "0007")


def test_reading_can_be_overridden_and_existing_labels_come_along(app, tmp_path):
    rows = [
        row | {"species": row["species"] if n < 9 else "", "mass": "-1" if n == 3 else row["mass"]}
        for n, row in enumerate(bird_rows())
    ]

    def fill_in(dialog):
        dialog.table.missing.setText("-1")
        dialog.table.changed.emit()
        assert dialog.table.columns.item(3, 2).text() == "1"
        select(dialog.special.labels, "species")
        assert dialog.class_names() == sorted(BIRDS)
        go(dialog)

    with app.dialogs(fill_in):
        app.open(write_rows(tmp_path / "partly.csv", rows))
    assert "9 of 90" in app.view.status.words.text()
    assert "species" not in app.session.pool.shown_columns


def test_the_download_is_announced_and_can_be_declined(app, tmp_path, no_models, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    answers = (go, pressing("Download", "88 MB"), pressing("Use features with no", "HF_HUB_OFFLINE"))
    with app.dialogs(*answers):
        app.open(write_images(tmp_path / "photos"))
    assert app.session.spec.recipe.image == "classical" and app.session.classes.names == ["blue", "red"]


def test_a_dropped_project_opens(app, project):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(project.path)])
    app.window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            dropped,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    app.until(lambda: app.view)
    assert app.session.path == project.path


def test_a_file_that_is_no_project_leaves_the_open_one_alone(opened, project, tmp_path):
    (tmp_path / "x.wbp").write_text("hello")
    with opened.dialogs(pressing("OK", "not a workbench project")):
        opened.open(tmp_path / "x.wbp")
    assert opened.session.path == project.path


def test_missing_data_is_asked_for_once_and_labels_can_be_saved(app, project, birds, tmp_path):
    project.label("0001", "tern", 0.7)
    moved = birds.rename(tmp_path / "moved.csv")
    exporting = (pressing("Export", "no longer at"), go, choosing(tmp_path / "out.csv"))
    with app.dialogs(*exporting, pressing("Find"), choosing(moved)):
        app.open(project.path)
    assert read_rows(tmp_path / "out.csv")[0]["id"] == "0001"
    with app.dialogs():
        app.open(project.path)


def test_add_data_import_labels_and_predict(opened, project, tmp_path):
    more = write_rows(tmp_path / "more.csv", bird_rows(30, seed=1, first_ring=100))
    opened.menu("Add more data…", choosing(more), go)
    assert "30" in opened.view.notices.words("changes")

    def import_species(dialog):
        select(dialog.class_column, "species")
        go(dialog)

    opened.menu("Import labels…", import_species)
    opened.settle()
    assert "120 of 120" in opened.view.status.words.text()
    other = write_rows(tmp_path / "other.csv", bird_rows(6, seed=2))
    opened.menu("Apply the model to other data…", choosing(other), choosing(tmp_path / "out.csv"))
    predictions = read_rows(tmp_path / "out.csv")
    assert [next(cell for cell in row.values() if cell in BIRDS) for row in predictions] == BIRDS * 2


def test_a_colleague_labels_a_copy_and_it_is_merged(opened, project, tmp_path):
    item = opened.item
    opened.press("1", "T")
    opened.menu("Save a copy for a colleague…", choosing(tmp_path / "ben.wbp"))
    with opened.dialogs(typing("ben")):
        opened.open(tmp_path / "ben.wbp")
    with opened.dialogs():
        opened.open(tmp_path / "ben.wbp")
    opened.menu("Review")
    opened.settle()
    opened.view.tabs["Review"].items.go_to(opened.session.row_of(item))
    opened.press("2", "T")
    opened.open(project.path)
    assert "ana" in opened.view.notices.words("annotator")
    opened.menu("Merge colleagues' projects…", choosing(tmp_path / "ben.wbp"))
    assert [(answer.annotator, answer.class_name) for answer in project.answers()] == [
        ("ana", "gull"),
        ("ben", "tern"),
    ]
    opened.settle()
    click(opened.view.tabs["Team"].open)
    assert opened.view.tabs["Team"].listed.rows == [opened.session.row_of(item)]
    opened.menu("Review")
    select(opened.view.tabs["Review"].filters.view, "disputed")
    opened.settle()
    assert opened.view.tabs["Review"].items.rows.tolist() == [opened.session.row_of(item)]


def test_classes_are_edited_without_losing_a_label(opened, project, species):
    opened.label(species, 9)
    before = stated(project)

    def edit(dialog):
        dialog.list.setCurrentRow(2)
        select(dialog.heir, "gull")
        click(dialog.merge)
        dialog.list.setCurrentRow(1)
        dialog.name.setText("Arctic tern")
        go(dialog)

    opened.menu("Classes…", edit, pressing("Merge"))
    opened.settle()
    now = {"gull": "gull", "skua": "gull", "tern": "Arctic tern"}
    assert stated(project) == [(item, now[name], probability) for item, name, probability in before]
    assert opened.view.label.answer.slider.minimum() == 50


def test_long_work_can_be_cancelled(app):
    def endless(progress):
        while True:
            progress("Working", 1, 2)

    timer = QTimer(interval=20)
    timer.timeout.connect(lambda: (dialog := QApplication.activeModalWidget()) and click(dialog.cancel))
    timer.start()
    with pytest.raises(Cancelled):
        run_task(app.window, "Working", endless)
    timer.stop()


def test_a_damaged_project_offers_its_backup(app, project, species):
    project.label("0001", "tern")
    project.close()
    Project.open(project.path).close()
    damaged = project.path.read_bytes()[:9000]
    project.path.write_bytes(damaged)
    with app.dialogs(pressing("Open a copy", "damaged")):
        app.open(project.path)
    assert len(app.session.log.labeled) == 1 and project.path.read_bytes() == damaged


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize("platform", [{}, {"QT_QPA_PLATFORM": "no-such-platform"}])
def test_without_a_display_it_says_what_to_do(platform):
    environment = {
        k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    ended = subprocess.run(
        [sys.executable, "-m", "workbench"], env=environment | platform, capture_output=True, text=True
    )
    assert ended.returncode == 1 and "display" in ended.stderr and "Traceback" not in ended.stderr


def test_an_import_asks_before_it_replaces_my_answers(app, project, species, tmp_path):
    project.label(["0001", "0002"], "gull", 0.7)
    app.open(project.path)
    calls = write_rows(tmp_path / "calls.csv", [{"ring": ring, "class": "tern"} for ring in ("0001", "0004")])

    def importing(dialog):
        dialog.use_file(calls)
        go(dialog)

    app.menu("Import labels…", importing, pressing("Keep mine", "1"))
    assert stated(project) == [("0001", "gull", 0.7), ("0002", "gull", 0.7), ("0004", "tern", 1)]


@pytest.mark.parametrize(("second", "words"), [("gull", "same class as 2 labels"), ("tern", "For 1 of them")])
def test_an_import_that_is_only_surer_says_so(app, project, tmp_path, second, words):
    project.label(["0001", "0002"], "gull", 0.7)
    app.open(project.path)
    rows = [{"ring": "0001", "class": "gull"}, {"ring": "0002", "class": second}]

    def importing(dialog):
        dialog.use_file(write_rows(tmp_path / "calls.csv", rows))
        go(dialog)

    app.menu("Import labels…", importing, pressing("Keep mine", words))
    assert stated(project) == [("0001", "gull", 0.7), ("0002", "gull", 0.7)]


def test_label_studio_s_tasks_do_not_look_like_an_empty_file(app, project, tmp_path):
    project.label("0001", "gull")
    project.export(tasks := tmp_path / "tasks.json", format="label-studio")
    app.open(project.path)

    def look(dialog):
        dialog.use_file(tasks)
        assert [dialog.preview.item(0, place).text() for place in range(4)] == ["1", "0001", "gull", "100%"]
        dialog.reject()

    app.menu("Import labels…", look)


def test_the_model_is_applied_with_the_projects_reading_options(app, tmp_path):
    data = tmp_path / "birds.csv"
    data.write_bytes("\n".join(["翼,海岸", *(f"{n},{'北南'[n % 2]}" for n in range(12))]).encode("shift_jis"))
    with Project.create(tmp_path / "p.wbp", data, BIRDS, table=TableOptions(encoding="shift_jis")) as project:
        project.label("1", "gull")
    app.open(project.path)
    app.menu("Apply the model to other data…", choosing(data), choosing(tmp_path / "out.csv"))
    assert len(read_rows(tmp_path / "out.csv")) == 12


def test_an_item_that_is_a_text_is_shown_without_its_answer(app, tmp_path):
    with notes_in(tmp_path / "notes") as notes:
        path, options = tmp_path / "notes.wbp", {"features": "tfidf", "answer_key": "subfolders"}
        Project.create(path, notes, ["glad", "sad"], **options).close()
        app.open(path)
        item, page = app.session.pool.ids[app.view.controller.query.row], app.view.label
        assert page.item.prose.isVisible() and page.item.prose.toPlainText() + ".note" == item
        assert page.title.text() == item.partition("/")[2]


def test_the_import_dialog_asks_which_of_two_columns_and_shows_the_result(opened, project, tmp_path):
    rows = [
        {"ring": ring, "first": "gull", "second": "tern", "status": status}
        for ring, status in (("0001", "approved"), ("0002", "rejected"))
    ]

    def importing(dialog):
        dialog.use_file(write_rows(tmp_path / "calls.csv", rows))
        click(dialog.go)
        assert "first, second. Choose one." in dialog.problem.text()
        dialog.annotator.setText("Bo")
        select(dialog.class_column, "second")
        assert [[dialog.preview.item(line, place).text() for place in range(6)] for line in (0, 1)] == [
            ["2", "0001", "tern", "100%", "Bo", ""],
            ["3", "0002", "", "", "", "the work was rejected"],
        ]
        go(dialog)

    opened.menu("Import labels…", importing)
    assert stated(project) == [("0001", "tern", 1)]
