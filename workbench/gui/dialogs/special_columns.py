"""The columns of new data that are not something to learn from: the id, an answer key, existing labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CLASSES
from workbench.data.dataset import Dataset
from workbench.data.kinds.objects import position_columns
from workbench.data.tables import Column, Role, Table, read_table
from workbench.data.tables.added_columns import joined_name, parts_of
from workbench.data.tables.names import words_of
from workbench.data.tables.suspects import is_named_as_guesses, is_work_begun
from workbench.gui.common.dialog import Dialog, run_dialog
from workbench.gui.common.layout import form, row
from workbench.gui.common.messages import TABLES, pick_file, show_message
from workbench.gui.common.widgets import choices, refill, text
from workbench.gui.common.wording import tip
from workbench.io.imports.cells import PROBABILITY_NAMES
from workbench.io.imports.mapping import LabelSource, named
from workbench.io.imports.suggestion_tables import SuggestionSource, settled
from workbench.items.sources import SUBFOLDERS
from workbench.log.classes import ClassList, name_key


class ColumnSetDialog(Dialog):
    """`counts` are how many of the `parts` may be filled in."""

    def __init__(
        self, parent: QWidget, title: str, parts: Sequence[str], names: Sequence[str], counts: Sequence[int]
    ) -> None:
        super().__init__(parent, title, "Use these")
        self._counts = counts
        self.boxes = [choices(part, [("None", None), *((name, name) for name in names)]) for part in parts]
        self.arrange(*(row((text(part), 1), box) for part, box in zip(parts, self.boxes, strict=True)))

    def names(self) -> tuple[str, ...]:
        return tuple(name for box in self.boxes if (name := box.currentData()))

    def carry_out(self) -> None:
        if len(self.names()) not in self._counts or len(set(self.names())) < len(self.names()):
            raise WorkbenchError(f"Choose {' or '.join(map(str, self._counts))} different columns.")


_CLASS_NAMES = ("class", "classes", "label", "target", "truth")
_SOURCE = re.compile(
    r"(cam|camera|trap|site|station|plot|plate|well|batch|run|session|day|week|patient|subject|card)( .*)?"
    r"|train(ing)?|test(ing)?|val(id|idation)?|dev|\d{3} [a-z]{4,5}|(19|20)\d\d(\d{4})?( .*)?"
)
_GRADED = re.compile(r"^$|class|label|grade|stage|type|level|score|categor|group|star")
_PERSONAL = re.compile(
    r"\b(ssn|mrn|nhs|social security|medical record|passport|national id|insurance|phone|surname)\b"
    r"|\b(patient|first|last|full) name|^patient$"
)
# Two words, a mail address, or the shape of a social security number.
_PERSONAL_CELL = re.compile(r"[^\W\d_]{2,}[,.]? [^\W\d_].*|\S+@\S+|\d{3}-\d\d-\d{4}")
_FROM_FILE = "file"
_DUTIES = {
    "Id column": "Names each row in exports. It is never learned from.",
    "Answer key": "Known classes, hidden from you and the model. They give the true accuracy.",
    "Existing labels": "Labels that you already have. They are imported, and not asked about again.",
    "Suggestions": "Another model's guesses. They are hidden from you, and save you answers.",
}


class SpecialColumns(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._table: Table | None = None
        self._subfolders: list[str] = []
        self._key_file: tuple[Path, list[str]] | None = None
        self._person_chose = self._chose_suggestions = False
        self._classes = ClassList([])
        self.id_column, self.key, self.labels, self.suggestions = (
            choices(name, toolTip=tip(hint)) for name, hint in _DUTIES.items()
        )
        self.probability = choices("The probability of existing labels")
        rows = {"Id column": self.id_column, "Answer key": self.key, "Existing labels": self.labels}
        self._form = form(rows | {"Probabilities": self.probability, "Suggestions": self.suggestions})
        self.setLayout(self._form)
        self.id_column.activated.connect(self._id_chosen)
        self.key.activated.connect(self._key_chosen)
        self.labels.activated.connect(self._labels_chosen)
        self.suggestions.activated.connect(lambda: setattr(self, "_chose_suggestions", True))
        for box in (self.id_column, self.key, self.labels, self.probability, self.suggestions):
            box.currentIndexChanged.connect(self._announce)

    def set_dataset(self, dataset: Dataset) -> None:
        table, before, groups = dataset.table, self._table, sorted(set(dataset.subfolders()) - {""})
        self._table, self._subfolders = table, groups if 2 <= len(groups) <= MAX_CLASSES else []
        for box in (self.id_column, self.suggestions):
            self._form.setRowVisible(box, table is not None)
        if table is None:
            subfolders = [("The subfolders' names", SUBFOLDERS)] * bool(self._subfolders)
            from_file = self._key_file[0].name if self._key_file else "A table of files and classes…"
            refill(self.key, [("None", None), *subfolders, (from_file, _FROM_FILE)], self.key.currentData())
            refill(self.labels, [("None", None), *subfolders], self.labels.currentData())
        else:
            names = [(column.name, column.name) for column in table.columns]
            same = bool(before) and [column.name for column in before.columns] == [name for name, _ in names]  # type: ignore[union-attr]
            self._offer_ids(self.id_column.currentData() if same else _likely_id(dataset, table))
            for box, nothing, guess in (
                (self.key, "None", None),
                (self.labels, "None", None),
                (self.probability, "None: every label is 100% sure", named(table, PROBABILITY_NAMES)),
            ):
                refill(box, [(nothing, None), *names], box.currentData() if same else guess)
            refill(
                self.suggestions, [("None", None), *names], self.suggestions.currentData() if same else None
            )
            if not same and (name := named(table, _CLASS_NAMES)) and 2 <= len(_levels(table, name)) <= 50:
                self._give_duty(table.column(name))
        self._announce()

    def notice_classes(self, names: list[str]) -> None:
        """A column that holds these very classes would give the answer away if it were shown."""
        table, wanted = self._table, {name_key(name) for name in names}
        is_decided = self._person_chose or self.key.currentData() or self.labels.currentData()
        if not table or is_decided or len(wanted) < 2:
            return
        # Plenty of ordinary columns hold yes and no.
        matches = [
            column for column in table.columns if {name_key(level) for level in column.levels} == wanted
        ]
        matches = [column for column in matches if not is_named_as_guesses(column.name)]
        if len(matches) == 1 and wanted not in ({"yes", "no"}, {"true", "false"}, {"0", "1"}):
            self._give_duty(matches[0])

    def notice_suggestions(self, names: list[str]) -> None:
        """A column that is named like a model's and holds these classes, or its scores for them."""
        with suppress(WorkbenchError):  # the classes are still being typed, or no column is a model's
            self._classes = ClassList.named(names)
            if self._table and not self._chose_suggestions:
                label, _, scores = self._settled(None)
                self.suggestions.setCurrentIndex(self.suggestions.findData(label or min(scores.values())))

    def suggestion_source(self) -> SuggestionSource | None:
        if not (name := self.suggestions.currentData()):
            return None
        with suppress(WorkbenchError):
            if name in (scores := self._settled(None)[2]).values():
                return SuggestionSource(score_columns=scores)
        with suppress(WorkbenchError):
            return SuggestionSource(name=name, class_column=name, probability_column=self._settled(name)[1])
        return SuggestionSource(name=name, class_column=name)

    def suggestion_columns(self) -> list[str]:
        if (source := self.suggestion_source()) is None:
            return []
        return [
            *filter(None, [source.class_column, source.probability_column, *source.score_columns.values()])
        ]

    def _settled(self, label: str | None) -> tuple[str, str, Mapping[str, str]]:
        assert self._table is not None
        taken = [name for box in (self.id_column, self.key, self.labels) if (name := box.currentData())]
        return settled(self._table, SuggestionSource(class_column=label), self._classes, taken, is_own=True)

    def answer_key(self) -> str | Path | None:
        return self._key_file[0] if self._key_file else self.key.currentData()

    def label_source(self) -> LabelSource | None:
        if self.labels.currentData() is None:
            return None
        if self._table is None:
            return LabelSource()
        return LabelSource(
            class_column=self.labels.currentData(), probability_column=self.probability.currentData()
        )

    def duties(self) -> dict[str, str]:
        boxes = {"Id": self.id_column, "Answer key": self.key, "Labels": self.labels}
        boxes |= {"How sure": self.probability} if self.labels.currentData() else {}
        chosen = {box.currentData(): duty for duty, box in boxes.items() if box.currentData()}
        return dict.fromkeys(self.suggestion_columns(), "Suggestions") | chosen

    def class_names(self) -> list[str]:
        """The classes that the data suggests."""
        name = self.labels.currentData() or self.key.currentData()
        if self._key_file:
            return self._key_file[1]
        if self._table:
            return _levels(self._table, name) if name else []
        return self._subfolders if name or not _are_sources(self._subfolders) else []

    def label_columns(self) -> list[str]:
        names = (self.key.currentData(), self.labels.currentData())
        return [name for name in names if name and self._table]

    def choose_key(self, name: str) -> None:
        assert self._table is not None
        self._person_chose = True
        self._give_duty(self._table.column(name))

    def give_up_id(self, left_out: Collection[str]) -> None:
        """A column that is left out must not live on in the items' names."""
        if self._table and (chosen := self.id_column.currentData()):
            parts = parts_of(chosen, self._table.has_column) or [chosen]
            if any(name in left_out for name in parts):
                self.id_column.setCurrentIndex(0)

    def in_words(self) -> str:
        """What was decided, for when the boxes are out of sight."""
        parts = {
            "Answer key: {}, hidden from you and the model.": self.key,
            "Labels are imported from: {}.": self.labels,
            "A model's suggestions are taken from {}. They are hidden, and save "
            "you answers.": self.suggestions,
        }
        return " ".join(words.format(box.currentText()) for words, box in parts.items() if box.currentData())

    def _give_duty(self, column: Column) -> None:
        box = self.labels if is_work_begun(column) else self.key
        box.setCurrentIndex(box.findData(column.name))

    def _offer_ids(self, chosen: str | None) -> None:
        assert self._table is not None
        names = [column.name for column in self._table.columns]
        names += [chosen] if chosen and parts_of(chosen, self._table.has_column) else []
        entries = [
            ("None: number the rows", None),
            *((name, name) for name in names),
            ("Several columns…", ""),
        ]
        refill(self.id_column, entries, chosen)

    def _id_chosen(self) -> None:
        if self._table is not None and self.id_column.currentData() == "":
            names = [column.name for column in self._table.columns]
            parts = ("First", "Second", "Third", "Fourth")
            dialog = ColumnSetDialog(self, "Columns that together name a row", parts, names, (2, 3, 4))
            self._offer_ids(joined_name(dialog.names()) if run_dialog(dialog) else None)
            self._announce()

    def _key_chosen(self) -> None:
        self._person_chose, self._key_file = True, None
        if self._table is None and self.key.currentData() == _FROM_FILE:
            try:
                if path := pick_file(self, "A table of files and their classes", TABLES):
                    table = read_table(path)
                    classes = named(table, _CLASS_NAMES) or table.columns[-1].name
                    self._key_file = path, _levels(table, classes)
                    self.key.setItemText(self.key.currentIndex(), path.name)
            except WorkbenchError as error:
                show_message(self, "Answer key", str(error))
            if self._key_file is None:
                self.key.setCurrentIndex(0)
        self._announce()

    def _labels_chosen(self) -> None:
        self._person_chose = True
        if self.labels.currentData() == self.key.currentData():
            self.key.setCurrentIndex(0)

    def _announce(self) -> None:
        self._form.setRowVisible(self.probability, bool(self._table and self.labels.currentData()))
        self.changed.emit()


