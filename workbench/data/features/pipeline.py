"""From datasets and a recipe to the matrix that the models learn from, and the same for new data."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COLUMNS
from workbench.core.progress import Progress, no_progress
from workbench.core.stored import State, Stored
from workbench.data.dataset import Dataset
from workbench.data.features.downloads import Download
from workbench.data.features.embeddings import Embeddings, FeatureLayout, Reduction, usable_rows
from workbench.data.features.extraction import embed_texts
from workbench.data.features.inputs import OWN, Inputs, modalities_for
from workbench.data.features.recipe import Recipe
from workbench.data.features.registry import IMAGE, LETTERS, TEXT, extractors_for, newest_version, with_role
from workbench.data.features.table import TableEncoder
from workbench.data.languages import ForeignText
from workbench.data.tables import Table

_WORTH_SWITCHING = 0.05  # of the texts; below it, a larger download and slower extraction cost too much
_MODALITIES: tuple[list[str], ...] = (
    [],
    [IMAGE],
    [TEXT],
    [IMAGE, TEXT],
    [OWN],
    [TEXT, LETTERS],
    [IMAGE, TEXT, LETTERS],
)
_MANY_TEXTS = 5000  # whose runs of letters the first question should not wait for


class UnknownFeatures(WorkbenchError):
    """They were made by a newer workbench."""


@dataclass(frozen=True, eq=False)
class FeatureMap:
    recipe: Recipe
    encoder: TableEncoder | None  # None without table columns to learn from
    models: Mapping[str, Any]  # by modality: what its extractor learnt from the pool, or None
    layout: FeatureLayout
    centre: Floats | None

    @property
    def width(self) -> int:
        reduced = sum(reduction.axes.shape[1] for reduction in self.layout.reductions)
        return reduced + (self.encoder.dimension if self.encoder else 0) or 1

    @property
    def blocks(self) -> Iterator[tuple[str, Reduction, slice]]:
        """Each embedding's modality, its reduction and its columns of the features."""
        start = self.encoder.dimension if self.encoder else 0
        for modality, reduction in zip(self.models, self.layout.reductions, strict=True):
            yield modality, reduction, slice(start, start := start + reduction.axes.shape[1])

    @property
    def takes_vectors(self) -> bool:
        """Whether the user's own embeddings come with the data, in a file of their own."""
        return OWN in self.models and not self.recipe.embedding_columns

    def recipe_with(self, dataset: Dataset, embeddings: Path | None) -> Recipe:
        if self.takes_vectors and embeddings is None:
            raise WorkbenchError(
                f"This model learns from your own embeddings. Give a .npy file for {dataset.path} too."
            )
        if embeddings is not None and not self.takes_vectors:
            raise WorkbenchError("This model does not learn from a .npy file. Leave the embeddings out.")
        return replace(self.recipe, embeddings=None if embeddings is None else str(embeddings))

    def transform(
        self, dataset: Dataset, progress: Progress = no_progress, embeddings: Path | None = None
    ) -> tuple[Ints, Floats]:
        """The rows of other data that can be read, and their features on the same axes as the pool's."""
        recipe = self.recipe_with(dataset, embeddings)
        columns = _encoded_columns([dataset], self.encoder, progress)
        everything = np.arange(len(dataset))
        with closing(Inputs([dataset], recipe, self.models, progress)) as inputs:
            inputs.start(everything)
            blocks = inputs.wait_for(everything, progress).values()
        rows, _ = usable_rows(columns, blocks, everything)
        matrix = self.layout.matrix(columns, blocks, rows, progress)
        return rows, matrix if self.centre is None else matrix - self.centre

    def with_texts(self, point: Floats, texts: list[str], progress: Progress) -> Floats:
        """The features that the item at `point` would have with each of these texts in place of its own."""
        changed, rows = np.tile(point, (len(texts), 1)), np.arange(len(texts))
        for modality, reduction, span in self.blocks:
            if modality not in (TEXT, LETTERS):
                continue
            if model := self.models[modality]:
                vectors = model.vectors(texts, progress)
            else:
                vectors = embed_texts(self.recipe.extractor(TEXT), texts, self.recipe.model_folder, progress)
            block = Embeddings(vectors, rows, np.fromiter(map(bool, texts), bool))
            changed[:, span] = self.layout.scale * reduction.apply(block, rows, progress)
            changed[:, span] -= 0 if self.centre is None else self.centre[span]
        return changed

    def state(self) -> State:
        """Without the recipe's paths, which mean nothing on another computer."""
        embeddings = [
            {
                "modality": modality,
                "extractor": None if modality == OWN else self.recipe.extractor(modality).name,
                "model": model and model.state(),
            }
            for modality, model in self.models.items()
        ]
        return {
            "version": self.recipe.version,
            "table": self.encoder and self.encoder.state(),
            "embeddings": embeddings,
            "embedding_columns": list(self.recipe.embedding_columns),
            "centre": self.centre,
        } | self.layout.state()

    @classmethod
    def restored(cls, stored: Stored, model_folder: str | None) -> Self:
        columns = tuple(stored.names("embedding_columns", MAX_COLUMNS))
        version = stored.whole("version", 1, 2**31)
        if version > newest_version():
            raise UnknownFeatures
        recipe = Recipe(version=version, embedding_columns=columns, model_folder=model_folder)
        parts = stored.parts("embeddings", 3)
        modalities = [part.text("modality") for part in parts]
        stored.require("embeddings", modalities == [OWN] if columns else modalities in _MODALITIES)
        models: dict[str, Any] = dict.fromkeys(modalities)
        for modality, part in zip(modalities, parts, strict=True):
            if modality != OWN:
                if (name := part.text("extractor")) not in extractors_for(modality):
                    raise UnknownFeatures
                if modality != LETTERS:
                    recipe = replace(recipe, image=name) if modality == IMAGE else replace(recipe, text=name)
                if restore := recipe.extractor(modality).restore_model:
                    models[modality] = restore(part.part("model"))
        encoder = TableEncoder.restored(stored.part("table")) if stored.has("table") else None
        mapping = cls(recipe, encoder, models, FeatureLayout.restored(stored, len(models)), None)
        return replace(mapping, centre=stored.array("centre", mapping.width)) if models else mapping


