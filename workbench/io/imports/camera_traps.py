"""The results of MegaDetector and SpeciesNet, as a suggestion for each image from its surest detection."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.files import first_bytes
from workbench.core.limits import MAX_UNPACKED_BYTES
from workbench.io.imports.suggestion_tables import DEPTH, Name, RawSuggestions

_THRESHOLD = 0.2  # MegaDetector 5's usual one, above which a detection is taken to be real
_MARKS = (b'"detections"', b'"filepath"', b'"detection_categories"')
Said = list[tuple[Name, float]]


def read_results(path: Path) -> tuple[list[str], RawSuggestions] | None:
    """The images' paths, and what is said of each. None if the file is neither tool's."""
    if path.suffix.lower() != ".json" or not path.is_file() or path.stat().st_size > MAX_UNPACKED_BYTES:
        return None
    start = first_bytes(path, 1 << 20)
    if not start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") or not any(mark in start for mark in _MARKS):
        return None
    try:
        document = json.loads(path.read_bytes())
        if "predictions" in document:
            tool, files = "SpeciesNet", [str(image["filepath"]) for image in document["predictions"]]
            said = list(map(_by_speciesnet, document["predictions"]))
        elif "images" in document:
            tool, files = "MegaDetector", [str(image["file"]) for image in document["images"]]
            said = [_by_megadetector(image, document) for image in document["images"]]
        else:
            return None
        names: dict[Name, int] = {}
        listed, confidences = np.full((len(said), DEPTH), -1), np.zeros((len(said), DEPTH))
        for row, entries in enumerate(said):
            for rank, (name, share) in enumerate(sorted(entries, key=lambda entry: -entry[1])[:DEPTH]):
                listed[row, rank], confidences[row, rank] = names.setdefault(name, len(names)), share
        if not np.isfinite(confidences).all():
            raise ValueError
    except (
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise WorkbenchError(
            f"{path.name} looks like MegaDetector's or SpeciesNet's results, but is damaged or cut short. "
            "Export it again."
        ) from error
    return files, RawSuggestions(list(names), listed, confidences.clip(0, 1), f"the results of {tool}")


def _by_megadetector(image: Mapping[str, Any], document: Mapping[str, Any]) -> Said:
    """An image that failed has no list of detections. A category that the file does not list is none."""
    if image.get("failure") or image.get("detections") is None:
        return []
    kinds = document.get("detection_categories") or {"1": "animal", "2": "person", "3": "vehicle"}
    detections = [each for each in image["detections"] if str(each["category"]) in kinds]
    if not (best := max(detections, key=lambda each: each["conf"], default=None)):
        return [(("empty",), 1.0)]
    kind, taxa = str(kinds[str(best["category"])]), document.get("classification_category_descriptions") or {}
    species = [
        (
            (str(document["classification_categories"][str(code)]), *_taxon(taxa.get(str(code), "")), kind),
            score,
        )
        for code, score in best.get("classifications") or ()
    ]
    about = (document.get("info") or {}).get("detector_metadata") or {}
    return _detected(kind, best["conf"], species, about.get("typical_detection_threshold", _THRESHOLD))


def _by_speciesnet(image: Mapping[str, Any]) -> Said:
    """Older files have one prediction for the image, and newer ones a class for each detection."""
    if "prediction" in image:
        return [(_taxon(image["prediction"]), image["prediction_score"])] * (
            not image["prediction"].endswith("no cv result")
        )
    if raw := image.get("classifications"):
        return list(zip(map(_taxon, raw["classes"]), raw["scores"], strict=True))
    if image.get("detections") is None:
        return []
    if not (best := max(image["detections"], key=lambda each: each["conf"], default=None)):
        return [] if image.get("failures") else [(("blank",), 1.0)]
    species: Said = []
    if final := best.get("processed_classification"):
        species = [(_taxon(final["class"]), final["score"])]
    elif raw := best.get("raw_classifications"):
        species = list(zip(map(_taxon, raw["classes"]), raw["scores"], strict=True))
    return (
        species
        if str(best["category"]) == "0"
        else _detected(best["label"], best["conf"], species, _THRESHOLD)
    )


def _detected(kind: str, confidence: float, species: Said, threshold: float) -> Said:
    """A detection at the threshold is as likely as not to be real."""
    real = confidence * (1 - threshold) / (confidence * (1 - threshold) + (1 - confidence) * threshold)
    if not species or real < 0.5:
        return [((kind,), real), (("empty",), 1 - real)]
    # A species that is unsure must not make the image seem empty.
    scaled = [(name, real * score) for name, score in species]
    return [*scaled, (("empty",), min(1 - real, 0.99 * max(share for _, share in scaled)))]


def _taxon(label: str) -> Name:
    """From "id;class;order;family;genus;species;common name": the common name, and then the wider ones."""
    *ranks, common = label.split("|")[0].split(";")
    ranks = ranks[1:]
    names = [common, " ".join(ranks[-2:]) if all(ranks[-2:]) else "", *ranks[-2::-1]]
    return tuple(filter(None, [*names, "animal" * (any(ranks) and common != "human")]))
