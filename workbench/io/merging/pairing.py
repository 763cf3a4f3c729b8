"""Which item and which class of one project is which of another."""

from collections.abc import Mapping
from dataclasses import replace

from xxhash import xxh3_64_intdigest

from workbench.core.errors import WorkbenchError, listing
from workbench.items.hashes import shared_count
from workbench.items.matching.columns import find_renamed
from workbench.items.matching.records import match, match_fingerprints
from workbench.items.pool import Pool
from workbench.items.reading import with_names
from workbench.log.classes import ClassList, name_key
from workbench.project.workspace import Workspace
from workbench.storage.records import ClassRecord, ItemRecord

_LEAST_IN_COMMON = 0.5  # of the smaller pool


def find_items(
    ours: Workspace, known: Mapping[int, ItemRecord], theirs: Workspace, related: bool
) -> list[ItemRecord]:
    """Their items under their numbers, but as we would record them. One that we lack has no position."""
    items, before = list(theirs.items.values()), theirs.store.fingerprints()
    view = _seen_their_way(ours, theirs)
    now = ours.store.fingerprints() if view is None else view.fingerprints
    common = shared_count(before, now)
    if common < _LEAST_IN_COMMON * min(len(before), len(now)) and not related:
        raise _different_data(ours, theirs, common)
    if view is None:
        found = match_fingerprints(items, before, now, known, ours.spec.has_own_ids, theirs.spec.has_own_ids)
    else:
        found = match(items, before, view, theirs.logs).items
        records = ours.pool.records(
            {item.number: item.position for item in found if item.position is not None}
        )
        found = [
            replace(
                records.get(item.number, item),
                edited_at=item.edited_at,
                before_edit=item.before_edit if view is ours.pool else None,
            )
            for item in found
        ]
    if not common and items and all(item.position is None for item in found):
        raise _different_data(ours, theirs, common)
    return [_without_left_out(item, ours, theirs) if item.position is None else item for item in found]


def _without_left_out(item: ItemRecord, ours: Workspace, theirs: Workspace) -> ItemRecord:
    """Their file may be from before a column was left out here."""
    cells = {name: cell for name, cell in item.cells.items() if name not in ours.spec.left_out}
    if {*ours.spec.unhashed} <= {*theirs.spec.unhashed}:
        return replace(item, cells=cells)
    mark = xxh3_64_intdigest(ascii(sorted(cells.items())).encode())
    return replace(item, cells=cells, fingerprint=mark, before_edit=None)


def _seen_their_way(ours: Workspace, theirs: Workspace) -> Pool | None:
    """Our data with their id column, answer key and column names, on which fingerprints depend."""
    pool, spec = ours.linked_pool, theirs.spec
    if pool is None or pool.table is None or spec.kind is not pool.kind:
        return pool
    way = replace(pool.spec, id_column=spec.id_column, answer_key=spec.answer_key, roles=spec.roles)
    way = replace(way, unhashed=spec.unhashed, ordering=spec.ordering)
    if way == pool.spec:
        return pool
    names = find_renamed(way, pool.table, theirs.store.fingerprints(), list(theirs.items.values()))
    try:
        return Pool([with_names(dataset, names) for dataset in pool.datasets], way)
    except WorkbenchError:  # their id column is none in our data
        return pool


def _different_data(ours: Workspace, theirs: Workspace, common: int) -> WorkbenchError:
    data = [workspace.spec.sources[0].path.name for workspace in (ours, theirs)]
    remedy = "Merge only projects on the same data."
    if ours.linked_pool is None:
        remedy += f" If it is the same, point {ours.path.name} to its data first."
    return WorkbenchError(
        f"{ours.path.name} and {theirs.path.name} were made from different data ({data[0]} and {data[1]}): "
        f"they have {common:,} items in common. {remedy} Nothing was merged."
    )


def check_same_classes(ours: ClassList, theirs: ClassList, our_name: str, their_name: str) -> None:
    """For projects made apart: a probability means little when people chose from different lists."""
    matched = {name: _namesake(ours, theirs.record(name)) for name in theirs.titles}
    found = {name: ours.index_of.get(record.number) if record else None for name, record in matched.items()}
    only_theirs = [name for name, index in found.items() if index is None]
    taken = set(found.values())
    only_ours = [
        name for index, name in enumerate(ours.titles) if index not in taken and theirs.find(name) is None
    ]
    if only_ours or only_theirs:
        sides = ((our_name, only_ours), (their_name, only_theirs))
        differences = " and ".join(f"only {file} has {listing(names)}" for file, names in sides if names)
        raise WorkbenchError(
            f"The projects have different classes: {differences}. "
            "Rename or add classes so that the lists agree, then merge again. Nothing was merged."
        )


def join_classes(ours: ClassList, theirs: ClassList, copies: bool) -> tuple[ClassList, dict[int, int]]:
    """Our classes with any that only they have, and our number for each of theirs. Our own edits stand."""
    numbers, known = dict[int, int](), set(ours.records)
    # Classes that were merged away come last, when their heirs have numbers.
    for record in sorted(theirs.records.values(), key=lambda record: record.merged_into is not None):
        match = ours.records.get(record.number) if copies else None
        if match is None or _names(match)[-1] != _names(record)[-1]:
            match = _namesake(ours, record)
        if match is not None:
            numbers[record.number] = match.number
        elif record.merged_into is not None and record.number in theirs.index_of:
            numbers[record.number] = numbers[theirs.entries[theirs.index_of[record.number]].number]
        else:
            ours = ours.adding(record.name)
            made = ours.record(record.name)
            gone = record.number not in theirs.index_of
            parents = record.split_from
            is_known = parents is not None and numbers.keys() >= set(parents)
            made = replace(
                made,
                guideline=record.guideline,
                former_names=record.former_names,
                removed=gone,
                split_from=tuple(numbers[number] for number in parents or ()) if is_known else None,
            )
            ours = type(ours)((ours.records | {made.number: made}).values())
            numbers[record.number] = made.number
    return _with_their_parents(ours, theirs, numbers, known), numbers


def _with_their_parents(
    ours: ClassList, theirs: ClassList, numbers: dict[int, int], known: set[int]
) -> ClassList:
    """Where the class or its parent is new to us, and ours has none. Their notes of narrowing are kept."""
    changed = []
    for record in theirs.records.values():
        own, parent = ours.records[numbers[record.number]], numbers.get(record.parent or 0)
        if own.parent is None and parent in ours.index_of and not {own.number, parent} <= known:
            own = replace(own, parent=ours.entries[ours.index_of[parent]].number)
        changed.append(replace(own, narrowed_at=max(own.narrowed_at, record.narrowed_at)))
    return ours.replacing(*changed)


def _names(record: ClassRecord) -> list[str]:
    """From today's back to the first."""
    return [name_key(name) for name in (record.name, *reversed(record.former_names))]


def _namesake(classes: ClassList, record: ClassRecord) -> ClassRecord | None:
    """The class that shares the most recent name with `record`."""
    wanted = _names(record)
    if (index := classes.find(record.name)) is not None and name_key(classes.titles[index]) == wanted[0]:
        return classes.entries[index]
    ranked = [
        (wanted.index(name) + age, candidate.number not in classes.index_of, candidate.number)
        for candidate in classes.records.values()
        for age, name in enumerate(_names(candidate))
        if name in wanted
    ]
    return classes.records[min(ranked)[-1]] if ranked else None