def _encoded_columns(datasets: Sequence[Dataset], encoder: TableEncoder | None, progress: Progress) -> Floats:
    if encoder is None:
        return np.zeros((sum(map(len, datasets)), 0), np.float32)
    parts = [encoder.transform(_table_of(dataset), progress) for dataset in datasets]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _table_of(dataset: Dataset) -> Table:
    if dataset.table is None:
        raise WorkbenchError(f"{dataset.path} has no columns, but this project's data is a table.")
    return dataset.table


@dataclass(frozen=True, eq=False)
class Features:
    rows: Ints  # the items that have features, sorted
    matrix: Floats  # float32 (len(rows), d), centred
    complete: bool  # False for a stage; each stage has its own axes, so never mix two
    embedded: bool  # the matrix is only reduced embeddings
    failed: dict[int, str]  # the items that could not be read, and why
    # Before reduction, by modality. Once complete, they are mapped from disk.
    raw: dict[str, Embeddings] = field(repr=False)
    mapping: FeatureMap = field(repr=False)

    @property
    def without_letters(self) -> Floats:
        """The matrix, for those who compare the texts' wording in their own way."""
        starts = [span.start for modality, _, span in self.mapping.blocks if modality == LETTERS]
        return self.matrix[:, : min(starts, default=None)]

    def veiled(
        self, datasets: Sequence[Dataset], places: Ints, fewest: int, progress: Progress
    ) -> tuple[FeatureMap, Floats]:
        """A mapping with no item's values in it, and what it gives in place of these rows of the matrix.

        It knows only the words and categories that `fewest` items have, and those only by a hash.
        """
        blocks = dict(self.raw)
        for modality, block in self.raw.items():
            if block.model:
                model, values = block.model.veiled(block.values, fewest)
                blocks[modality] = replace(block, model=model, values=values)
        encoder = self.mapping.encoder and self.mapping.encoder.veiled(fewest)
        mapping = replace(
            self.mapping, encoder=encoder, models={m: block.model for m, block in blocks.items()}
        )
        columns = _encoded_columns(datasets, encoder, progress)
        matrix = mapping.layout.matrix(columns, blocks.values(), self.rows[places], progress)
        matrix = matrix if blocks or not encoder else matrix[self.rows[places]]
        return mapping, matrix if mapping.centre is None else matrix - mapping.centre


def pending_downloads(datasets: Sequence[Dataset], recipe: Recipe) -> list[Download]:
    """The models that `extract` would need and not find. Uses no network."""
    recipe.check_usable()
    pending = []
    for modality in (IMAGE, TEXT):
        extractor = recipe.extractor(modality)
        users = [dataset for dataset in datasets if modality in modalities_for(dataset, recipe)]
        absent = users and extractor.weights and not extractor.weights.find(recipe.model_folder)
        if absent and Inputs(users, recipe, {modality: None}, no_progress).waiting.any():
            pending.append(Download(extractor.name, extractor.version))
    return pending


