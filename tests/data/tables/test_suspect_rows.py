"""No row that could be a record is dropped unasked."""

import json
import random
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from workbench.cli import app
from workbench.core.errors import WorkbenchError
from workbench.data.tables import TableOptions, contents, read_table
from workbench.data.tables.migration import FIRST_CELLS
from workbench.gui.dialogs.table_preview import TablePreview

SAMPLES = "".join(f"S{n},{n * 1.5},{n % 7}\n" for n in range(2, 14))
TEXTS = "".join(f"message number {n},{'ab'[n % 2]}\n" for n in range(12))
# The file, its number of rows, and the line of the suspect one.
SUSPECT = {
    "words for numbers first": ("id,x,y\nS1,pending,pending\n" + SAMPLES, 13, 2),
    "dashes first": ("id,x,y\n-,-,-\n" + SAMPLES, 13, 2),
    "the word average": ("word,x,y\ncat,1,2\ndog,3,1\nbird,2,8\naverage,7,5\n", 4, 5),
    "a total that is not the sum": ("id,x,y\n" + SAMPLES + "Total,170,50\n", 13, 14),
    "a note as the text": ("text,label\nNote: call me back,\n" + TEXTS, 13, 2),
    "a text like a comment": ("text,label\n" + TEXTS + "# 1 fan, really,a\n", 13, 14),
    "a lone word among numbers": ("id,x,y\n" + SAMPLES + ",lost,\n" + SAMPLES, 25, 14),
    "a sparse row added below a gap": ("id,x,y\n" + SAMPLES + "\nS99,,\n", 13, 15),
    "a pending row added below a gap": ("id,x,y\n" + SAMPLES + "\nS99,due,due\n", 13, 15),
    "a sparse first row and no header": ("S1,,\n" + SAMPLES + "S0,,\n", 14, None),
    "a lone word first and no header": (",lost,\n" + SAMPLES, 13, 1),
}
LIKE_RECORDS = {
    "words for numbers first",
    "a sparse row added below a gap",
    "a pending row added below a gap",
}
PLAIN = {
    "one unit": "id,x,y\n,kg,\n" + SAMPLES,
    "named units": "id,x,y\nunit,mmHg,beats\n" + SAMPLES,
    "total": "id,x,y\n" + SAMPLES + "Total,135,41\n",
    "total on top": "id,x,y\nTotal,135,41\n" + SAMPLES,
    "total under another name": "id,x,y\n" + SAMPLES + "All sites,135,41\n",
    "total without a name": "id,x,y\n" + SAMPLES + ",135,41\n",
    "rounded mean": "id,x,y\n" + SAMPLES + "Mean,11.3,3.42\n",
    "subtotal": "id,x,y\n" + SAMPLES.replace("S5,", "Subtotal,13.5,9\nS5,"),
    "source": "id,x,y\n" + SAMPLES + "Source: our survey,,\n",
    "units": "id,x,y\n,(mg/L),°C\n" + SAMPLES,
    "comment": "id,x,y\n" + SAMPLES + "# logger restarted\n",
    "end of a Markdown block": "id,x,y\n" + SAMPLES + "```\n",
    "repeated header": "id,x,y\n" + SAMPLES + "id,x,y\n",
    "note among numbers": "id,x,y\n" + SAMPLES + ",Source: our survey,\n",
}


def rows(table):
    return [table.row(row) for row in range(table.row_count)]


@pytest.mark.parametrize("case", SUSPECT)
def test_a_possible_record_is_kept_and_named(read, case):
    text, count, line = SUSPECT[case]
    table = read(text)
    assert table.row_count == read(text, suspect_rows="keep").row_count == count
    if line:
        (ambiguity,) = (ambiguity for ambiguity in table.ambiguities if f"line {line}," in ambiguity.text)
        assert ambiguity.is_safe == (case in LIKE_RECORDS) and "--drop-suspect-rows" in str(ambiguity)
        fewer = read(text, suspect_rows="drop")
        assert rows(fewer) == [cells for row, cells in enumerate(rows(table)) if table.line_of(row) != line]
        assert any(
            warning.startswith("Left out") and f"line {line}," in warning for warning in fewer.warnings
        )


@pytest.mark.parametrize("case", PLAIN)
def test_what_cannot_be_a_record_is_left_out_but_can_be_kept(read, case):
    table = read(PLAIN[case])
    assert table.row_count == 12 and "keep all rows" in table.warnings[0] and not table.ambiguities
    assert read(PLAIN[case], suspect_rows="keep_unclear").row_count == 12
    assert read(PLAIN[case], suspect_rows="keep").row_count == 13


