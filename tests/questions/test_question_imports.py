"""Importing tags, and several questions at once, as people and their tools write them."""

import json
import math
import random

import pytest

from tests.made_data import review_rows, write_rows
from tests.questions.conftest import MOODS, everything, titles
from workbench import Project, WorkbenchError
from workbench.io.imports.cells import tags_in
from workbench.log.tags import TagList

NONE = "none of these"
USUAL = {"r0": "joy; pride", "r1": "fear", "r2": NONE}


@pytest.fixture
def file(tmp_path):
    def file(content, name="labels.csv"):
        if name.endswith(".json"):
            content = json.dumps(content)
        elif name.endswith(".jsonl"):
            content = "\n".join(map(json.dumps, content))
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return file


@pytest.mark.parametrize(
    "joint", [";", "; ", ",", ", ", "|", " | ", "#", "/", " + ", " and ", ", and ", " & ", " ", "\n", "、"]
)
def test_any_tags_come_apart_again_whatever_joins_them(joint):
    names = [*MOODS, "shock", "C#", "I/O", "2", "0", "law and order", "a|b"]
    classes, chance = TagList.named(names), random.Random(0)
    for _ in range(40):
        tags = chance.sample(names, chance.randint(1, 4))
        assert [classes.find(name) for name in tags_in(joint.join(tags), classes)] == [
            *map(names.index, tags)
        ]


@pytest.mark.parametrize(
    "cell",
    [
        '["joy", "pride"]',
        "['joy', 'pride']",
        "['joy' 'pride']",
        "{'joy', 'pride'}",
        "[joy, pride]",
        "Joy;PRIDE;",
        "__label__joy __label__pride",
        '{"choices": ["joy", "pride"]}',
        "joy; pride; joy",
    ],
)
def test_a_cell_may_be_a_list(make, tmp_path, cell):
    (project := make()).import_labels(write_rows(tmp_path / "l.csv", [{"id": "r0", "tags": cell}]))
    assert titles(project) == {"r0": "joy; pride"}


@pytest.mark.parametrize(
    "content",
    [
        "id,tags\nr0,joy; pride\nr1,fear\nr2,None\nr3,\n",
        "id,whatever\nr0,joy|pride\nr1,fear\nr2,[]\nr3,NA\n",
        "id,tag\nr0,joy\nr1,fear\nr0,pride\nr2,none of these\nr3,\n",
        "id,code 1,code 2\nr0,joy,pride\nr1,,fear\nr2,none,\nr3,,\n",
        'id,joy,pride,fear,"shock, awe",C++\nr0,1,1,0,0,0\nr1,0,0,1,0,0\nr2,0,0,0,0,0\nr3,,,,,\n',
        'id,joy,pride,fear,"shock, awe",C++\nr0,Yes,y,no,no,no\nr1,no,no,TRUE,no,no\nr2,n,n,n,n,n\nr3,,,,,\n',
        'id,joy,pride,fear,"shock, awe",C++,None\nr0,x,X,,,,\nr1,,,✓,,,\nr2,,,,,,x\nr3,,,,,,\n',
        'id,Q [joy],Q [pride],Q [fear],"Q [shock, awe]",Q [C++]\nr0,1,1,,,\nr1,,,1,,\nr2,0,,,,\nr3,,,,,\n',
    ],
)
def test_each_layout_gives_the_same_tags_and_an_empty_row_is_no_answer(make, file, content):
    report = (project := make()).import_labels(file(content))
    assert titles(project) == USUAL and (report.without_tags, report.partial) == (1, 0)
    assert "Left out 1 row because no tag is given" in str(report)
    assert all(set(label.distribution.values()) <= {0, 1} for label in project.labels())
    assert project.import_labels(file(content), empty_means_none=True).imported == 1
    assert titles(project) == USUAL | {"r3": NONE}


def test_probabilities_stay_and_a_tag_that_the_file_lacks_stays_unknown(make, file):
    content = "id,p_joy,p_pride,p_fear\nr0,0.9,60%,0.2\nr1,0.1,,0.3\n"
    project = make()
    assert project.import_labels(file(content)).partial == 2
    first, second = (list(label.distribution.values()) for label in project.labels())
    assert first == pytest.approx([0.9, 0.6, 0.2, math.nan, math.nan], nan_ok=True)
    assert second == pytest.approx([0.1, math.nan, 0.3, math.nan, math.nan], nan_ok=True)
    assert titles(project) == {"r0": "joy; pride", "r1": NONE}


