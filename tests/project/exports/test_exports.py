import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from pyarrow import parquet

from tests.made_data import BIRDS, answer_queries, bird_rows, read_rows, write_rows
from tests.project.conftest import ODD_CLASSES
from tests.rehearsals import saved_state
from workbench import Project, WorkbenchError
from workbench.core.errors import Cancelled
from workbench.core.progress import no_progress
from workbench.core.spreadsheet_text import as_pasted, guarded
from workbench.io import exports
from workbench.io.exports import FORMATS, ExportPlan, label_studio, writers
from workbench.io.exports.sheet import BOOLEAN, NUMBER, TEXT, WHOLE, Sheet, columns_of
from workbench.session.linking import open_workspace

FOR_ANY_DATA = [name for name, entry in FORMATS.items() if not entry.needs]
TABLES = ["csv", "xlsx", "jsonl", "parquet"]
IMPORTABLE = [
    *((name, {}) for name in [*TABLES, "numpy", "label-studio", "crowd-kit"]),
    *((name, {"whole_pool": True}) for name in [*TABLES, "numpy", "label-studio"]),
    *((name, {"with_table": True}) for name in TABLES),
]


def said(project):
    answers = project.answers()
    return {
        (a.item, a.annotator): (a.class_name, *(round(p, 9) for p in a.distribution.values()))
        for a in answers
    }


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def workspace(odd):
    opened = open_workspace(odd.path, None, no_progress)
    yield opened
    opened.store.close()


@pytest.mark.parametrize(("name", "options"), IMPORTABLE)
def test_an_export_imports_again_exactly(odd, odd_data, tmp_path, name, options):
    out = tmp_path / f"out{FORMATS[name].suffix}"
    odd.export(out, name, **options)
    with Project.create(tmp_path / "b.wbp", odd_data, ODD_CLASSES, id_column="ring") as second:
        assert not second.import_labels(out).unknown_items
        assert said(second) == said(odd)
    assert odd.import_labels(out).imported == 0


def test_the_default_columns(tmp_path):
    data = write_rows(tmp_path / "two.csv", bird_rows(30, BIRDS[:2]))
    with Project.create(tmp_path / "p.wbp", data, BIRDS[:2], annotator="ana", ignore=["species"]) as made:
        made.label("5", "gull", 0.8, seconds=2.5)
        made.label("2", "tern", 0.7)
        made.skip("3")
        assert made.export(tmp_path / "out.csv") == 2
    first, second = read_rows(tmp_path / "out.csv")
    assert list(first.values())[:7] == ["5", "gull", "0.8", "0.8", "0.2", "0.2", ""]
    assert list(first)[:7] == [
        *("id", "class", "probability", "p_gull", "p_tern", "fractional_score", "sampling_probability")
    ]
    assert (first["reason"], first["annotator"], first["seconds"]) == ("manual", "ana", "2.5")
    assert second["fractional_score"] == "0.7" and "predicted_class" not in first


def test_the_whole_pool_keeps_people_and_model_apart(project, species, tmp_path):
    asked = {query.item for query in answer_queries(project, species, 20)}
    wrong, skipped = sorted(set(species) - asked)[:2]
    unlikely = BIRDS[project.predict().probabilities[int(wrong)].argmin()]
    project.label(wrong, unlikely, 0.05)
    project.skip(skipped)
    assert project.export(tmp_path / "all.csv", whole_pool=True) == 90
    rows = {row["id"]: row for row in read_rows(tmp_path / "all.csv")}
    assert list(rows) == project.items
    assert {item for item, row in rows.items() if row["class"]} == asked | {wrong}
    assert rows[wrong]["class"] == unlikely != rows[wrong]["predicted_class"]
    assert rows[skipped]["status"] == "skipped"
    predicted = [[float(row[f"predicted_p_{name}"]) for name in BIRDS] for row in rows.values()]
    np.testing.assert_allclose(predicted, project.predict().probabilities, atol=1e-6)


def test_duplicates_are_marked_and_do_not_come_back_as_answers(tmp_path):
    rows = bird_rows(6)
    data = write_rows(tmp_path / "twice.csv", rows + [row | {"ring": "1" + row["ring"]} for row in rows])
    with Project.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring") as made:
        made.label("10001", "tern", 0.9)
        for name in ("all.csv", "all.npz"):
            made.export(tmp_path / name, whole_pool=True)
            assert made.import_labels(tmp_path / name).imported == 0
    marked = [
        (r["id"], r["status"], r["duplicate_of"]) for r in read_rows(tmp_path / "all.csv") if r["class"]
    ]
    assert marked == [("0001", "duplicate", "10001"), ("10001", "labeled", "")]


