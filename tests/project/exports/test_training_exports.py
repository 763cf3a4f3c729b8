"""Soft targets on every row, the test split, and what a training program reads."""

import json
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet
from scipy.special import expit

from tests.made_data import read_rows, write_rows
from tests.project.exports.test_export_consumers import load_dataset  # noqa: F401
from workbench import Project, WorkbenchError

CLASSES = ["low", "high risk"]
POINTS = np.tile(np.random.default_rng(0).normal(size=(150, 3)).round(3), (2, 1))[:200]  # 50 have a duplicate
RISKS = expit(POINTS[:, 0] - POINTS[:, 1] / 2).round(3)


def made(folder, strategy="random"):
    folder.mkdir(exist_ok=True)
    data = write_rows(
        folder / "cohort.csv", [dict(zip("abc", point, strict=True)) for point in POINTS.tolist()]
    )
    return Project.create(folder / "p.wbp", data, CLASSES, strategy=strategy, annotator="ana", seed=0)


def answer(project, count, risks=RISKS):
    for _ in range(count):
        item = project.next_query().item
        risk = risks[int(item) - 1]
        project.label(item, CLASSES[int(risk > 0.5)], max(risk, 1 - risk))


def arrays(project, **options):
    project.export(out := project.path.with_name("out.npz"), whole_pool=True, **options)
    with np.load(out) as archive:
        return dict(archive)


@pytest.fixture
def cohort(tmp_path):
    with made(tmp_path) as project:
        answer(project, 45)
        yield project


@pytest.mark.parametrize("goal", ["model", "finish", "count"])
def test_every_row_has_the_person_s_distribution_or_its_prediction(tmp_path, goal):
    with made(tmp_path, "auto") as project:
        project.set_goal(goal)
        answer(project, 50)
        found = arrays(project)
    final, is_model = found["final_distribution"], found["final_source"] == "model"
    assert final[~is_model, 1] == pytest.approx(RISKS[~is_model])
    assert np.abs(final[is_model, 1] - RISKS[is_model]).mean() < 0.01
    assert np.array_equal(final.argmax(axis=1)[is_model], found["final_class_index"][is_model])
    assert found["final_probability"] == pytest.approx(final.max(axis=1))
    assert np.isnan(found["final_confidence"][~is_model]).all()
    assert (
        found["final_confidence"][is_model].mean() > 0.9 > 0.8 > found["final_probability"][is_model].mean()
    )


def test_labels_in_bulk_keep_their_own_probability_and_do_not_set_the_model_s(cohort):
    open_items = [item.item for item in cohort.review(status="open")]
    for index, name in enumerate(CLASSES):
        cohort.label([item for item in open_items[:80] if (RISKS[int(item) - 1] > 0.5) == index], name)
    found = arrays(cohort)
    is_model = found["final_source"] == "model"
    assert set(found["final_probability"][found["final_source"] == "confirmed"]) == {1}
    assert np.abs(found["final_distribution"][is_model, 1] - RISKS[is_model]).mean() < 0.02


def test_no_training_row_depends_on_a_test_answer(cohort, tmp_path, caplog):
    found = arrays(cohort, test_split=True)
    test, train = found["split"] == "test", found["split"] == "train"
    assert test.sum() == 15 and set(found["reason"][test]) == {"check"}
    is_copy = (POINTS[:, None] == POINTS[test]).all(axis=2).any(axis=1)
    assert np.array_equal(train, ~is_copy) and f"neither split: {is_copy.sum() - 15}." in caplog.text
    with made(tmp_path / "other") as other:
        answer(other, 45, np.where(test, 1 - RISKS, RISKS))
        changed, unsplit = arrays(other, test_split=True), arrays(other)
    assert np.array_equal(changed["final_distribution"][train], found["final_distribution"][train])
    assert np.abs(unsplit["final_distribution"] - found["final_distribution"])[train].max() > 0.1


