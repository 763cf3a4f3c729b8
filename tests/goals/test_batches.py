"""Data that is added to a finished project is a batch: the earlier statement stays, and it gets its own."""

import csv
import shutil

import pytest

from tests.made_data import BIRDS, bird_rows, write_images, write_rows
from tests.made_references import write_export
from workbench import Project, WorkbenchError

ROWS = bird_rows(520)
GOALS = [
    {"name": "finish", "error": 0.2},
    {"name": "count", "margin": 0.12},
    {"name": "find", "class_name": BIRDS[0], "recall": 0.8},
    {"name": "probabilities", "gap": 0.3},
]


def truth(item):
    return ROWS[int(item) - 1]["species"]


def finish(question, answer=truth):
    asked = []
    while not question.goal_status().reached:
        asked.append(question.next_query().item)
        question.label(asked[-1], answer(asked[-1]), 0.9)
    return asked


def begin(folder, goal):
    data = write_rows(folder / "a.csv", ROWS[:300])
    return Project.create(folder / "p.wbp", data, BIRDS, goal=goal, ignore="species")


def add(project):
    return project.add_data(write_rows(project.path.with_name("b.csv"), ROWS[300:]))


def exported(project, **options):
    project.export(out := project.path.with_name("out.csv"), **options)
    with out.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def finals(project):
    return [(row["final_class"], row["final_source"]) for row in exported(project, whole_pool=True)]


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal["name"])
def test_each_batch_has_its_own_statement(tmp_path, goal):
    with begin(tmp_path, goal) as project:
        first = finish(project)
        statement, before = project.goal_status().text, finals(project)
        assert (add(project).batch, project.batch) == (2, 2)
        status = project.goal_status()
        assert not status.reached and not status.withdrawn and f"Batch 1 (a.csv): {statement}" in status.text
        assert min(map(int, finish(project))) > 300
    with Project.open(project.path) as project:
        own, earlier = project.goal_status().text.split("\n\n")
        assert earlier == f"Batch 1 (a.csv): {statement}"
        assert own.startswith("Batch 2 (b.csv): ") and " 220 " in own and "unusable" not in own
        after = finals(project)
        assert all(name for name, _ in after)
        if goal["name"] in ("finish", "probabilities"):  # their statements are about the model's classes
            assert after[:300] == before
        project.export(card := tmp_path / "card.html")
        page = card.read_text("utf-8")
        assert all(f"How the result was reached: Batch {n}" in page for n in (1, 2))

        project.clear(first)
        status = project.goal_status()
        assert status.withdrawn.startswith("Batch 1 (a.csv): The earlier statement is withdrawn")
        assert statement not in status.text and own in status.text
        project.batch = 1
        assert max(map(int, finish(project))) <= 300 and not project.goal_status().withdrawn


def test_adding_a_batch_can_be_undone_and_each_keeps_its_goal(tmp_path):
    with begin(tmp_path, GOALS[0]) as project:
        finish(project)
        statement = project.goal_status().text
        add(project)
        project.set_goal(**GOALS[1])
        project.label(item := project.next_query().item, truth(item))
        assert statement in project.goal_status().text
        project.undo_add_data()
        assert (project.goal_status().text, project.batch, project.goal["name"]) == (statement, 1, "finish")
        with pytest.raises(WorkbenchError, match="no batch 2"):
            project.batch = 2


def test_without_a_statement_added_data_joins_the_batch(tmp_path):
    with begin(tmp_path, GOALS[0]) as project:
        project.label("1", truth("1"))
        assert add(project).batch is None and [each.batch for each in project.sources] == [1, 1]


def test_a_follow_up_has_batches_too(tmp_path):
    with begin(tmp_path, "model") as project:
        project.add_question("size", ["big", "small"], when=("class", BIRDS[0]))
        size = project.question("size")
        size.set_goal("count", margin=0.2)
        project.label([n for n in project.items if truth(n) == BIRDS[0]], BIRDS[0])
        finish(size, lambda item: ["big", "small"][int(item) % 2])
        statement = size.goal_status().text
        assert add(project).batch == 2
        project.label([n for n in project.items[300:] if truth(n) == BIRDS[0]], BIRDS[0])
        asked = finish(size, lambda item: "big")
        assert {(int(item) > 300, truth(item)) for item in asked} == {(True, BIRDS[0])}
        assert size.goal_status().text.endswith(f"Batch 1 (a.csv): {statement}")
        size.label(next(n for n in project.items if truth(n) == BIRDS[0]), "big")


