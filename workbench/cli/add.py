from workbench.cli import options
from workbench.cli.terminal import opened


def add(project: options.ProjectFile, data: options.Data) -> None:
    """Add more rows or images to a project, keeping its labels."""
    with opened(project) as (target, terminal):
        terminal.say(str(target.add_data(data)))
