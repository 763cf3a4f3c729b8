"""Adding other projects' logs to one. An action's batch is unique everywhere, so none is added twice."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count

from workbench.analysis.agreement import Agreement, Ruling, agreement, rulings
from workbench.core.errors import listing
from workbench.io.merging.authors import Authors
from workbench.io.merging.pairing import check_same_classes, find_items, join_classes
from workbench.log.logins import IS_LOGIN
from workbench.project.workspace import Workspace
from workbench.storage.records import Event, ItemRecord, Kind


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


class Joining:
    """Gathers in memory; the workspace is untouched until `write`."""

    def __init__(self, workspace: Workspace, is_asked_for: bool = True) -> None:
        """A merge that nobody asked for is no action to undo, and leaves an undone merge undone."""
        self._workspace, self._is_asked_for = workspace, is_asked_for
        self._classes, self._items = workspace.classes, dict(workspace.items)
        self._events = list(workspace.log.events)
        self._own_count = len(self._events)
        self._rounds = {record.id: record for record in workspace.rounds}
        self._suggestions = {record.source: record for record in workspace.suggestions}
        self._split, self._name_origins = workspace.split, dict(workspace.name_origins)
        self._conflicts = {ruling for ruling in rulings(workspace) if ruling.conflicts}
        self._remarks: list[str] = []

    def take(self, other: Workspace) -> None:
        ours, file = self._workspace, other.path.name
        known = {
            event.batch for event in (*self._events, *(() if self._is_asked_for else ours.log.stored_events))
        }
        copies = ours.lineage is not None and ours.lineage == other.lineage
        related = copies or any(event.batch in known for event in other.log.events)
        found = find_items(ours, self._items, other, related)
        if not related:
            check_same_classes(self._classes, other.classes, ours.path.name, file)
        before = self._classes
        self._classes, class_numbers = join_classes(before, other.classes, copies)
        mentioned = {event.item for event in other.log.events if event.batch not in known}
        item_numbers = self._number_items([item for item in found if item.number in mentioned])
        # A class that we merged away is part of its heir to someone who never had it.
        unknown = frozenset() if related else frozenset(before.index_of) - set(class_numbers.values())
        offers = {
            offered: frozenset(map(class_numbers.__getitem__, offered)) | unknown if offered else offered
            for offered in {event.offered for event in other.log.events}
        }
        # A copy has aliases for the sender's login names, and either side may be that copy.
        names = {alias: name for name, alias in ours.aliases.items()}
        held = {event.annotator for event in self._events} if other.aliases else set()
        names |= {name: alias for name, alias in other.aliases.items() if alias in held}
        self._name_origins = {**other.name_origins, **self._name_origins}
        theirs = [
            _renumbered(_named(event, names), item_numbers, class_numbers, offers[event.offered])
            for event in other.log.events
            if event.item in mentioned
        ]
        authors = Authors(self._events, other, theirs, known, copies)
        new = authors.new_events()
        self._events += new
        self._remarks += authors.remarks()
        if all(theirs == ours for theirs, ours in class_numbers.items()):  # a round holds classes by number
            self._rounds |= {record.id: record for record in other.rounds if record.id not in self._rounds}
        for record in other.suggestions:
            if ours.spec.shown_among(record.details.get("hidden", ())):  # they could not be kept out of sight
                continue
            numbers = tuple(map(class_numbers.__getitem__, record.classes))
            self._suggestions.setdefault(record.source, replace(record, classes=numbers))

        if related and (split := other.split) and split.replaces(self._split):
            self._split = split
            now = f"split among {listing(split.people)}" if split.people else "no longer split"
            self._remarks.append(f"As in {file}, the work is now {now}.")
        if added := [name for name in self._classes.names if name not in before.names]:
            self._remarks.append(f"Classes added from {file}: {listing(added)}.")
        labels = [event for event in new if event.kind is Kind.LABEL and event.batch not in other.log.undone]
        if absent := {e.item for e in labels if self._items[e.item or 0].position is None}:
            self._remarks.append(
                f"{file} labels items that are not in this project's data ({len(absent):,}). "
                "Those labels are kept and exported, and count once the items are added."
            )
        if waiting := sum(event.class_number not in self._classes.index_of for event in labels):
            self._remarks.append(
                f"{file} has labels of removed classes ({waiting:,}); adding the class brings them back."
            )

    def write(self) -> None:
        store, own = self._workspace.store, self._workspace.items
        if self._classes.records != self._workspace.classes.records:
            store.put_classes(self._classes.records.values())
        store.put_items(item for number, item in self._items.items() if item != own.get(number))
        new = self._events[self._own_count :]
        if new and self._is_asked_for:
            merge = replace(self._workspace.stamp(), kind=Kind.MERGE)
            new = [*(replace(event, merge=merge.batch) for event in new), merge]
        store.append(new)
        if self._split and self._split != self._workspace.split:
            store.put_facts({"split": asdict(self._split)})
        store.put_facts({IS_LOGIN + name: origin for name, origin in self._name_origins.items() if origin})
        store.put_rounds(list(self._rounds.values())[len(self._workspace.rounds) :])
        store.put_suggestions(list(self._suggestions.values())[len(self._workspace.suggestions) :])

    def report(self) -> MergeReport:
        new, log = self._events[self._own_count :], self._workspace.log
        annotators = sorted({answer.annotator for answer in log.answers()})
        labels = sum(event.kind is Kind.LABEL for event in new)
        team = agreement(self._workspace)
        conflicts = tuple(r for r in rulings(self._workspace) if r.conflicts and r not in self._conflicts)
        remarks = tuple(self._remarks)
        if conflicts:
            remarks += (
                f"Rulings made unknown to each other differ on {listing([r.item for r in conflicts])}. "
                "The later one stands until someone rules again.",
            )
        ruled = sum(event.kind is Kind.RULING and event.class_number is not None for event in new)
        return MergeReport(
            len(new), labels, len(log.labeled), tuple(annotators), team, remarks, ruled, conflicts
        )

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


def _named(event: Event, names: dict[str, str]) -> Event:
    return replace(event, annotator=names[event.annotator]) if event.annotator in names else event


def _renumbered(
    event: Event, items: dict[int, int], classes: dict[int, int], offered: frozenset[int]
) -> Event:
    return replace(
        event,
        item=None if event.item is None else items[event.item],
        class_number=None if event.class_number is None else classes[event.class_number],
        offered=offered,
        merge=None,
        others=tuple((classes[number], share) for number, share in event.others),
    )
