"""Getting one extractor's vector for each item: from the cache, or else from a child process."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.child import Child, replies
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.features.embeddings import Embeddings
from workbench.data.features.registry import IMAGE, WORDS, Extractor, extractor_named, offline_advice
from workbench.data.features.vector_cache import VECTOR, Keys, VectorCache, trim
from workbench.data.images import ImageSource, load_rgb
from workbench.data.images.formats import UnreadableImage, reading
from workbench.data.images.source import Composite, Decoded, Region
from workbench.data.images.survey import fingerprint_file

_COMMIT_SECONDS = 1.0
_MAX_THREADS = 8


class Extraction:
    """Items are known by a hash of their content, so duplicates are computed once. Key 0 means no content."""

    def __init__(
        self,
        extractor: Extractor,
        keys: Keys,
        contents: Callable[[int], Any],
        problems: dict[int, str],
        progress: Progress,
        groups: Keys | None = None,
    ) -> None:
        self.extractor = extractor
        self._contents = contents  # from a row to its ImageSource, or its text
        self.groups = groups  # objects of one image have the same
        self._absent = problems  # by row: why an item has no content
        self._keys, self._row_of, self._slot_of = np.unique(keys, return_index=True, return_inverse=True)
        self._values = np.zeros((len(self._keys), 1), VECTOR)  # until a vector shows the width
        self._known = np.zeros(len(self._keys), bool)
        self._problems: dict[int, str] = {}  # by slot
        self._cache = VectorCache(extractor)
        for slots, vectors in self._cache.load(self._keys, progress):
            self._keep(slots, vectors)
        self._child: Child | None = None
        self._queue = np.empty(0, np.intp)
        self._received = 0
        self._unsaved: list[int] = []
        self.waiting: Bools = ~self._known[self._slot_of] & (keys != 0)  # the items that `start` will compute

    def start(self, order: Ints, model_folder: str | None) -> None:
        """Begin computing the waiting items among `order`, in that order."""
        slots = self._slot_of[order[self.waiting[order]]]
        self._queue = slots[np.sort(np.unique(slots, return_index=True)[1])]
        self._queue = self._queue[self.by_group(self._row_of[self._queue])]
        if len(self._queue):
            job = _ExtractionJob.of(self.extractor, model_folder)
            items = (self._contents(int(self._row_of[slot])) for slot in self._queue)
            self._child = Child(_compute, chain([job], items))

    def by_group(self, rows: Ints) -> Ints:
        """The order of `rows` in which each image's objects follow its first, so that it is decoded once."""
        if self.groups is None:
            return np.arange(len(rows))
        _, firsts, group = np.unique(self.groups[rows], return_index=True, return_inverse=True)
        return np.argsort(firsts[group], kind="stable")

    def wait_for(self, rows: Ints, progress: Progress) -> Embeddings:
        """All that is known once `rows` are."""
        needed = np.flatnonzero(np.isin(self._queue, self._slot_of[rows])).max(initial=-1)
        task, saved_at = f"Computing {self.extractor.modality} features", time.monotonic()
        while self._child and self._received <= needed:
            answer = self._child.receive(lambda: progress(task, self._received, len(self._queue)))
            slot = int(self._queue[self._received])
            if isinstance(answer, str):
                self._problems[slot] = answer
            else:
                self._keep([slot], answer[None])
                self._unsaved.append(slot)
            self._received += 1
            if time.monotonic() - saved_at > _COMMIT_SECONDS:
                self._save()
                saved_at = time.monotonic()
        self._save()
        if 0 < self._received == len(self._queue):
            trim(progress)
        failed = np.flatnonzero(np.isin(self._slot_of, list(self._problems)))
        problems = self._absent | {int(row): self._problems[self._slot_of[row]] for row in failed}
        return Embeddings(self._values, self._slot_of, self._known[self._slot_of], problems)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
        self._save()

    def _keep(self, slots: Sequence[int] | Ints, vectors: np.ndarray) -> None:
        if self._values.shape[1] == 1 < vectors.shape[1]:
            self._values = np.zeros((len(self._keys), vectors.shape[1]), VECTOR)
        self._values[slots] = vectors
        self._known[slots] = True

    def _save(self) -> None:
        if self._unsaved:
            self._cache.store(self._keys[self._unsaved], self._values[self._unsaved])
            self._unsaved = []


def embed_texts(extractor: Extractor, texts: list[str], folder: str | None, progress: Progress) -> np.ndarray:
    """For texts that are no item's, and so are not worth a place in the cache."""
    job, vectors = _ExtractionJob.of(extractor, folder), list[np.ndarray]()
    vectors.extend(
        replies(_compute, chain([job], texts), lambda: progress("Reading texts", len(vectors), len(texts)))
    )
    return np.array(vectors)


