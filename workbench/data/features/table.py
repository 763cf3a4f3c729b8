"""A table's numbers, categories and dates as vectors whose distances mean something."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_COLUMNS
from workbench.core.progress import Progress, no_progress
from workbench.core.stored import State, Stored, up_to
from workbench.data.features.words import veiled_word
from workbench.data.tables import Role, Table

_CHUNK = 8192  # rows; few enough to stay in the processor's cache
_FEWEST_SHARING = 16
_QUANTILES = 20_000  # of a long column, enough to fit its scale
_TAIL = 2.0  # standard deviations beyond which values are drawn in
_YEAR = 365.2425
_MOST_LEVELS = 32
Key = str | float | None
MOST_DIMENSIONS = 1024
_MOST_VALUES = 100_000_000  # in the result; a long table gets fewer levels for each category
_TASK = "Preparing the columns"


@dataclass(frozen=True)
class _Scale:
    """Standardisation that is linear through the bulk of the values and logarithmic in the tails."""

    middle: float
    reach: float  # how far from the middle it stays linear
    mean: float
    deviation: float

    @classmethod
    def fit(cls, ordered: Floats) -> "_Scale | None":
        if not len(ordered) or ordered[0] == ordered[-1]:
            return None
        middle = float(ordered[len(ordered) // 2])
        distances = np.sort(np.abs(ordered / 2 - middle / 2))
        distances = distances[np.searchsorted(distances, 0, side="right") :]
        if not len(distances):
            return None
        # In a normal distribution, three in four values lie within 1.15 deviations of the median.
        reach = float(distances[int(0.75 * (len(distances) - 1))]) * (2 * _TAIL / 1.15)
        drawn = _draw_in(ordered, middle, reach)
        deviation = float(drawn.std())
        return cls(middle, reach, float(drawn.mean()), deviation) if deviation > 0 else None

    def veiled(self) -> "_Scale":
        """The same through the bulk, from round numbers: the middle and the reach are single rows' values."""
        reach = float(f"{self.reach:.2g}")
        middle = round(self.middle, 1 - math.floor(math.log10(reach)))
        mean = (self.middle - middle + self.mean * self.reach) / reach
        return _Scale(middle, reach, mean, self.deviation * self.reach / reach)

    def apply(self, values: Floats) -> Floats:
        scores = (_draw_in(values, self.middle, self.reach) - self.mean) / self.deviation
        # A value that few rows have, in a column that is otherwise constant, would still score very high.
        return _draw_in(scores, 0, _TAIL) * _TAIL


def _draw_in(values: Floats, middle: float, reach: float) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = np.clip((values - middle) / reach, -1e300, 1e300)
    far = np.flatnonzero(np.abs(scaled) > 1)
    tails = scaled[far]
    scaled[far] = np.copysign(1 + np.log1p(np.log(np.abs(tails))), tails)
    return scaled


