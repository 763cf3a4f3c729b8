"""The model for one set of labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, places_in
from workbench.core.progress import Progress, no_progress
from workbench.core.results import Accuracy, Advice
from workbench.learning.accuracy import CheckedModel
from workbench.learning.advice import advise
from workbench.learning.blend import Blend
from workbench.learning.choice import Choice, Turn, Workings, shares_of
from workbench.learning.classifier import Classifier
from workbench.learning.geometry import in_chunks
from workbench.learning.models.calibration import TagLink, softmax
from workbench.learning.models.gp import MANY
from workbench.learning.schedule import Schedule
from workbench.learning.slider import SliderFit, heard
from workbench.learning.strategies.base import StrategyModel
from workbench.learning.training_set import TrainingSet

_LINK_LABELS, _MOST_TRIED = 400, 4096
_STEP = 2048  # labels that are left out between two reports of progress

Some = slice | Ints | Bools  # of the labels, by their places in the training set
_ALL = slice(None)


class Model:
    """Later fits never change it, and any thread may call it.

    A suggestion belongs to a row. So it counts only where a call is told the `rows` that its features stand
    for. From features alone, the model predicts as its file does.

    `choose` is always quick. The first call of `probabilities`, `accuracy`, `advice`, `doubts` or
    `held_out_classes` leaves labels out in turn, which is work for a worker thread. The others reuse it.
    That takes as long as a fit for all of them, so a caller that needs only some says `which`.
    """

    def __init__(
        self, training_set: TrainingSet, blend: Blend, schedule: Schedule, asker: StrategyModel
    ) -> None:
        """`asker` is the strategy's model, perhaps `guided` by the blend."""
        self.training_set = training_set
        self.sampling_is_share = asker.sampling_is_share
        self._blend = blend
        self._strategy_model = asker
        self._pool = asker.pool
        self.outcomes = asker.pool.outcomes  # it reads answers off the (m, k) chances
        self._schedule = schedule
        self._sliders: dict[Blend, SliderFit] = {}  # two threads may both fill it, with the same values

    @property
    def has_guesses(self) -> bool:
        """From labels, the class names or suggestions. Always quick."""
        return bool(len(self.training_set)) or self.has_head_start

    @property
    def has_head_start(self) -> bool:
        """Some prior has a say."""
        return bool(self._blend.trusted)

    @property
    def uses_names(self) -> bool:
        """The class names were given, and the labels have not spoken against them."""
        return any(prior.source is None for prior in self._blend.trusted)

    @property
    def trusted_sources(self) -> list[str]:
        """Those whose suggestions the labels have not spoken against."""
        return [prior.source for prior in self._blend.trusted if prior.source is not None]

    def without_suggestions(self) -> "Model":
        return Model(self.training_set, self._blend.of_features, self._schedule, self._blend.model)

    def choose(self, turn: Turn) -> Choice | None:
        """What to ask next; None only when nothing is available."""
        choice = self._schedule.choose(turn, self._strategy_model)
        if choice is None or choice.variance is not None:
            return choice
        return replace(choice, variance=float(self.variance(self._pool.features[[choice.row]])[0]))

    def predicted_classes(
        self, features: Floats, progress: Progress = no_progress, rows: Ints | None = None
    ) -> Ints:
        """(m,) The most probable class. Cheaper than `probabilities`, as it needs no calibration."""
        if rows is not None and self._blend.has_suggestions:
            return self.outcomes.likeliest(self.probabilities(features, progress, rows))
        return self._map(
            lambda points: self.outcomes.predicted(self._blend.scorer(points, None)), features, progress
        )

    def probabilities(
        self, features: Floats, progress: Progress = no_progress, rows: Ints | None = None
    ) -> Floats:
        """(m, k) The chance that each class is right, whose highest users see as the confidence."""
        if rows is None or not self._blend.has_suggestions:
            return self.classifier().probabilities(features, progress)
        return self.outcomes.chances(self._pool_odds(features, progress, rows))

    def scores(self, features: Floats) -> Floats:
        """(m, k) Uncalibrated, so quick. The class with the highest is the prediction."""
        return self._map(lambda points: self._blend.scorer(points, None), features)

    def classifier(self) -> Classifier:
        tags = TagLink() if self.outcomes.are_tags else None
        return Classifier(self._pool.unit, self._blend.of_features.sharpness, self._blend.scorer, tags=tags)

    def pool_probabilities(self, rows: Ints, progress: Progress = no_progress) -> Floats:
        """(m, k) `probabilities` of the pool's own rows. Quicker for those that the fit has scored."""
        scored, scores = self._strategy_model.scores_at_hand()
        places = places_in(scored, self._pool.size)
        at_hand, probabilities = places[rows] >= 0, np.empty((len(rows), self._pool.class_count))
        scores = self._blend.rescored(rows[at_hand], scores[places[rows[at_hand]]])
        probabilities[at_hand] = self.outcomes.chances(self._blend.sharpness * scores)
        if len(others := rows[~at_hand]):
            probabilities[~at_hand] = self.probabilities(self._pool.features[others], progress, others)
        return probabilities

    def distributions(self, features: Floats, progress: Progress = no_progress) -> Floats:
        """(m, k) The answer that the person is predicted to give. It is led by the predicted class."""
        return self.predictions(features, progress)[0]

    def predictions(
        self, features: Floats, progress: Progress = no_progress, rows: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """`distributions` and `probabilities`, in one pass."""
        if not len(self.training_set):
            chances = self.probabilities(features, progress, rows)
            return chances.copy(), chances
        if rows is None or not self._blend.has_suggestions:
            return self.predictor(progress).predictions(features, progress)
        if self.outcomes.are_tags:
            odds = self._pool_odds(features, progress, rows)
            return self._tag_link(odds), self.outcomes.chances(odds)
        fit = self._slider_fit(self._blend, progress)
        own = Classifier(self._pool.unit, 1.0, self._blend.model.scorer).with_slider(fit.scores, fit.link)
        scores, log_shares = own.outputs(features, progress)
        odds = self._blend.sharpness * self._blend.rescored(rows, scores, features)
        return fit.link(log_shares, odds), softmax(odds)

    def predictor(self, progress: Progress = no_progress) -> Classifier:
        """The `classifier`, able to predict the person's distributions too."""
        if not len(self.training_set):
            return self.classifier()
        if self.outcomes.are_tags:
            return replace(self.classifier(), tags=self._tag_link)
        fit = self._slider_fit(self._blend.of_features, progress)
        return self.classifier().with_slider(fit.scores, fit.link)

    def pool_distributions(self, rows: Ints, progress: Progress = no_progress) -> Floats:
        """(m, k) `distributions` of the pool's own rows."""
        return self.predictions(self._pool.features[rows], progress, rows)[0]

    def held_out_distributions(self, which: Some = _ALL, progress: Progress = no_progress) -> Floats:
        """(n, k) `distributions` for each label when it is left out."""
        if self.outcomes.are_tags:
            return self._tag_link(_held_out_odds(self._blend, self._places(which)))
        if not len(self.training_set):
            return self.training_set.distributions
        return self._left_out(self._slider_fit(self._blend, progress).held_out, which, progress)

    def variance(self, features: Floats, progress: Progress = no_progress) -> Floats:
        """(m,) The GP's variance."""
        model = self._strategy_model
        return self._map(lambda points: model.gp.variance(model.view_map(points)), features, progress)

    def variance_when_labeled(self, count: int) -> Floats:
        """(count,) The GP's variance at each of the latest labels, given those before it."""
        gp, latest = self._strategy_model.gp, slice(len(self.training_set) - count, None)
        if gp.factor.size < len(gp.seen):  # among so many labels, one more hardly changes it
            return gp.variance(gp.seen.points[latest])
        return np.maximum(1 / np.diag(gp.factor.matrix)[latest] ** 2 - gp.seen.noise[latest], 1e-12)

    def sampling_probabilities(self, features: Floats, progress: Progress = no_progress) -> Floats:
        """(m,) FSAL's pₜ or, if `sampling_is_share`, each item's share of the total score of those given."""
        weights = self._map(self._strategy_model.sampling_weights, features, progress)
        return shares_of(weights) if self.sampling_is_share else weights

    def ratings(self, rows: Ints) -> Floats:
        """FSAL's pₜ at these rows, or all of EAPC's scores over their mean. Empty for the others."""
        return self._strategy_model.ratings(rows)

    def workings(self, row: int) -> Workings | None:
        """The numbers by which the strategy rates a row."""
        return self._strategy_model.workings(row)

    def accuracy(self) -> Accuracy | None:
        """Agreement with the person labeling; None until a few random checks were answered blind."""
        return CheckedModel(self._blend, self.training_set).accuracy()

    def confusion(self) -> Ints:
        """(k, k) The blind checks by their first answer (rows) and the class predicted without it."""
        return CheckedModel(self._blend, self.training_set).confusion()

    def held_out_classes(self, which: Some = _ALL) -> Ints:
        """(n,) The class predicted for each label when it is left out."""
        return self.outcomes.predicted(self._blend.held_out_scores(self._places(which)))

    def held_out_hits(self) -> Bools:
        """Whether the other labels predict each one; of very many, each of an even spread."""
        some = slice(None, None, 1 + len(self.training_set) // _MOST_TRIED)
        return self.held_out_classes(some) == self.training_set.classes[some]

    def held_out_probabilities(self, which: Some = _ALL, progress: Progress = no_progress) -> Floats:
        """(n, k) Calibrated, for each label when it is left out."""
        odds = self._left_out(partial(_held_out_odds, self._blend), which, progress)
        return self.outcomes.chances(odds)

    def doubts(self, progress: Progress = no_progress) -> Floats:
        """(n,) For each label, the probability that the other labels give to a different class.

        Of tags, that for the tag on which they differ most.
        """
        labels, chances = self.training_set, self.held_out_probabilities(progress=progress)
        if labels.answers is not None:
            return 1 - labels.of_given(chances)
        return 1 - self.outcomes.sureness(chances + 0 * labels.distributions, labels.classes)

    def is_doubted(self, progress: Progress = no_progress) -> Bools:
        """(n,) Whether the other labels make some class at least twice as likely as the one given.

        Most tags are unlikely for any one item, so one that was given is doubted only far below the usual.
        """
        chances = self.held_out_probabilities(progress=progress)
        if self.outcomes.are_tags:
            given, usual = self._pool.given(self.training_set), chances.sum(axis=0) / max(len(chances), 1)
            return (((given == 0) & (chances >= 2 / 3)) | ((given == 1) & (chances <= usual / 3))).any(axis=1)
        return chances.max(axis=1) >= 2 * (1 - self.doubts())

    def advice(self) -> Advice:
        return advise(self._blend, self.training_set)

    def _map(
        self, function: Callable[[Floats], np.ndarray], features: Floats, progress: Progress = no_progress
    ) -> np.ndarray:
        return in_chunks(lambda part: function(self._pool.scaled(part)), features, progress=progress)

    def _left_out(self, function: Callable[[Ints], Floats], which: Some, progress: Progress) -> Floats:
        places = self._places(which)
        return in_chunks(function, places, _STEP, progress, is_shared=len(places) > MANY)

    def _places(self, which: Some) -> Ints:
        return np.arange(len(self.training_set))[which]

    def _pool_odds(self, features: Floats, progress: Progress, rows: Ints) -> Floats:
        own = Classifier(self._pool.unit, 1.0, self._blend.model.scorer).log_odds(features, progress)
        return self._blend.sharpness * self._blend.rescored(rows, own, features)

    @cached_property
    def _tag_link(self) -> TagLink:
        some = np.flatnonzero(heard(self.training_set))[-_LINK_LABELS:]
        labels, odds = self.training_set[some], _held_out_odds(self._blend, some)
        return TagLink.fitted(odds, labels.distributions, self._pool.given(labels))

    def _slider_fit(self, blend: Blend, progress: Progress) -> SliderFit:
        if blend not in self._sliders:
            odds = partial(_held_out_odds, blend)
            self._sliders[blend] = SliderFit.of(blend.model, self.training_set, odds, progress)
        return self._sliders[blend]


def _held_out_odds(blend: Blend, which: Ints) -> Floats:
    return blend.sharpness * blend.held_out_scores(which)
