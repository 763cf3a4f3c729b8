"""Adding other projects' logs to one. An action's batch is unique everywhere, so none is added twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from workbench.core.errors import listing
from workbench.core.reasons import Reason
from workbench.project.agreement import agreement
from workbench.project.merging.classes import check_same_classes, join_classes
from workbench.project.merging.items import find_items
from workbench.project.merging.report import MergeReport
from workbench.project.workspace import Workspace
from workbench.storage.records import Event, ItemRecord, Kind


class Joining:
    """Gathers in memory; the workspace is untouched until `write`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._classes, self._items = workspace.classes, dict(workspace.items)
        self._events = list(workspace.ledger.events)
        self._own_count = len(self._events)
        self._remarks: list[str] = []

    def take(self, other: Workspace) -> None:
        ours, file = self._workspace, other.path.name
        known = {event.batch for event in self._events}
        copies = ours.lineage is not None and ours.lineage == other.lineage
        related = copies or any(event.batch in known for event in other.ledger.events)
        found = find_items(ours, self._items, other, related)
        if not related:
            check_same_classes(self._classes, other.classes, ours.path.name, file)
        before = self._classes
        self._classes, class_numbers = join_classes(before, other.classes, copies)
        new = [event for event in other.ledger.events if event.batch not in known]
        mentioned = {event.item for event in new}
        item_numbers = self._number_items([item for item in found if item.number in mentioned])
        new = [_renumbered(event, item_numbers, class_numbers) for event in new]
        imports = {_import_of(event) for event in new} - {None}
        new = self._without_known_imports(new)
        names = self._names_for(new, other, imports)
        self._events += [replace(event, annotator=names[event.annotator]) for event in new]

        if added := [name for name in self._classes.names if name not in before.names]:
            self._remarks.append(f"Classes added from {file}: {listing(added)}.")
        labels = [
            event for event in new if event.kind is Kind.LABEL and event.batch not in other.ledger.undone
        ]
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
        store.put_items(item for number, item in self._items.items() if number not in own)
        store.append(self._events[self._own_count :])

    def report(self) -> MergeReport:
        new, labeled = self._events[self._own_count :], self._workspace.ledger.labeled
        annotators = sorted({name for standing in labeled.values() for name in standing.answers})
        labels = sum(event.kind is Kind.LABEL for event in new)
        team = agreement(self._workspace)
        return MergeReport(len(new), labels, len(labeled), tuple(annotators), team, tuple(self._remarks))

    def _number_items(self, found: Sequence[ItemRecord]) -> dict[int, int]:
        def identity(item: ItemRecord) -> object:
            return (item.id, item.fingerprint) if item.position is None else item.position

        known = {identity(item): number for number, item in self._items.items()}
        fresh, numbers = count(max(self._items, default=0) + 1), {}
        for item in found:
            if identity(item) not in known:
                number = known[identity(item)] = next(fresh)
                self._items[number] = replace(item, number=number)
            numbers[item.number] = known[identity(item)]
        return numbers

    def _without_known_imports(self, new: list[Event]) -> list[Event]:
        """Two people who each import the same file have not doubled its votes."""
        undone = self._workspace.ledger.undone
        known = {_import_of(event) for event in self._events if event.batch not in undone} - {None}
        kept = [event for event in new if _import_of(event) not in known]
        batches = {event.batch for event in (*self._events, *kept)}
        return [event for event in kept if event.target is None or event.target in batches]

    def _names_for(self, new: list[Event], other: Workspace, shared_imports: set[object]) -> dict[str, str]:
        """A name under which both files have gone on apart may be two people, so theirs gets another."""
        their_work, our_work = defaultdict(set), defaultdict(set)
        for event in other.ledger.events:
            their_work[event.annotator].add(event.batch)
        for event in self._events:
            if event.kind is Kind.LABEL and _import_of(event) not in shared_imports:
                our_work[event.annotator].add(event.batch)
        earlier = _earlier_names(self._events, other.ledger.events)
        answering = {e.annotator for e in new if e.kind in (Kind.LABEL, Kind.CLEAR, Kind.UNUSABLE)}
        taken = {*their_work, *(event.annotator for event in self._events)}
        names: dict[str, str] = {}
        for annotator in sorted({event.annotator for event in new}):
            name = earlier.get(annotator, annotator)
            if annotator in answering and (our_work[name] - their_work[annotator] or name in names.values()):
                options = (f"{annotator} ({other.path.stem}{f' {n}' if n > 1 else ''})" for n in count(1))
                name = next(option for option in options if option not in taken)
                self._remarks.append(
                    f"{other.path.name} was labeled separately under the same name, {annotator}. "
                    f"So that no answer is lost, its new ones are kept as {name}."
                )
            names[annotator] = name
        return names


def _earlier_names(ours: Sequence[Event], theirs: Sequence[Event]) -> dict[str, str]:
    """What we call each of their annotators, going by the latest action that both files hold."""
    our_authors: dict[str, set[str]] = defaultdict(set)
    their_authors: dict[str, set[str]] = defaultdict(set)
    for authors, events in ((our_authors, ours), (their_authors, theirs)):
        for event in events:
            authors[event.batch].add(event.annotator)
    return {
        next(iter(names)): next(iter(our_authors[batch]))
        for batch, names in their_authors.items()
        if len(names) == len(our_authors[batch]) == 1  # an import may hold many people's answers
    }


def _import_of(event: Event) -> object:
    if event.reason != Reason.IMPORTED:
        return None
    return event.annotator, event.item, event.class_number, event.probability


def _renumbered(event: Event, items: dict[int, int], classes: dict[int, int]) -> Event:
    return replace(
        event,
        item=None if event.item is None else items[event.item],
        class_number=None if event.class_number is None else classes[event.class_number],
        others=tuple((classes[number], share) for number, share in event.others),
    )
