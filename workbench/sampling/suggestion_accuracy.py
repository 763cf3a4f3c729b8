"""How a source's suggestions compare with the person's blind answers, over all the items that have one.

The items that the source put in one class are a unit, and the draws estimate each unit's classes. The
accuracy, the recalls and the confusions are ratios of those counts.
"""

from dataclasses import replace

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.limits import LONG_LIST
from workbench.core.results import Confusion, Recall, Share, SuggestionAccuracy
from workbench.inference.shares import shares_from
from workbench.inference.sums import Sample
from workbench.project.state import ProjectState
from workbench.sampling.census import Census

FEWEST_OF_A_CLASS = 5  # answers, before its recall is told
TOO_EARLY = (
    "Too few items have been drawn at random to tell how good these suggestions are. Answer some more; the "
    'goal "Count the classes" is the quickest way.'
)
_NAMED = 6  # classes or confusions in a sentence


def suggestion_accuracy(state: ProjectState, source: str) -> SuggestionAccuracy | None:
    """None while too few items have been drawn at random."""
    suggestions, census, names = state.suggestions_of(source), Census.of(state), state.classes.titles
    count, known = len(names), census.known[census.known.classes >= 0]
    given = known.classes[suggestions.classes[known.rows] >= 0]
    answers, are_tags = state.classes.outcomes.sizes(given, count).tolist(), state.classes.takes_several
    if census.is_too_early or not len(given):
        return None
    if are_tags:
        overall = shares_from(sample := Census.of_matches(state, suggestions.classes))[0]
    else:
        sample = census.sample_by(suggestions.classes + 1, count + 1).of_units(np.arange(1, count + 1))
        overall = shares_from(_regrouped(sample, 1 - np.eye(count, dtype=int), 2))[0]
    recalls, confusions = [], []
    for index, name in enumerate(state.classes.names):
        if (answers[index] < FEWEST_OF_A_CLASS and census.unknown_count) or not answers[index]:
            recalls.append(Recall(name, answers[index]))
            continue
        if are_tags:  # the units are the items for which it was suggested, and those for which it was not
            units = (suggestions.classes >= 0) * (2 - state.classes.holds(suggestions.classes, index))
            of_tag = census.sample_by(units, 3).of_units(np.array([1, 2])).of_classes(np.array([index]))
            recall = shares_from(_regrouped(of_tag, np.array([[0, 2], [1, 2]]), 2))[0]
            recalls.append(Recall(name, answers[index], recall.estimate, recall.low, recall.high))
            continue
        guessed = np.arange(len(state.classes))
        if count > LONG_LIST:  # only the classes that it was seen to be taken for
            guessed = np.union1d(suggestions.classes[known.rows[known.classes == index]], [-1, index])[1:]
        recall, mistakes = _of_class(sample, index, guessed)
        recalls.append(Recall(name, answers[index], recall.estimate, recall.low, recall.high))
        confusions += [Confusion(name, names[at], s.estimate, s.low, s.high) for at, s in mistakes.items()]
    estimate, told = overall.estimate, [each.estimate for each in recalls if each.estimate is not None]
    if len(told) == count and not are_tags:  # so that it cannot be 100% beside a lower recall
        mean = np.dot(told, [share.estimate for share in shares_from(sample)])
        estimate = float(np.clip(mean, overall.low, overall.high))
    record = next(record for record in state.suggestions if record.source == suggestions.source)
    return SuggestionAccuracy(
        source=suggestions.source,
        estimate=estimate,
        low=overall.low,
        high=overall.high,
        items=int(np.count_nonzero(np.delete(suggestions.classes, state.out_of_scope()) >= 0)),
        of_tags=are_tags,
        answers=len(given),
        draws=len(sample.units),
        recalls=tuple(recalls),
        confusions=tuple(sorted(confusions, key=lambda each: -each.estimate)),
        in_sight=record.details.get("seen", 0),
    )


