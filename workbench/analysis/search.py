"""The search box's language: words, "phrases", OR, and filters such as ASTV > 70.

Only the name of a shown column makes a filter, so a text like a=b is still looked for as it stands.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from workbench.analysis.column_filters import CONTAINS, Filter, is_value
from workbench.analysis.columns import ShownColumn, ShownColumns, searchable, shown_columns
from workbench.core.arrays import Bools
from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role
from workbench.data.tables.names import shorten
from workbench.items.pool import Pool

_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "=<": "<=", "≥": ">=", "=>": ">="}
SIGN = re.compile(r"[<>!=]=|<>|=[<>]|[<>=≠≤≥]")
_OPERATOR = re.compile(rf"\s*({SIGN.pattern}|(?<=\s){CONTAINS}(?=\s|$))\s*", re.IGNORECASE)
_QUOTED = re.compile(r'["“”„]((?:[^"“”]|"")*)(?:["“”]|$)')  # still open at the end, while it is typed
_WORD = re.compile(r"\s*(\S+)")
_VALUE_FIRST = re.compile(r"(-?[\d.][\d.,:/%-]*)\s*([<>]=?|[≤≥])\s*(?=(\S+))")
_TURNED = str.maketrans("<>≤≥", "><≥≤")
_LONGEST_VALUE = 8  # words
_LONGEST_OFFERED = 200  # characters of a value
_LONGEST_SEARCH, _DEEPEST = 2000, 20


class SearchError(WorkbenchError):
    """What was typed cannot be searched for. The message belongs beside the box."""


@dataclass(frozen=True)
class Text:
    written: str
    is_quoted: bool = False

    @property
    def wanted(self) -> str:
        return searchable(" ".join(self.written.split()))


@dataclass(frozen=True)
class Clause:
    parts: "list[Part]"
    is_either: bool = False


Part = Text | Filter | Clause
Token = Part | str  # a string is a bracket, OR or AND


def parse(text: str, columns: ShownColumns) -> tuple[list[Token], Clause]:
    """The search's parts in a row, and grouped."""
    if len(text) > _LONGEST_SEARCH:
        raise SearchError(f"A search can have at most {_LONGEST_SEARCH:,} characters.")
    try:
        tokens = _joined(_Scanner(text, columns, brackets=True).tokens())
        if all(isinstance(token, Text) or token in ("(", ")") for token in tokens):
            tokens = _Scanner(text, columns, brackets=False).tokens()  # nothing for them to group
    except WorkbenchError as error:
        raise SearchError(str(error)) from None
    return tokens, _grouped(iter(tokens))


def as_typed(name: str) -> str:
    """A column's name or a value, in quotes if the search box needs them."""
    is_plain = re.fullmatch(r"[\w.,:/%+-]+", name) and name.upper() not in ("OR", "AND", CONTAINS.upper())
    return name if is_plain else '"' + re.sub('["“”]', '""', name) + '"'


def filters_like(column: ShownColumn, row: int) -> list[str]:
    """The filters that one cell suggests, as they are typed."""
    name, cell = as_typed(column.title), " ".join(column.cell(row).split())
    if column.missing()[row]:
        return [f'{name} = ""', f'{name} != ""']
    signs = (">=", "<=", "=") if column.is_measured else ("=", "!=")
    return [f"{name} {sign} {as_typed(cell)}" for sign in signs] if len(cell) <= _LONGEST_OFFERED else []


