"""Where an export may write: never over a project or its data, and under names that all systems take."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.files import new_folder
from workbench.core.paths import DEVICE, check_name, real_path
from workbench.data.images.formats import IMAGE_SUFFIXES
from workbench.project.state import ProjectState
from workbench.storage.schema import is_project_file

# Lists what an export wrote, so that the next one may replace that and nothing else.
_MANIFEST = ".workbench-export"
_LEFT_BY_BROWSING = (".DS_Store", "Thumbs.db", "desktop.ini")
_PROJECT_ENDINGS = (".wbp", ".wbp-journal")
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|^[. ]|[. ]\Z')  # a first dot would hide it
_MOST_BYTES = 240  # of 255, which leaves room for a number
_LONGEST_SUFFIX = 12
_MOST_FOLDER_BYTES = 80  # whole paths have a limit too


def safe_file(
    state: ProjectState | None, out: Path, also_protect: Sequence[Path] = (), is_picture: bool = False
) -> Path:
    """The file that `out` really names, once it is known to be neither a project nor data."""
    check_name(out)
    target = real_path(out)
    if os.path.isdir(target):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        raise WorkbenchError(f"{out} is a folder. Give the name of a file to write.")
    if any(path.name.lower().endswith(_PROJECT_ENDINGS) for path in (out, target)) or is_project_file(target):
        raise _refusal(out, "is a project file, or is named like one")
    is_new_picture = is_picture and not os.path.lexists(target)
    if not is_new_picture and any(path.suffix.lower() in IMAGE_SUFFIXES for path in (out, target)):
        raise _refusal(out, "is an image, or is named like one")
    data = [*(_inputs(state) if state else ()), *also_protect]
    if state and os.path.isfile(target) and target.stat().st_nlink > 1:  # noqa: PTH113
        data += _images(state)
    if any(_same(target, path) for path in data):
        raise _refusal(
            out, "is data that the project reads" if state else "is the model, or data that it reads"
        )
    if os.path.exists(target) and not target.is_file():  # noqa: PTH110
        raise _refusal(out, "is not an ordinary file")
    return target


def safe_folder(state: ProjectState, out: Path) -> Path:
    """The same for a folder of images, which would also be read as new items if it lay among the data."""
    check_name(out)
    target = real_path(out)
    image_folders = {real_path(folder) for folder in {image.parent for image in _images(state)}}
    if any(_inside(real_path(path), target) for path in [*_inputs(state), *image_folders]):
        raise _refusal(out, "holds the project or its data")
    sources = {real_path(source.path) for source in state.spec.sources}
    if any(
        _inside(target, path) for path in sources | (image_folders if state.pool.kind.is_folder else set())
    ):
        raise WorkbenchError(
            f"{out} lies among the project's images, where the copies would become new items. "
            "Choose a place outside that folder."
        )
    return target


@contextmanager
def replacing_folder(out: Path) -> Iterator[Path]:
    """As `new_folder`, but it may also take the place of an earlier export that was left as it was."""
    with new_folder(out, _check_replaceable) as draft:
        yield draft
        (draft / _MANIFEST).write_text("\n".join(_contents(draft)), "utf-8")


def _contents(folder: Path) -> list[str]:
    """With sizes, so that a card to which the user has added a licence counts as theirs."""
    paths = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    written = (path for path in paths if path.name not in (_MANIFEST, *_LEFT_BY_BROWSING))
    return [f"{path.lstat().st_size} {path.relative_to(folder).as_posix()}" for path in written]


def _check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    manifest = out / _MANIFEST
    written = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    if not out.is_dir() or not set(_contents(out)) <= set(written):
        raise WorkbenchError(
            f"{out} exists, and is not just an earlier export, left as it was. Choose a new folder."
        )


def _inputs(state: ProjectState) -> list[Path]:
    spec = state.spec
    paths = [state.path, *(source.path for source in spec.sources), spec.key_file, spec.recipe.embeddings]
    return [Path(path) for path in paths if path]


def _images(state: ProjectState) -> Iterator[Path]:
    datasets = state.linked_pool.datasets if state.linked_pool else ()
    return (Path(file) for dataset in datasets if dataset.images for file in dataset.images.paths)


def _same(target: Path, path: Path) -> bool:
    try:
        return target.samefile(path)
    except OSError:  # data that is away just now keeps its place
        return target == real_path(path)


def _inside(path: Path, folder: Path) -> bool:
    return any(_same(folder, place) for place in (path, *path.parents))


def _refusal(out: Path, why: str) -> WorkbenchError:
    return WorkbenchError(f"{out} {why}, and an export never replaces that. Choose another name.")


def folder_names(wanted: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    return _distinct(wanted, [(_valid(name, "", _MOST_FOLDER_BYTES), "") for name in wanted], taken)


def file_names(wanted: Sequence[str]) -> list[str]:
    """For the files of one folder. Each keeps its ending."""
    parts = []
    for name in wanted:
        stem, dot, ending = name.rpartition(".")
        suffix = dot + ending if stem and ending.isalnum() and len(ending) < _LONGEST_SUFFIX else ""
        parts.append((_valid(name, suffix, _MOST_BYTES), suffix))
    return _distinct(wanted, parts, ())


def _valid(name: str, suffix: str, most_bytes: int) -> str:
    """Returns the part before `suffix`."""
    stem = _FORBIDDEN.sub("_", name).removesuffix(suffix)
    if len(whole := stem.encode()) > (room := most_bytes - len(suffix.encode())):
        stem = _FORBIDDEN.sub("_", whole[:room].decode(errors="ignore"))
    return f"_{stem}" if not stem or DEVICE.match(stem) else stem


def _distinct(wanted: Sequence[str], parts: Sequence[tuple[str, str]], taken: Iterable[str]) -> list[str]:
    """A name that can stay as it is goes first, so no made-up name takes it. Repeats are numbered."""
    names, used, repeats = ["".join(each) for each in parts], set(map(_key, taken)), []
    for place in sorted(range(len(names)), key=lambda place: names[place] != wanted[place]):
        if (key := _key(names[place])) in used:
            repeats.append((place, key))
        used.add(key)
    tried: Counter[str] = Counter()
    for place, key in repeats:
        stem, suffix = parts[place]
        while _key(names[place]) in used:
            tried[key] += 1
            names[place] = f"{stem} ({tried[key] + 1}){suffix}"
        used.add(_key(names[place]))
    return names


def _key(name: str) -> str:
    """Windows compares names in upper case. macOS folds their case, and how accents are composed."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
