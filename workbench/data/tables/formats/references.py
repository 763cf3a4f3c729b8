"""Exports of references: RIS, BibTeX, PubMed's format, Embase's fields by row, and Web of Science's text.

All give the same columns, so that the results of several databases can go into one project.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path

from rispy import RisParser, WokParser

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CELL_LENGTH
from workbench.core.progress import Progress
from workbench.data.tables.formats.source import HEAD_LINES, RowSource, read_lines
from workbench.data.tables.grid import Row
from workbench.data.tables.names import name_lines
from workbench.data.tables.options import Layout, Role

Tags = Mapping[str, list[str]]  # a record's lines under each tag
Fields = list[tuple[str, str]]  # all that a record holds, in its order
Record = tuple[int, Tags, Fields]  # with its first line
ALL_FIELDS = "all fields"  # a column of `Fields` as JSON, which `Table.original` alone gives out

_SHOWN = (Role.IGNORED, "It is shown with the reference, and not learned from.")
REFERENCE_ROLES = {
    "title": (Role.TEXT, "It is the reference's title."),
    "abstract": (Role.TEXT, "It is the reference's abstract."),
    # Neither number is offered as the id: the next database's export may lack it, or repeat it.
    **dict.fromkeys(("authors", "year", "journal", "keywords", "doi", "accession", "notes"), _SHOWN),
    **dict.fromkeys(("volume", "issue", "pages"), _SHOWN),
}
# Screening decisions, which ASReview and Rayyan write into the notes.
_DECISION = re.compile(r"ASReview_(relevant|irrelevant|not_seen)|RAYYAN-INCLUSION: \{([^}]*)\}")
_PROSE = ("TI", "T1", "AB", "N2", "N1")
_INCLUDED = {"relevant": "1", "Included": "1", "irrelevant": "0", "Excluded": "0"}


class _Ris(RisParser):
    def parse_line(self, line: str) -> tuple[str, str] | tuple[None, str]:
        """Some databases write one space before the dash, and pasted text has other spaces and dashes."""
        tagged = re.match(r"([A-Z][A-Z0-9])(?:\s-|\s\s[-–])(?:\s|$)", line)
        return (tagged[1], line[tagged.end() :].strip()) if tagged else (None, line.strip())


class _PubMed(RisParser):
    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str, str] | tuple[None, str]:
        tagged = re.match(r"([A-Z]{2,4})\s{0,2}[-–](?:\s|$)", line)
        return (tagged[1], line[tagged.end() :].strip()) if tagged else (None, line.strip())


@dataclass(frozen=True)
class _Columns:
    tags: str  # for each column and then the last page, between commas, those that may hold it, best first
    listed: str  # tags whose lines are separate entries, and not one wrapped text


@dataclass(frozen=True)
class _Style(_Columns):
    parser: type[RisParser]
    start: re.Pattern[str]  # a record's first line
    proof: re.Pattern[str]  # another line, which no table would have
    has_end: bool = True


_RIS = _Style(
    "TI T1 CT BT, AB N2, AU A1, PY Y1 DA, JF T2 JO JA J2, KW, DO, AN ID, N1, VL, IS, SP, EP",
    "AU A1 KW N1",
    _Ris,
    re.compile(r"TY {1,2}-(?: |$)"),
    re.compile(r"[A-Z][A-Z0-9] {1,2}- "),
)
_PUBMED = _Style(
    "TI BTI TT, AB OAB, FAU AU CN, DP, JT TA, OT MH, AID LID, PMID, GN, VI, IP, PG,",
    "FAU AU CN OT MH GN",
    _PubMed,
    re.compile(r"PMID- ?\d"),
    re.compile(r"[A-Z][A-Z ]{3}- "),
    has_end=False,
)
_WEB_OF_SCIENCE = _Style(
    "TI, AB, AF AU, PY, SO, DE ID, DI, UT, , VL, IS, BP, EP",
    "AF AU",
    WokParser,
    re.compile(r"PT [A-Z]\w*\s*$"),
    re.compile(r"(?:AU|TI|AF) "),
)
_BIBTEX = _Columns(
    "title, abstract, author editor, year date, journal journaltitle booktitle, keywords author_keywords, "
    "doi, pmid unique-id, note annote, volume, number issue, pages,",
    "author editor keywords note",
)
_EMBASE = _Columns(
    "TITLE, ABSTRACT, AUTHOR_NAMES, PUBLICATION_YEAR DATE_OF_PUBLICATION, SOURCE_TITLE SOURCE, "
    "AUTHOR_KEYWORDS, DOI, MEDLINE_PMID EMBASE_ACCESSION_NUMBER PUI, , VOLUME, ISSUE, FIRST_PAGE, LAST_PAGE",
    "AUTHOR_NAMES AUTHOR_KEYWORDS",
)
_ENTRY = re.compile(r"(?im)^[ \t]*@(?!comment)[a-z]+\s*[{(][^,\n]*,\s*[\w-]+\s*=")
_FIELD_BY_ROW = re.compile(
    r'(?m)^[" ]*(?i:TITLE)[" ]*([,;\t]).*\n(?:.*\n){0,2}[" ]*(?:AUTHOR NAMES|SOURCE|SOURCE TITLE)[" ]*\1'
)

_STYLES = {"pubmed": _PUBMED, "ris": _RIS, "web of science": _WEB_OF_SCIENCE}
_TABBED = "web of science, tabbed"
REFERENCE_FORMATS = {  # with their titles
    "pubmed": "PubMed",
    "ris": "RIS",
    "web of science": "Web of Science",
    _TABBED: "Web of Science",
    "bibtex": "BibTeX",
    "embase": "Embase",
}


def reference_format(path: Path, head: list[str]) -> str | None:
    if head and head[0].startswith("PT\t") and {"AU", "TI", "SO"} <= set(head[0].split()):
        return _TABBED
    filled = [line for line in head if line.strip()]
    for name, style in _STYLES.items():
        first = next((at for at, line in enumerate(filled[:20]) if style.start.match(line)), None)
        if first is not None and any(map(style.proof.match, filled[first + 1 : first + 4])):
            return name
    suffix, start = path.suffix.lower(), "".join(head[:150])[:20_000]
    if suffix in (".bib", ".bibtex") or (suffix not in (".csv", ".tsv") and _ENTRY.search(start)):
        return "bibtex"
    return "embase" if _FIELD_BY_ROW.search(start) else None


def late_references(path: Path, head: list[str]) -> str | None:
    """Ovid writes the search strategy first, however long it is."""
    has_record = any(map(_RIS.start.match, head)) and any(_is_end(line.rstrip()) for line in head)
    suffix = path.suffix.lower()
    is_long = len(head) >= HEAD_LINES and suffix == ".ris"
    return "ris" if is_long or (has_record and suffix not in (".csv", ".tsv")) else None


def open_references(path: Path, layout: Layout, corrected: bool, progress: Progress) -> RowSource:
    lines = partial(read_lines, path, layout.codec, progress)
    warnings: list[str] = []
    style: _Columns
    if layout.format == "bibtex":
        from workbench.data.tables.formats.bibtex import entries

        style, records = _BIBTEX, _by_tag(entries("".join(lines()), warnings))
    elif layout.format == "embase":
        style, records = _EMBASE, _by_tag(_fields_by_row("".join(lines()), path.name))
    elif layout.format == _TABBED:
        style, records = _WEB_OF_SCIENCE, _by_tag(_tabbed_records(lines()))
    else:
        style = _STYLES[layout.format]
        read = _with_wrapped_lines(lines()) if style is _RIS and corrected else lines()
        records = _tagged_records(read, style, warnings)
    is_screened = style in (_RIS, _BIBTEX) and any(map(_DECISION.search, lines()))
    roles = REFERENCE_ROLES | (
        {"included": (Role.IGNORED, "It holds screening decisions.")} if is_screened else {}
    )

    def rows() -> Generator[Row, None, None]:
        bare = []
        for line, tags, fields in records:
            cells = _cells(tags, style)
            if not cells["abstract"]:
                bare.append(line)
            yield line, [*(cells[name] for name in roles), _as_cell(fields)]
        if bare:
            warnings.append(without_abstracts(bare))

    by_position = dict(enumerate([*roles.values(), _SHOWN]))
    names = [*roles, ALL_FIELDS]
    return RowSource(rows=rows(), layout=layout, names=names, roles=by_position, warnings=warnings)


def without_abstracts(lines: list[int]) -> str:
    return f"References without an abstract: {len(lines):,}, on {name_lines(lines)}."


def _as_cell(fields: Fields) -> str:
    """The addresses of thousands of authors may be too much for one, so the bulkiest tag gives way."""
    while len(cell := json.dumps(fields, ensure_ascii=False)) > MAX_CELL_LENGTH:
        sizes: Counter[str] = Counter()
        for tag, value in fields:
            sizes[tag] += len(value) + 1
        fields = [each for each in fields if each[0] != sizes.most_common(1)[0][0]]
    return cell


def _by_tag(records: Iterable[tuple[int, Fields]]) -> Iterator[Record]:
    for line, fields in records:
        tags: dict[str, list[str]] = {}
        for tag, value in fields:
            tags.setdefault(tag.replace(" ", "_"), []).append(value)
        yield line, tags, fields


def _fields_by_row(text: str, file_name: str) -> Iterator[tuple[int, Fields]]:
    """Embase's CSV may have a line for each field, with a cell for each author or keyword."""
    start = _FIELD_BY_ROW.search(text)
    reader, first, fields = csv.reader(StringIO(text), delimiter=start[1] if start else ","), 0, Fields()
    try:
        for written, *values in filter(None, reader):
            if (tag := written.strip().upper()) == "TITLE":
                if first:
                    yield first, fields
                first, fields = reader.line_num, []
            fields += [(tag, value.strip()) for value in values if value.strip()]
    except csv.Error as error:
        raise WorkbenchError(f"{file_name} has an open quote after line {first}. Export it again.") from error
    yield first, fields


