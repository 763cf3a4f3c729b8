"""Weights that predict as the project's model does, with none of its items in them.

A small network learns the model's probabilities, on the pool and on made-up items around it (Buciluă, Caruana
and Niculescu-Mizil 2006). A part of the pool is kept back, to estimate how often the two name the same class.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.data.features.embeddings import sample_rows
from workbench.io.portable.model import Fidelity, PortableModel
from workbench.learning.classifier import Classifier, LinearScores, NetworkScores, SliderScores
from workbench.learning.geometry import in_chunks, squared_distances
from workbench.learning.models.calibration import softmax
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

FEWEST_HOLDERS = 5  # a word or a category that fewer items have could point at one of them
_TASK = "Turning the model into weights"
_MOST_ITEMS, _MOST_KEPT_BACK, _KEPT_BACK = 20_000, 2_000, 0.2
_MADE_UP_PER_ITEM, _MOST_MADE_UP, _MOST_VALUES = 400, 400_000, 20_000_000
_NEIGHBOURS, _CANDIDATES = 10, 4_000
_HIDDEN = (256, 128)
_BATCH, _EPOCHS, _FEWEST_STEPS, _MOST_STEPS, _RATE = 256, 10, 400, 6_000, 0.004
_CHECKS = 5_000


def distilled(models: Sequence[tuple[ProjectState, PoolModel]], progress: Progress) -> PortableModel:
    """Of the questions of one project, each with its model."""
    (state, model), whole = models[0], PortableModel.of_all(models)
    features, random = model.features, np.random.default_rng(state.seed)
    places = sample_rows(np.arange(len(features.rows)), _MOST_ITEMS)
    # A duplicate of an item that was learnt from would be no test.
    _, groups = np.unique(state.pool.twins[features.rows[places]], return_inverse=True)
    ranks = random.permutation(groups.max() + 1)[groups]
    kept_back = min(_MOST_KEPT_BACK, int(_KEPT_BACK * (groups.max() + 1)))
    is_kept_back = ranks < kept_back
    mapping, ours = features.veiled(state.pool.datasets, places, FEWEST_HOLDERS, progress)
    theirs, found = features.matrix[places], []
    for exact in whole.questions:
        classifier, outcomes, share = exact.classifier, exact.outcomes, 0.0
        if not all(isinstance(part, LinearScores) for part in classifier.parts):
            count = min(_MADE_UP_PER_ITEM * len(theirs), _MOST_MADE_UP, _MOST_VALUES // theirs.shape[1])
            points, twins = _made_up(theirs[~is_kept_back], ours[~is_kept_back], count, random, progress)
            classifier = _imitation(classifier, points, twins, random, progress)
        if kept_back:
            # The pool's own items flatter: the close calls among them were asked about, and so are close no
            # more. Blends of them are new to both models.
            points, twins = _made_up(theirs[is_kept_back], ours[is_kept_back], _CHECKS, random, progress)
            given = outcomes.likeliest(exact.classifier.probabilities(points, progress))
            same = outcomes.likeliest(classifier.probabilities(twins)) == given
            share = float(min(same[:-_CHECKS].mean(), same[-_CHECKS:].mean()))
        found.append(
            replace(exact, mapping=mapping, classifier=classifier, fidelity=Fidelity(share, kept_back))
        )
    return replace(found[0], later=tuple(found[1:]))


def outline(models: Sequence[tuple[ProjectState, PoolModel]], progress: Progress) -> PortableModel:
    """For a quick preview of what `distilled` will hold. It cannot predict."""
    (state, model), blank = models[0], Classifier(1, 1, NetworkScores(()))
    mapping, _ = model.features.veiled(state.pool.datasets, np.arange(1), FEWEST_HOLDERS, progress)
    first, *later = (
        replace(each, mapping=mapping, classifier=blank, fidelity=Fidelity(0, 0))
        for each in PortableModel.of_all(models).questions
    )
    return replace(first, later=tuple(later))


def _made_up(
    theirs: Floats, ours: Floats, count: int, random: np.random.Generator, progress: Progress
) -> tuple[Floats, Floats]:
    """The items and then `count` blends of them, in the project's features and in the file's."""
    size, width = theirs.shape
    near = _neighbours(theirs, random, progress)
    first, anyone = random.integers(size, size=(2, count))
    second, third, fourth = near[first[None], random.integers(near.shape[1], size=(3, count))]
    second = np.where(random.random(count) < 0.3, anyone, second)
    along, across = random.uniform(-0.2, 0.6, (2, count, 1)).astype(np.float32)
    # Half of them take single features from the other item, which keeps whole numbers and categories whole.
    is_swapped = random.random((count, 1)) < 0.5
    shares = np.where(is_swapped, random.random((count, width), np.float32) < abs(along), along)
    across *= ~is_swapped

    def blends(items: Floats) -> Floats:
        def blend(at: Ints) -> Floats:
            start, step = items[first[at]], items[third[at]] - items[fourth[at]]
            return start + shares[at] * (items[second[at]] - start) + across[at] * step

        return np.concatenate(
            [items, in_chunks(blend, np.arange(count), progress=progress)], dtype=np.float32
        )

    return blends(theirs), blends(ours)


def _neighbours(points: Floats, random: np.random.Generator, progress: Progress) -> Ints:
    candidates = random.permutation(len(points))[:_CANDIDATES]
    others, count = points[candidates], min(_NEIGHBOURS, len(candidates))

    def nearest(part: Floats) -> np.ndarray:
        return np.argpartition(squared_distances(part, others), count - 1, axis=1)[:, :count]

    return candidates[in_chunks(nearest, points, progress=progress).astype(np.int64, copy=False)]


def _imitation(
    exact: Classifier, points: Floats, twins: Floats, random: np.random.Generator, progress: Progress
) -> Classifier:
    """It gives for `twins` what the `exact` one gives for `points`."""
    if exact.tags:
        network, (gain,) = _fitted(
            twins, 1.0, [expit(exact.log_odds(points, progress))], random, progress, True
        )
        return Classifier(1.0, gain, network, tags=exact.tags)
    assert exact.slider is not None
    link, (odds, log_shares) = exact.slider.link, exact.outputs(points, progress)
    heads = [softmax(odds), softmax(link.gain * log_shares + link.say * odds)]
    if isinstance(exact.learnt, LinearScores):  # these are weights already, and stay exact
        network, (gain,) = _fitted(twins, exact.unit, heads[1:], random, progress)
        return replace(exact, slider=SliderScores(network, replace(link, gain=gain, say=0.0)))
    network, (sharpness, gain) = _fitted(twins, 1.0, heads, random, progress)
    slider = SliderScores(network, replace(link, gain=gain, say=0.0), is_joint=True)
    return Classifier(1.0, sharpness, network.first(odds.shape[1]), slider)


def _fitted(
    features: Floats,
    unit: float,
    heads: list[Floats],
    random: np.random.Generator,
    progress: Progress,
    are_tags: bool = False,
) -> tuple[NetworkScores, list[float]]:
    """A network for features / `unit`, and what each head's outputs are multiplied by before their softmax.

    Outputs that `are_tags` each go through the logistic function instead.
    By Adam on the cross-entropy. scikit-learn's networks take no probabilities as their targets.
    """
    spread = float(np.sqrt(np.square(features).sum(axis=1).mean())) / 3 or 1.0
    gains = np.array([[np.log(head + 1e-9).std(axis=1).mean() or 1.0] for head in heads], np.float32)
    points, targets = features / np.float32(spread), np.hstack(heads).astype(np.float32)
    sizes = (points.shape[1], *_HIDDEN, targets.shape[1])
    slopes = [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in pairwise(sizes)]
    slopes[-1] *= 0
    network = NetworkScores(tuple(LinearScores(each, np.zeros(each.shape[1], np.float32)) for each in slopes))
    if are_tags:  # most are rare, which the network need not find out for itself
        odds = logit(targets.clip(1e-6, 1 - 1e-6))
        gains[:] = odds.std(axis=0).max() or 1.0
        network.layers[-1].biases[:] = odds.mean(axis=0) / gains[0]
    weights = [array for layer in network.layers for array in (layer.slopes, layer.biases)]
    means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    steps = min(max(_FEWEST_STEPS, _EPOCHS * len(points) // _BATCH), _MOST_STEPS)
    for step in range(steps):
        progress(_TASK, step, steps)
        batch = random.integers(len(points), size=_BATCH)
        *inputs, scores = network.activations(points[batch])
        shares = (expit if are_tags else softmax)(gains * scores.reshape(_BATCH, len(heads), -1)).reshape(
            _BATCH, -1
        )
        error, gradients = (shares - targets[batch]).astype(np.float32), list[Floats]()
        for layer, given in zip(network.layers[::-1], inputs[::-1], strict=True):
            gradients[:0] = given.T @ error, error.sum(axis=0)
            if layer is not network.layers[0]:
                error = ((error @ layer.slopes.T) * (given > 0)).astype(np.float32, copy=False)
        rate = _RATE * min(1, (step + 1) / 100) * (1 - step / steps)
        for array, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient += np.float32(1e-12)  # or the averages of an idle unit sink to numbers that are slow
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= rate * mean / (np.sqrt(square) + 1e-8)
    slopes[0] *= unit / spread
    return network, gains.ravel().tolist()
