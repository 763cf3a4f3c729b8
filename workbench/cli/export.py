from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workbench.cli import options
from workbench.cli.terminal import opened


def export(
    project: options.ProjectFile,
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write; for huggingface, a folder.")],
    format: Annotated[
        str | None,
        Option(
            help="csv, xlsx, jsonl, parquet, numpy, huggingface, label-studio, crowd-kit or card. "
            "By default, the one that OUT's ending stands for."
        ),
    ] = None,
    whole_pool: Annotated[bool, Option("--whole-pool", help="Every item, with predictions.")] = False,
    with_table: Annotated[
        bool, Option("--with-table", help="Your own table, with the labels as further columns.")
    ] = False,
    predictions: Annotated[bool, Option("--predictions", help="Add the model's predictions.")] = False,
    title: Annotated[str | None, Option(help="For the dataset card. The project remembers it.")] = None,
    description: Annotated[str | None, Option(help="For the card: what the items are.")] = None,
    source: Annotated[str | None, Option(help="For the card: where the data came from.")] = None,
    licence: Annotated[str | None, Option(help="For the card.")] = None,
    download: options.Download = None,
) -> None:
    """Write the labels to a file."""
    with opened(project, download) as (labeled, terminal):
        about = {"title": title, "description": description, "source": source, "licence": licence}
        labeled.describe(**{name: words for name, words in about.items() if words is not None})
        rows = labeled.export(
            out, format, whole_pool=whole_pool, with_table=with_table, predictions=predictions
        )
        terminal.say(f"Wrote {out}. Rows: {rows:,}.")
