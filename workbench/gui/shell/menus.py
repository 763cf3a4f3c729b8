"""Every command, declared once for its menu entry and its key, and Help > Keys."""

from collections.abc import Callable
from enum import Enum, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QFormLayout, QMainWindow, QMenu, QTabWidget, QWidget

from workbench.gui.common.application import TABS, log_file
from workbench.gui.common.dialog import PlainDialog, run_dialog, show_problem_report
from workbench.gui.common.layout import STRETCH, column, holding
from workbench.gui.common.messages import attempt
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import theme
from workbench.gui.common.widgets import text
from workbench.gui.common.wording import bound_keys, shown_keys
from workbench.gui.shell.about import AboutDialog
from workbench.gui.shell.manual import show_manual
from workbench.gui.shell.opening import Opening

if TYPE_CHECKING:
    from workbench.gui.project_view import ProjectView

# These go to the application's menu on a Mac. Unless told, Qt would also take "Settings…" out of Model.
_MAC_ROLES = {"About": QAction.MenuRole.AboutRole, "Quit": QAction.MenuRole.QuitRole}


class Needs(Enum):
    NOTHING = auto()
    PROJECT_OR_DEMO = auto()
    PROJECT = auto()  # a demo's answers must not reach a file


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        opening: Opening,
        close_project: Callable[[], None],
        demo_commands: list[tuple[str, Callable[[], None], str]],
    ) -> None:
        self._window = window
        self._view: ProjectView | None = None
        self.actions: dict[str, QAction] = {}
        self._needs: dict[QAction, Needs] = {}
        bar = window.menuBar()

        menu = bar.addMenu("&File")
        self._add(menu, "Open a table or project…", opening.choose_file, "Ctrl+O")
        self._add(menu, "Open a folder of images or texts…", opening.choose_folder, "Ctrl+Shift+O")
        menu.addSeparator()
        self._command(menu, "Import labels…", "imports:import_labels", "Ctrl+I")
        self._command(menu, "Vouch for imported labels…", "imports:vouch_for_imports")
        self._command(menu, "Import suggestions…", "imports:import_suggestions")
        self._command(menu, "Import a codebook…", "imports:import_codebook")
        self._command(menu, "Add more data…", "data:add_data")
        self._command(menu, "Sources and batches…", "data:edit_sources")
        self._command(menu, "Take back added data…", "data:undo_add")
        self._command(menu, "Read the data again", "data:read_again", "F5")
        self._command(menu, "Bring back rows that were left out…", "data:keep_all_rows")
        self._command(menu, "Find moved data…", "data:find_data")
        self._command(menu, "Duplicates…", "data:settle_duplicates")
        self._command(menu, "Labels held aside…", "data:settle_held_labels")
        menu.addSeparator()
        self._command(menu, "Split the work…", "team:split_work")
        self._command(menu, "Collect the team's answers", "team:collect")
        self._command(menu, "Save a copy for a colleague…", "team:save_copy")
        self._command(menu, "Merge colleagues' projects…", "team:merge")
        self._command(menu, "Export…", "exports:export", "Ctrl+E")
        self._command(menu, "Export the goal's result…", "exports:export_result")
        self._command(menu, "Export the counts…", "exports:export_counts")
        self._command(menu, "Export the card…", "exports:export_card")
        self._command(menu, "Export the codebook…", "exports:export_codebook")
        menu.addSeparator()
        self._add(menu, "Close the project", close_project, "Ctrl+W", Needs.PROJECT_OR_DEMO)
        self._add(menu, "Quit", window.close, "Ctrl+Q")

        menu = bar.addMenu("&Edit")
        self._in_project(menu, "Undo", lambda view: view.take_back(), "Ctrl+Z")
        redo = self._in_project(menu, "Redo", lambda view: view.project.redo())
        redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        self._command(menu, "Add a note to this item…", "edits:add_note", "Ctrl+N")
        self._in_project(menu, "Ask about the skipped items", lambda view: view.project.restore_skipped())
        menu.addSeparator()
        self._command(menu, "Goal…", "edits:change_goal", "Ctrl+G", Needs.PROJECT_OR_DEMO)
        self._command(menu, "Classes…", "edits:edit_classes", "Ctrl+K")
        self._command(menu, "Add a class…", "edits:add_class")
        self._command(menu, "Questions…", "edits:edit_questions")
        self._command(menu, "Group the items…", "edits:group_items")
        self._command(menu, "Keywords and column descriptions…", "edits:edit_reading_aids")
        self._command(menu, "Who is labeling…", "team:name_annotator")

        self._fill_view_menu(bar.addMenu("&View"))

        menu = bar.addMenu("&Model")
        self._command(menu, "Settings…", "edits:edit_settings", "Ctrl+,", Needs.PROJECT_OR_DEMO)
        self._command(menu, "Features…", "data:change_features")
        self._command(menu, "Columns…", "data:change_columns")
        self._command(menu, "Compare with the suggestions…", "imports:compare_suggestions")
        self._command(menu, "Apply the model to other data…", "exports:predict")
        self._command(menu, "Export the model…", "exports:export_model")
        menu.addSeparator()
        for title, act, key in demo_commands:
            self._add(menu, title, act, key, Needs.PROJECT_OR_DEMO)

        menu = bar.addMenu("&Help")
        self._add(menu, "Manual", lambda: show_manual(window), "Shift+F1")
        self._add(menu, "Keys", self._show_keys, "F1")
        self._add(menu, "Problem report…", lambda: show_problem_report(window))
        self._add(menu, "Show the log file", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log_file())))
        self._add(menu, "About", lambda: run_dialog(AboutDialog(window)))
        self.set_view(None)

    def set_view(self, view: "ProjectView | None") -> None:
        self._view = view
        for action, needs in self._needs.items():
            in_reach = view is not None and (needs is Needs.PROJECT_OR_DEMO or not view.controller.is_demo)
            action.setEnabled(needs is Needs.NOTHING or in_reach)
        self.show_guess()
        self._plots.setChecked(view.label.shows_plots if view else Preferences().show_plots)

    def run(self, title: str) -> None:
        self.actions[title].trigger()

    def _fill_view_menu(self, menu: QMenu) -> None:
        for number, title in enumerate(TABS, 1):
            self._in_project(menu, title, lambda view, tab=title: view.show_tab(tab), f"Ctrl+{number}")  # type: ignore[misc]
        self._in_project(menu, "Pages", lambda view: view.show_tab("Pages"), "Ctrl+B", Needs.PROJECT)
        self._in_project(menu, "The next question", lambda view: view.project.choose_next(), "Ctrl+J")
        self._in_project(menu, "Items unlike anything labeled", lambda view: view.review("unfamiliar", -1))
        menu.addSeparator()
        self._guess = self._add(menu, "Show the model's guess before I answer", self._toggle_guess)
        self._guess.setCheckable(True)
        self._plots = self._in_project(menu, "Show the plots", self._toggle_plots, "Ctrl+P")
        self._plots.setCheckable(True)
        self._in_project(menu, "Enlarge the plots", _enlarge_plots, "Ctrl+Shift+P")
        menu.addSeparator()
        group = QActionGroup(menu)
        for choice, title in (("system", "Follow the system's theme"), ("light", "Light"), ("dark", "Dark")):
            action = group.addAction(self._add(menu, title, lambda choice=choice: _set_theme(choice)))  # type: ignore[misc]
            action.setCheckable(True)
            action.setChecked(choice == Preferences().theme)

    def _show_keys(self) -> None:
        tab = self._view.tab if self._view else ""
        show_keys(self._window, "Demo" if tab == "Lecture" else tab)

    def _toggle_plots(self, view: "ProjectView") -> None:
        view.label.show_plots(self._plots.isChecked())
        if not view.controller.is_demo:
            Preferences().show_plots = self._plots.isChecked()

    def _toggle_guess(self) -> None:
        if self._view is not None:
            self._view.label.want_guess(self._guess.isChecked())
            self.show_guess()
        else:
            Preferences().show_guess = self._guess.isChecked()

    def show_guess(self) -> None:
        self._guess.setChecked(self._view.label.shows_guess if self._view else Preferences().show_guess)

    def _add(
        self, menu: QMenu, title: str, act: Callable[[], object], key: str = "", needs: Needs = Needs.NOTHING
    ) -> QAction:
        action = self.actions[title] = menu.addAction(title)
        action.setObjectName(title)  # for `run_command`
        action.setShortcut(QKeySequence(bound_keys(key)))
        action.setMenuRole(_MAC_ROLES.get(title, QAction.MenuRole.NoRole))
        action.setAutoRepeat(False)
        action.triggered.connect(lambda: attempt(self._window, act))
        self._needs[action] = needs
        return action

    def _in_project(
        self,
        menu: QMenu,
        title: str,
        act: Callable[["ProjectView"], object],
        key: str = "",
        needs: Needs = Needs.PROJECT_OR_DEMO,
    ) -> QAction:
        return self._add(menu, title, lambda: (view := self._view) and act(view), key, needs)

    def _command(
        self, menu: QMenu, title: str, name: str, key: str = "", needs: Needs = Needs.PROJECT
    ) -> None:
        """A function in `gui.commands`, loaded on first use to keep it off the way to the welcome screen."""

        def act(view: "ProjectView") -> None:
            resolve_name(f"workbench.gui.commands.{name}")(view)

        self._in_project(menu, title, act, key, needs)


