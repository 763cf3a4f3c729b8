"""Classes under parents, and answers that stop at one."""

import csv
import shutil

import numpy as np
import pytest
from scipy.special import softmax

from workbench import Project, WorkbenchError, load_model
from workbench.core.settings import Settings
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet

LEAVES = ["gull", "tern", "fox"]
CENTRES = np.array([[0, 0], [4, 0], [2, 6]])


@pytest.fixture
def made(tmp_path):
    """A project with gull and tern under bird, and each item's true class."""
    random = np.random.default_rng(0)
    truth = random.integers(3, size=300)
    points = CENTRES[truth] + random.normal(size=(300, 2)) * 0.6
    rows = "".join(f"i{n},{x:.3f},{y:.3f}\n" for n, (x, y) in enumerate(points))
    (tmp_path / "data.csv").write_text("id,x,y\n" + rows)
    with Project.create(
        tmp_path / "p.wbp", tmp_path / "data.csv", LEAVES, id_column="id", annotator="Ann"
    ) as p:
        for name in ("gull", "tern"):
            p.edit_class(name, parent="bird")
        yield p, {f"i{n}": LEAVES[index] for n, index in enumerate(truth)}


def of(truth, name):
    return [item for item, own in truth.items() if own == name]


def hedged(truth):
    """Every fifth bird is only "bird"."""
    return {i: "bird" if own != "fox" and int(i[1:]) % 5 == 0 else own for i, own in truth.items()}


def work(project, answers):
    for _ in range(400):
        if project.goal_status().reached or (query := project.next_query()) is None:
            break
        project.label(query.item, answers[query.item])
    return project.goal_status()


def parents(project):
    return {each.name: each.parent for each in project.class_info()}


def test_a_tree_is_built_stored_and_taken_apart(made):
    project, _ = made
    project.edit_class("bird", parent="animal")
    with Project.open(project.path) as again:
        assert list(parents(again).items()) == [
            ("animal", None),
            ("bird", "animal"),
            ("gull", "bird"),
            ("tern", "bird"),
            ("fox", None),
        ]
    assert project.classes == LEAVES
    for name, parent in [("animal", "gull"), ("bird", "bird")]:
        with pytest.raises(WorkbenchError, match="under itself"):
            project.edit_class(name, parent=parent)
    with pytest.raises(WorkbenchError, match="is a parent"):
        project.merge_classes("bird", "gull")
    project.remove_class("bird")
    project.edit_class("tern", parent=None)
    assert parents(project) == {"animal": None, "gull": "animal", "tern": None, "fox": None}
    project.add_question("mood", ["joy", "pride", "fear"], kind="tags")
    with pytest.raises(WorkbenchError, match="Tags cannot"):
        project.question("mood").edit_class("joy", parent="glad")


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc"])
def test_the_model_learns_from_a_parent_without_taking_its_classes_for_equal(made, strategy):
    project, truth = made
    project.strategy = strategy
    for name in LEAVES:
        project.label(of(truth, name)[:3], name)
    project.label(of(truth, "gull")[3:40] + of(truth, "tern")[3:40], "bird")
    found = project.predict()
    assert found.classes == LEAVES
    is_gull = np.array([truth[item] == "gull" for item in found.items])
    assert found.probability_of("gull")[is_gull].mean() > 0.8
    assert np.allclose(found.probability_of("bird"), 1 - found.probability_of("fox"))
    assert max(each.doubt for each in project.doubts() if each.class_name == "bird") < 0.5


def test_parents_alone_teach_what_is_no_fox(made):
    project, truth = made
    project.label(of(truth, "fox")[:5], "fox")
    project.label(of(truth, "gull")[:5] + of(truth, "tern")[:5], "bird")
    found = project.predict()
    is_bird = np.array([truth[item] != "fox" for item in found.items])
    assert np.mean((found.probability_of("bird") > 0.5) == is_bird) > 0.97


