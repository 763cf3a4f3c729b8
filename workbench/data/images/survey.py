"""Hashing image files and checking that they are whole, remembering the results between runs."""

import hashlib
import json
import os
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.paths import cache_folder
from workbench.core.progress import Progress
from workbench.data.images.capture_time import capture_time
from workbench.data.images.formats import (
    MICROSCOPES,
    Header,
    UnreadableImage,
    check_pixel_count,
    decoder_version,
    open_image,
    reading,
)
from workbench.data.images.options import ImageOptions
from workbench.data.images.picture import deep_colour, is_tiff, load_picture
from workbench.data.images.scans import HEAD_BYTES, Series, read_headers

_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82", "GIF": b"\x00;"}
# A file written this recently could change again without its time changing (FAT counts in 2 s).
_SETTLED_NS = 2_000_000_000
# A file's fingerprint, a series' header, width and height, and the file's capture time.
_Finding = tuple[int, Header, int, int, int]
_Findings = dict[int, list[_Finding]]  # by the file's stamp


@dataclass(frozen=True)
class Survey:
    """An entry for each file, until series.py makes it one for each series."""

    fingerprints: NDArray[np.uint64]  # 0 where there is a problem
    problems: dict[int, str]
    headers: list[Header]
    sizes: Ints  # (entries, 2): width and height
    times: Ints  # as `capture_time` gives them
    several: dict[int, list[Series]] = field(default_factory=dict)  # of the files with more than one series
    # Where an entry is not just one whole file: the files that it is read from, with their own fingerprints.
    files: dict[int, tuple[tuple[Path, int], ...]] = field(default_factory=dict)


def fingerprint_file(path: Path) -> int:
    """XXH3-64 of the bytes. Project files store it, so it must never change."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, xxhash.xxh3_64)
    return int.from_bytes(digest.digest())


def survey_images(source: Path, paths: Sequence[str], options: ImageOptions, progress: Progress) -> Survey:
    """Look at `paths`, which belong to the folder or table `source`. Unchanged files are not read again."""
    how = f"{options.pages}-{options.scans:d}{options.series:d}{options.redrawn:d}"
    cache = cache_folder() / "scans" / f"{xxhash.xxh3_64_hexdigest(os.fsencode(source))}-{how}.npz"
    earlier = _recall(cache)
    used: _Findings = {}
    sizes, times = np.zeros((len(paths), 2), np.int64), np.zeros(len(paths), np.int64)
    result = Survey(np.zeros(len(paths), np.uint64), {}, [Header()] * len(paths), sizes, times)
    try:
        for index, path in enumerate(paths):
            if index % 256 == 0:
                progress("Checking images", index, len(paths))
            try:
                status = _status(path)
                stamp = _stamp(path, status)
                if (known := earlier.get(stamp) or used.get(stamp)) is None:
                    progress("Checking images", index, len(paths))
                    known = _examine(Path(path), options)
                if stamp in earlier or abs(time.time_ns() - status.st_mtime_ns) > _SETTLED_NS:
                    used[stamp] = known
            except UnreadableImage as error:
                result.problems[index] = error.reason
                continue
            result.fingerprints[index], result.headers[index] = known[0][:2]
            sizes[index], times[index] = known[0][2:4], known[0][4]
            if len(known) > 1:
                result.several[index] = [(header, (width, height)) for _, header, width, height, _ in known]
    except BaseException:
        used |= earlier  # the files not reached are still there
        raise
    finally:
        if used.keys() - earlier.keys():
            _remember(cache, used)
    return result


def _status(path: str) -> os.stat_result:
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path for each file would double a rescan's time)
    except (OSError, ValueError):
        with reading(Path(path)):
            raise
    if not stat.S_ISREG(status.st_mode):
        raise UnreadableImage(Path(path), "it is not a file")
    if not status.st_size:
        raise UnreadableImage(Path(path), "the file is empty")
    return status


def _stamp(path: str, status: os.stat_result) -> int:
    # ctime tells apart files of one size and age that were renamed into each other's place. On Windows
    # it is the time of creation, which a file takes over with the name, so there the file's number does.
    identity = status.st_ino if sys.platform == "win32" else status.st_ctime_ns
    facts = f"{path}\0{status.st_size}\0{status.st_mtime_ns}\0{identity}"
    return xxhash.xxh3_64_intdigest(os.fsencode(facts), decoder_version())


def _examine(path: Path, options: ImageOptions) -> list[_Finding]:
    """Only a file that looks cut short is decoded."""
    with reading(path):
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 16))
            tail = file.read()
        if options.scans:
            series = read_headers(path, head, options)
            # This saves opening it again.
            is_whole_jpeg = head.startswith(b"\xff\xd8") and _ENDINGS["JPEG"] in tail
            is_checked = is_whole_jpeg or is_tiff(head) or series[0][0].format in ("DICOM", *MICROSCOPES)
            whole = is_checked or _is_whole(path, size, tail, True)
        else:
            whole, is_stack = (
                _examine_tiff(path, size) if is_tiff(head) else (_is_whole(path, size, tail), False)
            )
            series = [(Header(unused="page" if is_stack else ""), (0, 0))]
        if not whole:
            load_picture(path, 32)
        fingerprint, taken = fingerprint_file(path), capture_time(path, head)
        return [(fingerprint, header, *size, taken) for header, size in series]


def _is_whole(path: Path, size: int, tail: bytes, scans: bool = False) -> bool:
    if path.suffix.lower() in (".ppm", ".pnm", ".pfm") and deep_colour(path):
        return False
    with open_image(path) as image:
        if image.format == "HEIF" and not scans:
            raise UnreadableImage(path, "it is a HEIC file, which only a new project can read")
        if image.format in _ENDINGS:
            return _ENDINGS[image.format] in tail
        if image.format in ("BMP", "PPM"):
            depth = 2 if image.mode == "I" else len(image.getbands())
            return size > image.width * image.height * depth
    return True


def _examine_tiff(path: Path, size: int) -> tuple[bool, bool]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        check_pixel_count(path, page.imagewidth * page.imagelength)
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
        return end <= size, bool(tiff.pages.is_multipage)


def _recall(cache: Path) -> _Findings:
    """What earlier surveys found. Losing it costs only time."""
    with suppress(Exception), np.load(cache) as stored:  # absent or damaged: the zip has checksums
        headers = msgspec.json.decode(stored["headers"].item(), type=list[Header])
        findings: _Findings = {}
        for stamp, fingerprint, at, width, height, taken in stored["files"].tolist():
            findings.setdefault(stamp, []).append((fingerprint, headers[at], width, height, taken))
        return findings
    return {}


def _remember(cache: Path, findings: _Findings) -> None:
    with suppress(OSError, WorkbenchError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        places: dict[Header, int] = {}
        files = [
            (stamp, fingerprint, places.setdefault(header, len(places)), *numbers)
            for stamp, series in findings.items()
            for fingerprint, header, *numbers in series
        ]
        with replacing(cache) as draft:
            np.savez(draft, files=np.array(files, np.uint64), headers=json.dumps(list(map(asdict, places))))
