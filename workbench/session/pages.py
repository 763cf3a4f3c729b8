"""Pages: many items that the model puts in one class, to be confirmed at once."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role
from workbench.goals.base import Plan
from workbench.goals.registry import goal_of
from workbench.items.pool import Pool
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

FEWEST, MOST = 20, 60  # items on a page in the window
_LARGEST = 1000
_SAMPLE, _OFFER_SAMPLE = 3000, 500  # rows that the model is asked about, for a page and for offering pages
_SUREST = 2  # pages' worth of a class, from which the most alike are taken
_NEARLY_AS_GOOD = 0.7
_GLANCE_AT_IMAGE, _GLANCE_AT_WORDS = 0.15, 0.4  # assumed, in single answers; a correction costs a whole one
_LONG_TEXT = 300  # letters, of which a page would show too few
_WIDE_TABLE = 40  # columns
_SURE_OF_NAMES = 0.75  # names that mean nothing stay far below it


@dataclass(frozen=True, eq=False, kw_only=True)
class PageRequest:
    size: int
    asked: Collection[int] = ()  # rows that are being asked about singly
    passed: Collection[int] = ()  # rows that have had their turn
    within: Ints | None = None  # rows that the person chose
    most: int = MOST  # so many chosen rows make one page, whatever their classes
    after: int | None = None  # the class of the page before


@dataclass(frozen=True, eq=False)
class Eligible:
    """Which items a page may show, so that no check, audit, count or overlap is spoilt."""

    rows: Bools
    open_count: int  # of those that this person would be asked about, eligible or not
    audited: Ints | None = None  # while an audit runs: each row's frozen class, which a page must keep to

    @classmethod
    def of(cls, state: ProjectState, plan: Plan | None, asked: Iterable[int] = ()) -> "Eligible":
        """The open items, but for those that are `asked` about singly or are yet to be answered blind."""
        goal, rows, replies = goal_of(state), state.available(), state.tally().replies
        held = [np.fromiter(asked, np.int64), replies.rows[replies.were_drawn | replies.were_checks]]
        held.append(goal.upcoming(state, plan))
        if portion := state.portion_of(state.annotator):
            rows &= portion.rows if state.keeps_to_share else True
            held.append(portion.overlap)
        open_count = int(np.count_nonzero(rows))
        return cls(rows & state.apart_from(np.concatenate(held)), open_count, goal.page_classes(state))


@dataclass(frozen=True, eq=False)
class SuggestedPage:
    """A page: rows of the pool, each beside those like it."""

    class_index: int | None  # None for items that the person chose before there was a model
    rows: Ints


@dataclass(frozen=True, eq=False)
class _Guessed:
    """Some of the rows that a page may show, with the model's view of each."""

    rows: Ints
    classes: Ints
    chances: Floats

    @classmethod
    def of(
        cls, state: ProjectState, model: PoolModel, allowed: Bools, plan: Plan | None, most: int
    ) -> "_Guessed":
        prepared = model.features.rows
        places = np.flatnonzero(allowed if len(prepared) == len(allowed) else allowed[prepared])
        if len(places) > most:
            random = np.random.default_rng([state.seed, len(state.log.events)])
            places = random.choice(places, most, replace=False, shuffle=False)
        rows = prepared[places]
        # A sample may hold none of a rare class.
        if plan and goal_of(state).sought(state.classes) is not None:
            rows = np.r_[plan.ranked[allowed[plan.ranked]][:most], rows]
        rows = state.pool.one_of_each(rows)
        rows = rows[np.isin(rows, prepared, kind="table")]
        if not len(rows):
            return cls(rows, rows, np.empty(0))
        probabilities = model.predict(rows)[1]
        return cls(rows, model.outcomes.likeliest(probabilities), model.outcomes.confidence(probabilities))

    def __getitem__(self, which: Ints | Bools) -> "_Guessed":
        return _Guessed(self.rows[which], self.classes[which], self.chances[which])


def next_page(
    state: ProjectState,
    model: Callable[[], PoolModel | None],
    plan: Plan | None,
    request: PageRequest,
) -> SuggestedPage | None:
    size = request.size
    if isinstance(size, bool) or not isinstance(size, Integral) or not 1 <= size <= _LARGEST:
        raise WorkbenchError(f"A page's size is a whole number from 1 to {_LARGEST:,}, not {size!r}.")
    allowed = Eligible.of(state, plan, request.asked)
    rows = allowed.rows & state.pool.unlike(np.fromiter(request.passed, np.int64))
    if request.within is not None:
        rows &= np.bincount(request.within, minlength=len(rows)) > 0
    if not rows.any():
        return None
    allowed, fitted = replace(allowed, rows=rows), model()
    has_guesses = fitted is not None and fitted.has_guesses
    if request.within is not None and allowed.audited is None:
        if len(request.within) <= request.most:
            return _gather(state, fitted, allowed, request.most)
        if not has_guesses:
            return _gather(state, fitted, allowed, size)
    return fitted and _suggest(state, fitted, allowed, plan, int(size), request.after)


