"""The tables that are exported: a row for each item, answer, prediction or class, or the user's own."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.analysis.groups import grouping
from workbench.analysis.labels import all_answers, annotators_of, prediction_visible, tied_classes
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.reasons import BY_COIN, Reason
from workbench.core.results import Prediction, Share
from workbench.data.tables import Role, Table
from workbench.data.tables.spelling import LIMIT
from workbench.goals.base import SOURCES, FinalClasses, FinalRows
from workbench.goals.registry import goal_of
from workbench.goals.results import final_classes, shares, shares_by
from workbench.io.exports import legend
from workbench.io.exports.metadata.scans import has_burned_in_text
from workbench.io.exports.sheet import (
    BOOLEAN,
    NUMBER,
    TEXT,
    WHOLE,
    Columns,
    Export,
    Sheet,
    columns_of,
    lists_of,
    rounded,
)
from workbench.io.imports.own_exports import appended_prefix
from workbench.items.pool import Pool
from workbench.log.classes import name_key
from workbench.log.evidence import Basis
from workbench.log.label_log import ItemState, Status
from workbench.project.trainer import PoolModel
from workbench.sampling.census import FEWEST_DRAWS, TOO_EARLY, Census

GONE = -1  # the row of a labeled item that is no longer in the data
FINAL_COLUMNS = ("final_class", "final_probability", "final_source")
STANDING = "probability_is_standing"
_PROVENANCE = {
    "sampling_probability": NUMBER,
    "reason": TEXT,
    "strategy": TEXT,
    "annotator": TEXT,
    "answers": WHOLE,
    "time": TEXT,
    "seconds": NUMBER,
    "prediction_visible": BOOLEAN,
}
_COUNTS = {
    **dict.fromkeys(("by", "group", "class"), TEXT),
    **dict.fromkeys(("share", "share_low", "share_high"), NUMBER),
    **dict.fromkeys(("count", "count_low", "count_high", "items"), WHOLE),
}
_MEANS = dict.fromkeys(("mean_probability", "mean_probability_low", "mean_probability_high"), NUMBER)
_EXACT_WHOLE = 2**53
_DAY = 86_400_000  # milliseconds
_FIRST_EXCEL_DAY = -25_508  # 1 March 1900; its calendar is wrong before that
_LIMIT_OR_NAMED_ZONE = LIMIT.pattern + r"|:\d\d( [AP]M)? ([A-Z]{3}|[-+]\d{4})"
_CLOCK_ALONE_OR_ZONE = r"^[-−]?\d+:\d\d|:\d\d.*(z|utc|gmt|[-+]\d\d(:?\d\d)?)$"


class ExportedItems:
    """Labels in the order given, or the pool in its own order and then the labels that have gone from it.

    Each has its row in the pool, its number in the log, and the number of the labeled item of which it is
    an exact duplicate. The number 0 stands for none.
    """

    def __init__(self, job: Export) -> None:
        self._job, state = job, job.state
        self.numbers = np.array(list(state.log.labeled), np.int64)
        self.rows, self._originals = self._rows_of(self.numbers), np.zeros_like(self.numbers)
        if job.plan.wants_every_item:
            self._add_pool()

    def sheet(self) -> Sheet:
        names = self._job.state.classes.names
        width = self._job.model.features.matrix.shape[1] if self._job.model else 0
        return Sheet(len(self.rows), self.columns, names, legend.of_items(names, width))

    def columns(self, which: slice | Ints) -> Columns:
        job, names = self._job, self._job.state.classes.names
        types = {"class": TEXT, "probability": NUMBER} | {f"p_{name}": NUMBER for name in names}
        types |= ({"fractional_score": NUMBER} if len(names) == 2 else {}) | _PROVENANCE | {"note": TEXT}
        types |= {"status": TEXT, "duplicate_of": TEXT} if job.plan.wants_every_item else {}
        # Most of a pool is untouched, so each different record is made once.
        pairs, places = np.unique(self.numbers[which] << 32 | self._originals[which], return_inverse=True)
        records = [self._record(*divmod(pair, 1 << 32)) for pair in pairs.tolist()]
        said = columns_of(records, types | {"ruled_by": TEXT, STANDING: BOOLEAN, "tied_with": TEXT})
        columns = {"id": self._ids(which)} | {name: said[name].take(places) for name in types}
        rows, standing = self.rows[which], job.state.works.all_standing(self.rows[which])
        if job.state.works.records and job.plan.wants_every_item:
            work = job.state.pool.arrow_ids.take(pa.array(standing, mask=rows == GONE))
            columns["status"] = pc.if_else(rows != standing, "duplicate", columns["status"])
            columns["duplicate_of"] = pc.if_else(rows != standing, work, columns["duplicate_of"])
            columns["work"] = work
        if (weights := self._survey_weights) is not None:
            columns["survey_weight"] = pa.array(
                weights[rows].round(6), mask=np.isnan(weights[rows]) | (rows == GONE)
            )
        if job.plan.wants_predictions:
            columns |= self._predicted(standing, rows != standing)
        if job.split:
            has_class = columns.get("final_class", columns["class"]).is_valid()
            columns["split"] = job.split.names(self.rows[which], np.asarray(has_class))
        if job.plan.with_features and job.model:
            columns |= self._features(job.model, self.rows[which])
        if job.plan.final_first:
            columns = {name: columns[name] for name in ("id", *FINAL_COLUMNS)} | columns
        if pool := job.state.linked_pool:
            rows = pa.array(self.rows[which], mask=self.rows[which] == GONE)
            columns |= {name: pool.arrow(name).take(rows).combine_chunks() for name in pool.origin_columns}
        if job.has_rulings:
            columns["ruled_by"] = said["ruled_by"].take(places)
        if job.has_standing_probabilities:
            columns[STANDING] = said[STANDING].take(places)
        return columns | ({"tied_with": said["tied_with"].take(places)} if job.tie_count else {})

    def _rows_of(self, numbers: Ints) -> Ints:
        rows = (self._job.state.items[number].position for number in numbers.tolist())
        return np.array([GONE if row is None else row for row in rows], np.int64)

    def _add_pool(self) -> None:
        state, pool, present = self._job.state, self._job.state.pool, self.rows != GONE
        gone = self.numbers[:0] if self._job.plan.with_table else self.numbers[~present]
        numbers, by_twin = np.zeros((2, len(pool)), np.int64)
        touched = np.array(list(state.log.item_states), np.int64)
        rows = self._rows_of(touched)
        numbers[rows[rows != GONE]] = touched[rows != GONE]
        twins, first = np.unique(pool.twins[self.rows[present]], return_index=True)
        by_twin[twins] = self.numbers[present][first]
        originals = by_twin[pool.twins]
        originals[state.rows_with(Status.LABELED, Status.SKIPPED, Status.UNUSABLE)] = 0
        copies, standing = state.works.copies, state.works.originals
        is_labeled = np.isin(standing, self.rows)
        numbers[copies], originals[copies] = 0, np.where(is_labeled, numbers[standing], originals[standing])
        self.rows = np.r_[np.arange(len(pool)), np.full_like(gone, GONE)]
        self.numbers, self._originals = np.r_[numbers, gone], np.r_[originals, np.zeros_like(gone)]

    def _ids(self, which: slice | Ints) -> pa.Array:
        state, rows, numbers = self._job.state, self.rows[which], self.numbers[which]
        if not self._job.plan.wants_every_item:
            return pa.array(map(state.id_of, numbers.tolist()), TEXT)
        gone = pa.array(map(state.id_of, numbers[rows == GONE].tolist()), TEXT)
        return pa.concat_arrays([state.pool.arrow_ids.take(rows[rows != GONE]), gone])

    def _record(self, number: int, original: int) -> dict[str, object]:
        state, names = self._job.state, self._job.state.classes.names
        item_state = state.log.item_states[number] if number else ItemState()
        labeled = state.log.labeled[original] if original else item_state
        record: dict[str, object] = {
            "note": item_state.note if item_state.notes and self._job.plan.with_notes else None,
            "status": "duplicate" if original else str(item_state.status),
            "duplicate_of": state.id_of(original) if original else None,
            "tied_with": "; ".join(tied_classes(state, labeled)[1:]) or None,
        }
        if label := labeled.soft_label:
            stated = [rounded(share) for share in label.distribution.tolist()]
            record |= _label(
                names, state.classes.title(label.class_index), rounded(label.probability), stated
            )
            record["fractional_score"] = stated[-1]
        if origin := item_state.origin:
            answers = item_state.deciding
            seconds = [answer.seconds for answer in answers if answer.seconds is not None]
            record |= {
                "sampling_probability": origin.sampling_probability if origin.reason in BY_COIN else None,
                "reason": str(origin.reason or Reason.MANUAL),
                "strategy": origin.strategy,
                "annotator": "; ".join(map(self._job.name_of, annotators_of(answers).split("; "))),
                "answers": len(item_state.answers),
                "ruled_by": self._job.name_of(item_state.ruling.annotator) if item_state.ruling else None,
                "time": max(answer.time for answer in answers),
                "seconds": round(sum(seconds), 2) if seconds else None,
                "prediction_visible": prediction_visible(answers),
                STANDING: any(answer.is_standing for answer in answers),
            }
        return record

    def _predicted(self, rows: Ints, are_copies: Bools) -> Columns:
        names, model = self._job.state.classes.names, self._job.filling_model
        known, predicted = np.zeros(len(rows), bool), None
        shares, confidence = np.zeros((len(rows), len(names))), np.zeros(len(rows))
        if model is not None and len(rows):
            known, distributions, chances = predicted = model.predict_answers(rows)
            shares[known], confidence[known] = distributions, chances.max(axis=1)
        columns = _prefixed("predicted_", _model_columns(names, shares, confidence, ~known))
        if self._job.plan.wants_every_item:
            final = self._before_the_model.of_rows(rows, predicted)
            final.sources[are_copies & (final.sources != Basis.SUGGESTED)] = SOURCES.index("duplicate")
            columns |= self._final(final, rows == GONE)
        return columns

    def _features(self, model: PoolModel, rows: Ints) -> Columns:
        known, matrix = model.features_at(rows)
        if self._job.plan.format not in ("csv", "xlsx"):
            return {"features": lists_of(matrix.astype(np.float32), ~known)}
        columns = enumerate(matrix.T.astype(np.float64).round(6), 1)
        return {f"feature_{number}": pa.array(column, mask=~known) for number, column in columns}

    def _final(self, final: FinalRows, gone: Bools) -> Columns:
        none, names = (final.classes < 0) | gone, self._job.state.classes.names

        def numbers(values: Floats) -> pa.Array:
            # The model's have nine decimals, as in its own columns.
            values = np.where(final.sources == Basis.SUGGESTED, values.round(9), values.round(12))
            return pa.array(values, NUMBER, mask=none | np.isnan(values))

        columns = {
            f"p_{name}": numbers(each) for name, each in zip(names, final.distributions.T, strict=True)
        }
        columns |= {
            "confidence": numbers(final.confidence),
            "class": pa.array(self._job.state.classes.titles, TEXT).take(pa.array(final.classes, mask=none)),
            "probability": numbers(final.probabilities),
            "source": pa.array(SOURCES, TEXT).take(pa.array(final.sources, mask=none)),
        }
        return _prefixed("final_", columns)

    @cached_property
    def _survey_weights(self) -> Floats | None:
        """Only where they say something: once every item has evidence, all are 1."""
        state = self._job.state
        if state.linked_pool is None or (len(state.log.queries) < FEWEST_DRAWS and not state.rounds):
            return None
        census = Census.of(state)
        if (weights := census.survey_weights() if census.unknown_count else None) is not None:
            weights[state.works.copies] = np.nan
        return weights

    @cached_property
    def _before_the_model(self) -> FinalClasses:
        """The model's classes are filled in from its columns, so that it predicts each row once."""
        final = final_classes(self._job.state, None)
        if self._job.split:  # what was frozen came from a model that had seen test answers
            final.thaw()
        return final


