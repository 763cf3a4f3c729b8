"""All that a model needs to predict, without its pool or its labels. Model files hold this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.core.settings import KERNELS
from workbench.core.stored import State, Stored, up_to
from workbench.learning.geometry import distinct_columns, in_chunks
from workbench.learning.models.calibration import Rivalry, SliderLink, TagLink, softmax
from workbench.learning.models.kernels import AnyKernel, Kernel, KernelSum, KernelValues, as_sum
from workbench.learning.models.views import Bulk, ViewMap

BULK_ROWS = 16_384  # from this many on, loading compiled code pays
ROUGH_ROWS = 65_536  # from this many on, single precision halves the time, and moves a result by millionths
_MOST_ITEMS = 8192
_MOST_TERMS = 16


@dataclass(frozen=True, eq=False)
class LinearScores:
    slopes: Floats  # (d, k)
    biases: Floats  # (k,)

    labeled_count = anchor_count = 0  # of the items whose features it holds
    has_quantiles = False

    @classmethod
    def of(cls, weights: Floats, scale: float) -> Self:
        """From (k, d + 1) weights, the biases last, that were fitted to the points times `scale`."""
        return cls(scale * weights[:, :-1].T, weights[:, -1])

    def __call__(self, points: Floats, bulk: Bulk) -> Floats:
        return points @ self.slopes + self.biases

    def state(self) -> State:
        return {"slopes": self.slopes, "biases": self.biases}

    @classmethod
    def restored(cls, stored: Stored, width: int, class_count: int) -> Self:
        return cls(stored.array("slopes", width, class_count), stored.array("biases", class_count))


@dataclass(frozen=True, eq=False)
class NetworkScores:
    """Linear layers, with negative values set to zero between them."""

    layers: tuple[LinearScores, ...]

    labeled_count = anchor_count = 0
    has_quantiles = False

    def activations(self, points: Floats) -> list[Floats]:
        """What each layer is given, and then the scores."""
        found = [points]
        for layer in self.layers[:-1]:
            found.append(np.maximum(layer(found[-1], None), 0))
        return [*found, self.layers[-1](found[-1], None)]

    def __call__(self, points: Floats, bulk: Bulk) -> Floats:
        return self.activations(points)[-1]

    def first(self, count: int) -> Self:
        """With only so many of its outputs."""
        *hidden, last = self.layers
        return replace(self, layers=(*hidden, LinearScores(last.slopes[:, :count], last.biases[:count])))

    def state(self) -> State:
        return {"layers": [layer.state() for layer in self.layers]}

    @classmethod
    def restored(cls, stored: Stored, width: int, class_count: int) -> Self:
        layers = []
        for part in stored.parts("layers", _MOST_TERMS):
            layers.append(LinearScores.restored(part, width, len(part.array("biases", up_to(_MOST_ITEMS)))))
            width = len(layers[-1].biases)
        stored.require("layers", layers and width == class_count)
        return cls(tuple(layers))


@dataclass(frozen=True, eq=False)
class KernelScores:
    """A GP's mean: kernel(views(points), basis) @ weights."""

    views: ViewMap
    kernel: AnyKernel
    basis: Floats  # (b, width of the views): labeled items
    weights: Floats  # (b, k)

    @property
    def labeled_count(self) -> int:
        return len(self.basis)

    @property
    def anchor_count(self) -> int:
        return len(self.views.graph.anchors) if self.views.graph else 0

    @property
    def has_quantiles(self) -> bool:
        return self.views.steps is not None

    def __call__(self, points: Floats, bulk: Bulk) -> Floats:
        """`bulk` is slower to start, and faster for many points."""
        if (short := self.shortened) is not None:
            return short[0](points, bulk)[:, short[1]]
        if bulk:
            return self._compiled(bulk)(self.views.parts(points, bulk))
        return self._with_basis(self.views(points)) @ self.weights

    @cached_property
    def shortened(self) -> tuple[Self, Ints] | None:
        """Without most of the outputs that are alike, if there are many, and each one's place in that."""
        kept, places = distinct_columns(self.weights)
        return (replace(self, weights=self.weights[:, kept]), places) if 2 * len(kept) < len(places) else None

    def first(self, count: int) -> Self:
        """With only so many of its outputs."""
        return replace(self, weights=self.weights[:, :count])

    def state(self) -> State:
        kernel, terms = as_sum(self.kernel), []
        for span, term in kernel.parts:
            start, stop, _ = span.indices(self.basis.shape[1])
            lengths = np.full(stop - start, term.lengths, np.float64)
            terms.append(
                {"start": start, "shape": term.shape, "amplitude": float(term.amplitude), "lengths": lengths}
            )
        state = {"views": self.views.state(), "terms": terms, "constant": float(kernel.constant)}
        return state | {"basis": self.basis, "weights": self.weights}

    @classmethod
    def restored(cls, stored: Stored, width: int, class_count: int) -> Self:
        views = ViewMap.restored(stored.part("views"), width)
        inputs = views(np.zeros((1, width))).shape[1]
        basis = stored.array("basis", up_to(_MOST_ITEMS), inputs)
        terms = []
        for term in stored.parts("terms", _MOST_TERMS):
            start = term.whole("start", 0, inputs)
            lengths = term.array("lengths", range(inputs - start + 1))
            term.require("lengths", (lengths > 0).all())
            kernel = Kernel(term.text("shape", [*KERNELS, "linear"]), term.number("amplitude"), lengths)
            terms.append((slice(start, start + len(lengths)), kernel))
        weights = stored.array("weights", len(basis), class_count)
        return cls(views, KernelSum(tuple(terms), stored.number("constant")), basis, weights)

    @cached_property
    def _with_basis(self) -> KernelValues:
        return self.kernel.against(self.basis)

    @cached_property
    def _compiled(self) -> Callable[[type], Callable[[list[Floats]], Floats]]:
        from workbench.learning.models.bulk import kernel_expansion

        return cache(partial(kernel_expansion, self.kernel, self.basis, self.weights))


