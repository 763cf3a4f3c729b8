"""What every strategy provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.core.settings import Settings
from workbench.learning.choice import Choice, Turn, Workings
from workbench.learning.classifier import KernelScores, Scores
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.models.gp import Observations, Posterior
from workbench.learning.models.kernels import Kernel
from workbench.learning.models.views import ViewMap
from workbench.learning.training_set import TrainingSet

Rescore = Callable[[Ints, Floats], Floats]  # from rows of the pool and their scores to better scores


@dataclass(frozen=True, eq=False)
class StrategyModel(ABC):
    """A strategy's model for one set of labels. Immutable. It takes points, not raw features."""

    sampling_is_share: ClassVar[bool] = False
    asks_by_odds: ClassVar[bool] = False  # of tags; it is then always `guided`
    # What the scores are multiplied by before the softmax, until the labels say otherwise.
    usual_sharpness: ClassVar[float] = 8.0
    caution: ClassVar[float] = 1.0  # scales the sharpness that the labels then give
    optimism: ClassVar[float] = 0.0  # of its held-out confidence: in log odds, times the number of labels

    pool: FeaturePool
    gp: Posterior

    @abstractmethod
    def propose(self, turn: Turn) -> Choice | None:
        """The strategy's own pick, or None if it has no view on the available rows. Must be quick."""

    @abstractmethod
    def sampling_weights(self, points: Floats) -> Floats:
        """(m,) The chance of being asked about or, if `sampling_is_share`, the score."""

    def ratings(self, rows: Ints) -> Floats:
        """How much it wants each of a fair sample of items, such as `rows`. Empty if only ranks count."""
        return np.empty(0)

    def workings(self, row: int) -> Workings | None:
        """How the strategy rates this row of the pool; None if it has not."""
        return None

    def guided(self, rescore: Rescore, training_set: TrainingSet) -> "StrategyModel":
        """The same model, but asking where the scores that `rescore` makes of its own are in doubt."""
        return self

    @property
    def predictor(self) -> Posterior:
        """The GP whose mean classifies."""
        return self.gp

    @property
    def view_map(self) -> ViewMap:
        """From points to the form that `gp` takes."""
        return ViewMap()

    @cached_property
    def scorer(self) -> Scores:
        gp = self.predictor
        return KernelScores(self.view_map, gp.kernel, gp.basis, gp.weights)

    def scores(self, points: Floats) -> Floats:
        """(m, k) The class with the highest is the prediction."""
        return self.scorer(points, bulk=None)

    def scores_at_hand(self) -> tuple[Ints, Floats]:
        """Rows of the pool whose scores the fit has worked out already, and those scores."""
        return np.empty(0, np.int64), np.empty((0, self.pool.class_count))

    def held_out_scores(self, which: Ints) -> Floats:
        """(m, k) The scores at each of these labels, from a model that did not see it."""
        return self.predictor.held_out(which)

    def untuned_scores(self, which: Ints) -> Floats | None:
        """As `held_out_scores`, with each label kept out of the tuning too. None if that hardly matters."""
        return None

    def earlier_scores(self, points: Floats, count: int) -> Floats:
        """(m, k) The scores from the first `count` labels alone."""
        return self.predictor.given(self.predictor.seen[:count]).mean(self.view_map(points))


class Strategy(ABC):
    """Keeps whatever makes the next fit cheap. A fit that is cancelled must leave that consistent."""

    only_checks: ClassVar[bool] = False

    def __init__(self, pool: FeaturePool, settings: Settings) -> None:
        self.pool = pool
        self.settings = settings
        kernel = Kernel(settings.kernel, settings.amplitude, settings.length_scale)
        self._prior = Posterior.prior(kernel, pool.width, pool.class_count)
        self._latest = {False: self._prior, True: self._prior}  # by whether it is weighted

    @abstractmethod
    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel: ...

    def _fixed_gp(self, training_set: TrainingSet, progress: Progress, weighted: bool = False) -> Posterior:
        """FSAL's GP, with the kernel and noise of the settings and a prior mean of 1/k.

        Equations 3.1 and 3.2 or, if `weighted`, the minimiser of 3.3: K + σ² diag(pᵢ) for K + σ²I.
        """
        share = training_set.sampling_probabilities.clip(1e-3, 1) if weighted else np.ones(len(training_set))
        targets = training_set.distributions - 1 / self.pool.class_count
        seen = Observations(self.pool.points(training_set.rows), targets, self.settings.sigma**2 * share)
        self._latest[weighted] = self._latest[weighted].given(seen, progress)
        return self._latest[weighted]
