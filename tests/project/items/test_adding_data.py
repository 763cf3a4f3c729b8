"""Adding a file adds only the records that the project lacks."""

import shutil

import numpy as np
import pytest

from tests.made_data import BIRDS, bird_rows, write_images, write_rows
from workbench import Project, WorkbenchError


def write_references(path, numbers, exported="1 May"):
    records = (
        f"TY  - JOUR\nTI  - A study of the {n}th kind of gull\nAB  - We watched {n} gulls for a very long "
        f"time.\nPY  - {1990 + n % 30}\nN1  - Export date: {exported}\nER  - \n"
        for n in numbers
    )
    path.write_text("\n".join(records))
    return path


def survey(count, seed):
    random = np.random.default_rng(seed)
    return [{f"q{n}": str(random.choice(["yes", "no"])) for n in range(4)} for _ in range(count)]


@pytest.mark.parametrize("exported", ["1 May", "2 June"])
def test_a_rerun_search_adds_only_its_new_references(tmp_path, exported):
    first, *others = (write_references(tmp_path / f"{n}.ris", range(n, n + 40)) for n in (0, 40, 80))
    rerun = write_references(tmp_path / "rerun.ris", [*range(129, 20, -1)], exported)
    with Project.create(tmp_path / "p.wbp", first, ["in", "out"], features="tfidf") as project:
        for other in others:
            project.add_data(other)
        project.label(project.items[30:90], "in")
        changes = project.add_data(rerun)
        assert (changes.added, changes.known, len(project.items)) == (10, 99, 130)
        assert "not added again: 99" in str(changes)
        again = project.add_data(shutil.copy(rerun, tmp_path / "again.ris"))
        assert not again and again.known == 109
    with Project.open(project.path) as project:
        assert not project.data_changes and len(project.predict().items) == 130


@pytest.mark.parametrize("id_column", ["ring", None])
def test_a_known_row_stays_out_when_either_file_changes(tmp_path, id_column):
    rows = bird_rows(120)
    data, more = write_rows(tmp_path / "a.csv", rows[:80]), write_rows(tmp_path / "b.csv", rows[60:100])
    with Project.create(tmp_path / "p.wbp", data, BIRDS, id_column=id_column) as project:
        assert project.add_data(more).known == 20
        write_rows(data, [*rows[:79], rows[79] | {"mass": "1.5"}])
        assert project.add_data().added == 1 and len(project.items) == 100
        write_rows(data, rows[:80])
        write_rows(more, rows[30:])
        assert project.add_data() and len(project.items) == 120
        write_rows(data, rows)
        project.add_data()
        project.label("0000" if id_column else "1", "gull")
        assert len(project.predict().items) == 120


def test_a_known_reference_that_the_file_lists_twice_is_not_added(tmp_path):
    first = write_references(tmp_path / "a.ris", range(40))
    with Project.create(tmp_path / "p.wbp", first, ["in", "out"], features="tfidf") as project:
        changes = project.add_data(write_references(tmp_path / "b.ris", [7, 7, 40]))
        assert (changes.added, changes.known) == (1, 2)


def test_rows_that_were_numbered_afresh_are_known(tmp_path):
    rows = bird_rows(100)
    rerun = [row | {"ring": f"{n:04d}"} for n, row in enumerate(rows[:49:-1])]
    with Project.create(tmp_path / "p.wbp", write_rows(tmp_path / "a.csv", rows[:80]), BIRDS) as project:
        assert project.add_data(write_rows(tmp_path / "b.csv", rerun)).known == 30


@pytest.mark.parametrize("is_numbered", [False, True])
def test_new_respondents_with_the_same_answers_are_all_added(tmp_path, is_numbered):
    def written(name, rows):
        numbers = [{"row": str(n)} if is_numbered else {} for n in range(len(rows))]
        return write_rows(tmp_path / name, [number | row for number, row in zip(numbers, rows, strict=True)])

    with Project.create(tmp_path / "p.wbp", written("a.csv", survey(100, 0)), BIRDS) as project:
        assert project.add_data(written("b.csv", survey(100, 1))).added == 100
        changes = project.add_data(written("c.csv", survey(130, 1)))
        assert (changes.added, changes.known) == (30, 100)


