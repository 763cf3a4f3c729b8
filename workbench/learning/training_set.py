"""The labels, as the learners see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.learning.answers import FirstAnswers

_PER_LABEL = ("rows", "classes", "distributions", "sampling_probabilities", "checks", "judged")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The current labels, at most one for each row of the features. They are in the order of teaching,
    which for answers is oldest first."""

    rows: Ints  # (n,)
    classes: Ints  # (n,) numbered as in `Outcomes`
    distributions: Floats  # (n, k); a row sums to 1, or has each tag's own probability, NaN if not on offer
    sampling_probabilities: Floats  # (n,)
    checks: Bools  # (n,) drawn uniformly at random
    judged: Bools  # (n,) its probability was judged for this item, and not set for many at once
    # No fit depends on these two. They serve the estimates and the advice.
    history: FirstAnswers | None = None  # None where the labels are themselves the first, blind answers
    class_names: tuple[str, ...] = ()
    candidates: Bools | None = None  # whether each row may be asked about; no prediction depends on it
    scope: Bools | None = None  # the rows that the estimates and the advice are about, if not all
    # Class k + i is a parent, and these are its members. A learner is given `partial.completed` labels,
    # whose `classes` are all leaves, and whose `answers` are the classes as they were given.
    branches: tuple[Ints, ...] = ()
    answers: Ints | None = None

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
            np.ones(count, bool),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Ints | Bools) -> Self:
        """Some of the labels, with the whole history."""
        answers = None if self.answers is None else self.answers[which]
        return replace(self, **{name: getattr(self, name)[which] for name in _PER_LABEL}, answers=answers)

    def __add__(self, later: Self) -> Self:
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in _PER_LABEL
        }
        history = self.first_answers.followed_by(later.first_answers, len(self))
        return replace(self, **joined, history=history)

    def first(self, count: int) -> Self:
        """As it stood when the label of that number had just been given."""
        if self.history is None or count >= len(self):
            return self[:count]
        return replace(self[:count], history=self.history[self.history.labels_before < count])

    @property
    def first_answers(self) -> FirstAnswers:
        return self.history or FirstAnswers.blind(self.rows, self.classes, self.checks)

    @property
    def given(self) -> Ints:
        return self.classes if self.answers is None else self.answers

    @property
    def are_exact(self) -> Bools:
        """(n,) False where the class is a guess, since the answer stopped at a parent."""
        return self.given == self.classes

    def leaves(self, parent: int) -> Ints:
        count = self.distributions.shape[1]
        return (members := self.branches[parent - count])[members < count]

    def of_given(self, probabilities: Floats) -> Floats:
        """(n,) From each label's row of `probabilities`, that of the class as it was given."""
        own = probabilities[np.arange(len(self)), self.classes]
        for place in np.flatnonzero(~self.are_exact).tolist():
            own[place] = probabilities[place, self.leaves(self.given[place])].sum()
        return own

    def class_name(self, index: int) -> str:
        return self.class_names[index] if self.class_names else f"class {index + 1}"

    @property
    def probabilities(self) -> Floats:
        """(n,) The probability given to each label's own class."""
        return self.distributions[np.arange(len(self)), self.classes]
