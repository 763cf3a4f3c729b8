"""The look of the window: light and dark colours, type and icons."""

import tomllib
from dataclasses import asdict, dataclass
from functools import cache
from string import Template
from typing import TypeVar

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

from workbench.core.paths import bundled


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    raised: str
    border: str
    grid: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_soft: str
    on_accent: str
    second: str  # stands beside the accent in plots
    danger: str
    danger_soft: str


LIGHT = Colours(
    window="#f2f3f5", surface="#ffffff", raised="#f8f9fa", border="#d0d4db", grid="#e4e6eb",
    text="#1a1f29", muted="#565e6c", faint="#858d9a",
    accent="#2563c9", accent_soft="#e4edfc", on_accent="#ffffff", second="#b35c00",
    danger="#b3261e", danger_soft="#fdecea",
)  # fmt: skip
DARK = Colours(
    window="#16171a", surface="#202226", raised="#2a2d32", border="#41454d", grid="#32353b",
    text="#e8eaed", muted="#a8adb7", faint="#787e89",
    accent="#78aaff", accent_soft="#24334d", on_accent="#0d1626", second="#f2b134",
    danger="#ff8f85", danger_soft="#402526",
)  # fmt: skip
_BODY_PIXELS = 13  # or the system's size, where that is larger
_SMALL = 0.88  # of the body's size
_TYPE_SCALE = {"small": _SMALL, "prose": 1.1, "title": 1.25, "reading": 1.35, "display": 2.1}
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} 16"><path d="{}" fill="none" stroke="{}" '
    'stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round"/></svg>'
)
_ICON_WIDTH = 20  # with the gap before the button's words
Button = TypeVar("Button", bound=QAbstractButton)


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours, self._choice, self._applied = LIGHT, "system", False
        QApplication.styleHints().colorSchemeChanged.connect(lambda: self.apply(self._choice))

    def apply(self, choice: str) -> None:
        """`choice` is "light", "dark" or "system"."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
        self._choice = choice
        if self._applied and colours == self.colours:
            return
        if not self._applied:
            application.setStyle("Fusion")
            application.setFont(_body_font())
        self.colours, self._applied = colours, True
        application.setPalette(_palette(colours))
        style = Template((bundled("resources") / "style.qss").read_text("utf-8"))
        sizes = {
            name: f"{scale * application.font().pointSizeF():.2f}pt" for name, scale in _TYPE_SCALE.items()
        }
        application.setStyleSheet(
            style.substitute(asdict(colours) | sizes, resources=bundled("resources").as_posix())
        )
        for widget in application.allWidgets():
            if isinstance(widget, QAbstractButton) and widget.property("symbol"):
                with_icon(widget, widget.property("symbol"))
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    return theme().colours


def with_icon(button: Button, name: str) -> Button:
    """One from resources/icons.toml, which follows the theme."""
    icon, palette = QIcon(), colours()
    usual = palette.on_accent if button.property("role") == "primary" else palette.muted
    for colour, state in ((usual, QIcon.State.Off), (palette.accent, QIcon.State.On)):
        pixmap = QPixmap(4 * _ICON_WIDTH, 4 * 16)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(_ICON.format(_ICON_WIDTH, _icon_paths()[name], colour).encode()).render(painter)
        icon.addPixmap(pixmap, state=state)
    button.setProperty("symbol", name)
    button.setIcon(icon)
    button.setIconSize(QSize(_ICON_WIDTH, 16))
    return button


@cache
def _icon_paths() -> dict[str, str]:
    return tomllib.loads((bundled("resources") / "icons.toml").read_text("utf-8"))


def _body_font() -> QFont:
    """The same type on every system, so that what fits on one fits on all. Other scripts use the system's."""
    for file in (bundled("resources") / "fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(file))
    font, per_inch = QApplication.font(), QApplication.primaryScreen().logicalDotsPerInch()
    font.setFamilies(["Inter", *font.families()])
    font.setPointSizeF(max(font.pointSizeF(), _BODY_PIXELS * 72 / per_inch))
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font


def smaller(font: QFont) -> QFont:
    """As the style sheet's "small", for widgets that paint their own text."""
    small = QFont(font)
    small.setPointSizeF(_SMALL * font.pointSizeF())
    return small


def logo() -> QIcon:
    return QIcon(str(bundled("resources") / "icon.svg"))


def channels(colour: str) -> list[int]:
    """Red, green, blue and alpha, from 0 to 255."""
    return [*bytes.fromhex(colour.removeprefix("#")), 255]


def translucent(colour: str, opacity: float) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(opacity)
    return tinted


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.raised), QColor(colours.window))
    lettering = (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (colours.text, lettering),
        (colours.surface, (role.Base, role.ToolTipBase)),
        (colours.raised, (role.AlternateBase,)),
        (colours.accent, (role.Highlight, role.Link, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
        (colours.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in lettering:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    return palette
