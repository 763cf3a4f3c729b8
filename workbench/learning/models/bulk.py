"""Compiled loops for predicting a whole pool. Importing this module loads Numba.

They give what the NumPy code gives, to rounding, but take a few rows at a time through every step, so that
no kernel or distance matrix leaves the processor's cache.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from workbench.core.arrays import Bools, Floats, Ints
from workbench.learning.geometry import squared_norms
from workbench.learning.models.kernels import AnyKernel, as_sum

_ROWS = 16  # points taken at a time
_PANEL = 64  # fixed points whose columns are stored together
# For each shape, what the squared distance is multiplied by and the degree of the Matérn polynomial.
_SHAPES = {"rbf": (0.5, 0), "matern32": (3.0, 1), "matern52": (5.0, 2)}
_TOLERANCE = 5e-6  # of the largest score; a model that single precision moves further gets double

Expansion = Callable[[Sequence[Floats]], Floats]
_compiled = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
_intrinsic: Any = intrinsic  # its callers leave out the first argument


def kernel_expansion(kernel: AnyKernel, basis: Floats, weights: Floats, real: type) -> Expansion:
    """The function kernel(points, basis) @ weights, for points that come as blocks of columns."""
    expansion = _expansion(kernel, basis, weights, real)
    if real is np.float64:
        return expansion
    # Rounding is worst at the basis itself, where the terms of a distance cancel.
    exact = kernel(probes := basis[:: 1 + len(basis) // 256], basis) @ weights
    is_close = np.abs(expansion([probes]) - exact).max(initial=0) <= _TOLERANCE * np.abs(exact).max(initial=0)
    return expansion if is_close else _expansion(kernel, basis, weights, np.float64)


def _expansion(kernel: AnyKernel, basis: Floats, weights: Floats, real: type) -> Expansion:
    # Centred outputs sum to zero, so fewer columns of weights say the same.
    _, sizes, axes = np.linalg.svd(weights, full_matrices=False)
    axes = axes[sizes >= 1e-11 * sizes.max(initial=0)]
    whole, weights = as_sum(kernel), weights @ axes.T
    offset = whole.constant * weights.sum(axis=0)
    slopes = np.zeros((basis.shape[1], weights.shape[1]))
    radial: list[tuple[int, Floats, Floats, Floats, int]] = []
    for span, part in whole.parts:
        own = basis[:, span]
        if part.shape == "linear":
            slopes[span] += part.amplitude * (own / np.square(part.lengths)).T @ weights
        else:
            scale, degree = _SHAPES[part.shape]
            stretch = np.full(own.shape[1], scale) / np.square(part.lengths)
            panels = _panels(np.column_stack([-2 * stretch * own, np.square(own) @ stretch]).astype(real))
            scaled = np.pad(part.amplitude * weights, ((0, -len(basis) % _PANEL), (0, 0))).T
            radial.append((span.start or 0, stretch.astype(real), panels, scaled.astype(real, "C"), degree))

    def expansion(blocks: Sequence[Floats]) -> Floats:
        sums, start = np.tile(offset, (len(blocks[0]), 1)), 0
        for block in blocks:
            if (own := slopes[start : start + block.shape[1]]).any():
                sums += block @ own.astype(block.dtype)
            start += block.shape[1]
        for first, stretch, panels, scaled, degree in radial:
            _add_radial(_columns(blocks, first, len(stretch)), stretch, panels, scaled, degree, sums)
        return sums @ axes

    return expansion


def _columns(blocks: Sequence[Floats], first: int, count: int) -> Floats:
    """Without a copy, if they are one of the blocks."""
    while first >= blocks[0].shape[1] and len(blocks) > 1:
        first, blocks = first - blocks[0].shape[1], blocks[1:]
    whole = blocks[0] if first + count <= blocks[0].shape[1] else np.hstack(blocks)
    return np.ascontiguousarray(whole[:, first : first + count], np.float64)


@_compiled
def quantile_steps(points: Floats, sources: Ints, lows: Floats, rates: Floats, tops: Floats) -> Floats:
    steps = np.empty((len(points), len(sources)))
    for i in range(len(points)):
        for c in range(len(sources)):
            steps[i, c] = points[i, np.uint64(sources[c])]
        for c in range(len(sources)):
            steps[i, c] = min(max((steps[i, c] - lows[c]) * rates[c], 0.0), tops[c])
    return steps


def neighbour_means(anchors: Floats, values: Floats, count: int) -> Callable[..., tuple[Floats, Bools]]:
    """A function for `values` averaged over each point's `count` nearest anchors, weighted as in the graph.

    It also marks the points that it left out, because several anchors tie for their last place.
    """
    anchors, typed = np.ascontiguousarray(anchors), cache(partial(np.ascontiguousarray, values))
    centre = anchors.mean(axis=0)
    centred = anchors - centre
    norms = squared_norms(centred)
    panels = _panels(np.column_stack([-2 * centred, norms]).astype(np.float32))

    def means(points: Floats, real: type) -> tuple[Floats, Bools]:
        shifted = points - centre
        # A bound on the error of single precision, which only shortlists the anchors.
        slack = 3e-7 * (anchors.shape[1] + 4) * (squared_norms(shifted) + norms.max())
        rough = shifted.clip(-1e15, 1e15).astype(np.float32, order="C")
        near, found = np.empty((len(points), _PANEL), np.uint32), np.empty(len(points), np.int64)
        _shortlist(rough, slack, panels, count, near, found)
        result: Floats = np.zeros((len(points), values.shape[1]), real)
        _average_nearest(np.ascontiguousarray(points), anchors, typed(real), count, near, found, result)
        return result, found != count

    return means


def _panels(rows: Floats) -> Floats:
    """(panels, columns, _PANEL) The rows turned sideways, and filled up with some that are far from all."""
    padded = np.pad(rows, ((0, -len(rows) % _PANEL), (0, 0)))
    padded[len(rows) :, -1] = 1e30
    room = np.empty(padded.size + 16, rows.dtype)
    start = -room.ctypes.data % 64 // room.itemsize  # loads that straddle cache lines cost double
    panels = room[start : start + padded.size].reshape(-1, rows.shape[1], _PANEL)
    panels[:] = padded.reshape(-1, _PANEL, rows.shape[1]).transpose(0, 2, 1)
    return panels


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))


@_intrinsic
def _multiply(_: Any, *arguments: Any) -> Any:
    """(block, panels, out, row, panel): four rows of `block` times one panel, into their places in `out`.

    The sums stay in vector registers, which Numba cannot be brought to do from Python. That is twice as fast.
    """

    def build(context: Any, builder: Any, signature: Any, packed: Any) -> None:
        *arrays, row, panel = cgutils.unpack_tuple(builder, packed[0])
        kinds, whole = arguments[:3], row.type
        block, panels, out = (
            context.make_array(k)(context, builder, a) for k, a in zip(kinds, arrays, strict=True)
        )
        bits = 2048 if "+avx512f" in context.codegen().magic_tuple()[2] else 512
        lanes = bits // kinds[0].dtype.bitwidth
        vector = ir.VectorType(context.get_data_type(kinds[0].dtype), lanes)

        def at(which: int, *index: Any, kind: Any = vector) -> Any:
            pointer = cgutils.get_item_pointer(
                context, builder, kinds[which], (block, panels, out)[which], index
            )
            return builder.bitcast(pointer, kind.as_pointer())

        rows = [builder.add(row, whole(i)) for i in range(4)]
        for lane in map(whole, range(0, _PANEL, lanes)):
            sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
            with cgutils.for_range(builder, builder.extract_value(block.shape, 1)) as column:
                fixed = builder.load(at(1, panel, column.index, lane), align=4)
                for own, total in zip(rows, sums, strict=True):
                    value = builder.load(at(0, own, column.index, kind=vector.element))
                    product = builder.fmul(_repeated(builder, value, lanes), fixed, flags=["fast"])
                    builder.store(builder.fadd(builder.load(total), product, flags=["fast"]), total)
            place = builder.add(builder.mul(panel, whole(_PANEL)), lane)
            for own, total in zip(rows, sums, strict=True):
                builder.store(builder.load(total), at(2, own, place), align=4)

    return types.void(types.StarArgTuple(arguments)), build


@_compiled
def _distances(points: Floats, start: int, panels: Floats, block: Floats, out: Floats) -> int:
    """Squared distances from the next points to the fixed ones, less the points' own squared norms."""
    count = min(_ROWS, len(points) - start)
    for i in range(count):
        for c in range(block.shape[1] - 1):
            block[i, c] = points[np.uint64(start + i), c]
    for panel in range(len(panels)):
        for row in range(0, count, 4):
            _multiply(block, panels, out, row, panel)
    return count


