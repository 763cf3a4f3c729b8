"""Find all of one class: read the likeliest items while that pays, then random ones to bound the misses."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import Finds, GoalStatus, Obstacle
from workbench.goals.base import (
    SOURCES,
    FinalClasses,
    Goal,
    Methods,
    ModelSource,
    Plan,
    Verdict,
    favourite,
    remedies,
)
from workbench.goals.find_words import methods_of, so_far, statement_of, what_comes_next
from workbench.goals.pending import Pending
from workbench.goals.ranking import FindPlan, rank
from workbench.goals.screening import Screening, out_of_reach
from workbench.inference.recall import stake_for
from workbench.learning.choice import Choice
from workbench.learning.models.calibration import led_by
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.classes import ClassList
from workbench.log.evidence import Basis
from workbench.project.state import ProjectState
from workbench.sampling.draws import Draws
from workbench.sampling.rounds import Round, rounds_begun, rounds_in_force

_FEW_TO_ASK = 20  # rows that have lost their evidence; for more than these, a new round is cheaper


def _under(classes: ClassList, sought: int) -> list[int]:
    """The numbers of a parent's leaves. With others, it is another search."""
    return [classes.active[leaf].number for leaf in classes.leaves(sought) if leaf != sought]


@dataclass(frozen=True, kw_only=True)
class Find(Goal):
    name = "find"
    title = "Find all of one class"
    figure_title = "Found"
    has_own_ranker = audits_leftovers = True
    class_name: str = ""
    recall: float = 0.95
    confidence: float = 0.95
    words: str = ""  # that such items may contain, to start from
    # Set by `checked`, since a name may pass to another class.
    class_number: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        self._require_share("recall", 0.5, 1, 0.95)
        self._require_share("confidence", 0.5, 0.9999, 0.95)

    def checked(self, classes: ClassList) -> Self:
        if not self.class_name:
            raise WorkbenchError(f"Say which class to find, such as {classes.names[0]!r}.")
        words: Any = self.words or ""
        words = ", ".join(map(str, words)) if isinstance(words, list | tuple) else str(words)
        record = classes.record(self.class_name)
        return replace(self, class_name=record.name, class_number=record.number, words=words.strip())

    def options(self, classes: ClassList) -> dict[str, Any]:
        record = classes.records.get(self.class_number)
        options = super().options(classes) | {"class_name": record.name if record else self.class_name}
        del options["class_number"]
        return options

    def sought(self, classes: ClassList) -> int | None:
        """None if the class has been removed, or merged into another."""
        numbers = [record.number for record in classes.entries]
        return numbers.index(self.class_number) if self.class_number in numbers else None

    def search(self, state: ProjectState) -> Screening | None:
        if (sought := self.sought(state.classes)) is None:
            return None
        return state.derived(self, lambda: self._search(state, sought))

    def _search(self, state: ProjectState, sought: int) -> Screening:
        """The bets depend on the class and the recall, so each pair has a round of its own.

        It has only one, unless so much of the evidence before it is gone that it is about other data.
        """
        pending, rounds = Pending.of(state, sought), dict[float, Round]()
        under = _under(state.classes, sought)
        for round_ in rounds_in_force(state, self.name):
            is_whole = len(pending.untried(out_of_reach(round_, pending))) <= _FEW_TO_ASK
            is_same = (
                round_.details["class"] == self.class_number and round_.details.get("under", []) == under
            )
            if is_same and is_whole:
                rounds.setdefault(round_.details["recall"], round_)
        stricter = [] if self.recall in rounds else [each for each in rounds if each > self.recall]
        for recall in stricter:
            if (search := Screening(state, sought, recall, self.confidence, rounds[recall])).is_proved:
                return search
        return Screening(state, sought, self.recall, self.confidence, rounds.get(self.recall))

    def plan(
        self, state: ProjectState, model: ModelSource, previous: Plan | None, progress: Progress
    ) -> Plan:
        if (search := self.search(state)) is None:
            return Plan()
        earlier = previous if isinstance(previous, FindPlan) else None
        plan = rank(state, search.sought, self.words, search.wants_draws, model, earlier, progress)
        if search.round or search.has_enough or not search.wants_draws:
            return replace(plan, new_round=None) if plan.new_round else plan
        terms: dict[str, Any] = {
            "class": self.class_number,
            "recall": self.recall,
            "stake": stake_for(search.allowed),
        }
        if state.leader:
            terms["before"] = sum(
                each.details["class"] == self.class_number for each in rounds_begun(state, self.name)
            )
        if under := _under(state.classes, search.sought):
            terms["under"] = under
        return replace(plan, new_round=Round.new(state, self.name, search.pending.mask, details=terms))

    def choose(self, state: ProjectState, plan: Plan | None) -> Choice | None:
        if (search := self.search(state)) is None:
            return None
        if search.seconds and len(search.seconds.own):
            return Choice(int(search.seconds.own[0]), Reason.OVERLAP)
        pending = search.pending
        likely = pending.untried(plan.ranked) if plan else search.claimed[:0]
        claimed = likely[np.isin(likely, search.claimed)]
        if not search.has_enough and not len(claimed) and (choice := _for_the_stop(search)):
            return choice
        if choice := favourite(state, claimed if len(claimed) else likely, Reason.LIKELY):
            return choice
        row = None if search.has_enough or state.available().any() else pending.any_to_ask()
        return None if row is None else Choice(row, Reason.LIKELY)

    def status(self, state: ProjectState, plan: Plan | None) -> GoalStatus:
        if (search := self.search(state)) is None:
            return GoalStatus(self.name, False, self._class_is_gone(state.classes))
        name, read, left = state.classes.title(search.sought), len(search.read), search.remaining
        found_at = tuple((np.flatnonzero(search.is_find) + 1).tolist())
        if search.is_proved:
            at_most = min(search.allowed, search.unread)
            finds = Finds(read, found_at, min(round(left or 0), at_most), at_most)
            return GoalStatus(self.name, True, statement_of(state, search, name), 0, 1.0, finds=finds)
        obstacles = _obstacles(state, search)
        notice = plan.hints.notice if isinstance(plan, FindPlan) else ""
        parts = so_far(search, name), what_comes_next(search, obstacles), remedies(obstacles), notice
        answers = None if search.has_enough else search.answers_left
        if search.seconds and len(search.seconds.own):
            answers = (answers or 0) + len(search.seconds.own)
        return GoalStatus(
            self.name,
            False,
            " ".join(filter(None, parts)),
            answers,
            answers and read / (read + answers),
            finds=Finds(read, found_at, None if left is None else round(left)),
            obstacles=obstacles,
        )

    def methods(self, state: ProjectState) -> Methods | None:
        search = self.search(state)
        return (
            methods_of(state, search, state.classes.title(search.sought))
            if search and search.is_proved
            else None
        )

    def verdict(self, state: ProjectState, truth: Ints, sureness: Floats, final: FinalClasses) -> Verdict:
        holds = partial(state.classes.holds, index=self.sought(state.classes) or 0)
        sought, found = holds(truth), holds(final.classes) & (final.sources != Basis.SUGGESTED)
        recall = float(found[sought].mean()) if sought.any() else 1.0
        return Verdict.of(
            recall, recall >= self.recall - 1e-9, "of those that the simulated expert would name were found"
        )

    def draws_under_way(self, state: ProjectState) -> Draws | None:
        search = self.search(state)
        return search.audit.draws if search and search.audit and not search.has_enough else None

    def screens_twice(self, state: ProjectState) -> bool:
        return bool(state.split and state.split.is_double)

    def has_read_enough(self, state: ProjectState) -> bool:
        return bool((search := self.search(state)) and search.has_read_enough)

    def amend_final(self, state: ProjectState, final: FinalClasses, is_current: bool) -> None:
        """A disputed item is not excluded until it is ruled on."""
        if is_current and (search := self.search(state)):
            even = np.full(len(state.classes), 1 / len(state.classes))

            def leaning(rows: Ints) -> Floats:
                labels = (state.state_at(row).soft_label for row in rows.tolist())
                shares = np.array([label.distribution if label else even for label in labels])
                if state.classes.takes_several:
                    shares[:, search.sought] = np.fmax(shares[:, search.sought], GIVEN_FROM)
                    return shares
                leaves = state.classes.leaves(search.sought)
                return led_by(shares, leaves[shares[:, leaves].argmax(axis=1)])

            final.fix(search.disputed, leaning)
            final.classes[search.disputed] = search.sought
            if state.classes.takes_several and len(search.disputed):
                final.classes[search.disputed] = state.classes.outcomes.likeliest(leaning(search.disputed))
            final.sources[search.disputed] = SOURCES.index("disputed")

    def implied_counts(self, state: ProjectState) -> tuple[Ints, Ints] | None:
        if (search := self.search(state)) is None or not search.is_proved or self.confidence < 0.95:
            return None
        least = state.classes.outcomes.sizes(search.read.classes, len(state.classes.entries))
        is_sought = state.classes.holds(np.arange(len(least)), search.sought)
        return np.where(is_sought, least, 0), np.where(is_sought, least + search.allowed, search.size)

    def _class_is_gone(self, classes: ClassList) -> str:
        record, heir = classes.records.get(self.class_number), classes.index_of.get(self.class_number)
        fate = "removed" if heir is None else f"merged into “{classes.title(heir)}”"
        name = record.name if record else self.class_name
        return f"The class “{name}” has been {fate}. Change the goal to say which class to find."


