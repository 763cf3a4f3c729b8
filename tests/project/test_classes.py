import pytest

from tests.made_data import answer_queries
from workbench import Project, WorkbenchError


def classes_of(project):
    return [label.class_name for label in project.labels()]


@pytest.fixture
def labeled(project):
    project.label("0000", "gull", 0.6, others={"tern": 0.3})
    project.label("0001", "tern", 0.8)
    project.label("0002", "skua", 1.0)
    return project


def test_a_renamed_class_keeps_its_labels_and_its_answer_key(labeled, species):
    labeled.edit_class("gull", rename="herring gull", colour="#112233", guideline="Pink legs.")
    with Project.open(labeled.path) as reopened:
        assert classes_of(reopened) == ["herring gull", "tern", "skua"]
        answer_queries(reopened, species, 20)
        assert reopened.true_accuracy() > 0.9


def test_merging_adds_up_the_probabilities(labeled):
    labeled.merge_classes("tern", "gull")
    assert labeled.classes == ["gull", "skua"] and classes_of(labeled) == ["gull", "gull", "skua"]
    assert labeled.labels()[0].distribution == pytest.approx({"gull": 0.9, "skua": 0.1})
    assert labeled.predict().probabilities.shape == (90, 2)


def test_an_added_class_is_learned(labeled):
    labeled.predict()
    labeled.add_class("puffin")
    labeled.label("0003", "puffin")
    assert labeled.predict().probabilities.shape == (90, 4)
    assert sum(labeled.labels()[0].distribution.values()) == pytest.approx(1)


def test_removing_a_class_loses_no_label(labeled):
    with pytest.raises(WorkbenchError, match="has labels"):
        labeled.remove_class("skua")
    labeled.remove_class("skua", set_aside=True)
    assert classes_of(labeled) == ["gull", "tern"] and labeled.status("0002") == "open"
    labeled.add_class("Skua")
    assert classes_of(labeled) == ["gull", "tern", "Skua"]


def test_two_classes_must_remain(labeled):
    labeled.merge_classes("skua", "tern")
    with pytest.raises(WorkbenchError, match="two classes"):
        labeled.merge_classes("tern", "gull")
    with pytest.raises(WorkbenchError, match="already a class"):
        labeled.edit_class("tern", rename="GULL")
    assert labeled.classes == ["gull", "tern"]