def _are_sources(folders: list[str]) -> bool:
    """Whether these say where or when the items were taken, as cam1 and cam2 do, and not what they are."""
    if all(_SOURCE.fullmatch(" ".join(words_of(name))) for name in folders):
        return True
    stems = {re.sub(r"[\W\d_]+", "", name).casefold() for name in folders}
    return len(stems) == 1 and not _GRADED.search(stems.pop())


def _levels(table: Table, name: str) -> list[str]:
    names = table.categories(name)[1]
    return names if len(names) <= MAX_CLASSES else []


def _likely_id(dataset: Dataset, table: Table) -> str | None:
    pair = ("ImageNumber", "ObjectNumber")  # CellProfiler's
    if all(map(table.has_column, pair)) and len(np.unique(table.fingerprints(pair))) == table.row_count:
        return joined_name([table.column(name).name for name in pair])
    places = position_columns(table, images) if (images := dataset.image_options) else []
    candidates = [
        c.name for c in table.columns if c.role is Role.ID and not c.missing and c.name not in places
    ]
    candidates = [name for name in candidates if not _may_name_people(table, name)]
    return next((name for name in candidates[:2] if len(set(table.cells(name))) == table.row_count), None)


def _may_name_people(table: Table, name: str) -> bool:
    """The ids are in every export, so such a column is the id only if the person chooses it."""
    cells = table.arrow(name)[:50].to_pylist()
    is_named_so = _PERSONAL.search(" ".join(words_of(name)))
    return bool(is_named_so) or 2 * sum(bool(_PERSONAL_CELL.fullmatch(cell)) for cell in cells) > len(cells)