def test_a_file_that_may_or_may_not_repeat_the_rows_is_refused(tmp_path):
    with Project.create(tmp_path / "p.wbp", write_rows(tmp_path / "a.csv", survey(100, 0)), BIRDS) as project:
        with pytest.raises(WorkbenchError, match="not clear whether"):
            project.add_data(write_rows(tmp_path / "b.csv", survey(130, 0)[::-1]))
        assert len(project.items) == 100


def test_a_folder_adds_only_its_new_images(tmp_path):
    folder = write_images(tmp_path / "may", 8)
    later = write_images(tmp_path / "june", 12)
    (later / "red/0.png").unlink()
    with Project.create(tmp_path / "p.wbp", folder, ["red", "blue"], features="classical") as project:
        assert project.add_data(later).known == 7
        project.label("june/red/5.png", "red")
    with Project.open(project.path) as project:
        assert project.predict().items[8:] == [f"june/{c}/{n}.png" for c in ("blue", "red") for n in (4, 5)]


def test_references_that_repeat_a_doi_are_joined_and_shown_columns_may_be_absent(tmp_path):
    (first := tmp_path / "a.ris").write_text("TY  - JOUR\nTI  - Gulls\nAB  - Grey\nDO  - 10.5555/G\nER  - \n")
    rows = [
        {"Title": title, "Abstract": "Grey.", "DOI": f"doi:10.5555/{title[0]}"}
        for title in ("gulls.", "Owls")
    ]
    with Project.create(tmp_path / "p.wbp", first, ["in", "out"], features="tfidf") as project:
        project.label("1", "in")
        changes = project.add_data(write_rows(tmp_path / "b.csv", rows))
        assert (changes.added, changes.removed, changes.duplicates) == (2, 0, 1)
        assert "journal" in changes.blank_columns and project.duplicates() == [["1", "2"]]
        with pytest.raises(WorkbenchError, match="lacks the columns abstract"):
            project.add_data(write_rows(tmp_path / "c.csv", [{"title": "Tits", "summary": "Small"}] * 2))
    with Project.open(project.path) as project:
        assert not project.data_changes and len(project.items) == 3


def test_parts_of_an_id_may_be_empty_and_a_later_export_may_omit_them(tmp_path):
    (first := tmp_path / "a.csv").write_text(
        "record,form,repeat,age\n1,,,61\n1,visit,1,\n1,visit,2,\n2,,,47\n"
    )
    (more := tmp_path / "b.csv").write_text("record,age\n3,55\n4,38\n")
    with Project.create(tmp_path / "p.wbp", first, BIRDS, id_column=["record", "form", "repeat"]) as project:
        project.add_data(more)
        assert list(project.items) == ["1", "1_visit_1", "1_visit_2", "2", "3", "4"]


@pytest.mark.parametrize("start", [0, 300], ids=["a file that replaces", "a second file"])
@pytest.mark.parametrize(
    "goal",
    [{"name": "finish", "error": 0.2}, {"name": "count", "margin": 0.15}],
    ids=lambda goal: goal["name"],
)
def test_adding_data_tells_of_a_withdrawal_and_can_be_undone(tmp_path, goal, start):
    def answer():
        query = project.next_query()
        project.label(query.item, rows[int(query.item) - 1]["species"])

    rows = bird_rows(400)
    with Project.create(
        tmp_path / "p.wbp", write_rows(tmp_path / "a.csv", rows[:300]), BIRDS, goal=goal
    ) as project:
        with pytest.raises(WorkbenchError, match="none to take back"):
            project.undo_add_data()
        while not (before := project.goal_status()).reached:
            answer()
        changes = project.add_data(write_rows(tmp_path / "b.csv", rows[start:]), new_batch=False)
        assert str(changes).startswith("The statement is withdrawn") and not project.goal_status().reached
        project.next_query()
    with Project.open(project.path) as project:
        assert project.undo_add_data().removed == 100
        assert project.goal_status().text == before.text
