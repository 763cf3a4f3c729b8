"""A report as one HTML file that needs nothing else."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.files import replacing
from workbench.simulation.figures import picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
p { max-width: 50rem; }
h2 { margin-top: 2.5rem; }
div { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid #8885; padding: .35rem .7rem; text-align: left; vertical-align: top;
  white-space: pre-line; }
td:first-child { max-width: 24rem; }
img { max-width: 100%; }
"""


class Page:
    """Built from the top down. All text is escaped."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[str] = []
        self.pictures: dict[str, bytes] = {}

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        lines = [_row("th", header), *(_row("td", row) for row in rows)]
        self._parts.append("\n".join(["<div><table>", *lines, "</table></div>"]))

    def figure(self, name: str, figure: "Figure", description: str) -> None:
        self.pictures[name] = picture(figure)
        source = "data:image/png;base64," + base64.b64encode(self.pictures[name]).decode()
        self._parts.append(f'<img src="{source}" alt="{escape(description)}">')

    def html(self) -> str:
        title = escape(self._title)
        head = (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>"
        )
        return "\n".join([head, *self._parts, "</html>\n"])


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def write(path: Path, contents: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents.encode() if isinstance(contents, str) else contents)


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
