"""The line below a project's tabs: the strategy, the progress and who is labeling."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QWidget

from workbench.core.settings import STRATEGIES
from workbench.gui.common.layout import row
from workbench.gui.common.task import ProgressView
from workbench.gui.common.widgets import (
    NO_FOCUS,
    Line,
    command_button,
    having,
    hide_if,
    refill,
    text,
    tool_button,
)
from workbench.gui.common.wording import caption, shortened
from workbench.gui.question_boxes import AskedBox
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController


class StrategyBox(QComboBox):
    """Shows the project's strategy, and changes it."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        having(self, "flat", accessibleName="Strategy", focusPolicy=NO_FOCUS)
        refill(self, [(title, name) for name, title in STRATEGIES.items()])
        self._controller = controller
        self.currentIndexChanged.connect(self._change)
        controller.settings_changed.connect(self._show)

    def _show(self) -> None:
        self.setCurrentIndex(self.findData(self._controller.state.settings.strategy))

    def _change(self) -> None:
        settings = self._controller.state.settings
        if self.currentData() != settings.strategy:
            self._controller.set_settings(replace(settings, strategy=self.currentData()))
            self._show()


class StatusLine(QWidget):
    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        self._project, self._is_paused, self._is_saved = project, False, True
        self._extractor = project.first.modeling
        self.strategy, self.asked = StrategyBox(project.first), AskedBox(project)
        self.words, self.extraction = Line(role="muted"), ProgressView()
        self.extraction.setFixedWidth(380)
        self.extraction.words.setProperty("role", "small")
        self.pause = tool_button("Cancel", self._toggle_extraction, "flat", "What is done so far is kept")
        hint = "The name that answers are recorded under"
        self.annotator = command_button("", "Who is labeling…", "flat", hint)
        self.annotator.setAccessibleName("Who is labeling")
        hide_if(project.is_demo, self.annotator)
        parts = (self.strategy, self.asked, (self.words, 1), self.extraction, self.pause, self.annotator)
        self.setLayout(row(text("Strategy", "muted"), *parts))
        self.setFixedHeight(self.annotator.sizeHint().height() + 2)
        self._report_extraction(False)

        project.changed.connect(self._saved)
        project.refused.connect(self._not_saved)
        project.added.connect(self._follow)
        project.chose.connect(self._refresh)
        self._extractor.extracting.connect(self._extracting)
        self._follow(project.first)

    def _follow(self, controller: Controller) -> None:
        controller.modeling.state_changed.connect(self._refresh)
        controller.tracker.changed.connect(self._refresh)

    def _saved(self) -> None:
        self._is_saved = True
        self._refresh()

    def _not_saved(self) -> None:
        self._is_saved = False
        self._refresh()

    def _refresh(self) -> None:
        controller = self._project.chosen
        modeling, state = controller.modeling, controller.state
        if controller.is_suspended or state.linked_pool is None:
            return
        if modeling.broken:
            words = "the model could not be updated"
        elif modeling.features is None:
            words = "preparing the items" if modeling.is_extracting else "no model"
        elif modeling.is_current and modeling.plots_lag:
            words = "updating the plots"
        else:
            words = "model up to date" if modeling.is_current else "updating the model"
            if modeling.model and modeling.model.has_guesses and not state.labeled_count():
                words = (
                    f"the model guesses from {'the suggestions' if state.suggestions else 'your class names'}"
                )
        saved = "demo: nothing is saved" if controller.is_demo else "saved" if self._is_saved else "NOT SAVED"
        count = state.labeled_count(in_batch=True)
        aside = (
            f" ({gone:,} more whose items are not in the data)"
            if (gone := len(state.log.labeled) - state.labeled_count())
            else ""
        )
        own = controller.tracker.report.progress if controller.tracker.report else None
        share = f"Your share: {own.answered:,} of {own.assigned:,} · " if own else ""
        name = f"{state.question.name}: " * (len(self._project.controllers) > 1)
        self.words.setText(f"{name}{share}{count:,} of {state.size:,} labeled{aside} · {saved} · {words}")
        self.annotator.setText(caption(f"Labeling as {shortened(state.annotator, 24)}"))
        if not modeling.is_extracting:
            self._report_extraction(False)

    def _extracting(self, task: str, done: int, total: int) -> None:
        self.extraction.report(task, done, total)
        self._is_paused = False
        self._report_extraction(self._extractor.is_extracting)

    def _report_extraction(self, is_running: bool) -> None:
        self.extraction.setVisible(is_running)
        self.pause.setVisible(is_running or self._is_paused)
        self.pause.setText("Prepare the remaining items" if self._is_paused else "Cancel")

    def _toggle_extraction(self) -> None:
        self._is_paused = not self._is_paused
        if self._is_paused:
            self._extractor.stop_extracting()
        else:
            self._extractor.resume()
        self._report_extraction(not self._is_paused)
