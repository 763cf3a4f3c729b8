"""A codebook's way into a project and out of it."""

import pytest

from tests.made_data import write_rows
from workbench import Project, WorkbenchError
from workbench.cli import main

TYPED = """Bird survey codebook;;;;;;

Question;Type;Code;Parent code;Color;Definition;Only if;Owner
;;;;;Look at the whole picture.;;
Species;single;gull;bird;red;"Pink legs; a heavy bill";;Ann
;;tern;Bird;0072B2;=forked tail;;
;;Total;;;;;
;;NA;;;;;
Behaviour;Multiple;;;;What it does.;bird;
;;flying;;;;;
;;007;;;;;
"""


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "data.csv", [{"id": f"i{n}", "x": str(n * n % 17)} for n in range(20)])


def written(tmp_path, text):
    (tmp_path / "book.csv").write_text(text, encoding="utf-8")
    return tmp_path / "book.csv"


def contents(project):
    classes = [project.question(name).class_info() for name in project.questions]
    return project.instructions, project.question_info(), classes


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_a_typed_codebook_makes_a_project_and_survives_an_export(tmp_path, data, ending):
    with Project.create(tmp_path / "a.wbp", data, codebook=written(tmp_path, TYPED)) as project:
        instructions, questions, (species, behaviour) = made = contents(project)
        assert instructions == "Look at the whole picture."
        assert [(each.name, each.kind, each.when) for each in questions] == [
            ("Species", "choice", None),
            ("Behaviour", "tags", ("Species", "bird")),
        ]
        assert [each.name for each in (*species, *behaviour)] == [
            "bird",
            "gull",
            "tern",
            "Total",
            "NA",
            "flying",
            "007",
        ]
        assert [*vars(species[1]).values()] == ["gull", "#ff0000", "Pink legs; a heavy bill", "bird"]
        project.export(out := tmp_path / f"out{ending}", "codebook")
        assert not project.import_codebook(out).changes
    with Project.create(tmp_path / "c.wbp", data, codebook=out) as again:
        assert contents(again) == made


def test_an_import_only_adds_and_edits_and_says_what_it_did(tmp_path, data):
    with Project.create(tmp_path / "a.wbp", data, ["gull", "tern", "fox"], id_column="id") as project:
        project.edit_class("tern", guideline="Forked tail.")
        project.label("i0", "gull")
        report = project.import_codebook(
            written(tmp_path, "class,parent,guideline,by\ngull,bird,Big.,me\ntern,bird,,\n")
        )
        assert str(report) == (
            "Added classes: bird. Moved: gull, tern. New guidelines: gull. Columns that were not read: by."
        )
        assert [each.guideline for each in project.class_info()] == ["", "Big.", "Forked tail.", ""]
        report = project.import_codebook(written(tmp_path, "class,parent\nskua,bird\ntern,(none)\n"))
        assert "check again, as the classes have changed: 1." in str(report)
        assert [each.name for each in project.class_info() if each.parent] == ["gull", "skua"]
        assert [each.class_name for each in project.labels()] == ["gull"]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("q,,a,b,,\n,,b,a,,\n,,c,,,\n,,d,,,", "under itself"),
        ("q,,a,,,\n,,A,,,", "row 4: 'A' is in row 3 too"),
        ("q,,a,,mauvish,", "row 3: 'mauvish' is not a colour"),
        ("q,,a,,,", "row 3: The question 'q' needs at least two classes"),
        ("q,tags,a,p,,\n,,b,,,", "Tags cannot"),
        ("q,,a,,,wolf\n,,b,,,", "earlier question"),
        ("class,tags,a,,,", "cannot change"),
        ("side,,up,,,gull", "has answers"),
    ],
)
def test_one_fault_refuses_the_whole_codebook(tmp_path, data, rows, fault):
    path = written(tmp_path, f"question,kind,class,parent,colour,after_answer\nclass,,skua,,,\n{rows}\n")
    with Project.create(tmp_path / "a.wbp", data, ["gull", "tern"], id_column="id") as project:
        project.add_question("side", ["up", "down"]).label("i0", "up")
        before = contents(project)
        with pytest.raises(WorkbenchError, match=fault):
            project.import_codebook(path)
        assert contents(project) == before
    with Project.open(tmp_path / "a.wbp") as again:
        assert contents(again) == before


def test_the_commands_make_a_project_from_a_codebook_and_import_another(tmp_path, data, capsys):
    path = str(tmp_path / "a.wbp")
    for text, command in [
        (TYPED, ["new", path, str(data), "--codebook"]),
        ("class\nskua\n", ["codebook", path]),
    ]:
        with pytest.raises(SystemExit, match="0"):
            main([*command, str(written(tmp_path, text))])
    assert "Added classes in “Species”: skua." in capsys.readouterr().out
