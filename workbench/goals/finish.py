"""Label everything: answer the doubtful items, freeze a class for the others, and audit those."""

import math
from dataclasses import dataclass, replace

import numpy as np

from workbench.analysis.insight import consistency
from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus
from workbench.goals.audits import FINISH, Audits
from workbench.goals.base import (
    WITHOUT_REPLACEMENT,
    WORTH_SWITCHING,
    FinalClasses,
    GoalWithUnit,
    Methods,
    ModelSource,
    Plan,
    Verdict,
    favourite,
    items,
    on_parents,
    percent,
    remedies,
    where,
    whose_evidence,
)
from workbench.goals.doubts import FinishPlan, Planner
from workbench.goals.rare import searched_rows
from workbench.learning.accuracy import MIN_CHECKS
from workbench.learning.choice import Choice, at_random
from workbench.learning.outcomes import TagSets
from workbench.log.evidence import Basis
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.sampling.audit import ClassAudit
from workbench.sampling.draws import Draws

_CHECK_EVERY = 4, 50  # queries: until there is a live accuracy, and after
_HELD_BACK = 2  # times the draws that an audit is expected to need
_BY_BETTING = (
    "Waudby-Smith, I. and Ramdas, A. (2024). Estimating means of bounded random variables by betting. "
    "Journal of the Royal Statistical Society Series B, 86(1), 1–27."
)
_KEPT_BROAD = "Such an item keeps the parent as its label, and a class under it counts as another label."
_COUNTS = {
    "items": "This counts items: a label changes if any one of its tags does.",
    "tags": "This counts tags, also those that are rightly left out, so a rare tag may be mostly missed.",
}
_WAYS = {
    Basis.BLIND: "answered blind, with no suggested class showing",
    Basis.GUESS_SEEN: "answered with a suggestion possibly showing",
    Basis.RULING: "settled by a ruling",
    Basis.DISPUTED: "in dispute, and counted as wrong",
    Basis.WITH_GROUP: "answered with the rest of a group, at a glance",
    Basis.IN_BULK: "labeled or confirmed in bulk",
    Basis.OUTDATED: "answered before the classes or the item changed",
    Basis.VOUCHED: "imported and vouched for",
    Basis.IMPORTED: "imported",
}


