"""Comparing and combining arrays that hold a hash for each row."""

import numpy as np
from xxhash import xxh3_128_hexdigest

from workbench.core.arrays import Ints
from workbench.data.tables.fingerprints import Hashes, mix


def first_places(hashes: Ints) -> Ints:
    if distinct_share(hashes) == 1:
        return np.arange(len(hashes))
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    return first[group]


def combined(hashes: Ints, others: Ints) -> Ints:
    """A hash of each pair, or `hashes` if there are no others."""
    return mix(hashes.astype(np.uint64)) ^ others.astype(np.uint64) if len(others) else hashes


def made_distinct(hashes: Ints) -> Hashes:
    """All different: the second of several equal hashes is equal only to another second."""
    order, ranks = np.argsort(hashes, kind="stable"), np.empty(len(hashes), np.uint64)
    ranks[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return hashes.astype(np.uint64) ^ mix(ranks)


def shared_count(before: Ints, now: Ints) -> int:
    (old, old_counts), (new, new_counts) = (np.unique(side, return_counts=True) for side in (before, now))
    _, in_old, in_new = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    return int(np.minimum(old_counts[in_old], new_counts[in_new]).sum())


def digest(hashes: Ints) -> str:
    return xxh3_128_hexdigest(hashes.astype("<u8").tobytes())


def distinct_share(hashes: Ints) -> float:
    """1 if no two are the same. Sorting is several times as fast as `np.unique`."""
    return (1 + int(np.count_nonzero(np.diff(np.sort(hashes))))) / len(hashes)


def content_digest(fingerprints: Ints, extras: Ints) -> str:
    """The same in any order of the rows."""
    return digest(np.sort(combined(fingerprints.astype(np.uint64), extras)))
