"""Comparing groups on the Counts tab."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.gui.driver import click, go, select
from tests.gui.test_review_window import tab
from tests.made_data import BIRDS, answer_queries


def test_groups_are_compared_and_the_count_is_aimed_at_them(app, flock):
    project, truth = flock
    project.set_goal("count", margin=0.02)
    answer_queries(project, truth, 70)
    app.open(project.path)
    page = tab(app, "Counts")
    panel = page.comparison
    assert "choose a column" in panel.words.text() and not panel.copy.isVisible() and not page.aim.isVisible()
    select(page.by, "coast")
    select(panel.wanted, "tern")
    app.settle()
    lines = [line if isinstance(line, str) else line.subset for line in page.plot.lines]
    assert lines == [each for name in BIRDS for each in (f"{name}, by coast", "north", "south")]
    difference = project.compare("tern", "coast")
    assert panel.words.text() == difference.text
    click(panel.copy)
    assert difference.methods in QApplication.clipboard().text()

    select(panel.kind, "linear")
    panel.columns.findItems("coast", Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)
    select(page.of, "probability")
    app.settle()
    slope = project.regress("tern", "coast", "linear", of="probability")["coast=south"]
    assert [panel.terms.item(1, at).text() for at in (0, 1)] == ["coast=south", f"{slope.estimate:.3g}"]
    assert page.plot.term.text() == "Mean stated probabilities" and "count" not in page.plot.table()[0]

    click(page.aim)
    app.settle()
    assert project.goal == {"name": "count", "margin": 0.02, "by": ["coast"]} and not page.aim.isVisible()
    tab(app, "Label")
    app.label(truth, 1)
    app.settle()
    chances = app.view.label.dashboard.sampling.pool
    assert chances.heights @ chances.counts == pytest.approx(1) and chances.counts.sum() == 240 - 71
    app.menu("Goal…", go)
    assert project.goal["by"] == ["coast"]
