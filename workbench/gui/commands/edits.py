"""What the menus do to the goal, the questions, the classes and the settings."""

from functools import partial

from workbench.core.errors import WorkbenchError
from workbench.gui.common.dialog import ask_text, run_dialog
from workbench.gui.common.widgets import run_command
from workbench.gui.dialogs.classes import ClassesDialog
from workbench.gui.dialogs.goal import GoalDialog
from workbench.gui.dialogs.groups import GroupsDialog
from workbench.gui.dialogs.questions import QuestionsDialog
from workbench.gui.dialogs.reading_aids import ReadingAidsDialog
from workbench.gui.dialogs.settings import SettingsDialog
from workbench.gui.project_view import ProjectView
from workbench.items.groups import GroupRule
from workbench.session import grouping, judging
from workbench.storage.records import Event, Kind


def change_goal(view: ProjectView) -> None:
    dialog = GoalDialog(view, view.controller.state, view.controller.tracker.goal)
    if run_dialog(dialog):
        view.controller.set_goal(dialog.goal)


def edit_classes(view: ProjectView, adding: bool = False) -> None:
    tracker = view.controller.tracker
    has_statement = tracker.goal.has_statement and tracker.is_reached
    dialog = ClassesDialog(view, view.controller.session, has_statement)
    if adding:
        dialog.add.click()
    # A new class needs no second look, unless it puts a statement at risk.
    if (adding and dialog.caution.isHidden()) or run_dialog(dialog):
        session = view.controller.session
        if dialog.instructions != session.instructions:
            view.controller.edit(partial(session.set_facts, {"instructions": dialog.instructions}))
        view.controller.set_classes(dialog.classes)


def edit_questions(view: ProjectView) -> None:
    run_dialog(QuestionsDialog(view, view.project, partial(run_command, view)))


def add_class(view: ProjectView) -> None:
    edit_classes(view, adding=True)


def edit_reading_aids(view: ProjectView) -> None:
    session = view.controller.session
    if not (session.pool.shown_columns or session.pool.has_own_text):
        raise WorkbenchError("This project's items have neither texts nor columns.")
    dialog = ReadingAidsDialog(view, session)

    def save() -> None:
        judging.set_keywords(session, **dialog.keywords)
        judging.describe_columns(session, dialog.descriptions)

    if run_dialog(dialog):
        view.controller.edit(save)


def edit_settings(view: ProjectView) -> None:
    state = view.controller.session
    dialog = SettingsDialog(view, state.settings, bool(state.linked_pool and state.pool.worded))
    if run_dialog(dialog):
        view.controller.set_settings(dialog.settings())


def add_note(view: ProjectView) -> None:
    for tab in view.tabs.values():
        if tab.isVisible() and hasattr(tab, "inspector"):
            tab.inspector.note.setFocus()
            return
    view.show_tab("Label")
    session, row = view.controller.session, view.project.row
    if row is not None:
        before = session.state_at(row).notes.get(session.annotator, "")
        # What was noted before could give a blind query away, so it is added to unseen.
        unseen, shown = (before, "") if view.project.conceals_item else ("", before)
        note = ask_text(view, "Note", f"Your note on {session.pool.ids[row]}:", shown)
        if note is not None and note != shown:
            note = f"{unseen} {note}".strip()
            view.controller.apply([row], Event(kind=Kind.NOTE, note=note))


def group_items(view: ProjectView) -> None:
    def store(rule: GroupRule | None) -> None:
        view.controller.run_change("Grouping", lambda session, _: grouping.group_items(session, rule))
        view.notices.withdraw("groups")

    run_dialog(GroupsDialog(view, view.controller.state, store))
