import math

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from tests.goals.searches import wealth_of
from tests.made_data import write_rows
from workbench.core.progress import no_progress
from workbench.data.dataset import open_dataset
from workbench.data.features.word_pairs import word_pairs
from workbench.data.tables import Role, TableOptions
from workbench.inference.recall import allowed_misses, stake_for
from workbench.learning.ranker import Examples, Nearness, Ranker, WordSimilarity, fit_svm


def test_the_svm_is_liblinears():
    random = np.random.default_rng(0)
    points, costs = random.normal(size=(80, 30)).astype(np.float32) / 5, random.uniform(0.1, 2, 80)
    are_finds = points[:, 0] + random.normal(size=80) / 10 > 0.1
    reference = LinearSVC(tol=1e-8).fit(points, are_finds, costs)
    coefficients = fit_svm(points @ points.T, are_finds, costs, np.zeros(80))
    assert coefficients @ points == pytest.approx(reference.coef_[0], abs=0.02)


def compared(folder, texts):
    path = write_rows(folder / "texts.csv", [{"text": text} for text in texts])
    return word_pairs([open_dataset(path, TableOptions(roles={"text": Role.TEXT}))], no_progress)


def test_the_words_view_is_the_cosine_of_whole_tfidf(tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.integers(30, size=9)) for _ in range(20)]
    whole = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts)
    (weights, topics), rows = compared(tmp_path, texts), np.arange(20)
    view = WordSimilarity(weights, 0 * topics)
    assert view.between(rows, rows) == pytest.approx((whole @ whole.T).toarray(), abs=1e-5)
    view, coefficients = WordSimilarity(weights, topics), random.normal(size=10)
    for unread in (rows[10:], rows[18:]):
        expected = view.between(unread, rows[:10]) @ coefficients
        assert view.scores(unread, rows[:10], coefficients) == pytest.approx(expected, abs=1e-4)


def test_a_word_s_forms_are_alike_and_a_title_counts_for_more(tmp_path):
    filler = "\n\nA longer text on {} that goes on for some time."
    texts = [
        f"{title}{filler.format(body)}" for title, body in [("screening", "tax"), ("tax", "screened")] * 2
    ]
    weights, _ = compared(tmp_path, ["screens", "unrelated", *texts])
    unrelated, in_title, in_body = (weights @ weights.T).toarray()[0, 1:4]
    assert in_title > 1.5 * in_body > unrelated == 0


def test_texts_without_a_word_in_common_are_alike_by_their_topic(tmp_path):
    random, kinds = np.random.default_rng(0), np.arange(400) % 2
    texts = [" ".join(f"{'ab'[kind]}{n}" for n in random.integers(150, size=12)) for kind in kinds]
    weights, topics = compared(tmp_path, texts)
    apart, alike = (weights @ weights.T).toarray() == 0, topics @ topics.T
    same = kinds[:, None] == kinds
    assert alike[apart & same].mean() > alike[apart & ~same].mean() + 0.05


@pytest.mark.parametrize("telling", [0, 1])
def test_the_labels_weigh_the_views(telling):
    random, rows = np.random.default_rng(0), np.arange(300)
    are_finds, points = rows % 4 == 0, random.normal(size=(2, 300, 8)).astype(np.float32) / 3
    points[telling, are_finds, 0] += 1
    views = (
        WordSimilarity(sparse.csr_array(points[0] / 3), np.zeros((300, 0))),
        Nearness(points[1], rows, 300),
    )
    ranker = Ranker.fit(views, Examples(rows, are_finds, np.ones(300)))
    assert ranker.weights[telling] > max(0.5, views[telling].trust)


def test_an_earlier_ranker_only_saves_work():
    random, rows = np.random.default_rng(0), np.arange(200)
    points = random.normal(size=(200, 4)).astype(np.float32)
    views, examples = [Nearness(points, rows, 200)], Examples(rows, points[:, 0] > 1, np.ones(200))
    fresh = Ranker.fit(views, examples[rows < 100]).scores(rows)
    for earlier in (rows < 70, rows % 3 > 0):
        warm = Ranker.fit(views, examples[rows < 100], Ranker.fit(views, examples[earlier]))
        assert warm.scores(rows) == pytest.approx(fresh, abs=0.05)


def test_with_everything_staked_and_no_find_the_test_is_the_hypergeometric():
    evidence = wealth_of(500 - np.arange(99), np.full(99, 60), np.zeros(99, bool), 60, 0.95, 1)
    assert np.exp(-evidence) == pytest.approx(hypergeom.pmf(0, 500, 4, np.arange(1, 100)))


@pytest.mark.parametrize(("found", "missing"), [(20, 6), (20, 7), (20, 9), (8, 3), (8, 5)])
def test_the_exact_chance_of_a_false_stop_is_within_the_risk(found, missing):
    """Every path of draws, looked at after each."""
    size, recall, stake = 24, 0.8, stake_for(allowed_misses(found, 0.8))

    def risk(hits):
        now = found + sum(hits)
        if now >= recall * (found + missing) or len(hits) == size:
            return 0
        before = found + np.r_[0, np.cumsum(hits)][:-1]
        evidence = wealth_of(size - np.arange(len(hits)), before, np.array(hits, bool), now, recall, stake)
        if evidence.max(initial=0) >= -math.log(0.05):
            return 1
        chance = (missing - sum(hits)) / (size - len(hits))
        return chance * risk([*hits, True]) + (chance < 1 and (1 - chance) * risk([*hits, False]))

    assert 0.01 < risk([]) <= 0.05
