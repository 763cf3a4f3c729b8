from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from workbench.cli import options
from workbench.cli.terminal import opened


def predict(
    project: options.ProjectFile,
    data: options.Data,
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write.")],
    format: Annotated[
        str | None, Option(help="csv, xlsx, jsonl, parquet or numpy. By default, from OUT's ending.")
    ] = None,
    embeddings: Annotated[
        Path | None, Option(help="A .npy file for DATA, if the project learns from your own embeddings.")
    ] = None,
    download: options.Download = None,
) -> None:
    """Apply a project's model to other data."""
    with opened(project, download) as (source, terminal):
        rows = source.export_prediction(data, out, format, embeddings=embeddings)
        terminal.say(f"Wrote {out}. Rows: {rows:,}.")
