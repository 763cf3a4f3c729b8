"""The user's data with its answer key: the true classes, and an expert's probabilities or votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_CLASSES
from workbench.core.progress import Progress
from workbench.data.features.meaning import name_slopes
from workbench.data.features.pipeline import Features, extract, language_warnings
from workbench.data.features.recipe import Recipe
from workbench.data.tables import Role, Table, TableOptions, read_table
from workbench.io.imports.answer_key import key_rows
from workbench.io.imports.cells import PROBABILITY_NAMES, class_counted_by, probabilities_in, spaced, votes_in
from workbench.io.imports.mapping import class_column_of, find_id_column
from workbench.items.pool import Pool
from workbench.items.sources import SUBFOLDERS
from workbench.log.classes import name_key
from workbench.project.extraction import Consent, fetch_for_language, fetch_models
from workbench.session.creating import read_new_pool
from workbench.simulation.experts import Expert

FEWEST_ITEMS = 12
Votes = Mapping[str, str] | Sequence[str]  # class -> column, or columns named after their classes


@dataclass(frozen=True, kw_only=True)
class KeySpec:
    """Columns of `file`, or else of the data itself. For a folder, `truth` may be "subfolders"."""

    truth: str | None
    file: Path | None = None
    probability: str | None = None
    votes: Votes = ()


@dataclass(frozen=True, eq=False)
class AnswerKey:
    classes: list[str]
    truth: Ints  # -1 where unknown
    expert: Expert | None = None
    columns: tuple[str, ...] = ()


def key_for(pool: Pool, spec: KeySpec, notes: list[str], progress: Progress) -> tuple[AnswerKey, Ints]:
    """The key, and each item's place in it or -1."""
    places = np.arange(len(pool))
    if spec.file is not None:
        table = read_table(spec.file, progress=progress)
        ids = find_id_column(table, pool)
        key = _from_table(table, spec.truth or class_column_of(table, ids), spec, notes)
        places[:] = -1
        for place, row in enumerate(key_rows(table, pool, ids, list(key.columns))):
            if row >= 0:
                if places[row] >= 0 and key.truth[places[row]] != key.truth[place]:
                    raise WorkbenchError(
                        f"{table.path.name} gives {pool.ids[row]!r} two different classes. Keep one."
                    )
                places[row] = place
        return key, places
    if pool.table is not None:
        key = _from_table(pool.table, spec.truth or class_column_of(pool.table, None), spec, notes)
        if pool.spec.id_column in key.columns:
            raise WorkbenchError(
                f"{pool.spec.id_column} cannot be both the id and an answer. Choose another."
            )
        return key, places
    if spec.truth != SUBFOLDERS or spec.probability or spec.votes:
        raise WorkbenchError(
            f"{pool.kind.description.capitalize()} has no columns. Give the truth as {SUBFOLDERS!r}, "
            "or give a key: a table with a row for each file."
        )
    folders = [name for dataset in pool.datasets for name in dataset.subfolders()]
    spellings = {name_key(name): name for name in sorted(set(folders) - {""})}
    index_of = {name: index for index, name in enumerate(spellings)}
    truth = np.array([index_of.get(name_key(name), -1) for name in folders])
    return AnswerKey(list(spellings.values()), truth), places


def _from_table(table: Table, column: str, spec: KeySpec, notes: list[str]) -> AnswerKey:
    column = table.column(column).name
    codes, classes = table.categories(column)
    truth = codes.astype(np.int64)
    check_enough(truth[truth >= 0], classes)
    if spec.probability:
        stated = table.column(spec.probability).name
        expert = _from_probabilities(table, stated, truth, classes, notes)
        return AnswerKey(classes, truth, expert, (column, stated))
    if not spec.votes:
        return AnswerKey(classes, truth, None, (column,))

    columns = _vote_columns(table, spec.votes, classes)
    counts = np.zeros((len(truth), len(classes)))
    for name, index in columns.items():
        counts[:, index] += votes_in(table, name)
    # Ties are broken at random, or they would all go to the first class.
    tie_breaks = np.random.default_rng(0).random(counts.shape)
    majority = np.argmax((counts == counts.max(axis=1, keepdims=True)) * tie_breaks, axis=1)
    if unvoted := int(((counts.sum(axis=1) == 0) & (truth >= 0)).sum()):
        notes.append(f"Rows without votes, which the expert can only guess at: {unvoted:,}.")
    return AnswerKey(classes, truth, Expert.from_votes(counts, majority), (column, *columns))


def _from_probabilities(
    table: Table, column: str, truth: Ints, classes: list[str], notes: list[str]
) -> Expert:
    values = probabilities_in(table, column)
    if np.isnan(values).all():
        raise WorkbenchError(f"{column} is empty. Choose a column of probabilities.")
    given = ~np.isnan(values)
    if blanks := int((~given & (truth >= 0)).sum()):
        notes.append(f"Rows without a probability, for which the expert says 100%: {blanks:,}.")
    if len(classes) == 2:
        # A column that is mostly under a half for just one class is FSAL's fractional score for the other.
        low = [bool(np.sign(values[given & (truth == index)] - 0.5).sum() < 0) for index in (0, 1)]
        if low[0] != low[1]:
            notes.append(
                f"{column} is read as the probability of {classes[low[0]]!r}, whatever a row's class."
            )
            return Expert.from_scores(np.where(given, values if low[0] else 1 - values, truth == 1))
    return Expert.from_probabilities(len(classes), truth, np.where(given, values, 1.0))


