"""What every goal provides. Nothing outside this package knows one goal from another."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from workbench.analysis.subsets import Breakdown
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus, Obstacle, ProbabilityGap
from workbench.core.wording import counted
from workbench.goals.pending import MEMORY, Pending
from workbench.learning.choice import Choice, among_best
from workbench.log.classes import ClassList
from workbench.log.evidence import Basis
from workbench.log.tally import NO_CLASS, UNUSABLE
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.sampling.draws import Draws
from workbench.sampling.rounds import Round

# Called only when the model is needed, since a script's model is fitted on demand.
ModelSource = Callable[[], PoolModel]
WORTH_SWITCHING = 0.8  # to pages, if they cost less than this share of single answers
WITHOUT_REPLACEMENT = (
    "Waudby-Smith, I. and Ramdas, A. (2020). Confidence sequences for sampling without replacement. "
    "Advances in Neural Information Processing Systems 33."
)
_IN_THE_WAY = {
    "disputed": "Rule on {} on which people disagree.",
    "skipped": "Answer {} that you skipped, or mark any that cannot be judged as unusable.",
    "guess seen": "Rule on {} that you answered or changed after seeing the guess or an earlier label.",
    "one answer": "Rule on {} to which only one person could give a blind answer.",
    "broad": "Name the exact class of {} answered only with a parent, or look for that parent instead.",
}
_SOURCES = {
    Basis.RULING: "ruled",
    Basis.BLIND: "answered",
    Basis.VOUCHED: "vouched",
    Basis.DISPUTED: "disputed",
    Basis.GUESS_SEEN: "answered",
    Basis.WITH_GROUP: "group",
    Basis.IN_BULK: "confirmed",
    Basis.OUTDATED: "outdated",
    Basis.IMPORTED: "imported",
    Basis.BROAD: "answered",
    Basis.SUGGESTED: "model",
}
SOURCES = (*map(_SOURCES.__getitem__, Basis), "duplicate")  # the words for `FinalClasses.sources`


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """The slow part of a goal's thinking. It serves several queries, and may be some answers behind."""

    ranked: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # rows to ask about, best first
    new_round: Round | None = None  # it is stored when the next query is asked
    labels_left: int | None = None

    def due_round(self, state: ProjectState) -> Round | None:
        """The `new_round`, unless it or another has been stored since."""
        return self.new_round if self.new_round and self.new_round.is_next_in(state) else None


@dataclass(frozen=True, eq=False, kw_only=True)
class LastingPlan(Plan):
    """One that serves for some answers, since each plan costs a fit."""

    made_at: tuple[int, int]  # the number of events and of rounds
    pending: int
    lasts: int = 1  # events

    @classmethod
    def blank(cls, state: ProjectState) -> Self:
        return cls(made_at=(len(state.log.events), len(state.rounds)), pending=Pending.of(state).count)

    def serves(self, state: ProjectState) -> bool:
        events, rounds = self.made_at
        return rounds == len(state.rounds) and 0 <= len(state.log.events) - events < self.lasts

    def labels_left_at(self, pending: int) -> int | None:
        return self.labels_left and max(self.labels_left - max(self.pending - pending, 0), 1)


@dataclass(frozen=True)
class Methods:
    """A paragraph for a paper, and the works that it cites."""

    text: str
    references: tuple[str, ...] = ()
    by_class: tuple[list[str], ...] = ()  # a table: the header, then a row for each class


@dataclass(frozen=True)
class Verdict:
    """A statement, held against the answers that a simulated expert would give to every item."""

    figure: float  # a share; the goal's `figure_title` says of what
    holds: tuple[bool, ...]  # the statement; for a count, each class's interval
    text: str

    @classmethod
    def of(cls, figure: float, holds: bool, fact: str) -> "Verdict":
        outcome = "so the statement is true" if holds else "so this time the statement is false"
        return cls(figure, (holds,), f"{figure:.1%} {fact}, {outcome}.")


