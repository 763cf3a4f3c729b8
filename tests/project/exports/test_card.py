"""Each count and sentence of the card, and the exported columns that they rest on."""

import json
import re
from html import unescape

import numpy as np
import pytest

from tests.made_data import BIRDS, answer_queries, bird_rows, read_rows, write_rows
from tests.rehearsals import saved_state
from workbench import Project


def card_of(project, tmp_path):
    """Its text, and the first value in each row of its tables."""
    project.export(tmp_path / "card.html")
    page = (tmp_path / "card.html").read_text("utf-8")
    rows = re.findall(r"<tr><td>(.*?)</td><td>(.*?)</td>", page)
    return unescape(page), dict(reversed(rows))


def test_the_strategy_logged_is_the_one_that_was_asked(project, species, tmp_path):
    answer_queries(project, species, 15)
    query = project.next_query()
    project.strategy = "random"
    project.label(
        next(item for item in species if project.status(item) == "open" and item != query.item), "gull"
    )
    for _ in range(2):
        project.label(query.item, "tern")
        project.export(tmp_path / "out.csv")
        assert [read_rows(tmp_path / "out.csv")[-1][name] for name in ("reason", "strategy")] == [
            query.kind,
            "fsal",
        ]
        project.undo()


def test_a_question_stays_open_while_a_script_asks_and_answers_others(project, species):
    answer_queries(project, species, 15)
    first = project.next_query()
    project.strategy = "random"
    second = project.next_query()
    assert first.item != second.item
    project.label([second.item, first.item], "gull")
    assert [label.kind for label in project.labels()[-2:]] == ["check", first.kind]


def test_a_correction_is_not_a_second_answer_to_the_question(project, species):
    query = project.next_query()
    project.label([query.item, next(item for item in species if item != query.item)], "gull")
    queries = len(saved_state(project).log.queries)
    project.label(query.item, "tern")
    assert len(saved_state(project).log.queries) == queries


@pytest.fixture
def mixed(project, tmp_path):
    """0000 was visible, 0001 not, and 0002 and the imported 0003 are unknown."""
    for item, visible in (("0000", True), ("0001", False), ("0002", None)):
        project.label(item, "gull", prediction_visible=visible)
    project.import_labels(write_rows(tmp_path / "old.csv", [{"id": "0003", "class": "tern"}]))
    return project


def test_unknown_visibility_is_blank_in_every_table(mixed, tmp_path):
    for name in ("out.csv", "out.jsonl", "out.npz"):
        mixed.export(tmp_path / name)
    assert [row["prediction_visible"] for row in read_rows(tmp_path / "out.csv")] == ["True", "False", "", ""]
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["prediction_visible"] for line in lines] == [True, False, None, None]
    with np.load(tmp_path / "out.npz") as arrays:
        np.testing.assert_array_equal(arrays["prediction_visible"], [1, 0, np.nan, np.nan])
    mixed.clear(["0002", "0003"])
    mixed.export(tmp_path / "out.npz", whole_pool=True)
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays["id"][arrays["prediction_visible"]].tolist() == ["0000"]


def test_the_card_counts_answers_by_how_they_came_about(mixed, tmp_path):
    mixed.label(["0004", "0005"], "skua")
    mixed.label("0003", "gull")
    mixed.import_labels(write_rows(tmp_path / "more.csv", [{"id": "0006", "class": "tern"}]))
    page, _ = card_of(mixed, tmp_path)
    for sentence in (
        "not asked about by the workbench (5); first labeled by an import (2).",
        "Of the 7 current answers, 1 came from imports",
        "several items at once: 2.",
        "changed to another class: 1.",
        "visible for 1 of the 7 answers, not visible for 4, and unknown for 2.",
    ):
        assert sentence in page


def test_a_tie_is_counted_and_exported_as_one(project, tmp_path):
    with Project.open(project.path, annotator="ben") as ben:
        ben.label(["0000", "0001"], "gull", 0.8)
        ben.label("0002", "skua", 1 / 3)
    project.label("0000", "tern", 0.8)
    project.label("0001", "tern", 0.9)
    project.label("0002", "skua", 1 / 3)
    votes = [{"id": "0003", "votes_gull": 0, "votes_tern": 3, "votes_skua": 3}]
    project.import_labels(write_rows(tmp_path / "votes.csv", votes))
    project.export(tmp_path / "out.csv")
    assert [(row["class"], row["tied_with"]) for row in read_rows(tmp_path / "out.csv")] == [
        ("gull", "tern"),
        ("tern", ""),
        ("skua", ""),
        ("tern", "skua"),
    ]
    assert [label.tied_with for label in project.labels()] == [("tern",), (), (), ("skua",)]
    _, values = card_of(project, tmp_path)
    assert [values[name] for name in ("Ties", *BIRDS, "(a tie between classes)")] == ["2", "0", "1", "1", "2"]


def test_the_counts_add_up_with_duplicates_and_lost_items(tmp_path):
    rows = bird_rows(30)
    rows += [rows[0] | {"ring": "0030"}]
    data = write_rows(tmp_path / "birds.csv", rows)
    with Project.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring", ignore=["species"]) as project:
        project.label(["0000", "0001", "0002"], "gull")
        project.skip(["0003", "0004"])
        project.mark_unusable(["0005", "0006"])
        write_rows(data, [row for row in rows if row["ring"] not in ("0002", "0004", "0006")])
        project.add_data()
        _, values = card_of(project, tmp_path)
        project.export(tmp_path / "hub", "huggingface")
    parts = ("Labeled", "Exact duplicates of a labeled item", "Skipped", "Unusable", "Not answered")
    assert [values[name] for name in ("Items", *parts)] == ["28", "2", "1", "1", "1", "23"]
    assert values["Also labeled, but no longer found in the data"] == "1"
    readme = (tmp_path / "hub" / "README.md").read_text("utf-8")
    assert "Rows in this folder: 2. Labeled items that this card counts but the folder lacks: 1." in readme


def test_the_card_claims_no_past_settings(project, species, tmp_path):
    answer_queries(project, species, 20)
    project.configure(strategy="random", sigma=0.77)
    page, values = card_of(project, tmp_path)
    assert "chosen by FSAL" in page and "which the log does not record" in page
    assert "0.77" not in values.values() and "Share of random checks" not in values


def test_removed_and_merged_classes_are_accounted_for(project, species, tmp_path):
    project.add_class("auk")
    project.label(["0000", "0001"], "auk")
    project.label("0002", "skua")
    project.label("0001", "gull")
    project.remove_class("auk", set_aside=True)
    project.merge_classes("skua", "tern")
    page, values = card_of(project, tmp_path)
    assert "count for that one: 1." in page and "are left out: 1." in page and values["Labeled"] == "2"


def test_the_card_says_what_the_checks_alone_give(project, species, tmp_path):
    answer_queries(project, species, 45)
    recalls = project.confusion()
    right, checks = np.trace(recalls), np.sum(recalls)
    assert f"right {right} times out of {checks}." in card_of(project, tmp_path)[0]


def test_each_way_of_sampling_has_its_plot(project, species, tmp_path):
    answer_queries(project, species, 30)
    project.strategy = "eapc"
    answer_queries(project, species, 8)
    page, _ = card_of(project, tmp_path)
    assert "The chance that each item had" in page and "expected to change the model" in page


def test_a_whole_pool_is_no_sample(project, species, tmp_path):
    project.label(list(species)[1:], "gull")
    assert "random sample" in card_of(project, tmp_path)[0]
    project.label("0000", "tern")
    assert "random sample" not in card_of(project, tmp_path)[0]
