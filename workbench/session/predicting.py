"""Applying a model to the pool or to other data."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from workbench.core.paths import real_path
from workbench.core.progress import Progress
from workbench.core.results import Prediction
from workbench.data.dataset import Dataset
from workbench.io import exports
from workbench.io.exports.formats import models_in
from workbench.io.exports.sheet import Export, ExportPlan
from workbench.io.portable.intake import Intake
from workbench.io.portable.model import PortableModel, QuestionPrediction
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel


def predict_pool(state: ProjectState, model: PoolModel, progress: Progress) -> Prediction:
    """For a follow-up, only the items that it is asked about."""
    rows = model.features.rows
    matrix = model.features.matrix
    scope = state.applies() if state.leader else None
    places = np.arange(len(rows)) if scope is None else np.flatnonzero(scope[rows])
    items = state.pool.ids.take(rows[places])
    distributions, chances = model.predictions(matrix if scope is None else matrix[places], progress, places)
    return Prediction(
        items,
        list(state.classes.names),
        distributions,
        model.outcomes.confidence(chances),
        state.classes.parent_leaves,
    )


def read_other(state: ProjectState, data: Path, progress: Progress) -> Dataset:
    """Data to predict for, read as the project's own is."""
    data = real_path(data)
    options = next((source.options for source in state.spec.sources if source.path == data), None)
    return Intake.of(state.pool).read(data, progress, options)


def export_prediction(
    state: ProjectState,
    model: Callable[[], PoolModel],
    dataset: Dataset,
    embeddings: Path | None,
    out: Path,
    format: str | None,
    progress: Progress,
    every_question: bool,
) -> int:
    """Returns the number of rows written."""

    def predict() -> list[QuestionPrediction]:
        job = Export(state, ExportPlan(every_question=every_question), model(), progress)
        for part in job.parts:
            if part.has_guesses and (unchecked := exports.unchecked_in_words(part.state, is_for_pool=False)):
                logging.getLogger("workbench").warning("%s", part.about(unchecked))
        return PortableModel.of_all(models_in(job)).all_predictions(dataset, embeddings, progress)

    exports.require_guesses(state, model, every_question)
    inputs = [dataset.path, *filter(None, [embeddings])]
    return exports.export_prediction(state, predict, out, inputs, format, progress)


def predict_other(
    state: ProjectState, model: PoolModel, dataset: Dataset, embeddings: Path | None, progress: Progress
) -> Prediction:
    if unchecked := exports.unchecked_in_words(state, is_for_pool=False):
        logging.getLogger("workbench").warning("%s", unchecked)
    return PortableModel.of(state, model).prediction(dataset, embeddings, progress)


def warnings_about(state: ProjectState, model: PoolModel, dataset: Dataset, predicted: int) -> list[str]:
    """What predicting logs about the data, for a caller that shows no log."""
    unchecked = list(filter(None, [exports.unchecked_in_words(state, is_for_pool=False)]))
    return PortableModel.of(state, model).warnings_about(dataset, predicted) + unchecked
