"""All that can be read of an open project, apart from its model."""

import heapq
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.results import About, DataChanges, StoredGoal
from workbench.core.settings import Settings
from workbench.items.duplicates.works import Joins, Works
from workbench.items.groups import GroupRule, Groups, groups_by
from workbench.items.pool import Pool
from workbench.items.sources import DataSpec
from workbench.items.split import Assignment, Portion, Split
from workbench.learning.choice import Turn
from workbench.learning.outcomes import ONE_CLASS, Outcomes
from workbench.learning.suggestions import Suggestions
from workbench.learning.training_set import TrainingSet
from workbench.log.classes import ClassList, name_key
from workbench.log.label_log import ItemState, LabelLog, Status
from workbench.log.logins import aliases, logins_among
from workbench.log.tally import Labels, Tally
from workbench.project.suggested import joined
from workbench.storage.records import (
    FIRST_QUESTION,
    Event,
    ItemRecord,
    Kind,
    QuestionRecord,
    RoundRecord,
    SuggestionRecord,
)

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class FitRequest:
    """All that a fit needs besides the features. Safe to hand to another thread."""

    training_set: TrainingSet  # rows are rows of the pool
    settings: Settings
    seed: int
    wording: tuple[tuple[str, str], ...] = ()  # each class's name and guideline, if they are a head start
    suggestions: tuple[Suggestions, ...] = ()
    outcomes: Outcomes = ONE_CLASS

    @property
    def class_count(self) -> int:
        return int(self.training_set.distributions.shape[1])

    def first(self, count: int) -> "FitRequest":
        return replace(self, training_set=self.training_set.first(count))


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

    def __get__(self, state: "ProjectState", owner: type | None = None) -> T:
        return state._shared[self._name]

    def __set__(self, state: "ProjectState", value: T) -> None:
        state._shared[self._name] = value


