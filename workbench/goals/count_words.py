"""What a count says: its statement, and its paragraph for a paper."""

from collections.abc import Iterable, Sequence

import numpy as np

from workbench.analysis.subsets import Breakdown
from workbench.core.results import Share
from workbench.goals.base import Methods, points, where
from workbench.inference.shares import shares_from
from workbench.inference.sums import UNUSABLE_COLUMN
from workbench.project.state import ProjectState
from workbench.sampling.census import FEWEST_DRAWS, Census

_NAMED_CLASSES = 4  # in the statement
NAMED_ONLY = (
    "Such answers count for the parent alone. The share of a class under it is that of the items named "
    "as that class, so its true share may be higher."
)
REFERENCES = (
    "Zrnic, T. and Candès, E. J. (2024). Active statistical inference. "
    "International Conference on Machine Learning. arXiv:2403.03208.",
    "Hamilton, M., Lai, J., Zhao, W., Maji, S. and Sheldon, D. (2025). "
    "Active measurement: efficient estimation at scale. "
    "Advances in Neural Information Processing Systems 38. arXiv:2507.01372.",
)


def statement_of(
    state: ProjectState, census: Census, subsets: Breakdown | None, widest: float, closing: list[str]
) -> str:
    shares, is_exact, noun = census.shares(), not census.unknown_count, census.noun
    usable = next(iter(shares.values())).items
    if not usable:
        return f"Every item{where(state)} is marked as unusable, so there is nothing to count."
    about, unusable = "" if is_exact else "about ", census.scope_size - usable
    whole = f"the {about}{usable:,} usable {noun}s" if unusable else f"these {usable:,} {noun}s"
    if state.leader:
        whole = whole.replace("these", "the") + where(state)
    kind, verb = (
        ("tag", "have") if state.classes.takes_several else ("class", "are" if noun == "item" else "have")
    )
    if len(shares) > _NAMED_CLASSES or state.classes.has_parents:
        margin = f"a margin of error of at most {margin_words(widest_of(shares.values()))}"
        how = "exactly" if is_exact else f"with {margin}, which is half the width of its interval"
        sentences = [f"Each {kind}'s share of {whole} is known {how}."]
    elif is_exact:
        parts = [f"{s.counts[0]:,} ({_percent(s.estimate)}) {verb} {name}" for name, s in shares.items()]
        sentences = [f"Of {whole}, {listed(parts)}. Every {noun} has an answer."]
    else:
        parts = [
            "{} {} {} ({:.1f} to {:.1f}%)".format(_percent(s.estimate), verb, name, *s.percent_ends)
            for name, s in shares.items()
        ]
        sentences = [f"Of {whole}, an estimated {listed(parts)}."]
    if subsets and not is_exact:
        count = np.count_nonzero(np.bincount(subsets.codes[state.batch_rows]))
        sentences.append(
            f"In each of the {count} subsets by {subsets.title}, every share has a margin of error "
            f"of at most {margin_words(widest)}."
        )
    if not is_exact:
        sentences.append(_confidence(census))
    if unusable:
        sentences.append(f"Left out as unusable: {about}{unusable:,}.")
    return " ".join([*sentences, *closing])


def _confidence(census: Census) -> str:
    each = (
        "Each share has a 95% confidence interval of its own, for this final sample and not for every "
        "look on the way."
    )
    if (len(census.names) == 2 and not census.sample.of_tags) or census.classes.has_parents:
        return each
    joint = shares_from(census.sample, jointly=True)
    furthest = max(max(share.high - share.estimate, share.estimate - share.low) for share in joint)
    return (
        f"{each} With 95% confidence, all {len(joint)} together are within {margin_words(furthest)} of "
        "their estimates."
    )


def methods_of(
    state: ProjectState, census: Census, margin: float, subsets: Breakdown | None, closing: list[str]
) -> Methods:
    unusable, size, noun = int(census.sample.known[0, UNUSABLE_COLUMN]), census.scope_size, census.noun
    if unusable:
        closing.insert(0, f"Shares are of the usable {noun}s; {unusable:,} were marked as unusable.")
    if not census.unknown_count:
        exact = f"All {size:,} {noun}s{where(state)} were classified, so the counts are exact."
        return Methods(" ".join([exact, *closing]))
    text = (
        f"Of {size:,} {noun}s{where(state)}, {size - census.unknown_count:,} were "
        "classified one by one, or as exact duplicates."
    )
    if census.draw_count < FEWEST_DRAWS:
        return Methods(" ".join([text, f"The intervals allow for any class of each other {noun}.", *closing]))
    own = sum(len(each.drawn) for each in census.draws if each.round and each.round.details.get("personal"))
    ways = [
        f"{own:,} were drawn at random without replacement, with known probabilities that were higher "
        "where a classifier trained on the earlier labels was less sure"
    ] * bool(own)
    if others := census.draw_count - own:
        ways.append(f"{others:,} were drawn as random checks or for an audit")
    within = f" within each subset by {subsets.title}" if subsets else ""
    text += (
        f" Of the {noun}s, {listed(ways)}. Each draw gave an estimate of every class's count{within}: the "
        f"blind answers, plus the predictions for the other {noun}s, plus the drawn {noun}'s prediction "
        "error "
        f"divided by its probability (Zrnic and Candès 2024; Hamilton et al. 2025). {how_predicted(census)} "
        "These estimates were averaged, each weighted by its expected precision. The intervals are normal "
        "ones, corrected for skewness, widened for errors too rare to have been drawn, and limited to what "
        f"the answers allow. Sampling stopped once every half-width{within} was at most "
        f"{margin_words(margin)}. {_confidence(census)}"
    )
    return Methods(" ".join([text, *closing]), REFERENCES)


def how_predicted(census: Census) -> str:
    if census.uses_later_guesses:
        return (
            "Each prediction was the mean of one that was fixed before the draw and a later one, which for a "
            "drawn item came from leave-one-out cross-validation."
        )
    return "The predictions were fixed before each draw."


def widest_of(shares: Iterable[Share]) -> float:
    """The largest half-width."""
    return max(share.high - share.low for share in shares) / 2


def margin_words(share: float) -> str:
    return points(share, "percentage point")


def share_cells(share: Share) -> list[str]:
    """For a table: the share and the count, each with its interval."""
    return [
        "{:.1%} ({:.1f}% to {:.1f}%)".format(share.estimate, *share.percent_ends),
        "{:,} ({:,} to {:,})".format(*share.counts),
    ]


def _percent(share: float) -> str:
    return f"{100 * share:.{2 if 0 < min(share, 1 - share) < 0.001 else 1}f}%"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
