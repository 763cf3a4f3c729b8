"""Count the classes: draw items with known chances, and correct the model's counts by the answers."""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench.analysis.subsets import Breakdown, By, as_columns, breakdown
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus
from workbench.goals.base import (
    FinalClasses,
    Goal,
    Methods,
    ModelSource,
    Plan,
    Verdict,
    items,
    on_parents,
    percent,
    remedies,
    whose_evidence,
)
from workbench.goals.count_rounds import COUNT, is_stale, layout_of, new_round, still_serves
from workbench.goals.count_words import NAMED_ONLY, margin_words, methods_of, statement_of, widest_of
from workbench.goals.pending import Pending
from workbench.inference.sums import UNRESOLVED_COLUMN, Sample, weighted_sums
from workbench.items.groups import GroupRule, Groups
from workbench.learning.choice import Choice
from workbench.log.classes import ClassList
from workbench.project.state import ProjectState
from workbench.sampling.census import FEWEST_DRAWS, Census
from workbench.sampling.draws import Draws, drawn_in, replay
from workbench.sampling.group_census import GROUP, NOT_GROUPED, census_of, counts_groups
from workbench.sampling.rounds import SUBSETS, rounds_in_force

FEWEST_TO_STOP = 30  # draws; fewer tell too little about their own variance
_TRICKLE = 0.01  # of the draws go to the subsets that have reached the margin, so that all can be drawn
_LEEWAY = 1.15  # times the margin, for a count that an earlier version finished


@dataclass(frozen=True, eq=False)
class _Target:
    """The pool, or one of the subsets at which the margin is aimed."""

    sample: Sample
    margin: float
    stuck: int  # its items without evidence that no round will draw
    size: int
    census: Census

    @cached_property
    def unknown(self) -> int:
        return round(self.sample.known[0, UNRESOLVED_COLUMN])

    @cached_property
    def widest(self) -> float:
        return widest_of(self.census.shares_in(self.sample).values())

    @property
    def is_reached(self) -> bool:
        if self.margin * self.size < 1 or not self.unknown:
            return not self.unknown
        is_founded = len(self.sample.weights) >= FEWEST_TO_STOP or self.unknown <= 2 * self.margin * self.size
        return is_founded and self.widest <= self.margin

    @property
    def is_held_up(self) -> bool:
        """The unresolved items take up half of the margin, or all that is missing."""
        if not self.stuck or len(self.sample.weights) < FEWEST_TO_STOP:
            return 0 < self.stuck == self.unknown and not self.is_reached
        if weighted_sums(self.sample).estimates[UNRESOLVED_COLUMN] > self.margin * self.size:
            return True
        filled, errors = self.sample.filled.copy(), self.sample.errors.copy()
        filled[:, UNRESOLVED_COLUMN] = errors[:, UNRESOLVED_COLUMN] = 0
        at_best = widest_of(
            self.census.shares_in(replace(self.sample, filled=filled, errors=errors)).values()
        )
        return at_best <= self.margin < self.widest

    @property
    def answers_left(self) -> int:
        """As for a plain sample without replacement, but a little faster, since the model improves."""
        if self.is_reached or self.margin * self.size < 1:
            return 0 if self.is_reached else self.unknown
        done = len(self.sample.weights)
        if done < FEWEST_DRAWS:  # as if one in two of the items were guessed
            return min(math.ceil(1 / (1 / self.unknown + 2 * self.margin**2)), self.unknown)
        most, shrinking = done + self.unknown, min(self.margin / max(self.widest, 1e-9), 1) ** 1.6
        needed = max(1 / (1 / most + shrinking * (1 / done - 1 / most)), FEWEST_TO_STOP)
        return int(np.clip(math.ceil(needed - done), 1, self.unknown))