@dataclass(frozen=True, eq=False)
class FinalRows:
    """Some rows as they are exported. Without a class, the numbers are NaN."""

    classes: Ints
    sources: Ints
    distributions: Floats  # (m, k) a person's own, or the prediction of it
    confidence: Floats  # that the class is the one which the person would give; of the model's rows alone
    probabilities: Floats  # (m,) of each row's own class; of tags, that of the closest call


class FinalClasses:
    """One class for each item: the set that a statement is about. Distributions are made a part at a time."""

    def __init__(self, size: int, classes: ClassList) -> None:
        self.classes = np.full(size, NO_CLASS)  # or UNUSABLE; NO_CLASS without a label or a prediction
        self.sources = np.full(size, Basis.SUGGESTED)  # places in `SOURCES`
        self.confidence = np.full(size, np.nan)  # those that were frozen with the class
        self._tree, self._outcomes = classes, classes.outcomes
        self._makers: list[Callable[[Ints], Floats]] = []
        self._maker_of = np.full(size, -1, np.int16)

    def fix(self, rows: Ints | Bools, distributions: Callable[[Ints], Floats]) -> None:
        """These rows are not to get today's prediction, but what the function makes for any part of them."""
        self._maker_of[rows] = len(self._makers)
        self._makers.append(distributions)

    def take(self, other: "FinalClasses", rows: slice) -> None:
        """These rows are to be as they are in the `other`."""
        self.classes[rows], self.sources[rows] = other.classes[rows], other.sources[rows]
        self.confidence[rows], makers = other.confidence[rows], other._maker_of[rows]
        self._maker_of[rows] = np.where(makers < 0, -1, makers + len(self._makers))
        self._makers += other._makers

    def thaw(self) -> None:
        """Forget what was frozen of the model's classes and distributions."""
        guessed = self.sources == Basis.SUGGESTED
        self.classes[guessed], self.confidence[guessed], self._maker_of[guessed] = NO_CLASS, np.nan, -1

    def of_rows(self, rows: Ints, predicted: tuple[Bools, Floats, Floats] | None = None) -> FinalRows:
        """What is missing comes from `predicted`, which is `PoolModel.predict_answers` of these rows.

        A class that was set leads its distribution, unless a person's own answer says otherwise.
        """
        classes, sources, chances = self.classes[rows], self.sources[rows], self.confidence[rows]
        shares, likely = np.full((2, len(rows), len(self._tree)), np.nan)
        if predicted:
            shares[predicted[0]], likely[predicted[0]] = predicted[1:]
        for index, make in enumerate(self._makers):
            if (fixed := self._maker_of[rows] == index).any():
                shares[fixed] = make(rows[fixed])
        outcomes, open_ = self._outcomes, (classes == NO_CLASS) & ~np.isnan(shares[:, 0])
        classes[open_] = outcomes.likeliest(shares[open_])
        guessed = np.flatnonzero((sources == Basis.SUGGESTED) & (classes >= 0))
        shares[guessed] = outcomes.led_by(shares[guessed], classes[guessed])
        unfrozen = guessed[np.isnan(chances[guessed])]
        chances[unfrozen] = outcomes.chance_of(likely[unfrozen], classes[unfrozen])
        shares[classes < 0] = np.nan
        own = outcomes.sureness(shares, np.where(self._tree.are_parents(classes), 0, classes.clip(0)))
        for row in np.flatnonzero(self._tree.are_parents(classes)).tolist():
            own[row] = self._tree.summed(shares[row], classes[row])
        return FinalRows(classes, sources, shares, chances, own)


