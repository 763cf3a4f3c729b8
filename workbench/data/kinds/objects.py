"""Where in its image each row's object lies: by a centre or a box, in columns named as the usual tools do."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.data.images.options import (
    CENTRE,
    CENTRE_AND_SIZE,
    CORNER_AND_SIZE,
    CORNERS,
    CROP_SIDES,
    ImageOptions,
)
from workbench.data.kinds.item_images import NOWHERE
from workbench.data.tables import Table

# Without case or punctuation. Each set may follow a prefix that they share, such as Nuclei_ or AreaShape_.
_NAMES = [
    (CORNERS, "boundingboxminimumx boundingboxminimumy boundingboxmaximumx boundingboxmaximumy"),
    (CORNERS, "xmin ymin xmax ymax"),
    (CORNERS, "minx miny maxx maxy"),
    (CORNERS, "bbox1 bbox0 bbox3 bbox2"),  # scikit-image gives rows first
    (CORNERS, "left top right bottom"),
    (CORNER_AND_SIZE, "bx by width height"),  # ImageJ
    (CORNER_AND_SIZE, "left top width height"),
    (CORNER_AND_SIZE, "bboxx bboxy bboxwidth bboxheight"),
    (CORNER_AND_SIZE, "bboxx bboxy bboxw bboxh"),
    (CENTRE_AND_SIZE, "xcenter ycenter width height"),
    (CENTRE_AND_SIZE, "centerx centery width height"),
    (CENTRE, "locationcenterx locationcentery"),
    (CENTRE, "centerx centery"),
    (CENTRE, "xcenter ycenter"),
    (CENTRE, "centroidx centroidy"),
    (CENTRE, "xcentroid ycentroid"),
    (CENTRE, "centroid1 centroid0"),
]
# These could mean anything, so they count only where rows share images, and never after a prefix.
_VAGUE_NAMES = [
    (CORNERS, "x1 y1 x2 y2"),
    (CORNER_AND_SIZE, "x y width height"),
    (CORNER_AND_SIZE, "x y w h"),
    (CENTRE, "cx cy"),
    (CENTRE, "x y"),
]
# CellProfiler's others, and QuPath's.
_POSITION = re.compile(r"(Location_\w+|Center|BoundingBoxM(in|ax)imum)_[XYZ](_|$)|^Centroid[ ._][XYZ][ ._]")
# At a name's end. The first letter is often garbled on its way from another system.
_MICRONS = re.compile(
    r"([\W_]([Â¬]?[µμ]|[u?\ufffd._])m|[µμ]m|microns?|micromet(er|re)s?)[\W_]*$", re.IGNORECASE
)
_MARGIN, _MOST_MARGIN = 1.25, 3  # a crop's side, in lengths of its object
_USUAL_CROP = 64


class Extents(NamedTuple):
    """Of each row's image, across and down."""

    sizes: Ints  # in pixels; 0 for a row without an image
    microns: Floats  # for each pixel; NaN where the file does not say


def find_objects(
    table: Table, options: ImageOptions, images: Extents, share_images: bool
) -> tuple[ImageOptions, list[str]]:
    """The options with the objects settled, and warnings."""
    given, sizes = options.object_columns, images.sizes
    if given is not None and not given:
        return options, []
    if given:
        if absent := [name for name in given if not table.has_column(name)]:
            raise WorkbenchError(
                f"{table.path.name} lacks {listing(absent)}, which say where each object is."
            )
        given = tuple(table.column(name).name for name in given)
        known = (form for form, names in _named(table, True) if names == given)
        form = options.object_form or next(known, CENTRE if len(given) == 2 else CORNERS)
        options = _settled(table, replace(options, object_columns=given, object_form=form), images)
        is_misread = not options.in_microns and _are_microns(given)
        return options, [
            f"{listing(given)} are taken for pixels, so the crops miss. Make a new project."
        ] * is_misread
    candidates = _named(table, share_images)
    for form, names in candidates:
        trial = _settled(table, replace(options, object_columns=names, object_form=form), images)
        if lack_scale(trial, images).any():  # the person is asked for it
            return trial, []
        boxes = _boxes(table, trial, images)
        stated = np.isfinite(boxes).all(axis=1) & (sizes[:, 0] > 0)
        # A width and height may be the image's own.
        is_image_size = (boxes[stated, 2:] == sizes[stated]).all()
        if stated.any() and not is_image_size and _are_inside(boxes, sizes)[stated].mean() >= 0.9:
            return trial, []
    warnings = [
        f"{listing(names)} do not fit the images as positions, so whole images are shown."
        for _, names in candidates[:1]
    ]
    return replace(options, object_columns=()), warnings


