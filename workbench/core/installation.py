"""The program's version and libraries, and the problem report that lists them with the last errors.

The report holds none of the user's data because it is built only from names in the code and facts of the
system. Messages and paths are left out whole: no filter could tell which of their words are the user's.
"""

import errno
import locale
import logging
import platform
import re
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from types import FrameType

from workbench.core.paths import APP, IS_FROZEN, data_folder

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = {".py", ".pyc", ".pyi", ".so", ".pyd", ".dll", ".dylib"}
_MOST_ERRORS, _MOST_CAUSES, _MOST_FRAMES = 5, 4, 25


def version() -> str:
    try:
        return metadata.version(APP)
    except metadata.PackageNotFoundError:
        return "(version unknown)"  # run from a source tree that was never installed


def libraries() -> list[metadata.Distribution]:
    """All that the program needs, directly or not, and what is installed of its extras. Sorted by name."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    found: dict[str, metadata.Distribution] = {}
    waiting, seen = [(APP, ""), (APP, "dask"), (APP, "microscopes")], set()
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted in seen:
            continue
        seen.add(wanted)
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.distribution(name)
            for need in map(Requirement, found[name].requires or []):
                if need.marker is None or need.marker.evaluate({"extra": extra}):
                    waiting += [(canonicalize_name(need.name), each) for each in ("", *need.extras)]
    return [found[name] for name in sorted(found) if name != APP]


def licence_name(library: metadata.Distribution) -> str:
    """Empty if it states none. Packages have three ways to, and some put the whole text in `License`."""
    fields = library.metadata
    stated = fields.get_all("License-Expression") or fields.get_all("License") or [""]
    if stated[0] and "\n" not in stated[0]:
        return stated[0]
    classifiers = (each for each in fields.get_all("Classifier") or [] if each.startswith("License ::"))
    return ", ".join(each.rpartition(":: ")[2] for each in classifiers)


def licence_files(library: metadata.Distribution) -> list[Path]:
    """Its own licence first, then those of what it carries inside."""
    listed = [
        file
        for file in library.files or []
        if file.suffix not in _CODE and (_LICENCE_FILE.search(file.name) or "licenses" in file.parts)
    ]
    listed.sort(key=lambda file: (not file.parts[0].endswith(".dist-info"), len(file.parts), file.stem))
    return [path for file in listed if (path := Path(file.locate())).is_file()]


def python_licence_files() -> list[Path]:
    """Where its text lies depends on the system, and conda gives it another name."""
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    files = (home / name for home in homes for name in ("LICENSE.txt", "LICENSE_PYTHON.txt"))
    return [file for file in files if file.is_file()]


class ErrorRecorder(logging.Handler):
    """Keeps the outlines of the last logged exceptions, on disk too, so that they outlast a restart."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self._unsaved: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if not record.exc_info or record.exc_info[1] is None:
            return
        outline = "\n".join(_outline(record.exc_info[1]))
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(record.created))
        # An error that repeats, as one in drawing does, must not push out the one that led to it.
        others = [each for each in self.errors() if each.partition("\n")[2] != outline]
        self._unsaved = [f"{when}, version {version()}\n{outline}", *others][:_MOST_ERRORS]
        with suppress(OSError):
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_text("\n\n".join(self._unsaved), "utf-8")
            self._unsaved = []

    def errors(self) -> list[str]:
        """The newest first."""
        try:
            return self._unsaved or list(filter(None, _file().read_text("utf-8").split("\n\n")))
        except (OSError, UnicodeError):
            return []


recorder = ErrorRecorder()


def problem_report(display: Mapping[str, str]) -> str:
    """`display` is what the window knows of the screen."""
    facts = {
        "Program": f"Labeling Workbench {version()}" + (", bundled" if IS_FROZEN else ""),
        "System": platform.platform(),
        "Python": f"{platform.python_version()} on {platform.machine()}, encoding {locale.getencoding()}",
        **display,
    }
    return "\n\n".join(
        [
            "\n".join(f"{name}: {fact}" for name, fact in facts.items()),
            *([f"Error of {each}" for each in recorder.errors()] or ["No unexpected error is on record."]),
            "Libraries: " + ", ".join(f"{each.name} {each.version}" for each in libraries()),
        ]
    )


def _file() -> Path:
    return data_folder() / "errors.txt"


def _outline(error: BaseException | None) -> Iterator[str]:
    for depth in range(_MOST_CAUSES):
        if error is None:
            return
        yield ("after " if depth else "") + _kind(error)
        places = [_place(frame, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        yield from (f"  in {place}" for place in places[::-1][:_MOST_FRAMES])
        error = error.__cause__ or error.__context__


def _kind(error: BaseException) -> str:
    """Its nearest class that a module defines, with the system's or SQLite's name for the cause."""
    kind = next(
        each
        for each in type(error).__mro__
        if getattr(sys.modules.get(each.__module__), each.__name__, 0) is each
    )
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    codes = [getattr(error, "sqlite_errorname", None)]
    if isinstance(error, OSError) and isinstance(error.errno, int):
        windows = getattr(error, "winerror", None)
        codes = [errno.errorcode.get(error.errno), f"Windows error {windows:d}" if windows else None]
    return ", ".join(filter(None, [name, *codes]))


def _place(frame: FrameType, line: int) -> str:
    """Code that was made at run time could be named after the user's columns."""
    module, code = frame.f_globals.get("__name__"), frame.f_code
    is_made = code.co_filename.startswith("<") and not code.co_filename.startswith("<frozen ")
    return "generated code" if is_made or module not in sys.modules else f"{module}:{line} {code.co_name}"
