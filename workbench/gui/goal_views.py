"""All that the window knows about particular goals: their words, options, plots and exports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from workbench.goals.base import Goal
from workbench.goals.count import Count
from workbench.goals.find import Find
from workbench.goals.finish import Finish
from workbench.goals.model import TrainModel
from workbench.goals.probabilities import Probabilities
from workbench.gui.common.wording import abridged

DEFAULT_GOAL: Goal = Finish()
CLASS_OPTION, WORDS_OPTION, SUBSETS_OPTION = "class_name", "words", "by"  # these have editors of their own
UNIT_OPTION = "unit"  # as does this, for tags and groups
_SUBSET_MARGIN = 0.1


@dataclass(frozen=True)
class Percent:
    """An option that is a share, and is edited in percent."""

    name: str
    least: float
    most: float
    step: float = 1
    suffix: str = "%"


@dataclass(frozen=True, kw_only=True)
class GoalView:
    purpose: str
    options_line: str  # each {option} in it becomes its editor
    percents: dict[str, Percent] = field(default_factory=dict)
    title: str = ""  # where it says more than the goal's own; it may name options too
    plot: Literal["shares", "finds", "gap"] | None = None
    export_title: str = ""
    export: dict[str, Any] = field(default_factory=dict)  # for an `ExportPlan`, which is slow to import
    error_option: str = ""  # the share of all items that may be wrong, which the accuracy plot marks
    on_accuracy: str = ""
    on_pages: str = ""
    on_pages_once_reached: str = ""
    on_splitting: str = ""
    on_shares_of_work: str = ""
    on_counts: str = f"The goal “{Count.title}” narrows the intervals fastest."


_CONFIDENCE = Percent("Confidence", 50, 99.99)
_AUDIT_WAITS = (
    "Your goal ends with a random audit of everyone's items. One person does that audit, "
    "after the answers have been merged."
)
VIEWS = {
    Finish.name: GoalView(
        purpose="A class for every item, with a limit on how many are wrong.",
        options_line="Stop when at most {error} of the labels are wrong, with {confidence} confidence",
        percents={"error": Percent("The most that may be wrong", 0, 50), "confidence": _CONFIDENCE},
        export_title="Export all labels…",
        export={"whole_pool": True, "final_first": True},
        error_option="error",
        on_accuracy="Your goal needs it to reach the dotted line.",
        on_pages="A random audit checks what you confirm here.",
        on_pages_once_reached="Your goal is reached. Changing a class here may reopen the audit.",
        on_splitting=_AUDIT_WAITS,
    ),
    Probabilities.name: GoalView(
        purpose="Probabilities for every item, with a limit on how far they are from yours.",
        options_line="Stop when they are on average within {gap} of your own, with {confidence} confidence",
        percents={
            "gap": Percent("The greatest mean distance", 0.1, 50, suffix=" points"),
            "confidence": _CONFIDENCE,
        },
        plot="gap",
        export_title="Export all probabilities…",
        export={"whole_pool": True, "final_first": True},
        on_accuracy="Your goal needs no particular accuracy.",
        on_pages="Pages give many items one probability. Your goal needs single answers.",
        on_splitting=_AUDIT_WAITS,
    ),
    Count.name: GoalView(
        purpose="Each class's share of the items, with a margin of error.",
        options_line="Estimate each class's share of {by} to within ± {margin} with 95% confidence",
        percents={"margin": Percent("Margin of error", 0.1, 50, 0.5)},
        plot="shares",
        export_title="Export the counts…",
        export={"format": "counts"},
        on_accuracy="A poor model makes a count slower, but not wrong.",
        on_pages="Pages only teach the model. The count uses the answers that you give one by one.",
        on_splitting="To count the classes, everyone draws from all items, and merging adds up their draws.",
        on_shares_of_work="A count draws from all items, so nobody has to finish their share.",
        on_counts="",
    ),
    Find.name: GoalView(
        purpose="Read the likeliest items first, and know when to stop.",
        options_line="Find at least {recall} of {class_name} with {confidence} confidence",
        percents={"recall": Percent("The least share to find", 50, 100), "confidence": _CONFIDENCE},
        title="Find every “{class_name}”",
        plot="finds",
        export_title="Export the labels…",
        on_pages="Pages only teach the model. An item counts as found once you have read it on its own.",
        on_splitting="For double screening, name two people and give 100% of the items to both. Each then "
        "reads the likeliest first, and is told when to stop. Otherwise one person does the closing audit, "
        "after a merge.",
    ),
    TrainModel.name: GoalView(
        purpose="A model that labels new data, from as few answers as can be.",
        options_line="You stop when the accuracy is good enough for you.",
        export={"whole_pool": True},
    ),
}


def view_of(goal: Goal) -> GoalView:
    return VIEWS[goal.name]


def aimed_at(goal: Goal, columns: list[str], counts_groups: bool) -> Goal:
    """A count whose margin is for each subset. A count that is under way keeps its margin."""
    margin = goal.margin if isinstance(goal, Count) else _SUBSET_MARGIN
    return Count(margin=margin, by=columns, unit="groups" if counts_groups else "items")


def title_of(goal: Goal) -> str:
    options = {name: abridged(str(value), 24) for name, value in asdict(goal).items()}
    return view_of(goal).title.format_map(options) or goal.title