def _vote_columns(table: Table, votes: Votes, classes: list[str]) -> dict[str, int]:
    """The class that each column counts. A name may hold a *."""
    pairs = [(str(name), column) for name, column in votes.items()] if isinstance(votes, Mapping) else []
    for pattern in () if pairs else votes:
        fitting = [c.name for c in table.columns if fnmatchcase(name_key(c.name), name_key(pattern))]
        pairs += [(name, name) for name in (fitting if "*" in pattern and fitting else [pattern])]
    columns = {}
    for name, column in pairs:
        column, counted = table.column(column).name, class_counted_by(name, classes)
        if not counted:
            raise WorkbenchError(
                f"{name} names none of the classes ({listing(classes)}). "
                f"Call vote columns like votes_{classes[0]}."
            )
        columns[column] = classes.index(counted)
    if absent := [name for index, name in enumerate(classes) if index not in columns.values()]:
        raise WorkbenchError(f"No vote column was given for {listing(absent)}. Give one for each class.")
    return columns


def looks_like_answers(column: str, classes: list[str]) -> bool:
    """Such as confidence, votes_gull or p_gull: the names that labels are imported from."""
    marks = (*PROBABILITY_NAMES, "votes", "p")
    return name_key(column) in PROBABILITY_NAMES or any(
        spaced(column) in (spaced(f"{mark} {name}"), spaced(f"{name} {mark}"))
        for mark in marks
        if f" {mark} " in spaced(column)
        for name in classes
    )


def check_enough(truth: Ints, classes: list[str]) -> None:
    present, names = len(np.unique(truth)), set(classes)
    if lists := [name for name in classes if ";" in name and {*map(str.strip, name.split(";"))} <= names]:
        raise WorkbenchError(
            f"The truth holds tags, such as {lists[0]!r}, and a simulation takes one class for each item. "
            "Choose a column that says yes or no for one tag."
        )
    if len(classes) > MAX_CLASSES or (len(truth) >= FEWEST_ITEMS and present > len(truth) / 2):
        raise WorkbenchError(
            f"The truth has {len(classes):,} different values for {len(truth):,} items. "
            f"Choose a column of classes: at most {MAX_CLASSES}, with several items each."
        )
    if len(truth) < FEWEST_ITEMS or present < 2:
        raise WorkbenchError(
            f"A simulation needs at least {FEWEST_ITEMS} items of known class, in at least two classes. "
            f"The key has {len(truth):,} in {present}. Check the truth."
        )


@dataclass(frozen=True, eq=False)
class KeyedData:
    """Only the items that have both features and a known class."""

    features: Floats
    embedded: bool
    classes: list[str]
    truth: Ints
    expert: Expert | None  # from the probability or the votes
    columns: list[str]  # that the features are made of
    notes: list[str]
    name_slopes: Floats | None = None


@dataclass(frozen=True, eq=False)
class WholePool:
    """All items, as a project has them."""

    pool: Pool
    features: Features
    keyed_rows: Ints  # the row of each item of the `KeyedData`


def read_keyed(
    data: Path,
    spec: KeySpec,
    *,
    options: TableOptions,
    recipe: Recipe,
    id_column: str | None,
    ignore: Sequence[str],
    download: Consent,
    progress: Progress,
    by_language: bool = False,
) -> tuple[KeyedData, WholePool]:
    pool = read_new_pool(data, options, recipe, id_column, ignore, progress)
    notes = list(pool.warnings)
    key, places = key_for(pool, spec, notes, progress)
    if pool.table is not None:
        named = [name for name in key.columns if pool.table.has_column(name) and name != pool.spec.id_column]
        alike = [c for c in pool.shown_columns if c not in named and looks_like_answers(c, key.classes)]
        if alike:
            notes.append(f"Left out, as they seem to hold answers: {listing(alike)}.")
        pool = read_new_pool(data, options, recipe, id_column, [*ignore, *named, *alike], progress)
    known = np.append(key.truth, -1)[places] >= 0
    check_enough(key.truth[places[known]], key.classes)

    if by_language:
        recipe = fetch_for_language(pool.datasets, pool.spec.recipe, download, progress)
        if recipe != pool.spec.recipe:
            pool = Pool(pool.datasets, replace(pool.spec, recipe=recipe))
            notes.append(f'Not all of the text is English, so the text features are "{recipe.text}".')
    notes += language_warnings(pool.datasets, pool.spec.recipe)
    fetch_models(pool.datasets, pool.spec.recipe, download, progress)
    (features,) = extract(pool.datasets, pool.spec.recipe, progress)
    kept = known[features.rows]
    in_key = places[features.rows[kept]]
    check_enough(key.truth[in_key], key.classes)
    if unknown := int((~known).sum()):
        notes.append(f"Items left out, as the key gives them no class: {unknown:,}.")
    if features.failed:
        notes.append(f"Items left out, as they could not be read: {len(features.failed):,}.")
    keyed = KeyedData(
        features.matrix if kept.all() else features.matrix[kept],
        features.embedded,
        key.classes,
        key.truth[in_key],
        key.expert and key.expert.for_rows(in_key),
        [name for name, role in pool.shown_columns.items() if role not in (Role.ID, Role.IGNORED)],
        notes,
        name_slopes(features, [(name, "") for name in key.classes], progress),
    )
    return keyed, WholePool(pool, features, features.rows[kept])
