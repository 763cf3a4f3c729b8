"""What the public interface returns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, listing


@dataclass(frozen=True)
class Recall:
    """The share of a class's blind checks that the model gets right; None while too few checks exist."""

    class_name: str
    checks: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Accuracy:
    """Agreement with the first blind answers to `checks` random checks, with a 90% interval."""

    estimate: float
    low: float
    high: float
    checks: int
    # Further checks, which got no blind answer.
    skipped: int = 0
    unusable: int = 0
    guess_visible: int = 0
    broad: int = 0  # their answers stop at a parent
    # Among `checks`. Their first answer still counts.
    cleared: int = 0
    corrected: int = 0
    imputed_share: float = 0.0  # of the items; `low` counts them as wrong, `high` as right
    recalls: tuple[Recall, ...] = field(default=(), repr=False)  # one for each class
    drawn_by_goal: int = 0  # among `checks`; each is weighted by its chance
    of_unlabeled: bool = True  # else hardly any are left, and it is of the items that the checks came from


@dataclass(frozen=True)
class ProbabilityGap:
    """The mean total variation distance between the model's rows and the answers that they stand for."""

    estimate: float
    at_most: float
    draws: int
    confidence: float
    is_certified: bool  # by an audit of frozen predictions; else each draw was left out of the model in turn
    unit: str | None = None  # of tags: "items" takes each item's furthest tag, and "tags" the mean of all


@dataclass(frozen=True)
class Confusion:
    """The share of a class's items that a source puts in another, with a 95% interval."""

    class_name: str
    suggested: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class SuggestionAccuracy:
    """The share of `items` on which a source agrees with the person's blind answer, with a 95% interval."""

    source: str
    estimate: float
    low: float
    high: float
    items: int  # that have a suggestion
    answers: int  # the blind ones to those
    draws: int  # among the answers
    recalls: tuple[Recall, ...] = field(repr=False)  # one for each class; `checks` counts its answers
    confusions: tuple[Confusion, ...] = field(repr=False)  # the largest first
    in_sight: int = 0  # labels that were given before its column was hidden
    of_tags: bool = False  # it then agrees on an item only if it does in every tag


@dataclass(frozen=True)
class Advice:
    """Whether more labels still help. `state` is "early", "improving" or "settled"."""

    state: str
    text: str


@dataclass(frozen=True)
class Share:
    """A class's share of `items` items, with a 95% interval."""

    estimate: float
    low: float
    high: float
    items: int  # without the unusable ones, whose number may itself be an estimate
    count_ends: tuple[float, float] | None = field(default=None, repr=False)  # if it is
    of: str = "class"  # "probability" for the mean of the stated probabilities; "group" if `items` are groups
    batch: int | None = None  # the one that it is about; None for all items
    # The estimated shares of the items whose answers stop at this parent, which are part of `estimate`, and
    # of those whose answers stop at a parent of this class, which are not, though they may be of it.
    stops_here: float = field(default=0.0, repr=False)
    stops_above: float = field(default=0.0, repr=False)

    @property
    def counts(self) -> tuple[int, int, int]:
        """The estimate, the low end and the high end, as numbers of items."""
        low, high = self.count_ends or (self.low * self.items, self.high * self.items)
        ends = math.floor(low + 1e-6), math.ceil(high - 1e-6)
        return min(max(round(self.estimate * self.items), ends[0]), ends[1]), *ends

    @property
    def percent_ends(self) -> tuple[float, float]:
        """The interval as it is written everywhere: in percent, rounded outwards to one decimal."""
        if self.low == self.high:
            return round(100 * self.low, 1), round(100 * self.low, 1)
        return math.floor(1000 * self.low + 1e-6) / 10, math.ceil(1000 * self.high - 1e-6) / 10


@dataclass(frozen=True)
class Term:
    """A coefficient of a regression, with its 95% interval."""

    estimate: float
    low: float
    high: float
    standard_error: float


@dataclass(frozen=True)
class Difference(Term):
    """A class's share in one subset, minus that in another."""

    text: str
    methods: str = field(repr=False)  # for a paper


@dataclass(frozen=True)
class Regression(Mapping[str, Term]):
    """Each term, by name: "intercept", a column of numbers, or "COLUMN=CATEGORY"."""

    terms: dict[str, Term]
    item_count: int  # without those that have a blank
    text: str
    methods: str = field(repr=False)  # for a paper

    def __getitem__(self, name: str) -> Term:
        return self.terms[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.terms)

    def __len__(self) -> int:
        return len(self.terms)

    def table(self) -> list[list[str]]:
        """In words, with a header."""
        rows = ([name, f"{t.estimate:.3g}", f"{t.low:.3g} to {t.high:.3g}"] for name, t in self.items())
        return [["Term", "Estimate", "95% interval"], *rows]


