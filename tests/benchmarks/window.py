"""The real window under a person's key presses: time to the next item, stalls of the event loop, and memory.

    python -m tests.benchmarks.window --items 20000 --labels 500
    python -m tests.benchmarks.window --items 1000000 --strategies auto --goals finish,count,find

With no display it runs offscreen; under Xvfb the times include drawing to the screen.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as the application does
if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from tests.benchmarks.model_step import CLASSES, write_labels
from workbench import Project
from workbench.core.settings import STRATEGIES
from workbench.gui.common.application import prepare
from workbench.gui.label.guide import GUIDE
from workbench.gui.shell.window import MainWindow

GOAL_OPTIONS = {"model": {}, "finish": {}, "count": {"margin": 0.005}, "find": {"class_name": CLASSES[0]}}


def make_table(folder, items, columns):
    random = np.random.default_rng(0)
    truth, centres = (
        random.integers(len(CLASSES), size=items),
        random.normal(0, 3 / columns**0.5, (10, columns)),
    )
    with (folder / "pool.csv").open("w") as file:
        file.write(",".join([*(f"x{number}" for number in range(columns)), "truth"]) + "\n")
        for part in np.array_split(truth, -(-items // 20_000)):
            values = centres[part] + random.normal(size=(len(part), columns))
            np.savetxt(file, np.column_stack([values, part]), "%.4f," * columns + "class %d")
    return folder / "pool.csv", truth, {"answer_key": "truth"}


def make_photos(folder, items):
    """Twelve-megapixel JPEG files that differ only in a trailing byte or two, with made-up features."""
    random = np.random.default_rng(0)
    scene = np.asarray(
        Image.fromarray(random.integers(256, size=(30, 40, 3), dtype=np.uint8)).resize((4000, 3000))
    )
    grain = random.integers(-6, 7, scene.shape)
    Image.fromarray((scene + grain).clip(0, 255).astype(np.uint8)).save(folder / "scene.jpg", quality=88)
    (folder / "photos").mkdir()
    for number in range(items):
        (folder / "photos" / f"{number:06d}.jpg").write_bytes(
            (folder / "scene.jpg").read_bytes() + b"%d" % number
        )
    truth = random.integers(len(CLASSES), size=items)
    np.save(
        folder / "vectors.npy", random.normal(0, 0.3, (10, 128))[truth] + random.normal(size=(items, 128))
    )
    return folder / "photos", truth, {"embeddings": folder / "vectors.npy"}


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def until(condition):
    while not condition():
        pause(0.001)


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


class Heartbeat:
    def __init__(self):
        self._timer, self._gaps, self._last = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer), [], 0
        self._timer.timeout.connect(self._beat)
        self._timer.start()
        self.take()

    def _beat(self):
        now = time.perf_counter()
        self._gaps.append(now - self._last)
        self._last = now

    def take(self):
        gaps, self._gaps, self._last = 1000 * np.array(self._gaps or [0]), [], time.perf_counter()
        return f"longest stall {gaps.max():.0f} ms, {(gaps > 50).sum()} over 50"


class PaintWatch(QObject):
    def __init__(self, item, steps):
        super().__init__()
        self.painted, self._item = False, item
        for surface in (item.fields.viewport(), item.image.canvas.viewport(), steps):
            surface.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.painted |= event.type() == QEvent.Type.Paint and self._item.is_shown
        return False


def label_by_keys(window, truth, arguments):
    view, delays, work, memory = window.view, [], [], []
    watch, reasons = PaintWatch(view.label.item, view.label.steps), Counter()
    if arguments.judging:
        view.label.help.show_topic(GUIDE)
    for number in range(arguments.presses):
        if arguments.judging and number % 2:
            QTest.keySequence(window, QKeySequence("H"))
        asking = view.project.asking
        reasons[asking.query.reason.name.lower()] += 1
        for key in ("1234567890"[truth[asking.query.row]], "End", "Left"):
            QTest.keySequence(window, QKeySequence(key))
            pause(arguments.pace / 3)
        before, began, watch.painted = asking.query, time.perf_counter(), False
        worked = time.thread_time()
        QTest.keySequence(window, QKeySequence("Return"))
        assert asking.query is not before
        until(lambda: watch.painted)
        delays.append(1000 * (time.perf_counter() - began))
        work.append(1000 * (time.thread_time() - worked))
        memory.append(megabytes())
    fifths = " ".join(f"{np.median(part):.0f}" for part in np.array_split(memory, 5))
    median, high = np.percentile(delays, [50, 99])
    return (
        f"Enter to next item: median {median:.0f} ms, 99th percentile {high:.0f}; "
        f"in CPU time of the window's thread {np.median(work):.0f} and {np.percentile(work, 99):.0f}; "
        f"asked: {dict(reasons)}; MB by fifths: {fifths}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--labels", type=int, default=500, help="there before the window opens")
    parser.add_argument("--presses", type=int, default=100, help="labels given in the window")
    parser.add_argument("--pace", type=float, default=0.3, help="seconds that each takes")
    parser.add_argument("--strategies", default=",".join(name for name in STRATEGIES if name != "random"))
    parser.add_argument("--goals", default="model", help=f"some of {','.join(GOAL_OPTIONS)}")
    parser.add_argument(
        "--questions", type=int, default=1, help="each with the same classes, labels and goal"
    )
    parser.add_argument("--tags", type=int, default=0, help="so many in the place of the ten classes")
    parser.add_argument("--photos", action="store_true")
    parser.add_argument(
        "--judging", action="store_true", help="with the guide open, and hints for every other item"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["WORKBENCH_HOME"] = str(folder / "home")
        made = (
            make_photos(folder, arguments.items)
            if arguments.photos
            else make_table(folder, arguments.items, arguments.columns)
        )
        data, truth, options = made
        application = prepare(sys.exit)
        sys.excepthook = sys.__excepthook__
        window = MainWindow()
        window.show()
        for strategy, goal in product(arguments.strategies.split(","), arguments.goals.split(",")):
            path = folder / f"{strategy}-{goal}.wbp"
            began = time.perf_counter()
            names = [*CLASSES, *(f"tag {number}" for number in range(len(CLASSES), arguments.tags))]
            kind = "tags" if arguments.tags else "choice"
            with Project.create(path, data, names, kind=kind, strategy=strategy, **options) as project:
                print(f"{strategy}, {goal}: created in {time.perf_counter() - began:.1f} s")
                for number in range(1, arguments.questions):
                    project.add_question(f"question {number}", names, kind)
                for name in project.questions:
                    project.question(name).set_goal(goal, **GOAL_OPTIONS[goal])
                    if arguments.labels:
                        labels = write_labels(folder, project.items, truth, arguments.labels)
                        project.question(name).import_labels(labels)
            del project
            began = time.perf_counter()
            window.opening.open_path(path)
            until(lambda: window.view.project.current and window.view.label.item.is_shown)
            print(f"  An item shows {time.perf_counter() - began:.1f} s after opening")
            if goal != "model":  # until the first plan, the questions are not the goal's
                until(lambda: not any(e.tracker.is_planning for e in window.view.project.controllers))
                print(f"  The goal has its plan after {time.perf_counter() - began:.1f} s")
            until(lambda: all(each.modeling.is_current for each in window.view.project.controllers))
            window.activateWindow()
            until(window.isActiveWindow)
            heartbeat = Heartbeat()
            print(f"  {label_by_keys(window, truth, arguments)}; {heartbeat.take()}")
            window.close_project()
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
        application.closeAllWindows()


if __name__ == "__main__":
    main()