def test_counts_add_up_and_say_what_a_child_leaves_out(made, tmp_path):
    project, truth = made
    answers = hedged(truth)
    project.set_goal("count", margin=0.06)
    status, shares = work(project, answers), project.shares()
    assert status.reached and "true share may be higher" in status.text
    bird = shares["bird"]
    assert bird.estimate == pytest.approx(shares["gull"].estimate + shares["tern"].estimate + bird.stops_here)
    assert bird.estimate + shares["fox"].estimate == pytest.approx(1)
    assert shares["gull"].stops_above == bird.stops_here > 0
    assert bird.low <= 1 - len(of(truth, "fox")) / 300 <= bird.high
    assert bird.high - bird.low < shares["gull"].high - shares["gull"].low
    project.edit_class("bird", parent="animal")  # grouping costs no draw
    assert project.shares()["bird"].stops_above == 0
    assert project.shares()["animal"].estimate == pytest.approx(bird.estimate)
    for item, name in answers.items():
        project.label(item, name, 0.9) if project.status(item) == "open" else None
    exact = project.shares()
    assert exact["gull"].counts == (len(of(answers, "gull")),) * 3
    assert exact["bird"].counts == (300 - len(of(answers, "fox")),) * 3
    assert project.shares(of="probability")["gull"].stops_above == pytest.approx(
        sum(each.probability for each in project.labels() if each.class_name == "bird") / 300
    )


def test_label_everything_counts_a_parent_as_another_label(made, tmp_path):
    project, truth = made
    project.set_goal("finish", error=0.2)
    project.label(of(answers := hedged(truth), "bird")[0], "bird")
    status = work(project, answers)
    assert status.reached and "stops at a parent" in status.text
    project.export(tmp_path / "all.csv", whole_pool=True)
    rows = list(csv.DictReader((tmp_path / "all.csv").open(encoding="utf-8-sig")))
    assert np.mean([row["final_class"] != answers[row["id"]] for row in rows]) <= 0.2
    broad = next(row for row in rows if row["final_class"] == "bird")
    assert [float(broad[name]) for name in ("final_probability", "final_p_gull")] == [1, 0.5]


def test_finding_a_parent_counts_its_classes_and_finding_a_child_waits_for_exact_answers(made):
    project, truth = made
    project.set_goal("find", class_name="bird")
    status = work(project, answers := hedged(truth))
    birds = [each for each in project.labels() if each.class_name != "fox"]
    assert status.reached and len(status.finds.found_at) == len(birds)
    project.set_goal("find", class_name="gull")
    status = work(project, answers)
    assert not status.reached
    assert [(each.kind, set(each.items)) for each in status.obstacles] == [
        ("broad", set(of(answers, "bird")))
    ]
    for item in of(answers, "bird"):
        project.rule(item, truth[item])
    assert project.goal_status().reached


def test_a_parent_and_its_child_do_not_conflict(made):
    project, _ = made
    said = {"i1": ("bird", "gull", "bird"), "i2": ("bird", "gull", "tern"), "i3": ("bird", "fox", "bird")}
    for place, name in enumerate(["Ann", "Bob", "Cy"]):
        with Project.open(project.path, annotator=name) as own:
            for item, names in said.items():
                own.label(item, names[place])
    labels = {each.item: each for each in project.labels()}
    assert (labels["i1"].class_name, labels["i1"].probability) == ("gull", 1)
    assert labels["i3"].class_name == "bird"
    assert sorted(project.disagreements()) == ["i2", "i3"]
    assert project.agreement().disputed_items == 2


def test_an_answer_is_outdated_when_a_class_leaves_its_parent(made, tmp_path):
    project, _ = made

    def sources():
        project.export(tmp_path / "all.csv", whole_pool=True)
        rows = csv.DictReader((tmp_path / "all.csv").open(encoding="utf-8-sig"))
        return [row["final_source"] for row in rows][:3]

    for item, name in [("i0", "bird"), ("i1", "gull"), ("i2", "fox")]:
        project.label(item, name)
    project.add_class("skua", parent="bird")
    assert sources() == ["answered", "outdated", "answered"]
    project.edit_class("tern", parent="")
    assert sources()[0] == "outdated"
    project.label("i0", "bird")
    assert sources()[0] == "answered"


