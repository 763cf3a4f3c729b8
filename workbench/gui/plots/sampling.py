"""The chance of being asked: that of each earlier question, and across the pool for the one on screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from PySide6.QtCore import Qt

from workbench.core.arrays import Floats
from workbench.core.reasons import BY_COIN, DRAWN, Reason
from workbench.goals.registry import goal_of
from workbench.gui.common.theme import colours, translucent
from workbench.gui.plots.panel import PlotPanel, PlottedNumbers, pg, small_font
from workbench.gui.session.controller import Controller
from workbench.learning.choice import Choice, EapcWorkings
from workbench.project.state import ProjectState
from workbench.storage.records import Event

_TITLE = "Why these items were asked"
_LATEST_STEPS, _MOST_PASSED_OVER = 120, 8  # the second for each step
_RECENT = 10  # questions; if the goal chose none of them, the strategy is at work
_PAST_ENDS, _POOL_STARTS = 0.55, 0.62  # of the width
_HEADROOM = 0.28  # of the height, for the captions
_AT_RANDOM = {Reason.CHECK, *DRAWN}


class Scale(Enum):
    """What the heights are, with the sentence that says so."""

    CHANCE = "Each item's chance of being asked, then and now."
    COIN = "The more torn the model, the likelier it is to ask."
    SCORE = "How much an answer should change the model."


@dataclass(frozen=True, eq=False)
class PoolChances:
    """The heights across the pool for one question, in groups of equal height, the highest first."""

    heights: Floats
    counts: Floats  # of the items in each group
    own: float | None  # the height of the item that is asked about

    @property
    def own_rank(self) -> float:
        """The middle of its group, counted from 0."""
        own = self.own or 0
        is_level = np.isclose(self.heights, own, rtol=1e-3, atol=0)
        above = self.counts[(self.heights > own) & ~is_level].sum()
        return float(above + max(self.counts[is_level].sum(), 1) / 2)


def _drawn_from(state: ProjectState, choice: Choice) -> PoolChances:
    chance = choice.sampling_probability
    draws = goal_of(state).draws_under_way(state) if choice.reason is Reason.SAMPLE else None
    if draws and draws.round and draws.next_row == choice.row:
        weights, (levels, counts) = draws.round.weights, draws.round.weight_counts
        left = counts - np.bincount(levels.searchsorted(weights[draws.rows]), minlength=len(levels))
        kept = np.flatnonzero((levels > 0) & (left > 0))[::-1]
        return PoolChances(levels[kept] * chance / weights[choice.row], left[kept].astype(float), chance)
    if choice.reason in _AT_RANDOM:
        return PoolChances(np.array([chance]), np.array([round(1 / chance)]), chance)
    heights = np.sort([chance, *choice.passed_over * (choice.reason not in BY_COIN)])[::-1]
    return PoolChances(heights, np.ones(len(heights)), chance)


def _rated(controller: Controller, choice: Choice | None, size: int, scale: Scale) -> PoolChances | None:
    """FSAL's coins or EAPC's scores, from a sample of the pool."""
    trace, model = controller.modeling.trace, controller.modeling.model
    if not trace or not (ratings := trace[max(trace)].ratings):
        return None
    own = _height(choice, scale) if choice else None
    if scale is Scale.SCORE and choice and own is None and model:
        workings = model.workings(choice.row)
        own = workings.over_the_mean if isinstance(workings, EapcWorkings) else None
    return PoolChances(np.array(ratings), np.full(len(ratings), size / len(ratings)), own)


def _height(step: Event | Choice, scale: Scale) -> float | None:
    if step.reason == Reason.ALONG:
        return None
    if scale is Scale.SCORE:
        return step.standout[0] if step.standout else None
    # Earlier releases stored no chance for a check.
    return (
        None if step.reason == Reason.CHECK and step.sampling_probability == 1 else step.sampling_probability
    )


class SamplingPlot(PlotPanel):
    def __init__(self) -> None:
        super().__init__(_TITLE, "Question number", "Chance", "Sampling probability")
        self.scale, self.asked = Scale.CHANCE, dict[int, float]()
        self.pool: PoolChances | None = None
        self._steps: dict[int, Event] = {}
        self._size, self._p_min = 1, 0.0
        self._bars = pg.PlotCurveItem()
        self._floor = pg.InfiniteLine(angle=0)
        self._divider = pg.InfiniteLine((_PAST_ENDS + _POOL_STARTS) / 2)
        self._passed_dots, self._dots = pg.ScatterPlotItem(size=3, pen=None), pg.ScatterPlotItem(pen=None)
        self._random_dots, self.mark = pg.ScatterPlotItem(brush=None), pg.ScatterPlotItem(symbol="d")
        self._captions = pg.TextItem("earlier", anchor=(0, 0.2)), pg.TextItem("now, by rank", anchor=(1, 0.2))
        lines = self._bars, self._floor, self._divider
        for item in (*lines, self._passed_dots, self._random_dots, self._dots, self.mark, *self._captions):
            self.plot.addItem(item)
        self.plot.vb.sigResized.connect(self._fit_caption)
        self.apply_theme()

    def _fit_caption(self) -> None:
        """In a low plot, it would lie on the first dots."""
        room = self.plot.vb.height() * _HEADROOM / (1 + _HEADROOM)
        self._captions[0].setVisible(room >= 1.9 * self.points_high)

    def follow(self, controller: Controller) -> None:
        state, query = controller.state, controller.query
        queries, choice = state.log.queries, query.choice if query else None
        if query is None and controller.just_said and self.pool is not None:
            return  # it stays as it is while the item's other questions are asked
        self._steps = dict(enumerate(queries[-_LATEST_STEPS:], max(len(queries) - _LATEST_STEPS, 0) + 1))
        choosers = {event.strategy for event in queries[-_RECENT:]} | {query and query.strategy}
        scales = {} if state.goal.name in choosers else {"fsal": Scale.COIN, "eapc": Scale.SCORE}
        self.scale, self._p_min = scales.get(state.settings.strategy, Scale.CHANCE), state.settings.p_min
        self._size = max(state.size - len(state.log.labeled), 1)
        if choice and query and query.is_repeat:  # it has to pass for a check here too
            choice = Choice(choice.row, Reason.CHECK, 1 / max(int(state.available().sum()), 1))
        self.pool = None if self.scale is Scale.CHANCE else _rated(controller, choice, self._size, self.scale)
        if self.pool is None and choice and choice.reason is not Reason.ALONG:
            self.pool = _drawn_from(state, choice)
            self.scale = Scale.CHANCE if self.scale is Scale.SCORE else self.scale
        heights = {number: _height(event, self.scale) for number, event in self._steps.items()}
        self.asked = {number: height for number, height in heights.items() if height is not None}
        if choice:
            self.headline.setText(f"this item: {_in_words(choice, self.scale)}")
        else:
            last = queries[-1:] if query is None else []
            self.headline.setText("".join(f"last item: {_in_words(each, self.scale)}" for each in last))
        self.paint_in_theme()

    def paint_in_theme(self) -> None:
        is_score, palette = self.scale is Scale.SCORE, colours()
        self.name(_TITLE, "EAPC's score" if is_score else "Sampling probability")
        self.explain(self.scale.value)
        if self.axis_labels["left"] != (name := "Score" if is_score else "Chance"):
            self.axis_labels["left"] = name
            self.apply_theme()
            return
        bottom, top = self._set_axes()
        random = [number for number in self.asked if self._steps[number].reason in _AT_RANDOM]
        picked = [number for number in self.asked if number not in random]
        size = self.dot_size(len(self._steps))
        for dots, numbers in ((self._dots, picked), (self._random_dots, random)):
            dots.setData(self._at_step(numbers), self._up([self.asked[n] for n in numbers]), size=size)
        self._dots.setBrush(palette.accent)
        self._random_dots.setPen(palette.muted)
        passed = self._passed_over()
        self._passed_dots.setData(self._at_step([n for n, _ in passed]), [chance for _, chance in passed])
        self._passed_dots.setBrush(translucent(palette.faint, 0.6))
        self._floor.setPos(self._p_min)
        self._floor.setPen(palette.faint, style=Qt.PenStyle.DashLine)
        self._floor.setVisible(self.scale is Scale.COIN)
        self._divider.setPen(palette.border)
        for caption, x in zip(self._captions, (-0.02, 1.03), strict=True):
            caption.setColor(palette.muted)
            caption.setFont(small_font(self.points_high))
            caption.setPos(x, top)
        self._draw_pool(bottom - 0.03 * (top - bottom))
        entries = [("◆", palette.second, "this item")] * bool(self.pool and self.pool.own is not None)
        entries += [("●", palette.accent, "picked")] * bool(picked)
        entries += [("○", palette.muted, "random")] * bool(random)
        self.key.show_entries(entries + [("•", palette.faint, "not asked")] * bool(passed))

    def _set_axes(self) -> tuple[float, float]:
        heights = [*self.asked.values()]
        if self.pool:
            heights += [*self.pool.heights.tolist(), *filter(None, [self.pool.own])]
        low, high = min(heights, default=0.01), max(heights, default=1)
        if self.scale is Scale.CHANCE:
            low, high = min(low, 1 / self._size) / 2, min(1.5 * high, 1)
            self.frame(0, 1, high, low, percent=True, log=True, headroom=_HEADROOM)
        elif self.scale is Scale.COIN:
            self.frame(0, 1, max(high, 0.5), percent=True, headroom=_HEADROOM)
        else:
            self.frame(0, 1, max(high, 1.05), 0.9 * low, unit="×", headroom=_HEADROOM)
        first, last = self._span()
        steps = [(self._at_step([n])[0], words) for n, words in self.ticks(first, last, 3)]
        ranks = [1, 10, 1000, 10**6] if self.scale is Scale.CHANCE else [1]
        ranks = [rank for rank in ranks if self._at_rank(rank - 0.5) < 0.84]
        across = [(self._at_rank(rank - 0.5), f"{rank:,}") for rank in ranks]
        across.append((self._at_rank(self._size) - 0.01, _briefly(self._size)))
        self.plot.getAxis("bottom").setTicks(
            [[tick for tick in steps if 0.03 < tick[0] < _PAST_ENDS - 0.01] + across]
        )
        (bottom, top), padding = self.plot.viewRange()[1], 0.03 / 1.06
        return bottom + padding * (top - bottom), top - padding * (top - bottom)

    def _draw_pool(self, floor: float) -> None:
        pool, palette = self.pool, colours()
        self._bars.setVisible(pool is not None)
        self.mark.clear()
        if pool is None:
            return
        edges, fill = self._at_rank(np.r_[0, np.cumsum(pool.counts)]), translucent(palette.accent, 0.3)
        self._bars.setData(
            edges, self._up(pool.heights), stepMode="center", fillLevel=floor, brush=fill, pen=palette.accent
        )
        if pool.own is not None:
            where = [self._at_rank(pool.own_rank)], self._up([pool.own])
            self.mark.setData(*where, size=self.points_high + 4, brush=palette.second, pen=palette.surface)

    def _span(self) -> tuple[int, int]:
        first = min(self._steps, default=1) - 1
        return first, max([*self._steps, first + 10])

    def _at_step(self, numbers: Sequence[float]) -> Floats:
        return np.interp(numbers, self._span(), (0, _PAST_ENDS))

    def _at_rank(self, rank: Floats | float) -> Floats:
        """Where a few items have all the chances, the first ranks get more room."""
        stretch = np.log1p if self.scale is Scale.CHANCE else np.asarray
        return _POOL_STARTS + (1 - _POOL_STARTS) * np.minimum(stretch(rank) / stretch(self._size), 1)

    def _up(self, heights: list[float] | Floats) -> Floats:
        return np.log10(heights) if self.scale is Scale.CHANCE else np.asarray(heights, float)

    def _passed_over(self) -> list[tuple[int, float]]:
        flipped = {n: e for n, e in self._steps.items() if e.reason in BY_COIN and self.scale is Scale.COIN}
        return [(n, chance) for n, e in flipped.items() for chance in e.passed_over[-_MOST_PASSED_OVER:]]

    def read_out(self, x: float, y: float) -> str:
        if x > _POOL_STARTS and (pool := self.pool):
            ends = np.cumsum(pool.counts)
            at = int(self._at_rank(ends).searchsorted(x))
            if at == len(ends):
                return f"Only {ends[-1]:,.0f} of the items had a chance for this question."
            height = pool.heights[at]
            words = f"{height:.2g}× the average" if self.scale is Scale.SCORE else _chance(height)
            return f"The item at rank {ends[at]:,.0f}: {words}"
        number = min(self._steps, key=lambda number: abs(self._at_step([number])[0] - x), default=None)
        return "" if number is None else f"Question {number:,}: {_in_words(self._steps[number], self.scale)}"

    def table(self) -> PlottedNumbers:
        rows: list[list[object]] = [[number, "asked", 1, value] for number, value in self.asked.items()]
        rows += [[number, "passed over", 1, value] for number, value in self._passed_over()]
        if pool := self.pool:
            groups = zip(pool.counts.tolist(), pool.heights.tolist(), strict=True)
            rows += [[max(self._steps, default=0) + 1, "pool", count, value] for count, value in groups]
        return ["question", "item", "items", self.axis_labels["left"].lower()], rows


def _in_words(step: Event | Choice, scale: Scale) -> str:
    chance = step.sampling_probability
    if step.reason == Reason.ALONG:
        return "for another question"
    if scale is Scale.SCORE and step.standout:
        return f"{step.standout[0]:.1f}× the average"
    if chance == 1 and step.reason not in BY_COIN:
        return "random" if step.reason == Reason.CHECK else "a fixed choice"
    return _chance(chance)


def _chance(chance: float) -> str:
    return f"1 in {round(1 / chance):,}" if chance < 0.1 else f"{chance:.0%}"


def _briefly(count: int) -> str:
    return f"{count:,}" if count < 10_000 else f"{count // 1000:,}k"