@dataclass(frozen=True)
class Finds:
    """How a search for one class stands."""

    read: int
    found_at: tuple[int, ...] = field(repr=False)  # for each find, how many items had been read
    remaining: int | None = None  # a rough estimate of how many are still to be found
    at_most: int | None = None  # a bound on those, at the goal's confidence, once it is reached


@dataclass(frozen=True)
class Obstacle:
    """Items that hold a goal up. `kind` is "disputed", "skipped", "guess seen", "one answer" or "broad"."""

    kind: str
    items: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class GoalStatus:
    """`text` is the statement once the goal is `reached`, and until then says how things stand."""

    goal: str
    reached: bool
    text: str
    labels_left: int | None = None  # a rough forecast
    progress: float | None = None  # from 0 to 1, and as rough
    withdrawn: str | None = None  # why an earlier statement no longer holds; `text` begins with it
    finds: Finds | None = None
    obstacles: tuple[Obstacle, ...] = ()
    labels_left_high: int | None = None  # a pessimistic forecast, where the goal makes one
    batch: int | None = None  # if there are several, the one that this is about; `text` tells of all
    stated_batches: tuple[int, ...] = ()  # the others whose statements hold


@dataclass(frozen=True)
class Query:
    """An item worth asking about. `reason` says why in a sentence, `kind` in a word."""

    item: str
    sampling_probability: float  # of FSAL's coin or a goal's random draw, which can serve as a weight; else 1
    reason: str
    kind: str
    chance: float = 1.0  # with which it was drawn, in whatever way


@dataclass(frozen=True)
class NextItem:
    """An item for one pass. It was `chosen_for` one of the questions, for that `reason`."""

    item: str
    questions: list[str]
    chosen_for: str
    reason: str


@dataclass(frozen=True)
class QuestionInfo:
    """`when` is the question and the class after which it is asked, if it is a follow-up."""

    name: str
    kind: str
    guideline: str
    when: tuple[str, str] | None
    later_stage: bool


@dataclass(frozen=True)
class Page:
    """Open items that the model puts in one class, or gives the same `tags`."""

    class_name: str
    items: list[str]
    tags: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Label:
    """One person's answer or ruling, or the consensus of several, whose names `annotator` then lists."""

    item: str
    class_name: str
    probability: float
    distribution: Mapping[str, float]
    annotator: str
    time: str
    kind: str
    sampling_probability: float
    tied_with: tuple[str, ...] = ()  # classes level with `class_name`, which is then an arbitrary pick
    is_ruling: bool = False
    probability_is_standing: bool = False  # for any of its answers, it was set beforehand for all items
    tags: tuple[str, ...] | None = None  # to a question of tags; `class_name` then lists them in words


@dataclass(frozen=True)
class Item:
    """An item with the answer and the model's view, each None where there is none.

    `confidence` is the chance that `predicted` is right. A labeled item is predicted without its own
    label, and `doubt` is as in `Doubt`.
    """

    item: str
    status: str
    class_name: str | None
    probability: float | None
    predicted: str | None
    confidence: float | None
    doubt: float | None
    note: str
    suggested: dict[str, str] = field(default_factory=dict, hash=False)  # the class, by source


@dataclass(frozen=True)
class ClassInfo:
    name: str
    colour: str
    guideline: str
    parent: str | None = None


@dataclass(frozen=True)
class About:
    """What only the dataset's maker can say about it, for its card."""

    title: str = ""
    description: str = ""
    source: str = ""
    licence: str = ""


@dataclass(frozen=True)
class StoredGoal:
    name: str = "model"
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class PoolMap:
    items: list[str]
    points: Floats  # (items, 2)


@dataclass(frozen=True, eq=False)
class Prediction:
    items: list[str]
    classes: list[str]
    probabilities: Floats  # (items, classes) as the person is predicted to give them; each tag has its own
    confidence: Floats  # (items,) the chance that the most probable class is right, or that all tags are
    parents: Mapping[str, Sequence[str]] = field(default_factory=dict)  # those of `classes` under each

    def probability_of(self, class_name: str) -> Floats:
        """Returns each item's probability of `class_name`. A parent's is the sum over its classes."""
        leaves = self.parents.get(class_name, [class_name])
        if leaves[0] not in self.classes:
            raise WorkbenchError(f"There is no class {class_name!r}. Use one of `classes` or `parents`.")
        return self.probabilities[:, [self.classes.index(leaf) for leaf in leaves]].sum(axis=1)


@dataclass(frozen=True)
class Doubt:
    """How much the model, trained without this label, doubts it: from 0 to 1."""

    item: str
    class_name: str
    predicted: str
    doubt: float


@dataclass(frozen=True)
class HistoryEntry:
    """`action` is "label", "repeat", "skip", "unusable", "clear", "note" or "ruling".

    A ruling without a class is a withdrawal.
    """

    action: str
    annotator: str
    time: str
    class_name: str | None
    probability: float | None
    note: str | None
    undone: bool


