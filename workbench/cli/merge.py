from pathlib import Path
from typing import Annotated

from typer import Argument

from workbench.cli.terminal import Terminal


def merge(
    out: Annotated[Path, Argument(metavar="OUT", help="A new project file, or a project to add to.")],
    projects: Annotated[list[Path], Argument(metavar="PROJECT...", help="These are only read.")],
) -> None:
    """Join several people's projects on the same data."""
    from workbench.project.project import Project

    with Terminal() as terminal:
        report = Project.merge(out, projects, progress=terminal.progress)
        terminal.say(f"Wrote {out}. {report}")
        if report.agreement:
            terminal.say(report.agreement.text)
