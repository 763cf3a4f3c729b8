"""The records of one work are asked about once and counted once, whatever happens to the project."""

import csv
import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.made_papers import papers, relisted, write_references
from workbench import Project, WorkbenchError
from workbench.cli import main
from workbench.core.progress import no_progress
from workbench.session import linking

PAPERS = papers(60)
COPIES = [relisted(paper) for paper in PAPERS[:20]]
ELSEWHERE = PAPERS[30] | {"id": "e30", "Journal": "Stroke", "Volume": "99", "Pages": "e5"}


def create(folder, rows, name="p", **options):
    data = write_references(folder / "references.csv", rows)
    options = {"id_column": "id", "features": "tfidf", "annotator": "Ann"} | options
    return Project.create(folder / f"{name}.wbp", data, ["in", "out"], **options)


@pytest.fixture
def review(tmp_path):
    with create(tmp_path, [*COPIES, *PAPERS, ELSEWHERE]) as project:
        yield project


def truth(item):
    return "out" if int(item[1:]) % 3 else "in"


def screen(project, most=1000):
    asked = []
    while len(asked) < most and not project.goal_status().reached and (query := project.next_query()):
        project.label(query.item, truth(query.item))
        asked.append(query.item)
    return asked


def exported(project):
    project.export(path := project.path.with_suffix(".out.csv"), whole_pool=True, predictions=True)
    with path.open(encoding="utf-8-sig") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def classes_of(project):
    return {label.item: label.class_name for label in project.labels()}


def test_the_fullest_record_stands_for_a_work_and_the_person_is_told(review):
    assert review.duplicates() == [[f"p{at}", f"d{at}"] for at in range(20)]
    assert review.doubtful_duplicates() == [["p30", "e30"]]
    assert "20 duplicate records were joined" in " ".join(review.warnings)
    counts = review.record_counts()
    assert (counts.identified, counts.removed, counts.works) == ({"references.csv": 81}, 20, 61)
    review.join(["p30", "e30"])
    assert "21 were removed as duplicates (20 by" in (said := review.record_counts().methods)
    assert "1 by hand), which left 60." in said and not review.doubtful_duplicates()


@pytest.mark.parametrize(
    ("goal", "statement"),
    [
        ({"name": "find", "class_name": "in", "recall": 1}, "all 21 of the class"),
        ({"name": "count", "margin": 0.01}, "Of these 61 items, 21 (34.4%) are in"),
        ({"name": "finish", "error": 0.01}, "All 61 labels"),
    ],
)
def test_each_goal_asks_about_a_work_once_and_counts_it_once(review, goal, statement):
    review.set_goal(**goal)
    assert sorted(screen(review)) == sorted(paper["id"] for paper in (*PAPERS, ELSEWHERE))
    assert statement in (text := review.goal_status().text) and "unusable" not in text
    assert review.shares()["in"].counts == (21, 21, 21)
    review.export(card := review.path.with_suffix(".html"))
    assert "20 were removed as duplicates" in card.read_text("utf-8")
    assert re.search(r"Not answered(<[^>]*>|\s)*0<", card.read_text("utf-8"))


def test_shares_from_random_draws_are_of_works(tmp_path):
    rows = papers(240)
    with create(tmp_path, rows + [relisted(paper) for paper in rows[::3]], strategy="random") as project:
        for _ in range(80):
            item = project.next_query().item
            project.label(item, truth(item))
        share = project.shares()["in"]
        assert share.items == 240 and share.low < 1 / 3 < share.high < 1 / 2


def test_each_record_is_exported_with_its_works_answer(review):
    review.label("d0", "in")
    review.label("p1", "out")
    assert classes_of(review) == {"p0": "in", "p1": "out"} and review.status("d1") == "labeled"
    rows = exported(review)
    said = [rows["d0"][name] for name in ("class", "status", "duplicate_of", "work", "final_source")]
    assert said == ["in", "duplicate", "p0", "p0", "duplicate"]
    assert (rows["d5"]["class"], rows["d5"]["duplicate_of"], rows["d5"]["final_source"]) == (
        "",
        "p5",
        "model",
    )
    assert all(row["final_p_in"] == rows[row["work"]]["final_p_in"] != "" for row in rows.values())
    assert len({row["work"] for row in rows.values()}) == 61


