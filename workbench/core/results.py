"""What the public interface returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Accuracy:
    """Agreement with the person labeling, estimated from `checks` random checks, with a 90% interval."""

    estimate: float
    low: float
    high: float
    checks: int


@dataclass(frozen=True)
class Advice:
    """Whether more labels still help. `state` is "early", "improving" or "settled"."""

    state: str
    text: str
