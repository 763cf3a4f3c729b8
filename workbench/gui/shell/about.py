"""Help > About: the version, the methods' papers, and other people's work with its licences."""

import platform
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from workbench.core.installation import libraries, licence_files, licence_name, python_licence_files, version
from workbench.core.paths import bundled
from workbench.data.features.registry import IMAGE, TEXT, extractors_for
from workbench.gui.common.dialog import PlainDialog, show_problem_report
from workbench.gui.common.layout import column, row
from workbench.gui.common.messages import NAME
from workbench.gui.common.theme import logo
from workbench.gui.common.widgets import button, having, selectable, text, text_box
from workbench.session.samples import samples

_QT = (
    "Qt and Qt for Python are used under the GNU Lesser General Public License, version 3. They are separate "
    "files, which you may replace. Their source is at https://download.qt.io/official_releases/."
)
# Where a package's metadata falls short: its licence, a remark, and the texts in resources/licences.
_AMENDED = {
    "pyside6-essentials": ("LGPL-3.0", _QT, ["LGPL-3.0", "GPL-3.0"]),
    "shiboken6": ("LGPL-3.0", _QT, ["LGPL-3.0", "GPL-3.0"]),
    "pillow-heif": (
        "BSD-3-Clause, LGPL-3.0, GPL-2.0",
        "Its decoders are under the LGPL. Its wheels hold the x265 encoder, under the GPL; "
        "the application is built without it.",
        ["GPL-2.0", "LGPL-3.0", "GPL-3.0"],
    ),
    "tokenizers": ("Apache-2.0", "By Hugging Face.", ["Apache-2.0"]),
}


@dataclass(frozen=True)
class Credit:
    name: str
    licence: str
    remark: str
    files: list[Path]

    def text(self) -> str:
        texts = dict.fromkeys(file.read_text("utf-8", "replace").strip("\n") for file in self.files)
        heading = "\n".join(filter(None, [self.name, f"Licence: {self.licence}", self.remark]))
        return f"\n\n{'—' * 20}\n\n".join([heading, *texts])


def all_credits() -> dict[str, list[Credit]]:
    return {
        "Pretrained models": list(_models()),
        "Samples": list(_samples()),
        "Type": [Credit("Inter", "OFL-1.1", "By the Inter Project Authors.", _texts(["OFL-1.1"]))],
        "Libraries": [_python(), *_libraries(), *_system_libraries()],
    }


def _models() -> Iterator[Credit]:
    used = {
        each.weights.repository: each.weights for each in extractors_for(IMAGE, TEXT).values() if each.weights
    }
    stated = tomllib.loads((bundled("resources") / "licences" / "models.toml").read_text("utf-8"))
    for repository, weights in used.items():
        licence = stated.get(repository)
        remark = f"Downloaded from {weights.source} if you agree to it."
        yield Credit(weights.title, licence or "See its page", remark, _texts([licence] if licence else []))


def _samples() -> Iterator[Credit]:
    for sample in samples():
        file = bundled("sample_projects") / sample.name / "LICENSE.txt"
        yield Credit(sample.title, sample.licence, sample.credit, [file])


def _python() -> Credit:
    files = python_licence_files()
    return Credit(
        f"Python {platform.python_version()}", "PSF-2.0", "https://docs.python.org/3/license.html", files
    )


def _libraries() -> Iterator[Credit]:
    for library in libraries():
        stated = (licence_name(library) or "See its text", "", list[str]())
        licence, remark, texts = _AMENDED.get(library.name.lower().replace("_", "-"), stated)
        yield Credit(
            f"{library.name} {library.version}", licence, remark, licence_files(library) + _texts(texts)
        )


def _system_libraries() -> Iterator[Credit]:
    """Only the application for Linux carries any."""
    for file in sorted(bundled("resources").glob("licences/system/*.txt")):
        yield Credit(file.stem, "See its text", "From the system that the application was built on.", [file])


def _texts(licences: Iterable[str]) -> list[Path]:
    return [bundled("resources") / "licences" / f"{licence}.txt" for licence in licences]


_PRIVACY = (
    "Your data stays on this computer. The only use of the network is a model download that you agree to."
)
_METHODS = (
    "FSAL\nPeng and Wong, Selective Sampling on Probabilistic Data.\n\n"
    "EAPC\nXue and Hauskrecht, Active Learning of Multi-Class Classifiers with Auxiliary Probabilistic "
    "Information.\n\n"
    "A project's card cites the methods behind its result."
)
_CREDIT = Qt.ItemDataRole.UserRole


class AboutDialog(PlainDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, f"About {NAME}", (960, 600))
        icon, self.title = QLabel(), selectable(text(f"{NAME} {version()}", "title"))
        icon.setPixmap(logo().pixmap(48))
        self.licence = text_box("The licence", readOnly=True)
        self.parts = having(QTreeWidget(), accessibleName="What it is built on", indentation=14)
        self.parts.setHeaderLabels(["Built on", "Licence"])
        self.parts.setColumnWidth(0, 220)
        self.parts.setFixedWidth(360)
        self.parts.currentItemChanged.connect(self._show)
        self._fill()
        heading = row(
            icon, (column(self.title, text(_PRIVACY, "muted", wrap=True), spacing=2), 1), spacing=12
        )
        self.footer.insertWidget(0, button("Problem report…", lambda: show_problem_report(self)))
        self.arrange(heading, (row(self.parts, (self.licence, 1)), 1))

    def _fill(self) -> None:
        methods = self._add_heading("Methods")
        for title, credits in all_credits().items():
            group = self._add_heading(title)
            for credit in credits:
                QTreeWidgetItem(group, [credit.name, credit.licence]).setData(0, _CREDIT, credit)
        self.parts.expandAll()
        self.parts.setCurrentItem(methods)

    def _add_heading(self, title: str) -> QTreeWidgetItem:
        item, font = QTreeWidgetItem(self.parts, [title]), self.parts.font()
        font.setBold(True)
        item.setFont(0, font)
        item.setSizeHint(0, QSize(0, 2 * self.fontMetrics().height()))
        return item

    def _show(self, item: QTreeWidgetItem) -> None:
        if credit := item.data(0, _CREDIT):
            self.licence.setPlainText(credit.text())
        else:
            self.licence.setPlainText("Choose one to read its licence." if item.childCount() else _METHODS)
