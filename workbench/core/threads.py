"""Sharing work that releases the GIL among the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_MOST_THREADS = 4
T = TypeVar("T")
R = TypeVar("R")


def in_threads(function: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    """As `map`. The caller's thread makes the `parts`, a few ahead, and can report and cancel there."""
    count = min(os.cpu_count() or 1, _MOST_THREADS)
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(count) as pool:
        for part in parts:
            waiting.append(pool.submit(function, part))
            while waiting and (len(waiting) > count or waiting[0].done()):
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)
