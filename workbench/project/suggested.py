"""Stored suggestions, joined to today's items and classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from workbench.core.arrays import Ints, looked_up
from workbench.items.hashes import combined, made_distinct
from workbench.items.pool import Pool
from workbench.learning.suggestions import Suggestions
from workbench.log.classes import ClassList
from workbench.storage.records import SuggestionRecord, time_now

_STEADY = 0.99  # of the items that are found by content keep their ids, where ids can be relied on


def as_record(
    suggestions: Suggestions, pool: Pool, classes: ClassList, details: Mapping[str, Any]
) -> SuggestionRecord:
    """Every item is in it, with or without a suggestion, so that duplicates can be told apart."""
    return SuggestionRecord(
        source=suggestions.source,
        time=time_now(),
        details=details,
        classes=tuple(record.number for record in classes.active),
        fingerprints=pool.fingerprints.astype("<u8").tobytes(),
        ids=pool.derived(_id_hashes).astype("<u8").tobytes(),
        listed=suggestions.listed.astype("<i2").tobytes(),
        confidences=suggestions.confidences.astype("<f4").tobytes(),
    )


def joined(record: SuggestionRecord, pool: Pool, classes: ClassList) -> Suggestions:
    """A merged class's suggestions go to its heir, and those of a removed class or a parent are none."""
    places, size = _places(record, pool), len(record.ids) // 8
    today = np.array([*(classes.index_of.get(number, -1) for number in record.classes), -1], np.int16)
    today[today >= len(classes)] = -1
    listed = today[np.frombuffer(record.listed, "<i2").reshape(size, -1)[places]]
    listed[(places < 0) | ((listed[:, 0] < 0) & (not classes.takes_several))] = -1
    confidences = np.frombuffer(record.confidences, "<f4").reshape(size, -1)[places]
    return Suggestions(record.source, len(classes), listed, confidences, classes.outcomes)


def _places(record: SuggestionRecord, pool: Pool) -> Ints:
    """Each row's place in the record, or -1: by its content and id, then its content, then its id."""
    then = np.frombuffer(record.fingerprints, "<u8"), np.frombuffer(record.ids, "<u8")
    now = pool.fingerprints, pool.derived(_id_hashes)
    if all(map(np.array_equal, then, now)):
        return np.arange(len(pool))
    places = np.full(len(pool), -1)

    def find(stored: Ints, own: Ints) -> int:
        free, lost = np.setdiff1d(np.arange(len(stored)), places), np.flatnonzero(places < 0)
        places[lost] = looked_up(made_distinct(own[lost]), made_distinct(stored[free]), free, -1)
        return int(np.count_nonzero(places >= 0))

    unmoved, found = find(combined(*then), combined(*now)), find(then[0], now[0])
    are_names = pool.has_own_ids and not (pool.spec.id_column and pool.is_running(pool.spec.id_column))
    if unmoved >= _STEADY * found and (found or are_names or len(pool) == len(then[0])):
        find(then[1], now[1])
    return places


def _id_hashes(pool: Pool) -> Ints:
    if not pool.has_own_ids:
        return np.arange(len(pool), dtype=np.uint64)
    if pool.spec.id_column:
        return pool.cell_hashes(pool.spec.id_column)
    return np.array([xxh3_64_intdigest(item.encode(errors="replace")) for item in pool.ids], np.uint64)
