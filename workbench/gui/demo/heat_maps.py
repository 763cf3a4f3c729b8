"""For data in a plane: FSAL, EAPC and Random side by side, each with its own model and questions."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QObject, QRectF, Qt

from workbench.core.arrays import Floats
from workbench.core.settings import STRATEGIES
from workbench.gui.common.messages import explain
from workbench.gui.common.theme import channels, colours, theme, translucent
from workbench.gui.common.widgets import NO_FOCUS, choices
from workbench.gui.common.wording import abridged
from workbench.gui.common.workers import Worker
from workbench.gui.plots.panel import Legend, PlotPanel, PlottedNumbers, pg
from workbench.gui.session.controller import Controller
from workbench.simulation.demo import COMPARED, Standing
from workbench.simulation.plane import LATEST, Fields, Plane

_IDEAS = {
    "fsal": "Asks where it is torn",
    "eapc": "Asks what may move it most",
    "random": "Asks anywhere",
}
_SHADINGS = {
    "What each believes": "belief",
    "Where each is unsure": "variance",
    "Where each would ask": "sampling",
}
_ASKED, _SHADE, _TINT = "#ff3b30", "#9b6fe0", 0.5


class HeatMap(PlotPanel):
    def __init__(self, strategy: str, plane: Plane) -> None:
        self._plane = plane
        super().__init__(STRATEGIES[strategy], "x", "y", _IDEAS[strategy])
        self.fields: Fields | None = None
        self.values: Floats = np.zeros(plane.shape)
        self._image, self.dots = pg.ImageItem(), pg.ScatterPlotItem()
        self.truth, self.boundary = (pg.PlotCurveItem(connect="finite") for _ in range(2))
        self.moves: list[pg.PlotCurveItem] = []
        self.asked = pg.ScatterPlotItem(size=20, symbol="d", brush=None)
        for level, item in enumerate((self._image, self.truth, self.boundary, self.dots, self.asked)):
            item.setZValue(level)
            self.plot.addItem(item)
        self.title_row.insertWidget(1, self.headline, 2)
        self.view.setRenderHint(self.view.renderHints().SmoothPixmapTransform)
        self.apply_theme()

    def paint_in_theme(self) -> None:
        x, y = self._plane.axes
        self.plot.setAspectLocked(bool(0.5 < np.ptp(x) / np.ptp(y) < 2))  # so that a circle is round
        self.plot.setRange(xRange=(x[0], x[-1]), yRange=(y[0], y[-1]), padding=0.01)
        self.plot.layout.setContentsMargins(0, 3, 3, 3)
        for side in self.axis_labels:  # the shape matters, and not the units
            self.plot.hideAxis(side)
        self.truth.setData(*self._plane.truth.T)
        self.truth.setPen(colours().text, width=2, style=Qt.PenStyle.DotLine)

    def show_fields(self, fields: Fields, shading: str, tints: list[str]) -> None:
        self.fields, (x, y), palette = fields, self._plane.axes, colours()
        labels, paper = fields.run.model.training_set, np.array(channels(palette.surface)[:3], float)
        if shading == "belief":
            ranked = np.sort(fields.belief, axis=2)
            self.values = fields.belief[..., 1] if len(tints) == 2 else ranked[..., -1]
            depth = ranked[..., -1] - ranked[..., -2]
            inks = np.array([channels(tint)[:3] for tint in tints])[fields.belief.argmax(axis=2)]
        else:
            self.values = getattr(fields, shading)
            depth, inks = self.values / (self.values.max() or 1), np.array(channels(_SHADE)[:3])
        pixels = paper + (_TINT if shading == "belief" else 0.8) * depth[..., None] * (inks - paper)
        self._image.setImage(pixels.astype(np.uint8), autoLevels=False, levels=None)
        step = np.array([x[1] - x[0], y[1] - y[0]])
        self._image.setRect(QRectF(x[0] - step[0] / 2, y[0] - step[1] / 2, *(step * self._plane.shape)))
        self.boundary.setData(*fields.boundary.T, pen=pg.mkPen(palette.text, width=2.5))
        for curve in self.moves:
            self.plot.removeItem(curve)
        self.moves = []
        for class_index, probability, line in fields.moves:
            pen = pg.mkPen(translucent(tints[class_index], probability), width=2)
            self.moves.append(curve := pg.PlotCurveItem(*line.T, connect="finite", pen=pen))
            curve.setZValue(1.5)
            self.plot.addItem(curve)
        brushes, count = [pg.mkBrush(tint) for tint in tints], len(labels)
        self.dots.setData(
            pos=self._plane.places[labels.rows],
            brush=[brushes[index] for index in labels.classes] or None,
            size=np.where(np.arange(count) < count - LATEST, 6, 10) if count else 6,
            pen=palette.text,
        )
        asked = [] if fields.run.next_row is None else [fields.run.next_row]
        self.asked.setData(pos=self._plane.places[asked], pen=pg.mkPen(_ASKED, width=3))
        self.plot.update()  # or the last mark stays until the map is drawn again
        self.headline.setText("" if fields.accuracy is None else f"{fields.accuracy:.0%} right")
        near = f"{fields.gathered} of the last {min(count, LATEST)} near the boundary"
        self.key.setText(near if count else "No labels yet")

    def read_out(self, x: float, y: float) -> str:
        across, up = self._plane.axes
        return (
            f"At ({x:.2g}, {y:.2g}): {self.values[np.abs(up - y).argmin(), np.abs(across - x).argmin()]:.2g}"
        )

    def table(self) -> PlottedNumbers:
        x, y = self._plane.axes
        return [*self._plane.names, "shading"], [[x[i], y[j], v] for (j, i), v in np.ndenumerate(self.values)]


class HeatMaps(QObject):
    """The maps, the choice of their shading and the legend of their marks, for a tab to place."""

    def __init__(self, owner: QObject, controller: Controller, plane: Plane) -> None:
        super().__init__(owner)
        self._controller, self._plane, self._worker = controller, plane, Worker(self, "heat maps")
        self.maps = {name: HeatMap(name, plane) for name in COMPARED}
        self.shading, self.legend = choices("The shading", _SHADINGS.items(), focusPolicy=NO_FOCUS), Legend()
        self._fields: dict[str, Fields] = {}
        for signal in (self.shading.currentIndexChanged, controller.classes_changed, theme().changed):
            signal.connect(self._draw)

    def show_runs(self, runs: Mapping[str, Standing], is_hard: bool) -> None:
        plane, known = self._plane, self._fields

        def work(_: object) -> dict[str, Fields]:
            kept = {name: each for name, each in known.items() if each.run == runs.get(name)}
            return {name: kept.get(name) or plane.fields(runs[name], is_hard) for name in COMPARED}

        self._worker.submit(work, self._take, explain)

    def _take(self, fields: dict[str, Fields]) -> None:
        self._fields = fields
        self._draw()

    def _draw(self) -> None:
        ink, classes = colours().text, self._controller.state.classes.active
        for name, fields in self._fields.items():
            self.maps[name].show_fields(fields, self.shading.currentData(), [each.colour for each in classes])
        self.legend.show_entries(
            [
                *(("●", record.colour, abridged(record.name, 16)) for record in classes),
                ("◇", _ASKED, "next"),
                ("┈", ink, "true boundary"),
                ("━", ink, "the model's"),
                ("━", classes[-1].colour, "EAPC's after each possible answer"),
            ]
        )
