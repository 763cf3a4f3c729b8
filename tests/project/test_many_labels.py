"""Thousands of labels at once, as from an import or from Review."""

from dataclasses import replace

import numpy as np
import pytest

from tests.made_data import BIRDS, write_rows
from workbench import Project
from workbench.estimators import AutoClassifier
from workbench.log.classes import ClassList
from workbench.log.label_log import LabelLog
from workbench.log.tally import Tally
from workbench.storage.store import Store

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


@pytest.mark.parametrize("seed", range(4))
def test_items_with_like_histories_are_tallied_as_each_would_be_alone(project, seed):
    random, items = np.random.default_rng(seed), np.array(project.items)
    for step in range(14):
        some, name = items[random.integers(60) :][: random.integers(1, 30)].tolist(), random.choice(BIRDS)
        match random.integers(7):
            case 0:
                project.skip(some)
            case 1:
                project.clear(some)
            case 2:
                project.undo()
            case 3:
                project.label(project.next_query().item, name, 0.7)
            case _:
                project.label(some, name, 1 - step / 50)
    store = Store.read(project.path).contents()
    log, records = (
        LabelLog(store.events, ClassList(store.classes)),
        {each.number: each for each in store.items},
    )
    whole = Tally.of(log, records)
    gone = {number: replace(each, position=None) for number, each in records.items()}
    for number, record in records.items():
        alone = Tally.of(log, gone | {number: record})
        for name in ("labels", "replies"):
            table = getattr(whole, name)
            np.testing.assert_equal(vars(table[table.rows == record.position]), vars(getattr(alone, name)))
    in_order = [records[number].position for number in log.labeled]
    assert whole.training_set.rows.tolist() == in_order


@pytest.mark.parametrize("stage", range(3))
def test_a_change_to_many_items_that_is_cancelled_leaves_nothing(project, stage):
    def progress(task, done, total):
        if task == "Saving the answers" and done == stage:
            raise KeyboardInterrupt

    with Project.open(project.path, progress=progress) as opened:
        with pytest.raises(KeyboardInterrupt):
            opened.label(opened.items, "gull")
        opened.label(opened.items[5], "tern")
        assert [label.class_name for label in opened.labels()] == ["tern"]
    assert [label.item for label in project.labels()] == [project.items[5]]