@dataclass(frozen=True)
class _ExtractionJob:
    name: str
    version: int
    is_for_words: bool
    files: list[Path]

    @classmethod
    def of(cls, extractor: Extractor, folder: str | None) -> "_ExtractionJob":
        name = extractor.name.removesuffix(WORDS)
        return cls(name, extractor.version, name != extractor.name, _model_files(extractor, folder))


class ModelAbsent(WorkbenchError):
    def __init__(self, extractor: Extractor, message: str) -> None:
        super().__init__(message)
        self.extractor = extractor


def _model_files(extractor: Extractor, folder: str | None) -> list[Path]:
    if not (weights := extractor.weights):
        return []
    if files := weights.find(folder):
        return files
    raise ModelAbsent(
        extractor,
        f"The {weights.title} is not {f'in {folder} or elsewhere ' if folder else ''}on this computer. "
        f"Download it ({weights.megabytes} MB), give a model folder with {weights.contents}, "
        f"or {offline_advice(extractor.modality)}.",
    )


def _compute(messages: Iterator[Any]) -> Iterator[np.ndarray | str]:
    """In the child: a job, then items, in; for each a vector, or why it has none, out.

    Each thread decodes and embeds one item at a time. That keeps every core busy through both steps, and no
    vector depends on which items it was computed beside.
    """
    job = next(messages)
    extractor = extractor_named(job.name, job.version)
    extractor = extractor.for_words if job.is_for_words else extractor
    if extractor.weights:
        extractor.weights.verify(job.files[0])
    assert extractor.load is not None
    embed = extractor.load(*job.files)

    def answer(item: Any, image: SharedImage | None) -> np.ndarray | str:
        try:
            contents = image.pictures(item.region, extractor.longest_side) if image else [item]
        except UnreadableImage as error:
            return error.reason
        return np.concatenate([np.asarray(embed(content), VECTOR) for content in contents])

    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    threads = min(cores, _MAX_THREADS)
    running: deque[Future[np.ndarray | str]] = deque()
    image: SharedImage | None = None
    # Once for all a file's series.
    fingerprint = lru_cache(4096)(lambda path, *_times: fingerprint_file(path))
    with ThreadPoolExecutor(threads) as pool:
        for item in messages:
            if extractor.modality == IMAGE and not (image and image.holds(item)):
                image = SharedImage(item, fingerprint)
            running.append(pool.submit(answer, item, image))
            if len(running) > 4 * threads:
                yield running.popleft().result()
        yield from map(Future.result, running)


class SharedImage:
    """An image that is decoded by the first thread to need it, for all the objects in it."""

    def __init__(self, source: ImageSource, fingerprint: Callable[[Path, int, int], int]) -> None:
        self._source, self._fingerprint, self._lock = source, fingerprint, threading.Lock()
        self._decoded: Decoded | UnreadableImage | None = None

    def holds(self, source: ImageSource) -> bool:
        return source.region is not None and source.files == self._source.files

    def pictures(self, region: Region | None, longest_side: int) -> list[np.ndarray]:
        """One for each three of the project's channels, as (height, width, 3) bytes."""
        source = self._source
        count = max(1, -(-len(source.channels) // 3))
        if region is None and not source.is_scan:
            self._check_unchanged()
            rgb = load_rgb(source.paths[0], longest_side)
        elif isinstance(picture := self._whole().picture(region, longest_side), Composite):
            return picture.triples(count)
        else:
            rgb = picture.rgb()
        return [rgb] + [np.zeros_like(rgb)] * (count - 1)

    def _whole(self) -> Decoded:
        with self._lock:
            if self._decoded is None:
                try:
                    self._check_unchanged()
                    self._decoded = Decoded(self._source)
                except UnreadableImage as error:
                    self._decoded = error
        if isinstance(self._decoded, UnreadableImage):
            raise UnreadableImage(self._source.paths[0], self._decoded.reason)
        return self._decoded

    def _check_unchanged(self) -> None:
        """The vector will be cached under the fingerprints, so it must come from those very bytes."""
        for file in filter(None, self._source.files):
            for path, fingerprint in file.stored_in or [(file.path, file.fingerprint)]:
                with reading(path):
                    status = path.stat()
                    if self._fingerprint(path, status.st_mtime_ns, status.st_ctime_ns) != fingerprint:
                        raise UnreadableImage(path, "the file has changed since the data was opened")
