"""What every file format is turned into: numbered rows of text."""

from collections.abc import Generator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from workbench.data.tables.grid import Row

READING = "Reading the table"


@dataclass(kw_only=True)
class Source:
    rows: Generator[Row, None, None]
    names: list[str] | None = None  # from formats that name their columns themselves
    typed: bool = False  # numbers were stored as numbers, so their decimal mark is known
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    warnings: list[str] = field(default_factory=list)  # grows while `rows` is read
    doubts: dict[str, str] = field(default_factory=dict)  # by the option that would settle each


def as_text(value: object, decimal: str | None) -> str:
    """A stored value as a spreadsheet would show it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
        return text.replace(".", ",") if decimal == "," else text
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    return str(value)
