"""The EAPC paper's methods, of which all but SMLogReg use the product's SVM, and single runs of them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.settings import Settings
from workbench.learning.choice import Choice, RankedCandidates, Turn
from workbench.learning.classifier import LinearScores, Scores
from workbench.learning.feature_pool import FeaturePool, RandomPurpose
from workbench.learning.learner import Learner
from workbench.learning.models.svm import SoftLabelSvm, approximate_change, bin_of, density_weights
from workbench.learning.schedule import start_rows
from workbench.learning.strategies.base import Strategy, StrategyModel
from workbench.learning.strategies.eapc import SVM_SCALE, Eapc
from workbench.learning.strategies.random import RandomModel
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import NOISE_LEVELS, Expert, teacher_scores
from workbench.simulation.papers.protocol import AUTO, Method, PaperData
from workbench.simulation.trials import Exam, Record, learning_curve

# Scores candidates, given the SVM, the candidates and all unlabeled items. The highest is asked about.
Criterion = Callable[[SoftLabelSvm, Floats, Floats], Floats]


def uncertainty(svm: SoftLabelSvm, candidates: Floats, unlabeled: Floats) -> Floats:
    """Highest where the two best classes are closest."""
    second, first = np.sort(svm.projections(candidates), axis=1)[:, -2:].T
    return 1 / (1 + first - second)


def exact_change(svm: SoftLabelSvm, candidates: Floats, unlabeled: Floats) -> Floats:
    """Δ(x⁺), by retraining with each class and bin that each candidate might be given."""
    chances = density_weights(svm, candidates, svm.points[:, :-1], svm.classes, svm.levels)
    chances /= chances.sum(axis=(1, 2), keepdims=True)
    before, changes = svm.projections(unlabeled), np.zeros(len(candidates))
    for index, candidate in enumerate(candidates):
        points = np.vstack([svm.points[:, :-1], candidate])
        for label, level in np.argwhere(chances[index]):
            retrained = svm.given(points, np.append(svm.classes, label), np.append(svm.levels, level))
            moved = np.abs(retrained.projections(unlabeled) - before).sum()
            changes[index] += chances[index, label, level] * moved
    return changes


@dataclass(frozen=True, eq=False)
class SvmModel(RandomModel):
    svm: SoftLabelSvm
    criterion: Criterion | None
    sample: int | None

    @cached_property
    def scorer(self) -> Scores:
        return LinearScores.of(self.svm.weights, SVM_SCALE)

    def propose(self, turn: Turn) -> Choice | None:  # type: ignore[override]
        if self.criterion is None or not len(self.svm.classes):
            return None
        rows = self.pool.random(RandomPurpose.COIN, turn.step).permutation(np.flatnonzero(turn.available))
        unlabeled = SVM_SCALE * self.pool.points(rows)
        scores = self.criterion(self.svm, unlabeled[: self.sample], unlabeled)
        return RankedCandidates.of(rows[: self.sample], scores).best(turn, Reason.INFLUENTIAL)


class Svm(Eapc):
    """Asks about the best of `sample` random candidates, or of all. Without a criterion, asks at random."""

    def __init__(
        self,
        pool: FeaturePool,
        settings: Settings,
        criterion: Criterion | None = None,
        sample: int | None = None,
    ) -> None:
        super().__init__(pool, settings)
        self._criterion, self._sample = criterion, sample

    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        (svm,) = self._train_svms(training_set, self.pool.points(training_set.rows), progress).each
        return SvmModel(self.pool, self._prior, svm, self._criterion, self._sample)  # no variance is plotted


@dataclass(frozen=True, eq=False)
class LogisticModel(RandomModel):
    weights: Floats  # (k, d + 1)

    @cached_property
    def scorer(self) -> Scores:
        return LinearScores.of(self.weights, SVM_SCALE)


class SoftLogistic(Strategy):
    """One logistic regression for each class. Its target is the exact probability, or 0 for another class."""

    def __init__(self, pool: FeaturePool, settings: Settings) -> None:
        super().__init__(pool, settings)
        self._weights: Floats = np.zeros((pool.class_count, pool.width + 1))

    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        x = np.column_stack([SVM_SCALE * self.pool.points(training_set.rows), np.ones(len(training_set))])
        stated = (np.eye(self.pool.class_count)[training_set.classes] * training_set.distributions).T
        pairs = zip(stated, self._weights, strict=True)
        self._weights = np.array([_regressed(x, targets, self.settings.b, start) for targets, start in pairs])
        return LogisticModel(self.pool, self._prior, self._weights)


def _regressed(x: Floats, targets: Floats, cost: float, weights: Floats) -> Floats:
    """Minimise |w|²/2 + cost · cross-entropy by Newton's method, halving any step that overshoots."""

    def loss(w: Floats) -> float:
        logits = x @ w
        return float(w @ w / 2 + cost * (np.logaddexp(0, logits) - targets * logits).sum())

    while True:
        predicted = expit(x @ weights)
        gradient = weights + cost * (predicted - targets) @ x
        hessian = np.eye(len(weights)) + cost * (x.T * predicted * (1 - predicted)) @ x
        step, before = np.linalg.solve(hessian, gradient), loss(weights)
        if step @ gradient < 1e-5 * (1 + before):
            return weights - step
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step


