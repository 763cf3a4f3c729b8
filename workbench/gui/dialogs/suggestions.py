"""Importing another model's suggestions, and comparing them with the person's answers.

Neither dialog shows what was suggested for any one item, so the answers stay blind.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QApplication, QComboBox, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.results import SuggestionAccuracy
from workbench.gui.common.dialog import Dialog, PlainDialog
from workbench.gui.common.layout import STRETCH, form, holding, row
from workbench.gui.common.messages import TABLE_PATTERNS, pick_file
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import Line, TextGrid, button, choices, refill, text, text_box, text_line
from workbench.gui.common.wording import abridged, without_options
from workbench.gui.item.answer_words import titled
from workbench.io.imports.suggestion_tables import SuggestionSource, UnclearColumns
from workbench.io.imports.suggestions import ReadSuggestions
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.sampling.suggestion_accuracy import TOO_EARLY, with_interval
from workbench.session.suggesting import read_suggestions

_KINDS = f"Tables, results, models and projects (*.wbm *.wbp {TABLE_PATTERNS});;All files (*)"
_MOST_NAMES = 200
_ABOUT = (
    "Suggestions are another model's guesses. They stay out of sight while you answer, and are "
    "never taken for your labels. Your answers decide how far they are trusted."
)


class SuggestionsDialog(Dialog):
    def __init__(self, parent: QWidget, state: ProjectState, run: Callable[[ReadSuggestions], None]) -> None:
        super().__init__(parent, titled("Import suggestions", state), "Import")
        self._state, self._run = state, run
        self._path: Path | None = None
        self._found: ReadSuggestions | None = None
        self._where, self._reading = Line(role="heading"), text(wrap=True)
        self.name = text_line("The source's name", placeholderText="Such as GPT-4o")
        self._boxes = [choices(f"{name} column") for name in ("Class", "Confidence", "Id")]
        self.class_column, self.probability_column, self.id_column = self._boxes
        self._columns = holding(form(dict(zip(("Class", "Confidence", "Id"), self._boxes, strict=True))))
        self.names = TextGrid("Its classes and yours")
        self.names.horizontalHeader().setStretchLastSection(True)
        self.names.verticalHeader().setDefaultSectionSize(self.id_column.sizeHint().height() + 4)
        self._replaces = text(role="small", wrap=True)
        for box in self._boxes:
            box.activated.connect(self._read)
        self.name.textChanged.connect(self._tell_of_replacing)
        chooser = row((self._where, 1), button("From a file, model or project…", self._choose_file))
        parts = text(_ABOUT, "muted", wrap=True), chooser, self._columns, self._reading, (self.names, 1)
        self.arrange(*parts, form({"Call it": self.name}), self._replaces)
        self.resize(680, 600)
        self.use_file(None)

    def use_file(self, path: Path | None) -> None:
        """None is the project's own table."""
        self._path, self._titles = path, list[str]()
        own = "From this project's own table" if self._state.pool.table else "Choose a file"
        self._where.setText(f"From {path.name}" if path else own)
        for box in self._boxes:
            refill(box, [("", None)])
        self._read()

    def carry_out(self) -> None:
        assert self._found is not None
        chosen = {
            name: box.currentData() or None for name, box in self._pickers.items() if box.currentIndex()
        }
        source = replace(self._found.source, name=self.name.text().strip(), class_names=chosen)
        self._run(replace(self._found, source=source))

    def _choose_file(self) -> None:
        if path := pick_file(self, "Import suggestions from", _KINDS):
            self.use_file(path)

    def _read(self) -> None:
        label, stated, ids = chosen = [box.currentData() for box in self._boxes]
        source = SuggestionSource(
            path=self._path, class_column=label, probability_column=stated, id_column=ids
        )
        self._found, found = None, list[str | None]([None] * 3)
        try:
            self._found = run_task(self, "Reading", lambda p: read_suggestions(self._state, source, False, p))
        except WorkbenchError as error:
            self._reading.setText(without_options(str(error)))
            self._titles = error.columns if isinstance(error, UnclearColumns) else self._titles
        if made := self._found:
            self._titles, settled = list(made.titles), made.source
            self._reading.setText(f"Read from {made.raw.reading}.")
            found = [settled.class_column, settled.probability_column, settled.id_column]
            if not self.name.isModified():
                self.name.setText(made.usual_name)
        for box, current, name in zip(self._boxes, chosen, found, strict=True):
            words = "Find it for me" if current is not None else f"Found: {name}" if name else "None found"
            refill(box, [(words, None), ("None", ""), *((title, title) for title in self._titles)], current)
        self._columns.setVisible(bool(self._titles))
        self.id_column.setEnabled(self._path is not None)
        self.go.setEnabled(made is not None)
        self.problem.clear()
        self._list_names()

    def _list_names(self) -> None:
        """The commonest first."""
        found, classes = self._found, self._state.classes
        lines: dict[str, tuple[int, int | None]] = {}
        if found:
            for (name, *_), count, index in zip(
                found.raw.names, found.counts, found.classes(classes, {}), strict=True
            ):
                lines[name] = lines.get(name, (0, None))[0] + count, index
        shown = sorted(lines, key=lambda name: -lines[name][0])[:_MOST_NAMES]
        self.names.fill(
            ["It says", "Items", "Your class"], [[name, f"{lines[name][0]:,}", ""] for name in shown]
        )
        self._pickers: dict[str, QComboBox] = {}
        for line, name in enumerate(shown):
            index = lines[name][1]
            first = "Choose…" if index is None else f"Found: {classes.title(index)}"
            entries = [
                (first, None),
                *((each, each) for each in classes.names),
                ("None: leave these out", ""),
            ]
            self._pickers[name] = choices(f"Your class for {name}", entries)
            self.names.setCellWidget(line, 2, self._pickers[name])

    def _tell_of_replacing(self, name: str) -> None:
        is_taken = name_key(name) in {name_key(each.source) for each in self._state.suggestions}
        self._replaces.setText("These will replace the earlier suggestions of that name." * is_taken)