class _Scanner:
    def __init__(self, text: str, columns: ShownColumns, brackets: bool) -> None:
        self._text, self._columns, self._brackets = text, columns, brackets
        self._operators = list(_OPERATOR.finditer(text))
        self._depth = 0

    def tokens(self) -> list[Token]:
        text, at = self._text, 0
        tokens: list[Token] = []
        token: Token
        while word := _WORD.match(text, at):
            at = word.start(1)
            self._refuse_value_first(at)
            if start := self._filter_at(at):
                token, at = self._filter(*start)
            elif self._brackets and text[at] == "(" and self._opens_group(at):
                token, at, self._depth = "(", at + 1, self._depth + 1
            elif self._depth and text[at] == ")":
                token, at, self._depth = ")", at + 1, self._depth - 1
            elif (quoted := _QUOTED.match(text, at)) and quoted[1].strip():
                token, at = Text(quoted[1].replace('""', '"'), is_quoted=True), quoted.end()
            else:
                token = Text(self._without_closers(word[1]))
                at += len(token.written)
            tokens.append(token)
        return tokens

    def _refuse_value_first(self, at: int) -> None:
        """3 < ASTV < 7 would otherwise be the words 3 and <, and half the filter."""
        if start := _VALUE_FIRST.match(self._text, at):
            following = self._filter_at(start.end())
            column = following[0] if following else self._columns.named(start[3].rstrip(")"))
            if column and not self._filter_at(at):
                turned = f"{column.title} {start[2].translate(_TURNED)} {start[1]}"
                raise WorkbenchError(f"Put the column first, as in {turned}. A range is two such filters.")

    def _opens_group(self, at: int) -> bool:
        """Brackets around one plain word, as in (n=3), are part of it."""
        word = self._text[at:].split(maxsplit=1)[0]
        is_closed = word.count("(") <= word.count(")")
        return not is_closed or self._filter_at(at + len(word) - len(word.lstrip("("))) is not None

    def _without_closers(self, word: str) -> str:
        spare = min(word.count(")") - word.count("("), len(word) - len(word.rstrip(")")), self._depth)
        return word[: len(word) - max(spare, 0)]

    def _filter_at(self, at: int) -> tuple[ShownColumn, re.Match[str]] | None:
        """A name needs no quotes, whatever it holds: the first operator that follows a whole one counts."""
        text = self._text
        quoted = _QUOTED.match(text, at)
        operator = quoted and _OPERATOR.match(text, quoted.end())
        if quoted and operator and (column := self._columns.named(quoted[1].replace('""', '"'))):
            return column, operator
        for operator in self._operators:
            if operator.start() > at and (column := self._columns.named(text[at : operator.start()])):
                return column, operator
        return None

    def _filter(self, column: ShownColumn, operator: re.Match[str]) -> tuple[Filter, int]:
        text, at = self._text, operator.end()
        sign = _SPELLINGS.get(operator[1], operator[1].lower())
        if (quoted := _QUOTED.match(text, at)) and (quoted[1].strip() or sign in ("=", "!=")):
            return Filter(column, sign, " ".join(quoted[1].replace('""', '"').split())), quoted.end()
        ends: list[int] = []
        while len(ends) < _LONGEST_VALUE and (word := _WORD.match(text, ends[-1] if ends else at)):
            if (word[1] in ("OR", "AND") and (ends or column.is_measured)) or self._filter_at(word.start(1)):
                break
            ends.append(word.end())
        runs = [run for end in ends if (run := self._without_closers(text[at:end]))]
        if quoted or not runs:
            raise WorkbenchError(f"Add a value after {column.title} {sign}")
        several = (run for run in runs[:0:-1] if sign != CONTAINS and is_value(column, run))
        value = next(several, runs[0])
        if column.is_measured and len(runs) > 1 and re.fullmatch(r"-?\d{1,3}\s\d{3}([.,]\d+)?", runs[1]):
            raise WorkbenchError(f"Write {runs[1]} without the space, or put a word to look for in quotes.")
        return Filter(column, sign, " ".join(value.split())), at + len(value)


def _joined(tokens: list[Token]) -> list[Token]:
    """OR and AND join what stands on both sides. In small letters they do so only beside a filter."""
    joined = list(tokens)
    for place, token in enumerate(tokens):
        if not isinstance(token, Text) or token.is_quoted or token.written.upper() not in ("OR", "AND"):
            continue
        before = joined[place - 1] if place else "("
        after = tokens[place + 1] if place + 1 < len(tokens) else ")"
        has_filters = any(isinstance(each, Filter) for each in tokens)
        sides = (before, after)
        is_beside_filter = any(isinstance(s, Filter) or (has_filters and s in ("(", ")")) for s in sides)
        if before not in ("(", "OR", "AND") and after != ")":
            if token.written.isupper() or is_beside_filter:
                joined[place] = token.written.upper()
        elif any(isinstance(side, Filter) for side in sides):
            raise WorkbenchError(f"{token.written.upper()} needs something on both sides.")
    return joined


def _grouped(tokens: Iterator[Token], depth: int = 0) -> Clause:
    """OR joins its two neighbours, so that whatever is added to a search narrows it."""
    if depth > _DEEPEST:
        raise SearchError("There are too many brackets inside each other.")
    choices: list[list[Part]] = []
    seen: list[str] = []
    for token in tokens:
        if token == ")":
            break
        if token in ("OR", "AND"):
            seen.append(str(token))
            continue
        part = _grouped(tokens, depth + 1) if isinstance(token, str) else token
        if seen[-1:] == ["OR"]:
            choices[-1].append(part)
        else:
            choices.append([part])
        seen.append("")
    if {"OR", "AND"} <= set(seen):
        raise SearchError("With both AND and OR, use brackets to say what belongs together: (a OR b) AND c.")
    return Clause([each[0] if len(each) == 1 else Clause(each, is_either=True) for each in choices])


@dataclass(frozen=True, eq=False)
class Found:
    rows: Bools
    reading: str = ""  # the search in plain words, unless it is only a list of words
    remarks: list[str] = field(default_factory=list)


