"""Which files are images, and opening them with errors a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_PIXELS

_SUFFIXES = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "PPM": ".pgm .ppm .pbm .pnm .pfm",
    "GIF": ".gif",
    "AVIF": ".avif",
    "JPEG2000": ".jp2 .j2k",
}
_UNSUPPORTED = {
    "HEIC": ".heic .heif .hif",
    "camera RAW": ".raw .dng .cr2 .cr3 .crw .nef .nrw .arw .orf .rw2 .raf .pef .srw",
    "DICOM": ".dcm .dicom",
    "microscope": ".czi .nd2 .lif .lsm .svs .ndpi",
    "FITS": ".fits .fit",
    "JPEG XL": ".jxl",
    "OpenEXR": ".exr",
    "Photoshop": ".psd",
    "SVG": ".svg",
    "TGA": ".tga",
}
IMAGE_SUFFIXES = frozenset(" ".join(_SUFFIXES.values()).split())
UNSUPPORTED_KINDS = {suffix: kind for kind, suffixes in _UNSUPPORTED.items() for suffix in suffixes.split()}
READABLE_FORMATS = "JPEG, PNG, TIFF, WebP, BMP, GIF, AVIF, JPEG 2000 and PGM"

# Pillow's own limit is lower than ours.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
_TOO_LARGE = f"it has more than {MAX_PIXELS:,} pixels; scale it down or cut it into tiles"


class UnreadableImage(WorkbenchError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Could not read the image {path}: {reason}.")
        self.reason = reason


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while reading `path` into UnreadableImage."""
    try:
        yield
    except WorkbenchError:
        raise
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise UnreadableImage(path, _reason(error)) from error


def open_image(path: Path) -> Image.Image:
    """Read the header. The format comes from the content, among those whose decoders run no other program."""
    image = Image.open(path, formats=list(_SUFFIXES))
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise UnreadableImage(path, _TOO_LARGE)
    return image


def check_pixel_count(path: Path, count: int) -> None:
    if count > MAX_PIXELS:
        raise UnreadableImage(path, _TOO_LARGE)


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "the file does not exist"
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, MemoryError):
        return "it does not fit in memory; scale it down"
    if isinstance(error, UnidentifiedImageError):
        return "it is damaged, or is not in a format that can be read"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return "it is damaged or was cut short"
