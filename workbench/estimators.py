"""The workbench's learners as scikit-learn classifiers: `fit(X, y, probability=...)`."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from workbench.core.arrays import Floats, scattered
from workbench.core.errors import WorkbenchError
from workbench.core.settings import Settings
from workbench.learning.learner import Learner
from workbench.learning.models.gp import EXACT_LIMIT
from workbench.learning.training_set import TrainingSet

__all__ = ["AutoClassifier", "EAPCClassifier", "FSALClassifier"]


class _Estimator(ClassifierMixin, BaseEstimator):
    """Distances treat all columns alike, so put a scaler in front where their units differ."""

    _strategy: ClassVar[str]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        probability: ArrayLike | None = None,
        sampling_probability: ArrayLike | None = None,
    ) -> Self:
        """`probability` is, for each sample, the probability that its class in `y` is right; by default 1.

        `sampling_probability` is the chance that the sample had of being asked about. Only FSAL uses it.
        """
        features, given = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(given)
        self.classes_, classes = np.unique(given, return_inverse=True)
        count, class_count = len(classes), len(self.classes_)
        if class_count < 2:
            raise ValueError("y holds only one class. Give samples of at least two.")
        training_set = TrainingSet.of(
            class_count,
            np.arange(count),
            classes,
            _shares(probability, count, "probability"),
            _shares(sampling_probability, count, "sampling_probability"),
        )
        if count > EXACT_LIMIT:  # the model is then built on the first samples, and they may be sorted
            training_set = training_set[np.argsort(scattered(training_set.rows))]
        self._centre = features.mean(axis=0)
        self._training_data = (features - self._centre, vars(training_set), self._settings())
        self._learn()
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[indices]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Calibrated on the training labels, each left out in turn."""
        points = self._centred(X)
        return self._model.probabilities(points)

    def __getstate__(self) -> dict[str, Any]:
        """The labels are saved and the model is not, so that a saved classifier survives updates."""
        return {name: value for name, value in super().__getstate__().items() if name != "_model"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if hasattr(self, "_training_data"):
            self._learn()

    def _learn(self) -> None:
        features, training_set, settings = self._training_data
        # A classifier that was saved by an earlier version lacks `judged`.
        labels = TrainingSet(**{**training_set, "judged": np.ones_like(training_set["checks"])})
        self._model = Learner(features, len(self.classes_), settings, 0).fit(labels)

    def _centred(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) - self._centre

    def _settings(self) -> Settings:
        try:
            return Settings(strategy=self._strategy, check_share=1.0, **self.get_params())  # nothing is asked
        except WorkbenchError as error:
            raise ValueError(str(error)) from None


class FSALClassifier(_Estimator):
    """FSAL's Gaussian process on fractional scores. `length_scale` is in median distances between samples."""

    _strategy = "fsal"

    def __init__(
        self,
        *,
        sigma: float = Settings.sigma,
        kernel: str = Settings.kernel,
        amplitude: float = Settings.amplitude,
        length_scale: float = Settings.length_scale,
    ) -> None:
        self.sigma = sigma
        self.kernel = kernel
        self.amplitude = amplitude
        self.length_scale = length_scale


class EAPCClassifier(_Estimator):
    """EAPC's soft-label multi-class SVM. `b` weighs the class constraints and `c` the ordinal ones."""

    _strategy = "eapc"

    def __init__(self, *, b: float = Settings.b, c: float = Settings.c, bins: int = Settings.bins) -> None:
        self.b = b
        self.c = c
        self.bins = bins


class AutoClassifier(_Estimator):
    """The model of the strategy "auto", which tunes itself to the labels."""

    _strategy = "auto"


def _shares(values: ArrayLike | None, count: int, name: str) -> Floats:
    if values is None:
        return np.ones(count)
    shares = check_array(values, ensure_2d=False, dtype=np.float64, input_name=name)
    if shares.shape != (count,) or shares.min() < 0 or shares.max() > 1:
        raise ValueError(f"{name} must hold a number from 0 to 1 for each of the {count} samples.")
    return shares
