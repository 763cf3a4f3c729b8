from itertools import compress

import numpy as np
import pytest
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import average_precision_score

from tests.made_data import write_rows
from tests.rehearsals import Rehearsal
from tests.tagged import TAGS, Tagged
from workbench.goals.results import final_classes
from workbench.learning.models.gp import Observations, Posterior
from workbench.learning.models.kernels import Kernel
from workbench.learning.stack import TagStack


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc", "random"])
def test_every_strategy_learns_each_tag(tmp_path, strategy):
    fruit = Tagged(tmp_path)
    with fruit.project(strategy=strategy) as project:
        fruit.work(project, 60)
        chances = project.predict().probabilities
        assert average_precision_score(fruit.truth, chances) > 0.85
        assert np.mean((chances >= 0.5) == fruit.truth) > 0.88
        assert np.abs(chances.mean(axis=0) - fruit.truth.mean(axis=0)).max() < 0.1
        accuracy, right = project.accuracy(), ((chances >= 0.5) == fruit.truth).all(axis=1)
        assert accuracy.low - 0.05 <= right.mean() <= accuracy.high + 0.05
        assert project.advice().state == "early"
    with Rehearsal.open(project.path) as reopened:
        assert reopened.predict().probabilities == pytest.approx(chances, abs=0.02)


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc"])
def test_a_tag_that_came_later_is_not_learned_as_absent(tmp_path, strategy):
    fruit = Tagged(tmp_path)
    with fruit.project(strategy=strategy) as project:
        for item in project.items[:100]:
            fruit.answer(project, item)
        project.add_class("big")
        is_big = fruit.points[:, 0] + fruit.points[:, 1] < 0
        for item, big in zip(project.items[100:140], is_big[100:140], strict=True):
            project.label(item, fruit.tags_of(item) + ["big"] * int(big))
        chances = project.predict().probabilities[:, -1]
        assert np.mean((chances >= 0.5) == is_big) > 0.8
        assert project.next_query() and np.isnan(project.labels()[0].distribution["big"])


def test_none_of_these_keeps_its_stated_probability_through_an_export_and_an_import(tmp_path):
    with Tagged(tmp_path).project() as project:
        project.label("i1", [], 0.65)
        (before,) = project.labels()
        project.export(tmp_path / "out.csv")
        assert "i1,none of these,0.65," in (tmp_path / "out.csv").read_text(encoding="utf-8")
        project.undo()
        project.import_labels(tmp_path / "out.csv")
        (after,) = project.labels()
        assert before.probability == after.probability == 0.65 and before.distribution == after.distribution


def test_labels_history_and_final_tags(tmp_path):
    fruit = Tagged(tmp_path)
    with fruit.project() as project:
        project.label("i0", {"red": 0.9, "ripe": 0.7, "rare": 0.2})
        project.label("i1", [])
        first, second = project.labels()
        assert (first.class_name, first.tags, first.probability) == ("red; ripe", ("red", "ripe"), 0.7)
        assert (second.class_name, second.tags) == ("none of these", ())
        assert [each.class_name for each in project.history("i0")] == ["red; ripe"]
        fruit.work(project, 20)
        state, rows, model = project.session, np.arange(300), project.model()
        final = final_classes(state, None).of_rows(rows, model.predict_answers(rows))
        assert np.array_equal(final.classes, final_classes(state, model).classes)
        assert np.array_equal(model.outcomes.members(final.classes, len(TAGS)), final.distributions >= 0.5)
        assert final.distributions[0].tolist() == [0.9, 0, 0.7, 0.2]


def test_each_tag_is_calibrated_on_the_labels_that_had_it_on_offer():
    random = np.random.default_rng(0)
    own, given = random.normal(size=(60, 3)), 1.0 * (random.random((60, 3)) < 0.3)
    given[:20, 2] = np.nan
    stack = TagStack(own + 2 * np.nan_to_num(given), [], given)
    odds = stack.log_odds(own + 2 * np.nan_to_num(given), [])
    shifted = TagStack(own[:, ::-1] + 2 * np.nan_to_num(given[:, ::-1]), [], given[:, ::-1])
    assert shifted.biases[::-1] == pytest.approx(stack.biases)
    assert np.nanmean(expit(odds) - given, axis=0) == pytest.approx(0, abs=0.05)


def test_a_gp_with_missing_targets_is_that_of_the_others_alone():
    random = np.random.default_rng(0)
    points, targets, new = (
        random.normal(size=(40, 3)),
        random.normal(size=(40, 2)),
        random.normal(size=(5, 3)),
    )
    targets[:25, 1] = np.nan
    gp = Posterior.prior(Kernel("rbf", 1.0, 1.5), 3, 2).given(Observations(points, targets, np.full(40, 0.1)))
    reference = GaussianProcessRegressor(RBF(1.5), alpha=0.1, optimizer=None)
    assert gp.mean(new)[:, 0] == pytest.approx(reference.fit(points, targets[:, 0]).predict(new))
    assert gp.mean(new)[:, 1] == pytest.approx(reference.fit(points[25:], targets[25:, 1]).predict(new))
    assert gp.held_out(np.array([3, 25]))[1, 1] == pytest.approx(
        reference.fit(points[26:], targets[26:, 1]).predict(points[25:26])[0]
    )


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc"])
def test_suggested_tags_are_a_head_start_and_are_measured(tmp_path, strategy):
    fruit = Tagged(tmp_path, noise=1.5)
    suggested = fruit.truth.copy()
    suggested[::3, 0] = False
    rows = [
        {"id": f"i{row}", "tags": "; ".join(compress(TAGS, each)) or "none"}
        for row, each in enumerate(suggested)
    ]
    with fruit.project(strategy=strategy) as project:
        project.import_suggestions(write_rows(tmp_path / "model.csv", rows), class_column="tags")
        fruit.work(project, 15)
        assert average_precision_score(fruit.truth, project.predict().probabilities) > 0.85
        if strategy == "fsal":
            project.set_goal("count", margin=0.01)
            fruit.work(project, 90)
            found, red = project.suggestion_accuracy(), suggested[fruit.truth[:, 0], 0].mean()
            assert found.low <= (suggested == fruit.truth).all(axis=1).mean() <= found.high < 0.95
            assert found.recalls[0].low <= red <= found.recalls[0].high < 0.9 < found.recalls[1].estimate
            assert all("red" in each.class_name for each in project.review(disagrees_with="model"))