def _decay(x: float | np.floating[Any]) -> float:
    """exp(-x) for x ≥ 0."""
    return float(np.exp(-x))


@overload(_decay, jit_options={"fastmath": True, "error_model": "numpy"})
def _vector_decay(x: Any) -> Any:
    """In a form that the compiler can apply to several values at once."""
    real, whole, terms = (np.float32, np.int32, 7) if x.bitwidth == 32 else (np.float64, np.int64, 10)
    taylor = tuple(map(real, 1 / np.cumprod(np.arange(terms).clip(1))[::-1]))
    bias, shift, log2 = np.finfo(real).maxexp - 1, np.finfo(real).nmant, np.log(2.0)

    def decay(x: Any) -> Any:
        x = min(x, real(50))  # much less would be subnormal, which is slow
        halvings = np.int32(x * real(1 / log2) + real(0.5))
        rest, value = real(halvings) * real(log2) - x, real(0)
        for factor in taylor:
            value = value * rest + factor
        power: Any = whole((bias - halvings) << shift).view(real)
        return value * power

    return decay


@_compiled
def _add_radial(
    points: Floats, stretch: Floats, panels: Floats, weights: Floats, degree: int, sums: Floats
) -> None:
    real = weights.dtype.type
    block, values = np.ones((_ROWS, len(stretch) + 1), real), np.empty((_ROWS, len(panels) * _PANEL), real)
    zero, bend = real(0), real((degree - 1) / 3)
    for start in range(0, len(points), _ROWS):
        count = _distances(points, start, panels, block, values)
        for i in range(count):
            own, row = zero, values[i]
            for c in range(len(stretch)):
                own += stretch[c] * block[i, c] * block[i, c]
            if degree == 0:
                for j in range(len(row)):
                    row[j] = _decay(max(row[j] + own, zero))
            else:
                for j in range(len(row)):
                    squared = min(max(row[j] + own, zero), real(2500))
                    distance = np.sqrt(squared)
                    row[j] = (real(1) + distance + bend * squared) * _decay(distance)
        for i in range(0, count, 4):
            for k in range(len(weights)):
                s0 = s1 = s2 = s3 = zero
                for j in range(weights.shape[1]):
                    s0 += weights[k, j] * values[i, j]
                    s1 += weights[k, j] * values[i + 1, j]
                    s2 += weights[k, j] * values[i + 2, j]
                    s3 += weights[k, j] * values[i + 3, j]
                for n in range(min(4, count - i)):
                    sums[start + i + n, k] += (s0, s1, s2, s3)[n]


