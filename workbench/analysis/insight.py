"""What the log says about the person labeling: their pace, their use of the slider, their consistency."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.reasons import Reason
from workbench.project.state import ProjectState
from workbench.storage.records import Kind

_BREAK_SECONDS = 300.0  # an item left on screen for longer counts as this long
_FEW_LABELS, _FEW_REPEATS = 10, 10


@dataclass(frozen=True, eq=False)
class Pace:
    median_seconds: float
    labels_per_hour: float
    total_seconds: float
    seconds: Floats  # for each timed label, in order


@dataclass(frozen=True, eq=False)
class SliderUse:
    probabilities: Floats
    text: str


@dataclass(frozen=True)
class Consistency:
    repeats: int
    same_class: float  # the share of repeats
    mean_probability_gap: float  # for the class given the first time
    text: str


def pace(state: ProjectState) -> Pace | None:
    """None until a label has been timed. Items labeled in one action share its time."""
    log = state.log
    own = [
        event
        for event in list(log.events)
        if event.annotator == state.annotator and event.action not in log.undone
    ]
    seconds = {event.action: event.seconds for event in own if event.seconds is not None}
    timed = [
        min(seconds[event.action], _BREAK_SECONDS) / len(log.actions[event.action])
        for event in own
        if event.kind is Kind.LABEL and event.action in seconds
    ]
    if (total := sum(timed)) <= 0:
        return None
    return Pace(float(np.median(timed)), 3600 * len(timed) / total, total, np.array(timed))


def only_says_certain(state: ProjectState) -> list[str]:
    """A sentence, if there are many labels and hardly any with a doubt."""
    labels = state.tally().labels
    stated = labels.probabilities[labels.classes >= 0]
    if len(stated) < _FEW_LABELS or np.mean(stated >= 0.995) < 0.98:
        return []
    return [
        f"{'All' if stated.min() >= 0.995 else 'Nearly all'} labels were given as 100% sure, so these "
        "probabilities say little beyond the classes. The slider is for saying which were close calls."
    ]


def slider_use(state: ProjectState) -> SliderUse:
    answers = (s.answers.get(state.annotator) for s in list(state.log.labeled.values()))
    judged = (a for a in answers if a and a.reason != Reason.IMPORTED and not a.is_standing)
    said = (state.classes.soft_label_of(each) if state.classes.takes_several else each for each in judged)
    stated = np.array([each.probability for each in said], float)
    if len(stated) < _FEW_LABELS:
        return SliderUse(stated, "After a few more labels, this shows how you use the slider.")
    values, counts = np.unique(stated.round(2), return_counts=True)
    favourite, share = values[counts.argmax()], counts.max() / len(stated)
    if share >= 0.8:
        text = (
            f"You said “{favourite:.0%} sure” for {share:.0%} of your labels. If some were closer calls "
            "than others, say so: the model learns from the difference."
        )
    else:
        low, middle, high = np.quantile(stated, [0.25, 0.5, 0.75], method="nearest")
        text = (
            f"Your typical answer is {middle:.0%}, and at least half lie from {low:.0%} to {high:.0%}. "
            f"You were completely sure of {np.mean(stated >= 0.995):.0%} of your labels."
        )
    return SliderUse(stated, text)


def consistency(state: ProjectState) -> Consistency | None:
    """None until a blind repeat has been answered."""
    log = state.log
    pairs = [
        (log.classes.soft_label_of(first), log.classes.soft_label_of(again))
        for item_state in list(log.item_states.values())
        for first, again in item_state.repeats
        if again.annotator == state.annotator
    ]
    if not pairs:
        return None
    same = sum(first.class_index == again.class_index for first, again in pairs)
    gap = float(
        np.mean([abs(a.probability - state.classes.probability_of(b, a.class_index)) for a, b in pairs])
    )
    same_what, moved = "class", "probability for the first class"
    if state.classes.takes_several:
        same_what, moved = "tags", "probability for the tag that changed most"
        gap = float(np.mean([np.nanmax(np.abs(a.distribution - b.distribution)) for a, b in pairs]))
    text = (
        f"Shown an item again unannounced, you gave the same {same_what} {same} of {len(pairs)} times. "
        f"Your {moved} moved by {100 * gap:.0f} points on average."
    )
    if len(pairs) < _FEW_REPEATS:
        text += " With so few repeats the figures are rough."
    return Consistency(len(pairs), same / len(pairs), gap, text)
