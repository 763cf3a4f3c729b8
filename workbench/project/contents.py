"""What a project holds: its facts, questions, items and logs."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.results import About, DataChanges, StoredGoal
from workbench.core.settings import Settings
from workbench.items.duplicates.works import Joins, Works
from workbench.items.groups import GroupRule, Groups, groups_by
from workbench.items.pool import Pool
from workbench.items.sources import DataSpec
from workbench.items.split import Split
from workbench.learning.suggestions import Suggestions
from workbench.log.classes import ClassList, name_key
from workbench.log.label_log import ItemState, LabelLog, Status
from workbench.log.logins import aliases, logins_among
from workbench.log.tally import Tally
from workbench.storage.records import (
    FIRST_QUESTION,
    Event,
    ItemRecord,
    QuestionRecord,
    RoundRecord,
    SuggestionRecord,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Aim:
    """What one question is to achieve in one batch."""

    goal: StoredGoal
    former_goals: Mapping[str, Mapping[str, Any]]  # by name, the options with which each was last left
    statement: Mapping[str, Any] | None  # what the goal was last reached for


class Shared(Generic[T]):
    """An attribute that all questions of a project have in common."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, state: "ProjectContents", owner: type | None = None) -> T:
        return state._shared[self._name]

    def __set__(self, state: "ProjectContents", value: T) -> None:
        state._shared[self._name] = value


