"""One HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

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
figure { display: inline-block; vertical-align: top; margin: 0 1rem 1rem 0; break-inside: avoid; }
figcaption { width: 0; min-width: 100%; font-size: 14px; opacity: .75; }
img { max-width: 100%; }
"""


class HtmlPage:
    """Built from the top down. All text is escaped."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._parts = [_element("h1", title)]

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(_element(f"h{level}", text))

    def text(self, text: str) -> None:
        self._parts.append(_element("p", text))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self._parts += ["<div><table>", _row("th", header), *(_row("td", r) for r in rows), "</table></div>"]

    def image(self, contents: bytes, media_type: str, caption: str) -> None:
        source = f"data:{media_type};base64,{b64encode(contents).decode()}"
        image = f'<img src="{source}" alt="{escape(caption)}">'
        self._parts.append(f"<figure>{image}{_element('figcaption', caption)}</figure>")

    def html(self) -> str:
        head = (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"{_element('title', self._title)}\n<style>{_STYLE}</style>"
        )
        return "\n".join([head, *self._parts, "</html>\n"])


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"
