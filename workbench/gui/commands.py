"""What the menu items do. `shell/menus.py` calls these functions by name, with the open project's view."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.core.results import DataChanges, SuggestionAccuracy
from workbench.data.tables.ambiguities import UnclearData
from workbench.gui.common.dialog import ask_text, run_dialog
from workbench.gui.common.messages import (
    PROJECTS,
    TABLES,
    choose,
    pick_file,
    pick_files,
    pick_folder,
    pick_target,
)
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.task import run_task, with_models
from workbench.gui.common.widgets import run_command
from workbench.gui.common.wording import counted, without_options
from workbench.gui.dialogs.classes import ClassesDialog
from workbench.gui.dialogs.duplicates import DuplicatesDialog
from workbench.gui.dialogs.export import ExportDialog, run_export, suggested_path
from workbench.gui.dialogs.features import ColumnsDialog, FeaturesDialog
from workbench.gui.dialogs.goal import GoalDialog
from workbench.gui.dialogs.groups import GroupsDialog
from workbench.gui.dialogs.held_labels import HeldLabelsDialog
from workbench.gui.dialogs.import_labels import ImportDialog, VouchDialog
from workbench.gui.dialogs.project_questions import QuestionsDialog
from workbench.gui.dialogs.questions import asking
from workbench.gui.dialogs.reading_aids import ReadingAidsDialog
from workbench.gui.dialogs.settings import SettingsDialog
from workbench.gui.dialogs.sources import ProjectSourcesDialog, answering, pick_sources
from workbench.gui.dialogs.split import SplitDialog
from workbench.gui.dialogs.suggestions import ComparisonDialog, SuggestionsDialog
from workbench.gui.goal_views import view_of
from workbench.gui.project_view import ProjectView
from workbench.gui.review.listing import AGAINST
from workbench.io.exports import ExportPlan
from workbench.items.groups import GroupRule
from workbench.log.logins import login_name
from workbench.project.state import ProjectState
from workbench.sampling.suggestion_accuracy import methods_paragraph, suggestion_accuracy
from workbench.session import (
    adding,
    codebooks,
    duplicates,
    grouping,
    held_labels,
    importing,
    judging,
    linking,
    merging,
    previews,
    suggesting,
    team,
)
from workbench.session.creating import check_free
from workbench.session.predicting import export_prediction, read_other, warnings_about
from workbench.session.session import Session
from workbench.storage.records import Event, Kind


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
    if not (held := view.controller.run_change("Comparing", lambda w, _: held_labels.held_labels(w))):
        raise WorkbenchError(
            "No labels are held aside. That happens only when a labeled item changes in the data."
        )
    dialog = HeldLabelsDialog(view, held, view.controller.state.pool)
    run_dialog(dialog)
    if decisions := dialog.decisions:
        view.controller.run_change("Saving", lambda w, _: held_labels.settle(w, decisions))
        kept = sum(decisions.values())
        words = f"Answers restored: {kept:,}. Kept aside, as their items are gone: {len(decisions) - kept:,}."
        view.notices.post("result", words)


def import_labels(view: ProjectView) -> None:
    run_dialog(ImportDialog(view, view.controller.state.frozen(), partial(_import, view)))


def import_suggestions(view: ProjectView) -> None:
    def run(found: suggesting.Found) -> None:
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
        view.controller.run_change("Saving", lambda w, _: suggesting.remove_suggestions(w, source))


def vouch_for_imports(view: ProjectView) -> None:
    dialog = VouchDialog(view, view.controller.state)
    if run_dialog(dialog):
        chosen = dialog.chosen
        count = view.controller.run_change("Saving", lambda session, _: session.vouch_for_imports(*chosen))
        words = f"You have vouched for {counted(count, 'imported label')}."
        view.notices.post("result", words, {"Undo": view.undo} if count else {})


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


def _import(view: ProjectView, source: importing.LabelSource) -> None:
    def run(own_answers: importing.OwnAnswers) -> importing.ImportReport:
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


def change_goal(view: ProjectView) -> None:
    dialog = GoalDialog(view, view.controller.state, view.controller.tracker.goal)
    if run_dialog(dialog):
        view.controller.set_goal(dialog.goal)


def edit_classes(view: ProjectView, adding: bool = False) -> None:
    tracker = view.controller.tracker
    has_statement = tracker.is_reached and tracker.goal.has_statement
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


_SHEETS = "CSV (*.csv);;Excel (*.xlsx)"


def export(view: ProjectView, first: str | None = None) -> None:
    dialog = ExportDialog(view, view.controller.session, view.controller, first)
    if run_dialog(dialog):
        view.notices.post("result", dialog.outcome)


def export_card(view: ProjectView) -> None:
    export(view, "card")


def export_codebook(view: ProjectView) -> None:
    _export_sheet(view, ExportPlan("codebook"), "Excel (*.xlsx);;CSV (*.csv)")


def export_model(view: ProjectView) -> None:
    export(view, "model")


def export_result(view: ProjectView) -> None:
    """What the goal was for, with no question but where to put it."""
    plan = ExportPlan(**view_of(view.controller.tracker.goal).export)
    export_counts(view) if plan.format == "counts" else _export_sheet(view, plan)


def export_counts(view: ProjectView) -> None:
    """Of the pool, and of the groups that the Counts tab was last set to."""
    tab = view.tabs.get("Counts")
    _export_sheet(view, ExportPlan("counts", by=(tab and tab.columns) or None, every_question=False))


def _export_sheet(view: ProjectView, plan: ExportPlan, kinds: str = _SHEETS) -> None:
    controller = view.controller
    if out := pick_target(view, "Export", suggested_path(controller.state.path, plan.format), kinds):
        if plan.format == "csv" and out.suffix.lower() == ".xlsx":
            plan = replace(plan, format="xlsx")
        state, model = controller.state.frozen(), controller.modeling.final_model()
        view.notices.post("result", run_export(view, state, plan, out, model))


def predict(view: ProjectView) -> None:
    state, spec = view.controller.state.frozen(), view.controller.state.spec
    if (data := pick_data(view, state, "Apply the model to")) is None:
        return
    vectors = pick_file(view, f"The embeddings of {data.name}", "*.npy") if spec.recipe.embeddings else None
    dataset = run_task(view, f"Reading {data.name}", partial(read_other, state, data))
    with_models(view, [dataset], spec.recipe, may_change=False)
    suggestion = data.with_name(f"{data.stem} predictions.csv")
    if (out := pick_target(view, "Save the predictions", suggestion, _SHEETS)) is None:
        return
    final_model = view.controller.modeling.final_model()

    def work(progress: Progress) -> str:
        model = cache(partial(final_model, progress))
        rows = export_prediction(state, model, dataset, vectors, out, None, progress, every_question=True)
        return " ".join(
            [f"Wrote {counted(rows, 'prediction')} to {out}.", *warnings_about(state, model(), dataset, rows)]
        )

    view.notices.post("result", run_task(view, "Predicting", work))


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


def group_items(view: ProjectView) -> None:
    def store(rule: GroupRule | None) -> None:
        view.controller.run_change("Grouping", lambda session, _: grouping.group_items(session, rule))
        view.notices.withdraw("groups")

    run_dialog(GroupsDialog(view, view.controller.state, store))


def split_work(view: ProjectView) -> None:
    controller, session = view.controller, view.controller.session
    was_split = bool(session.split and session.split.people)
    copies: list[str] = []

    def store(split: team.Split, copied: list[str]) -> None:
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


def _tell(view: ProjectView, report: merging.MergeReport) -> None:
    view.show_tab("Team")
    view.notices.post("result", str(report), {"Undo": view.undo} if report.added else {})
