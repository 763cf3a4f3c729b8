"""A reference without the ways in which databases differ: spelling, punctuation, notes and short forms."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat

FIELDS = "title", "authors", "year", "journal", "volume", "issue", "pages", "last page", "doi", "abstract"
SMALL_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "de", "der", "des", "di", "du", "et", "for", "fur", "in", "la", "of"}
    | {"on", "s", "the", "to", "und", "with"}
)
_NO_NAMES = SMALL_WORDS | {"al", "anon", "anonymous", "author", "authors", "available", "jr", "listed"}
_NO_NAMES |= {"na", "name", "no", "null", "others", "unknown", "van", "von"}
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "", "'": "", "?": ""}
    | {chr(code): f" {unicodedata.name(chr(code)).split()[-1].lower()} " for code in range(0x3B1, 0x3CA)}
)
_ROMAN = {name: str(at) for at, name in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"), 1)}
_WORD = re.compile(r"[^\W\d_]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f]")
_TAG = re.compile(r"</?[a-z]{1,6}>|\((?:tm|r)\)|[™®]", re.IGNORECASE)
_INITIALS = re.compile(r"\b[A-Z]{2,3}\b")
# What databases append to a title: a later erratum, the language, the original title or the kind of record.
_NOTES = re.compile(
    r"\[(?:corrected|(?:published )?(?:erratum|correction) (?:appears|in)|retraction in|republished).*"
    r"|original \(non-english\) title.*|\((?:(?:provisional|structured) abstract|review)\)\W*$"
    r"|(?<=\S{3})[\s.]*(?:\[(?!part|erratum|reply|authors?'?s? reply)[^\[\]]*\][\s.]*)+$",
    re.IGNORECASE,
)
# A piece about another, which often repeats its title.
ERRATUM = "erratum"
_SEQUELS = {
    ERRATUM: re.compile(r"\b(?:errat|corrigend|addend)|^correction|correction$|\bvol \d+ pg \d"),
    "retraction": re.compile(r"^(?:retract|withdrawn)"),
    "reply": re.compile(r"\b(?:repl[yi]|rejoinder|authors? respon)|^response|response$"),
    "comment": re.compile(r"\b(?:comment|editorial)|^(?:re|letter)\b"),
}
_DOI = re.compile(r"10\.\d{4,}/[^\s\"]*[^\s\".,;]")
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|20)\d\d(?!\d)")
_NUMBER = re.compile(r"\d{1,12}")
_PAGES = re.compile(r"(\d{1,12})[a-z]?(?:\s*[-‐–—]+\s*[a-z]{0,2}(\d{1,12}))?")
# A book's length, or a range that a spreadsheet took for a date.
_NO_PAGES = re.compile(r"\d ?pp?\.?$|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d+[-/]\d+[-/]\d{2}")
_JOURNAL_END = re.compile(r"(?<=...)(?:[:=(\[/]|\.\s*conference|\s\d{4}\b).*", re.IGNORECASE)
_ABSTRACT_LETTERS = (100, 600)  # fewer is a placeholder; more add nothing


@dataclass(frozen=True, slots=True)
class Reference:
    """Whatever is not known is empty, or 0."""

    words: tuple[str, ...]  # of the title
    title: str  # those without spaces, as databases hyphenate differently
    sequel: frozenset[str]  # whether it says that it is an erratum, a reply or the like
    names: tuple[str, ...]  # the authors', without initials
    year: int
    journal: tuple[str, ...]
    volume: int
    issue: int
    page: int
    last_page: int
    doi: str
    abstract: str

    @property
    def length(self) -> int:
        """In pages."""
        return self.last_page - self.page + 1 if self.last_page else 1


def references(columns: Mapping[str, Sequence[str]]) -> Iterator[Reference]:
    """`columns` holds the cells by field."""
    cells = (columns.get(field, repeat("")) for field in FIELDS)
    return (_reference(dict(zip(FIELDS, row, strict=True))) for row in zip(*cells, strict=False))


def _reference(cells: Mapping[str, str]) -> Reference:
    words = tuple(_ROMAN.get(word, word) for word in _words(_NOTES.sub("", cells["title"][:1000])))
    spaced, authors = " ".join(words), cells["authors"][:400]
    names = _words(authors if authors.isupper() else _INITIALS.sub("", authors))
    journal = _words(_JOURNAL_END.sub("", cells["journal"]))
    year, volume = _first(_YEAR, cells["year"]), _first(_NUMBER, cells["volume"])
    doi = _DOI.search(cells["doi"].lower().replace("%2f", "/"))
    abstract = "".join(_words(cells["abstract"][: _ABSTRACT_LETTERS[1]]))
    return Reference(
        words,
        "".join(words),
        frozenset(kind for kind, mark in _SEQUELS.items() if mark.search(spaced)),
        tuple(name for name in names if len(name) > 1 and name not in _NO_NAMES and not name.isdigit()),
        year,
        tuple(word for word in journal if word not in SMALL_WORDS and word != "na"),
        0 if volume == year else volume,
        _first(_NUMBER, cells["issue"]),
        *_pages(f"{cells['pages']}-{cells['last page']}".lower().rstrip("-")),
        doi[0] if doi else "",
        abstract if len(abstract) >= _ABSTRACT_LETTERS[0] else "",
    )


def _words(text: str) -> list[str]:
    text = _TAG.sub("", html.unescape(text))
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(text.casefold().translate(_LETTERS))


def _first(number: re.Pattern[str], cell: str) -> int:
    return int(found[0]) if (found := number.search(cell)) else 0


def _pages(cell: str) -> tuple[int, int]:
    """PubMed writes 1123-9 for 1123 to 1129."""
    if _NO_PAGES.search(cell) or not (found := _PAGES.search(cell)):
        return 0, 0
    first, last = found[1], found[2] or ""
    end = int(first[: max(len(first) - len(last), 0)] + last) if last else 0
    return int(first), 0 if end == int(first) else end