@dataclass(frozen=True, kw_only=True)
class Goal(ABC):
    """Its fields are the options of `Project.set_goal`, and are stored."""

    name: ClassVar[str]
    title: ClassVar[str]  # in the expert's words
    has_statement: ClassVar[bool] = True
    figure_title: ClassVar[str] = ""  # of a `Verdict`
    draws_personally: ClassVar[bool] = False  # each of a team then draws from the whole pool; no audit waits
    audits_leftovers: ClassVar[bool] = False  # its draws are then no sample of the pool
    has_own_ranker: ClassVar[bool] = False  # its plans then do not wait for the strategy's model

    def checked(self, classes: ClassList) -> Self:
        """As it is to be stored. Raises if it does not fit the project."""
        return self

    def options(self, classes: ClassList) -> dict[str, Any]:
        """As `Project.set_goal` would take them today."""
        return asdict(self)

    def subsets(self, state: ProjectState) -> Breakdown | None:
        """Those that its statement is about, one by one. Raises if the data has no such subsets."""
        return None

    def plan(
        self, state: ProjectState, model: ModelSource, previous: Plan | None, progress: Progress
    ) -> Plan:
        """For a worker. `previous` is of the same goal, data and classes, and is returned if it will do."""
        return previous or Plan()

    def choose(self, state: ProjectState, plan: Plan | None) -> Choice | None:
        """Within a few milliseconds. None leaves the choice to the strategy."""
        return None

    @abstractmethod
    def status(self, state: ProjectState, plan: Plan | None) -> GoalStatus:
        """Whether it is reached, and the statement, follow from `state` alone. A plan adds the forecast."""

    def methods(self, state: ProjectState) -> Methods | None:
        """How the statement was made; None while there is none."""
        return None

    def verdict(self, state: ProjectState, truth: Ints, sureness: Floats, final: FinalClasses) -> Verdict:
        """Of a goal that is reached. `truth` has a class for each row of the pool, or -1."""
        raise WorkbenchError(f"The goal {self.name!r} makes no statement.")

    def draws_under_way(self, state: ProjectState) -> Draws | None:
        """Of the round that it is drawing from, until it is reached."""
        return None

    def screens_twice(self, state: ProjectState) -> bool:
        """Whether its statement needs two people's answers to each item that is read."""
        return False

    def has_read_enough(self, state: ProjectState) -> bool:
        """Of one that `screens_twice`: whether only second answers and rulings are lacking, if anything."""
        return False

    def upcoming(self, state: ProjectState, plan: Plan | None) -> Ints:
        """Rows that it will ask about so soon that their guesses and labels must stay out of sight."""
        draws = self.draws_under_way(state)
        return draws.upcoming(2 * MEMORY) if draws else np.empty(0, np.int64)

    def quantity(self, state: ProjectState) -> str:
        """What its shares are of."""
        return "class"

    def sought(self, classes: ClassList) -> int | None:
        """The one class that matters, if there is one."""
        return None

    def amend_final(self, state: ProjectState, final: FinalClasses, is_current: bool) -> None:
        """Set classes, or `fix` distributions, where the statement needs it. A former goal is asked too."""
        return

    def certified_gap(self, state: ProjectState) -> ProbabilityGap | None:
        """Of the distributions that it has fixed, if its statement is about them."""
        return None

    def implied_counts(self, state: ProjectState) -> tuple[Ints, Ints] | None:
        """The least and the most items of each class that its statement allows, at 95% confidence or more."""
        return None

    def page_classes(self, state: ProjectState) -> Ints | None:
        """For each row, the only class under which a page may show it; None if any will do."""
        return None

    def pages_pay(self, state: ProjectState, plan: Plan | None, cost: float, open_count: int) -> bool:
        """Whether pages are the quicker way, if an item on a page costs so much of a single answer."""
        return False

    def tag_unit(self, classes: ClassList) -> str | None:
        """Whether a figure about tags counts "items" or "tags". None for a choice."""
        return "items" if classes.takes_several else None

    def _require_share(self, name: str, low: float, high: float, example: float) -> None:
        value: Any = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
            raise WorkbenchError(
                f"{name} is a share from {low:g} to {high:g}, such as {example:g} for {percent(example)}, "
                f"not {value!r}."
            )
        object.__setattr__(self, name, float(value))


