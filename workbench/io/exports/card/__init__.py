"""The dataset card: one web page that needs nothing else, or the README of a Hugging Face folder."""

import re
from collections.abc import Mapping
from html import escape
from pathlib import Path

import pyarrow as pa

from workbench.core.files import replacing
from workbench.core.html_page import HtmlPage
from workbench.io.exports.card.plots import card_plots
from workbench.io.exports.card.text import Section, sections, summary, title
from workbench.io.exports.sheet import BOOLEAN, NUMBER, TEXT, WHOLE, Export, Sheet

_HUB_LICENCES = re.compile(
    r"cc0-1\.0|cc-by(-sa|-nc|-nc-sa|-nc-nd)?-[34]\.0|cc-by-nd-4\.0|cc-by(-nc|-nc-sa)?-2\.0|mit|apache-2\.0"
    r"|bsd-[23]-clause|gpl-[23]\.0|odbl|odc-by|pddl|cdla-(sharing-1|permissive-[12])\.0|unlicense"
)
_HUB_TYPES = {TEXT: "string", NUMBER: "float64", WHOLE: "int64", BOOLEAN: "bool"}


def summary_sheet(job: Export) -> Sheet:
    names, values = map(pa.array, zip(*summary(job), strict=True))
    return Sheet(len(names), lambda which: {"What": names[which], "Value": values[which]})


def write_page(job: Export, path: Path) -> int:
    """Returns the number of labeled items."""
    page = HtmlPage(title(job))
    for section in sections(job):
        plots = card_plots(section.plots_of) if section.plots_of else []
        if plots or not section.plots_of:
            page.heading(section.title, section.level)
        for plot in plots:
            page.image(plot.svg, "image/svg+xml", plot.caption)
        if section.text:
            page.text(section.text)
        if section.table:
            page.table(section.table[0], section.table[1:])
    with replacing(path) as draft:
        draft.write_text(page.html(), "utf-8", "replace")
    return len(job.labeled_numbers)


def write_readme(job: Export, folder: Path, splits: Mapping[str, Sheet], left_out: int) -> None:
    """`left_out` counts the labeled items that the folder lacks."""
    sheet = splits["train"]
    meanings = ([name, sheet.meanings[name]] for name in sheet.types if name in sheet.meanings)
    size = f"Rows in this folder: {sum(each.count for each in splits.values()):,}."
    if left_out:
        size += (
            f" Labeled items that this card counts but the folder lacks: {left_out:,}. "
            "They are no longer found in the data, or have no image that can be read and shared."
        )
    columns = Section("Rows and columns", size, (["Column", "Meaning"], *meanings))
    parts = [_front_matter(job, splits), f"# {_plain(title(job))}"]
    # It comes first, since it limits what the goal's statement is about.
    split = [Section("The test split", job.split.in_words(job.plan.wants_predictions))] if job.split else []
    parts += (_as_markdown(each) for each in [*split, *sections(job), columns] if not each.plots_of)
    for part in job.parts:
        heading = f"## Plots{f' of “{_plain(part.state.question.name)}”' * part.is_part}"
        for number, plot in enumerate(card_plots(part)):
            name = plot.name + f"-{part.state.question.number}" * bool(part.prefix)
            (folder / "plots").mkdir(exist_ok=True)
            (folder / "plots" / f"{name}.svg").write_bytes(plot.svg)
            parts += [] if number else [heading]
            parts.append(f"![{plot.name}](plots/{name}.svg)\n\n{plot.caption}")
    (folder / "README.md").write_text("\n\n".join(parts) + "\n", "utf-8", "replace")


def _front_matter(job: Export, splits: Mapping[str, Sheet]) -> str:
    """Types are declared, since a column may be empty in the first rows."""
    types = {
        name: f"sequence: float{kind.value_type.bit_width}"
        if pa.types.is_list(kind)
        else f"dtype: {_HUB_TYPES[kind]}"
        for name, kind in splits["train"].types.items()
    }
    for part in job.parts:
        classes = part.state.classes
        kind, names = "sequence" if classes.takes_several else "dtype", ", ".join(map(_quoted, classes.names))
        types[f"{part.prefix}label"] = f"{kind}: {{class_label: {{names: [{names}]}}}}"
    if job.state.pool.has_images:
        del types["file_name"]
        types = {"image": "dtype: image"} | types
    lines = ["---", f"pretty_name: {_quoted(title(job))}", *_licence_lines(job.state.about.licence)]
    lines += ["configs:", "- config_name: default", "  data_files:"]
    for split in splits:
        lines += [f"  - split: {split}", f'    path: "{split}/**"']
    features = ["  features:"]
    for name, kind in types.items():
        features += [f"  - name: {_quoted(name)}", f"    {kind}"]
    # For a folder of images, `datasets` heeds only the types that the configuration itself declares.
    if job.state.pool.has_images:
        lines += features
    return "\n".join([*lines, "dataset_info:", *features, "---"])


def _licence_lines(licence: str) -> list[str]:
    """The Hub takes only its own identifiers. Any other licence is "other", and the card's text names it."""
    if not licence.strip():
        return ["license: unknown"]
    key = re.sub(r"[^a-z0-9.]+", "-", licence.lower()).strip("-.")
    key = re.sub(r"-(licen[cs]e|international|universal)\b", "", key)
    key = "cc0-1.0" if key == "cc0" else key
    return [f"license: {key if _HUB_LICENCES.fullmatch(key) else 'other'}"]


def _quoted(text: str) -> str:
    """As a string in YAML."""
    return '"' + re.sub(r"[^\w ]", lambda match: f"\\U{ord(match[0]):08x}", text) + '"'


def _as_markdown(section: Section) -> str:
    rows = [f"| {' | '.join(map(_plain, row))} |" for row in section.table]
    if rows:
        rows.insert(1, "|---" * len(section.table[0]) + "|")
    heading = f"{'#' * section.level} {_plain(section.title)}"
    return "\n\n".join(filter(None, [heading, _plain(section.text), "\n".join(rows)]))


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", escape(" ".join(text.split()), quote=False))
