"""Single runs of the FSAL paper's experiments."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.progress import Progress
from workbench.core.settings import Settings
from workbench.learning.learner import Learner
from workbench.simulation.experts import Expert
from workbench.simulation.papers.data import PaperData
from workbench.simulation.papers.fsal_methods import METHODS
from workbench.simulation.papers.protocol import AUTO
from workbench.simulation.trials import Exam, Record, learning_curve

FOLDS = 10
SIGMA = P_MIN = 0.2
_GENERATED_POOL, _GENERATED_EXAM = 8000, 20_000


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
        return Learner(features, 2, Settings(strategy=AUTO), seed, embedded), expert_for(
            eta, True, sigma, seed
        )
    method = METHODS[name]
    learner = method.learner(features, 2, Settings(sigma=SIGMA, p_min=P_MIN), seed)
    return learner, expert_for(eta, method.soft, sigma, seed)