@dataclass(frozen=True, eq=False)
class BlendedScores:
    """weight * the scores learnt from the labels + those of the class names."""

    learnt: "Scores"
    weight: float | Floats  # each tag has its own
    named: LinearScores
    rivalry: Rivalry | None = None  # among tags

    def __call__(self, points: Floats, bulk: Bulk) -> Floats:
        scores = self.weight * self.learnt(points, bulk) + self.named(points, bulk)
        return self.rivalry(scores) if self.rivalry else scores


Learnt = LinearScores | KernelScores | NetworkScores
Scores = Learnt | BlendedScores
_SCORES: dict[str, type[Learnt]] = {"linear": LinearScores, "kernel": KernelScores, "network": NetworkScores}


def _state_of(scores: Learnt) -> State:
    return {
        "kind": next(name for name, kind in _SCORES.items() if isinstance(scores, kind)),
        **scores.state(),
    }


def _restored(stored: Stored, width: int, outputs: int) -> Learnt:
    return _SCORES[stored.text("kind", _SCORES)].restored(stored, width, outputs)


@dataclass(frozen=True, eq=False)
class SliderScores:
    """What predicts the person's own distribution."""

    scores: Learnt
    link: SliderLink
    is_joint: bool = False  # the classifier's learnt scores come first, out of the same work


