"""One class's items, references as RIS, and the flow diagram."""

import json
from xml.etree import ElementTree

import pytest
import rispy
from PIL import Image

from tests.made_data import read_rows
from tests.made_references import LAYOUTS, study, write_export
from workbench import Project, WorkbenchError
from workbench.core.errors import Cancelled
from workbench.data.tables import read_table


def review(folder, *files, **options):
    return Project.create(folder / "r.wbp", list(files), ["keep", "drop"], features="tfidf", **options)


def boxes(project, folder, **options):
    project.export(folder / "flow.csv", "prisma", **options)
    return {row["of_which"] or row["box"]: int(row["count"]) for row in read_rows(folder / "flow.csv")}


def test_only_one_class_is_exported(project, species, tmp_path):
    labeled, out = project.items[:12], tmp_path / "out.csv"
    for item in labeled:
        project.label(item, species[item])
    terns = [item for item in labeled if species[item] == "tern"]
    assert project.export(out, class_name="tern") == len(terns)
    assert [row["id"] for row in read_rows(out)] == terns
    project.export(out, class_name="tern", with_table=True)
    assert [(row["ring"], row["species"]) for row in read_rows(out)] == [(item, "tern") for item in terns]
    project.export(out, "crowd-kit", class_name="tern")
    assert [row["task"] for row in read_rows(out)] == terns
    assert project.export(tmp_path / "tasks.json", class_name="tern") == len(terns)
    assert len(json.loads((tmp_path / "tasks.json").read_text())) == len(terns)

    project.export(out, whole_pool=True)
    expected = [row for row in read_rows(out) if row["final_class"] == "tern"]
    project.export(out, whole_pool=True, class_name="tern")
    assert read_rows(out) == expected and len(expected) > len(terns)

    project.add_question("age", ["young", "old"]).label(project.items[:20], "old")
    project.export(out, class_name="tern")
    assert [row["id"] for row in read_rows(out)] == terns and all(
        "old" in row.values() for row in read_rows(out)
    )
    for bad, words in (
        ({"class_name": "auk"}, "auk"),
        ({"class_name": "tern", "format": "counts"}, "all classes"),
    ):
        with pytest.raises(WorkbenchError, match=words):
            project.export(out, **bad)
    with pytest.raises(WorkbenchError, match="no references"):
        project.export(tmp_path / "birds.ris")


def test_a_disagreement_about_the_class_is_told(project, tmp_path, caplog):
    project.label("0001", "tern", 0.6)
    with Project.open(project.path, annotator="ben") as ben:
        ben.label("0001", "gull")
    assert project.export(tmp_path / "out.csv", class_name="tern") == 0
    assert "disagree whether they are “tern”: 1" in caplog.text


def test_ris_comes_back_as_it_went_in(tmp_path):
    record = (
        "TY  - CHAP\nT1  - Gulls of the {n}th café\nA1  - Oak, A.\nA1  - Öz, B.\n"
        "N2  - We looked at {n} gulls\nT2 - weighted, for long.\nKW  - gull\nsea\nKW  - shore\nZZ  - odd\n"
        "UR  - https://example.org/{n}\nER  - \n"
    )
    (source := tmp_path / "in.ris").write_text("".join(record.format(n=n) for n in range(3)), "utf-8")
    with review(tmp_path, source) as project:
        project.label(project.items[:2], "keep")
        project.label(project.items[2], "drop")
        assert project.export(tmp_path / "out.ris", class_name="keep") == 2
        project.export(tmp_path / "all.ris")
    assert rispy.load(tmp_path / "out.ris", encoding="utf-8") == rispy.load(source, encoding="utf-8")[:2]
    assert [each["label"] for each in rispy.load(tmp_path / "all.ris", encoding="utf-8")] == [
        "keep",
        "keep",
        "drop",
    ]


