"""A camera-trap survey from the cards to the paper, and the answer for a group."""

import json
from collections import Counter

from tests.groups.test_camtrap_dp import rows_in, valid_observations
from tests.gui.driver import choosing, click, go, select
from tests.made_survey import CLASSES, SPECIES, make_photos
from workbench import Project


def give(app, tags):
    app.press(*(str(SPECIES.index(tag) + 1) for tag in tags), *["N"] * (not tags), "T", "Return")


def step_to(app, item):
    strip, row = app.view.label.group, app.session.row_of(item)
    while strip.current != row:
        app.press("K")
    app.until(lambda: app.view.label.item.is_shown)


def answer_burst(app, tags):
    """Round the burst, answering only for the frames that differ, and then once for the rest."""
    strip, item, ids = app.view.label.group, app.item, app.session.pool.ids
    app.until(lambda: app.view.label.item.is_shown)
    assert "look at all" in strip.words.text()
    for other in (ids[row] for row in strip.members if ids[row] != item):
        step_to(app, other)
        if tags[other] != tags[item]:
            give(app, tags[other])
    step_to(app, item)
    give(app, tags[item])


def count_events(app, tags):
    tracker, asked = app.view.controller.tracker, []
    app.settle()
    while not tracker.is_reached:
        assert app.item not in asked
        asked.append(app.item)
        answer_burst(app, tags)
        app.until(
            lambda: (
                tracker.is_current
                and not tracker.is_planning
                and (app.view.project.current or tracker.is_reached)
            )
        )
    app.settle()
    return asked


def classifier_results(path, survey):
    images = [
        {
            "filepath": item,
            "prediction": f"0;mammalia;;;;;{tags[0]}" if tags else "0;;;;;;blank",
            "prediction_score": 0.8,
        }
        for item, tags in survey.tags.items()
    ]
    path.write_text(json.dumps({"predictions": images}))
    return path


def test_a_survey_from_the_cards_to_the_paper(app, tmp_path, no_models):
    survey = make_photos(tmp_path / "2025", 16)

    def start(dialog):
        dialog.classes.setPlainText(", ".join(SPECIES))
        dialog.several.setChecked(True)
        select(dialog.features.image, "classical")
        go(dialog)

    def group(dialog):
        assert dialog.by_time.isChecked() and "make 16 groups" in dialog.outcome.text()
        go(dialog)

    def use(path):
        return lambda dialog: (dialog.use_file(path), go(dialog))

    def count(dialog):
        click(dialog.chooser.cards["count"])
        assert dialog.chooser.unit.currentData() == "groups"
        go(dialog)

    with app.dialogs(start):
        app.window.opening.open_path(survey.path)
    app.settle()
    assert "bursts" in app.view.notices.words("groups")
    app.menu("Group the items…", group)
    app.menu("Import suggestions…", use(classifier_results(tmp_path / "speciesnet.json", survey)))
    assert app.session.suggestions and not app.session.labeled_count()
    app.menu("Goal…", count)
    assert len(count_events(app, survey.tags)) == 16
    assert "Of these 16 groups" in app.view.controller.tracker.report.status.text

    app.view.show_tab("Counts")
    app.settle()
    tab = app.view.tabs["Counts"]
    select(tab.by, "folder 1")
    select(tab.and_by, "month")
    app.settle()
    events = Counter(
        (f"{burst[0].partition('/')[0]}, {survey.months[burst[0]]}", tag)
        for burst in survey.bursts
        for tag in {tag for item in burst for tag in survey.tags[item]}
    )
    assert +Counter({(bar.subset, bar.name): bar.share.counts[0] for bar in tab.plot.bars}) == events
    header, numbers = tab.plot.table()
    assert header[2::3] == ["share", "count"] and +Counter({(r[0], r[1]): r[5] for r in numbers}) == events
    app.menu("Export the counts…", choosing(tmp_path / "counts.csv"))
    rows = [row for row in rows_in(tmp_path / "counts.csv") if row["unit"] == "groups" and row["by"]]
    assert +Counter({(row["group"], row["class"]): int(row["count_high"]) for row in rows}) == events

    def export(dialog):
        dialog.formats.setCurrentItem(
            next(
                e for e in map(dialog.formats.item, range(dialog.formats.count())) if e.text() == "Camtrap DP"
            )
        )
        dialog.utc_offset.setText("+02:00")
        go(dialog)

    app.menu("Export…", export, choosing(tmp_path / "package"))
    written = valid_observations(tmp_path / "package")
    assert (
        sum(row["observationLevel"] == "event" and bool(row["scientificName"]) for row in written)
        == events.total()
    )

    later = make_photos(tmp_path / "2026", 4, 2026, seed=1)
    app.view.show_tab("Label")
    app.menu("Add more data…", choosing(later.path), go)
    tags = {
        item: later.tags[item.partition("/")[2]] for item in app.session.pool.ids if item not in survey.tags
    }
    assert len(count_events(app, tags)) == 4
    said = app.view.controller.tracker.report.status.text
    assert "Of these 4 groups" in said and "Of these 16 groups" in said

    with Project.create(
        tmp_path / "other.wbp", survey.path, SPECIES, kind="tags", features="classical"
    ) as other:
        app.open(other.path)
        app.menu("Import labels…", use(tmp_path / "package" / "observations.csv"))
        assert {each.item: set(each.class_name.split("; ")) for each in other.labels()} == {
            item: set(tags or ["none of these"]) for item, tags in survey.tags.items()
        }


