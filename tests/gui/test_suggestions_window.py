from tests.gui.driver import click, go, pressing, select
from tests.made_data import BIRDS, guessed_rows, write_rows
from workbench.gui.review.columns import Cell

ROWS = guessed_rows(30, right=0.7)
TRUTH = {row["ring"]: row["species"] for row in ROWS}


def test_from_a_new_project_to_the_comparison(app, tmp_path):
    def start(dialog):
        dialog.classes.setPlainText(", ".join(BIRDS))
        assert "suggestions are taken from gpt" in dialog.decided.text()
        grid = dialog.table.rows
        first = {
            grid.horizontalHeaderItem(at).text(): grid.item(0, at).text() for at in range(grid.columnCount())
        }
        assert first["gpt"] == first["species"] == "(hidden)" and first["ring"] == ROWS[0]["ring"]
        select(dialog.strategy, "random")
        go(dialog)

    def compare(dialog):
        assert dialog.headline.text().startswith("gpt agrees with you on") and dialog.table.rowCount() == 3
        assert "95% confidence" in dialog.methods.toPlainText()
        click(dialog.review)

    with app.dialogs(start):
        app.window.opening.open_path(write_rows(tmp_path / "birds.csv", ROWS))
    app.settle()
    session = app.session
    assert list(session.pool.shown_columns) == ["mass"] and not session.labeled_count()
    app.label(TRUTH, 20)
    app.menu("Compare with the suggestions…", compare)
    app.settle()
    items, labeled = app.view.tabs["Review"].items, session.labels().rows.tolist()
    assert set(items.rows.tolist()) == {row for row in labeled if ROWS[row]["gpt"] != ROWS[row]["species"]}
    assert items.cells(0)[Cell.SUGGESTED] == ROWS[items.rows[0]]["gpt"]
    app.until(lambda: session.sightings.for_rows(items.rows[:1].tolist()))

    app.menu("Compare with the suggestions…", lambda dialog: click(dialog.remove), pressing("Remove them"))
    app.settle()
    assert not session.suggestions and app.view.tabs["Review"].filters.view.currentData() == "all"


def test_a_file_s_own_names_are_mapped(opened, tmp_path):
    file = write_rows(
        tmp_path / "said.csv", [{"ring": f"{n:04d}", "label": "Larus" if n else "tern"} for n in range(4)]
    )

    def map_them(dialog):
        assert not dialog.go.isEnabled()
        dialog.use_file(file)
        click(dialog.go)
        assert "Larus" in dialog.problem.text() and "--" not in dialog.problem.text()
        select(dialog.names.cellWidget(0, 2), "gull")
        go(dialog)

    opened.menu("Import suggestions…", map_them)
    assert opened.session.suggestions_of("said").classes[:5].tolist() == [1, 0, 0, 0, -1]
