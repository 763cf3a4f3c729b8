"""Text features that need no model: TF-IDF weights of words, reduced by a truncated SVD."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.data.features.reduction import MAX_DIMENSIONS, leading_axes, sample_rows

_SAMPLE_TEXTS = 20_000
_MAX_WORDS = 30_000
_MAX_LENGTH = 50_000
_CHUNK = 2_000
_TASK = "Counting words"
# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # \w leaves out their vowel signs
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]|[{_INDIC}])+")


@dataclass(frozen=True, eq=False)
class WordModel:
    columns: dict[str, int]
    rarity: Floats  # inverse document frequency
    axes: Floats

    @classmethod
    def fit(cls, text_of: Callable[[int], str], rows: Ints, progress: Progress) -> "WordModel":
        rows = sample_rows(rows, _SAMPLE_TEXTS)
        texts_with: Counter[str] = Counter()
        for done, row in enumerate(rows):
            progress(_TASK, done, 2 * len(rows))
            texts_with.update(dict.fromkeys(_words(text_of(row)), 1))
        # A word that only one text has relates no two texts.
        shared = [word for word, count in texts_with.items() if count > 1] or list(texts_with)
        counts = np.array([texts_with[word] for word in shared], float)
        kept = np.argsort(-counts, kind="stable")[:_MAX_WORDS]
        columns = {shared[index]: column for column, index in enumerate(kept)}
        rarity = np.log((1 + len(rows)) / (1 + counts[kept])) + 1
        if not columns:
            return cls(columns, rarity, np.zeros((0, 1)))
        weights = _weights(
            text_of, rows, columns, rarity, lambda done: progress(_TASK, len(rows) + done, 2 * len(rows))
        )
        axes, _ = leading_axes(weights, MAX_DIMENSIONS, partial(progress, _TASK, 0, 0))
        return cls(columns, rarity, np.ascontiguousarray(axes))

    def embed(self, text_of: Callable[[int], str], count: int, progress: Progress) -> Floats:
        """A unit vector for each of `count` texts; zeros for one with no known word."""
        vectors = np.zeros((count, self.axes.shape[1]), np.float32)
        for start in range(0, count if self.columns else 0, _CHUNK):
            rows = np.arange(start, min(start + _CHUNK, count))
            report = partial(_report, progress, start, count)
            chunk = _weights(text_of, rows, self.columns, self.rarity, report) @ self.axes
            vectors[rows] = chunk / np.linalg.norm(chunk, axis=1, keepdims=True).clip(1e-9)
        return vectors


def _report(progress: Progress, start: int, count: int, done: int) -> None:
    progress("Comparing texts", start + done, count)


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text[:_MAX_LENGTH]).casefold())


def _weights(
    text_of: Callable[[int], str],
    rows: Ints,
    columns: dict[str, int],
    rarity: Floats,
    report: Callable[[int], None],
) -> Any:
    """Sparse rows of (1 + log count) × rarity, at unit length."""
    indices, values = [], []
    for done, row in enumerate(rows):
        report(done)
        counts = Counter(columns[word] for word in _words(text_of(row)) if word in columns)
        indices.append(np.fromiter(counts, np.int32))
        weights = (1 + np.log(np.fromiter(counts.values(), float))) * rarity[indices[-1]]
        values.append(weights / max(np.sqrt(weights @ weights), 1e-9))
    starts = np.cumsum([0, *map(len, indices)])
    return sparse.csr_array(
        (np.concatenate(values), np.concatenate(indices), starts), (len(rows), len(columns))
    )
