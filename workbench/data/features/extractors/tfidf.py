"""Text features that need no model: TF-IDF weights of words, reduced by a truncated SVD.

The weights are those of scikit-learn's TfidfVectorizer, which takes longer to load than most pools to count.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from workbench.core.progress import Progress, no_progress
from workbench.data.features.registry import TEXT, Extractor
from workbench.data.features.term_axes import leading_axes, tf_idf, unit_vectors
from workbench.data.features.words import split_words, veiled_word

if TYPE_CHECKING:
    from workbench.core.stored import State, Stored

_MAX_WORDS = 30_000
_DIMENSIONS = 128
_CHUNK = 1_000  # texts
_BRIEF = 100_000  # characters


@dataclass(frozen=True, eq=False)
class WordModel:
    words: list[str]  # of the columns
    idf: Any
    axes: Any
    is_veiled: bool = False  # whether the words are hashes

    def veiled(self, weights: Any, fewest: int) -> tuple["WordModel", Any]:
        """Without the words that only a few of these texts have; and the texts' weights of the others."""
        import numpy as np

        kept = np.flatnonzero(np.bincount(weights.indices, minlength=len(self.words)) >= fewest)
        if not len(kept):
            return WordModel(["no words"], np.ones(1), self.axes[:1] * 0, True), weights[:, [0]]
        words = np.array([veiled_word(self.words[at]) for at in kept.tolist()])
        order = kept[words.argsort()]  # the former order follows that of the words in the texts
        return WordModel(sorted(words.tolist()), self.idf[order], self.axes[order], True), weights[:, order]

    def split(self, text: str) -> list[str]:
        return [*map(veiled_word, split_words(text))] if self.is_veiled else split_words(text)

    def dense(self, weights: Any) -> Any:
        return unit_vectors(weights, self.axes)

    def vectors(self, texts: list[str], progress: Progress) -> Any:
        return self.dense(self.weights(texts, progress))

    def weights(self, texts: list[str], progress: Progress = no_progress) -> Any:
        def known() -> Iterator[list[int]]:
            for done, text in enumerate(texts):
                progress("Comparing texts", done, len(texts))
                yield [columns[word] for word in self.split(text) if word in columns]

        columns = self._columns
        return tf_idf(_counts(known(), columns), self.idf)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    def state(self) -> "State":
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restored(cls, stored: "Stored") -> "WordModel":
        words = stored.names("words", _MAX_WORDS)
        stored.require("words", words)
        idf = stored.array("idf", len(words))
        axes = stored.array("axes", len(words), range(1, _DIMENSIONS + 1))
        return cls(words, idf, axes, stored.has("is_veiled") and stored.flag("is_veiled"))


def _embed_pool(texts: list[str], model: WordModel | None, progress: Progress) -> tuple[Any, WordModel]:
    import numpy as np
    from scipy import sparse

    from workbench.core.child import replies
    from workbench.data.features.embeddings import sample_rows

    def tick() -> None:
        progress("Comparing texts", len(parts) * _CHUNK, len(texts))

    parts: list[Any] = []
    start = model or [texts[row] for row in sample_rows(np.flatnonzero(list(map(bool, texts))))]
    chunks = (texts[row : row + _CHUNK] for row in range(0, len(texts), _CHUNK))
    answers = replies(_weigh, chain([start], chunks), tick, is_brief=sum(map(len, texts)) <= _BRIEF)
    model = next(answers)
    parts.extend(answers)
    return sparse.csr_array(sparse.vstack(parts)), model


def _weigh(messages: Iterator[Any]) -> Iterator[Any]:
    """A model, or the texts to fit one on, then chunks of texts, in; the model, then their weights, out."""
    start = next(messages)
    model = start if isinstance(start, WordModel) else _fit(start)
    yield model
    for texts in messages:
        yield model.weights(texts).astype("float32")


def _fit(texts: list[str]) -> WordModel:
    import numpy as np

    columns: dict[str, int] = defaultdict(count().__next__)
    counts = _counts(([columns[word] for word in split_words(text)] for text in texts), columns)
    if not (words := list(columns)):
        return WordModel(["no words"], np.ones(1), np.ones((1, 1), np.float32))
    holders = np.bincount(counts.indices)
    common = np.argsort(-holders, kind="stable")[:_MAX_WORDS]
    # A word that only one text has relates no two texts, so it counts only where no word is shared.
    kept = common[holders[common] > 1] if holders.max() > 1 else common
    idf = 1 + np.log((1 + len(texts)) / (1 + holders[kept]))
    axes = leading_axes(tf_idf(counts[:, kept], idf), _DIMENSIONS, 4)
    return WordModel([words[column] for column in kept.tolist()], idf, axes)


def _counts(texts: Iterable[list[int]], columns: Sized) -> Any:
    """Each text is its words' columns. Reading them may add to the `columns`."""
    import numpy as np
    from scipy import sparse

    found, ends = array("i"), array("i", [0])
    for text in texts:
        found.extend(text)
        ends.append(len(found))
    counts = sparse.csr_array((np.ones(len(found)), found, ends), (len(ends) - 1, len(columns)))
    counts.sum_duplicates()
    return counts


EXTRACTORS = [
    Extractor(
        name="tfidf",
        title="Word counts (TF-IDF)",
        description="Compares texts by the words they use, in any language. Needs no download.",
        modality=TEXT,
        role="offline",
        embed_pool=_embed_pool,
        restore_model=WordModel.restored,
    )
]
