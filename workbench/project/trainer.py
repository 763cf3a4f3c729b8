"""The learner, joined to a pool of which only some items may have features yet."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.learning.choice import Choice, Turn, Workings
from workbench.learning.model import Model
from workbench.project.fit_request import FitRequest

if TYPE_CHECKING:
    from workbench.data.features.pipeline import Features
    from workbench.learning.learner import Learner

_TRUE_ACCURACY_SAMPLE = 5000


class PoolModel(Model):
    """A model that knows which rows of the pool its features belong to."""

    def __init__(self, model: Model, features: "Features", request: FitRequest) -> None:
        super().__init__(model.training_set, model._blend, model._schedule, model._strategy_model)
        self.features, self.request = features, request

    def choose(self, turn: Turn) -> Choice | None:
        rows = self.features.rows
        if len(rows) < len(turn.available):
            turn = replace(turn, available=turn.available[rows])
        choice = super().choose(turn)
        return choice and replace(choice, row=int(rows[choice.row]))

    def workings(self, row: int) -> Workings | None:
        places, known = _places(self.features.rows, np.array([row]))
        return super().workings(places.item()) if known.all() else None

    def probabilities_at(self, row: int) -> Floats | None:
        """The distribution that the person is predicted to give."""
        return next(iter(self.predict_answers(np.array([row]))[1]), None)

    def predict(self, rows: Ints, progress: Progress = no_progress) -> tuple[Bools, Floats]:
        """Which of the rows have features, and the class probabilities of those."""
        places, known = _places(self.features.rows, rows)
        return known, self.probabilities(self.features.matrix[places[known]], progress, places[known])

    def predict_answers(self, rows: Ints, progress: Progress = no_progress) -> tuple[Bools, Floats, Floats]:
        """Which of the rows have features, and the `distributions` and `probabilities` of those."""
        places, known = _places(self.features.rows, rows)
        return known, *self.predictions(self.features.matrix[places[known]], progress, places[known])

    def features_at(self, rows: Ints) -> tuple[Bools, Floats]:
        """Which of the rows have features, and a row of the matrix for each; any for the others."""
        places, known = _places(self.features.rows, rows)
        return known, self.features.matrix[places]

    @property
    def taught_rows(self) -> Ints:
        """The pool row of each label that the model knows."""
        return self.features.rows[self.training_set.rows]

    def unlabeled_sample(self, most: int) -> Ints:
        """Places in the feature matrix. The same ones from fit to fit, so that curves do not jitter."""
        count, scope = len(self.features.rows), self.training_set.scope
        places = np.arange(count) if scope is None else np.flatnonzero(scope)
        sample = (
            np.random.default_rng(0).choice(places, most, replace=False) if len(places) > most else places
        )
        return np.setdiff1d(sample, self.training_set.rows)

    def true_accuracy(self, key: Ints) -> float | None:
        """Against an answer key (a class for each pool row, or -1), on the items without a label."""
        places = self.unlabeled_sample(_TRUE_ACCURACY_SAMPLE)
        known = key[self.features.rows[places]]
        places = places[(known >= 0) & (self.outcomes.are_tags | (known < self.request.class_count))]
        if not len(places):
            return None
        predicted = self.outcomes.likeliest(self.probabilities(self.features.matrix[places], rows=places))
        return float(np.mean(predicted == key[self.features.rows[places]]))


class Trainer:
    """Keeps a learner warm from one fit to the next. Owned by one thread."""

    def __init__(self, features: "Features") -> None:
        self.features = features
        self._learner: Learner | None = None
        self._built_for: object = None

    def fit(self, request: FitRequest, progress: Progress = no_progress) -> PoolModel:
        from workbench.data.features.meaning import name_slopes
        from workbench.learning.learner import Learner

        features, wanted = self.features, (request.class_count, request.settings, request.seed)
        priors = request.wording, request.suggestions, request.outcomes
        if self._learner is None or (wanted, priors) != self._built_for:
            self._learner = Learner(
                features.matrix,
                *wanted,
                features.embedded,
                name_slopes=name_slopes(features, request.wording, progress),
                suggestions=[each[features.rows] for each in request.suggestions],
                outcomes=request.outcomes,
            )
            self._built_for = wanted, priors
        places, known = _places(self.features.rows, request.training_set.rows)
        answers = request.training_set.first_answers
        answered, answer_known = _places(self.features.rows, answers.rows)
        history = replace(answers, rows=answered)[answer_known]
        training_set = replace(request.training_set, rows=places, history=history)[known]
        if training_set.candidates is not None:
            training_set = replace(training_set, candidates=training_set.candidates[self.features.rows])
        if training_set.scope is not None:
            training_set = replace(training_set, scope=training_set.scope[self.features.rows])
        return PoolModel(self._learner.fit(training_set, progress), self.features, request)


def _places(sorted_rows: Ints, rows: Ints) -> tuple[Ints, Bools]:
    places = np.searchsorted(sorted_rows, rows).clip(max=len(sorted_rows) - 1)
    return places, sorted_rows[places] == rows
