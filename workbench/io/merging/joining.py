"""Adding other projects' logs to one. An action's id is unique everywhere, so none is added twice."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, count

from workbench.analysis.agreement import Agreement, Ruling, agreement, rulings
from workbench.core.errors import WorkbenchError, listing
from workbench.core.results import StoredGoal
from workbench.io.merging.authors import Authors
from workbench.io.merging.pairing import check_same_classes, find_items, join_classes
from workbench.log.classes import ClassList, name_key
from workbench.log.logins import IS_LOGIN
from workbench.project.workspace import Workspace, fact_named
from workbench.storage.records import FIRST_QUESTION, Event, ItemRecord, Kind, QuestionRecord
from workbench.storage.store import Store


@dataclass(frozen=True)
class MergeReport:
    added: int  # entries of the log: labels, skips, notes, undos
    labels_added: int
    labeled_items: int  # in the result
    annotators: tuple[str, ...]
    agreement: Agreement | None
    remarks: tuple[str, ...] = ()
    rulings_added: int = 0
    conflicts: tuple[Ruling, ...] = ()  # that this merge brought about

    def __str__(self) -> str:
        if not self.added:
            opening = "There were no new answers." if self.remarks else "There was nothing new to merge."
        else:
            opening = f"Labels merged in: {self.labels_added:,}."
            if self.rulings_added:
                opening += f" Rulings: {self.rulings_added:,}."
            if other := self.added - self.labels_added - self.rulings_added:
                opening += f" Skips, notes, undos and the like: {other:,}."
        by = f", by {listing(self.annotators)}" if self.annotators else ""
        return " ".join([opening, f"Labeled items in all: {self.labeled_items:,}{by}.", *self.remarks])


class _Question:
    """One question's part of the project, as it is being joined."""

    def __init__(
        self,
        record: QuestionRecord,
        classes: ClassList,
        own: Workspace | None = None,
        goals: Sequence[StoredGoal] = (),
    ) -> None:
        """It is either our `own`, or new and then comes with its `goals`, one for each batch."""
        self.record, self.classes, self.own, self._goals = record, classes, own, goals
        self.events = own.log.as_given() if own else []
        self.own_count = len(self.events)
        self.rounds = {each.id: each for each in (own.rounds if own else ())}
        self.suggestions = {each.source: each for each in (own.suggestions if own else ())}
        self.numbers: dict[int, int] = {}  # ours, for the classes of the latest other project

    @property
    def new_events(self) -> list[Event]:
        return self.events[self.own_count :]

    def write(self, store: Store, merge: Event | None) -> None:
        own, number = self.own, self.record.number
        if own is None:
            store.put_questions([self.record])
            store.put_facts(
                {fact_named("goal", number, batch): asdict(goal) for batch, goal in enumerate(self._goals, 1)}
            )
        if own is None or self.classes.records != own.classes.records:
            store.put_classes(self.classes.records.values(), number)
        new = self.new_events
        if new and merge:
            new = [*(replace(event, merge=merge.action) for event in new), replace(merge, question=number)]
        store.append(new)
        store.put_rounds(list(self.rounds.values())[len(own.rounds) if own else 0 :])
        store.put_suggestions(list(self.suggestions.values())[len(own.suggestions) if own else 0 :])


