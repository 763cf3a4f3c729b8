"""Giving a file's columns the names that a project has for them.

References have one set of names, `REFERENCE_ROLES`. Tools' own are in resources/reference-tools.toml.
"""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.paths import bundled
from workbench.data.tables.added_columns import PLUS, with_column
from workbench.data.tables.contents import Contents
from workbench.data.tables.formats.references import (
    ALL_FIELDS,
    REFERENCE_FORMATS,
    REFERENCE_ROLES,
    without_abstracts,
)
from workbench.data.tables.names import NameIndex, cell_key, words_of
from workbench.data.tables.options import Role, TableOptions
from workbench.data.tables.table import Table

SPARE = "It is kept for exports, and neither shown nor learned from."
_LATER_FIELDS = {"volume", "issue", "pages"}  # projects of format 2 lack these


@dataclass(frozen=True, kw_only=True)
class ReferenceTool:
    name: str = ""
    marks: list[list[str]] = field(default_factory=list)
    between_authors: str = ""
    names: dict[str, list[str]] = field(default_factory=dict)
    tidy: dict[str, list[str]] = field(default_factory=dict)


@cache
def _tools() -> list[ReferenceTool]:
    """The first has what holds for all."""
    usual = tomllib.loads((bundled("resources") / "reference-tools.toml").read_text("utf-8"))
    tools = usual.pop("tool")
    return [ReferenceTool(**each) for each in (usual, *tools)]


def _key(name: str) -> str:
    return "".join(words_of(name))


def _tool_of(names: Iterable[str]) -> ReferenceTool:
    keys = set(map(_key, names))
    fitting = (each for each in _tools() if any(keys.issuperset(map(_key, marks)) for marks in each.marks))
    return next(fitting, ReferenceTool())


def maker_of(table: Table) -> str:
    """Such as "RIS" or "Scopus". Empty unless it is known for an export of references."""
    return REFERENCE_FORMATS.get(table.format) or _tool_of(c.name for c in table.file_columns).name


def are_references(names: Collection[str]) -> bool:
    """Whether these columns are the one set that references get."""
    return all(name in names for name in REFERENCE_ROLES.keys() - _LATER_FIELDS)


def reference_fields(names: Collection[str]) -> dict[str, str]:
    """Which of these columns holds each field of a reference. Empty if none holds a title."""
    written, tool, found = {_key(name): name for name in reversed(list(names))}, _tool_of(names), {}
    for name, usual in _tools()[0].names.items():
        for choice in (*tool.names.get(name, ()), *usual):
            if all(parts := [written.get(_key(part), "") for part in choice.split(PLUS)]):
                found[name] = PLUS.join(parts)
                break
    return found if "title" in found else {}


def suggested_references(table: Table) -> dict[str, str]:
    """The `TableOptions.columns` that make references of a table. Empty if it is some, or has no titles."""
    found = reference_fields([column.name for column in table.columns])
    is_needed = found and table.format not in REFERENCE_FORMATS
    return {name: found.get(name, "") for name in REFERENCE_ROLES} if is_needed else {}


def suggested_columns(table: Table, wanted: Collection[str]) -> dict[str, str]:
    """For `TableOptions.columns`: where the columns `wanted` are in a table that was read without it."""
    names = [column.name for column in table.columns]
    theirs, ours = reference_fields(names), reference_fields(wanted)
    if are_references(wanted) and maker_of(table):
        return suggested_references(table)
    taken = {table.column(name).name for name in wanted if table.has_column(name)}
    free = {_key(name): name for name in names if name not in taken}
    alike = {name: _key(theirs[each]) for each, name in ours.items() if each in theirs}
    found = {name: free.pop(alike.get(name, _key(name)), "") for name in wanted if not table.has_column(name)}
    # Databases differ in what they export, so there a column that is not found is taken to be absent.
    return {name: written for name, written in found.items() if written or (ours and maker_of(table))}


def with_mapped_columns(contents: Contents, options: TableOptions, file_name: str) -> Contents:
    """A column that has gone from one of a project's files is passed over."""
    own = contents.columns
    contents = replace(contents, file_columns=own)
    if contents.layout.format in REFERENCE_FORMATS:
        contents = replace(contents, columns=(own := tuple(c for c in own if c.name != ALL_FIELDS)))
    if not options.columns:
        return contents
    index, parts = NameIndex((column.name for column in own), file_name), {}
    for name, written in options.columns.items():
        names = [written] if index.has(written) else written.split(PLUS) if written else []
        if not options.inherited_roles or all(map(index.has, names)):
            parts[name] = [own[index.find(each)] for each in names]
    is_reference, replaced = are_references(options.columns), set(map(cell_key, parts))
    others = [column for column in own if cell_key(column.name) not in replaced]
    if is_reference:
        others = [replace(column, role=Role.IGNORED, reason=SPARE, warnings=()) for column in others]
    else:
        others = [column for column in others if [column] not in parts.values()]
    tool, made = _tool_of(column.name for column in own), replace(contents, columns=())
    for name, columns in parts.items():
        if len(columns) == 1 and not (is_reference and name in REFERENCE_ROLES):
            made = replace(made, columns=(*made.columns, replace(columns[0], name=name)))
            continue
        cells = _joined([contents.grid.stripped(each.position) for each in columns], contents.grid.row_count)
        if is_reference and columns:
            cells = _tidied(cells, name, columns[0].name, tool)
        role, reason = REFERENCE_ROLES.get(name, (Role.IGNORED, "The file lacks it."))
        made = with_column(made, name, cells, role, reason, ())
        bare = made.grid.lines[pc.equal(cells, "").to_numpy()] if is_reference and name == "abstract" else ()
        if len(bare):
            made = replace(made, warnings=(*made.warnings, without_abstracts(list(bare))))
    unused = {column.name for column in own} - options.roles.keys() if is_reference else set()
    asked = (each for each in made.ambiguities if not (each.columns and unused.issuperset(each.columns)))
    return replace(made, columns=(*made.columns, *others), ambiguities=tuple(asked))


def _joined(parts: list[pa.ChunkedArray], count: int) -> pa.ChunkedArray:
    """Such as a first and a last page, either of which may be blank."""
    if len(parts) < 2:
        return parts[0] if parts else pa.chunked_array([pa.repeat("", count)])
    return pc.utf8_trim(pc.binary_join_element_wise(*parts, "-"), "-")


def _tidied(cells: pa.ChunkedArray, name: str, written: str, tool: ReferenceTool) -> pa.ChunkedArray:
    rules: Mapping[str, list[str]] = _tools()[0].tidy
    if _key(written) in map(_key, tool.names.get(name, ())):
        rules = {**rules, **tool.tidy}
    if name in rules:
        cells = pc.replace_substring_regex(cells, *rules[name], max_replacements=1)
    if name == "authors" and (between := tool.between_authors):
        parted = pc.replace_substring_regex(cells, between, ".; " if between.startswith(r"\.") else "; ")
        cells = pc.if_else(pc.match_substring(cells, ";"), cells, parted)
    return cells