@dataclass(frozen=True, kw_only=True)
class Finish(GoalWithUnit):
    name = FINISH
    title = "Label everything"
    figure_title = "Labels wrong"
    error: float = 0.05
    confidence: float = 0.95

    def __post_init__(self) -> None:
        self._require_share("error", 0, 0.5, 0.05)
        self._require_share("confidence", 0.5, 0.9999, 0.95)

    def audits(self, state: ProjectState) -> Audits:
        return state.derived(self, lambda: Audits(state, self.error, self.confidence, self.unit))

    def plan(
        self, state: ProjectState, model: ModelSource, previous: Plan | None, progress: Progress
    ) -> Plan:
        previous = previous if isinstance(previous, FinishPlan) else None
        if previous and previous.serves(state):
            return previous
        audits = self.audits(state)
        planner = Planner(
            state,
            self.name,
            self.unit,
            audits.allowed,
            audits.under_way,
            audits.next_risk,
            previous,
            progress,
        )
        return planner.blank if audits.is_reached or audits.is_blocked else planner.plan(model)

    def choose(self, state: ProjectState, plan: Plan | None) -> Choice | None:
        audits = self.audits(state)
        if audits.is_reached:
            return None
        audit = audits.under_way
        picked = favourite(state, audits.pending.untried(plan.ranked), Reason.DOUBTED) if plan else None
        if (row := audits.to_ask_again()) is not None:
            return Choice(row, Reason.AUDIT if audit else Reason.DOUBTED)
        if audit:
            if picked is None and (draws := audit.test.draws).next_row is not None:
                return Choice(draws.next_row, Reason.AUDIT, draws.next_chance)
        elif (available := state.available()).any():
            step = len(state.log.queries)
            if picked is None or (isinstance(plan, FinishPlan) and plan.explores and step % 2):
                return None
            if _is_check_due(state):
                return at_random(available, np.random.default_rng([state.seed, step]))
        if picked is not None:
            is_for_rare = isinstance(plan, FinishPlan) and picked.row in plan.for_rare
            return replace(picked, reason=Reason.RARE) if is_for_rare else picked
        row = audits.pending.any_to_ask()
        return None if row is None else Choice(row, Reason.AUDIT)

    def status(self, state: ProjectState, plan: Plan | None) -> GoalStatus:
        audits = self.audits(state)
        pending, allowed = audits.pending, audits.allowed
        if audits.is_reached:
            return GoalStatus(self.name, True, self._statement(state), 0, 1.0)
        obstacles = pending.obstacles(state, pending.stuck) if 2 * len(pending.stuck) > allowed else ()
        counted = (
            f"The audit has to count {items(len(pending.stuck))} as wrong, and {percent(self.error)} allows "
            f"{f'only {allowed:,}' if allowed else 'none'}. {remedies(obstacles)}"
        )
        if audits.is_blocked:
            return GoalStatus(
                self.name, False, f"The goal cannot be reached yet. {counted}", obstacles=obstacles
            )
        is_picking = plan is not None and len(pending.untried(plan.ranked)) > 0
        text, most = self._under_way(audits, is_picking), pending.count - allowed
        if obstacles:  # one count of what is taken as wrong is enough
            text += f" {counted}"
        elif audits.under_way and (unresolved := len(audits.under_way.test.unresolved_rows)):
            text += f" Counted as wrong for now: {items(unresolved)} skipped, undone or not answered blind."
        left = plan.labels_left_at(pending.count) if isinstance(plan, FinishPlan) else None
        if allowed and left is None:
            return GoalStatus(self.name, False, text, obstacles=obstacles)
        left, done = min(left or most, most), state.size - pending.count
        at_worst = plan.at_worst if isinstance(plan, FinishPlan) else None
        high = None if at_worst is None else min(max(at_worst, left), most)
        return GoalStatus(
            self.name, False, text, left, done / (done + left), obstacles=obstacles, labels_left_high=high
        )

    def verdict(self, state: ProjectState, truth: Ints, sureness: Floats, final: FinalClasses) -> Verdict:
        wrong = float(np.mean((final.classes != truth)[truth >= 0]))
        if self.unit == "tags" and isinstance(sets := state.classes.outcomes, TagSets):
            wrong = float(np.mean(sets.share_differing(final.classes, truth)[truth >= 0]))
        return Verdict.of(
            wrong, wrong <= self.error + 1e-9, "of the final classes differ from the simulated expert's"
        )

    def draws_under_way(self, state: ProjectState) -> Draws | None:
        audits = self.audits(state)
        return audits.under_way.test.draws if audits.under_way and not audits.is_reached else None

    def upcoming(self, state: ProjectState, plan: Plan | None) -> Ints:
        audits, draws = self.audits(state), self.draws_under_way(state)
        if draws is None or audits.under_way is None:
            return np.empty(0, np.int64)
        fewest = audits.under_way.test.threshold * audits.pending.count / (audits.allowed + 1)
        ahead = math.ceil(_HELD_BACK * max(fewest, (plan and plan.labels_left) or 0))
        return np.r_[draws.upcoming(ahead), plan.ranked if plan else draws.rows[:0]]

    def amend_final(self, state: ProjectState, final: FinalClasses, is_current: bool) -> None:
        """An audit must not hold back a better model under another goal, or once its labels are undone."""
        audits = self.audits(state)
        under_way = audits.under_way if is_current else None
        can_succeed = under_way is not None and len(under_way.uncovered) <= audits.allowed
        if audit := audits.proved or (under_way if can_succeed else None):
            sure = audit.round.planes["sure"]
            rows = (sure > 0) & (final.classes == NO_CLASS)
            final.classes[rows] = audit.classes[rows]
            final.confidence[rows] = np.round(sure[rows] / 255, 3)

    def implied_counts(self, state: ProjectState) -> tuple[Ints, Ints] | None:
        audits, count = self.audits(state), len(state.classes.entries)
        if audits.proved is None or self.confidence < 0.95:
            return None
        classes = _corrected(state, audits.proved)
        final, known = (_sizes(state, each) for each in (classes, classes[~audits.pending.mask]))
        allowed = audits.allowed * (count if self.unit == "tags" else 1)
        return np.maximum(final - allowed, known), final + allowed

    def page_classes(self, state: ProjectState) -> Ints | None:
        """An audit counts each correction as an error, and can bear only so many."""
        audits = self.audits(state)
        if (audit := audits.under_way) is None or audits.is_reached:
            return None
        is_strained = len(audits.pending.untried(audit.uncovered)) > audits.allowed / 4
        return np.full(len(state.pool), NO_CLASS) if is_strained else audit.classes

    def pages_pay(self, state: ProjectState, plan: Plan | None, cost: float, open_count: int) -> bool:
        audits = self.audits(state)
        if audits.is_reached or audits.under_way or not audits.allowed or not (plan and plan.labels_left):
            return False
        return (
            cost * open_count - math.log(audits.next_risk) / self.error < WORTH_SWITCHING * plan.labels_left
        )

    # Words

    def _statement(self, state: ProjectState) -> str:
        audits = self.audits(state)
        others, usable, allowed = audits.pending.count, audits.usable, audits.allowed
        start = f"With {percent(self.confidence)} confidence, at most {percent(self.error)} of"
        if_answered = f"if you answered the remaining {items(others)} yourself, once each."
        these = f"the {items(usable)}{where(state)}" if state.leader else f"these {items(usable)}"
        labels = f"labels of {these}" if state.leader else f"{usable:,} labels"
        if not others:
            sentences = [
                f"All {labels} are your own answers."
                if usable > 1
                else f"Every item{where(state)} has your own answer."
            ]
        elif self.unit == "tags":
            count = len(state.classes)
            most = math.floor(self.error * usable * count + 1e-9)
            sentences = [
                f"{start} the decisions on {these}, one for each of the {count} tags, would change "
                f"{if_answered}",
                f"That is at most {most:,} tags given or left out wrongly.",
                _COUNTS["tags"],
                *_on_repeats(state),
            ]
        else:
            sentences = [f"{start} {'the' if state.leader else 'these'} {labels} would change {if_answered}"]
            if allowed < others:
                among = math.ceil(1000 * allowed / others) / 1000
                sentences.append(f"That is at most {allowed:,}, or {percent(among)} of the remaining ones.")
            sentences += [_COUNTS["items"]] * state.classes.takes_several + _on_repeats(state)
        if audits.unusable:
            sentences.append(f"Left out as unusable: {items(audits.unusable)}.")
        return " ".join([*sentences, *whose_evidence(state), *on_parents(state, _KEPT_BROAD)])

    def _under_way(self, audits: Audits, is_picking: bool) -> str:
        if not audits.allowed:
            why = f"{percent(self.error)} of {items(audits.usable)} is less than one item"
            return (
                f"{why if self.error else 'No label may differ from yours'}, so every item needs "
                "your own answer."
            )
        if (audit := audits.under_way) is None:
            return "First you answer the items most likely to be wrong. Then a random audit checks the rest."
        text, drawn = "Every item has a class, and a random audit is checking them.", audit.test.draws.drawn
        if is_picking:
            text = "The random audit waits while you answer some doubtful items."
        if len(drawn):
            text += f" So far it has checked {len(drawn):,}, and corrected {audit.differs[drawn].sum():,}."
        return text

    def methods(self, state: ProjectState) -> Methods | None:
        audits, labels = self.audits(state), state.labels()
        if not audits.is_reached:
            return None
        labeled = labels[labels.classes >= 0]
        by_basis = np.bincount(labeled.bases[~labeled.are_duplicates], minlength=len(Basis))
        counts = {way: int(by_basis[basis]) for basis, way in _WAYS.items()}
        counts["copied from an exact duplicate"] = int(labeled.are_duplicates.sum())
        counts["left to a model trained on the labels"] = audits.usable - len(labeled)
        listed = "; ".join(f"{_were(count)} {way}" for way, count in counts.items() if count)
        sentences = [f"Of the final classes of {items(audits.usable)}{where(state)}, {listed}."]
        if audits.unusable:
            sentences.append(f"Marked unusable, and left out: {items(audits.unusable)}.")
        if skipped := len(audits.pending.skipped):
            sentences.append(
                f"Skipped when asked about, and still covered by the statement: {items(skipped)}."
            )
        sentences += whose_evidence(state, with_rulings=False)  # they are listed above
        sentences += on_parents(state, _KEPT_BROAD)
        counted = "decisions, one for each item and tag," if self.unit == "tags" else "classes"
        sentences += [_COUNTS[self.unit]] * (state.classes.takes_several and bool(audits.pending.count))
        claim = (
            f"at most {percent(self.error)} of the final {counted} would change if the annotator answered "
            "each remaining item once, blind"
        )
        if audits.is_certain or audits.proved is None:
            if audits.pending.count:
                sentences.append(f"Since only {audits.pending.count:,} had no blind answer, {claim}.")
            return Methods(" ".join(sentences))
        sentences += _on_audit(audits.proved, len(audits.rounds))
        sentences += [
            f"With {percent(self.confidence)} confidence, {claim}.",
            "That bound is on the final classes, after all corrections. It is not the error rate "
            "of the model or "
            "of any imported labels, and it leaves out the annotator's own variation on the items answered.",
            *_on_repeats(state),
        ]
        return Methods(
            " ".join(sentences), (WITHOUT_REPLACEMENT, _BY_BETTING), _by_class(state, audits.proved)
        )