@dataclass(frozen=True, kw_only=True)
class Count(Goal):
    name = COUNT
    title = "Count the classes"
    figure_title = "Worst miss of a share"
    draws_personally = True
    margin: float = 0.03
    by: By | None = None  # the margin is then for each subset
    unit: str = field(default="items", repr=False)  # or "groups"

    def __post_init__(self) -> None:
        self._require_share("margin", 0.001, 0.5, 0.03)
        object.__setattr__(self, "by", as_columns(self.by) if self.by else None)
        object.__setattr__(self, "unit", "groups" if counts_groups(self.unit) else "items")

    def options(self, classes: ClassList) -> dict[str, Any]:
        return {name: value for name, value in super().options(classes).items() if value and value != "items"}

    def quantity(self, state: ProjectState) -> str:
        return GROUP if self._together(state) else "class"

    def subsets(self, state: ProjectState) -> Breakdown | None:
        if self.unit == "groups" and state.groups is None:
            raise WorkbenchError(NOT_GROUPED)
        return breakdown(state, self.by) if self.by else None

    def plan(
        self, state: ProjectState, model: ModelSource, previous: Plan | None, progress: Progress
    ) -> Plan:
        subsets = self._usable_subsets(state)
        codes = subsets.codes if subsets else None
        if (together := self._together(state)) and codes is not None:
            codes = codes[together.firsts[together.codes]]
        if previous and (made := previous.due_round(state)) and not is_stale(state, made):
            return previous
        if previous is None:
            self._census(state).shares()  # opens the stored rounds here, in the worker
        drawable, current = self._drawable(state), _own_draws(state)
        details = current.round.details if current and current.round else {}
        serves = details.get(SUBSETS) == layout_of(codes)
        serves &= GroupRule.from_json(details.get("together")) == (together and together.rule)
        if not drawable.any() or (serves and current and still_serves(state, current, drawable)):
            return previous or Plan()
        needs = np.array([each.answers_left for each in self._targets(state)] if subsets else [1], float)
        needs = np.maximum(needs, _TRICKLE * max(needs.mean(), 1))
        made = new_round(state, drawable, model, progress, codes, needs, current is None, together)
        return Plan(new_round=made)

    def choose(self, state: ProjectState, plan: Plan | None) -> Choice | None:
        pending, unresolved, draws = Pending.of(state), self._unresolved(state), _own_draws(state)
        row = next(map(int, pending.untried(unresolved)), None)
        is_exhausted = bool(len(unresolved)) and not self._drawable(state).any()
        if row is None and (is_exhausted or self._is_held_up(state)):
            row = pending.to_retry(unresolved, is_last_resort=is_exhausted)
        if row is not None:
            replies = state.tally().replies
            first = replies.places[replies.were_drawn & (replies.rows == row)][:1].tolist()
            return Choice(row, Reason.SAMPLE, *(state.log.events[at].sampling_probability for at in first))
        if is_exhausted or not pending.count or not draws or draws.next_row is None:
            return None
        return Choice(draws.next_row, Reason.SAMPLE, draws.next_chance)

    def status(self, state: ProjectState, plan: Plan | None) -> GoalStatus:
        try:
            census, subsets, targets = self._census(state), self.subsets(state), self._targets(state)
        except WorkbenchError as error:
            if not (self.by or self.unit == "groups") or state.linked_pool is None:
                raise
            return GoalStatus(self.name, False, f"{error} Change the goal.")
        widest = max(each.widest for each in targets)
        if self._is_reached(state):
            return GoalStatus(
                self.name, True, statement_of(state, census, subsets, widest, self._closing(state)), 0, 1.0
            )
        left: int | None = None
        if self.margin * census.scope_size < 1:
            left = census.unknown_count
            text = (
                f"A margin of {percent(self.margin)} is less than one of these {census.scope_size:,} "
                f"{self.unit}, so every {census.noun} needs your answer. Still to answer: {left:,}."
            )
        elif census.is_too_early:
            lacking = FEWEST_DRAWS - census.draw_count
            answers = "one more answer" if lacking == 1 else f"{lacking} more answers"
            text = (
                "Items are drawn at random, to count the classes fairly. The first shares show "
                f"after {answers}."
            )
        else:
            left = max(sum(each.answers_left for each in targets), 1)
            text = (
                f"The margin of error is {'up to ' * bool(subsets)}{margin_words(widest)} so far, "
                f"and you asked for {100 * self.margin:.6g}."
            )
            if widest <= self.margin:
                text = "The intervals are narrow enough, but need a few more answers to rest on."
            if subsets:
                done = sum(each.is_reached for each in targets)
                text += f" Subsets by {subsets.title} that have reached it: {done} of {len(targets)}."
        is_held_up = self._is_held_up(state) or not self._drawable(state).any()
        obstacles = Pending.of(state).obstacles(state, self._unresolved(state)) if is_held_up else ()
        if obstacles:
            text += (
                " Items without a blind answer could be of any class, which keeps the intervals wide. "
                f"{remedies(obstacles)}"
            )
        progress = census.draw_count / (census.draw_count + left) if left else 0.0
        return GoalStatus(self.name, False, text, left, progress, obstacles=obstacles)

    def methods(self, state: ProjectState) -> Methods | None:
        if not self._is_reached(state):
            return None
        return methods_of(state, self._census(state), self.margin, self.subsets(state), self._closing(state))

    def verdict(self, state: ProjectState, truth: Ints, sureness: Floats, final: FinalClasses) -> Verdict:
        classes, known, together = state.classes, np.flatnonzero(truth >= 0), self._together(state)

        def true_share(name: str) -> float:
            holds = classes.holds(truth[known], classes.index(name))
            if together:
                holds = (together.counts(known[holds]) > 0)[together.counts(known) > 0]
            return float(holds.mean())

        pairs = [(share, true_share(name)) for name, share in self._census(state).shares().items()]
        holds = tuple(share.low - 1e-9 <= true <= share.high + 1e-9 for share, true in pairs)
        worst = max(abs(share.estimate - true) for share, true in pairs)
        return Verdict(
            worst,
            holds,
            f"{sum(holds)} of the {len(holds)} intervals hold the simulated expert's true share, "
            "and the worst "
            f"estimate is {100 * worst:.1f} points off.",
        )

    def draws_under_way(self, state: ProjectState) -> Draws | None:
        return None if self._is_reached(state) else _own_draws(state)

    def _usable_subsets(self, state: ProjectState) -> Breakdown | None:
        """If their column has gone, the status says so, and meanwhile the whole pool is drawn from."""
        try:
            return self.subsets(state)
        except WorkbenchError:
            return None

    def _targets(self, state: ProjectState) -> list[_Target]:
        def make() -> list[_Target]:
            census, stuck = self._census(state), self._unresolved(state)
            stuck = np.unique(together.codes[stuck]) if (together := self._together(state)) else stuck
            if subsets is None:
                return [_Target(census.sample, margin, len(stuck), census.scope_size, census)]
            codes = census.of_rows(subsets.codes)
            counts, sizes = (
                np.bincount(codes[each], minlength=len(subsets.cells)).tolist()
                for each in (stuck, census.in_scope())
            )
            samples = census.sample_by(codes, len(counts)).split()
            return [
                _Target(each, margin, count, size, census)
                for each, count, size in zip(samples, counts, sizes, strict=True)
            ]

        subsets, margin = self._usable_subsets(state), self.margin * (_LEEWAY if _predates_sums(state) else 1)
        return state.derived((_Target, margin, subsets, self.unit), make)

    def _is_reached(self, state: ProjectState) -> bool:
        census = self._census(state)
        if (self.by and not self._usable_subsets(state)) or (self.unit == "groups" and not state.groups):
            return False
        if census.unknown_count and (
            census.is_too_early or len(Pending.of(state).untried(self._unresolved(state)))
        ):
            return False
        return all(each.is_reached for each in self._targets(state))

    def _is_held_up(self, state: ProjectState) -> bool:
        return bool(len(self._unresolved(state))) and any(each.is_held_up for each in self._targets(state))

    def _together(self, state: ProjectState) -> Groups | None:
        return state.groups if self.unit == "groups" else None

    def _census(self, state: ProjectState) -> Census:
        return census_of(state, self.quantity(state))

    def _unresolved(self, state: ProjectState) -> Ints:
        """The rows without evidence that no round will draw: disputed, or drawn already, or their group's."""

        def find() -> Ints:
            pending = Pending.of(state)
            if together := self._together(state):
                drawn = together.firsts[drawn_in(self._census(state).draws)]
                return np.flatnonzero(together.around(np.r_[drawn, pending.disputed]) & pending.mask)
            starts = (each.start_in(state) for each in rounds_in_force(state))
            replies = state.tally().replies.after(min(starts, default=len(state.log.events)))
            rows = np.union1d(replies.rows[replies.were_drawn], pending.disputed)
            return rows[pending.mask[rows]]

        return state.derived((Count._unresolved, self.unit), find)

    def _drawable(self, state: ProjectState) -> Bools:
        return Pending.of(state).mask & state.pool.unlike(self._unresolved(state))

    def _closing(self, state: ProjectState) -> list[str]:
        unresolved, said = len(self._unresolved(state)), []
        if together := self._together(state):
            said.append(
                f"A group is made of items that {together.rule.words}. It is taken as answered only once "
                "each of them was looked at singly. It counts for each "
                f"{'tag' if state.classes.takes_several else 'class'} that any of them has, so the shares "
                "need not add up."
            )
        elif state.classes.takes_several:
            said.append(
                "The shares count items, and need not add up, since an item may have several tags or none."
            )
        if unresolved:
            said.append(
                f"The intervals allow for any class of {items(unresolved)} skipped, disputed or not "
                "answered blind."
            )
        if (widest := max(each.widest for each in self._targets(state))) > self.margin:  # by the leeway
            said.append(
                f"An earlier version stopped this count at a margin of error of {margin_words(self.margin)}. "
                f"As the intervals are worked out now, it is {margin_words(widest)}."
            )
        return said + whose_evidence(state) + on_parents(state, NAMED_ONLY)


def _own_draws(state: ProjectState) -> Draws | None:
    """Of this person's latest round."""

    def replayed() -> Draws | None:
        own = [
            each for each in rounds_in_force(state, Count.name) if each.record.annotator == state.annotator
        ]
        return replay(state, own[-1]) if own else None

    return state.derived(_own_draws, replayed)


def _predates_sums(state: ProjectState) -> bool:
    """An earlier version made the statement. It stopped right at the margin, by slightly other intervals."""
    if not state.statement or state.statement.get("goal") != asdict(state.goal):
        return False
    rounds = [each.round for each in Census.of(state).draws if each.round and each.round.record.goal == COUNT]
    return bool(rounds) and not any(SUBSETS in each.details for each in rounds)
