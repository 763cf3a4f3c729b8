"""Class trees and codebooks in the window."""

from PySide6.QtTest import QTest

from tests.gui.driver import choosing, go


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
