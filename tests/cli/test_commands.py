import io
import json
import shutil
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import pytest

from tests.made_data import BIRDS, bird_rows, read_rows, write_images, write_rows
from workbench import Project
from workbench.cli import main


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_a_whole_job_without_the_window(run, birds, tmp_path):
    path, more = tmp_path / "p.wbp", write_rows(tmp_path / "more.csv", bird_rows(6, seed=2, first_ring=100))
    run("new", path, birds, "--classes", "gull, tern,skua", "--id-column", "RING", "--strategy", "eapc")
    assert "90" in run("import", path, "--class-column", "species")
    run("export", path, tmp_path / "labels.csv")
    run("predict", path, more, tmp_path / "predicted.csv")
    assert len(read_rows(tmp_path / "labels.csv")) == 90
    assert [row["class"] for row in read_rows(tmp_path / "predicted.csv")] == BIRDS * 2
    run("relink", path, birds.rename(tmp_path / "moved.csv"))
    run("add", path, more)
    with Project.open(path) as project:
        assert (len(project.items), project.strategy) == (96, "eapc")


def test_inspect_reports_and_obeys_overrides(run, tmp_path):
    data = tmp_path / "air.csv"
    data.write_text("zone;level\n1;2,5\n2;-200\n1;4\n2;3\n")
    report = json.loads(run("inspect", data, "--json", "--missing", "-200", "--role", "zone=category"))
    zone, level = report["columns"]
    assert (report["items"], zone["role"]) == (4, "category")
    assert [level[key] for key in ("role", "missing", "min", "max")] == ["number", 1, 2.5, 4]
    assert "4 rows, 2 columns" in run("inspect", data)
    assert json.loads(run("inspect", write_images(tmp_path / "photos", 4), "--json")) == {
        "items": 4,
        "warnings": [],
    }


def test_a_mistake_is_one_message(run, birds, tmp_path):
    for arguments in (("export", birds, tmp_path / "x.csv"), ("exprot",)):
        message = run(*arguments, status=1)
        assert message.startswith("Error: ") and message.count("\n") == 1


def test_the_version_is_the_declared_one(run):
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert run("--version") == f"workbench {declared['version']}\n"


def test_help_loads_nothing_slow():
    script = (
        "import sys, workbench.cli; print([m for m in ('numpy', 'PySide6', 'sklearn') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_team_merges_exports_and_restores(run, project, tmp_path):
    with Project.open(shutil.copy(project.path, tmp_path / "ben.wbp"), annotator="ben") as ben:
        ben.label("0000", "gull")
        ben.label("0001", "gull")
    project.label("0001", "tern")
    project.label("0002", "tern")
    team = tmp_path / "team.wbp"
    assert "alpha" in run("merge", team, project.path, ben.path)
    assert "nothing new" in run("merge", team, project.path, ben.path)
    assert "Rows: 4" in run("export", team, tmp_path / "long.csv", "--format", "crowd-kit")
    assert "Rows: 90" in run("export", team, tmp_path / "all.csv", "--with-table", "--predictions")
    assert {"wing", "class", "predicted_class"} <= read_rows(tmp_path / "all.csv")[0].keys()
    ben.path.write_bytes(b"")
    assert "workbench restore" in run("export", ben.path, tmp_path / "x.csv", status=1)
    assert "ben (restored).wbp" in run("restore", ben.path)


def test_a_lead_s_job(run, project, tmp_path):
    assert "birds - ben.wbp" in run("split", project.path, "--people", "ana, ben", "--overlap", "1")
    project.label("0001", "tern", 0.9)
    with Project.open(tmp_path / "birds - ben.wbp") as ben:
        ben.label("0001", "gull", 0.6)
    said = run("team", project.path, "--collect", "--disagreements")
    assert "ben: answered 1 of 90" in said and "0001: ana tern 90%; ben gull 60%" in said
    run("rule", project.path, "0001", "skua", "--probability", "0.8")
    assert "Open disagreements: 0. Rulings: 1." in run("team", project.path)
    assert "class" in run("rule", project.path, "0001", status=1)
    run("rule", project.path, "0001", "--withdraw")
    assert project.disagreements() == ["0001"]


def test_suggestions_are_imported_compared_and_removed(run, project, species, tmp_path):
    rows = [{"ring": ring, "said": "Larus" if name == "gull" else name} for ring, name in species.items()]
    file = write_rows(tmp_path / "said.csv", rows)
    assert "needs an =" in run("suggest", project.path, file, "--map", "Larus", status=1)
    assert "90 of 90" in run("suggest", project.path, file, "--source", "cnn", "--map", "Larus=gull")
    assert "cnn: Too few" in run("suggest", project.path, "--report")
    run("suggest", project.path, "--source", "cnn", "--remove")
    assert project.suggestion_sources == []


@pytest.mark.parametrize("is_terminal", [True, False])
def test_work_that_reports_nothing_shows_a_bar_only_on_a_terminal(run, project, monkeypatch, is_terminal):
    written = threading.Event()

    class Screen(io.StringIO):
        def isatty(self):
            return is_terminal

        def write(self, text):
            count = super().write(text)
            if "Working" in text:
                written.set()
            return count

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setattr(Project, "groups", lambda _: [] * written.wait(30 if is_terminal else 0.7))
    assert run("group", project.path) == "Groups: 0. Items: 90.\n"
    assert "Working" in screen.getvalue() if is_terminal else screen.getvalue() == ""
