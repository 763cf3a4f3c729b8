"""Saying which items belong together."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import STRETCH, row
from workbench.gui.common.widgets import choices, having, text
from workbench.items.context import TAKEN
from workbench.items.groups import SUBFOLDER, USUAL_GAP, GroupRule, Groups
from workbench.project.state import ProjectState

_ABOUT = (
    "Such as the photos of a burst, or one patient's images. You see the group with each item, and one "
    "answer covers it. Your labels stay as they are."
)


class GroupsDialog(Dialog):
    def __init__(
        self, parent: QWidget, state: ProjectState, store: Callable[[GroupRule | None], None]
    ) -> None:
        super().__init__(parent, "Group the items", "Save")
        self._pool, self._store, pool = state.pool, store, state.pool
        has_times = pool.context.times is not None
        before = state.group_rule or GroupRule(within_seconds=USUAL_GAP if has_times else None)
        own = (name for name in pool.identity_columns if state.spec.roles[name] is not Role.IMAGE)
        added = (name for name in pool.context.columns if name != TAKEN)
        names = dict.fromkeys([*before.by, *[SUBFOLDER] * pool.kind.is_folder, *own, *added])
        self.by, self.and_by = (
            choices(title, [(none, None), *((name, name) for name in names)], current)
            for title, none, current in zip(
                ("The column", "A second column"),
                ("(no column)",) * 2,
                (*before.by, None, None),
                strict=False,
            )
        )
        self._further = before.by[2:]  # a program may have named more columns than there are lists
        self.by_time = having(QCheckBox("Taken in one place, at most"), enabled=has_times)
        self.by_time.setChecked(before.within_seconds is not None)
        self.seconds = having(
            QSpinBox(), maximum=10**6, suffix=" seconds", accessibleName="The gap", enabled=has_times
        )
        self.seconds.setValue(USUAL_GAP if before.within_seconds is None else round(before.within_seconds))
        self.outcome = text(role="muted", wrap=True)
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.arrange(
            text("Which items belong together?", "title"),
            text(_ABOUT, "muted", wrap=True),
            row(self.by_time, self.seconds, having(text("after the one before"), enabled=has_times), STRETCH),
            row(text("With the same"), (self.by, 1), text("and"), (self.and_by, 1)),
            self.outcome,
        )
        self.setMinimumWidth(560)
        for signal in (
            self.by.currentIndexChanged,
            self.and_by.currentIndexChanged,
            self.by_time.toggled,
            self.seconds.valueChanged,
        ):
            signal.connect(self._describe)
        self._describe()

    def carry_out(self) -> None:
        self.seconds.interpretText()
        self._store(self._rule())

    def _rule(self) -> GroupRule | None:
        chosen = self.by.currentData(), self.and_by.currentData()
        by = tuple(dict.fromkeys(filter(None, (*chosen, *self._further * all(chosen)))))
        gap = self.seconds.value() if self.by_time.isChecked() else None
        return GroupRule(by, gap) if by or gap is not None else None

    def _describe(self) -> None:
        try:
            words = Groups(rule, self._pool).summary if (rule := self._rule()) else "Each item is on its own."
        except WorkbenchError as error:
            words = str(error)
        self.outcome.setText(words)
