"""Several questions through merges, copies for colleagues, sync programs, backups and changed data."""

import math
import random
import shutil

import pytest

from tests.made_data import read_rows, review_rows, write_rows
from tests.questions.conftest import MOODS, everything, titles
from workbench import Project, WorkbenchError


@pytest.fixture
def pair(make, tmp_path):
    ana = make(several=True)
    with Project.open(shutil.copy(ana.path, tmp_path / "ben.wbp"), annotator="ben") as ben:
        yield ana, ben


def said(project):
    return {
        (name, each.item, each.annotator): (
            frozenset(each.tags or [each.class_name]),
            round(each.probability, 9),
        )
        for name in project.questions
        for each in project.question(name).answers()
    }


def test_tags_that_each_side_added_stay_apart_and_unknown_to_the_other(pair):
    for project, tag in zip(pair, ("calm", "envy"), strict=True):
        project.question("mood").add_class(tag)
        project.question("mood").label("r0", {"joy": 0.8, tag: 0.9})
    ana, ben = pair
    ana.merge_from(ben.path)
    mood = ana.question("mood")
    theirs = next(each.distribution for each in mood.answers() if each.annotator == "ben")
    assert theirs["envy"] == 0.9 and math.isnan(theirs["calm"])
    assert titles(mood) == {"r0": "joy; calm; envy"}


def test_a_follow_up_that_only_they_have_follows_the_same_class_here(pair):
    ana, ben = pair
    ana.add_class("maybe"), ana.add_question("size", ["small", "large"])
    ben.add_class("foreign"), ben.label("r0", "foreign")
    language = ben.add_question("language", ["fr", "de"], when=("class", "foreign"))
    language.label("r0", "de"), language.set_goal("count", margin=0.2)
    assert "'language' was added" in str(ana.merge_from(ben.path))
    assert ana.question_info()[-1].when == ("class", "foreign")
    assert titles(ana.question("language")) == {"r0": "de"} and ana.question("language").goal == language.goal
    assert ana.merge_from(ben.path).added == 0


def test_one_name_on_both_sides_is_one_question_even_after_it_is_renamed(pair):
    ana, ben = pair
    ana.add_question("size", ["small", "large"]).label("r0", "small")
    (size := ben.add_question("Size", ["large", "small"])).label("r1", "large")
    ana.merge_from(ben.path)
    ana.edit_question("size", rename="length")
    size.label("r2", "small")
    ana.merge_from(ben.path)
    assert ana.questions[4:] == ["length"]
    assert titles(ana.question("length")) == {"r0": "small", "r1": "large", "r2": "small"}


def test_one_name_for_different_questions_keeps_both(pair):
    ana, ben = pair
    ana.add_question("topic", ["a", "b"]).label("r0", "a")
    ben.add_question("topic", ["a", "b"], kind="tags").label("r0", ["a", "b"])
    ben.edit_question("funny", rename="witty"), ben.question("witty").label("r1", "no")
    ben.add_question("funny", ["yes", "no"]).label("r1", "yes")
    assert "as 'topic 2'" in str(ana.merge_from(ben.path))
    found = everything(ana)
    assert (found["topic"], found["topic 2"]) == ({"r0": "a"}, {"r0": "a; b"})
    assert (found["funny"], found["funny 2"]) == ({"r1": "no"}, {"r1": "yes"})
    assert ana.merge_from(ben.path).added == 0 and len(ana.questions) == 7


def test_answers_that_do_not_show_here_are_told_of(pair):
    ana, ben = pair
    ana.remove_question("funny"), ben.question("funny").label("r0", "yes")
    ana.add_question("why", ["a", "b"], when=("class", "include")), ben.add_question("why", ["a", "b"])
    report = str(ana.merge_from(ben.path))
    assert "'funny', which was removed here" in report and "asks 'why' of other items" in report
    assert titles(ana.add_question("funny", ["yes", "no"])) == {"r0": "yes"}


def test_a_project_that_was_made_apart_joins_the_question_of_its_name(make):
    ana, ben = make(several=True), make(annotator="ben")
    with pytest.raises(WorkbenchError, match="one class in one project and tags in the other"):
        ana.merge_from(ben.path)
    ben.edit_question("class", rename="mood"), ben.label("r0", ["fear", "joy"])
    ana.merge_from(ben.path)
    assert {name: found for name, found in everything(ana).items() if found} == {"mood": {"r0": "joy; fear"}}


def test_one_file_that_both_imported_counts_once(pair, tmp_path):
    rows = [{"id": "r0", "class": "exclude", "reason": "old", "mood": "calm; envy"}]
    for project, tags in zip(pair, (["calm", "envy"], ["envy", "calm"]), strict=True):
        for tag in tags:
            project.question("mood").add_class(tag)
        project.import_labels(write_rows(tmp_path / "l.csv", rows))
    pair[0].merge_from(pair[1].path)
    assert {who for *_, who in said(pair[0])} == {"ana"}


