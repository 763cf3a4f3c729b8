"""Saying where existing labels are."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress, no_progress
from workbench.core.wording import counted
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import column, form, holding, row
from workbench.gui.common.messages import TABLE_PATTERNS, pick_file
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import (
    Line,
    TextGrid,
    button,
    choices,
    delayed,
    hide_if,
    refill,
    text,
    text_line,
)
from workbench.gui.common.wording import abridged, without_options
from workbench.gui.item.answer_words import titled
from workbench.io.imports.answer_parsing import OddRow
from workbench.io.imports.file_answers import answers_by_question
from workbench.io.imports.mapping import ITS_LABEL, LabelSource
from workbench.io.imports.reading import LabelTable, read_labels
from workbench.project.state import ProjectState
from workbench.storage.records import Event, Given

_VOTES = "\0votes"
_FIELDS = ("Id", "Class", "Probability", "Annotator", "Origin", "Status")
_ROWS = 20
_VOUCHING = "These are people's own decisions, made one by one without a model's help"


def vouching_box() -> tuple[QCheckBox, QWidget]:
    """The box, and the same with its heading and what it means."""
    box = QCheckBox(_VOUCHING)
    meaning = "If you tick this, a goal relies on them, and its statement says so. Otherwise it checks them."
    return box, holding(
        column(text("The labels to import", "heading"), box, text(meaning, "small", wrap=True), spacing=2)
    )


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, state: ProjectState, run: Callable[[LabelSource], None]) -> None:
        super().__init__(parent, "Import labels", "Import")
        self._path: Path | None = None
        self._files: list[LabelTable] = []
        self._run, self._state, pool = run, state, state.pool
        self._where, self._reading = Line(role="heading"), text(role="heading", wrap=True)
        self.first_rows, self.preview = TextGrid("First rows"), TextGrid("How the labels are read")
        self.preview.horizontalHeader().setStretchLastSection(True)
        self._boxes = [choices(f"{name} column") for name in _FIELDS]
        self.id_column, self.class_column, self.probability_column, self.annotator_column, *more = self._boxes
        self.origin_column, self.status_column = more
        counting = [(f"Row numbers, counted from {first}", first) for first in (0, 1)]
        self.first_id = choices("How ids are counted", [("As the file shows", None), *counting])
        self.probability_of = choices("The probability's class")
        self.unlabeled = text_line("Marks for no label", placeholderText="Empty cells, and marks such as -1")
        self.annotator = text_line("Whose labels", placeholderText="You, unless the file names people")
        self.empty_means_none = QCheckBox("A row without a tag means “none of these”")
        asked = [(each.question.name, each.question.name) for each in state.questions]
        self.question = choices("The question", [("Every question that the file answers", None), *asked])
        hide_if(len(asked) == 1, self.question)
        left = {
            "Column of classes": self.class_column,
            "Marks that mean no label": self.unlabeled,
            "Column of probabilities": self.probability_column,
            "Class that they refer to": self.probability_of,
            "Column of item ids": self.id_column,
        }
        right = {
            "Column that says who labeled": self.annotator_column,
            "Or one person for all rows": self.annotator,
            "Column that marks a model's rows": self.origin_column,
            "Column that marks rejected rows": self.status_column,
            "How the ids are counted": self.first_id,
        }
        self._left = form(left)
        fields = row((self._left, 1), (form(right), 1), spacing=20)
        self._columns = holding(column(fields, self.empty_means_none, self._reading, (self.preview, 1)))
        self.empty_means_none.toggled.connect(self._show_preview)
        self.question.currentIndexChanged.connect(self._take_question)
        for box in (*self._boxes, self.probability_of):
            box.currentIndexChanged.connect(self._show_preview)
        for line in (self.unlabeled, self.annotator):
            line.textChanged.connect(delayed(self, 400, self._show_preview).soon)
        self.first_rows.itemSelectionChanged.connect(self._votes_selected)
        chooser = row((self._where, 1), self.question, button("From a file…", self._choose_file))
        self.vouched, vouching = vouching_box()
        self.arrange(chooser, (self.first_rows, 2), (self._columns, 5), vouching)
        self.resize(1000, 680)
        if pool.table is None:
            self._where.setText("From the names of the subfolders")
            self._columns.hide()
            some = pool.ids[:: max(len(pool) // 20, 1)][:20]
            self.first_rows.fill([pool.kind.noun.capitalize()], [[item] for item in some])
        else:
            self.use_file(None)

    @property
    def _asked(self) -> ProjectState:
        """The one that the chosen columns are about."""
        name = self.question.currentData()
        return self._state.questions[0] if name is None else self._state.question_named(name)

    def source(self) -> LabelSource:
        votes, chosen = list[str](), self.class_column.currentData()
        if chosen == _VOTES:
            places = sorted({index.column() for index in self.first_rows.selectedIndexes()})
            votes = [self._files[0].table.columns[place].name for place in places]
        return LabelSource(
            path=self._path,
            id_column=self.id_column.currentData(),
            first_id=self.first_id.currentData(),
            class_column=None if chosen == _VOTES else chosen,
            vote_columns=() if self._asked.classes.takes_several else votes,
            tag_columns=votes if self._asked.classes.takes_several else (),
            empty_means_none=self.empty_means_none.isChecked(),
            question=self._asked.question.name,
            every_question=self.question.currentData() is None,
            unlabeled=[mark.strip() for mark in self.unlabeled.text().split(";") if mark.strip()],
            probability_column=self.probability_column.currentData(),
            probability_of=self.probability_of.currentData(),
            annotator_column=self.annotator_column.currentData(),
            annotator=self.annotator.text().strip() or None,
            origin_column=self.origin_column.currentData(),
            status_column=self.status_column.currentData(),
            is_vouched=self.vouched.isChecked(),
        )

    def carry_out(self) -> None:
        self._run(self.source())

    def use_file(self, path: Path | None) -> None:
        """None is the project's own table."""

        def read(progress: Progress) -> list[LabelTable]:
            files = read_labels(path, self._state, progress)
            with suppress(WorkbenchError):  # a zip may start with tables that hold no labels
                if len(files) > 1:
                    parts = answers_by_question(
                        files, LabelSource(path=path, every_question=True), self._state
                    )
                    return list(dict.fromkeys(each.file for _, found in parts for each in found))
            return files

        try:
            self._files = run_task(self, f"Reading {path.name}", read) if path else read(no_progress)
        except WorkbenchError as error:
            self.problem.setText(str(error))
            return
        self._path, first = path, self._files[0].table.path.name
        self.vouched.setChecked(False)  # it was said of other labels
        self.annotator.clear()
        with QSignalBlocker(self.first_id), QSignalBlocker(self.empty_means_none):
            self.first_id.setCurrentIndex(0)
            self.empty_means_none.setChecked(False)
        inside = f", starting with {first}" if path and first != path.name else ""
        self._show(f"From {path.name}{inside}" if path else "From this project's own table")

    def _choose_file(self) -> None:
        if path := pick_file(self, "Import labels from", f"Labels (*.npz {TABLE_PATTERNS});;All files (*)"):
            self.use_file(path)

    def _show(self, title: str) -> None:
        self._where.setText(title)
        self._columns.show()
        table, state = self._files[0].table, self._state
        records = (record for each in state.questions for record in each.suggestions)
        suggested = (name for record in records for name in record.details.get("hidden", ()))
        unseen = (
            ()
            if self._path and not state.pool.is_read_from(self._path)
            else (state.spec.answer_key, *suggested)
        )
        titles = {column.name: table.written_name(column.name) for column in table.columns}
        rows = (zip(titles, table.row(index), strict=True) for index in range(min(table.row_count, _ROWS)))
        self.first_rows.fill(
            list(titles.values()),
            [["(hidden)" if name in unseen else cell for name, cell in r] for r in rows],
        )
        for box in self._boxes:
            other = ("", _VOTES) if box is self.class_column else ("None", "")
            refill(box, [("", None), other, *((title, name) for name, title in titles.items())])
        for box in (self.id_column, self.first_id):
            box.setEnabled(self._path is not None)
        self._take_question()

    def _take_question(self) -> None:
        classes, box = self._asked.classes, self.class_column
        about = [("Each row's own class", ITS_LABEL), *((name, name) for name in classes.names)]
        refill(self.probability_of, [("As the file shows", None), *about])
        for each in (box, self.probability_column):  # they were chosen for another question
            with QSignalBlocker(each):
                each.setCurrentIndex(0)
        are_tags = classes.takes_several
        box.setItemText(
            1,
            "A column for each tag, selected above"
            if are_tags
            else "Vote counts, in the columns selected above",
        )
        if isinstance(title := self._left.labelForField(box), QLabel):
            title.setText("Column of tags" if are_tags else "Column of classes")
        self._left.setRowVisible(self.probability_of, not are_tags)
        self._show_preview()

    def _votes_selected(self) -> None:
        if self.class_column.currentData() == _VOTES:
            self._show_preview()

    def _show_preview(self) -> None:
        if not self._files:
            return
        self.problem.clear()
        file, source = self._files[0], self.source()
        try:
            parts = answers_by_question([file], source, self._asked)
        except WorkbenchError as error:
            question = without_options(str(error)).removesuffix(" Nothing was imported.")
            self._reading.setText(question if self._path else f"{question} Or press “From a file…”.")
            self.preview.fill([], [])
            self.empty_means_none.setVisible(self._asked.classes.takes_several)
            for box in self._boxes:
                box.setItemText(0, "Not chosen yet")
            return
        self.empty_means_none.setVisible(any(each.classes.takes_several for each, _ in parts))
        maps = [answers.fields for _, (answers,) in parts]
        labels = [
            name for f in maps for name in ([f.label] if f.label else [*f.votes.values(), *f.shares.values()])
        ]
        fields, label = maps[0], listing([file.table.written_name(name) for name in dict.fromkeys(labels)], 3)
        found = (fields.item, label, fields.probability, fields.person, fields.origin, fields.status)
        for box, name in zip(self._boxes, found, strict=True):
            words = f"Found: {file.table.written_name(name)}" if name else "None found"
            box.setItemText(0, abridged(words, 48) if box.currentData() is None else "Find it for me")
        has_several, rows = len(self._state.questions) > 1, []
        firsts = (
            (index, state, said) for state, (answers,) in parts for index, said in islice(answers, _ROWS)
        )
        for index, state, said in sorted(firsts, key=lambda entry: entry[0]):
            place = [
                str(file.line_of(index)),
                *([file.table.cell(index, fields.item) or "(none)"] if fields.item else []),
                *[state.question.name] * has_several,
            ]
            if isinstance(said, Event):
                name = state.classes.title(state.classes.given(said) or 0)
                rows.append([*place, name, f"{said.probability:.0%}", said.annotator or state.annotator, ""])
            else:
                rows.append(
                    [*place, "", "", "", without_options(said.fault if isinstance(said, OddRow) else said)]
                )
        self._reading.setText("How the labels are read")
        answer = (
            ["Question", "Answer"]
            if has_several
            else ["Tags" if self._asked.classes.takes_several else "Class"]
        )
        self.preview.fill(
            ["Line", *["Id"] * bool(fields.item), *answer, "How sure", "Who", "Left out because"], rows
        )


