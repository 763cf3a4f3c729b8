"""Thousands of labels at once, as from an import or from Review."""

import numpy as np
import pytest

from tests.made_data import write_rows
from workbench import Project
from workbench.estimators import AutoClassifier

CLASSES, TAUGHT = list("abcd"), 4400


@pytest.fixture(scope="module")
def islands():
    """Each class is many islands. A model that is built on one class's examples gets a quarter right."""
    random = np.random.default_rng(0)
    island = random.integers(400, size=TAUGHT + 600)
    return 3 * random.normal(size=(400, 12))[island] + random.normal(size=(len(island), 12)), island % 4


def test_labels_that_come_class_by_class_teach_as_well_as_any(islands, tmp_path):
    features, classes = islands
    data = write_rows(
        tmp_path / "data.csv", [dict(zip("opqrstuvwxyz", row, strict=True)) for row in features]
    )
    with Project.create(tmp_path / "data.wbp", data, CLASSES) as project:
        items = np.array(project.items)
        for index, name in enumerate(CLASSES):
            project.label(items[:TAUGHT][classes[:TAUGHT] == index].tolist(), name)
        predicted = project.predict().probabilities[TAUGHT:]
    assert np.mean(predicted.argmax(axis=1) == classes[TAUGHT:]) > 0.85


def test_a_classifier_learns_from_sorted_samples(islands):
    features, classes = islands
    order = np.argsort(classes[:TAUGHT])
    assert (
        AutoClassifier().fit(features[order], classes[order]).score(features[TAUGHT:], classes[TAUGHT:])
        > 0.85
    )
