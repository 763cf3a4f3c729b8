"""An image, with zoom, pan and contrast."""

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPixmap, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

from workbench.data.images import Picture
from workbench.data.images.source import Composite
from workbench.gui.common.layout import STRETCH, column, holding, row
from workbench.gui.common.pictures import draw_mark, rendered, to_image
from workbench.gui.common.widgets import CENTRED, NO_FOCUS, Line, having, quiet_slider, text, tool_button
from workbench.gui.item.channel_bar import ChannelBar, adjusted

_MOST_ZOOM = 40.0
_TINY = 100  # pixels; enlarged, such an image is a blur that is often easier to make out at its own size


class _Canvas(QGraphicsView):
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        having(self, accessibleName="The image", focusPolicy=NO_FOCUS)
        self._scene = QGraphicsScene(self)
        self.setScene(self._scene)
        self.picture = self._scene.addPixmap(QPixmap())
        self.picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.zoom = 1.0
        self.mark: QRectF | None = None
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)

    def put(self, image: QImage, size: tuple[int, int]) -> None:
        """The scene is in the file's own pixels, so that a sharper copy can take over in place."""
        self.picture.setPixmap(QPixmap.fromImage(image))
        self.picture.setScale(size[0] / max(image.width(), 1))
        self.setSceneRect(QRectF(0, 0, *size))

    def set_zoom(self, zoom: float) -> None:
        self.zoom = min(max(zoom, 1.0), _MOST_ZOOM)
        scene, view = self.sceneRect(), self.viewport().size()
        fitting = min(view.width() / max(scene.width(), 1), view.height() / max(scene.height(), 1))
        self.setTransform(QTransform.fromScale(fitting * self.zoom, fitting * self.zoom))
        if self.zoom > 1:
            self.zoomed.emit()

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self.mark is not None:
            on_screen = painter.transform().mapRect(self.mark)
            painter.save()
            painter.resetTransform()
            draw_mark(painter, on_screen)
            painter.restore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_zoom(self.zoom * 1.0015 ** event.angleDelta().y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(3 if self.zoom == 1 else 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_zoom(self.zoom)


class ImageView(QWidget):
    detail_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.canvas, self._facts = _Canvas(), Line(role="small")
        self._picture: Picture | None = None
        self._has_detail = False
        self.contrast, self.brightness = quiet_slider("Contrast"), quiet_slider("Brightness")
        self.bar = ChannelBar()
        for change in (self.contrast.valueChanged, self.brightness.valueChanged, self.bar.redraw_wanted):
            change.connect(lambda: self._draw())
        self.canvas.zoomed.connect(self._ask_for_detail)
        hint = "Fit the image, and restore its channels, contrast and brightness"
        reset = tool_button("Reset", self.reset, "flat", hint)
        sliders = (text("Contrast", "small"), self.contrast, text("Brightness", "small"), self.brightness)
        self.tools = holding(row((self._facts, 1), *sliders, reset, spacing=5))
        self.actual = text(alignment=CENTRED, accessibleName="The image at its own size")
        self._beside = holding(
            column(STRETCH, self.actual, text("Actual size", "small", alignment=CENTRED), STRETCH, spacing=4)
        )
        self._beside.hide()
        self.setLayout(column((row((self.canvas, 1), self._beside), 1), self.bar, self.tools, spacing=2))

    def show_picture(self, picture: Picture, image: QImage) -> None:
        """Contrast and brightness carry over, as one folder's images tend to need the same."""
        is_new, self._picture = self._picture is None or self._picture.size != picture.size, picture
        self.bar.fit_to(picture)
        self.canvas.mark = None if picture.mark is None else QRectF(*picture.mark)
        self._draw(image)
        self._has_detail = image.width() >= picture.size[0] or (self.is_in_detail and not is_new)
        if is_new:
            self.canvas.set_zoom(1)
            self._facts.setText(f"{picture.size[0]} × {picture.size[1]} pixels. Scroll to zoom.")

    @property
    def is_in_detail(self) -> bool:
        return self._has_detail and self.canvas.zoom > 1

    def clear(self) -> None:
        self._picture = self.canvas.mark = None
        self.bar.start_item()
        self.canvas.picture.setPixmap(QPixmap())
        self.actual.clear()
        self._facts.setText("")

    def reset(self) -> None:
        self.contrast.setValue(0)
        self.brightness.setValue(0)
        self.bar.reset()
        self.canvas.set_zoom(1)

    def _draw(self, plain: QImage | None = None) -> None:
        """`plain` is the picture as it looks with nothing adjusted."""
        if (picture := self._picture) is None:
            return
        settings = self.contrast.value(), self.brightness.value()
        if isinstance(picture, Composite):
            layers = self.bar.layers(picture, *settings)
            if plain is None or layers != list(picture.layers):
                plain = to_image(picture.blended(layers))
        elif plain is None or any(settings):
            plain = rendered(picture, adjusted(picture.levels, *settings))
        self.canvas.put(plain, picture.size)
        is_tiny = max(picture.size) <= _TINY
        self.actual.setPixmap(self.canvas.picture.pixmap().scaled(*picture.size) if is_tiny else QPixmap())
        self._beside.setVisible(is_tiny)

    def _ask_for_detail(self) -> None:
        if self._picture is not None and not self._has_detail:
            self._has_detail = True
            self.detail_wanted.emit()