class ProjectState:
    """A project, as one of its questions sees it. The others are its `questions`.

    It has no way to the file. A `Workspace` is one that changes; `frozen` gives one that never does.
    """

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

    def frozen(self) -> "ProjectState":
        """As it is now, for another thread."""
        shared = {name: value for name, value in self._shared.items() if name in vars(ProjectState)}
        shared |= {"items": copy(self.items), "_number_at": copy(self._number_at), "all_questions": []}
        for own in self.all_questions:  # a follow-up comes after the question that it depends on
            state = ProjectState()
            own.suggested()  # or each copy would have its own, and the model would seem out of date
            vars(state).update({name: getattr(own, name) for name in ProjectState.__annotations__})
            state._shared, state.log, state._tallies = shared, own.log.frozen(), copy(own._tallies)
            state._derived = state._moment, own._derived_now()
            shared["all_questions"].append(state)
        return shared["all_questions"][self.question.number - FIRST_QUESTION]

    def of_batch(self, batch: int | None) -> "ProjectState":
        """As it would be if that batch were being worked on. None is for all of them together."""
        if batch == self.batch or self.spec.batch_count == 1:
            return self

        def work_out() -> ProjectState:
            for each in self.all_questions:
                each.tally()  # or each copy would go through the log
            state = self.frozen()
            state.batch = batch
            for each in state.all_questions:
                each._derived = None, {}
            return state

        others = [(each.revision, each.question, each.aims, len(each.rounds)) for each in self.all_questions]
        known = self.derived("batches", dict[int | None, tuple[object, ProjectState]])
        if batch not in known or known[batch][0] != others:
            known[batch] = others, work_out()
        return known[batch][1]

    @property
    def batches(self) -> list["ProjectState"]:
        return [self.of_batch(batch) for batch in range(1, self.spec.batch_count + 1)]

    @property
    def last_batch(self) -> int:
        """Of those that it is about."""
        return self.batch or self.spec.batch_count

    @property
    def batch_title(self) -> str:
        """Such as "Batch 2 (update.ris)". Empty while there is only one."""
        if self.spec.batch_count == 1:
            return ""
        sources = zip(self.spec.source_names, self.spec.sources, strict=True)
        names = [name for name, source in sources if source.batch == self.batch]
        return f"Batch {self.batch} ({listing(names, 3)})" if names else "All batches"

    @property
    def batch_rows(self) -> slice:
        return slice(0, len(self.pool)) if self.batch is None else self.pool.rows_of(self.batch)

    @property
    def checks_since(self) -> str:
        """An earlier check could not have drawn all items of the batch."""
        if self.last_batch == self.spec.batch_count:
            return self.grown_at
        return self.grown_before.get(self.pool.content_digest(self.last_batch), self.grown_at)

    @property
    def goal(self) -> StoredGoal:
        return self.aims[self.last_batch - 1].goal

    @property
    def former_goals(self) -> Mapping[str, Mapping[str, Any]]:
        return self.aims[self.last_batch - 1].former_goals

    @property
    def statement(self) -> Mapping[str, Any] | None:
        return self.aims[self.last_batch - 1].statement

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
    def condition(self) -> int | None:
        """The index of the `leader`'s class after which it is asked; None if that has been removed."""
        return self.leader.classes.index_of.get(self.question.after_class or 0) if self.leader else None

    @property
    def condition_name(self) -> str:
        assert self.leader and self.question.after_class
        classes, index = self.leader.classes, self.condition
        return classes.records[self.question.after_class].name if index is None else classes.title(index)

    @property
    def condition_words(self) -> str:
        """Of a follow-up, such as "where “decision” is “exclude”"."""
        assert self.leader
        verb = "has" if self.leader.classes.takes_several else "is"
        return f"where “{self.leader.question.name}” {verb} “{self.condition_name}”"

    @property
    def works(self) -> Works:
        """The records that are joined as duplicates. None are while the data is missing."""
        if self._works.joins is not self.joins or self._works.pool is not self.linked_pool:
            self._works = Works(self.joins, self.linked_pool)
        return self._works

    @property
    def size(self) -> int:
        """How many rows are in the `scope`."""
        return len(self.pool) if (scope := self.scope()) is None else int(np.count_nonzero(scope))

    @property
    def outside_count(self) -> int:
        """The other rows. In `labels` they pass for unusable, but no statement may call them so."""
        return len(self.pool) - self.size

    def out_of_scope(self) -> Ints:
        return np.empty(0, np.int64) if (scope := self.scope()) is None else np.flatnonzero(~scope)

    def in_scope(self, rows: Bools) -> Ints:
        return np.flatnonzero(rows if (scope := self.scope()) is None else rows & scope)

    def scope(self) -> Bools | None:
        """The rows that are asked about, and that a statement is about. None if that is all of them.

        They are those of the `batch` to which the question `applies`.
        """
        in_batch, applies = self.batch_mask(), self.applies()
        if in_batch is None or applies is None:
            return applies if in_batch is None else in_batch
        return self.derived("scope", lambda: in_batch & applies)

    def batch_mask(self) -> Bools | None:
        """None if the batch has all rows."""

        def work_out() -> Bools:
            mask = np.zeros(len(self.pool), bool)
            mask[self.batch_rows] = True
            return mask

        return self.derived("batch", work_out) if self.batch and self.spec.batch_count > 1 else None

    def applies(self) -> Bools | None:
        """The rows of any batch about which it is asked; None if that is all. A work has one such record.

        Where people disagree on the answer that a follow-up depends on, it is enough that one gave it.
        """
        if (leader := self.leader) is None and not self.works.records:
            return None

        def work_out() -> Bools:
            scope = np.ones(len(self.pool), bool) if leader is None else following(leader)
            scope[self.works.copies] = False
            return scope

        def following(leader: ProjectState) -> Bools:
            labels, scope = leader.labels(in_any_batch=True), np.zeros(len(self.pool), bool)
            if (index := self.condition) is not None:
                scope[labels.rows] = leader.classes.holds(labels.classes, index)
                for at in np.flatnonzero(labels.are_contested & (labels.classes >= 0)).tolist():
                    answers = leader.state_at(labels.answered_rows[at]).answers.values()
                    named = np.array(list(leader.log.classes_named(answers)), np.int64)
                    scope[labels.rows[at]] |= leader.classes.holds(named, index).any()
            return scope

        return self.derived("applies", work_out)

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
        """The batch of this person's latest action, whichever question it was about."""
        return self._latest(LabelLog.next_undo)[1]

    def next_redo(self) -> str | None:
        undone_at, batch = self._latest(LabelLog.next_redo)
        others = (log for log in self.logs if batch not in log.batches)
        return None if any(log.acted_at.get(self.annotator, "") > undone_at for log in others) else batch

    def _latest(self, next_in: Callable[[LabelLog, str], str | None]) -> tuple[str, str | None]:
        logs = (each.log for each in self.questions)
        found = [(log.moved_at[batch], batch) for log in logs if (batch := next_in(log, self.annotator))]
        return max(found, default=("", None))

    def size_of(self, batch: str | None) -> int:
        """How many events undoing or redoing it goes through."""
        return sum(log.size_of(batch) for log in self.logs if batch in log.batches)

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
        available, scope = self.pool.unlike(self.tally().labels.rows), self.scope()
        return available if scope is None else available & scope

    def apart_from(self, rows: Ints) -> Bools:
        """For each row, whether it is none of `rows`, no exact duplicate of one and in no group with one."""
        unlike = self.pool.unlike(rows)
        return unlike if (groups := self.groups) is None else ~groups.around(~unlike)

    def turn(self) -> Turn:
        queries = self.log.queries
        return Turn(self.available(), len(queries), (queries[-1].cursor or 0) if queries else 0)

    def training_set(self) -> TrainingSet:
        """Of a group with no item left open, one label of each class, if possible one that was asked for.

        A label that is left out in turn would otherwise be predicted from its siblings, which no open item
        has. That would flatter the accuracy, the calibration and the model's own tuning.
        """
        labels, groups = self.tally().training_set, self.groups
        if groups is None:
            return labels

        def work_out() -> TrainingSet:
            codes, history = groups.codes[labels.rows], labels.first_answers
            is_done = (groups.counts(self.labels().rows) == groups.sizes)[codes]
            order = np.argsort(~np.isin(labels.rows, history.rows), kind="stable")
            kinds = codes * (labels.classes.max(initial=0) + 1) + labels.classes
            kept = ~is_done
            kept[order[np.unique(kinds[order], return_index=True)[1]]] = True
            history = replace(history, labels_before=np.r_[0, kept.cumsum()][history.labels_before])
            others = np.ones(len(self.pool), bool)
            others[labels.rows[~kept]] = False
            return replace(
                labels[kept], history=history[others[history.rows]], candidates=others, scope=others
            )

        return self.derived(labels, work_out)

    def fit_request(self) -> FitRequest:
        training_set = self.training_set()
        if self.keeps_to_share and (portion := self.portion_of(self.annotator)):
            training_set = replace(training_set, candidates=_both(portion.alone, training_set.candidates))
        if (scope := self.scope()) is not None:
            about = _both(scope, training_set.scope) if self.leader else training_set.scope
            training_set = replace(
                training_set, candidates=_both(scope, training_set.candidates), scope=about
            )
        wording = tuple((each.name, each.guideline) for each in self.classes.active if self.reads_names)
        return FitRequest(
            training_set, self.settings, self.seed, wording, self.suggested(), self.classes.outcomes
        )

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
        portion = Assignment.of(self.split, self.pool).portion(place)
        return self.derived(portion, lambda: portion.of_works(self.works)) if self.works.records else portion

    @property
    def keeps_to_share(self) -> bool:
        has_share = self.split is not None and self.split.place_of(self.annotator) is not None
        return has_share and name_key(self.annotator) not in self.beyond_share

    def labeled_count(self, in_batch: bool = False) -> int:
        """Without the labels whose items are gone from the data."""
        if in_batch and self.linked_pool and self.batch_title:
            return int(np.count_nonzero(self.tally().labels.within(self.batch_rows).classes >= 0))
        return len(self.tally().taught_classes)

    def tally(self, about: int | None = None) -> Tally:
        """`about` is as in `evidence.basis_of`. It matters only for outdated and disputed answers."""
        tally = self._tallies[None] = Tally.of(self.log, self.items, self._tallies.get(None))
        if about is not None and tally.depends_on_class:
            tally = self._tallies[about] = Tally.of(self.log, self.items, self._tallies.get(about), about)
        return tally

    def labels(self, about: int | None = None, in_any_batch: bool = False) -> Labels:
        """The rows that have an answer, their own or an exact duplicate's, or lie outside the `scope`."""
        pool, labels = self.pool, self.tally(about).labels

        def work_out() -> Labels:
            found = labels.with_duplicates(pool.twins, pool.twinned_rows)
            scope = self.applies() if in_any_batch else self.scope()
            return found if scope is None else found.leaving_out(np.flatnonzero(~scope))

        return self.derived((labels, in_any_batch and self.spec.batch_count > 1), work_out)


def _both(mask: Bools, other: Bools | None) -> Bools:
    return mask if other is None else mask & other
