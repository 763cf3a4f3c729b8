import numpy as np
import pytest

from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role, read_table

RANDOM = np.random.default_rng(0)
SENTENCES = [f"The bird was seen {n} times near the northern shore" for n in range(40)]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("v", range(1, 41), Role.ID),
        ("v", RANDOM.permutation(40) + 500, Role.ID),
        ("v", RANDOM.choice(900, 300, replace=False), Role.ID),
        ("v", [f"{n * 7:03}" for n in range(40)], Role.ID),
        ("v", RANDOM.integers(10**18, 9 * 10**18, 40), Role.ID),
        ("v", [f"A-{n}" for n in range(40)], Role.ID),
        ("v", [f"Ann Lee{n}" for n in range(40)], Role.ID),
        ("PatientID", [17, 17, 4, 92, 4], Role.ID),
        ("patient", [17, 17, 4, 92, 4], Role.ID),
        ("Patient", [17, 5, 4, 92, 60], Role.ID),
        ("subject", ["S01", "S01", "S02", "S02", "S03", "S03"], Role.ID),
        ("subject", ["art", "art", "law", "law", "maths", "maths"], Role.CATEGORY),
        ("patient", [0, 1, 1, 0, 1], Role.NUMBER),
        ("Sample Number", [1, 2, 3, 1, 2], Role.ID),
        ("Unnamed: 0", [8, 3, 61], Role.ID),
        ("year", range(1980, 2020), Role.NUMBER),
        ("age", range(18, 70), Role.NUMBER),
        ("v", range(400, 800, 10), Role.NUMBER),
        ("v", RANDOM.choice(10**6, 300, replace=False), Role.NUMBER),
        ("v", [3, 1, 2, 5, 4], Role.NUMBER),
        ("revenue", RANDOM.integers(10**11, 9 * 10**11, 40), Role.NUMBER),
        ("ID", [12.5, 13.25, 11.5], Role.NUMBER),
        ("lipid", [12, 19, 31], Role.NUMBER),
        ("heat index", [80, 91, 77], Role.NUMBER),
        ("NO", [80, 91, 77], Role.NUMBER),
        ("month", ["01", "02", "11", "02"], Role.NUMBER),
        ("v", [7] * 9, Role.NUMBER),
        ("v", ["<LOD"] * 10 + [n / 7 for n in range(20)], Role.NUMBER),
        ("v", ["1", "2", "3", "4+"] * 9, Role.CATEGORY),
        ("zip", ["02139", "10001", "94110"] * 9, Role.CATEGORY),
        ("v", ["a", "b", "c", "a", "d"], Role.CATEGORY),
        ("v", SENTENCES[:2] * 20, Role.CATEGORY),
        ("v", SENTENCES, Role.TEXT),
        ("v", [f"这家餐厅的菜很好吃，服务也很周到{n}" for n in range(9)], Role.TEXT),
        ("v", SENTENCES[:5] + [""] * 35, Role.IGNORED),
        ("v", ["", "NA", ""], Role.IGNORED),
    ],
)
def test_roles(read_column, name, cells, role):
    column = read_column(list(cells), name).column(name)
    assert column.role is role, column.reason


def test_ids_stay_exact_and_a_pandas_index_is_one(read):
    table = read(",id,x\n0,007,1.5\n1,9007199254740993123,2.5\n2,7,1.5\n")
    assert [column.role for column in table.columns] == [Role.ID, Role.ID, Role.NUMBER]
    assert table.cells("id") == ["007", "9007199254740993123", "7"]


def test_short_phrases_are_text_when_there_is_nothing_else(read):
    rows = "".join(f"Storm hits town {n},{'ab'[n % 2]}\n" for n in range(12))
    assert read("headline,topic\n" + rows).column("headline").role is Role.TEXT


def test_image_paths_need_their_images(tmp_path):
    path = tmp_path / "birds.csv"
    path.write_text("photo,mass\npics/a.JPG,3.5\npics\\b.png,4.5\n")
    table = read_table(path)
    assert table.column("photo").role is Role.ID and "not found" in table.warnings[0]
    (tmp_path / "pics").mkdir()
    (tmp_path / "pics" / "b.png").touch()
    assert read_table(path).column("photo").role is Role.IMAGE


def test_overriding_roles(read):
    text = "id,grade\n5,1\n6,2\n9,1\n"
    table = read(text, roles={"ID": Role.NUMBER, "grade": "category"})
    assert table.column("id").max == 9
    assert table.column("grade").share_of("1.0") == 2 / 3
    with pytest.raises(WorkbenchError, match='no column "grades"'):
        read(text, roles={"grades": Role.ID})


def test_a_similar_file_inherits_roles_and_marks(read):
    first = read(
        "ring,grade,mass\nA1,1,2.5\nA2,2,-9\nA3,1,3.5\n", roles={"grade": "category"}, missing=["-9"]
    )
    second = read("Mass;grade\n-9,0;2\n", **vars(first.options_for_similar()))
    assert [column.role for column in second.columns] == [Role.NUMBER, Role.CATEGORY]
    assert second.column("mass").missing == 1


@pytest.mark.parametrize(
    ("header", "role"), [("business_name", Role.TEXT), ("patient_name", Role.ID), ("order id", Role.ID)]
)
def test_names_of_several_words_are_learned_from_unless_they_are_peoples(read, header, role):
    names = [
        f"{a} {b}" for a in ("Old", "New", "Red", "Big", "Top") for b in ("Inn", "Spa", "Bar", "Gym", "Lab")
    ]
    table = read(f"{header},size\n" + "".join(f"{name},{n % 3}.5\n" for n, name in enumerate(names)))
    assert table.column(header).role is role


@pytest.mark.parametrize(
    ("name", "step", "role"),
    [("visited", 3, "date"), ("seen", 1, "date"), ("ticket", 1, "id"), ("salary", 1, "number")],
)
def test_a_spreadsheet_s_day_numbers_are_dates(read_column, name, step, role):
    assert read_column([45_300 + n * step for n in range(30)], name=name).column(name).role == role