class VouchDialog(Dialog):
    """For labels that were imported earlier. One import may deserve it and another not, so each is listed."""

    def __init__(self, parent: QWidget, state: ProjectState) -> None:
        imported = [each for each in state.log.answers() if each.given is Given.IMPORTED]
        counts = Counter((each.annotator, each.action) for each in imported)
        if not counts:
            raise WorkbenchError("There are no imported labels to vouch for.")
        super().__init__(parent, titled("Vouch for imported labels", state), "Vouch for them")
        actions = [*dict.fromkeys(each.action for each in state.log.events if each.given is Given.IMPORTED)]
        actions = [action for action in actions if action not in state.log.undone]
        self._parts: dict[str, tuple[str | None, str | None]] = {}
        for name, action in sorted(counts, key=lambda part: actions.index(part[1])):
            which = f"Import {actions.index(action) + 1}: " if len(actions) > 1 else ""
            self._parts[f"{which}{counted(counts[name, action], 'label')} under the name {name}"] = (
                name,
                action,
            )
        if len(counts) > 1:
            self._parts[f"All {len(imported):,} imported labels"] = None, None
        self.whose = choices("The labels", [(title, title) for title in self._parts])
        if len(counts) > 1:  # none is chosen for the person
            self.whose.setPlaceholderText("Choose the labels…")
            self.whose.setCurrentIndex(-1)
        self.vouched = QCheckBox(_VOUCHING)
        meaning = (
            "A goal checks imported labels, since they may be a model's guesses. If you vouch for them, it "
            "relies on them as on your own answers, so any mistakes in them go unnoticed. Its statement then "
            "says that you vouched."
        )
        self.arrange(text(meaning, wrap=True), self.whose, self.vouched)
        self.vouched.toggled.connect(self._allow)
        self.whose.currentIndexChanged.connect(self._allow)
        self._allow()
        self.setMinimumWidth(560)

    @property
    def chosen(self) -> tuple[str | None, str | None]:
        """The annotator and the action, where None stands for all."""
        return self._parts[self.whose.currentData()]

    def _allow(self) -> None:
        self.go.setEnabled(self.vouched.isChecked() and self.whose.currentIndex() >= 0)
