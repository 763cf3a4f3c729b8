"""Copies of the images in a folder for each class, and pictures of items that are not simply a file."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np
from PIL import Image

from workbench.analysis.labels import tied_classes
from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.files import new_folder
from workbench.core.paths import reachable
from workbench.data.images import ImageSource
from workbench.data.images.source import Decoded
from workbench.goals.base import SOURCES
from workbench.goals.results import final_classes
from workbench.io.exports.follow_ups import APPLIES, GONE, STATUSES, applicability
from workbench.io.exports.item_sheet import ExportedItems, are_present, are_withheld
from workbench.io.exports.metadata import can_be_bared, write_bare
from workbench.io.exports.paths import file_names, folder_names
from workbench.io.exports.sheet import EXPORTING, NUMBER, TEXT, Export, Sheet, rounded
from workbench.io.exports.writers import write_csv
from workbench.log.tally import NO_CLASS, UNUSABLE

LIST = "list.csv"
_ORDINARY = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp")
# As in every export, `class` is never the model's, so importing the list cannot pass a guess off as a label.
_TYPES = {
    **dict.fromkeys(("id", "file", "final_class"), TEXT),
    "final_probability": NUMBER,
    **dict.fromkeys(("final_source", "class"), TEXT),
    "probability": NUMBER,
    **dict.fromkeys(("tied_with", "not_copied"), TEXT),
}


def write_folders(job: Export, out: Path) -> int:
    """Returns the number of images copied."""
    with new_folder(out) as draft:
        records = _records(job)
        copies = [record for record in records if record["file"]]
        if not copies:
            raise WorkbenchError(
                withheld_in_words(job) or "There is nothing to export yet. Label some images first."
            )
        crops = [record for record in copies if record["image"].region]
        for record in copies:
            if not record["files"] and not record["image"].region:
                (target := reachable(draft / record["file"])).parent.mkdir(exist_ok=True)
                job.progress(EXPORTING, 0, 0)
                _write_planes(record["image"], target)
        files = {name: path for record in copies for name, path in record.get("files", {}).items()}
        for done, (name, path) in enumerate(files.items()):
            job.progress(EXPORTING, done, len(files))
            copy_image(job, path, reachable(draft / name))
        for done, (place, whole) in enumerate(decoded_once([record["image"] for record in crops])):
            job.progress(EXPORTING, done, len(crops))
            (target := reachable(draft / crops[place]["file"])).parent.mkdir(exist_ok=True)
            _write_crop(crops[place]["image"], whole, target)
        write_csv(Sheet.of(records, _types(job)), draft / LIST, job.progress)
    return len(copies)


def list_sheet(job: Export) -> Sheet:
    return Sheet.of(_records(job), _types(job))


def _types(job: Export) -> dict:
    return _TYPES | {f"final_p_{name}": NUMBER for name in job.state.classes.names}


def remarks(job: Export) -> str | None:
    """What the folders alone would not show."""
    rows = ExportedItems(job).rows
    settled = job.state.labels(in_any_batch=True)
    unusable = np.isin(rows, settled.rows[settled.classes == UNUSABLE])
    outside = "outside this follow-up, " * bool(job.state.leader)
    counts = {
        f"Items that are {outside}unusable, unreadable or no longer in the data are not copied": int(
            np.sum(unusable | ~are_present(job, rows) & ~are_withheld(job, rows))
        ),
        "Images whose label is a tie lie in the folder of one of those classes": job.tie_count,
    }
    said = [f"{what}: {count:,}." for what, count in counts.items() if count]
    said += filter(None, [withheld_in_words(job)])
    if job.plan.whole_pool:
        said.insert(0, "Images without a label are sorted by the model.")
    return " ".join([*said, f"{LIST} says which."]) if said else None


def withheld_in_words(job: Export) -> str | None:
    if not (count := are_withheld(job, ExportedItems(job).rows).sum()):
        return None
    return (
        f"Images whose files say that a patient's details are burned into them are left out: {count:,}. "
        "To include them, export the images with their metadata."
    )


def _records(job: Export) -> list[dict]:
    state, items, names = job.state, ExportedItems(job), job.state.classes.titles
    rows, numbers = items.rows[: job.limit], items.numbers[: job.limit]
    final_of, predicted = final_classes(state, None), None
    if job.model is not None and job.plan.whole_pool:
        predicted = job.model.predict_answers(rows, job.progress)
    final = final_of.of_rows(rows, predicted)
    probabilities = final.probabilities
    present, standing, records = are_present(job, rows), applicability(state, rows, numbers), []
    by_class: dict[int, list[dict]] = defaultdict(list)
    for place, (row, number, given) in enumerate(np.c_[rows, numbers, final.classes].tolist()):
        record: dict = {"id": state.id_of(number) if row == GONE else state.pool.ids[row], "file": None}
        records.append(record)
        if row == GONE:
            record["not_copied"] = "no longer in the data"
        elif standing[place] != APPLIES:
            record["not_copied"] = STATUSES[standing[place]]
        elif given == UNUSABLE:
            record["not_copied"] = "unusable"
        elif not present[place] and are_withheld(job, rows[place : place + 1]).any():
            record["not_copied"] = "has text burned into it"
        elif not present[place] or (given == NO_CLASS and job.model is not None):
            record["not_copied"] = "cannot be read"
        elif given != NO_CLASS:
            source, probability = SOURCES[final.sources[place]], rounded(float(probabilities[place]))
            record |= {"final_class": names[given], "final_probability": probability}
            record |= {"final_source": source, "image": state.pool.image(row)}
            shares = zip(state.classes.names, final.distributions[place].tolist(), strict=True)
            record |= {f"final_p_{name}": rounded(share) for name, share in shares}
            if source != "model":
                record |= {"class": names[given], "probability": probability}
            if number in state.log.labeled:
                level = tied_classes(state, state.log.labeled[number])
                record["tied_with"] = "; ".join(name for name in level if name != names[given]) or None
            by_class[given].append(record)
    folders = folder_names(names, taken=[LIST])
    for given, members in by_class.items():
        _name_files(job, members, folders[given])
    return records


def _name_files(job: Export, records: list[dict], folder: str) -> None:
    """An object's crop is named after its image and its id."""
    sources: list[ImageSource] = [record["image"] for record in records]
    if sources[0].region is None and len(sources[0].files) > 1:
        _name_channel_files(records, folder)
        return
    are_copied = [_is_copied(job, source) for source in sources]
    wanted = [
        source.paths[0].name if is_copied else _made_name(record["id"], source)
        for record, source, is_copied in zip(records, sources, are_copied, strict=True)
    ]
    for record, source, name, is_copied in zip(records, sources, file_names(wanted), are_copied, strict=True):
        record["file"] = f"{folder}/{name}"
        record["files"] = {record["file"]: source.paths[0]} if is_copied else {}