def test_a_row_for_each_tag_may_deny_it_and_keeps_people_apart(make, file):
    rows = "r0,joy,1,bo\nr0,pride,0,bo\nr0,fear,1,cy\nr1,joy,0,bo\n"
    (project := make()).import_labels(file(f"id,tag,value,annotator\n{rows}"))
    said = {(each.item, each.annotator): each.class_name for each in project.answers()}
    assert said == {("r0", "bo"): "joy", ("r0", "cy"): "fear", ("r1", "bo"): NONE}


def test_an_unknown_tag_leaves_its_whole_row_out(make, file):
    content = "id,tags,confidence\nr0,joy; prde,1\nr1,fear,0.8\nr2,joy; fear,1\nr3,joy,1\nr4,pride,0.2\n"
    report = (project := make()).import_labels(file(content))
    assert titles(project) == {"r1": "fear", "r2": "joy; fear", "r3": "joy"}
    assert "prde" in str(report) and "less likely than not" in str(report)
    assert project.labels()[0].distribution["fear"] == 0.8


def test_other_tags_than_before_are_not_replaced_unasked(make, file):
    (project := make()).label("r0", ["joy"])
    with pytest.raises(WorkbenchError, match="would replace 1"):
        project.import_labels(file("id,tags\nr0,joy; pride\n"))
    assert project.import_labels(file("id,tags\nr0,joy\n")).unchanged == 1


def test_an_empty_list_is_none_of_these_except_where_doccano_writes_it(make, file):
    records = [{"id": f"r{n}", "label": tags} for n, tags in enumerate([["joy", "pride"], ["fear"], []])]
    (project := make()).import_labels(file([*records, {"id": "r3", "label": None}], "l.jsonl"))
    assert titles(project) == USUAL
    theirs = [
        {"id": n + 1, "item": each["id"], "text": review_rows(12)[n]["text"], "label": each["label"]}
        | {"Comments": []}
        for n, each in enumerate(records)
    ]
    project = make()
    assert project.import_labels(file(theirs, "all.jsonl")).without_tags == 1
    assert titles(project) == {"r0": "joy; pride", "r1": "fear"}


def task(item, *answers):
    def results(answer):
        return [{"from_name": n, "type": "choices", "value": {"choices": v}} for n, v in answer.items()]

    return {
        "data": {"item": item},
        "annotations": [{"completed_by": 7, "result": results(a)} for a in answers],
    }


def test_label_studio_tasks_with_several_choices(make, file):
    tasks = [
        task("r0", {"topic": ["joy", "pride"]}),
        task("r1", {"topic": ["fear"]}),
        task("r2", {}),
        task("r3"),
    ]
    (project := make()).import_labels(file(tasks, "l.json"), empty_means_none=True)
    assert titles(project) == USUAL
    short = [{"item": "r0", "topic": {"choices": ["joy", "pride"]}}, {"item": "r1", "topic": "fear"}]
    (project := make()).import_labels(file([e | {"annotator": 1, "lead_time": 2} for e in short], "min.json"))
    assert titles(project) == {"r0": "joy; pride", "r1": "fear"}


FOUR = {
    "class": {"r0": "exclude", "r1": "include"},
    "reason": {"r0": "old"},
    "mood": {"r0": "joy; fear", "r1": "pride"},
    "funny": {"r1": "no"},
}


def test_several_questions_come_in_as_one_action_and_a_follow_up_only_where_it_applies(make, file):
    content = "id,decision,Reason,mood,funny,funny_confidence\n"
    content += "r0,exclude,old,joy; fear,,\nr1,include,short,pride,no,0.7\nr99,include,,joy,no,1\n"
    report = (project := make(several=True)).import_labels(file(content))
    assert everything(project) == FOUR
    assert (report.imported, report.not_applicable, report.unknown_items) == (6, ("r1",), ("r99",))
    assert [project.question(name).labels()[0].probability for name in ("class", "funny")] == [1, 0.7]
    assert project.undo() and not any(everything(project).values())
    project.question("funny").import_labels(file(content))
    assert everything(project) == {name: {} for name in FOUR} | {"funny": {"r1": "no"}}