def _with_wrapped_lines(lines: Iterable[str]) -> Iterator[str]:
    """Among tags with two spaces, "T2 - weighted scans" goes on with the text above. It gets indented."""
    tag = ""  # the last one, if it had two spaces
    for line in lines:
        if line[2:5] == "  -":
            tag = line[:2]
        elif line[2:4] == " -" and tag in _PROSE:
            is_wrapped = line[:2] not in ("TY", "AB", "TI") and not _is_end(line.rstrip())
            line, tag = (f" {line}", tag) if is_wrapped else (line, "")
        yield line


def _tagged_records(lines: Iterable[str], style: _Style, warnings: list[str]) -> Iterator[Record]:
    """Records are cut apart here: given a whole file, rispy drops or merges those that lack their end."""
    tags = [style.parser.START_TAG, *style.tags.replace(",", " ").split()]
    parser = style.parser(
        mapping=dict(zip(tags, tags, strict=True)),
        list_tags=tags[1:],
        delimiter_tags_mapping={},
        skip_unknown_tags=True,
    )
    unended, headless = [], []
    for number, record in _cut(lines, style):
        if not style.start.match(record[0]):
            if any(parser.parse_line(line)[0] in style.tags.partition(",")[0].split() for line in record):
                headless.append(number)
            continue
        if style.has_end and not _is_end(record[-1]):
            unended.append(number)
        body = record[:-1] if _is_end(record[-1]) else record
        fields: Fields = []
        for tag, value in map(parser.parse_line, body):
            is_wrapped = not (tag and tag.strip())
            fields.append((fields[-1][0], f"{fields.pop()[1]}\n{value}") if is_wrapped else (tag, value))
        yield number, parser.parse_lines(iter([*body, "ER  - "]))[0], fields
    if unended:
        warnings.append(f"The reference on {name_lines(unended)} has no end. The file may be cut short.")
    if headless:
        warnings.append(
            f"Left out: the reference on {name_lines(headless)}, which lacks its {parser.START_TAG} line."
        )


