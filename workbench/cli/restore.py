from typer import echo

from workbench.cli import options


def restore(project: options.ProjectFile) -> None:
    """Get a damaged or deleted project back from its backup, as a new file."""
    from workbench.storage import backups

    echo(f"Wrote {backups.restore(project)}.")