def extract(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    progress: Progress = no_progress,
    first: Sequence[int] = (),
    staged: bool = False,
) -> Generator[Features, None, None]:
    """Yield the features of all items, numbered through the datasets. Never downloads.

    With `staged`, partial results come first, each about twice the last and all holding the items in
    `first`. Computing goes on while the caller works on a stage; close the generator to stop it.
    """
    recipe.check_usable()
    encoder = _fit_encoder(datasets, recipe, progress)
    models = dict.fromkeys(modalities_for(datasets[0], recipe, sum(map(len, datasets))))
    with closing(Inputs(datasets, recipe, models, progress)) as inputs:
        order, urgent = inputs.arranged(*_order(inputs.waiting, first))
        inputs.start(order)
        columns = _encoded_columns(datasets, encoder, progress)
        sizes = _stage_sizes(inputs, len(order), urgent) if staged else [len(order)]
        if staged and LETTERS in models and len(sizes) == 1 and len(inputs.waiting) > _MANY_TEXTS:
            sizes *= 2
        for stage, size in enumerate(sizes, 1):
            complete = stage == len(sizes)
            raw = inputs.wait_for(order[:size], progress, complete)
            rows, failed = usable_rows(columns, raw.values(), np.flatnonzero(~inputs.waiting))
            if complete and not len(rows):
                raise WorkbenchError(
                    f"None of the items in {datasets[0].path} could be read. "
                    f"The first: {next(iter(failed.values()), 'there are none')}."
                )
            if len(rows) < 2 and not complete:
                continue
            layout = FeatureLayout.fit(columns, raw, rows, progress)
            matrix = layout.matrix(columns, raw.values(), rows, progress)
            centre = matrix.mean(axis=0, dtype=np.float64).astype(np.float32) if raw else None
            if centre is not None:
                matrix -= centre
            if complete:
                inputs.close()  # a caller may never ask for the next one
                raw = {modality: block.on_disk() for modality, block in raw.items()}
            embedded = bool(raw) and encoder is None
            learnt = {modality: block.model for modality, block in raw.items()}
            mapping = FeatureMap(recipe, encoder, learnt, layout, centre)
            yield Features(rows, matrix, complete, embedded, failed, raw, mapping)


def _order(waiting: np.ndarray, first: Sequence[int]) -> tuple[Ints, int]:
    """The waiting items, with those among `first` ahead of a seeded shuffle; and how many those are."""
    ahead = np.zeros(len(waiting), bool)
    ahead[np.asarray(first, np.intp)] = True
    urgent = np.flatnonzero(waiting & ahead)
    rest = np.random.default_rng(0).permutation(np.flatnonzero(waiting & ~ahead))
    return np.concatenate([urgent, rest]), len(urgent)


def _stage_sizes(inputs: Inputs, waiting: int, urgent: int) -> list[int]:
    """How many of the waiting items each stage holds."""
    least, ready = inputs.first_stage, len(inputs.waiting) - waiting
    sizes = [0] if waiting and not urgent and ready >= least else []
    size = urgent + (max(least, ready) if sizes else least)
    while size * 1.5 < waiting:
        sizes.append(size)
        size = 2 * size + ready
    return [*sizes, waiting]


def _fit_encoder(datasets: Sequence[Dataset], recipe: Recipe, progress: Progress) -> TableEncoder | None:
    if datasets[0].table is None:
        return None
    tables = list(map(_table_of, datasets))
    embedded = {tables[0].column(name).name for name in recipe.embedding_columns}
    first = tables[0].with_columns(column for column in tables[0].columns if column.name not in embedded)
    encoder = TableEncoder.fit([first, *tables[1:]], progress)
    return encoder if encoder.dimension else None


def suited_to_language(datasets: Sequence[Dataset], recipe: Recipe) -> Recipe:
    """For a new project whose text features nobody has chosen."""
    found = _unread(datasets, recipe)
    if found and found.share >= _WORTH_SWITCHING:
        return replace(recipe, text=with_role("languages", TEXT).name)
    return recipe


def language_warnings(datasets: Sequence[Dataset], recipe: Recipe) -> list[str]:
    """One if the recipe gives a model made for English any other text."""
    if not (found := _unread(datasets, recipe)):
        return []
    better = with_role("languages", TEXT).name
    return [f"{found} The features in use are made for English; the “{better}” ones read other languages."]


def _unread(datasets: Sequence[Dataset], recipe: Recipe) -> ForeignText | None:
    """Each dataset has its own sample, so that a small one added to a large one is noticed."""
    if recipe.text != with_role("default", TEXT).name or recipe.has_own_embeddings:
        return None
    found = [dataset.foreign_text for dataset in datasets]
    if not (first := next(filter(None, found), None)):
        return None
    counts = [sum(map(bool, dataset.texts())) for dataset in datasets]
    return replace(
        first, share=float(np.average([each.share if each else 0 for each in found], weights=counts))
    )
