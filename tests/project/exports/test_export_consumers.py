"""Each format is loaded by the program that it is meant for. Those come with the group `consumers`."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pyarrow import parquet

from tests.made_data import BIRDS, bird_rows, write_rows
from tests.project.conftest import ODD_CLASSES, ODD_IDS, ODD_NOTE
from workbench import Project

GIVEN = [ODD_CLASSES[number % 3] for number in range(len(ODD_IDS))]


@pytest.fixture
def load_dataset(monkeypatch, tmp_path):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return lambda *names, **options: datasets.load_dataset(*names, cache_dir=str(tmp_path / "hf"), **options)


def test_pandas_reads_every_table_alike(odd, tmp_path):
    pandas = pytest.importorskip("pandas")
    text = {"dtype": {"id": str}, "keep_default_na": False, "na_values": [""]}
    readers = {
        "csv": lambda path: pandas.read_csv(path, **text),
        "xlsx": lambda path: pandas.read_excel(path, engine="openpyxl", **text),
        "jsonl": lambda path: pandas.read_json(path, lines=True, dtype={"id": str}),
        "parquet": pandas.read_parquet,
    }
    for suffix, read in readers.items():
        odd.export(tmp_path / f"out.{suffix}", whole_pool=True, with_table=True)
        frame = read(tmp_path / f"out.{suffix}")
        assert suffix == "csv" or (list(frame["id"]), list(frame["class"][:12])) == (odd.items, GIVEN)
        assert list(frame["wing"]) == [float(row["wing"]) for row in bird_rows(16)]
        np.testing.assert_allclose(frame["probability"], [0.7] * 12 + [np.nan] * 4)
        np.testing.assert_allclose(frame.filter(like="predicted_p_"), odd.predict().probabilities, atol=1e-6)


def test_a_workbook_holds_text_and_no_formula(odd, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    odd.note(ODD_IDS[1], "<r><t>x</t></r>")
    odd.export(tmp_path / "out.xlsx", with_notes=True)
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    columns = {top.value: [cell.value for cell in cells] for top, *cells in zip(header, *rows, strict=True)}
    assert (columns["id"], columns["class"]) == (ODD_IDS, GIVEN)
    assert columns["note"][:2] == [ODD_NOTE, "<r><t>x</t></r>"]
    assert not any(cell.data_type == "f" for row in [header, *rows] for cell in row)


def test_parquet_columns_are_typed_even_when_empty(odd, tmp_path):
    odd.export(tmp_path / "out.parquet")
    table = parquet.read_table(tmp_path / "out.parquet")
    assert table["id"].to_pylist() == ODD_IDS
    assert [str(table[name].type) for name in ("seconds", "strategy", "answers")] == [
        "double",
        "string",
        "int64",
    ]


def test_numpy_needs_no_pickle(odd, tmp_path):
    odd.export(tmp_path / "out.npz", whole_pool=True)
    with np.load(tmp_path / "out.npz", allow_pickle=False) as archive:
        arrays = dict(archive)
    assert arrays["id"].tolist() == odd.items and arrays["classes"].tolist() == ODD_CLASSES
    assert arrays["class_index"].tolist() == [0, 1, 2] * 4 + [-1] * 4
    np.testing.assert_allclose(arrays["distribution"][1], [0.05, 0.7, 0.25])
    np.testing.assert_allclose(arrays["predicted_distribution"], odd.predict().probabilities, atol=1e-6)


@pytest.mark.parametrize("whole_pool", [False, True])
def test_datasets_loads_the_image_folder(photos, load_dataset, tmp_path, whole_pool):
    photos.export(tmp_path / "hub", "huggingface", whole_pool=whole_pool)
    for loaded in (
        load_dataset(str(tmp_path / "hub")),
        load_dataset("imagefolder", data_dir=tmp_path / "hub"),
    ):
        assert list(loaded) == ["train"] and len(loaded["train"]) == (8 if whole_pool else 3)
        record = next(record for record in loaded["train"] if record["id"] == "test/2.png")
        assert (record["class"], record["probability"]) == ("blue", 0.6)
        with Image.open(tmp_path / "photos/test/2.png") as original:
            np.testing.assert_array_equal(record["image"], original)
    assert load_dataset(str(tmp_path / "hub"))["train"].features["label"].names == list(photos.classes)


def test_datasets_loads_a_table(odd, load_dataset, tmp_path):
    odd.export(tmp_path / "hub", "huggingface")
    train = load_dataset(str(tmp_path / "hub"))["train"]
    assert (list(train["id"]), list(train["class"])) == (ODD_IDS, GIVEN)
    assert train[0]["wing"] == float(bird_rows()[0]["wing"]) and "species" not in train.column_names
    assert "<b>" not in (tmp_path / "hub/README.md").read_text("utf-8")


def test_datasets_keeps_ids_that_look_like_dates(load_dataset, tmp_path):
    days = [f"2024-01-{day:02d}" for day in range(1, 7)]
    data = write_rows(
        tmp_path / "d.csv", [row | {"ring": day} for row, day in zip(bird_rows(6), days, strict=True)]
    )
    with Project.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring", strategy="fsal") as made:
        made.label(days, "gull")
        made.export(tmp_path / "hub", "huggingface")
    assert list(load_dataset(str(tmp_path / "hub"))["train"]["id"]) == days


@pytest.mark.parametrize("kind", ["odd", "photos"])
def test_label_studio_accepts_the_tasks_under_their_configuration(request, tmp_path, kind):
    interface = pytest.importorskip("label_studio_sdk.label_interface")
    converter = pytest.importorskip("label_studio_sdk.converter")
    project = request.getfixturevalue(kind)
    project.export(tmp_path / "tasks.json", whole_pool=True)
    configuration = (tmp_path / "tasks.label-config.xml").read_text("utf-8")
    labeling = interface.LabelInterface(configuration)
    labeling.validate()
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    assert len(tasks) == len(project.items)
    for task in tasks:
        assert labeling.validate_task({"data": task["data"]})
        assert labeling.validate_prediction(task["predictions"][0])
        assert all(labeling.validate_annotation(annotation) for annotation in task["annotations"])

    # Label Studio numbers the tasks as it takes them in.
    (tmp_path / "numbered.json").write_text(json.dumps([t | {"id": n} for n, t in enumerate(tasks, 1)]))
    converter.Converter(configuration, None, download_resources=False).convert_to_json_min(
        str(tmp_path / "numbered.json"), str(tmp_path / "flat"), is_dir=False
    )
    flat = json.loads((tmp_path / "flat/result.json").read_text("utf-8"))
    given = {label.item: label.class_name for label in project.labels()}
    assert {task["item"]: task["class"] for task in flat if "class" in task} == given


def test_crowd_kit_aggregates_the_answers(project, tmp_path):
    pandas, aggregation = pytest.importorskip("pandas"), pytest.importorskip("crowdkit.aggregation")
    copies = [shutil.copy(project.path, tmp_path / f"{name}.wbp") for name in ("ben", "cy")]
    project.label(["0001", "0002"], "gull")
    for copy, second in zip(copies, ("gull", "skua"), strict=True):
        with Project.open(copy, annotator=copy.stem) as theirs:
            theirs.label("0001", "tern")
            theirs.label("0002", second)
    project.merge_from(copies)
    assert project.export(tmp_path / "answers.csv", "crowd-kit") == 6
    answers = pandas.read_csv(tmp_path / "answers.csv", dtype={"task": str})
    assert aggregation.MajorityVote().fit_predict(answers).to_dict() == {"0001": "tern", "0002": "gull"}


@pytest.mark.parametrize(("licence", "known_as"), [("CC BY-SA 4.0", "cc-by-sa-4.0"), ("Ask: us", "other")])
def test_the_hub_reads_avif_images_the_title_and_the_licence(load_dataset, tmp_path, licence, known_as):
    from huggingface_hub import DatasetCard

    (tmp_path / "photos").mkdir()
    for name in ("red", "blue"):
        Image.new("RGB", (16, 16), name).save(tmp_path / f"photos/{name}.avif")
    with Project.create(
        tmp_path / "a.wbp", tmp_path / "photos", ["red", "blue"], features="classical"
    ) as made:
        made.label("red.avif", "red")
        made.describe(title='Reds: "all" of them', licence=licence)
        made.export(tmp_path / "hub", "huggingface")
    (record,) = load_dataset(str(tmp_path / "hub"))["train"]
    np.testing.assert_allclose(record["image"].getpixel((8, 8)), (255, 0, 0), atol=4)
    about = DatasetCard.load(tmp_path / "hub/README.md").data
    assert (about.pretty_name, about.license) == ('Reds: "all" of them', known_as)
