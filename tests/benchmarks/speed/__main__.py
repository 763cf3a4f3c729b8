"""The CPU time of every public call, command and window action, on made tables, texts and images.

    python -m tests.benchmarks.speed [--sizes 2000 20000] [--kinds table] [--only REGEX] [--folder DIR]

"Silent" is the most CPU time that passed with no sign of life: without a call of `progress` or, in the
window, with its own thread too busy to draw. It needs Linux, for the memory.
"""

import argparse
import cProfile
import ctypes
import gc
import logging
import os
import pstats
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as the application does
os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PySide6.QtCore import QTimer

from tests.benchmarks.speed import calls, window
from tests.benchmarks.speed.coverage import without_entry
from tests.benchmarks.speed.scene import KINDS, Scene

STORIES = calls.STORIES | window.STORIES
_PATIENCE = 1.0  # seconds
_FASTER = 1.3  # than the data, before it is listed


class Timing(NamedTuple):
    seconds: float
    silent: float
    megabytes: int


class Stopwatch:
    def __init__(self, profiles):
        self._profiles, self._clock, self._last, self._silent = profiles, time.process_time, 0.0, 0.0

    def beat(self, *_):
        now = self._clock()
        self._silent, self._last = max(self._silent, now - self._last), now

    def time(self, step, in_window):
        self._clock = time.thread_time if in_window else time.process_time
        if in_window:
            (heart := QTimer(window.driver().window, interval=20, timeout=self.beat)).start()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of the memory
        began, self._last, self._silent, profile = sum(os.times()[:4]), self._clock(), 0.0, cProfile.Profile()
        try:
            profile.runcall(step) if self._profiles else step()
        finally:
            if in_window:
                heart.stop()
        self.beat()
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
        timing = Timing(sum(os.times()[:4]) - began, self._silent, int(peak) // 1000)
        if self._profiles:
            pstats.Stats(profile).sort_stats("cumtime").print_stats(35)
        return timing


def run(scene, stopwatch, wanted, failures):
    """The steps before a wanted one are taken too, unless the story only reads."""
    for story, steps in STORIES.items():
        steps = {name: each if isinstance(each, tuple) else (KINDS, each) for name, each in steps.items()}
        steps = {name: step for name, (kinds, step) in steps.items() if scene.kind in kinds}
        timed = [name for name in steps if name[0] != "-" and wanted(f"{story} / {name}")]
        if not timed:
            continue
        scene.begin()
        gc.collect()
        gc.disable() if story in window.STORIES else gc.enable()  # as in the application
        for name in list(steps)[: list(steps).index(timed[-1]) + 1]:
            try:
                if name in timed:
                    step = lambda: steps[name](scene)  # noqa: B023, E731
                    yield name, stopwatch.time(step, story in window.STORIES)
                elif name[0] == "-" or story not in calls.INDEPENDENT:
                    steps[name](scene)
            except Exception:
                failures.append(f"{scene.kind}, {scene.size:,}: {name}")
                traceback.print_exc(limit=-3)
        if story in window.STORIES:
            window.driver().window.close_project()
        scene.end()


def line(key, timing):
    kind, size, name = key
    figures = f"{timing.seconds:7.2f} s {timing.silent:6.2f} silent {timing.megabytes:5} MB"
    return f"{figures}  {kind:5} {size:9,}  {name}"


def report(timings):
    sizes = sorted({size for _, size, _ in timings})
    for size in sizes:
        own = sorted((key for key in timings if key[1] == size), key=lambda key: -timings[key].seconds)
        silent = [key for key in own if timings[key].silent > _PATIENCE and "workbench " not in key[2]]
        for title, keys in (("The slowest", own[:15]), (f"Silent for over {_PATIENCE:g} s", silent)):
            print(
                f"\n{title}, of {len(own)} at {size:,} items", *(line(k, timings[k]) for k in keys), sep="\n"
            )
    print("\nGrowing faster than the data")
    for (kind, size, name), timing in timings.items():
        smaller = max((each for each in sizes if each < size), default=0)
        if (before := timings.get((kind, smaller, name))) and timing.seconds > 0.3:
            growth = timing.seconds / max(before.seconds, 0.02)  # the clock's resolution
            if growth > _FASTER * size / smaller:
                print(f"{line((kind, size, name), timing)}: {growth:.0f} times that at {smaller:,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000, 200_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--labels", type=int, default=300, help="with which each story starts")
    parser.add_argument("--only", default="", help="a regular expression, searched in 'story / action'")
    parser.add_argument("--folder", type=Path, help="keeps the made data and its features for the next run")
    parser.add_argument("--profile", action="store_true", help="of each action, in the main thread")
    arguments, timings, failures = parser.parse_args(), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        folder, stopwatch = (arguments.folder or Path(scratch)).resolve(), Stopwatch(arguments.profile)
        os.environ["WORKBENCH_HOME"] = str(folder / "home")
        logging.getLogger("workbench").addHandler(logging.NullHandler())
        if missing := without_entry(window.driver().window.menus.actions):
            sys.exit(f"These have no entry: {', '.join(missing)}.")
        for kind in arguments.kinds:
            for size in arguments.sizes:
                scene = Scene(folder, kind, size, arguments.labels, stopwatch.beat)
                for name, timing in run(scene, stopwatch, re.compile(arguments.only).search, failures):
                    timings[kind, size, name] = timing
                    print(line((kind, size, name), timing), flush=True)
    report(timings)
    sys.exit(f"These failed: {'; '.join(failures)}." if failures else 0)


if __name__ == "__main__":
    main()
