"""Gathering the embeddings that a recipe calls for: from extractors, or the user's own."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COLUMNS
from workbench.core.progress import Progress
from workbench.data.dataset import Dataset
from workbench.data.features.embeddings import Embeddings
from workbench.data.features.extraction import Extraction
from workbench.data.features.recipe import Recipe
from workbench.data.features.registry import IMAGE, LETTERS, TEXT, Extractor
from workbench.data.images import ImageSource

OWN = "own"
_CHUNK_CELLS = 2_000_000
_MOST_WITH_LETTERS = 200_000  # items; the runs of letters make their features three times as large
_TASK = "Reading the embeddings"


def modalities_for(dataset: Dataset, recipe: Recipe, pool_size: int = 0) -> tuple[str, ...]:
    if recipe.has_own_embeddings:
        return (OWN,)
    texts = (TEXT, LETTERS) if recipe.adds_letters and pool_size <= _MOST_WITH_LETTERS else (TEXT,)
    return (IMAGE,) * dataset.has_images + texts * dataset.has_text


class Inputs:
    """The embeddings of each modality. Close it, to end the processes that compute them.

    `models` has the modalities, each with what its extractor has already learnt from a pool, or None.
    """

    def __init__(
        self, datasets: Sequence[Dataset], recipe: Recipe, models: Mapping[str, Any], progress: Progress
    ) -> None:
        self._model_folder = recipe.model_folder
        self._letters: Callable[[], Any] | None = None
        self._sources: dict[str, Extraction | Embeddings] = {}
        for modality, model in models.items():
            if modality == IMAGE:
                self._sources[IMAGE] = _images(datasets, recipe.extractor(IMAGE), progress)
            elif modality == TEXT:
                self._sources[TEXT] = _texts(datasets, recipe.extractor(TEXT), model, progress)
            elif modality == LETTERS:
                self._letters = partial(_texts, datasets, recipe.extractor(LETTERS), model, progress)
            elif recipe.embeddings:
                self._sources[OWN] = _own_from_file(Path(recipe.embeddings), datasets, progress)
            else:
                self._sources[OWN] = _own_from_columns(recipe.embedding_columns, datasets, progress)
        self._extractions = [each for each in self._sources.values() if isinstance(each, Extraction)]
        self.first_stage = min((each.extractor.first_stage for each in self._extractions), default=1)
        self.waiting = np.zeros(sum(map(len, datasets)), bool)
        for extraction in self._extractions:
            self.waiting |= extraction.waiting

    def arranged(self, order: Ints, urgent: int) -> tuple[Ints, int]:
        """`order` as it will be computed, and how many of it hold its `urgent` first ones."""
        places = np.arange(len(order))
        for extraction in self._extractions:
            places = places[extraction.by_group(order[places])]
        return order[places], int(np.flatnonzero(places < urgent).max(initial=-1)) + 1

    def start(self, order: Ints) -> None:
        for extraction in self._extractions:
            extraction.start(order, self._model_folder)

    def wait_for(self, rows: Ints, progress: Progress, is_last: bool = True) -> dict[str, Embeddings]:
        """The runs of letters are counted for all items at once, so no earlier stage waits for them."""
        self.waiting[rows] = False
        found = {
            modality: source.wait_for(rows, progress) if isinstance(source, Extraction) else source
            for modality, source in self._sources.items()
        }
        return found | ({LETTERS: self._letters()} if self._letters and is_last else {})

    def close(self) -> None:
        for extraction in self._extractions:
            extraction.close()
        self._sources, self._extractions = {}, []


def _images(datasets: Sequence[Dataset], extractor: Extractor, progress: Progress) -> Extraction:
    parts, starts = [], [0]
    problems: dict[int, str] = {}
    for dataset in datasets:
        if dataset.images is None:
            raise WorkbenchError(f"{dataset.path} has no images, but this project learns from images.")
        problems |= {starts[-1] + row: why for row, why in dataset.image_problems.items()}
        parts.append(dataset.images)
        starts.append(starts[-1] + len(dataset))

    def source(row: int) -> ImageSource | None:
        which = bisect_right(starts, row) - 1
        return parts[which].source(row - starts[which])

    keys = np.concatenate([images.keys() for images in parts])
    groups = None if parts[0].regions is None else np.concatenate([images.fingerprints for images in parts])
    return Extraction(extractor, keys, source, problems, progress, groups)


def _texts(
    datasets: Sequence[Dataset], extractor: Extractor, model: Any, progress: Progress
) -> Extraction | Embeddings:
    texts: list[str] = []
    for dataset in datasets:
        if not dataset.has_text:
            raise WorkbenchError(f"{dataset.path} has no text column, but this project learns from text.")
        texts += dataset.texts()
    if extractor.embed_pool:
        values, model = extractor.embed_pool(texts, model, progress)
        return Embeddings(values, np.arange(len(texts)), np.fromiter(map(bool, texts), bool), model=model)
    return text_extraction(texts, extractor, progress)


def text_extraction(texts: Sequence[str], extractor: Extractor, progress: Progress) -> Extraction:
    return Extraction(extractor, text_keys(texts, progress), texts.__getitem__, {}, progress)


def text_keys(texts: Sequence[str], progress: Progress) -> np.ndarray:
    keys = np.zeros(len(texts), np.uint64)
    for row, text in enumerate(texts):
        if row % 4096 == 0:
            progress("Reading texts", row, len(texts))
        if text:
            keys[row] = xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
    return keys


def open_array(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise WorkbenchError(f"Could not read {path}: {error.strerror}.") from error
    except Exception as error:  # a damaged header fails in several ways
        raise WorkbenchError(
            f"{path} is not a .npy file of numbers, or was cut short. Save the array with numpy.save."
        ) from error


def _own_from_file(path: Path, datasets: Sequence[Dataset], progress: Progress) -> Embeddings:
    values = open_array(path)
    if values.ndim == 3 and values.shape[1] == 1:  # stacked from batches of one
        values = values[:, 0]
    if values.dtype.kind not in "fiub" or values.ndim != 2 or not 0 < values.shape[1] <= MAX_COLUMNS:
        raise WorkbenchError(
            f"{path} holds {values.dtype} values in the shape {values.shape}. "
            f"Embeddings must be numbers, with one row for each item and 1 to {MAX_COLUMNS:,} columns."
        )
    count = sum(map(len, datasets))
    if len(values) != count:
        left_out = sum(len(dataset.left_out) for dataset in datasets)
        raise WorkbenchError(
            f"{path} has {len(values):,} rows, but the data has {count:,} items"
            + (f", not counting {left_out:,} that could not be read" if left_out else "")
            + ". Give one row for each item, in the order of the table's rows or the images' sorted paths."
        )
    return _checked(values, progress)


def _own_from_columns(names: Sequence[str], datasets: Sequence[Dataset], progress: Progress) -> Embeddings:
    values = np.empty((sum(map(len, datasets)), len(names)), np.float32, order="F")
    start = 0
    for dataset in datasets:
        if dataset.table is None:
            raise WorkbenchError(f"{dataset.path} has no columns to use as embeddings.")
        for index, name in enumerate(names):
            progress(_TASK, index, len(names))
            numbers = dataset.table.numbers(name)
            if np.isnan(numbers).all():
                raise WorkbenchError(f"Column {name} holds no numbers, so it cannot be part of an embedding.")
            with np.errstate(over="ignore"):
                values[start : start + len(dataset), index] = numbers
        start += len(dataset)
    return _checked(values, progress)


def _checked(values: np.ndarray, progress: Progress) -> Embeddings:
    present = np.empty(len(values), bool)
    step = max(1, _CHUNK_CELLS // values.shape[1])
    for start in range(0, len(values), step):
        progress(_TASK, start, len(values))
        present[start : start + step] = np.isfinite(values[start : start + step]).all(axis=1)
    problems = dict.fromkeys(
        np.flatnonzero(~present).tolist(), "its embedding has missing or infinite values"
    )
    return Embeddings(values, np.arange(len(values)), present, problems)
