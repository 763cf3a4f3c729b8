"""Whether a round's draws prove that few hits, wrong classes or missed items, are left."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.inference.betting import Hits, audit_wealth, error_bets, hits_left
from workbench.learning.outcomes import TagSets
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.sampling.draws import Draws, replay
from workbench.sampling.rounds import Round

_BITS = "tag bits "
_NO_TAGS_FROZEN = -3  # it differs from every reply


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit:
    """Of a round with equal weights. The masks have an entry for each row that has left its population."""

    draws: Draws
    hits: Hits
    doubtful: Hits  # a hit by one of its answers only
    unresolved: Bools  # without evidence today: skipped, undone, disputed or not answered blind
    allowed: int  # hits among the rows that are unseen or unresolved
    gaps: Floats  # the bet on each draw
    risk: float
    changed_at: int  # the place in the log of the latest change to an answer that it rests on
    least_hit: float = 1

    @cached_property
    def wealth(self) -> Floats:
        """The logarithm, after each draw."""
        draws = self.draws
        masks = self.hits, self.doubtful, self.unresolved
        return audit_wealth(
            draws.size, draws.drawn, draws.left_before, *masks, self.allowed, self.gaps, self.least_hit
        )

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
    details: Mapping[str, object],
) -> Round:
    """`guesses` holds the model's class for each row, or NO_CLASS. A label takes its place."""
    labels, classes = state.labels(), guesses.copy()
    sure = np.where(guesses == NO_CLASS, 0, np.maximum(np.round(255 * sureness), 1)).astype(np.uint8)
    given = labels[labels.classes != NO_CLASS]
    classes[given.rows] = given.classes
    sure[given.rows] = 0  # which says that the class is not the model's
    if state.classes.takes_several:  # a bit for having an answer, and then one for each tag
        bits = np.c_[classes >= 0, state.classes.outcomes.members(classes, len(state.classes))]
        planes = {f"{_BITS}{at}": plane for at, plane in enumerate(np.packbits(bits, axis=1).T)}
    else:
        kind = np.min_scalar_type(len(state.classes.entries))
        planes = {"classes": np.where(classes >= 0, classes, np.iinfo(kind).max).astype(kind)}
    return Round.new(state, goal, drawable, planes | {"sure": sure}, details)


def _frozen_classes(state: ProjectState, round_: Round) -> Ints:
    if not isinstance(sets := state.classes.outcomes, TagSets):
        return round_.planes["classes"]
    if sets not in round_.totals:
        packed = np.column_stack([plane for name, plane in round_.planes.items() if name.startswith(_BITS)])
        bits = np.unpackbits(packed.astype(np.uint8), axis=1, count=len(state.classes) + 1).view(bool)
        round_.totals[sets] = np.where(bits[:, 0], sets.numbers_of(bits[:, 1:]), _NO_TAGS_FROZEN)
    return round_.totals[sets]


class ClassAudit:
    """Of the classes that a round froze.

    Each bet follows from the stored round and from the replies as they were first given. A final class that
    the draws say nothing about is `uncovered`, and counts as wrong. Where the round's unit is tags, an item
    is wrong by the share of its tags that differ.
    """

    def __init__(self, state: ProjectState, round_: Round, pending: Bools, allowed: int, risk: float) -> None:
        self.round, self.classes = round_, _frozen_classes(state, round_)
        draws = replay(state, round_)
        labels = state.labels()
        twins = state.pool.twins
        start = round_.start_in(state)

        # A class that was a label when it was frozen stands only while that label does.
        is_other = round_.planes["sure"] == 0
        labeled = labels[labels.classes >= 0]
        is_other[labeled.rows] = self.classes[labeled.rows] != labeled.classes
        self.uncovered = np.flatnonzero((is_other | (round_.weights == 0)) & pending)

        known, replies = labels[labels.are_evidence], state.tally().replies.after(start)
        answers, frozen, own_twins = (
            replies[replies.are_evidence],
            self.classes[draws.rows],
            twins[draws.rows],
        )
        today = looked_up(draws.rows, known.rows, known.classes, NO_CLASS)
        first = looked_up(own_twins, twins[answers.rows], answers.classes, today)
        left_as = looked_up(draws.places, replies.places, replies.classes, frozen)
        is_changed = (first != today) & (first != NO_CLASS)
        changes = replies.places[
            np.isin(twins[replies.rows], own_twins[draws.drawn[is_changed[draws.drawn]]])
        ]

        self.differs = (today != NO_CLASS) & (today != frozen)  # for each entry of the draws
        planned = round_.details["allowed"] - round_.details.get("left out", 0)
        sets = state.classes.outcomes
        by_tags = round_.details.get("unit") == "tags"
        loss = sets.share_differing if by_tags and isinstance(sets, TagSets) else np.not_equal
        self._as_they_left = (
            draws.size,
            draws.drawn,
            draws.left_before,
            loss(left_as, frozen),
            max(planned, 0),
        )
        gaps = error_bets(*self._as_they_left, round_.details["expected"])
        if by_tags:  # small losses vary less, and allow bolder bets
            gaps = np.minimum(gaps * len(state.classes) / 2, 0.95 * max(planned, 0))
        now, at_first = loss(today, frozen) * self.differs, loss(first, frozen)
        self.test = Audit(
            draws=draws,
            hits=np.minimum(now, at_first),
            doubtful=np.maximum(now, at_first),
            least_hit=0 if by_tags else 1,
            unresolved=today == NO_CLASS,
            allowed=allowed - len(self.uncovered),
            gaps=gaps,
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
