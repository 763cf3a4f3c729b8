"""The welcome screen: open or drop data, go back to a project, or try a sample."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QLayout, QPushButton, QWidget

from workbench.gui.common.layout import STRETCH, column, empty, framed, holding, row, scrolling
from workbench.gui.common.messages import NAME
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import logo, with_icon
from workbench.gui.common.widgets import ANY_WIDTH, CENTRED, Line, button, having, text
from workbench.gui.common.wording import tip
from workbench.gui.shell.opening import Opening
from workbench.session.samples import GUIDED, SampleProject, samples

_MOST_LISTED, _PICTURE = 5, 60
_FORMATS = "CSV, Excel, JSON, SPSS, Stata, RIS, PubMed, plain text · JPEG, PNG, TIFF, DICOM, HEIC"


class WelcomeScreen(QWidget):
    def __init__(self, opening: Opening) -> None:
        super().__init__()
        self._opening, self._recent = opening, column(spacing=6)
        icon = text()
        icon.setPixmap(logo().pixmap(56, 56))
        motto = text(
            "Label the few items that matter, say how sure you are, and let the model do the rest.", "muted"
        )
        heading = row(icon, column(text(NAME, "display"), motto, spacing=0), STRETCH, spacing=16)

        words = "Drop a table, a folder of images or texts, or a project here"
        invitation = text(words, "title", wrap=True, alignment=CENTRED)
        formats = text(_FORMATS, "small", wrap=True, alignment=CENTRED)
        openers = row(
            STRETCH,
            with_icon(button("Open a table or project…", opening.choose_file, "primary"), "table"),
            with_icon(button("Open a folder…", opening.choose_folder, "primary"), "folder"),
            STRETCH,
        )
        drop = framed(column(STRETCH, invitation, formats, openers, STRETCH, spacing=10, margin=16), "drop")

        self.sample_cards = {sample.name: self._sample_card(sample) for sample in samples()}
        guided, *others = self.sample_cards.values()
        grid = having(QGridLayout(), spacing=8)
        for place, card in enumerate(others):
            grid.addWidget(card, *divmod(place, 2))
        lists = row(
            (column(text("Recent projects", "title"), self._recent, STRETCH), 1),
            (column(text("More samples", "title"), grid, STRETCH), 2),
            spacing=26,
        )
        content = QWidget(maximumWidth=1060)
        content.setLayout(column(heading, row((guided, 1), (drop, 2), spacing=26), lists, spacing=22))
        centred = column(STRETCH, row(STRETCH, (content, 20), STRETCH), STRETCH, margin=16)
        self.setLayout(column(scrolling(holding(centred))))
        self.list_recent()

    def list_recent(self) -> None:
        empty(self._recent)
        self.recent_cards = {}
        for path in [path for name in Preferences().recent if (path := Path(name)).is_file()][:_MOST_LISTED]:
            card = self.recent_cards[path] = _card(
                path.stem, column(Line(path.stem, "heading"), Line(str(path.parent), "small")), 50
            )
            card.clicked.connect(partial(self._opening.open_path, path))
            self._recent.addWidget(card)
        if not self.recent_cards:
            self._recent.addWidget(text("Projects that you open will be listed here.", "muted"))

    def _sample_card(self, sample: SampleProject) -> QPushButton:
        picture, is_guided = text(), sample.name == GUIDED
        picture.setPixmap(QIcon(str(sample.picture)).pixmap(_PICTURE + 24 * is_guided))
        title = text("New here?", "title", True) if is_guided else text(sample.title, "heading")
        lines = [title, text(sample.description, "muted" if is_guided else "small", True)]
        if is_guided:
            lines.append(text("Try a first job  →", "offer", True))
        about = column(STRETCH, *lines, STRETCH, spacing=1 + 4 * is_guided, margin=(10, 0, 0, 0))
        card = _card(sample.title, row(picture, (about, 1)), 160 if is_guided else 78)
        card.setToolTip(tip(f"{sample.credit}. {sample.licence}."))
        card.clicked.connect(partial(self._opening.open_sample, sample))
        return card


def _card(name: str, content: QLayout, height: int) -> QPushButton:
    card = button("", role="card", accessibleName=name, sizePolicy=ANY_WIDTH)
    content.setContentsMargins(12, 7, 12, 7)
    content.setSpacing(2)
    card.setLayout(content)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    card.setFixedHeight(height)
    return card
