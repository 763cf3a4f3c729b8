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

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Reason.START: "It stands for a group of similar items, which gives the model a broad start.",
    Reason.EXPLORE: "It is unlike anything labeled so far, and a class still has no example.",
    Reason.CHECK: "It was drawn at random, to measure the accuracy fairly.",
    Reason.UNCERTAIN: "The model is torn here.",
    Reason.FLOOR: "It is a spot check, in case the model is wrong where it feels sure.",
    Reason.INFLUENTIAL: "Your answer is expected to change the model the most.",
    Reason.MANUAL: "You picked it yourself.",
    Reason.IMPORTED: "Its label was imported.",
}