def are_present(job: Export, rows: Ints) -> Bools:
    """Whether each is still in the data and, where items are images, has one that can be read and shared."""
    pool, present = job.state.pool, rows != GONE
    if pool.has_images:
        found = map(pool.locate, rows[present].tolist())
        present[rows != GONE] = [i not in d.image_problems and d.image_path(i) is not None for d, i in found]
    return present & ~are_withheld(job, rows)


def are_withheld(job: Export, rows: Ints) -> Bools:
    """Whether each has an image with a patient's details in its pixels, and those were not asked for."""
    pool = job.state.pool
    if job.plan.with_image_metadata or not pool.has_images:
        return np.zeros(len(rows), bool)
    images = (None if row == GONE else pool.image(row) for row in rows.tolist())
    return np.array([image is not None and has_burned_in_text(image) for image in images], bool)


def answer_sheet(job: Export) -> Sheet:
    """crowd-kit's long table."""
    answers, names = all_answers(job.state), job.state.classes.names
    types = {"task": TEXT, "worker": TEXT, "label": TEXT, "probability": NUMBER}
    types |= {f"p_{name}": NUMBER for name in names}
    types |= {STANDING: BOOLEAN} if job.has_standing_probabilities else {}

    def part(which: slice) -> Columns:
        records = [
            {"task": a.item, "worker": job.name_of(a.annotator), "label": a.class_name}
            | {"probability": rounded(a.probability), STANDING: a.probability_is_standing}
            | {f"p_{name}": rounded(share) for name, share in a.distribution.items()}
            for a in answers[which]
        ]
        return columns_of(records, types)

    return Sheet(len(answers), part)


