"""Asking, answering and the classes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import EllipsisType

from workbench.analysis.labels import tag_names
from workbench.api.base import ProjectBase
from workbench.core.reasons import BY_COIN, DRAWN
from workbench.core.results import ClassInfo, Page, Query
from workbench.log.events import Answer, label_event, timed
from workbench.session.grouping import GroupReply, answer_group, members_of
from workbench.session.pages import PageRequest, next_page
from workbench.storage.records import Event, Given, Kind


class LabelingCalls(ProjectBase):
    def next_query(self) -> Query | None:
        """Returns the item most worth asking about, given every label so far; None when nothing is left."""
        asked = self._planned().next_query(self._model)
        if asked is None or asked.choice is None:
            return None
        kind = Kind.REPEAT if asked.is_repeat else asked.reason
        item = self._session.pool.ids[asked.row]
        chance = float(asked.choice.sampling_probability)
        weighs = asked.reason in BY_COIN | DRAWN
        return Query(item, chance if weighs else 1.0, asked.reason.explanation, str(kind), chance)

    def label(
        self,
        item: str | Iterable[str],
        class_name: Answer,
        probability: float = 1.0,
        *,
        others: Mapping[str, float] | None = None,
        seconds: float | None = None,
        prediction_visible: bool | None = False,
    ) -> None:
        """Give `item`, an id or several, the class `class_name` with that `probability`, or correct it.

        A question of tags takes a list of them, which may be empty, or each with its probability in a dict.
        `others` gives runners-up part of the rest, and `seconds` is the time taken. `prediction_visible` says
        that the person could see the model's guess; None if you cannot tell.
        """
        event = label_event(self._now.classes, class_name, probability, others)
        visible = None if prediction_visible is None else bool(prediction_visible)
        self._record(item, replace(timed(event, seconds), prediction_visible=visible))

    def next_page(self, size: int = 30) -> Page | None:
        """Returns up to `size` open items that the model puts in one class, alike ones together.

        None before the first label, and when none is left but those kept for blind answers.
        """
        session = self._now
        blind = [row for row, query in session.open_queries.items() if query.is_blind]
        passed = [row for item in self._passed if (row := session.pool.find(item)) is not None]
        request = PageRequest(size=size, asked=blind, passed=passed)
        found = next_page(session, self._model, session.plan, request)
        if found is None and passed:  # items that were left out of a confirmation come last
            self._passed.clear()
            return self.next_page(size)
        if found is None or found.class_index is None:
            return None
        items = [session.pool.ids[row] for row in found.rows.tolist()]
        self._page = set(items)
        session.sightings.add(found.rows)
        classes = session.classes
        return Page(classes.title(found.class_index), items, tag_names(classes, found.class_index))

    def confirm(self, items: Iterable[str], class_name: Answer, probability: float = 1.0) -> None:
        """Accept the suggested `class_name` for all these `items`, with that `probability`, as one action.

        They are stored as confirmed with the suggestion visible, so an audit still covers them.
        """
        event = label_event(self._now.classes, class_name, probability)
        rows = self._rows(items)
        self._session.confirm_page(rows, event)
        self._passed |= self._page
        self._passed -= {self._session.pool.ids[row] for row in rows}

    def skip(self, item: str | Iterable[str]) -> None:
        """Leave `item`, an id or several, for later. It is not asked about until it is cleared."""
        self._record(item, Event(kind=Kind.SKIP))

    def mark_unusable(self, item: str | Iterable[str]) -> None:
        """Say that `item`, an id or several, cannot be labeled at all."""
        self._record(item, Event(kind=Kind.UNUSABLE))

    def clear(self, item: str | Iterable[str]) -> None:
        """Withdraw your label or mark from `item`, an id or several, so that it can be asked about again."""
        self._record(item, Event(kind=Kind.CLEAR))

    def note(self, item: str, text: str) -> None:
        """Make `text` your note on `item`. Empty text removes it."""
        self._record(item, Event(kind=Kind.NOTE, note=str(text)))

    def undo(self) -> bool:
        """Take back your last action, also one from an earlier opening. Returns whether there was one."""
        return bool(self._session.undo())

    def redo(self) -> bool:
        """Do again what you last undid. Returns whether there was anything."""
        return bool(self._session.redo())

    def class_info(self) -> list[ClassInfo]:
        """Returns each class's name, colour, guideline and parent. A parent comes before its classes."""
        classes = self._now.classes
        listed = ((classes.entries[index], classes.parent_name(index)) for index in classes.outline)
        return [ClassInfo(entry.name, entry.colour, entry.guideline, parent) for entry, parent in listed]

    def add_class(
        self, name: str, *, split_from: str | Iterable[str] | None = None, parent: str | None = None
    ) -> None:
        """Add the class `name`, perhaps under a `parent`. A removed one comes back with its labels.

        `split_from` names the classes in which its items were put so far; by default the parent's, or else
        all. Answers of those classes stop being evidence, and a goal audits them.
        """
        sources = [split_from] if isinstance(split_from, str) else split_from
        self._session.set_classes(self._now.classes.adding(name, sources, parent))

    def edit_class(
        self,
        name: str,
        *,
        rename: str | None = None,
        colour: str | None = None,
        guideline: str | None = None,
        parent: str | EllipsisType | None = ...,
    ) -> None:
        """Give the class `name` a new name (`rename`), `colour` such as #0072b2, `guideline` or `parent`.

        A parent that does not exist is made, and None or "" takes the class out of its parent. To `label` an
        item with a parent says that it is of one of the classes under it.
        """
        classes = self._now.classes if parent is ... else self._now.classes.placing(name, parent)
        self._session.set_classes(classes.editing(name, rename, colour, guideline))

    def merge_classes(self, name: str, into: str) -> None:
        """Count all labels of the class `name` as the class `into`."""
        self._session.set_classes(self._now.classes.merging(name, into))

    def remove_class(self, name: str, *, set_aside: bool = False) -> None:
        """Remove the class `name`. Its labels need `set_aside`, and return if it is added again."""
        self._now.remove_class(name, set_aside)

    def _record(self, items: str | Iterable[str], event: Event) -> None:
        session, rows = self._now, self._rows(items)
        asked = [query for row in rows if (query := session.open_queries.get(row)) and not query.is_repeat]
        if (
            len(asked) == 1 < len(rows)
            and event.kind is Kind.LABEL
            and sorted(rows) == sorted(members_of(session, asked[0].row))
        ):
            # Each was named, so an earlier answer gives way too.
            others = {row: replace(event, given=Given.WITH_GROUP) for row in rows if row != asked[0].row}
            answer_group(session, asked[0], event, GroupReply(in_sight=set(rows), exceptions=others))
        else:
            session.reply(rows, event, answers_repeats=True, progress=self._progress)
