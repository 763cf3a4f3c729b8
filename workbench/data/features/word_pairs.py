"""Whole TF-IDF weights of words' stems and of pairs of stems, and the topics that these make up.

A rare class often hangs on a rare phrase. The last finds often share no phrase with the earlier ones, but
use words that occur beside theirs in the pool, which the topics (latent semantic analysis) capture.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.child import replies
from workbench.core.progress import Progress
from workbench.data.dataset import Dataset
from workbench.data.features.term_axes import leading_axes
from workbench.data.features.words import split_words

_MOST_CHARACTERS = 60_000_000  # in all; beyond that, every text is cut to the same length
_BRIEF = 100_000  # characters
_CHUNK = 1_000  # texts
_BUCKETS = 2**23
_TOO_COMMON = 0.95
_STEM = 5  # letters, which needs no rules for any language
_TITLE_REPEATS = 3
_TOPICS, _TOPIC_SAMPLE = 32, 3_000  # and the texts that they are fitted to


def word_pairs(datasets: Sequence[Dataset], progress: Progress) -> tuple[Any, Floats]:
    """Two rows of length 1 for each item. The sparse one then loses the terms that no other item has."""
    texts = [text for dataset in datasets for text in dataset.texts() or [""] * len(dataset)]
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    longest = int(lengths.max())
    while np.minimum(lengths, longest).sum() > _MOST_CHARACTERS:
        longest = int(longest * 0.9)
    starts = range(0, len(texts), _CHUNK)
    chunks = ([text[:longest] for text in texts[start : start + _CHUNK]] for start in starts)
    [found] = replies(_weigh, chunks, lambda: progress("Comparing texts", 0, 0), lengths.sum() <= _BRIEF)
    return found


def _weigh(chunks: Iterator[list[str]]) -> list[Any]:
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    counter = HashingVectorizer(
        analyzer=_terms, n_features=_BUCKETS, alternate_sign=False, norm=None, dtype=np.float32
    )
    counts = sparse.vstack([counter.transform(texts) for texts in chunks], format="csr")
    holders = np.bincount(counts.indices, minlength=_BUCKETS)
    telling = (holders > 0) & (holders <= _TOO_COMMON * counts.shape[0])
    weights = sparse.csr_array((counts.shape[0], 1), dtype=np.float32)
    if telling.any():
        weights = TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, telling])
        weights = sparse.csr_array(weights[:, holders[telling] > 1], dtype=np.float32)
    return [(weights, _topics(weights))]


def _topics(weights: Any) -> Floats:
    sample = weights[:: weights.shape[0] // _TOPIC_SAMPLE + 1]
    if not (shared := np.bincount(sample.indices, minlength=sample.shape[1]) > 1).any():
        return np.zeros((weights.shape[0], 0), np.float32)
    topics = weights[:, shared] @ leading_axes(sample[:, shared], _TOPICS, rounds=3)
    topics -= topics.mean(axis=0)
    return topics / np.linalg.norm(topics, axis=1, keepdims=True).clip(1e-9)


def _terms(text: str) -> list[str]:
    """A first paragraph that is shorter than the rest is taken for a title, and counts for more."""
    title, _, rest = text.partition("\n\n")
    return _stems(text) + (_stems(title) * _TITLE_REPEATS if len(title) < len(rest) else [])


def _stems(text: str) -> list[str]:
    """With their pairs. A number or a code stays whole."""
    stems = [word[:_STEM] if word.isalpha() else word for word in split_words(text)]
    return stems + list(map(" ".join, pairwise(stems)))
