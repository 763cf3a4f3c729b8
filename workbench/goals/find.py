"""Find all of one class: read the likeliest items while that pays, then random ones to bound the misses."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import Finds, GoalStatus, Obstacle
from workbench.goals.base import (
    SOURCES,
    WITHOUT_REPLACEMENT,
    FinalClasses,
    Goal,
    Methods,
    ModelSource,
    Plan,
    Verdict,
    favourite,
    items,
    percent,
    remedies,
    where,
    whose_evidence,
)
from workbench.goals.pending import Pending
from workbench.goals.ranking import FindPlan, rank
from workbench.goals.second_answers import SecondAnswers
from workbench.inference import forecast
from workbench.inference.betting import risk_share
from workbench.inference.recall import allowed_misses, recall_bets, stake_for
from workbench.learning.choice import Choice
from workbench.learning.models.calibration import led_by
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.classes import ClassList
from workbench.log.evidence import Basis, basis_of
from workbench.log.tally import NO_CLASS, UNUSABLE
from workbench.project.state import ProjectState
from workbench.sampling.audit import Audit
from workbench.sampling.draws import Draws, replay
from workbench.sampling.rounds import Round, rounds_begun, rounds_in_force

_FEW_TO_ASK = 20  # rows that have lost their evidence; for more than these, a new round is cheaper
_RECALL_TEST = (
    "Callaghan, M. W. and Müller-Hansen, F. (2020). Statistical stopping criteria for automated screening in "
    "systematic reviews. Systematic Reviews 9, 273."
)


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
            self.outside, draws = _outside(round_, self.pending), replay(state, round_, sought)
            classes, at_first = (
                looked_up(draws.rows, settled.rows, settled.classes, NO_CLASS),
                answers.classes[first[order]],
            )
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
        if self.has_enough or not (self.audit and self.round):
            return self.has_enough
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


def _under(classes: ClassList, sought: int) -> list[int]:
    """The numbers of a parent's leaves. With others, it is another search."""
    return [classes.active[leaf].number for leaf in classes.leaves(sought) if leaf != sought]


def _outside(round_: Round, pending: Pending) -> Ints:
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
            is_whole = len(pending.untried(_outside(round_, pending))) <= _FEW_TO_ASK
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
            return GoalStatus(self.name, True, _statement(state, search, name), 0, 1.0, finds=finds)
        obstacles = _obstacles(state, search)
        notice = plan.hints.notice if isinstance(plan, FindPlan) else ""
        parts = _so_far(search, name), _what_comes_next(search, obstacles), remedies(obstacles), notice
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
            _methods(state, search, state.classes.title(search.sought))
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


# Words


def _so_far(search: Screening, name: str) -> str:
    read = f"{len(search.read):,} of {items(search.size)} read"
    if not search.found:
        return f"No “{name}” yet, with {read}."
    left = round(search.remaining or 0)
    return f"{search.found:,} “{name}” found, with {read}." + f" Roughly {left:,} more may remain." * bool(
        left
    )


def _what_comes_next(search: Screening, obstacles: tuple[Obstacle, ...]) -> str:
    if (seconds := search.seconds) and len(seconds.own):
        return (
            f"You are now asked about {items(len(seconds.own))} that a colleague has read and you have not."
        )
    if seconds and search.has_read_enough:
        if awaited := len(seconds.lacking) - len(seconds.stuck):
            return (
                f"You have read enough for now. The result waits for a second answer to {items(awaited)}: "
                "exchange copies with your colleague, and merge."
            )
        return "You have read enough for now. The result waits for rulings."
    if search.has_enough:
        return "The result waits for rulings, since a disputed item is neither in nor out."
    if unchecked := len(np.setdiff1d(search.claimed, search.pending.stuck)):
        return (
            "Imported and other unchecked labels are asked about too, starting with the "
            f"{items(unchecked)} labeled as this class."
        )
    if len(search.taken_back) or search.is_held_up:
        if any(each.kind != "disputed" for each in obstacles):
            return "Drawn items without a blind answer count as missed, which holds up the result."
        return f"The result waits for an answer to {items(len(search.unresolved))} skipped or taken back."
    if any(each.kind == "broad" for each in obstacles):
        return "An item that was answered only with a parent of this class may be a miss."
    if search.recall == 1:
        return "To be sure of every one, all items have to be read. A recall of 95% would stop sooner."
    if not search.found:
        return "If you know of one, label it: that is the quickest start."
    if not search.allowed and search.remaining is not None:
        enough = math.ceil(search.recall / (1 - search.recall) - 1e-9)
        return (
            f"With fewer than {enough:,} finds, one miss would bring the share found below "
            f"{percent(search.recall)}. Unless more turn up, all items have to be read."
        )
    if search.wants_draws:
        return "Finds have become rare, so items are now drawn at random, to show that few are missed."
    return "The likeliest items come first."