def test_a_split_takes_the_audit_s_draws_and_drops_the_frozen_classes(tmp_path):
    with made(tmp_path, "auto") as project:
        project.set_goal("finish")
        while not project.goal_status().reached:
            answer(project, 1)
        found = arrays(project, test_split=True)
    assert {"audit"} <= set(found["reason"][found["split"] == "test"]) <= {"audit", "check"}
    is_model = found["final_source"] == "model"
    assert np.array_equal(found["final_confidence"][is_model], found["predicted_confidence"][is_model])


def test_only_blind_random_answers_are_tested_on(cohort, tmp_path):
    first = cohort.labels()[0].item
    cohort.clear(first)
    cohort.label([first, cohort.review(status="open")[0].item], "low")
    assert arrays(cohort, test_split=True)["split"][int(first) - 1] == "train"
    with made(tmp_path / "other") as other, pytest.raises(WorkbenchError, match="drawn at random"):
        for item in other.items[:30]:
            other.label(item, "low")
        other.export(tmp_path / "out.csv", test_split=True)


def test_the_features_are_the_same_in_every_format(cohort, tmp_path):
    expected = arrays(cohort, with_features=True)["features"]
    assert np.abs(np.corrcoef(expected.T, POINTS.T)[:3, 3:]).max(axis=0) == pytest.approx(1, abs=0.02)
    for ending in ("csv", "jsonl", "parquet", "xlsx"):
        cohort.export(tmp_path / f"out.{ending}", whole_pool=True, with_features=True)
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    for found in (
        [[float(row[f"feature_{n}"]) for n in (1, 2, 3)] for row in read_rows(tmp_path / "out.csv")],
        [json.loads(line)["features"] for line in lines],
        parquet.read_table(tmp_path / "out.parquet")["features"].to_pylist(),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_manual_s_training_example(cohort, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[3] / "docs/reference/recipes.md").read_text("utf-8")
    code, _ = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    cohort.export(tmp_path / "labels.npz", whole_pool=True, test_split=True, with_features=True)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert len(code.splitlines()) <= 10 and float(capsys.readouterr().out.split()[-1]) < 0.03


def test_datasets_reads_splits_class_labels_and_soft_labels(cohort, load_dataset, tmp_path):  # noqa: F811
    options = {"test_split": True, "with_features": True}
    count = cohort.export(tmp_path / "hub", "huggingface", whole_pool=True, **options)
    loaded, found = load_dataset(str(tmp_path / "hub")), arrays(cohort, **options)
    assert count == sum(loaded.num_rows.values())
    for split in ("train", "test"):
        rows, part = found["split"] == split, loaded[split]
        assert part.features["label"].names == CLASSES
        assert list(part["label"]) == found["final_class_index"][rows].tolist()
        assert list(part["soft_label"]) == found["final_distribution"][rows].tolist()
        assert list(part["features"]) == found["features"][rows].tolist()
    assert "fitted again without those answers" in (tmp_path / "hub/README.md").read_text("utf-8")


@pytest.mark.parametrize("kind", ["cohort", "odd", "photos"])
def test_mlcroissant_validates_the_metadata_and_reads_the_records(request, tmp_path, kind):
    mlcroissant, project = pytest.importorskip("mlcroissant"), request.getfixturevalue(kind)
    project.describe(title='A "title", with spaces', licence="CC BY 4.0", source="Ours")
    count = project.export(tmp_path / "hub", "huggingface", whole_pool=True, test_split=kind == "cohort")
    dataset = mlcroissant.Dataset(tmp_path / "hub/croissant.json")
    assert not dataset.metadata.issues.errors
    records = [(s.id, record) for s in dataset.metadata.record_sets for record in dataset.records(s.id)]
    assert len(records) == count
    for split, record in records:
        assert np.argmax(record[f"{split}/soft_label"]) == record[f"{split}/label"]


def test_the_card_has_a_reliability_plot_only_of_judged_probabilities(cohort, tmp_path):
    cohort.export(tmp_path / "hub", "huggingface")
    assert ElementTree.parse(tmp_path / "hub/plots/reliability.svg")
    assert "in each of 45 answers" in (tmp_path / "hub/README.md").read_text("utf-8")
    with made(tmp_path / "other") as other:
        other.label(other.items[:30], "low")
        other.export(tmp_path / "card.html")
    assert "Reliability" not in (tmp_path / "card.html").read_text("utf-8")