def _suggest(
    state: ProjectState,
    model: PoolModel,
    eligible: Eligible,
    plan: Plan | None,
    size: int,
    after: int | None,
) -> SuggestedPage | None:
    """The page with the most items that are likely to be right.

    Another class than that of the page it comes `after` is preferred, so that the model has time to learn
    from the corrections.
    """
    if not model.has_guesses:
        return None
    guessed = _Guessed.of(
        state, model, eligible.rows, plan, max(_SAMPLE, _SUREST * size * len(state.classes))
    )
    if eligible.audited is not None:
        guessed = guessed[guessed.classes == eligible.audited[guessed.rows]]
    if not len(guessed.rows):
        return None
    guessed = guessed[np.argsort(-guessed.chances, kind="stable")]
    answers, sought = np.unique(guessed.classes), goal_of(state).sought(state.classes)
    if sought is not None and (are_sought := state.classes.holds(answers, sought)).any():
        answers = answers[are_sought]
    worth = np.array([guessed.chances[guessed.classes == each][:size].sum() for each in answers])
    chosen = int(answers[(worth * np.where(answers == after, _NEARLY_AS_GOOD, 1)).argmax()])
    rows = guessed.rows[guessed.classes == chosen][: _SUREST * size]
    points = _points(model, rows)
    nearest = np.argsort(np.linalg.norm(points - points[:size].mean(axis=0), axis=1), kind="stable")[:size]
    return SuggestedPage(chosen, rows[nearest][_chained(points[nearest])])


def _gather(
    state: ProjectState, model: PoolModel | None, eligible: Eligible, size: int
) -> SuggestedPage | None:
    """All of a few items that the person chose, under the class that the model gives most of them."""
    if not len(rows := state.pool.one_of_each(np.flatnonzero(eligible.rows))[:size]):
        return None
    if model is None or not np.isin(rows, model.features.rows).all():
        return SuggestedPage(None, rows)
    rows = rows[_chained(_points(model, rows))]
    if not model.has_guesses:
        return SuggestedPage(None, rows)
    classes = model.outcomes.likeliest(model.predict(rows)[1])
    commonest = int(np.bincount(classes).argmax())
    return SuggestedPage(commonest, rows[np.argsort(classes != commonest, kind="stable")])


def _points(model: PoolModel, rows: Ints) -> Floats:
    return model.features.matrix[np.searchsorted(model.features.rows, rows)]


def _chained(points: Floats) -> Ints:
    """From the first, always on to the nearest that is left. So the odd ones out tend to come last."""
    squares = np.einsum("ij,ij->i", points, points)
    order, is_taken = [0], np.zeros(len(points), bool)
    while len(order) < len(points):
        is_taken[order[-1]] = True
        order.append(int(np.where(is_taken, np.inf, squares - 2 * points @ points[order[-1]]).argmin()))
    return np.array(order)


def pages_are_quicker(state: ProjectState, model: PoolModel, plan: Plan | None) -> bool:
    """Whether they are a quicker way to the goal than single queries."""
    taught, count, eligible = model.training_set.classes, len(state.classes), Eligible.of(state, plan)
    knows_the_classes = model.outcomes.sizes(taught, count).all() or len(taught) >= 25 + 3 * count
    is_early = len(taught) < 2 * count or not knows_the_classes
    if is_early and not model.has_head_start:
        return False
    guessed = _Guessed.of(state, model, eligible.rows, plan, _OFFER_SAMPLE)
    if len(guessed.rows) < FEWEST or (is_early and guessed.chances.mean() < _SURE_OF_NAMES):
        return False
    # Either can be too gloomy: the model is cautious at first, and it was asked about the hardest items.
    misses = np.mean(~model.held_out_hits()) if len(taught) else 1.0
    wrong = min(1 - float(guessed.chances.mean()), (misses * len(taught) + 1) / (len(taught) + 2))
    cost = _glance(state.pool, guessed.rows[:FEWEST].tolist()) + wrong
    return bool(goal_of(state).pages_pay(state, plan, cost, eligible.open_count))


def words_of(pool: Pool, row: int) -> str:
    """The item's text, or its text columns, on one line. Empty if it has none."""
    own = pool.own_text(row)
    texts = (
        [own] if own is not None else [c for column, c in pool.shown_cells(row) if column.role is Role.TEXT]
    )
    return " · ".join(filter(None, (" ".join(text[: 10 * _LONG_TEXT].split()) for text in texts)))


def _glance(pool: Pool, rows: list[int]) -> float:
    if pool.has_images:
        return _GLANCE_AT_IMAGE
    if len(pool.shown_columns) > _WIDE_TABLE:
        return 1.0
    return 1.0 if np.median([len(words_of(pool, row)) for row in rows]) > _LONG_TEXT else _GLANCE_AT_WORDS
