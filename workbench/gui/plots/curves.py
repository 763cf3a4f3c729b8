"""Curves that grow as the work goes on: the accuracy, the GP's variance, and the finds."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from math import isnan

import numpy as np
from PySide6.QtCore import Qt

from workbench.analysis.accuracy_words import (
    accuracy_words,
    caveats,
    plotted,
    single_figure,
    sought_recall,
)
from workbench.core.results import Accuracy, Finds
from workbench.core.settings import STRATEGIES
from workbench.goals.results import sought_class
from workbench.gui.common.theme import colours, translucent
from workbench.gui.goal_views import UNIT_OPTION, view_of
from workbench.gui.plots.panel import Band, Entry, PlotPanel, PlottedNumbers, pg
from workbench.gui.session.controller import Controller
from workbench.learning.accuracy import MIN_CHECKS
from workbench.project.state import ProjectState
from workbench.project.trace import TracePoint

_STRATEGY_COLOURS = dict(zip(STRATEGIES, cycle(("#009e73", "#e8437a", "#8462f5", "#8a8f99"))))
_LAST_ANSWERS = 20  # over which the share of finds is taken
_MOST_STEPS, _MOST_DOTS = 300, 1000
_WIDEST_RANGE = 1e4  # of the variances; a copy of a labeled item may have next to none


class AccuracyPlot(PlotPanel):
    def __init__(self) -> None:
        super().__init__("How well the model does", "Labels", "Accuracy", "Accuracy")
        self.points: list[TracePoint] = []
        self.rivals: Mapping[str, Sequence[float]] = {}  # true accuracy after 1, 2, ... labels
        self.own_strategy: str | None = None  # in a race; None where a goal chooses the items
        self.sought: str | None = None  # the class to find, whose recall is told in place of the accuracy
        self._hits: list[bool] = []  # for each answer in a search, whether it was that class
        self._goal_note, self._allowed = "", (0.0, 0)  # the errors that the goal allows, among so many items
        self.band, self.truth = Band(self.plot), pg.PlotCurveItem()
        self.so_far, self.needed = Band(self.plot), pg.PlotCurveItem()
        self.rival_curves = {name: pg.PlotCurveItem() for name in STRATEGIES}
        for curve in (*self.rival_curves.values(), self.needed, self.truth):
            self.plot.addItem(curve)
        self.apply_theme()

    def follow(self, controller: Controller) -> None:
        state, goal = controller.state, controller.tracker.goal
        self.sought, view = sought_class(state), view_of(goal)
        self._hits = _hits(state, self.sought) if self.sought else []
        share = getattr(goal, view.error_option, 0)
        size = len(state.pool) if (scope := state.scope()) is None else int(scope.sum())
        self._goal_note, self._allowed = view.on_accuracy, (share * size, size)
        if state.classes.takes_several:
            self._goal_note = "How often the model would give exactly your tags."
            self._allowed = self._allowed if getattr(goal, UNIT_OPTION, "") != "tags" else (0, size)
        self.show_points(_trace(controller))

    def show_points(self, points: list[TracePoint]) -> None:
        self.points, palette = points, colours()
        shown, newest = [] if self.sought else points, points[-1].labels if points else 0
        estimates = [(p.labels, *plotted(p.accuracy)) for p in shown if p.accuracy]
        self.band.set_data(estimates)
        entries = (
            [("━", palette.accent, "90% interval" if np.isnan(estimates)[:, 2].all() else "estimate")]
            if estimates
            else []
        )
        if self.sought and not self.rivals:
            entries += self._draw_hits()
        else:
            guessed = [(p.labels, 0, p.guessed[0] / p.guessed[1], 1) for p in shown if p.guessed]
            self.so_far.set_data([] if self.rivals else guessed, has_tip=not estimates)
            self.so_far.set_colour(palette.faint, shade=0.08)
            entries += [("━", palette.faint, "guessed" if estimates else "your answers that it guessed")] * (
                not self.rivals
            )
        entries += self._draw_truths(points if self.rivals else shown, newest) + self._draw_needed(newest)
        self.key.show_entries(entries)
        is_search = bool(self.sought) and not self.rivals
        self.frame(0, max(len(self._hits) if is_search else newest, 10), 1, percent=True)
        self._describe(points[-1] if points else None)

    def _draw_hits(self) -> list[Entry]:
        totals = np.cumsum([0, *self._hits])
        ends = np.unique(np.linspace(1, len(self._hits), min(len(self._hits), _MOST_STEPS)).astype(int))
        starts = (ends - _LAST_ANSWERS).clip(0)
        shares = (totals[ends] - totals[starts]) / (ends - starts)
        self.so_far.set_data(np.column_stack([ends, shares, shares, shares]).tolist())
        self.so_far.set_colour(colours().accent)
        return [("━", colours().accent, f"finds among your last {_LAST_ANSWERS} answers")]

    def _draw_truths(self, points: list[TracePoint], newest: int) -> list[Entry]:
        known = {p.labels: p.true_accuracy for p in points if p.true_accuracy is not None}
        # In a race each strategy keeps its colour, whichever is the project's own.
        own = (self.rivals and _STRATEGY_COLOURS.get(self.own_strategy or "")) or colours().second
        self.truth.setData(list(known), list(known.values()))
        self.truth.setPen(own, width=2, style=Qt.PenStyle.DashLine)
        name = STRATEGIES.get(self.own_strategy or "", "This run") if self.rivals else "true"
        entries = [("╍", own, name)] * bool(known)
        for name, curve in self.rival_curves.items():
            colour = _STRATEGY_COLOURS[name]
            scores = list(self.rivals.get(name, ()))[:newest]
            curve.setData(list(range(1, len(scores) + 1)), scores, pen=pg.mkPen(colour, width=2))
            entries += [("━", colour, STRATEGIES[name])] * (name in self.rivals)
        return entries

    def _draw_needed(self, newest: int) -> list[Entry]:
        """The accuracy on the unlabeled items at which the errors are just within the goal's limit."""
        allowed, size = self._allowed
        labels = np.linspace(0, max(newest, 10), 30 if allowed else 0)
        self.needed.setData(labels, 1 - allowed / np.maximum(size - labels, allowed))
        self.needed.setPen(colours().text, style=Qt.PenStyle.DotLine)
        return [("┈", colours().text, "goal")] * bool(allowed)

    def _describe(self, point: TracePoint | None) -> None:
        accuracy, headline, waiting = point.accuracy if point else None, "", ""
        if self.sought:
            last, meaning = self._hits[-_LAST_ANSWERS:], sought_recall(accuracy, self.sought)[1]
            headline = f"{sum(last)} of the last {len(last)}" if last else ""
            waiting = "" if last or self.rivals else "Starts with your first answer"
        elif accuracy:
            usual = self._goal_note or "How often the model would agree with you."
            headline, meaning = _described(accuracy), " ".join(caveats(accuracy)) or usual
        else:
            meaning = f"No estimate before {MIN_CHECKS} random checks."
            headline = _guessed(point) if point else ""
            if self.rivals and point and point.true_accuracy is not None:
                headline = f"true {point.true_accuracy:.0%}"
            is_empty = not headline and (point is None or point.true_accuracy is None)
            waiting = "Starts with your second answer" * is_empty
        self.term.setText("Precision" if self.sought else "Accuracy")
        self.headline.setText(headline)
        race = "Each strategy's true accuracy, with the same expert."
        self.explain(race if self.rivals else meaning, waiting)

    def paint_in_theme(self) -> None:
        self.band.set_colour(colours().accent)
        self.show_points(self.points)

    def read_out(self, x: float, y: float) -> str:
        if self.sought:
            end = min(max(round(x), 1), len(self._hits))
            last = self._hits[max(end - _LAST_ANSWERS, 0) : end]
            return f"At answer {end:,}: {sum(last)} finds among the last {len(last)}" * bool(last)
        point = min(self.points, key=lambda point: abs(point.labels - x), default=None)
        if point is None:
            return ""
        estimate = _described(point.accuracy) if point.accuracy else _guessed(point) or "too early to tell"
        truth = "" if point.true_accuracy is None else f"; true {point.true_accuracy:.0%}"
        return f"At {point.labels:,} labels: {estimate}{truth}"

    def table(self) -> PlottedNumbers:
        if self.sought and not self.rivals:
            return ["answers", "share_found"], list(zip(*self.so_far.curve.getData(), strict=True))
        rows = []
        for point in self.points:
            accuracy = point.accuracy
            estimate = (
                [single_figure(accuracy), accuracy.low, accuracy.high, accuracy.checks]
                if accuracy
                else [None] * 4
            )
            rivals = [
                s[point.labels - 1] if 0 < point.labels <= len(s) else None for s in self.rivals.values()
            ]
            rows.append(
                [point.labels, *estimate, point.true_accuracy, *(point.guessed or [None] * 2), *rivals]
            )
        header = ["labels", "estimate", "low", "high", "checks", "true", "labels_guessed", "labels_tried"]
        return [*header, *(f"true_{name}" for name in self.rivals)], rows


