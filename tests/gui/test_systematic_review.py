"""A whole review in the window, as docs/systematic-review.md describes it."""

from collections import Counter

import rispy

from tests.gui.driver import choosing, click, go, select
from tests.made_data import read_rows
from tests.made_references import study, write_export
from workbench.io.exports import FORMATS

NUMBERS = {study(n)["title"]: n for n in range(70)}  # every fifth is about gulls, and is sought
SLIP = 10  # which Ben wrongly excludes
FULL_TEXTS = {0: "not retrieved", 5: "wrong design", 15: "wrong design", 20: "wrong outcome"}


def number_at(app, row):
    return NUMBERS[app.session.pool.cells(row)["title"]]


def decision(question, n, who):
    if question == "class":
        return "include" if n % 5 == 0 and (who, n) != ("ben", SLIP) else "exclude"
    return FULL_TEXTS.get(n, "include") if question == "full text" else ("not gulls", "no data")[n % 7 == 0]


def answer_all(app):
    """Until nothing is asked. Returns the studies that were screened."""
    project, screened = app.view.project, []
    app.press("Ctrl+1")
    while app.settle() or project.row is not None:
        asked, n = project.asking.session, number_at(app, project.row)
        screened += [n] * (asked.question.name == "class")
        app.until(lambda: app.view.label.item.is_shown)
        before = len(asked.log.events)
        app.press(str(asked.classes.index(decision(asked.question.name, n, asked.annotator)) + 1), "T")
        assert len(asked.log.events) == before + 1
    return screened


def start(dialog):
    dialog.classes.setPlainText("include, exclude")
    dialog.annotator.setText("ana")
    select(dialog.features.prose, "tfidf")
    click(dialog.goal.cards["find"])
    dialog.goal.wanted.setCurrentText("include")
    dialog.goal.percents["find"]["recall"].setValue(70)
    dialog.goal.words.setText("gull")
    go(dialog)


def add_question(app, name, classes, after, is_later=False):
    def fill_in(dialog):
        dialog.name.setText(name)
        dialog.classes.setPlainText(classes)
        select(dialog.leader, "class")
        select(dialog.answer, after)
        dialog.later.setChecked(is_later)
        go(dialog)

    app.menu("Questions…", lambda dialog: (click(dialog.add), dialog.reject()), fill_in)


def type_keywords(dialog):
    dialog.words.setPlainText("gull*")
    dialog.against.setPlainText("watched")
    go(dialog)


def split(dialog):
    dialog.names.setPlainText("ana\nben")
    dialog.overlap.setValue(100)
    go(dialog)


def export(app, path, format_name, question=None, class_name=None):
    def choose(dialog):
        dialog.formats.setCurrentRow(list(FORMATS).index(format_name))
        select(dialog.question, question)
        select(dialog.only, class_name)
        go(dialog)

    app.menu("Export…", choose, choosing(path))
    return path


def flow(app, path):
    rows = read_rows(export(app, path, "prisma"))
    return {row["of_which"] or row["box"]: int(row["count"]) for row in rows}


def visit(app, path):
    """Open one's own copy, and collect the colleague's answers."""
    app.open(path)
    app.menu("Collect the team's answers")
    return answer_all(app)


def assess_full_texts(app):
    app.view.project.work_on(later_stage=True)
    answer_all(app)
    assert "then collect and rule" in app.view.label.ending.text()
    app.view.project.work_on()


def test_a_review_from_three_exports_to_the_flow_diagram(app, tmp_path):
    spans = {"RIS": range(25), "Scopus": range(20, 42), "Embase": range(38, 50)}
    with app.dialogs(start):
        app.window.opening.open_path(*(write_export(tmp_path, *each) for each in spans.items()))
    app.settle()
    assert "9 duplicate records were joined" in app.view.notices.words("duplicates")
    app.menu("Keywords and column descriptions…", type_keywords)
    app.settle()
    marks = app.view.label.item.prose.extraSelections()
    colours = {each.cursor.selectedText(): each.format.background().color().name() for each in marks}
    assert set(colours) == {"gull", "watched"} and colours["gull"] != colours["watched"]
    add_question(app, "reason", "not gulls, no data", "exclude")
    add_question(app, "full text", "include, wrong design, wrong outcome, not retrieved", "include", True)
    app.menu("Split the work…", split)
    ana = app.session.path
    ben = ana.with_stem(f"{ana.stem} - ben")

    hers = answer_all(app)
    assert sum(n % 5 == 0 for n in hers[:12]) >= 9 and len(hers) < 50
    assert "You have read enough for now" in app.view.label.ending.text()
    his = visit(app, ben)
    assert his[: len(hers)] == hers
    hers += visit(app, ana)
    assert sorted(hers) == sorted(his) and not app.view.controller.tracker.is_reached

    app.press("Ctrl+6")
    app.settle()
    click(app.view.tabs["Team"].people.rule)
    assert number_at(app, app.view.tabs["Team"].dispute.row) == SLIP
    app.press("1", "T")
    assert not answer_all(app)
    statement = app.view.controller.tracker.report.status.text
    assert "10 found" in statement and f"reading {len(hers)} of 50" in statement and "two people" in statement

    app.settle()
    assert "The first stage is done" in app.view.label.ending.text()
    assert not app.view.notices.words("duplicates")
    assess_full_texts(app)
    references = rispy.load(export(app, tmp_path / "in.ris", "ris", "full text", "include"), encoding="utf-8")
    assert sorted(NUMBERS[each["title"]] for each in references) == [10, 25, 30, 35, 40, 45]
    for each in references:
        fields = ("abstract", "year", "volume", "doi")
        assert [each[name] for name in fields] == [study(NUMBERS[each["title"]])[name] for name in fields]
    assert flow(app, tmp_path / "flow.csv") == {
        "Records identified": 59, "RIS": 25, "Scopus": 22, "Embase": 12,
        "Duplicate records removed": 9, "Records after duplicates were removed": 50,
        "Records not screened, as the stopping rule was met": 50 - len(hers),
        "Records screened": len(hers), "Records excluded": len(hers) - 10,
        **Counter(decision("reason", n, "ana") for n in hers if n % 5),
        "Reports sought for retrieval": 10, "Reports not retrieved": 1,
        "Reports assessed for eligibility": 9, "Reports excluded": 3, "wrong design": 2, "wrong outcome": 1,
        "Studies included in review": 6,
    }  # fmt: skip
    assert "await a second reviewer" in export(app, tmp_path / "early.svg", "prisma").read_text("utf-8")
    assert not visit(app, ben)
    assess_full_texts(app)
    assert "provisional" not in export(app, tmp_path / "flow.svg", "prisma").read_text("utf-8")

    update = write_export(tmp_path, "Cochrane", range(48, 56))
    for path in (ben, ana):
        app.open(path)
        app.menu("Collect the team's answers")
        app.menu("Add more data…", choosing(update), go)
    new = answer_all(app)
    assert min(new) >= 50 and visit(app, ben) == new and not visit(app, ana)
    tracker = app.view.controller.tracker
    assert tracker.is_reached and statement in tracker.report.status.text
    assess_full_texts(app)
    numbers = flow(app, tmp_path / "update.csv")
    assert (numbers["Records identified"], numbers["Duplicate records removed"]) == (8, 2)
    assert list(numbers.values())[-3:] == [2, 6, 8]