@dataclass(frozen=True)
class Quantity:
    """A number or a date. A gap takes the mean, and is flagged if the column has many."""

    name: str
    scale: _Scale | None
    periods: tuple[float, ...]  # in days: the year and the day, where the dates cover them
    flags_gaps: bool
    means: tuple[float, ...] = ()
    counts: tuple[float, float, float] | None = None  # for whole numbers: least, greatest and deviation
    weight: float = 1.0

    @classmethod
    def fit(cls, name: str, values: Floats, is_date: bool) -> "Quantity":
        ordered = np.sort(values)  # so that sums do not depend on the order of the rows
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        gaps = 1 - len(ordered) / len(values)
        if len(ordered) > _QUANTILES:
            ordered = ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).astype(int)]
        scale = _Scale.fit(ordered)
        periods = []
        if is_date and scale:
            span = ordered[-1] - ordered[0]
            periods += [_YEAR] * bool(span > 1.5 * _YEAR)
            periods += [1.0] * bool(span > 2 and np.ptp(ordered % 1) > 0.1)
        flags_gaps = 0.05 <= gaps < 1
        features = cls(name, scale, tuple(periods), flags_gaps=False)._uncentred(ordered)
        means = tuple(float(feature.mean()) for feature in features) + (gaps,) * flags_gaps
        is_count = scale and not is_date and abs(ordered).max() < 1e9 and (ordered == np.floor(ordered)).all()
        counts = (float(ordered[0]), float(ordered[-1]), float(ordered.std())) if is_count else None
        return cls(name, scale, tuple(periods), flags_gaps, means, counts)

    @property
    def width(self) -> int:
        return len(self.means)

    def veiled(self, fewest: int) -> "Quantity":
        return replace(self, scale=self.scale and self.scale.veiled())

    def encode(self, table: Table) -> list[Floats]:
        values = table.numbers(self.name)
        features = np.empty((self.width, len(values)), np.float32)
        for start in range(0, len(values), _CHUNK):
            rows = slice(start, start + _CHUNK)
            for place, feature in enumerate(self._uncentred(values[rows])):
                features[place, rows] = (feature - self.means[place]) * self.weight
        features[np.isnan(features)] = 0
        return list(features)

    def state(self) -> State:
        return {
            "name": self.name,
            "scale": self.scale and vars(self.scale),
            "periods": list(self.periods),
            "flags_gaps": self.flags_gaps,
            "means": list(self.means),
            "weight": self.weight,
        }

    @classmethod
    def restored(cls, stored: Stored) -> "Quantity":
        scale = None
        if stored.has("scale"):
            part = stored.part("scale")
            reach, deviation = (part.number(name, positive=True) for name in ("reach", "deviation"))
            scale = _Scale(part.number("middle"), reach, part.number("mean"), deviation)
        periods, means = tuple(stored.values("periods", 2, float)), tuple(stored.values("means", 6, float))
        flags_gaps = stored.flag("flags_gaps")
        stored.require("periods", all(period > 0 for period in periods))
        stored.require("means", len(means) == bool(scale) + 2 * len(periods) + flags_gaps)
        return cls(stored.text("name"), scale, periods, flags_gaps, means, weight=stored.number("weight"))

    def _uncentred(self, values: Floats) -> list[Floats]:
        weight = (1 + len(self.periods)) ** -0.5
        features = [weight * self.scale.apply(values)] if self.scale else []
        for period in self.periods:
            angle = values * (2 * np.pi / period)
            features += [weight * np.sqrt(2) * np.sin(angle), weight * np.sqrt(2) * np.cos(angle)]
        if self.flags_gaps:
            features.append(np.isnan(values).astype(float))
        return features


@dataclass(frozen=True)
class Category:
    """One feature for each common level, a gap included, and one for all the rare ones."""

    name: str
    places: dict[Key, int]
    vectors: Floats  # (levels + 1, width); the last is for rare and unseen values
    counts: tuple[int, ...] = ()  # of the rows with each level; not in a model file
    is_veiled: bool = False  # whether the levels are hashes

    @classmethod
    def fit(cls, name: str, tables: Sequence[Table], most_levels: int) -> "Category":
        counts: Counter[Key] = Counter()
        for table in tables:
            codes, keys = _keyed(table, name)
            for key, count in zip(keys, np.bincount(codes, minlength=len(keys)).tolist(), strict=True):
                counts[key] += count
        total = counts.total()
        ranked = sorted(+counts, key=lambda key: (-counts[key], repr(key)))
        common = [key for key in ranked[:most_levels] if counts[key] > 1 or len(ranked) <= 10]
        shares = (
            np.array([counts[key] for key in common] + [total - sum(counts[key] for key in common)]) / total
        )
        vectors = np.eye(len(shares)) - shares
        if shares[-1] == 0:
            vectors = vectors[:, :-1]
            vectors[-1] = 0  # an unseen value is as near to one level as to another
        if vectors.shape[1] == 2:
            vectors = (vectors[:, :1] - vectors[:, 1:]) / np.sqrt(2)
        variance = 1 - float(shares @ shares)
        if variance == 0:
            vectors = vectors[:, :0]
        # Unit variance, unless one level is so dominant that the others would become outliers.
        vectors = vectors / np.sqrt(max(variance, 0.25))
        places = {key: place for place, key in enumerate(common)}
        return cls(name, places, vectors.astype(np.float32), tuple(counts[key] for key in common))

    def veiled(self, fewest: int) -> "Category":
        """A level that only a few rows have becomes an unseen value."""
        kept = [
            key for key, count in zip(self.places, self.counts, strict=True) if count >= fewest or key is None
        ]
        vectors = self.vectors[[*map(self.places.__getitem__, kept), -1]]
        return Category(self.name, {_veiled_key(key): at for at, key in enumerate(kept)}, vectors, (), True)

    def keyed(self, table: Table) -> tuple[NDArray[np.intp], list[Key]]:
        codes, keys = _keyed(table, self.name)
        return codes, [*map(_veiled_key, keys)] if self.is_veiled else keys

    @property
    def width(self) -> int:
        return self.vectors.shape[1]

    def encode(self, table: Table) -> list[Floats]:
        codes, keys = self.keyed(table)
        places = [self.places.get(key, -1) for key in keys]
        return [feature[codes] for feature in self.vectors[places].T]

    def state(self) -> State:
        return {
            "name": self.name,
            "levels": list(self.places),
            "vectors": self.vectors,
            "is_veiled": self.is_veiled,
        }

    @classmethod
    def restored(cls, stored: Stored) -> "Category":
        levels = stored.values("levels", _MOST_LEVELS, str, float, type(None))
        vectors = stored.array("vectors", len(levels) + 1, up_to(_MOST_LEVELS + 1))
        is_veiled = stored.has("is_veiled") and stored.flag("is_veiled")
        return cls(stored.text("name"), {key: at for at, key in enumerate(levels)}, vectors, (), is_veiled)


