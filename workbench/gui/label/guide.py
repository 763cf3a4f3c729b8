"""The guide to the classes and the hints, which take the plots' place, and the examples under the answer."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from workbench.gui.common.dialog import PlainDialog, run_dialog
from workbench.gui.common.layout import STRETCH, column, framed, holding, row, scrolling, stacked
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.widgets import Line, command_button, having, hide_if, shortcut, text, tool_button
from workbench.gui.item.answer_panel import AnswerPanel
from workbench.gui.item.item_view import ItemView
from workbench.gui.label.examples import ClassExamples, ExampleGroup, ExampleList, Preview
from workbench.gui.label.hints import HintsPanel
from workbench.gui.session.controller import Controller

GUIDE, HINTS = "Guide to the classes", "Hints for this item"
_LINKS = {
    GUIDE: ("Guide", "G", "Each class's guideline and clearest examples"),
    HINTS: ("Hints", "H", "The model's guess, what it rests on, and the nearest labeled items"),
}
_EDITS = {"Guidelines…": "Classes…", "Keywords…": "Keywords and column descriptions…"}


class JudgingHelp(QFrame):
    """The guide stays until it is closed. Hints are asked for item by item, since they end its blindness."""

    toggled = Signal()

    def __init__(self, controller: Controller, item: ItemView, answer: AnswerPanel) -> None:
        super().__init__()
        having(self, "card")
        self._controller, self._picker = controller, answer.picker
        self.topic: str | None = None
        self._before_hints: str | None = None
        self._pointed_at: int | None = None  # a class
        pictures, self.examples = Thumbnails(self, 200), ClassExamples(self, controller)
        self.guide, self.hints = ExampleList(GUIDE, pictures), HintsPanel(controller, item, pictures)
        self.strip = ExampleList("The class's clearest examples", pictures, spare=True)
        self.edits = [command_button(words, title, "link") for words, title in _EDITS.items()]
        groups = scrolling(holding(column(self.guide, STRETCH)), "bare")
        guide = holding(column(groups, row(*self.edits, STRETCH, spacing=0)))
        self._title, self._topics = text(role="heading"), stacked(guide, scrolling(self.hints, "bare"))
        heading = row(self._title, STRETCH, tool_button("Close", partial(self.show_topic, None), "link"))
        self.setLayout(column(heading, (self._topics, 1), spacing=6, margin=8))

        self.links = {
            topic: tool_button(f"{words} ({key})", partial(self.toggle, topic), "link", hint)
            for topic, (words, key, hint) in _LINKS.items()
        }
        for topic, link in self.links.items():
            shortcut(link, _LINKS[topic][1], link.click)
            hide_if(controller.is_demo, link)
        answer.help.addWidget(self.strip, 2)
        answer.help.addLayout(row(self.links[GUIDE], STRETCH, self.links[HINTS], spacing=0))

        for each in (self.guide, self.strip, self.hints.nearest):
            each.seen.connect(partial(self._note_seen, each is not self.hints.nearest))
            each.clicked.connect(self._compare)
        self.examples.changed.connect(self._show_examples)
        self._picker.picked.connect(self._follow_pick)
        for signal in (controller.asked, controller.classes_changed, controller.data_changed):
            signal.connect(self._end_hints)
        controller.data_changed.connect(pictures.forget)
        controller.data_changed.connect(self._offer_edits)

    @property
    def is_guiding(self) -> bool:
        """Also while hints cover the guide."""
        return (self._before_hints if self.topic == HINTS else self.topic) == GUIDE

    def toggle(self, topic: str) -> None:
        self.show_topic(topic if topic != self.topic else self._before_hints if topic == HINTS else None)

    def show_topic(self, topic: str | None) -> None:
        self._before_hints, self.topic = self.topic, topic
        if topic == HINTS:
            self.hints.work_out()
        else:
            self.hints.put_away()
        self._title.setText(topic or "")
        self._topics.setCurrentIndex(int(topic == HINTS))
        self._show_examples()
        self.toggled.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Enter and isinstance(watched, QPushButton):
            self._pointed_at = self._picker.class_at(self._picker.buttons.index(watched))
            self._show_strip()
        return False

    def _end_hints(self) -> None:
        if self.topic == HINTS:
            self.toggle(HINTS)

    def _offer_edits(self) -> None:
        pool = self._controller.state.linked_pool
        words = "Keywords…" if pool and pool.datasets[0].has_text else "Describe columns…"
        having(self.edits[1], text=words, accessibleName=words)
        self.edits[1].setVisible(pool is not None and (pool.table is not None or pool.has_own_text))

    def _follow_pick(self) -> None:
        self._pointed_at = self._picker.index
        for each in self._picker.buttons:  # they are made as they are needed
            each.installEventFilter(self)
        self._show_strip()

    def _show_strip(self) -> None:
        index, classes, groups = self._pointed_at, self._controller.state.classes, []
        if index is not None and index < len(classes.entries) and self.topic != GUIDE:
            record = classes.entries[index]
            groups = [
                ExampleGroup(self.examples.of(index), f"Clear examples of {record.name}", record.colour)
            ]
        self.strip.show_groups(groups)

    def _show_examples(self) -> None:
        self._show_strip()
        state, groups = self._controller.state, []
        if self.topic == GUIDE and state.instructions:
            groups.append(ExampleGroup((), "General instructions", "#888888", state.instructions))
        if self.topic == GUIDE and state.question.guideline:
            groups.append(ExampleGroup((), state.question.name, "#888888", state.question.guideline))
        for index in state.classes.outline if self.topic == GUIDE else ():
            record, previews = state.classes.entries[index], self.examples.of(index)
            words = record.guideline.strip() or ("" if previews else "No guideline or clear example yet.")
            if record.guideline or index < len(state.classes):
                groups.append(ExampleGroup(previews, state.classes.path(index), record.colour, words))
        self.guide.show_groups(groups)

    def _note_seen(self, as_examples: bool, rows: list[int]) -> None:
        sightings = self._controller.sightings
        if not self._controller.is_suspended:
            (sightings.add_examples if as_examples else sightings.add_labels)(rows)

    def _compare(self, preview: Preview) -> None:
        run_dialog(ExampleDialog(self, self._controller, preview))


class ExampleDialog(PlainDialog):
    """An example beside the item to label. It is modal, so that no answer is given meanwhile."""

    def __init__(self, parent: QWidget, controller: Controller, preview: Preview) -> None:
        super().__init__(parent, "Compare", (1100, 620))
        pool, query = controller.state.pool, controller.query
        titles = {query.row: f"To label: {pool.title(query.row)}"} if query else {}
        titles[preview.row] = f"Labeled {preview.label}: {preview.title}"
        self.items, sides = [ItemView(controller, compact=True) for _ in titles], row()
        for item, (place, title) in zip(self.items, titles.items(), strict=True):
            sides.addWidget(framed(column(Line(title, "heading"), (item, 1), margin=8)), 1)
            item.show_item(pool, place)
        self.arrange((sides, 1))
