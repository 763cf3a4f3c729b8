"""Count the classes: draw items with known chances, and correct the model's counts by the answers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from workbench.analysis.subsets import Breakdown, By, as_columns, breakdown
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus, Share
from workbench.goals.base import (
    FinalClasses,
    Goal,
    Methods,
    ModelSource,
    Plan,
    Verdict,
    items,
    on_parents,
    remedies,
    where,
    whose_evidence,
)
from workbench.goals.count_rounds import COUNT, is_stale, layout_of, new_round, still_serves
from workbench.goals.pending import Pending
from workbench.inference.shares import shares_from
from workbench.inference.sums import UNRESOLVED_COLUMN, UNUSABLE_COLUMN, Sample, weighted_sums
from workbench.items.groups import GroupRule, Groups
from workbench.learning.choice import Choice
from workbench.log.classes import ClassList
from workbench.log.evidence import Basis
from workbench.project.state import ProjectState
from workbench.sampling.census import FEWEST_DRAWS, Census
from workbench.sampling.draws import Draws, replay
from workbench.sampling.group_census import GROUP, NOT_GROUPED, census_of, counts_groups, lacking_for_groups
from workbench.sampling.rounds import rounds_in_force

FEWEST_TO_STOP = 30  # draws; fewer tell too little about their own variance
_TRICKLE = 0.01  # of the draws go to the subsets that have reached the margin, so that all can be drawn
_LEEWAY = 1.15  # of the margin, for an earlier version's statement, which quotes the intervals as they are
_NAMED_CLASSES = 4  # in the statement
NAMED_ONLY = (
    "Such answers count for the parent alone. The share of a class under it is that of the items named "
    "as that class, so its true share may be higher."
)
REFERENCES = (
    "Zrnic, T. and Candès, E. J. (2024). Active statistical inference. "
    "International Conference on Machine Learning. arXiv:2403.03208.",
    "Hamilton, M., Lai, J., Zhao, W., Maji, S. and Sheldon, D. (2025). "
    "Active measurement: efficient estimation at scale. "
    "Advances in Neural Information Processing Systems 38. arXiv:2507.01372.",
)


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
        return _widest(self.census.shares_in(self.sample).values())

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
        at_best = _widest(self.census.shares_in(replace(self.sample, filled=filled, errors=errors)).values())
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

    def tag_unit(self, classes: ClassList) -> str | None:
        return "items" if classes.takes_several else None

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
        codes, made = subsets.codes if subsets else None, previous and previous.new_round
        if (together := self._together(state)) and codes is not None:
            codes = codes[together.firsts[together.codes]]
        if previous and made and made.is_next_in(state) and not is_stale(state, made):
            return previous
        if previous is None:
            self._census(state).shares()  # opens the stored rounds here, in the worker
        drawable, current = self._drawable(state), _own_draws(state)
        details = current.round.details if current and current.round else {}
        serves = details.get("groups") == layout_of(codes)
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
                self.name, True, _statement(state, census, subsets, widest, self._closing(state)), 0, 1.0
            )
        left: int | None = None
        if self.margin * census.scope_size < 1:
            left = census.unknown_count
            text = (
                f"A margin of {100 * self.margin:.6g}% is less than one of these {census.scope_size:,} "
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
                f"The margin of error is {'up to ' * bool(subsets)}{_points(widest)} so far, "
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
        margin = max(self.margin, *(each.widest for each in self._targets(state)))
        return _methods(state, self._census(state), margin, self.subsets(state), self._closing(state))

    def verdict(self, state: ProjectState, truth: Ints, sureness: Floats, final: FinalClasses) -> Verdict:
        classes, known, together = state.classes, np.flatnonzero(truth >= 0), self._together(state)

        def true_share(name: str) -> float:
            holds = classes.holds(truth[known], classes.index(name))
            return float(
                np.mean(
                    (together.counts(known[holds]) > 0)[together.counts(known) > 0] if together else holds
                )
            )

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
            pending, replies, rounds = Pending.of(state), state.tally().replies, rounds_in_force(state)
            replies = replies.after(
                min((each.start_in(state) for each in rounds), default=len(state.log.events))
            )
            rows = np.union1d(replies.rows[replies.were_drawn], pending.disputed)
            if together := self._together(state):
                return np.flatnonzero(together.around(rows) & lacking_for_groups(state))
            return rows[pending.mask[rows]]

        return state.derived((Count._unresolved, self.unit), find)

    def _drawable(self, state: ProjectState) -> Bools:
        lacking = lacking_for_groups(state) if self._together(state) else Pending.of(state).mask
        return lacking & state.pool.unlike(self._unresolved(state))

    def _closing(self, state: ProjectState) -> list[str]:
        unresolved, said = len(self._unresolved(state)), []
        if together := self._together(state):
            said.append(
                f"A group is made of items that {together.rule.words}. It was answered with all its items in "
                f"sight, and counts for each {'tag' if state.classes.takes_several else 'class'} that any "
                "of them has, so the shares need not add up."
            )
            if (state.labels().bases == Basis.WITH_GROUP).any():
                said.append("The intervals do not allow for exceptions that were overlooked in thumbnails.")
        elif state.classes.takes_several:
            said.append(
                "The shares count items, and need not add up, since an item may have several tags or none."
            )
        if unresolved:
            said.append(
                f"The intervals allow for any class of {items(unresolved)} skipped, disputed or not "
                "answered blind."
            )
        return said + whose_evidence(state) + on_parents(state, NAMED_ONLY)


# Drawing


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
    return bool(rounds) and not any("groups" in each.details for each in rounds)


# Words


def _statement(
    state: ProjectState, census: Census, subsets: Breakdown | None, widest: float, closing: list[str]
) -> str:
    shares, is_exact, noun = census.shares(), not census.unknown_count, census.noun
    usable = next(iter(shares.values())).items
    if not usable:
        return f"Every item{where(state)} is marked as unusable, so there is nothing to count."
    about, unusable = "" if is_exact else "about ", census.scope_size - usable
    whole = f"the {about}{usable:,} usable {noun}s" if unusable else f"these {usable:,} {noun}s"
    if state.leader:
        whole = whole.replace("these", "the") + where(state)
    kind, verb = (
        ("tag", "have") if state.classes.takes_several else ("class", "are" if noun == "item" else "have")
    )
    if len(shares) > _NAMED_CLASSES or state.classes.has_parents:
        margin = f"a margin of error of at most {_points(_widest(shares.values()))}"
        how = "exactly" if is_exact else f"with {margin}, which is half the width of its interval"
        sentences = [f"Each {kind}'s share of {whole} is known {how}."]
    elif is_exact:
        parts = [f"{s.counts[0]:,} ({_percent(s.estimate)}) {verb} {name}" for name, s in shares.items()]
        sentences = [f"Of {whole}, {listed(parts)}. Every {noun} has an answer."]
    else:
        parts = [
            "{} {} {} ({:.1f} to {:.1f}%)".format(_percent(s.estimate), verb, name, *s.percent_ends)
            for name, s in shares.items()
        ]
        sentences = [f"Of {whole}, an estimated {listed(parts)}."]
    if subsets and not is_exact:
        count = np.count_nonzero(np.bincount(subsets.codes[state.batch_rows]))
        sentences.append(
            f"In each of the {count} subsets by {subsets.title}, every share has a margin of error "
            f"of at most {_points(widest)}."
        )
    if not is_exact:
        sentences.append(_confidence(census))
    if unusable:
        sentences.append(f"Left out as unusable: {about}{unusable:,}.")
    return " ".join([*sentences, *closing])


def _confidence(census: Census) -> str:
    each = (
        "Each share has a 95% confidence interval of its own, for this final sample and not for every "
        "look on the way."
    )
    if (len(census.names) == 2 and not census.sample.of_tags) or census.classes.has_parents:
        return each
    joint = shares_from(census.sample, jointly=True)
    furthest = max(max(share.high - share.estimate, share.estimate - share.low) for share in joint)
    return (
        f"{each} With 95% confidence, all {len(joint)} together are within {_points(furthest)} of "
        "their estimates."
    )


def _methods(
    state: ProjectState, census: Census, margin: float, subsets: Breakdown | None, closing: list[str]
) -> Methods:
    unusable, size, noun = int(census.sample.known[0, UNUSABLE_COLUMN]), census.scope_size, census.noun
    if unusable:
        closing.insert(0, f"Shares are of the usable {noun}s; {unusable:,} were marked as unusable.")
    if not census.unknown_count:
        exact = f"All {size:,} {noun}s{where(state)} were classified, so the counts are exact."
        return Methods(" ".join([exact, *closing]))
    text = (
        f"Of {size:,} {noun}s{where(state)}, {size - census.unknown_count:,} were "
        "classified one by one, or as exact duplicates."
    )
    if census.draw_count < FEWEST_DRAWS:
        return Methods(" ".join([text, f"The intervals allow for any class of each other {noun}.", *closing]))
    own = sum(len(each.drawn) for each in census.draws if each.round and each.round.details.get("personal"))
    ways = [
        f"{own:,} were drawn at random without replacement, with known probabilities that were higher "
        "where a classifier trained on the earlier labels was less sure"
    ] * bool(own)
    if others := census.draw_count - own:
        ways.append(f"{others:,} were drawn as random checks or for an audit")
    within = f" within each subset by {subsets.title}" if subsets else ""
    text += (
        f" Of the {noun}s, {listed(ways)}. Each draw gave an estimate of every class's count{within}: the "
        f"blind answers, plus the predictions for the other {noun}s, plus the drawn {noun}'s prediction "
        "error "
        f"divided by its probability (Zrnic and Candès 2024; Hamilton et al. 2025). {how_predicted(census)} "
        "These estimates were averaged, each weighted by its expected precision. The intervals are normal "
        "ones, corrected for skewness, widened for errors too rare to have been drawn, and limited to what "
        f"the answers allow. Sampling stopped once every half-width{within} was at most {_points(margin)}. "
        f"{_confidence(census)}"
    )
    return Methods(" ".join([text, *closing]), REFERENCES)


def how_predicted(census: Census) -> str:
    if census.uses_later_guesses:
        return (
            "Each prediction was the mean of one that was fixed before the draw and a later one, which for a "
            "drawn item came from leave-one-out cross-validation."
        )
    return "The predictions were fixed before each draw."


def _widest(shares: Iterable[Share]) -> float:
    """The largest half-width."""
    return max(share.high - share.low for share in shares) / 2


def _points(share: float) -> str:
    points = math.ceil(1000 * share - 1e-6) / 10
    return f"{points:g} percentage point{'' if points == 1 else 's'}"


def _percent(share: float) -> str:
    return f"{100 * share:.{2 if 0 < min(share, 1 - share) < 0.001 else 1}f}%"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
