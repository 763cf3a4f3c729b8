"""Numbers, dates, categories and gaps as people write them."""

from datetime import date

import numpy as np
import pytest

from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role, TableOptions
from workbench.data.tables.migration import FIRST_CELLS, stored_options

NAN = np.nan
MARCH_14 = (date(2024, 3, 14) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,500"], [1234.5, 12, 1500]),
        (["1.234,5", "12", "1.500"], [1234.5, 12, 1500]),
        (["1 234,5", "1\u202f000", "2'500"], [1234.5, 1000, 2500]),
        (["1.500", "2.000.000", "7"], [1500, 2e6, 7]),
        (["1,23,456", "7.5", "8"], [123456, 7.5, 8]),
        (["−1.5", "+2", "(3.5)", "4-", "1e-3", ".5"], [-1.5, 2, -3.5, -4, 0.001, 0.5]),
        (["１．５", "2", "３"], [1.5, 2, 3]),
        (["$1,200.50", "-$3", "4 €"], [1200.5, -3, 4]),
        (["80%", "7.5 %", "0.25"], [0.8, 0.075, 0.25]),
        (["80%", "75", "60"], [80, 75, 60]),
        (["12 kg", "7.5kg", "3 kg"], [12, 7.5, 3]),
        (["1.5", "inf", "-Infinity", "1e999", "2"], [1.5, NAN, NAN, NAN, 2]),
        (["1.5", "NA", "?", "", " null ", "#DIV/0!", "None", "2"], [1.5, *[NAN] * 6, 2]),
        (["1.5", "1_0", "2.5", "3"], [1.5, NAN, 2.5, 3]),
        (["1.5", "2,5", "3.5", "4.5"], [1.5, 2.5, 3.5, 4.5]),
    ],
)
def test_numbers(read_column, cells, expected):
    table = read_column(cells)
    column = table.column("v")
    assert column.role is Role.NUMBER
    np.testing.assert_allclose(table.numbers("v"), expected)
    np.testing.assert_allclose(np.array([column.value_of(cell) for cell in cells], float), expected)
    assert (column.min, column.max) == (np.nanmin(expected), np.nanmax(expected))
    assert column.missing == table.missing("v").sum() == np.isnan(expected).sum()
    assert column.histogram[0].sum() == len(cells) - column.missing


def test_another_column_settles_the_decimal_mark(read):
    table = read("price;mass\n1.500;2,5\n2.750;3,25\n")
    assert (table.numbers("price").tolist(), table.warnings) == ([1500, 2750], ())


def test_network_addresses_are_not_thousands(read):
    table = read("host,x\n192.168.100.101,1.125\n192.168.100.207,2.375\n")
    assert table.column("host").role is Role.ID and table.column("x").max == 2.375


def test_one_late_cell_settles_the_decimal_mark(read_column):
    table = read_column(["1.500"] * 40_001 + ["2.25"] + ["1.500"] * 40_000, separator=";")
    assert (table.column("v").min, table.warnings) == (1.5, ())


@pytest.mark.parametrize("separator", ",;\t")
def test_an_open_decimal_mark_is_never_guessed_silently(read_column, separator):
    cells = ["1.500", "2.750", "900"]
    assert '"1.500" on line 2' in read_column(cells, separator=separator).warnings[0]
    for decimal, value in ((".", 1.5), (",", 1500)):
        table = read_column(cells, separator=separator, decimal=decimal)
        assert (table.numbers("v")[0], table.warnings) == (value, ())


def test_a_stray_word_is_a_gap_and_its_line_is_named(read_column):
    table = read_column(["1.5", "2", "broken", "4", "2"])
    assert table.column("v").role is Role.NUMBER
    assert "line 4" in table.warnings[0] and "broken" in table.warnings[0]