def _for_the_stop(search: Screening) -> Choice | None:
    if search.audit is None:
        return None
    pending, draws = search.pending, search.audit.draws
    row = next(map(int, search.taken_back), None)
    if row is None and search.is_held_up:
        row = pending.to_retry(search.unresolved, search.hangs_on_unresolved, draws.next_row is None)
    if row is not None:
        return Choice(row, Reason.AUDIT)
    if not search.wants_draws or draws.next_row is None:
        return None
    # An item that has failed is likelier than most to be a find, and a find among the draws costs many more.
    likelier = np.setdiff1d(np.union1d(pending.skipped, search.claimed), search.unresolved)
    if (row := pending.to_retry(likelier)) is not None:
        return Choice(row, Reason.LIKELY)
    return Choice(draws.next_row, Reason.AUDIT, draws.next_chance)


def _obstacles(state: ProjectState, search: Screening) -> tuple[Obstacle, ...]:
    """A drawn item without an answer may be a miss, and each costs many more draws."""
    pending, disputed = search.pending, tuple(state.pool.ids.take(search.disputed))
    stuck = (
        pending.stuck
        if len(pending.stuck) > search.allowed
        else np.intersect1d(pending.stuck, search.unresolved)
    )
    others = () if search.has_enough else pending.obstacles(state, np.setdiff1d(stuck, search.disputed))
    if search.seconds and len(search.seconds.stuck):
        others += (Obstacle("one answer", tuple(state.pool.ids.take(search.seconds.stuck))),)
    return (Obstacle("disputed", disputed), *others) if disputed else others
