"""Columns that are read off the files, groups, and one answer for a group."""

import csv
from datetime import datetime

import pytest

from tests.made_survey import CLASSES, answer_by_group, make_table, save_photo
from workbench import Project, WorkbenchError
from workbench.cli import main


def exported(project, folder, **options):
    project.export(folder / "out.csv", **options)
    with (folder / "out.csv").open(encoding="utf-8-sig") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def test_folder_levels_and_capture_times_can_be_searched_and_exported(photos, tmp_path):
    project, survey = photos
    june = {item for item, month in survey.months.items() if month == "2025-06"}
    assert {each.item for each in project.review("taken >= 2025-06-01")} == june
    assert {each.item for each in project.review('month = 2025-06 "folder 1" = north')} == {
        item for item in june if item.startswith("north")
    }
    project.label(item := survey.bursts[5][1], "fox")
    row = exported(project, tmp_path)[item]
    assert (row["folder 1"], row["folder 2"]) == ("south", "cam1") and not {"taken", "month"} & row.keys()
    row = exported(project, tmp_path, with_capture_times=True)[item]
    assert (row["taken"], row["month"]) == ("2025-06-01 07:30:02", "2025-06")


def test_bursts_are_found_within_a_folder_and_the_choice_is_kept(photos):
    project, survey = photos
    save_photo(survey.path / "north/cam2/same time.jpg", datetime(2025, 5, 1, 6, 30, 1), (1, 2, 3))
    save_photo(survey.path / "north/cam1/no time.jpg", None, (3, 2, 1))
    project.add_data()
    assert project.groups() == []
    project.group_items(within_seconds=2)
    expected = sorted([*survey.bursts, ["north/cam2/same time.jpg"], ["north/cam1/no time.jpg"]])
    with Project.open(project.path) as again:
        assert sorted(again.groups()) == expected
    project.group_items(within_seconds=1.5)
    assert len(project.groups()) == len(project.items)
    project.group_items(by=["folder 1", "month"])
    assert len(project.groups()) == 5
    project.group_items()
    assert project.groups() == []


def test_a_blank_joins_nothing_and_bad_rules_are_refused(tmp_path):
    rows = "".join(f"{at},{['a', 'b', ''][at % 3]},x,{at * at % 7}\n" for at in range(9))
    (table := tmp_path / "t.csv").write_text(f"id,patient,ward,size\n{rows}")
    with Project.create(tmp_path / "p.wbp", table, CLASSES, id_column="id") as project:
        project.group_items("Patient")
        for rule, words in [
            ({"by": "doctor"}, "no column"),
            ({"by": "ward"}, "tells them apart"),
            ({"within_seconds": 5}, "no capture times"),
            ({"within_seconds": -1}, "number of seconds"),
        ]:
            with pytest.raises(WorkbenchError, match=words):
                project.group_items(**rule)
        assert project.groups() == [["0", "3", "6"], ["1", "4", "7"], ["2"], ["5"], ["8"]]


def test_one_answer_covers_a_group_and_says_what_was_seen(frames, tmp_path):
    project, survey = frames
    asked, opened, odd, broken, unseen, glanced, *rest = next(b for b in survey.bursts if len(b) > 6)
    project.label_group(
        asked, "deer", 0.9, exceptions={odd: "fox", broken: None}, opened=[opened], unseen=[unseen]
    )
    rows = exported(project, tmp_path, whole_pool=True)
    said = [(rows[i]["final_class"], rows[i]["final_source"]) for i in (asked, opened, odd, unseen, glanced)]
    assert said == [("deer", "answered")] * 2 + [
        ("fox", "answered"),
        ("deer", "confirmed"),
        ("deer", "group"),
    ]
    assert project.status(broken) == "unusable" and rows[glanced]["group"] == asked

    project.label_group(glanced, "boar")  # only the unseen one has not been answered yet
    given = {label.item: label.class_name for label in project.labels()}
    assert given == dict.fromkeys([asked, opened, *rest], "deer") | {
        odd: "fox",
        unseen: "boar",
        glanced: "boar",
    }
    assert project.undo() and project.undo() and not project.labels() and not project.undo()
    with pytest.raises(WorkbenchError, match="not in the group"):
        project.label_group(asked, "deer", exceptions={survey.bursts[-1][0]: "fox"})


