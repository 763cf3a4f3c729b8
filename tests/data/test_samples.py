import csv
import re
import tomllib
import zipfile

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from workbench.api.project import Project
from workbench.core.paths import bundled
from workbench.core.settings import STRATEGIES
from workbench.data.dataset import open_dataset
from workbench.data.features.pipeline import extract, pending_downloads
from workbench.data.features.recipe import Recipe
from workbench.data.features.registry import extractor_named
from workbench.data.features.vector_cache import VectorCache
from workbench.data.images import load_rgb
from workbench.data.tables import Role, TableOptions
from workbench.session.samples import copy_sample, sample_named, samples

SAMPLES = bundled("sample_projects")


def open_sample(name, scratch):
    """The description, the dataset and each item's answer."""
    folder = SAMPLES / name
    sample = tomllib.loads((folder / "sample.toml").read_text(encoding="utf-8"))
    if (folder / "images.zip").exists():
        with zipfile.ZipFile(folder / "images.zip") as archive:
            archive.extractall(scratch)
        dataset = open_dataset(scratch / sample["data"])
        with (folder / sample["answer_key"]).open(encoding="utf-8") as file:
            answers = {row["id"]: row["class"] for row in csv.DictReader(file)}
        return sample, dataset, [answers[image] for image in dataset.names]
    roles = dict.fromkeys([sample["answer_key"], *sample.get("ignore", [])], Role.IGNORED)
    dataset = open_dataset(folder / sample["data"], TableOptions(roles=roles))
    return sample, dataset, dataset.table.cells(sample["answer_key"])


@pytest.mark.parametrize(
    ("name", "shape", "least_accuracy"),
    [
        ("fashion", (1000, 128), 0.6),
        ("emoji", (390, 128), 0.8),
        ("definitions", (600, 128), 0.8),
        ("three-clouds", (600, 2), 0.9),
        ("penguins", (342, 10), 0.9),
        ("breast-cancer", (569, 30), 0.9),
        ("two-dimensions", (600, 2), 0.85),
    ],
)
def test_a_sample_opens_offline_and_its_key_fits_its_items(name, shape, least_accuracy, tmp_path, no_models):
    sample, dataset, answers = open_sample(name, tmp_path)
    assert all(sample[key] for key in ("title", "description", "credit", "licence"))
    assert f"{len(answers):,}" in sample["description"] or not re.search(r"\d\d", sample["description"])
    assert sample["strategy"] in STRATEGIES and (SAMPLES / name / "LICENSE.txt").is_file()
    assert set(answers) == set(sample["classes"]) and dataset.warnings == ()
    assert pending_downloads([dataset], Recipe(version=1)) == []
    [features] = extract([dataset], Recipe(version=1), staged=True)
    assert features.matrix.shape == shape
    model = KNeighborsClassifier().fit(features.matrix[:200], answers[:200])
    assert model.score(features.matrix[200:], answers[200:]) > least_accuracy
    assert np.mean(np.array(answers[1:]) == answers[:-1]) < 0.6  # not sorted by class


def test_the_questions_of_two_dimensions_gather_on_the_circles_edge():
    with (SAMPLES / "two-dimensions/points.csv").open(encoding="utf-8") as file:
        points = {str(number): point for number, point in enumerate(csv.DictReader(file), 1)}
    near = {item: abs(np.hypot(float(p["x"]), float(p["y"])) - 2) < 0.25 for item, p in points.items()}
    with Project.open(copy_sample(sample_named("two-dimensions"))) as project:
        for _ in range(60):
            item = project.next_query().item
            project.label(item, points[item]["class"], float(points[item]["probability"]))
        asked = np.mean([near[label.item] for label in project.labels()])
    assert asked > 1.5 * np.mean(list(near.values()))


def test_the_shipped_vectors_are_what_the_model_gives(dinov2, tmp_path):
    _, dataset, _ = open_sample("fashion", tmp_path)
    extractor = extractor_named("dinov2", 1)
    embed = extractor.load(*extractor.weights.find())
    with np.load(SAMPLES / "fashion" / VectorCache(extractor).bundle) as shipped:
        [vector] = shipped["vectors"][shipped["keys"] == dataset.images.fingerprints[500]]
    fresh = embed(load_rgb(dataset.image_path(500), extractor.longest_side))
    assert np.allclose(vector, fresh, atol=1e-3)


def test_the_samples_stay_small():
    assert sum(file.stat().st_size for file in SAMPLES.rglob("*") if file.is_file()) < 5_000_000


def test_a_sample_is_found_by_the_title_that_the_window_shows():
    assert all(sample_named(sample.title) == sample for sample in samples())


def test_the_sample_with_tags_learns_offline(no_models):
    with Project.open(copy_sample(sample_named("guest-comments"))) as project:
        with (SAMPLES / "guest-comments/comments.csv").open(encoding="utf-8") as file:
            topics = [row["Topics"] for row in csv.DictReader(file)]
        for item, tags in zip(project.items[:80], topics, strict=False):
            project.label(item, tags)
        assert project.question_info()[0].kind == "tags" and project.true_accuracy() > 0.7