def test_a_title_above_a_repeated_header_is_not_also_called_kept(read):
    table = read("x,y,z\n1,2,3\n4,5,6\n7,8,8\n\nSouth,,\nx,y,z\n1,2,4\n5,5,1\n")
    assert table.row_count == 5 and all(warning.startswith("Left out") for warning in table.warnings)


def test_answers_equal_to_the_first_row_are_not_taken_for_repeated_headers(read):
    table = read("yes,no\nno,no\nyes,no\nyes,yes\nno,yes\nyes,no\nno,no\n")
    assert table.row_count == 6 and any("Line 1" in warning for warning in table.warnings)


@pytest.mark.parametrize("header", [",x,y", "id,x,x", "id,x,y\n"])
def test_a_first_record_of_words_does_not_displace_the_header(read, header):
    table = read(f"{header}\nS1,pending,failed\n{SAMPLES}")
    assert (table.decided.header, table.row_count) == (1, 13)


@pytest.mark.parametrize("header", ["name,x,y\n", ",x,y\n", ""])
@pytest.mark.parametrize("asked", [None, "drop"])
def test_no_order_of_a_known_tables_rows_loses_one(read, header, asked):
    odd = ["Ada,pending,failed", "average,7,5", "Note: call me back,,", "Total,1,", "Bo,,", ",,3", "-,-,-"]
    plain = SAMPLES.splitlines()
    first = read(header + SAMPLES, suspect_rows=asked).decided
    options = {"suspect_rows": asked, "left_out": first.left_out, "inherited_roles": first.roles}
    draw = random.Random(0)
    for top in odd:
        for bottom in odd:
            lines = [top, *draw.sample(plain, len(plain)), *[""] * draw.randrange(2), bottom]
            table = read(header + "\n".join(lines), **options)
            assert list(map(",".join, rows(table))) == list(filter(None, lines))


def test_dropping_reaches_only_the_rows_that_it_first_dropped(read):
    text = "id,x,y\n" + SAMPLES + "Total,170,50\n"
    stored = vars(TableOptions.from_json(read(text, suspect_rows="drop").decided.to_json()))
    assert read(text, **stored).row_count == 12
    assert read(text.replace("S2,", "S1,due,due\nS2,"), **stored).cells("id") == [
        f"S{n}" for n in range(1, 14)
    ]


def test_the_cache_tells_the_choices_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "SMALLEST_CACHED", 0)
    path = tmp_path / "t.csv"
    path.write_text("id,x,y\n,cm,g\n" + SAMPLES + "Total,170,50\n")
    drop = TableOptions(suspect_rows="drop")
    ways = [TableOptions(), TableOptions(cells=FIRST_CELLS), TableOptions(suspect_rows="keep"), drop]
    ways.append(replace(drop, left_out=()))
    assert [read_table(path, way).row_count for way in ways * 2] == [13, 12, 14, 12, 13] * 2


def test_an_unknown_choice_is_refused():
    with pytest.raises(WorkbenchError, match='"keep" or "drop"'):
        TableOptions(suspect_rows="all")


def test_the_command_line_and_the_window_offer_the_choice(tmp_path, qtbot):
    path = tmp_path / "t.csv"
    path.write_text("id,x,y\n,cm,g\n" + SAMPLES + "Total,170,50\n")
    qtbot.addWidget(preview := TablePreview())
    for choice, (flags, count) in enumerate(
        [([], 13), (["--keep-all-rows"], 14), (["--drop-suspect-rows"], 12)]
    ):
        assert (
            json.loads(CliRunner().invoke(app, ["inspect", str(path), "--json", *flags]).stdout)["items"]
            == count
        )
        preview.reading["suspect_rows"].setCurrentIndex(choice)
        assert read_table(path, preview.options()).row_count == count


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        ("S1,pending,failed\n" + SAMPLES, True),
        ("site,10,20\n" + "north,3,4\nsouth,5,2\n" * 6, True),
        ("north,10,20\n" + "north,3,4\nsouth,5,2\n" * 6, False),
        ("T0,x,y,z\n" + "T1,3,4,1\nT2,5,2,2\n" * 6, False),
    ],
)
def test_a_first_line_that_may_be_names_or_an_item_is_asked_about(read, text, is_asked):
    asked = [ambiguity for ambiguity in read(text).ambiguities if not ambiguity.is_safe]
    counts = [
        read(text, **reading.options).row_count for ambiguity in asked for reading in ambiguity.readings
    ]
    assert counts == ([13, 12] if is_asked else [])