def test_a_follow_up_comes_after_any_class_under_its_parent(made):
    project, _ = made
    age = project.add_question("age", ["young", "old"], when=("class", "bird"))
    for item, name in [("i0", "bird"), ("i1", "gull"), ("i2", "fox")]:
        project.label(item, name)
    age.label(["i0", "i1"], "old")
    with pytest.raises(WorkbenchError, match="“bird”"):
        age.label("i2", "old")


def test_a_merge_brings_the_tree(made, tmp_path):
    project, _ = made
    shutil.copy(project.path, tmp_path / "copy.wbp")
    with Project.open(tmp_path / "copy.wbp", annotator="Bob") as copy:
        copy.edit_class("fox", parent="mammal")
        copy.label("i0", "mammal")
    Project.merge(tmp_path / "both.wbp", [project.path, tmp_path / "copy.wbp"])
    with Project.open(tmp_path / "both.wbp") as both:
        assert parents(both)["fox"] == "mammal"
        assert [each.class_name for each in both.labels()] == ["mammal"]


def test_answers_that_stop_at_a_parent_leave_and_come_back(made, tmp_path):
    project, truth = made
    project.set_goal("count")
    for _ in range(25):
        item = project.next_query().item
        project.label(item, hedged(truth)[item], 0.8)
    given = {each.item: (each.class_name, pytest.approx(each.distribution)) for each in project.labels()}
    assert project.review(class_name="bird") and project.history(item)
    names = {"numpy": "a.npz", "huggingface": "hub", "card": "a.html", "counts": "c.csv", "draws": "d.csv"}
    for kind, name in (names | {"crowd-kit": "k.csv"}).items():
        project.export(tmp_path / name, kind)
    for name in ("a.csv", "a.json"):
        project.export(tmp_path / name)
        with Project.create(tmp_path / f"{name}.wbp", tmp_path / "data.csv", LEAVES, id_column="id") as other:
            for leaf in ("gull", "tern"):
                other.edit_class(leaf, parent="bird")
            other.import_labels(tmp_path / name)
            assert {each.item: (each.class_name, each.distribution) for each in other.labels()} == given
    project.export(tmp_path / "m.wbm", "model", exact_model=True)
    assert load_model(tmp_path / "m.wbm").parents == {"bird": ["gull", "tern"]}


def test_an_audit_freezes_classes_beyond_the_first_256(made, tmp_path):
    _, truth = made
    names = [f"unused {number}" for number in range(1997)] + LEAVES
    with Project.create(tmp_path / "many.wbp", tmp_path / "data.csv", names, id_column="id") as project:
        with pytest.raises(WorkbenchError, match="at most 2,000"):
            project.add_class("one more")
        for name in LEAVES:
            project.label(of(truth, name), name)  # in bulk, so they are audited
        project.set_goal("finish", error=0.2)
        assert work(project, truth).reached
    with Project.open(tmp_path / "many.wbp") as again:
        assert "remaining 2" in again.goal_status().text


def test_unused_classes_are_worked_out_as_one_with_the_same_result():
    random = np.random.default_rng(0)
    features, rows = random.normal(size=(200, 4)), np.arange(40)
    labels = TrainingSet.of(300, rows, 7 * random.integers(5, size=40), random.uniform(0.6, 1, 40))
    model = Learner(features, 300, Settings(), 0).fit(labels)
    classifier = model.classifier()
    scores = classifier.scores
    assert scores.shortened[0].weights.shape[1] == 7
    plain = scores.kernel(scores.views(features / classifier.unit), scores.basis) @ scores.weights
    expected = softmax(classifier.sharpness * plain, axis=1)
    assert np.allclose(model.probabilities(features), expected)
    assert np.allclose(model.pool_probabilities(np.arange(200)), expected)