def _trace(controller: Controller) -> list[TracePoint]:
    return [point for _, point in sorted(controller.modeling.trace.items())]


def _hits(state: ProjectState, class_name: str) -> list[bool]:
    classes = state.classes
    given = [answer for event in state.log.queries if (answer := classes.given(event)) is not None]
    return list(classes.holds(np.array(given, np.int64), classes.index(class_name)).tolist())


def _guessed(point: TracePoint) -> str:
    """A count and no estimate, since the items asked about are no fair sample."""
    return "guessed {:,} of {:,} answers".format(*point.guessed) if point.guessed else ""


def _described(accuracy: Accuracy) -> str:
    missing = {
        "skipped": accuracy.skipped,
        "unusable": accuracy.unusable,
        "not blind": accuracy.guess_visible,
        "only a parent": accuracy.broad,
    }
    others = "".join(f", {count:,} {kind}" for kind, count in missing.items() if count)
    return f"{accuracy_words(accuracy)}, {accuracy.checks:,} checks{others}"


class VariancePlot(PlotPanel):
    """On a logarithmic scale, since the variance falls by shares and not by amounts."""

    def __init__(self) -> None:
        super().__init__("How unsure the model is", "Labels", "Variance", "GP variance")
        self.spread: dict[int, tuple[float, ...]] = {}
        self._asked: dict[int, float] = {}  # by the number of labels that there were before
        self._dots = pg.ScatterPlotItem(pen=None)
        self.plot.addItem(self._dots)
        self._band = Band(self.plot)
        self.apply_theme()

    def follow(self, controller: Controller) -> None:
        points = _trace(controller)
        self.spread, self._asked = {p.labels: p.variance for p in points if p.variance}, {}
        for before, point in pairwise([0, *(p.labels for p in points)]):
            # Each label's is that of the first model to know it.
            asked = controller.modeling.trace[point].asked[before - point :] if point > before else ()
            self._asked |= {n: each for n, each in enumerate(asked, point - len(asked)) if not isnan(each)}
        self.paint_in_theme()

    def paint_in_theme(self) -> None:
        palette, asked = colours(), dict(list(self._asked.items())[-_MOST_DOTS:])
        self._band.set_data([(labels, *np.log10(spread)) for labels, spread in self.spread.items()])
        self._band.set_colour(palette.accent)
        heights = [*(each for spread in self.spread.values() for each in spread), *asked.values()] or [0.05]
        top = 1.1 * max(heights)
        bottom = max(min(heights), top / _WIDEST_RANGE) / 1.1
        at = np.log10(np.maximum(list(asked.values()), bottom))
        self._dots.setData(
            list(asked), at, size=self.dot_size(2 * len(asked)), brush=translucent(palette.second, 0.75)
        )
        self.frame(0, max([*self.spread, *asked, 10]), top, bottom, log=True)
        self.headline.setText(f"median {_plain(self.spread[max(self.spread)][1])}" if self.spread else "")
        self.explain("High for items that are unlike anything labeled.")
        dots = [("●", palette.second, "asked")] * bool(asked)
        self.key.show_entries([("━", palette.accent, "unlabeled (band: 8 in 10)"), *dots])

    def read_out(self, x: float, y: float) -> str:
        labels = min(self.spread, key=lambda labels: abs(labels - x), default=None)
        if labels is None:
            return ""
        low, median, high = self.spread[labels]
        asked = f"; asked {_plain(self._asked[labels])}" if labels in self._asked else ""
        return f"At {labels:,} labels: median {_plain(median)} ({_plain(low)}–{_plain(high)}){asked}"

    def table(self) -> PlottedNumbers:
        counts = sorted({*self.spread, *self._asked})
        rows = [[n, *self.spread.get(n, [None] * 3), self._asked.get(n)] for n in counts]
        return ["labels", "percentile_10", "median", "percentile_90", "asked"], rows


