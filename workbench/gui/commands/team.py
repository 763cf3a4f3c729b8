"""What the menus do for work with colleagues."""

from workbench.core.errors import listing
from workbench.gui.common.dialog import ask_text, run_dialog
from workbench.gui.common.messages import PROJECTS, pick_files, pick_target
from workbench.gui.common.preferences import Preferences
from workbench.gui.dialogs.split import SplitDialog
from workbench.gui.project_view import ProjectView
from workbench.io.merging.joining import MergeReport
from workbench.items.split import Split
from workbench.log.logins import login_name
from workbench.session import merging, team
from workbench.session.creating import check_free


def name_annotator(view: ProjectView) -> None:
    session = view.controller.session
    words = "Your name. Answers from now on are recorded under it, and earlier ones keep theirs."
    usual = Preferences().annotator or (login_name() if session.awaits_annotator else session.annotator)
    if session.awaits_annotator and usual == session.annotator:
        usual = ""  # or Enter would record a colleague's answers as the sender's
    name = ask_text(view, "Who is labeling?", words, usual)
    if name is not None and view.controller.edit(
        lambda: session.set_annotator(name, name == usual == login_name())
    ):
        Preferences().annotator = session.annotator
        view.notices.withdraw("annotator")


def save_copy(view: ProjectView) -> None:
    session = view.controller.session
    suggestion = session.path.with_name(f"{session.path.stem} copy.wbp")
    if path := pick_target(view, "Save a copy for a colleague", suggestion, PROJECTS):
        check_free(path)
        view.controller.run_change("Saving a copy", lambda handed, _: handed.save_for_colleague(path))
        view.notices.post(
            "result",
            f"Send {path.name} with the data. Your colleague labels under their own name and sends it back; "
            "then use File > Merge.",
        )


def split_work(view: ProjectView) -> None:
    controller, session = view.controller, view.controller.session
    was_split = bool(session.split and session.split.people)
    copies: list[str] = []

    def store(split: Split, copied: list[str]) -> None:
        made = controller.run_change("Splitting", team.split_work, split, copied, session.path.parent)
        copies.extend(path.name for path in made.values())

    dialog = SplitDialog(view, session, store)
    if run_dialog(dialog):
        words = "The work is split."
    elif dialog.wants_to_stop and controller.edit(lambda: team.drop_split(session)):
        words = "The work is no longer split."
    else:
        return
    if copies:
        words += (
            " Send each copy with the data, put it back in its place when it returns, and press Collect. "
            f"They are in {session.path.parent}: {listing(copies)}."
        )
    if was_split:
        words += " Those who have a copy get the change by merging your project into it."
    view.show_tab("Team")
    view.notices.post("result", words)


def collect(view: ProjectView) -> None:
    folder = view.controller.session.path.parent
    _tell(view, view.controller.run_change("Collecting", team.collect, folder))


def merge(view: ProjectView) -> None:
    if paths := pick_files(view, "Merge these projects into this one", PROJECTS, several=True):
        _tell(view, view.controller.run_change("Merging", merging.merge_into, paths))


def _tell(view: ProjectView, report: MergeReport) -> None:
    view.show_tab("Team")
    view.notices.post("result", str(report), {"Undo": view.undo} if report.added else {})
