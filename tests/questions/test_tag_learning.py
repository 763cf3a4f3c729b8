import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from tests.tagged import TAGS, Tagged
from workbench.goals.results import final_classes
from workbench.session.training import CurrentModel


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
    with type(project).open(project.path) as reopened:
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
        state, rows = project._session, np.arange(300)
        model = CurrentModel(False, lambda *_: None).fit(state)
        final = final_classes(state, None).of_rows(rows, model.predict_answers(rows))
        assert np.array_equal(final.classes, final_classes(state, model).classes)
        assert np.array_equal(model.outcomes.members(final.classes, len(TAGS)), final.distributions >= 0.5)
        assert final.distributions[0].tolist() == [0.9, 0, 0.7, 0.2]
