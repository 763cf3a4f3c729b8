from tests.gui.driver import click, stated
from tests.made_data import bird_rows, write_rows
from workbench import Project


def test_the_person_decides_on_each_changed_row(app, project, birds):
    project.label(["0001", "0002", "0003"], "tern", 0.7)
    rows = bird_rows()
    write_rows(birds, [row | {"wing": "1", "bill": "2"} if n < 4 else row for n, row in enumerate(rows)])
    app.open(project.path)
    assert "3 answers" in app.view.notices.words("held")

    def decide(dialog):
        assert "(1 of 3)" in dialog.heading.text() and "labeled tern" in dialog.words.text()
        assert [dialog.cells.item(0, side).text() for side in (0, 1)] == [rows[1]["wing"], "1"]
        for pressed in (dialog.different, dialog.back, dialog.same, dialog.different):
            click(pressed)
        dialog.reject()

    assert "0 of 90 labeled (3 more whose items are not in the data)" in app.view.status.words.text()
    app.menu("Labels held aside…", decide)
    with Project.open(project.path) as later:
        assert [item for item, _, _ in stated(later)] == ["0001", "0002 (gone, 2)", "0003 (gone, 3)"]
        assert [held.candidate for held in later.held_labels()] == ["0003"]
