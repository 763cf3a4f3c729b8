"""Several descriptions of each item, side by side, and the kernel that goes on each.

They are made from the unlabeled pool alone. The labels later decide how much each one counts.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress
from workbench.core.stored import State, Stored, up_to
from workbench.learning.feature_pool import FeaturePool, RandomPurpose
from workbench.learning.geometry import in_chunks, squared_distances, squared_norms

_DIMENSIONS = 96
_NEIGHBOURS = 10
_SMOOTHING = 0.03  # eigenvectors of the Laplacian with eigenvalues below this count about equally
# The earlier of two equally near anchors wins. Rounding would otherwise decide, differently in each batch.
_TIE_BREAK = 2e-13
_ANCHORS = 2048
_WIDEST = 64  # columns; a wider table gets no steps and no whitened view
_STEP_COLUMNS = 192
_MOST_STORED = 8192  # anchors or steps

Bulk = type[np.floating] | None  # the precision of the compiled loops, if those are to be used


@dataclass(frozen=True, eq=False)
class GraphMap:
    """A Laplacian eigenmap of the anchors, which keeps clusters together. Items lie among their nearest."""

    anchors: Floats  # (a, d)
    norms: Floats  # (a,) squared
    coordinates: Floats  # (a, e)

    @classmethod
    def of(cls, anchors: Floats, random: np.random.Generator, progress: Progress) -> "GraphMap":
        norms = squared_norms(anchors)
        links = sparse.vstack(
            [_links(anchors[at : at + 256], anchors, norms) for at in range(0, len(anchors), 256)]
        )
        links = links + links.T
        scale = sparse.diags_array(links.sum(axis=1) ** -0.5)
        walk = (scale @ links @ scale).tocsr()
        # Subspace iteration: only the smooth end of the spectrum matters, and that only roughly.
        vectors = random.normal(size=(len(anchors), min(_DIMENSIONS, len(anchors))))
        for round_ in range(3):
            progress("Mapping the items", round_, 3)
            for _ in range(8):
                vectors = (vectors + walk @ vectors) / 2
            vectors = np.linalg.qr(vectors).Q
        values, turn = np.linalg.eigh(vectors.T @ (walk @ vectors))
        coordinates = scale @ (vectors @ turn) / (1 - values + _SMOOTHING)
        return cls(anchors, norms, coordinates - coordinates.mean(axis=0))

    @cached_property
    def _bulk_means(self) -> Callable[[Floats, type], tuple[Floats, Bools]]:
        from workbench.learning.models.bulk import neighbour_means

        return neighbour_means(self.anchors, self.coordinates, min(_NEIGHBOURS + 1, len(self.anchors)))

    def _means(self, points: Floats) -> Floats:
        return in_chunks(lambda part: _links(part, self.anchors, self.norms) @ self.coordinates, points, 256)

    def __call__(self, points: Floats, bulk: Bulk = None) -> Floats:
        """(m, e) Rows of unit length."""
        if bulk:
            placed, tied = self._bulk_means(points, bulk)
            if tied.any():
                placed[tied] = self._means(points[tied])
        else:
            placed = self._means(points)
        placed /= np.sqrt(squared_norms(placed))[:, None] + 1e-6
        return placed


def _links(points: Floats, anchors: Floats, norms: Floats) -> sparse.csr_array:
    """(m, a) Weights on each point's nearest anchors; a row sums to 1."""
    count = min(_NEIGHBOURS + 1, len(anchors))
    distances = squared_distances(points, anchors, norms + _TIE_BREAK * np.arange(len(anchors)))
    nearest: Ints = np.argpartition(distances, count - 1, axis=1)[:, :count]
    distances = np.take_along_axis(distances, nearest, axis=1)
    weights = np.exp(-2 * distances / (distances.max(axis=1, keepdims=True) + 1e-6))
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(points) + 1) * count
    return sparse.csr_array((weights.ravel(), nearest.ravel(), starts), (len(points), len(anchors)))


@dataclass(frozen=True, eq=False)
class KernelTerm:
    """One kernel of the sum, with the values expected before any label."""

    columns: slice
    shape: str
    amplitude: float  # as a share of the targets' variance
    length: float = 1.0
    sources: Ints | None = None  # for each column, the feature whose relevance stretches it
    power: float = 1.0  # the stretch is the relevance to this power