def test_shares_say_their_batch_and_add_up_to_the_whole(tmp_path):
    with begin(tmp_path, GOALS[1]) as project:
        finish(project)
        before = project.shares()[BIRDS[0]]
        add(project)
        assert project.shares() is None and project.shares(batch="all") is None
        finish(project)
        one, two, whole = (project.shares(batch=batch)[BIRDS[0]] for batch in (1, None, "all"))
        assert [(each.batch, each.items) for each in (one, two, whole)] == [(1, 300), (2, 220), (None, 520)]
        assert (one.estimate, one.low, one.high) == pytest.approx((before.estimate, before.low, before.high))
        assert whole.estimate == pytest.approx((300 * one.estimate + 220 * two.estimate) / 520, abs=0.01)
        assert whole.high - whole.low < max(each.high - each.low for each in (one, two))
        assert project.shares(by="batch")["2"][BIRDS[0]].estimate == pytest.approx(two.estimate)
        assert list(project.shares(by="source")) == ["b.csv"]
        difference = project.compare(BIRDS[0], "batch")
        assert difference.estimate == pytest.approx(one.estimate - two.estimate, abs=0.01)
        assert "all batches" in difference.text
        assert [row["batch"] for row in exported(project, format="counts")][:: len(BIRDS)] == [
            "1",
            "2",
            "all",
        ]


def test_a_subfolder_that_was_put_into_the_projects_folder_can_be_a_batch(tmp_path):
    folder = write_images(tmp_path / "site", 6)
    goal = {"name": "finish", "error": 0}
    with Project.create(
        tmp_path / "p.wbp", folder, ["red", "blue"], features="classical", goal=goal
    ) as project:
        finish(project, lambda item: item.partition("/")[0])
        statement = project.goal_status().text
    write_images(folder / "june", 4, seed=3)
    with Project.open(project.path) as project:
        items = project.items
        assert project.goal_status().withdrawn and project.add_data(folder / "june").batch == 2
    with Project.open(project.path) as project:
        assert sorted(project.items) == sorted(items) and statement in project.goal_status().text
        assert project.next_query().item.startswith("june/")
        assert project.undo_add_data().removed == 4 and project.goal_status().text == statement


def test_a_search_update_in_another_layout_leaves_the_statement_and_merges(tmp_path):
    def decide(item):
        return "in" if "gull" in project.original(item)[1][1] else "out"

    files = [write_export(tmp_path, "RIS", range(100)), write_export(tmp_path, "BibTeX", range(80, 150))]
    goal = {"name": "find", "class_name": "in", "recall": 0.8}
    with Project.create(tmp_path / "p.wbp", files[0], ["in", "out"], features="tfidf", goal=goal) as project:
        project.label("1", "in")
        finish(project, decide)
        statement = project.goal_status().text
        screened = write_export(tmp_path, "Rayyan", range(150, 160))
        decision = '"RAYYAN-INCLUSION: {""A""=>""Included""}","https'
        screened.write_text(screened.read_text("utf-8").replace('"","https', decision), "utf-8")
        project.add_data([files[1], screened])
        assert statement in project.goal_status().text and not project.review("RAYYAN-INCLUSION")
        assert "of 60 items read" in project.goal_status().text  # twenty repeat works of the first search
        shutil.copy(project.path, tmp_path / "copy.wbp")
    with Project.open(tmp_path / "copy.wbp", annotator="Ben") as copy:
        item = copy.next_query().item
        assert int(item) > 100 and (int(item) - 1) % 5 == 0  # the ranking starts from the earlier answers
        copy.label(item, "in")
    Project.merge(project.path, [copy.path])
    with Project.open(project.path) as project:
        assert project.goal_status().text.endswith(statement) and project.status(item) == "labeled"
