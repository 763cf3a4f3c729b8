"""Importing and exporting several questions and tags, through the dialogs."""

from tests.gui.driver import choosing, click, go, select
from tests.made_data import read_rows, write_rows
from workbench.io.exports import FORMATS


def shown(grid):
    return [[grid.item(row, at).text() for at in range(grid.columnCount())] for row in range(grid.rowCount())]


def test_the_dialogs_take_in_and_give_out_every_question(app, project, tmp_path):
    project.add_question("marks", ["ringed", "injured"], kind="tags")
    cells = [("0001", "tern", "ringed, injured"), ("0002", "skua", "")]
    labels = write_rows(
        tmp_path / "l.csv", [dict(zip(("ring", "bird", "marks"), c, strict=True)) for c in cells]
    )
    app.open(project.path)

    def take_in(dialog):
        dialog.use_file(labels)
        rows = shown(dialog.preview)
        assert [row[2:4] for row in rows] == [
            ["class", "tern"],
            ["marks", "ringed; injured"],
            ["class", "skua"],
            ["marks", ""],
        ]
        assert "no tag is given" in rows[3][-1] and "--" not in rows[3][-1]
        dialog.empty_means_none.setChecked(True)
        select(dialog.question, "marks")
        assert [row[3] for row in shown(dialog.preview)] == ["ringed; injured", "none of these"]
        dialog.question.setCurrentIndex(0)
        go(dialog)

    app.menu("Import labels…", take_in)
    app.settle()

    def give_out(dialog):
        dialog.formats.setCurrentRow(list(FORMATS).index("doccano"))
        assert "holds one question" in dialog.problem.text()
        select(dialog.question, "marks")
        dialog.formats.setCurrentRow(0)
        assert [row[1] for row in shown(dialog.preview)] == ["ringed; injured", "none of these"]
        dialog.question.setCurrentIndex(0)
        dialog.options["whole_pool"].click()
        click(dialog.go)

    app.menu("Export…", give_out, choosing(tmp_path / "out.csv"))
    row = read_rows(tmp_path / "out.csv")[2]
    assert (row["class"], row["marks.class"]) == ("skua", "none of these")