def _cut(lines: Iterable[str], style: _Style) -> Iterator[tuple[int, list[str]]]:
    """Each record, and each stretch between records, with its first line's number."""
    first, record = 0, list[str]()
    for number, line in enumerate(lines, 1):
        if record and (style.start.match(line) or _is_end(record[-1])):
            yield first, record
            record = []
        if line.strip():
            first = first if record else number
            record.append(line.rstrip("\n"))
    if record:
        yield first, record


def _is_end(line: str) -> bool:
    return line.rstrip(" -\t") == "ER"


def _tabbed_records(lines: Iterator[str]) -> Iterator[tuple[int, Fields]]:
    """Quotation marks are plain text here."""
    names = next(lines).split()
    for number, line in enumerate(lines, 2):
        cells = line.rstrip("\n").split("\t")
        if line.strip() and cells[: len(names)] != names:
            yield number, [(name, cell) for name, cell in zip(names, cells, strict=False) if cell]


def _cells(tags: Tags, style: _Columns) -> dict[str, str]:
    cells = {}
    for name, wanted in zip([*REFERENCE_ROLES, "last page"], style.tags.split(","), strict=True):
        tag = next((tag for tag in wanted.split() if any(tags.get(tag, ()))), "")
        parts = [tags[tag]] if isinstance(tags.get(tag), str) else tags.get(tag, [])
        cells[name] = ("; " if tag in style.listed.split() else " ").join(filter(None, map(str, parts)))
    year, doi = re.search(r"\d{4}", cells["year"]), re.search(r"\b10\.\d{4,}/\S+(?!\S| \[pii)", cells["doi"])
    said = {word for found in _DECISION.findall(cells["notes"]) for word in _verdicts(*found)}
    return cells | {
        "year": year[0] if year else "",
        "doi": doi[0] if doi else "",
        "pages": "-".join(filter(None, (cells["pages"], cells["last page"]))),
        "notes": _DECISION.sub("", cells["notes"]).strip("; |"),
        "included": _INCLUDED.get(said.pop(), "") if len(said) == 1 else "",
    }


def _verdicts(of_asreview: str, of_rayyan: str) -> list[str]:
    return [of_asreview] if of_asreview else re.findall(r'=> ?"(\w+)"', of_rayyan)
