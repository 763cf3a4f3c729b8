"""Time and memory to read, encode and reopen a large table, and the longest stall that it causes.

python -m tests.benchmarks.table_reading [--rows 1000000] [--columns 30] [--european]
"""

import argparse
import os
import resource
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from workbench.data.features.table import TableEncoder
from workbench.data.tables import read_table


def write_table(path, rows, columns, european):
    """An id, a date, four categories, and numbers of which every third column has gaps."""
    random = np.random.default_rng(0)
    separator = ";" if european else ","
    step = max(1, 300_000 // columns)
    with path.open("w") as file:
        file.write(separator.join(["id", "day", *(f"c{n}" for n in range(columns - 2))]) + "\n")
        for start in range(0, rows, step):
            count = min(step, rows - start)
            cells = [
                [f"S{row:08}" for row in range(start, start + count)],
                random.integers(17_000, 20_000, count).astype("datetime64[D]").astype(str).tolist(),
            ]
            cells += [[f"kind {k}" for k in random.integers(0, n, count).tolist()] for n in (2, 5, 12, 300)]
            for column in range(columns - 6):
                numbers = [f"{value:.4f}" for value in random.lognormal(2, 1, count).tolist()]
                for row in np.flatnonzero(random.random(count) < 0.02 * (column % 3 == 0)):
                    numbers[row] = "NA"
                cells.append(numbers)
            text = "".join(separator.join(row) + "\n" for row in zip(*cells, strict=True))
            file.write(text.replace(".", ",") if european else text)


@contextmanager
def measured(task):
    """The stall is the longest that another thread, waking each millisecond, had to wait."""
    done = threading.Event()
    waits = [0.0]

    def watch():
        last = time.perf_counter()
        while not done.wait(0.001):
            waits.append(time.perf_counter() - last)
            last = time.perf_counter()

    watcher = threading.Thread(target=watch)
    watcher.start()
    wall, processor = time.perf_counter(), time.thread_time()
    try:
        yield
    finally:
        wall, processor = time.perf_counter() - wall, time.thread_time() - processor
        done.set()
        watcher.join()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    stall = max(waits) * 1000
    print(f"{task:<14}{wall:6.2f} s{processor:7.2f} s CPU  stall {stall:4.0f} ms  peak {peak:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--european", action="store_true", help="semicolons and decimal commas")
    parser.add_argument("--data", type=Path, help="a folder that keeps the generated table between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_HOME"] = scratch
        name = f"generated_{arguments.rows}x{arguments.columns}{'_european' * arguments.european}.csv"
        path = (arguments.data or Path(scratch)) / name
        if not path.exists():
            write_table(path, arguments.rows, arguments.columns, arguments.european)
        print(f"{name}: {path.stat().st_size / 1e6:.0f} MB")
        with measured("first read"):
            table = read_table(path)
        with measured("fit"):
            encoder = TableEncoder.fit([table])
        with measured("transform"):
            shape = encoder.transform(table).shape
        with measured("fingerprints"):
            table.fingerprints([column.name for column in table.columns[1:]])
        with measured("ids"):
            table.cells("id")
        del table
        with measured("read again"):
            table = read_table(path)
        with measured("100 rows"):
            for row in np.random.default_rng(0).integers(0, table.row_count, 100):
                table.row(row)
        print(f"features: {shape[0]:,} x {shape[1]}")


if __name__ == "__main__":
    main()