@dataclass(frozen=True, kw_only=True)
class GoalWithUnit(Goal):
    """For tags, its statement counts whole "items", or single "tags"."""

    unit: str = field(default="items", repr=False)

    def checked(self, classes: ClassList) -> Self:
        if self.unit not in ("items", "tags"):
            raise WorkbenchError(f'unit is "items" or "tags", not {self.unit!r}.')
        if self.unit == "tags" and not classes.takes_several:
            raise WorkbenchError('Only a question of tags can have the unit "tags". Leave that option out.')
        return self

    def options(self, classes: ClassList) -> dict[str, Any]:
        return {name: each for name, each in asdict(self).items() if name != "unit" or classes.takes_several}

    def tag_unit(self, classes: ClassList) -> str | None:
        return self.unit if classes.takes_several else None


def favourite(state: ProjectState, ranked: Ints, reason: Reason, ahead: int = 0) -> Choice | None:
    """One of the first few of `ranked`, for this query or one so many `ahead`."""
    return among_best(
        ranked, reason, np.random.default_rng([state.seed, len(state.log.queries) + ahead, 0, 1])
    )


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def points(bound: float, noun: str = "point") -> str:
    """A share in hundredths, rounded up."""
    count = math.ceil(1000 * bound - 1e-6) / 10
    return f"{count:g} {noun}{'' if count == 1 else 's'}"


def items(count: int) -> str:
    return counted(count, "item")


def where(state: ProjectState) -> str:
    """What follows the word "items" in a follow-up's sentences."""
    return f" {state.condition_words}" if state.leader else ""


def unusable_count(state: ProjectState) -> int:
    """Of the items that the question is asked about."""
    return int(np.count_nonzero(state.labels().classes == UNUSABLE)) - state.outside_count


def usable_count(state: ProjectState) -> int:
    return state.size - unusable_count(state)


def remedies(obstacles: Sequence[Obstacle]) -> str:
    return " ".join(_IN_THE_WAY[each.kind].format(items(len(each.items))) for each in obstacles)


def on_parents(state: ProjectState, consequence: str) -> list[str]:
    """The sentences that follow a statement while some answers stop at a parent."""
    if not state.classes.has_parents:
        return []
    given = state.labels().classes
    if not len(broad := given[given >= len(state.classes)]):
        return []
    example = state.classes.title(int(np.bincount(broad).argmax()))
    return [f"For {items(len(broad))}, the answer stops at a parent, such as “{example}”.", consequence]


def whose_evidence(
    state: ProjectState, about: int | None = None, with_rulings: bool = True, is_double: bool = False
) -> list[str]:
    """The sentences that follow a statement which does not rest on this person's blind answers alone."""
    labels, replies = state.tally(about).labels, state.tally(about).replies
    labels, replies = labels.within(state.batch_rows), replies.within(state.batch_rows)
    sentences = []
    if is_double:
        sentences.append("Each item that was read was answered by two people independently, or ruled on.")
    elif (replies.annotators[replies.are_evidence] != state.annotator).any():
        sentences.append("Your colleagues' answers count as yours.")
    if len(vouched := labels.rows[labels.bases == Basis.VOUCHED]):
        places = replies.places[(replies.bases == Basis.VOUCHED) & np.isin(replies.rows, vouched)]
        events = [state.log.events[place] for place in places.tolist()]
        people = {event.recorded_by or event.annotator for event in events}
        names = " and ".join(sorted({"the annotator" if name in state.aliases else name for name in people}))
        sentences.append(
            f"The imported labels of {items(len(vouched))} were not audited: {names} vouched that they are "
            "people's own decisions, made one by one without a model's help."
        )
    if with_rulings and (ruled := int(np.count_nonzero(labels.bases == Basis.RULING))):
        sentences.append(f"Settled by a ruling: {items(ruled)}.")
    if leader := state.leader:
        sentences.append(f"The answers to “{leader.question.name}” are taken as they stand.")
        if waiting := len(state.pool) - int(np.count_nonzero(leader.labels().classes != NO_CLASS)):
            sentences.append(f"Not covered, for want of such an answer: {items(waiting)}.")
    return sentences
