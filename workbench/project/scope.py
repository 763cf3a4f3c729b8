"""Which rows a question is about: those of its batch, after its leader's answer, and in a person's share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.errors import listing
from workbench.core.results import StoredGoal
from workbench.items.split import Assignment, Portion
from workbench.learning.choice import Turn
from workbench.log.classes import name_key
from workbench.log.label_log import Status
from workbench.log.tally import Labels
from workbench.project.contents import ProjectContents
from workbench.storage.records import Kind


class ScopedProject(ProjectContents):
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

        def following(leader: ScopedProject) -> Bools:
            labels, scope = leader.labels(in_any_batch=True), np.zeros(len(self.pool), bool)
            if (index := self.condition) is not None:
                scope[labels.rows] = leader.classes.holds(labels.classes, index)
                for at in np.flatnonzero(labels.are_contested & (labels.classes >= 0)).tolist():
                    answers = leader.state_at(labels.answered_rows[at]).answers.values()
                    named = np.array(list(leader.log.classes_named(answers)), np.int64)
                    scope[labels.rows[at]] |= leader.classes.holds(named, index).any()
            return scope

        return self.derived("applies", work_out)

    def labels(self, about: int | None = None, in_any_batch: bool = False) -> Labels:
        """The rows that have an answer, their own or an exact duplicate's, or lie outside the `scope`."""
        pool, labels = self.pool, self.tally(about).labels

        def work_out() -> Labels:
            found = labels.with_duplicates(pool.twins, pool.twinned_rows)
            scope = self.applies() if in_any_batch else self.scope()
            return found if scope is None else found.leaving_out(np.flatnonzero(~scope))

        return self.derived((labels, in_any_batch and self.spec.batch_count > 1), work_out)

    def labeled_count(self, in_batch: bool = False) -> int:
        """Without the labels whose items are gone from the data."""
        if in_batch and self.linked_pool and self.leader:  # some may no longer follow
            return int(np.count_nonzero(self.labels().classes >= 0))
        if in_batch and self.linked_pool and self.batch_title:
            return int(np.count_nonzero(self.tally().labels.within(self.batch_rows).classes >= 0))
        return len(self.tally().taught_classes)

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
