"""Choosing the kernel and the noise from the labels: the most probable values under log-normal priors."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from workbench.core.arrays import Floats
from workbench.core.progress import Progress
from workbench.learning.geometry import squared_distances
from workbench.learning.models.gp import inverse_factor
from workbench.learning.models.kernels import Kernel, KernelSum
from workbench.learning.models.views import Views

_MOST_LABELS = 400  # tuning takes cubic time, so it sees an even spread of this many
_NOISE_FLOOR = 2e-3
_FARTHEST = 4.0  # prior standard deviations


def tuning_count(label_count: int) -> int:
    """How many labels the tuning in force has seen.

    It is redone whenever they have grown by an eighth or, once it sees only a spread of them, by a third.
    """
    count, following = 0, 8
    while following <= label_count:
        count = following
        following += max(4, count // (8 if count < _MOST_LABELS else 3))
    return count


@dataclass(frozen=True, eq=False)
class Tuning:
    kernel: KernelSum
    noise: float


def tuned(
    views: Views, inputs: Floats, targets: Floats, progress: Progress, sum_to_zero: bool = True
) -> Tuning:
    """Always starts from the prior, so that the result depends on these labels alone."""
    kept = np.linspace(0, len(inputs) - 1, min(len(inputs), _MOST_LABELS)).astype(int)
    objective = MarginalLikelihood(views, inputs[kept], targets[kept], sum_to_zero)
    position = np.zeros(len(objective.spreads))
    if len(inputs):

        def watched(position: Floats) -> tuple[float, Floats]:
            progress("Tuning the model", 0, 0)
            return objective(position)

        bounds = [(-_FARTHEST, _FARTHEST)] * len(position)
        options = {"maxiter": 15, "ftol": 1e-4}
        position = minimize(watched, position, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return objective.tuning(position)


class MarginalLikelihood:
    """Minus the log posterior, and its gradient.

    A position holds, in prior standard deviations, the logs of: each term's amplitude, each term's inverse
    length, the constant, the noise and each feature's relevance.
    """

    def __init__(self, views: Views, inputs: Floats, targets: Floats, sum_to_zero: bool = True) -> None:
        self._terms, self._inputs, self._targets = views.terms, inputs, targets
        self._outputs = targets.shape[1] - sum_to_zero  # as the rows of a choice's targets do
        # One imagined, fairly sure label keeps the scale above zero.
        imagined = 0.5 / targets.shape[1]
        self._scale = float(np.square(targets).sum() / self._outputs + imagined) / (len(targets) + 1)
        count = len(self._terms)
        self.spreads = np.repeat([1.0, 0.7, 1.0, views.relevance_spread], [count, count, 2, views.relevances])

    def tuning(self, position: Floats) -> Tuning:
        count = len(self._terms)
        amplitudes, sharpenings, (constant, noise), relevance = np.split(
            np.exp(position * self.spreads), [count, 2 * count, 2 * count + 2]
        )
        parts = []
        for term, amplitude, sharpening in zip(self._terms, amplitudes, sharpenings, strict=True):
            lengths = term.length / (1.0 if term.shape == "linear" else sharpening)
            if term.sources is not None:
                lengths = lengths / relevance[term.sources] ** term.power
            parts.append(
                (term.columns, Kernel(term.shape, self._scale * term.amplitude * amplitude, lengths))
            )
        kernel = KernelSum(tuple(parts), self._scale * 0.15 * constant)
        return Tuning(kernel, self._scale * (0.25 * noise + _NOISE_FLOOR))

    def __call__(self, position: Floats) -> tuple[float, Floats]:
        tuning, count = self.tuning(position), len(self._terms)
        pieces = [_Piece.of(kernel, self._inputs[:, columns]) for columns, kernel in tuning.kernel.parts]
        gram = tuning.noise * np.eye(len(self._inputs)) + tuning.kernel.constant
        for piece in pieces:
            gram += piece.values
        factor = inverse_factor(gram)
        precision = factor.T @ factor
        weights = precision @ self._targets
        log_determinant = -2 * np.log(factor.diagonal()).sum()
        loss = self._outputs * (log_determinant - len(gram) * np.log(self._scale)) / 2
        loss += np.vdot(weights, self._targets) / 2

        by_gram = (self._outputs * precision - weights @ weights.T) / 2
        gradient = np.zeros(len(position))
        by_relevance = gradient[2 * count + 2 :]
        for index, (term, piece) in enumerate(zip(self._terms, pieces, strict=True)):
            gradient[index] = np.vdot(by_gram, piece.values)
            by_stretch = piece.by_log_stretch(by_gram)
            gradient[count + index] = 0 if term.shape == "linear" else by_stretch.sum()
            if term.sources is not None:
                by_relevance += term.power * np.bincount(term.sources, by_stretch, len(by_relevance))
        gradient[2 * count] = tuning.kernel.constant * by_gram.sum()
        gradient[2 * count + 1] = (tuning.noise - self._scale * _NOISE_FLOOR) * np.trace(by_gram)
        return float(loss + position @ position / 2), gradient * self.spreads + position


@dataclass(frozen=True, eq=False)
class _Piece:
    """One term's part of the Gram matrix."""

    kernel: Kernel
    stretched: Floats
    values: Floats
    slopes: Floats | None  # of the values, by half the squared distance; None for a linear kernel

    @classmethod
    def of(cls, kernel: Kernel, inputs: Floats) -> "_Piece":
        stretched = kernel.stretched(inputs)
        if kernel.shape == "linear":
            return cls(kernel, stretched, kernel.amplitude * (stretched @ stretched.T), None)
        squared = squared_distances(stretched, stretched)
        if kernel.shape == "rbf":
            values = kernel.amplitude * np.exp(-0.5 * squared)
            return cls(kernel, stretched, values, -values)
        distance = np.sqrt(3 * squared)  # Matérn 3/2
        decay = kernel.amplitude * np.exp(-distance)
        return cls(kernel, stretched, (1 + distance) * decay, -3 * decay)

    def by_log_stretch(self, by_gram: Floats) -> Floats:
        """The loss's gradient by the log of each column's inverse length."""
        u = self.stretched
        if self.slopes is None:
            return 2 * self.kernel.amplitude * np.einsum("ij,ij->j", by_gram @ u, u)
        weighted = by_gram * self.slopes
        return 2 * (weighted.sum(axis=1) @ u**2 - np.einsum("ij,ij->j", weighted @ u, u))
