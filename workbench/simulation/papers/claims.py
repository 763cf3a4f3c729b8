"""A paper's claims, and how the evidence decides them."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.simulation.statistics import Curves, Estimate

HELD, NOT_HELD, NOT_TESTABLE, NOT_RUN = "Held", "Not held", "Not testable", "Not run"
NOT_JUDGED = "Not judged"
RULE = (
    "A claim is held when the 95% interval supports it in every case that the paper names. "
    "Not held covers both an interval on the wrong side and one that leaves the matter open."
)
TITLES = {
    "breastcancer_wpbc": "Breast cancer",
    "housing": "Housing",
    "wine_red": "Red wine",
    "wine_white": "White wine",
    "imdb_reviews_5000": "Reviews",
    "steel_plates_faults": "Steel Plates",
    "vehicle": "Vehicle",
    "face_sentiment": "Face Sentiment",
}


@dataclass(frozen=True)
class Claim:
    text: str
    verdict: str
    evidence: str


def judged(text: str, cases: Mapping[str, tuple[bool, str]]) -> Claim:
    """From whether each case supports the claim, and its figure."""
    supported = sum(holds for holds, _ in cases.values())
    verdict = NOT_RUN if not cases else HELD if supported == len(cases) else NOT_HELD
    if 0 < supported < len(cases):
        verdict += f" ({supported} of {len(cases)} cases hold)"
    return Claim(text, verdict, "\n".join(f"{case}: {figure}" for case, (_, figure) in cases.items()))


def gain(curves: Mapping[str, Curves], better: str, worse: str) -> Estimate:
    """In points of mean accuracy, over the labels that both methods reached."""
    return curves[better].minus(curves[worse]).mean().times(100)


def beats(text: str, panels: Mapping[str, Mapping[str, Curves]], better: str, *rivals: str) -> Claim:
    cases = {}
    for title, curves in panels.items():
        for rival in rivals:
            if better in curves and rival in curves:
                points = gain(curves, better, rival)
                case = f"{title}, over {rival}" if len(rivals) > 1 else title
                cases[case] = points.low > 0, f"{points:+.1f}"
    return judged(text, cases)


def accuracy_table(
    panels: Mapping[str, Mapping[str, Curves]], methods: tuple[str, ...]
) -> tuple[list[str], list[list[str]]]:
    """Mean accuracy along each curve, in per cent."""
    shown = [method for method in methods if any(method in curves for curves in panels.values())]
    rows = [
        [title, *(f"{curves[m].mean().times(100):.1f}" if m in curves else "" for m in shown)]
        for title, curves in panels.items()
    ]
    return ["", *shown], rows
