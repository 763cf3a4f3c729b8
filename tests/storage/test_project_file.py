import sqlite3
from contextlib import closing

import pytest

from tests.made_data import BIRDS
from workbench import Project, WorkbenchError


def assert_refused_untouched(path, message):
    before, neighbours = path.read_bytes(), set(path.parent.iterdir())
    with pytest.raises(WorkbenchError, match=message):
        Project.open(path)
    assert path.read_bytes() == before and set(path.parent.iterdir()) == neighbours


@pytest.mark.parametrize("content", [b"", b"ring,wing\n1,2\n", bytes(range(256)) * 20])
def test_another_kind_of_file(tmp_path, content):
    (tmp_path / "x.wbp").write_bytes(content)
    assert_refused_untouched(tmp_path / "x.wbp", "not a workbench project")


def test_another_program_s_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "x.wbp")) as database:
        database.executescript("CREATE TABLE events (x); PRAGMA user_version = 1")
    assert_refused_untouched(tmp_path / "x.wbp", "not a workbench project")


def test_a_newer_format(project):
    with closing(sqlite3.connect(project.path)) as database:
        database.execute("PRAGMA user_version = 999")
    assert_refused_untouched(project.path, "newer version")


def test_a_truncated_project(project):
    project.close()
    project.path.write_bytes(project.path.read_bytes()[:9000])
    assert_refused_untouched(project.path, "damaged")


def test_a_missing_project_is_not_created(tmp_path):
    with pytest.raises(WorkbenchError, match="no project"):
        Project.open(tmp_path / "x.wbp")
    assert not list(tmp_path.iterdir())


def test_an_existing_project_is_never_replaced(project, birds):
    project.label("0001", "tern")
    with pytest.raises(WorkbenchError, match="already exists"):
        Project.create(project.path, birds, BIRDS)
    assert len(project.labels()) == 1


def test_two_programs_keep_each_other_s_labels(project):
    with Project.open(project.path) as second:
        project.label("0001", "tern")
        second.label("0002", "skua")
        project.label("0003", "gull")
        second.label("0001", "gull")
        for view in (project, second):
            assert {label.item: label.class_name for label in view.labels()} == {
                "0001": "gull",
                "0002": "skua",
                "0003": "gull",
            }


def test_a_closed_project_says_so(project):
    project.close()
    with pytest.raises(WorkbenchError, match="closed"):
        project.label("0001", "tern")
