"""The command line. Commands import what they need when run, so that help is quick."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from workbench.cli import experiments, labels, options, projects, results, terminal, window
from workbench.core.errors import WorkbenchError

_COMMANDS: dict[str, Callable[..., None]] = {
    "open": window.open_window,
    "demo": window.demo,
    "new": projects.new,
    "status": results.status,
    "compare": results.compare,
    "regress": results.regress,
    "inspect": projects.inspect,
    "import": labels.import_labels,
    "suggest": labels.suggest,
    "codebook": projects.codebook,
    "add": projects.add,
    "sources": projects.sources,
    "duplicates": projects.duplicates,
    "group": projects.group,
    "relink": projects.relink,
    "export": labels.export,
    "predict": labels.predict,
    "merge": projects.merge,
    "split": labels.split,
    "team": labels.team,
    "rule": labels.rule,
    "restore": projects.restore,
    "simulate": experiments.simulate,
    "reproduce": experiments.reproduce,
    "add-to-menu": window.add_to_menu,
}

app = typer.Typer(
    help="Label a table or a folder of images with probabilities, using as few labels as possible.\n\n"
    "With no command, or with just a path, the window opens.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in _COMMANDS.items():
    _run = options.ungrouped(_command)
    app.command(_name)(_run if _command.__module__ == window.__name__ else terminal.bar.shown()(_run))


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from workbench.core.installation import version

        typer.echo(f"workbench {version()}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
)


@app.callback()
def _own_options(_: Annotated[bool, _VERSION] = False) -> None:
    pass


def _print_any_text() -> None:
    """Redirected on Windows, output would be in a code page that lacks most of the world's letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_free = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_free else stream.encoding, errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    _print_any_text()
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or not (arguments[0] in _COMMANDS or arguments[0].startswith("-")):
        arguments = ["open", *arguments]
    try:
        app(arguments, prog_name="workbench")
    except WorkbenchError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
