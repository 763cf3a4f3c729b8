"""The search by which Label everything keeps from giving up a rare class.

A limit on the whole pool's errors can be met with a small class all wrong. So the items that come nearest to
such a class without being put in it are asked about, until few of them turn out to belong to it. They are
ranked as Find ranks them, since the model's probabilities say little so far from its boundary.
"""

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.core.reasons import Reason
from workbench.learning.ranker import Examples, Nearness, Ranker
from workbench.log.tally import NO_CLASS, Replies
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

_RARE = 0.08  # of the pool, and under half of an even share
_WINDOW = 1 / 3  # the latest part of the search, by which it is judged
_LEAST_WINDOW = 15, 40  # a sixth of the answers so far, within these: a hard pool needs a longer look
_LAST_FINDS = 0.04  # of the class. With so few finds in the window, about a tenth of it is still being missed
_RICH = 0.06  # finds for each answer, at which the search goes on in any case
_WORTHWHILE = 4000  # answers; a search that would need more to find the whole class makes no dent in it
_MOST_SEARCHED = 20  # classes; among thousands, nearly all are rare
_PRESUMED = 200  # open items that are taken not to be of the class, so that the ranking knows the bulk


def rare_class_picks(
    state: ProjectState, model: PoolModel, rows: Ints, guesses: Ints, frozen: Ints, stands_for: float
) -> Ints:
    """Places among the unlabeled `rows`, each of which `stands_for` so many, in the order of asking.

    `guesses` are the model's classes for them, and `frozen` those that they would end in.
    """
    given, count = state.tally().training_set.classes, len(state.classes)  # of a group, not all are taught
    known, holds = model.outcomes.sizes(given[~state.classes.are_parents(given)], count), state.classes.holds
    sizes = known + stands_for * model.outcomes.sizes(guesses, count)
    rankings, least = [], int(np.clip(len(state.log.queries) // 6, *_LEAST_WINDOW))
    rare = np.flatnonzero((known > 0) & (sizes < min(_RARE, 0.5 / count) * state.size))
    for index in np.sort(rare[np.argsort(-sizes[rare], kind="stable")[:_MOST_SEARCHED]]).tolist():
        if wanted := _picks_left(_finds(state, index), sizes[index], least):
            others = np.flatnonzero(~holds(frozen, index))
            # The model has learned since the freeze.
            wanted += int(np.count_nonzero(holds(guesses[others], index)))
            scores = _scores(state, model, index, rows[others], rows[~holds(guesses, index)])
            rankings.append(others[np.argsort(-scores, kind="stable")[:wanted]].tolist())
    in_turn = sorted((turn, place) for ranking in rankings for turn, place in enumerate(ranking))
    return np.array(list(dict.fromkeys(place for _, place in in_turn)), np.int64)


def searched_rows(state: ProjectState, replies: Replies) -> Ints:
    """Of those `replies` that this search asked for."""
    return replies.rows[[state.log.events[place].reason == Reason.RARE for place in replies.places.tolist()]]


def _finds(state: ProjectState, index: int) -> Bools:
    """For each of the search's answers since the class had its first example, whether it was of the class."""
    replies, labels = state.tally().replies, state.tally().labels
    since = replies.after(int(replies.places[np.argmax(state.classes.holds(replies.classes, index))]))
    rows = searched_rows(state, since)
    return state.classes.holds(looked_up(rows, labels.rows, labels.classes, NO_CLASS), index)


def _picks_left(finds: Bools, size: float, least: int) -> int:
    """Until the search ends, if it finds no more of the class's `size` items."""
    done = len(finds)
    totals = done + np.arange(max(done, least) + 1)
    windows = np.maximum((_WINDOW * totals).astype(int), least)
    found = np.r_[0, np.cumsum(finds)]
    recent = found[-1] - found[(totals - windows).clip(0, done)]
    few = np.maximum(np.minimum(_LAST_FINDS * size, _RICH * windows), windows * size / _WORTHWHILE)
    return int(np.argmax((totals >= windows) & (recent <= few)))


def _scores(state: ProjectState, model: PoolModel, index: int, rows: Ints, unlikely: Ints) -> Floats:
    features, random = model.features, np.random.default_rng([state.seed, len(model.training_set)])
    presumed = random.permutation(unlikely)[:_PRESUMED]
    members = np.r_[np.zeros(len(presumed), bool), state.classes.holds(model.training_set.classes, index)]
    examples = Examples(np.r_[presumed, model.taught_rows], members, np.ones(len(members)))
    return Ranker.fit([Nearness(features.matrix, features.rows, len(state.pool))], examples).scores(rows)
