"""The guide through the first sample: one sentence or two for each stage of a job."""

from functools import partial

from PySide6.QtCore import QObject

from workbench.core.reasons import Reason
from workbench.gui.common.widgets import run_command
from workbench.gui.goal_views import view_of
from workbench.gui.notices import Notices
from workbench.gui.plots.goal_panel import EXPORT_RESULT
from workbench.gui.session.controller import Controller

_TOPIC = "tour"
_STEPS = (
    "Is this an animal, or food? Drag the slider towards your answer: the surer you are, the further. "
    "Then press Enter.",
    "The model learns from how sure you are, so stay nearer the middle when you hesitate. "
    "Keys are quicker: press 1 or 2, and then T if you are certain, or E for 80%.",
    "The model learns from every answer, and the three plots follow it: how often it is right, "
    "which pictures it wants to ask about, and how unsure it still is.",
    "You now get the pictures that the model doubts most, and a few random ones that measure its accuracy.",
    "The model has labeled all the other pictures. You are checking a random few of them, "
    "which is what lets you say how good the labels are.",
    "Done: with {answers} answers you have labeled all {items} pictures, and you have a statement about them "
    "that you could quote in a paper. Export the labels, each with its probability.",
)
_FIRST_ANSWERS = (1, 4, 9)  # after so many, the second, third and fourth step begin


class Tour(QObject):
    """It follows the project's state, so it also goes on after reopening. Dismissing it ends it."""

    def __init__(self, controller: Controller, notices: Notices) -> None:
        super().__init__(notices)
        self._controller, self._notices = controller, notices
        self._step: int | None = None
        self._has_audited = False
        controller.asked.connect(self._follow)
        controller.tracker.changed.connect(self._follow)

    def _follow(self) -> None:
        controller, tracker = self._controller, self._controller.tracker
        if controller.is_suspended or (self._step is not None and not self._notices.words(_TOPIC)):
            return
        answers, query = controller.state.labeled_count(), controller.query
        self._has_audited |= query is not None and query.reason is Reason.AUDIT
        step = sum(answers >= least for least in _FIRST_ANSWERS)
        step, offers = step + (self._has_audited and step == len(_FIRST_ANSWERS)), {}
        if tracker.goal.has_statement and tracker.is_reached:
            step = len(_STEPS) - 1
            offers = {
                view_of(tracker.goal).export_title: partial(run_command, self._notices, EXPORT_RESULT),
                "Go on to my own data": partial(run_command, self._notices, "Close the project"),
            }
        if step != self._step:
            self._step = step
            words = _STEPS[step].format(answers=answers, items=len(controller.state.pool))
            self._notices.post(_TOPIC, f"Step {step + 1} of {len(_STEPS)}.  {words}", offers)