def test_every_layout_gives_the_same_reference(tmp_path):
    files = [write_export(tmp_path, layout, [n, n + 20]) for n, layout in enumerate(LAYOUTS)]
    with review(tmp_path, *files) as project:
        project.label(project.items[::2], "keep")
        project.export(tmp_path / "out.ris", class_name="keep")
    records = dict(zip(LAYOUTS, rispy.load(tmp_path / "out.ris", encoding="utf-8"), strict=True))
    for n, (layout, record) in enumerate(records.items()):
        same = [
            name
            for name in ("title", "year", "volume", "doi", "abstract")
            if layout != "PubMed" or name != "abstract"
        ]
        assert [record[name] for name in same] == [study(n)[name] for name in same]
        assert (record["start_page"], record["end_page"], record["number"]) == ("45", "52", "3")
        assert [name[:3] for name in record["authors"]] == ["Oak", "Elm"] and "Seabirds" in record.values()
    assert "Cited by: 7" in records["Scopus"]["notes"]


def test_missing_data_is_a_reason_to_exclude_and_no_missing_report(tmp_path):
    missing = ["Not retrieved", "Full-text unavailable", "exclude: no full text", "PDF could not be obtained"]
    reasons = ["Outcome data not available", "results unavailable", "not available in English"]
    with review(tmp_path, write_export(tmp_path, "RIS", range(12))) as project:
        project.label(project.items, "keep")
        texts = project.add_question("text", ["keep", *missing, *reasons], when=("class", "keep"))
        for item, name in zip(project.items, [*missing, *reasons], strict=False):
            texts.label(item, name)
        found = boxes(project, tmp_path)
    assert (found["Reports not retrieved"], found["Reports excluded"]) == (4, 3)
    assert [found[name] for name in reasons] == [1, 1, 1]


def test_the_flow_tells_what_is_unfinished_and_is_drawn(tmp_path, caplog):
    files = write_export(tmp_path, "RIS", range(12)), write_export(tmp_path, "Scopus", range(9, 20))
    with review(tmp_path, *files) as project:
        copies = {item for work in project.duplicates() for item in work[1:]}
        works = [item for item in project.items if item not in copies]
        project.label(works[:6], "keep")
        project.label(works[6:15], "drop")
        project.mark_unusable(works[15])
        texts = project.add_question("text", ["keep", "$5 <trial>$"], when=("class", "keep"))
        texts.label(works[:2], "keep")
        texts.label(works[2], "$5 <trial>$")
        texts.mark_unusable(works[3])
        assert boxes(project, tmp_path) == {
            "Records identified": 23, "RIS": 12, "Scopus": 11, "Duplicate records removed": 3,
            "Records after duplicates were removed": 20, "Records not yet screened": 4,
            "Records screened": 16, "Records excluded": 10, "drop": 9, "Marked as unusable": 1,
            "Reports sought for retrieval": 6, "Reports not retrieved": 1, "Reports not yet assessed": 2,
            "Reports assessed for eligibility": 3, "Reports excluded": 1, "$5 <trial>$": 1,
            "Studies included in review": 2,
        }  # fmt: skip
        assert "provisional: screening is not finished; full texts await" in caplog.text
        for ending in ("svg", "pdf", "png", "tif"):
            project.export(tmp_path / f"flow.{ending}", "prisma")
        with pytest.raises(WorkbenchError, match="never replaces"):
            project.export(tmp_path / "flow.png", "prisma")
        with pytest.raises(WorkbenchError, match=r"End the name in \.svg"):
            project.export(tmp_path / "flow.jpg", "prisma")
    words = " ".join(ElementTree.parse(tmp_path / "flow.svg").getroot().itertext())
    assert all(each in words for each in ("$5 <trial>$ (n = 1)", "Records screened (n = 16)", "provisional"))
    assert (tmp_path / "flow.pdf").read_bytes().startswith(b"%PDF")
    with Image.open(tmp_path / "flow.png") as picture:
        assert picture.width > 4000


def unfinished(project, folder):
    """What the diagram's note gives as its reasons to be provisional."""
    project.export(folder / "flow.svg", "prisma")
    words = " ".join(" ".join(ElementTree.parse(folder / "flow.svg").getroot().itertext()).split())
    return words.partition("These numbers are provisional: ")[2].partition(".")[0]


