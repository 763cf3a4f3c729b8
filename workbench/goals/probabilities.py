"""Get the probabilities right: bound the mean distance of the exported distributions from the person's."""

from dataclasses import dataclass

import numpy as np

from workbench.analysis.insight import only_says_certain
from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus, ProbabilityGap
from workbench.goals.base import (
    FinalClasses,
    GoalWithUnit,
    LastingPlan,
    Methods,
    ModelSource,
    Plan,
    Verdict,
    favourite,
    items,
    on_parents,
    percent,
    points,
    remedies,
    unusable_count,
    usable_count,
    where,
    whose_evidence,
)
from workbench.goals.gap_plan import plan_for_gap
from workbench.goals.pending import Pending
from workbench.inference.gap import distances
from workbench.learning.choice import Choice, at_random
from workbench.learning.schedule import START_SIZE
from workbench.learning.training_set import TrainingSet
from workbench.project.state import ProjectState
from workbench.sampling.draws import Draws, replay
from workbench.sampling.gap_audit import GapAudit
from workbench.sampling.rounds import parts_of, rounds_in_force

DISTANCE = {  # by the unit
    None: "The distance is the share of the probability that would have to move, such as 10 points between "
    "70% and 80% for one of two classes.",
    "items": "This counts items: each one's distance is that of its tag whose probability is furthest off.",
    "tags": "This counts tags: the distance is the mean over all of them, also those that are rightly near "
    "0%, so a rare tag may be much further off where it applies.",
}
_CHECK_EVERY = 5  # queries, while items are picked
_REFERENCE = (
    "Howard, S. R., Ramdas, A., McAuliffe, J. and Sekhon, J. (2021). Time-uniform, nonparametric, "
    "nonasymptotic confidence sequences. The Annals of Statistics, 49(2), 1055–1080."
)

_DIVIDED = "Such an answer is taken to divide its probability evenly among the classes under the parent."


