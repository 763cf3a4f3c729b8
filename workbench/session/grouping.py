"""Putting items into groups, and one answer for a whole group."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace

from workbench.analysis.subsets import By, as_columns, column_named
from workbench.core.errors import WorkbenchError
from workbench.core.reasons import DRAWN, Reason
from workbench.goals.registry import goal_of
from workbench.items.groups import GroupRule, Groups
from workbench.log.evidence import Basis, basis_of
from workbench.log.label_log import Status
from workbench.project.state import ProjectState
from workbench.sampling.group_census import GROUP
from workbench.session.queries import OpenQuery
from workbench.session.session import Session
from workbench.storage.records import Event, Given, Kind


@dataclass(frozen=True)
class GroupReply:
    """What the person saw of the other items in the group, and said of some. All are rows."""

    in_sight: Collection[int] = ()  # at least in small
    opened: Collection[int] = ()  # shown as the item that is asked about is
    exceptions: Mapping[int, Event] = field(default_factory=dict)


def rule_for(state: ProjectState, by: By | None, within_seconds: float | None) -> GroupRule | None:
    if not by and within_seconds is None:
        return None
    return GroupRule(
        tuple(column_named(state, name) for name in (as_columns(by) if by else ())), within_seconds
    )


def group_items(session: Session, rule: GroupRule | None) -> None:
    if rule and len(groups := Groups.of(rule, session.pool)) == 1 < len(session.pool):
        raise WorkbenchError(f"{groups.summary} Choose a column that tells them apart, or fewer seconds.")
    session.set_facts({"groups": rule and asdict(rule)})


def members_of(state: ProjectState, row: int) -> list[int]:
    """Of its group, those that the question is about, and the row itself."""
    if state.groups is None:
        return [row]
    scope = state.scope()
    return [
        each for each in state.groups.members(row).tolist() if each == row or scope is None or scope[each]
    ]


def needs_all_opened(state: ProjectState) -> bool:
    """Whether the goal is a count of groups, which needs evidence about every member."""
    return goal_of(state).quantity(state) == GROUP


def covered_by(state: ProjectState, row: int) -> list[int]:
    """The other members that an answer is for: not those that this person has looked at and answered."""
    weakest = Basis.GUESS_SEEN if needs_all_opened(state) else Basis.WITH_GROUP

    def is_settled(other: int) -> bool:
        item = state.state_at(other)
        if own := item.answers.get(state.annotator):
            edited_at = state.items[own.item or 0].edited_at
            return bool(item.ruling) or basis_of(own, state.classes, edited_at) <= weakest
        return bool(item.ruling) or item.status is Status.UNUSABLE

    return [other for other in members_of(state, row) if other != row and not is_settled(other)]


def answer_group(session: Session, query: OpenQuery, event: Event, reply: GroupReply | None) -> None:
    """One action. A skip is for the open members too, and a mark of unusable only for the item itself."""
    if reply is None:
        session.answer(query, event)
        return
    others: dict[int, Event] = {}
    # Nothing is overwritten unseen, nor by a glance where a closer look is asked for.
    replaceable = {*reply.opened, *(() if needs_all_opened(session) else reply.in_sight)}
    for row in () if query.is_repeat or event.kind is Kind.UNUSABLE else covered_by(session, query.row):
        if not session.state_at(row).deciding or (row in replaceable and event.kind is Kind.LABEL):
            is_shown = row in reply.in_sight
            given = Given.SINGLY if row in reply.opened else Given.WITH_GROUP if is_shown else Given.IN_BULK
            others[row] = replace(event, given=given)
    others |= {row: own for row, own in reply.exceptions.items() if row != query.row}
    is_seen = event.prediction_visible or session.sightings.for_query(query)

    def record_others() -> None:
        entries = []
        for row, own in others.items():
            seen = own.prediction_visible if is_seen is False else is_seen
            entries.append((row, replace(own, reason=Reason.GROUP, seconds=None, prediction_visible=seen)))
            session.open_queries.pop(row, None)
        if entries:
            session.record(entries, each_judged=True)

    own = replace(reply.exceptions.get(query.row, event), seconds=event.seconds)
    # The others leave a round before the drawn item does, so that none of them passes for the next draw.
    # A check was drawn from among them, so there they leave after it.
    with session.one_action():
        if query.reason in DRAWN:
            record_others()
        session.answer(query, own)
        if query.reason not in DRAWN:
            record_others()
