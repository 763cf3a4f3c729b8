"""Giving any number of tags, each with its probability, or saying that none applies."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPushButton, QWidget

from workbench.gui.common.widgets import ENTER_KEYS, having, restyle
from workbench.gui.common.wording import abridged, caption
from workbench.gui.item.answer_panel import AnswerPanel, OneKey
from workbench.gui.item.class_picker import ClassPicker
from workbench.gui.session.controller import Controller
from workbench.log.classes import ClassList
from workbench.log.events import label_event
from workbench.log.tags import NO_TAGS

NONE = -1  # stands for "none of these" among the tags' indices
_TRIM = 26  # pixels of a button that its key cap and padding take
_FEW = 8  # tags, which stand in one column
_MOST_IN_A_BAR = 35


def answer_panel(controller: Controller, upright: bool = False, one_key: OneKey | None = None) -> AnswerPanel:
    """The one for that kind of question. It follows the question's classes."""
    classes = controller.state.classes
    panel = TagPanel(classes, upright) if classes.takes_several else AnswerPanel(classes, upright, one_key)
    panel.follow(controller)
    return panel


class TagPicker(ClassPicker):
    """Its buttons are small, so that thirty are in sight at once."""

    def __init__(self, upright: bool = False) -> None:
        self.percents: dict[int, int | None] = {}  # of the tags that are picked
        super().__init__(upright)
        self._most = self._most if upright else _MOST_IN_A_BAR
        self._grid.setSpacing(2)

    def pick(self, index: int | None) -> None:
        self.finder.clear()
        super().pick(index if index in self._offered else None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """With nothing typed, Enter must not pick the first tag."""
        is_enter = isinstance(event, QKeyEvent) and event.key() in ENTER_KEYS
        if is_enter and event.type() == QEvent.Type.KeyPress and not self.finder.text().strip():
            self.show_pick()
            return True
        return super().eventFilter(watched, event)

    def _arrange(self) -> None:
        if not (slots := min(len(self._keys), self._most)):
            return
        for each in self.buttons:
            restyle(each, "role", "tag")
        metrics = self.buttons[0].fontMetrics()
        lengths = sorted(map(metrics.horizontalAdvance, self._classes.titles[:slots]))
        wanted = min(lengths[3 * slots // 4] + metrics.horizontalAdvance(" 100%") + _TRIM, 260)
        across = 1 if self._upright and slots <= _FEW else max(self.width() // wanted, 1)
        self._place_buttons(slots, across)
        self._mark()

    def _mark(self) -> None:
        room = self.width() // max(self._across, 1) - _TRIM - 4
        for each, index in zip(self.buttons, self._offered, strict=False):
            metrics, percent = each.fontMetrics(), self.percents.get(index)
            after = "" if index not in self.percents else " ?" if percent is None else f" {percent}%"
            width = room - metrics.horizontalAdvance(after)
            name = metrics.elidedText(self._classes.titles[index], Qt.TextElideMode.ElideRight, width)
            each.setText(caption(name) + after)
            each.setChecked(index in self.percents)


class TagPanel(AnswerPanel):
    """A probability goes to the tags that were picked since the last one was given. Only Enter saves."""

    asks = "Which tags?"
    picker: TagPicker

    def __init__(self, classes: ClassList, upright: bool = False) -> None:
        self._latest: list[int] = []  # the tags that the slider is for
        super().__init__(classes, upright)
        for preset in self.presets:
            words = preset.accessibleName().replace("Save as ", "The tags just picked are ")
            having(preset, accessibleName=words, toolTip=words)
        self.slider.moved.connect(self._take_percent)

    def set_classes(self, classes: ClassList) -> None:
        self._classes = classes
        self.picker.set_classes(classes)
        self.picker.finder.setPlaceholderText(f"Type one of {len(classes)} tags, then Enter (/)")
        self.slider.set_classes(classes.entries, among=2)
        self.reset()

    def set_answerable(self, answerable: bool) -> None:
        self.none.setEnabled(answerable)
        super().set_answerable(answerable)

    def reset(self) -> None:
        self.picker.percents, self._latest = {}, []
        super().reset()

    def submit(self) -> None:
        percents, names = self.picker.percents, self._classes.titles
        if self.slider.problem:
            return
        if not percents:
            self.prompt("First pick the tags, or press N if none of them applies.")
        elif None in percents.values():
            self.prompt("Say how sure you are, then save.")
        else:
            chances = {index: (percent or 0) / 100 for index, percent in percents.items()}
            tags = {names[index]: chance for index, chance in chances.items() if index != NONE}
            self.answered.emit(label_event(self._classes, tags, min(chances.values())))

    @property
    def is_begun(self) -> bool:
        return bool(self.picker.percents)

    def _parts(self, upright: bool) -> tuple[ClassPicker, QWidget]:
        self.none: QPushButton = self._command(
            "None of these (N)", "N", lambda: self._class_chosen(NONE), "The item has none of the tags"
        )
        return TagPicker(upright), having(self.none, "tag", checkable=True)

    def _class_chosen(self, index: int) -> None:
        percents = self.picker.percents
        if index in percents:
            del percents[index]
            self._latest = [each for each in self._latest if each != index]
        else:
            if NONE in (index, *percents):
                percents.clear()
            percents[index] = None
        self._latest = [each for each in percents if percents[each] is None] or self._latest
        latest = self._latest[-1] if self._latest else None
        self.slider.put(None if latest is None else percents[latest])
        self.picker.pick(latest)
        self.slider.setFocus()

    def _start_runner_up(self) -> None:
        """Tags have none."""

    def _preset(self, percent: int) -> None:
        if self._latest:
            self.slider.put(percent)
        else:
            self.prompt("First pick a tag, then say how sure you are of it.")

    def _take_percent(self) -> None:
        self.picker.percents |= dict.fromkeys(self._latest, self.slider.percent)
        self.picker.show_pick()

    def _class_picked(self) -> None:
        if self.picker.finder.hasFocus():
            self.slider.setFocus()
        self.slider.set_class(self.picker.index)
        self._refresh()

    def _refresh(self) -> None:
        percents, records = self.picker.percents, self._classes.entries
        self.runner_up.hide()
        self.runner_share.hide()
        self.none.setChecked(NONE in percents)
        self.save.setEnabled(bool(percents) and None not in percents.values())
        names = {each: NO_TAGS if each == NONE else abridged(records[each].name, 24) for each in percents}
        if not self.picker.isEnabled():
            words = ""
        elif not percents:
            words = self._guideline or "Pick every tag that applies, and say how sure you are of each."
        elif not self.save.isEnabled():
            words = f"How sure are you of {', '.join(names[each] for each in self._latest)}?"
            words += "" if self.picker.index is None else f" {records[self.picker.index].guideline}"
        else:
            given = ", ".join(f"{names[each]} {percent}%" for each, percent in percents.items())
            words = f"{given}. Press Enter to save{'' if NONE in percents else ', or pick more'}."
        self.guidance.setText(self.slider.problem or words)
        restyle(self.guidance, "role", "problem" if self.slider.problem else "muted")
