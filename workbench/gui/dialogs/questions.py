"""Adding, editing and removing the questions that are asked about each item."""

from collections.abc import Callable

from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QLayout, QWidget

from workbench.core.errors import WorkbenchError, listing
from workbench.gui.common.dialog import Dialog, PlainDialog, run_dialog
from workbench.gui.common.layout import form, row
from workbench.gui.common.messages import attempt, choose
from workbench.gui.common.widgets import TextGrid, button, choices, refill, text, text_box, text_line
from workbench.gui.common.wording import typed_names
from workbench.gui.goal_views import title_of
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController
from workbench.log.questions import LISTS
from workbench.session import questions
from workbench.session.passes import stage_of
from workbench.storage.records import Form

_KINDS = {Form.CHOICE: "One class", Form.TAGS: "Any number of tags"}
_ABOUT = "They are asked in this order about each item. Each has its own model, plots and goal."


class QuestionsDialog(PlainDialog):
    """Each change is saved at once. `run` carries out a command for the chosen question."""

    def __init__(self, parent: QWidget, project: ProjectController, run: Callable[[str], object]) -> None:
        super().__init__(parent, "Questions", (900, 380))
        self._project = project
        self.table = TextGrid("Questions")
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.add = button("Add a question…", self._add, "primary")
        self.edit = button("Edit…", lambda: self._change(self._edit))
        self.classes = button("Classes…", lambda: self._change(lambda: run("Classes…")))
        self.goal = button("Goal…", lambda: self._change(lambda: run("Goal…")))
        self.remove = button("Remove…", lambda: self._change(self._remove))
        self.footer.insertLayout(0, row(self.add, self.edit, self.classes, self.goal, self.remove))
        self.arrange(text(_ABOUT, "muted", wrap=True), (self.table, 1))
        self.table.itemSelectionChanged.connect(lambda: self.remove.setEnabled(self.table.currentRow() > 0))
        self.table.doubleClicked.connect(self.edit.click)
        self._list(project.controllers.index(project.chosen))

    def _list(self, selected: int) -> None:
        rows = [_described(each) for each in self._project.controllers]
        self.table.fill(["Question", "Takes", "Asked", "Goal", "Classes"], rows)
        self.table.selectRow(min(selected, len(rows) - 1))

    def _change(self, change: Callable[[], object]) -> None:
        project, selected = self._project, max(self.table.currentRow(), 0)
        project.choose(project.controllers[selected])
        attempt(self, change)
        self._list(selected)

    def _add(self) -> None:
        if run_dialog(QuestionDialog(self, self._project, None)):
            self._list(len(self._project.controllers))

    def _edit(self) -> None:
        run_dialog(QuestionDialog(self, self._project, self._project.chosen))

    def _remove(self) -> None:
        chosen = self._project.chosen
        words = (
            f"“{chosen.state.question.name}” will no longer be asked or exported. Its answers stay in the "
            "project, and come back if you add a question of that name again."
        )
        if choose(self, "Remove the question", words, ["Remove it"], wary=True) == 0:
            chosen.run_change("Saving", lambda session, _: questions.remove_question(session))


def _described(controller: Controller) -> list[str]:
    state = controller.state
    when = ", ".join(["later stage"] * stage_of(state) + ([state.condition_words] if state.leader else []))
    goal, names = title_of(controller.tracker.goal), listing(state.classes.names, 8)
    return [state.question.name, _KINDS[state.question.kind], when or "always", goal, names]


class QuestionDialog(Dialog):
    def __init__(self, parent: QWidget, project: ProjectController, edited: Controller | None) -> None:
        """For a new question, unless one is `edited`. Its kind is then fixed."""
        super().__init__(
            parent, "Edit the question" if edited else "Add a question", "Save" if edited else "Add"
        )
        self._project, self._edited = project, edited
        state = edited.state if edited else None
        record = state.question if state else None
        self.name = text_line(
            "Name", record.name if record else "", placeholderText="Such as tone, or reason"
        )
        self.kind = choices("Takes", [(words, kind.value) for kind, words in _KINDS.items()])
        self.classes = text_box("Classes", placeholderText="One on each line, or with commas between them")
        hint = "The question in full, and how to decide. Shown while you answer it."
        self.guideline = text_box("Guideline", record.guideline if record else "", placeholderText=hint)
        earlier = project.controllers[: project.controllers.index(edited)] if edited else project.controllers
        self._leaders = {each.state.question.name: each.state.classes for each in earlier}
        entries = [
            ("About every item", None),
            *((f"Only if the answer to “{n}” is", n) for n in self._leaders),
        ]
        self.leader = choices("Follow-up of", entries, state and state.leader and state.leader.question.name)
        self.answer = choices("The answer after which it is asked", visible=False)
        self.later = QCheckBox("In a later stage, such as reading the full texts")
        self.later.setChecked(bool(record and record.is_later_stage))
        fields: dict[str, QWidget | QLayout] = {"Name": self.name}
        fields |= {} if edited else {"Takes": self.kind, "Classes": self.classes}
        fields |= {"Guideline": self.guideline}
        if earlier:
            fields |= {"Asked": row((self.leader, 1), (self.answer, 1)), "": self.later}
        self.arrange(form(fields))
        self.resize(640, 280 if edited else 440)
        self.leader.currentIndexChanged.connect(self._list_answers)
        self._list_answers()
        if state and state.leader:
            self.answer.setCurrentIndex(max(self.answer.findData(state.condition_name), 0))

    def carry_out(self) -> None:
        name = self.name.text()
        guideline = self.guideline.toPlainText().strip()
        is_later = self.later.isChecked()
        when = (leader, self.answer.currentData()) if (leader := self.leader.currentData()) else None
        if when and when[1] is None:
            raise WorkbenchError("Choose the answer after which it is asked.")
        if self._edited:
            self._edited.run_change(
                "Saving", lambda s, _: questions.revise(s, name, guideline, is_later, when)
            )
            return
        if len(names := typed_names(self.classes.toPlainText())) < 2:
            raise WorkbenchError("Type at least two classes, one on each line.")
        classes = LISTS[Form(self.kind.currentData())].named(names)
        self._project.first.run_change(
            "Saving", lambda s, _: questions.add_question(s, name, classes, when, guideline, is_later)
        )

    def _list_answers(self) -> None:
        classes = self._leaders.get(self.leader.currentData())
        refill(
            self.answer, [("Choose…", None), *((name, name) for name in (classes.titles if classes else ()))]
        )
        self.answer.setVisible(classes is not None)
