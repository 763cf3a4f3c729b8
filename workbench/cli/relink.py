from workbench.cli import options
from workbench.cli.terminal import opened


def relink(project: options.ProjectFile, data: options.Data) -> None:
    """Tell a project where its data is now."""
    with opened(project) as (target, terminal):
        terminal.say(f"The project now reads {data}. {target.relink(data)}")
