"""The Insight tab, on the model's errors and the person's habits."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from workbench.analysis.accuracy_words import caveats, recall_words, weighting
from workbench.analysis.insight import Consistency, Pace, SliderUse, consistency, pace, slider_use
from workbench.core.arrays import Ints
from workbench.core.results import Accuracy
from workbench.core.wording import counted
from workbench.goals.gap import gap_words, probability_gap
from workbench.gui.common.layout import LayoutPart, column, framed, row
from workbench.gui.common.theme import colours, theme, translucent
from workbench.gui.common.widgets import CENTRED, NO_FOCUS, button, having, text
from workbench.gui.common.wording import abridged
from workbench.gui.common.workers import Job
from workbench.gui.plots.bars import HistogramPlot
from workbench.gui.session.background_tab import BackgroundTab
from workbench.gui.session.controller import Controller

REPEAT_EVERY = 20
_WAITING = "The model is not ready yet."
_MOST_CLASSES, _FEW_CLASSES = 14, 6


@dataclass(frozen=True, eq=False)
class _Insights:
    confusion: Ints | None
    accuracy: Accuracy | None
    doubted: int
    pace: Pace | None
    slider: SliderUse
    consistency: Consistency | None
    gap: str


class InsightTab(BackgroundTab):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.confusion = having(
            QTableWidget(), "bare", accessibleName="Confusion matrix", focusPolicy=NO_FOCUS
        )
        self.confusion.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.confusion.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        for header in (self.confusion.horizontalHeader(), self.confusion.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setMinimumSectionSize(self.fontMetrics().height() + 2)
        self.pace = HistogramPlot("Your pace", "Seconds", "Histogram of response times")
        self.slider = HistogramPlot(
            "How you use the slider", "How sure, in percent", "Histogram of stated probabilities"
        )
        self._checks, self.doubts, self.consistency, self._slider_words, self.gap = (
            text(role="muted", wrap=True) for _ in range(5)
        )
        self.slider.content.addWidget(self._slider_words)
        self.repeats = QCheckBox(f"Ask me one item again, unannounced, every {REPEAT_EVERY} labels")
        self.review_doubts = button("Review them", lambda: self.review_wanted.emit("doubted", -1))

        errors = _card("Where the model goes wrong", self._checks, (self.confusion, 1))
        left = column(
            (errors, 1),
            _card("How near its probabilities are to yours", self.gap),
            _card("Labels the model doubts", row((self.doubts, 1), self.review_doubts)),
        )
        repeats_card = _card("Your consistency", self.consistency, self.repeats)
        self._sides = row((left, 1), (column((self.pace, 1), (self.slider, 1), repeats_card), 1))
        self.setLayout(self._sides)
        self.repeats.clicked.connect(self._set_repeats)
        theme().changed.connect(self.outdate)

    def refresh(self) -> None:
        state, model = self.controller.state.frozen(), self.controller.modeling.model
        self.repeats.setChecked(bool(state.repeat_every))

        def work(job: Job) -> _Insights:
            taught = model if model is not None and len(model.training_set) else None
            return _Insights(
                taught.confusion() if taught else None,
                taught.accuracy() if taught else None,
                int(taught.is_doubted(job.progress).sum()) if taught else 0,
                pace(state),
                slider_use(state),
                consistency(state),
                gap_words(state, probability_gap(state, lambda: taught) if taught else None),
            )

        self.worker.submit(
            work, self._show, self.report, lambda *_: self.doubts.setText("Checking your labels…")
        )

    def _set_repeats(self, wanted: bool) -> None:
        self.controller.set_repeats(REPEAT_EVERY if wanted else 0)

    def _show(self, found: _Insights) -> None:
        self._show_confusion(found.confusion, found.accuracy)
        classes = self.controller.state.classes
        other = "the opposite call on some tag" if classes.takes_several else "another class"
        self.doubts.setText(
            f"Going by your other labels, {other} is at least twice as likely as yours for "
            f"{counted(found.doubted, 'item')}. It may be the model that is mistaken."
        )
        if found.confusion is None and self.controller.state.log.labeled:
            self._checks.setText(_WAITING)
            self.doubts.setText(_WAITING)
        self.gap.setText(found.gap)
        self.review_doubts.setEnabled(bool(found.doubted))
        timed = found.pace
        longest = 10 * np.ceil(np.percentile(timed.seconds, 95) / 10 + 1e-9) if timed else 10
        self.pace.show_values(timed.seconds if timed else np.zeros(0), np.linspace(0, longest, 21))
        self.pace.headline.setText(
            f"typically {timed.median_seconds:.1f} s; with pauses, {timed.labels_per_hour:,.0f} an hour"
            if timed
            else ""
        )
        self.pace.explain(
            "How long your answers took.", "" if timed else "Appears once you have labeled here"
        )
        lowest = 50 if classes.takes_several else 5 * (100 // len(classes) // 5)
        self.slider.show_values(100 * found.slider.probabilities, np.arange(lowest - 2.5, 103, 5))
        self.slider.explain("The probabilities that you gave.")
        self._slider_words.setText(found.slider.text)
        self.consistency.setText(
            found.consistency.text
            if found.consistency
            else "Blind repeats measure how often you agree with yourself. They never change a label."
        )

    def _show_confusion(self, counts: Ints | None, accuracy: Accuracy | None) -> None:
        names, table = self.controller.state.classes.names, self.confusion
        if counts is None or len(counts) != len(names):
            counts, accuracy = np.zeros((len(names), len(names)), int), None
        shown = np.sort(np.argsort(-(counts.sum(axis=0) + counts.sum(axis=1)), kind="stable")[:_MOST_CLASSES])
        part = f" These are the {_MOST_CLASSES} commonest classes." if len(shown) < len(names) else ""
        meaning = (
            f"{counted(int(counts.sum()), 'random check')}. Rows are the first, blind answers; columns are "
            f"what the model says without them. Recall is the share of a row that it gets right.{part}"
        )
        if self.controller.state.classes.takes_several:
            meaning = (
                "Rows are the tags of your blind answers to random checks; columns are the tags that the "
                f"model gives those items. Recall is how often it gives the row's own tag.{part}"
            )
        self._checks.setText(
            " ".join([meaning, *(weighting(accuracy) + caveats(accuracy) if accuracy else ())])
        )
        is_crowded = len(shown) > _FEW_CLASSES
        self._sides.setStretch(0, 2 if is_crowded else 1)
        table.setStyleSheet("QHeaderView::section { padding: 0 2px; }" if is_crowded else "")
        table.setRowCount(len(shown))
        table.setColumnCount(len(shown) + 1)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setSectionResizeMode(len(shown), QHeaderView.ResizeMode.ResizeToContents)
        titles = [abridged(names[index], 16) for index in shown]
        # Where the names do not fit across, the rows' numbers stand for them.
        fit_across = max(map(len, titles)) * len(shown) <= 44
        table.setVerticalHeaderLabels(
            titles if fit_across else [f"{n}  {t}" for n, t in enumerate(titles, 1)]
        )
        across = titles if fit_across else [str(n + 1) for n in range(len(shown))]
        table.setHorizontalHeaderLabels([*across, "Recall"])
        for line, index in enumerate(shown):
            table.setItem(line, len(shown), _cell(recall_words(accuracy, index)))
        for (line, place), count in np.ndenumerate(counts[np.ix_(shown, shown)]):
            table.setItem(line, place, cell := _cell(str(count or "")))
            if count:
                colour = colours().accent if line == place else colours().second
                cell.setBackground(translucent(colour, 0.15 + 0.45 * count / counts.max()))


def _card(title: str, *parts: LayoutPart) -> QWidget:
    return framed(column(text(title, "heading"), *parts, margin=12))


def _cell(words: str) -> QTableWidgetItem:
    cell = QTableWidgetItem(words)
    cell.setTextAlignment(CENTRED)
    return cell
