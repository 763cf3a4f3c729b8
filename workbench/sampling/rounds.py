"""A round freezes what a statement is about, and the random order in which its items are drawn.

The order is fixed before the first draw. So undoing, skipping, picking items by hand, reopening and merging
cannot change which item comes next, and the draws can be replayed from the log.
"""

import json
import uuid
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.data.tables.fingerprints import mix
from workbench.inference.guesses import Guesses, TagGuesses
from workbench.project.state import ProjectState
from workbench.storage.records import FIRST_QUESTION, RoundRecord, time_now

Plane = NDArray[np.integer]  # a byte for each row of the pool, or two where it holds many classes
STATED = "stated "  # before the names of the planes that guess the stated probabilities
SUBSETS = "groups"  # the stored name of the plane, and of the detail, that give a count's subsets
EMPHASIS = np.round(2 ** (np.arange(256) / 12 + 3)).astype(np.int32)  # the factor that each byte stands for
_HIGH = ", high byte"  # after the name of a plane that takes two
_CELLS_AT_ONCE = 4_000_000


class Round:
    """A stored round, joined to the pool's rows. Any thread may read it."""

    def __init__(self, record: RoundRecord, state: ProjectState) -> None:
        self.record, self.details = record, record.details
        self._content_order, self._class_count = state.pool.order_up_to(state.last_batch), len(state.classes)
        self._size = len(state.pool)
        self.replayed: dict[int, tuple[object, Any]] = {}  # by its end, once it has one; see `draws.replay`
        self.totals: dict[object, Any] = {}  # over the pool, so that `Census` passes over it only once

    @classmethod
    def new(
        cls,
        state: ProjectState,
        goal: str,
        weights: Plane | Bools,
        planes: Mapping[str, Plane] | None = None,
        details: Mapping[str, Any] | None = None,
        is_personal: bool = False,
    ) -> "Round":
        """Rows are drawn in proportion to `weights`, without replacement; those with 0 never are.

        Copies of a project get the same order, so that their draws add up, unless it `is_personal`.
        """
        planes = {"weights": weights.astype(np.uint8), **(planes or {})}
        wide = [name for name, plane in planes.items() if plane.itemsize > 1]
        planes |= {name + _HIGH: planes[name] >> 8 for name in wide}
        stream = [state.seed, goal, len(state.rounds), state.annotator * is_personal]
        stream += [state.question.number] * (state.question.number != FIRST_QUESTION)
        order = state.pool.order_up_to(state.last_batch)  # so that it outlasts a re-sorting of the data
        record = RoundRecord(
            id=uuid.uuid4().hex,
            goal=goal,
            question=state.question.number,
            annotator=state.annotator,
            time=time_now(),
            follows=state.log.events[-1].action if state.log.events else None,
            details={
                **(details or {}),
                "basis": subject_of(state),
                "earlier": len(state.rounds),
                "personal": is_personal,
                "seed": xxh3_64_intdigest(json.dumps(stream).encode()),
                "planes": list(planes),
            },
            planes=zlib.compress(
                b"".join(plane[order].astype(np.uint8).tobytes() for plane in planes.values()), 1
            ),
        )
        made = cls(record, state)
        made.order, made.weight_counts  # noqa: B018 - worked out here, in the worker
        return made

    def is_next_in(self, state: ProjectState) -> bool:
        """Whether it is yet to be stored, and no other has been since it was made."""
        return bool(self.details["earlier"] == len(state.rounds))

    def draws_like(self, other: "Round") -> bool:
        """Whether both give the same items equal chances."""
        is_even = self.weights.max(initial=0) == 1
        return bool(is_even and np.array_equal(self.weights, other.weights))

    def in_order_of(self, other: "Round", state: ProjectState) -> "Round":
        """Only while nothing has been drawn from `other`."""
        return Round(replace(self.record, details={**self.details, "seed": other.details["seed"]}), state)

    def start_in(self, state: ProjectState) -> int:
        """The place in the log of the last event before the round; -1 if there was none."""
        return -1 if self.record.follows is None else state.log.action_ends[self.record.follows]

    @cached_property
    def planes(self) -> dict[str, Plane]:
        names, size = self.details["planes"], len(self._content_order)
        try:
            stored = zlib.decompressobj().decompress(self.record.planes, len(names) * size)
            by_content = np.frombuffer(stored, np.uint8).reshape(len(names), size)
        except (zlib.error, ValueError) as error:
            raise WorkbenchError("A stored audit or sample is damaged. Restore a backup.") from error
        by_row = np.zeros((len(names), self._size), np.uint8)  # it says nothing of later batches
        by_row[:, self._content_order] = by_content
        planes: dict[str, Plane] = dict(zip(names, by_row, strict=True))
        wide = (name for name in names if name + _HIGH in names)
        return planes | {name: planes[name] | planes[name + _HIGH].astype(np.uint16) << 8 for name in wide}

    @cached_property
    def weights(self) -> Ints:
        """A byte is too little where small subsets are to be drawn as often as large ones."""
        weights, emphasis = self.planes["weights"], self.planes.get("emphasis")
        return weights if emphasis is None else weights * EMPHASIS[emphasis]

    @cached_property
    def weight_counts(self) -> tuple[Ints, Ints]:
        """The different weights in rising order, and how many rows have each."""
        return np.unique(self.weights, return_counts=True)

    @cached_property
    def outside(self) -> Ints:
        """The rows that it cannot draw."""
        return np.flatnonzero(self.weights == 0)

    @cached_property
    def total_weight(self) -> int:
        return int(self.weights.sum(dtype=np.int64))

    @cached_property
    def order(self) -> Ints:
        """The rows that can be drawn. The stream is our own, since NumPy's may change between releases."""
        weights = self.weights[self._content_order]
        places = np.flatnonzero(weights)
        bits = mix(mix(places.astype(np.uint64) + np.uint64(1)) ^ np.uint64(self.details["seed"]))
        waits: Floats = -np.log(((bits >> np.uint64(12)) + 0.5) / 2.0**52) / weights[places]
        return self._content_order[places[np.argsort(waits)]].astype(np.int32)

    @cached_property
    def guesses(self) -> Guesses | None:
        """The model's, of the class that the person would name, as they were frozen."""
        return self._thawed("")

    @cached_property
    def stated_guesses(self) -> Guesses | None:
        """Of the probabilities that the person would state."""
        return self._thawed(STATED)

    def _thawed(self, prefix: str) -> Guesses | None:
        planes, count = self.planes, self._class_count
        if _tag_plane(0, prefix) in planes:
            return TagGuesses((), tuple(planes[_tag_plane(index, prefix)] for index in range(count)), count)
        pairs = (guess_planes(rank, prefix) for rank in range(len(planes)))
        names = [pair for pair in pairs if set(pair) <= planes.keys()]
        classes = tuple(np.minimum(planes[name], count - 1) for name, _ in names)
        return Guesses(classes, tuple(planes[name] for _, name in names), count) if names else None

    @cached_property
    def spread(self) -> float:
        """The variance that was expected of one draw's estimates of the shares, summed over the classes."""
        if "spread" in self.details:
            return float(self.details["spread"])
        if self.guesses is None or not len(self.order):
            return 1 - 1 / self._class_count
        sure = self.guesses.levels[0][self.weights > 0] / 255
        return float(np.mean(1 - sure**2 - (1 - sure) ** 2 / (self._class_count - 1)))


