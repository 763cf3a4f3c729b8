"""The labels, as the learners see them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Evidence:
    """The current labels, oldest first, at most one for each row of the features."""

    rows: Ints  # (n,)
    classes: Ints  # (n,)
    distributions: Floats  # (n, k); each row sums to 1
    sampling_probabilities: Floats  # (n,)
    checks: Bools  # (n,) drawn uniformly at random

    @classmethod
    def of(
        cls,
        class_count: int,
        rows: Sequence[int] | Ints,
        classes: Sequence[int] | Ints,
        probabilities: Sequence[float] | Floats,
        sampling_probabilities: Sequence[float] | Floats | None = None,
        checks: Sequence[bool] | Bools | None = None,
    ) -> Self:
        """From plain answers: the class gets its probability, at least 1/k, and the others share the rest."""
        count = len(rows)
        chosen = np.asarray(classes, dtype=np.int64)
        stated = np.clip(np.asarray(probabilities, dtype=np.float64), 1 / class_count, 1.0)
        distributions = np.repeat(((1 - stated) / (class_count - 1))[:, None], class_count, axis=1)
        distributions[np.arange(count), chosen] = stated
        return cls(
            np.asarray(rows, dtype=np.int64),
            chosen,
            distributions,
            np.ones(count) if sampling_probabilities is None else np.asarray(sampling_probabilities, float),
            np.zeros(count, bool) if checks is None else np.asarray(checks, bool),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Ints | Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def __add__(self, later: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(later, name)]) for name in names))

    @property
    def probabilities(self) -> Floats:
        """(n,) The probability given to each label's own class."""
        return self.distributions[np.arange(len(self)), self.classes]
