from pathlib import Path

from workbench.cli import options
from workbench.cli.terminal import opened


def predict(
    project: options.ProjectFile, data: options.Data, out: Path, download: options.Download = None
) -> None:
    """Apply a project's model to other data."""
    from workbench.project.exporting import export_prediction

    with opened(project, download) as (source, terminal):
        export_prediction(source._workspace, source.predict(data), out)
        terminal.say(f"Wrote {out}.")