def prediction_sheet(prediction: Prediction) -> Sheet:
    def part(which: slice) -> Columns:
        ids = pa.array(prediction.items[which], TEXT)
        numbers = prediction.probabilities[which], prediction.confidence[which]
        return {"id": ids} | _model_columns(prediction.classes, *numbers)

    return Sheet(len(prediction.items), part, prediction.classes, legend.of_predictions(prediction.classes))


def _model_columns(
    names: Sequence[str], probabilities: Floats, confidence: Floats, unknown: Bools | None = None
) -> Columns:
    # Nine decimals keep each row's sum at 1 for any check, at half the length.
    shares = np.array(probabilities.T, np.float64, order="C").round(9)
    best, probability, *each = (pa.array(a, mask=unknown) for a in (shares.argmax(0), shares.max(0), *shares))
    columns = _label(names, pa.array(names, TEXT).take(best), probability, each)
    return columns | {"confidence": pa.array(confidence.round(9), NUMBER, mask=unknown)}


def _prefixed(prefix: str, columns: Columns) -> Columns:
    return {prefix + name: column for name, column in columns.items()}


def _label(names: Sequence[str], given: object, probability: object, shares: Sequence[object]) -> dict:
    each = {f"p_{name}": share for name, share in zip(names, shares, strict=True)}
    return {"class": given, "probability": probability} | each


