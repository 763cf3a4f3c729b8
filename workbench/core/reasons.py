"""Why an item came to be labeled. The values are stored in project files."""

from enum import StrEnum


class Reason(StrEnum):
    START = "start"
    EXPLORE = "explore"
    CHECK = "check"
    UNCERTAIN = "uncertain"
    FLOOR = "floor"
    INFLUENTIAL = "influential"
    MANUAL = "manual"
    IMPORTED = "imported"
    CONFIRMED = "confirmed"
    DOUBTED = "doubted"
    RARE = "rare"
    FAR_OFF = "far off"
    AUDIT = "audit"
    SAMPLE = "sample"
    LIKELY = "likely"
    OVERLAP = "overlap"
    RULED = "ruled"
    ALONG = "along"
    GROUP = "group"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


DRAWN = frozenset({Reason.AUDIT, Reason.SAMPLE})  # by a goal, at random and with a known chance
PICKED = frozenset({Reason.DOUBTED, Reason.RARE, Reason.FAR_OFF})  # by a goal, which needs a blind answer
BY_COIN = frozenset({Reason.UNCERTAIN, Reason.FLOOR})  # by FSAL

_EXPLANATIONS = {
    Reason.START: "It is typical of a group of similar items, which gives the model a broad start.",
    Reason.EXPLORE: "It is unlike anything labeled so far, and a class still has no example.",
    Reason.CHECK: "It was drawn at random, to measure the accuracy fairly.",
    Reason.UNCERTAIN: "The model cannot decide between classes here.",
    Reason.FLOOR: "It is a spot check, in case the model is wrong where it feels sure.",
    Reason.INFLUENTIAL: "Your answer is among those expected to change the model the most.",
    Reason.OVERLAP: "A colleague answers it too, so that your agreement can be measured.",
    Reason.RULED: "Its label is a ruling.",
    Reason.ALONG: "It was chosen for another question.",
    Reason.GROUP: "It was answered with another item of its group.",
    Reason.MANUAL: "You picked it yourself.",
    Reason.IMPORTED: "Its label was imported.",
    Reason.CONFIRMED: "It was confirmed together with others, with the suggestion showing.",
    Reason.DOUBTED: "It is among the likeliest to end up in the wrong class without your answer.",
    Reason.RARE: "It may belong to a rare class, and would be missed without your answer.",
    Reason.FAR_OFF: "Its predicted probabilities are among the likeliest to be far from yours.",
    Reason.AUDIT: "It was drawn at random, for the audit that backs your result.",
    Reason.SAMPLE: "It was drawn at random, to count the classes fairly.",
    Reason.LIKELY: "It is among the likeliest to be what you are looking for.",
}
