"""How a search for one class stands, and what its random draws prove."""

import math
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from workbench.core.arrays import Bools, Ints, looked_up
from workbench.goals.pending import Pending
from workbench.goals.second_answers import SecondAnswers
from workbench.inference import forecast
from workbench.inference.betting import risk_share
from workbench.inference.recall import allowed_misses, recall_bets
from workbench.log.evidence import Basis, basis_of
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.sampling.audit import Audit
from workbench.sampling.draws import replay
from workbench.sampling.rounds import Round


class Screening:
    """How the search for one class stands. An item is read only if there is evidence about it."""

    def __init__(
        self, state: ProjectState, sought: int, recall: float, confidence: float, round_: Round | None
    ) -> None:
        self.sought, self.recall, self.confidence, self.round = sought, recall, confidence, round_
        self.size, self.pending = state.size, Pending.of(state, sought)
        labels, replies = state.labels(sought), state.tally(sought).replies
        answers, read = replies[replies.are_evidence], labels[labels.are_evidence]
        settled, read = read, read.without(state.out_of_scope())
        first = looked_up(read.answered_rows, answers.rows, np.arange(len(answers)), 0)
        self.read = read = read[order := np.argsort(first, kind="stable")]  # in the order of reading
        holds = partial(state.classes.holds, index=sought)
        self.is_find: Bools = holds(read.classes)
        self.found, self.unread = int(self.is_find.sum()), self.pending.count
        self.allowed = allowed_misses(self.found, recall)
        self.claimed = labels.rows[~labels.are_evidence & holds(labels.classes)]  # by a label alone
        self.disputed = _disputed(state, sought)
        self._were_drawn = np.isin(read.rows, replies.rows[replies.were_drawn])
        self._searched = np.cumsum((read.bases == Basis.BLIND) & ~read.are_duplicates & ~self._were_drawn)
        is_double = bool(state.split and state.split.is_double)
        self.seconds = SecondAnswers.of(state, read, sought) if is_double else None
        self.outside = self.disputed[:0]  # unread, and out of the draws' reach
        self.audit: Audit | None = None
        if round_:
            self.outside, draws = out_of_reach(round_, self.pending), replay(state, round_, sought)
            classes = looked_up(draws.rows, settled.rows, settled.classes, NO_CLASS)
            at_first = answers.classes[first[order]]
            if is_double:  # two people's verdict on an item about which they differ is the first ruling
                rulings = answers[answers.bases == Basis.RULING]
                at_first = looked_up(read.answered_rows, rulings.rows, rulings.classes, at_first)
            matters = holds(at_first) | np.isin(read.rows, draws.drawn_rows)
            changed = read.answered_rows[matters & (at_first != read.classes)]
            self.audit = Audit(
                draws=draws,
                hits=holds(classes),
                doubtful=holds(classes),
                unresolved=classes == NO_CLASS,
                allowed=self.allowed - len(self.outside),
                gaps=recall_bets(len(draws.drawn), self.found, recall, round_.details["stake"]),
                # A follow-up starts afresh when its items have grown, so its rounds share the risk.
                risk=(1 - confidence) * (risk_share(round_.details["before"]) if state.leader else 1),
                changed_at=int(replies.places[np.isin(replies.rows, changed)].max(initial=-2)),
            )

    @cached_property
    def unresolved(self) -> Ints:
        """The unread rows that no draw will reach. Each may be a miss."""
        return np.r_[self.audit.unresolved_rows, self.outside] if self.audit else self.outside

    @cached_property
    def taken_back(self) -> Ints:
        return self.pending.untried(self.unresolved)

    @property
    def is_certain(self) -> bool:
        """Too few are unread to break the claim."""
        return self.unread <= self.allowed

    @property
    def has_enough(self) -> bool:
        return self.is_certain or bool(self.audit and self.audit.is_proved and not len(self.taken_back))

    @property
    def is_proved(self) -> bool:
        return self.has_enough and not len(self.disputed) and not (self.seconds and len(self.seconds.lacking))

    @cached_property
    def has_read_enough(self) -> bool:
        """Or will have, unless a ruling goes the wrong way."""
        if self.has_enough or self.unread - self.pending.mask[self.disputed].sum() <= self.allowed:
            return True
        if not (self.audit and self.round):
            return False
        found = self.found + len(np.setdiff1d(self.disputed, self.audit.draws.drawn_rows))
        gaps = recall_bets(len(self.audit.gaps), found, self.recall, self.round.details["stake"])
        allowed = allowed_misses(found, self.recall) - len(np.setdiff1d(self.outside, self.disputed))
        return bool(len(self.disputed)) and replace(self.audit, gaps=gaps, allowed=allowed).hangs_on(
            self.disputed
        )

    @cached_property
    def is_held_up(self) -> bool:
        """By unresolved rows: no draw is left, they are too many to miss, or they alone are lacking."""
        if self.audit is None or not len(self.unresolved) or self.has_enough:
            return False
        return (
            self.audit.draws.next_row is None
            or len(self.unresolved) > self.allowed
            or self.hangs_on_unresolved
        )

    @cached_property
    def hangs_on_unresolved(self) -> bool:
        return bool(self.audit and self.audit.hangs_on(self.unresolved, len(self.outside)))

    @cached_property
    def ages(self) -> Ints:
        """For each find, how many items have been read since, other than draws."""
        return self._searched.max(initial=0) - self._searched[self.is_find]

    @cached_property
    def wants_draws(self) -> bool:
        pending = self.pending
        only_tried_are_left = pending.count == len(pending.stuck) + len(pending.resting) + len(pending.due)
        return only_tried_are_left or not forecast.ranking_pays(self.ages, self.unread, self.allowed)

    @cached_property
    def remaining(self) -> float | None:
        """A rough estimate of the finds still to be made; None while it is too early."""
        if not self.found:
            return None
        were_drawn = self._were_drawn[self.is_find]
        expected = forecast.finds_left(self.ages[~were_drawn], int(self._searched.max()), self.unread)
        if self.round is not None:
            draws, hits = int(self._were_drawn.sum()), int(were_drawn.sum())
            expected = forecast.finds_left_after_draws(expected or 1, draws, hits, self.unread)
        return None if expected is None else min(max(expected, len(self.claimed)), self.unread)

    @property
    def answers_left(self) -> int | None:
        if self.recall == 1:
            return self.unread
        if (left := self.remaining) is None:
            return None
        allowed = allowed_misses(self.found + round(left), self.recall)
        wealth = max(self.audit.wealth[-1], -20.0) if self.audit and len(self.audit.wealth) else 0
        lacking = -math.log(1 - self.confidence) - wealth
        return max(
            forecast.answers_left(self.ages, self.unread, allowed, left, lacking), len(self.taken_back), 1
        )


def out_of_reach(round_: Round, pending: Pending) -> Ints:
    return np.flatnonzero(pending.mask & (round_.weights == 0))


def _disputed(state: ProjectState, sought: int) -> Ints:
    """The rows that somebody includes, and that would be excluded with no ruling or might be."""
    labels, classes = state.tally(sought).labels.within(state.batch_rows), state.classes
    rows = labels.rows[labels.bases == Basis.DISPUTED].tolist()
    about = sought if classes.takes_several else None
    for row in labels.rows[labels.are_contested & ~classes.holds(labels.classes, sought)].tolist():
        answers = list(state.state_at(row).answers.values())
        includes = compress(
            answers, classes.holds(np.array([classes.given(each) for each in answers]), sought)
        )
        if any(basis_of(each, classes, about=about) is not Basis.OUTDATED for each in includes):
            rows.append(row)
    return np.setdiff1d(np.array(rows, np.int64), state.out_of_scope())
