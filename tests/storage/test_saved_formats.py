"""Each format_N/ holds a project as that format saved it, with generated labels. It is never made again."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests.made_data import read_rows
from tests.rehearsals import Rehearsal, saved_state
from workbench import Project
from workbench.sampling.draws import all_draws
from workbench.sampling.rounds import rounds_in_force
from workbench.storage.records import SuggestionRecord
from workbench.storage.store import Store


def exported_then(folder):
    """Formats 1 and 2 also gave a sampling probability where FSAL had flipped no coin."""
    rows = read_rows(folder / "labels.csv")
    return [
        row | {"sampling_probability": ""} if row["reason"] not in ("uncertain", "floor") else row
        for row in rows
    ]


def test_a_project_of_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")
    with Project.open(folder / "birds.wbp") as project:
        assert project.data_problem is None and not project.data_changes
        assert project.classes == ["herring gull", "tern", "skua"]
        assert vars(project.class_info()[0]) == {
            "name": "herring gull",
            "colour": "#112233",
            "guideline": "Pink legs.",
            "parent": None,
        }
        assert (project.annotator, project.strategy) == ("first", "fsal")
        assert (project.settings["sigma"], project.settings["repeat_every"]) == (0.3, 12)
        assert [project.status(item) for item in ("0001", "0002", "0005", "0006")] == [
            "skipped",
            "unusable",
            "open",
            "open",
        ]
        assert (project.consistency().repeats, project.disagreements()) == (1, ["0000"])

        project.export(tmp_path / "now.csv", with_notes=True)
        then = exported_then(folder)
        for row in then:  # format 1 said "not visible" where it could not know
            if row["reason"] == "manual" and not row["seconds"]:
                row["prediction_visible"] = ""
        assert [{name: row[name] for name in then[0]} for row in read_rows(tmp_path / "now.csv")] == then

        assert project.redo() and project.status("0010") == "labeled"
        assert project.true_accuracy() > 0.8 and project.next_query() is not None
        project.add_class("auk")
        assert project.status("0006") == "labeled"


def test_a_project_of_format_2_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_2"), tmp_path / "old")
    with Project.open(folder / "birds.wbp") as project:
        assert project.data_problem is None and not project.data_changes
        project.export(tmp_path / "now.csv", with_notes=True)
        then = exported_then(folder)
        assert [{name: row[name] for name in then[0]} for row in read_rows(tmp_path / "now.csv")] == then

        assert project.goal == {"name": "count", "margin": 0.05}
        assert all(0 < share.low < 1 / 3 < share.high < 0.6 for share in project.shares().values())
        rounds, ids = rounds_in_force(saved_state(project), "count"), project.items
        assert [round_.record.annotator for round_ in rounds] == ["first", "first", "second"]
        replayed = [ids[row] for draws in all_draws(saved_state(project)) for row in draws.drawn_rows]
        assert sorted(replayed) == sorted(row["id"] for row in then if row["reason"] == "sample")

        assert project.split == {"people": ["first", "second", "third"], "overlap": 0.2}
        assert [(p.answered, p.assigned, p.overlap_assigned) for p in project.team_progress()] == [
            (6, 16, 6),
            (6, 24, 9),
            (0, 16, 4),
        ]
        assert [(r.item, r.class_name, r.probability, r.annotator) for r in project.rulings()] == [
            ("0010", "skua", 0.7, "first")
        ]
        assert (
            project.disagreements() == ["0011"] and project.agreement().disputed_items == 1
        )  # 0010 was not blind

        assert project.status("0004") == "open"
        assert project.redo() and project.status("0004") == "labeled"
        assert project.undo() and project.undo() and not project.rulings()
        assert project.undo() and project.status("0003") == "open"


@pytest.fixture
def statements(tmp_path):
    """Projects of format 2, each saved when its goal had just been reached."""
    return shutil.copytree(Path(__file__).with_name("format_2_statements"), tmp_path / "old")


@pytest.mark.parametrize("name", ["finish", "count", "find"])
def test_an_old_statement_stays_if_it_rests_on_evidence(statements, name):
    with Project.open(statements / f"{name}.wbp") as project:
        assert project.goal_status().reached


def test_an_old_count_says_how_far_it_now_is_from_its_margin(statements):
    with Rehearsal.open(statements / "count.wbp") as project:
        shares, text = project.shares(), project.goal_status().text
        assert project.goal["margin"] == 0.1
        assert 0.106 < max(share.high - share.low for share in shares.values()) / 2 <= 0.107
        assert all("({:.1f} to {:.1f}%)".format(*share.percent_ends) in text for share in shares.values())
        for words in (text, project.methods().text):
            assert "of 10 percentage points. As the intervals are worked out now, it is 10.7" in words
        project.set_goal("count", margin=0.101)  # only the statement that was made has the leeway
        assert not project.goal_status().reached


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("bulk", "150 items labeled in bulk"),
        ("imported", "150 items with imported labels"),
        ("late_class", "100 items answered when a class may not have been on offer"),
    ],
)
def test_any_other_old_statement_is_withdrawn_with_the_reason_and_can_be_earned_again(
    statements, name, reason
):
    species = {row["ring"]: row["species"] for row in read_rows(statements / "birds.csv")}
    with Project.open(statements / f"{name}.wbp") as project:
        assert not project.goal_status().reached and reason in project.goal_status().withdrawn
        while not project.goal_status().reached:
            item = project.next_query().item
            project.label(item, species[item])
        assert project.goal_status().withdrawn is None


def test_suggestions_are_kept_apart_from_the_log_and_travel_with_a_merge(project, tmp_path):
    guesses = SuggestionRecord(
        source="a classifier",
        time="",
        details={},
        classes=(1, 2),
        fingerprints=bytes(8),
        ids=bytes(8),
        listed=bytes(2),
        confidences=np.array([0.9], "<f4").tobytes(),
    )
    with (
        closing(Store(copy := Path(shutil.copy(project.path, tmp_path / "copy.wbp")))) as store,
        store.transaction(),
    ):
        store.put_suggestions([guesses])
    project.merge_from(copy)
    with closing(Store.read(project.path)) as store:
        assert store.contents().suggestions == [guesses] and not project.labels()
