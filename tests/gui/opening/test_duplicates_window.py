from PySide6.QtCore import Qt

from tests.gui.driver import click
from tests.made_papers import papers, relisted, write_references
from workbench import Project
from workbench.gui.dialogs.duplicates import marked


def test_pairs_are_settled_and_joins_are_undone(app, qtbot, tmp_path):
    rows = papers(30)
    elsewhere = [row | {"id": f"e{at}", "Volume": "99", "Pages": "e5"} for at, row in enumerate(rows[:2])]
    data = write_references(tmp_path / "references.csv", [*rows, *map(relisted, rows[10:15]), *elsewhere])
    Project.create(path := tmp_path / "p.wbp", data, ["in", "out"], id_column="id", features="tfidf").close()
    app.open(path)
    assert "5 duplicate records" in (told := app.view.notices.words("duplicates")) and "2 doubtful" in told
    assert "0 of 32 labeled" in app.view.status.words.text()

    def settle(dialog):
        assert all(cell in dialog.records.toPlainText() for cell in (rows[0]["Pages"], "e5", "e0"))
        for pressed in (dialog.different, dialog.undo, dialog.same, dialog.different):
            click(pressed)
        assert dialog.question.text().startswith("No doubtful pairs are left.")
        dialog.tabs.setCurrentIndex(1)
        dialog.search.setText(rows[12]["Title"][:30])
        click(dialog.different)
        assert dialog.tabs.tabText(1) == "Joined (5)"
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)

    app.menu("Duplicates…", settle)
    app.settle()
    assert "doubtful" not in app.view.notices.words("duplicates") and app.item
    with Project.open(path) as later:
        assert [ids[1] for ids in later.duplicates()] == ["e0", "d10", "d11", "d13", "d14"]

    app.view.show_tab("Review")
    app.settle()
    app.press("Home", "Down", "Shift+Down")
    assert len(app.view.tabs["Review"].items.rows) == 32
    app.menu("Duplicates…", lambda dialog: (click(dialog.same), dialog.reject()))
    assert sorted(app.session.works.of(1)) == [1, 2]


def test_only_words_that_differ_are_marked_and_text_stays_text(app):
    left, right = marked("Owls <b> in men.", "OWLS <b> in women")
    assert left.startswith("Owls &lt;b&gt; in <span") and left.endswith(">men</span>.")
    assert right.count("<span") == 1
