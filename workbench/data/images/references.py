"""Finding the files that a table's column of image paths refers to."""

import os
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from workbench.core.progress import Progress
from workbench.data.images.folder import is_hidden

_MAX_SUBFOLDERS = 300
_PROBES = 100


def locate_images(cells: Sequence[str], home: Path, progress: Progress) -> list[str | None]:
    """A full path for each cell, or None for an empty one. `home` is the table's folder.

    Tables often give bare names for files kept in a folder beside them, such as `images`. A file that is
    not where the cell says is taken from such a folder if exactly one has it.
    """
    paths: list[str | None] = []
    lost: dict[int, str] = {}
    for row, cell in enumerate(cells):
        if row % 256 == 0:
            progress("Looking for images", row, len(cells))
        written = cell.strip().replace("\\", "/")
        found = _find(home, written) if written else None
        if written and not found:
            lost[row] = written
        paths.append(found or (str(home / written) if written else None))

    probes = list(lost.values())[:: max(1, len(lost) // _PROBES)]
    folders = []
    for folder in _subfolders(home) if lost else []:
        progress("Looking for images", 0, 0)
        if any(_find(folder, written) for written in probes):
            folders.append(folder)
    for done, (row, written) in enumerate(lost.items() if folders else []):
        progress("Looking for images", done, len(lost))
        matches = [match for folder in folders if (match := _find(folder, written))]
        if len(matches) == 1:
            paths[row] = matches[0]
    return paths


def _find(folder: Path, written: str) -> str | None:
    spellings = [written]
    if not written.isascii():
        spellings += [unicodedata.normalize("NFC", written), unicodedata.normalize("NFD", written)]
    for spelling in spellings:
        # os.path.isfile, unlike Path.is_file, also answers False for a name that is too long.
        if os.path.isfile(path := str(folder / spelling)):  # noqa: PTH113
            return path
    return None


def _subfolders(home: Path) -> list[Path]:
    with suppress(OSError), os.scandir(home) as entries:
        folders = (Path(entry.path) for entry in entries if entry.is_dir() and not is_hidden(entry))
        return sorted(islice(folders, _MAX_SUBFOLDERS))
    return []
