"""What the menus do to take in labels, suggestions and codebooks."""

from functools import partial

from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.core.results import SuggestionAccuracy
from workbench.core.wording import counted
from workbench.gui.common.dialog import run_dialog
from workbench.gui.common.messages import TABLES, choose, pick_file
from workbench.gui.common.task import run_task
from workbench.gui.common.wording import without_options
from workbench.gui.dialogs.import_labels import ImportDialog, VouchDialog
from workbench.gui.dialogs.suggestions import ComparisonDialog, SuggestionsDialog
from workbench.gui.project_view import ProjectView
from workbench.gui.review.listing import AGAINST
from workbench.io.imports.mapping import LabelSource
from workbench.io.imports.report import ImportReport
from workbench.io.imports.suggestions import ReadSuggestions
from workbench.sampling.suggestion_accuracy import methods_paragraph, suggestion_accuracy
from workbench.session import codebooks, importing, suggesting


def import_labels(view: ProjectView) -> None:
    run_dialog(ImportDialog(view, view.controller.state.frozen(), partial(_import, view)))


def import_suggestions(view: ProjectView) -> None:
    def run(found: ReadSuggestions) -> None:
        report = view.controller.run_change("Importing", suggesting.import_suggestions, found)
        view.notices.post("result", f"{report} Model > Compare with the suggestions tells how good they are.")

    run_dialog(SuggestionsDialog(view, view.controller.state.frozen(), run))


def import_codebook(view: ProjectView) -> None:
    if path := pick_file(view, "Import a codebook", TABLES):
        view.notices.post(
            "result", str(view.controller.run_change("Importing", codebooks.import_codebook, path))
        )


def compare_suggestions(view: ProjectView) -> None:
    if not (state := view.controller.state.frozen()).suggestions:
        raise WorkbenchError(
            "There are no suggestions yet. File > Import suggestions takes in a model's guesses."
        )

    def compare(_: Progress) -> tuple[dict[str, SuggestionAccuracy | None], str]:
        found = {each.source: suggestion_accuracy(state, each.source) for each in state.suggested()}
        return found, methods_paragraph(state)

    run_dialog(dialog := ComparisonDialog(view, *run_task(view, "Comparing", compare)))
    source = dialog.chosen.currentData()
    words = f"The model will do without the suggestions of “{source}”. Your labels stay as they are."
    if dialog.wanted == "review":
        view.review(AGAINST + source, -1)
    elif dialog.wanted == "remove" and choose(view, "Remove suggestions", words, ["Remove them"]) == 0:
        view.controller.run_change(
            "Saving", lambda session, _: suggesting.remove_suggestions(session, source)
        )


def vouch_for_imports(view: ProjectView) -> None:
    dialog = VouchDialog(view, view.controller.state)
    if run_dialog(dialog):
        chosen = dialog.chosen
        count = view.controller.run_change("Saving", lambda session, _: session.vouch_for_imports(*chosen))
        words = f"You have vouched for {counted(count, 'imported label')}."
        view.notices.post("result", words, {"Undo": view.undo} if count else {})


def _import(view: ProjectView, source: LabelSource) -> None:
    def run(own_answers: importing.OwnAnswers) -> ImportReport:
        operation = partial(importing.import_labels, own_answers=own_answers)
        return view.controller.run_change("Importing", operation, source)

    hidden = view.controller.state.spec.hidden
    try:
        report = run("ask")
    except importing.WouldReplaceAnswers as conflict:
        is_mine = conflict.people == [view.controller.state.annotator]
        buttons = [f"{verb} {'mine' if is_mine else 'the earlier ones'}" for verb in ("Keep", "Replace")]
        others = " If the file is someone else's, cancel and type their name, so that both are kept."
        if (
            choice := choose(view, "Already answered", _in_words(conflict, is_mine) + others, buttons)
        ) is None:
            raise Cancelled from None
        report = run("replace" if choice else "keep")
    remarks = {
        "Undo takes the labels back.": report.can_undo,
        "The columns that hold them are now left out.": view.controller.state.spec.hidden != hidden,
    }
    view.notices.post("result", " ".join([without_options(str(report)), *filter(remarks.get, remarks)]))


def _in_words(conflict: importing.WouldReplaceAnswers, is_mine: bool) -> str:
    who = "you" if is_mine else listing(conflict.people)
    labels = f"{counted(conflict.count, 'label')} that {who} gave before"
    if conflict.same_class == conflict.count:
        return f"The import has the same class as {labels}, but differs in how sure it is."
    milder = f" For {conflict.same_class:,} of them, only in how sure it is." if conflict.same_class else ""
    return f"The import disagrees with {labels}.{milder}"