def test_answers_from_before_a_join_count_for_the_work_and_come_back(review):
    review.label("p41", "in")
    review.mark_unusable("p40")
    review.join(["p40", "p41"])
    assert ["p41", "p40"] in review.duplicates() and classes_of(review) == {"p41": "in"}
    review.separate("p40")
    assert (review.status("p40"), review.status("p41")) == ("unusable", "labeled")


def test_ones_own_conflicting_answers_are_a_dispute_until_the_work_is_answered(review):
    review.set_goal("find", class_name="in", recall=1)
    review.label("p40", "in")
    review.label("p41", "out")
    review.join(["p40", "p41"])
    screen(review, most=59)
    status = review.goal_status()
    assert not status.reached and [each.kind for each in status.obstacles] == ["disputed"]
    review.rule("p41", "in")
    assert "all 22 of the class" in review.goal_status().text
    review.withdraw_ruling("p40")
    review.label("p40", "out")
    assert "all 21 of the class" in review.goal_status().text


def test_an_import_that_tells_a_works_records_apart_is_not_silently_overruled(review, tmp_path):
    rows = [{"id": "d0", "class": "in"}, {"id": "p0", "class": "out"}, {"id": "d1", "class": "out"}]
    review.import_labels(write_references(tmp_path / "labels.csv", rows))
    rows = exported(review)
    assert rows["p0"]["tied_with"] and rows["p1"]["class"] == "out"
    review.undo()
    assert not review.labels()


def test_a_join_withdraws_the_statement_and_undoing_it_brings_it_back(review):
    review.set_goal("count", margin=0.2)
    screen(review)
    made = review.goal_status().text
    review.separate(["p30", "e30"])
    assert review.goal_status().text == made and not review.doubtful_duplicates()
    unread = [paper["id"] for paper in PAPERS[20:] if review.status(paper["id"]) == "open"][:2]
    review.join(unread)
    assert "because records were joined" in review.goal_status().withdrawn
    review.separate(unread)
    assert review.goal_status().reached


def test_decisions_outlast_sorting_and_an_edit_goes_back_to_the_person(review, tmp_path):
    review.separate(["p0", "d0"])
    review.separate(["p1", "d1"])
    review.join(["p40", "p41"])
    before = sorted(review.duplicates())
    rows = [COPIES[0] | {"Volume": ""}, *COPIES[1:], *PAPERS, ELSEWHERE]
    write_references(tmp_path / "references.csv", rows[::-1])
    with Project.open(review.path) as later:
        assert sorted(later.duplicates()) == before
        assert sorted(map(sorted, later.doubtful_duplicates())) == [["d0", "p0"], ["e30", "p30"]]


def test_an_update_that_repeats_a_screened_record_takes_its_answer(tmp_path):
    with create(tmp_path, COPIES) as project:
        project.label("d0", "in")
        changes = project.add_data(
            write_references(tmp_path / "update.csv", [PAPERS[0], PAPERS[1], PAPERS[50]])
        )
        assert changes.duplicates == 2 and project.duplicates() == [["d0", "p0"], ["d1", "p1"]]
        assert project.status("p0") == "labeled"
        assert project.record_counts().identified == {"references.csv": 20, "update.csv": 3}
        project.undo_add_data()
        assert not project.duplicates() and classes_of(project) == {"d0": "in"}


def test_a_merge_brings_joins_and_answers_to_different_records_meet(review, tmp_path):
    shutil.copy(review.path, theirs := tmp_path / "bob.wbp")
    with Project.open(theirs, annotator="Bob") as bob:
        bob.label("e30", "out")
        bob.join(["p30", "e30"])
        bob.separate("d0")
    review.label("p30", "in")
    Project.merge(out := tmp_path / "all.wbp", [review.path, theirs])
    with Project.open(out) as merged:
        assert len(merged.duplicates()) == 20 and ["e30", "p30"] in merged.duplicates()
        assert len(merged.labels()) == 1 and merged.agreement().shared_items == 1


