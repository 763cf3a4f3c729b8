import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from workbench.estimators import AutoClassifier, EAPCClassifier, FSALClassifier

KINDS = [FSALClassifier, EAPCClassifier, AutoClassifier]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learn_s_own_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("kind", KINDS)
def test_hesitant_labels_give_way_to_sure_ones(kind):
    """The true border is at 0. Labels from 0 to 0.6 are wrong, and say that they are unsure."""
    x = np.linspace(-2, 2, 81)
    y, probability = np.where(x > 0.6, "b", "a"), np.where((x > 0) & (x <= 0.6), 0.5, 1)
    grid = np.linspace(-2, 2, 801)[:, None]
    plain, soft = (kind().fit(x[:, None], y, probability=p).predict(grid) for p in (None, probability))
    assert (soft == "b").sum() > (plain == "b").sum()


def test_probabilities_pass_through_a_pipeline_and_a_search():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 2)) * [1, 1000]
    pipeline = make_pipeline(StandardScaler(), EAPCClassifier())
    search = GridSearchCV(pipeline, {"eapcclassifier__bins": np.arange(2, 4)}, cv=3, error_score="raise")
    search.fit(x, x[:, 0] > 0, eapcclassifier__probability=0.5 + np.tanh(abs(x[:, 0])) / 2)
    assert search.best_score_ > 0.85


@pytest.mark.parametrize("probability", [[1, 1], [80, 90, 70], [1, np.nan, 1]])
def test_bad_probabilities_are_refused(probability):
    with pytest.raises(ValueError, match="probability"):
        FSALClassifier().fit([[0], [1], [2]], [0, 1, 1], probability=probability)
