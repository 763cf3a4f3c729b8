"""The three plots, under every goal and strategy."""

import numpy as np
import pytest
from PySide6.QtGui import QPainter, QPicture

from tests.gui.driver import click, select, typing
from tests.made_data import answer_queries
from workbench import Project
from workbench.core.settings import STRATEGIES
from workbench.gui.plots.panel import PlotPanel
from workbench.gui.plots.sampling import Scale


def shown(app, project):
    app.open(project.path)
    return app.view.label.dashboard


@pytest.mark.parametrize(
    ("strategy", "goal"),
    [
        *((name, "model") for name in STRATEGIES),
        ("auto", "finish"),
        ("eapc", "count"),
        ("auto", "probabilities"),
        ("fsal", "find"),
    ],
)
def test_all_three_say_something_after_three_answers(app, project, species, strategy, goal):
    project.strategy = strategy
    project.set_goal(goal, **{"class_name": "tern"} if goal == "find" else {})
    plots = shown(app, project)
    app.label(species, 3)
    app.settle()
    assert all(plot.headline.text() for plot in (plots.accuracy, plots.sampling, plots.variance))
    assert len(plots.accuracy.so_far.curve.getData()[0]) >= 2 and not len(plots.accuracy.band.curve.xData)
    assert len(plots.sampling.mark.data) == 1
    assert sum(row[-1] is not None for row in plots.variance.table()[1]) == 3


@pytest.mark.parametrize("goal", ["model", "finish", "count"])
def test_the_chances_across_the_pool_add_up_and_hold_the_asked_item(app, flock, goal):
    project, truth = flock
    project.strategy = "auto"
    project.set_goal(goal, **{"margin": 0.02} if goal == "count" else {})
    asked = answer_queries(project, truth, 15)
    plot = shown(app, project).sampling
    assert list(plot.asked.values()) == [query.chance for query in asked] and asked[-1].chance < 1
    for _ in range(4):
        pool = plot.pool
        # A count's round may begin while an item is on screen, which then had a chance in its first draw.
        assert pool.heights @ pool.counts == pytest.approx(1, abs=0.006 if goal == "count" else 1e-6)
        assert pool.own == app.view.controller.query.choice.sampling_probability
        assert np.isclose(pool.heights, pool.own).any()
        app.label(truth, 1)
        app.settle()


def test_the_distance_from_the_persons_probabilities_is_plotted_with_its_bound(app, flock):
    project, truth = flock
    project.strategy = "random"
    answer_queries(project, truth, 15)
    project.set_goal("probabilities", gap=0.02)
    gap, plot = project.probability_gap(), shown(app, project).gap
    app.until(lambda: plot.gaps)
    assert plot.isVisible()
    assert plot.table()[1] == [pytest.approx([15, 100 * gap.estimate, 100 * gap.at_most])]


def test_fsal_shows_its_coins_and_eapc_its_scores(app, project, species):
    project.configure(strategy="eapc", check_share=0)
    answer_queries(project, species, 16)
    plot = shown(app, project).sampling
    assert plot.scale is Scale.SCORE and len(plot.asked) == 8
    assert plot.pool.own >= plot.pool.heights.max() * 0.99
    assert plot.pool.heights.mean() == pytest.approx(1, rel=0.05)
    select(app.view.status.strategy, "fsal")
    app.settle()
    assert plot.scale is Scale.COIN and plot.pool.heights.min() >= project.settings["p_min"]
    assert plot.pool.counts.sum() == pytest.approx(90 - 16)


def test_each_asked_item_has_the_variance_that_it_had_when_it_was_asked(app, project, species):
    answer_queries(project, species, 50)
    plot = shown(app, project).variance
    plotted = [row[-1] for row in plot.table()[1] if row[-1] is not None]
    assert plotted == pytest.approx([event.variance for event in app.session.log.queries], rel=1e-4)
    select(app.view.status.strategy, "auto")
    app.settle()
    afresh = [row[-1] for row in plot.table()[1] if row[-1] is not None]
    assert len(afresh) == 50 and not set(afresh) & set(plotted)


def test_the_variance_leads_to_a_kind_of_item_that_has_no_class_yet(app, birds, species):
    options = {"id_column": "ring", "ignore": ["species"], "strategy": "auto"}
    with Project.create(birds.with_suffix(".wbp"), birds, ["gull", "tern"], **options) as made:
        for item in [item for item, name in species.items() if name != "skua"][:40]:
            made.label(item, species[item], 0.9)
        strangest = [each.item for each in made.review(sort="variance", descending=True, limit=20)]
    assert {species[item] for item in strangest} == {"skua"}
    click(shown(app, made).unfamiliar)
    app.settle()
    review = app.view.tabs["Review"]
    assert app.session.pool.ids.take(review.items.rows[:20]) == strangest and len(review.items.rows) == 50
    with app.dialogs(typing("skua")):
        click(review.add_class)
    assert list(app.session.classes.names) == ["gull", "tern", "skua"]


def test_a_low_plot_leaves_out_the_numbers_that_would_overlap(app):
    plot, shown_ticks = PlotPanel("Title", "Labels", "Chance", ""), []
    plot.set_low(True)
    plot.show()
    plot.frame(0, 1, 1, 0.001, percent=True, log=True, headroom=0.3)
    for height in (56, 300):
        plot.view.setFixedHeight(height)
        app.until(lambda height=height: height - 40 < plot.plot.vb.height() < height)
        picture = QPicture()
        with QPainter(picture) as painter:
            shown_ticks.append(
                [words for *_, words in plot.plot.getAxis("left").generateDrawSpecs(painter)[2]]
            )
    plot.close()
    assert shown_ticks == [["100%", "1%"], ["100%", "10%", "1%", "0.1%"]]
