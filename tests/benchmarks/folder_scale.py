"""Opening a large folder of tiny generated images, first cold and then with everything cached."""

import argparse
import os
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.data.dataset import open_dataset
from workbench.data.features.cache import VectorCache
from workbench.data.features.pipeline import extract
from workbench.data.features.recipe import Recipe


@contextmanager
def timed(name):
    """Also reports the longest that another thread, such as a window's, was kept waiting."""
    finished, gaps = threading.Event(), [0.0]

    def watch():
        last = time.perf_counter()
        while not finished.wait(0.005):
            gaps.append(time.perf_counter() - last - 0.005)
            last = time.perf_counter()

    watcher = threading.Thread(target=watch)
    watcher.start()
    started, cpu_started = time.perf_counter(), time.thread_time()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
    clock, cpu = time.perf_counter() - started, time.thread_time() - cpu_started
    print(f"{name}: {cpu:.2f} CPU s; by the clock {clock:.2f} s, longest stall {1000 * max(gaps):.0f} ms")


def fill(folder, count):
    random = np.random.default_rng(0)
    for index in range(count):
        path = folder / f"{index // 1000}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 255, (8, 8, 3), np.uint8)).save(path)
        os.utime(path, (1e9, 1e9))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    count = parser.parse_args().count
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        folder = Path(home) / "images"
        fill(folder, count)
        with timed("first scan"):
            open_dataset(folder)
        with timed("rescan"):
            dataset = open_dataset(folder)
        # Random vectors of DINOv2's size stand in for real ones, which take as long to load.
        cache, random = VectorCache("dinov2"), np.random.default_rng(0)
        for keys in np.array_split(dataset.file_fingerprints, 100):
            cache.store(keys, random.normal(size=(len(keys), 384)))
        with timed("loading and reducing the cached vectors"):
            [features] = extract([dataset], Recipe())
        print(f"features: {features.matrix.shape}")


if __name__ == "__main__":
    main()
