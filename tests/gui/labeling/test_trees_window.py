"""Class trees and codebooks in the window."""

from PySide6.QtTest import QTest

from tests.gui.driver import choosing, go
from tests.made_data import BIRDS, bird_rows, write_rows


def test_a_parent_is_made_in_the_dialog_and_answered_by_its_key(opened):
    names = opened.session.classes.names

    def nest(dialog):
        for line in (0, 2):
            dialog.list.setCurrentRow(line)
            QTest.keyClicks(dialog.under.lineEdit(), "seabird")
            dialog.under.lineEdit().editingFinished.emit()
        go(dialog)

    opened.menu("Classes…", nest)
    opened.settle()
    assert opened.session.classes.parent_leaves == {"seabird": names[:2]}
    for key in "123":
        opened.until(lambda: opened.view.label.item.is_shown)
        opened.press(key, "E")
    opened.settle()
    classes = opened.session.classes
    given = [classes.title(classes.given(each)) for each in opened.session.log.answers()]
    assert given == ["seabird", *names[:2]]
    for tab in ("Review", "Map", "Pages"):
        opened.view.show_tab(tab)
        opened.settle()


def test_typing_finds_a_class_among_a_codebook_of_thousands(opened, tmp_path):
    rows = "".join(f"species {number},genus {number // 20},\n" for number in range(1800))
    (book := tmp_path / "book.csv").write_text(f"class,parent,guideline\n,,Look twice.\n{rows}")
    opened.menu("Import a codebook…", choosing(book))
    opened.settle()
    opened.press("/")
    QTest.keyClicks(opened.window.focusWidget(), "1777")
    opened.press("Return", "E")
    opened.settle()
    (answer,) = opened.session.log.answers()
    assert opened.session.classes.path(opened.session.classes.given(answer)) == "genus 88 > species 1777"
    opened.menu("Export the codebook…", choosing(out := tmp_path / "out.csv"))
    assert "Look twice." in out.read_text(encoding="utf-8-sig")


def test_a_new_project_takes_a_codebook(app, tmp_path):
    data = write_rows(tmp_path / "new.csv", bird_rows())
    (book := tmp_path / "book.csv").write_text(
        "question,class,parent\nspecies,gull,bird\n,tern,bird\n,fox,\n"
    )

    def creating(dialog):
        dialog.use_codebook.click()
        assert dialog.class_names() == ["bird", "gull", "tern", "fox"]
        go(dialog)

    with app.dialogs(creating, choosing(book)):
        app.open(data)
    assert app.session.question.name == "species"
    assert app.session.classes.parent_leaves == {"bird": ["gull", "tern"]}


def test_review_filters_by_a_parent_and_follows_it_through_an_edit(app, project, species):
    for name in ("tern", "skua"):
        project.edit_class(name, parent="seabird")
    for name in BIRDS:
        project.label([item for item in list(species)[:30] if species[item] == name], name)
    app.open(project.path)
    app.menu("Review")
    app.settle()
    review, controller = app.view.tabs["Review"], app.view.controller

    def listed():
        app.settle()
        return {species[app.session.pool.ids[row]] for row in review.items.rows}

    review.filters.given.setCurrentText("seabird")
    assert listed() == {"tern", "skua"}
    controller.set_classes(controller.state.classes.adding("auk"))
    assert listed() == {"tern", "skua"} and review.filters.given.currentText() == "seabird"
