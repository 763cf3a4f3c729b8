"""When a photo was taken, by the camera's clock."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import ExifTags

from workbench.data.images.formats import open_image

YEAR_ONE = -62_135_596_800  # in seconds since 1970
_TAGS = ExifTags.Base.DateTimeOriginal, ExifTags.Base.DateTimeDigitized, ExifTags.Base.DateTime
_MARKS = b"Exif\0", b"eXIf", b"WEBPVP8X", b"ftyp"  # near the start of a file that may have EXIF
_TIFF = b"II*\0", b"MM\0*"


def capture_time(path: Path, head: bytes) -> int:
    """In seconds since the year 1, or 0 if the file does not say. `head` is how it starts."""
    if head.startswith(_TIFF) or any(mark in head for mark in _MARKS):
        with suppress(Exception), open_image(path) as image:  # a photo is usable whatever its metadata
            exif = image.getexif()
            detail = exif.get_ifd(ExifTags.IFD.Exif)
            for tag in _TAGS:
                parts = re.findall(r"\d+", str(detail.get(tag) or exif.get(tag)))[:6]
                with suppress(ValueError):  # a clock that was never set writes zeros
                    year, month, day, hour, minute, second = map(int, parts)
                    taken = datetime(year, month, day, hour, minute, second)
                    return int((taken - datetime.min).total_seconds())
    return 0
