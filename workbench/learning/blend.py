"""A strategy's model joined with the priors, each trusted as far as the labels bear it out."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from workbench.core.arrays import Floats, Ints, places_in
from workbench.learning.classifier import BlendedScores, LinearScores, Scores
from workbench.learning.geometry import RowMemo, in_chunks
from workbench.learning.models.calibration import Rivalry, fitted_sharpness
from workbench.learning.priors import NamePrior, Prior
from workbench.learning.stack import Said, Stack, TagStack
from workbench.learning.strategies.base import StrategyModel
from workbench.learning.training_set import TrainingSet

_MOST_LABELS, _MOST_CELLS, _FEWEST_LABELS = 2000, 40_000, 400  # that the weights are fitted to
_CELL_LIMIT = 100_000  # comes before the fewest labels
_LATEST, _LATEST_CELLS = 1000, 200_000  # labels that the sharpness is fitted to


class Blend:
    """Scores are in the strategy's units. Where no prior is trusted, they are the strategy's own.

    Tags are always stacked, since each needs a threshold of its own. All is worked out when first needed.
    """

    def __init__(self, model: StrategyModel, priors: Sequence[Prior], training_set: TrainingSet) -> None:
        self.model, self._priors, self._training_set = model, priors, training_set
        self._own_held_out = RowMemo(model.held_out_scores, len(training_set), model.pool.class_count)

    @property
    def trusted(self) -> list[Prior]:
        """The priors that the labels have not spoken against."""
        return [each.prior for each in self._stack.said] if self._priors and self._stack else []

    @property
    def has_suggestions(self) -> bool:
        """Whether any were given, trusted or not."""
        return any(prior.source is not None for prior in self._priors)

    @property
    def of_features(self) -> "Blend":
        """Without the suggestions, which belong to rows of the pool."""
        return self._of_names if self.has_suggestions else self

    @cached_property
    def _of_names(self) -> "Blend":
        return Blend(
            self.model, [prior for prior in self._priors if prior.source is None], self._training_set
        )

    @cached_property
    def scorer(self) -> Scores:
        """For any points, and so without the suggestions."""
        stack, unit = self.of_features._stack, self.model.usual_sharpness
        if stack is None:
            return self.model.scorer
        slopes = np.zeros((self.model.pool.width, len(stack.biases)))
        for said, (weights,) in zip(stack.said, stack.weights, strict=True):
            assert isinstance(said.prior, NamePrior)
            slopes += said.prior.slopes * weights
        named = LinearScores(slopes / unit, stack.biases / unit)
        return BlendedScores(self.model.scorer, stack.own, named, self.of_features._rivalry)

    def rescored(self, rows: Ints, scores: Floats, features: Floats | None = None) -> Floats:
        """(m, k) From the strategy's own scores of these rows. `features` take the place of the rows' own."""
        return self._with_rivals(self.stacked(rows, scores, features))

    def stacked(self, rows: Ints, scores: Floats, features: Floats | None = None) -> Floats:
        """As `rescored`, but with each tag on its own. That is quicker, and good enough for asking."""
        if (stack := self._stack) is None:
            return scores
        unit, pool = self.model.usual_sharpness, self.model.pool

        def blended(part: Ints) -> Floats:
            if not stack.said:
                return stack.log_odds(unit * scores[part], [])
            points = pool.points(rows[part]) if features is None else pool.scaled(features[part])
            return stack.log_odds(unit * scores[part], Said.by(self.trusted, rows[part], points))

        return in_chunks(blended, np.arange(len(rows)), 8192) / unit

    def scores(self, rows: Ints, labels: int | None = None) -> Floats:
        """(m, k) Of rows of the pool. With `labels`, the strategy has seen only so many of the first."""
        model = self.model
        if labels is not None:
            return self.rescored(rows, model.earlier_scores(model.pool.points(rows), labels))
        return self.rescored(rows, in_chunks(lambda part: model.scores(model.pool.points(part)), rows))

    def held_out_scores(self, which: Ints) -> Floats:
        """(m, k) At each of these labels, from a model and weights that did not see it."""
        return self._with_rivals(self._held_out_stacked(which, self._own_held_out(which)))

    def untuned_scores(self, which: Ints) -> Floats | None:
        """As `held_out_scores`, from the strategy's `untuned_scores`."""
        own = self.model.untuned_scores(which)
        return None if own is None else self._with_rivals(self._held_out_stacked(which, own))

    def _with_rivals(self, scores: Floats) -> Floats:
        return self._rivalry(scores) if self._rivalry else scores

    @cached_property
    def _rivalry(self) -> Rivalry | None:
        pool, fitted = self.model.pool, self._fitted
        if not pool.outcomes.are_tags:
            return None
        given = pool.given(self._training_set[fitted])
        scores = self._held_out_stacked(fitted, self._own_held_out(fitted))
        return Rivalry.fitted(scores, self.model.usual_sharpness, given)

    def _held_out_stacked(self, which: Ints, own: Floats) -> Floats:
        scores = self.stacked(self._training_set.rows[which], own)
        if self._stack and len(self._fitted):
            places = places_in(self._fitted, len(self._training_set))[which]
            scores[places >= 0] -= self._own_influence[places[places >= 0]]
        return scores

    @cached_property
    def _own_influence(self) -> Floats:
        assert self._stack
        return self._stack.own_influence() / self.model.usual_sharpness

    @cached_property
    def sharpness(self) -> float:
        """What the scores are multiplied by before the softmax."""
        usual, labels = self.model.usual_sharpness, self._training_set
        if self.model.pool.outcomes.are_tags:
            return usual
        latest = np.flatnonzero(labels.are_exact)[
            -min(_LATEST, _LATEST_CELLS // self.model.pool.class_count) :
        ]
        return self.model.caution * fitted_sharpness(
            self.held_out_scores(latest), labels.classes[latest], usual
        )

    @cached_property
    def _fitted(self) -> Ints:
        """An even spread of the labels, since the latest are all close calls."""
        count, exact = self.model.pool.class_count, np.flatnonzero(self._training_set.are_exact)
        most = min(np.clip(_MOST_CELLS // count, _FEWEST_LABELS, _MOST_LABELS), _CELL_LIMIT // count)
        return exact[np.linspace(0, len(exact) - 1, min(len(exact), most)).round().astype(int)]

    @cached_property
    def _stack(self) -> Stack | None:
        pool = self.model.pool
        if not (self._priors or pool.outcomes.are_tags):
            return None
        labels, own = self._training_set[self._fitted], self._own_held_out(self._fitted)
        said = Said.by(self._priors, labels.rows, pool.points(labels.rows))
        if pool.outcomes.are_tags:
            return TagStack.of_useful(self.model.usual_sharpness * own, said, pool.given(labels))
        stack = Stack.of_useful(self.model.usual_sharpness * own, said, labels.classes)
        return stack if stack.said else None
