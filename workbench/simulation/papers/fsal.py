"""The FSAL paper's methods, all four of which share the product's GP, and single runs of its experiments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.core.settings import Settings
from workbench.learning.feature_pool import RandomPurpose
from workbench.learning.learner import Learner
from workbench.learning.models.gp import Observations, Posterior
from workbench.learning.strategies.base import Strategy, StrategyModel
from workbench.learning.strategies.fsal import Fsal, FsalModel
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert
from workbench.simulation.papers.protocol import AUTO, Method, PaperData
from workbench.simulation.trials import Exam, Record, learning_curve

COMMITTEE_SIZE = 10
FIRST_BATCH = 10  # labels taken without a coin, from which the first committee is drawn
FOLDS = 10
SIGMA = P_MIN = 0.2
_GENERATED_POOL, _GENERATED_EXAM = 8000, 20_000


@dataclass(frozen=True, eq=False)
class IwalModel(FsalModel):
    """FSAL's stream, coin and weighted fit, with IWAL's rule for the coin."""

    committee: tuple[Posterior, ...]

    def sampling_weights(self, points: Floats, rows: Ints | None = None) -> Floats:
        """p_min + (1 - p_min) · the largest difference in 0/1 loss between two members, on either label."""
        if not self.committee:
            return np.ones(len(points))
        votes = np.array([member.mean(points).argmax(axis=1) for member in self.committee])
        return np.where((votes != votes[0]).any(axis=0), 1.0, self.p_min)


class Iwal(Strategy):
    """Importance-weighted active learning (Beygelzimer, Dasgupta and Langford 2009), by bootstrap.

    The committee is drawn again each time the labels have doubled.
    """

    _committee: tuple[Posterior, ...] = ()
    _drawn_from: Observations | None = None

    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        gp = self._fixed_gp(training_set, progress, weighted=True)
        batches = len(training_set) // FIRST_BATCH
        if not batches:
            return IwalModel(self.pool, gp, gp, self.settings.p_min, ())
        seen = gp.seen[: FIRST_BATCH * 2 ** (batches.bit_length() - 1)]
        earlier = self._drawn_from
        if earlier is None or not len(earlier) == len(seen) == earlier.shared_with(seen):
            self._committee, self._drawn_from = self._bootstrapped(seen, progress), seen
        return IwalModel(self.pool, gp, gp, self.settings.p_min, self._committee)

    def _bootstrapped(self, seen: Observations, progress: Progress) -> tuple[Posterior, ...]:
        count = len(seen)
        (random,) = self.pool.random(RandomPurpose.COIN, count).spawn(1)
        members = []
        for copies in random.multinomial(count, np.full(count, 1 / count), COMMITTEE_SIZE):
            drawn = copies > 0
            # An item drawn n times counts as one with an nth of the noise.
            sample = Observations(seen.points[drawn], seen.targets[drawn], seen.noise[drawn] / copies[drawn])
            members.append(self._prior.given(sample, progress))
        return tuple(members)


METHODS = {
    "FSAL": Method("Algorithm 1, on fractional scores", Fsal, soft=True),
    "Passive": Method("FSAL with every coin at 1, on 0/1 labels", Fsal, soft=False, settings={"p_min": 1.0}),
    "Active": Method("Importance-weighted active learning, on 0/1 labels", Iwal, soft=False),
    "PassiveSoft": Method("Passive, on fractional scores", Fsal, soft=True, settings={"p_min": 1.0}),
}


def fold_of(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Training and test rows. Each ten seeds in a row make one cross-validation."""
    repeat, fold = divmod(seed, FOLDS)
    folds = np.array_split(np.random.default_rng([repeat, 11]).permutation(count), FOLDS)
    return np.concatenate(folds[:fold] + folds[fold + 1 :]), folds[fold]


def expert_for(eta: Floats, soft: bool, sigma: float, seed: int) -> Expert:
    """S_f: η plus noise, truncated. Or S_c: 0/1 labels drawn with probability η."""
    if soft:
        return Expert.from_scores(eta).with_additive_noise(sigma, seed)
    return Expert.certain(2, (np.random.default_rng([seed, 12]).random(len(eta)) < eta).astype(np.int64))


def exam_for(features: Floats, eta: Floats) -> Exam:
    """Accuracy is against the likelier class; an item at exactly 0.5 has none. The others are section 2's."""
    chances = np.column_stack([1 - eta, eta])
    right = np.where(np.isclose(chances, 0.5), np.nan, chances > 0.5)
    excess = chances.max(axis=1, keepdims=True) - chances
    return Exam(features, {"accuracy": right, "drawn_accuracy": chances, "excess_error": excess})


def with_margin(gamma: float, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Points on either side of a curved boundary, and their η, with P(|2η - 1| < ω) = ω^γ exactly.

    γ sets how many points lie near the boundary. η stays smooth: the theorem assumes that the GP can fit it.
    """
    even, along = random.uniform(-1, 1, (2, count))
    across = np.sign(even) * np.abs(even) ** (1 / gamma)
    return np.column_stack([across + 0.3 * np.sin(2 * along), along]), (1 + across) / 2


def curve(
    data: PaperData, name: str, sigma: float, seed: int, checkpoints: Sequence[int], progress: Progress
) -> Record:
    """One method on one fold."""
    train, test = fold_of(len(data.target), seed)
    learner, expert = _pair(name, data.features[train], data.target[train], sigma, seed, data.embedded)
    exam = exam_for(data.features[test], data.target[test])
    return learning_curve(learner, expert, exam, checkpoints, progress)


def generated_curve(
    gamma: float, name: str, seed: int, checkpoints: Sequence[int], progress: Progress
) -> Record:
    """One method on fresh data with the margin exponent γ."""
    random = np.random.default_rng([seed, 13])
    learner, expert = _pair(name, *with_margin(gamma, _GENERATED_POOL, random), SIGMA, seed, False)
    exam = exam_for(*with_margin(gamma, _GENERATED_EXAM, random))
    return learning_curve(learner, expert, exam, checkpoints, progress)


def _pair(
    name: str, features: Floats, eta: Floats, sigma: float, seed: int, embedded: bool
) -> tuple[Learner, Expert]:
    if name == AUTO:
        learner = Learner(features, 2, Settings(strategy=AUTO), seed, embedded)
        return learner, expert_for(eta, True, sigma, seed)
    method = METHODS[name]
    learner = method.learner(features, 2, Settings(sigma=SIGMA, p_min=P_MIN), seed)
    return learner, expert_for(eta, method.soft, sigma, seed)
