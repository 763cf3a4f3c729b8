"""A model that was exported, and predicts without its project."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, listing
from workbench.core.paths import AnyPath, real_path
from workbench.core.progress import Progress, no_progress
from workbench.core.results import Prediction
from workbench.data.dataset import Dataset
from workbench.io.exports import export_prediction
from workbench.io.portable.arrays import ArrayReader
from workbench.io.portable.model import PortableModel, contents_in_words
from workbench.project.extraction import Consent, fetch_models


def load_model(
    path: AnyPath,
    *,
    download: Consent = True,
    model_folder: AnyPath | None = None,
    progress: Progress | None = None,
) -> "SavedModel":
    """Returns the model in the file `path`, which a project exported.

    A pretrained network that it needs is looked for in `model_folder`, and otherwise downloaded at the first
    prediction. `download` and `progress` are as for `Project.open`.
    """
    folder = None if model_folder is None else str(real_path(model_folder))
    model = PortableModel.load(Path(path), folder)
    return SavedModel(real_path(path), model, download, progress or no_progress)


class SavedModel:
    """`data` is the path of a table, folder or image; a data frame; an array; or a list of images or texts.

    `columns` names those of an array, which otherwise must be as in the property `columns`. `embeddings` is
    an array or a .npy file, for a model that learnt from your own.
    """

    def __init__(self, path: Path, model: PortableModel, download: Consent, progress: Progress) -> None:
        self._path, self._model, self._consent, self._progress = path, model, download, progress
        self._whole = model  # of all questions

    @property
    def questions(self) -> list[str]:
        """The names of the questions that it answers. The model itself stands for the first."""
        return [each.question.name for each in self._whole.questions]

    def question(self, name: str) -> "SavedModel":
        """Returns the model of the question `name` alone."""
        if (found := self._whole.question_named(str(name))) is None:
            raise WorkbenchError(
                f"There is no question {name!r}. The questions are: {listing(self.questions, 20)}."
            )
        view = copy(self)
        view._model = found
        return view

    @property
    def when(self) -> tuple[str, str] | None:
        """For a follow-up, the earlier question and the class after which it is asked."""
        return self._model.question.when

    @property
    def classes(self) -> list[str]:
        """The classes' names, in the order of the probabilities."""
        return list(self._model.classes)

    @property
    def parents(self) -> dict[str, list[str]]:
        """The `classes` under each parent. Its probability is the sum of theirs."""
        return dict(self._model.parents)

    @property
    def columns(self) -> list[str]:
        """The columns that it reads, in the order that an array must have."""
        return [column.heading for column in self._model.intake.columns]

    @property
    def contents(self) -> str:
        """What the file holds of the data that it was made from, in words."""
        return contents_in_words(self._whole)

    @property
    def agreement(self) -> float | None:
        """How often it is expected to name the project's model's class for new items like the pool's.

        It is 1 for an exact model, and None if there were too few items to tell.
        """
        fidelity = self._model.fidelity
        return 1.0 if fidelity is None else fidelity.share if fidelity.of else None

    def predict(
        self, data: Any, *, columns: Sequence[str] | None = None, embeddings: Any = None
    ) -> np.ndarray:
        """Returns each item's most probable class, or the list of its likely tags.

        It is None for an item that cannot be read, or whose predicted answers do not lead to this follow-up.
        """
        model, outcomes = self._model, self._model.outcomes
        with self._received(data, columns, embeddings) as (dataset, vectors):
            rows, matrix = model.features_of(dataset, self._ready(dataset, vectors), self._progress)
            best = outcomes.likeliest(model.predicted(matrix, dataset, self._progress)[0])
            applies = self._whole.applies(model, matrix, dataset, self._progress)
        found, names = np.full(len(dataset), None, object), np.array(model.classes, object)
        if outcomes.are_tags:
            for row, has in zip(rows, outcomes.members(best, len(names)), strict=True):
                found[row] = names[has].tolist()
        else:
            found[rows] = names[best]
        found[rows[:0] if applies is None else rows[~applies]] = None
        return found

    def predict_proba(
        self, data: Any, *, columns: Sequence[str] | None = None, embeddings: Any = None
    ) -> Floats:
        """Returns the distribution that the person would give each item; NaN if it cannot be read."""
        with self._received(data, columns, embeddings) as (dataset, vectors):
            rows, known, _ = self._model.predictions(dataset, self._ready(dataset, vectors), self._progress)
        probabilities = np.full((len(dataset), len(self._model.classes)), np.nan)
        probabilities[rows] = known
        return probabilities

    def predict_items(
        self, data: Any, *, columns: Sequence[str] | None = None, embeddings: Any = None
    ) -> Prediction:
        """Returns what `Project.predict` does: the readable items' ids, probabilities and confidence."""
        with self._received(data, columns, embeddings) as (dataset, vectors):
            return self._model.prediction(dataset, self._ready(dataset, vectors), self._progress)

    def export_prediction(
        self,
        data: Any,
        path: AnyPath,
        format: str | None = None,
        *,
        columns: Sequence[str] | None = None,
        embeddings: Any = None,
    ) -> int:
        """Predict, and write to `path` as `format`. Returns the number of rows."""
        inputs = [
            self._path,
            *(Path(each) for each in (data, embeddings) if isinstance(each, str | PathLike)),
        ]
        with self._received(data, columns, embeddings) as (dataset, vectors):
            return export_prediction(
                None,
                lambda: self._model.all_predictions(dataset, self._ready(dataset, vectors), self._progress),
                Path(path),
                inputs,
                format,
                self._progress,
            )

    def _ready(self, dataset: Dataset, vectors: Path | None) -> Path | None:
        fetch_models(
            [dataset], self._model.mapping.recipe_with(dataset, vectors), self._consent, self._progress
        )
        return vectors

    @contextmanager
    def _received(
        self, data: Any, columns: Sequence[str] | None, embeddings: Any
    ) -> Iterator[tuple[Dataset, Path | None]]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield ArrayReader(self._model, Path(scratch), self._progress).take(data, columns, embeddings)
