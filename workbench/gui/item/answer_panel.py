"""Giving an answer: a class, how sure, and perhaps a runner-up."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QCheckBox, QLayout, QPushButton, QSizePolicy, QSpinBox, QWidget

from workbench.gui.common.layout import STRETCH, column, holding, row, scrolling
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import with_icon
from workbench.gui.common.widgets import (
    ANY_SIZE,
    ANY_WIDTH,
    NO_FOCUS,
    Line,
    choices,
    having,
    narrowable,
    refill,
    restyle,
    shortcut,
    text,
    tool_button,
)
from workbench.gui.common.wording import abridged, shortened, tip
from workbench.gui.item.class_picker import KEYS, ClassPicker
from workbench.gui.item.slider import ProbabilitySlider
from workbench.gui.session.controller import Controller
from workbench.log.classes import ClassList
from workbench.log.events import label_event
from workbench.storage.records import ClassRecord, Event, Kind

_PERCENTS = (65, 80, 90, 95, 100)


class OneKey(QWidget):
    """The switch for answering with one key, and the probability that then stands for every answer."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        preferences = Preferences()
        self.switch = having(QCheckBox("Save at once as"), checked=preferences.one_key, focusPolicy=NO_FOCUS)
        percents = [(f"{each}%", each) for each in _PERCENTS]
        self.standing = choices("The probability of every answer", percents, preferences.standing_percent)
        self.standing.setFocusPolicy(NO_FOCUS)
        self.setToolTip(
            tip("Picking a class saves it at once. Exports say that you did not judge its probability.")
        )
        self.setLayout(row(self.switch, having(self.standing, "flat"), STRETCH, spacing=2))
        self.switch.toggled.connect(self._remember)
        self.standing.currentIndexChanged.connect(self._remember)

    @property
    def percent(self) -> int | None:
        """None while it is off."""
        return self.standing.currentData() if self.switch.isChecked() else None

    def recall(self) -> None:
        preferences = Preferences()
        is_on, percent = preferences.one_key, preferences.standing_percent
        self.switch.setChecked(is_on)
        self.standing.setCurrentIndex(max(self.standing.findData(percent), 0))

    def _remember(self) -> None:
        preferences = Preferences()
        preferences.one_key = self.switch.isChecked()
        preferences.standing_percent = self.standing.currentData()
        self.changed.emit()


PRESETS = {"Q": 50, "W": 65, "E": 80, "R": 90, "T": 100}
_ABOUT_RUNNER_UP = "A second class that takes part of the remaining probability: A, then its number"
_LINE_LENGTH = 90  # letters of a guideline
_RUNNER_UP_SHARE = 0.75  # of what is left, until the person says otherwise
_BOUNCE_SECONDS = 0.25  # a second press this soon is a double click, not a look at the next item
_HABIT_SECONDS = 0.6  # a probability this soon after a one-key answer was meant for that answer


@dataclass
class _LastPresses:
    """The times of the last one-key answer, and of the last Skip or Unusable."""

    one_key: float = -math.inf
    set_aside: float = -math.inf


