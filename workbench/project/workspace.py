"""An open project without its model: the file, the data and the log, kept in step. One thread owns it."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.results import About, DataChanges, StoredGoal
from workbench.core.settings import Settings
from workbench.items.matching.records import match
from workbench.items.pool import Pool
from workbench.items.sources import DataSpec
from workbench.items.split import Split
from workbench.log.classes import ClassList, name_key
from workbench.log.label_log import LabelLog
from workbench.log.logins import IS_LOGIN, aliases, logins_among, origins_in
from workbench.project.state import ProjectState
from workbench.storage.faults import damaged
from workbench.storage.records import Event, Given, ItemRecord, Kind, RoundRecord, SuggestionRecord
from workbench.storage.store import Store

# With a name, a fact that holds the time of the split beyond whose share that person has gone.
BEYOND_SHARE = "beyond share "


class Workspace(ProjectState):
    def __init__(self, store: Store, path: Path, annotator: str | None = None) -> None:
        """The data is not read yet: see `linking`."""
        self.store, self.path = store, path
        self.linked_pool, self.data_problem = None, "The data has not been read."
        self.unclear_path: Path | None = None  # the data, if the problem is how to read it
        self.changes, self._suggested = DataChanges(), None
        self.annotator = self._typed_name = (annotator or "").strip()
        self.link_is_saved = True  # False while the file, being read-only, describes the data as it was
        self.reload()

    def close(self) -> None:
        self.store.close()

    @property
    def news(self) -> list[str]:
        """What has happened to the file since it was opened, such as a sync client's replacing it."""
        return self.store.news

    def reload(self) -> None:
        contents = self.store.contents()
        self._take_facts(contents.facts)
        self.set_items(contents.items)
        self.item_count = len(self.store.fingerprints())
        self.log = LabelLog(contents.events, ClassList(contents.classes))
        self.rounds, self.suggestions = tuple(contents.rounds), tuple(contents.suggestions)

    def catch_up(self) -> bool:
        """Take in what another program has written to the file. Returns whether there was anything."""
        if not self.store.changed_elsewhere():
            return False
        self.reload()
        pool, stored = self.linked_pool, self.store.fingerprints()
        if pool and not self.link_is_saved:
            self.set_items(match(list(self.items.values()), stored, pool, self.log).items)
        elif pool and not np.array_equal(stored, pool.fingerprints):
            self.linked_pool = None
            self.data_problem = "Another program has changed this project's data. Open the project again."
        return True

    def set_items(self, items: Sequence[ItemRecord]) -> None:
        self.items = {item.number: item for item in items}
        self._number_at = {item.position: item.number for item in items if item.position is not None}
        self._forget()

    def _forget(self) -> None:
        """All that was worked out for other items or classes."""
        self._tallies, self._derived, self.opened_rounds = {}, (None, {}), {}

    def put_link(self, pool: Pool, items: Iterable[ItemRecord]) -> None:
        """Write, within a transaction, where the data is and where the items are in it."""
        self.store.put_facts({"data": pool.spec.to_json(self.path.parent)})
        self.store.put_items(items)
        self.store.put_fingerprints(pool.fingerprints, pool.extras)
        self.item_count = len(pool)

    def record(self, entries: Sequence[tuple[int, Event]]) -> None:
        """Log events about rows of the pool, as one action. It is on disk on return, or nowhere."""
        stamp, is_bulk = self.stamp(), len(entries) > 1
        offered = frozenset(self.classes.index_of)  # before any that another program has just added
        with self.writing():
            pool, first_number = self.pool, max(self.items, default=0) + 1
            unknown = dict.fromkeys(row for row, _ in entries if row not in self._number_at)
            records = pool.records(dict(enumerate(unknown, first_number)))
            new = dict(zip(unknown, records.values(), strict=True))
            events = [
                replace(
                    event,
                    item=new[row].number if row in new else self._number_at[row],
                    given=Given.IN_BULK if is_bulk and event.given is Given.SINGLY else event.given,
                    offered=event.offered or offered,
                    batch=stamp.batch,
                    time=stamp.time,
                    annotator=event.annotator or stamp.annotator,
                    recorded_by=None if event.annotator in ("", stamp.annotator) else stamp.annotator,
                )
                for row, event in entries
            ]
            self.store.put_items(new.values())
            self.store.append(events)
        for row, item in new.items():
            self.items[item.number], self._number_at[row] = item, item.number
        self.log.extend(events)

    def undo(self) -> list[Event]:
        """Take back this annotator's last action, and return its events."""
        return self._reverse(Kind.UNDO, LabelLog.next_undo)

    def redo(self) -> list[Event]:
        return self._reverse(Kind.REDO, LabelLog.next_redo)

    def set_classes(self, classes: ClassList) -> None:
        edited = self.classes.records
        with self.writing():
            if self.classes.records != edited:
                raise WorkbenchError(
                    "Another program has just changed the classes. Look them over and try again."
                )
            self.store.put_classes(classes.records.values())
        self.log = LabelLog(self.log.stored_events, classes)
        self._forget()

    def add_round(self, record: RoundRecord) -> None:
        with self.writing():
            self.store.put_rounds([record])
        self.rounds += (record,)

    def set_suggestions(self, source: str, record: SuggestionRecord | None) -> None:
        """In the place of what that source had. Without a `record`, it is removed."""
        with self.writing():
            others = tuple(each for each in self.suggestions if name_key(each.source) != name_key(source))
            for each in self.suggestions:
                if name_key(each.source) == name_key(source):
                    self.store.remove_suggestions(each)
            self.store.put_suggestions([record] if record else [])
        self.suggestions = (*others, record) if record else others

    def set_settings(self, settings: Settings) -> None:
        self.set_facts({"settings": asdict(settings)})

    def set_annotator(self, name: str, is_login: bool = False) -> None:
        if not name.strip():
            raise WorkbenchError("The annotator needs a name. Type one.")
        self.set_facts(
            {"annotator": name.strip(), "awaits_annotator": False, IS_LOGIN + name.strip(): is_login}
        )
        self.annotator = name.strip()

    def set_about(self, about: About) -> None:
        if about != self.about:
            self.set_facts({"about": asdict(about)})

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        with self.store.transaction():
            self.store.put_facts(facts)
        self._take_facts(self.store.facts())

    def save_for_colleague(self, path: Path) -> None:
        self.save_copy(path, {"awaits_annotator": True})

    def save_copy(self, path: Path, facts: Mapping[str, Any]) -> None:
        """For someone else, so it holds no private note and says nothing of this computer."""
        # Shares go by the names that were given for the split.
        named = {*(facts.get("split") or {}).get("people", ()), *(self.split.people if self.split else ())}
        logins = logins_among(self.name_origins) - named
        with closing(self.store.copy_in_memory()) as copy:
            with copy.transaction():
                copy.remove_notes()
                renamed = aliases((*self.log.stored_events, self.stamp()), logins)
                for name, alias in renamed.items():
                    copy.rename_annotator(name, alias)
                copy.remove_facts(
                    key for name in logins for key in (IS_LOGIN + name, BEYOND_SHARE + name_key(name))
                )
                copy.put_facts(
                    {
                        "annotator": renamed.get(self.annotator, self.annotator),
                        "data": self.spec.to_json(path.parent, for_others=True),
                        **facts,
                    }
                )
            copy.save_as(path)

    def rehearsal(self) -> Self:
        """A copy in memory, with no answers and no repeats: nothing done to it reaches the file."""
        copy = type(self)(self.store.copy_in_memory(), self.path, self.annotator)
        copy.linked_pool, copy.data_problem = self.pool, None
        copy.set_items(list(self.items.values()))
        copy.link_is_saved = self.link_is_saved
        copy.set_facts({"repeat_every": 0, "split": None, "statement": None})
        copy.log, copy.rounds = LabelLog([], copy.classes), ()
        return copy

    def _take_facts(self, facts: Mapping[str, Any]) -> None:
        try:
            self.spec = DataSpec.from_json(facts["data"], self.path.parent)
            self.settings = Settings(**{"use_names": False} | facts["settings"])  # format 1 used none
            self.lineage: str | None = facts.get("lineage")  # the same in all copies of a project
            self.grown_at = str(facts.get("grown_at", ""))
            self.ids_shifted_at = facts.get("ids_shifted")
            self.seed, self.repeat_every = facts["seed"], facts["repeat_every"]
            self.annotator = self.annotator or facts["annotator"]  # no other program changes who is here
            self.name_origins = origins_in(facts) | ({self._typed_name: False} if self._typed_name else {})
            self.awaits_annotator = bool(facts.get("awaits_annotator"))
            self.about = About(**{name: str(words) for name, words in facts.get("about", {}).items()})
            self.keywords = tuple(map(str, facts.get("keywords", ())))
            self.descriptions = {name: str(words) for name, words in facts.get("descriptions", {}).items()}
            goal = StoredGoal(**facts.get("goal", {}))
            self.goal = StoredGoal(str(goal.name), dict(goal.options))
            self.former_goals = {
                name: dict(options) for name, options in facts.get("former_goals", {}).items()
            }
            self.statement = dict(facts.get("statement") or {}) or None
            self.split = split = Split.from_json(facts["split"]) if facts.get("split") else None
            self.beyond_share = frozenset(
                key.removeprefix(BEYOND_SHARE)
                for key, time in facts.items()
                if split and key.startswith(BEYOND_SHARE) and time == split.time
            )
            counts_are_sound = all(
                isinstance(count, int) and count >= 0 for count in (self.seed, self.repeat_every)
            )
            if not (counts_are_sound and isinstance(self.annotator, str) and self.annotator):
                raise ValueError("impossible values in its settings")
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, WorkbenchError) as error:
            raise damaged(self.path, error) from error

    def _reverse(self, kind: Kind, next_in: Callable[[LabelLog, str], str | None]) -> list[Event]:
        batch, told = next_in(self.log, self.annotator), len(self.news)
        # What a replaced file has only just brought is not what the person means.
        if self.catch_up() and len(self.news) == told:
            batch = next_in(self.log, self.annotator)
        if batch is None:
            return []
        event = replace(self.stamp(), kind=kind, target=batch)
        with self.writing():
            self.store.append([event])
        self.log.extend([event])
        return self.log.batches[batch]

    def stamp(self) -> Event:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        return Event(kind=Kind.NOTE, batch=uuid.uuid4().hex, annotator=self.annotator, time=now)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, in which this workspace knows all that the file holds."""
        with self.store.transaction():
            self.catch_up()
            if not self.link_is_saved:
                self.put_link(self.pool, self.items.values())
            yield
        self.link_is_saved = True
