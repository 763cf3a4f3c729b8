"""An open project as one person works on it: what they are asked, have seen and answer."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np

from workbench.core.arrays import Bools
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus
from workbench.goals.base import Goal, Plan
from workbench.goals.pending import Pending
from workbench.goals.registry import goal_of
from workbench.goals.results import statement_made
from workbench.items.pool import Pool
from workbench.log.events import WITHDRAWAL, as_ruling
from workbench.project.trainer import PoolModel
from workbench.project.workspace import Workspace
from workbench.sampling.rounds import Round
from workbench.session.own_share import audit_waits
from workbench.session.planning import Planned, usable
from workbench.session.queries import OpenQuery, choose_query, query_behind, with_provenance
from workbench.session.questions import require_in_scope
from workbench.session.sightings import Sightings
from workbench.storage.records import FIRST_QUESTION, Event, Given, ItemRecord, Kind

_REPLIES = (Kind.LABEL, Kind.SKIP, Kind.UNUSABLE)


class Session(Workspace):
    """It fits no model and makes no plan: a script does that when asked, and the window in the background."""

    def _begin(self) -> None:
        super()._begin()
        self.open_queries: dict[int, OpenQuery] = {}  # by row, until each is answered
        self.planned: Planned | None = None
        self.sightings: Sightings = Sightings(self, lambda: self.leader.sightings if self.leader else None)

    def put_link(self, pool: Pool, items: Iterable[ItemRecord]) -> None:
        if pool is not self.linked_pool:  # rows may now mean other items
            for each in self.all_questions:
                each.open_queries.clear()
        super().put_link(pool, items)

    # Asking

    @property
    def plan(self) -> Plan | None:
        """The latest, if it is still for this goal, data and classes."""
        return usable(self, self.planned)

    def next_query(
        self, model: Callable[[], PoolModel | None], follows_goal: bool = True
    ) -> OpenQuery | None:
        """Without the goal, labeling can go on when the goal cannot be followed."""
        # A repeat that was passed by must not swallow a later correction.
        self.open_queries = {row: each for row, each in self.open_queries.items() if not each.is_repeat}
        plan = self.plan if follows_goal else None
        if plan and (made := plan.due_round(self)):
            self.begin_round(made)
        plan = plan and replace(plan, ranked=self.sightings.forgotten(plan.ranked))
        goal = goal_of(self) if follows_goal else None
        if query := choose_query(self, model, goal, plan, self.sightings.examples):
            self.open_queries[query.row] = query
            if query.is_repeat:
                self.sightings.repeat_asked(query.row)
        return query

    def begin_round(self, made: Round) -> Round:
        if not audit_waits(self):
            self.add_round(made.record)
            self.opened_rounds[made.record.id] = made
        return made

    def concealed_rows(self, only_upcoming: bool = False) -> Bools:
        """The rows whose guesses and labels must stay out of sight, as the goal may draw them."""
        goal, concealed = goal_of(self), np.zeros(len(self.pool), bool)
        if (draws := goal.draws_under_way(self)) and draws.round:
            pending = Pending.of(self, goal.sought(self.classes))
            # A draw that was skipped or taken back is asked about again.
            concealed = ~self.apart_from(np.r_[goal.upcoming(self, self.plan), draws.rows, pending.skipped])
            if not only_upcoming:
                concealed |= draws.round.weights > 0
            concealed &= pending.mask & self.pool.unlike(np.setdiff1d(pending.stuck, pending.skipped))
        concealed[self.works.copies] = concealed[self.works.originals]
        return concealed

    # Answering

    def answer(self, query: OpenQuery, event: Event) -> None:
        """An answer is blind only if neither the `event` nor the sightings say otherwise."""
        seen = _seen(event.prediction_visible, self.sightings.for_query(query))
        self.record([(query.row, with_provenance(self, query, replace(event, prediction_visible=seen)))])
        self.open_queries.pop(query.row, None)

    def reply(
        self,
        rows: Iterable[int],
        event: Event,
        answers_repeats: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        """The same event for rows that the person picked, as one action. It answers their open queries.

        Unless it `answers_repeats`, whoever picks a labeled item means to correct it.
        """
        rows = list(dict.fromkeys(self.works.standing(int(row)) for row in rows))
        if event.kind is Kind.LABEL:
            require_in_scope(self, rows)
        asked = {
            row: query
            for row in (rows if event.kind in _REPLIES else ())
            if (query := self.open_queries.get(row))
            and (not query.is_repeat or (answers_repeats and len(rows) == 1))
            and not (query.hides_label and len(rows) > 1 and event.kind is Kind.LABEL)
        }
        if len(rows) == len(asked) == 1:
            self.answer(asked[rows[0]], event)
        elif rows:
            if event.kind in _REPLIES:
                event = replace(
                    event, prediction_visible=_seen(event.prediction_visible, self.sightings.for_rows(rows))
                )
            picked = replace(event, reason=Reason.MANUAL)
            self.record(
                [(row, with_provenance(self, asked[row], event) if row in asked else picked) for row in rows],
                progress=progress if len(rows) > 1 else no_progress,
            )
            for row in rows if event.kind in _REPLIES else ():
                self.open_queries.pop(row, None)

    def confirm_page(
        self, rows: Collection[int], label: Event, others: Mapping[int, Event] | None = None
    ) -> None:
        """One action: `label` for the `rows`, and what the person said of some `others` on the page."""
        require_in_scope(self, list(rows))
        answers = dict.fromkeys(rows, replace(label, reason=Reason.CONFIRMED))
        answers |= {row: replace(event, reason=Reason.MANUAL) for row, event in (others or {}).items()}
        if answers:
            self.record(
                [
                    (row, replace(e, given=Given.ON_A_PAGE, prediction_visible=True))
                    for row, e in answers.items()
                ]
            )

    def rule(self, row: int, label: Event) -> None:
        require_in_scope(self, [] if label is WITHDRAWAL else [row])
        self.record([(row, as_ruling(label, self.history_at(row)))])

    def withdraw_ruling(self, row: int) -> None:
        if self.state_at(row).ruling is None:
            raise WorkbenchError(f"There is no ruling on {self.pool.ids[row]!r} to withdraw.")
        self.rule(row, WITHDRAWAL)

    def vouch_for_imports(self, annotator: str | None = None, action: str | None = None) -> int:
        """Declare the imported labels, or one annotator's or import's, to be evidence. Returns how many."""
        entries = [
            (item.position, replace(answer, given=Given.VOUCHED, merge=None))
            for answer in self.log.answers()
            if answer.given is Given.IMPORTED and annotator in (None, answer.annotator)
            if action in (None, answer.action)
            if (item := self.items[answer.item or 0]).position is not None
            and answer.time > (item.edited_at or "")
        ]
        if entries:
            self.record(entries)
        return len(entries)

    def restore_skipped(self) -> None:
        self.reply(self.skipped_rows().tolist(), Event(kind=Kind.CLEAR))

    def undo(self) -> list[Event]:
        """The queries that the action had answered are open again."""
        events = super().undo()
        for event in events:
            own = self.all_questions[event.question - FIRST_QUESTION]
            if (event.cursor is not None or event.kind is Kind.REPEAT) and (
                query := query_behind(own, event)
            ):
                own.open_queries = own.open_queries | {query.row: query}
        return events

    def redo(self) -> list[Event]:
        events = super().redo()
        for event in events:
            if event.item and event.kind is not Kind.NOTE:
                own = self.all_questions[event.question - FIRST_QUESTION]
                if (row := self.items[event.item].position) is not None:
                    own.open_queries.pop(row, None)
        return events

    # Settings

    def set_goal(self, goal: Goal) -> None:
        goal.subsets(self)
        former = {**self.former_goals, self.goal.name: self.goal.options}
        self.set_facts(goal_facts(goal.checked(self.classes)) | {"former_goals": former})

    def note_statement(self, status: GoalStatus) -> None:
        """So that its withdrawal can be told. `status` must be of the project as it is."""
        if (
            status.reached
            and goal_of(self).has_statement
            and self.statement != (made := statement_made(self))
        ):
            with suppress(WorkbenchError):  # a read-only project still tells its status
                self.set_facts({"statement": made})

    def set_repeats(self, every: int) -> None:
        if not isinstance(every, int) or every < 0:
            raise WorkbenchError(
                f"Blind repeats come after a whole number of labels, or 0 for none, not {every!r}."
            )
        self.set_facts({"repeat_every": every})

    def remove_class(self, name: str, set_aside: bool) -> None:
        index = self.classes.index(name)
        given = [*self.log.answers(), *(each.ruling for each in self.log.labeled.values() if each.ruling)]
        answers = np.array([self.classes.given(each) for each in given], int)
        count = (self.classes.holds(answers, index) if index < len(self.classes) else answers == index).sum()
        if count and not set_aside:
            raise WorkbenchError(
                f"{name!r} has labels ({count:,}). Merge it into another class, or set its labels aside: "
                "its items are then asked about again, and adding the class again brings the labels back."
            )
        self.set_classes(self.classes.removing(name))


def goal_facts(goal: Goal) -> dict[str, object]:
    return {"goal": {"name": goal.name, "options": asdict(goal)}}


def _seen(said: bool | None, sighted: bool | None) -> bool | None:
    return True if said or sighted else None if None in (said, sighted) else False
