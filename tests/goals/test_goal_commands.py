"""Goals outside the window and the API: the command line, simulations and the card."""

import json
import re

import numpy as np
import pytest

from tests.made_data import read_rows, write_rows
from tests.rehearsals import made_pool
from workbench import Project, WorkbenchError, simulate
from workbench.cli import main
from workbench.goals.results import verdict

GOALS = {
    "finish": {"error": 0.1},
    "count": {"margin": 0.05},
    "find": {"class_name": "class b", "recall": 0.9},
}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    return made_pool(tmp_path_factory.mktemp("clouds"), 300, [0.7, 0.3], 4)


@pytest.fixture
def data(pool, tmp_path):
    rows = read_rows(pool.project.path.with_suffix(".csv"))
    names = [pool.project.classes[index] for index in pool.truth]
    return write_rows(tmp_path / "keyed.csv", [row | {"kind": n} for row, n in zip(rows, names, strict=True)])


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert ending.value.code == 0, printed.err
        return printed.out

    return run


def test_status_follows_a_count_from_its_start_to_its_result(run, pool, data, tmp_path):
    path = tmp_path / "p.wbp"
    run("new", path, data, "--classes", "class a,class b", "--id-column", "id", "--ignore", "kind")
    assert "Goal: Train a model" in run("status", path)
    before = json.loads(run("status", path, "--goal", "count", "--margin", "5%", "--json"))
    assert (before["options"], before["reached"]) == ({"name": "count", "margin": 0.05}, False)
    assert before["shares"] is None

    with Project.open(path) as project:
        answers = len(pool.work(project))
        statement, share = project.goal_status().text, project.shares()["class b"]
    after = json.loads(run("status", path, "--json"))
    assert (after["reached"], after["text"], after["labeled"]) == (True, statement, answers)
    assert after["shares"]["class b"]["low"] == share.low
    assert statement in run("status", path)
    assert {"north", "south", "east"} <= set(run("status", path, "--by", "site").split())


@pytest.mark.parametrize("name", GOALS)
def test_the_card_states_a_result_only_once_it_is_reached(pool, tmp_path, name):
    project, card = pool.rehearsal(0), tmp_path / "card.html"
    project.set_goal(name, **GOALS[name])
    pool.work(project, most=5)
    project.export(card)
    assert "has not been reached" in card.read_text() and "References" not in card.read_text()

    pool.work(project)
    project.export(card)
    page = re.sub("&#x27;|&#39;", "'", card.read_text())
    assert project.goal_status().text in page and "References" in page
    if name == "count":
        assert f"{project.shares()['class b'].low:.1%} to" in page


@pytest.mark.parametrize("name", GOALS)
def test_a_verdict_tells_a_true_statement_from_a_false_one(pool, name):
    project = pool.rehearsal(1)
    project.set_goal(name, **GOALS[name])
    asked = pool.work(project)
    state = project.session
    model = project.model()
    assert all(verdict(state, pool.truth, np.ones(len(pool.truth)), model).holds)

    otherwise = np.ones_like(pool.truth)
    otherwise[asked] = pool.truth[asked]
    judged = verdict(state, otherwise, np.ones(len(otherwise)), model)
    assert not any(judged.holds)
    if name == "find":
        assert judged.figure == pytest.approx(pool.truth[asked].sum() / otherwise.sum())


@pytest.mark.parametrize("name", GOALS)
def test_a_simulation_carries_a_goal_to_its_end(data, tmp_path, name):
    options = {"strategies": ["auto"], "budget": 10, "repeats": 2, "id_column": "id", "jobs": 1}
    comparison = simulate(data, "kind", goal={"name": name, **GOALS[name]}, **options)
    outcome = comparison.goals["auto"]
    assert list(comparison.goals) == ["auto", "random"] and len(outcome.labels) == 2
    assert max(outcome.labels) < 300 and outcome.statements == (4 if name == "count" else 2)
    assert json.loads(comparison.to_json())["goals"]["auto"]["labels"] == outcome.labels
    comparison.save(tmp_path / "report.html")
    assert "Labels needed" in str(comparison) and "Labels needed" in (tmp_path / "report.html").read_text()


def test_processes_reach_a_goal_alike_and_items_without_a_class_are_set_aside(run, data):
    rows = read_rows(data)
    write_rows(data, [row | {"kind": ""} for row in rows[:20]] + rows[20:])
    common = ["simulate", data, "--truth", "kind", "--strategies", "random", "--budget", 5, "--repeats", 2]
    results = [json.loads(run(*common, "--goal", "count", "--json", "--jobs", jobs)) for jobs in (1, 2)]
    assert results[0]["goals"] == results[1]["goals"]
    assert max(results[0]["goals"]["random"]["labels"]) <= 280


def test_a_simulation_refuses_an_unknown_class_before_it_runs(data):
    with pytest.raises(WorkbenchError, match="class c"):
        simulate(data, "kind", goal={"name": "find", "class_name": "class c"}, repeats=10_000)