def _is_check_due(state: ProjectState) -> bool:
    asked, checks = len(state.log.queries), state.tally().check_count
    wanted = max(min(MIN_CHECKS, asked // _CHECK_EVERY[0]), asked // _CHECK_EVERY[1])
    return state.settings.check_share > 0 and checks < wanted


def _on_repeats(state: ProjectState) -> list[str]:
    if (found := consistency(state)) is None:
        return []
    return [
        f"Blind repeats got the same {'tags' if state.classes.takes_several else 'class'} "
        f"{round(found.same_class * found.repeats):,} of {found.repeats:,} times."
    ]


def _on_audit(audit: ClassAudit, begun: int) -> list[str]:
    test, draws = audit.test, audit.test.draws
    wrong = int(audit.differs[draws.drawn].sum())
    sentences = [
        f"The classes of {items(draws.size)} that then had no blind answer were frozen, and audited by "
        f"drawing {len(draws.drawn):,} of them uniformly at random, without replacement, for a blind answer.",
        f"Of those, {wrong:,} differed, and took the answer in place of the frozen class."
        if wrong
        else "No answer differed from the frozen class.",
    ]
    if unresolved := int(test.unresolved[draws.drawn].sum()):
        sentences.append(f"Draws that were skipped or not answered blind ({unresolved:,}) counted as errors.")
    is_other = ~test.unresolved
    is_other[draws.drawn] = False
    if is_other.any():
        sentences.append(
            f"Outside the draws, another {_were(int(is_other.sum()))} answered, and "
            f"of those {_were(int(np.count_nonzero(test.hits[is_other])))} corrected."
        )
    if len(audit.uncovered):
        sentences.append(
            f"Classes that the audit did not cover ({len(audit.uncovered):,}) counted as errors."
        )
    return [
        *sentences,
        "The audit was a sequential betting test, which stays valid however often it is looked at "
        "(Waudby-Smith and Ramdas 2020, 2024).",
        f"The risk was split in advance over all possible audits; {_were(begun)} begun, "
        f"and this one had a significance level of {test.risk:.3g}.",
    ]


def _by_class(state: ProjectState, audit: ClassAudit) -> tuple[list[str], ...]:
    labels, draws = state.labels(), audit.test.draws
    answers = np.full(len(state.pool), NO_CLASS)
    answers[labels.rows[labels.are_evidence]] = labels.classes[labels.are_evidence]
    drawn, searched = answers[draws.drawn_rows], searched_rows(state, state.tally().replies)
    columns = {
        "Items": _corrected(state, audit),
        "Answered blind": answers,
        "Found by searching near a rare class": answers[np.unique(searched)],
        "Drawn in the audit": drawn,
        "Of those, frozen in this class": drawn[~audit.differs[draws.drawn]],
    }
    if state.classes.takes_several:
        columns["Of those, frozen with all the right tags"] = columns.pop("Of those, frozen in this class")
    if not len(searched):
        del columns["Found by searching near a rare class"]
    counts = [_sizes(state, each) for each in columns.values()]
    rows = ([name, *(f"{each[at]:,}" for each in counts)] for at, name in enumerate(state.classes.titles))
    return ["Class", *columns], *rows


def _corrected(state: ProjectState, audit: ClassAudit) -> Ints:
    """The frozen classes, with today's labels in their place."""
    classes, labels = audit.classes.astype(np.int64), state.labels()
    classes[labels.rows] = np.where(labels.classes == NO_CLASS, classes[labels.rows], labels.classes)
    return classes


def _sizes(state: ProjectState, answers: Ints) -> Ints:
    """For each class. A choice's round marks a row without one by a number beyond them."""
    count = len(state.classes.entries)
    return state.classes.outcomes.sizes(answers, count)[:count]


def _were(count: int) -> str:
    return "one was" if count == 1 else f"{count:,} were" if count else "none was"
