"""Training a project's model."""

from typing import TYPE_CHECKING

import numpy as np

from workbench.core.progress import Progress
from workbench.core.settings import Settings
from workbench.items.pool import Pool
from workbench.learning.training_set import TrainingSet
from workbench.project.extraction import Consent, fetch_models, warn_of_language
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel, Trainer

if TYPE_CHECKING:
    from workbench.data.features.pipeline import Features


class CurrentModel:
    """Brought up to date whenever it is asked for, in the caller's own thread."""

    def __init__(self, consent: Consent, progress: Progress) -> None:
        self._consent, self._progress = consent, progress
        self._built: tuple[Pool, Features] | None = None
        self._trainers: dict[int, Trainer] = {}  # by question, as are the fits
        self._fitted: dict[int, tuple[object, PoolModel]] = {}

    def features(self, state: ProjectState) -> "Features":
        """The same for all questions."""
        pool = state.pool
        if self._built is None or self._built[0] is not pool:
            warn_of_language(pool.datasets, pool.spec.recipe)
            fetch_models(pool.datasets, pool.spec.recipe, self._consent, self._progress)
            self.use(pool, features := all_features(pool, self._progress))
            return features
        return self._built[1]

    def use(self, pool: Pool, features: "Features") -> None:
        """Features of `pool` that have been computed already."""
        self._built, self._trainers = (pool, features), {}

    def fit(self, state: ProjectState) -> PoolModel:
        features, number = self.features(state), state.question.number
        trainer = self._trainers.setdefault(number, Trainer(features))
        scope = state.batch, state.group_rule, state.keeps_to_share and state.split
        wanted = trainer, state.revision, state.settings, scope
        if number not in self._fitted or self._fitted[number][0] != wanted:
            self._fitted[number] = (wanted, trainer.fit(state.fit_request(), self._progress))
        return self._fitted[number][1]


def all_features(pool: Pool, progress: Progress) -> "Features":
    from workbench.data.features.pipeline import extract

    *_, features = extract(pool.datasets, pool.spec.recipe, progress)
    return features


def warm_up(settings: Settings) -> None:
    """Fit a toy problem, which loads, and the first time compiles, whatever the strategy needs."""
    from workbench.learning.learner import Learner

    points = np.random.default_rng(0).normal(size=(8, 2)).astype(np.float32)
    Learner(points, 2, settings, 0).fit(TrainingSet.of(2, [0, 1], [0, 1], [1, 1]))
