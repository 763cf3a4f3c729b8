"""The commands that open the window, and its entry in a Linux desktop's menu."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import platformdirs
import typer
from typer import Argument

from workbench.core.errors import WorkbenchError
from workbench.core.paths import APP, IS_FROZEN, bundled


def open_window(
    path: Annotated[Path | None, Argument(help="A project, a table or a folder of images or texts.")] = None,
) -> None:
    """Open the window: the welcome screen, a project, or a new project for your data."""
    if path is not None and not path.exists():
        raise WorkbenchError(f"{path} is not a command, a file or a folder. See: workbench --help")
    from workbench.gui.launch import launch

    launch(path=path)


def demo(
    sample: Annotated[
        str | None,
        Argument(
            help="first-job, emoji, fashion, definitions, penguins, breast-cancer, two-dimensions "
            "or three-clouds; guest-comments has tags."
        ),
    ] = None,
) -> None:
    """Open a copy of a sample project."""
    from workbench.gui.launch import launch
    from workbench.session.samples import sample_named

    launch(sample=sample_named(sample))


def add_to_menu(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out of the menu again.")] = False,
) -> None:
    """On Linux, list the workbench in your desktop's menu, and have .wbp files open in it."""
    if not sys.platform.startswith("linux"):
        raise WorkbenchError("This is for Linux. On Windows and macOS, installing the application does it.")
    home, resources = platformdirs.user_data_path(), bundled("resources")
    command = [sys.executable] if IS_FROZEN else [sys.executable, "-P", "-m", "workbench"]
    entry = (resources / f"{APP}.desktop").read_text("utf-8")
    files = {
        f"applications/{APP}.desktop": entry.replace("Exec=workbench", f"Exec={_exec_line(command)}"),
        f"mime/packages/{APP}.xml": (resources / "mime-type.xml").read_text("utf-8"),
        f"icons/hicolor/scalable/apps/{APP}.svg": (resources / "icon.svg").read_text("utf-8"),
    }
    try:
        for name, text in files.items():
            if remove:
                (home / name).unlink(missing_ok=True)
            else:
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_text(text, "utf-8", "surrogateescape")
    except OSError as error:
        raise WorkbenchError(f"Could not change {error.filename}: {error.strerror}.") from error
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool):
            subprocess.run([tool, home / folder], capture_output=True, check=False)
        elif not remove:
            typer.echo(f"{tool} is not installed, so a double click may not open a project.", err=True)
    typer.echo("It is no longer in the menu." if remove else "Labeling Workbench is now in the menu.")


def _exec_line(command: list[str]) -> str:
    """A desktop entry escapes twice: inside an argument's quotes, and then as any other value."""
    quoted = str.maketrans({mark: f"\\{mark}" for mark in '\\"`$'} | {"%": "%%"})
    # Some desktops look for the program before they undo "%%", so `env` starts it.
    words = ["env", *command] if "%" in command[0] else command
    line = " ".join(f'"{word.translate(quoted)}"' for word in words)
    return line.replace("\\", "\\\\").replace("\n", "\\n")