def test_the_own_table_joins_one_to_one_whatever_its_columns_are_called(tmp_path):
    rows = [row | {"Class": "old", "id": "x", "mass": f"-{row['mass']}"} for row in bird_rows(12)]
    data = write_rows(tmp_path / "own.csv", rows)
    for turn, prefix in enumerate(["workbench_", "workbench2_"]):
        out = tmp_path / f"joined{turn}.csv"
        with Project.create(tmp_path / f"{turn}.wbp", data, BIRDS) as made:
            made.label("4", BIRDS[turn], 0.9)
            made.export(out, with_table=True)
            made.undo()
            made.import_labels(out)
            assert [(label.item, label.class_name) for label in made.labels()] == [("4", BIRDS[turn])]
        joined = read_rows(out)
        assert [{name: row[name] for name in rows[0]} for row in joined] == rows
        assert [row[f"{prefix}class"] for row in joined] == [""] * 3 + [BIRDS[turn]] + [""] * 8
        data = out


def test_decimal_commas_become_points_and_a_stray_word_stays(tmp_path):
    lines = [f"{n},5;{'broken' if n == 3 else n * 7}" for n in range(40)]
    (tmp_path / "own.csv").write_text("\n".join(["level;count", *lines]))
    with Project.create(tmp_path / "p.wbp", tmp_path / "own.csv", BIRDS) as made:
        made.export(tmp_path / "out.csv", with_table=True)
    row = read_rows(tmp_path / "out.csv")[3]
    assert (row["level"], row["count"]) == ("3.5", "broken")


@pytest.mark.parametrize("name", [name for name in FOR_ANY_DATA if name != "model"])
@pytest.mark.parametrize("options", [{}, {"whole_pool": True, "with_table": True}])
def test_a_preview_needs_no_model(workspace, name, options):
    header, rows = exports.preview(workspace, ExportPlan(name, **options), None, 3)
    assert len(rows) == 3 and all(len(row) == len(header) for row in rows)
    assert name in ("card", "counts", "codebook") or "=1+1" in rows[0]


@pytest.mark.parametrize("name", [*TABLES, "numpy", "crowd-kit", "card"])
def test_labels_are_exported_without_the_data_or_a_model(odd, odd_data, tmp_path, name):
    odd_data.unlink()
    workspace = open_workspace(odd.path, None, no_progress)
    assert exports.export(workspace, ExportPlan(name), tmp_path / "out", pytest.fail) == 12
    workspace.close()


@pytest.mark.parametrize("name", [*TABLES, "numpy", "crowd-kit", "label-studio", "card"])
def test_a_project_without_labels_exports_no_rows(project, tmp_path, name):
    assert project.export(tmp_path / "out", name) == 0


@pytest.mark.parametrize("name", FOR_ANY_DATA)
def test_a_cancelled_export_leaves_the_earlier_one(odd, tmp_path, name):
    def cancel(task, done, total):
        if task in ("Exporting", "Drawing the plots"):
            raise Cancelled

    odd.export(tmp_path / "out", name)
    odd.label("a", "NA")
    before = everything_in(tmp_path)
    with Project.open(odd.path, progress=cancel) as again, pytest.raises(Cancelled):
        again.export(tmp_path / "out", name)
    assert everything_in(tmp_path) == before


def test_projects_and_data_are_never_replaced(tmp_path, birds):
    key = write_rows(tmp_path / "key.csv", [{"ring": "0000", "class": "gull"}])
    more, vectors = write_rows(tmp_path / "more.csv", bird_rows(3)), tmp_path / "vectors.npy"
    np.save(vectors, np.eye(90))
    options = {"id_column": "ring", "answer_key": key, "embeddings": vectors}
    with Project.create(tmp_path / "p.wbp", birds, BIRDS, **options) as made:
        made.label("0000", "gull")
        other = shutil.copy(made.path, tmp_path / "other.csv")
        os.link(birds, tmp_path / "hard.csv")
        before = everything_in(tmp_path)
        names = ["hard.csv", "p.wbp-journal"]
        for out in [made.path, birds, key, vectors, other, *(tmp_path / name for name in names)]:
            with pytest.raises(WorkbenchError, match="never replaces"):
                made.export(out, "csv")
        with pytest.raises(WorkbenchError, match="never replaces"):
            made.export_prediction(more, more)
        with pytest.raises(WorkbenchError, match="holds the project"):
            made.export(tmp_path, "huggingface")
    assert everything_in(tmp_path) == before


