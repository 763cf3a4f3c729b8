"""Where bundled files and the user's own files live, and what Windows makes of a path."""

import ntpath
import os
import re
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

import platformdirs

from workbench.core.errors import WorkbenchError

AnyPath = str | os.PathLike[str]

# In the packaged application, whose executable runs nothing but this program.
IS_FROZEN: bool = getattr(sys, "frozen", False)

APP = "labeling-workbench"
ON_WINDOWS = sys.platform == "win32"
DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE)
FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_LONG = 240  # a folder's path may have 247 characters and a file's 259, SQLite's "-journal" included
_SERVER = re.compile(r"[\\/]{2}(?![?.][\\/][a-z]:)(?:[?.][\\/]unc[\\/])?([^\\/]*)", re.IGNORECASE)


def bundled(name: str) -> Path:
    """`docs`, `resources` or `sample_projects`: inside the package in a wheel, beside it in a checkout."""
    package = real_path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def cache_folder() -> Path:
    """For anything that can be computed again."""
    return _user_folder("cache", platformdirs.user_cache_path(APP, appauthor=False))


def data_folder() -> Path:
    """For preferences, the log and copies of the samples."""
    return _user_folder("data", platformdirs.user_data_path(APP, appauthor=False))


def real_path(path: AnyPath) -> Path:
    """In full, with links followed. `Path.resolve` raises where Windows cannot tell, as on virtual drives."""
    try:
        return Path(os.path.realpath(path))
    except OSError:
        full = Path(os.path.abspath(path))  # noqa: PTH100
        return full if full.parent == full else real_path(full.parent) / full.name


def existing(path: Path) -> Path | None:
    """`path`, or the one that differs from it only in how accents are stored, as after a copy from a Mac."""
    if os.path.exists(path):  # noqa: PTH110 - it never raises
        return path
    if str(path).isascii() or path.parent == path or (folder := existing(path.parent)) is None:
        return None
    if os.path.exists(folder / path.name):  # noqa: PTH110
        return folder / path.name
    with suppress(OSError):
        name = unicodedata.normalize("NFC", path.name)
        alike = [each for each in folder.iterdir() if unicodedata.normalize("NFC", each.name) == name]
        return alike[0] if len(alike) == 1 else None
    return None


def _user_folder(kind: str, default: Path) -> Path:
    home = os.environ.get("WORKBENCH_HOME")
    return Path(home) / kind if home else default


def unlimited(path: str) -> str:
    """The spelling to which Windows' limit on length does not apply. Elsewhere, the path itself."""
    if not ON_WINDOWS or (full := ntpath.abspath(path)).startswith(("\\\\?\\", "\\\\.\\")):
        return path
    return f"\\\\?\\UNC{full[1:]}" if full.startswith("\\\\") else f"\\\\?\\{full}"


def reachable(path: Path) -> Path:
    """For opening a path that may be long."""
    return Path(reachable_text(str(path))) if ON_WINDOWS else path


def reachable_text(path: str) -> str:
    return unlimited(path) if ON_WINDOWS and len(ntpath.abspath(path)) >= _LONG else path


def check_name(path: Path) -> None:
    """Windows would write to a device or a hidden stream in place of a file, or change the name."""
    if not ON_WINDOWS:
        return
    if device := DEVICE.match(path.name):
        cause = f"Windows keeps the name {device[1].upper()} for a device"
    elif found := FORBIDDEN.search(path.name):
        cause = f"Windows allows no {found[0]!r} in a name"
    elif path.name.endswith((" ", ".")) and path.name != "..":
        cause = "Windows allows no name to end in a dot or a space"
    else:
        return
    raise WorkbenchError(f'Could not write "{path.name}": {cause}. Choose another name.')


def is_on_another_server(path: str, home: Path) -> bool:
    """Just looking for such a file makes Windows call that computer, and offer it the user's login."""
    if not ON_WINDOWS or _server(path) in (None, _server(str(home))):
        return False
    return _server(path) != _server(str(real_path(home)))  # a drive's letter may stand for a share


def _server(path: str) -> str | None:
    return found[1].casefold() if (found := _SERVER.match(path)) else None


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise WorkbenchError(f"The folder {folder} does not exist. Make it, or choose another.")
