"""Camtrap DP's observations, in and out."""

import csv
import os
import re
from datetime import datetime
from pathlib import Path

import pytest

from tests.made_survey import SPECIES
from workbench import Project, WorkbenchError

OBSERVATIONS = (
    "observationID,deploymentID,mediaID,eventID,eventStart,eventEnd,observationLevel,observationType,"
    "cameraSetupType,scientificName,count,lifeStage,sex,behavior,individualID,individualPositionRadius,"
    "individualPositionAngle,individualSpeed,bboxX,bboxY,bboxWidth,bboxHeight,classificationMethod,"
    "classifiedBy,classificationTimestamp,classificationProbability,observationTags,observationComments"
)
TYPES = {"animal", "human", "vehicle", "blank", "unknown", "unclassified"}


def rows_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def valid_observations(folder, media=None):
    """By the rules of the standard's table schemas."""
    rows, media = rows_in(folder / "observations.csv"), rows_in(media or folder / "media.csv")
    by_id = {row["mediaID"]: row for row in media}
    assert ",".join(rows[0]) == OBSERVATIONS and len({row["observationID"] for row in rows}) == len(rows)
    assert len(by_id) == len(media)

    def time(cell):
        return datetime.strptime(cell, "%Y-%m-%dT%H:%M:%S%z")

    for row in media:
        assert time(row["timestamp"]) and row["deploymentID"] and row["filePublic"] in ("true", "false")
        assert re.fullmatch(r"(?![./~])((?!\.\.).)+", row["filePath"]) and row["fileMediatype"].startswith(
            "image/"
        )
    for row in rows:
        assert time(row["eventStart"]) <= time(row["eventEnd"]) and row["observationType"] in TYPES
        assert (
            row["classificationMethod"] in ("human", "machine")
            and 0 <= float(row["classificationProbability"] or 0) <= 1
        )
        assert not row["classificationTimestamp"] or time(row["classificationTimestamp"])
        assert (row["observationLevel"], bool(row["mediaID"])) in (("media", True), ("event", False))
        assert not row["mediaID"] or by_id[row["mediaID"]]["deploymentID"] == row["deploymentID"]
    return rows


def tagged(tmp_path, name, folder):
    return Project.create(
        tmp_path / name, folder, SPECIES, kind="tags", features="classical", annotator="Ana"
    )


def tags_of(project):
    return {each.item: set(each.class_name.split("; ")) - {"none of these"} for each in project.labels()}


def test_what_is_written_is_valid_and_comes_back(photos, tmp_path):
    _, survey = photos
    with tagged(tmp_path, "a.wbp", survey.path) as project:
        project.group_items(within_seconds=60)
        for first, *others in survey.bursts[:12]:
            project.label_group(first, survey.tags[first], exceptions={i: survey.tags[i] for i in others})
        with pytest.raises(WorkbenchError, match="time zone"):
            project.export(out := tmp_path / "package", "camtrap-dp")
        project.export(out, "camtrap-dp", whole_pool=True, utc_offset="-03:30")
        given = tags_of(project)
    rows = valid_observations(out)
    events = [
        row for row in rows if (row["observationLevel"], row["classificationMethod"]) == ("event", "human")
    ]
    expected = [name for b in survey.bursts[:12] for name in {t for i in b for t in survey.tags[i]} or [""]]
    assert sorted(row["scientificName"] for row in events) == sorted(expected)
    assert ("2025-05-01T06:30:00-03:30", "2025-05-01T06:30:02-03:30") in {
        (e["eventStart"], e["eventEnd"]) for e in events
    }

    with tagged(tmp_path, "b.wbp", survey.path) as project:
        assert project.import_labels(out / "observations.csv").by_model and tags_of(project) == given
        suggested = project.import_suggestions(out / "observations.csv")
        assert 0 < suggested.imported <= len(survey.tags) - len(given)

    with (out / "observations.csv").open("w", newline="") as file:
        csv.DictWriter(file, list(events[0])).writerows([{name: name for name in events[0]}, *events])
    with tagged(tmp_path, "c.wbp", survey.path) as project:
        assert "event's observation" in str(project.import_labels(out))
        whole = {
            i: {tag for j in burst for tag in survey.tags[j]} for burst in survey.bursts[:12] for i in burst
        }
        assert tags_of(project) == whole


@pytest.mark.skipif("WORKBENCH_DATA" not in os.environ, reason="needs the standard's example")
def test_the_standards_own_example(tmp_path):
    folder = Path(os.environ["WORKBENCH_DATA"], "camtrap_dp")
    rows = [row for row in rows_in(folder / "observations.csv") if row["mediaID"]]
    names = sorted({row["scientificName"] for row in rows} - {""} | {"vehicle"})
    with Project.create(
        tmp_path / "p.wbp", folder / "media.csv", names, kind="tags", id_column="mediaID"
    ) as project:
        project.group_items("deploymentID", within_seconds=120)
        project.import_labels(folder / "observations.csv")
        expected = {}
        for row in rows:
            if row["classificationMethod"] == "human" and row["observationType"] != "unknown":
                named = {row["scientificName"] or row["observationType"]} - {"blank"}
                expected[row["mediaID"]] = expected.get(row["mediaID"], set()) | named
        assert tags_of(project) == expected
        assert project.import_suggestions(folder / "observations.csv").imported == 20
        project.export(tmp_path / "out", "camtrap-dp")
    assert {row["mediaID"] for row in valid_observations(tmp_path / "out", folder / "media.csv")} == {
        "",
        *expected,
    }
