"""What every strategy must do."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

from tests.flawed_experts import with_wrong_classes
from workbench.core.errors import Cancelled
from workbench.core.reasons import BY_COIN, Reason
from workbench.core.settings import RANGES, STRATEGIES, Settings
from workbench.learning.choice import Turn
from workbench.learning.learner import Learner
from workbench.learning.models import gp
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert
from workbench.simulation.trials import label_with

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=list(STRATEGIES))
def strategy(request):
    return request.param


def blobs(class_count=3, count=240, spread=0.5, seed=0):
    random = np.random.default_rng(seed)
    classes = np.arange(count) % class_count
    angles = 2 * np.pi * classes / class_count
    features = spread * random.normal(size=(count, 4))
    features[:, :2] += np.column_stack([np.cos(angles), np.sin(angles)])
    features = features.astype(np.float32)
    features.flags.writeable = False
    return features, Expert.from_probabilities(class_count, classes, random.uniform(0.7, 1, count))


def run(strategy, features, expert, budget, seed=0, **settings):
    learner = Learner(features, expert.class_count, Settings(strategy=strategy, **settings), seed)
    return list(label_with(learner, expert, budget))


def rows_of(steps):
    return [step.choice.row for step in steps]


def evidence_on(rows, expert):
    rows = np.asarray(rows, int)
    given = expert.for_rows(rows)
    return TrainingSet.of(expert.class_count, rows, given.classes, given.probabilities, checks=rows % 3 == 0)


def assert_sound(model, features):
    probabilities = model.probabilities(features)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities >= 0).all()
    predicted = probabilities[np.arange(len(features)), model.predicted_classes(features)]
    np.testing.assert_allclose(predicted, probabilities.max(axis=1))
    assert (model.variance(features) > 0).all()
    assert np.isfinite(model.scores(features)).all()
    sampling = model.sampling_probabilities(features)
    for values in (sampling, model.doubts()):
        assert ((values >= 0) & (values <= 1)).all()
    assert not model.sampling_is_share or sampling.sum() == pytest.approx(1)
    assert len(model.doubts()) == len(model.held_out_classes()) == len(model.training_set)
    assert model.advice().state in ("early", "improving", "settled")
    accuracy = model.accuracy()
    assert accuracy is None or 0 <= accuracy.low <= accuracy.estimate <= accuracy.high <= 1


def assert_alike(strategy, model, other, features):
    tolerance = 0.002 if strategy == "eapc" else 1e-5  # the SVM is solved to a tolerance
    np.testing.assert_allclose(model.probabilities(features), other.probabilities(features), atol=tolerance)
    np.testing.assert_allclose(model.variance(features), other.variance(features), atol=1e-6)


def test_a_choice_carries_the_variance_at_its_item(strategy):
    features, expert = blobs()
    for before, step in pairwise(run(strategy, features, expert, 20)):
        assert step.choice.variance == pytest.approx(before.model.variance(features[[step.choice.row]])[0])


@pytest.mark.parametrize("class_count", [2, 4])
def test_it_learns(strategy, class_count):
    features, expert = blobs(class_count, spread=0.3)
    steps = run(strategy, features, expert, 40)
    assert np.mean(steps[-1].model.predicted_classes(features) == expert.classes) > 0.88
    assert all(step.choice.variance > 0 and 0 < step.choice.sampling_probability <= 1 for step in steps)
    assert_sound(steps[-1].model, features)


def test_with_no_labels_every_class_is_equally_likely(strategy):
    features, expert = blobs()
    model = Learner(features, 3, Settings(strategy=strategy), 0).fit(evidence_on([], expert))
    np.testing.assert_allclose(model.probabilities(features), 1 / 3)
    assert model.probabilities(features[:0]).shape == (0, 3)
    assert model.accuracy() is None
    assert model.advice().state == "early"
    assert_sound(model, features)


@pytest.mark.parametrize(
    "features",
    [
        blobs(count=1)[0],
        blobs(count=2)[0],
        blobs(count=30)[0],
        np.zeros((30, 3), np.float32),
        np.repeat(blobs(count=3)[0], 10, axis=0),
        np.column_stack([blobs(count=30)[0][:, 0], np.zeros(30, np.float32)]),
        np.vstack([blobs(count=29)[0], np.full((1, 4), 1e4, np.float32)]),
    ],
    ids=["one", "two", "plain", "identical", "duplicates", "constant column", "outlier"],
)
def test_every_item_is_asked_once_and_then_nothing(strategy, features):
    steps = run(strategy, features, blobs(count=len(features))[1], 100)
    assert sorted(rows_of(steps)) == list(range(len(features)))
    assert_sound(steps[-1].model, features)


def test_identical_answers_keep_it_exploring_without_starving_the_strategy(strategy):
    features, _ = blobs()
    steps = run(strategy, features, Expert.certain(3, np.zeros(240, int)), 40)
    assert (steps[-1].model.predicted_classes(features) == 0).mean() > 0.95
    assert_sound(steps[-1].model, features)
    late = {step.choice.reason for step in steps[25:]}
    if strategy != "random":
        assert {Reason.EXPLORE, Reason.CHECK} < late


def test_the_start_visits_every_cluster(strategy):
    features, expert = blobs(8, spread=0.03)
    steps = run(strategy, features, expert, 8)
    if strategy == "random":
        assert {step.choice.reason for step in steps} == {Reason.CHECK}
    else:
        assert sorted(expert.classes[rows_of(steps)]) == list(range(8))


def test_many_classes(strategy):
    features, expert = blobs(200, count=400)
    model = Learner(features, 200, Settings(strategy=strategy), 0).fit(evidence_on(range(40), expert))
    assert model.choose(Turn(np.arange(400) >= 40, 40)).row >= 40
    assert_sound(model, features)


@pytest.mark.parametrize("end", [0, 1])
def test_the_ends_of_the_settings_ranges_work(strategy, end):
    features = np.repeat(blobs(count=20)[0], 2, axis=0)
    ends = {name: bounds[end] for name, bounds in RANGES.items()} | {"sigma": RANGES["sigma"][1 - end]}
    assert_sound(run(strategy, features, blobs(count=40)[1], 14, **ends)[-1].model, features)


def test_the_seed_fixes_the_queries_and_the_scale_does_not_matter(strategy):
    features, expert = blobs()
    rows = rows_of(run(strategy, features, expert, 25))
    assert rows == rows_of(run(strategy, features * 1024, expert, 25))
    assert rows == rows_of(run(strategy, features / 2**20, expert, 25))
    assert rows != rows_of(run(strategy, features, expert, 25, seed=1))


@pytest.mark.parametrize(("share", "expected"), [(0, 0), (0.2, 8), (0.5, 20)])
def test_the_share_of_checks_is_as_set(strategy, share, expected):
    steps = run(strategy, *blobs(), 50, check_share=share)
    checks = [step.choice for step in steps[10:] if step.choice.reason is Reason.CHECK]
    assert len(checks) == (40 if strategy == "random" else expected)
    for count, step in enumerate(steps):
        assert step.model.training_set.sampling_probabilities[-1] == 1 or step.choice.reason in BY_COIN
        if step.choice.reason is Reason.CHECK:
            assert step.choice.sampling_probability == 1 / (len(blobs()[0]) - count)


def test_checks_are_uniform_over_what_is_available(strategy):
    features, expert = blobs(count=30)
    model = Learner(features, 3, Settings(strategy=strategy), 0).fit(evidence_on(range(20), expert))
    rows = [model.choose(Turn(np.arange(30) >= 20, 5 * step + 4)).row for step in range(1000)]
    counts = np.bincount(rows, minlength=30)
    assert counts[:20].sum() == 0
    assert 65 < counts[20:].min() <= counts.max() < 135


def test_a_stale_snapshot_serves_the_whole_pool_purely(strategy):
    features, expert = blobs(count=60)
    model = Learner(features, 3, Settings(strategy=strategy), 0).fit(evidence_on(range(12), expert))
    available, cursor = np.arange(60) >= 12, 0
    for step in range(12, 60):
        choice = model.choose(Turn(available, step, cursor))
        assert choice == model.choose(Turn(available, step, cursor))
        assert available[choice.row]
        available[choice.row], cursor = False, choice.cursor
    assert model.choose(Turn(available, 60, cursor)) is None


def test_the_last_item_of_a_large_pool_is_found(strategy):
    features, expert = blobs(count=30_000)
    model = Learner(features, 3, Settings(strategy=strategy), 0).fit(evidence_on(range(12), expert))
    for row in (12, 17_000, 29_999):
        assert model.choose(Turn(np.arange(30_000) == row, 12)).row == row


@pytest.mark.parametrize("limit", [1000, 40])
def test_undos_and_relabels_leave_no_trace(strategy, limit, monkeypatch):
    monkeypatch.setattr(gp, "EXACT_LIMIT", limit)
    features, expert = blobs()
    wrong = with_wrong_classes(expert, 1.0, seed=0)
    random = np.random.default_rng(0)
    learner, rows = Learner(features, 3, Settings(strategy=strategy), 0), []
    for row in range(80):
        rows.append(row)
        learner.fit(evidence_on(rows, wrong if row % 17 == 0 else expert))
        if row % 7 == 0:
            del rows[random.integers(len(rows))]
        elif row % 5 == 0:
            rows.append(rows.pop(random.integers(len(rows))))
    training_set = evidence_on(rows, expert)
    worn, new = (
        learner.fit(training_set),
        Learner(features, 3, Settings(strategy=strategy), 0).fit(training_set),
    )
    assert_alike(strategy, worn, new, features)
    turn = Turn(np.arange(240) >= 80, 80)
    assert worn.choose(turn).row == new.choose(turn).row


def test_a_fit_can_be_cancelled_at_any_point(strategy):
    features, expert = blobs()
    training_set = evidence_on(range(45), expert)
    expected = Learner(features, 3, Settings(strategy=strategy), 0).fit(training_set)
    for allowed in (0, 1, 2, 3, 5, 9):
        learner = Learner(features, 3, Settings(strategy=strategy), 0)
        learner.fit(training_set[:20])
        calls = iter(range(allowed))

        def progress(*_, calls=calls):
            if next(calls, None) is None:
                raise Cancelled

        with suppress(Cancelled):
            learner.fit(training_set, progress)
            assert allowed > 1
        assert_alike(strategy, learner.fit(training_set), expected, features)


def test_a_snapshot_stays_the_same_while_the_learner_moves_on(strategy):
    features, expert = blobs()
    learner = Learner(features, 3, Settings(strategy=strategy), 0)
    model = learner.fit(evidence_on(range(30), expert))

    def reading(_=None):
        choice = model.choose(Turn(np.arange(240) >= 30, 30))
        return choice, model.probabilities(features).tolist(), model.variance(features).tolist()

    before = reading()
    with ThreadPoolExecutor(1) as other_thread:
        during = other_thread.map(reading, range(10))
        for count in (31, 10, 0, 45):
            learner.fit(evidence_on(range(100, 100 + count), expert))
    assert [*during, reading()] == [before] * 11


def test_accuracy_is_honest_when_there_is_nothing_to_learn(strategy):
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 100)).astype(np.float32)
    checks = np.arange(300) % 3 > 0
    training_set = TrainingSet.of(2, range(300), random.integers(2, size=300), np.ones(300), checks=checks)
    model = Learner(features, 2, Settings(strategy=strategy), 0).fit(training_set)
    assert model.accuracy().estimate < 0.58
    assert model.probabilities(random.normal(size=(200, 100))).max(axis=1).mean() < 0.65


def test_a_wrong_class_is_the_most_doubted(strategy):
    features, expert = blobs(spread=0.25)
    classes = expert.classes[:60].copy()
    classes[17] = (classes[17] + 1) % 3
    training_set = TrainingSet.of(3, range(60), classes, expert.probabilities[:60])
    model = Learner(features, 3, Settings(strategy=strategy), 0).fit(training_set)
    assert model.doubts().argmax() == 17
    assert model.held_out_classes()[17] == expert.classes[17]


def test_advice_tells_a_solved_task_from_an_open_one(strategy):
    def state(features, expert):
        learner = Learner(features, expert.class_count, Settings(strategy=strategy), 0)
        return learner.fit(evidence_on(range(100), expert)).advice().state

    assert state(*blobs(spread=0.1)) == "settled"
    features = np.random.default_rng(0).normal(size=(500, 40)).astype(np.float32)
    assert state(features, Expert.certain(2, (features.sum(axis=1) > 0).astype(int))) == "improving"