@pytest.mark.parametrize("seed", range(3))
def test_copies_that_merge_each_other_end_alike_and_lose_nothing(pair, seed):
    chance = random.Random(seed)
    for step in range(40):
        project, other = chance.sample(pair, 2)
        question, item = project.question(chance.choice(project.questions)), f"r{chance.randrange(4)}"
        act = chance.random()
        kind = next(each for each in project.question_info() if project.question(each.name) is question)
        if act < 0.08:
            project.add_question(f"q{step}", ["a", "b"], chance.choice(["choice", "tags"]))
        elif act < 0.16:
            question.add_class(f"c{step}")
        elif act < 0.28:
            project.merge_from(other.path)
        elif act < 0.34 and kind.name == "class":
            project.undo()
        elif not kind.when or titles(project).get(item) == "exclude":
            tags = chance.sample(question.classes, chance.randint(0, 2))
            question.label(item, tags if kind.kind == "tags" else chance.choice(question.classes), 0.9)
    ana, ben = pair
    own = {key: v for each in pair for key, v in said(each).items() if key[2] == each.annotator}
    ana.merge_from(ben.path), ben.merge_from(ana.path)
    assert sorted(ana.questions) == sorted(ben.questions)
    tags_of = {key: tags for key, (tags, _) in own.items()}
    assert all({key: tags for key, (tags, _) in said(each).items()} == tags_of for each in pair)


def test_copies_for_colleagues_hold_every_question_and_no_note_or_login(make, monkeypatch):
    monkeypatch.setenv("LOGNAME", "kvonlogin")
    lead = make(several=True, annotator=None)
    lead.question("mood").label("r0", ["joy"]), lead.question("mood").note("r0", "a secret")
    copies = lead.split_work(["ben", "cy"], overlap=0.5)
    for (name, path), reason in zip(copies.items(), ("old", "short"), strict=True):
        assert b"a secret" not in path.read_bytes() and b"kvonlogin" not in path.read_bytes()
        with Project.open(path) as theirs:
            assert (theirs.annotator, titles(theirs.question("mood"))) == (name, {"r0": "joy"})
            theirs.label("r1", "exclude"), theirs.question("reason").label("r1", reason)
    assert lead.collect().labels_added == 4 and len(lead.question("mood").answers()) == 1
    assert (lead.disagreements(), lead.question("reason").disagreements()) == ([], ["r1"])
    assert lead.question("mood").notes() == {"r0": "a secret"}


@pytest.mark.parametrize("is_open", [True, False])
def test_a_sync_program_loses_no_question_of_either_side(pair, is_open):
    ana, ben = pair
    size = ana.add_question("size", ["small", "large"])
    size.label("r0", "small"), ana.question("mood").label("r0", [])
    ben.add_question("topic", ["a", "b"], kind="tags").label("r1", ["a", "b"])
    ben.label("r1", "exclude"), ben.question("reason").label("r1", "old")
    expected = said(ana) | said(ben)
    ben.close()
    if not is_open:
        ana.close()
    shutil.copyfile(ben.path, ana.path)
    if is_open:
        size.label("r0", "small")  # it still stands for the same question
        assert said(ana) == expected
        ana.close()
    with Project.open(ana.path) as again:
        assert said(again) == expected


def test_a_backup_restores_every_question(make):
    (project := make(several=True)).question("mood").label("r0", MOODS[:2], 0.8)
    expected = said(project)
    project.close()
    project.path.write_bytes(b"ruined")
    with Project.open(Project.restore(project.path)) as again:
        assert said(again) == expected


def test_answers_to_later_questions_follow_their_items_through_changed_data(make, tmp_path):
    project, rows = make(several=True), [{"id": r["id"], "text": r["text"]} for r in review_rows(12)]
    project.label("r0", "exclude"), project.question("reason").label("r0", "old")
    (mood := project.question("mood")).label(["r1", "r2"], ["joy", "fear"])
    rows[2]["text"] = "something else altogether"
    write_rows(tmp_path / "texts.csv", rows[:0:-1])
    project.add_data()
    (held,) = project.held_labels()
    assert (held.candidate, held.class_name) == ("r2", "joy; fear")
    project.settle_held(held.item, same=True)
    assert titles(mood) == {"r1": "joy; fear", "r2": "joy; fear"}
    project.export(tmp_path / "out.csv", whole_pool=True)
    found = {row["id"]: row for row in read_rows(tmp_path / "out.csv")}
    assert (found["r0"]["reason.class"], found["r2"]["mood.final_source"]) == ("old", "outdated")


def test_suggestions_for_a_later_question_stay_hidden_and_follow_new_rows(tmp_path):
    rows = [{"id": f"r{n}", "x": n * n, "gpt": "ab"[n % 2]} for n in range(8)]
    data = write_rows(tmp_path / "d.csv", rows[:6])
    with Project.create(tmp_path / "p.wbp", data, ["yes", "no"], id_column="id") as project:
        (later := project.add_question("later", ["a", "b"])).import_suggestions(class_column="gpt")
        write_rows(data, rows)
        project.add_data()
        assert later.predict().probabilities[6:].argmax(axis=1).tolist() == [0, 1]
