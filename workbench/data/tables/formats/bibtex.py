"""The entries of a BibTeX or BibLaTeX file, with their LaTeX as plain text."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

import bibtexparser
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock
from pylatexenc.latex2text import LatexNodes2Text

from workbench.data.tables.names import name_lines

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # its findings become our warnings

_PEOPLE = ("author", "editor")
_VERBATIM = ("doi", "url", "file", "eprint")
_FORMULA = re.compile(r"(?<!\\)\$([^$\s]+|[^$]{0,80}[\\^_][^$]{0,80})(?<!\\)\$")
# An accent with its letter, another command, or a brace.
_MARKUP = re.compile(
    r"""\\["'`^~=.] ?(?:\{[^{}]*\}|\\[ij]\b ?|[A-Za-z])|\\[uvHcdbkr](?: ?\{[^{}]*\}| [A-Za-z])"""
    r"|\\[A-Za-z]+(?: (?=[a-z]*\}))?|\\.|[{}]|(?<=[\w.])~(?=\w)|-{2,3}"
)


def entries(text: str, warnings: list[str]) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each one's line and fields. Databases repeat keys and fields, which loses no entry here."""
    library = bibtexparser.parse_string(text, parse_stack=[])
    strings, broken = {each.key.lower(): each.value for each in library.strings}, []
    converter = LatexNodes2Text()

    @cache
    def command(markup: str) -> str:
        """One at a time, since a bare % or & in an abstract would make LaTeX drop the rest."""
        try:
            return "" if markup in "{}" else str(converter.latex_to_text(markup)).replace("\xa0", " ")
        except (IndexError, AttributeError, TypeError, KeyError):  # it lacks its argument, which stays
            return ""

    for block in library.blocks:
        entry, line = getattr(block, "ignore_error_block", block), (block.start_line or 0) + 1
        if isinstance(entry, Entry):
            fields = [("entry type", entry.entry_type.lower()), ("entry key", entry.key)]
            for name, value in ((each.key.lower(), _value(each.value, strings)) for each in entry.fields):
                parts = split_multiple_persons_names(value) if name in _PEOPLE else [value]
                fields += [(name, _plain(name, part, command)) for part in parts]
            yield line, fields
        elif isinstance(block, ParsingFailedBlock) and entry is None:
            broken.append(line)
    if broken:
        warnings.append(f"Left out: the entry on {name_lines(broken)}, whose braces or commas are wrong.")


def _value(written: str, strings: dict[str, str]) -> str:
    """Without its braces or quotes, and with the file's abbreviations spelled out."""
    parts = re.split(r'(?<=[}"\w])\s*#\s*(?=[{"])|(?<=[}"])\s*#\s*(?=\w+\s*(?:#|$))', written.strip())
    spelled = (strings.get(part.lower(), part) for part in parts)
    return " ".join("".join(p[1:-1] if p[:1] + p[-1:] in ("{}", '""') else p for p in spelled).split())


def _plain(name: str, value: str, command: Callable[[str], str]) -> str:
    if name in _VERBATIM:
        return re.sub(r"\\([_%&#])|[{}]", r"\1", value)
    value = re.sub(" ?-+ ?", "-", value) if name == "pages" else _FORMULA.sub(r"\1", value)
    return unicodedata.normalize("NFC", _MARKUP.sub(lambda found: command(found[0]), value))