def count_sheet(job: Export) -> Sheet:
    """The pool's rows come first, and name no group. The groups are the goal's, unless others are asked."""
    state, by = job.state, job.plan.by
    groups = goal_of(state).groups(state) if by is None else grouping(state, by)
    if (whole := shares(state)) is None:
        raise WorkbenchError(TOO_EARLY)

    def parts(whole: dict[str, Share] | None, of: str) -> Iterator[tuple[Any, ...]]:
        yield from ((None, None, *each) for each in (whole or {}).items())
        if groups and (found := shares_by(state, groups.columns, of)):
            for name, of_group in zip(groups.names, found.values(), strict=True):
                yield from ((groups.title, name, *each) for each in of_group.items())

    def ends(share: Share) -> list[float]:
        return [round(value, 6) for value in (share.estimate, share.low, share.high)]

    rows, types = [[*head, *ends(s), *s.counts, s.items] for *head, s in parts(whole, "class")], _COUNTS
    if Census.of(state).has_probabilities:
        means = parts(shares(state, "probability"), "probability")
        rows, types = [row + ends(mean[-1]) for row, mean in zip(rows, means, strict=True)], _COUNTS | _MEANS
    if (classes := state.classes).has_parents:
        for row, (*_, name, share) in zip(rows, parts(whole, "class"), strict=True):
            row += [
                classes.parent_name(classes.index(name)),
                round(share.stops_here, 6),
                round(share.stops_above, 6),
            ]
        types = types | {"parent": TEXT, "share_stopping_here": NUMBER, "share_stopping_above": NUMBER}
    return Sheet.of([dict(zip(types, row, strict=True)) for row in rows], types, legend.OF_COUNTS)