@_intrinsic
def _at_most(_: Any, values: Any, first: Any, bound: Any) -> Any:
    """A bit for each of 64 `values` from the `first` on, set if it is at most the `bound`."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        start = builder.gep(context.make_array(values)(context, builder, given[0]).data, [given[1]])
        vector = ir.VectorType(given[2].type, _PANEL)
        own = builder.load(builder.bitcast(start, vector.as_pointer()), align=4)
        return builder.bitcast(
            builder.fcmp_ordered("<=", own, _repeated(builder, given[2], _PANEL)), ir.IntType(64)
        )

    return types.uint64(values, types.intp, values.dtype), build


@_intrinsic
def _bit_count(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda _context, builder, _signature, given: builder.ctpop(given[0])


@_intrinsic
def _lowest_bit(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _context, builder, _signature, given: builder.cttz(given[0], ir.IntType(1)(1))


@_compiled
def _in_place(values: Floats, among: np.uint64, place: int) -> float:
    """What would stand in that place, counting from 1, if those of 64 values with a bit set were sorted."""
    untried, found = among, values[0]
    while untried:  # quickselect
        at = _lowest_bit(untried)
        lower = _at_most(values, 0, values[at]) & among
        untried ^= np.uint64(1) << at
        if _bit_count(lower) >= place:
            found, untried = values[at], untried & lower
        else:
            untried &= ~lower
    return found


@_compiled
def _shortlist(points: Floats, slack: Floats, panels: Floats, count: int, near: Ints, found: Ints) -> None:
    """For each point, the fixed ones that may be among its `count` nearest, and how many those are."""
    block = np.ones((_ROWS, points.shape[1] + 1), np.float32)
    rough = np.full((_ROWS, -(-len(panels) // 8) * 8 * _PANEL), 1e30, np.float32)
    least, marks, marked = (
        np.empty(_PANEL, np.float32),
        np.empty(len(panels) + 1, np.uint64),
        np.empty(len(panels) + 1, np.uint64),
    )
    for start in range(0, len(points), _ROWS):
        for i in range(_distances(points, start, panels, block, rough)):
            # Of the least values in several groups, the one in place `count` bounds the true one.
            row, least[:], listed, hits = rough[i], 1e30, 0, 0
            for first in range(0, len(row), 8 * _PANEL):
                for g in range(panels.shape[2]):
                    value = least[g]
                    for panel in range(8):  # so many stay in a register
                        value = min(value, row[np.uint64(first + panel * _PANEL + g)])
                    least[g] = value
            bound = _in_place(least, ~np.uint64(0), count) + slack[start + i]
            for first in range(0, len(panels) * _PANEL, _PANEL):
                marks[hits], marked[hits] = _at_most(row, first, bound), first
                hits += marks[hits] != 0
            for hit in range(hits):
                bits = marks[hit]
                while bits:
                    near[start + i, min(listed, _PANEL - 1)] = marked[hit] + _lowest_bit(bits)
                    bits, listed = bits & (bits - np.uint64(1)), listed + 1
            found[start + i] = listed


@_compiled
def _average_nearest(
    points: Floats, anchors: Floats, values: Floats, count: int, near: Ints, found: Ints, means: Floats
) -> None:
    """Changes `found` to the number that were averaged."""
    real = values.dtype.type
    distances, weights = np.zeros(_PANEL), np.empty(_PANEL, real)
    for i in range(len(points)):
        listed, found[i] = found[i], 0
        if not count <= listed < _PANEL or near[i, :listed].max() >= len(anchors):
            continue
        farthest = 0.0
        for n in range(listed):
            total = 0.0
            for c in range(points.shape[1]):
                total += (points[i, c] - anchors[near[i, n], c]) ** 2
            distances[n], farthest = total, max(farthest, total)
        if listed > count:
            farthest = _in_place(distances, (np.uint64(1) << np.uint64(listed)) - np.uint64(1), count)
        for n in range(16 * (listed // 16 + 1)):  # whole vectors
            weights[n] = _decay(real(distances[n] * (2 / (farthest + 1e-6))))
        total = 0.0
        for n in range(listed):
            if distances[n] <= farthest + 1e-9 * (1 + farthest):
                weight, anchor = weights[n], near[i, n]
                found[i], total = found[i] + 1, total + weight
                for c in range(values.shape[1]):
                    means[i, c] += weight * values[anchor, c]
        for c in range(values.shape[1]):
            means[i, c] *= real(1 / total)
