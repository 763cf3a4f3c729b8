"""Texts by line, JSON, compressed tables, statistics packages and headers of several rows."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import date

import pytest

from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role, read_table
from workbench.data.tables.formats import opening, records
from workbench.data.tables.migration import FIRST_CELLS

TEXTS = [
    "The kettle, sadly, broke on the first day",
    '"Lovely" is the word for this lamp',
    "It cost 1,200 and works; I like it",
    "Great",
    'A 12" pan that I would buy again',
    "# not a comment, but my own opinion",
]
CSV = b"mass,kind\n1.5,gull\n2.5,tern\n"


def rows(table):
    return [[column.name for column in table.columns], *map(table.row, range(table.row_count))]


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


@pytest.mark.parametrize("start", range(len(TEXTS)))
@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
def test_each_line_is_a_whole_text_whichever_comes_first(read, start, gap):
    texts = TEXTS[start:] + TEXTS[:start]
    table = read(gap.join(texts), ".txt")
    assert (table.cells("text"), [column.role for column in table.columns]) == (texts, [Role.TEXT])


@pytest.mark.parametrize(
    "texts",
    [
        [f"My lamp number {n}, which I like, works" for n in range(9)],
        ["这个水壶质量很好，我非常满意", "台灯第一天就坏了"],
    ],
)
def test_even_commas_and_unspaced_scripts_are_still_texts(read, texts):
    assert read("\n".join(texts), ".txt").cells("text") == texts


@pytest.mark.parametrize(
    "text",
    [
        "质量很好,非常满意,下次再来\n第一天就坏了,差评\n还可以吧一般般\n物流很快,包装也很好,推荐,谢谢",
        "It cost 1,200 dollars in all\nWe paid 3,400 for the second one\nNothing to pay this time",
    ],
)
def test_commas_without_a_space_may_be_part_of_a_text(read, text):
    assert read(text, ".txt").cells("text") == text.split("\n")


def test_ambiguities_about_lines_are_told(read):
    assert (
        "paragraphs" in read("The pan broke and I\nsent it back.\n\nThe lamp works well.", ".txt").warnings[0]
    )
    assert (
        "--header 1"
        in read("What did you think of our service\nIt was fine and I liked it a lot").warnings[0]
    )


def test_a_heading_above_texts_is_known_by_its_name_or_chosen(read):
    assert read("\n".join(["Review", *TEXTS]), ".txt").cells("Review") == TEXTS
    assert read("\n".join(["What we heard", *TEXTS]), ".txt", header=1).cells("What we heard") == TEXTS
    assert read("a,b\n1,2\n", separator="none").cells("text") == ["a,b", "1,2"]


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|"])
@pytest.mark.parametrize("has_header", [True, False])
def test_a_table_of_texts_in_a_txt_file_keeps_its_columns(read, separator, has_header):
    lines = [["text", "kind"]] * has_header + [[f"Lamp {n} works very well", "ab"[n % 2]] for n in range(8)]
    table = read("\n".join(map(separator.join, lines)), ".txt")
    assert (table.row_count, len(table.columns)) == (8, 2)


def test_a_released_project_keeps_its_first_line_as_the_header(read):
    assert (
        read("The lamp works well\nThe pan broke today\nA fine chair\n", ".txt", cells=FIRST_CELLS).row_count
        == 2
    )


def test_fasttext_labels_get_their_own_column(read):
    table = read("__label__a One, two\n__label__a __label__b Three\nFour five\n__label__2 , six\n", ".train")
    assert rows(table)[1:] == [["One, two", "a"], ["Three", '["a", "b"]'], ["Four five", ""], ["six", "2"]]


def test_r_writes_spaces_and_quotes(read):
    table = read('"site" "note"\n"1" "north bank" "wet, cold"\n"2" "south bank" "dry, warm"\n', ".txt")
    assert rows(table)[1:] == [["1", "north bank", "wet, cold"], ["2", "south bank", "dry, warm"]]


def test_r_writes_spaces_without_quotes(read):
    table = read("site kind colour mass\nnorth gull red 2.5\nsouth tern blue 3.5\n", ".txt")
    assert table.numbers("mass").tolist() == [2.5, 3.5]


def test_padding_with_the_other_separator_makes_neither_rows_nor_columns(read):
    table = read("a;b;;,,\n1,5;x;;\n2,5;y;;,\n;;;,,\n")
    assert rows(table) == [["a", "b"], ["1,5", "x"], ["2,5", "y"]]
    assert rows(read("a,b;;\n1,x;\n2,y\n;;\n")) == [["a", "b"], ["1", "x"], ["2", "y"]]


RECORDS = [{"mass": 1.5, "kind": "gull"}, {"mass": 2.5, "kind": "tern"}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"version": 1, "data": RECORDS},
        {"mass": [1.5, 2.5], "kind": ["gull", "tern"]},
        {"mass": {"0": 1.5, "1": 2.5}, "kind": {"1": "tern", "0": "gull"}},
        {"columns": ["mass", "kind"], "index": [0, 1], "data": [[1.5, "gull"], [2.5, "tern"]]},
        [{"id": 7, "data": record, "annotations": []} for record in RECORDS],
        [record | {"kind": [record["kind"]]} for record in RECORDS],
    ],
)
def test_json_in_its_usual_shapes(read, document, indent):
    assert rows(read("\ufeff" + json.dumps(document, indent=indent), ".json")) == rows(read(CSV))


def test_json_that_is_no_table_is_refused_with_the_cause(read, monkeypatch):
    assert read(json.dumps(TEXTS), ".json").cells("text") == TEXTS
    assert read('{"a": ["x"]}\n{"a": []}\n', ".json", cells=FIRST_CELLS).cells("a") == ['["x"]', "[]"]
    assert rows(read('{"a.png": "owl", "b.png": "fox"}', ".json"))[1:] == [["a.png", "owl"], ["b.png", "fox"]]
    coco = json.dumps({"images": RECORDS, "annotations": RECORDS})
    for text, cause in ((coco, "COCO"), ("[1, 2]", "Entry 1"), ('[{"a": 1},', "not valid"), ("[]", "empty")):
        with pytest.raises(WorkbenchError, match=cause):
            read(text, ".json")
    monkeypatch.setattr(records, "MAX_JSON_BYTES", 10)
    with pytest.raises(WorkbenchError, match="limit for JSON"):
        read(json.dumps(RECORDS), ".json")


PACKINGS = [
    (gzip.compress, ".csv.gz"),
    (gzip.compress, ".csv"),
    (bz2.compress, ".csv.bz2"),
    (lzma.compress, ".csv.xz"),
    (lambda content: zipped(birds_csv=content, _DS=b"x"), ".zip"),
]


@pytest.mark.parametrize(("pack", "suffix"), PACKINGS)
def test_a_packed_table_is_the_same_table_up_to_the_limit(read, monkeypatch, pack, suffix):
    assert rows(read(pack(CSV), suffix)) == rows(read(CSV))
    with pytest.raises(WorkbenchError, match="damaged"):
        read(pack(CSV)[:-12], suffix)
    monkeypatch.setattr(opening, "MAX_UNPACKED_BYTES", len(CSV) - 1)
    with pytest.raises(WorkbenchError, match="the limit"):
        read(pack(CSV), suffix)


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        (zipped(a_png=b"1", b_png=b"2"), ".zip", "Unpack it first"),
        (zipped(content_xml=b"1"), ".odt", "word processor"),
        (zipped(a_npy=b"1"), ".npz", "NumPy"),
        (gzip.compress(b"X\n", mtime=0), ".rds", "R data"),
        (gzip.compress(b"x" * 600, mtime=0), ".tar.gz", "tar archive"),
        (b"SQLite format 3\0", ".csv", "database"),
        (b"mass\n1\n", ".sav", "SPSS"),
    ],
)
def test_what_is_not_read_is_refused_by_its_name(read, content, suffix, cause):
    with pytest.raises(WorkbenchError, match=cause):
        read(content, suffix)


@pytest.mark.parametrize("kind", ["sav", "zsav", "dta"])
def test_statistics_files_keep_their_labels_dates_and_gaps(tmp_path, monkeypatch, kind):
    pandas = pytest.importorskip("pandas")
    import pyreadstat

    from workbench.data.tables.formats import records

    gap = None if kind == "dta" else -9
    frame = pandas.DataFrame(
        {"sex": [1, 2, 1], "joy": [1, 3, 5], "mass": [1.25, gap, 3], "who": ["é", "", "c"]}
    )
    frame["day"] = [date(2024, 3, day) for day in (1, 2, 3)]
    about = {
        "column_labels": {"joy": "How happy?"},
        "variable_value_labels": {"sex": {1: "male", 2: "female"}, "joy": {1: "not", 5: "very"}},
    }
    path = tmp_path / f"étude.{kind}"
    if kind == "dta":
        pyreadstat.write_dta(frame, path, **about)
    else:
        pyreadstat.write_sav(frame, path, compress=kind == "zsav", missing_ranges={"mass": [-9]}, **about)
    monkeypatch.setattr(records, "_CELLS_AT_ONCE", 10)
    table = read_table(path)
    assert rows(table)[1:] == [
        ["male", "1", "1.25", "é", "2024-03-01"],
        ["female", "3", "", "", "2024-03-02"],
        ["male", "5", "3", "c", "2024-03-03"],
    ]
    assert table.column("joy").description == "How happy?"


QUALTRICS = [
    ["StartDate", "ResponseId", "Q1"],
    ["Start Date", "Response ID", "Welcome.\n\nHow happy, in all?"],
    ['{"ImportId":"startDate"}', '{"ImportId":"_recordId"}', '{"ImportId":"QID1"}'],
    ["2025-03-01 10:00:00", "R_1", "4"],
    ["2025-03-02 10:00:00", "R_2", "5"],
]


def test_qualtrics_wording_describes_its_column(read, workbook):
    text = "\n".join(",".join('"' + cell.replace('"', '""') + '"' for cell in row) for row in QUALTRICS)
    sheet = read_table(workbook(Sheet0=QUALTRICS[:2] + QUALTRICS[3:]))
    for table in (read(text), read(text, header=1), read(text, roles={"Q1": "category"}), sheet):
        assert rows(table) == [QUALTRICS[0], *QUALTRICS[3:]]
        assert [column.description for column in table.columns] == ["", "", "Welcome. How happy, in all?"]


def test_survey_monkey_names_each_part_of_a_question(read):
    table = read(
        "Respondent ID,Collector ID,Age?,Which pets?,,Why?\n,,Response,Cat,Dog,Open-Ended Response\n"
        "11,5,30,Cat,,Soft\n12,5,41,,Dog,Loyal\n"
    )
    assert rows(table)[0][2:] == ["Age?", "Which pets? - Cat", "Which pets? - Dog", "Why?"]
    assert table.cells("Respondent ID") == ["11", "12"]


@pytest.mark.parametrize("types", ["c\td\n\tclass", "continuous\tdiscrete\n\t"])
def test_orange_types_are_no_records(read, types):
    assert rows(read(f"mass\tkind\n{types}\n1.5\tgull\n2.5\ttern\n", ".tab")) == rows(read(CSV))


def test_letter_codes_are_not_taken_for_orange_types(read):
    assert read("cap\tstalk\nc\ts\nm\tw\nc\td\n", ".tab", header=1).row_count == 3


@pytest.mark.parametrize("name", ["PMID", "ImageNumber", "ObjectNumber", "_task_hash"])
def test_other_tools_numbers_are_ids(read_column, name):
    assert read_column([31, 7, 7, 90], name).column(name).role is Role.ID


def test_an_assumed_encoding_is_shown_on_a_cell(read):
    content = "n,text\n1,plain\n2,Der Kessel ging früh kaputt\n".encode("mac_roman")
    assert 'früh kaputt (--encoding "mac-roman")' in read(content).warnings[0]
    assert read(content, encoding="mac_roman").cell(1, "text") == "Der Kessel ging früh kaputt"
