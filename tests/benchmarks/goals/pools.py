"""Real pools, as projects with the product's default features. Embeddings come from the product's cache."""

import csv
import zipfile
from functools import cache
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np
from sklearn import datasets

from tests.made_data import write_rows
from tests.rehearsals import KeyedPool, Rehearsal
from workbench.data.dataset import open_dataset
from workbench.data.tables import TableOptions

# Fixed before any tuning. Only the first list may guide a change to a goal.
DEVELOPMENT = ("digits", "vehicle", "ctg", "breast-cancer", "cifar-10h")
HELD_OUT = ("flowers", "steel", "reviews", "wine-red", "bikes")
# The last two were held out from the design of Find's ranking.
SCREENING = ("software_reviews", "nudging", "depression_models", "oral_hypoglycemics", "estrogens", "nsaids")

_UNPACKED = Path(gettempdir()) / "workbench-benchmarks"
_SCRATCH = TemporaryDirectory()
_MEASURED = "LB AC FM UC ASTV MSTV ALTV MLTV DL DS DP Width Min Max Nmax Nzeros Mode Mean Median Variance"


@cache
def load(name, data, thinned=None):
    """`data` is the folder of public data. `thinned` is a class to set against the rest, and its share."""
    source, answers = (_screening(name) if name in SCREENING else _BUILDERS[name])(Path(data).resolve())
    if thinned:
        source, answers = _thinned(source, answers, *thinned)
    path = Path(_SCRATCH.name) / f"{name}.wbp"
    if isinstance(source, Path):
        project = Rehearsal.create(path, source, sorted(set(answers.values())), annotator="ana")
        return KeyedPool.of(project, [answers[Path(item).name] for item in project.items])
    table = write_rows(path.with_suffix(".csv"), source)
    return KeyedPool.of(Rehearsal.create(path, table, sorted(set(answers)), annotator="ana"), answers)


def _thinned(source, answers, rare, share):
    names = np.where(np.array(answers) == rare, rare, "the rest")
    members = np.random.default_rng(0).permutation(np.flatnonzero(names == rare))
    kept = np.ones(len(names), bool)
    kept[members[round(share / (1 - share) * (len(names) - len(members))) :]] = False
    return list(compress(source, kept)), names[kept].tolist()


def _records(path, encoding="utf-8"):
    with path.open(newline="", encoding=encoding) as file:
        return list(csv.DictReader(file))


def _split(records, target, name=str):
    return records, [name(record.pop(target)) for record in records]


def _bundled(loader):
    values, target = loader(return_X_y=True)
    rows = [{f"x{at}": value for at, value in enumerate(row)} for row in values.tolist()]
    return rows, [f"class {value}" for value in target]


def _screening(name):
    names = {"1": "relevant", "0": "irrelevant"}
    return lambda data: _split(_records(data / f"screening/{name}.csv"), "included", names.get)


def _ctg(data):
    table = open_dataset(data / "as_saved/CTG.xls", TableOptions(sheet="Raw Data")).table
    header = [*_MEASURED.split(), "Tendency", "NSP"]
    rows = [row for row in zip(*map(table.cells, header), strict=True) if all(row)]
    names = {"1": "normal", "2": "suspect", "3": "pathologic"}
    return _split([dict(zip(header, row, strict=True)) for row in rows], "NSP", names.get)


def _bikes(data):
    records = _records(data / "as_saved/SeoulBikeData_cp1252.csv", "cp1252")[::3]
    rows, counts = _split(records, "Rented Bike Count", float)
    thirds = np.digitize(counts, np.quantile(counts, [1 / 3, 2 / 3]))
    return rows, [("few", "some", "many")[third] for third in thirds]


def _reviews(data):
    records = _records(data / "papers/imdb_reviews_5000.csv")
    chosen = [records[row] for row in np.random.default_rng(0).permutation(len(records))[:1500]]
    return [{"text": record["text"]} for record in chosen], [record["sentiment"] for record in chosen]


def _misinfo(data):
    records = _records(data / "suggestions/misinfo.csv")
    return [{"headline": record["headline"]} for record in records], [record["truth"] for record in records]


def _cifar(data):
    folder = _UNPACKED / "cifar-10h"
    if not folder.exists():
        with zipfile.ZipFile(data / "cifar10h/images_0.zip") as archive:
            archive.extractall(folder)
    return folder, _by_file(data / "cifar10h/labels.csv", "truth")


def _by_file(path, target):
    return {Path(record["file"]).name: record[target] for record in _records(path)}


_BUILDERS = {
    "digits": lambda _: _bundled(datasets.load_digits),
    "breast-cancer": lambda _: _bundled(datasets.load_breast_cancer),
    "vehicle": lambda data: _split(_records(data / "papers/vehicle.csv"), "Class"),
    "steel": lambda data: _split(_records(data / "papers/steel_plates_faults.csv"), "fault"),
    "wine-red": lambda data: _split(_records(data / "papers/wine_red.csv"), "quality", "quality {}".format),
    "ctg": _ctg,
    "misinfo": _misinfo,
    "bikes": _bikes,
    "reviews": _reviews,
    "cifar-10h": _cifar,
    "flowers": lambda data: (data / "flowers/images", _by_file(data / "flowers/labels.csv", "flower")),
}