def test_the_flow_is_provisional_until_both_reviewers_have_finished_every_stage(tmp_path):
    with review(tmp_path, write_export(tmp_path, "RIS", range(4)), annotator="ana") as ana:
        ana.add_question("reason", ["old", "small"], when=("class", "drop"))
        ana.add_question("text", ["keep", "no control", "no data", "maybe"], when=("class", "keep"))
        ana.split_work(["ana", "ben"], 1, copies=False)
        *kept, dropped = ana.items

    def after(who, question, items, name):
        with Project.open(tmp_path / "r.wbp", annotator=who) as project:
            project.question(question).label(items, name)
            return unfinished(project, tmp_path)

    assert after("ana", "class", kept, "keep").startswith("screening is not finished")
    assert after("ana", "class", dropped, "drop") == (
        "records await a second reviewer; reasons to exclude records await a decision; "
        "full texts await a decision"
    )
    after("ben", "class", kept, "keep")
    after("ben", "class", dropped, "drop")
    assert after("ana", "reason", dropped, "old").startswith("reasons to exclude records await a second")
    assert after("ben", "reason", dropped, "small").startswith("reasons to exclude records await a ruling")
    assert after("ben", "reason", dropped, "old") == "full texts await a decision"
    assert after("ana", "text", kept, "keep") == "full texts await a second reviewer"
    assert after("ben", "text", kept, "keep") == ""
    after("ana", "text", kept[0], "maybe")
    assert after("ben", "text", kept[0], "maybe") == "full texts await a decision"
    after("ana", "text", kept[0], "no control")
    assert after("ben", "text", kept[0], "no data") == "full texts await a ruling"
    with Project.open(tmp_path / "r.wbp", annotator="ana") as ana:
        found = boxes(ana, tmp_path)
        assert (found["Reports excluded"], found["Reason in dispute"]) == (1, 1)
        ana.question("text").rule(kept[0], "no data")
        assert unfinished(ana, tmp_path) == "" and boxes(ana, tmp_path)["no data"] == 1


def test_the_flows_numbers_are_written_as_a_workbook(tmp_path):
    with review(tmp_path, write_export(tmp_path, "RIS", range(4))) as project:
        project.label(project.items[0], "keep")
        project.export(tmp_path / "flow.xlsx", "prisma")
        assert read_table(tmp_path / "flow.xlsx").cells("box")[0] == "Records identified"


@pytest.mark.parametrize("name", ["ris", "prisma"])
def test_a_cancelled_export_writes_nothing(tmp_path, name):
    def cancel(task, done, total):
        if task == "Exporting":
            raise Cancelled

    with review(tmp_path, write_export(tmp_path, "RIS", range(4)), progress=cancel) as project:
        project.label(project.items[0], "keep")
        with pytest.raises(Cancelled):
            project.export(tmp_path / "out", name)
    assert not list(tmp_path.glob("*out*"))


def test_the_included_class_is_never_guessed_from_its_place(tmp_path):
    with Project.create(
        tmp_path / "r.wbp", write_export(tmp_path, "RIS", range(4)), ["a", "b"], features="tfidf"
    ) as project:
        project.label(project.items[0], "b")
        with pytest.raises(WorkbenchError, match="which class"):
            boxes(project, tmp_path)
        assert boxes(project, tmp_path, class_name="b")["Reports sought for retrieval"] == 1


def test_a_label_from_an_earlier_screening_does_not_pass_for_todays(tmp_path):
    records = (
        f"TY  - JOUR\nTI  - {title}\nLB  - exclude\nER  - \n" for title in ("Gulls at sea", "Terns inland")
    )
    (data := tmp_path / "again.ris").write_text("".join(records))
    with Project.create(tmp_path / "p.wbp", data, ["include", "exclude"], features="tfidf") as project:
        project.label(project.items[0], "include")
        project.export(tmp_path / "out.ris")
    first = rispy.load(tmp_path / "out.ris", encoding="utf-8")[0]
    assert (first["label"], first["notes"]) == ("include", ["Earlier label: exclude"])
