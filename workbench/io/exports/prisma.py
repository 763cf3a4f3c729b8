"""A PRISMA 2020 flow diagram, as a picture or as a table of its numbers."""

import textwrap
from itertools import groupby
from pathlib import Path
from typing import Any

from workbench.io.exports import legend
from workbench.io.exports.flow import Box, Flow, flow_of
from workbench.io.exports.sheet import EXPORTING, TEXT, WHOLE, Export, Sheet

PICTURES = (".svg", ".pdf", ".png", ".tif", ".tiff")
_TEMPLATE = "Adapted from Page MJ et al. The PRISMA 2020 statement. BMJ 2021;372:n71 (CC BY 4.0)."
# In points. The page is 17 cm wide, as journals print a figure across two columns.
_PAGE, _WIDTH, _LEFT, _RIGHT, _LINE, _PAD, _GAP = 482, 204, 36, 274, 12, 8, 20
_LETTERS = 38  # on a line of a box


def flow_sheet(job: Export) -> Sheet:
    flow = flow_of(job.state, job.plan.class_name)
    boxes = [(step.phase, box) for step in flow.steps for box in (step.box, *step.leaving)]
    boxes += [(boxes[-1][0], box) for box in (flow.earlier, flow.total) if box]
    records = [
        {"phase": phase, "box": box.title, "of_which": part, "count": count}
        for phase, box in boxes
        for part, count in [(None, box.count), *box.parts.items()]
    ]
    return Sheet.of(records, {"phase": TEXT, "box": TEXT, "of_which": TEXT, "count": WHOLE}, legend.OF_FLOW)


def unfinished_in_words(flow: Flow) -> str:
    return f"These numbers are provisional: {'; '.join(flow.unfinished)}." * bool(flow.unfinished)


def draw(job: Export, path: Path, ending: str) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    job.progress(EXPORTING, 0, 0)
    flow, figure = flow_of(job.state, job.plan.class_name), Figure()
    axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    height = _lay_out(axes, flow)
    figure.set_size_inches(_PAGE / 72, height / 72)
    axes.set(xlim=(0, _PAGE), ylim=(height, 0))
    packed: dict[str, Any] = {"pil_kwargs": {"compression": "tiff_lzw"}} if ending.startswith(".tif") else {}
    with mpl.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):  # so that the words can be edited
        figure.savefig(path, format=ending[1:], dpi=600, **packed)


def _lay_out(axes: Any, flow: Flow) -> float:
    """From the top down. Returns the height."""
    rows = [(step.phase, [step.box], step.leaving) for step in flow.steps]
    if flow.earlier and flow.total:
        rows.append((rows[-1][0], [flow.total], [flow.earlier]))
    heading = f"Identification of {'new ' * bool(flow.earlier)}studies via databases and registers"
    _frame(axes, _LEFT, 4, _RIGHT + _WIDTH - _LEFT, 22, "#ffd966")
    _write(axes, (_LEFT + _RIGHT + _WIDTH) / 2, 15, heading, ha="center", weight="bold")
    top, above = 38.0, None
    for phase, group in groupby(rows, key=lambda row: row[0]):
        start = top
        for _, main, beside in group:
            height = max(len(_lines(main)) * _LINE + 2 * _PAD, len(_lines(beside)) * _LINE + 2 * _PAD, 44)
            height = max(height, 76) if top == start and phase == "Identification" else height
            for left, boxes in ((_LEFT, main), (_RIGHT, beside)):
                if lines := _lines(boxes):
                    _frame(axes, left, top, _WIDTH, height, "white")
                for at, (indent, line) in enumerate(lines):
                    _write(
                        axes,
                        left + _PAD + indent,
                        top + height / 2 + (at - (len(lines) - 1) / 2) * _LINE,
                        line,
                    )
            if above is not None:
                _arrow(axes, (_LEFT + _WIDTH / 2, above), (_LEFT + _WIDTH / 2, top))
            if beside:
                ends = [(_LEFT + _WIDTH, top + height / 2), (_RIGHT, top + height / 2)]
                _arrow(axes, *(ends[::-1] if beside[0] is flow.earlier else ends))
            above, top = top + height, top + height + _GAP
        _frame(axes, 4, start, 22, top - _GAP - start, "#bdd7ee")
        _write(axes, 15, (start + top - _GAP) / 2, phase, ha="center", rotation=90)
    for note in filter(None, (unfinished_in_words(flow), *flow.notes, _TEMPLATE)):
        for line in textwrap.wrap(note, 108):
            _write(axes, _LEFT, top, line, size=7)
            top += 10
    return top


def _lines(boxes: list[Box]) -> list[tuple[int, str]]:
    """Each with its indent. A number stays on one line with its “n =”."""
    return [
        (indent, line.replace("\N{NO-BREAK SPACE}", " "))
        for box in boxes
        for indent, title, count in [(0, box.title, box.count), *((10, *part) for part in box.parts.items())]
        for line in textwrap.wrap(
            f"{title} (n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{count:,})", _LETTERS - indent // 4
        )
    ]


def _write(axes: Any, x: float, y: float, words: str, size: float = 8.5, **style: Any) -> None:
    axes.text(x, y, words, size=size, va="center", parse_math=False, **style)


def _frame(axes: Any, left: float, top: float, width: float, height: float, colour: str) -> None:
    right, bottom = left + width, top + height
    axes.fill(
        [left, right, right, left], [top, top, bottom, bottom], facecolor=colour, edgecolor="black", lw=0.7
    )


def _arrow(axes: Any, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style)
