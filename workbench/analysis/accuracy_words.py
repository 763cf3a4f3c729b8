"""What the window and the card say about the accuracy."""

from math import nan

from workbench.core.results import Accuracy, Recall

# A single figure would mislead where so much of it is unknown, or its interval is so wide.
_MUCH_UNANSWERED, _WIDE = 0.05, 0.3


def single_figure(accuracy: Accuracy) -> float | None:
    """The estimate, or None where only the range may be shown."""
    is_known = accuracy.imputed_share < _MUCH_UNANSWERED and accuracy.high - accuracy.low <= _WIDE
    return accuracy.estimate if is_known else None


def plotted(accuracy: Accuracy) -> tuple[float, float, float]:
    """The low end, the figure and the high end. The figure is NaN where only the range may be shown."""
    figure = single_figure(accuracy)
    return accuracy.low, nan if figure is None else figure, accuracy.high


def accuracy_words(accuracy: Accuracy) -> str:
    return _in_percent(single_figure(accuracy), accuracy.low, accuracy.high)


def recall_words(accuracy: Accuracy | None, class_index: int) -> str:
    recall = accuracy.recalls[class_index] if accuracy else Recall("", 0)
    if accuracy is None or recall.low is None or recall.high is None:
        return "too few checks"
    is_known = accuracy.imputed_share < _MUCH_UNANSWERED and recall.high - recall.low <= _WIDE
    return _in_percent(recall.estimate if is_known else None, recall.low, recall.high)


def sought_recall(accuracy: Accuracy | None, class_name: str) -> tuple[str, str]:
    """In a few words and in full. A model that never names a rare class is still nearly always right."""
    names = [recall.class_name for recall in accuracy.recalls] if accuracy else []
    if accuracy is None or class_name not in names:
        return (
            "",
            f"How much of “{class_name}” the model recognises cannot be told before some random checks.",
        )
    index = names.index(class_name)
    recall = accuracy.recalls[index]
    among = f"{recall.checks:,} of the {accuracy.checks:,} random checks"
    if recall.estimate is None:
        few = f"only {among}" if recall.checks else f"none of the {accuracy.checks:,} random checks"
        return "cannot be told yet", (
            f"How much of “{class_name}” the model recognises cannot be told yet, since {few} had that class."
        )
    words = recall_words(accuracy, index)
    return f"{words} of “{class_name}”", f"The model recognises {words} of “{class_name}”, judged by {among}."


def caveats(accuracy: Accuracy) -> list[str]:
    """What became of the checks, if anything did. The weightiest sentence comes first."""
    missing = {
        "skipped": accuracy.skipped,
        "marked unusable": accuracy.unusable,
        "answered with the guess possibly visible": accuracy.guess_visible,
        "answered only with a parent": accuracy.broad,
    }
    revised = {"cleared": accuracy.cleared, "corrected": accuracy.corrected}
    sentences = []
    if accuracy.imputed_share >= 0.005:
        sentences.append(
            f"About {accuracy.imputed_share:.0%} of the items are like those that got no blind answer, "
            "and the model may be wrong on all of them or on none."
        )
    if any(missing.values()):
        sentences.append(f"Further checks with no blind answer: {_counts(missing)}.")
    if any(revised.values()):
        sentences.append(f"Checks changed later count as first answered: {_counts(revised)}.")
    return sentences


def weighting(accuracy: Accuracy) -> list[str]:
    """Why the figures may differ from a table of the checks."""
    if not accuracy.drawn_by_goal:
        return []
    return [
        f"Of the checks, {accuracy.drawn_by_goal:,} came from the goal's random draws. In the estimate and "
        "the recalls, any that were likelier to be drawn count for less."
    ]


def _in_percent(figure: float | None, low: float, high: float) -> str:
    return (
        f"{low:.0%} to {high:.0%}" if figure is None else f"{figure:.0%} ({100 * low:.0f}–{100 * high:.0f})"
    )


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
