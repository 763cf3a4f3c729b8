"""Planning for Find: the likeliest items of the sought class, by words, suggestions and labels."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.analysis.columns import rows_holding, searchable
from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.features.registry import IMAGE
from workbench.goals.base import ModelSource, Plan
from workbench.goals.pending import Pending
from workbench.items.pool import Pool
from workbench.learning.choice import lowest
from workbench.learning.suggestions import Suggestions
from workbench.project.state import ProjectState

if TYPE_CHECKING:
    from workbench.data.features.pipeline import Features
    from workbench.learning.ranker import Ranker, Similarity

_MOST_TERMS, _MOST_SEEN = 40, 30
_MARKS = "\"'“”‘’«».:!?()*"
_SHORTLIST = 5000
_REFIT_AFTER = 0.01  # more reading without a find
_RESCAN_AFTER, _RESCAN_WITHIN = 0.25, 200  # more reading, as a share and in items
_LEADS = 5  # of the suggested items are tried for a first find, after which the strategy explores
_HINT_WEIGHT = 3.0  # standard deviations, shared out over the finds


def terms_of(words: str) -> list[str]:
    """Each word, and each phrase between commas."""
    phrases = [[w.strip(_MARKS) for w in part.split()] for part in re.split(r"[,;\n]", searchable(words))]
    terms = dict.fromkeys(filter(None, (term for each in phrases for term in (*each, " ".join(each)))))
    return list(terms)[:_MOST_TERMS]


@dataclass(frozen=True, eq=False)
class Hints:
    rows: Ints  # those that hold any of the words, the best match first
    shares: Floats | None = None  # for each row of the pool, how good its match is, from 0 to 1
    notice: str = ""

    @classmethod
    def of(cls, pool: Pool, words: str, progress: Progress) -> "Hints":
        """A rare word counts for more, and so does a whole phrase between commas."""
        if not (terms := terms_of(words)):
            return cls(np.empty(0, np.int64))
        scores, absent = np.zeros(len(pool), np.float32), []
        for term in terms:
            holds = rows_holding(pool, term, progress)
            if holds.any():
                scores[holds] += np.log(len(pool) / holds.sum())
            elif " " not in term:
                absent.append(f"“{term}”")
        rows = np.random.default_rng(0).permutation(np.flatnonzero(scores))
        notice = f"No item contains {' or '.join(absent)}." if absent else ""
        return cls(rows[np.argsort(-scores[rows], kind="stable")], scores / (scores.max() or 1), notice)

    @classmethod
    def seen(cls, features: "Features", size: int, words: str, progress: Progress) -> "Hints":
        """By what the images show. Only the best few are listed, since the words may fit none."""
        from workbench.data.features.meaning import image_matches

        matches, shares = image_matches(features, words, progress), np.zeros(size, np.float32)
        usual = np.median(matches[matches > -1])
        shares[features.rows] = ((matches - usual) / (matches.max() - usual or 1)).clip(0)
        return cls(features.rows[np.argsort(-matches, kind="stable")[:_MOST_SEEN]], shares)

    def matches(self, rows: Ints) -> Floats:
        return np.zeros(len(rows)) if self.shares is None else self.shares[rows]


@dataclass(frozen=True, eq=False, kw_only=True)
class FindPlan(Plan):
    hints: Hints
    hinted_from: "Features | None" = None
    features: "Features | None" = None
    views: "tuple[Similarity, ...]" = ()  # the words', if there is text, and then the features'
    suggestions: tuple[Suggestions, ...] = ()
    priors: tuple[Floats, ...] = ()  # their log odds of the sought class
    ranker: "Ranker | None" = None
    finds: frozenset[int] = frozenset()  # that the ranker knows
    fitted_at: int = 0  # items read
    scanned_at: int = 0  # when the whole pool was last scored; since then only `ranked` has been


def rank(
    state: ProjectState,
    sought: int,
    words: str,
    is_drawing: bool,
    model: ModelSource,
    previous: FindPlan | None,
    progress: Progress,
) -> FindPlan:
    """Every label teaches the ranker, and every row without evidence is ranked.

    With no find, no suggestion and no item with the words, nothing is ranked, and the strategy explores.
    """
    plan = _hinted(state.pool, words, model, previous, progress)
    labels = state.labels(sought, in_any_batch=True)
    pending = Pending.of(state, sought)
    classes = state.classes
    labels = labels[(labels.classes >= 0) & ~np.isin(labels.classes, classes.above(sought))]
    found = labels.rows[classes.holds(labels.classes, sought)]
    read, finds = state.size - pending.count, frozenset(found.tolist())
    if plan.suggestions != (suggestions := state.suggested()):
        priors = tuple(each.odds_of(classes.leaves(sought)) for each in suggestions)
        plan = replace(plan, suggestions=suggestions, priors=priors, ranker=None)
    if not finds:
        leads = plan.hints.rows
        if plan.priors:
            everything, odds = np.arange(len(state.pool)), np.sum(plan.priors, axis=0)
            best = lowest(-odds - _HINT_WEIGHT * plan.hints.matches(everything), _LEADS)
            leads = np.r_[best, leads[~np.isin(leads, best)]]
        return replace(plan, ranked=pending.untried(leads)[:_SHORTLIST], ranker=None, finds=finds)
    features = plan.features if plan.features and plan.features.complete else model().features
    if features is not plan.features:
        plan = replace(
            plan, features=features, views=_views(state.pool, features, plan, progress), ranker=None
        )
    is_fresh = is_drawing or 0 <= read - plan.fitted_at < max(1, int(_REFIT_AFTER * read))
    if plan.ranker and plan.finds == finds and is_fresh:
        return plan

    from workbench.learning.ranker import Examples, Ranker

    taught, replies = labels[~labels.are_duplicates], state.tally(sought).replies
    # A fit extends the last.
    taught = taught[np.argsort(looked_up(taught.rows, replies.rows, replies.places, 0))]
    examples = Examples(taught.rows, classes.holds(taught.classes, sought), taught.probabilities.clip(0.1))
    ranker = Ranker.fit(plan.views, examples, plan.ranker, plan.priors)
    rows, scanned_at = _candidates(pending.mask, plan, features, read)
    if len(rows):
        scores = ranker.scores(rows, progress) + _HINT_WEIGHT / len(finds) * plan.hints.matches(rows)
        scores[np.isin(rows, found)] = np.inf
        top = np.argpartition(-scores, min(_SHORTLIST, len(rows) - 1))[:_SHORTLIST]
        rows = rows[top[np.argsort(-scores[top], kind="stable")]]
    return replace(plan, ranked=rows, ranker=ranker, finds=finds, fitted_at=read, scanned_at=scanned_at)


def _hinted(
    pool: Pool, words: str, model: ModelSource, previous: FindPlan | None, progress: Progress
) -> FindPlan:
    """Words are looked for in the texts and names, unless they can be compared with images."""
    if not words or pool.worded != (IMAGE,) or pool.datasets[0].has_text:
        return previous or FindPlan(hints=Hints.of(pool, words, progress))
    seen = previous.hinted_from if previous else None
    features = seen if seen and seen.complete else model().features
    if previous and features is seen:
        return previous
    try:
        hints = Hints.seen(features, len(pool), words, progress)
    except WorkbenchError as error:  # the model may have been removed; the search can do without
        hints = replace(Hints.of(pool, words, progress), notice=str(error))
    return replace(previous or FindPlan(hints=hints), hints=hints, hinted_from=features)


def _views(pool: Pool, features: "Features", plan: FindPlan, progress: Progress) -> "tuple[Similarity, ...]":
    from workbench.data.features.word_pairs import word_pairs
    from workbench.learning.ranker import Meaning, Nearness, WordSimilarity

    has_text = pool.datasets[0].has_text
    kind = Meaning if has_text and features.embedded and IMAGE not in features.raw else Nearness
    nearness = kind(features.without_letters, features.rows, len(pool))
    if not has_text:
        return (nearness,)
    return plan.views[0] if plan.views else WordSimilarity(*word_pairs(pool.datasets, progress)), nearness


def _candidates(unread: Bools, plan: FindPlan, features: "Features", read: int) -> tuple[Ints, int]:
    is_recent = 0 <= read - plan.scanned_at < min(_RESCAN_AFTER * read, _RESCAN_WITHIN)
    if plan.ranker and is_recent and len(unread) > 2 * _SHORTLIST:
        rows = plan.ranked[unread[plan.ranked]]
        if len(rows) > _SHORTLIST / 2:
            return rows, plan.scanned_at
    has_words = len(plan.views) > 1  # which do not wait for an item's features
    return np.flatnonzero(unread) if has_words else features.rows[unread[features.rows]], read
