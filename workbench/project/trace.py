"""The curves of accuracy and variance against the number of labels. They are rebuilt from the log."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.results import Accuracy
from workbench.learning.models.gp import EXACT_LIMIT
from workbench.project.fit_request import FitRequest
from workbench.project.trainer import PoolModel

_VARIANCE_SAMPLE = 1000
_MOST_CHECKPOINTS, _MOST_ASKED = 40, 512
_RATED, _QUANTILES = 400, 50


@dataclass(frozen=True)
class TracePoint:
    labels: int
    accuracy: Accuracy | None
    true_accuracy: float | None
    variance: tuple[float, ...] | None  # its 10th, 50th and 90th percentile over the unlabeled items
    # The variance at each of the latest labels before it was given; NaN where the item was not asked about.
    asked: tuple[float, ...] = ()
    # Until there is an accuracy: how many labels the others would have predicted, and of how many tried.
    guessed: tuple[int, int] | None = None
    ratings: tuple[float, ...] = ()  # FSAL's coins, or EAPC's scores over their mean: quantiles, from the top


def trace_point(model: PoolModel, key: Ints | None) -> TracePoint:
    """`key` is the answer key, if there is one: a class for each row of the pool, or -1."""
    unlabeled, labels = model.features.matrix[model.unlabeled_sample(_VARIANCE_SAMPLE)], model.training_set
    accuracy, latest = model.accuracy(), min(len(labels), len(labels) // 8 + 8, _MOST_ASKED)
    was_asked = np.isin(labels.rows[len(labels) - latest :], labels.first_answers.rows)
    return TracePoint(
        len(labels),
        accuracy,
        model.true_accuracy(key) if key is not None and model.has_guesses else None,
        tuple(np.percentile(model.variance(unlabeled), [10, 50, 90]).tolist()) if len(unlabeled) else None,
        tuple(np.where(was_asked, model.variance_when_labeled(latest), np.nan).tolist()),
        None if accuracy or len(labels) < 2 else _guessed(model),
        _from_the_top(model.ratings(model.unlabeled_sample(_RATED))),
    )


def _guessed(model: PoolModel) -> tuple[int, int]:
    right = model.held_out_hits()
    return int(right.sum()), len(right)


def _from_the_top(ratings: Floats) -> tuple[float, ...]:
    shares = 1 - (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return tuple(np.quantile(ratings, shares).tolist()) if len(ratings) else ()


def checkpoints(count: int) -> list[int]:
    """The label counts at which to refit, ending with `count`. Most stay the same as it grows."""
    stride = 1
    while count > stride * _MOST_CHECKPOINTS:
        stride *= 2
    return [*range(0, count, stride), count]


def is_worth_refitting(request: FitRequest, count: int, stride: int) -> bool:
    """Not amid thousands of labels that came in bulk, where a fit is slow and no model ever was."""
    asked = request.training_set.first_answers.labels_before
    return count <= EXACT_LIMIT or bool(((count - stride <= asked) & (asked < count)).any())


def shared_labels(old: FitRequest, new: FitRequest) -> int:
    """Up to how many labels the two requests give the same curves; -1 if not even at none."""
    if any(
        getattr(old, name) != getattr(new, name)
        for name in ("settings", "class_count", "wording", "suggestions")
    ):
        return -1
    count = min(len(old.training_set), len(new.training_set))
    before, after = old.training_set[:count], new.training_set[:count]
    same = (before.rows == after.rows) & (before.classes == after.classes) & (before.checks == after.checks)
    same &= np.isclose(before.distributions, after.distributions, 0, 0, equal_nan=True).all(axis=1)
    return count if same.all() else int(same.argmin())
