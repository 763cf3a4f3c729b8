"""The classes' shares with 95% intervals, from the sums that the draws estimate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.results import Share
from workbench.inference.sums import UNRESOLVED_COLUMN, UNUSABLE_COLUMN, Sample, Sums, weighted_sums


def shares_from(sample: Sample, jointly: bool = False) -> list[Share]:
    """Of the usable items of all its units. Items without an answer may be of any class.

    Each interval holds on its own or, `jointly`, all hold together.
    """
    sums, today = weighted_sums(sample), sample.known.sum(axis=0)
    known, unknown, count = today[:UNUSABLE_COLUMN], today[UNRESOLVED_COLUMN], len(today) - 2
    tests = count - sample.of_tags if jointly and count > 2 else 1  # two shares are one number
    counts = (_tag_counts if sample.of_tags else _counts)(today, sums.estimates)
    usable = float(sample.answered(np.r_[counts, 0]))
    at_most = max(float(sample.answered(today)) + unknown, 1)
    shares = counts[:-1] / max(usable, 1e-9)
    least, most = known / at_most, (known + unknown) / at_most
    ends: list[tuple[float, float] | None] = [None] * count
    low, high = least, most
    if len(sample.weights) and unknown and usable:
        named: Floats = np.zeros(count)
        unusable = 0.0
        if sample.filled[:, UNUSABLE_COLUMN].any() or sample.errors[:, UNUSABLE_COLUMN].any():
            of_counts = _ends(sums, named, 0.0, known, known + unknown, tests)
            ends = list(zip(*(end.tolist() for end in of_counts), strict=True))
            named, unusable = shares, counts[-1]  # the ratio, to first order
        of_ratios = _ends(sums, named, unusable * shares, least * usable, most * usable, tests)
        low, high = (end / usable for end in of_ratios)
    shares = shares.clip(least, most)
    table = np.clip([shares, np.minimum(low, shares), np.maximum(high, shares)], 0, 1).tolist()
    found = [Share(s, lo, hi, round(usable), end) for s, lo, hi, end in zip(*table, ends, strict=True)]
    return found[: count - sample.of_tags]


def rolled_up(shares: list[Share], sample: Sample, branches: Sequence[Ints]) -> list[Share]:
    """The last `shares` are of the answers that stop at each parent. They become those of whole `branches`.

    A parent's interval is worked out afresh, since a mix-up among its classes is no error about it.
    """
    own, above = np.array([share.estimate for share in shares]), np.zeros(len(shares))
    totals = list(shares)
    for parent, members in enumerate(branches, len(shares) - len(branches)):
        whole, total = shares_from(sample.of_classes(members))[0], min(float(own[members].sum()), 1.0)
        low, high = (total, total) if whole.low == whole.high else (whole.low, whole.high)
        totals[parent] = replace(
            whole, estimate=total, low=min(low, total), high=max(high, total), stops_here=float(own[parent])
        )
        above[members[members != parent]] += own[parent] * sample.known[:, parent].any()
    return [replace(s, stops_above=a) if a else s for s, a in zip(totals, above.tolist(), strict=True)]


def _counts(today: Floats, estimates: Floats) -> Floats:
    """(k + 1,) The estimates, made to agree with the known counts and to add up."""
    known, unknown, mean = today[:UNRESOLVED_COLUMN], today[UNRESOLVED_COLUMN], estimates[:UNRESOLVED_COLUMN]
    further = np.maximum(mean - known, 0)
    alike = np.maximum(mean, known) + np.r_[np.full(len(known) - 1, 1e-6), 0]
    further += max(unknown - further.sum(), 0) * alike / alike.sum()
    return known + unknown * further / max(further.sum(), 1e-9)


def _tag_counts(today: Floats, estimates: Floats) -> Floats:
    """As `_counts`, with each tag as a question of two classes."""
    both = np.array([today, estimates])
    answered, rest = both[:, UNUSABLE_COLUMN - 1], both[:, UNUSABLE_COLUMN:]
    tags = [_counts(*np.c_[own, answered - own, rest])[0] for own in both.T[: UNUSABLE_COLUMN - 1]]
    return np.r_[tags, _counts(*np.c_[answered, rest])]


def _ends(
    sums: Sums, of_unusable: Floats, less: Floats | float, least: Floats, most: Floats, tests: int
) -> tuple[Floats, Floats]:
    """The low ends have none of the items without an answer, and the high ends all of them."""

    def mixed(values: Floats, of_unresolved: int) -> Floats:
        unusable, unresolved = values[..., UNUSABLE_COLUMN, None], values[..., UNRESOLVED_COLUMN, None]
        return values[..., :UNUSABLE_COLUMN] + of_unusable * unusable + of_unresolved * unresolved

    reaches = np.abs(sums.reaches).max(axis=1, keepdims=True)
    without, with_all = (Sums(mixed(sums.estimates, n), mixed(sums.steps, n), reaches) for n in (0, 1))
    low = without.ends(tests)[0] - np.maximum(without.estimates, most + less) + most
    high = with_all.ends(tests)[1] - np.minimum(with_all.estimates, least + less) + least
    return low.clip(least, most), high.clip(least, most)


def within_counts(shares: list[Share], least: Ints, most: Ints, add_up: bool = True) -> list[Share]:
    """Made to agree with bounds on each class's count that hold with at least 95% confidence.

    An estimate that lies outside its bounds has been unlucky, so the bounds take the place of its interval.
    """
    items = shares[0].items
    floor, ceiling = least / max(items, 1), np.minimum(most / max(items, 1), 1)
    estimates, low, high = np.array([(each.estimate, each.low, each.high) for each in shares]).T
    fitted = estimates.clip(floor, ceiling)
    fits, lacking = fitted == estimates, add_up * (1 - fitted.sum())
    room = ceiling - fitted if lacking > 0 else fitted - floor
    fitted = (fitted + lacking * room / max(room.sum(), 1e-12)).clip(floor, ceiling)
    low = np.where(fits, np.maximum(low, floor), floor).clip(max=fitted)
    high = np.where(fits, np.minimum(high, ceiling), ceiling).clip(min=fitted)
    return [Share(share, lo, hi, items) for share, lo, hi in np.c_[fitted, low, high].tolist()]
