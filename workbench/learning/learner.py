"""From labels to models."""

from collections.abc import Callable, Sequence

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.core.settings import Settings
from workbench.learning.blend import Blend
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.model import Model
from workbench.learning.outcomes import ONE_CLASS, Outcomes
from workbench.learning.partial import completed
from workbench.learning.priors import Leads, NamePrior, Prior, SuggestionPrior
from workbench.learning.schedule import Schedule, start_rows, start_size, unexplored
from workbench.learning.strategies.auto import Auto
from workbench.learning.strategies.base import Strategy
from workbench.learning.strategies.eapc import Eapc
from workbench.learning.strategies.fsal import Fsal
from workbench.learning.strategies.random import Random
from workbench.learning.suggestions import Suggestions
from workbench.learning.training_set import TrainingSet

_STRATEGIES: dict[str, type[Strategy]] = {"auto": Auto, "fsal": Fsal, "eapc": Eapc, "random": Random}


class Learner:
    """Owned by one thread. What `fit` returns depends on its arguments and these, not on earlier fits.

    `features` are centred, at any overall scale. `embedded` says that their columns are principal
    components. `name_slopes` lead from the features to the log odds that the class names give. They and the
    `suggestions`, which have a row for each of the features', are priors. Two arguments are for experiments:
    `strategy` replaces the one that the settings name, and `start` gives the first rows to ask about, after
    which every query is the strategy's own.
    """

    def __init__(
        self,
        features: Floats,
        class_count: int,
        settings: Settings,
        seed: int,
        embedded: bool = False,
        strategy: Callable[[FeaturePool, Settings], Strategy] | None = None,
        start: Ints | None = None,
        name_slopes: Floats | None = None,
        suggestions: Sequence[Suggestions] = (),
        outcomes: Outcomes = ONE_CLASS,
    ) -> None:
        self.pool = FeaturePool(features, class_count, seed, embedded, outcomes)
        self._strategy = (strategy or _STRATEGIES[settings.strategy])(self.pool, settings)
        self._check_share = 1.0 if self._strategy.only_checks else settings.check_share
        self._given_start = start
        self._start: Ints | None = None
        self._priors: list[Prior] = [SuggestionPrior(self.pool, each) for each in suggestions]
        if name_slopes is not None and settings.use_names:
            self._priors.insert(0, NamePrior(self.pool, name_slopes))
        self._leads: Leads | None = None

    def fit(self, training_set: TrainingSet, progress: Progress = no_progress) -> Model:
        """Cheapest when the labels start as they did in the last call. Safe to cancel through `progress`."""
        training_set = training_set[np.arange(len(training_set))]  # a copy, which the caller cannot change
        training_set = completed(training_set, self.pool)
        progress("Updating the model", 0, 0)
        model = self._strategy.fit(training_set, progress)
        blend = Blend(model, self._priors, training_set)
        needs_odds = self.pool.outcomes.are_tags and model.asks_by_odds
        if needs_odds or (blend.has_suggestions and any(prior.source is not None for prior in blend.trusted)):
            model = model.guided(blend.stacked, training_set)
        return Model(training_set, blend, self._schedule(training_set), model)

    def _schedule(self, training_set: TrainingSet) -> Schedule:
        if self._given_start is not None:
            return Schedule(self.pool, 0.0, len(training_set), self._given_start, None)
        start, frontier = np.empty(0, np.int64), None
        if self._check_share < 1:
            if len(training_set) < start_size(self.pool):
                if self._start is None:
                    self._start = start_rows(self.pool)
                start = np.asarray(self._start)
            if not (sizes := self.pool.outcomes.sizes(training_set.classes, self.pool.class_count)).all():
                frontier = unexplored(self.pool, training_set)
                if self._priors:
                    self._leads = self._leads or Leads(self.pool, self._priors)
                    start = np.r_[self._leads.for_classes(np.flatnonzero(sizes == 0)), start]
        return Schedule(self.pool, self._check_share, len(training_set), start, frontier)
