"""Whether a round's draws prove that few hits, wrong classes or missed items, are left."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.inference.betting import audit_wealth, error_bets, hits_left
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.sampling.draws import Draws, replay
from workbench.sampling.rounds import Round


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit:
    """Of a round with equal weights. The masks have an entry for each row that has left its population."""

    draws: Draws
    hits: Bools
    doubtful: Bools  # a hit by one of its answers only
    unresolved: Bools  # without evidence today: skipped, undone, disputed or not answered blind
    allowed: int  # hits among the rows that are unseen or unresolved
    gaps: Floats  # the bet on each draw
    risk: float
    changed_at: int  # the place in the log of the latest change to an answer that it rests on

    @cached_property
    def wealth(self) -> Floats:
        """The logarithm, after each draw."""
        draws = self.draws
        masks = self.hits, self.doubtful, self.unresolved
        return audit_wealth(draws.size, draws.drawn, draws.left_before, *masks, self.allowed, self.gaps)

    @property
    def threshold(self) -> float:
        return float(-np.log(self.risk))

    @property
    def unresolved_rows(self) -> Ints:
        return self.draws.rows[self.unresolved]

    @cached_property
    def is_proved(self) -> bool:
        """After a change to an audited answer, only a later draw can make the statement again."""
        draws = self.draws
        if draws.unseen_count + int(self.unresolved.sum()) <= self.allowed:
            return True
        return bool((self.wealth[draws.places[draws.drawn] > self.changed_at] >= self.threshold).any())

    def hangs_on(self, rows: Ints, outside: int = 0) -> bool:
        """Whether it would be proved if these rows, and so many `outside` the population, were no hits."""
        unresolved = self.unresolved & ~np.isin(self.draws.rows, rows)
        return replace(self, unresolved=unresolved, allowed=self.allowed + outside).is_proved


def freeze_classes(
    state: ProjectState,
    goal: str,
    drawable: Bools,
    guesses: Ints,
    sureness: Floats,
    details: Mapping[str, float],
) -> Round:
    """`guesses` holds the model's class for each row, or NO_CLASS. A label takes its place."""
    labels = state.labels()
    kind = np.min_scalar_type(len(state.classes.entries))
    none = np.iinfo(kind).max  # in place of a class
    classes = np.where(guesses == NO_CLASS, none, guesses).astype(kind)
    sure = np.where(guesses == NO_CLASS, 0, np.maximum(np.round(255 * sureness), 1)).astype(np.uint8)
    given = labels[labels.classes != NO_CLASS]
    classes[given.rows] = np.where(given.classes >= 0, given.classes, none)
    sure[given.rows] = 0  # which says that the class is not the model's
    return Round.new(state, goal, drawable, {"classes": classes, "sure": sure}, details)


class ClassAudit:
    """Of the classes that a round froze.

    Each bet follows from the stored round and from the replies as they were first given. A final class that
    the draws say nothing about is `uncovered`, and counts as wrong.
    """

    def __init__(self, state: ProjectState, round_: Round, pending: Bools, allowed: int, risk: float) -> None:
        self.round, self.classes = round_, round_.planes["classes"]
        draws, labels, twins, start = (
            replay(state, round_),
            state.labels(),
            state.pool.twins,
            round_.start_in(state),
        )

        # A class that was a label when it was frozen stands only while that label does.
        is_other = round_.planes["sure"] == 0
        labeled = labels[labels.classes >= 0]
        is_other[labeled.rows] = self.classes[labeled.rows] != labeled.classes
        self.uncovered = np.flatnonzero((is_other | (round_.weights == 0)) & pending)

        known, replies = labels[labels.are_evidence], state.tally().replies.after(start)
        answers, frozen, groups = replies[replies.are_evidence], self.classes[draws.rows], twins[draws.rows]
        today = looked_up(draws.rows, known.rows, known.classes, NO_CLASS)
        first = looked_up(groups, twins[answers.rows], answers.classes, today)
        left_as = looked_up(draws.places, replies.places, replies.classes, frozen)
        is_changed = (first != today) & (first != NO_CLASS)
        changes = replies.places[np.isin(twins[replies.rows], groups[draws.drawn[is_changed[draws.drawn]]])]

        self.differs = (today != NO_CLASS) & (today != frozen)  # for each entry of the draws
        planned = round_.details["allowed"] - round_.details.get("left out", 0)
        self._as_they_left = draws.size, draws.drawn, draws.left_before, left_as != frozen, max(planned, 0)
        self.test = Audit(
            draws=draws,
            hits=self.differs & (first != frozen),
            doubtful=self.differs | (first != frozen),
            unresolved=today == NO_CLASS,
            allowed=allowed - len(self.uncovered),
            gaps=error_bets(*self._as_they_left, round_.details["expected"]),
            risk=risk,
            changed_at=int(changes.max(initial=-2)),
        )

    @property
    def counted_as_wrong(self) -> Ints:
        return np.union1d(self.uncovered, self.test.unresolved_rows)

    def errors_left(self, expected: float) -> float:
        return hits_left(*self._as_they_left, expected)

    def wealth_after(self, more_found: Ints) -> Floats:
        """What the draws so far will be worth once that many more errors have been put right."""
        better = (replace(self.test, allowed=self.test.allowed + int(count)).wealth for count in more_found)
        return np.array([max(wealth[-1], -1000.0) if len(wealth) else 0.0 for wealth in better])
