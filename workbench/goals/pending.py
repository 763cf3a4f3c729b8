"""The rows that lack evidence: which of them to ask about again, and which are in a goal's way."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.results import Obstacle
from workbench.log.evidence import Basis
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState

MEMORY = 20  # queries, after which a guess or label that was seen is taken to be forgotten


@dataclass(frozen=True, eq=False)
class Pending:
    """A skip, or an answer with the guess showing, is a failed attempt. A goal tries each row once more."""

    mask: Bools  # for each row of the pool
    count: int
    disputed: Ints
    skipped: Ints
    guess_seen: Ints
    broad: Ints  # answered with a parent of the one class that is asked about
    stuck: Ints  # disputed, broad, or failed twice: asking is no use
    resting: Ints  # failed once, too lately to be forgotten
    due: Ints  # failed once, and may come back; the oldest first

    @classmethod
    def of(cls, state: ProjectState, about: int | None = None) -> "Pending":
        return state.derived((cls, about), lambda: cls._from_log(state, about))

    @classmethod
    def _from_log(cls, state: ProjectState, about: int | None) -> "Pending":
        labels, replies, twins = state.labels(about), state.tally(about).replies, state.pool.twins
        mask = np.ones(len(twins), bool)
        mask[labels.rows[labels.are_evidence]] = False
        lacking = labels[~labels.are_evidence]
        disputed = lacking.rows[lacking.bases == Basis.DISPUTED]
        broad, lacking = lacking.rows[lacking.bases == Basis.BROAD], lacking[lacking.bases != Basis.BROAD]

        is_skip = replies.bases == Basis.SUGGESTED
        is_failure = is_skip | (replies.bases == Basis.GUESS_SEEN)
        is_failure &= np.isin(twins[replies.rows], twins[lacking.rows], kind="table")
        failures = np.flatnonzero(is_failure)[::-1]
        failures = failures[
            [state.log.events[at].action not in state.log.undone for at in replies.places[failures]]
        ]
        failing, latest, times = np.unique(
            twins[replies.rows[failures]], return_index=True, return_counts=True
        )
        failed = lacking[np.isin(twins[lacking.rows], failing) & (lacking.bases != Basis.DISPUTED)]
        place = failing.searchsorted(twins[failed.rows])
        last = failures[latest][place]  # among the replies
        is_stuck = (times[place] > 1) & replies.were_asked[last]
        asked = np.cumsum(replies.were_asked)
        is_resting = asked[-1:] - asked[last] < MEMORY
        is_due, was_skipped = ~is_stuck & ~is_resting, replies.classes[last] == NO_CLASS
        return cls(
            mask=mask,
            count=int(np.count_nonzero(mask)),
            disputed=disputed,
            skipped=failed.rows[was_skipped],
            guess_seen=failed.rows[~was_skipped],
            broad=broad,
            stuck=np.r_[disputed, broad, failed.rows[is_stuck]],
            resting=failed.rows[~is_stuck & is_resting],
            due=failed.rows[is_due][np.argsort(last[is_due], kind="stable")],
        )

    @property
    def left_out(self) -> Ints:
        """Those that would most likely fail if they were drawn."""
        return np.union1d(self.stuck, self.skipped)

    def untried(self, rows: Ints) -> Ints:
        """Those of `rows` that lack evidence, and have not failed. A reply to them may have been undone."""
        rows = rows[self.mask[rows]]
        return rows[~np.isin(rows, np.r_[self.stuck, self.resting, self.due])]

    def to_retry(self, rows: Ints, is_urgent: bool = False, is_last_resort: bool = False) -> int | None:
        """Of `rows`, one that has failed once. If urgent, a recent skip will do; as a last resort, any."""
        recent = (
            self.resting if is_last_resort else self.resting[np.isin(self.resting, self.skipped) & is_urgent]
        )
        waiting = np.r_[self.due, recent]
        return next(map(int, waiting[np.isin(waiting, rows)]), None)

    def any_to_ask(self) -> int | None:
        rows = np.flatnonzero(self.mask)
        return next(map(int, self.untried(rows)), self.to_retry(rows, is_last_resort=True))

    def obstacles(self, state: ProjectState, rows: Ints) -> tuple[Obstacle, ...]:
        """What keeps these rows from having evidence."""
        kinds = {"disputed": self.disputed, "skipped": self.skipped, "guess seen": self.guess_seen}
        kinds["broad"] = self.broad
        found = {kind: np.intersect1d(each, rows) for kind, each in kinds.items()}
        return tuple(
            Obstacle(kind, tuple(state.pool.ids.take(each))) for kind, each in found.items() if len(each)
        )