@dataclass(frozen=True, eq=False, kw_only=True)
class ViewMap:
    """From points to their views. Each is scaled so that items are typically about 1 apart."""

    directions: bool = False  # whether the first view is the points' directions, or the points themselves
    steps: "_QuantileSteps | None" = None
    whitened: "_Whitened | None" = None
    graph: GraphMap | None = None  # made from the first view

    def __call__(self, points: Floats, bulk: Bulk = None) -> Floats:
        parts = self.parts(points, bulk)
        return np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]

    def parts(self, points: Floats, bulk: Bulk = None) -> list[Floats]:
        parts = [_directions(points) if self.directions else points]
        parts += [self.steps(points, bulk)] if self.steps else []
        parts += [self.whitened(points)] if self.whitened else []
        return [*parts, self.graph(parts[0], bulk)] if self.graph else parts

    def state(self) -> State:
        return {
            "directions": self.directions,
            "steps": self.steps and vars(self.steps),
            "whitening": self.whitened and self.whitened.axes,
            "graph": self.graph and {"anchors": self.graph.anchors, "coordinates": self.graph.coordinates},
        }

    @staticmethod
    def restored(stored: Stored, width: int) -> "ViewMap":
        graph = None
        if stored.has("graph"):
            anchors = stored.part("graph").array("anchors", up_to(_MOST_STORED), width)
            coordinates = stored.part("graph").array("coordinates", len(anchors), up_to(len(anchors)))
            graph = GraphMap(anchors, squared_norms(anchors), coordinates)
        return ViewMap(
            directions=stored.flag("directions"),
            steps=_QuantileSteps.restored(stored.part("steps"), width) if stored.has("steps") else None,
            whitened=_Whitened(stored.array("whitening", width, width)) if stored.has("whitening") else None,
            graph=graph,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Views(ViewMap):
    terms: tuple[KernelTerm, ...]
    relevances: int  # how many features, or groups of them, have a relevance of their own
    relevance_spread: float  # the prior's standard deviation of a log relevance

    @classmethod
    def plain(cls, pool: FeaturePool) -> "Views":
        """The first view alone, which is the quickest to predict with."""
        sources = _octaves(pool.width) if pool.embedded else np.arange(pool.width)
        return cls(
            directions=pool.embedded and pool.width >= 16,
            terms=(
                KernelTerm(slice(0, pool.width), "matern32", 1.0, 1.5, sources),
                KernelTerm(slice(0, pool.width), "linear", 1.3 if pool.embedded else 0.6, 1.0, sources),
            ),
            relevances=int(sources.max(initial=-1)) + 1,
            relevance_spread=0.55 if pool.embedded else 0.7,
        )

    @classmethod
    def of(cls, pool: FeaturePool, progress: Progress) -> "Views":
        sample, plain = pool.points(pool.sample(min(_ANCHORS, pool.shortlist_size))), cls.plain(pool)
        terms = list(plain.terms)

        def following(count: int) -> slice:
            return slice(terms[-1].columns.stop, terms[-1].columns.stop + count)

        steps = whitened = graph = None
        if not pool.embedded and pool.width <= _WIDEST:
            steps, whitened = _QuantileSteps.of(sample), _Whitened.of(sample)
            terms.append(KernelTerm(following(len(steps.sources)), "rbf", 0.6, 1.5, steps.sources, power=0.5))
            terms.append(KernelTerm(following(pool.width), "matern32", 0.25, 1.5))
        # Two classes in a table are seldom two clusters, and there the graph cost accuracy.
        if pool.embedded or pool.class_count > 2:
            anchors = _directions(sample) if plain.directions else sample
            graph = GraphMap.of(anchors, pool.random(RandomPurpose.GRAPH), progress)
            terms.append(
                KernelTerm(following(graph.coordinates.shape[1]), "linear", 0.35 if pool.embedded else 0.15)
            )
        return replace(plain, steps=steps, whitened=whitened, graph=graph, terms=tuple(terms))

    @property
    def width(self) -> int:
        return int(self.terms[-1].columns.stop)


def _directions(points: Floats) -> Floats:
    """For embeddings, whose angle means more than their length."""
    return points / (np.sqrt(2) * np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)


def _octaves(width: int) -> Ints:
    """Groups of principal components: the first 2, the next 4, the next 8 and so on."""
    return np.log2(np.arange(width) + 2).astype(np.int64) - 1


@dataclass(frozen=True, eq=False)
class _QuantileSteps:
    """How far each value is through each of its column's quantile ranges.

    Squared distance here is about the L1 distance between ranks, so an RBF kernel on it favours
    thresholds on single columns, as trees do.
    """

    sources: Ints
    lows: Floats
    spans: Floats
    weights: Floats

    @classmethod
    def of(cls, sample: Floats) -> "_QuantileSteps":
        count = int(np.clip(_STEP_COLUMNS // max(sample.shape[1], 1), 3, 10))
        knots = np.quantile(sample, np.linspace(0, 1, count + 1), axis=0, method="nearest").T
        sources, ranges = np.nonzero(np.diff(knots) > 1e-9)
        lows, spans = knots[sources, ranges], np.diff(knots)[sources, ranges]
        weights = np.bincount(sources)[sources] ** -0.5
        spread = cls(sources, lows, spans, weights)(sample).var(axis=0).sum()
        return cls(sources, lows, spans, weights / np.sqrt(2 * spread + 1e-12))

    @classmethod
    def restored(cls, stored: Stored, width: int) -> "_QuantileSteps":
        sources = stored.array("sources", range(_MOST_STORED), kind="i")
        stored.require("sources", ((sources >= 0) & (sources < width)).all())
        lows, spans, weights = (stored.array(name, len(sources)) for name in ("lows", "spans", "weights"))
        stored.require("spans", (spans > 0).all())
        return cls(sources, lows, spans, weights)

    def __call__(self, points: Floats, bulk: Bulk = None) -> Floats:
        if bulk:
            from workbench.learning.models.bulk import quantile_steps

            rates = self.weights / self.spans
            return quantile_steps(np.ascontiguousarray(points), self.sources, self.lows, rates, self.weights)
        steps = points.take(self.sources, axis=1)
        steps -= self.lows
        steps *= self.weights / self.spans
        return np.minimum(np.maximum(steps, 0, out=steps), self.weights, out=steps)


@dataclass(frozen=True, eq=False)
class _Whitened:
    """Decorrelated columns, in which small differences between related columns stand out."""

    axes: Floats

    @classmethod
    def of(cls, sample: Floats) -> "_Whitened":
        centred = sample - sample.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(sample))
        damped = variances + 0.05 * variances.mean() + 1e-12
        return cls(axes / np.sqrt(damped * max(2 * (variances / damped).sum(), 1)))

    def __call__(self, points: Floats) -> Floats:
        return points @ self.axes
