"""Camtrap DP's observations, as a row for each media file and what was observed in it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.tables import Table, TableOptions, read_table
from workbench.io.imports.cells import find_class
from workbench.io.imports.presets import SYNONYMS
from workbench.log.tags import NO_TAGS
from workbench.project.state import ProjectState

NAME, FILE = "Camtrap DP", "file"
OBSERVATIONS, MEDIA = "observations.csv", "media.csv"
KEPT = (
    "observationID",
    "observationType",
    "scientificName",
    "classificationMethod",
    "classifiedBy",
    "classificationProbability",
)
Row = dict[str, str]


def observations_beside(path: Path) -> Path:
    """A package may be named by its folder or its descriptor."""
    folder = path.parent if path.name == "datapackage.json" else path
    return folder / OBSERVATIONS if (folder / OBSERVATIONS).is_file() else path


def by_media(table: Table, state: ProjectState, progress: Progress) -> tuple[list[Row], list[int], str]:
    """The rows, the row of the `table` that each is from, and a remark.

    An event's observation goes to those of its media files that have none of their own by the same method.
    """
    observations, beside, pool = _rows(table), table.path.with_name(MEDIA), state.pool
    if beside.is_file():
        media = _rows(read_table(beside, TableOptions(), progress))
    else:  # the project may be about that very table
        media = [row for each in pool.tables if each.has_column("mediaID") for row in _rows(each)]
    goes_by_file = pool.has_images and "mediaID" not in pool.columns
    files = {row["mediaID"]: _file_of(row) for row in media if goes_by_file}
    has_own = {(row["mediaID"], row["classificationMethod"] == "machine") for row in observations}
    timelines: dict[str, list[tuple[datetime, str]]] = defaultdict(list)
    if any(not row["mediaID"] for row in observations):
        for time, row in sorted(((_time(row, "timestamp", MEDIA), row) for row in media), key=lambda e: e[0]):
            timelines[row["deploymentID"]].append((time, row["mediaID"]))
    found, origins, from_events = [], [], set()
    for at, row in enumerate(observations):
        ids = [row["mediaID"]]
        if not row["mediaID"] and (timeline := timelines.get(row["deploymentID"])):
            start, end = (_time(row, name, table.path.name) for name in ("eventStart", "eventEnd"))
            first = bisect_left(timeline, start, key=lambda each: each[0])
            during = timeline[first : bisect_right(timeline, end, key=lambda each: each[0])]
            is_machine = row["classificationMethod"] == "machine"
            ids = [each for _, each in during if (each, is_machine) not in has_own]
            from_events.update(ids)
        said = {name: row[name] for name in KEPT} | {"scientificName": _class_in(row, state)}
        found += [said | ({FILE: files.get(each, each)} if files else {"mediaID": each}) for each in ids]
        origins += [at] * len(ids)
    remark = f" Files that took their event's observation, which each may not show: {len(from_events):,}."
    return found, origins, remark * bool(from_events)


def _rows(table: Table) -> list[Row]:
    names = [column.name for column in table.columns]
    return [
        defaultdict(str, zip(names, cells, strict=True))
        for cells in zip(*map(table.cells, names), strict=True)
    ]


def _file_of(media: Row) -> str:
    return media["fileName"] if "://" in media["filePath"] and media["fileName"] else media["filePath"]


def _time(row: Row, name: str, file: str) -> datetime:
    try:
        time = datetime.fromisoformat(row[name])
    except ValueError as error:
        raise WorkbenchError(
            f"{file} has the {name} {row[name]!r}. Camtrap DP writes it as 2020-05-30T04:57:37+02:00."
        ) from error
    return time.replace(tzinfo=time.tzinfo or UTC)


def _class_in(row: Row, state: ProjectState) -> str:
    """The project's word for a blank, a person or a vehicle, if it has one. Otherwise the name as it is."""
    name, kind, classes = row["scientificName"], row["observationType"], state.classes
    if kind in ("blank", "human", "vehicle"):
        for word in filter(None, (name, kind, *SYNONYMS[kind])):
            if find_class(word, classes) is not None:
                return word
    return NO_TAGS if kind == "blank" and classes.takes_several else name