def _statement(state: ProjectState, search: Screening, name: str) -> str:
    found = search.found
    if not search.unread:
        outcome = f"all {found:,} of the class “{name}” have" if found > 1 else f"the only “{name}” has"
        outcome = f"{outcome} been found" if found else f"none is “{name}”"
        claim = f"Every item{where(state)} has been read, and {outcome}."
    else:
        start = "At" if search.is_certain else f"With {percent(search.confidence)} confidence, at"
        claim = (
            f"{start} least {percent(search.recall)} of the “{name}” items have been found: {found:,} found, "
            f"and at most {min(search.allowed, search.unread):,} missed, after reading "
            f"{len(search.read):,} of "
            f"{items(search.size)}{where(state)}."
        )
    return " ".join([claim, *_closing(state, search)])


def _closing(state: ProjectState, search: Screening) -> list[str]:
    unusable = int(np.sum(search.read.classes == UNUSABLE))
    alike = ", and any like them among the unread" * (not search.is_certain)
    left_out = [f"This leaves out {items(unusable)} marked as unusable{alike}."] * bool(unusable)
    if broad := len(search.pending.broad):
        left_out.append(
            f"Counted as unread, since the answer stops at a parent of the class: {items(broad)}."
        )
    return left_out + whose_evidence(state, search.sought, is_double=bool(search.seconds))


def _methods(state: ProjectState, search: Screening, name: str) -> Methods:
    audit = None if search.is_certain else search.audit
    parts = [
        f"Of {items(search.size)}{where(state)}, {len(search.read):,} were screened for the class "
        f"“{name}”, and "
        f"{search.found:,} were found to belong to it. Support vector machines with balanced class weights, "
        "retrained as answers came in, ranked the items so that the likeliest could be read first."
    ]
    if audit:
        drawn = audit.draws.drawn
        parts.append(
            f"Of the items not yet screened, {len(drawn):,} were drawn uniformly at random, without "
            f"replacement, and {audit.hits[drawn].sum():,} of these belonged to the class. "
            f"Screening stopped when the hypothesis of a recall below {percent(search.recall)} (Callaghan "
            f"and Müller-Hansen 2020) was rejected at the {percent(1 - search.confidence)} level by a "
            "sequential betting test on the random draws (Waudby-Smith and Ramdas 2020). The test stays "
            "valid when it is checked after every answer, and assumes nothing about the model's ranking. "
            f"With {percent(search.confidence)} confidence, at most {search.allowed:,} of the "
            f"{items(search.unread)} not screened belong to the class."
        )
        if unresolved := int(audit.unresolved[drawn].sum()):
            parts.append(f"Draws that were skipped or not answered blind ({unresolved:,}) counted as missed.")
    elif search.unread:
        parts.append(
            f"Screening stopped with {items(search.unread)} left, too few to bring the recall below "
            f"{percent(search.recall)} whatever their class."
        )
    ways = "ruled on or vouched for" if (search.read.bases == Basis.VOUCHED).any() else "or ruled on"
    parts.append(
        f"An item counted as screened only once it was answered singly and blind, {ways}. Those answers "
        "were taken to be right, so an item that was read and wrongly rejected is not counted as missed."
    )
    if copies := int(search.read.are_duplicates.sum()):
        parts.append(f"The screened items include {copies:,} that took the label of an exact duplicate.")
    return Methods(
        " ".join([*parts, *_closing(state, search)]), (WITHOUT_REPLACEMENT, _RECALL_TEST) if audit else ()
    )