_HARD = {"c": 0.0, "bins": 1}
_LOGISTIC = {"b": 10.0}  # the SVM's cost of 1 underfits; chosen on splits that are not reported
METHODS = {
    "MSVM": Method("Multi-class SVM, random selection", Svm, False, _HARD),
    "MSVMUnc": Method("MSVM, smallest margin first", partial(Svm, criterion=uncertainty), False, _HARD),
    "MSVMAct": Method("MSVM with EAPC's selection", Eapc, False, _HARD),
    "SMLogReg": Method("Logistic regression, random selection", SoftLogistic, True, _LOGISTIC),
    "SMSVM": Method("Soft-label SVM, random selection", Svm, True),
    "SMSVMRe": Method("SMSVM, projection change by retraining", partial(Svm, criterion=exact_change), True),
    "SMSVMAct": Method("SMSVM with EAPC's selection", Eapc, True),
}


def on_sample(name: str, sample: int) -> Method:
    """SMSVMRe or SMSVMAct, scoring only that many random candidates for each query."""
    criterion = {"SMSVMRe": exact_change, "SMSVMAct": approximate_change}[name]
    return replace(METHODS[name], strategy=partial(Svm, criterion=criterion, sample=sample))


@dataclass(frozen=True)
class Setup:
    """All that the paper leaves open. The defaults are the product's, with a random start."""

    features: str = "standard"
    b: float = 1.0
    c: float = 1.0
    bins: int = 3
    start: int = 20  # labels
    diverse_start: bool = False
    budget: int = 150
    teacher_classes: bool = False  # the classes are the teacher's predictions: a departure from the paper

    @property
    def checkpoints(self) -> range:
        return range(self.start, self.budget + 1, 5)


@dataclass(frozen=True, eq=False)
class DataSplit:
    train: Ints
    test: Ints
    truth: Ints  # of every item
    expert: Expert  # for every item, without noise


