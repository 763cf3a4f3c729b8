"""How far the predicted probabilities are from the person's, for the goal that drives that down."""

import numpy as np

from workbench.core.results import ProbabilityGap
from workbench.goals.gap import probability_gap
from workbench.goals.probabilities import points
from workbench.gui.common.messages import explain
from workbench.gui.common.theme import colours
from workbench.gui.common.workers import Worker
from workbench.gui.plots.panel import Band, PlotPanel, PlottedNumbers, pg
from workbench.gui.session.controller import Controller


class GapPlot(PlotPanel):
    """Its curve starts when the project is opened, since each earlier point would cost a slow fit."""

    def __init__(self) -> None:
        super().__init__("How far from your probabilities", "Labels", "Points", "Mean distance")
        self.gaps: dict[int, ProbabilityGap] = {}
        self._worker, self._band = Worker(self, "gap", urgent=False), Band(self.plot)
        self._bound = pg.ScatterPlotItem(symbol="t", size=7, pen=None)
        self.plot.addItem(self._bound)
        self.apply_theme()

    def follow(self, controller: Controller) -> None:
        report, model = controller.tracker.report, controller.modeling.model
        if report and model:
            self._worker.submit(
                lambda _: (len(model.training_set), probability_gap(report.state, lambda: model)),
                self._take,
                lambda error: self.explain(explain(error)),
            )

    def _take(self, outcome: tuple[int, ProbabilityGap | None]) -> None:
        labels, gap = outcome
        self.gaps = (
            {count: each for count, each in self.gaps.items() if count < labels} | {labels: gap}
            if gap
            else {}
        )
        self.paint_in_theme()

    def paint_in_theme(self) -> None:
        palette, (_, rows) = colours(), self.table()
        labels, estimates, bounds = np.array(rows, float).reshape(-1, 3).T
        self._band.set_data(np.column_stack([labels, 0 * labels, estimates, bounds]).tolist())
        self._band.set_colour(palette.accent)
        self._bound.setData(labels[-1:], bounds[-1:], brush=palette.muted)
        first = min(self.gaps, default=0)
        self.frame(first, max([*self.gaps, first + 10]), bounds.max(initial=10))
        self.key.show_entries([("━", palette.accent, "estimate"), ("▾", palette.muted, "upper end")])
        self.headline.setText(_in_words(self.gaps[max(self.gaps)]) if self.gaps else "")
        waiting = "" if self.gaps else "Appears after some answers to items drawn at random"
        self.explain("Saying 70% where you would say 80% is 10 points.", waiting)

    def read_out(self, x: float, y: float) -> str:
        labels = min(self.gaps, key=lambda labels: abs(labels - x), default=None)
        return "" if labels is None else f"At {labels:,} labels: {_in_words(self.gaps[labels])}"

    def table(self) -> PlottedNumbers:
        rows = [[labels, 100 * gap.estimate, 100 * gap.at_most] for labels, gap in self.gaps.items()]
        return ["labels", "estimate", "at_most"], rows


def _in_words(gap: ProbabilityGap) -> str:
    """Only the goal's own bound is a promise, and it is given as in the statement."""
    bound = (
        f"at most {points(gap.at_most)}"
        if gap.is_certified
        else f"likely under {np.ceil(100 * gap.at_most):.0f} points"
    )
    return f"about {100 * gap.estimate:.0f}, {bound}"
