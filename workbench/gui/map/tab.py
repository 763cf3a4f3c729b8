"""The Map tab: the pool in two dimensions."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPolygonF, QShowEvent
from PySide6.QtWidgets import QGraphicsPolygonItem

from workbench.analysis.labels import tied_classes
from workbench.analysis.similarity import enclosed, pool_map
from workbench.core.arrays import Floats
from workbench.data.features.pipeline import Features
from workbench.gui.common.layout import beside, column, framed, row, scrolling
from workbench.gui.common.task import ProgressView
from workbench.gui.common.theme import channels, colours, theme, translucent
from workbench.gui.common.widgets import (
    ANY_WIDTH,
    NO_FOCUS,
    TAB_FOCUS,
    button,
    choices,
    delayed,
    having,
    text,
)
from workbench.gui.common.workers import Job, Worker
from workbench.gui.item.inspector import Inspector
from workbench.gui.map.drawing import Colouring, Raster, coloured, key_entries, rasterise
from workbench.gui.plots.panel import Legend, pg
from workbench.gui.session.background_tab import BackgroundTab
from workbench.gui.session.controller import Controller

_COLOURINGS = {"Predicted class": "class", "GP variance": "variance", "Sampling probability": "sampling"}
_HINT = "Similar items lie close together. Point at one to see it, click to label it, and scroll to zoom."
_LASSO_HINT = "Draw around the items that you want to open together."
_KEY_LINES = 5


class MapTab(BackgroundTab):
    page_wanted = Signal(object)  # the rows inside a lasso, as an array in the pool's order

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._layout_worker, self._raster_worker = Worker(self, "map", urgent=False), Worker(self, "raster")
        self._mapped: Features | None = None
        self.points: Floats | None = None
        self.raster: Raster | None = None
        self._colouring: Colouring | None = None
        self._ramp = pg.colormap.get("viridis").getLookupTable(0, 0.92, 256, alpha=True)
        self.colour_by = choices("Colour by", _COLOURINGS.items())
        if controller.state.classes.takes_several:
            self.colour_by.setItemText(0, "Likeliest tag")
        self.key, self.hint = Legend(), text(_HINT, "small", wrap=True, sizePolicy=ANY_WIDTH)
        self.hint.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        self._key_area = scrolling(self.key)
        self._key_area.setFixedHeight(0)
        self.key.setAutoFillBackground(False)
        self._key_area.viewport().setAutoFillBackground(False)
        self.lasso = button("Lasso", self._arm_lasso, "compact", f"{_LASSO_HINT} Or hold Shift and drag.")
        having(self.lasso, checkable=True, focusPolicy=TAB_FOCUS)
        self.progress = ProgressView("Waiting for the model…")
        self.view = having(pg.GraphicsView(), accessibleName="Map of the items", focusPolicy=NO_FOCUS)
        self.box = LassoBox()
        self.view.setCentralItem(self.box)
        self._image, self.marks = pg.ImageItem(), pg.ScatterPlotItem(brush=None)
        for item in (self._image, self.marks):
            self.box.addItem(item, ignoreBounds=True)
        self.inspector = Inspector(controller, "Point at the map, or click an item.")

        show_all = button("Show all", self._show_all, "flat")
        tools = row(text("Colour by", "muted"), self.colour_by, (self.hint, 1), self.lasso, show_all)
        chart = framed(column(tools, self.progress, (self.view, 1), self._key_area, spacing=4, margin=10))
        sides = beside(column((chart, 1), self.inspector.answering), self.inspector, 380)
        self.setLayout(column(sides))

        self._hovered: int | None = None
        self._hover_timer = delayed(self, 40, self._preview)
        self.colour_by.currentIndexChanged.connect(self.outdate)
        self.box.sigRangeChanged.connect(self._draw)
        self.box.sigResized.connect(self._draw)
        self.box.sigResized.connect(self._fit_key)
        self.box.drawn.connect(self._open_lassoed)
        self.view.scene().sigMouseMoved.connect(self._hover)
        self.view.scene().sigMouseClicked.connect(self._click)
        self.inspector.similar_wanted.connect(lambda like: self.review_wanted.emit("similar", like))
        self.inspector.looked_at.connect(self._note_sightings)
        controller.asked.connect(self._mark)
        controller.hiding_changed.connect(self._uncolour)
        controller.data_changed.connect(self._forget)
        theme().changed.connect(self.outdate)

    def refresh(self) -> None:
        modeling, state = self.controller.modeling, self.controller.state
        features, model = modeling.features, modeling.model
        self.view.setBackground(colours().surface)
        if features is not self._mapped and features is not None:
            self._forget()
            self._mapped = features
            self.progress.show()
            self._layout_worker.submit(
                lambda job: pool_map(features, job.progress),
                self._take_points,
                self.report,
                self.progress.report,
            )
        if self.points is not None and model is not None and model.features is self._mapped:
            measure, ramp, hidden = self.colour_by.currentData(), self._ramp, self.controller.hidden_rows()
            classes = np.array([channels(record.colour) for record in state.classes.entries], np.uint8)
            labeled = state.log.labeled.items()
            ties = [state.items[n].position for n, item_state in labeled if tied_classes(state, item_state)]
            self.worker.submit(
                lambda job: coloured(model, measure, classes, ties, hidden, ramp, job.progress),
                self._take_colouring,
                self.report,
                self.progress.report,
            )

    def _forget(self) -> None:
        self._layout_worker.cancel()
        self._mapped = self.points = None
        self._uncolour()
        self.marks.clear()

    def _uncolour(self) -> None:
        self.worker.cancel()
        self._raster_worker.cancel()
        self.raster = self._colouring = self._hovered = None
        self._image.clear()
        self.outdate()

    def _take_points(self, points: Floats) -> None:
        self.points = points
        self.progress.report("Colouring the items", 0, 0)
        self._show_all()
        self.outdate()

    def _show_all(self) -> None:
        if self.points is not None:
            x, y = self.points.T
            self.box.setRange(
                xRange=(float(x.min()), float(x.max())), yRange=(float(y.min()), float(y.max())), padding=0.04
            )

    def _take_colouring(self, colouring: Colouring) -> None:
        self._colouring = colouring
        self.progress.hide()
        self.key.show_entries(key_entries(colouring, self.controller.state, self._ramp))
        self._fit_key()
        self._draw()
        self._mark()

    def _fit_key(self) -> None:
        """Every class is named. Very many scroll, so that the map keeps its room."""
        needed = self.key.heightForWidth(self._key_area.width())
        most = min(_KEY_LINES * self.key.fontMetrics().lineSpacing(), self.height() // 12)
        self._key_area.setFixedHeight(min(max(needed, 0), most))

    def _arm_lasso(self) -> None:
        self.box.is_armed = is_armed = self.lasso.isChecked()
        self.hint.setText(_LASSO_HINT if is_armed else _HINT)
        self.view.setCursor(Qt.CursorShape.CrossCursor if is_armed else Qt.CursorShape.ArrowCursor)

    def _open_lassoed(self, outline: Floats) -> None:
        """Drawn or not, but never the item that is asked about blind: its place would give it away."""
        if self.points is None or self._mapped is None:
            return
        rows = np.sort(self._mapped.rows[enclosed(self.points, outline)])
        concealed = self.controller.concealed
        if not len(rows := rows if concealed is None else rows[rows != concealed]):
            self.hint.setText("No item is inside that lasso. Draw around some dots.")
            return
        self.lasso.setChecked(False)
        self._arm_lasso()
        self.page_wanted.emit(rows)

    def _draw(self) -> None:
        points, colouring, scale = self.points, self._colouring, self.devicePixelRatioF()
        if points is None or colouring is None:
            return
        (left, right), (bottom, top) = self.box.viewRange()
        size = (max(int(self.box.width() * scale), 1), max(int(self.box.height() * scale), 1))
        ring = np.array(channels(colours().text), np.uint8)

        def work(job: Job) -> Raster:
            bounds, drawn = (left, right, bottom, top), colouring.drawn
            raster = rasterise(points[drawn], colouring.fills, colouring.labeled, ring, bounds, size, scale)
            return replace(raster, owners=np.r_[drawn, -1][raster.owners])

        self._raster_worker.submit(work, self._take_raster, self.report)

    def _take_raster(self, raster: Raster) -> None:
        self.raster, (left, right, bottom, top) = raster, raster.bounds
        self._image.setImage(raster.pixels, autoLevels=False, levels=None)
        self._image.setRect(QRectF(left, bottom, right - left, top - bottom))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        told = self._colouring.told if self._colouring else None
        if told is not None and (told & self.controller.hidden_rows()).any():
            self._uncolour()
        self._note_sightings()

    def _note_sightings(self) -> None:
        """A dot's colour tells of an item once the person can tell which dot is that item's."""
        if self.isVisible() and self._colouring is not None and (told := self._colouring.told) is not None:
            known = (*self._asked(), self.inspector.shown, *self.inspector.rows)
            self.controller.sightings.add(each for each in known if each is not None and told[each])

    def _asked(self) -> list[int]:
        """An item that is asked about blind is not marked, since its dot's colour would give it away."""
        query = self.controller.query
        return [query.row] if query and self.controller.concealed is None else []

    def _mark(self) -> None:
        concealed = self.controller.concealed
        if concealed is not None and concealed in (self.inspector.shown, *self.inspector.rows):
            self.inspector.select(())
        self._note_sightings()
        if self.points is None or self._mapped is None:
            return
        marks = (self._asked(), "d", 24, colours().danger), (self.inspector.rows, "s", 19, colours().accent)
        spots = [
            {"pos": self.points[place], "symbol": symbol, "size": size, "pen": pg.mkPen(colour, width=2.5)}
            for rows, symbol, size, colour in marks
            for each in rows
            for place in np.flatnonzero(self._mapped.rows == each)
        ]
        self.marks.setData(spots)

    def _row_at(self, position: QPointF) -> int | None:
        point = self.box.mapSceneToView(position)
        place = self.raster.point_near(point.x(), point.y()) if self.raster else None
        found = None if place is None or self._mapped is None else int(self._mapped.rows[place])
        return None if found == self.controller.concealed else found

    def _hover(self, position: QPointF) -> None:
        self._hovered = self._row_at(position)
        self._hover_timer.soon()

    def _preview(self) -> None:
        """Once an answer or a note is begun, the pointer no longer changes what is shown."""
        inspector = self.inspector
        if inspector.note.isModified():
            return
        if self._hovered is not None and not inspector.answer.is_begun:
            inspector.look_at(self._hovered)
        else:
            inspector.return_to_selection()

    def _click(self, event: pg.GraphicsScene) -> None:
        found = self._row_at(event.scenePos())
        self.inspector.select([] if found is None else [found])
        self.inspector.answer.slider.setFocus()
        self._mark()


class LassoBox(pg.ViewBox):
    """The map's frame, in which a drag either moves the map or draws a lasso."""

    drawn = Signal(object)  # the outline's corners, in the map's coordinates

    def __init__(self) -> None:
        super().__init__(lockAspect=True, enableMenu=False)
        self.is_armed = False  # otherwise a lasso needs Shift
        self._corners: list[QPointF] = []
        self._is_lasso = False
        self._outline = QGraphicsPolygonItem()
        self._outline.setFillRule(Qt.FillRule.WindingFill)
        self.addItem(self._outline, ignoreBounds=True)
        self._outline.setZValue(10)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._is_lasso = event.button() == Qt.MouseButton.LeftButton and (self.is_armed or has_shift)
            self._corners = [self.mapSceneToView(event.buttonDownScenePos())]
            self._outline.setPen(pg.mkPen(colours().accent, width=2))
            self._outline.setBrush(translucent(colours().accent, 0.14))
        if not self._is_lasso:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self._corners.append(self.mapSceneToView(event.scenePos()))
        self._outline.setPolygon(QPolygonF([] if event.isFinish() else self._corners))
        if event.isFinish():
            self.drawn.emit(np.array([(corner.x(), corner.y()) for corner in self._corners]))
