"""Class names as a head start, and images found from words, with the real models."""

import csv
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.made_data import review_rows, write_rows
from tests.rehearsals import saved_state
from workbench import Project, load_model
from workbench.core.errors import WorkbenchError
from workbench.core.paths import bundled
from workbench.data.features.pipeline import extract
from workbench.data.features.recipe import Recipe

KINDS = ["Animal", "Plant", "Food", "Feeling"]


def records(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def share_right(project, truth):
    guessed = project.predict()
    names = np.array(guessed.classes)[guessed.probabilities.argmax(axis=1)]
    return np.mean(names == [truth[item] for item in guessed.items])


@pytest.fixture
def definitions(minilm, tmp_path):
    kept = [
        each
        for each in records(bundled("sample_projects/definitions/definitions.csv"))
        if each["Kind"] in KINDS
    ]
    data = write_rows(tmp_path / "d.csv", [{"Definition": each["Definition"]} for each in kept[:80]])
    return data, {str(number): each["Kind"] for number, each in enumerate(kept[:80], 1)}


def test_texts_are_guessed_paged_and_exported_before_any_label(definitions, tmp_path, caplog):
    data, truth = definitions
    with Project.create(tmp_path / "p.wbp", data, KINDS) as project:
        assert share_right(project, truth) > 0.7
        page = project.next_page(8)
        assert np.mean([truth[item] == page.class_name for item in page.items]) > 0.8
        assert project.review(sort="confidence", descending=True, limit=1)[0].confidence > 0.8
        project.export(tmp_path / "all.csv", whole_pool=True)
        assert "class names alone" in caplog.text
        assert {row["final_source"] for row in records(tmp_path / "all.csv")} == {"model"}

        for _ in range(8):
            item = project.next_query().item
            project.label(item, truth[item])
        project.export(tmp_path / "m.wbm", "model", exact_model=True)
        assert load_model(tmp_path / "m.wbm").predict_proba(data) == pytest.approx(
            project.predict().probabilities, abs=1e-4
        )
        project.export(tmp_path / "card.html")
        assert "names and guidelines" in (tmp_path / "card.html").read_text("utf-8")
        project.configure(use_names=False)
        project.export(tmp_path / "card.html")
        assert "names and guidelines" not in (tmp_path / "card.html").read_text("utf-8")


def test_guidelines_and_new_names_take_effect_at_once(definitions, tmp_path):
    data, truth = definitions
    codes = dict(zip(KINDS, ["k1", "k2", "k3", "k4"], strict=True))
    with Project.create(tmp_path / "p.wbp", data, list(codes.values())) as project:
        coded = {item: codes[kind] for item, kind in truth.items()}
        assert share_right(project, coded) < 0.5
        for kind, code in codes.items():
            project.edit_class(code, guideline=f"Any kind of {kind.lower()}.")
        assert share_right(project, coded) > 0.7
        for kind, code in codes.items():
            project.edit_class(code, rename=kind, guideline="")
        assert share_right(project, truth) > 0.7


def test_without_the_model_names_are_done_without_and_nothing_is_fetched(definitions, tmp_path, request):
    data, truth = definitions
    with Project.create(tmp_path / "p.wbp", data, KINDS) as project:
        project.next_query()
        request.getfixturevalue("no_models")
        project.add_class("Tool")
        assert project.next_page() is None and project.next_query().item in truth
        with pytest.raises(WorkbenchError, match="label"):
            project.export(tmp_path / "all.csv", whole_pool=True)
        with pytest.raises(WorkbenchError, match="siglip"):
            project.search_images("a cat")


def test_a_released_project_goes_on_without_names(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "storage/format_1", tmp_path / "old")
    with Project.open(next((tmp_path / "old").glob("*.wbp"))) as project:
        assert project.settings["use_names"] is False


def test_images_are_guessed_searched_and_found_from_words(siglip, tmp_path):
    sample, classes = bundled("sample_projects/emoji"), ["Animal", "Food", "Clothing"]
    key = records(sample / "answers.csv")
    truth = {row["id"]: name for name in classes for row in [r for r in key if r["class"] == name][:5]}
    (tmp_path / "images").mkdir()
    with zipfile.ZipFile(sample / "images.zip") as packed:
        for name in truth:
            (tmp_path / "images" / name).write_bytes(packed.read(f"images/{name}"))
    with Project.create(tmp_path / "p.wbp", tmp_path / "images", classes, features="classical") as project:
        project.configure(use_names=False)
        project.use_features("siglip")
        assert share_right(project, truth) > 0.85
        assert [truth[item] for item in project.search_images("something to wear", 3)] == ["Clothing"] * 3
        project.add_class("k9")
        project.set_goal("find", class_name="k9", words="something to eat")
        assert truth[project.next_query().item] == "Food"


def test_a_mark_that_the_embedding_blurs_is_learned_but_not_under_an_earlier_recipe(minilm, tmp_path):
    rows = [row | {"text": row["text"] + " ;" * (n % 4 < 2)} for n, row in enumerate(review_rows(120))]
    truth = {row["id"]: "AB"[row["text"].endswith(";")] for row in rows}
    data = write_rows(tmp_path / "d.csv", rows)
    with Project.create(tmp_path / "p.wbp", data, ["A", "B"], id_column="id", ignore=["key"]) as project:
        for item in project.items[:24]:
            project.label(item, truth[item])
        assert share_right(project, truth) > 0.95
        project.export(tmp_path / "m.wbm", "model")
        saved = load_model(tmp_path / "m.wbm")
        assert np.mean(saved.predict(data) == list(truth.values())) > 0.9
        assert "runs of letters" in saved.contents
        datasets = saved_state(project).pool.datasets
    old, new = (list(extract(datasets, Recipe(version=version)))[-1] for version in (2, 3))
    assert list(old.raw) == ["text"]
    assert new.without_letters * np.linalg.norm(old.matrix) / np.linalg.norm(new.without_letters) == (
        pytest.approx(old.matrix, abs=1e-3)
    )