class ComparisonDialog(PlainDialog):
    """It ends with what the person wants done about the source in `chosen`: "review", "remove" or nothing."""

    def __init__(self, parent: QWidget, found: dict[str, SuggestionAccuracy | None], methods: str) -> None:
        super().__init__(parent, "The suggestions and your answers", (820, 580))
        self._found, self.wanted = found, ""
        self.chosen = choices("Source", [(name, name) for name in found])
        self.headline, self.meaning = text(role="title", wrap=True), text(role="muted", wrap=True)
        self.table = TextGrid("Recalls and confusions")
        self.table.horizontalHeader().setStretchLastSection(True)
        self.methods = text_box("For your methods section", methods, readOnly=True)
        copy = button("Copy", lambda: QApplication.clipboard().setText(methods), "compact")
        self.review = button("Review where you disagree", lambda: self._end("review"))
        self.remove = button("Remove this source…", lambda: self._end("remove"))
        self.footer.insertLayout(0, row(self.review, self.remove))
        heading = row(text("For your methods section", "heading"), STRETCH, copy)
        self.arrange(
            row((self.headline, 1), self.chosen), self.meaning, (self.table, 1), heading, (self.methods, 1)
        )
        self.chosen.setVisible(len(found) > 1)
        self.chosen.currentIndexChanged.connect(self._show)
        self._show()

    def _end(self, wanted: str) -> None:
        self.wanted = wanted
        self.accept()

    def _show(self) -> None:
        name = abridged(self.chosen.currentData(), 40)
        if (found := self._found[self.chosen.currentData()]) is None:
            self.headline.setText(f"It is too early to judge {name}")
            self.meaning.setText(TOO_EARLY)
            self.table.fill([], [])
            return
        self.headline.setText(f"{name} agrees with you on {with_interval(found)}")
        self.meaning.setText(
            f"That is for all {found.items:,} items with a suggestion, going by {found.answers:,} "
            "blind answers. "
            "Each row shows what it calls the items of one class. The brackets hold 95% confidence intervals."
        )
        recalls = sorted(found.recalls, key=lambda each: -each.checks)
        rows = []
        for recall in recalls:
            taken_for = [c for c in found.confusions if c.class_name == recall.class_name and c.estimate > 0][
                :2
            ]
            others = [f"{each.suggested}: {with_interval(each)}" for each in taken_for]
            rows.append([recall.class_name, f"{recall.checks:,}", with_interval(recall), *others, "", ""][:5])
        header = ["Your class", "Answers", "It agrees (recall)", "It says instead", "Or, less often"]
        self.table.fill(header[: 4 + (len(recalls) > 2)], rows)