class FindsPlot(PlotPanel):
    def __init__(self) -> None:
        super().__init__("What you have found", "Items read", "Found", "Recall curve")
        self.finds = Finds(0, ())
        self._curve, self._total = pg.PlotCurveItem(), pg.InfiniteLine(angle=0)
        for item in (self._total, self._curve):
            self.plot.addItem(item)
        self.apply_theme()
        self.show_finds(self.finds)

    def show_finds(self, finds: Finds) -> None:
        self.finds, found = finds, len(finds.found_at)
        shown = np.unique(np.linspace(1, found, min(found, _MOST_STEPS)).astype(int))
        read = np.array(finds.found_at, int)[shown - 1]
        self._curve.setData(np.r_[0, read.repeat(2), finds.read], np.r_[0, shown].repeat(2))
        total = found + (finds.remaining or 0)
        self._total.setPos(total)
        self._total.setVisible(finds.remaining is not None)
        self.frame(0, max(finds.read, 10), max(1.05 * total, 4))
        left = f", about {finds.remaining:,} left" if finds.remaining else ""
        self.headline.setText(f"{found:,} in {finds.read:,} read{left}")
        self.explain("The curve levels off as fewer are left to find.")

    def paint_in_theme(self) -> None:
        palette = colours()
        self._curve.setPen(palette.accent, width=2)
        self._total.setPen(palette.second, style=Qt.PenStyle.DashLine)
        self.key.show_entries([("━", palette.accent, "found"), ("╍", palette.second, "estimated total")])

    def read_out(self, x: float, y: float) -> str:
        read = min(max(round(x), 0), self.finds.read)
        return f"After {read:,} read: {bisect_right(self.finds.found_at, read):,} found"

    def table(self) -> PlottedNumbers:
        found_at = self.finds.found_at
        steps = [(read, found) for found, read in enumerate(found_at, 1)]
        return ["items_read", "found"], [*steps, (self.finds.read, len(found_at))]


def _plain(variance: float) -> str:
    """Two digits, and no exponent."""
    return np.format_float_positional(variance, 2, fractional=False, trim="-")