def _is_copied(job: Export, source: ImageSource) -> bool:
    """Not a part of a file, a file whose other series may be of other classes, or a maker's own format."""
    is_whole = source.region is None and source.is_in_own_files
    return is_whole and (job.plan.with_image_metadata or can_be_bared(source.paths[0]))


def _made_name(item: str, source: ImageSource) -> str:
    if source.region:
        return f"{source.paths[0].stem} {item}{'.tif' if source.is_scan else '.png'}"
    name = item.rpartition("/")[2]
    name = name if source.paths[0].stem in name else f"{source.paths[0].stem} {item}"
    return name + (".ome.tif" if source.is_scan else ".png")


def _name_channel_files(records: list[dict], folder: str) -> None:
    """Their names say which belong together, so namesakes get subfolders, and not numbers."""
    paths = list(dict.fromkeys(path for record in records for path in record["image"].paths))
    origins: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        origins[path.parent].append(path)
    has_namesakes = len({path.name.casefold() for path in paths}) < len(paths)
    targets: dict[Path, str] = {}
    for subfolder, files in zip(folder_names([each.name for each in origins]), origins.values(), strict=True):
        below = f"{folder}/{subfolder}" if has_namesakes else folder
        names = file_names([file.name for file in files])
        targets |= {file: f"{below}/{name}" for file, name in zip(files, names, strict=True)}
    for record in records:
        record["files"] = {targets[path]: path for path in record["image"].paths}
        record["file"] = next(iter(record["files"]))


