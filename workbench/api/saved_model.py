"""A model that was exported, and predicts without its project."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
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
        return contents_in_words(self._model)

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
        """Returns the most probable class of each item; None for one that cannot be read."""
        probabilities = self.predict_proba(data, columns=columns, embeddings=embeddings)
        best = np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
        return np.array([*self._model.classes, None], object)[best]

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
            return self._prediction(dataset, vectors)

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
                None, lambda: self._prediction(dataset, vectors), Path(path), inputs, format, self._progress
            )

    def _prediction(self, dataset: Dataset, vectors: Path | None) -> Prediction:
        return self._model.prediction(dataset, self._ready(dataset, vectors), self._progress)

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
