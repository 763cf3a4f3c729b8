"""Several questions, follow-ups and tags, through the window."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driver import click, go, pressing, select, setting_goal, stated, typing
from tests.made_data import BIRDS, bird_rows, write_rows
from workbench import Project
from workbench.core.reasons import Reason
from workbench.gui.review.columns import Cell
from workbench.log.events import label_event

TAGS = ["ringed", "moulting", "injured", *(f"mark {number}" for number in range(27))]


@pytest.fixture
def survey(tmp_path):
    """Three questions, of which "kind of gull" follows the answer "gull"."""
    data = write_rows(tmp_path / "survey.csv", bird_rows(60))
    with Project.create(tmp_path / "survey.wbp", data, BIRDS, id_column="ring", ignore=["species"]) as made:
        made.add_question("kind of gull", ["herring", "common"], when=("class", "gull"))
        made.add_question("age", ["young", "adult"], guideline="Go by the plumage.")
        yield made


@pytest.fixture
def tagged(tmp_path):
    data = write_rows(tmp_path / "tagged.csv", bird_rows(60))
    options = {"id_column": "ring", "ignore": ["species"], "kind": "tags"}
    with Project.create(tmp_path / "tagged.wbp", data, TAGS, **options) as made:
        yield made


def asked(app):
    return app.view.project.asking.state.question.name


def steps(app):
    return [(step.name, step.words) for step in app.view.label.steps.steps]


def test_a_pass_steps_through_the_questions_and_undo_goes_back_one(app, survey):
    app.open(survey.path)
    item, plots = app.item, app.view.label.dashboard
    assert steps(app) == [("class", "Now"), ("age", "To come")]
    app.press("1", "E")
    assert steps(app) == [("class", "gull, 80%"), ("kind of gull", "Now"), ("age", "To come")]
    app.press("2", "W")
    assert (app.item, asked(app)) == (item, "age") and app.view.label.dashboard is plots
    assert app.view.label.answer.guidance.text() == "Go by the plumage."
    app.press("2", "T")
    assert app.item != item and asked(app) == "class"
    assert [stated(survey.question(name)) for name in survey.questions] == [
        [(item, "gull", 0.8)],
        [(item, "common", 0.65)],
        [(item, "adult", 1.0)],
    ]
    for name in ("age", "kind of gull", "class"):
        app.press("Ctrl+Z")
        assert (app.item, asked(app)) == (item, name)
    app.press("2", "T")
    assert (app.item, asked(app)) == (item, "age") and not survey.question("kind of gull").labels()
    app.settle()
    features = [each.modeling.features for each in app.view.project.controllers]
    assert features[0] is not None and all(each is features[0] for each in features)


def test_skipping_covers_the_rest_of_the_pass_and_is_undone_at_once(app, survey):
    app.open(survey.path)
    item = app.item
    app.press("1", "T", "S")
    row = app.session.row_of(item)
    assert app.item != item
    assert [each.state_at(row).status for each in app.session.questions] == ["labeled", "skipped", "skipped"]
    app.press("Ctrl+Z")
    assert app.item == item
    assert steps(app) == [("class", "gull, 100%"), ("kind of gull", "Now"), ("age", "To come")]


def test_one_question_alone_and_the_later_stage(app, survey):
    survey.edit_question("age", later_stage=True)
    survey.set_goal("finish", error=0.3)
    app.open(survey.path)
    assert steps(app) == [("class", "Now")] and not app.view.notices.words("stage")
    select(app.view.status.asked, 0)
    truth = {row["ring"]: row["species"] for row in bird_rows(60)}
    app.settle()
    app.reach_goal(truth)
    assert not survey.question("kind of gull").labels() and not survey.question("age").labels()
    assert "The later stage asks: age" in app.view.notices.words("stage")
    select(app.view.status.asked, -2)
    app.settle()
    assert asked(app) == "age" and app.view.label.dashboard.goal.title.text().startswith("age: ")
    assert not app.view.notices.words("stage") and app.view.label.dashboard.accuracy.points


def test_review_tells_other_answers_but_none_that_is_to_be_given_blind(app, survey):
    survey.question("age").label([row["ring"] for row in bird_rows(60)], "adult")
    app.open(survey.path)
    row = app.view.project.row
    app.view.show_tab("Review")
    app.settle()
    review, age = app.view.tabs["Review"], app.view.project.controllers[2]
    other = (row + 1) % 60
    assert review.items.cells(other)[Cell.OTHERS] == "age: adult"
    review.items.go_to(other)
    assert review.inspector.others.text() == "age: adult"
    assert age.sightings.forgotten(review.items.rows[[other]]).size == 0

    app.press("Ctrl+J", "Ctrl+J")
    app.menu("Goal…", setting_goal("finish"))
    app.settle()
    app.view.project.choose(app.view.project.first)
    app.settle()
    assert age.query is not None and review.items.cells(age.query.row)[Cell.OTHERS] == ""


def test_a_follow_up_does_not_give_away_a_label_that_is_asked_about_blind(app, survey):
    survey.label([row["ring"] for row in bird_rows(60)], "gull")
    survey.set_goal("finish")
    app.open(survey.path)
    follow_up = app.view.project.controllers[1]
    assert asked(app) == "class" and follow_up in app.view.project.left
    assert "kind of gull" not in dict(steps(app)) and follow_up.hidden_rows()[app.view.project.row]
    app.press("2", "T")
    assert asked(app) == "age"


def test_questions_are_added_edited_and_removed(opened, project):
    app = opened
    assert app.view.question.isHidden() and app.view.status.asked.isHidden()
    assert app.view.label.steps.isHidden() and app.view.label.answer.heading.text() == "Which class?"

    def add(dialog):
        dialog.name.setText("marks")
        select(dialog.kind, "tags")
        dialog.classes.setPlainText("ringed, injured")
        select(dialog.leader, "class")
        click(dialog.go)
        assert "Choose the answer" in dialog.problem.text()
        select(dialog.answer, "tern")
        go(dialog)

    def edit(dialog):
        dialog.name.setText("signs")
        select(dialog.answer, "skua")
        go(dialog)

    def clicking(name):
        def answer(dialog):
            dialog.table.selectRow(dialog.table.rowCount() - 1)
            click(getattr(dialog, name))
            dialog.reject()

        return answer

    app.menu("Questions…", clicking("add"), add)
    app.menu("Questions…", clicking("edit"), edit)
    added = project.question_info()[1]
    assert (added.name, added.kind, added.when) == ("signs", "tags", ("class", "skua"))
    app.settle()
    app.press("3", "T", "2", "E", "Return")
    assert len(project.question("signs").labels()) == 1 and app.view.question.isVisible()
    app.menu("Questions…", clicking("remove"), pressing("Remove"))
    app.settle()
    assert project.questions == ["class"] and app.view.question.isHidden() and asked(app) == "class"


def given(app):
    """The last answer's probability, and each tag's."""
    event, classes = app.session.log.events[-1], app.session.classes
    return event.probability, {classes.records[number].name: chance for number, chance in event.others}


def test_tags_are_toggled_or_typed_each_with_its_probability(app, tagged):
    app.open(tagged.path)
    panel, item = app.view.label.answer, app.item
    assert all(not each.visibleRegion().isEmpty() for each in panel.picker.buttons)
    assert not panel.save.visibleRegion().isEmpty() and app.window.size().toTuple() == (1280, 720)
    app.press("Return", "T", "Return", "/", "Return", "1", "1", "Return")
    assert not app.session.log.events and "press N" in panel.guidance.text()
    app.press("1", "2", "T", "/")
    QTest.keyClicks(QApplication.focusWidget(), "mark 26")
    app.press("Return", "Return")
    assert app.item == item and "how sure" in panel.guidance.text()
    app.press("W", "Right", "2", "Return")
    assert given(app) == (0.7, {"ringed": 1.0, "mark 26": 0.7}) and app.item != item
    app.press("3", "T", "N", "Return")
    assert len(app.session.log.events) == 1
    app.press("E", "Return")
    assert given(app) == (0.8, {})


def test_every_tab_and_dialog_takes_tags_and_follow_ups(app, survey, tmp_path):
    marks = survey.add_question("marks", TAGS[:4], kind="tags")
    for number, row in enumerate(bird_rows(40)):
        survey.label(row["ring"], row["species"])
        marks.label(row["ring"], TAGS[: number % 3], 0.9)
        if row["species"] == "gull":
            survey.question("kind of gull").label(row["ring"], ["herring", "common"][number % 2])
    app.open(survey.path)
    for place in (1, 3):
        select(app.view.question, place)
        for title in ("Pages", "Map", "Insight", "Counts", "Team", "Label", "Review"):
            app.view.show_tab(title)
            app.settle()
            app.window.grab()
            assert not app.view.notices.topic, app.view.notices.words(app.view.notices.topic)
        for title in ("Goal…", "Classes…", "Export…", "Import labels…", "Import suggestions…"):
            app.menu(title, lambda dialog: dialog.reject())
    review = app.view.tabs["Review"]
    assert [review.items.cells(row)[Cell.LABEL] for row in (0, 2)] == ["none of these", "ringed; moulting"]
    review.items.go_to(0)
    app.press("3", "R", "Return")
    assert review.items.cells(0)[Cell.LABEL] == "injured"
    app.view.show_tab("Label")
    app.view.project.work_on(app.view.controller)
    app.settle()
    app.press("G", "H")
    app.settle()
    app.window.grab()
    app.menu("Start or leave the demo", pressing("", "cannot show tags"))


def test_two_goals_are_reached_in_the_same_passes_and_an_undone_draw_stays_blind(app, flock):
    project, truth = flock
    project.add_question("size", ["small", "large"]).set_goal("finish", error=0.2)
    project.add_question("kind of gull", ["herring", "common"], when=("class", "gull"))
    project.set_goal("finish", error=0.2)
    app.open(project.path)
    passes, has_undone = app.view.project, False
    first, size, _ = passes.controllers
    while not (first.tracker.is_reached and size.tracker.is_reached):
        kind, question = BIRDS.index(truth[app.item]), passes.asking
        is_gull_drawn = question is first and kind == 0 and first.query.reason is Reason.AUDIT
        app.press(str(1 + {first: kind, size: kind == 2}.get(question, 0)), "T")
        if is_gull_drawn and not has_undone:
            app.press("Ctrl+Z", "1", "T")
            has_undone = True
        app.until(lambda: all(e.tracker.is_current and not e.tracker.is_planning for e in (first, size)))
        app.until(lambda: passes.current)
    drawn = [e for each in (first, size) for e in each.state.log.queries if e.reason == Reason.AUDIT]
    assert has_undone and {event.prediction_visible for event in drawn} == {False}
    assert len({event.item for event in drawn}) < len(drawn)
    assert len(project.labels()) < 120


def test_a_new_project_starts_with_tags_and_a_ruling_gives_them(app, tmp_path):
    data = write_rows(tmp_path / "new.csv", bird_rows(30))

    def fill_in(dialog):
        dialog.classes.setPlainText("ringed, injured")
        dialog.several.setChecked(True)
        select(dialog.goal.unit, "tags")
        go(dialog)

    with app.dialogs(fill_in):
        app.open(data)
    assert app.session.goal.options["unit"] == "tags"
    row = app.view.project.row
    app.press("1", "2", "T", "Return")
    app.menu("Who is labeling…", typing("ben"))
    app.view.controller.apply([row], label_event(app.session.classes, [], 0.9))
    app.menu("Goal…", setting_goal("model"))
    app.view.show_tab("Team")
    app.settle()
    click(app.view.tabs["Team"].open)
    app.press("2", "E", "Return")
    assert app.session.classes.title(app.session.classes.given(app.session.state_at(row).ruling)) == "injured"


def test_someone_who_only_says_certain_is_told_on_insight_and_when_exporting(app, project):
    for row in bird_rows(40):
        project.label(row["ring"], row["species"])
    app.open(project.path)
    app.view.show_tab("Insight")
    app.settle()
    assert "All labels were given as 100% sure" in app.view.tabs["Insight"].gap.text()

    def look(dialog):
        assert "100% sure" not in dialog.meaning.text()
        dialog.options["whole_pool"].click()
        assert "say little beyond the classes" in dialog.meaning.text()
        dialog.reject()

    app.menu("Export…", look)


def test_a_pass_that_was_broken_off_goes_on_after_reopening(app, survey):
    item = survey.next_item().item
    survey.label(item, "gull", 0.8)
    app.open(survey.path)
    assert app.item == item
    assert steps(app) == [("class", "gull, 80%"), ("kind of gull", "Now"), ("age", "To come")]
    app.press("2", "W")
    with app.view.project.paused():
        pass
    assert (app.item, asked(app)) == (item, "age")
    app.press("2", "T")
    assert app.item != item and stated(survey.question("age")) == [(item, "adult", 1.0)]


def test_a_page_confirms_a_set_of_tags_and_a_number_puts_one_on_or_takes_it_off(app, tagged):
    known = tagged.items[:12]
    tagged.label(known, ["ringed", "injured"])
    app.open(tagged.path)
    app.press("Ctrl+B")
    tab = app.view.tabs["Pages"]
    app.until(lambda: tab.supply.page and tab.page_view.seen() == tab.page_view.rows)
    assert "“ringed; injured” and no other tag" in tab.title.text()
    items = [app.session.pool.ids[row] for row in tab.page_view.rows]
    app.press("Down", "1", "2", "Down", "1", "3", "Down", "2", "2", "E")
    given = {each.item: each.class_name for each in tagged.labels() if each.item not in known}
    corrected = {items[0]: "moulting; injured", items[1]: "none of these"}
    assert given == dict.fromkeys(items, "ringed; injured") | corrected


def test_the_status_line_counts_only_the_answers_that_still_follow(app, survey):
    items = survey.items[:3]
    survey.label(items, "gull")
    survey.question("kind of gull").label(items, "herring")
    survey.label(items[0], "tern")
    app.open(survey.path)
    app.view.project.choose_next()
    app.settle()
    assert "kind of gull: 2 of 2 labeled" in app.view.status.words.text()


@pytest.mark.parametrize(("keys", "answered"), [("11", [1, 0, 0]), ("1Q", [1, 0, 0]), ("2XX", [1, 0, 1])])
def test_a_double_press_does_not_reach_the_next_question(app, survey, monkeypatch, keys, answered):
    for pause in ("_BOUNCE_SECONDS", "_HABIT_SECONDS"):
        monkeypatch.setattr(f"workbench.gui.item.answer_panel.{pause}", 60)
    app.open(survey.path)
    app.view.label.answer.one_key.switch.click()
    app.press(*keys)
    assert [len(each.log.events) for each in app.session.questions] == answered
    assert app.view.label.answer.slider.percent is None


def test_a_project_opens_in_the_stage_of_the_last_answer(app, survey):
    survey.edit_question("age", later_stage=True)
    app.open(survey.path)
    for stage, name in ((-2, "age"), (-1, "class")):
        select(app.view.status.asked, stage)
        app.settle()
        app.press("2", "T")
        app.open(survey.path)
        assert (asked(app), app.session.question.name) == (name, name)
        assert app.view.status.asked.currentData() == stage
