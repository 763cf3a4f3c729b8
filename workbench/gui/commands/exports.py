"""What the menus do to write labels, results and predictions."""

from dataclasses import replace
from functools import cache, partial

from workbench.core.progress import Progress
from workbench.core.wording import counted
from workbench.gui.commands.data import pick_data
from workbench.gui.common.dialog import run_dialog
from workbench.gui.common.messages import pick_file, pick_target
from workbench.gui.common.task import run_task, with_models
from workbench.gui.dialogs.export import ExportDialog, run_export, suggested_path
from workbench.gui.goal_views import view_of
from workbench.gui.project_view import ProjectView
from workbench.io.exports import ExportPlan
from workbench.session.predicting import export_prediction, read_other, warnings_about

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
