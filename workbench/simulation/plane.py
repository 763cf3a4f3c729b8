"""Data with two columns of numbers, where a demo can draw each model's beliefs and the true boundary."""

from dataclasses import dataclass, replace

import numpy as np
from contourpy import contour_generator
from scipy.interpolate import griddata
from scipy.spatial import KDTree
from scipy.special import logit

from workbench.core.arrays import Floats, Ints
from workbench.data.features.pipeline import Features
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet
from workbench.simulation.demo import Standing
from workbench.simulation.experts import Expert, teacher_scores

LATEST = 20  # queries
_CELLS, _MOST_INTERPOLATED = 72, 3000
_FAR = 1.5  # times the spacing of evenly spread points
_WORTH_SQUARES = 0.05  # of accuracy
_MOST_MOVES = 12  # possible answers that are drawn
_GAP = np.full((1, 2), np.nan)  # between the pieces of a line


@dataclass(frozen=True, eq=False)
class Fields:
    """One run's model, over the plane's grid."""

    run: Standing
    accuracy: float | None
    belief: Floats  # (cells, cells, k)
    variance: Floats
    sampling: Floats  # its probability, or the score
    boundary: Floats  # (n, 2)
    moves: list[tuple[int, float, Floats]]  # EAPC's boundary after each answer: its class and probability
    gathered: int  # of the latest queries, those among the quarter of the points nearest the true boundary


class Plane:
    """Where no straight lines part the classes, every strategy also gets the columns' squares and product.

    EAPC's SVM is linear in its features, and no straight line does better than chance on a circle.
    """

    shape = (_CELLS, _CELLS)

    def __init__(self, columns: dict[str, Floats], features: Features, key: Ints, expert: Expert) -> None:
        self.names, self._key = list(columns), key
        self.places = places = np.column_stack(list(columns.values()))[features.rows]
        self.axes = [np.linspace(each.min(), each.max(), _CELLS) for each in places.T]
        # Each feature rises with its column, so a grid in the columns' own units can be read off the pool.
        matrix, order = features.matrix, np.argsort(places, axis=0)
        scaled = [np.interp(self.axes[i], places[order[:, i], i], matrix[order[:, i], i]) for i in (0, 1)]
        grid, expert = np.stack(np.meshgrid(*scaled), axis=-1).reshape(-1, 2), expert.for_rows(features.rows)
        centre, spread = _terms(matrix).mean(axis=0), _terms(matrix).std(axis=0).clip(1e-9)
        terms = ((_terms(matrix) - centre) / spread).astype(np.float32)
        self.has_squares = _best_linear(terms, expert) > _best_linear(matrix, expert) + _WORTH_SQUARES
        if self.has_squares:
            features, grid = replace(features, matrix=terms), (_terms(grid) - centre) / spread
        self.features, self._grid = features, grid.astype(np.float32)
        self.truth = self._true_boundary(expert)
        on_it, span = self.truth[np.isfinite(self.truth[:, 0])], np.ptp(places, axis=0)
        distances = KDTree(on_it / span).query(places / span)[0] if len(on_it) else np.zeros(len(places))
        self._is_near = distances < np.quantile(distances, 0.25)

    @classmethod
    def of(cls, columns: dict[str, Floats], features: Features, key: Ints, expert: Expert) -> "Plane | None":
        """For two features. None unless they are made of these columns, and the points fill an area."""
        if len(columns) != 2:
            return None
        places = np.column_stack(list(columns.values()))[features.rows]
        if not np.isfinite(places).all() or np.linalg.matrix_rank(_thinned(places) - places[0]) < 2:
            return None
        return cls(columns, features, key, expert)

    def fields(self, run: Standing, is_hard: bool) -> Fields:
        model, grid, labels = run.model, self._grid, run.model.training_set
        return Fields(
            run,
            model.true_accuracy(self._key) if len(labels) else None,
            model.probabilities(grid).reshape(*self.shape, -1),
            model.variance(grid).reshape(self.shape),
            model.sampling_probabilities(grid).reshape(self.shape),
            self._boundary(model.scores(grid)) if len(labels) else _GAP[:0],
            self._moves(run, is_hard) if model.request.settings.strategy == "eapc" and len(labels) else [],
            int(self._is_near[labels.rows[-LATEST:]].sum()),
        )

    def _moves(self, run: Standing, is_hard: bool) -> list[tuple[int, float, Floats]]:
        """By refitting, which is what EAPC's score approximates."""
        if run.next_row is None:
            return []
        request, moves = run.model.request, []
        count, bins = request.class_count, request.settings.bins
        middles = 1 / count + (1 - 1 / count) * (np.arange(bins) + 0.5) / bins
        learner = Learner(self.features.matrix, count, request.settings, request.seed)
        for probability in [1.0] if is_hard or count * bins > _MOST_MOVES else middles.tolist():
            for index in range(min(count, _MOST_MOVES)):
                answer = TrainingSet.of(count, [run.next_row], [index], [probability])
                scores = learner.fit(run.model.training_set + answer).scores(self._grid)
                moves.append((index, probability, self._boundary(scores)))
        return moves

    def _true_boundary(self, expert: Expert) -> Floats:
        """Between the points of different classes, nearer to those of which the expert is less sure."""
        odds = logit(expert.probabilities.clip(0.505, 0.9999))
        scores = np.eye(expert.class_count)[expert.classes] * odds[:, None]
        span = np.ptp(self.places, axis=0)
        places, grid = _thinned(self.places) / span, np.stack(np.meshgrid(*self.axes), axis=-1) / span
        scores = griddata(places, _thinned(scores), grid)
        scores[KDTree(places).query(grid)[0] > _FAR / np.sqrt(len(places))] = np.nan  # where nothing is known
        return self._boundary(scores)

    def _boundary(self, scores: Floats) -> Floats:
        scores, pieces = scores.reshape(*self.shape, -1), [_GAP]
        for index in range(scores.shape[2] - 1):  # the last class's edges belong to another's too
            lead = scores[..., index] - np.delete(scores, index, axis=2).max(axis=2)
            for line in contour_generator(self.axes[0], self.axes[1], np.ma.masked_invalid(lead)).lines(0):
                pieces += [np.asarray(line), _GAP]
        return np.concatenate(pieces)


def _best_linear(features: Floats, expert: Expert) -> float:
    """The accuracy of a linear model that knows all classes."""
    features, classes = _thinned(features), _thinned(expert.classes)
    scores = teacher_scores(FeaturePool(features, expert.class_count, 0), np.arange(len(classes)), classes)
    return float(np.mean(scores.argmax(axis=1) == classes))


def _terms(points: Floats) -> Floats:
    return np.column_stack([points, points**2, points.prod(axis=1)])


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _MOST_INTERPOLATED]