def _veiled_key(key: Key) -> Key:
    """A number stays a number, by which a column of codes is told from one of words."""
    if isinstance(key, float):
        return float(xxh3_64_intdigest(float(key + 0.0).hex().encode()) >> 12)
    return key and veiled_word(key)


Part = Quantity | Category  # the features of one column


def _on_shared_scale(parts: list[Part]) -> list[Part]:
    """Many columns with one range, such as pixels, share a unit: those that barely vary should stay small."""
    counts = {at: part.counts for at, part in enumerate(parts) if isinstance(part, Quantity) and part.counts}
    ranges = Counter((least, greatest) for least, greatest, _ in counts.values())
    if not ranges or max(ranges.values()) < _FEWEST_SHARING:
        return parts
    low, high = max(sorted(ranges), key=ranges.__getitem__)
    deviations = {
        at: deviation
        for at, (least, greatest, deviation) in counts.items()
        if low == least and greatest <= high
    }
    usual = float(np.median(list(deviations.values())))
    return [
        replace(part, weight=min(1.0, deviations[at] / usual))
        if at in deviations and isinstance(part, Quantity)
        else part
        for at, part in enumerate(parts)
    ]


def _keyed(table: Table, name: str) -> tuple[NDArray[np.intp], list[Key]]:
    """Codes from 0, and for each a key that means the same in any table. The first, None, is a gap."""
    codes, levels = table.categories(name)
    return codes.astype(np.intp) + 1, [None, *map(table.column(name).spelling.key_of, levels)]


