"""Taking in a model's suggestions: from a table, a camera-trap tool, or an earlier project's model."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Ints
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.paths import real_path
from workbench.core.progress import Progress
from workbench.io.imports.suggestion_tables import RawSuggestions, SuggestionSource
from workbench.io.imports.suggestions import (
    ReadSuggestions,
    SuggestionReport,
    in_our_classes,
    is_own_table,
    read_from_tables,
)
from workbench.io.portable.model import PortableModel
from workbench.log.classes import name_key
from workbench.project.extraction import Consent, fetch_models
from workbench.project.state import ProjectState
from workbench.project.suggested import as_record
from workbench.project.workspace import Workspace
from workbench.session import linking
from workbench.session.reading import read_pool
from workbench.session.training import CurrentModel
from workbench.storage.store import Store


def import_suggestions(workspace: Workspace, found: ReadSuggestions, progress: Progress) -> SuggestionReport:
    """They take the place of any that the source had. The columns that gave them away are left out."""
    source, classes, spec = found.source, workspace.classes, workspace.spec
    suggestions, report = in_our_classes(workspace, found)
    details: dict[str, Any] = {"reading": found.raw.reading}
    earlier = next((r for r in workspace.suggestions if name_key(r.source) == name_key(source.name)), None)
    shown: list[str] = []
    if is_own_table(workspace, source):
        shown = spec.shown_among(found.raw.columns)
        # Answers that were given beside the column were not blind to it.
        seen = earlier.details.get("seen", 0) if earlier else 0
        details["seen"] = workspace.labeled_count() if shown[:1] == found.raw.columns[:1] else seen
        details["hidden"] = list(found.raw.columns)
        details["columns"] = [source.class_column, source.probability_column, dict(source.score_columns)]
        details["names"] = {
            theirs: name and classes.record(name).number for theirs, name in source.class_names.items()
        }
    if shown:
        linking.respecify(workspace, spec.hiding(shown), progress)
    if not np.array_equal(workspace.pool.whole_rows, found.fingerprints):
        raise WorkbenchError("The data has just changed. Import the suggestions again.")
    workspace.set_suggestions(source.name, as_record(suggestions, workspace.pool, classes, details))
    return replace(report, replaced=earlier is not None, hidden_columns=tuple(shown))


def remove_suggestions(workspace: Workspace, source: str) -> None:
    workspace.set_suggestions(workspace.suggestions_of(source).source, None)


def read_suggestions(
    state: ProjectState, source: SuggestionSource, consent: Consent, progress: Progress
) -> ReadSuggestions:
    """Nothing is written. `consent` is for a pretrained network that an earlier project's model needs."""
    path, pool = source.path and real_path(source.path), state.pool
    source = replace(source, name=source.name.strip(), path=path)
    if path and path.suffix.lower() in (".wbm", ".wbp"):
        return ReadSuggestions(source, *_predicted(state, path, consent, progress), pool.whole_rows)
    return read_from_tables(state, source, progress)


def _predicted(
    state: ProjectState, path: Path, consent: Consent, progress: Progress
) -> tuple[RawSuggestions, Ints]:
    pool = state.pool
    if path == state.path:
        raise WorkbenchError("That is this project. Choose an earlier one, or a model file.")
    if path.suffix.lower() == ".wbm":
        model = PortableModel.load(path, state.spec.recipe.model_folder)
    else:
        model = _model_of_project(path, state.question.name, consent, progress)
    model = model.question_named(state.question.name) or model
    parts, found, start = [], [], 0
    for place, ours in zip(pool.spec.sources, pool.datasets, strict=True):
        dataset = model.intake.read(place.path, progress, place.options if ours.table else None)
        fetch_models([dataset], model.mapping.recipe, consent, progress)
        vectors = state.spec.recipe.embeddings if model.mapping.takes_vectors else None
        readable, shares, _ = model.predictions(dataset, Path(vectors) if vectors else None, progress)
        # Those of an added file's records that the project had already are not in the pool.
        kept = np.ones(len(dataset), bool)
        if place.known and len(dataset) != len(ours):
            kept = ~place.known_mask(len(dataset))
        if kept.sum() != len(ours):
            raise WorkbenchError(
                f"{path.name} reads other items in {place.path.name} than this project does. Export its "
                "predictions for that data, and import that file."
            )
        rows = (start + np.cumsum(kept) - 1)[readable[kept[readable]]]
        parts.append(shares[kept[readable]])
        found.append(rows)
        start += len(ours)
    reading, are_tags = f"the model of {path.name}", state.classes.takes_several
    raw = RawSuggestions.of_scores(model.classes, np.concatenate(parts), reading, are_tags=are_tags)
    return raw, np.concatenate(found)


def _model_of_project(path: Path, question: str, consent: Consent, progress: Progress) -> PortableModel:
    """That of its `question` of this name, or else of its first. The file is only read."""
    with closing(Store.read(path)) as store:
        other = Workspace(store, path)
        try:
            linking.link(other, read_pool(other.spec, progress, other))
        except Cancelled:
            raise
        except WorkbenchError as error:
            raise WorkbenchError(f"{path.name} cannot be used without its data. {error}") from error
        other = next((q for q in other.questions if name_key(q.question.name) == name_key(question)), other)
        if not other.labeled_count():
            raise WorkbenchError(f"{path.name} has no labels, and so no model. Choose another project.")
        return PortableModel.of(other, CurrentModel(consent, progress).fit(other))
