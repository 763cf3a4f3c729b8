"""The observations and the media of Camtrap DP 1.0. Its deployments need places, which no project has."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path, PurePosixPath

import numpy as np
from xxhash import xxh3_64_hexdigest

from workbench.core.errors import WorkbenchError
from workbench.goals.results import final_classes
from workbench.io.exports.paths import replacing_folder
from workbench.io.exports.sheet import EXPORTING, NUMBER, TEXT, Export, Sheet
from workbench.io.exports.writers import write_csv
from workbench.io.imports.camtrap_dp import MEDIA, OBSERVATIONS
from workbench.io.imports.presets import SYNONYMS
from workbench.log.evidence import Basis
from workbench.log.tally import NO_CLASS, UNUSABLE

REMARK = (
    "Your class names stand as scientific names, so use those. To complete the package, add deployments.csv, "
    "with each camera's place, and datapackage.json."
)
_OBSERVATIONS = dict.fromkeys(
    [
        "observationID",
        "deploymentID",
        "mediaID",
        "eventID",
        "eventStart",
        "eventEnd",
        "observationLevel",
        "observationType",
        "cameraSetupType",
        "scientificName",
        "count",
        "lifeStage",
        "sex",
        "behavior",
        "individualID",
        "individualPositionRadius",
        "individualPositionAngle",
        "individualSpeed",
        "bboxX",
        "bboxY",
        "bboxWidth",
        "bboxHeight",
        "classificationMethod",
        "classifiedBy",
        "classificationTimestamp",
        "classificationProbability",
        "observationTags",
        "observationComments",
    ],
    TEXT,
) | {"classificationProbability": NUMBER}
_MEDIA = dict.fromkeys(
    [
        "mediaID",
        "deploymentID",
        "captureMethod",
        "timestamp",
        "filePath",
        "filePublic",
        "fileName",
        "fileMediatype",
        "exifData",
        "favorite",
        "mediaComments",
    ],
    TEXT,
)
_TYPES = {word: kind for kind in ("blank", "human", "vehicle", "animal") for word in (kind, *SYNONYMS[kind])}
_TYPES |= {"homo sapiens": "human", "unknown": "unknown", "unclassified": "unclassified"}
_NOTHING_SEEN = "blank", "unknown", "unclassified"
Row = dict[str, object]


def observation_sheet(job: Export) -> Sheet:
    return _Package(job).observations()


def write_tables(job: Export, out: Path) -> int:
    package = _Package(job)
    sheet = package.observations()
    with replacing_folder(out) as draft:
        write_csv(sheet, draft / OBSERVATIONS, job.progress)
        if not package.has_media:
            write_csv(package.media(), draft / MEDIA, job.progress)
    return sheet.count


class _Package:
    """A project about the standard's own table of media keeps its ids. Otherwise a folder is a deployment."""

    def __init__(self, job: Export) -> None:
        self._job, pool = job, job.state.pool
        self.has_media = {"mediaID", "deploymentID"} <= set(pool.columns)
        if (times := pool.context.times) is None or np.isnan(times).any():
            example = pool.ids[0 if times is None else int(np.isnan(times).argmax())]
            raise WorkbenchError(
                f"Camtrap DP needs the time of every photo, and {example} has none. Move such files out of "
                "the data, or choose another format."
            )
        if self.has_media:
            self._ids, self._deployments = map(pool.column_cells, ("mediaID", "deploymentID"))
        else:
            self._ids = [xxh3_64_hexdigest(item.encode(errors="replace")) for item in pool.ids]
            folders = pool.context.folders.to_pylist() if pool.kind.is_folder and pool.context.folders else []
            self._deployments = [each or "camera" for each in folders] or [
                (path.parent.name if (path := pool.image_path(row)) else "camera") for row in range(len(pool))
            ]
        self._seconds = times.tolist()
        cells = pool.arrow(pool.context.time_column or "").to_pylist()
        self._times = [_stamp(*each, job.plan.utc_offset) for each in zip(cells, self._seconds, strict=True)]

    def media(self) -> Sheet:
        pool, rows = self._job.state.pool, []
        for row, item in enumerate(pool.ids):
            name = (path := pool.image_path(row)) and path.name
            rows.append(
                {
                    "mediaID": self._ids[row],
                    "deploymentID": self._deployments[row],
                    "timestamp": self._times[row],
                    "filePath": item
                    if pool.kind.is_folder
                    else str(PurePosixPath(self._deployments[row], name or item)),
                    "filePublic": "false",
                    "fileName": name,
                    "fileMediatype": mimetypes.guess_type(name or "")[0] or "image/jpeg",
                }
            )
        return Sheet.of(rows, _MEDIA)

    def observations(self) -> Sheet:
        """For each media file with a class, and for each group in which all have one."""
        job, groups, found = self._job, self._job.state.groups, list[Row]()
        by_row = dict(self._of_media())
        for row, said in by_row.items():
            event = {"eventID": self._ids[groups.firsts[groups.codes[row]]]} if groups else {}
            found += self._rows(
                row, row, said, {"mediaID": self._ids[row], "observationLevel": "media"} | event
            )
        for members in map(np.ndarray.tolist, groups.lists() if groups else ()):
            if not set(members) <= by_row.keys():
                continue
            if len({self._deployments[row] for row in members}) > 1:
                raise WorkbenchError("An event has one camera, and these groups have several. Group by time.")
            said = [each for row in members for each in by_row[row]]
            said = [each for each in said if each["observationType"] not in _NOTHING_SEEN] or said
            said.sort(
                key=lambda e: (e["classificationMethod"] == "human", e["classificationProbability"] or 0)
            )
            surest = {(each["observationType"], each["scientificName"]): each for each in said}
            first, last = (end(members, key=self._seconds.__getitem__) for end in (min, max))
            about = {"eventID": self._ids[members[0]], "observationLevel": "event"}
            found += self._rows(first, last, list(surest.values()), about)
        return Sheet.of(found[: job.limit], _OBSERVATIONS)

    def _rows(self, first: int, last: int, said: list[Row], about: Row) -> list[Row]:
        name = f"{about.get('mediaID') or about['eventID']}_{about['observationLevel']}"
        place = {"deploymentID": self._deployments[first], "eventStart": self._times[first]}
        about = about | place | {"eventEnd": self._times[last]}
        return [about | each | {"observationID": f"{name}_{count}"} for count, each in enumerate(said, 1)]

    def _of_media(self) -> Iterator[tuple[int, list[Row]]]:
        job, state, classes = self._job, self._job.state, self._job.state.classes
        final = final_classes(state, job.model if job.plan.whole_pool else None)
        labels = state.labels(in_any_batch=True)
        answered = dict(zip(labels.rows.tolist(), labels.answered_rows.tolist(), strict=True))
        is_given = final.sources != Basis.SUGGESTED
        rows = np.flatnonzero((final.classes != NO_CLASS) & (is_given | job.plan.whole_pool))
        predicted = (
            job.model.predict_answers(rows, job.progress) if job.model and job.plan.whole_pool else None
        )
        each = final.of_rows(rows, predicted)
        for at, row in enumerate(rows.tolist()):
            job.progress(EXPORTING, at, len(rows))
            item, answer = state.state_at(answered.get(row, row)), int(each.classes[at])
            if not (events := item.deciding or list(item.passes)) and is_given[row]:
                continue  # the question is not about it
            who: Row = {"classificationMethod": "machine", "classifiedBy": "the workbench's model"}
            if is_given[row]:
                who = {
                    "classificationMethod": "human",
                    "classifiedBy": "; ".join(dict.fromkeys(job.name_of(e.annotator) for e in events)),
                    "classificationTimestamp": max(event.time for event in events)[:19] + "Z",
                }
            named: dict[str, float | None] = {"unknown": None}
            if answer != UNUSABLE:
                named = {classes.title(answer): each.probabilities[at]}
            if answer != UNUSABLE and classes.takes_several:
                tags = np.flatnonzero(classes.outcomes.members(each.classes[[at]], len(classes))[0]).tolist()
                named = {classes.names[tag]: each.distributions[at, tag] for tag in tags} or {
                    "blank": each.probabilities[at]
                }
            yield row, [who | _observed(*entry) for entry in named.items()]


def _observed(name: str, probability: float | None) -> Row:
    kind = _TYPES.get(name.casefold())
    return {
        "observationType": kind or "animal",
        "scientificName": "Homo sapiens" if kind == "human" else None if kind else name,
        "classificationProbability": None
        if probability is None or np.isnan(probability)
        else round(float(probability), 4),
    }


def _stamp(cell: str, seconds: float, utc_offset: str | None) -> str:
    """A time that names its zone keeps it. A camera's clock names none."""
    with suppress(ValueError):
        if (written := datetime.fromisoformat(cell)).tzinfo:
            return written.isoformat(timespec="seconds")
    if not (offset := re.fullmatch(r"([-+]?)([01]?\d)(?::?([0-5]\d))?", str(utc_offset).strip())):
        raise WorkbenchError(
            "Camtrap DP needs the time zone to which the cameras' clocks were set. Give its offset from "
            "UTC, such as +02:00 (--utc-offset)."
        )
    zone = timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    clock = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return clock.replace(tzinfo=zone).isoformat(timespec="seconds")
