"""A model's class probabilities, frozen in a few bytes an item, and the chances of a draw that suit them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Floats, Ints

Bytes = NDArray[np.integer]
_EVEN_PART = 0.55  # of the chances, so that a model that is sure and wrong is found out
_UNPROVEN = 4  # a model is half believed after this many labels
_STEP = 5  # coarse probabilities compress better, and guess as well


@dataclass(frozen=True, eq=False)
class Guesses:
    """Each item's likeliest classes. What is left of its probability is spread over the others."""

    classes: tuple[Bytes, ...]
    levels: tuple[Bytes, ...]  # their probabilities, in 255ths
    class_count: int

    @classmethod
    def of(cls, probabilities: Floats, depth: int, step: int = _STEP) -> "Guesses":
        left, rows = probabilities.copy(), np.arange(len(probabilities))
        classes, levels = [], []
        for _ in range(min(depth, probabilities.shape[1] - 1)):
            best = left.argmax(axis=1)
            classes.append(best.astype(np.min_scalar_type(probabilities.shape[1] - 1)))
            levels.append((step * np.round(left[rows, best] * (255 / step))).astype(np.uint8))
            left[rows, best] = -1
        return cls(tuple(classes), tuple(levels), probabilities.shape[1])

    def probabilities(self, rows: Ints) -> Floats:
        """(len(rows), k) Each sums to 1, whatever the rounding has done."""
        shares = self.sums(rows, np.arange(len(rows)), len(rows)).clip(0)
        return shares / shares.sum(axis=1, keepdims=True)

    def sums(self, rows: Ints | slice, bins: Ints, bin_count: int, weights: Floats | float = 1.0) -> Floats:
        """(bin_count, k) The probabilities of `rows`, times their `weights`, added up in each one's bin."""
        count, levels = self.class_count, [weights * (level[rows] / 255) for level in self.levels]
        rest, firsts = (weights - sum(levels)) / (count - len(levels)), count * bins.astype(np.intp)
        sums = np.repeat(np.bincount(bins, rest, bin_count), count).astype(float)
        for classes, level in zip(self.classes, levels, strict=True):
            sums += np.bincount(firsts + classes[rows], level - rest, len(sums))
        return sums.reshape(bin_count, count)


class TagGuesses(Guesses):
    """The `levels` are each tag's own, in order."""

    @classmethod
    def of(cls, probabilities: Floats, depth: int, step: int = _STEP) -> "Guesses":
        levels = step * np.round(np.nan_to_num(probabilities.T) * (255 / step))
        return cls((), tuple(levels.astype(np.uint8)), len(levels))

    def probabilities(self, rows: Ints) -> Floats:
        return np.array([level[rows] for level in self.levels]).T / 255

    def sums(self, rows: Ints | slice, bins: Ints, bin_count: int, weights: Floats | float = 1.0) -> Floats:
        return np.array(
            [np.bincount(bins, weights * (each[rows] / 255), bin_count) for each in self.levels], float
        ).T


def credence(held_out: Floats, answers: Floats) -> tuple[float, Floats]:
    """How much of the model's guess to keep, and the classes' frequencies, which make up the rest.

    It is the slope of the answers on their held-out guesses. So a useless model adds no noise to a count.
    """
    labels, count = held_out.shape
    frequencies = (answers.sum(axis=0) + 0.5) / (labels + count / 2)
    claims = held_out - frequencies
    borne_out = np.sum(claims * (answers - frequencies))
    slope = np.clip(1.1 * borne_out / (np.sum(claims**2) + 1), 0, 1)  # held-out guesses are a little worse
    return float(slope * labels / (labels + _UNPROVEN)), frequencies


def doubts_of(probabilities: Floats) -> Floats:
    """The expected squared distance from each guess to its answer."""
    return np.maximum(np.einsum("ij,ij->i", probabilities, 1 - probabilities), 0)


def drawing_weights(doubts: Floats) -> Bytes:
    """Chances in proportion to the root of the doubt give the least variance, if the model is calibrated."""
    roots = np.sqrt(doubts) + 1e-6
    chances = _EVEN_PART + (1 - _EVEN_PART) * roots / roots.mean()
    return np.ceil(chances * (62.999 / chances.max())).astype(np.uint8)


def spread_of(doubts: Floats, weights: Bytes) -> float:
    """The variance that the model expects of one draw's estimates of the shares, summed over the classes."""
    return float(np.mean(doubts / weights) * weights.mean())
