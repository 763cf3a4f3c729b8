"""Pages in the real window: the keys and clicks that a pool takes, and the time to the next page.

    python -m tests.benchmarks.pages --flowers DATA/flowers --seeds 3
    python -m tests.benchmarks.pages --items 1000000 --pages 30

The simulated expert knows each item's class. It answers single questions until pages are offered, corrects
each wrong item with a click and a digit, and goes back to single questions when the pages end.
"""

import argparse
import csv
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from tests.benchmarks.model_step import CLASSES, write_labels
from tests.benchmarks.window import make_table, pause, until
from tests.gui.driver import box_of, is_idle
from workbench import Project
from workbench.gui.common.application import prepare
from workbench.gui.shell.window import MainWindow


class Expert:
    def __init__(self, window, truth, look):
        self.window, self.view, self.truth, self.look = window, window.view, truth, look
        self.controller, self.actions, self.seen = self.view.controller, Counter(), set()
        self.delays, self.work = [], []

    def press(self, purpose, *keys):
        for key in keys:
            self.actions[purpose] += 1
            QTest.keySequence(self.window.focusWidget() or self.window, QKeySequence(key))

    def think(self, seconds):
        """A busy machine gets longer, so that the counts do not depend on it."""
        pause(seconds)
        until(lambda: self.controller.modeling.is_current and is_idle(self.controller.tracker))

    def answer_one(self):
        until(lambda: self.controller.query and self.view.label.item.is_shown)
        self.seen.add(row := self.controller.query.row)
        self.press("single answers", "1234567890"[self.truth[row]], "T")
        self.think(0.3)

    def answer_pages(self, most):
        self.press("changing tabs", "Ctrl+B")
        tab = self.view.tabs["Pages"]
        page_view, supply = tab.page_view, tab.supply

        def is_ready():
            return supply.is_exhausted or (supply.page and len(page_view.drawn_at) == len(page_view.rows))

        until(is_ready)
        while supply.page and len(self.delays) != most:
            self.think(self.look)
            until(lambda: is_idle(tab))
            self.seen.update(page_view.seen())
            for row in page_view.rows:
                if self.truth[row] != page_view.marks.class_index:
                    self.actions["corrections"] += 1
                    QTest.mouseClick(
                        page_view.viewport(), Qt.MouseButton.LeftButton, pos=box_of(page_view, row).center()
                    )
                    self.press("corrections", "1234567890"[self.truth[row]])
            pause(0.15)
            page, began, worked = supply.page, time.perf_counter(), time.thread_time()
            self.press("pages", "T")
            assert supply.page is not page
            until(is_ready)
            self.delays.append(1000 * (time.perf_counter() - began))
            self.work.append(1000 * (time.thread_time() - worked))

    def times(self):
        return (
            f"next page whole: median {np.median(self.delays):.0f} ms, longest {max(self.delays):.0f}; "
            f"in CPU time of the window's thread {np.median(self.work):.0f} and {max(self.work):.0f}"
        )


def opened(window, path, truth, look):
    window.opening.open_path(path)
    window.activateWindow()
    until(lambda: window.isActiveWindow() and window.view.controller.query)
    modeling = window.view.controller.modeling
    until(lambda: modeling.is_current and modeling.features.complete)
    return Expert(window, truth, look)


def flowers(window, folder, arguments):
    with (arguments.flowers / "labels.csv").open(newline="") as file:
        names = {Path(record["file"]).name: record["flower"] for record in csv.DictReader(file)}
    classes = sorted(set(names.values()))
    for seed in range(arguments.seeds):
        path = folder / f"{seed}.wbp"
        with Project.create(path, arguments.flowers / "images", classes, seed=seed) as project:
            project.set_goal(arguments.goal)
            truth = [classes.index(names[Path(item).name]) for item in project.items]
        expert = opened(window, path, truth, arguments.look)
        state, tracker = expert.controller.state, expert.controller.tracker
        while not expert.view.offer.stands and state.labeled_count() < 5 * len(classes):
            expert.answer_one()
        start = f"{state.labeled_count()} single answers, {'' if expert.view.offer.stands else 'not '}offered"
        expert.answer_pages(None)
        expert.press("changing tabs", "Return")
        while state.available().any():
            expert.answer_one()
        wrong = np.count_nonzero(state.labels().classes != np.array(truth)[state.labels().rows])
        print(f"Seed {seed}, after {start}:")
        print(f"  {state.labeled_count()} labeled, {len(expert.seen)} seen, {wrong} wrong")
        print(f"  {expert.actions.total()} keys and clicks: {dict(expert.actions)}; {expert.times()}")
        if arguments.goal != "model":
            while not tracker.is_reached:
                expert.answer_one()
            print(f"  {expert.actions.total()} with the goal reached")
        window.close_project()


def table(window, folder, arguments):
    data, truth, options = make_table(folder, arguments.items, 30)
    with Project.create(folder / "pool.wbp", data, CLASSES, **options) as project:
        project.set_goal(arguments.goal)
        project.import_labels(write_labels(folder, project.items, truth, arguments.labels))
    del project
    expert = opened(window, folder / "pool.wbp", truth, arguments.look)
    expert.answer_pages(arguments.pages)
    print(f"{arguments.items:,} rows: {dict(expert.actions)}; {expert.times()}")
    window.close_project()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flowers", type=Path, help="a folder with images/ and labels.csv")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--goal", default="model", choices=("model", "finish", "count"))
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--labels", type=int, default=500, help="there before the table opens")
    parser.add_argument("--pages", type=int, default=30, help="of the table")
    parser.add_argument("--look", type=float, default=1.5, help="seconds that a page is looked at")
    arguments = parser.parse_args()
    application = prepare(sys.exit)
    sys.excepthook = sys.__excepthook__
    with tempfile.TemporaryDirectory() as scratch:
        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        (flowers if arguments.flowers else table)(window, Path(scratch), arguments)
        application.closeAllWindows()


if __name__ == "__main__":
    main()