def test_a_project_that_never_looked_has_no_joins_until_asked(review, capsys):
    review.close()
    with closing(sqlite3.connect(review.path)) as file, file:
        file.execute("DELETE FROM facts WHERE key = 'duplicates'")
    with Project.open(review.path) as project:
        assert not project.duplicates()
    for arguments in (["--find"], ["--separate", "d0"]):
        with pytest.raises(SystemExit, match="0"):
            main(["duplicates", str(review.path), *arguments])
    said = capsys.readouterr().out
    assert "Joined: p0, d0" in said and "Doubtful: p30, e30" in said and "19 were removed" in said


def test_sentences_that_name_their_paper_are_not_joined(tmp_path):
    rows = [
        paper | {"id": f"{at}-{n}", "sentence": PAPERS[at + 20 * n]["Abstract"]}
        for at, paper in enumerate(PAPERS[:20])
        for n in range(3)
    ]
    with create(tmp_path, rows) as project:
        assert not project.duplicates()


def test_bad_requests_name_the_remedy(project):
    with pytest.raises(WorkbenchError, match="called “title”"):
        project.find_duplicates()
    with pytest.raises(WorkbenchError, match="at least two"):
        project.join(project.items[:1])


def test_a_batch_keeps_its_statement_and_the_next_counts_only_new_works(tmp_path):
    with create(tmp_path, [*COPIES, *PAPERS[:5], *PAPERS[20:]]) as project:
        project.set_goal("count", margin=0.2)
        screen(project)
        made, new = project.goal_status().text, papers(70)[60:]
        update = [*PAPERS[5:20], COPIES[0] | {"id": "x0", "Volume": ""}, *new, relisted(new[0])]
        project.add_data(write_references(tmp_path / "update.csv", update), new_batch=True)
        counts = project.record_counts(batch=2)
        assert (counts.identified, counts.removed, counts.works) == ({"update.csv": 27}, 17, 10)
        project.set_goal("count", margin=0.01)
        assert sorted(screen(project)) == [paper["id"] for paper in new]
        assert "Of these 10 items" in project.goal_status().text
        project.separate("d60")
        project.batch = 1
        said = project.goal_status().text
        assert f"Batch 1 (references.csv): {made}" in said.split("\n\n") and "Of these 10 items" not in said


def test_colleagues_shares_hold_each_work_once(review):
    review.split_work(["Ann", "Bob"], overlap=1)
    assert [each.assigned for each in review.team_progress()] == [61, 61]


def test_joins_stay_when_a_column_is_left_out(review):
    review.separate("d0")
    review.join(["p40", "p41"])
    before = review.duplicates()
    session = linking.open_workspace(review.path, None, no_progress)
    linking.respecify(session, session.spec.hiding(["Authors"]), no_progress)
    session.close()
    with Project.open(review.path) as later:
        assert later.duplicates() == before and later.doubtful_duplicates() == [["p30", "e30"]]


def test_any_run_of_joins_and_separations_keeps_every_answer(review):
    random, items = np.random.default_rng(0), [f"p{at}" for at in range(40, 48)]
    given = {item: truth(item) for item in items[::2]}
    for item, name in given.items():
        review.label(item, name)
    for _ in range(30):
        pair = random.choice(items, 2, replace=False).tolist()
        (review.join if (is_joined := random.random() < 0.5) else review.separate)(pair)
        works = [set(work) for work in review.duplicates()]
        assert any(work >= set(pair) for work in works) == is_joined
        assert review.record_counts().works == 81 - sum(len(work) - 1 for work in works)
        for item in items:
            work = next((work for work in works if item in work), {item})
            assert (review.status(item) == "labeled") == bool(work & given.keys())
    review.separate(items)
    assert classes_of(review) == given
