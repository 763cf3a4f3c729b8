"""Made data of one kind and size, with a project on it that has some hundred answers."""

import shutil
import tempfile
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image
from pyarrow import csv

from tests.rehearsals import Rehearsal
from workbench import Project
from workbench.core.paths import cache_folder
from workbench.core.progress import no_progress
from workbench.session.training import all_features

KINDS = ("table", "text", "image")
CLASSES = ["ash", "beech", "cedar", "elm", "fir"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORDS = np.array([a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in "nr"])


def write_table(path, columns):
    csv.write_csv(pa.table(columns), path)
    return path


def sentences(random, classes, length):
    """Words by Zipf's law, of which one in six belongs to the class."""
    words = random.zipf(1.2, (len(classes), length)) % len(_WORDS)
    own = 500 + 20 * classes[:, None] + random.integers(30, size=words.shape)
    return [" ".join(row) for row in _WORDS[np.where(random.random(words.shape) < 1 / 6, own, words)]]


def write_items(path, kind, numbers):
    """An item's class is its number's remainder by 5. Each has one of four sites."""
    random, classes = np.random.default_rng(numbers[0]), numbers % len(CLASSES)
    sites = np.array(["north", "south", "east", "west"])[numbers // 5 % 4]
    centres = np.random.default_rng(0).normal(0, 3 / 30**0.5, (len(CLASSES), 30))
    if kind == "image":
        for number, site, centre in zip(numbers, sites, centres[classes], strict=True):
            (path / site).mkdir(parents=True, exist_ok=True)
            pixels = random.normal(random.normal(128 + 40 * centre[:3], 15), 25, (32, 32, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path / site / f"i{number}.jpg")
        return path
    columns = {"id": [f"i{number}" for number in numbers], "site": sites}
    if kind == "text":
        return write_table(path, columns | {"text": sentences(random, classes, 40)})
    values = (centres[classes] + random.normal(size=(len(numbers), 30))).round(4)
    return write_table(path, columns | {f"x{at}": column for at, column in enumerate(values.T)})


def class_of(item):
    return CLASSES[int(item.rpartition("i")[2].removesuffix(".jpg")) % len(CLASSES)]


def answer(project, count=1):
    for _ in range(count):
        item = project.next_query().item
        project.label(item, class_of(item), 0.9, seconds=2)


class Scene:
    """What is made stays in `folder`. A story works on a copy of the project, in `scratch`."""

    def __init__(self, folder, kind, size, answers, stopwatch):
        self.kind, self.size, self._answers = kind, size, answers
        self.stopwatch, self.progress = stopwatch, stopwatch.beat
        self.folder = folder / f"{kind}-{size}-{answers}"
        suffix = "" if kind == "image" else ".csv"
        self.data, self.more = self.folder / f"data{suffix}", self.folder / f"more{suffix}"
        self.by = "subfolder" if kind == "image" else "site"
        self.features = {"table": None, "text": "tfidf", "image": "classical"}[kind]
        self.options = {"features": self.features, "annotator": "ana", "download": False}
        self.options |= {} if kind == "image" else {"id_column": "id"}
        self.labels, self.guesses = self.folder / "labels.csv", self.folder / "guesses.csv"
        self._start, self.project, self.kept = self.folder / "start.wbp", None, {}
        if not self.guesses.exists():
            self._make()

    def _make(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        write_items(self.data, self.kind, np.arange(self.size))
        write_items(self.more, self.kind, self.size + np.arange(self.size // 10))
        with Project.create(self._start, self.data, CLASSES, **self.options) as project:
            random, items = np.random.default_rng(0), project.items
            for item in random.choice(items, self._answers - 100, replace=False).tolist():
                project.label(item, class_of(item), random.uniform(0.6, 1), seconds=2)
            for goal in ("count", "model"):
                project.set_goal(goal)
                answer(project, 50)
            some = [item for item in items[::11] if project.status(item) == "open"]
        write_table(self.labels, {"id": some, "class": list(map(class_of, some))})
        guesses = np.where(random.random(len(items)) < 0.8, list(map(class_of, items)), CLASSES[0])
        sureness = random.uniform(0.5, 1, len(items)).round(2)
        write_table(self.guesses, {"id": items, "class": guesses, "confidence": sureness})

    @cached_property
    def _features(self):
        with closing(Rehearsal.open(self._start)) as project:
            return all_features(project.session.pool, no_progress)

    def begin(self):
        # A file that took an earlier one's place would get that one's answers back.
        self.scratch = Path(tempfile.mkdtemp(dir=self.folder))
        self.path = shutil.copy(self._start, self.out("story.wbp"))

    def open(self):
        """With its features at hand, as they are after the first question."""
        self.project = Rehearsal.open(self.path, progress=self.progress, download=False)
        self.items = self.project.items
        self.labeled = self.project.labels()[0].item
        self.item = next(item for item in self.items if self.project.status(item) == "open")
        return self.project.share_features(self._features)

    def end(self):
        if self.project:
            self.project.close()
        self.project, self.kept = None, {}
        shutil.rmtree(self.scratch, ignore_errors=True)

    def forget_reading(self):
        """And the images' features."""
        for each in cache_folder().glob("*"):
            if each.name != "vectors" or self.kind == "image":
                shutil.rmtree(each, ignore_errors=True)

    def out(self, name):
        return self.scratch / name

    def create(self, name, classes=CLASSES, data=None, **options):
        options = self.options | options
        return Rehearsal.create(self.out(name), data or self.data, classes, progress=self.progress, **options)

    def switch_to(self, name, classes, **options):
        """Another project on the same data."""
        self.project.close()
        self.project = self.create(name, classes, **options).share_features(self._features)

    def key(self):
        items = csv.read_csv(self.guesses)["id"].to_pylist()
        return write_table(self.out("key.csv"), {"id": items, "truth": list(map(class_of, items))})

    def codebook(self):
        rows = {"question": ["height", "height"], "class": ["low", "tall"]}
        return write_table(self.out("codebook.csv"), rows)

    def references(self):
        """As many as there are items. One in ten is there twice, with its title in capitals."""
        random, count = np.random.default_rng(0), self.size * 10 // 11
        classes, numbers = np.zeros(count, int), np.arange(count)
        names = _WORDS[random.integers(len(_WORDS), size=(count, 2))]
        columns = {
            "title": [" ".join(row) for row in _WORDS[random.integers(len(_WORDS), size=(count, 9))]],
            "abstract": sentences(random, classes, 40),
            "authors": [f"{a.title()}, A.; {b.title()}, B." for a, b in names],
            "year": (1990 + numbers % 30).tolist(),
            "journal": [f"Journal of {word.title()}" for word in _WORDS[numbers % 200]],
            "volume": (1 + numbers % 83).tolist(),
            "pages": [f"{page}-{page + 9}" for page in 1 + numbers % 907],
        }
        again = {name: cells[::10] for name, cells in columns.items()}
        again["title"] = [title.upper() for title in again["title"]]
        return [write_table(self.out(name), each) for name, each in (("a.csv", columns), ("b.csv", again))]