def test_images_are_never_replaced_or_added_to(photos, tmp_path):
    folder = tmp_path / "photos"
    os.link(folder / "red/0.png", tmp_path / "hard.csv")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("Mine.")
    before = everything_in(tmp_path)
    for out, name in [
        *((out, "csv") for out in (folder / "red/0.png", tmp_path / "hard.csv")),
        *((out, "huggingface") for out in (folder, folder / "hub", tmp_path / "mine")),
    ]:
        with pytest.raises(WorkbenchError):
            photos.export(out, name)
    assert everything_in(tmp_path) == before


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target, target.is_dir())
    if not path.is_symlink():
        pytest.skip("Windows makes symbolic links only with a privilege, and Wine 10 makes none")
    return path


def test_data_is_not_replaced_through_a_symbolic_link(project, birds, tmp_path):
    outs = [link(tmp_path / "soft.csv", birds), link(tmp_path / "here", tmp_path) / birds.name]
    before = everything_in(tmp_path)
    for out in outs:
        with pytest.raises(WorkbenchError, match="never replaces"):
            project.export(out, "csv")
    assert everything_in(tmp_path) == before


def test_images_are_not_added_to_through_a_symbolic_link(photos, tmp_path):
    door = link(tmp_path / "door", tmp_path / "photos")
    before = everything_in(tmp_path)
    with pytest.raises(WorkbenchError, match="among the project's images"):
        photos.export(door / "hub", "huggingface")
    assert everything_in(tmp_path) == before


def test_a_folder_export_replaces_only_an_earlier_one(photos, tmp_path):
    out = tmp_path / "hub"
    assert photos.export(out, "huggingface", whole_pool=True) == 8
    assert photos.export(out, "huggingface") == len(list(out.rglob("*.png"))) == 3
    with (out / "README.md").open("a") as card:
        card.write("CC BY 4.0")
    with pytest.raises(WorkbenchError, match="not just an earlier export"):
        photos.export(out, "huggingface")


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("out.docx", {}, "names no format"),
        ("out.pdf", {}, "PRISMA flow diagram.*--format prisma"),
        ("out.pdf", {"format": "csv"}, "End the name in .csv.*PRISMA flow diagram"),
        ("out.csv", {"format": "yaml"}, "no format 'yaml'"),
        ("out.npz", {"with_table": True}, "with table"),
        ("nowhere/out.csv", {}, "folder exists"),
        ("nowhere/out.xlsx", {}, "folder exists"),
        ("nowhere/out", {"format": "hf"}, "folder above"),
    ],
)
def test_an_impossible_export_says_why(odd, tmp_path, out, options, message):
    with pytest.raises(WorkbenchError, match=message):
        odd.export(tmp_path / out, **options)


def test_the_card_stands_alone_and_keeps_text_as_text(project, species, tmp_path):
    answer_queries(project, species, 45)
    project.edit_class("gull", rename="<b>x</b>", guideline="<script>1</script>")
    project.export(tmp_path / "card.html")
    page, accuracy = (tmp_path / "card.html").read_text("utf-8"), project.accuracy()
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>" not in page and "<script" not in page
    assert (
        f"{accuracy.estimate:.0%} of the unlabeled items" in page
        and f"rests on {accuracy.checks} items" in page
    )
    assert "FSAL (Peng" in page and "(p_min)" in page and "EAPC" not in page
    assert page.count("<img") == page.count('src="data:image/svg') == 5
    assert "http" not in page and str(tmp_path) not in page


def test_text_files_are_spelled_as_python_spells_them(tmp_path):
    random, types = np.random.default_rng(0), {"=text": TEXT, 'a,"é': NUMBER, "n": WHOLE, "b": BOOLEAN}
    marks = [*"-+=@'1.,e% \t\r\n\"\\aé\xa0\x7f٣😀"]
    numbers = [None, 0.0, -0.0, 1.0, 1e-4, 1e16]
    numbers += [round(random.normal(), n % 18) * 10.0 ** int(random.integers(-12, 20)) for n in range(20_000)]
    rows = [
        ["".join(random.choice(marks, n % 6)) if n % 7 else None, x, n - 9, (True, False, None)[n % 3]]
        for n, x in enumerate(numbers)
    ]
    types |= {"rare": TEXT, "rarer": NUMBER, "never": TEXT}
    for n, row in enumerate(rows):
        row += [None if n % 20 else row[0], None if n % 30 else row[1], None]
    records = [dict(zip(types, row, strict=True)) for row in rows]
    sheet, wanted = Sheet(len(rows), lambda which: columns_of(records[which], types)), io.StringIO()
    csv.writer(wanted).writerows([guarded(c) if type(c) is str else c for c in row] for row in [types, *rows])
    writers.write_csv(sheet, tmp_path / "out", no_progress)
    assert (tmp_path / "out").read_bytes().split(b"\n") == wanted.getvalue().encode().split(b"\n")
    writers.write_json_lines(sheet, tmp_path / "out", no_progress)
    assert (tmp_path / "out").read_text().splitlines() == [json.dumps(record) for record in records]


