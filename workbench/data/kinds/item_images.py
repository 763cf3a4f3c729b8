"""The image of each item: its files, the part of them that it is, and the scale that they share."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import listing
from workbench.core.paths import cache_folder
from workbench.core.progress import Progress
from workbench.data.images.channels import Brightness, shared_levels
from workbench.data.images.formats import COLOUR, OVERVIEW, Header, UnreadableImage, decoder_version
from workbench.data.images.options import Channel, ImageOptions
from workbench.data.images.scans import read_values
from workbench.data.images.source import (
    ImageFile,
    ImageSource,
    RecentImages,
    Region,
    described,
    order_by_name,
)
from workbench.data.images.survey import Survey
from workbench.data.tables.fingerprints import Hashes, mix

NO_FILE = -1
NOWHERE = -1e12  # the position of an object that is not in its image
# The scale is measured on at most so many images, and on fewer large ones.
_SAMPLED, _LEAST_SAMPLED, _SAMPLED_VALUES = 96, 8, 400_000_000
_LISTED = 20


@dataclass(frozen=True, eq=False)
class ItemImages:
    paths: Sequence[str]  # the files, which `survey` describes
    survey: Survey
    members: Ints  # (items, files for each): places in `paths`, or NO_FILE
    options: ImageOptions
    regions: Floats | None = None  # (items, 7): each `Region`, flattened
    lacks_scale: bool = False  # some positions are in µm, and the size of their pixels is not known
    recent: RecentImages = field(default_factory=RecentImages)

    def source(self, index: int) -> ImageSource | None:
        files = tuple(None if at == NO_FILE else self._file(at) for at in self.members[index].tolist())
        if not any(files):
            return None
        channels, pages = self.options.channels or (), self.options.pages
        return ImageSource(files, channels, pages, self.region(index), recent=self.recent)

    def region(self, index: int) -> Region | None:
        if self.regions is None:
            return None
        left, top, side, *mark = self.regions[index].tolist()
        return Region(int(left), int(top), int(side), tuple(mark))

    @cached_property
    def leading(self) -> Ints:
        """Each item's first file."""
        return self.members[np.arange(len(self.members)), (self.members != NO_FILE).argmax(axis=1)]

    @cached_property
    def fingerprints(self) -> Hashes:
        """Of each item's files; 0 if none can be read. Projects store these, so they must never change."""
        each = np.append(self.survey.fingerprints, np.uint64(0))[self.members]
        joined = each[:, 0]
        for further in each.T[1:]:
            joined = mix(joined) ^ further
        return joined

    def keys(self) -> Hashes:
        """What an item's vector is cached under: all that the picture given to an extractor depends on."""
        keys = self.fingerprints
        channels = [(channel.name, channel.kind, channel.levels) for channel in self.options.channels or ()]
        reading = [channels, self.options.pages, self.options.redrawn, self.options.series]
        look = np.uint64(xxh3_64_intdigest(json.dumps(reading).encode()))
        keys = np.where(self._channel_counts.astype(bool) | (len(channels) > 3), mix(keys ^ look), keys)
        for part in () if self.regions is None else self.regions[:, :3].T:
            keys = mix(mix(keys) ^ part.astype(np.int64).view(np.uint64))
        is_placed = True if self.regions is None else self.regions[:, 3] > NOWHERE
        return np.where((self.fingerprints != 0) & is_placed, keys, np.uint64(0))

    def measured(self, names: Sequence[str], progress: Progress) -> Self:
        """With the channels settled, unless they are already. `names` are theirs, if each has a file."""
        if self.options.channels is not None:
            return self
        # Animations have no intensities to measure, and must not outvote the scans beside them.
        has_frames = np.array([*(header.has_frames for header in self.survey.headers), False])[self.leading]
        scans = np.flatnonzero(self._channel_counts * ~has_frames)
        channels = self._channels(scans, names, progress) if len(scans) else ()
        return replace(self, options=replace(self.options, channels=channels))

    def warnings(self, name_of: Callable[[int], str]) -> list[str]:
        """All that is not shown or not learned from. `name_of` names an item."""
        if not self._may_warn:
            return []
        found: dict[str, list[int]] = {}
        headers, remarks_on = self.survey.headers, cache(partial(_remarks_on, options=self.options))
        once = (
            np.sort(np.unique(self.fingerprints, return_index=True)[1]) if self.regions is not None else None
        )
        for index in (np.arange(len(self.members)) if once is None else once).tolist():
            files = [None if at == NO_FILE else headers[at] for at in self.members[index].tolist()]
            if self.fingerprints[index]:
                for remark in remarks_on(tuple(files)):
                    found.setdefault(remark, []).append(index)
        return [
            remark.replace("{}", listing([name_of(index) for index in indices], 3), 1)
            for remark, indices in found.items()
        ]

    @property
    def _may_warn(self) -> bool:
        is_usual = not any(header.kind or header.unused for header in set(self.survey.headers))
        return not is_usual or self.members.shape[1] > 1 or bool(self.options.channels)

    def _file(self, at: int) -> ImageFile:
        survey = self.survey
        stored_in = survey.files.get(at, ())
        return ImageFile(Path(self.paths[at]), int(survey.fingerprints[at]), survey.headers[at], stored_in)

    @cached_property
    def _channel_counts(self) -> Ints:
        """0 for an ordinary picture."""
        if self.members.shape[1] > 1:
            return np.where(self.fingerprints == 0, 0, self.members.shape[1])
        return np.array([*(len(header.names) for header in self.survey.headers), 0])[self.leading]

    def _channels(self, scans: Ints, names: Sequence[str], progress: Progress) -> tuple[Channel, ...]:
        scans = scans[np.sort(np.unique(self.fingerprints[scans], return_index=True)[1])]
        headers, counts = self.survey.headers, self._channel_counts[scans]
        if self.members.shape[1] > 1:
            files = [column[column != NO_FILE].tolist() for column in self.members[scans].T]
            kinds = [_commonest([headers[at].kind or "uint8" for at in each] or ["uint8"]) for each in files]
            looks = described(tuple(names), ("",) * len(names), False)
        else:
            # The most channels that any has, so that none is left out. A few colour pictures do not count.
            is_colour = np.array([headers[at].kind.endswith(COLOUR) for at in self.leading[scans].tolist()])
            if is_colour.mean() <= 0.5 or counts.max() > 3:
                scans, counts = scans[~is_colour], counts[~is_colour]
            fullest = [headers[at] for at in self.leading[scans[counts == counts.max()]].tolist()]
            kind = _commonest([header.kind for header in fullest])
            usual = Counter(header for header in fullest if header.kind == kind).most_common(1)[0][0]
            kinds = [kind] * len(usual.names)
            looks = described(usual.names, usual.colours, kind.endswith(COLOUR))
        levels = self._levels(scans, kinds, progress) if self.options.scale == "project" else {}
        return tuple(Channel(*look, kinds[at], levels.get(at)) for at, look in enumerate(looks))

    def _levels(self, scans: Ints, kinds: list[str], progress: Progress) -> dict[int, tuple[float, float]]:
        if kinds[0] == "uint8" + COLOUR:
            return dict.fromkeys(range(3), (0.0, 255.0))
        headers, is_colour = self.survey.headers, kinds[0].endswith(COLOUR)
        needing = [index for index in scans.tolist() if not headers[self.leading[index]].has_window]
        # Hashes give an order that is as good as random, and that renaming the files does not change.
        sample = sorted(needing, key=lambda index: self.fingerprints[index])[:_SAMPLED]
        found: dict[int, list[Brightness]] = {}
        read = 0
        for done, index in enumerate(sample):
            if read > _SAMPLED_VALUES and done >= _LEAST_SAMPLED:
                break
            progress("Measuring intensities", done, len(sample))
            for slot, at in enumerate(self.members[index].tolist()):
                if at == NO_FILE or (headers[at].kind or "uint8") != kinds[slot]:
                    continue
                read += (
                    int(self.survey.sizes[at].prod()) * headers[at].planes * max(len(headers[at].names), 1)
                )
                for channel, brightness in enumerate(_brightness(self._file(at), self.options.pages), slot):
                    if brightness:
                        found.setdefault(0 if is_colour else channel, []).append(brightness)
        levels = {channel: shared_levels(images) for channel, images in found.items()}
        return dict.fromkeys(range(3), levels[0]) if is_colour and levels else levels