class Joining:
    """Gathers in memory; the workspace is untouched until `write`."""

    def __init__(self, workspace: Workspace, is_asked_for: bool = True) -> None:
        """A merge that nobody asked for is no action to undo, and leaves an undone merge undone."""
        self._workspace, self._is_asked_for, self._items = workspace, is_asked_for, dict(workspace.items)
        self._questions = [_Question(each.question, each.classes, each) for each in workspace.all_questions]
        self._split, self._name_origins = workspace.split, dict(workspace.name_origins)
        self._conflicts = set(_conflicts(workspace))
        self._remarks: list[str] = []
        events = (e for log in workspace.logs for e in (log.events if is_asked_for else log.stored_events))
        self.known = {event.action for event in events}  # the actions that it holds so far

    def take(self, other: Workspace) -> None:
        ours, known = self._workspace, self.known
        theirs = [event for log in other.logs for event in log.events]
        copies = ours.lineage is not None and ours.lineage == other.lineage
        related = copies or any(event.action in known for event in theirs)
        mentioned = {event.item for event in theirs if event.action not in known}
        found = find_items(ours, self._items, other, related)
        item_numbers = self._number_items([item for item in found if item.number in mentioned])
        # A copy has aliases for the sender's login names, and either side may be that copy.
        names = {alias: name for name, alias in ours.aliases.items()}
        held = (
            {event.annotator for each in self._questions for event in each.events} if other.aliases else set()
        )
        names |= {name: alias for name, alias in other.aliases.items() if alias in held}
        self._name_origins = {**other.name_origins, **self._name_origins}
        paired: list[_Question] = []
        for each in other.all_questions:
            paired.append(question := self._counterpart(each, paired, related))
            self._take_question(question, each, item_numbers, names, known, (copies, related))
        self.known = known | {event.action for each in self._questions for event in each.new_events}

        if related and (split := other.split) and split.replaces(self._split):
            self._split = split
            now = f"split among {listing(split.people)}" if split.people else "no longer split"
            self._remarks.append(f"As in {other.path.name}, the work is now {now}.")

    def _counterpart(self, other: Workspace, paired: Sequence[_Question], related: bool) -> _Question:
        """Ours of that id or name, or else a new one. `paired` holds those of their earlier questions."""
        record, file = other.question, other.path.name
        if record.after is not None:
            leader = paired[record.after - FIRST_QUESTION]
            record = replace(
                record, after=leader.record.number, after_class=leader.numbers[record.after_class or 0]
            )
        if (ours := self._same_question(other, paired, related)) is None:
            taken = {name_key(each.record.name) for each in self._questions}
            names = chain([record.name], (f"{record.name} {number}" for number in count(2)))
            name = next(each for each in names if name_key(each) not in taken)
            number = len(self._questions) + 1
            added = replace(record, number=number, name=name, id=record.id or uuid.uuid4().hex)
            self._questions.append(_Question(added, other.classes, goals=[aim.goal for aim in other.aims]))
            renamed = f", as {name!r}, since that name stands for another here" * (name != record.name)
            self._remarks += [f"The question {record.name!r} was added from {file}{renamed}."] * (
                not record.removed
            )
            return self._questions[-1]
        if ours.record.kind != record.kind:
            raise WorkbenchError(
                f"The question {record.name!r} takes one class in one project and tags in the other. "
                "Such answers cannot be joined. Nothing was merged."
            )
        if not related:
            check_same_classes(ours.classes, other.classes, self._workspace.path.name, file)
        if (ours.record.after, ours.record.after_class) != (record.after, record.after_class):
            self._remarks.append(
                f"{file} asks {ours.record.name!r} of other items than this project does. Its answers count "
                "only where the question applies here."
            )
        return ours

    def _same_question(
        self, other: Workspace, paired: Sequence[_Question], related: bool
    ) -> _Question | None:
        """All first questions have one id, so between projects that were made apart a name says more."""
        record, their_ids = other.question, {each.question.id for each in other.all_questions}
        free = [each for each in self._questions if each not in paired]
        by_id = [each for each in free if each.record.id == record.id]
        by_name = [
            each
            for each in free
            if name_key(each.record.name) == name_key(record.name) and each.record.kind == record.kind
            if not related or each.record.id not in their_ids
        ]
        # One that was paired by its name before may have been renamed since.
        answered = {e.action for e in other.log.events} - {
            e.action for log in other.logs if log is not other.log for e in log.events
        }
        by_answers = (each for each in free if any(event.action in answered for event in each.events))
        return next(chain(by_id * (related or not by_name), by_answers, by_name), None)

    def _take_question(
        self,
        question: _Question,
        other: Workspace,
        items: dict[int, int],
        names: dict[str, str],
        known: set[str],
        kinship: tuple[bool, bool],
    ) -> None:
        (copies, related), file = kinship, other.path.name
        before, number = question.classes, question.record.number
        question.classes, classes = join_classes(before, other.classes, copies or before is other.classes)
        question.numbers = classes
        # Their "bird" may mean a class that is no bird here.
        named = (other.classes.given(event) for event in other.log.events)
        if broad := [
            e.time for e, i in zip(other.log.events, named, strict=True) if (i or 0) >= len(other.classes)
        ]:
            question.classes = question.classes.succeeding(other.classes, max(broad), classes)
        # A class that we merged away is part of its heir to someone who never had it.
        unknown = frozenset() if related else frozenset(before.index_of) - set(classes.values())
        offers = {
            offered: frozenset(map(classes.__getitem__, offered)) | unknown if offered else offered
            for offered in {event.offered for event in other.log.events}
        }
        theirs = [
            _renumbered(_named(event, names), number, items, classes, offers[event.offered])
            for event in other.log.events
            if event.item in items or (event.item is None and event.action not in known)
        ]
        authors = Authors(question.events, other, theirs, known, copies)
        question.events += (new := authors.new_events())
        self._remarks += [remark for remark in authors.remarks() if remark not in self._remarks]
        if all(theirs == ours for theirs, ours in classes.items()):  # a round holds classes by number
            for each in other.rounds:
                question.rounds.setdefault(each.id, replace(each, question=number))
        for record in other.suggestions:
            if self._workspace.spec.shown_among(record.details.get("hidden", ())):
                continue  # they could not be kept out of sight
            numbers = tuple(map(classes.__getitem__, record.classes))
            question.suggestions.setdefault(record.source, replace(record, classes=numbers, question=number))

        if added := [name for name in question.classes.titles if name not in before.titles]:
            self._remarks.append(f"Classes added from {file}: {listing(added)}.")
        labels = [event for event in new if event.kind is Kind.LABEL and event.action not in other.log.undone]
        if absent := {e.item for e in labels if self._items[e.item or 0].position is None}:
            self._remarks.append(
                f"{file} labels items that are not in this project's data ({len(absent):,}). "
                "Those labels are kept and exported, and count once the items are added."
            )
        if labels and question.record.removed and not other.question.removed:
            self._remarks.append(
                f"{file} has labels ({len(labels):,}) for the question {question.record.name!r}, which was "
                "removed here; adding it again brings them back."
            )
        if waiting := sum(question.classes.given(event) is None for event in labels):
            self._remarks.append(
                f"{file} has labels of removed classes ({waiting:,}); adding the class brings them back."
            )

    def write(self) -> None:
        store, own = self._workspace.store, self._workspace.items
        store.put_items(item for number, item in self._items.items() if item != own.get(number))
        merge = replace(self._workspace.stamp(), kind=Kind.MERGE) if self._is_asked_for else None
        for question in self._questions:
            question.write(store, merge)
        if self._split and self._split != self._workspace.split:
            store.put_facts({"split": asdict(self._split)})
        store.put_facts({IS_LOGIN + name: origin for name, origin in self._name_origins.items() if origin})

    def report(self) -> MergeReport:
        new, logs = [event for each in self._questions for event in each.new_events], self._workspace.logs
        annotators = sorted({answer.annotator for log in logs for answer in log.answers()})
        labels = sum(event.kind is Kind.LABEL for event in new)
        team = agreement(self._workspace)
        conflicts = tuple(each for each in _conflicts(self._workspace) if each not in self._conflicts)
        remarks = tuple(self._remarks)
        if conflicts:
            remarks += (
                f"Rulings made unknown to each other differ on {listing([r.item for r in conflicts])}. "
                "The later one stands until someone rules again.",
            )
        ruled = sum(event.kind is Kind.RULING and event.probability is not None for event in new)
        labeled = len({number for log in logs for number in log.labeled})
        return MergeReport(len(new), labels, labeled, tuple(annotators), team, remarks, ruled, conflicts)

    def _number_items(self, found: Sequence[ItemRecord]) -> dict[int, int]:
        def identity(item: ItemRecord) -> object:
            return (item.id, item.fingerprint) if item.position is None else item.position

        known = {identity(item): number for number, item in self._items.items()}
        fresh, numbers = count(max(self._items, default=0) + 1), {}
        for item in found:
            if identity(item) not in known:
                number = known[identity(item)] = next(fresh)
                self._items[number] = replace(item, number=number)
            number = numbers[item.number] = known[identity(item)]
            if (item.edited_at or "") > (self._items[number].edited_at or ""):
                self._items[number] = replace(self._items[number], edited_at=item.edited_at, before_edit=None)
        return numbers


def _conflicts(workspace: Workspace) -> list[Ruling]:
    return [ruling for each in workspace.questions for ruling in rulings(each) if ruling.conflicts]


def _named(event: Event, names: dict[str, str]) -> Event:
    return replace(event, annotator=names[event.annotator]) if event.annotator in names else event


def _renumbered(
    event: Event, question: int, items: dict[int, int], classes: dict[int, int], offered: frozenset[int]
) -> Event:
    others = [(classes[number], share) for number, share in event.others]
    return replace(
        event,
        item=None if event.item is None else items[event.item],
        class_number=None if event.class_number is None else classes[event.class_number],
        question=question,
        offered=offered,
        merge=None,
        others=tuple(others if event.class_number else sorted(others)),  # tags are compared in order
    )
