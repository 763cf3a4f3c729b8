"""Planning for Label everything: which items the model doubts, and when to freeze the rest for an audit.

Nothing here bears on whether the statement is true, only on how soon it comes.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from workbench.core.arrays import Bools, Floats, Ints, places_in
from workbench.core.limits import LONG_LIST
from workbench.core.progress import Progress
from workbench.goals.base import LastingPlan, ModelSource
from workbench.goals.pending import Pending
from workbench.goals.rare import rare_class_picks
from workbench.inference.forecast import AuditCost, cheapest_audit
from workbench.learning.models.calibration import softmax
from workbench.learning.outcomes import Outcomes
from workbench.learning.schedule import awaited
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.sampling.audit import ClassAudit, freeze_classes
from workbench.sampling.rounds import Round, parts_of

_USUAL_LABEL_ERROR = 0.015  # of imported and confirmed labels, until answers say otherwise
_POWERS = np.exp(np.linspace(-1, 2, 46))
_USUAL_POWER, _POWER_SPREAD = 1.15, 0.25  # a log-normal prior
_RECORD_LENGTH = 400
_SUREST = 0.85
_FLOOR, _FLOOR_HALFWAY = 0.08, 40  # smaller doubts shrink most; it is half as high after so many answers
_SAMPLE = 5000  # rows that the model is asked about for a plan, at least
_RANKED = 500
_STANDARD_ERRORS, _MOST_HIDDEN = 1.3, 1.5  # of the pessimistic forecast; the second is in times the limit
_LEAST_LASTING = 3  # answers that a plan serves, since each plan costs a fit


@dataclass(frozen=True, eq=False)
class _Beliefs:
    """What is known of some pending rows."""

    rows: Ints
    labels: Ints  # imported, confirmed or given with the guess showing; else NO_CLASS
    probabilities: Floats  # from a model that has not seen the row's label; all 0 if it has no view
    outcomes: Outcomes
    by_tags: bool  # a doubt is then the share of the row's tags that is expected to be wrong

    @classmethod
    def of(
        cls, state: ProjectState, rows: Ints, model: PoolModel | None, by_tags: bool, progress: Progress
    ) -> "_Beliefs":
        given, labels = state.labels(), np.full(len(state.pool), NO_CLASS)
        labels[given.rows] = given.classes
        probabilities = np.zeros((len(rows), len(state.classes)), np.float32)
        if model is not None:
            places = places_in(model.taught_rows, len(state.pool))
            is_taught = places[rows] >= 0
            if is_taught.any():
                probabilities[is_taught] = model.held_out_probabilities(places[rows[is_taught]], progress)
            prepared = model.features.rows
            others = ~is_taught & np.isin(rows, prepared)
            probabilities[others] = model.pool_probabilities(
                np.searchsorted(prepared, rows[others]), progress
            )
        return cls(rows, labels[rows], probabilities, state.classes.outcomes, by_tags)

    @property
    def is_seen(self) -> Bools:
        return self.probabilities.sum(axis=1) > 0

    @property
    def classes(self) -> Ints:
        """Those that would be frozen now."""
        guesses = np.where(self.is_seen, self.outcomes.likeliest(self.probabilities), NO_CLASS)
        return np.where(self.labels >= 0, self.labels, guesses)

    def doubts(self, classes: Ints) -> Floats:
        """The chance that the expert would name another class than these."""
        count = self.probabilities.shape[1]
        is_class = (classes >= 0) & (self.outcomes.are_tags | (classes < count))
        chance = self.outcomes.chance_of(self.probabilities, np.where(is_class, classes, 0)).astype(float)
        # A label tells something too. Bayes' rule, if a wrong one names any other class.
        told = np.where(self.is_seen, chance, 1 / count).clip(1e-3, 1 - 1e-6)
        against = _USUAL_LABEL_ERROR * (1 - told) / (count - 1)
        of_label = against / (against + (1 - _USUAL_LABEL_ERROR) * told)
        if self.by_tags:
            wrong = np.abs(self.outcomes.members(classes, count) - self.probabilities).mean(axis=1)
            of_label, chance = of_label / count, 1 - wrong
        return np.where(is_class, np.where(self.labels == classes, of_label, 1 - chance), 1.0).clip(0, 1)

    def closeness(self) -> Floats:
        """How near the runner-up is. Answers to such rows teach the model most."""
        if self.outcomes.are_tags:
            return self.doubts(self.classes)
        top = np.partition(self.probabilities, -2, axis=1)
        return (1 - top[:, -1] + top[:, -2]) / 2


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """The doubts that were held before answers came, and whether those proved the class wrong.

    Labels that are left out in turn cannot tell this: they are the hardest rows, and lack their neighbours.
    """

    doubts: Floats = field(default_factory=lambda: np.empty(0))
    were_wrong: Bools = field(default_factory=lambda: np.empty(0, bool))

    def adding(self, doubts: Floats, were_wrong: Bools) -> "TrackRecord":
        told = doubts < 1
        doubts, were_wrong = np.r_[self.doubts, doubts[told]], np.r_[self.were_wrong, were_wrong[told]]
        return TrackRecord(doubts[-_RECORD_LENGTH:], were_wrong[-_RECORD_LENGTH:])

    def corrected(self, doubts: Floats) -> Floats:
        """Raised to the power that fits the record best, the latest answers weighing most."""
        chances = (self.doubts.clip(1e-4, _SUREST) ** _POWERS[:, None]).clip(0.005, None)
        recency = np.linspace(0, 1, len(self.doubts) + 1)[1:]
        fit = np.log(np.where(self.were_wrong, chances, 1 - chances)) @ recency
        prior = -0.5 * (np.log(_POWERS / _USUAL_POWER) / _POWER_SPREAD) ** 2
        power = np.exp(softmax(fit + prior) @ np.log(_POWERS))
        raised = np.minimum(doubts, _SUREST) ** power
        # A model that is calibrated on ever harder rows comes to doubt the clear ones too.
        floor = _FLOOR * len(self.doubts) / (len(self.doubts) + _FLOOR_HALFWAY)
        return np.where(doubts < 1, raised**2 * (1 + floor) / (raised + floor + 1e-12), 1.0)


def _shifted_to(doubts: Floats, total: float) -> Floats:
    """With all odds multiplied by one number, so that they sum to about `total`."""
    odds, low, high = logit(doubts.clip(1e-6, 1 - 1e-6)), -12.0, 12.0
    for _ in range(12):
        middle = (low + high) / 2
        low, high = (middle, high) if expit(odds + middle).sum() < total else (low, middle)
    return expit(odds + low)


@dataclass(frozen=True, eq=False)
class _Held:
    """The doubts on which a plan rests, to be compared with the answers that follow."""

    rows: Ints  # ascending
    classes: Ints
    doubts: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class FinishPlan(LastingPlan):
    at_worst: int | None = None  # answers, if the model has errors that it does not suspect
    explores: bool = False  # a class has no example yet, so the strategy gets some turns
    for_rare: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # those of `ranked` that are
    held: _Held | None = None
    record: TrackRecord = field(default_factory=TrackRecord)

    def record_in(self, state: ProjectState) -> TrackRecord:
        """With the answers that have come since."""
        if (held := self.held) is None:
            return self.record
        replies = state.tally().replies.after(self.made_at[0] - 1)
        replies = replies[replies.are_evidence & np.isin(replies.rows, held.rows)]
        places = np.searchsorted(held.rows, replies.rows)
        return self.record.adding(held.doubts[places], held.classes[places] != replies.classes)


@dataclass(frozen=True, eq=False)
class _Option:
    cost: AuditCost
    at_worst: int
    ranked: Ints
    held: _Held
    for_rare: int  # how many of the first picks are for a rare class


class Planner:
    """Skipped and disputed rows count as wrong whatever an audit finds, so they are kept out of it."""

    def __init__(
        self,
        state: ProjectState,
        goal: str,
        unit: str,
        allowed: int,
        under_way: ClassAudit | None,
        next_risk: float,
        previous: FinishPlan | None,
        progress: Progress,
    ) -> None:
        self._state, self._goal, self._under_way, self._next_risk = state, goal, under_way, next_risk
        self._previous, self._progress, self._pending = previous, progress, Pending.of(state)
        left_out = self._pending.left_out if allowed else self._pending.stuck
        self._drawable = self._pending.mask.copy()
        self._drawable[left_out] = False
        self._size, self._allowed = self._pending.count - len(left_out), allowed
        self._spare = max(allowed - len(left_out), 0)  # errors that the drawable rows may hold
        self._record = previous.record_in(state) if previous else TrackRecord()
        # The record is of whole answers.
        self._by_tags = unit == "tags"
        self._corrected = np.copy if self._by_tags else self._record.corrected
        self._model: PoolModel | None = None
        self._lasts = max(len(state.training_set()) // 16, _LEAST_LASTING)
        if len(state.classes) > LONG_LIST:  # a plan costs more, and one answer teaches less
            self._lasts = max(2 * self._lasts, _LEAST_LASTING * 8)
        self.blank = replace(FinishPlan.blank(state), record=self._record)

    def plan(self, model: ModelSource) -> FinishPlan:
        state, under_way = self._state, self._under_way
        if not self._size:
            return self.blank
        if not self._allowed:  # the round only gives an order in which to ask about everything
            return replace(self.blank, new_round=None if under_way else self._freeze(None, 0))
        rows = self._sample()
        self._stands_for = self._size / len(rows)
        if plan := self._without_model(rows):
            return plan
        # With so many classes, it would take too long to meet them all.
        is_told = len(state.classes) > LONG_LIST and state.suggested()
        expected = 0 if is_told else awaited(len(state.classes))
        if len(state.training_set()) < max(10, 2 * expected) and state.available().any():
            return self.blank
        fitted = self._model = model()
        beliefs = _Beliefs.of(state, rows, fitted, self._by_tags, self._progress)
        if not fitted.features.complete:  # a row that the model has yet to see is not a doubtful one
            beliefs = _Beliefs.of(state, rows[beliefs.is_seen], fitted, self._by_tags, self._progress)
            return replace(self.blank, ranked=self._afresh(beliefs).ranked[: 0 if under_way else _RANKED])

        if under_way:
            # A new round throws the draws away, so it is only for labels that this one does not cover.
            going_on = self._going_on(beliefs, under_way)
            is_covering = self._drawable[under_way.uncovered].sum() <= self._allowed / 4
            suffices = is_covering and not going_on.for_rare
            if suffices or going_on.cost.answers <= self._afresh(beliefs).cost.answers + 10:
                return self._following(going_on, going_on.cost.picks)
        fresh, taught, count = self._afresh(beliefs), fitted.training_set, len(state.classes)
        explores = not fitted.outcomes.sizes(taught.classes, count).all() and len(taught) < 60 + 3 * expected
        # An item that cannot be read gets its class from the expert or not at all.
        lacks_class = np.isin(fresh.ranked[:1], beliefs.rows[beliefs.classes == NO_CLASS]).any()
        if len(fresh.ranked) and (
            fresh.for_rare or (not under_way and (fresh.cost.picks or explores or lacks_class))
        ):
            plan = self._following(fresh, max(_RANKED, 2 * self._lasts))
            lasts = min(plan.lasts, max(fresh.cost.picks // 2, _LEAST_LASTING))
            return replace(plan, explores=explores, lasts=1 if lacks_class else lasts)
        return replace(self._following(fresh, 0), new_round=self._freeze(fitted, fresh.cost.errors), lasts=1)

    def _without_model(self, rows: Ints) -> FinishPlan | None:
        """Labels that cover the pool are audited at once. The model is needed only if that goes badly."""
        state, under_way = self._state, self._under_way
        if np.count_nonzero(state.labels().classes != NO_CLASS) < len(state.pool):
            return None
        if not under_way:
            errors = min(_USUAL_LABEL_ERROR * self._size, self._spare / 3)
            cost = cheapest_audit(self._size, errors, np.empty(0), 1, self._spare, self._next_risk)
            return replace(self.blank, new_round=self._freeze(None, errors), labels_left=cost.answers)
        option = self._going_on(_Beliefs.of(state, rows, None, self._by_tags, self._progress), under_way)
        is_going_well = option.cost.errors < self._spare / 2 and not self._drawable[under_way.uncovered].any()
        return replace(self._following(option, 0), held=None, lasts=_LEAST_LASTING) if is_going_well else None

    def _afresh(self, beliefs: _Beliefs) -> _Option:
        classes, is_label = beliefs.classes, beliefs.labels >= 0
        held = beliefs.doubts(classes)
        if self._under_way and is_label.any():  # a new round keeps the labels
            held[is_label] = self._audited_doubts(beliefs, self._under_way)[0][is_label].clip(max=0.99)
        doubts = self._corrected(held)
        teaching = np.where(is_label | (held == 1), doubts, self._corrected(beliefs.closeness()))
        taught = None if is_label.mean() > 0.5 else len(self._state.training_set())
        return self._option(
            beliefs, _Held(beliefs.rows, classes, held), doubts, teaching, self._next_risk, taught=taught
        )

    def _going_on(self, beliefs: _Beliefs, audit: ClassAudit) -> _Option:
        held, doubts = self._audited_doubts(beliefs, audit)
        rests_on = _Held(beliefs.rows, audit.classes[beliefs.rows].astype(int), held)
        return self._option(
            beliefs, rests_on, doubts, doubts, audit.test.risk, wealth_after=audit.wealth_after
        )

    def _option(
        self, beliefs: _Beliefs, held: _Held, doubts: Floats, worth: Floats, risk: float, **outlook: Any
    ) -> _Option:
        """The rows are asked in the order of their `worth`. `outlook` is for `cheapest_audit`."""
        places = np.flatnonzero(~np.isin(held.rows, self._pending.guess_seen))
        order = places[np.argsort(-worth[places], kind="stable")]
        errors = self._stands_for * float(doubts.sum())
        cost = cheapest_audit(
            self._size, errors, doubts[order], self._stands_for, self._spare, risk, **outlook
        )
        # The doubtful items come first, as they teach the model what a rare class looks like.
        rare = places[:0] if cost.picks else self._for_rare_classes(beliefs, held.classes, places)
        if len(rare):
            order, cost = np.r_[rare, order[~np.isin(order, rare)]], replace(cost, picks=len(rare))
        hidden, outlook = self._hidden_error(), outlook | {"taught": None}
        worse = errors + hidden * self._size, (doubts[order] + hidden).clip(max=1), self._stands_for
        at_worst = cheapest_audit(self._size, *worse, self._spare, risk, **outlook).answers
        return _Option(cost, at_worst, held.rows[order], held, len(rare))

    def _for_rare_classes(self, beliefs: _Beliefs, classes: Ints, places: Ints) -> Ints:
        """Only among the rows that would take the model's class."""
        places = places[(beliefs.is_seen & (beliefs.labels == NO_CLASS))[places]]
        if self._model is None or not len(places):
            return places[:0]
        open_rows = (
            beliefs.rows[places],
            beliefs.outcomes.likeliest(beliefs.probabilities[places]),
            classes[places],
        )
        return places[rare_class_picks(self._state, self._model, *open_rows, self._stands_for)]

    def _hidden_error(self) -> float:
        """The share of unsuspected errors that the audit's draws cannot rule out yet."""
        limit = self._allowed / self._state.size
        draws = len(self._under_way.test.draws.drawn) if self._under_way else 0
        return float(min(_STANDARD_ERRORS * np.sqrt(limit / (draws + 1)), _MOST_HIDDEN * limit))

    def _audited_doubts(self, beliefs: _Beliefs, audit: ClassAudit) -> tuple[Floats, Floats]:
        """Of the frozen classes, in line with the draws: before the track record corrects them, and after."""
        unseen = ~np.isin(beliefs.rows, np.r_[audit.uncovered, audit.test.draws.rows])
        held, doubts = np.ones((2, len(beliefs.rows)))
        if unseen.any():
            raw = beliefs.doubts(audit.classes[beliefs.rows].astype(int))[unseen].clip(max=0.999)
            expected = self._stands_for * float(self._corrected(raw).sum())
            total = audit.errors_left(expected) / self._stands_for
            held[unseen] = _shifted_to(raw, total) if total > raw.sum() else raw
            visible = self._corrected(held[unseen])
            # Errors that the model cannot point to may be anywhere.
            hidden = max(total - visible.sum(), 0) / len(visible)
            doubts[unseen] = np.minimum(visible * min(total / max(visible.sum(), 1e-9), 1) + hidden, 1)
        return held, doubts

    def _following(self, option: _Option, picks: int) -> FinishPlan:
        left = option.cost.answers
        if self._previous and (before := self._previous.labels_left_at(self._pending.count)):
            left = round(before**0.7 * max(left, 1) ** 0.3)  # so that one answer does not make it jump
        return replace(
            self.blank,
            ranked=option.ranked[:picks],
            labels_left=max(left, 1),
            at_worst=option.at_worst,
            lasts=max(min(self._lasts, option.cost.answers // 6), _LEAST_LASTING),
            held=option.held,
            for_rare=option.ranked[: option.for_rare],
        )

    def _sample(self) -> Ints:
        rows, size = np.flatnonzero(self._drawable), max(_SAMPLE, 30 * self._lasts)
        if len(rows) <= size:
            return rows
        random = np.random.default_rng([self._state.seed, len(self._state.log.events)])
        return np.sort(random.choice(rows, size, replace=False, shuffle=False))

    def _freeze(self, model: PoolModel | None, errors: float) -> Round:
        size, pending = len(self._drawable), self._pending
        guesses, sureness = np.full(size, NO_CLASS), np.zeros(size)
        if model is not None:
            for rows in parts_of(np.flatnonzero(pending.mask), len(self._state.classes)):
                known, probabilities = model.predict(rows, self._progress)
                guesses[rows[known]] = model.outcomes.likeliest(probabilities)
                sureness[rows[known]] = model.outcomes.confidence(probabilities)
        details = {
            "expected": float(errors),
            "allowed": self._allowed,
            "left out": pending.count - self._size,
        } | ({"unit": "tags"} if self._by_tags else {})
        return freeze_classes(self._state, self._goal, self._drawable, guesses, sureness, details)
