"""Keeping text that looks like a formula from running when a CSV file is opened in a spreadsheet."""

import re
from collections.abc import Iterable

# Text that already starts with guards is guarded once more, so that removing one is always right.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
# A negative number, however it is spelled, and a dash for "missing" are left as they are.
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]*(\d[eE][+-]?\d+| ?%)?")
# For Arrow, to pass over most text: whatever starts with a letter or digit, or is a plain negative number.
MAY_NEED_GUARD = r"^[^\pL\pN-]|^-(?s:.*)[^0-9.]"


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def as_pasted(table: Iterable[Iterable[str]]) -> str:
    """For the clipboard, from which a spreadsheet takes tabs and line breaks as the ends of cells."""
    return "\n".join("\t".join(guarded(" ".join(cell.split())) for cell in row) for row in table)


def is_inert(text: str) -> bool:
    """A name such as @handle or -Xy3_k: without brackets, quotes, bars or marks, it can call nothing."""
    return bool(re.fullmatch(r"[@+-][\w.@-]*", text))


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text