@dataclass(frozen=True)
class HeldLabel:
    """An answer whose item changed, beside the `candidate`: the item that it may have become.

    `old_cells` are as they were when it was answered, cut to 200 characters. Images have no cells.
    """

    item: str
    candidate: str
    status: str
    class_name: str | None
    old_cells: Mapping[str, str]
    new_cells: Mapping[str, str]
    changed_columns: tuple[str, ...]


@dataclass(frozen=True)
class Source:
    """One of a project's files or folders."""

    name: str  # as in the column "source"
    path: Path
    batch: int
    layout: str  # of an export of references, such as "RIS" or "Scopus"; else empty
    records: int  # all that it holds
    repeats: int  # those of them that are no items, since an earlier source holds exactly the same
    columns: dict[str, str]  # its name for each column of the project that was mapped; "" if it has none


@dataclass(frozen=True)
class RecordCounts:
    """From the records that were found to the works that are screened, as a PRISMA diagram begins."""

    identified: dict[str, int]  # by source
    removed: int  # as duplicates
    removed_by_hand: int  # of those
    doubtful: int  # pairs that nobody has settled, which count as two works
    compared: tuple[str, ...] = ()  # the fields that the data has

    @property
    def works(self) -> int:
        return sum(self.identified.values()) - self.removed

    @property
    def methods(self) -> str:
        """For a paper."""
        sources = "; ".join(f"{name}: {count:,}" for name, count in self.identified.items())
        ways = {
            f"by comparing {', '.join(self.compared)}": self.removed - self.removed_by_hand,
            "by hand": self.removed_by_hand,
        }
        how = ", and ".join(f"{count:,} {way}" for way, count in ways.items() if count)
        removed = "was removed as a duplicate" if self.removed == 1 else "were removed as duplicates"
        return (
            f"Of {sum(self.identified.values()):,} records{f' ({sources})' * (len(self.identified) > 1)}, "
            f"{self.removed:,} {removed}"
            f"{f' ({how})' * bool(how)}, which left {self.works:,}."
            + f" Possible duplicates that were not settled count separately (pairs: {self.doubtful:,})."
            * bool(self.doubtful)
        )


@dataclass(frozen=True)
class DataChanges:
    """How the data differs from when the project last read it. False when it does not."""

    added: int = 0
    removed: int = 0
    reordered: bool = False
    edited: tuple[str, ...] = ()  # answered items whose cells changed; they keep their answers
    lost: tuple[str, ...] = ()  # answered items that are gone; their labels are still exported
    new_columns: tuple[str, ...] = ()
    lost_columns: tuple[str, ...] = ()
    held: tuple[str, ...] = ()  # answered items that may be a changed row; see `Project.held_labels`
    new_ids: tuple[tuple[str, str], ...] = ()  # the old and new id of answered items that got another
    renamed_columns: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # this changes nothing
    replaced: int = 0  # rows with the same cells, but another image or another name in the id column
    known: int = field(default=0, compare=False)  # records of an added file that the project had already
    # Of an added file:
    batch: int | None = None  # the one that it began
    withdrew: bool = False  # a statement stood, and does not cover its items
    blank_columns: tuple[str, ...] = ()  # the project's, which it lacks
    duplicates: int = 0  # its records that were joined to others of the same work
    notes: tuple[str, ...] = field(default=(), compare=False)  # on how it was read

    def __bool__(self) -> bool:
        return self != DataChanges()

    def __str__(self) -> str:
        return " ".join(self.sentences) or "The data has not changed."

    @property
    def sentences(self) -> list[str]:
        """What bears on the labels comes first."""
        ids, names = ([f"{old} is now {new}" for old, new in p] for p in (self.new_ids, self.renamed_columns))
        lists = {
            "Changed items whose labels wait until you say whether they are the same (old ids)": self.held,
            "Items that are gone from the data, whose labels are kept (old ids)": self.lost,
            "Edited since you answered, and worth another look": self.edited,
            "Columns that are gone": self.lost_columns,
            "New columns, left out": self.new_columns,
            "Renamed columns": names,
            "Left empty, as the added file lacks them": self.blank_columns,
        }
        rest = {
            f"Items that you answered have new ids, which exports now use: {listing(ids, 2)}.": ids,
            f"Items removed: {self.removed:,}.": self.removed,
            f"Items added: {self.added:,}.": self.added,
            "A row that was edited may count as one removed and one added.": self.added and self.removed,
            f"Items whose image or name was replaced: {self.replaced:,}.": self.replaced,
            f"Already in the project, and not added again: {self.known:,}.": self.known,
            f"Joined to another record of the same work: {self.duplicates:,}.": self.duplicates,
            "The order changed.": self.reordered,
        }
        listed = [f"{title}: {listing(list(entries))}." for title, entries in lists.items() if entries]
        first = ["The statement is withdrawn, since it does not cover the new items."] * self.withdrew
        if self.batch:
            first.append(f"The new items are batch {self.batch}, which gets a statement of its own.")
        return [*first, *listed, *(sentence for sentence, applies in rest.items() if applies), *self.notes]
