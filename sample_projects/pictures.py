"""The small picture on each sample's card, drawn from its data on a clear ground."""

import csv
import zipfile

import numpy as np
from PIL import Image, ImageDraw

from workbench.log.classes import default_colour

SIDE = 144
_FINER = 4  # drawn larger and shrunk, for smooth edges


def mosaic(folder, sample):
    """The first images of the first four classes, or two of each of two."""
    rows, names = _rows(folder / sample.answer_key), sample.classes
    left = {name: iter([row["id"] for row in rows if row["class"] == name]) for name in names}
    picture, half = Image.new("RGBA", (SIDE, SIDE)), SIDE // 2
    with zipfile.ZipFile(folder.with_name(sample.images_of or folder.name) / "images.zip") as archive:
        for place, name in enumerate([*names, *reversed(names)][:4]):
            image = Image.open(archive.open(f"images/{next(left[name])}")).convert("RGBA")
            corner = half * (place % 2) + 1, half * (place // 2) + 1
            picture.paste(image.resize((half - 2, half - 2), Image.Resampling.LANCZOS), corner)
    return picture


def scatter(folder, sample, across, up):
    rows, side = _rows(folder / sample.data)[:260], SIDE * _FINER
    points = np.array([[float(row[across]), -float(row[up])] for row in rows])
    places = 16 + (side - 32) * (points - points.min(axis=0)) / np.ptp(points, axis=0)
    picture = Image.new("RGBA", (side, side))
    for row, place in zip(rows, places.tolist(), strict=True):
        ImageDraw.Draw(picture).circle(place, 13, _colour(sample, row))
    return picture.reduce(_FINER)


def lines(folder, sample, column):
    """A bar for each word of the first texts."""
    picture = Image.new("RGBA", (SIDE * _FINER, SIDE * _FINER))
    pen = ImageDraw.Draw(picture)
    for place, row in enumerate(_rows(folder / sample.data)[:6]):
        left, top = 84, 34 + 92 * place
        pen.circle((34, top + 20), 28, _colour(sample, row))
        for word in row[column].split():
            if (right := left + 14 + 20 * len(word)) > picture.width:
                break
            pen.rounded_rectangle((left, top, right, top + 40), 20, "#98a1b0")
            left = right + 18
    return picture.reduce(_FINER)


def _colour(sample, row):
    """Of its class, or of its first tag."""
    name = row[sample.answer_key].partition(";")[0]
    return default_colour(sample.classes.index(name)) if name in sample.classes else "#98a1b0"


def _rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
