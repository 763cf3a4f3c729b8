"""The wording of texts, beside their meaning: TF-IDF weights of runs of letters, reduced by a truncated SVD.

A sentence embedding blurs the very word or mark on which a class may hang. Runs of four letters keep it, in
all its forms. They are counted anew each time, and so with NumPy: scikit-learn takes five times as long.
"""

import unicodedata
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from workbench.core.progress import Progress
from workbench.data.features.registry import LETTERS, Extractor
from workbench.data.features.term_axes import leading_axes, tf_idf, unit_vectors

if TYPE_CHECKING:
    from workbench.core.stored import State, Stored

DIMENSIONS = 256
_RUN, _BITS, _MOST_TERMS = 4, 22, 6000
_MARKS = 2**17  # the first hashes are the codes of marks, such as ? and emoji
_FEWEST_HOLDERS = 5  # a run that fewer texts have could point at one of them
_MARK_WEIGHT = 2.0  # a mark is one term, where a word is several
# In characters: of one text, of the texts that the axes are fitted to, of a step's work, and of all texts.
_LONGEST, _SAMPLE, _CHUNK, _MOST = 4000, 1_500_000, 500_000, 20_000_000


@dataclass(frozen=True, eq=False)
class LetterModel:
    terms: Any  # their hashes, sorted
    idf: Any
    axes: Any
    longest: int  # characters of a text that are read

    def veiled(self, weights: Any, fewest: int) -> tuple["LetterModel", Any]:
        """It never held anything rare."""
        assert fewest <= _FEWEST_HOLDERS
        return self, weights

    def dense(self, weights: Any) -> Any:
        return unit_vectors(weights, self.axes)

    def vectors(self, texts: list[str], progress: Progress) -> Any:
        return self.dense(self.weights(texts, progress))

    def weights(self, texts: list[str], progress: Progress) -> Any:
        import numpy as np
        from scipy import sparse

        size = sum(min(len(text), self.longest) for text in texts)
        step, parts = max(1, _CHUNK * len(texts) // max(size, 1)), []
        for start in range(0, len(texts), step):
            progress("Comparing texts", start, len(texts))
            parts.append(tf_idf(_counts(texts[start : start + step], self.longest)[:, self.terms], self.idf))
        return sparse.csr_array(sparse.vstack(parts), dtype=np.float32)

    def state(self) -> "State":
        return vars(self)

    @classmethod
    def restored(cls, stored: "Stored") -> "LetterModel":
        terms = stored.array("terms", range(1, _MOST_TERMS + 1), kind="i")
        stored.require("terms", ((terms >= 0) & (terms < 2**_BITS)).all())
        axes = stored.array("axes", len(terms), range(1, DIMENSIONS + 1))
        return cls(terms, stored.array("idf", len(terms)), axes, stored.whole("longest", 1, _LONGEST))


def _counts(texts: list[str], longest: int) -> Any:
    """A column for each hash of a mark or a run. A run may begin or end with a word's edge."""
    import numpy as np
    from scipy import sparse

    texts = [f" {unicodedata.normalize('NFKC', text[:longest]).casefold()} " for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, texts)))
    letters = codes.view("<U1")
    is_letter = np.strings.isalnum(letters)
    is_mark = ~is_letter & ~np.strings.isspace(letters)
    padded, hashes = np.r_[np.where(is_letter, codes, 0), np.zeros(_RUN, np.uint32)], np.zeros_like(codes)
    for offset in range(_RUN):
        hashes = (hashes + padded[offset:][: len(codes)]) * np.uint32(2654435761)
    is_run = (padded[1:][: len(codes)] > 0) & (padded[2:][: len(codes)] > 0)
    hashes = (hashes >> (32 - _BITS)).clip(_MARKS)
    columns = np.r_[hashes[is_run], codes[is_mark] % _MARKS].astype(np.int32)
    places = np.r_[owners[is_run], owners[is_mark]], columns
    return sparse.csr_array((np.ones(len(columns), np.float32), places), (len(texts), 2**_BITS))


def _fit(texts: list[str], progress: Progress) -> LetterModel:
    import numpy as np

    lengths, longest = np.fromiter(map(len, texts), np.int64, len(texts)), _LONGEST
    while np.minimum(lengths, longest).sum() > _MOST:
        longest = int(longest * 0.9)
    # In an order of their own, so that sorting the data changes nothing.
    distinct = sorted({text[:longest] for text in texts})
    sample = distinct[:: 1 + sum(map(len, distinct)) // _SAMPLE]
    holders = np.bincount(_counts(sample, longest).indices, minlength=1)
    common = np.flatnonzero(holders >= _FEWEST_HOLDERS)
    terms = np.sort(common[np.argsort(-holders[common], kind="stable")[:_MOST_TERMS]])
    if not len(terms):
        return LetterModel(np.zeros(1, np.int64), np.ones(1), np.zeros((1, 1), np.float32), longest)
    idf = (1 + np.log((1 + len(sample)) / (1 + holders[terms]))) * np.where(terms < _MARKS, _MARK_WEIGHT, 1)
    model = LetterModel(terms, idf, None, longest)
    return replace(model, axes=leading_axes(model.weights(sample, progress), DIMENSIONS, 2))


def _embed_pool(texts: list[str], model: LetterModel | None, progress: Progress) -> tuple[Any, LetterModel]:
    model = model or _fit(texts, progress)
    return model.weights(texts, progress), model


EXTRACTORS = [
    Extractor(
        name="letter-runs",
        title="Runs of letters",
        description="Compares texts by their wording. It comes with the English text model.",
        modality=LETTERS,
        version=3,
        role="default",
        embed_pool=_embed_pool,
        restore_model=LetterModel.restored,
    )
]