def copy_image(job: Export, image: Path, target: Path) -> None:
    try:
        source = image.open("rb")
    except OSError as error:
        raise WorkbenchError(
            f"Could not read {image}: {error.strerror}. Put it back, or open the project again."
        ) from error
    with source:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as copy:  # should a disk take two names for one, this fails
            if job.plan.with_image_metadata:
                shutil.copyfileobj(source, copy)
            else:
                write_bare(image, copy, job.salt)
        times = os.fstat(source.fileno())
    if job.plan.with_image_metadata:  # a camera's file was last changed when the photo was taken
        os.utime(target, ns=(times.st_atime_ns, times.st_mtime_ns))


def opens_anywhere(source: ImageSource) -> bool:
    """Whether a browser, or a program that knows only ordinary pictures, shows its file properly."""
    if source.region or source.is_scan or source.files[0] is None or not source.is_in_own_files:
        return False
    return not source.files[0].header.format and source.paths[0].suffix.lower() in _ORDINARY


def picture_name(job: Export, row: int) -> str:
    """Numbered, since to `datasets` a folder called "test" in an id would be a split."""
    image = job.state.pool.image(row)
    suffix = image.paths[0].suffix.lower() if image and opens_anywhere(image) else ".png"
    return f"{row // 10_000:03d}/{row + 1:07d}{suffix}"


def write_pictures(job: Export, folder: Path, only: Ints | None = None) -> None:
    """One for each exported item: a copy if that `opens_anywhere`, and else a PNG of what the person saw."""
    rows = ExportedItems(job).rows if only is None else only
    rows = rows[are_present(job, rows)].tolist()
    drawn: list[tuple[ImageSource, Path]] = []
    for done, row in enumerate(rows):
        job.progress(EXPORTING, done - len(drawn), len(rows))
        source, target = job.state.pool.image(row), folder / picture_name(job, row)
        assert source is not None
        target.parent.mkdir(exist_ok=True)
        if opens_anywhere(source) or not source.paths[0].is_file():  # copying reports a file that is gone
            copy_image(job, source.paths[0], target)
        else:
            drawn.append((source, target))
    for done, (place, whole) in enumerate(decoded_once([source for source, _ in drawn]), -len(drawn)):
        job.progress(EXPORTING, len(rows) + done, len(rows))
        _write_as_shown(drawn[place][0], whole, drawn[place][1])


def decoded_once(sources: Sequence[ImageSource]) -> Iterator[tuple[int, Decoded]]:
    """Each one's place and its whole image, with the objects of one image in a row."""
    places: dict[ImageSource, list[int]] = {}
    for place, source in enumerate(sources):
        places.setdefault(source.whole, []).append(place)
    for whole, members in places.items():
        image = Decoded(whole)
        yield from ((place, image) for place in members)


def _write_as_shown(source: ImageSource, image: Decoded, target: Path) -> None:
    with target.open("xb") as file:
        Image.fromarray(image.picture(source.region, None).rgb()).save(file, "PNG")


def _write_crop(source: ImageSource, image: Decoded, target: Path) -> None:
    """A scan's crop keeps its real values, and all its channels."""
    if not source.is_scan:
        _write_as_shown(source, image, target)
        return
    assert source.region is not None
    _write_ome(np.stack(image.crop(source.region)), "CYX", image, target)


def _write_planes(source: ImageSource, target: Path) -> None:
    """All of an image whose file cannot be copied."""
    if not source.is_scan:
        _write_as_shown(source, Decoded(source), target)
        return
    header, planes = next(file.header for file in source.files if file), []
    for plane in range(header.planes):
        planes.append((image := Decoded(replace(source, plane=plane))).values)
    values = np.array(planes)
    _write_ome(values.reshape(-1, header.depth, *values.shape[1:]), "TZCYX", image, target, header.microns)


def _write_ome(
    values: np.ndarray, axes: str, image: Decoded, target: Path, microns: Sequence[float] | None = None
) -> None:
    import tifffile

    # The library's own UUID would be made of the time and this computer's network address.
    metadata: dict[str, object] = {
        "axes": axes,
        "Channel": {"Name": [layer.name for layer in image.layers]},
        "UUID": str(uuid4()),
    }
    metadata |= dict(zip(("PhysicalSizeX", "PhysicalSizeY"), microns or (), strict=False))
    with target.open("xb") as file:
        tifffile.imwrite(file, values, ome=True, photometric="minisblack", metadata=metadata)
