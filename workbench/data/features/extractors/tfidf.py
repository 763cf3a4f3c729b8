"""Text features that need no model: TF-IDF weights of words, reduced by a truncated SVD."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from workbench.core.progress import Progress
from workbench.data.features.registry import TEXT, Extractor
from workbench.data.features.term_axes import leading_axes, unit_vectors
from workbench.data.features.words import split_words, veiled_word

if TYPE_CHECKING:
    from workbench.core.stored import State, Stored

_MAX_WORDS = 30_000
_DIMENSIONS = 128
_CHUNK = 1_000  # texts
_BRIEF = 100_000  # characters


@dataclass(frozen=True, eq=False)
class WordModel:
    """Plain values, so that the window's process need not import scikit-learn to hold them."""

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
        """`dense` of a few texts' weights, without the second that scikit-learn takes to load."""
        import numpy as np

        columns = {word: column for column, word in enumerate(self.words)}
        vectors = np.zeros((len(texts), self.axes.shape[1]))
        for done, text in enumerate(texts):
            progress("Comparing texts", done, len(texts))
            counts = Counter(columns[word] for word in self.split(text) if word in columns)
            known = list(counts)
            vectors[done] = ((1 + np.log(list(counts.values()))) * self.idf[known]) @ self.axes[known]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)

    def state(self) -> "State":
        return vars(self)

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
    vectorizer = _vectorizer(model.words, model.split)
    vectorizer.idf_ = model.idf
    for texts in messages:
        yield vectorizer.transform(texts).astype("float32")


def _fit(texts: list[str]) -> WordModel:
    holders = Counter(word for text in texts for word in dict.fromkeys(split_words(text)))
    common = holders.most_common(_MAX_WORDS)
    # A word that only one text has relates no two texts, so it counts only where no word is shared.
    words = [word for word, count in common if count > 1] or [word for word, _ in common] or ["no words"]
    vectorizer = _vectorizer(words)
    weights = vectorizer.fit_transform(texts or [""])
    return WordModel(words, vectorizer.idf_, leading_axes(weights, _DIMENSIONS, 4))


def _vectorizer(words: list[str], split: Callable[[str], list[str]] = split_words) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=split, vocabulary=words, sublinear_tf=True)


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
