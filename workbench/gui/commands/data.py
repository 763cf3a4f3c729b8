"""What the menus do with a project's data: adding, finding and reading it again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.results import DataChanges
from workbench.data.tables.ambiguities import UnclearData
from workbench.gui.common.dialog import run_dialog
from workbench.gui.common.messages import TABLES, choose, pick_file, pick_folder
from workbench.gui.common.task import run_task, with_models
from workbench.gui.dialogs.ambiguities import asking
from workbench.gui.dialogs.duplicates import DuplicatesDialog
from workbench.gui.dialogs.export import ExportDialog
from workbench.gui.dialogs.features import ColumnsDialog, FeaturesDialog
from workbench.gui.dialogs.held_labels import HeldLabelsDialog
from workbench.gui.dialogs.sources import ProjectSourcesDialog, answering, pick_sources
from workbench.gui.project_view import ProjectView
from workbench.project.state import ProjectState
from workbench.session import adding, duplicates, held_labels, linking, previews
from workbench.session.session import Session


def pick_data(parent: QWidget, state: ProjectState, title: str) -> Path | None:
    """Of the kind that the project was made from."""
    return pick_folder(parent, title) if state.spec.kind.is_folder else pick_file(parent, title, TABLES)


def add_data(view: ProjectView) -> None:
    if paths := pick_sources(view, view.controller.state.spec.kind.is_folder):
        edit_sources(view, paths)


def edit_sources(view: ProjectView, paths: Sequence[Path] = ()) -> None:
    state = view.controller.state.frozen()
    is_stated = run_task(view, "Reading", lambda _: adding.is_stated(state, ever=True))
    preview = partial(previews.of_project, state.pool)
    dialog = ProjectSourcesDialog(view, state, {path: {} for path in paths}, preview, is_stated)
    if not run_dialog(dialog):
        return
    additions, batch, is_new = dialog.additions, dialog.batch.currentData(), dialog.new_batch.isChecked()
    if additions:
        add = partial(adding.add_data, new_batch=is_new)
        answering(view, additions, lambda: _change_data(view, "Adding the data", add, [*additions.items()]))
    elif batch != state.batch:
        view.controller.run_change("Changing the batch", lambda session, _: session.set_batch(batch))


def undo_add(view: ProjectView) -> None:
    names = listing([path.name for path in adding.last_added(view.controller.state.spec)])
    words = f"The items that came with {names} will leave the project. Any labels on them are kept aside."
    if choose(view, "Take back added data", words, ["Take them back"]) == 0:
        _change_data(view, "Reading the data", adding.undo_add)


def read_again(view: ProjectView) -> None:
    def read(unclear: UnclearData | None, choices: linking.Choices) -> None:
        if unclear:
            _change_data(view, "Reading the data", partial(linking.relink, choices=choices), unclear.path)
        else:
            _change_data(view, "Reading the data", linking.refresh)

    asking(view, read)


def keep_all_rows(view: ProjectView) -> None:
    words = "Rows that look like units, notes or totals will be items too. Labels stay as they are."
    if choose(view, "Keep all rows", words, ["Keep all rows"]) == 0:
        _change_data(view, "Reading the data", linking.keep_all_rows)


def find_data(view: ProjectView) -> None:
    if path := pick_data(view, view.controller.state, "Where is the data now?"):

        def read(unclear: UnclearData | None, choices: linking.Choices) -> None:
            data = unclear.path if unclear else path
            _change_data(view, f"Reading {data.name}", partial(linking.relink, choices=choices), data)

        asking(view, read)


def settle_duplicates(view: ProjectView) -> None:
    controller, review = view.controller, view.tabs.get("Review")
    selected = review.items.selected_rows() if review and review.isVisible() else ()
    picked = list(map(int, selected)) if len(selected) == 2 else []
    if controller.session.joins.searched is None and not (picked or controller.session.works.records):
        words = (
            "References that are one work will be joined, so that each work is asked about and counted once. "
            "If any are found, a statement that has been made is withdrawn. Every join can be undone."
        )
        if choose(view, "Look for duplicates?", words, ["Look for duplicates"]) != 0:
            return
        controller.run_change("Looking for duplicates", duplicates.find)
    with view.project.paused():
        run_dialog(DuplicatesDialog(view, controller.session, picked))


def settle_held_labels(view: ProjectView) -> None:
    if not (
        held := view.controller.run_change("Comparing", lambda session, _: held_labels.held_labels(session))
    ):
        raise WorkbenchError(
            "No labels are held aside. That happens only when a labeled item changes in the data."
        )
    dialog = HeldLabelsDialog(view, held, view.controller.state.pool)
    run_dialog(dialog)
    if decisions := dialog.decisions:
        view.controller.run_change("Saving", lambda session, _: held_labels.settle(session, decisions))
        kept = sum(decisions.values())
        words = f"Answers restored: {kept:,}. Kept aside, as their items are gone: {len(decisions) - kept:,}."
        view.notices.post("result", words)


def settle_missing_data(parent: QWidget, session: Session) -> bool:
    """Ask where the data is until it is found. False if the person gives up."""
    problem = session.data_problem
    if session.unclear_path:  # the data is there, but has been edited so that it must be asked about
        with suppress(WorkbenchError):
            asking(parent, partial(_relink, parent, session, session.unclear_path))
    while session.data_problem:
        choice = choose(parent, "Where is the data?", str(problem), ["Find the data…", "Export the labels…"])
        try:
            if choice is None:
                return False
            if choice == 1:
                run_dialog(ExportDialog(parent, session, None))
            elif path := pick_data(parent, session, "Where is the data now?"):
                asking(parent, partial(_relink, parent, session, path))
        except Cancelled:
            pass
        except WorkbenchError as error:
            problem = str(error)
    return True


def _relink(
    parent: QWidget, session: Session, path: Path, unclear: UnclearData | None, choices: linking.Choices
) -> None:
    path = unclear.path if unclear else path
    run_task(parent, f"Reading {path.name}", partial(linking.relink, session, path, choices=choices))


def _change_data(view: ProjectView, title: str, change: Callable[..., DataChanges], *given: object) -> None:
    """The view tells of changes by itself, so only their absence is told here."""
    if not (changes := view.controller.run_change(title, change, *given)):
        view.notices.post("changes", str(changes))


def change_features(view: ProjectView) -> None:
    session = view.controller.session
    dialog = FeaturesDialog(view, session.pool.datasets[0], session.spec.recipe.nearest_usable())
    if run_dialog(dialog):
        recipe = with_models(view, session.pool.datasets, dialog.chooser.recipe())
        view.controller.run_change("Changing the features", linking.use_features, recipe)


def change_columns(view: ProjectView) -> None:
    session = view.controller.session
    if session.pool.table is None:
        raise WorkbenchError(f"This project is {session.pool.kind.description}, which has no columns.")
    dialog = ColumnsDialog(view, session.pool.table, session.spec)
    if run_dialog(dialog) and (spec := dialog.spec()) != session.spec:
        view.controller.run_change("Reading the data", linking.respecify, spec)
