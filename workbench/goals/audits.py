"""The audits of Label everything, and whether one of them proves its statement."""

import math
from functools import cached_property

import numpy as np

from workbench.goals.base import unusable_count, usable_count
from workbench.goals.pending import Pending
from workbench.inference.betting import risk_share
from workbench.project.state import ProjectState
from workbench.sampling.audit import ClassAudit
from workbench.sampling.rounds import rounds_begun, rounds_in_force

FINISH = "finish"  # the goal's name
_SUITS = 1.25  # by this factor the allowed errors may differ from those for which a round's bets were made


class Audits:
    """All that the statement follows from. Each round has its own share of the risk."""

    def __init__(self, state: ProjectState, error: float, confidence: float, unit: str) -> None:
        self.pending = Pending.of(state)
        self.unusable = unusable_count(state)
        self.usable = usable_count(state)
        self.allowed = math.floor(error * self.usable + 1e-9)  # how many final classes may be wrong
        # In the order stored, so that neither a merge nor its undoing changes a share that is being spent.
        begun, risk = rounds_begun(state, FINISH), 1 - confidence
        in_force = {each.record.id: each for each in rounds_in_force(state, FINISH)}
        self.rounds = [
            ClassAudit(
                state, in_force[record.id], self.pending.mask, self.allowed, risk * risk_share(earlier)
            )
            for earlier, record in enumerate(begun)
            if record.id in in_force and record.details.get("unit", "items") == unit
        ]
        self.next_risk = risk * risk_share(len(begun))

    @cached_property
    def proved(self) -> ClassAudit | None:
        """With no error allowed, every row is answered: an audit would save next to nothing."""
        whole = (each for each in reversed(self.rounds) if self.taken_back(each) is None)
        return next((each for each in whole if self.allowed and each.test.is_proved), None)

    @property
    def under_way(self) -> ClassAudit | None:
        """The latest whose bets suit today's limit."""
        for audit in reversed(self.rounds):
            planned = audit.round.details["allowed"]
            ratio = (self.allowed + 1) / (planned + 1)
            if (planned > 0) == (self.allowed > 0) and 1 / _SUITS <= ratio <= _SUITS:
                return audit
        return None

    @property
    def is_certain(self) -> bool:
        """The statement holds even if every pending row is wrong."""
        return self.pending.count <= self.allowed

    @property
    def is_reached(self) -> bool:
        return self.is_certain or self.proved is not None

    @property
    def is_blocked(self) -> bool:
        return len(self.pending.stuck) > self.allowed

    def taken_back(self, audit: ClassAudit) -> int | None:
        """A row whose answer in this audit has been undone or cleared."""
        return next(map(int, self.pending.untried(audit.test.unresolved_rows)), None)

    def to_ask_again(self) -> int | None:
        """A row whose answer was taken back, or one that has failed once and is now in the way."""
        pending, audit = self.pending, self.under_way
        if audit is None:
            return pending.to_retry(pending.skipped) if 2 * len(pending.left_out) > self.allowed else None
        if (row := self.taken_back(audit)) is not None:
            return row
        wrong, test = audit.counted_as_wrong, audit.test
        once = np.intersect1d(wrong, np.r_[pending.due, pending.resting])
        if not len(once):
            return None
        is_urgent = test.hangs_on(once, len(np.intersect1d(once, audit.uncovered)))
        is_last = test.draws.next_row is None
        is_in_the_way = is_urgent or is_last or 2 * len(wrong) > self.allowed
        return pending.to_retry(once, is_urgent, is_last) if is_in_the_way else None
