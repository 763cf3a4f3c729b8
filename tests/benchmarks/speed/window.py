"""The window's actions, as stories. Each is timed until the window is idle, with its dialogs answered."""

import sys
from functools import cache
from unittest import mock

from PySide6.QtWidgets import QDialog

from tests.benchmarks.speed.calls import MANY_CLASSES, only
from tests.benchmarks.speed.scene import CLASSES, class_of
from tests.benchmarks.window import pause
from tests.gui.driver import Driver, choosing, go, pressing, select, setting_goal, typing
from workbench.gui.common.application import prepare
from workbench.gui.common.workers import Worker
from workbench.gui.shell.window import MainWindow

UNTIMED = {
    "menu: Show the log file": "It starts another program.",
    "menu: Quit": "It does what closing the project does.",
}


class _Waiting:
    """Nobody waits for the curves of earlier labels, so only one action lets them be rebuilt."""

    with_curves = False

    def waitUntil(self, condition, timeout):
        while not condition():  # the stopwatch has the limit
            if not self.with_curves:
                for worker in driver().window.findChildren(Worker, "history"):
                    worker.cancel()
            pause(0.02)


@cache
def driver():
    prepare(sys.exit)
    sys.excepthook = sys.__excepthook__
    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    return Driver(_Waiting(), window)


def _ready(dialog):
    pause(0.02)
    driver().until(lambda: not any(worker.busy for worker in dialog.findChildren(Worker)))


def look(dialog):
    _ready(dialog)
    dialog.done(QDialog.DialogCode.Rejected)


def accept(dialog):
    _ready(dialog)
    go(dialog)


def action(act, answers=lambda s: ()):
    def run(s):
        with (app := driver()).dialogs(*answers(s)):
            act(app, s)
            pause(0.02)
            if app.view:
                app.settle()

    return run


def menu(title, answers=lambda s: ()):
    return {f"menu: {title}": action(lambda app, _: app.window.menus.run(title), answers)}


def menus(*titles, answers=()):
    return {name: run for title in titles for name, run in menu(title, lambda _: answers).items()}


def _saving(title, name, *first):
    return menu(title, lambda s: [*first, choosing(s.out(name))])


def _using(path):
    return lambda dialog: (dialog.use_file(path), accept(dialog))


def _review(act):
    return action(lambda app, _: act(app.view.tabs["Review"]))


def _start(s):
    def answer(dialog):
        dialog.classes.setPlainText("\n".join(CLASSES))
        dialog.path.setText(str(s.out("new.wbp")))
        if s.features:
            select(dialog.features.prose if s.kind == "text" else dialog.features.image, s.features)
        accept(dialog)

    return [choosing(s.data), answer]


def _split(dialog):
    dialog.names.setPlainText("ana\nben")
    dialog.copies.setChecked(True)
    accept(dialog)


def _goal(name):
    return {f"window: the goal {name}": menu("Goal…", lambda _: [setting_goal(name)])["menu: Goal…"]}


def _with_curves(s):
    with mock.patch.object(_Waiting, "with_curves", True):
        _answer(s)


def _many_classes(s):
    s.open()
    s.switch_to("many.wbp", MANY_CLASSES)
    for item in s.items[:300]:
        s.project.label(item, class_of(item))
    s.project.close()


