"""A project takes several files of different layouts, and each item remembers its source."""

import csv

import pytest

from tests.made_data import BIRDS, bird_rows, write_images, write_rows
from tests.made_references import LAYOUTS, study, write_export
from workbench import Project, TableOptions, WorkbenchError


def review(folder, data, **options):
    return Project.create(folder / "p.wbp", data, ["in", "out"], features="tfidf", **options)


def exported(project, **options):
    project.export(out := project.path.with_name("out.csv"), **options)
    with out.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("first", ["RIS", "PubMed"])
def test_every_export_gives_the_same_fields(tmp_path, first):
    layouts = sorted(LAYOUTS, key=lambda layout: layout != first)
    files = [write_export(tmp_path, each, range(4 * at, 4 * at + 4)) for at, each in enumerate(layouts)]
    review(tmp_path, files).close()
    with Project.open(tmp_path / "p.wbp") as project:
        assert not project.data_changes
        assert [each.layout for each in project.sources] == [each.split()[0] for each in layouts]
        rows = exported(project, with_table=True)
        for n, row in enumerate(rows):
            wanted = study(n) | ({"abstract": ""} if layouts[n // 4] == "PubMed" else {})
            assert [name[:3] for name in row["authors"].split("; ")] == ["Oak", "Elm"]
            assert {name: row[name] for name in wanted} == wanted | {"authors": row["authors"]}
        assert len(rows) == 36
        assert ("SN", "1234-5678") in project.original(str(4 * layouts.index("RIS") + 1))
        assert ("Cited by", "7") in project.original(str(4 * layouts.index("Scopus") + 1))
        with pytest.raises(WorkbenchError, match="none to take back"):
            project.undo_add_data()


def test_an_export_alone_is_references_too_and_keeps_its_own_id(tmp_path):
    with review(tmp_path, write_export(tmp_path, "Zotero", range(12)), id_column="Key") as project:
        project.label(["AB0", "AB5"], "in")
        project.label(["AB1", "AB2"], "out")
        assert not project.review("journalArticle")
        assert len(project.predict(write_export(tmp_path, "Zotero", range(20, 23), "more")).items) == 3


def test_a_source_is_searched_counted_and_exported_but_is_no_feature(tmp_path):
    rows = bird_rows(60)
    files = [write_rows(tmp_path / "north.csv", rows[:40]), write_rows(tmp_path / "south.csv", rows[40:])]
    found = []
    for name, data in {"parts": files, "whole": write_rows(tmp_path / "all.csv", rows)}.items():
        with Project.create(tmp_path / f"{name}.wbp", data, BIRDS, ignore="species") as project:
            for n in range(0, 60, 4):
                project.label(str(n + 1), rows[n]["species"])
            found.append(project.predict().probabilities)
    assert found[0] == pytest.approx(found[1])
    with Project.open(tmp_path / "parts.wbp") as project:
        assert [each.item for each in project.review("source = south.csv")] == project.items[40:]
        assert [row["source"] for row in exported(project)] == ["north.csv"] * 10 + ["south.csv"] * 5
        for n, row in enumerate(rows):
            project.label(str(n + 1), row["species"])
        sizes = {name: each[BIRDS[0]].items for name, each in project.shares(by="source").items()}
        assert sizes == {"north.csv": 40, "south.csv": 20}


def test_records_that_another_source_holds_are_counted(tmp_path):
    spans = {"a": range(10), "b": range(30), "c": range(5, 9)}
    files = [write_export(tmp_path, "RIS", numbers, name) for name, numbers in spans.items()]
    with review(tmp_path, files[0]) as project:
        project.add_data(files[1:])
    with Project.open(project.path) as project:
        assert [(each.records, each.repeats) for each in project.sources] == [(10, 0), (30, 10), (4, 4)]
        assert len(project.predict().items) == 30
        assert project.undo_add_data().removed == 20 and len(project.sources) == 1


def test_columns_are_mapped_by_hand_and_stay_so(tmp_path):
    rows = bird_rows(40)
    first = write_rows(tmp_path / "a.csv", rows[:30])
    renamed = [{{"mass": "weight"}.get(name, name): cell for name, cell in r.items()} for r in rows[30:]]
    second = write_rows(tmp_path / "b.csv", renamed)
    with pytest.raises(WorkbenchError, match=r"lacks the columns mass\. Say which"):
        Project.create(tmp_path / "p.wbp", [first, second], BIRDS)
    with pytest.raises(WorkbenchError, match=r'no column "wieght"\. Did you mean "weight"'):
        Project.create(tmp_path / "p.wbp", [first, second], BIRDS, table=[None, mapped(mass="wieght")])
    Project.create(tmp_path / "p.wbp", [first, second], BIRDS, table=[None, mapped(mass="weight")]).close()
    with Project.open(tmp_path / "p.wbp") as project:
        assert project.sources[1].columns == {"mass": "weight"} and not project.data_changes
        assert [row["mass"] for row in exported(project, with_table=True)] == [row["mass"] for row in rows]


def mapped(**columns):
    return TableOptions(columns=columns)


def test_a_presets_mapping_can_be_corrected(tmp_path):
    files = [write_export(tmp_path, "RIS", range(3)), write_export(tmp_path, "Scopus", range(3, 6))]
    with review(tmp_path, files, table=mapped(journal="Source")) as project:
        assert [row["journal"] for row in exported(project, with_table=True)][2:4] == ["Seabirds", "Scopus"]


def test_several_folders_keep_their_names(tmp_path):
    folders = [write_images(tmp_path / name, 4, seed=seed) for seed, name in enumerate(("east", "west"))]
    with pytest.raises(WorkbenchError, match="overlaps"):
        Project.create(tmp_path / "p.wbp", [folders[0], folders[0] / "red"], BIRDS, features="classical")
    with Project.create(tmp_path / "p.wbp", folders, BIRDS, features="classical") as project:
        assert [item.partition("/")[0] for item in project.items] == ["east"] * 4 + ["west"] * 4
        assert len(project.review("source = west")) == 4
