"""The time of every public call, command and window action, on made tables, texts and images.

    python -m tests.benchmarks.speed [--sizes 2000 20000] [--kinds table] [--only REGEX] [--folder DIR]

"Silent" is the most CPU time that passed with no sign of life. For a call, the sign is a call of `progress`,
and for a command, anything on its terminal. The window must be free to draw and, while someone waits for
its background work, show a bar or say so. It needs Linux.
"""

import argparse
import gc
import logging
import os
import re
import sys
import tempfile
import traceback
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as the application does
os.environ["QT_QPA_PLATFORM"] = "offscreen"


from tests.benchmarks.speed import calls, window
from tests.benchmarks.speed.coverage import without_entry
from tests.benchmarks.speed.scene import KINDS, Scene
from tests.benchmarks.speed.stopwatch import Stopwatch

STORIES = calls.STORIES | window.STORIES
_PATIENCE = 1.0  # seconds
_FASTER = 1.3  # than the data, before it is listed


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
                    yield (
                        name,
                        stopwatch.time(step, window.driver().window if story in window.STORIES else None),
                    )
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
    figures = (
        f"{timing.clock:7.2f} s {timing.seconds:7.2f} CPU {timing.silent:6.2f} silent {timing.megabytes:5} MB"
    )
    return f"{figures}  {kind:5} {size:9,}  {name}"


def report(timings):
    sizes = sorted({size for _, size, _ in timings})
    for size in sizes:
        own = sorted((key for key in timings if key[1] == size), key=lambda key: -timings[key].seconds)
        silent = [key for key in own if timings[key].silent > _PATIENCE]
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
    parser.add_argument("--limit", type=int, default=600, help="seconds after which an action has failed")
    parser.add_argument("--profile", action="store_true", help="of each action, in the main thread")
    arguments, timings, failures = parser.parse_args(), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        folder, stopwatch = (
            (arguments.folder or Path(scratch)).resolve(),
            Stopwatch(arguments.limit, arguments.profile),
        )
        os.environ["WORKBENCH_HOME"] = str(folder / "home")
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "compiled")  # an installed program keeps its own
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        logging.getLogger("workbench").addHandler(logging.NullHandler())
        if missing := without_entry(window.driver().window.menus.actions):
            sys.exit(f"These have no entry: {', '.join(missing)}.")
        for kind in arguments.kinds:
            for size in arguments.sizes:
                scene = Scene(folder, kind, size, arguments.labels, stopwatch)
                for name, timing in run(scene, stopwatch, re.compile(arguments.only).search, failures):
                    timings[kind, size, name] = timing
                    print(line((kind, size, name), timing), flush=True)
    report(timings)
    sys.exit(f"These failed: {'; '.join(failures)}." if failures else 0)


if __name__ == "__main__":
    main()