def test_a_group_shares_the_time_that_its_answer_took(frames):
    project, survey = frames
    burst = next(each for each in survey.bursts if len(each) == 5)
    project.label_group(burst[0], "deer", seconds=10)
    assert project.pace().seconds.tolist() == [2] * 5 and project.pace().total_seconds == 10


def test_answered_groups_are_not_asked_about_again_nor_parted_by_a_test_split(frames, tmp_path):
    project, survey = frames
    project.strategy, asked = "random", []
    for _ in range(40):
        asked.append(item := project.next_query().item)
        answer_by_group(project, item, survey.truth)
    assert len({item.partition("f")[0] for item in asked}) == 40
    rows = exported(project, tmp_path, whole_pool=True, test_split=True)
    splits = [{rows[item]["split"] for item in burst} for burst in survey.bursts]
    assert sum("test" in each for each in splits) >= 5 and not any(
        {"test", "train"} <= each for each in splits
    )


def test_siblings_do_not_flatter_the_accuracy(tmp_path):
    """The features say nothing of the class, but tell each burst from every other."""
    survey = make_table(tmp_path / "f.csv", separation=0, odd=0)
    with Project.create(tmp_path / "p.wbp", survey.path, CLASSES, id_column="id", ignore=["time"]) as project:
        project.strategy = "random"
        for _ in range(50):
            item = project.next_query().item
            for member in sorted(next(b for b in survey.bursts if item in b), key=item.__ne__):
                project.label(member, survey.truth[member])
        assert project.accuracy().estimate > 0.7
    with Project.create(tmp_path / "q.wbp", survey.path, CLASSES, id_column="id", ignore=["time"]) as project:
        project.strategy = "random"
        project.group_items(within_seconds=30)
        for _ in range(50):
            answer_by_group(project, project.next_query().item, survey.truth)
        assert project.accuracy().estimate < 0.6


def test_a_team_shares_out_whole_groups(frames):
    project, survey = frames
    copy = project.split_work(["Ana", "Ben"], overlap=0)["Ben"]
    with Project.open(copy) as bens:
        for each in (project, bens):
            each.strategy = "random"
            for _ in range(25):
                answer_by_group(each, each.next_query().item, survey.truth)
        assert not {label.item for label in project.labels()} & {label.item for label in bens.labels()}


def test_the_command_groups_and_lists(photos, capsys):
    project, survey = photos
    for arguments in (["--within-seconds", "60"], []):
        with pytest.raises(SystemExit, match="0"):
            main(["group", str(project.path), *arguments])
    said = "".join(capsys.readouterr())
    assert ", ".join(survey.bursts[0]) in said and "Groups: 24." in said


def test_the_model_follows_a_change_of_the_groups_at_once(frames):
    project, survey = frames
    for item in (item for burst in survey.bursts[:12] for item in burst):
        project.label(item, survey.tags[item][0] if survey.tags[item] else CLASSES[-1])
    grouped = len(project.doubts())
    project.group_items()
    with Project.open(project.path) as again:
        assert grouped < len(project.doubts()) == len(again.doubts())


def test_groups_that_are_answered_only_in_part_give_no_estimate(tmp_path):
    rows = "".join(f"{at},p{at // 4},{at * at % 17},{at % 5}\n" for at in range(400))
    (table := tmp_path / "t.csv").write_text(f"id,patient,size,age\n{rows}")
    with Project.create(tmp_path / "p.wbp", table, CLASSES, id_column="id", goal="count") as project:
        project.group_items("patient")
        for _ in range(15):
            project.label(project.next_query().item, CLASSES[0])
        assert project.shares() and project.shares(unit="group") is None


def test_naming_every_member_of_the_group_asked_about_corrects_them_all(frames):
    project, survey = frames
    project.skip([burst[0] for burst in survey.bursts if len(burst) == 1])
    asked = project.next_query().item
    burst = next(each for each in survey.bursts if asked in each)
    project.label(next(item for item in burst if item != asked), "fox")
    project.label(burst, "deer")
    assert {label.item: label.class_name for label in project.labels()} == dict.fromkeys(burst, "deer")