_open = action(lambda app, s: app.window.opening.open_path(s.path))
_answer = action(lambda app, _: app.label({app.item: class_of(app.item)}, 1))
_FILTERS = {"id": "a sort by name", "confidence": "a sort by confidence"}
OPEN, CLOSE = {"-open": _open}, {"-close": action(lambda app, _: app.window.close_project())}
STORIES = {
    "window opening": {
        **only("table text", menu("Open a table or project…", _start)),
        **only("image", menu("Open a folder of images or texts…", _start)),
        **menus("Close the project"),
        "window: opening a project": _open,
        "window: an answer, and the curves of all earlier ones": _with_curves,
        "window: an answer": _answer,
        "window: the hints": action(lambda app, _: app.press("H")),
        **menus("Undo", "Redo", "Ask about the skipped items", "The next question"),
        **menu("Add a note to this item…", lambda _: [typing("Look again.")]),
        **menus("Show the model's guess before I answer", "Enlarge the plots", "Show the plots"),
        **menus("Dark", "Light", "Follow the system's theme"),
        **menus("Classes…", "Questions…", "Settings…", "Goal…", "Who is labeling…", answers=[look]),
        **menus("Sources and batches…", "Group the items…", answers=[look]),
        **menus("Keys", "About", "Problem report…", "Labels held aside…", answers=[look]),
        **only("table text", menus("Keywords and column descriptions…", "Columns…", answers=[look])),
        **menus("Features…", "Duplicates…", answers=[look]),
        **menus("Review", "Items unlike anything labeled"),
        "window: listing all in Review": _review(lambda tab: tab.show_view("all", -1)),
        **{
            f"window: {words} in Review": _review(lambda tab, key=key: select(tab.filters.sort, key))
            for key, words in _FILTERS.items()
        },
        "window: scrolling Review": _review(lambda tab: tab.items.scrollToBottom()),
        "window: a search in Review": _review(lambda tab: tab.filters.search.setText("i123")),
        **menus("Map", "Insight", "Counts", "Team", "Pages"),
        "window: confirming a page": action(lambda app, _: app.press("T")),
        **menus("Label"),
        **{name: run for goal in ("finish", "probabilities", "count") for name, run in _goal(goal).items()},
        **_saving("Export…", "labels.csv", accept),
        **_saving("Export the goal's result…", "result.csv"),
        **_saving("Export the counts…", "counts.csv"),
        **_saving("Export the card…", "card.html", accept),
        **_saving("Export the codebook…", "codebook.xlsx"),
        **menus("Export the model…", answers=[look]),
        **menu("Apply the model to other data…", lambda s: map(choosing, (s.more, s.out("more.csv")))),
        **menus("Manual"),
        **CLOSE,
    },
    "window changes": OPEN
    | {
        **_saving("Save a copy for a colleague…", "copy.wbp"),
        **menu("Merge colleagues' projects…", lambda s: [choosing(s.out("copy.wbp"))]),
        **menus("Label", "Read the data again"),
        **only("table", menus("Bring back rows that were left out…", answers=[pressing("Keep")])),
        **only("table", menu("Find moved data…", lambda s: [choosing(s.data)])),
        **only("table", menu("Add more data…", lambda s: [choosing(s.more), accept])),
        **only("table", menus("Take back added data…", answers=[pressing("Take")])),
        **menus("Split the work…", answers=[_split]),
        **menus("Collect the team's answers"),
        **menu("Import suggestions…", lambda s: [_using(s.guesses)]),
        **menus("Compare with the suggestions…", answers=[look]),
        **menu("Import labels…", lambda s: [_using(s.labels)]),
        **menus("Vouch for imported labels…", answers=[look]),
        **menu("Import a codebook…", lambda s: [choosing(s.codebook())]),
        **menus("Add a class…", answers=[typing("oak")]),
        **CLOSE,
    },
    # The same for any kind of item, and the slowest.
    "window all labeled": only(
        "table",
        OPEN
        | {
            "-review": menus("Review")["menu: Review"],
            "window: selecting all in Review": _review(lambda tab: tab.items.selectAll()),
            "window: labeling all in Review": action(
                lambda app, _: app.press("1", "T"), lambda _: [pressing("")]
            ),
            "window: Insight, with all labeled": menus("Insight")["menu: Insight"],
            **CLOSE,
        },
    ),
    "window many classes": {
        "-classes": _many_classes,
        "window: opening with 200 classes": action(
            lambda app, s: app.window.opening.open_path(s.out("many.wbp"))
        ),
        **CLOSE,
    },
    "window demo": only(
        "table",
        {
            "-key": lambda s: s.create("demo.wbp", answer_key=s.key()).close(),
            "-open": action(lambda app, s: app.window.opening.open_path(s.out("demo.wbp"))),
            **menus("Start or leave the demo", "Start the demo again", "Start or stop presenting"),
            **CLOSE,
        },
    ),
}
