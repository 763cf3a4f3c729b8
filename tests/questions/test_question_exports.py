"""Exports and model files of tags, follow-ups and several questions, and importing them again."""

import html
import json
import re
import shutil

import numpy as np
import pytest

from tests.made_data import read_rows, write_images
from tests.questions.conftest import MOODS, everything
from tests.tagged import TAGS, Tagged
from workbench import Project, WorkbenchError, load_model

NONE, LATE = "none of these", "joy; pride"  # the second is one tag, added last


def filled(project):
    project.label(["r0", "r1", "r4"], "exclude", 0.9)
    project.label("r2", "include", 0.7)
    reason, mood = project.question("reason"), project.question("mood")
    reason.label("r0", "old", 0.8), reason.label("r1", "short")
    project.label("r1", "include")  # which leaves its reason stale
    mood.label("r0", {"joy": 0.9, "pride": 0.6, "fear": 0.2}), mood.label("r1", [], 0.8)
    mood.add_class(LATE)
    mood.label("r3", ["shock, awe", "C++"], 0.75), mood.label("r5", [LATE]), mood.label("r6", [])
    project.question("funny").label("r7", "yes", 0.6)
    return project


@pytest.fixture
def project(make):
    return filled(make(several=True))


def by_id(path):
    return {row["id"]: row for row in read_rows(path)}


def test_a_table_tells_apart_every_way_of_having_no_answer(project, tmp_path, caplog):
    assert project.export(tmp_path / "out.csv") == 8
    rows = by_id(tmp_path / "out.csv")
    reasons = {item: (row["reason.class"], row["reason.status"]) for item, row in rows.items()}
    assert [reasons[item] for item in ("r0", "r1", "r2", "r3", "r4")] == [
        ("old", "labeled"),
        ("", "not applicable"),
        ("", "not applicable"),
        ("", "waiting"),
        ("", "open"),
    ]
    assert rows["r1"]["reason.p_short"] == "" and "Answers that are left out" in caplog.text
    columns = "class", "p_joy", "p_fear", f"p_{LATE}", "status"
    moods = {item: [row[f"mood.{name}"] for name in columns] for item, row in rows.items()}
    assert moods["r0"] == ["joy; pride", "0.9", "0.2", "", "labeled"]
    assert moods["r6"] == [NONE, "0.0", "0.0", "0.0", "labeled"]
    assert moods["r2"] == ["", "", "", "", "open"]
    assert (rows["r2"]["class"], rows["r2"]["reason"], rows["r7"]["status"]) == ("include", "manual", "open")


def test_a_stale_answer_stays_out_while_the_data_is_away(project, tmp_path):
    from workbench.io import exports
    from workbench.session.linking import open_workspace

    project.export(tmp_path / "with.csv")
    project.close()
    (tmp_path / "texts.csv").unlink()
    workspace = open_workspace(project.path, None, lambda *_: None)
    exports.export(workspace, exports.ExportPlan(), tmp_path / "without.csv", pytest.fail)
    workspace.close()
    assert read_rows(tmp_path / "without.csv") == read_rows(tmp_path / "with.csv")


def test_one_question_is_exported_as_if_it_were_the_only_one(project, make, tmp_path):
    (alone := make()).add_class(LATE)
    alone.export(tmp_path / "alone.csv"), project.question("mood").export(tmp_path / "mood.csv")
    assert (tmp_path / "mood.csv").read_text().startswith((tmp_path / "alone.csv").read_text())
    for name, items in (("class", ["r0", "r1", "r4", "r2"]), ("reason", ["r0"])):
        project.question(name).export(tmp_path / "one.csv")
        assert list(rows := by_id(tmp_path / "one.csv")) == items and not any("." in c for c in rows["r0"])
    assert alone.import_labels(tmp_path / "mood.csv").imported == 5


def test_every_item_gets_final_answers_but_a_follow_up_only_where_it_applies(project, tmp_path):
    project.export(tmp_path / "out.csv", whole_pool=True)
    rows, predicted = by_id(tmp_path / "out.csv"), project.question("mood").predict()
    assert [item for item, row in rows.items() if row["reason.final_class"]] == ["r0", "r4"]
    assert rows["r2"]["reason.predicted_class"] == "" and rows["r0"][f"mood.final_p_{LATE}"] == ""
    written = np.array(
        [[float(row[f"mood.predicted_p_{n}"]) for n in predicted.classes] for row in rows.values()]
    )
    np.testing.assert_allclose(written, predicted.probabilities, atol=1e-6)
    for row, chances in zip(rows.values(), written, strict=True):
        assert row["mood.predicted_class"] == ("; ".join(np.array(predicted.classes)[chances >= 0.5]) or NONE)


