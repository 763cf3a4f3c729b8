"""Comparing items with words: class names, guidelines, and what a person searches for."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.features.embeddings import sample_rows
from workbench.data.features.extraction import ModelAbsent
from workbench.data.features.inputs import text_extraction
from workbench.data.features.pipeline import Features
from workbench.data.features.registry import IMAGE, LETTERS, Extractor, with_role

Wording = Sequence[tuple[str, str]]  # for each class, its name and its guideline
_ROWS_AT_ONCE = 20_000
_STANDING_OUT, _RIDGE = 1.5, 5.0  # the first in standard deviations


def name_slopes(features: Features, wording: Wording, progress: Progress) -> Floats | None:
    """(features, classes) From an item's features to log odds, by its likeness to each class's words.

    The features are centred, so a name that suits all items alike favours none. None without a model that
    reads words; that is never downloaded for this alone.
    """
    if not wording:
        return None
    mapping = features.mapping
    slopes: Floats = np.zeros((mapping.width, len(wording)))
    for modality, reduction, span in mapping.blocks:
        axes = reduction.axes
        if mapping.recipe.reads_words(modality) and axes.any():
            extractor = mapping.recipe.extractor(modality)
            assert extractor.words is not None
            try:
                vectors = _class_vectors(extractor, wording, mapping.recipe.model_folder, progress)
            except ModelAbsent:
                return None
            cosines = (
                axes.T @ _widened(vectors, len(axes)).T / (axes[:, 0] @ axes[:, 0] * mapping.layout.scale)
            )
            slopes[span] = extractor.words.sharpness * (cosines - cosines.mean(axis=1, keepdims=True))
        elif modality == LETTERS and slopes.any():
            slopes = _with_wording(slopes, features.matrix[sample_rows(np.arange(len(features.rows)))], span)
    return slopes - slopes.mean(axis=1, keepdims=True) if slopes.any() else None


def _with_wording(slopes: Floats, matrix: Floats, letters: slice) -> Floats:
    """The wording of the texts that fit a name best counts too, as in pseudo-relevance feedback."""
    odds, wording = matrix @ slopes, matrix[:, letters].astype(np.float64)
    spread, squares = odds.std(axis=0).clip(1e-9), wording.T @ wording
    penalty = _RIDGE * (np.trace(squares) / len(matrix) or 1) * np.eye(len(squares))
    found = np.linalg.solve(squares + penalty, wording.T @ (odds / spread - _STANDING_OUT).clip(0))
    slopes[letters] = found * spread / (wording @ found).std(axis=0).clip(1e-9)
    return slopes * spread / (matrix @ slopes).std(axis=0).clip(1e-9)


def image_matches(features: Features, words: str, progress: Progress) -> Floats:
    """For each of `features.rows`, the cosine of its image with the words; -1 for an item without one."""
    recipe = features.mapping.recipe
    if IMAGE not in features.raw or not recipe.reads_words(IMAGE):
        able = with_role("names", IMAGE)
        raise WorkbenchError(f'Only images with the features "{able.name}" can be found from words.')
    if not words.strip():
        raise WorkbenchError("Say in a few words what the images should show.")
    images, matches = features.raw[IMAGE], np.full(len(features.rows), -1, np.float32)
    vectors = _class_vectors(recipe.extractor(IMAGE), [(words, "")], recipe.model_folder, progress)
    wanted, places = _widened(vectors, images.width)[0], np.flatnonzero(images.present[features.rows])
    for start in range(0, len(places), _ROWS_AT_ONCE):
        progress("Comparing the images with the words", start, len(places))
        part = places[start : start + _ROWS_AT_ONCE]
        matches[part] = images.take(features.rows[part]).astype(np.float32) @ wanted
    return matches


def _class_vectors(extractor: Extractor, wording: Wording, folder: str | None, progress: Progress) -> Floats:
    """A guideline counts as much as the name."""
    assert extractor.words is not None
    names, guidelines = zip(*wording, strict=True)
    prompts = [each.format(name.replace("_", " ")) for name in names for each in extractor.words.prompts]
    texts = [" ".join(text.split()) for text in (*prompts, *guidelines)]
    rows = np.arange(len(texts))
    with closing(text_extraction(texts, extractor.for_words, progress)) as extraction:
        extraction.start(rows, folder)
        found = extraction.wait_for(rows, progress)
    vectors = found.values[found.slots].astype(np.float32)  # an empty guideline's is zero
    named = _unit(vectors[: len(prompts)].reshape(len(names), -1, vectors.shape[1]).mean(axis=1))
    return _unit(named + vectors[len(prompts) :])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def _widened(vectors: Floats, width: int) -> Floats:
    """An image of many channels has a vector for each three, and the words are compared with their mean."""
    count = width // vectors.shape[1]
    return np.tile(vectors, count) / count
