"""Making one picture of a stack's planes, without losing what only some of them show."""

from collections.abc import Iterable

import numpy as np

from workbench.data.images.formats import BY_GROUND, MAXIMUM

_SAMPLE = 50_000
_DARKER = 2  # times as far below the ground as above it, from which the ground counts as bright


def project(slices: Iterable[tuple[int, np.ndarray]], how: str, planes: int) -> dict[int, np.ndarray]:
    """By channel. Only one plane at a time is unpacked beside the result."""
    stacks: dict[int, _Stack] = {}
    for channel, pixels in slices:
        if channel in stacks:
            stacks[channel].add(pixels)
        else:
            stacks[channel] = _Stack(pixels, how, planes)
    return {channel: stack.picture() for channel, stack in stacks.items()}


def panels_of(overview: np.ndarray) -> list[np.ndarray]:
    return [panel for half in np.vsplit(overview, 2) for panel in np.hsplit(half, 2)]


def overview_of(panels: list[np.ndarray]) -> np.ndarray:
    return np.block([panels[:2], panels[2:]])


class _Stack:
    def __init__(self, first: np.ndarray, how: str, planes: int) -> None:
        self._how, self._planes, self._count = how, planes, 1
        self._brightest = self._darkest = self._middle = first
        self._sum = first

    def add(self, pixels: np.ndarray) -> None:
        self._brightest = np.fmax(self._brightest, pixels)
        if self._how != MAXIMUM:
            self._darkest = np.fmin(self._darkest, pixels)
        if self._how not in (MAXIMUM, BY_GROUND):
            self._sum = np.add(self._sum, pixels, dtype=np.float32)
            self._middle = pixels if self._count <= self._planes // 2 else self._middle
        self._count += 1

    def picture(self) -> np.ndarray:
        if self._how == MAXIMUM or self._count == 1:
            return self._brightest
        if self._how == BY_GROUND:
            return self._darkest if self._is_dark_on_bright() else self._brightest
        mean = (self._sum / self._count).astype(self._middle.dtype)
        return overview_of([self._middle, mean, self._darkest, self._brightest])

    def _is_dark_on_bright(self) -> bool:
        """As under transmitted light, where the maximum would keep only the ground."""
        step = max(1, round((self._darkest.size / _SAMPLE) ** 0.5))
        darkest, brightest = (each[::step, ::step].astype(float) for each in (self._darkest, self._brightest))
        # Zeros are more likely the margins that stitching or aligning the planes has left.
        if (is_inside := np.isfinite(darkest + brightest) & (darkest != 0)).mean() < 0.5:
            return False
        darkest, low, high = (
            darkest[is_inside],
            np.median(darkest[is_inside]),
            np.median(brightest[is_inside]),
        )
        # Of all pixels, so that no small bright spot is lost.
        above = float(np.nanmax(self._brightest)) - high
        return bool(low - darkest.min() > _DARKER * above + high - low)
