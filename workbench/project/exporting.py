"""Writing labels and predictions to files."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.project.labels import current_labels
from workbench.project.results import Prediction
from workbench.project.spreadsheet_text import guarded
from workbench.project.workspace import Workspace


def export_labels(workspace: Workspace, out: Path) -> int:
    labels, names = current_labels(workspace), workspace.classes.names
    header = ["id", "class", "probability", *(f"p_{name}" for name in names)]
    rows = (
        [label.item, label.class_name, label.probability, *label.distribution.values()] for label in labels
    )
    _write_csv(workspace, out, header, rows)
    return len(labels)


def export_prediction(workspace: Workspace, prediction: Prediction, out: Path) -> None:
    header = ["id", "class", "probability", *(f"p_{name}" for name in prediction.classes)]
    rows = (
        [item, prediction.classes[shares.argmax()], float(shares.max()), *shares.tolist()]
        for item, shares in zip(prediction.items, prediction.probabilities, strict=True)
    )
    _write_csv(workspace, out, header, rows)


def _write_csv(workspace: Workspace, out: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    if out.resolve() in (workspace.path, *(source.path for source in workspace.spec.sources)):
        raise WorkbenchError(f"{out.name} is the project or its data. Choose another name.")
    with replacing(out) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