@dataclass(frozen=True, eq=False)
class Classifier:
    unit: float  # features divided by it are points
    sharpness: float
    scores: Scores
    slider: SliderScores | None = None  # None before the first label, and in files of version 1
    tags: TagLink | None = None  # each output is then a tag's own log odds

    @property
    def learnt(self) -> Learnt:
        """The part that comes from the labels."""
        learnt = self.scores.learnt if isinstance(self.scores, BlendedScores) else self.scores
        assert not isinstance(learnt, BlendedScores)
        return learnt

    @property
    def parts(self) -> list[Learnt]:
        """All that comes from the labels."""
        return [self.learnt, *([self.slider.scores] if self.slider else [])]

    def probabilities(self, features: Floats, progress: Progress = no_progress) -> Floats:
        """(m, k) The chance that each class is the right one. Calibrated; a choice's rows sum to 1."""

        def calibrated(points: Floats, bulk: Bulk) -> Floats:
            if isinstance(self.scores, KernelScores) and not self.tags and (short := self.scores.shortened):
                raised = softmax(self.sharpness * short[0](points, bulk))
                return (raised / (raised @ np.bincount(short[1], minlength=raised.shape[1]))[:, None])[
                    :, short[1]
                ]
            # NumPy sums over a few classes much faster when they are stored column by column.
            return (expit if self.tags else softmax)(
                self.sharpness * np.asfortranarray(self.scores(points, bulk))
            )

        return np.ascontiguousarray(self._map(calibrated, [self.learnt], features, progress))

    def predictions(self, features: Floats, progress: Progress = no_progress) -> tuple[Floats, Floats]:
        """(m, k) each: the distribution that the person is predicted to give, and `probabilities`."""

        def linked(points: Floats, bulk: Bulk) -> Floats:
            odds, log_shares = self._outputs(points, bulk)
            if self.tags:
                return np.hstack([self.tags(odds), expit(odds)])
            chances = softmax(odds)
            return np.hstack([self.slider.link(log_shares, odds) if self.slider else chances, chances])

        distributions, chances = np.hsplit(self._map(linked, self.parts, features, progress), 2)
        return distributions, chances

    def log_odds(self, features: Floats, progress: Progress) -> Floats:
        return self.sharpness * self._map(self.scores, [self.learnt], features, progress)

    def outputs(self, features: Floats, progress: Progress) -> list[Floats]:
        """The log odds and the slider's log shares, for a caller that has more to add before the link."""
        found = self._map(lambda *given: np.hstack(self._outputs(*given)), self.parts, features, progress)
        return np.hsplit(found, 2)

    def with_slider(self, scores: KernelScores, link: SliderLink) -> Self:
        learnt = self.learnt
        if isinstance(learnt, KernelScores) and learnt.kernel is scores.kernel:
            joint = replace(learnt, weights=np.c_[learnt.weights, scores.weights])
            return replace(self, slider=SliderScores(joint, link, is_joint=True))
        return replace(self, slider=SliderScores(scores, link))

    def _outputs(self, points: Floats, bulk: Bulk) -> tuple[Floats, Floats]:
        log_shares = np.asfortranarray(self.slider.scores(points, bulk)) if self.slider else points[:, :0]
        if self.slider and self.slider.is_joint:
            scores, log_shares = np.hsplit(log_shares, 2)
            if isinstance(self.scores, BlendedScores):
                scores = self.scores.weight * scores + self.scores.named(points, bulk)
        else:
            scores = np.asfortranarray(self.scores(points, bulk))
        return self.sharpness * scores, log_shares

    def _map(
        self,
        function: Callable[[Floats, Bulk], Floats],
        used: list[Learnt],
        features: Floats,
        progress: Progress,
    ) -> Floats:
        bulk = None if len(features) < BULK_ROWS else np.float64 if len(features) < ROUGH_ROWS else np.float32
        # One matrix product is over before threads could help.
        is_shared = bulk is not None and any(isinstance(each, KernelScores) for each in used)
        return in_chunks(
            lambda part: function(np.asarray(part, np.float64) / self.unit, bulk),
            features,
            progress=progress,
            is_shared=is_shared,
        )

    def state(self) -> State:
        state: State = {"unit": self.unit, "sharpness": self.sharpness}
        if slider := self.slider:
            state["slider"] = {"joint": slider.is_joint, **vars(slider.link), **_state_of(slider.scores)}
        if self.tags:
            state["tags"] = vars(self.tags)
        if isinstance(self.scores, BlendedScores):
            state["names"] = {"weight": self.scores.weight} | self.scores.named.state()
            if self.scores.rivalry:
                state["rivalry"] = vars(self.scores.rivalry)
        return state if slider and slider.is_joint else state | _state_of(self.learnt)

    @classmethod
    def restored(cls, stored: Stored, width: int, class_count: int) -> Self:
        slider = tags = None
        if stored.has("tags"):
            tags = TagLink(*(stored.part("tags").number(side, positive=True) for side in ("below", "above")))
        if stored.has("slider"):
            part = stored.part("slider")
            outputs = class_count * (1 + part.flag("joint"))
            slider = SliderScores(
                _restored(part, width, outputs), SliderLink.restored(part), part.flag("joint")
            )
        if slider and slider.is_joint and not isinstance(slider.scores, LinearScores):
            scores: Scores = slider.scores.first(class_count)
        else:
            scores = _restored(stored, width, class_count)
        if stored.has("names"):
            names = stored.part("names")
            named = LinearScores.restored(names, width, class_count)
            weight = names.array("weight", class_count) if tags else names.number("weight", positive=True)
            rivalry = None
            if stored.has("rivalry"):
                part = stored.part("rivalry")
                unit, centres = part.number("unit", positive=True), part.array("centres", class_count)
                rivalry = Rivalry(unit, part.number("strength"), centres)
            scores = BlendedScores(scores, weight, named, rivalry)
        numbers = stored.number("unit", positive=True), stored.number("sharpness", positive=True)
        return cls(*numbers, scores, slider, tags)