def guess_planes(rank: int, prefix: str = "") -> tuple[str, str]:
    """The planes that hold each item's likeliest class, or the next likeliest, and its probability."""
    suffix = f" {rank}" if rank else ""
    return f"{prefix}classes{suffix}", f"{prefix}sure{suffix}"


def _tag_plane(index: int, prefix: str) -> str:
    return f"{prefix}tag {index}"


def put_guesses(planes: dict[str, Plane], size: int, rows: Ints, guesses: Guesses, prefix: str = "") -> None:
    for rank, levels in enumerate(guesses.levels):
        own = {_tag_plane(rank, prefix): levels}
        if guesses.classes:
            own = dict(zip(guess_planes(rank, prefix), (guesses.classes[rank], levels), strict=True))
        for name, values in own.items():
            planes.setdefault(name, np.zeros(size, values.dtype))[rows] = values


def kind_of_guesses(state: ProjectState) -> type[Guesses]:
    return TagGuesses if state.classes.takes_several else Guesses


def parts_of(rows: Ints, class_count: int) -> list[Ints]:
    """So that a number for each row and class takes little memory."""
    step = _CELLS_AT_ONCE // class_count
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def subject_of(state: ProjectState) -> dict[str, Any]:
    """What a statement is about. Re-sorting the data or renaming a class changes neither part.

    Nor does grouping classes under parents, since a round's guesses are all of leaves.
    """
    leaves = [
        [number, index] for number, index in state.classes.index_of.items() if index < len(state.classes)
    ]
    data, start = state.pool.signature_of(state.last_batch), state.batch_rows.start
    data += f" from {start}" * bool(start) + state.works.signature(state.batch_rows)
    return {"data": data, "classes": sorted(leaves)}


def rounds_begun(state: ProjectState, goal: str | None = None) -> list[RoundRecord]:
    """Those about today's data and classes, of one goal or of all, in the order stored."""
    subject = subject_of(state) if state.rounds else None
    return [each for each in state.rounds if goal in (None, each.goal) and each.details["basis"] == subject]


def rounds_in_force(state: ProjectState, goal: str | None = None) -> list[Round]:
    """Of `rounds_begun`, all but those that an undone merge brought, oldest first."""
    opened = state.opened_rounds
    return [
        opened.get(record.id) or opened.setdefault(record.id, Round(record, state))
        for record in sorted(rounds_begun(state, goal), key=lambda record: (record.time, record.id))
        if record.follows is None or record.follows in state.log.action_ends
    ]
