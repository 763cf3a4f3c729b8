"""From files to the images in them: a file may hold several series, and an OME image lie in several files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from workbench.core.progress import Progress
from workbench.data.images.formats import EVERY_SERIES, OVERVIEW, Header
from workbench.data.images.options import ImageOptions
from workbench.data.images.scans import Series
from workbench.data.images.survey import Survey, survey_images

NAME_A_SERIES = "put the number of one after the file's name, as in a.lif#2"


@dataclass(frozen=True)
class _Entry:
    header: Header
    size: tuple[int, int]
    files: list[int]  # its own comes first


def survey_series(
    source: Path, paths: Sequence[str], options: ImageOptions, progress: Progress
) -> tuple[Survey, Sequence[int]]:
    """For a folder: an entry for each image, and the place in `paths` of the file that names it."""
    files = _Files(paths, survey_images(source, paths, options, progress))
    if not (options.series and files.are_intricate):
        return files.survey, range(len(paths))
    entries = []
    for index in range(len(paths)):
        for header, size in files.series_of(index):
            header = replace(header, unused="") if header.is_part and header.kind else header
            members = files.holding(index, header)
            if not members:
                entries.append(_Entry(header, size, [index]))
            elif members[0] == index:
                entries.append(_Entry(_whole(header), size, members))
    return files.survey_of(entries), [entry.files[0] for entry in entries]


def survey_named(
    source: Path,
    paths: Sequence[str],
    options: ImageOptions,
    progress: Progress,
    series: Sequence[int | None] = (),
) -> Survey:
    """For files that were named one by one: an entry for each, of its given `series` or else of all.

    The only file of an OME image that is named stands for all of it. Several each stand for their own share.
    """
    files = _Files(paths, survey_images(source, paths, options, progress))
    if not (options.series and files.are_intricate):
        return files.survey
    wanted = (name for at, header in enumerate(files.survey.headers) for name in files.beside(at, header))
    if further := [path for path in dict.fromkeys(wanted) if path not in files.places]:
        listed = [*paths, *further]
        files = _Files(listed, survey_images(source, listed, options, progress))
    entries = []
    for index in range(len(paths)):
        (header, size), *further_series = found = files.series_of(index)
        if further_series and series and (place := series[index]) is not None:
            absent = Header(problem=f"it has only {len(found)} series"), (0, 0)
            header, size = found[place] if 0 <= place < len(found) else absent
            header = replace(header, unused="")
        elif further_series:
            header = _joined(found)
        others = [member for member in files.holding(index, header) if member != index]
        if others and min(others) >= len(paths):
            entries.append(_Entry(_whole(header), size, [index, *others]))
        else:
            entries.append(_Entry(replace(header, whole=None) if others else header, size, [index]))
    return files.survey_of(entries)


def _joined(found: list[Series]) -> Header:
    first = found[0][0]
    forms = {(each.kind, each.names, each.planes, each.problem, size) for each, size in found}
    if len(forms) > 1 or any(each.whole for each, _ in found):
        return Header(problem=f"its {len(found)} series cannot be shown as one; {NAME_A_SERIES}")
    planes = first.planes * len(found)
    joined = replace(first, series=EVERY_SERIES, is_part=False, unused="", projection=OVERVIEW)
    return replace(joined, planes=planes, depth=planes)


def _whole(share: Header) -> Header:
    assert share.whole is not None
    return replace(share.whole, series=share.series, is_part=share.is_part, unused=share.unused)


class _Files:
    def __init__(self, paths: Sequence[str], survey: Survey) -> None:
        self._paths, self.survey = paths, survey
        self.are_intricate = bool(survey.several) or any(header.whole for header in survey.headers)
        self.places = {path: at for at, path in enumerate(paths)} if self.are_intricate else {}
        self._holders: dict[tuple[Path, Header], list[int]] = {}

    def series_of(self, index: int) -> list[Series]:
        width, height = self.survey.sizes[index].tolist()
        return self.survey.several.get(index) or [(self.survey.headers[index], (width, height))]

    def beside(self, index: int, share: Header) -> list[str]:
        names = share.whole.files if share.whole else ()
        return [self._paths[index].removesuffix(Path(self._paths[index]).name) + name for name in names]

    def holding(self, index: int, share: Header) -> list[int]:
        """All files of the image that this is a share of. None if any is missing or is another image's."""
        if share.whole is None:
            return []
        key = Path(self._paths[index]).parent, share.whole
        if key not in self._holders:
            members = [self.places[path] for path in self.beside(index, share) if path in self.places]
            fitting = [
                at for at in members if any(each.whole == share.whole for each, _ in self.series_of(at))
            ]
            self._holders[key] = fitting if len(fitting) == len(share.whole.files) else []
        return self._holders[key] if index in self._holders[key] else []

    def survey_of(self, entries: list[_Entry]) -> Survey:
        sizes = np.array([entry.size for entry in entries], np.int64).reshape(-1, 2)
        times = self.survey.times[[entry.files[0] for entry in entries]]
        result = Survey(
            np.zeros(len(entries), np.uint64), {}, [each.header for each in entries], sizes, times
        )
        for at, entry in enumerate(entries):
            own = self.survey.fingerprints[entry.files]
            if problem := self.survey.problems.get(entry.files[0]) or entry.header.problem:
                result.problems[at] = problem
            elif len(own) == 1 and not entry.header.is_part:
                result.fingerprints[at] = own[0]
            else:  # projects store this, so it must never change
                result.fingerprints[at] = xxh3_64_intdigest(own.astype("<u8").tobytes(), entry.header.series)
                result.files[at] = tuple(
                    zip((Path(self._paths[i]) for i in entry.files), own.tolist(), strict=True)
                )
        return result
