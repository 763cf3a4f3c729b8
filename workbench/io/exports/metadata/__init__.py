"""An image file without what it says of people, devices, places and times.

Nothing is compressed again, so the pixels stay exactly as they are. Each format keeps only the parts that
are listed as needed to show it, since makers keep inventing new places for the rest.
"""

from pathlib import Path
from typing import BinaryIO

from workbench.core.files import first_bytes
from workbench.data.images.formats import UnreadableImage, is_dicom, reading
from workbench.data.images.picture import is_tiff
from workbench.data.images.scans import HEAD_BYTES
from workbench.io.exports.metadata import pictures, scans


def can_be_bared(path: Path) -> bool:
    try:
        head = first_bytes(path, HEAD_BYTES)
    except OSError:
        return True  # copying says what is wrong
    if is_dicom(path, head):
        return True
    return not scans.is_old_jpeg(path) if is_tiff(head) else pictures.cleaner_for(head) is not None


def write_bare(path: Path, target: BinaryIO, salt: str) -> None:
    """DICOM's identifiers are replaced, alike in all files that are written with one `salt`."""
    head = first_bytes(path, HEAD_BYTES)
    if is_tiff(head) and not is_dicom(path, head):
        scans.write_tiff(path, target)
        return
    with reading(path):
        if is_dicom(path, head):
            content = scans.bare_dicom(path, salt)
        elif clean := pictures.cleaner_for(head):
            content = clean(path.read_bytes())
        else:
            raise UnreadableImage(path, "its metadata cannot be removed; export it with its metadata")
    target.write(content)
