"""Every item's state as arrays, to search, filter and sort."""

from collections.abc import Iterable

import numpy as np

from workbench.analysis.columns import (
    ShownColumn,
    id_ranks,
    rows_holding,
    searchable,
    shown_columns,
    sort_keys,
)
from workbench.analysis.labels import own_soft_label, tied_classes
from workbench.analysis.search import Found, ParsedSearch
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.core.results import Item
from workbench.learning.classifier import ROUGH_ROWS
from workbench.learning.suggestions import Suggestions
from workbench.log.label_log import Status
from workbench.log.tags import TagList
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

STATUSES = tuple(Status)  # `ReviewTable.status` holds places in this
STATUS_CODES = {status: code for code, status in enumerate(STATUSES)}
SORTS = ("order", "id", "class", "probability", "predicted", "confidence", "doubt", "variance")
BY_COLUMN, BY_CLASS = "column:", "probability:"  # before a name, these are sorts too
_PREDICTED_AT_ONCE = 2 * ROUGH_ROWS  # a part has at least half as many


class ReviewTable:
    """The pool at one moment, an entry for each row; NaN or -1 where there is none.

    `confidence` is the chance that `predicted` is right. Labeled items are predicted without their own
    label, and `doubt` is the probability that this gives to the label being wrong. The other items are
    predicted only when `predict` is called, since a large pool takes long. `class_probability` is the
    one that the person is predicted to give to the class that is `watched`.

    With `hides_key`, the subfolders that are the answer key play no part in the search or the order.
    The `hidden` rows have no label, note or prediction here, so no filter or order tells of those.
    """

    def __init__(
        self,
        state: ProjectState,
        model: PoolModel | None,
        hides_key: bool = False,
        hidden: Bools | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self._pool = state.pool
        self._classes = state.classes
        self._applies = state.applies() if state.leader else None
        self._hides_folders = hides_key and state.spec.kind.is_folder and bool(state.spec.answer_key)
        size, self._works = len(self._pool), state.works
        self.hidden = np.zeros(size, bool) if hidden is None else hidden
        self.status = np.full(size, STATUS_CODES[Status.OPEN], np.int8)
        self.class_index, self.own_class_index, self.predicted = np.full((3, size), -1, np.int32)
        self.probability, self.own_probability = np.full((2, size), np.nan)
        self.confidence, self.doubt, self.class_probability = np.full((3, size), np.nan, np.float32)
        self.watched: int | None = None
        self.is_doubted, self.is_tie, self._awaits_model = np.zeros((3, size), bool)
        self._fit: PoolModel | None = None
        self._notes: dict[int, str] = {}
        self._suggested = state.suggested()
        self._last_search: tuple[str, Found] | None = None
        self._take_answers(state)
        if model and model.has_guesses and model.request.class_count == len(self._classes):
            self._take_model(model, progress)

    def __len__(self) -> int:
        return len(self.status)

    @property
    def has_model(self) -> bool:
        return self._fit is not None

    @property
    def has_notes(self) -> bool:
        return bool(self._notes)

    def watch(self, class_index: int | None, progress: Progress = no_progress) -> None:
        if class_index != self.watched:
            self.watched = class_index
            if self._fit is not None:
                self._take_model(self._fit, progress)

    def select(
        self,
        text: str = "",
        status: Status | str | int | None = None,
        class_index: int | None = None,
        predicted: int | None = None,
        probability_range: tuple[float, float] = (0, 1),
        only: Iterable[int] | None = None,
        sort: str = "order",
        descending: bool = False,
        progress: Progress = no_progress,
        own: bool = False,
    ) -> Ints:
        """The rows that pass every filter. `text` is a `ParsedSearch`.

        "order" is the pool's, or that of `only`. Rows without the value sorted by come last either way.
        Class and probability are the consensus's, or with `own` those of this person's answer.
        """
        order = self._order_named(sort)
        if isinstance(order, int):
            self.watch(order, progress)
        classes = self.own_class_index if own else self.class_index
        probabilities = self.own_probability if own else self.probability
        kept = np.ones(len(self), bool)
        if status is not None:
            kept &= self.status == _code(status)
        if class_index is not None:
            kept &= self._classes.holds(classes, class_index)
        low, high = probability_range
        if low > 0 or high < 1:
            kept &= (probabilities >= low - 1e-9) & (probabilities <= high + 1e-9)
        if text.strip():
            found = self.search(text, progress).rows.copy()
            found[self._works.originals[found[self._works.copies]]] = True
            kept &= found
        kept[self._works.copies] &= only is not None  # a work is listed once
        if only is None and self._hides_folders:
            only = self._pool.content_order  # in the pool's own, each class would stand together
        if only is None:
            rows = np.flatnonzero(kept)
        else:
            rows = np.asarray(only if isinstance(only, np.ndarray) else list(only), np.intp)
            rows = rows[kept[rows]]
        if predicted is not None or order in ("predicted", "confidence") or isinstance(order, int):
            self.predict(rows, progress)
        if predicted is not None:
            rows = rows[self._classes.holds(self.predicted[rows], predicted)]
        if order == "order":
            return rows[::-1].copy() if descending else rows
        if order == "variance":
            keys = self._variances(rows, progress)
        else:
            keys = self._sort_keys(order, rows, classes, probabilities)
        return rows[_stable_order(-keys if descending else keys)]

    def search(self, text: str, progress: Progress = no_progress) -> Found:
        def holding(term: str) -> Bools:
            found = rows_holding(self._pool, term, progress, self._hides_folders)
            found[[row for row, note in notes.items() if term in note]] = True
            return found

        last = self._last_search
        if last is None or last[0] != text:
            notes = {row: searchable(" ".join(note.split())) for row, note in self._notes.items()}
            last = self._last_search = (text, ParsedSearch(text, self._pool).find(holding))
        return last[1]

    def suggested(self, row: int) -> dict[str, str]:
        """The class that each source suggests."""
        found = ((each.source, each.classes[row]) for each in self._suggested if not self.hidden[row])
        return {source: self._classes.title(index) for source, index in found if index >= 0}

    def are_guessed(self, rows: Ints) -> Bools:
        """Whether each has a prediction or a suggestion here."""
        suggested = [(each.classes[rows] >= 0) & ~self.hidden[rows] for each in self._suggested]
        return np.any([self.predicted[rows] >= 0, *suggested], axis=0)

    def against(self, suggestions: Suggestions) -> Ints:
        """The labeled rows for which a source suggests another class, its surest first."""
        theirs = suggestions.classes
        rows = np.flatnonzero((self.class_index >= 0) & (theirs >= 0) & (self.class_index != theirs))
        if self._classes.has_parents:
            rows = rows[[not self._classes.is_within(theirs[row], self.class_index[row]) for row in rows]]
        return rows[np.argsort(-suggestions.confidences[rows, 0], kind="stable")]

    def is_predicted(self, rows: Ints) -> bool:
        return not self._awaits_model[rows].any()

    def predict(self, rows: Ints, progress: Progress = no_progress) -> None:
        rows = rows[self._awaits_model[rows]]
        if self._fit is None or not len(rows):
            return
        # In parts, since the model takes a copy of the rows' features.
        for number, part in enumerate(parts := np.array_split(rows, 1 + len(rows) // _PREDICTED_AT_ONCE)):

            def report(task: str, done: int, total: int, number: int = number) -> None:
                progress(task, number * total + done, len(parts) * total)

            if self.watched is None:
                known, chances = self._fit.predict(part, report)
            else:
                known, distributions, chances = self._fit.predict_answers(part, report)
                self.class_probability[part[known]] = self._classes.summed(distributions, self.watched)
            self._put(part[known], chances)
            self._awaits_model[part] = False

    def items(self, rows: Ints, progress: Progress = no_progress) -> list[Item]:
        self.predict(rows, progress)
        return [self._item(row) for row in rows.tolist()]

    def _item(self, row: int) -> Item:
        given, predicted = self.class_index[row], self.predicted[row]
        numbers = (self.probability[row], self.confidence[row], self.doubt[row])
        probability, confidence, doubt = (None if np.isnan(number) else float(number) for number in numbers)
        return Item(
            item=self._pool.ids[row],
            status=str(STATUSES[self.status[row]]),
            class_name=self._classes.title(given) if given >= 0 else None,
            probability=probability,
            predicted=self._classes.title(predicted) if predicted >= 0 else None,
            confidence=confidence,
            doubt=doubt,
            note=self._notes.get(row, ""),
            suggested=self.suggested(row),
        )

    def _take_answers(self, state: ProjectState) -> None:
        item_states = state.log.item_states.copy()  # labeling goes on in another thread
        for number, item_state in item_states.items():
            if (row := state.items[number].position) is None:
                continue
            self.status[row] = STATUS_CODES[item_state.status]
            if self.hidden[row]:
                continue
            if soft_label := item_state.soft_label:
                self.class_index[row], self.probability[row] = soft_label.class_index, soft_label.probability
                self.is_tie[row] = bool(tied_classes(state, item_state))
            if own := own_soft_label(state, item_state):
                self.own_class_index[row], self.own_probability[row] = own.class_index, own.probability
            if item_state.notes:
                self._notes[row] = item_state.note
        for said in (self.status, self.class_index, self.probability):
            said[self._works.copies] = said[self._works.originals]

    def _take_model(self, model: PoolModel, progress: Progress) -> None:
        self._fit, taught = model, model.taught_rows
        self._awaits_model[:] = ~self.hidden if self._applies is None else ~self.hidden & self._applies
        self._awaits_model[taught] = False
        shown = ~self.hidden[taught]
        self._put(taught[shown], model.held_out_probabilities(progress=progress)[shown])
        if self.watched is not None:
            self.class_probability[taught[shown]] = self._classes.summed(
                model.held_out_distributions(progress=progress)[shown], self.watched
            )
        # The model may lag: its doubt about a label since corrected says nothing about the new one.
        current = self.class_index[taught] == model.training_set.given
        self.doubt[taught[current]] = model.doubts()[current]
        self.is_doubted[taught[current]] = model.is_doubted()[current]

    def _put(self, rows: Ints, probabilities: Floats) -> None:
        outcomes = self._classes.outcomes
        self.predicted[rows] = best = outcomes.likeliest(probabilities)
        # `max` is slow along so short an axis.
        self.confidence[rows] = outcomes.chance_of(probabilities, best)

    def _order_named(self, sort: str) -> str | int | ShownColumn:
        """One of `SORTS`, the class whose probability it is, or a column."""
        if sort in SORTS:
            return sort
        if not isinstance(sort, str):
            raise WorkbenchError(f"Items cannot be sorted by {sort!r}. Give one name, as text.")
        if sort.startswith(BY_CLASS):
            return self._classes.index(sort.removeprefix(BY_CLASS))
        columns, title = shown_columns(self._pool), sort.removeprefix(BY_COLUMN)
        if (column := columns.named(title)) is None:
            raise WorkbenchError(
                f"Items cannot be sorted by {sort!r}. Use {', '.join(SORTS)}, {BY_CLASS}CLASS or a column. "
                + columns.hint(columns.nearest([title]))
            )
        return column

    def _variances(self, rows: Ints, progress: Progress) -> Floats:
        """The GP's. It is high where an item is unlike the labeled ones, and tells nothing of its class."""
        variances = np.full(len(self), np.nan)
        if (fit := self._fit) is not None:
            places = np.flatnonzero(np.isin(fit.features.rows, rows))
            for part in np.array_split(places, 1 + len(places) // _PREDICTED_AT_ONCE) if len(places) else ():
                variances[fit.features.rows[part]] = fit.variance(fit.features.matrix[part], progress)
        return variances[rows]

    def _sort_keys(
        self, sort: str | int | ShownColumn, rows: Ints, classes: Ints, probabilities: Floats
    ) -> Floats:
        if isinstance(sort, ShownColumn):
            return sort_keys(sort)[rows]
        if isinstance(sort, int):
            return self.class_probability[rows]
        if sort == "id":
            return id_ranks(self._pool, self._hides_folders)[rows]
        if sort in ("class", "predicted"):
            indices = (classes if sort == "class" else self.predicted)[rows]
            if isinstance(tags := self._classes, TagList):  # sets are numbered as they turn up
                sets, kinds = np.unique(indices, return_inverse=True)
                listed = [sorted(tags.tags_in(max(each, 0))) for each in sets.tolist()]
                ranks = np.argsort(sorted(range(len(listed)), key=listed.__getitem__))
                return np.where(indices < 0, np.nan, ranks[kinds])
            return np.where(indices < 0, np.nan, indices)
        return {"probability": probabilities, "confidence": self.confidence, "doubt": self.doubt}[sort][rows]


def _stable_order(keys: Floats) -> Ints:
    """NaN comes last. A single-precision key and its place fit one integer, which sorts far quicker."""
    if keys.dtype != np.float32:
        return np.argsort(keys, kind="stable")
    bits = np.where(np.isnan(keys), np.float32(np.inf), keys + 0).view(np.int32)
    ranks = np.where(bits < 0, bits ^ 0x7FFF_FFFF, bits).astype(np.int64)
    return np.sort(ranks << 32 | np.arange(len(keys))) & 0xFFFF_FFFF


def _code(status: Status | str | int) -> int:
    if not isinstance(status, str):
        return status
    if status.lower() not in STATUSES:
        raise WorkbenchError(f"There is no status {status!r}. Use one of: {', '.join(STATUSES)}.")
    return STATUS_CODES[Status(status.lower())]