def regions_of(table: Table, options: ImageOptions, images: Extents) -> tuple[Floats, Bools]:
    """Each row's `Region`, flattened, and whether its object is in its image.

    Most crops are of one size, so that a large object also looks large.
    """
    boxes, sizes = _boxes(table, options, images), images.sizes
    is_inside = _are_inside(boxes, sizes)
    boxes[~is_inside] = NOWHERE, NOWHERE, 0, 0
    excess = np.maximum(boxes[:, 2:] - 2 * sizes, 0)  # a box may be any size, but a crop takes memory
    boxes += np.c_[excess / 2, -excess]
    longest, usual = boxes[:, 2:].max(axis=1), float(options.crop or _USUAL_CROP)
    sides = np.where(longest > 0, np.clip(usual, _MARGIN * longest, _MOST_MARGIN * longest), usual)
    sides = np.maximum(np.ceil(sides), CROP_SIDES[0])
    corners = np.floor(boxes[:, :2] + (boxes[:, 2:] - sides[:, None]) / 2 + 0.5)
    return np.c_[corners, sides, boxes], is_inside


def lack_scale(options: ImageOptions, images: Extents) -> Bools:
    """The rows whose positions are in µm, while nothing says how large their image's pixels are."""
    is_needed = bool(options.object_columns and options.in_microns and not options.pixel_size)
    return np.isnan(images.microns[:, 0]) & (images.sizes[:, 0] > 0) & is_needed


def position_columns(table: Table, options: ImageOptions) -> list[str]:
    """Those that say where an object is, and nothing about what it is. A box's size does say something."""
    names = options.object_columns or ()
    placing = names if options.object_form == CORNERS else names[:2]
    others = (column.name for column in table.columns if _POSITION.search(column.name))
    return list(dict.fromkeys([*placing, *(name for name in others if names or name.startswith("Centroid"))]))


def _named(table: Table, vague_too: bool) -> list[tuple[str, tuple[str, ...]]]:
    pixels_first = sorted(table.columns, key=lambda column: bool(_MICRONS.search(column.name)))
    plain = {_plain(column.name): column.name for column in reversed(pixels_first)}
    found = []
    for form, names in _NAMES + _VAGUE_NAMES * vague_too:
        first, *_ = endings = names.split()
        prefixes = [name.removesuffix(first) for name in reversed(plain) if name.endswith(first)]
        for prefix in prefixes if (form, names) in _NAMES else [""]:
            is_in_three_dimensions = f"{prefix}bbox4" in plain or f"{prefix}centroid2" in plain
            if all(prefix + ending in plain for ending in endings) and not is_in_three_dimensions:
                found.append((form, tuple(plain[prefix + ending] for ending in endings)))
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", _MICRONS.sub("", name).lower()).replace("centre", "center").removesuffix("px")


def _are_microns(names: tuple[str, ...]) -> bool:
    return all(map(_MICRONS.search, names[:2]))


def _settled(table: Table, options: ImageOptions, images: Extents) -> ImageOptions:
    if options.in_microns is None:
        names = options.object_columns or ()
        in_microns = _are_microns(names) or (bool(options.pixel_size) and not names[0].endswith("px"))
        options = replace(options, in_microns=in_microns)
    if options.in_fractions is None:
        values = np.concatenate([table.numbers(name) for name in options.object_columns or ()])
        values = values[np.isfinite(values)]
        options = replace(
            options, in_fractions=not options.in_microns and bool((values % 1).any() and values.max() <= 1.01)
        )
    if options.crop is not None:
        return options
    lengths, margin = _boxes(table, options, images)[:, 2:].max(axis=1), _MARGIN
    if options.object_form == CENTRE:
        areas = [c.name for c in table.columns if re.fullmatch(r"(.*AreaShape_)?Area", c.name, re.IGNORECASE)]
        if areas:
            lengths, margin = np.sqrt(np.abs(table.numbers(areas[0]))), 2.5
            lengths = lengths * _pixels_per_unit(options, images)[:, 0] if options.in_microns else lengths
    lengths = lengths[np.isfinite(lengths) & (lengths > 0)]
    side = margin * np.percentile(lengths, 90) if len(lengths) else _USUAL_CROP
    return replace(options, crop=int(np.clip(np.ceil(side), 2 * CROP_SIDES[0], CROP_SIDES[-1])))


def _boxes(table: Table, options: ImageOptions, images: Extents) -> Floats:
    """Left, top, width and height."""
    boxes, scales = np.zeros((table.row_count, 4)), _pixels_per_unit(options, images)
    for at, name in enumerate(options.object_columns or ()):
        boxes[:, at] = table.numbers(name) * scales[:, at % 2]
    boxes[~np.isfinite(boxes).all(axis=1)] = np.nan
    if options.object_form == CORNERS:
        boxes[:, 2:] -= boxes[:, :2]
    elif options.object_form == CENTRE_AND_SIZE:
        boxes[:, :2] -= boxes[:, 2:] / 2
    return boxes


def _pixels_per_unit(options: ImageOptions, images: Extents) -> np.ndarray:
    if options.in_microns:
        return 1 / np.where(np.isnan(images.microns), options.pixel_size or np.nan, images.microns)
    return images.sizes if options.in_fractions else np.ones_like(images.sizes)


def _are_inside(boxes: Floats, sizes: Ints) -> Bools:
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    return np.asarray(((centres >= 0) & (centres <= sizes) & (boxes[:, 2:] >= 0)).all(axis=1))