def _brightness(file: ImageFile, pages: str) -> list[Brightness | None]:
    """Kept on disk, since the New project dialog reads its data again at every change."""
    key = xxh3_64_hexdigest(ascii((file.fingerprint, file.header, pages)).encode(), decoder_version())
    kept = cache_folder() / "brightness" / f"{key}.json"
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(kept.read_bytes(), type=list[Brightness | None])
    try:
        found = list(map(Brightness.of, read_values(file.path, file.header, pages, None).channels))
    except UnreadableImage:  # it is reported when its features are computed
        return []
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(msgspec.json.encode(found))
    return found


def _commonest(values: list[str]) -> str:
    return Counter(values).most_common(1)[0][0]


def capped(warnings: Iterable[str], count: int) -> list[str]:
    listed = list(islice(warnings, _LISTED))
    return listed if count <= _LISTED else [*listed, f"Another {count - _LISTED:,} could not be read either."]


def _remarks_on(files: tuple[Header | None, ...], options: ImageOptions) -> list[str]:
    """What to say of an item with such files. Each has {} where the items' names go."""
    present = [header for header in files if header]
    remarks = [remark for header in present for remark in _remarks_on_file(header, options)]
    remarks += _differences(files, options.channels or (), options.scale == "project")
    return list(dict.fromkeys(remarks))


