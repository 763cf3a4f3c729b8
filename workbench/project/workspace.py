"""An open project without its model: the file, the data and the log, kept in step. One thread owns it."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.core.results import About, DataChanges, StoredGoal
from workbench.core.settings import Settings
from workbench.items.duplicates.works import Joins, Works
from workbench.items.groups import GroupRule
from workbench.items.matching.records import match
from workbench.items.pool import Pool
from workbench.items.sources import DataSpec
from workbench.items.split import Split
from workbench.log.classes import ClassList, name_key
from workbench.log.label_log import LabelLog
from workbench.log.logins import IS_LOGIN, aliases, logins_among, origins_in
from workbench.log.questions import LISTS
from workbench.project.contents import Aim, Shared
from workbench.project.state import ProjectState
from workbench.storage.faults import damaged
from workbench.storage.records import (
    FIRST_QUESTION,
    FROM_FILES,
    Event,
    Given,
    ItemRecord,
    Kind,
    QuestionRecord,
    RoundRecord,
    SuggestionRecord,
    time_now,
)
from workbench.storage.store import Store

# With a name, a fact that holds the time of the split beyond whose share that person has gone.
BEYOND_SHARE = "beyond share "

_SAVING = "Saving the answers"
_OWN_FACTS = "goal", "former_goals", "statement"  # each question has these for each batch, under both numbers


def fact_named(key: str, question: int, batch: int) -> str:
    if key not in _OWN_FACTS:
        return key
    return key + f" {question}" * (question != FIRST_QUESTION) + f" in batch {batch}" * (batch > 1)


class Workspace(ProjectState):
    store = Shared[Store]()
    unclear_path = Shared[Path | None]()  # the data, if the problem is how to read it
    link_is_saved = Shared[bool]()  # False while the file, being read-only, describes the data as it was
    lineage = Shared[str | None]()  # the same in all copies of a project
    _typed_name = Shared[str]()
    _action = Shared[Event | None]()  # the stamp of `one_action`

    def __init__(self, store: Store, path: Path, annotator: str | None = None) -> None:
        """That of the first question. The data is not read yet: see `linking`."""
        self._shared = {"all_questions": [self]}
        self.store, self.path, self.unclear_path, self.link_is_saved = store, path, None, True
        self.linked_pool, self.data_problem = None, "The data has not been read."
        self.changes, self._action, self.joins = DataChanges(), None, Joins()
        self._works = Works(self.joins, None)
        self.annotator = self._typed_name = (annotator or "").strip()
        self.reload()

    def _begin(self) -> None:
        """Once for each question, when its log has first been read."""
        self._suggested = None

    def close(self) -> None:
        self.store.close()

    @property
    def news(self) -> list[str]:
        """What has happened to the file since it was opened, such as a sync client's replacing it."""
        return self.store.news

    def reload(self) -> None:
        contents, known = self.store.contents(), self.all_questions
        for record in contents.questions:
            if len(known) < record.number:
                known.append(object.__new__(type(self)))
            own, number = known[record.number - FIRST_QUESTION], record.number
            is_new, own._shared, own.question = not hasattr(own, "log"), self._shared, record
            classes = LISTS[record.kind](each for each in contents.classes if each.question == number)
            own.log = LabelLog(contents.events, classes, number)
            own.rounds = tuple(each for each in contents.rounds if each.question == number)
            own.suggestions = tuple(each for each in contents.suggestions if each.question == number)
            if is_new:
                own._begin()
        del known[len(contents.questions) :]
        self._take_facts(contents.facts)
        self.set_items(contents.items)
        self.item_count = len(self.store.fingerprints())

    def catch_up(self) -> bool:
        """Take in what another program has written to the file. Returns whether there was anything."""
        if not self.store.changed_elsewhere():
            return False
        self.reload()
        pool, stored = self.linked_pool, self.store.fingerprints()
        if pool and not self.link_is_saved:
            self.set_items(match(list(self.items.values()), stored, pool, self.logs).items)
        elif pool and not np.array_equal(stored, pool.fingerprints):
            self.linked_pool = None
            self.data_problem = "Another program has changed this project's data. Open the project again."
        return True

    def set_items(self, items: Sequence[ItemRecord]) -> None:
        self.items = {item.number: item for item in items}
        self._number_at = {item.position: item.number for item in items if item.position is not None}
        self.join_logs()

    def set_joins(self, joins: Joins) -> None:
        with self.writing():
            works = Works(joins, self.linked_pool)
            new = self._new_items(works.standing(row) for row in self._number_at)
            self.store.put_items(new.values())
            self.store.put_facts({"duplicates": msgspec.to_builtins(joins)})
        self.joins = joins
        self.set_items([*self.items.values(), *new.values()])

    def number_works(self) -> None:
        """After answers have come to records in another way than by `record`."""
        if self.works.records:
            self.set_joins(self.joins)

    def join_logs(self) -> None:
        """So that what was said of any record is said of its work."""
        joined = self._joined(self._number_at)
        for each in self.all_questions:
            if each.log.joined != joined:
                each.log = each.log.with_joins(joined)
            each._forget()

    def _joined(self, rows: Iterable[int]) -> dict[int, tuple[int, str]]:
        works, numbers = self.works, self._number_at
        pairs = ((row, works.standing(row)) for row in (rows if works.records else ()))
        return {
            numbers[row]: (numbers[work], works.since[work])
            for row, work in pairs
            if work in works.since and work in numbers
        }

    def _new_items(self, rows: Iterable[int]) -> dict[int, ItemRecord]:
        """By row, for those that the file does not know yet."""
        unknown = dict.fromkeys(row for row in rows if row not in self._number_at)
        numbered = dict(enumerate(unknown, max(self.items, default=0) + 1))
        return dict(zip(unknown, self.pool.records(numbered).values(), strict=True)) if unknown else {}

    def _forget(self) -> None:
        """All that was worked out for other items or classes."""
        self._tallies, self._derived, self.opened_rounds = {}, (None, {}), {}

    def put_link(self, pool: Pool, items: Iterable[ItemRecord]) -> None:
        """Write, within a transaction, where the data is and where the items are in it."""
        self.store.put_facts({"data": pool.spec.to_json(self.path.parent)})
        self.store.put_items(items)
        self.store.put_fingerprints(pool.fingerprints, pool.extras)
        self.item_count = len(pool)

    def record(
        self,
        entries: Sequence[tuple[int, Event]],
        each_judged: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        """Log events about rows of the pool, as one action. It is on disk on return, or nowhere.

        Several count as given in bulk, unless they were `each_judged`.
        """
        stamp, is_bulk = self._action or self.stamp(), len(entries) > 1 and not each_judged
        offered = self.classes.offered  # before any that another program has just added

        @lru_cache(1024)  # a change in bulk repeats a few events, but those of an import may all differ
        def stamped(event: Event) -> Callable[..., Event]:
            return replace(
                event,
                given=Given.IN_BULK if is_bulk and event.given is Given.SINGLY else event.given,
                offered=event.offered or offered,
                question=self.question.number,
                action=stamp.action,
                time=stamp.time,
                annotator=event.annotator or stamp.annotator,
                recorded_by=None if event.annotator in ("", stamp.annotator) else stamp.annotator,
            ).for_any_item()

        with self.writing():
            progress(_SAVING, 0, 3)
            # An answer is about the work. An import may tell its records apart, and is kept as it came.
            standing = self.works.standing
            entries = [(row if e.given in FROM_FILES else standing(row), e) for row, e in entries]
            new = self._new_items(each for row, _ in entries for each in (row, standing(row)))
            progress(_SAVING, 1, 3)
            events = [
                stamped(e)(item=new[row].number if row in new else self._number_at[row]) for row, e in entries
            ]
            self.store.put_items(new.values())
            self.store.append(events)
            progress(_SAVING, 2, 3)  # the last chance to cancel
        for row, item in new.items():
            self.items[item.number], self._number_at[row] = item, item.number
        for log in self.logs:
            log.joined |= self._joined(new)
        self.log.extend(events)

    @contextmanager
    def one_action(self) -> Iterator[None]:
        """All that any question writes within it is saved together or not at all, and undone together."""
        if self._action:
            yield
            return
        try:
            with self.writing():
                self._action = self.stamp()
                yield
        except BaseException:
            if self._action:  # the logs have taken in what the file has not
                self.reload()
            raise
        finally:
            self._action = None

    def undo(self) -> list[Event]:
        """Take back this annotator's last action, and return its events."""
        return self._reverse(Kind.UNDO, self.next_undo)

    def redo(self) -> list[Event]:
        return self._reverse(Kind.REDO, self.next_redo)

    def set_classes(self, classes: ClassList) -> None:
        edited, classes = self.classes.records, classes.succeeding(self.classes, self.stamp().time)
        with self.writing():
            if self.classes.records != edited:
                raise WorkbenchError(
                    "Another program has just changed the classes. Look them over and try again."
                )
            self.store.put_classes(classes.records.values(), self.question.number)
        self.log = LabelLog(self.log.stored_events, classes, self.question.number, self.log.joined)
        self._forget()

    def put_question(self, record: QuestionRecord, classes: ClassList | None = None) -> Self:
        """A new one comes with its `classes`. Returns its workspace."""
        with self.writing():
            if (record.number > len(self.all_questions)) != (classes is not None):
                raise WorkbenchError("Another program has just added a question. Look it over and try again.")
            self.store.put_questions([record])
            self.store.put_classes(classes.records.values() if classes else (), record.number)
        self.reload()
        return self.all_questions[record.number - FIRST_QUESTION]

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
            record = record and replace(record, question=self.question.number)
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
        with nullcontext() if self._action else self.store.transaction():
            self.store.put_facts(
                {
                    fact_named(key, self.question.number, self.last_batch): value
                    for key, value in facts.items()
                }
            )
        self._take_facts(self.store.facts())

    def set_batch(self, batch: int) -> None:
        """Go on with that batch, in every question."""
        if batch not in range(1, (count := self.spec.batch_count) + 1):
            raise WorkbenchError(f"There is no batch {batch!r}. The project has {count}, counted from 1.")
        self.set_facts({"batch": int(batch)})

    def begin_batch(self, batch: int) -> None:
        """Each question has the goal there that it has in the batch before."""
        facts: dict[str, Any] = {"batch": batch}
        for each in self.all_questions:
            aim = asdict(replace(each.aims[batch - 2], statement=None))
            facts |= {fact_named(key, each.question.number, batch): aim[key] for key in _OWN_FACTS}
        with self.store.transaction():
            self.store.put_facts(facts)
        self.take_aims(self.store.facts())

    def take_aims(self, facts: Mapping[str, Any]) -> None:
        """For the batches that the data has now."""
        count = self.spec.batch_count
        self.batch = min(max(int(facts.get("batch", count)), 1), count)
        self.grown_before = {key: str(time) for key, time in (facts.get("grown_before") or {}).items()}
        for each in self.all_questions:
            aims = []
            for batch in range(1, count + 1):
                stored, former, statement = (
                    facts.get(fact_named(k, each.question.number, batch)) or {} for k in _OWN_FACTS
                )
                goal, former = StoredGoal(**stored), {name: dict(options) for name, options in former.items()}
                aims.append(
                    Aim(StoredGoal(str(goal.name), dict(goal.options)), former, dict(statement) or None)
                )
            each.aims = tuple(aims)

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
                renamed = aliases((*self.all_events(), self.stamp()), logins)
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
        for each in copy.all_questions:
            each.set_facts({"repeat_every": 0, "split": None, "statement": None})
            each.log, each.rounds = LabelLog([], each.classes, each.question.number), ()
        return copy.all_questions[self.question.number - FIRST_QUESTION]

    def _take_facts(self, facts: Mapping[str, Any]) -> None:
        try:
            self.spec = DataSpec.from_json(facts["data"], self.path.parent)
            self.settings = Settings(**{"use_names": False} | facts["settings"])  # format 1 used none
            self.lineage = facts.get("lineage")
            if (joins := msgspec.convert(facts.get("duplicates", {}), Joins)) != self.joins:
                self.joins = joins
            self.grown_at = str(facts.get("grown_at", ""))
            self.ids_shifted_at = facts.get("ids_shifted")
            self.seed, self.repeat_every = facts["seed"], facts["repeat_every"]
            self.annotator = self.annotator or facts["annotator"]  # no other program changes who is here
            self.name_origins = origins_in(facts) | ({self._typed_name: False} if self._typed_name else {})
            self.awaits_annotator = bool(facts.get("awaits_annotator"))
            self.about = About(**{name: str(words) for name, words in facts.get("about", {}).items()})
            self.instructions = str(facts.get("instructions", ""))
            self.keywords = tuple(map(str, facts.get("keywords", ())))
            self.keywords_against = tuple(map(str, facts.get("keywords_against", ())))
            self.descriptions = {name: str(words) for name, words in facts.get("descriptions", {}).items()}
            self.take_aims(facts)
            self.group_rule = GroupRule.from_json(facts.get("groups"))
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

    def _reverse(self, kind: Kind, next_action: Callable[[], str | None]) -> list[Event]:
        action, told = next_action(), len(self.news)
        # What a replaced file has only just brought is not what the person means.
        if self.catch_up() and len(self.news) == told:
            action = next_action()
        if action is None:
            return []
        stamp = replace(self.stamp(), kind=kind, target=action)
        with self.writing():
            concerned = [log for log in self.logs if action in log.actions]
            events = [replace(stamp, question=log.question) for log in concerned]
            self.store.append(events)
        for log, event in zip(concerned, events, strict=True):
            log.extend([event])
        return [event for log in concerned for event in log.actions[action]]

    def stamp(self) -> Event:
        return Event(kind=Kind.NOTE, action=uuid.uuid4().hex, annotator=self.annotator, time=time_now())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, in which this workspace knows all that the file holds."""
        if self._action:
            yield
            return
        with self.store.transaction():
            self.catch_up()
            if not self.link_is_saved:
                self.put_link(self.pool, self.items.values())
            yield
        self.link_is_saved = True
