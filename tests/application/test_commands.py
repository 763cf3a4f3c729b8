"""What freezing can break: whatever is loaded late or by name. The source gives the right results."""

import json
from importlib import metadata

import numpy as np
import pytest

from tests.application.every_format import TABLES, write_pictures, write_tables
from tests.made_data import read_rows, review_rows, write_images, write_rows
from tests.made_references import write_export
from workbench import Project
from workbench.cli import main
from workbench.core.installation import libraries, licence_files, version
from workbench.data.features.registry import IMAGE, TEXT, extractors_for
from workbench.io.exports import FORMATS


def from_source(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    assert ended.value.code == 0


def labeled(data, items, **options):
    """Making a project computes no features, so whoever exports from it has to."""
    with Project.create(data.with_suffix(".wbp"), data, ["red", "blue"], **options) as project:
        assert len(project.items) == items
        project.label(project.items[0:8:2], "red", 0.9)
        project.label(project.items[1:8:2], "blue", 0.8)
        return project.path


def assert_predicts_alike(application, project):
    ours, theirs = project.with_name("source.csv"), project.with_name("application.csv")
    application.run("export", project, theirs, "--whole-pool", "--predictions", "--download")
    from_source("export", project, ours, "--whole-pool", "--predictions")
    found, wanted = (
        [
            [float(cell) for name, cell in row.items() if name.startswith("pred") and cell[:1].isdigit()]
            for row in rows
        ]
        for rows in map(read_rows, (theirs, ours))
    )
    assert np.ptp(wanted, axis=0).max() > 0.01
    np.testing.assert_allclose(found, wanted, atol=1e-3)


@pytest.fixture(scope="module")
def tables(executable, tmp_path_factory):
    write_tables(folder := tmp_path_factory.mktemp("tables"))
    return folder


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read(application, tables, name, capsys):
    from_source("inspect", tables / name, "--json")
    found = json.loads(application.run("inspect", tables / name, "--json"))
    assert found == json.loads(capsys.readouterr().out) and found["items"] == 12


def test_every_kind_of_image_is_decoded(application, tmp_path):
    names = write_pictures(tmp_path / "pictures")
    found = json.loads(application.run("inspect", tmp_path / "pictures", "--json"))
    assert found["items"] == len(names)
    assert_predicts_alike(application, labeled(tmp_path / "pictures", len(names), features="classical"))


@pytest.mark.parametrize("name", extractors_for(IMAGE))
def test_an_image_extractor_runs(application, tmp_path, name):
    write_images(tmp_path / "squares", 10)
    assert_predicts_alike(application, labeled(tmp_path / "squares", 10, features=name))


@pytest.mark.parametrize("name", extractors_for(TEXT))
def test_a_text_extractor_runs(application, tmp_path, name):
    count = 2500 if name == "tfidf" else 30  # enough to be done in a child process
    rows = [{"text": row["text"]} for row in review_rows(count)]
    assert_predicts_alike(
        application, labeled(write_rows(tmp_path / "texts.csv", rows), count, features=name)
    )


def test_a_model_is_downloaded(application, tmp_path):
    data = write_rows(tmp_path / "texts.csv", [{"text": f"{row['text']} again"} for row in review_rows(20)])
    project, hub = labeled(data, 20, features="minilm"), tmp_path / "hub"
    application.run(
        "export", project, tmp_path / "a.csv", "--predictions", "--download", HF_HUB_CACHE=str(hub)
    )
    assert list(hub.rglob("*.onnx"))


@pytest.mark.parametrize("name", ["out.ris", "out.svg", "out.pdf", "out.png", "out.tif"])
def test_references_and_their_flow_diagram_are_written(application, tmp_path, name):
    data = write_export(tmp_path, "RIS", range(4))
    with Project.create(tmp_path / "r.wbp", data, ["include", "exclude"], features="tfidf") as project:
        project.label(project.items[0], "include")
    application.run("export", project.path, tmp_path / name, "--format", "ris" if "ris" in name else "prisma")
    assert (tmp_path / name).stat().st_size


@pytest.mark.parametrize("name", [name for name, entry in FORMATS.items() if entry.needs in ("", "images")])
def test_an_export_is_written(application, tmp_path, name):
    write_images(tmp_path / "squares", 24)
    project = labeled(tmp_path / "squares", 24, features="classical", goal="count")
    with Project.open(project) as counting:  # the counts and the draws need random answers
        for step in range(12):
            counting.label(counting.next_query().item, counting.classes[step % 2])
    folders = ours, theirs = tmp_path / "source", tmp_path / "application"
    for folder, run in ((ours, from_source), (theirs, application.run)):
        folder.mkdir()
        run("export", project, folder / f"out{FORMATS[name].suffix}", "--format", name)
    wanted, found = (
        {file.relative_to(folder): file.stat().st_size for file in folder.rglob("*") if file.is_file()}
        for folder in folders
    )
    assert found and found == pytest.approx(wanted, rel=0.01)  # some hold the time of writing
    if name == "model":
        application.run("predict", theirs / "out.wbm", tmp_path / "squares", tmp_path / "new.csv")
        assert len(read_rows(tmp_path / "new.csv")) == 24


def test_every_strategy_runs_and_is_compiled_once(application, birds, tmp_path):
    command = ["simulate", birds, "--truth", "species", "--budget", 12, "--repeats", 2]
    outs = [tmp_path / f"curves.{suffix}" for suffix in ("csv", "png", "svg", "html")]
    application.run(*command, "--jobs", 2, *(f"--out={out}" for out in outs))
    from_source(*command, "--jobs", 1, "--out", tmp_path / "source.csv")
    assert read_rows(outs[0]) == read_rows(tmp_path / "source.csv") and all(
        out.stat().st_size for out in outs
    )

    def compiled():
        return {file: file.stat().st_mtime_ns for file in application.home.rglob("*.nbc")}

    before = compiled()
    application.run(*command, folder=tmp_path)
    assert before and compiled() == before


def test_it_carries_its_version_and_licences_and_no_encoder(application):
    assert version() in application.run("--version")
    beside = application.executable.parent
    inside = beside / "_internal" if (beside / "_internal").is_dir() else beside.parent / "Frameworks"
    carried = {each.name: licence_files(each) for each in metadata.distributions(path=[str(inside)])}
    for library in libraries():
        if library.name in carried:
            assert len(carried[library.name]) == len(licence_files(library)), library.name
    assert {"numpy", "pyarrow", "onnxruntime", "scikit-learn"} <= set(carried)
    assert "PYTHON SOFTWARE FOUNDATION" in next(inside.glob("LICENSE*.txt")).read_text("utf-8")
    assert 0 < max(file.stat().st_size for file in inside.rglob("libx265*")) < 500_000