class ProjectContents:
    """As one question sees them. The others are its `questions`."""

    path = Shared[Path]()
    annotator = Shared[str]()
    awaits_annotator = Shared[bool]()
    name_origins = Shared[Mapping[str, bool]]()  # whether each came from a login, where that is known
    spec = Shared[DataSpec]()
    settings = Shared[Settings]()
    seed = Shared[int]()
    repeat_every = Shared[int]()
    about = Shared[About]()
    instructions = Shared[str]()  # for all questions
    keywords = Shared[tuple[str, ...]]()
    keywords_against = Shared[tuple[str, ...]]()  # highlighted in a second colour
    descriptions = Shared[Mapping[str, str]]()  # by the project's names for the columns
    split = Shared[Split | None]()  # None if the work has never been split
    group_rule = Shared[GroupRule | None]()  # which items belong together
    beyond_share = Shared[frozenset[str]]()  # the keys of the names of those who go on with the rest
    linked_pool = Shared[Pool | None]()
    data_problem = Shared[str | None]()  # why there is no pool
    changes = Shared[DataChanges]()
    batch = Shared[int | None]()  # the one that is asked about and stated for, from 1; None for all together
    grown_at = Shared[str]()  # when items were last added to the data; empty if never
    grown_before = Shared[Mapping[str, str]]()  # `grown_at` as it was for each earlier `Pool.content_digest`
    ids_shifted_at = Shared[str | None]()  # when ids last passed from one row to another
    item_count = Shared[int]()  # known without the data too
    items = Shared[dict[int, ItemRecord]]()  # those that the logs mention, by number
    joins = Shared[Joins]()
    _works = Shared[Works]()
    _number_at = Shared[dict[int, int]]()
    _shared: dict[str, Any]

    question: QuestionRecord
    log: LabelLog
    aims: tuple[Aim, ...]  # for each batch
    rounds: tuple[RoundRecord, ...]
    suggestions: tuple[SuggestionRecord, ...]
    opened_rounds: dict[str, Any]  # each one's `sampling.Round`, for this pool and these classes
    _suggested: tuple[object, tuple[Suggestions, ...]] | None  # with the records and the pool behind them
    _tallies: dict[int | None, Tally]  # perhaps some events behind
    _derived: tuple[object, dict[object, Any]]

    @property
    def all_questions(self) -> list[Self]:
        """In the order of their numbers, the removed ones too."""
        return self._shared["all_questions"]

    @property
    def questions(self) -> list[Self]:
        return [each for each in self.all_questions if not each.question.removed]

    def question_named(self, name: str) -> Self:
        for each in self.questions:
            if name_key(each.question.name) == name_key(str(name)):
                return each
        names = listing([each.question.name for each in self.questions], 20)
        raise WorkbenchError(f"There is no question {name!r}. The questions are: {names}.")

    @property
    def leader(self) -> Self | None:
        """Of a follow-up, the question on whose answer it depends."""
        after = self.question.after
        return None if after is None else self.all_questions[after - FIRST_QUESTION]

    @property
    def works(self) -> Works:
        """The records that are joined as duplicates. None are while the data is missing."""
        if self._works.joins is not self.joins or self._works.pool is not self.linked_pool:
            self._works = Works(self.joins, self.linked_pool)
        return self._works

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
        return (
            self.revision,
            len(self.rounds),
            self.linked_pool,
            self.annotator,
            self.split,
            self.grown_at,
            self.group_rule,
            self.batch,
        )

    @property
    def pool(self) -> Pool:
        if self.linked_pool is None:
            raise WorkbenchError(self.data_problem)
        return self.linked_pool

    @property
    def groups(self) -> Groups | None:
        """None unless the items are grouped, by a rule that today's data can follow."""
        return groups_by(self.group_rule, self.linked_pool)

    @property
    def classes(self) -> ClassList:
        return self.log.classes

    @property
    def revision(self) -> object:
        """Differs after any change to the log, the classes or the suggestions, or to a follow-up's scope."""
        scope = self.leader and (self.leader.revision, self.question.after_class)
        return (
            self.log,
            len(self.log.stored_events),
            scope,
            self.works,
            *(record.time for record in self.suggestions),
        )

    @property
    def logs(self) -> list[LabelLog]:
        return [each.log for each in self.all_questions]

    def all_events(self) -> list[Event]:
        """Of all questions, as stored, in the order of their times."""
        if len(self.logs) == 1:
            return self.log.stored_events
        return list(heapq.merge(*(log.stored_events for log in self.logs), key=lambda event: event.time))

    def next_undo(self) -> str | None:
        """This person's latest action, whichever question it was about."""
        return self._latest(LabelLog.next_undo)[1]

    def next_redo(self) -> str | None:
        undone_at, action = self._latest(LabelLog.next_redo)
        others = (log for log in self.logs if action not in log.actions)
        return None if any(log.acted_at.get(self.annotator, "") > undone_at for log in others) else action

    def _latest(self, next_in: Callable[[LabelLog, str], str | None]) -> tuple[str, str | None]:
        logs = (each.log for each in self.questions)
        found = [(log.moved_at[action], action) for log in logs if (action := next_in(log, self.annotator))]
        return max(found, default=("", None))

    def size_of(self, action: str | None) -> int:
        """How many events undoing or redoing it goes through."""
        return sum(log.size_of(action) for log in self.logs if action in log.actions)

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
        sizes = tuple(len(log.stored_events) for log in self.logs)
        return self.derived((frozenset(logins), sizes), lambda: aliases(self.all_events(), logins))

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

    def number_at(self, row: int, own: bool = False) -> int | None:
        """Under which the log has the row's work, unless the record's `own` is wanted."""
        return self._number_at.get(row if own else self._works.standing(row))

    def state_at(self, row: int) -> ItemState:
        return self.log.item_states.get(self.number_at(row) or -1) or ItemState()

    def history_at(self, row: int) -> list[Event]:
        return self.log.history(self.number_at(row) or -1)

    def rows_with(self, *statuses: Status) -> Ints:
        rows = (self.items[n].position for n, s in self.log.item_states.items() if s.status in statuses)
        return np.array([row for row in rows if row is not None], np.int64)

    def tally(self, about: int | None = None) -> Tally:
        """`about` is as in `evidence.basis_of`. It matters only for outdated and disputed answers."""
        tally = self._tallies[None] = Tally.of(self.log, self.items, self._tallies.get(None))
        if about is not None and tally.depends_on_class:
            tally = self._tallies[about] = Tally.of(self.log, self.items, self._tallies.get(about), about)
        return tally
