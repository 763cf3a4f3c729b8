"""Several sources, their columns, and batches."""

from tests.gui.driver import choosing, click, go, pressing, select
from tests.made_data import BIRDS, bird_rows, write_rows
from tests.made_references import write_export
from workbench import Project


def map_column(dialog, name, written):
    box = dialog.boxes[name]
    box.setCurrentIndex(box.findData(written))
    box.activated.emit(box.currentIndex())


def test_a_new_project_takes_several_exports_whose_columns_can_be_corrected(app, tmp_path):
    spans = {"PubMed": range(5), "RIS": range(5, 9), "Scopus": range(9, 12)}
    pubmed, ris, scopus = (write_export(tmp_path, *each) for each in spans.items())

    def check_sources(dialog):
        click(dialog.add)
        assert [dialog.files.item(line, 1).text() for line in range(3)] == list(spans)
        assert dialog.boxes["journal"].currentText() == "Source title"
        map_column(dialog, "journal", "Source")
        go(dialog)

    def fill_in(dialog):
        click(dialog.sources)
        assert dialog.sources.text() == "And 2 more files…"
        dialog.classes.setPlainText("in, out")
        select(dialog.features.prose, "tfidf")
        go(dialog)

    with app.dialogs(fill_in, check_sources, choosing(scopus)):
        app.window.opening.open_path(pubmed, ris)
    assert app.session.pool.column_cells("journal") == ["Seabirds"] * 9 + ["Scopus"] * 3


def test_added_data_is_mapped_becomes_a_batch_and_can_be_taken_back(app, tmp_path):
    rows = bird_rows(30)
    later = [{name.replace("mass", "weight"): cell for name, cell in row.items()} for row in rows[12:]]
    data, more = write_rows(tmp_path / "a.csv", rows[:12]), write_rows(tmp_path / "b.csv", later)
    with Project.create(tmp_path / "p.wbp", data, BIRDS, goal="finish") as project:
        for item, row in zip(project.items, rows, strict=False):
            project.label(item, row["species"])

    def add(dialog):
        click(dialog.go)
        assert dialog.isVisible() and "lacks the columns mass" in dialog.problem.text()
        map_column(dialog, "mass", "weight")
        assert dialog.new_batch.isChecked()
        go(dialog)

    def go_back(dialog):
        select(dialog.batch, 1)
        go(dialog)

    app.open(project.path)
    app.menu("Add more data…", choosing(more), lambda dialog: dialog.reject())
    assert len(app.session.pool) == 12
    app.menu("Add more data…", choosing(more), add)
    app.settle()
    tracker = app.view.controller.tracker
    assert "Batch 1 (a.csv): All 12 labels are your own answers." in tracker.report.status.text
    assert not tracker.is_reached and app.view.controller.query.row >= 12
    app.menu("Sources and batches…", go_back)
    app.settle()
    assert tracker.is_reached
    app.menu("Take back added data…", pressing("Take them back", "b.csv"))
    assert len(app.session.pool) == 12
