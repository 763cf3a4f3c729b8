"""A made camera-trap survey: sites, cameras, and bursts of nearly identical frames with capture times."""

import csv
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from PIL import ExifTags, Image, ImageDraw

SPECIES = ["deer", "fox", "boar"]
CLASSES = [*SPECIES, "empty"]
_COATS = {"deer": (205, 160, 90), "fox": (225, 80, 25), "boar": (35, 30, 35)}


@dataclass
class Survey:
    path: object
    tags: dict  # for each id, the species in that frame
    bursts: list  # of ids
    months: dict

    @property
    def truth(self):
        return {item: tags[0] if tags else "empty" for item, tags in self.tags.items()}


def save_photo(path, taken, ground=(70, 110, 60), species=(), shift=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    image, exif = Image.new("RGB", (96, 72), ground), Image.Exif()
    for at, name in enumerate(species):
        left = 8 + 42 * at + 2 * shift
        ImageDraw.Draw(image).ellipse((left, 26, left + 34, 52), _COATS[name])
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    image.save(path, exif=exif)


def make_photos(folder, bursts=24, year=2025, seed=0):
    """Every fourth burst ends in an empty frame, and every fifth has two species."""
    random, survey = np.random.default_rng(seed), Survey(folder, {}, [], {})
    for burst in range(bursts):
        start = datetime(year, 5 + burst // 4 % 2, 1 + burst // 8, 6 + burst % 4, 30)
        camera, ids = f"{['north', 'south'][burst % 2]}/cam{burst // 2 % 2 + 1}", []
        species = [SPECIES[each] for each in random.permutation(3)[: 1 + (burst % 5 == 0)]]
        ground = tuple(random.integers(50, 130, 3).tolist())
        for frame in range(size := 2 + burst % 3):
            ids.append(item := f"{camera}/IMG_{year}_{burst:03}{frame}.jpg")
            is_empty = burst % 7 == 3 or (burst % 4 == 1 and frame == size - 1)
            survey.tags[item], survey.months[item] = [] if is_empty else species, f"{start:%Y-%m}"
            save_photo(folder / item, start + timedelta(seconds=2 * frame), ground, survey.tags[item], frame)
        survey.bursts.append(ids)
    return survey


def make_table(path, bursts=150, seed=0, separation=1.6, odd=0.1):
    """A row for each frame. Large bursts are mostly of deer, and a share `odd` of later frames are empty."""
    random, survey = np.random.default_rng(seed), Survey(path, {}, [], {})
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "site", "time", *(f"x{at}" for at in range(12))])
        for burst in range(bursts):
            kind = int(random.choice(4, p=[0.3, 0.2, 0.15, 0.35]))
            start, ids = datetime(2025, 5, 1) + timedelta(days=60 * burst / bursts), []
            scene = random.normal(size=12)
            for frame in range(random.integers(5, 11) if kind == 0 else random.integers(1, 5)):
                shown = 3 if frame and random.random() < odd else kind
                ids.append(item := f"b{burst}f{frame}")
                survey.tags[item], survey.months[item] = SPECIES[shown : shown + 1], f"{start:%Y-%m}"
                values = scene + separation * np.eye(12)[shown] + 0.1 * random.normal(size=12)
                time = f"{start + timedelta(seconds=frame):%Y-%m-%d %H:%M:%S}"
                writer.writerow([item, ["north", "south"][burst % 2], time, *values.round(3)])
            survey.bursts.append(ids)
    return survey


def answer_by_group(project, item, truth, overlooked=(), opens=False):
    """As a person would who sees the asked item well, and the others at a glance, unless each is opened."""
    odd = {m: truth[m] for m in project.group_of(item) if truth[m] != truth[item] and m not in overlooked}
    project.label_group(item, truth[item], exceptions=odd, opened=project.group_of(item) if opens else ())