class AnswerPanel(QWidget):
    """It is given classes and emits an answer. Its keys work while it is in sight and nothing is typed."""

    answered = Signal(object)  # an Event; the owner calls `reset` once it is saved
    touched = Signal()  # by a person
    asks = "Which class?"

    def __init__(self, classes: ClassList, upright: bool = False, one_key: OneKey | None = None) -> None:
        """Upright, it is a column beside the item, and the owner places `extras`."""
        super().__init__()
        self._upright, self.one_key, self._pressed = upright, one_key, _LastPresses()
        self._classes, self._wants_runner_up = ClassList([]), False
        self._own_share: int | None = None  # the runner-up's, once the person has set it
        self._guideline = ""  # the question's own
        self.picker, self._beside_heading = self._parts(upright)
        self.slider, self.heading = ProbabilitySlider(), Line(self.asks, "heading")
        self.guidance = text(role="muted", wrap=True, sizePolicy=ANY_WIDTH)
        self.runner_up = narrowable(
            choices("Runner-up class", role="flat", minimumContentsLength=11, focusPolicy=NO_FOCUS)
        )
        self.runner_up.setToolTip(_ABOUT_RUNNER_UP)
        self.runner_share = having(QSpinBox(), suffix="%", accessibleName="The runner-up's probability")
        self.runner_share.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.presets = [
            self._command(
                f"{percent}%\n{key}", key, partial(self._preset, percent), f"Save as {percent}% sure"
            )
            for key, percent in PRESETS.items()
        ]
        for preset in self.presets:
            having(preset, "preset", sizePolicy=ANY_WIDTH)
        self.skip = self._command("Skip (S)", "S", partial(self._set_aside, Kind.SKIP), "Leave it for later")
        self.unusable = self._command(
            "Unusable (X)", "X", partial(self._set_aside, Kind.UNUSABLE), "It cannot be labeled at all"
        )
        self.save = self._command("Save", "Enter", self.submit, "Save the answer (Enter)")
        self.save.setProperty("role", "primary")
        self.extras = row(self.skip, self.unusable, spacing=6)

        self.setLayout(self._as_column() if upright else self._as_bar())

        self._bind("Return", self.submit)
        for place, key in enumerate(KEYS):
            self._bind(key, partial(self.picker.choose_at, place))
        self._bind("A", self._start_runner_up)
        self._bind("/", self.picker.start_finding)
        self._bind("Escape", self.reset)
        self._bind("Left", partial(self.slider.nudge, -1), repeats=True)
        self._bind("Right", partial(self.slider.nudge, 1), repeats=True)
        self._bind("Home", partial(self.slider.move_to_end, is_upper=False))
        self._bind("End", partial(self.slider.move_to_end, is_upper=True))
        self._bind("P", self.slider.start_typing)
        self.picker.chosen.connect(self.touched)
        self.picker.chosen.connect(self._class_chosen)
        self.picker.picked.connect(self._class_picked)
        self.slider.moved.connect(self._refresh)
        self.slider.class_named.connect(self.picker.pick)
        self.slider.touched.connect(self.touched)
        if one_key:
            one_key.changed.connect(self.reset)
        self.runner_up.currentIndexChanged.connect(self._refresh)
        self.runner_share.valueChanged.connect(self._keep_share)
        self.set_classes(classes)

    def _parts(self, upright: bool) -> tuple[ClassPicker, QWidget]:
        link = tool_button("Runner-up (A)", self._start_runner_up, "link", _ABOUT_RUNNER_UP)
        link.pressed.connect(self.touched)
        return ClassPicker(upright), link

    def _as_bar(self) -> QLayout:
        hints = row((self.guidance, 1), self._beside_heading, self.runner_up, self.runner_share)
        presets = row(*((preset, 1) for preset in self.presets), spacing=4)
        commands = column(presets, row(self.extras, self.save, spacing=6), spacing=6)
        return column(self.picker, hints, row((self.slider, 1), commands, spacing=16), spacing=4)

    def _as_column(self) -> QLayout:
        """What changes with the class picked comes last, so that no button moves."""
        with_icon(having(self.skip, "flat"), "skip")
        with_icon(having(self.unusable, "flat"), "unusable")
        self.runner_up.setMinimumContentsLength(4)
        self.guidance.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.guidance.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.help = column((self.guidance, 1), spacing=4)
        beneath = scrolling(holding(self.help), "bare")
        having(beneath, minimumHeight=2 * self.fontMetrics().lineSpacing(), sizePolicy=ANY_SIZE)
        return column(
            row((self.heading, 1), self._beside_heading, spacing=0),
            (self.picker, 100),
            column(self.slider, margin=(0, 6, 0, 2)),
            row(*((preset, 1) for preset in self.presets), spacing=4),
            column(self.save, margin=(0, 2, 0, 2)),
            *filter(None, [self.one_key]),
            row((self.runner_up, 1), self.runner_share, spacing=4),
            (beneath, 1),
            spacing=4,
        )

    def set_classes(self, classes: ClassList) -> None:
        self._classes = classes
        self.picker.set_classes(classes)
        refill(
            self.runner_up, [("No runner-up", None), *((name, i) for i, name in enumerate(classes.titles))]
        )
        self._beside_heading.setVisible(self._upright and len(classes) > 2)
        if not self._upright:
            self.runner_up.setVisible(len(classes) > 2)
            # Room for the longest guideline, so that the tab does not jump when a class is picked.
            longest = max(len(_guideline(record)) for record in classes.entries)
            lines = min(1 + longest // _LINE_LENGTH, 2)
            self.guidance.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 4)
        self.slider.set_classes(classes.entries, len(classes) if classes.has_parents else None)

    def follow(self, controller: Controller) -> None:
        self._controller = controller
        controller.classes_changed.connect(self._take_classes)

    def _take_classes(self) -> None:
        self.set_classes(self._controller.state.classes)

    def ask(self, title: str, guideline: str) -> None:
        self.heading.setText(title)
        restyle(self.heading, "role", "heading" if title == self.asks else "title")
        self._guideline = guideline

    def take_over(self, before: "AnswerPanel") -> None:
        """From another question's, so that a key meant for that one does not answer this."""
        self._pressed = before._pressed  # shared, since that key's time is noted only after this
        if self.one_key:
            self.one_key.recall()

    def ignore_setting_aside(self) -> None:
        """For a moment, as after a double click."""
        self._pressed.set_aside = time.monotonic()

    def set_answerable(self, answerable: bool) -> None:
        """Buttons that the owner has added to `extras` are left as they are."""
        for part in (self.picker, self.slider, self.runner_up, self.skip, self.unusable, *self.presets):
            part.setEnabled(answerable)
        for key in self.findChildren(QShortcut):
            key.setEnabled(answerable)
        self.reset()

    def reset(self) -> None:
        self._wants_runner_up, self._own_share = False, None
        self.runner_up.setCurrentIndex(0)
        self.picker.pick(None)
        self.slider.put(None)

    def submit(self) -> None:
        index, probability = self.picker.index, self.slider.probability
        if self.slider.problem:
            return
        if is_standing := probability is None and self._standing is not None:
            probability = (self._standing or 0) / 100
        if index is None or probability is None:
            self.prompt("First pick a class." if index is None else "Say how sure you are, then save.")
            return
        names, runner_up = self._classes.titles, self._runner_up()
        share = min(self.runner_share.value() / 100, 1 - probability)
        others = None if runner_up is None else {names[runner_up]: share}
        event = label_event(self._classes, names[index], probability, others)
        self.answered.emit(replace(event, is_standing=is_standing))

    @property
    def is_begun(self) -> bool:
        return self.picker.index is not None

    def prompt(self, words: str) -> None:
        self.guidance.setText(words)
        restyle(self.guidance, "role", "problem")

    @property
    def _standing(self) -> int | None:
        return self.one_key.percent if self.one_key else None

    def _command(self, title: str, key: str, act: Callable[[], object], hint: str) -> QPushButton:
        made = tool_button(title, act, "compact", hint, accessibleName=hint)
        made.pressed.connect(self.touched)
        self._bind(key, act)
        return made

    def _bind(self, key: str, act: Callable[[], object], repeats: bool = False) -> None:
        shortcut(self, key, self.touched.emit, repeats).activated.connect(lambda: act())

    def _class_chosen(self, index: int) -> None:
        if self._wants_runner_up:
            self._wants_runner_up = False
            self.runner_up.setCurrentIndex(index + 1)
            self.picker.show_pick()
        elif self._standing is None:
            self.picker.pick(index)
        elif time.monotonic() - self._pressed.one_key > _BOUNCE_SECONDS:
            self.picker.pick(index)
            self.submit()
            self._pressed.one_key = time.monotonic()

    def _start_runner_up(self) -> None:
        self._wants_runner_up = len(self._classes) > 2 and not self._wants_runner_up
        self._refresh()

    def _keep_share(self, percent: int) -> None:
        self._own_share = percent

    def _preset(self, percent: int) -> None:
        if self.picker.index is not None:
            self.slider.put(percent)
        if self.picker.index is not None or self._standing is None:
            self.submit()
        elif time.monotonic() - self._pressed.one_key > _HABIT_SECONDS:
            self.slider.put(percent)
        else:
            self.prompt("Saved already. With one key, say how sure before the class.")

    def _set_aside(self, kind: Kind) -> None:
        """An owner that hides the button takes its key away too."""
        is_offered = not (self.skip if kind is Kind.SKIP else self.unusable).isHidden()
        if is_offered and time.monotonic() - self._pressed.set_aside > _BOUNCE_SECONDS:
            self.answered.emit(Event(kind=kind))
        self.ignore_setting_aside()

    def _class_picked(self) -> None:
        self.slider.set_class(self.picker.index)
        if (self.picker.index is not None and not self.slider.is_typing) or self.picker.finder.hasFocus():
            self.slider.setFocus()
        self._refresh()

    def _runner_up(self) -> int | None:
        index = self.runner_up.currentData()
        if index is None or (picked := self.picker.index) is None:
            return index
        return (
            None
            if self._classes.is_within(index, picked) or self._classes.is_within(picked, index)
            else index
        )

    def _refresh(self) -> None:
        index, percent = self.picker.index, self.slider.percent or self._standing
        self.save.setEnabled(index is not None and percent is not None)
        if self._upright:
            self.runner_up.setVisible(self.runner_up.currentIndex() > 0)
        self.runner_share.setVisible(self._runner_up() is not None and percent is not None)
        if percent is not None:
            usual_share = round(_RUNNER_UP_SHARE * (100 - percent))
            with QSignalBlocker(self.runner_share):
                self.runner_share.setMaximum(min(100 - percent, percent))
                self.runner_share.setValue(usual_share if self._own_share is None else self._own_share)
        if not self.picker.isEnabled():
            words = ""
        elif self.slider.problem:
            self.prompt(self.slider.problem)
            return
        elif self._wants_runner_up:
            words = "Now pick the runner-up. Esc starts the answer again."
        elif index is None and self.slider.percent is not None:
            words = f"Now pick the class that you are {self.slider.percent}% sure of."
        elif index is None and self._guideline:
            words = self._guideline
        elif index is None and self._standing is not None:
            words = "Picking a class saves it at once. To give another probability, set that first."
        elif index is None and self.slider.is_between_two:
            words = "Move the slider towards a class, or press the class's number."
        elif index is None:
            words = "Click a class, or press its number."
        else:
            record = self._classes.entries[index]
            usual = "Now say how sure you are, with the slider or one of the keys Q to T."
            if self.slider.percent is not None:
                usual = f"{abridged(record.name, 40)}, {percent}% sure. Press Enter to save."
            words = shortened(_guideline(record), 2000 if self._upright else 2 * _LINE_LENGTH - 20) or usual
        self.guidance.setText(words)
        restyle(self.guidance, "role", "muted")


def _guideline(record: ClassRecord) -> str:
    """The class button's tool tip has all of it."""
    return " ".join(f"{record.name}: {record.guideline}".split()) if record.guideline else ""