@pytest.mark.parametrize("name", ["csv", "jsonl", "label-studio"])
def test_the_size_of_a_batch_changes_nothing(odd, tmp_path, monkeypatch, name):
    options = {"with_table": name != "label-studio", "whole_pool": name == "label-studio"}
    odd.export(tmp_path / "whole", name, **options)
    monkeypatch.setattr(Sheet.batches, "__defaults__", (70,))
    monkeypatch.setattr(label_studio, "_BLOCK", 3)
    odd.export(tmp_path / "parts", name, **options)
    decimals = re.compile(r"(?<=\.\d{3})\d+")  # the model's last digits may depend on the batch
    assert len({decimals.sub("", (tmp_path / file).read_text("utf-8")) for file in ("whole", "parts")}) == 1


def test_dates_stay_dates_in_a_workbook_unless_it_would_change_them(tmp_path):
    rows = [
        {
            "mass": n * 1.5,
            "day": f"{n}.03.2024" if n != 14 else "",
            "moment": f"2024-03-{n} 10:30:{n}.250",
            "zoned": f"2024-03-{n}T10:30:00+02:00",
            "old": f"18{n}-03-01",
            "clock": f"10:{n}",
        }
        for n in range(13, 30)
    ]
    with Project.create(tmp_path / "p.wbp", write_rows(tmp_path / "t.csv", rows), BIRDS) as made:
        made.label("3", "gull")
        made.export(tmp_path / "out.xlsx", with_table=True)
        made.undo()
        made.import_labels(tmp_path / "out.xlsx")
        assert [label.item for label in made.labels()] == ["3"]
    _, first, second, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert first[1:3] == (datetime(2024, 3, 13), datetime(2024, 3, 13, 10, 30, 13, 250_000))
    assert first[3:6] == ("2024-03-13T10:30:00+02:00", "1813-03-01", "10:13") and second[1] is None


def test_a_tie_adds_its_column_after_all_others(project, tmp_path):
    with Project.open(project.path, annotator="ben") as ben:
        ben.label("0000", "gull", 0.8)
    project.label("0000", "tern", 0.8)
    for options in ({}, {"whole_pool": True}, {"with_table": True, "predictions": True}):
        project.export(tmp_path / "out.csv", **options)
        assert list(read_rows(tmp_path / "out.csv")[0])[-1] == "tied_with"
    project.export(tmp_path / "hub", "huggingface")
    assert parquet.read_schema(tmp_path / "hub/train/data.parquet").names[-1] == "tied_with"
    project.export(tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays.files[-1] == "tied_with"


def test_labels_that_the_own_table_lacks_are_counted(odd, odd_data, tmp_path, caplog):
    def warning(**options):
        return exports.export_warning(saved_state(odd), ExportPlan(**options), odd.path.with_name("out"))

    left_in = "Your whole table is in the file, with the columns that you left out: species."
    assert warning(with_table=True) == left_in
    write_rows(odd_data, read_rows(odd_data)[2:])
    odd.add_data()
    assert "are left out: 2." in warning(with_table=True) and warning(whole_pool=True) is None
    odd.export(tmp_path / "own.csv", with_table=True)
    assert caplog.messages == [warning(with_table=True)]
    command = [sys.executable, "-m", "workbench", "export", odd.path, tmp_path / "own.csv", "--with-table"]
    assert warning(with_table=True) in subprocess.run(command, capture_output=True, text=True).stderr


def test_a_table_that_is_pasted_into_a_spreadsheet_stays_text():
    assert as_pasted([["=SUM(A1)", "-0.25"], ["a\t=1+1", "b\nc"]]) == "'=SUM(A1)\t-0.25\na =1+1\tb c"
