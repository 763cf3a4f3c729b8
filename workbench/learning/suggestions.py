"""One outside model's guesses, for each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logit

from workbench.core.arrays import Floats, Ints
from workbench.learning.geometry import in_chunks
from workbench.learning.outcomes import ONE_CLASS, Outcomes

_USUAL_CONFIDENCE = 0.85  # of a class that comes without one
_SUREST = 0.005  # from 0 and from 1


@dataclass(frozen=True, eq=False)
class Suggestions:
    """Each row's likeliest classes. What is left of its probability is spread over all the others.

    Each tag has its own probability, which is 0 unless it is listed.
    """

    source: str
    class_count: int
    listed: Ints  # (rows, depth) classes, or -1; after a merge of classes, one may be listed twice
    confidences: Floats  # (rows, depth) NaN where the source gave none
    outcomes: Outcomes = ONE_CLASS

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, listed=self.listed[rows], confidences=self.confidences[rows])

    @cached_property
    def classes(self) -> Ints:
        """(rows,) The suggested class, however low its confidence, or set of tags; -1 for none."""
        if self.listed.shape[1] == 1 and not self.outcomes.are_tags:
            return self.listed[:, 0]

        def likeliest(rows: Ints) -> np.ndarray:
            stated = self._stated(rows)
            return np.where(stated.any(axis=1), self.outcomes.likeliest(stated), -1)

        return in_chunks(likeliest, np.arange(len(self.listed)), self._step).astype(np.int32)

    def probabilities(self, rows: Ints) -> Floats:
        """(m, k) All alike, for a row without a suggestion."""
        stated = self._stated(rows)
        if self.outcomes.are_tags:
            return stated.clip(max=1)
        is_open = stated == 0
        rest = (1 - stated.sum(axis=1, keepdims=True)).clip(0) / is_open.sum(axis=1, keepdims=True).clip(1)
        shares = np.where(is_open, rest, stated)
        return shares / shares.sum(axis=1, keepdims=True)

    def odds_of(self, classes: Ints) -> Floats:
        """(rows,) The log odds of any of these. A row without a suggestion gets the mean, which is 0."""
        rows = np.arange(len(self.listed))
        chances = in_chunks(lambda part: self.probabilities(part)[:, classes].sum(axis=1), rows, self._step)
        odds, has_one = logit(chances.clip(_SUREST, 1 - _SUREST)), self.classes >= 0
        return np.where(has_one, odds - odds[has_one].sum() / max(has_one.sum(), 1), 0).astype(np.float32)

    @property
    def _step(self) -> int:
        return min(16_384, 2_000_000 // self.class_count)

    def _stated(self, rows: Ints) -> Floats:
        stated = np.zeros((len(rows), self.class_count + 1))
        confidences = np.nan_to_num(self.confidences[rows], nan=_USUAL_CONFIDENCE).clip(1e-6)
        for classes, confidence in zip(self.listed[rows].T, confidences.T, strict=True):
            stated[np.arange(len(rows)), classes] += confidence
        return stated[:, :-1]