def _enlarge_plots(view: "ProjectView") -> None:
    view.show_tab("Label")
    view.label.dashboard.set_large(not view.label.dashboard.is_large)


def _set_theme(choice: str) -> None:
    Preferences().theme = choice
    theme().apply(choice)


_KEYS = {
    "Label": {
        "1 to 9, 0": "Pick a class; with “Save at once”, save it too",
        "/": "Find a class by typing part of its name",
        "Q W E R T": "Save as 50, 65, 80, 90 or 100% sure",
        "← →, Home, End": "Move the slider by 5 points, or to its ends",
        "P": "Type the probability as a number",
        "Enter, Esc": "Save, or start the answer again",
        "A, then a number": "Name a runner-up class",
        "N": "With tags: none of these. There, Q to T do not save; Enter does",
        "S": "Skip: leave the item for later",
        "X": "Unusable: the item cannot be labeled",
        "J, K, O": "Step through the item's group; answer only for the one on show",
        "G, H": "The guide to the classes, and hints for this item",
        "↑ ↓, PgUp, PgDn": "Scroll a long text or row",
        "C, Z": "Show each channel alone in turn; show an object's surroundings",
        ", and . and M": "Step through a stack; show all its planes at once",
        "Ctrl+N": "Add a note",
        "Ctrl+P, Ctrl+Shift+P": "Fold the plots away or show them; enlarge them",
    },
    "Pages": {
        "← → ↑ ↓, Home, End": "Point at an item; ← → scroll a wide table",
        "Space, Ctrl+A": "Pick out that item, or all of them",
        "1 to 9, 0, /": "Give a class to the items picked out, or the one pointed at;\n"
        "with neither, to the whole page",
        "X": "Mark those items unusable",
        "Q W E R T": "Confirm the page as 50, 65, 80, 90 or 100% sure",
        "Enter": "Confirm it, as sure as the slider says",
        "Esc": "Start the page again",
        "S": "Skip the page",
    },
    "Review": {
        "Ctrl+F": "Search",
        "↑ ↓": "Go to another item; with Shift, select several",
        "Ctrl+A": "Select all that is listed",
        "Digits, Q W E R T, S, X": "Answer for the selected items, as under Label",
    },
    "Map": {
        "Shift and drag": "Draw a lasso",
        "Digits, Q W E R T, S, X": "Answer for the item that you clicked, as under Label",
    },
    "Team": {
        "↑ ↓": "Go to another disagreement",
        "Digits, Q W E R T": "Rule on it",
    },
    "Demo": {
        "Ctrl+D": "Start or leave the demo",
        "Space, N": "Play or pause, and one step",
        "F11, Esc": "Present on the whole screen, and stop",
    },
    "Anywhere": {
        "Ctrl+Z": "Undo",
        "Ctrl+Y, Ctrl+Shift+Z": "Redo",
        **{f"Ctrl+{number}": f"The {title} tab" for number, title in enumerate(TABS, 1)},
        "Ctrl+B, Ctrl+J": "The Pages tab; the next question's plots and tabs",
        "Ctrl+G, Ctrl+K, Ctrl+,": "The goal, the classes, the settings",
        "Ctrl+I, Ctrl+E": "Import labels, export",
        "F5": "Read the data again",
        "Ctrl+O, Ctrl+Shift+O": "Open a file, or a folder",
        "Ctrl+W, Ctrl+Q": "Close the project, quit",
        "F1, Shift+F1": "These keys, the manual",
    },
}


def show_keys(parent: QWidget, first: str) -> None:
    """It opens at the keys of the tab `first`, if that has any."""
    dialog, tabs = PlainDialog(parent, "Keys"), QTabWidget()
    for title, keys in _KEYS.items():
        form = QFormLayout(horizontalSpacing=24, verticalSpacing=4)
        for key, meaning in keys.items():
            form.addRow(text(shown_keys(key), "heading"), text(meaning))
        tabs.addTab(holding(column(form, STRETCH, margin=12)), title)
    tabs.setCurrentIndex(list(_KEYS).index(first if first in _KEYS else "Anywhere"))
    dialog.arrange(tabs)
    run_dialog(dialog)
