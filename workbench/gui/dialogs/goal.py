"""Choosing what the labeling is for."""

import re
from collections.abc import Sequence
from dataclasses import asdict

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QDoubleSpinBox,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from workbench.analysis.subsets import breakdowns
from workbench.core.errors import WorkbenchError
from workbench.data.dataset import Dataset
from workbench.data.features.recipe import Recipe
from workbench.data.features.registry import IMAGE
from workbench.data.tables import Role
from workbench.goals.base import Goal
from workbench.goals.count import Count
from workbench.goals.registry import GOALS, goal_named
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import STRETCH, column, holding, row
from workbench.gui.common.widgets import Line, button, choices, having, refill, text
from workbench.gui.goal_views import CLASS_OPTION, SUBSETS_OPTION, UNIT_OPTION, VIEWS, WORDS_OPTION, Percent
from workbench.gui.item.answer_words import titled
from workbench.project.state import ProjectState

_UNITS = (
    ("Count items: one tag off makes an item wrong", "items"),
    ("Count tags: each yes or no by itself", "tags"),
)
_COUNTED = ("Count the groups, such as events", "groups"), ("Count the single items", "items")


class PercentBox(QDoubleSpinBox):
    def __init__(self, option: Percent) -> None:
        super().__init__()
        having(self, accessibleName=option.name, suffix=option.suffix, singleStep=option.step)
        self.setRange(option.least, option.most)
        self.setFixedWidth(67 + 7 * len(option.suffix))

    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 6)


class GoalChooser(QWidget):
    def __init__(self, goal: Goal) -> None:
        super().__init__()
        self.cards = {name: _card(kind.title, VIEWS[name].purpose) for name, kind in GOALS.items()}
        self.percents = {
            name: {option: PercentBox(each) for option, each in view.percents.items()}
            for name, view in VIEWS.items()
        }
        self.wanted = choices("The class to find")
        self.wanted.setMaximumWidth(220)
        self.subsets, self._subsets_before = choices("The subsets"), asdict(goal).get(SUBSETS_OPTION)
        self.subsets.setMaximumWidth(220)
        self.set_breakdowns([])
        self.words = having(QLineEdit(), accessibleName="Words to start from")
        self.unit, self._before = choices("What is counted"), goal
        self._has_tags = self.has_groups = False
        self._options, self._group = QStackedWidget(), QButtonGroup(self)
        self._options.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        for place, (name, card) in enumerate(self.cards.items()):
            options = asdict(goal if goal.name == name else GOALS[name]())
            editors = {CLASS_OPTION: self.wanted, SUBSETS_OPTION: self.subsets, **self.percents[name]}
            parts = re.split(r" ?\{(\w+)\} ?", VIEWS[name].options_line)
            # Words and options take turns. A word may be an option's name too, as "confidence" is.
            shown = (editors[part] if at % 2 else text(part) for at, part in enumerate(parts))
            line = row(*shown, STRETCH, spacing=6)
            below = [self.words] if WORDS_OPTION in options else []
            self._options.addWidget(holding(column(line, *below, STRETCH, spacing=5)))
            self._group.addButton(card, place)
            for option, box in self.percents[name].items():
                box.setValue(100 * options[option])
        self._wanted_before = asdict(goal).get(CLASS_OPTION)
        self.words.setText(asdict(goal).get(WORDS_OPTION, ""))
        cards = row(*((card, 1) for card in self.cards.values()), spacing=6)
        self.setLayout(
            column(
                text("What do you want at the end?", "title"),
                cards,
                self._options,
                row(self.unit, STRETCH),
                spacing=6,
            )
        )
        self._group.idToggled.connect(lambda: self._options.setCurrentIndex(self._group.checkedId()))
        self._group.idToggled.connect(lambda: self.set_tags(self._has_tags))
        self.cards[goal.name].setChecked(True)

    def set_tags(self, has_tags: bool) -> None:
        self._has_tags, kind = has_tags, list(GOALS.values())[self._group.checkedId()]
        offered, is_due = (_COUNTED, self.has_groups) if kind is Count else (_UNITS, has_tags)
        refill(
            self.unit, offered, asdict(self._before).get(UNIT_OPTION) if type(self._before) is kind else None
        )
        self.unit.setVisible(is_due and UNIT_OPTION in asdict(kind()))

    def set_classes(self, names: Sequence[str]) -> None:
        """No class is chosen for the person: a search for the wrong one would go unnoticed."""
        entries = [("Choose a class…", None), *((name, name) for name in names)]
        refill(self.wanted, entries, self.wanted.currentData() or self._wanted_before)

    def set_breakdowns(self, columns: Sequence[str]) -> None:
        before = [self._subsets_before] if self._subsets_before else []
        offered = [*before, *([name] for name in columns if [name] not in before)]
        entries = [("all items", None), *((f"each {' and '.join(by)}", by) for by in offered)]
        refill(self.subsets, entries)
        self.subsets.setCurrentIndex(len(before))

    def set_datasets(self, datasets: Sequence[Dataset], recipe: Recipe) -> None:
        has_texts = any(map(_has_texts, datasets))
        self.words.setVisible(has_texts or (datasets[0].has_images and recipe.reads_words(IMAGE)))
        hint = "Words that such texts may contain" if has_texts else "What such images show, in English"
        self.words.setPlaceholderText(f"{hint}, to start from (optional)")

    def goal(self) -> Goal:
        name = list(self.cards)[self._group.checkedId()]
        options = asdict(GOALS[name]())
        for option, box in self.percents[name].items():
            box.interpretText()
            options[option] = round(box.value() / 100, 6)
        if CLASS_OPTION in options:
            if self.wanted.currentData() is None:
                raise WorkbenchError("Choose the class to find.")
            options[CLASS_OPTION] = self.wanted.currentData()
        if not self.unit.isHidden():
            options[UNIT_OPTION] = self.unit.currentData()
        if SUBSETS_OPTION in options:
            options[SUBSETS_OPTION] = self.subsets.currentData()
        if WORDS_OPTION in options and not self.words.isHidden():
            options[WORDS_OPTION] = self.words.text().strip()
        return goal_named(name, options)


class GoalDialog(Dialog):
    def __init__(self, parent: QWidget, state: ProjectState, goal: Goal) -> None:
        super().__init__(parent, titled("Goal", state), "Set the goal")
        self.goal, self.chooser = goal, GoalChooser(goal)
        self.chooser.set_classes(state.classes.titles)
        self.chooser.has_groups = state.groups is not None
        self.chooser.set_tags(state.classes.takes_several)
        self.chooser.set_breakdowns(breakdowns(state))
        self.chooser.set_datasets(state.pool.datasets, state.spec.recipe)
        self.chooser.wanted.activated.connect(self.problem.clear)
        kept = "No label is lost: your blind answers count towards the new goal too, and you can change back."
        self.arrange(self.chooser, text(kept, "muted", wrap=True))
        self.setMinimumWidth(940)

    def carry_out(self) -> None:
        self.goal = self.chooser.goal()


def _card(title: str, sentence: str) -> QPushButton:
    card, words = button("", role="card"), text(sentence, "small", wrap=True)
    words.setAlignment(Qt.AlignmentFlag.AlignTop)
    card.setLayout(column(Line(title, "heading"), (words, 1), spacing=2, margin=8))
    having(card, checkable=True, accessibleName=title, accessibleDescription=sentence)
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    card.setFixedHeight(4 * card.fontMetrics().lineSpacing() + 18)
    return card


def _has_texts(dataset: Dataset) -> bool:
    if dataset.table is None:
        return dataset.has_text
    return any(column.role is Role.TEXT for column in dataset.table.columns)
