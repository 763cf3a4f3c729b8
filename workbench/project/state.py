"""All that can be read of an open project, apart from its model."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.results import About, DataChanges, StoredGoal
from workbench.core.settings import Settings
from workbench.items.pool import Pool
from workbench.items.sources import DataSpec
from workbench.items.split import Assignment, Portion, Split
from workbench.learning.choice import Turn
from workbench.learning.suggestions import Suggestions
from workbench.learning.training_set import TrainingSet
from workbench.log.classes import ClassList, name_key
from workbench.log.label_log import ItemState, LabelLog, Status
from workbench.log.logins import aliases, logins_among
from workbench.log.tally import Labels, Tally
from workbench.project.suggested import joined
from workbench.storage.records import ItemRecord, Kind, RoundRecord, SuggestionRecord

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class FitRequest:
    """All that a fit needs besides the features. Safe to hand to another thread."""

    training_set: TrainingSet  # rows are rows of the pool
    settings: Settings
    seed: int
    wording: tuple[tuple[str, str], ...] = ()  # each class's name and guideline, if they are a head start
    suggestions: tuple[Suggestions, ...] = ()

    @property
    def class_count(self) -> int:
        return int(self.training_set.distributions.shape[1])

    def first(self, count: int) -> "FitRequest":
        return replace(self, training_set=self.training_set.first(count))


class ProjectState:
    """It has no way to the file. A `Workspace` is one that changes; `frozen` gives one that never does."""

    path: Path
    annotator: str
    awaits_annotator: bool
    name_origins: Mapping[str, bool]  # whether each came from a login, where that is known
    spec: DataSpec
    settings: Settings
    seed: int
    repeat_every: int
    about: About
    keywords: tuple[str, ...]
    descriptions: Mapping[str, str]  # by the project's names for the columns
    goal: StoredGoal
    former_goals: Mapping[str, Mapping[str, Any]]  # by name, the options with which each was last left
    statement: Mapping[str, Any] | None  # what the goal was last reached for
    split: Split | None  # None if the work has never been split
    beyond_share: frozenset[str]  # the keys of the names of those who go on with the rest
    rounds: tuple[RoundRecord, ...]
    suggestions: tuple[SuggestionRecord, ...]
    linked_pool: Pool | None
    data_problem: str | None  # why there is no pool
    changes: DataChanges
    grown_at: str  # when items were last added to the data; empty if never
    ids_shifted_at: str | None  # when ids last passed from one row to another
    item_count: int  # known without the data too
    items: dict[int, ItemRecord]  # those that the log mentions, by number
    log: LabelLog
    _number_at: dict[int, int]
    opened_rounds: dict[str, Any]  # each one's `sampling.Round`, for this pool and these classes
    _suggested: tuple[object, tuple[Suggestions, ...]] | None  # with the records and the pool behind them
    _tallies: dict[int | None, Tally]  # perhaps some events behind
    _derived: tuple[object, dict[object, Any]]

    def frozen(self) -> "ProjectState":
        """As it is now, for another thread."""
        state = ProjectState()
        self.suggested()  # or each copy would have its own, and the model would seem out of date
        vars(state).update({name: getattr(self, name) for name in ProjectState.__annotations__})
        state.items, state._number_at, state.log = copy(self.items), copy(self._number_at), self.log.frozen()
        state._tallies, state._derived = copy(self._tallies), (state._moment, self._derived_now())
        return state

    def derived(self, key: object, work_out: Callable[[], T]) -> T:
        """What follows from the log, the rounds and the pool, worked out once for each state of them."""
        known = self._derived_now()
        if key not in known:
            known[key] = work_out()
        return known[key]

    def _derived_now(self) -> dict[object, Any]:
        if self._derived[0] != self._moment:
            self._derived = self._moment, {}
        return self._derived[1]

    @property
    def _moment(self) -> object:
        return self.revision, len(self.rounds), self.linked_pool, self.annotator, self.split, self.grown_at

    @property
    def pool(self) -> Pool:
        if self.linked_pool is None:
            raise WorkbenchError(self.data_problem)
        return self.linked_pool

    @property
    def classes(self) -> ClassList:
        return self.log.classes

    @property
    def revision(self) -> object:
        """Differs after any change to the log, the classes or the suggestions."""
        return self.log, len(self.log.stored_events), *(record.time for record in self.suggestions)

    @property
    def column_titles(self) -> dict[str, str]:
        """What the file calls each column now, by the project's name for it."""
        if self.linked_pool and self.linked_pool.table:
            written = self.linked_pool.table.written_names
        else:
            written = {name: title for title, name in self.spec.renamed.items()}
        return {name: written.get(name, name) for name in self.spec.roles}

    @property
    def described_columns(self) -> dict[str, str]:
        """The descriptions by the columns' titles, in the table's order."""
        titles = self.column_titles if self.descriptions else {}
        return {title: self.descriptions[name] for name, title in titles.items() if name in self.descriptions}

    @property
    def aliases(self) -> dict[str, str]:
        """What others see in the place of each name that came from a login."""
        logins = logins_among(self.name_origins)
        return self.derived(frozenset(logins), lambda: aliases(self.log.stored_events, logins))

    def row_of(self, item: str) -> int:
        row = self.pool.find(str(item))
        if row is None:
            raise WorkbenchError(f"There is no item {item!r}. Ids here look like {self.pool.ids[0]!r}.")
        return row

    def id_of(self, number: int) -> str:
        """A lost item's id may have passed to another row, and must not be mistaken for it."""
        item = self.items[number]
        reused = item.position is None and (self.linked_pool is None or self.pool.find(item.id) is not None)
        return f"{item.id} (gone, {number})" if reused else item.id

    def number_at(self, row: int) -> int | None:
        return self._number_at.get(row)

    def state_at(self, row: int) -> ItemState:
        return self.log.item_states.get(self._number_at.get(row, -1)) or ItemState()

    def rows_with(self, *statuses: Status) -> Ints:
        rows = (self.items[n].position for n, s in self.log.item_states.items() if s.status in statuses)
        return np.array([row for row in rows if row is not None], np.int64)

    def skipped_rows(self) -> Ints:
        """Also those that the annotator skipped in their overlap, and a colleague has answered."""
        rows, me = self.rows_with(Status.SKIPPED), self.annotator
        if self.linked_pool is None or (portion := self.portion_of(me)) is None:
            return rows
        passed = (
            self.items[number].position
            for number, s in self.log.labeled.items()
            if any(e.kind is Kind.SKIP and e.annotator == me for e in s.passes) and me not in s.answers
        )
        shared = [row for row in passed if row is not None and portion.rows[row] and not portion.alone[row]]
        return np.r_[rows, np.array(shared, np.int64)]

    def available(self) -> Bools:
        """The rows still to ask about. An answer settles an item's exact duplicates too."""
        return self.pool.unlike(self.tally().labels.rows)

    def turn(self) -> Turn:
        queries = self.log.queries
        return Turn(self.available(), len(queries), (queries[-1].cursor or 0) if queries else 0)

    def fit_request(self) -> FitRequest:
        training_set = self.tally().training_set
        if self.keeps_to_share and (portion := self.portion_of(self.annotator)):
            training_set = replace(training_set, candidates=portion.alone)
        wording = tuple((each.name, each.guideline) for each in self.classes.active if self.reads_names)
        return FitRequest(training_set, self.settings, self.seed, wording, self.suggested())

    @property
    def reads_names(self) -> bool:
        """Whether the class names may give guesses."""
        return self.settings.use_names and self.linked_pool is not None and bool(self.pool.worded)

    @property
    def has_head_start(self) -> bool:
        """Whether there may be guesses before any label."""
        return self.reads_names or bool(self.suggested())

    def suggested(self) -> tuple[Suggestions, ...]:
        """Each source's suggestions for today's items and classes. None while the data is missing."""
        pool, records = self.linked_pool, self.suggestions
        moment = pool, self.classes, [record.time for record in records]
        if self._suggested is None or self._suggested[0] != moment:
            self._suggested = moment, tuple(joined(each, pool, self.classes) for each in records if pool)
        return self._suggested[1]

    def suggestions_of(self, source: str) -> Suggestions:
        known = {name_key(each.source): each for each in self.suggested()}
        if (found := known.get(name_key(str(source)))) is None:
            names = [each.source for each in self.suggestions]
            remedy = f"The sources are: {listing(names)}." if names else "Import some first."
            raise WorkbenchError(self.data_problem or f"There are no suggestions from {source!r}. {remedy}")
        return found

    def portion_of(self, name: str) -> Portion | None:
        """None for someone who has no share."""
        if self.split is None or (place := self.split.place_of(name)) is None:
            return None
        return Assignment.of(self.split, self.pool).portion(place)

    @property
    def keeps_to_share(self) -> bool:
        has_share = self.split is not None and self.split.place_of(self.annotator) is not None
        return has_share and name_key(self.annotator) not in self.beyond_share

    def labeled_count(self) -> int:
        """Without the labels whose items are gone from the data."""
        return len(self.tally().training_set)

    def tally(self, about: int | None = None) -> Tally:
        """`about` is as in `evidence.basis_of`. It matters only for outdated and disputed answers."""
        tally = self._tallies[None] = Tally.of(self.log, self.items, self._tallies.get(None))
        if about is not None and tally.depends_on_class:
            tally = self._tallies[about] = Tally.of(self.log, self.items, self._tallies.get(about), about)
        return tally

    def labels(self, about: int | None = None) -> Labels:
        """The rows that have an answer, their own or an exact duplicate's."""
        pool, labels = self.pool, self.tally(about).labels
        return self.derived(labels, lambda: labels.with_duplicates(pool.twins, pool.twinned_rows))