def test_the_users_mark_matches_any_spelling_of_it(read_column):
    cells = ["-200", "-200,0", *(f"{n},5" for n in range(12))]
    assert "-200" in read_column(cells, separator=";").warnings[0]
    table = read_column([*cells, "Lost"], separator=";", missing=("-200", "lost"))
    assert (table.column("v").missing, table.column("v").min, table.warnings) == (3, 0.5, ())


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14", "2024/3/14", "14/03/2024", "3/14/2024", "14.03.24", "14-Mar-24", "14 März 2024"),
        *("March 14th, 2024", "Thu, 14 Mar 2024", "2024-03-14T02:00:00+02:00", "3/14/2024 12:00 AM"),
    ],
)
def test_dates(read_column, cell):
    table = read_column([cell, "", cell])
    assert table.column("v").role is Role.DATE
    np.testing.assert_array_equal(table.numbers("v"), [MARCH_14, NAN, MARCH_14])


def test_times_and_compact_dates(read_column):
    assert read_column(["18:00", "6:00 am"]).numbers("v").tolist() == [0.75, 0.25]
    assert read_column(["18.00.00", "06.00.00"]).numbers("v").tolist() == [0.75, 0.25]
    for cells in (["20240314", "20240315"], ["45365", "45366"]):
        assert read_column(cells, "visit_date").numbers("visit_date")[0] == MARCH_14


def test_a_similar_file_inherits_the_order_of_day_and_month(read_column):
    day_first = read_column(["03/14/2024", "03/15/2024"]).options_for_similar().day_first
    assert read_column(["03-01-2024"], day_first=day_first).numbers("v")[0] == MARCH_14 - 13
    assert read_column(["14.03.2024"], day_first=day_first).numbers("v")[0] == MARCH_14


def test_the_order_of_day_and_month(read_column):
    assert read_column(["01/03/2024", "14/03/2024"]).numbers("v")[0] == MARCH_14 - 13
    assert "day or month" in read_column(["01/03/2024", "02/03/2024"]).warnings[0]
    for day_first, step in ((True, 1), (False, 31)):
        table = read_column(["01/03/2024", "02/03/2024"], day_first=day_first)
        assert (np.diff(table.numbers("v")), table.warnings) == (step, ())


def test_categories_fold_case_and_padding(read_column):
    table = read_column(["Tern", "gull ", "GULL", "gull", "NA", " tern", "Tern", "none"])
    codes, names = table.categories("v")
    assert (codes.tolist(), names) == ([2, 0, 0, 0, -1, 2, 2, 1], ["gull", "none", "Tern"])
    assert table.column("v").share_of(" TERN") == 3 / 8
    assert table.column("v").share_of("NA") is None
    assert read_column(["10", "2.0", "2"]).categories("v")[0].tolist() == [1, 0, 0]


@pytest.mark.parametrize("cells", [["+", "-"], ["DE", "FR", "NA", "ZA"]])
def test_a_usual_mark_can_be_a_value(read_column, cells):
    assert read_column(cells * 3).column("v").missing == 0


def test_finding_columns(read):
    table = read("Mass,Skew,skew\n1,2,3\n4,5,6\n")
    assert table.column(" mass ").name == "Mass"
    assert table.cells("skew") == ["3", "6"]
    with pytest.raises(WorkbenchError, match='"Skew" or "skew"'):
        table.column("SKEW")
    with pytest.raises(WorkbenchError, match='Did you mean "Mass"'):
        table.column("mas")


def test_options_survive_storage():
    options = TableOptions(separator="tab", header=0, day_first=False, missing=("-9",), roles={"a": Role.ID})
    assert TableOptions.from_json(options.to_json()) == options
    assert stored_options(options.to_json()) == options and stored_options({}).cells == FIRST_CELLS


@pytest.mark.parametrize(
    "stored",
    [
        {"separator": ";;"},
        {"decimal": "x"},
        {"header": -1},
        {"encoding": "zip"},
        {"roles": {"a": "b"}},
        {"roles": 3},
    ],
)
def test_bad_options_are_refused(stored):
    with pytest.raises(WorkbenchError):
        TableOptions.from_json(stored)
