"""Items that belong together."""

from collections.abc import Iterable, Mapping

from workbench.analysis.subsets import By
from workbench.api.base import ProjectBase
from workbench.core.errors import WorkbenchError
from workbench.log.events import Answer, label_event, timed
from workbench.session import grouping
from workbench.session.queries import OpenQuery
from workbench.session.questions import require_in_scope
from workbench.storage.records import Event, Kind


class GroupCalls(ProjectBase):
    def group_items(self, by: By | None = None, within_seconds: float | None = None) -> None:
        """Say which items belong together. With neither argument, none do any more. Labels stay.

        Those of a group agree in the column or columns `by`. With `within_seconds`, they also lie in one
        folder, and each was taken at most that long after the one before.
        """
        grouping.group_items(self._now, grouping.rule_for(self._session, by, within_seconds))

    def groups(self) -> list[list[str]]:
        """Returns the ids of each group, the earliest first; an item on its own is a group of one."""
        groups, ids = self._now.groups, self._session.pool.ids
        return [] if groups is None else [ids.take(rows) for rows in groups.lists()]

    def group_of(self, item: str) -> list[str]:
        """Returns `item` and the others of its group that this question is about, the earliest first."""
        rows = grouping.members_of(self._now, self._session.row_of(item))
        return [self._session.pool.ids[row] for row in rows]

    def label_group(
        self,
        item: str,
        class_name: Answer,
        probability: float = 1.0,
        *,
        exceptions: Mapping[str, Answer | None] | None = None,
        opened: Iterable[str] = (),
        unseen: Iterable[str] = (),
        seconds: float | None = None,
    ) -> None:
        """Give `item` and the rest of its group `class_name` with that `probability`, as one action.

        `exceptions` gives some members another class, or None for unusable. Those, `item` and the members
        that the person `opened` count as evidence. The others were seen at a glance, unless they are
        `unseen`, and get a label that a goal audits. Members that you have answered before keep that answer.
        A count of groups asks next about each member of a drawn group that lacks evidence. `seconds` is
        the time taken.
        """
        session = self._now
        row, classes = session.row_of(item), session.classes
        members = set(grouping.members_of(session, row))
        require_in_scope(session, [row])

        def member(other: str) -> int:
            if (found := session.row_of(other)) not in members:
                raise WorkbenchError(f"{other!r} is not in the group of {item!r}. Label it on its own.")
            return found

        own = {
            member(other): Event(kind=Kind.UNUSABLE)
            if name is None
            else label_event(classes, name, probability)
            for other, name in (exceptions or {}).items()
        }
        reply = grouping.GroupReply(members - set(map(member, unseen)), set(map(member, opened)), own)
        event = timed(label_event(classes, class_name, probability), seconds)
        grouping.answer_group(session, session.open_queries.get(row) or OpenQuery(row), event, reply)