class ParsedSearch:
    def __init__(self, text: str, pool: Pool) -> None:
        self._size, self._columns = len(pool), shown_columns(pool)
        self._tokens, self._root = parse(text, self._columns)

    @property
    def terms(self) -> list[str]:
        """The words and phrases that are looked for anywhere, each `searchable`."""
        return list(dict.fromkeys(token.wanted for token in self._tokens if isinstance(token, Text)))

    @property
    def filters(self) -> list[Filter]:
        return [token for token in self._tokens if isinstance(token, Filter)]

    def terms_in(self, column: ShownColumn | None) -> list[str]:
        """Those to highlight in a column: `terms`, and what a filter says that it contains."""
        own = (each for each in self.filters if each.column is column and each.operator == CONTAINS)
        return [*self.terms, *(searchable(each.value) for each in own)]

    @property
    def terms_in_texts(self) -> list[str]:
        """Those to highlight where an item's texts are shown together."""
        filtered = (each.column for each in self.filters if each.column.role is Role.TEXT)
        return list(dict.fromkeys(term for column in (None, *filtered) for term in self.terms_in(column)))

    def find(self, holding: Callable[[str], Bools]) -> Found:
        """`holding` gives the rows that hold a word or phrase."""
        hits = {term: holding(term) for term in self.terms}
        remarks = list(self._unknown_columns(hits))

        def passing(part: Part) -> Bools:
            if isinstance(part, Text):
                return hits[part.wanted]
            if isinstance(part, Filter):
                try:
                    return part.rows()
                except WorkbenchError as error:
                    raise SearchError(str(error)) from None
            join = np.logical_or if part.is_either else np.logical_and
            return reduce(join, map(passing, part.parts), np.full(self._size, not part.is_either))

        rows = passing(self._root)
        remarks += (each.remark for each in self.filters if each.remark)
        if all(isinstance(token, Text) for token in self._tokens) and len(hits) < 2:
            return Found(rows, "", remarks)
        remarks += [f"No item holds {shorten(term)}." for term, found in hits.items() if not found.any()][:3]
        is_plain = all(isinstance(token, Text) for token in self._tokens)
        return Found(rows, "" if is_plain else _in_words(self._root), remarks)

    def _unknown_columns(self, hits: dict[str, Bools]) -> Iterator[str]:
        """What looks like a filter on no column is refused, unless some item holds it as text."""
        tokens, columns = self._tokens, self._columns
        for place, token in enumerate(tokens):
            before = _texts_before(tokens, place)
            if isinstance(token, Filter):  # "Maen width > 3", where there is a column "width" too
                if before and not hits[before[-1].wanted].any():
                    name = f"{before[-1].written} {token.column.title}"
                    if (near := columns.nearest([name], 0.85)) not in (None, token.column):
                        raise SearchError(f"There is no column {shorten(name)}. {columns.hint(near)}")
                continue
            if not isinstance(token, Text) or token.is_quoted:
                continue
            sign = SIGN.search(token.written)
            if sign is None and token.wanted != CONTAINS:
                continue
            own = token.written[: sign.start()] if sign else ""
            name_words = [*(text.written for text in before), *filter(None, [own])]
            if not name_words or not any(map(str.isalnum, name_words[-1])):
                continue
            names = [" ".join(name_words[start:]) for start in range(len(name_words))]
            near = columns.nearest(names, 0.85) or columns.nearest(names[::-1])
            if sign is None and near is None:
                continue
            following = [each for each in tokens[place + 1 : place + 2] if isinstance(each, Text)]
            is_open = sign is None or sign.end() == len(token.written)
            typed = [*([] if own else before[-1:]), token, *(following if is_open else [])]
            lack = f"There is no column {shorten(names[-1])}"
            if reduce(np.logical_and, (hits[text.wanted] for text in typed)).any() or not (
                near or (is_open and not own)
            ):
                yield f"{lack}, so this was looked for as text." + (f" {columns.hint(near)}" if near else "")
            else:
                raise SearchError(f"{lack}. {columns.hint(near)}")


def _texts_before(tokens: list[Token], place: int) -> list[Text]:
    """Up to three words that may be a mistyped name, or one phrase."""
    texts: list[Text] = []
    for token in reversed(tokens[max(place - 3, 0) : place]):
        if not isinstance(token, Text) or (texts and (token.is_quoted or texts[0].is_quoted)):
            break
        texts.insert(0, token)
    return texts


def _in_words(part: Part, is_inner: bool = False) -> str:
    if isinstance(part, Text):
        return f"has {shorten(part.written)}"
    if isinstance(part, Filter):
        return part.words
    if len(part.parts) == 1:
        return _in_words(part.parts[0], is_inner)
    words = (" or " if part.is_either else " and ").join(_in_words(each, True) for each in part.parts)
    return f"({words})" if is_inner else words
