"""Where suggestions come from, and how they follow their items and classes."""

import json
import shutil

import numpy as np
import pytest

from tests.made_data import BIRDS, answer_queries, bird_rows, guessed_rows, write_images, write_rows
from tests.rehearsals import saved_state
from workbench import Project, WorkbenchError

ROWS = guessed_rows(60)
GUESSES = {row["ring"]: row["gpt"] for row in ROWS}


@pytest.fixture
def guessed(tmp_path):
    data = write_rows(tmp_path / "guessed.csv", ROWS)
    with Project.create(tmp_path / "g.wbp", data, BIRDS, id_column="ring", answer_key="species") as made:
        yield made


def suggested(project, source="model"):
    return {each.item: each.suggested[source] for each in project.review() if source in each.suggested}


def confidences(project):
    (suggestions,) = saved_state(project).suggested()
    return suggestions.probabilities(np.arange(len(project.items)))


def from_file(project, rows, **options):
    return project.import_suggestions(write_rows(project.path.with_name("said.csv"), rows), **options)


def test_own_columns_are_found_hidden_and_never_labels(guessed):
    report = guessed.import_suggestions()
    assert (report.imported, report.hidden_columns) == (60, ("confidence",))
    assert suggested(guessed) == GUESSES and not guessed.labels()
    assert list(saved_state(guessed).pool.shown_columns) == ["mass"]
    assert confidences(guessed).max(axis=1) == pytest.approx([float(row["confidence"]) for row in ROWS])
    with pytest.raises(WorkbenchError, match="answer key"):
        guessed.import_suggestions(class_column="species")
    with pytest.raises(WorkbenchError, match="as suggestions"):
        guessed.import_labels(class_column="gpt")


def test_a_person_s_column_is_not_taken_unasked(birds):
    with Project.create(birds.with_suffix(".wbp"), birds, BIRDS) as project:
        with pytest.raises(WorkbenchError, match="--class-column"):
            project.import_suggestions()
        assert project.suggestion_sources == []


@pytest.mark.parametrize(
    ("form", "written"),
    [("p_{}", lambda p: p), ("{}", lambda p: 100 * p), ("logit_{}", lambda p: np.log(p) + 1)],
)
def test_a_score_for_each_class_in_any_scale(guessed, form, written):
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    names = [form.format(name) for name in BIRDS]
    rows = [
        {"ring": r["ring"], **dict(zip(names, written(p), strict=True))}
        for r, p in zip(ROWS, shares, strict=True)
    ]
    from_file(guessed, rows[::-1])
    assert confidences(guessed) == pytest.approx(shares, abs=1e-5)


def test_the_probability_of_one_of_two_classes(birds, tmp_path):
    chances = np.linspace(0.02, 0.97, 90)
    with Project.create(tmp_path / "p.wbp", birds, ["ill", "well"], id_column="ring") as project:
        rows = [{"ring": item, "p_ill": p} for item, p in zip(project.items, chances, strict=True)]
        from_file(project, rows)
        assert confidences(project)[:, 0] == pytest.approx(chances)
        named = [
            {"ring": r["ring"], "pred": "ill" if r["p_ill"] > 0.5 else "well", "score": r["p_ill"]}
            for r in rows
        ]
        assert "probability of ill" in str(from_file(project, named))
        assert confidences(project)[:, 0] == pytest.approx(chances)


def test_other_names_are_mapped_or_reported(guessed):
    latin = {"gull": "Larus", "tern": "Sterna", "skua": "Stercorarius"}
    rows = [{"ring": ring, "prediction": latin[name]} for ring, name in GUESSES.items()]
    with pytest.raises(WorkbenchError, match=r"name none of your classes.*Larus"):
        from_file(guessed, rows)
    report = from_file(
        guessed,
        [*rows, {"ring": "x", "prediction": "Larus"}],
        class_names={"larus": "gull", "Sterna": "tern"},
    )
    skuas = list(GUESSES.values()).count("skua")
    assert (report.unknown_classes, report.unplaced) == ((("Stercorarius", skuas),), 1)
    assert suggested(guessed) == {ring: name for ring, name in GUESSES.items() if name != "skua"}


def test_sources_stand_side_by_side_and_are_replaced_and_removed(guessed):
    guessed.import_suggestions(source="GPT")
    from_file(guessed, [{"ring": "b0", "class": "**Skua**."}], source="other")
    assert from_file(guessed, [{"ring": "b1", "class": "gull"}], source="Other").replaced
    assert (suggested(guessed, "GPT"), suggested(guessed, "Other")) == (GUESSES, {"b1": "gull"})
    guessed.remove_suggestions("gpt")
    with Project.open(guessed.path) as again:
        assert again.suggestion_sources == ["Other"]
        with pytest.raises(WorkbenchError, match="The sources are: Other"):
            again.suggestion_accuracy("GPT")


@pytest.mark.parametrize("ids", ["ring", None])
@pytest.mark.parametrize("seed", range(3))
def test_they_follow_their_items_through_sorting_deleting_and_adding(tmp_path, ids, seed):
    plain = [{"ring": row["ring"], "mass": row["mass"]} for row in ROWS]
    data = write_rows(tmp_path / "d.csv", plain)
    with Project.create(tmp_path / "p.wbp", data, BIRDS, id_column=ids) as project:
        from_file(project, [row | {"pred": GUESSES[row["ring"]]} for row in plain])
        changed = [*np.random.default_rng(seed).permutation(plain)[:50], {"ring": "new", "mass": "1"}]
        changed[0] = changed[0] | {"mass": "2"}  # only an id can tell that this is the same bird
        write_rows(data, changed)
        project.add_data()
        found = suggested(project)
        expected = [GUESSES.get(row["ring"]) for row in changed]
        assert [found.get(item) for item in project.items] == [ids and expected[0], *expected[1:]]


