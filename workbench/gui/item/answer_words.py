"""Answers, guesses and questions in a few words."""

import numpy as np

from workbench.analysis.labels import tied_classes
from workbench.core.arrays import Floats
from workbench.gui.common.wording import abridged
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.classes import ClassList
from workbench.log.label_log import ItemState
from workbench.project.state import ProjectState
from workbench.storage.records import Event, Kind

_SET_ASIDE = {Kind.SKIP: "Skipped", Kind.UNUSABLE: "Unusable"}


def answer_words(classes: ClassList, event: Event, longest: int = 60) -> str:
    """Such as "gull, 80%" or "joy 90%, pride 65%". Empty for a note."""
    if (answer := classes.given(event)) is None:
        return _SET_ASIDE.get(event.kind, "")
    if classes.takes_several and event.others:
        tags = ((classes.index_of.get(number), chance) for number, chance in event.others)
        return ", ".join(
            f"{abridged(classes.titles[at], longest)} {p:.0%}" for at, p in tags if at is not None
        )
    return f"{abridged(classes.title(answer), longest)}, {event.probability:.0%}"


def consensus_words(state: ProjectState, item_state: ItemState) -> str:
    """A label that is not simply this person's own, in words. Otherwise empty."""
    soft_label, people = item_state.soft_label, list(item_state.answers)
    if soft_label and item_state.ruling:
        ruled = f"{state.classes.title(soft_label.class_index)} {soft_label.probability:.0%}"
        return f"Ruled: {ruled}, by {item_state.ruling.annotator}"
    if tied := tied_classes(state, item_state):
        return f"Tie: {', '.join(tied)}"
    if soft_label is None or people == [state.annotator]:
        return ""
    whose = people[0] if len(people) == 1 else f"Consensus of {len(people)}"
    return f"{whose}: {state.classes.title(soft_label.class_index)} {soft_label.probability:.0%}"


def guess_words(classes: ClassList, probabilities: Floats, longest: int) -> str:
    if not classes.takes_several:
        return f"{abridged(classes.names[probabilities.argmax()], longest)}, {probabilities.max():.0%}"
    likeliest = np.argsort(-probabilities)[: max(np.count_nonzero(probabilities >= GIVEN_FROM), 2)]
    return ", ".join(f"{abridged(classes.names[at], longest)} {probabilities[at]:.0%}" for at in likeliest)


def titled(title: str, state: ProjectState) -> str:
    """For a dialog that is about one of several questions."""
    return title + f" for “{abridged(state.question.name, 40)}”" * (len(state.questions) > 1)
