from PySide6.QtCore import QPoint, QUrl

from tests.gui.driver import click
from workbench.gui.shell.manual import Manual


def test_help_opens_the_manual_and_its_links_lead_on(app):
    app.menu("Manual")
    manual = app.window.findChild(Manual)
    page, chapters = manual.browser, manual.contents
    assert manual.isVisible() and page.toPlainText().startswith("Manual") and chapters.count() > 10
    app.qtbot.wait(20)
    assert page.verticalScrollBar().value() == 0 < page.verticalScrollBar().maximum()
    for place in range(1, chapters.count()):
        chapters.setCurrentRow(place)
        app.qtbot.wait(1)
        assert page.toPlainText().startswith(chapters.item(place).text())
        assert page.horizontalScrollBar().maximum() == 0
    manual.follow(QUrl("reference/window.md#whether-the-guess-was-seen"))
    app.qtbot.wait(20)
    assert page.cursorForPosition(QPoint(40, 8)).block().text() == "Whether the guess was seen"
    manual.follow(QUrl("../labeling.md"))
    assert chapters.currentItem().text() == "Label"
    click(manual.back)
    assert page.toPlainText().startswith("The window's rules")
