"""Croissant 1.0 metadata (MLCommons), by which other programs find a folder's files and columns."""

import hashlib
import json
from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pyarrow as pa

from workbench.io.exports.card.text import title
from workbench.io.exports.sheet import BOOLEAN, TEXT, WHOLE, Export, Sheet

_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath "
    "key md5 parentField path recordSet references regex repeated replace separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {TEXT: "sc:Text", WHOLE: "sc:Integer", BOOLEAN: "sc:Boolean"}
_FORMATS = {".parquet": "application/x-parquet", ".jsonl": "application/jsonlines"}


def write_croissant(job: Export, folder: Path, tables: Mapping[Path, Sheet]) -> None:
    """Each of the `tables` is written already, in a folder that is named after its split."""
    about, files, record_sets = job.state.about, [], []
    for path, sheet in tables.items():
        split, place = path.parent.name, path.relative_to(folder).as_posix()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        files.append(
            {"@type": "cr:FileObject", "@id": place, "name": place, "contentUrl": place}
            | {"encodingFormat": _FORMATS[path.suffix], "sha256": digest}
        )
        if job.state.pool.has_images:
            files.append(
                {"@type": "cr:FileSet", "@id": f"{split}-images", "name": f"{split}-images"}
                | {"encodingFormat": "image/*", "includes": f"{split}/*/*"}
            )
        fields = [_field(f"{split}/{n}", place, name, sheet) for n, name in enumerate(sheet.types, 1)]
        record_sets.append({"@type": "cr:RecordSet", "@id": split, "name": split, "field": fields})
    dataset = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": title(job),
        "description": about.description
        or "Items with probabilistic labels. README.md says how they were made.",
        **({"license": about.licence} if about.licence else {}),
        **({"creditText": about.source} if about.source else {}),
        "dateCreated": date.today().isoformat(),
        "distribution": files,
        "recordSet": record_sets,
    }
    (folder / "croissant.json").write_text(json.dumps(dataset, indent=1) + "\n", "utf-8")


def _field(numbered: str, file: str, name: str, sheet: Sheet) -> dict[str, object]:
    """An id is part of an address, so a column whose name could not be gets its number."""
    kind, is_plain = sheet.types[name], name.isascii() and name.isidentifier()
    return {
        "@type": "cr:Field",
        "@id": f"{numbered.partition('/')[0]}/{name}" if is_plain else numbered,
        "name": name,
        "description": sheet.meanings.get(name, "A column of the data."),
        "dataType": _TYPES.get(kind.value_type if pa.types.is_list(kind) else kind, "sc:Float"),
        **({"repeated": True} if pa.types.is_list(kind) else {}),
        "source": {"fileObject": {"@id": file}, "extract": {"column": name}},
    }