class TableEncoder:
    """Centres each column and gives it about unit variance, so that each counts about the same."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = [part for part in parts if part.width]
        self._width = sum(part.width for part in self._parts)
        self.dimension = min(self._width, MOST_DIMENSIONS)

    @classmethod
    def fit(cls, tables: Sequence[Table], progress: Progress = no_progress) -> "TableEncoder":
        """Use the first table's numbers, categories and dates, with statistics over all the tables."""
        columns = [c for c in tables[0].columns if c.role in (Role.NUMBER, Role.CATEGORY, Role.DATE)]
        for table in tables[1:]:
            require_columns(table, [column.name for column in columns])
        categories = sum(column.role is Role.CATEGORY for column in columns)
        room = _MOST_VALUES // sum(table.row_count for table in tables) - (len(columns) - categories)
        levels = int(np.clip(room // max(categories, 1), 4, _MOST_LEVELS))
        parts: list[Part] = []
        for done, column in enumerate(columns):
            progress(_TASK, done, len(columns))
            if column.role is Role.CATEGORY:
                parts.append(Category.fit(column.name, tables, levels))
            else:
                values = np.concatenate([table.numbers(column.name) for table in tables])
                parts.append(Quantity.fit(column.name, values, column.role is Role.DATE))
        return cls(_on_shared_scale(parts))

    def veiled(self, fewest: int) -> "TableEncoder":
        return TableEncoder([part.veiled(fewest) for part in self._parts])

    def transform(self, table: Table, progress: Progress = no_progress) -> NDArray[np.float32]:
        """(rows, dimension). Columns are found by name."""
        require_columns(table, self.columns)
        result = np.zeros((table.row_count, self.dimension), np.float32)
        waiting: list[Floats] = []
        start = 0
        for done, part in enumerate(self._parts):
            progress(_TASK, done, len(self._parts))
            features = part.encode(table)
            if self._width > self.dimension:
                _fold_into(result, features, part.name)
                continue
            # Writing one feature at a time would sweep the whole result for each.
            waiting += [feature.astype(np.float32, copy=False) for feature in features]
            if len(waiting) >= 16 or done == len(self._parts) - 1:
                for row in range(0, table.row_count, _CHUNK):
                    block = np.array([feature[row : row + _CHUNK] for feature in waiting])
                    result[row : row + _CHUNK, start : start + len(waiting)] = block.T
                start += len(waiting)
                waiting = []
        return result

    @property
    def columns(self) -> list[str]:
        """Those that count. One that had the same value throughout does not."""
        return [part.name for part in self._parts]

    @property
    def spans(self) -> dict[str, slice]:
        """Where each column's features are. Empty if there are so many that they are `folded` together."""
        ends = accumulate(part.width for part in self._parts)
        spans = {part.name: slice(end - part.width, end) for part, end in zip(self._parts, ends, strict=True)}
        return spans if self._width == self.dimension else {}

    def folded(self, name: str, tables: Sequence[Table], rows: Ints) -> Floats:
        """What one column adds to the features of some rows, which are numbered through the tables."""
        part = next(part for part in self._parts if part.name == name)
        result, features = np.zeros((len(rows), self.dimension), np.float32), map(part.encode, tables)
        _fold_into(result, [np.concatenate(each)[rows] for each in zip(*features, strict=True)], name)
        return result

    @property
    def level_count(self) -> int:
        """How many of the categories' values it knows by name."""
        return sum(len(part.places.keys() - {None}) for part in self._parts if isinstance(part, Category))

    @property
    def worded_columns(self) -> list[str]:
        """The columns of categories that are not all numbers."""
        categories = (part for part in self._parts if isinstance(part, Category))
        return [part.name for part in categories if any(isinstance(key, str) for key in part.places)]

    def unfamiliar(self, table: Table) -> list[str]:
        """The columns of categories that have values in `table`, but none that is known."""
        found = (
            (part, set(part.keyed(table)[1]) - {None}) for part in self._parts if isinstance(part, Category)
        )
        return [part.name for part, keys in found if keys and keys.isdisjoint(part.places)]

    def state(self) -> State:
        return {"columns": [part.state() for part in self._parts]}

    @classmethod
    def restored(cls, stored: Stored) -> "TableEncoder":
        parts = stored.parts("columns", MAX_COLUMNS)
        encoder = cls([(Category if part.has("levels") else Quantity).restored(part) for part in parts])
        stored.require("columns", encoder.dimension)
        return encoder


def require_columns(table: Table, names: Sequence[str]) -> None:
    absent = [f'"{name}"' for name in names if not table.has_column(name)]
    if absent:
        raise WorkbenchError(
            f"{table.path.name} lacks the column{'s' * (len(absent) > 1)} {listing(absent, 20)}, "
            "which the model learns from. Add or rename columns to match the table that was labeled."
        )


def _fold_into(result: Floats, features: list[Floats], name: str) -> None:
    """Feature hashing: adding features into random places with random signs keeps distances, on average."""
    for index, feature in enumerate(features):
        place, negative = divmod(xxh3_64_intdigest(name.encode(), seed=index), 2)
        result[:, place % result.shape[1]] += -feature if negative else feature