def joined_sheet(job: Export, appended: Sheet) -> Sheet:
    """The user's own table, with the columns of a sheet that has a row for each of its rows."""
    pool = job.state.pool
    written = pool.tables[0].written_names
    cells = own_columns(job, _column_names(pool), typed=job.plan.format not in ("csv", "draws"))
    cells = {written.get(name, name): column for name, column in cells.items()}
    own, id_column = {name_key(name) for name in cells}, pool.spec.id_column or ""
    has_id = name_key(written.get(id_column, id_column)) == "id"
    added = [name for name in appended.types if name != "id" or not has_id]
    prefixes = map(appended_prefix, count())
    prefix = next(p for p in prefixes if not any(name_key(p + name) in own for name in added))

    def part(which: slice) -> Columns:
        ours = appended.part(which)
        return {name: column[which] for name, column in cells.items()} | {prefix + n: ours[n] for n in added}

    meanings = dict.fromkeys(cells, legend.OWN_COLUMN) | {prefix + n: appended.meanings[n] for n in added}
    ids = [written.get(id_column, id_column), *(prefix + name for name in appended.id_columns)]
    return Sheet(appended.count, part, appended.classes, meanings, ids)


def own_columns(job: Export, names: Sequence[str], typed: bool) -> Columns:
    """For every row of the pool. `typed` gives numbers as numbers, and in a workbook dates as dates."""
    pool, columns = job.state.pool, {}
    if job.limit is not None:
        first = (_row(table, index, names) for table in pool.tables for index in range(table.row_count))
        return columns_of(list(islice(first, job.limit)), dict.fromkeys(names, TEXT))
    # One file cannot hold both decimal marks and still be read.
    typed = typed or any(table.decided.decimal == "," for table in pool.tables)
    for done, name in enumerate(names):
        job.progress("Reading the columns", done, len(names))
        column = _numbers(pool, name) if typed else None
        if column is None and job.plan.format == "xlsx":
            column = _dates(pool, name)
        columns[name] = _texts(pool, name) if column is None else column
    return columns


def _column_names(pool: Pool) -> list[str]:
    names: list[str] = []
    for table in pool.tables:
        known = {table.column(name).name for name in names if table.has_column(name)}
        names += [column.name for column in table.columns if column.name not in known and not column.parts]
    return names


def _row(table: Table, index: int, names: Sequence[str]) -> dict[str, str]:
    cells = dict(zip((column.name for column in table.columns), table.row(index), strict=True))
    return {name: cells[table.column(name).name] for name in names if table.has_column(name)}


def _texts(pool: Pool, name: str) -> pa.ChunkedArray:
    chunks: list[pa.Array] = []
    for table in pool.tables:
        chunks += table.arrow(name).chunks if table.has_column(name) else [pa.nulls(table.row_count, TEXT)]
    cells = pa.chunked_array(chunks, TEXT)
    is_empty = pc.equal(cells, "")
    return pc.if_else(is_empty, None, cells) if pc.any(is_empty).as_py() else cells


def _numbers(pool: Pool, name: str) -> pa.Array | None:
    if (values := _values(pool, name, Role.NUMBER)) is None:
        return None
    whole = np.isnan(values) | ((values == np.floor(values)) & (np.abs(values) < _EXACT_WHOLE))
    numbers = pa.array(values, from_pandas=True)
    return numbers.cast(WHOLE) if whole.all() else numbers


def _dates(pool: Pool, name: str) -> pa.Array | None:
    """None where a workbook's date would say something else than the cell: it has no time zone, for one."""
    days = _values(pool, name, Role.DATE)
    if days is None or any(table.column(name).spelling.dotted_clock for table in pool.tables):
        return None
    ticks = np.round(days * _DAY)
    unfit = (days < _FIRST_EXCEL_DAY) | (np.abs(days * _DAY - ticks) > 0.002)
    not_plain = pc.match_substring_regex(_texts(pool, name), _CLOCK_ALONE_OR_ZONE, ignore_case=True)
    if unfit.any() or pc.any(not_plain).as_py():
        return None
    moments = pa.array(ticks, from_pandas=True).cast(WHOLE).cast(pa.timestamp("ms"))
    return moments if (ticks % _DAY > 0).any() else moments.cast(pa.date32())


def _values(pool: Pool, name: str, role: Role) -> Floats | None:
    """None unless every cell has a finite value or is missing: a stray word must not vanish."""
    parts = []
    for table in pool.tables:
        if not table.has_column(name) or (column := table.column(name)).role is not role:
            return None
        if pc.any(pc.match_substring_regex(table.arrow(name), _LIMIT_OR_NAMED_ZONE)).as_py():
            return None
        parts.append(table.numbers(name))
        if (gaps := ~np.isfinite(parts[-1])).any():
            marks = table.arrow(name).filter(pa.array(gaps)).unique().to_pylist()
            if not all(map(column.spelling.is_missing, marks)):
                return None
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
