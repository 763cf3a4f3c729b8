"""Where a pass over an item stands."""

from dataclasses import dataclass

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.gui.common.painting import write
from workbench.gui.common.theme import colours, smaller
from workbench.gui.common.widgets import ANY_WIDTH, having
from workbench.gui.common.wording import tip
from workbench.gui.item.answer_words import answer_words
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController

_NARROWEST, _WIDEST, _GAP = 96, 190, 4  # pixels


@dataclass(frozen=True)
class PassStep:
    name: str
    words: str
    is_asked: bool = False
    is_answered: bool = False


class PassSteps(QWidget):
    """Only this pass's answers are told, since any other label may have to stay out of sight."""

    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        having(self, accessibleName="The questions about this item", sizePolicy=ANY_WIDTH, visible=False)
        self.setFixedHeight(2 * self.fontMetrics().height() + 8)
        self._project = project
        self.steps: list[PassStep] = []
        for signal in (project.asked, project.changed, project.chose):
            signal.connect(self._show)

    def _show(self) -> None:
        project = self._project
        self.setVisible(
            len(project.controllers) > 1 and (len(project.in_passes) > 1 or len(project.left) > 1)
        )
        if not self.isHidden() and not project.is_suspended:
            self.steps = [step for each in project.controllers if (step := self._step_of(each))]
            told = "\n".join(f"{step.name}: {step.words}" for step in self.steps)
            having(self, accessibleDescription=told, toolTip=tip(told)).update()

    def _step_of(self, controller: Controller) -> PassStep | None:
        project, state = self._project, controller.session
        name, row = state.question.name, project.row
        if controller is project.asking and row is not None:
            return PassStep(name, "Now", is_asked=True)
        if controller in project.left:  # a follow-up would give away the answer that is still to come
            return (
                None
                if any(each.session is state.leader for each in project.left)
                else PassStep(name, "To come")
            )
        if said := controller.just_said:
            return PassStep(name, answer_words(state.classes, said), is_answered=True)
        is_usual = row is not None and controller in project.in_passes and state.leader is None
        return PassStep(name, "Not needed") if is_usual else None

    def paintEvent(self, event: QPaintEvent) -> None:
        """Where not all fit, those around the one that is asked."""
        palette, room = colours(), max(self.width() // _NARROWEST, 1)
        at = next((place for place, step in enumerate(self.steps) if step.is_asked), 0)
        first = max(min(at - room // 2, len(self.steps) - room), 0)
        shown = self.steps[first : first + room]
        width = min((self.width() + _GAP) // max(len(shown), 1), _WIDEST)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, step in enumerate(shown):
                box = QRect(place * width + 1, 1, width - _GAP - 2, self.height() - 2)
                painter.setPen(QColor(palette.accent) if step.is_asked else Qt.PenStyle.NoPen)
                painter.setBrush(QColor(palette.accent_soft if step.is_asked else palette.window))
                painter.drawRoundedRect(box, 6, 6)
                line = QRect(box.left() + 8, box.top() + 3, box.width() - 12, box.height() // 2 - 2)
                painter.setFont(self.font())
                mark = "✓" if step.is_answered else first + place + 1
                write(painter, line, f"{mark}  {step.name}", palette.text if step.is_asked else palette.muted)
                painter.setFont(smaller(self.font()))
                ink = palette.text if step.is_answered else palette.muted
                write(painter, line.translated(0, line.height()), step.words, ink)
