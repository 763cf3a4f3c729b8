"""Retakes docs/images/window.png: a simulated expert labels the Emoji sample in the real window."""

import gc
import json
import os
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from tests.gui.driver import Driver
from workbench.core.progress import no_progress
from workbench.gui.common.preferences import Preferences
from workbench.gui.shell.window import MainWindow
from workbench.session.samples import copy_sample, sample_named
from workbench.simulation.demo import expert_from_key

PICTURE, SIZE, ANSWERS = Path(__file__).parents[1] / "docs/images/window.png", (1366, 768), 45


class Waiting:
    """What the driver needs of pytest-qt."""

    def waitUntil(self, condition, timeout):
        deadline = time.monotonic() + timeout / 1000
        while not condition():
            assert time.monotonic() < deadline
            QApplication.processEvents()
            time.sleep(0.005)


def take_picture():
    Preferences().theme = "light"
    app = Driver(Waiting(), MainWindow())
    app.window.resize(*SIZE)
    app.window.show()
    app.open(copy_sample(sample_named("emoji")))
    controller, tab = app.view.controller, app.view.label
    modeling, state = controller.modeling, controller.state
    expert = expert_from_key(state.pool, modeling.features, modeling.key, len(state.classes), no_progress)
    while True:
        app.until(lambda: tab.item.is_shown)
        index, probability = expert.answer(controller.query.row)
        tab.answer.picker.pick(index)
        tab.answer.slider.put(5 * round(20 * probability))
        if controller.state.labeled_count() >= ANSWERS and 0.6 < probability < 0.98:
            break
        tab.answer.submit()
        app.settle()
    painted = time.monotonic() + 1
    app.until(lambda: time.monotonic() > painted)
    app.window.grab().save(str(PICTURE))
    app.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        screen = Path(home) / "screen.json"
        screen.write_text(
            json.dumps(
                {
                    "screens": [
                        {
                            "name": "wide",
                            "width": 1920,
                            "height": 1080,
                            "logicalDpi": 96,
                            "logicalBaseDpi": 96,
                        }
                    ]
                }
            )
        )
        os.environ.update(
            WORKBENCH_HOME=home, QT_QPA_PLATFORM=f"offscreen:configfile={screen}", LOGNAME="demo"
        )
        application = QApplication([])
        gc.disable()  # as in the application: a collection in a worker thread could destroy a widget there
        take_picture()
