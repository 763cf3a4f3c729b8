from pathlib import Path

from workbench.cli import options
from workbench.cli.terminal import opened


def export(project: options.ProjectFile, out: Path) -> None:
    """Write the labels to a file."""
    with opened(project) as (source, terminal):
        source.export(out)
        terminal.say(f"Wrote {out}.")
