"""References as RIS, with every field that their files gave them."""

import re
from pathlib import Path

import pyarrow as pa

from workbench.core.files import replacing
from workbench.data.tables.added_columns import PLUS
from workbench.data.tables.formats.references import Fields
from workbench.data.tables.mapping import reference_fields
from workbench.io.exports.follow_ups import GONE
from workbench.io.exports.item_sheet import ExportedItems
from workbench.io.exports.sheet import EXPORTING, TEXT, Export, Sheet
from workbench.log.classes import name_key
from workbench.project.state import ProjectState

_TAGS = {
    "title": "TI", "authors": "AU", "year": "PY", "journal": "T2", "volume": "VL", "issue": "IS",
    "pages": "SP", "doi": "DO", "accession": "AN", "abstract": "AB", "keywords": "KW", "notes": "N1",
}  # fmt: skip
# What other formats call the further fields that RIS has a tag for. The rest become notes.
_FURTHER = {
    "UR": "url|link|embase link",
    "SN": "issn|isbn|sn",
    "LA": "la|language|language of original document|article language",
    "PB": "pu|publisher",
    "AD": "ad|affiliations?|author addresses",
}
_KINDS = {
    "CONF": "inproceedings|conference ?(paper|abstract)",
    "CHAP": "incollection|inbook|book ?(section|chapter)",
    "BOOK": "book",
    "THES": "(phd|masters)?thesis",
    "RPRT": "(tech)?report",
}
_KIND = re.compile("(entry|item|document|publication) type", re.IGNORECASE)


def has_references(state: ProjectState) -> bool:
    return bool(reference_fields(state.spec.roles))


def reference_sheet(job: Export) -> Sheet:
    items = ExportedItems(job)
    records = [dict(reversed(_record(job, row))) for row in _rows(items)[: job.limit]]
    shown = {"title": ("TI", "T1"), "year": ("PY", "Y1"), "doi": ("DO",)}
    cells = {n: [next(filter(None, map(r.get, tags)), None) for r in records] for n, tags in shown.items()}
    return Sheet(
        len(records), lambda which: {name: pa.array(each[which], TEXT) for name, each in cells.items()}
    )


def write_references(job: Export, out: Path) -> int:
    rows = _rows(ExportedItems(job))
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="\r\n") as file:
        for done, row in enumerate(rows):
            job.progress(EXPORTING, done, len(rows))
            for tag, value in _record(job, row):
                first, *wrapped = value.splitlines() or [""]
                # A line that goes on with a value must not pass for a tag.
                lines = (
                    " " * bool(re.match(r"\w\w\s+[-–]", line)) + line for line in wrapped if line.strip()
                )
                file.write("\n".join([f"{tag}  - {first}", *lines, ""]))
            file.write("ER  - \n\n")
    return len(rows)


def _rows(items: ExportedItems) -> list[int]:
    return items.rows[items.rows != GONE].tolist()


def _record(job: Export, row: int) -> Fields:
    """A work's other records fill its gaps. Where classes are mixed, each record is labeled with its own."""
    state = job.state
    fields, cells = _own_fields(state, row), _cells(state, row)
    for other in state.works.records.get(row, [])[1:]:
        lacking = {field: cell for field, cell in _cells(state, other).items() if field not in cells}
        fields += _tagged(lacking)
        cells |= lacking
    if job.plan.class_name is None and (label := state.state_at(row).soft_label):
        fields = [("N1", f"Earlier label: {cell}") if tag == "LB" else (tag, cell) for tag, cell in fields]
        fields.append(("LB", state.classes.title(label.class_index)))
    return fields


def _own_fields(state: ProjectState, row: int) -> Fields:
    dataset, index = state.pool.locate(row)
    assert dataset.table
    original = dataset.table.original(index)
    if dataset.table.format == "ris":
        return original
    fields, further = _tagged(cells := _cells(state, row)), dict[str, list[str]]()
    written = {name_key(value) for value in (*cells.values(), *(value for _, value in fields))}
    for name, value in original:
        if name_key(value) not in written:
            further.setdefault(name, []).append(" ".join(value.split()))
    for name, values in further.items():
        tag = _matching(_FURTHER, name)
        is_free = tag and tag not in dict(fields)
        fields.append((tag, "; ".join(values)) if is_free else ("N1", f"{name}: {'; '.join(values)}"))
    kind = next((value for name, value in original if _KIND.fullmatch(name)), "")
    return [("TY", _matching(_KINDS, kind) or "JOUR"), *fields]


def _cells(state: ProjectState, row: int) -> dict[str, str]:
    """The fields that all references have, where this one fills them."""
    cells, found = state.pool.cells(row), {}
    for field, names in state.derived(
        "reference fields", lambda: reference_fields(state.pool.columns)
    ).items():
        parts = [names] if names in cells else names.split(PLUS)
        if cell := "-".join(filter(None, (cells.get(name, "").strip() for name in parts))):
            found[field] = cell
    return found


def _tagged(cells: dict[str, str]) -> Fields:
    fields: Fields = []
    for field, tag in _TAGS.items():
        cell = " ".join(cells.get(field, "").split())
        if field == "pages":
            fields += zip(("SP", "EP"), re.split(" ?[-–]+ ?", cell, maxsplit=1), strict=False)
        else:
            fields += [(tag, part.strip()) for part in (cell.split(";") if tag in ("AU", "KW") else [cell])]
    return [each for each in fields if each[1]]


def _matching(patterns: dict[str, str], name: str) -> str:
    return next((tag for tag, each in patterns.items() if re.fullmatch(each, name, re.IGNORECASE)), "")