def test_label_studio_tasks_with_several_questions(make, file):
    tasks = [
        task("r0", {"decision": ["exclude"], "reason": ["old"], "mood": ["joy", "fear"]}),
        task("r1", {"decision": ["include"], "mood": ["pride"], "funny": ["no"]}),
    ]
    (project := make(several=True)).import_labels(file(tasks, "l.json"))
    assert everything(project) == FOUR


def test_a_refusal_for_one_question_imports_none(make, file):
    (project := make(several=True)).question("funny").label("r1", "yes")
    with pytest.raises(WorkbenchError, match="would replace 1"):
        project.import_labels(file("id,class,funny\nr1,include,no\n"))
    with pytest.raises(WorkbenchError, match="maybe"):
        project.import_labels(file("id,class,funny\nr1,include,maybe\n"))
    assert not project.labels()


def test_the_columns_of_the_projects_own_table_are_hidden_once_imported(tmp_path):
    rows = [{"id": f"r{n}", "x": n * n, "joy": n % 2, "fear": n // 2 % 2} for n in range(8)]
    data = write_rows(tmp_path / "d.csv", rows)
    with Project.create(tmp_path / "p.wbp", data, ["joy", "fear"], kind="tags", id_column="id") as project:
        project.import_labels()
        assert list(titles(project).values())[:4] == [NONE, "joy", "fear", "joy; fear"]
        project.export(tmp_path / "tasks.json")
    assert list(json.loads((tmp_path / "tasks.json").read_text())[0]["data"]["row"]) == ["x"]


@pytest.mark.parametrize(
    "content",
    [
        "id,tags\nr0,joy; pride\nr1,fear\nr2,none\nr3,\n",
        "id,tag\nr0,joy\nr1,fear\nr0,pride\nr2,none\nr3,\n",
        "id,joy,pride,fear\nr0,0.9,0.8,0.1\nr1,0,0,0.6\nr2,0,0,0\nr3,,,\n",
        "id,joy_logit,pride_logit,fear_logit\nr0,2,1,-3\nr1,-1,-1,0.5\nr2,-2,-2,-2\nr3,,,\n",
        "id,joy,pride,fear\nr0,yes,yes,no\nr1,no,no,yes\nr2,no,no,no\nr3,,,\n",
    ],
)
def test_suggested_tags_in_each_layout(make, file, content):
    from workbench.session.linking import open_workspace

    project = make()
    assert project.import_suggestions(file(content)).imported == 3
    project.close()
    (found,) = (workspace := open_workspace(project.path, None, lambda *_: None)).suggested()
    workspace.close()
    rows = zip(found.listed, found.confidences, strict=True)
    likely = [sorted(tags[(tags >= 0) & ~(chances < 0.5)]) for tags, chances in rows]
    assert likely[:3] == [[0, 1], [2], []] and (found.listed[:4, 0] >= 0).tolist() == [True] * 3 + [False]


@pytest.mark.parametrize(
    "content", ["id,tags\na,x; y\nb,none\n", "id,tag\na,x\nb,none\na,y\n", "id,x,y\na,1,1\nb,0,0\n"]
)
def test_an_answer_key_of_tags(tmp_path, file, content):
    from workbench.io.imports.answer_key import coded_key
    from workbench.session.linking import open_workspace

    data, options = (
        file("id,size\na,1\nb,2\nc,4\n", "d.csv"),
        {"id_column": "id", "answer_key": file(content)},
    )
    with Project.create(tmp_path / "p.wbp", data, ["x", "y"], kind="tags", **options) as project:
        project.add_question("other", ["x", "y"])
    workspace = open_workspace(project.path, None, lambda *_: None)
    workspace.close()
    first, second, third = coded_key(workspace.pool, workspace.question).classes(workspace.classes)
    assert (workspace.classes.title(first), workspace.classes.title(second), third) == ("x; y", NONE, -1)
    assert coded_key(workspace.pool, workspace.questions[1].question) is None