def split_of(data: PaperData, seed: int, teacher_classes: bool = False) -> DataSplit:
    """Half of a table trains the SVM whose softmax gives the soft labels. The rest is split two to one."""
    rows, truth = np.random.default_rng([seed, 10]).permutation(len(data.target)), data.target
    if data.votes is not None:
        expert = Expert.from_votes(data.votes, truth)
    else:
        taught, rows = np.array_split(rows, 2)
        scores = teacher_scores(FeaturePool(data.features, data.class_count, seed), taught, truth)
        truth = scores.argmax(axis=1) if teacher_classes else truth
        expert = Expert.from_votes(scores, truth)
    train, test = np.split(rows, [2 * len(rows) // 3])
    return DataSplit(train, test, truth, expert)


def random_start(classes: Ints, size: int) -> Ints:
    """The first item of each class, then the next in order. The items are already shuffled."""
    firsts = np.unique(classes, return_index=True)[1]
    return np.concatenate([firsts, np.setdiff1d(np.arange(len(classes)), firsts)])[: max(size, len(firsts))]


def represented(data: PaperData, kind: str) -> Floats:
    """The product's features, or another usual way to prepare a table for a linear SVM."""
    features = data.features.astype(np.float64)
    if kind == "min-max":
        assert data.columns is not None
        return (data.columns - data.columns.min(axis=0)) / np.ptp(data.columns, axis=0)
    if "whitened" in kind:
        values, axes = np.linalg.eigh(np.cov(features.T))
        features = features @ axes / np.sqrt(values + 0.05)
    if "rbf" in kind:
        from sklearn.kernel_approximation import Nystroem

        points = FeaturePool(features, data.class_count, 0).scaled(features)
        features = Nystroem(gamma=0.5, n_components=64, random_state=0).fit_transform(points)
        features -= features.mean(axis=0)
    if "unit" in kind:
        features /= np.linalg.norm(features, axis=1, keepdims=True)
    return features


def curve(
    data: PaperData, name: str, noise: str, seed: int, setup: Setup, sample: int | None, progress: Progress
) -> Record:
    """One method on one split. `sample` limits the candidates that are scored for each query."""
    split = split_of(data, seed, setup.teacher_classes)
    features, class_count = represented(data, setup.features), data.class_count
    expert = split.expert.with_relative_noise(NOISE_LEVELS[noise], seed).for_rows(split.train)
    pool = features[split.train]
    if name == AUTO:
        learner = Learner(pool, class_count, Settings(strategy=AUTO), seed, data.embedded)
    else:
        start = random_start(expert.classes, setup.start)
        if setup.diverse_start:
            start = start_rows(FeaturePool(pool, setup.start, seed))  # it takes a centre for each class
        method = on_sample(name, sample) if sample else METHODS[name]
        settings = Settings(b=setup.b, c=setup.c, bins=setup.bins)
        learner = method.learner(pool, class_count, settings, seed, start)
    exam = Exam.of(features[split.test], split.truth[split.test], class_count)
    return learning_curve(learner, expert, exam, setup.checkpoints, progress)


def compare_scores(data: PaperData, seed: int, labels: int, sample: int, progress: Progress) -> Record:
    """Both scores of the same candidates after `labels` random labels, and what each costs for the pool."""
    split, setup = split_of(data, seed), Setup()
    expert, features = split.expert.for_rows(split.train), data.features[split.train]
    points = SVM_SCALE * FeaturePool(features, data.class_count, seed).scaled(features)
    labeled = random_start(expert.classes, labels)
    levels = bin_of(expert.probabilities[labeled], data.class_count, setup.bins)
    svm = SoftLabelSvm.untrained(points.shape[1], data.class_count, setup.bins, setup.b, setup.c)
    svm = svm.given(points[labeled], expert.classes[labeled], levels, progress)
    unlabeled = np.delete(points, labeled, axis=0)
    approximate = approximate_change(svm, unlabeled, unlabeled)[:sample]
    began = time.thread_time()
    exact = exact_change(svm, unlabeled[:sample], unlabeled)
    seconds = (time.thread_time() - began) * len(unlabeled) / len(exact)
    ranks = rankdata(exact)
    return {
        "approximate": approximate.tolist(),
        "exact": exact.tolist(),
        "correlation": [float(np.corrcoef(rankdata(approximate), ranks)[0, 1])],
        "percentile": [float((ranks[approximate.argmax()] - 1) / (len(ranks) - 1))],
        "pool_seconds": [seconds],
    }
