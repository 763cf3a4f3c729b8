"""Which references are one work. A wrong join silently loses a study, so doubt goes to the person.

Two records are one work if they agree on what it is, by title and authors, and on where it appeared. So a
conference abstract, the later paper, its erratum and a letter about it are four works.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import product

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import ratio

from workbench.core.progress import Progress, no_progress
from workbench.items.duplicates.references import ERRATUM, SMALL_WORDS, Reference, references

Pair = tuple[int, int]
Agreement = bool | None  # None where a record does not say

_BLOCKS: tuple[Callable[[Reference], Hashable], ...] = (
    lambda each: each.title[:20],
    lambda each: each.title[-20:],
    lambda each: each.doi,
    lambda each: each.page and (each.page, each.volume or each.year),
    lambda each: each.names and (each.names[0], each.year),
)
_NEIGHBOURS = 12  # by title, with which a record is compared in a large block
_TELLING, _UNIQUE = 4, 8  # words, from which a title is more than a column's heading, and one of a kind
_ABSTRACT_PAGES = 2  # a page of conference abstracts or letters holds several works


class _Titles(IntEnum):
    DIFFERENT = 0
    SIMILAR = 1  # some words are replaced
    EXTENDED = 2  # one has more words, such as a subtitle
    SAME = 3  # but for spelling


class _Match(IntEnum):
    NO = 0
    DOUBTFUL = 1
    LIKELY = 2  # nothing disagrees
    PLACED = 3  # they have the same pages or DOI too


def find_duplicates(
    columns: Mapping[str, Sequence[str]], progress: Progress = no_progress
) -> tuple[list[list[int]], list[Pair]]:
    """The rows of each work that has several, and the doubtful pairs. `columns` has the cells by field."""
    records, matches, count = list[Reference](), {}, max(map(len, columns.values()))
    for record in references(columns):
        if not len(records) % 2000:
            progress("Reading the references", len(records), count)
        records.append(record)
    pairs = set(_candidates(records))
    for done, (a, b) in enumerate(pairs):
        if not done % 5000:
            progress("Looking for duplicates", done, len(pairs))
        if match := _match(records[a], records[b]):
            matches[a, b] = match
    works = {row: [row] for pair in matches for row in pair}
    doubts = []
    for a, b in sorted(matches, key=lambda pair: (-matches[pair], pair)):
        if (ours := works[a]) is (theirs := works[b]):
            continue
        # A record that says little may fit two works, and must not tie them together.
        members = ({records[row] for row in work} for work in (ours, theirs))
        if matches[a, b] is _Match.DOUBTFUL or any(_are_at_odds(*pair) for pair in product(*members)):
            doubts.append((a, b))
        else:
            ours += theirs
            works.update(dict.fromkeys(theirs, ours))
    joined = sorted(sorted(work) for row, work in works.items() if row == work[0] and len(work) > 1)
    between = {frozenset((works[a][0], works[b][0])): (a, b) for a, b in doubts if works[a] is not works[b]}
    return joined, list(between.values())


def _candidates(records: Sequence[Reference]) -> Iterator[Pair]:
    order = sorted(
        range(len(records)), key=lambda row: (records[row].title, records[row].year, records[row].page)
    )
    for key_of in _BLOCKS:
        blocks = defaultdict[object, list[int]](list)
        for row in order:
            if key := key_of(records[row]):
                yield from ((earlier, row) for earlier in blocks[key][-_NEIGHBOURS:])
                blocks[key].append(row)


def _match(a: Reference, b: Reference) -> _Match:
    doi, pages, volume = _agree(a.doi, b.doi), _pages(a, b), _volumes(a, b)
    # Most pairs end here. Records from different places matter only if they have the same title.
    least = 0 if doi else 85 if False in (pages, volume) else 0 if pages else 55
    titles = _titles(a, b) if ratio(a.title, b.title) >= least else _Titles.DIFFERENT
    if not (titles or doi or (pages and volume)):
        return _Match.NO
    pair = _Pair(a, b, titles, doi, pages, volume)
    if ERRATUM in a.sequel & b.sequel and doi is not False and titles and pair.same_page and pair.authors:
        return _Match.PLACED  # each database cites the article in the title in a way of its own
    if doi is False or a.sequel != b.sequel or _numbers_differ(a, b):
        return pair.despite_a_difference()
    return pair.under_one_title() if titles is _Titles.SAME and pair.authors is not False else pair.by_place()


class _Pair:
    """What two records agree on, and what follows."""

    def __init__(
        self, a: Reference, b: Reference, titles: _Titles, doi: Agreement, pages: Agreement, volume: Agreement
    ) -> None:
        self.a, self.b, self.titles, self.doi, self.pages, self.volume = a, b, titles, doi, pages, volume
        self.authors, self.journal = _authors(a.names, b.names), _journals(a.journal, b.journal)
        self.year, self.issue = _agree(a.year, b.year), _agree(a.issue, b.issue)
        if a.issue == b.volume != a.volume or b.issue == a.volume != b.volume:
            self.issue = self.issue or None
        self.abstract = ratio(a.abstract, b.abstract) > 85 if a.abstract and b.abstract else None
        size = min(len(a.words), len(b.words))
        self.is_telling, self.is_unique = size >= _TELLING, size >= _UNIQUE
        self.is_near = self.year is not False or abs(a.year - b.year) == 1  # online first, and in print later
        self.fits = False not in (pages, volume)
        # A run of pages is one article's own. A supplement's page, and its DOI, may be shared.
        self.span = max(a.length, b.length) if pages and a.last_page == b.last_page else 0
        in_one_volume = volume is None and self.is_near and (self.journal or (self.year and self.span > 1))
        self.same_page = bool(pages and (volume or in_one_volume))
        self.same_place = self.same_page or bool(doi and pages is not False)
        self.is_article = self.same_page and self.span > _ABSTRACT_PAGES

    def despite_a_difference(self) -> _Match:
        """In the DOI, in a number in the title, or in that only one is an erratum, a reply or the like."""
        if self.doi is not False and self.authors and self.titles >= _Titles.EXTENDED:
            sequel = self.a.sequel ^ self.b.sequel
            # Some databases give an erratum the bare title. The article itself is on other pages.
            if (self.same_page and sequel == {ERRATUM}) or (self.is_article and not sequel):
                return _Match.PLACED
        is_alike = self.titles is _Titles.SAME and self.is_telling and self.fits and self.is_near
        return _doubt(self.titles and self.authors is not False and (self.same_place or is_alike))

    def under_one_title(self) -> _Match:
        authors, journal, year, issue = self.authors, self.journal, self.year, self.issue
        if self.same_place and (
            self.is_telling or self.doi or (authors and issue is not False) or (journal and issue)
        ):
            return _Match.PLACED
        if authors and self.is_telling and ((year and journal and self.pages) or (self.doi and self.is_near)):
            return _Match.PLACED  # with a slip in the volume or the pages
        if self._lacks_only_pages() or self._is_in_one_issue():
            return _Match.LIKELY
        if self.is_telling and (self.fits or (authors and (year or None in (self.pages, self.volume)))):
            return _doubt(authors or self.is_near)
        return _doubt(self.same_place or (authors and self.fits and year and issue is not False))

    def _lacks_only_pages(self) -> bool:
        a, b, authors, journal, year = self.a, self.b, self.authors, self.journal, self.year
        if not (self.fits and self.is_near) or self.issue is False:
            return False
        is_early = any(not (x.volume or x.page or x.issue) and y.volume for x, y in ((a, b), (b, a)))
        in_one_journal = self.volume or (journal and (year is not False or is_early))
        return bool(
            (self.is_telling and in_one_journal and (authors or (self.is_unique and year and journal)))
            or (self.abstract and journal is not False and year is not False)
            or (authors and year and self.is_unique and self.abstract is None and not a.journal + b.journal)
        )

    def _is_in_one_issue(self) -> bool:
        """An issue does not hold two abstracts with one long title and the same authors."""
        a, b = self.a, self.b
        is_short = max(a.length, b.length) <= _ABSTRACT_PAGES
        overlaps = a.page <= b.last_page and b.page <= a.last_page
        agreed = self.authors, self.is_unique, self.year, self.journal, self.volume, a.issue == b.issue
        return all(agreed) and self.abstract is not False and (is_short or overlaps)

    def by_place(self) -> _Match:
        """Where the titles or the authors differ."""
        titles, doi, abstract = self.titles, self.doi, self.abstract
        is_cut = titles is _Titles.EXTENDED and self.is_telling and _is_cut_short(self.a, self.b)
        if self.authors and self.same_place:
            if titles is _Titles.EXTENDED and (is_cut or self.is_unique or doi or abstract):
                return _Match.PLACED
            ours, theirs = set(self.a.names), set(self.b.names)
            has_same_names = 2 * len(ours & theirs) > min(len(ours), len(theirs))
            is_translated = self.a.title and self.b.title and has_same_names and (self.journal or doi)
            if (self.is_article and (titles or is_translated)) or (doi and abstract):
                return _Match.PLACED
            return _doubt(titles or self.is_article or (doi and self.pages is None))
        if self.same_place and titles >= _Titles.EXTENDED and self.is_telling:  # a group may be the author
            return _Match.PLACED if (self.is_article and self.span > 3) or abstract else _Match.DOUBTFUL
        if all((is_cut, self.authors, self.fits, self.year, self.journal, self.volume, self.issue)):
            return _Match.LIKELY
        is_close = titles >= _Titles.EXTENDED or abstract or (titles and self.journal and self.year)
        return _doubt(is_close and self.authors is not False and self.fits and self.is_near)


def _doubt(is_close: object) -> _Match:
    return _Match.DOUBTFUL if is_close else _Match.NO


def _are_at_odds(a: Reference, b: Reference) -> bool:
    said = _agree(a.doi, b.doi), _pages(a, b), _volumes(a, b), _agree(a.year, b.year)
    is_elsewhere = False in said and not (said[1] and said[2] and said[0] is None)
    differ = is_elsewhere or a.sequel != b.sequel or _numbers_differ(a, b)
    return (differ or _titles(a, b) is _Titles.SIMILAR) and _match(a, b) < _Match.LIKELY


def _agree(a: object, b: object) -> Agreement:
    return a == b if a and b else None


def _pages(a: Reference, b: Reference) -> Agreement:
    if a.page == b.page or not (a.page and b.page):
        return _agree(a.page, b.page)
    if a.last_page == b.last_page and max(a.length, b.length) > 4 and 1 not in (a.length, b.length):
        return True  # a slip in the first page
    for x, y in (a, b), (b, a):
        # An online article has a number in one database and pages from 1 in another. Or cells have slipped.
        if (x.page == 1 and x.last_page and not y.last_page) or (x.page, x.issue) == (y.issue, y.volume):
            return None
    return False


def _volumes(a: Reference, b: Reference) -> Agreement:
    is_swapped = a.volume != b.volume and (a.volume == b.issue or b.volume == a.issue) and a.year == b.year
    return None if is_swapped else _agree(a.volume, b.volume)


def _titles(a: Reference, b: Reference) -> _Titles:
    if not (a.title and b.title):
        return _Titles.DIFFERENT
    if a.title == b.title:
        return _Titles.SAME
    if len({*a.words} & {*b.words}) < 2 and ratio(a.title, b.title) < 55:  # as most that only share a page
        return _Titles.DIFFERENT
    ours, theirs = _own_words(a, b), _own_words(b, a)
    if not (ours or theirs):
        return _Titles.SAME if ratio(a.title, b.title) > 85 else _Titles.SIMILAR
    if not (ours and theirs) and min(len(a.words), len(b.words)) > 2:
        return _Titles.EXTENDED
    return (
        _Titles.SIMILAR if len(ours) + len(theirs) < (len(a.words) + len(b.words)) / 4 else _Titles.DIFFERENT
    )


def _own_words(a: Reference, b: Reference) -> list[str]:
    """Those of the first title that the second lacks, however it spells or hyphenates them."""
    ours, theirs = set(a.words) - set(b.words), set(b.words) - set(a.words)
    return [
        word
        for word in ours - SMALL_WORDS
        if not any(_is_variant(word, other) for other in theirs) and not _is_regrouped(word, a, b)
    ]


def _is_variant(word: str, other: str) -> bool:
    """So that "haemo" is "hemo", but "hyper" is not "hypo", nor "atypical" "typical"."""
    size = min(len(word), len(other))
    slips = 2 if size > 7 and word[:4] == other[:4] else 1
    return size > 3 and word[0] == other[0] and Levenshtein.distance(word, other) <= slips


def _is_regrouped(word: str, a: Reference, b: Reference) -> bool:
    """Whether it is part of a compound that the other title writes as one word, or the reverse."""
    at = a.words.index(word)
    compounds = (
        "".join(a.words[max(start, 0) : start + size])
        for size in (2, 3)
        for start in range(at - size + 1, at + 1)
    )
    parts = ("".join(b.words[start : start + size]) for size in (2, 3) for start in range(len(b.words)))
    return any(each in b.words for each in compounds) or (word in b.title and word in parts)


def _numbers_differ(a: Reference, b: Reference) -> bool:
    """As in parts I and II, or hepatitis A and B."""
    if a.title == b.title:
        return False
    ours, theirs = ({word for word in each.words if word.isdigit() or len(word) == 1} for each in (a, b))
    return bool(ours - theirs - {"s"} and theirs - ours - {"s"}) or ("part" in a.words) != ("part" in b.words)


def _is_cut_short(a: Reference, b: Reference) -> bool:
    """Whether one title only lacks the other's start or end, such as a poster's number or a subtitle."""
    short, long = sorted((a, b), key=lambda each: len(each.title))
    size = len(short.title)
    return (
        len(short.words) >= _TELLING
        and max(ratio(short.title, part) for part in (long.title[:size], long.title[-size:])) > 95
    )


def _authors(a: Sequence[str], b: Sequence[str]) -> Agreement:
    """Lists are cut short, and given names are spelled out, shortened or taken for the surname."""
    if not (a and b):
        return None
    leads = (any(x[0] == name or ratio(x[0], name) >= 80 for name in y[:3]) for x, y in ((a, b), (b, a)))
    shared, fewest = len({*a} & {*b}), min(len({*a}), len({*b}))
    return (any(leads) and (fewest < 4 or shared > 1)) or (shared > 1 and shared >= 0.7 * fewest)


def _journals(a: Sequence[str], b: Sequence[str]) -> Agreement:
    """Each word may be shortened, as in "Natl", or the whole name, as in "BMJ"."""
    if not (a and b):
        return None
    if "".join(a) in ("".join(b), "".join(word[0] for word in b)) or b[0] == "".join(word[0] for word in a):
        return True
    pairs = (sorted(pair, key=len) for pair in zip(a, b, strict=False))
    return all(long.startswith(short) or _is_contraction(short, long) for short, long in pairs) and (
        len(a) == len(b) or min(len(a), len(b)) > 1
    )


def _is_contraction(short: str, long: str) -> bool:
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)
