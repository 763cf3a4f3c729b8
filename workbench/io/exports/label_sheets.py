"""The other tables that are exported: a row for each answer or class, or the user's own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.analysis.labels import all_answers
from workbench.analysis.subsets import By, across, breakdown
from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.results import Share
from workbench.data.tables import Role, Table
from workbench.data.tables.spelling import LIMIT
from workbench.goals.registry import goal_of
from workbench.goals.results import shares, shares_by
from workbench.io.exports import legend
from workbench.io.exports.item_sheet import STANDING
from workbench.io.exports.sheet import (
    BOOLEAN,
    NUMBER,
    TEXT,
    WHOLE,
    Columns,
    Export,
    Sheet,
    columns_of,
    rounded,
    taken,
)
from workbench.io.imports.own_exports import appended_prefix
from workbench.items.pool import Pool
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.sampling.census import TOO_EARLY, Census
from workbench.sampling.group_census import GROUP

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


def answer_sheet(job: Export) -> Sheet:
    """crowd-kit's long table."""
    current, names = set(map(job.state.id_of, job.labeled)), job.state.classes.names
    answers = [answer for answer in all_answers(job.state) if answer.item in current]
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


def count_sheet(job: Export) -> Sheet:
    """Where there are batches, each that has had enough draws has its rows, and then all of them together."""
    rows, types = [], dict[str, pa.DataType]()
    has_batches, quantities = bool(job.state.batch_title), [GROUP, "class"] if job.state.groups else ["class"]
    for state in (*job.state.batches, *[job.state.of_batch(None)] * has_batches):
        for of in filter(partial(_can_count, state), quantities):
            own, own_types = _counts(state, job.plan.by, of)
            about = {"batch": str(state.batch or "all"), "unit": "groups" if of == GROUP else "items"}
            rows += [row | about for row in own]
            types |= own_types
    if not rows:
        raise WorkbenchError(TOO_EARLY)
    types = {"unit": TEXT} | types if job.state.groups else types
    return Sheet.of(rows, types | ({"batch": TEXT} if has_batches else {}), legend.OF_COUNTS)


def _can_count(state: ProjectState, of: str) -> bool:
    with suppress(*[WorkbenchError] * (of == GROUP)):  # groups may span the batches
        return shares(state, of) is not None
    return False


def _counts(
    state: ProjectState, by: By | None, of: str
) -> tuple[list[dict[str, Any]], dict[str, pa.DataType]]:
    """The pool's rows come first, and name no subset. The subsets are the goal's, unless others are asked."""
    subsets = goal_of(state).subsets(state) if by is None else breakdown(state, by)
    subsets, whole = subsets if subsets and across(state, subsets) is state else None, shares(state, of)

    def parts(whole: dict[str, Share] | None, of: str) -> Iterator[tuple[Any, ...]]:
        yield from ((None, None, *each) for each in (whole or {}).items())
        if subsets and (found := shares_by(state, subsets.columns, of)):
            for cells, of_subset in found.items():
                yield from ((subsets.title, ", ".join(cells), *each) for each in of_subset.items())

    def ends(share: Share) -> list[float]:
        return [round(value, 6) for value in (share.estimate, share.low, share.high)]

    rows, types = [[*head, *ends(s), *s.counts, s.items] for *head, s in parts(whole, of)], _COUNTS
    if of != GROUP and Census.of(state).has_probabilities:
        means = parts(shares(state, "probability"), "probability")
        rows, types = [row + ends(mean[-1]) for row, mean in zip(rows, means, strict=True)], _COUNTS | _MEANS
    if (classes := state.classes).has_parents:
        for row, (*_, name, share) in zip(rows, parts(whole, of), strict=True):
            row += [
                classes.parent_name(classes.index(name)),
                round(share.stops_here, 6),
                round(share.stops_above, 6),
            ]
        types = types | {"parent": TEXT, "share_stopping_here": NUMBER, "share_stopping_above": NUMBER}
    return [dict(zip(types, row, strict=True)) for row in rows], types


def joined_sheet(job: Export, appended: Sheet, rows: Ints | None = None) -> Sheet:
    """The user's own table, or only its `rows`, with the columns of a sheet that has a row for each."""
    pool = job.state.pool
    written = pool.tables[0].written_name
    is_typed = job.plan.format not in ("csv", "draws")
    cells = own_columns(job if rows is None else replace(job, limit=None), _column_names(pool), is_typed)
    cells = cells if rows is None else taken(cells, rows)
    cells = {written(name): column for name, column in cells.items()}
    own, id_column = {name_key(name) for name in cells}, pool.spec.id_column or ""
    has_id = name_key(written(id_column)) == "id"
    added = [name for name in appended.types if name != "id" or not has_id]
    prefixes = map(appended_prefix, count())
    prefix = next(p for p in prefixes if not any(name_key(p + name) in own for name in added))

    def part(which: slice) -> Columns:
        ours = appended.part(which)
        return {name: column[which] for name, column in cells.items()} | {prefix + n: ours[n] for n in added}

    meanings = dict.fromkeys(cells, legend.OWN_COLUMN) | {prefix + n: appended.meanings[n] for n in added}
    ids = [written(id_column), *(prefix + name for name in appended.id_columns)]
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
