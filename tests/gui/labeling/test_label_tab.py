import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.driver import click, stated, typing
from tests.made_data import write_rows
from workbench import Project
from workbench.core.settings import STRATEGIES
from workbench.gui.common.wording import with_fewer_decimals
from workbench.gui.plots.curves import AccuracyPlot
from workbench.project.trace import TracePoint


def test_the_page_keys_scroll_a_long_text_and_leave_the_probability(app, tmp_path):
    rows = [{"text": f"Report {n}. " + "The gulls came back to the harbour today. " * 400} for n in range(12)]
    data = write_rows(tmp_path / "reports.csv", rows)
    with Project.create(data.with_suffix(".wbp"), data, ["calm", "storm"], features="tfidf") as made:
        app.open(made.path)
    tab = app.view.label
    bar, places = tab.item.prose.verticalScrollBar(), []
    app.press("1", "End")
    for key in ("PgDown", "Down", "Up", "PgUp"):
        app.press(key)
        places.append(bar.value())
        assert tab.answer.slider.percent == 100
    assert places == [bar.pageStep(), bar.pageStep() + 1, bar.pageStep(), 0] and bar.pageStep() > 5


def test_several_texts_stand_under_bold_names_and_an_empty_one_says_so(app, tmp_path):
    words = "the gulls came back to the harbour today, and stayed until it was dark"
    rows = [{"title": f"Report {n}: {words}", "abstract": f"On day {n} {words}" * (n > 0)} for n in range(12)]
    data = write_rows(tmp_path / "reports.csv", rows)
    with Project.create(data.with_suffix(".wbp"), data, ["calm", "storm"], features="tfidf") as made:
        app.open(made.path)
    item = app.view.label.item
    item.show_item(app.session.pool, 0)
    lines = item.prose.toPlainText().splitlines()
    assert lines == ["title", f"Report 0: {words}", "", "abstract", "(missing)"]
    blocks = map(item.prose.document().findBlockByNumber, range(len(lines)))
    assert [block.text() for block in blocks if block.layout().formats()] == ["title", "abstract"]


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        ("0.0143027413587604", "0.01430…"),
        ("-1234,56789012345", "-1234,5678…"),
        ("1.23456789012e-05", "1.2345…e-05"),
        ("0.00000000000012", "0.00000000000012"),
        ("123,456,789,012,345", "123,456,789,012,345"),
    ],
)
def test_a_number_without_room_loses_only_its_last_decimals(number, shown):
    assert with_fewer_decimals(number) == shown


def test_a_note_leaves_a_mark_on_its_item_only(opened):
    note = opened.view.label.note
    assert not note.isVisible()
    opened.menu("Add a note to this item…", typing("ring worn"))
    assert note.isVisible() and note.text() == "Note: ring worn"
    opened.press("1", "E")
    assert not note.isVisible()
    opened.press("Ctrl+Z")
    assert note.text() == "Note: ring worn"


def test_the_last_guess_stands_beside_the_name_of_its_own_item(opened, species):
    tab = opened.view.label
    opened.label(species, 4)
    opened.until(lambda: tab.model_guess)
    item, guess = opened.item, tab.model_guess
    opened.press("2", "E")
    assert item in tab.previous.title.text() and tab.previous.given.text() == "You said tern, 80%"
    assert tab.previous.guess.text() == f"Model guessed {guess}"
    assert tab.previous.mapTo(tab, tab.rect().topLeft()).x() > tab.item.geometry().right()
    opened.press("S")
    assert (tab.previous.given.text(), tab.previous.guess.text()) == ("You skipped it", "")


def test_undo_stands_beside_all_that_it_would_take_back(app, project, tmp_path):
    project.label(["0001", "0002"], "gull")
    calls = [{"ring": ring, "class": "tern"} for ring in ("0003", "0004", "0005")]
    project.import_labels(write_rows(tmp_path / "calls.csv", calls))
    app.open(project.path)
    previous = app.view.label.previous
    assert (previous.title.text(), previous.given.text()) == ("Previous: 3 items", "Imported together")
    app.press("Ctrl+Z")
    assert (previous.title.text(), previous.given.text()) == ("Previous: 2 items", "Answered together")


def test_the_plots_fold_away_and_the_goal_stays(opened, project):
    tab = opened.view.label
    width = tab.item.width()
    assert tab.dashboard.accuracy.isVisible() and not tab.brief_goal.isVisible()
    click(tab.dashboard.fold)
    opened.until(lambda: tab.item.width() > width + 200)
    assert not tab.dashboard.isVisible() and tab.brief_goal.isVisible()
    opened.press("1", "E")
    opened.window.close_project()
    opened.open(project.path)
    tab = opened.view.label
    assert not tab.dashboard.isVisible() and len(project.labels()) == 1
    opened.press("Ctrl+P")
    opened.settle()
    assert tab.dashboard.isVisible() and max(tab.dashboard.variance.spread) == 1


def test_enlarged_plots_take_the_page_and_no_unseen_item_is_labeled(opened, project):
    tab, item = opened.view.label, opened.item
    plot = tab.dashboard.variance
    click(tab.dashboard.larger)
    opened.until(lambda: plot.width() > 600)
    opened.press("1", "E", "S")
    QTest.mouseDClick(plot.view.viewport(), Qt.MouseButton.LeftButton)
    opened.until(lambda: plot.width() > 1200)
    assert not tab.dashboard.accuracy.isVisible() and tab.dashboard.goal.y() < plot.y()
    opened.press("Escape", "2", "E")
    assert stated(project) == [(item, "tern", 0.8)] and tab.dashboard.accuracy.isVisible()


def test_notices_take_turns_with_alarms_first(opened):
    notices, tab = opened.view.notices, opened.view.label
    notices.withdraw("annotator")
    opened.qtbot.wait(20)
    height = tab.height()
    notices.post("save", "Not saved.", alarm=True)
    for number in range(5):
        notices.post(f"news {number}", f"News {number}. " * 90, {"Act": lambda: None})
    opened.until(lambda: tab.height() < height)
    assert tab.height() >= height - 45 and notices.label.text() == "Not saved."
    click(notices.next)
    assert notices.label.text().startswith("News 4") and notices.show_all.isVisible()
    seen = []
    while notices.isVisible():
        seen.append(notices.topic)
        click(notices.dismiss)
    assert seen == ["news 4", "save", "news 3", "news 2", "news 1", "news 0"]


def test_a_strategy_keeps_its_colour_when_it_is_picked(qtbot):
    plot, seen = AccuracyPlot(), {name: set() for name in STRATEGIES}
    for own in STRATEGIES:
        plot.own_strategy, plot.rivals = own, {name: [0.5] for name in STRATEGIES if name != own}
        plot.show_points([TracePoint(1, None, 0.6, None)])
        for name, curve in (plot.rival_curves | {own: plot.truth}).items():
            seen[name].add(curve.opts["pen"].color().name())
    assert all(len(each) == 1 for each in seen.values()) and len(set().union(*seen.values())) == len(seen)
