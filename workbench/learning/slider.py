"""Learning what the person would say on the slider, which is not the chance that a class is right.

A GP regresses the answers' log shares. How far the logarithm stretches the ends of the slider, how noisy the
person is, and the `SliderLink` back to distributions are all chosen by leaving each answer out in turn.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress
from workbench.learning.classifier import KernelScores
from workbench.learning.geometry import RowMemo
from workbench.learning.models.calibration import SliderLink, softmax
from workbench.learning.models.gp import EXACT_LIMIT, Observations, Posterior
from workbench.learning.models.views import Views
from workbench.learning.strategies.base import StrategyModel
from workbench.learning.training_set import TrainingSet

_FEWEST_JUDGED, _MOST_UNJUDGED = 5, 8192  # with fewer, up to so many labels are taken at their word
_MOST_CELLS, _MOST_LABELS = 8000, 400  # that the choices are made on
_FLOORS = np.array([1, 0.1, 0.02, 0.003, 0.0005])  # from nearly the shares themselves to nearly log odds
_NOISES = np.geomspace(1e-4, 3, 12)  # as shares of the kernel's variance
_USUAL_NOISE, _NOISE_SPREAD = 0.3, 1.5  # a log-normal prior
_UNHEARD = 1e6  # the noise of a label whose probability nobody judged
_RELEVANCE_SPREAD = 0.3  # half of Auto's, which overfitted on the extreme items that EAPC asks about
_LINK_SPREAD = 0.35  # of the normal prior on each of the link's numbers
_SQUARED_SHARE = 0.4  # of the misfit


@dataclass(frozen=True, eq=False)
class SliderFit:
    scores: KernelScores
    link: SliderLink
    held_out: RowMemo  # the distribution at some labels, each from a GP that did not see it

    @classmethod
    def of(
        cls, model: StrategyModel, labels: TrainingSet, odds: Callable[[Ints], Floats], progress: Progress
    ) -> "SliderFit":
        """`odds` gives the classifier's log odds at some labels, each when it is left out.

        A strategy that has tuned a kernel lends it, so that one pass over a pool serves both.
        """
        judged = heard(labels)
        most = min(_MOST_LABELS, max(_MOST_CELLS // model.pool.class_count, 20), judged.sum())
        some = np.flatnonzero(judged)[np.linspace(0, judged.sum() - 1, most).astype(int)]
        given = labels.distributions[some]
        if isinstance(views := model.view_map, Views):
            inputs, kernel = model.gp.seen.points, model.gp.kernel
        else:
            from workbench.learning.models.tuning import tuned  # SciPy's optimisers are slow to load

            views = replace(Views.plain(model.pool), relevance_spread=_RELEVANCE_SPREAD)
            inputs, targets = views(model.pool.points(labels.rows)), SliderLink(0.05).log_shares(given)
            kernel = tuned(views, inputs[some], targets / (3 * targets.std() + 1e-9), progress).kernel
        gram = kernel(inputs[some], inputs[some])
        link, noise = _floor_and_noise(gram / gram.diagonal().mean(), given)
        # Every label stays in the GP, heard or not, so that its basis is the strategy's.
        unheard = _UNHEARD if len(labels) <= EXACT_LIMIT else np.inf
        noises = gram.diagonal().mean() * np.where(judged, noise, unheard)
        seen = Observations(inputs, link.log_shares(labels.distributions), noises)
        gp = Posterior.prior(kernel, inputs.shape[1], given.shape[1]).given(seen, progress)
        link = _adjusted(link, gp.held_out(some), odds(some), given)
        held_out = RowMemo(lambda which: link(gp.held_out(which), odds(which)), *labels.distributions.shape)
        return cls(KernelScores(views, kernel, gp.basis, gp.weights), link, held_out)


def heard(labels: TrainingSet) -> Bools:
    """The labels whose probabilities count. The others speak through the classifier alone."""
    if labels.judged.sum() >= _FEWEST_JUDGED:
        return labels.judged
    return np.arange(len(labels)) % (1 + len(labels) // _MOST_UNJUDGED) == 0


def _misfit(predicted: Floats, given: Floats) -> float:
    """Like minus a log likelihood. Total variation alone would round every doubt up to certainty."""
    errors = predicted - given
    absolute, squared = np.log(np.abs(errors).mean() + 1e-9), np.log(np.square(errors).mean() + 1e-12)
    return float(len(given) * ((1 - _SQUARED_SHARE) * absolute + _SQUARED_SHARE * squared))


def _floor_and_noise(gram: Floats, given: Floats) -> tuple[SliderLink, float]:
    """The posterior means of their logarithms, on a grid."""
    values, vectors = np.linalg.eigh(gram)
    precisions = 1 / (values.clip(0) + _NOISES[:, None])
    diagonals = precisions @ np.square(vectors).T
    misfits = np.empty((len(_FLOORS), len(_NOISES)))
    for row, link in zip(misfits, map(SliderLink, _FLOORS), strict=True):
        targets = link.log_shares(given)
        weights = vectors @ (precisions[:, :, None] * (vectors.T @ targets))
        row[:] = [_misfit(link.shares(each), given) for each in targets - weights / diagonals[:, :, None]]
    misfits += np.square(np.log(_NOISES / _USUAL_NOISE) / _NOISE_SPREAD) / 2
    posterior = softmax(-misfits.ravel()).reshape(misfits.shape)
    floor, noise = posterior.sum(axis=1) @ np.log(_FLOORS), posterior.sum(axis=0) @ np.log(_NOISES)
    return SliderLink(float(np.exp(floor))), float(np.exp(noise))


def _adjusted(link: SliderLink, held_out: Floats, odds: Floats, given: Floats) -> SliderLink:
    from scipy.optimize import minimize

    unit = link.log_shares(given).std() / (np.sqrt(odds.var(axis=1).mean()) + 0.1)
    usual = float(np.median(given.max(axis=1)).clip(1 / given.shape[1] + 0.001, 1))

    def at(position: Floats) -> SliderLink:
        (gain, say), (evenness, habit) = position[:2].tolist(), position[2:].clip(0, 1).tolist()
        return SliderLink(link.floor, math.exp(gain), float(unit * say), evenness, habit, usual)

    def loss(position: Floats) -> float:
        return _misfit(at(position)(held_out, odds), given) + np.square(position / _LINK_SPREAD).sum() / 2

    options = {"initial_simplex": 0.3 * np.eye(5, 4, -1), "maxfev": 150, "xatol": 0.01, "fatol": 0.01}
    return at(minimize(loss, np.zeros(4), method="Nelder-Mead", options=options).x)