def test_a_question_without_labels_has_no_predictions(make, tmp_path, caplog):
    (project := make(several=True)).question("funny").label(["r0", "r1"], "yes")
    project.export(tmp_path / "out.csv", whole_pool=True)
    row = by_id(tmp_path / "out.csv")["r5"]
    assert (row["final_class"], row["mood.final_class"], row["funny.final_class"]) == ("", "", "yes")
    assert "“mood”: It has no labels yet" in caplog.text
    project.export(tmp_path / "m.wbm", exact_model=True)
    assert load_model(tmp_path / "m.wbm").questions == ["funny"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("o.csv", "o.xlsx", "o.jsonl", "o.parquet", "o.npz", "o.json")),
        ("o.csv", {"format": "crowd-kit"}),
        ("o.csv", {"whole_pool": True, "with_table": True}),
        ("o.json", {"whole_pool": True}),
    ],
)
def test_an_export_comes_back_exactly_as_one_action(project, make, tmp_path, name, options):
    project.export(tmp_path / name, **options)
    report = project.import_labels(tmp_path / name)
    assert (report.imported, report.unchanged, report.left_out) == (0, 11, "")
    (other := make(several=True, annotator="ben")).question("mood").add_class(LATE)
    assert other.import_labels(tmp_path / name).imported == 11
    for question in project.questions:
        ours, theirs = ({a.item: a for a in each.question(question).answers()} for each in (project, other))
        assert set(theirs) == set(ours) - ({"r1"} if question == "reason" else set())
        for item, answer in theirs.items():
            assert (answer.tags, answer.class_name, answer.annotator) == (
                ours[item].tags,
                ours[item].class_name,
                "ana",
            )
            assert answer.distribution == pytest.approx(ours[item].distribution, nan_ok=True)
    assert other.undo() and not any(everything(other).values())


def test_tags_that_were_edited_in_an_export_count_and_not_the_numbers_beside_them(project, tmp_path):
    project.export(out := tmp_path / "out.csv")
    out.write_text(out.read_text().replace('"shock, awe; C++"', "fear"))
    assert project.import_labels(out, own_answers="replace").imported == 1
    answer = next(each for each in project.question("mood").labels() if each.item == "r3")
    assert {tag: p for tag, p in answer.distribution.items() if p} == {"fear": 0.75}


@pytest.mark.parametrize("name", ["o.csv", "o.xlsx", "o.npz", "o.json", "o.html", "hub"])
def test_no_questions_notes_or_logins_leak(make, tmp_path, monkeypatch, name):
    from tests.project.exports.test_private_parts import holders

    monkeypatch.setenv("LOGNAME", "kvonlogin")
    mood, kind = make(several=True, annotator=None).question("mood"), "huggingface" if name == "hub" else None
    mood.label("r0", ["joy"]), mood.note("r0", "a secret")
    with Project.open(mood.path) as project:
        project.export(out := tmp_path / name, kind)
    assert not holders(out, "a secret") and not holders(out, "kvonlogin") and holders(out, "joy")


def test_long_formats_name_the_question(project, tmp_path, caplog):
    project.export(tmp_path / "answers.csv", "crowd-kit")
    rows = read_rows(tmp_path / "answers.csv")
    assert [(row["task"], row["label"]) for row in rows if row["question"] == "reason"] == [("r0", "old")]
    project.label(project.items, "exclude"), project.label("r0", "include")
    for item in project.items:
        project.question("funny").label(item, "no"), project.label(item, "exclude")
    project.export(tmp_path / "counts.csv", "counts")
    counts = {(row["question"], row["class"]): row["count"] for row in read_rows(tmp_path / "counts.csv")}
    assert counts["funny", "no"] == "12" and "left out, as too few" in caplog.text
    project.export(tmp_path / "draws.csv", "draws")
    assert {row["funny.answer"] for row in read_rows(tmp_path / "draws.csv")} == {"no"}


