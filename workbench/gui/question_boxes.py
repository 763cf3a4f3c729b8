"""The lists that choose the question to show, and the questions to ask."""

from PySide6.QtWidgets import QComboBox

from workbench.gui.common.widgets import NO_FOCUS, having, narrowable, refill
from workbench.gui.common.wording import tip
from workbench.gui.session.project_controller import ProjectController

_FIRST_STAGE, _LATER_STAGE = -1, -2  # beside the questions' places


class _QuestionsBox(QComboBox):
    """It is in sight only in a project with several questions."""

    def __init__(self, project: ProjectController, name: str, hint: str) -> None:
        super().__init__()
        having(self, "flat", accessibleName=name, toolTip=tip(hint), focusPolicy=NO_FOCUS, visible=False)
        narrowable(self).setMinimumContentsLength(14)
        self._project = project
        project.chose.connect(self._show)
        self.activated.connect(self.take)

    def entries(self) -> tuple[list[tuple[str, int]], int]:
        """And the present one."""
        raise NotImplementedError

    def take(self) -> None:
        raise NotImplementedError

    def _show(self) -> None:
        refill(self, *self.entries())
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        self.setVisible(len(self._project.controllers) > 1)

    def _names(self, words: str) -> list[tuple[str, int]]:
        return [(words.format(e.state.question.name), at) for at, e in enumerate(self._project.controllers)]


class ChosenBox(_QuestionsBox):
    def __init__(self, project: ProjectController) -> None:
        super().__init__(
            project, "Question", "The question that the plots, the goal and the other tabs are about"
        )

    def entries(self) -> tuple[list[tuple[str, int]], int]:
        return self._names("Show “{}”"), self._project.controllers.index(self._project.chosen)

    def take(self) -> None:
        self._project.choose(self._project.controllers[self.currentData()])


class AskedBox(_QuestionsBox):
    def __init__(self, project: ProjectController) -> None:
        super().__init__(project, "Questions to ask", "The questions that you are asked about each item")

    def entries(self) -> tuple[list[tuple[str, int]], int]:
        project, stages = self._project, [("Ask all questions", _FIRST_STAGE)]
        if project.stage(True):
            stages = [("Ask the first stage", _FIRST_STAGE), ("Ask the later stage", _LATER_STAGE)]
        stage = _LATER_STAGE if project.is_later_stage else _FIRST_STAGE
        present = project.controllers.index(project.chosen) if project.is_alone else stage
        return [*stages, *self._names("Ask only “{}”")], present

    def take(self) -> None:
        project, place = self._project, self.currentData()
        project.work_on(project.controllers[place] if place >= 0 else None, place == _LATER_STAGE)