@dataclass(frozen=True, kw_only=True)
class Probabilities(GoalWithUnit):
    name = "probabilities"
    title = "Get the probabilities right"
    figure_title = "Mean distance"
    gap: float = 0.1
    confidence: float = 0.95

    def __post_init__(self) -> None:
        self._require_share("gap", 0.001, 0.5, 0.1)
        self._require_share("confidence", 0.5, 0.9999, 0.95)

    def audit(self, state: ProjectState) -> GapAudit:
        return state.derived(
            self,
            lambda: GapAudit(
                state, self.name, Pending.of(state).mask, 1 - self.confidence, self.tag_unit(state.classes)
            ),
        )

    def plan(
        self, state: ProjectState, model: ModelSource, previous: Plan | None, progress: Progress
    ) -> Plan:
        if isinstance(previous, LastingPlan) and previous.serves(state):
            return previous
        if self._is_reached(state) or self._is_blocked(state):
            return LastingPlan.blank(state)
        standing = self.audit(state), self.draws_under_way(state)
        return plan_for_gap(
            state, self.name, self._allowed(state), 1 - self.confidence, *standing, model, progress
        )

    def choose(self, state: ProjectState, plan: Plan | None) -> Choice | None:
        if self._is_reached(state):
            return None
        pending, audit, step = Pending.of(state), self.audit(state), len(state.log.queries)
        # A draw without an answer counts as wholly wrong, and so does a skipped item.
        lost = audit.drawn_rows[pending.mask[audit.drawn_rows]]
        if 4 * len(pending.left_out) > self._allowed(state):
            lost = np.r_[lost, pending.skipped]
        if (row := next(map(int, pending.untried(lost)), pending.to_retry(lost))) is not None:
            return Choice(row, Reason.AUDIT if row in audit.drawn_rows else Reason.FAR_OFF)
        picked = favourite(state, pending.untried(plan.ranked), Reason.FAR_OFF) if plan else None
        if picked is None and (draws := self.draws_under_way(state)) and draws.next_row is not None:
            return Choice(draws.next_row, Reason.AUDIT, draws.next_chance)
        if (available := state.available()).any():
            if picked is None and state.labeled_count() < START_SIZE:
                return None
            if picked is None or step % _CHECK_EVERY == 0:
                return at_random(available, np.random.default_rng([state.seed, step]))
        if picked is None and (row := pending.any_to_ask()) is not None:
            return Choice(row, Reason.FAR_OFF)
        return picked

    def status(self, state: ProjectState, plan: Plan | None) -> GoalStatus:
        if self._is_reached(state):
            return GoalStatus(self.name, True, self._statement(state), 0, 1.0)
        pending, audit, usable = Pending.of(state), self.audit(state), usable_count(state)
        is_held_up = 2 * len(pending.stuck) > self._allowed(state)
        obstacles = pending.obstacles(state, pending.stuck) if is_held_up else ()
        if self._is_blocked(state):
            sentences = ["The goal cannot be reached yet."]
        elif plan and len(pending.untried(plan.ranked)):
            sentences = ["You answer the items whose predicted probabilities may be furthest from yours."]
        elif audit.bound < pending.count:
            sentences = [
                f"Random draws show the mean distance from your probabilities to be at most "
                f"{points(audit.bound / usable)} so far, and you asked for {100 * self.gap:.6g}."
            ]
        else:
            sentences = ["Your answers teach the model your probabilities, and random draws then test them."]
        if obstacles:
            sentences.append(f"Items without a blind answer count as wholly wrong. {remedies(obstacles)}")
        text = " ".join([*sentences, *only_says_certain(state)])
        left = plan.labels_left_at(pending.count) if isinstance(plan, LastingPlan) else None
        if left is None:
            return GoalStatus(self.name, False, text, obstacles=obstacles)
        done = state.size - pending.count
        return GoalStatus(self.name, False, text, left, done / (done + left), obstacles=obstacles)

    def certified_gap(self, state: ProjectState) -> ProbabilityGap | None:
        audit, pending = self.audit(state), Pending.of(state).count
        if audit.bound > self._allowed(state) or not pending:
            return None
        at_most = min(max(audit.bound, 0) / pending, 1)
        return ProbabilityGap(
            min(audit.mean_drawn, at_most), at_most, audit.used, self.confidence, True, audit.unit
        )

    def amend_final(self, state: ProjectState, final: FinalClasses, is_current: bool) -> None:
        """Only a statement that stands holds the latest model back."""
        if is_current and self.certified_gap(state):
            audit = self.audit(state)
            final.fix(audit.predicted_rows, audit.distributions)
            for part in parts_of(audit.predicted_rows, len(state.classes)):
                final.classes[part] = state.classes.outcomes.likeliest(audit.distributions(part))

    def draws_under_way(self, state: ProjectState) -> Draws | None:
        rounds = rounds_in_force(state, self.name)
        return replay(state, rounds[-1]) if rounds and not self._is_reached(state) else None

    def verdict(self, state: ProjectState, truth: Ints, sureness: Floats, final: FinalClasses) -> Verdict:
        rows = np.flatnonzero(truth >= 0)
        count, unit = len(state.classes), self.tag_unit(state.classes)
        if unit:
            given = state.classes.outcomes.members(truth[rows], count) * sureness[rows, None]
        else:
            given = TrainingSet.of(count, rows, truth[rows], sureness[rows]).distributions
        gap = float(np.nan_to_num(distances(final.of_rows(rows).distributions, given, unit), nan=1).mean())
        return Verdict.of(gap, gap <= self.gap, "is the mean distance from the simulated expert's answers")

    def methods(self, state: ProjectState) -> Methods | None:
        if not self._is_reached(state):
            return None
        audit, pending = self.audit(state), Pending.of(state).count
        usable = usable_count(state)
        sentences = [
            f"Of {items(usable)}{where(state)}, {usable - pending:,} have the annotator's "
            f"own {'probability of each tag' if audit.unit else 'distribution over the classes'}, given "
            f"blind, and {pending:,} a model's prediction of it or another label.",
            *([DISTANCE[audit.unit]] if audit.unit else []),
        ]
        if is_audited := self.certified_gap(state) is not None:
            sentences.append(
                f"The predictions were tested on {items(audit.used)}, drawn uniformly at random without "
                "replacement, each against a prediction that was frozen before its draw. The exported "
                f"predictions are the weighted mean of the {audit.round_count:,} frozen sets. A sequential "
                "bound, which stays valid however often it is looked at (Howard et al. 2021), was put on "
                "their total variation distance from the annotator's answers. Items that the draws could "
                f"not cover ({len(audit.uncovered):,}) counted with the greatest distance."
            )
        sentences += [
            f"With {percent(self.confidence)} confidence, the mean total variation distance over all items "
            f"is at most {self.gap:g}, if the annotator answered each remaining item once, blind. That "
            "includes the annotator's own variation on the remaining items, and none on those answered.",
            *whose_evidence(state),
            *on_parents(state, _DIVIDED),
            *only_says_certain(state),
        ]
        return Methods(" ".join(sentences), (_REFERENCE,) if is_audited else ())

    def _allowed(self, state: ProjectState) -> float:
        """The summed distance."""
        return self.gap * usable_count(state)

    def _is_reached(self, state: ProjectState) -> bool:
        return min(Pending.of(state).count, self.audit(state).bound) <= self._allowed(state)

    def _is_blocked(self, state: ProjectState) -> bool:
        return len(Pending.of(state).stuck) > self._allowed(state)

    def _statement(self, state: ProjectState) -> str:
        usable, others = usable_count(state), Pending.of(state).count
        sentences = [f"Every item{where(state)} has your own probabilities."]
        these = f"the {usable:,} items{where(state)}" if state.leader else f"these {usable:,} items"
        if others:
            sentences = [
                f"With {percent(self.confidence)} confidence, the probabilities of {these} "
                f"are on average at most {points(self.gap)} from those that you would give, if you answered "
                f"the remaining {items(others)} yourself, once each.",
                f"For the remaining ones alone, that is {points(min(self._allowed(state) / others, 1))}.",
                DISTANCE[self.tag_unit(state.classes)],
            ]
        if unusable := unusable_count(state):
            sentences.append(f"Left out as unusable: {items(unusable)}.")
        return " ".join(
            [*sentences, *whose_evidence(state), *on_parents(state, _DIVIDED), *only_says_certain(state)]
        )
