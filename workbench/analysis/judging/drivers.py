"""What drove a guess, found by changing the item and asking the same model again."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.data.features.registry import IMAGE, LETTERS, TEXT
from workbench.data.features.words import WORD
from workbench.items.pool import Pool
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

_STAND_INS = (8, 100)  # rows that lend their values: the fewest and the most
_PREDICTIONS = 20_000  # for all columns together, as far as the fewest stand-ins allow
_BATCH = 1000
_TRIES = (24, 600)  # words
_PASSAGES = 16
_LETTERS_BY_COUNTS, _LETTERS_BY_NETWORK = 2_000_000, 40_000  # in all tries together
_TASK = "Explaining the guess"


@dataclass(frozen=True)
class Driver:
    kind: str  # "column" or "word"
    name: str
    effect: float  # how much lower the confidence is without it; negative if it speaks against


@dataclass(frozen=True)
class Explanation:
    class_name: str
    probability: float  # that the person is predicted to give it
    confidence: float  # the chance that it is right
    drivers: list[Driver]  # the strongest first
    remark: str  # what it does not cover


def guess_for(model: PoolModel | None, row: int) -> Floats:
    if model is None or (len(np.unique(model.training_set.classes)) < 2 and not model.has_head_start):
        raise WorkbenchError("The model has no guess yet. It needs labels of two classes first.")
    if (probabilities := model.probabilities_at(row)) is None:
        raise WorkbenchError("The model has no guess for this item, since it has no features for it.")
    return probabilities


def explain_guess(state: ProjectState, model: PoolModel, row: int, progress: Progress) -> Explanation:
    probabilities, mapping = guess_for(model, row), model.features.mapping
    place = model.features.rows.searchsorted(row)
    guess, point = int(probabilities.argmax()), model.features.matrix[place]

    def confidence(points: Floats) -> Floats:
        return model.probabilities(points, rows=np.full(len(points), place))[:, guess]

    def effects(changed: Floats) -> Floats:
        """Not on the probability, which hardly moves for a person who always gives the same."""
        return own - confidence(changed)

    own = confidence(point[None]).item()
    drivers, remarks = list(_columns(state.pool, model, row, point, effects, progress)), []
    for modality in mapping.models:
        if modality == TEXT:
            words, remark = _words(state.pool, model, row, point, effects, progress)
            drivers += words
            remarks.append(remark)
        elif modality == IMAGE:
            remarks.append("The workbench cannot tell what in an image drove a guess.")
        elif modality != LETTERS:
            remarks.append("The workbench cannot tell what in your own embeddings drove a guess.")
    if state.classes.takes_several:
        remarks.append("This is about the likeliest of the tags.")
    if sources := model.trusted_sources:
        remarks.append(f"The guess also rests on the suggestions of {listing(sources)}.")
    drivers.sort(key=lambda driver: -abs(driver.effect))
    remark = " ".join(filter(None, remarks))
    return Explanation(state.classes.names[guess], float(probabilities[guess]), own, drivers, remark)


def _columns(
    pool: Pool,
    model: PoolModel,
    row: int,
    point: Floats,
    effects: Callable[[Floats], Floats],
    progress: Progress,
) -> Iterator[Driver]:
    """Each column in turn takes the values that other rows have, and the results are averaged."""
    features, encoder = model.features, model.features.mapping.encoder
    if encoder is None or pool.table is None:
        return
    names, titles, spans = encoder.columns, pool.table.written_names, encoder.spans
    count = min(int(np.clip(_PREDICTIONS // len(names), *_STAND_INS)), len(features.rows))
    places = np.random.default_rng(0).choice(len(features.rows), count, replace=False)
    stand_ins = features.matrix[places]

    def replaced(name: str) -> Floats:
        changed = np.tile(point, (count, 1))
        if spans:
            changed[:, spans[name]] = stand_ins[:, spans[name]]
        else:
            shares = encoder.folded(name, pool.tables, np.r_[row, features.rows[places]])
            changed[:, : encoder.dimension] += shares[1:] - shares[0]
        return changed

    step = _BATCH // count
    for start in range(0, len(names), step):
        progress(_TASK, start, len(names))
        some = names[start : start + step]
        means = effects(np.concatenate([replaced(name) for name in some])).reshape(-1, count).mean(axis=1)
        for name, effect in zip(some, means.tolist(), strict=True):
            yield Driver("column", titles.get(name, name), effect)


def _words(
    pool: Pool,
    model: PoolModel,
    row: int,
    point: Floats,
    effects: Callable[[Floats], Floats],
    progress: Progress,
) -> tuple[list[Driver], str]:
    """Each word in turn is left out wherever it stands."""
    (dataset, index), mapping = pool.locate(row), model.features.mapping
    text = unicodedata.normalize("NFC", dataset.text(index) or "")
    places: dict[str, list[tuple[int, int]]] = {}
    for match in re.finditer(WORD, text):
        places.setdefault(unicodedata.normalize("NFKC", match[0]).casefold(), []).append(match.span())
    if not places:
        return [], ""

    def without(cuts: Sequence[Sequence[tuple[int, int]]]) -> Floats:
        return effects(mapping.with_texts(point, [_cut(text, spans) for spans in cuts], progress))

    letters = _LETTERS_BY_COUNTS if mapping.models[TEXT] else _LETTERS_BY_NETWORK
    tried, most, remark = list(places), int(np.clip(letters // len(text), *_TRIES)), ""
    if len(tried) > most:
        spans = sorted((span, word) for word, found in places.items() for span in found)
        passages: list[Ints] = np.array_split(np.arange(len(spans)), _PASSAGES)
        weights = np.abs(without([[(spans[each[0]][0][0], spans[each[-1]][0][1])] for each in passages]))
        ranked = (spans[at][1] for passage in np.argsort(-weights) for at in passages[passage])
        tried = list(islice(dict.fromkeys(ranked), most))
        remark = f"Of this text's {len(places):,} words, {most} from its most telling passages were tried."
    found = without([places[word] for word in tried]).tolist()
    spelt = (text[slice(*places[word][0])] for word in tried)
    return [Driver("word", word, effect) for word, effect in zip(spelt, found, strict=True)], remark


def _cut(text: str, spans: Sequence[tuple[int, int]]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)).strip()