def test_a_group_is_answered_for_each_question_and_taken_back_whole(app, tmp_path):
    survey = make_photos(tmp_path / "photos", 3)
    with Project.create(tmp_path / "p.wbp", survey.path, CLASSES, features="classical") as project:
        light = project.add_question("light", ["day", "night"])
        project.group_items(within_seconds=60)
        app.open(project.path)
        strip, item = app.view.label.group, app.item
        odd, *rest = [each for each in project.group_of(item) if each != item]
        step_to(app, odd)
        app.press("O", "4", "T")
        assert not project.labels() and app.session.pool.ids[strip.current] == item
        assert f"for {len(rest) + 1} of the {len(rest) + 2}" in strip.words.text()
        app.until(lambda: app.view.label.item.is_shown)
        app.press("2", "E")
        assert {e.item: e.class_name for e in project.labels()} == dict.fromkeys([item, *rest], "fox") | {
            odd: "empty"
        }
        app.press("1", "T")
        assert {each.item for each in light.labels()} == {
            item,
            odd,
            *rest,
        } and app.item not in project.group_of(item)
        app.menu("Undo")
        assert not light.labels() and project.labels() and app.item == item
        app.menu("Undo")
        assert not project.labels() and app.item == item


def test_a_count_of_groups_takes_no_answer_for_a_frame_that_was_not_opened(app, tmp_path):
    survey = make_photos(tmp_path / "photos", 3)
    with Project.create(tmp_path / "p.wbp", survey.path, CLASSES, features="classical") as project:
        project.group_items(within_seconds=60)
        project.set_goal("count", unit="group")
        app.open(project.path)
        strip, given = app.view.label.group, {}
        for name, _ in zip(CLASSES, project.group_of(app.item), strict=False):
            assert not project.labels()
            app.until(lambda: app.view.label.item.is_shown)
            given[app.session.pool.ids[strip.current]] = name
            app.press(str(CLASSES.index(name) + 1), "T")
        assert {each.item: each.class_name for each in project.labels()} == given
        assert app.item not in given and app.session.labels().are_evidence.all()


def test_undo_in_the_middle_of_a_burst_takes_back_the_frame_and_not_the_burst_before(app, tmp_path):
    survey = make_photos(tmp_path / "photos", 3)
    with Project.create(tmp_path / "p.wbp", survey.path, CLASSES, features="classical") as project:
        project.group_items(within_seconds=60)
        project.label(survey.bursts[0], "deer")
        app.open(project.path)
        strip, item = app.view.label.group, app.item
        step_to(app, odd := next(each for each in project.group_of(item) if each != item))
        app.press("O", "4", "T")
        app.menu("Undo")
        assert len(project.labels()) == 2 and app.item == item
        assert not strip.exceptions and app.session.pool.ids[strip.current] == odd