def _remarks_on_file(header: Header, options: ImageOptions) -> Iterator[str]:
    if header.unused:
        remedy = " A new project shows them all." * (not options.series)
        yield f"Only the first {header.unused} is shown and used of {{}}.{remedy}"
    if header.whole and options.series:
        yield "Other files of the same OME image are missing or were renamed, so each of {} is read alone."
    elif header.whole:
        yield "Each of {} holds only a part of an OME image. A new project joins the parts into one item."
    is_redrawn = header.projection == OVERVIEW or header.aspect != 1
    is_redrawn |= header.has_padding and not header.has_window
    if not options.series and (is_redrawn or (header.ome_image is not None and len(header.names) > 1)):
        yield "The version that made this project showed {} less faithfully. Review the labels given then."


def _differences(files: tuple[Header | None, ...], known: tuple[Channel, ...], shared: bool) -> Iterator[str]:
    if len(files) > 1:
        kinds = [header and (header.kind or "uint8") for header in files]
        if None in kinds:
            yield "The file of a channel is missing for {}. That channel is black."
    else:
        assert files[0] is not None
        names, kinds = files[0].names, [files[0].kind] * len(files[0].names)
        are_colours = bool(known) and known[0].kind.endswith(COLOUR)
        if len(names) > (room := max(3, len(known) + -len(known) % 3)):
            yield f"Only the first {room} channels of {{}} are learned from. A new project would use all."
        elif len(known) > 1 and not are_colours and len(names) != len(known):
            yield f"This project's images have {len(known)} channels, but not {{}}."
        elif all(names) and len(names) == len(known) > 1 and _are_mixed_up(names, known):
            yield "The channels of {} have other names than the project's, so they are taken by position."
        if files[0].has_window or files[0].kind == "uint8" + COLOUR:
            return
    fitting = [channel.kind for channel in known if channel.levels]
    if shared and any(kind and kind not in fitting for kind in kinds):
        yield "The project's intensity scale does not suit the kind of values in {}, so each has its own."


def _are_mixed_up(names: tuple[str, ...], known: tuple[Channel, ...]) -> bool:
    usual = [channel.name for channel in known]
    is_moved = any(name in usual and name != expected for name, expected in zip(names, usual, strict=True))
    return is_moved and order_by_name(names, known) is None
