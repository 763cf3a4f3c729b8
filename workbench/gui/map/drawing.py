"""The map's dots: their colours, their key, and all of them as one picture.

Recolouring a scatter plot of this size would stall the window.
"""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor

from workbench.analysis.labels import has_others_labels
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress
from workbench.gui.common.theme import channels, colours
from workbench.gui.common.wording import abridged
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.tags import NO_TAGS
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

_TIE, _HIDDEN = "#8c8c8c", "#b4b4b4"
_NO_TAGS = "#d9dce1"
_MOST_DRAWN = 100_000  # unlabeled items; more would only hide each other


@dataclass(frozen=True, eq=False)
class Colouring:
    drawn: Ints  # places in the feature matrix, the labeled ones last
    fills: np.ndarray
    labeled: Ints  # places in `drawn`
    is_sample: bool  # some unlabeled items are not drawn
    span: tuple[float, float] | None = None
    is_share: bool = False
    told: Bools | None = None  # for the pool's rows, whether the colour tells of the class
    has_hidden: bool = False
    has_ties: bool = False


def coloured(
    model: PoolModel,
    measure: str,
    classes: np.ndarray,
    ties: list[int | None],
    hidden: Bools,
    ramp: np.ndarray,
    progress: Progress,
) -> Colouring:
    training_set = model.training_set
    drawn = np.r_[model.unlabeled_sample(_MOST_DRAWN), training_set.rows]
    matrix, labeled = model.features.matrix[drawn], np.arange(len(drawn) - len(training_set), len(drawn))
    is_sample = len(drawn) < len(model.features.matrix)
    if measure == "class":
        is_taught, fills = bool(len(training_set)), np.full((len(matrix), 4), 150, np.uint8)
        if is_taught and model.outcomes.are_tags:
            fills = classes[model.probabilities(matrix, progress, rows=drawn).argmax(axis=1)]
        elif is_taught:
            fills = classes[model.predicted_classes(matrix, progress, drawn)]
        fills[:, 3] = 170
        if model.outcomes.are_tags:  # its surest one stands for an item's tags
            stated = np.nan_to_num(training_set.distributions)
            has_tags = stated.max(axis=1, keepdims=True) >= GIVEN_FROM
            fills[labeled] = np.where(has_tags, classes[stated.argmax(axis=1)], channels(_NO_TAGS))
        else:
            fills[labeled] = classes[training_set.given]
        tied = labeled[np.isin(model.taught_rows, [each for each in ties if each is not None])]
        fills[tied] = channels(_TIE)
        is_hidden = hidden[model.features.rows[drawn]]
        fills[is_hidden] = (*channels(_HIDDEN)[:3], 130)
        told, has_ties = ~hidden if is_taught else None, not is_hidden[tied].all()
        return Colouring(
            drawn, fills, labeled, is_sample, told=told, has_hidden=bool(is_hidden.any()), has_ties=has_ties
        )
    values = (model.variance if measure == "variance" else model.sampling_probabilities)(matrix, progress)
    low, high = np.percentile(values, [0.5, 99.5]).tolist()
    shades = ((values - low) / (high - low or 1)).clip(0, 1)
    is_share = measure == "sampling" and model.sampling_is_share
    return Colouring(drawn, ramp[(255 * shades).astype(int)], labeled, is_sample, (low, high), is_share)


_MOST_IN_KEY = 200  # classes


