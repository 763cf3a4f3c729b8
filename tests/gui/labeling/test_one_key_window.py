import json

import numpy as np
import pytest

from tests.gui.driver import click, select, stated
from tests.made_data import read_rows
from workbench import Project


@pytest.fixture
def one_key(opened, monkeypatch):
    for pause in ("_BOUNCE_SECONDS", "_HABIT_SECONDS"):
        monkeypatch.setattr(f"workbench.gui.item.answer_panel.{pause}", -1)
    mode = opened.view.label.answer.one_key
    mode.switch.click()
    select(mode.standing, 80)
    return opened


def test_a_standing_probability_is_told_from_a_judged_one_everywhere(one_key, project, tmp_path):
    one_key.press("1", "W", "2")
    click(one_key.view.label.answer.picker.buttons[2])
    assert [each[1:] for each in stated(project)] == [("gull", 0.8), ("tern", 0.65), ("skua", 0.8)]
    one_key.window.close_project()
    with Project.open(project.path) as reopened:
        assert [label.probability_is_standing for label in reopened.labels()] == [True, False, True]
        for name in ("labels.csv", "labels.npz", "labels.xlsx", "card.html", "tasks.json"):
            reopened.export(tmp_path / name)
        reopened.import_labels(tmp_path / "labels.csv")
        assert [label.probability_is_standing for label in reopened.labels()] == [True, False, True]
    rows = read_rows(tmp_path / "labels.csv")
    assert [row["probability_is_standing"].lower() for row in rows] == ["true", "false", "true"]
    assert list(rows[0])[-2:] == ["note", "probability_is_standing"]
    assert np.load(tmp_path / "labels.npz")["probability_is_standing"].tolist() == [1, 0, 1]
    assert json.dumps(json.loads((tmp_path / "tasks.json").read_text())).count('standing": true') == 2
    card = (tmp_path / "card.html").read_text("utf-8")
    assert "For 2 of the 3 answers, the probability was not judged" in card and "value (80%)" in card


def test_a_double_click_or_a_letter_from_habit_does_not_reach_the_next_item(one_key, project, monkeypatch):
    for pause in ("_BOUNCE_SECONDS", "_HABIT_SECONDS"):
        monkeypatch.setattr(f"workbench.gui.item.answer_panel.{pause}", 60)
    one_key.press("1", "1", "Q")
    panel = one_key.view.label.answer
    assert len(project.labels()) == 1 and panel.slider.percent is None and panel.picker.index is None
    assert "Saved already" in panel.guidance.text()


def test_a_retry_keeps_the_probability_a_standing_one(one_key, project):
    database = one_key.session.store._db
    database.execute("PRAGMA query_only = ON")
    one_key.press("3")
    database.execute("PRAGMA query_only = OFF")
    one_key.press("Return")
    assert [(label.class_name, label.probability_is_standing) for label in project.labels()] == [
        ("skua", True)
    ]


def test_without_it_nothing_is_said_of_it(one_key, project, tmp_path):
    one_key.view.label.answer.one_key.switch.click()
    one_key.press("1")
    assert not project.labels()
    one_key.press("E")
    project.export(tmp_path / "labels.csv")
    assert "probability_is_standing" not in read_rows(tmp_path / "labels.csv")[0]


def test_a_runner_up_keeps_the_share_that_was_set(one_key):
    panel = one_key.view.label.answer
    for keys, wanted in (("1", [0.8, 0.05, 0.15]), ("W1", [0.65, 0.05, 0.3])):
        one_key.press("A", "2")
        assert panel.runner_share.value() == 15
        panel.runner_share.setValue(5)
        row = one_key.view.project.row
        one_key.press(*keys)
        assert one_key.session.state_at(row).soft_label.distribution == pytest.approx(wanted)