def test_numpy_has_matrices_for_each_question(project, tmp_path):
    project.export(tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays["mood.classes"].tolist() == [*MOODS, LATE] and "mood.class_index" not in arrays
        np.testing.assert_allclose(arrays["mood.distribution"][0], [0.9, 0.6, 0.2, 0, 0, np.nan])
        assert arrays["reason.class_index"].tolist() == [0] + [-1] * 7


def test_a_format_that_cannot_hold_them_says_so(project, tmp_path):
    with pytest.raises(WorkbenchError, match="holds one question"):
        project.export(tmp_path / "out.jsonl", "doccano")
    with pytest.raises(WorkbenchError, match="one folder cannot be split"):
        project.export(tmp_path / "hub", "huggingface", test_split=True)
    write_images(tmp_path / "squares", 4)
    with Project.create(
        tmp_path / "i.wbp", tmp_path / "squares", MOODS, kind="tags", features="classical"
    ) as images:
        images.label(images.items[0], ["joy"])
        with pytest.raises(WorkbenchError, match="cannot hold tags"):
            images.export(tmp_path / "sorted", "folders")
    assert not any((tmp_path / name).exists() for name in ("out.jsonl", "hub", "sorted"))


def test_doccano_gets_lists_of_tags(project, make, tmp_path, caplog):
    project.question("mood").export(out := tmp_path / "out.jsonl", "doccano")
    records = [json.loads(line) for line in out.read_text().splitlines()]
    assert [record["label"] for record in records] == [
        ["joy", "pride"],
        [],
        ["shock, awe", "C++"],
        [LATE],
        [],
    ]
    assert "superb" in records[0]["text"] and "no place for probabilities" in caplog.text
    project.question("class").export(tmp_path / "choice.jsonl", "doccano")
    assert caplog.text.count("no place for") == 2 and caplog.text.count("“none of these”") == 1
    (other := make()).add_class(LATE)
    other.import_labels(out)
    assert [list(label.tags) for label in other.labels()] == [record["label"] for record in records]


@pytest.mark.parametrize("has_images", [False, True])
def test_datasets_and_croissant_load_lists_of_tags(tmp_path, monkeypatch, has_images):
    datasets, mlcroissant = pytest.importorskip("datasets"), pytest.importorskip("mlcroissant")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    write_images(tmp_path / "squares", 4)
    data, options = (
        (tmp_path / "squares", {"features": "classical"}) if has_images else (Tagged(tmp_path, 9).data, {})
    )
    with Project.create(tmp_path / "p.wbp", data, ["a", "b"], **options) as project:
        mood, items = project.add_question("my mood", ["joy", "fear"], kind="tags"), project.items
        project.label(items[0], "b"), mood.label(items[1], ["joy", "fear"], 0.8)
        mood.add_class("awe"), mood.label(items[2], [])
        project.export(tmp_path / "hub", "huggingface")
    train = datasets.load_dataset(str(tmp_path / "hub"), cache_dir=str(tmp_path / "hf"))["train"]
    assert train.features["my mood.label"] == datasets.Sequence(
        datasets.ClassLabel(names=["joy", "fear", "awe"])
    )
    assert (list(train["label"]), list(train["my mood.label"])) == ([1, -1, -1], [None, [0, 1], []])
    np.testing.assert_allclose(np.array(train[1]["my mood.soft_label"], float), [0.8, 0.8, np.nan])
    dataset = mlcroissant.Dataset(tmp_path / "hub/croissant.json")
    field = next(each.id for each in dataset.metadata.record_sets[0].fields if each.name == "my mood.label")
    assert list(list(dataset.records("train"))[1][field]) == [0, 1]


def test_label_studio_accepts_all_questions_under_their_configuration(project, tmp_path):
    interface = pytest.importorskip("label_studio_sdk.label_interface")
    project.add_question("text", ["long", "brief"]).label("r0", "long")
    project.export(tmp_path / "tasks.json", whole_pool=True)
    labeling = interface.LabelInterface(
        configuration := (tmp_path / "tasks.label-config.xml").read_text("utf-8")
    )
    labeling.validate()
    assert 'whenTagName="class" whenChoiceValue="exclude"' in configuration
    assert labeling.get_control("mood").attr["choice"] == "multiple"
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    for task in tasks:
        assert labeling.validate_prediction(task["predictions"][0])
        assert all(labeling.validate_annotation(annotation) for annotation in task["annotations"])
    said = [
        {r["from_name"]: r["value"].get("choices") for r in t["annotations"][0]["result"]} for t in tasks[:2]
    ]
    assert (said[0]["mood"], said[0]["reason"], said[1]["mood"]) == (["joy", "pride"], ["old"], [NONE])
    assert "reason" not in said[1] and tasks[1]["data"]["reason.status"] == "not applicable"


def test_the_card_has_a_part_for_each_question(project, tmp_path):
    project.question("funny").set_goal("finish", error=0.1)
    project.export(tmp_path / "card.html")
    _, *chapters = re.split("<h2>Question ", (tmp_path / "card.html").read_text("utf-8"))
    parts = dict(zip(project.questions, (re.sub("<[^>]*>", " ", each) for each in chapters), strict=True))
    assert all(part.count(" Methods ") == 1 for part in parts.values())
    assert [name for name, part in parts.items() if " Result " in part] == ["funny"]
    counts = dict(
        re.findall(
            r"(Labeled|Not applicable|Waiting for the earlier question|Not answered) +(\d+)", parts["reason"]
        )
    )
    assert list(counts.values()) == ["1", "2", "8", "1"]
    assert re.search(r"joy +1 +90% +0 ", parts["mood"]) and re.search(rf"\({NONE}\) +2 ", parts["mood"])


@pytest.mark.parametrize("exact", [True, False])
def test_the_model_file_predicts_every_question(tmp_path, exact):
    fruit = Tagged(tmp_path, 120)
    with fruit.project() as project:
        shade = project.add_question("shade", ["dark", "light"], when=("class", "red"))
        for item in project.items[:60]:
            fruit.answer(project, item)
            if "red" in (tags := fruit.tags_of(item)):
                shade.label(item, "dark" if "round" in tags else "light")
        project.export(tmp_path / "m.wbm", exact_model=exact)
        project.export_prediction(fruit.data, tmp_path / "own.csv")
        ours = project.predict().probabilities, shade.predict(fruit.data).probabilities
    model = load_model(shutil.move(tmp_path / "m.wbm", tmp_path / "moved.wbm"))
    follow_up = model.question("Shade")
    assert (model.questions, model.classes, follow_up.when) == (["class", "shade"], TAGS, ("class", "red"))
    for each, expected in zip((model, follow_up), ours, strict=True):
        assert np.abs(each.predict_proba(fruit.data) - expected).mean() < (1e-6 if exact else 0.02)
    tags, shades = model.predict(fruit.data), follow_up.predict(fruit.data)
    assert np.mean([each == fruit.tags_of(f"i{row}") for row, each in enumerate(tags)]) > 0.7
    assert [each is not None for each in shades] == ["red" in each for each in tags]
    model.export_prediction(fruit.data, tmp_path / "new.csv")
    rows = read_rows(tmp_path / "new.csv")
    assert [(r["class"], r["shade.class"] or None) for r in rows] == [
        ("; ".join(each) or NONE, shade) for each, shade in zip(tags, shades, strict=True)
    ]
    assert not exact or rows == read_rows(tmp_path / "own.csv")


def test_a_goal_of_tags_gives_its_statement_counts_and_final_tags_beside_another_question(tmp_path):
    fruit = Tagged(tmp_path, 150)
    with fruit.project() as project:
        project.add_question("shade", ["dark", "light"]).label("i0", "dark")
        project.set_goal("finish", error=0.25)
        fruit.work(project)
        statement, shares = project.goal_status().text, project.shares()
        for name, kind in (("card.html", None), ("counts.csv", "counts"), ("draws.csv", "draws")):
            project.export(tmp_path / name, kind)
        project.export(tmp_path / "all.csv", whole_pool=True)
    assert statement in html.unescape((tmp_path / "card.html").read_text("utf-8"))
    counts = {row["class"]: float(row["share"]) for row in read_rows(tmp_path / "counts.csv")}
    assert counts == pytest.approx({tag: shares[tag].estimate for tag in TAGS}, abs=1e-6)
    for row in read_rows(tmp_path / "all.csv"):
        assert row["final_class"] == ("; ".join(t for t in TAGS if float(row[f"final_p_{t}"]) >= 0.5) or NONE)