def key_entries(colouring: Colouring, state: ProjectState, ramp: np.ndarray) -> list[tuple[str, str, str]]:
    palette = colours()
    if colouring.span is None:
        entries = [("●", r.colour, abridged(r.name, 40)) for r in state.classes.entries[:_MOST_IN_KEY]]
        entries += [("●", _NO_TAGS, NO_TAGS)] * state.classes.takes_several
    else:
        suffix = " of the total score" if colouring.is_share else ""
        low, high = (f"{value:.2g}" for value in colouring.span)
        shades = (QColor(*ramp[place][:3].tolist()).name() for place in (0, 128, 255))
        entries = [
            ("●", shade, words) for shade, words in zip(shades, (low, "…", high + suffix), strict=True)
        ]
    labeled = "team's label" if has_others_labels(state) else "labeled"
    entries += [("●", _TIE, "tie")] if colouring.has_ties else []
    entries += [("●", _HIDDEN, "hidden")] if colouring.has_hidden else []
    entries += [("◉", palette.text, labeled), ("◇", palette.danger, "the item being asked about")]
    if colouring.is_sample:
        entries.append(("", palette.muted, f"a random {_MOST_DRAWN:,} drawn"))
    return entries


_REACH = 7  # pixels from the pointer to a dot
Bounds = tuple[float, float, float, float]  # left, right, bottom, top


@dataclass(frozen=True, eq=False)
class Raster:
    pixels: np.ndarray  # uint8 (height, width, 4), the bottom line first
    owners: Ints  # (height, width) the point that each pixel shows, or -1
    bounds: Bounds

    def point_near(self, x: float, y: float) -> int | None:
        (height, width), (left, right, bottom, top) = self.owners.shape, self.bounds
        column, line = int((x - left) / (right - left) * width), int((y - bottom) / (top - bottom) * height)
        if not (0 <= column < width and 0 <= line < height):
            return None
        first_line, first_column = max(line - _REACH, 0), max(column - _REACH, 0)
        patch = self.owners[first_line : line + _REACH + 1, first_column : column + _REACH + 1]
        lines, columns = np.nonzero(patch >= 0)
        if not len(lines):
            return None
        nearest = np.hypot(lines + first_line - line, columns + first_column - column).argmin()
        return int(patch[lines[nearest], columns[nearest]])


def rasterise(
    points: Floats,
    fills: np.ndarray,
    marked: Ints,
    ring: np.ndarray,
    bounds: Bounds,
    size: tuple[int, int],
    scale: float,
) -> Raster:
    """`fills` is uint8 (points, 4). The `marked` points are drawn larger and on top, inside a `ring`."""
    (left, right, bottom, top), (width, height) = bounds, size
    zoom = width / (right - left), height / (top - bottom)
    spots = ((points - (left, bottom)) * zoom).clip(-1, 1e5).astype(np.int64)
    seen = np.asarray(((spots >= 0) & (spots < size)).all(axis=1))
    count, margin = int(seen.sum()), int(8 * scale) + 1
    owners = np.full((height + 2 * margin, width + 2 * margin), -1, np.int32)
    flat = (spots[:, 1] + margin) * owners.shape[1] + spots[:, 0] + margin
    ring_owner = len(points)

    def stamp(canvas: Ints, which: Ints, radius: float, values: Ints | int) -> None:
        steps = np.arange(-margin, margin + 1)
        lines, columns = np.nonzero(np.hypot(*np.meshgrid(steps, steps)) <= radius * scale)
        places = flat[which]
        # The centres go last, so that each point keeps its own where they overlap.
        for nearness in np.argsort(-np.hypot(lines - margin, columns - margin)):
            offset = (lines[nearness] - margin) * canvas.shape[1] + columns[nearness] - margin
            canvas.ravel()[places + offset] = values

    everyone, marked = np.flatnonzero(seen), marked[seen[marked]]
    stamp(owners, everyone, 3.6 if count < 1500 else 2.3 if count < 12_000 else 1.2, everyone)
    outer = 6.2 if len(marked) < 600 else 3.6
    shown = owners.copy()
    stamp(shown, marked, outer, ring_owner)
    stamp(shown, marked, outer - 1.7, marked)
    stamp(owners, marked, outer, marked)
    palette = np.vstack([fills, ring, np.zeros(4, np.uint8)]).view(np.uint32).ravel()  # -1 is transparent
    inside = (slice(margin, -margin), slice(margin, -margin))
    return Raster(palette[shown[inside]].view(np.uint8).reshape(height, width, 4), owners[inside], bounds)