def _of_class(sample: Sample, index: int, guessed: Ints) -> tuple[Share, dict[int, Share]]:
    """Its recall, and its confusions with the `guessed` classes, which make up the rest."""
    count, own = len(sample.open), sample.of_classes(np.array([index]))

    def shares_among(apart: Ints) -> list[Share]:
        """All other suggestions share a last column, and other classes' items count as unusable."""
        width = min(len(apart) + 1, count)
        places = np.full((count, 2), [width - 1, width])
        places[apart, 0] = np.arange(len(apart))
        return shares_from(_regrouped(own, places, width))

    recall = shares_among(np.array([index]))[0]
    mistakes = dict(zip(guessed.tolist(), shares_among(guessed), strict=False))
    del mistakes[index]
    scale = (1 - recall.estimate) / (sum(share.estimate for share in mistakes.values()) or 1)
    return recall, {
        at: replace(s, estimate=min(max(scale * s.estimate, s.low), s.high)) for at, s in mistakes.items()
    }


def _regrouped(sample: Sample, columns: Ints, count: int) -> Sample:
    """`columns` gives each unit's classes their places among `count` new ones. `count` is unusable."""
    places = np.c_[columns, np.tile([count, count + 1], (len(columns), 1))]

    def moved(values: Floats, units: Ints) -> Floats:
        sums = np.zeros((len(values), count + 2))
        np.add.at(sums, (np.arange(len(values))[:, None], places[units]), values)
        return sums

    known, filled = (moved(each, np.arange(len(columns))) for each in (sample.known, sample.filled))
    return replace(sample, known=known, filled=filled, errors=moved(sample.errors, sample.units))


def with_interval(figure: SuggestionAccuracy | Recall | Confusion) -> str:
    """Such as "81.4% (78.0 to 84.9%)"."""
    if figure.estimate is None or figure.low is None or figure.high is None:
        return "too few answers"
    low, high = Share(figure.estimate, figure.low, figure.high, 0).percent_ends
    return f"{figure.estimate:.1%}" + f" ({low:.1f} to {high:.1f}%)" * (low < high)


def in_words(found: SuggestionAccuracy) -> str:
    """For a paper."""
    is_exact, told = found.low == found.high, [each for each in found.recalls if each.estimate is not None]
    sentences = [
        f"For the {found.items:,} items that had a suggestion from “{found.source}”, it agreed with the "
        f"blind answer{' in every tag' * found.of_tags} on "
        f"{'' if is_exact else 'an estimated '}{with_interval(found)}."
    ]
    if commonest := sorted(told, key=lambda each: -each.checks)[:_NAMED]:
        recalls = "; ".join(f"{with_interval(each)} for “{each.class_name}”" for each in commonest)
        sentences.append(f"Its recall{' of the commonest classes' * (len(told) > _NAMED)} was {recalls}.")
    if len(found.recalls) > 2 and found.confusions and (worst := found.confusions[0]).estimate:
        sentences.append(
            f"Its largest confusion was to take {with_interval(worst)} of “{worst.class_name}” for "
            f"“{worst.suggested}”."
        )
    if not is_exact:
        sentences.append(
            f"These figures rest on {found.answers:,} answers, of which {found.draws:,} were to items drawn "
            "at random with known probabilities. Each figure has a 95% confidence interval of its own."
        )
    if found.in_sight:
        sentences.append(
            f"Its suggestions were in sight, as a column, while the first {found.in_sight:,} items were "
            "labeled, which may flatter it."
        )
    return " ".join(sentences)


def methods_paragraph(state: ProjectState) -> str:
    """Empty without suggestions."""
    if not (sources := [each.source for each in state.suggested()]):
        return ""
    opening = (
        f"Suggestions from {' and '.join(f'“{name}”' for name in sources)} were given to the model as a "
        "prior, with weights learned from the answers. They were never taken as labels."
    )
    found = (suggestion_accuracy(state, source) for source in sources)
    return " ".join([opening, *(in_words(each) for each in found if each)])
