"""TIFF and DICOM files with only what it takes to show and to measure their pixels."""

import json
import re
import struct
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

from workbench.data.images import ImageSource
from workbench.data.images.formats import reading
from workbench.data.images.ome import open_tiff
from workbench.io.exports.metadata.pictures import bare_codestream, bare_jpeg

_DESCRIPTION, _ASCII, _LONG, _LONG8 = 270, 2, 4, 16
# The pixels' layout, compression, colours, orientation and size.
_TIFF_TAGS = {
    *(254, 256, 257, 258, 259, 262, 266, 274, 277, 278, 280, 281, 282, 283, 284, 292, 293, 296, 301, 317),
    *(318, 319, 320, 322, 323, 332, 338, 339, 340, 341, 347, 529, 530, 531, 532, 32997, 32998, 34675, 42113),
}
_IMAGEJ_LINE = re.compile(
    r"(ImageJ|images|channels|slices|frames|hyperstack|mode|unit|spacing|finterval|loop|min|max|cf|c\d|vunit)="
)
_OME_ATTRIBUTES = {
    "OME": "UUID",
    "Image": "ID",
    "Pixels": r"ID|DimensionOrder|Type|\w*Size\w+|TimeIncrement\w*|BigEndian|Interleaved|SignificantBits",
    "Channel": "ID|Name|Fluor|Color|SamplesPerPixel",
    "TiffData": r"IFD|First\w|PlaneCount",
    "UUID": "FileName",
}
# Beside these, the groups that describe the pixels stay. PS3.3 defines them all.
_DICOM_GROUPS = (0x0028, 0x7FE0)
_DICOM_TAGS = {
    *("ImageType", "SOPClassUID", "Modality", "InstanceNumber", "SeriesNumber", "PresentationLUTShape"),
    *("PatientOrientation", "ImageOrientationPatient", "ImagePositionPatient", "Laterality"),
    *("ImageLaterality", "ViewPosition", "SliceThickness", "SpacingBetweenSlices", "ImagerPixelSpacing"),
    *("FrameTime", "FrameTimeVector", "CineRate", "RecommendedDisplayFrameRate"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence", "PixelMeasuresSequence"),
    *("PlaneOrientationSequence", "PlanePositionSequence"),
}
_DICOM_IDS = ("SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
_DICOM_WORDS = ("LT", "ST", "UT", "PN", "DA", "DT", "TM", "UR", "UN")  # of the kinds of value
_Tag = tuple[int, int, int, bytes]  # its code, type, count and value


def is_old_jpeg(path: Path) -> bool:
    """A TIFF whose pixels cannot be moved to another file, since their tables lie anywhere in this one."""
    import tifffile

    with reading(path), tifffile.TiffFile(path) as file:
        return bool(file.pages.first.compression == tifffile.COMPRESSION.OJPEG)


def write_tiff(path: Path, target: BinaryIO) -> None:
    """The compressed pixels come first and in one piece, as ImageJ expects, and then each page's tags."""
    with reading(path):
        file = open_tiff(path)
    with file, path.open("rb") as source:
        order, is_big = file.byteorder, file.is_bigtiff
        word, counter = (f"{order}Q", f"{order}Q") if is_big else (f"{order}I", f"{order}H")
        width = struct.calcsize(word)
        target.write(source.read(width) + bytes(width))
        with reading(path):
            file.pages.useframes = False
            pages = [page.aspage() for page in file.pages]
            pages = pages[:1] + [page for page in pages[1:] if not page.is_reduced]  # previews, and labels
            described = [_tiff_tags(file, page, source) for page in pages]
            extents = [list(zip(page.dataoffsets, page.databytecounts, strict=True)) for page in pages]
            if len(pages) == 1 and (series := file.series[0]).is_truncated:  # one page stands for a stack
                extents[0].append((sum(extents[0][-1]), series.nbytes - pages[0].nbytes))
        for page, tags, parts in zip(pages, described, extents, strict=True):
            offsets = []
            for offset, size in parts:
                source.seek(offset)
                offsets.append(target.tell() if size else 0)
                target.write(source.read(size))
            count = len(page.dataoffsets)
            for code, values in zip(
                (324, 325) if page.is_tiled else (273, 279), (offsets, page.databytecounts), strict=True
            ):
                value = struct.pack(f"{order}{count}{word[1]}", *values[:count])
                tags.append((code, _LONG8 if is_big else _LONG, count, value))
        link = width
        for tags in described:
            entries = []
            for code, kind, count, value in sorted(tags):
                if len(value) > width:
                    value = struct.pack(word, _append(target, value))
                entries.append(
                    struct.pack(f"{order}HH{word[1]}", code, kind, count) + value.ljust(width, b"\0")
                )
            start = _append(target, struct.pack(counter, len(entries)) + b"".join(entries) + bytes(width))
            end = target.tell()
            target.seek(link)
            target.write(struct.pack(word, start))
            link = target.seek(end) - width


def _append(target: BinaryIO, content: bytes) -> int:
    """Returns its offset, which TIFF wants even."""
    target.write(bytes(target.tell() % 2))
    offset = target.tell()
    target.write(content)
    return offset


def _tiff_tags(file: Any, page: Any, source: BinaryIO) -> list[_Tag]:
    import tifffile

    tags = []
    for tag in page.tags:
        if tag.code in _TIFF_TAGS:
            source.seek(tag.valueoffset)
            tags.append((tag.code, int(tag.dtype), tag.count, source.read(tag.valuebytecount)))
    if text := _description(page):
        tags.append((_DESCRIPTION, _ASCII, len(text) + 1, text + b"\0"))
    if page.is_imagej:
        known = file.imagej_metadata or {}
        looks = {key: known[key] for key in ("LUTs", "Ranges") if key in known}
        # Only the channels' names. A slice's label holds the header of the file that it came from.
        if isinstance(labels := known.get("Labels"), list) and len(labels) == known.get("channels"):
            looks["Labels"] = [str(label).partition("\n")[0] for label in labels]
        for code, kind, count, value, _ in tifffile.imagej_metadata_tag(looks, file.byteorder):
            packed = value if isinstance(value, bytes) else struct.pack(f"{file.byteorder}{count}I", *value)
            tags.append((code, int(kind), count, packed))
    return tags


def _description(page: Any) -> bytes:
    """As much of it as says which page is which channel and plane."""
    if page.is_ome:
        root = ElementTree.fromstring(page.description)
        _prune_ome(root)
        namespace = root.tag.rpartition("}")[0].lstrip("{")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        root.set("xmlns", namespace)
        return ElementTree.tostring(root, xml_declaration=True)
    if page.is_imagej:
        return "".join(filter(_IMAGEJ_LINE.match, page.imagej_description.splitlines(True))).encode()
    if page.is_shaped and (text := page.shaped_description).startswith("{"):
        shaped = json.loads(text)
        return json.dumps(
            {key: shaped[key] for key in ("shape", "axes", "truncated") if key in shaped}
        ).encode()
    return b""


def _prune_ome(element: ElementTree.Element) -> None:
    kept = _OME_ATTRIBUTES[element.tag.rpartition("}")[2]]
    element.attrib = {name: value for name, value in element.items() if re.fullmatch(kept, name)}
    element[:] = [child for child in element if child.tag.rpartition("}")[2] in _OME_ATTRIBUTES]
    for child in element:
        _prune_ome(child)


def bare_dicom(path: Path, salt: str) -> bytes:
    import pydicom
    from pydicom.encaps import encapsulate, generate_frames
    from pydicom.uid import (
        ImplicitVRLittleEndian,
        JPEG2000TransferSyntaxes,
        JPEGTransferSyntaxes,
        generate_uid,
    )

    data = pydicom.dcmread(path, force=True)
    syntax = data.file_meta.get("TransferSyntaxUID", ImplicitVRLittleEndian)
    ids = {name: generate_uid(entropy_srcs=[salt, str(data.get(name) or path)]) for name in _DICOM_IDS}
    _prune_dicom(data)
    for name, value in {**ids, "PatientName": "", "PatientID": ""}.items():  # viewers want these
        setattr(data, name, value)
    data.setdefault("SOPClassUID", pydicom.uid.SecondaryCaptureImageStorage)
    if syntax in (*JPEGTransferSyntaxes, *JPEG2000TransferSyntaxes):  # a frame may be a camera's whole file
        frames = generate_frames(data.PixelData, number_of_frames=int(data.get("NumberOfFrames") or 1))
        cleaners: dict[bytes, Any] = {b"\xff\xd8": bare_jpeg, b"\xff\x4f": bare_codestream}
        data.PixelData = encapsulate([cleaners.get(frame[:2], bytes)(frame) for frame in frames])
        for name in ("ExtendedOffsetTable", "ExtendedOffsetTableLengths"):
            data.pop(name, None)
    data.preamble, data.file_meta = bytes(128), pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite(written := BytesIO(), data, enforce_file_format=True)
    return written.getvalue()


def _prune_dicom(data: Any) -> None:
    from pydicom.datadict import keyword_for_tag

    for tag in list(data.keys()):
        name = keyword_for_tag(tag)
        if not (name in _DICOM_TAGS or (name and tag.group in _DICOM_GROUPS)) or data[tag].VR in _DICOM_WORDS:
            del data[tag]
        elif data[tag].VR == "SQ":
            for item in data[tag].value:
                _prune_dicom(item)


def has_burned_in_text(source: ImageSource) -> bool:
    """Whether a DICOM file says that its very pixels name the patient."""
    for path in (file.path for file in source.files if file and file.header.format == "DICOM"):
        import pydicom

        with reading(path):
            data = pydicom.dcmread(
                path, force=True, stop_before_pixels=True, specific_tags=["BurnedInAnnotation"]
            )
            if str(data.get("BurnedInAnnotation") or "").strip().upper().startswith("Y"):
                return True
    return False