def test_added_rows_bring_their_own_and_classes_may_be_renamed_merged_and_copied(guessed, tmp_path):
    guessed.import_suggestions()
    guessed.edit_class("tern", rename="sea swallow")
    guessed.add_data(write_rows(tmp_path / "more.csv", more := guessed_rows(9, seed=1, first_ring=100)))
    guessed.merge_classes("skua", "gull")
    now = {"gull": "gull", "skua": "gull", "tern": "sea swallow"}
    with Project.open(shutil.copy(guessed.path, tmp_path / "copy.wbp")) as copy:
        assert suggested(copy) == {row["ring"]: now[row["gpt"]] for row in [*ROWS, *more]}


def test_an_added_table_may_have_the_classes_without_their_confidences(guessed, tmp_path):
    guessed.import_suggestions()
    more = guessed_rows(9, seed=1, first_ring=100)
    bare = [{name: cell for name, cell in row.items() if "confidence" not in name} for row in more]
    assert bare != more
    guessed.add_data(write_rows(tmp_path / "more.csv", bare))
    expected = {row["ring"]: row["gpt"] for row in [*ROWS, *more]}
    assert suggested(guessed) == expected
    assert guessed.import_suggestions().imported == len(expected)


def test_only_the_first_table_may_have_gained_confidences(tmp_path):
    bare = [{name: cell for name, cell in row.items() if name != "confidence"} for row in ROWS]
    data = write_rows(tmp_path / "first.csv", bare[:40])
    with Project.create(tmp_path / "g.wbp", data, BIRDS, id_column="ring", answer_key="species") as project:
        project.add_data(write_rows(tmp_path / "more.csv", bare[40:]))
        write_rows(data, ROWS[:40])
        project.add_data()
        project.import_suggestions(class_column="gpt", probability_column="confidence")
        assert suggested(project) == GUESSES


@pytest.mark.parametrize("suffix", [".wbp", ".wbm"])
def test_an_earlier_project_s_model(project, species, tmp_path, suffix):
    answer_queries(project, species, 15)
    project.export(project.path.with_suffix(".wbm"), "model", exact_model=True)
    before, data = project.path.read_bytes(), write_rows(tmp_path / "new.csv", bird_rows(30, seed=5))
    with Project.create(tmp_path / "n.wbp", data, BIRDS[::-1], id_column="ring", answer_key="species") as new:
        new.import_suggestions(project.path.with_suffix(suffix))
        said = project.predict(data)
        assert list(suggested(new).values()) == [BIRDS[index] for index in said.probabilities.argmax(axis=1)]
    assert project.path.read_bytes() == before


FOX, DEER = "id;mammalia;carnivora;canidae;vulpes;vulpes;red fox", "id;mammalia;artiodactyla;cervidae;;;deer"
ANIMAL = {"category": "1", "label": "animal", "conf": 0.9}
MEGADETECTOR = {
    "detection_categories": {"1": "animal", "2": "person"},
    "classification_categories": {"0": "red fox", "1": "deer"},
    "classification_category_descriptions": {"0": FOX, "1": DEER},
    "images": [
        {
            "file": "red\\0.png",
            "detections": [
                {"category": "2", "conf": 0.3},
                ANIMAL | {"classifications": [["0", 0.8], ["1", 0.1]]},
            ],
        },
        {"file": "red\\1.png", "detections": [{"category": "2", "conf": 0.3}]},
        {"file": "blue\\0.png", "detections": [ANIMAL | {"conf": 0.05}]},
        {"file": "blue\\1.png", "detections": []},
        {"file": "blue\\2.png", "failure": "Failure image access", "detections": None},
    ],
}
HUMAN, BLANK = "id;mammalia;primates;hominidae;homo;sapiens;human", "id;;;;;;blank"
SPECIESNET = {
    "predictions": [
        {
            "filepath": "/card/red/0.png",
            "detections": [ANIMAL | {"processed_classification": {"class": FOX, "score": 0.8}}],
        },
        {"filepath": "/card/red/1.png", "prediction": HUMAN, "prediction_score": 0.9},
        {"filepath": "/card/blue/0.png", "prediction": BLANK, "prediction_score": 0.99},
        {"filepath": "/card/blue/1.png", "detections": []},
        {"filepath": "/card/blue/2.png", "failures": ["CLASSIFIER", "DETECTOR"]},
    ]
}


@pytest.mark.parametrize("results", [MEGADETECTOR, SPECIESNET])
@pytest.mark.parametrize("fox", ["Red fox", "Vulpes vulpes", "Canidae", "Animal"])
def test_camera_traps_name_the_narrowest_class(tmp_path, results, fox):
    folder, file = write_images(tmp_path / "photos", 6), tmp_path / "results.json"
    file.write_text(json.dumps(results))
    with Project.create(
        tmp_path / "p.wbp", folder, [fox, "Person", "Empty"], features="classical"
    ) as project:
        project.import_suggestions(file)
        (found,) = saved_state(project).suggested()
        by_item = dict(zip(project.items, found.classes.tolist(), strict=True))
        assert [by_item[f"{name}/{n}.png"] for name in ("red", "blue") for n in range(3)] == [
            0,
            1,
            -1,
            2,
            2,
            -1,
        ]
        file.write_text(json.dumps(results)[:-40])
        with pytest.raises(WorkbenchError, match="cut short"):
            project.import_suggestions(file)
