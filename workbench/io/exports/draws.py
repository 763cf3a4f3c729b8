"""The random draws with their guesses and weights, from which others can repeat an analysis."""

from functools import reduce
from operator import or_

import numpy as np
import pyarrow as pa

from workbench.core.errors import WorkbenchError
from workbench.io.exports.label_sheets import joined_sheet
from workbench.io.exports.sheet import Columns, Export, Sheet, prefixed, titles_of
from workbench.sampling.census import TOO_EARLY, Census

_MEANINGS = {
    "id": "The item.",
    "answer": "The class that was named blind. Empty for every other item.",
    "weight": "The draw's part in the mean of all draws, divided by its chance. 0 if the item was not drawn.",
    "open": "The part of the draws to which the item was still open, so that its guess stood in for it.",
    "classed": "For a choice, the sum of the filled columns. It is below 1 for unusable or skipped items, "
    "and 0 for those of another batch than the one that is worked on.",
}


def draw_sheet(job: Export) -> Sheet:
    """A row for every item, since the guesses for those that were not drawn are part of each estimate."""
    sheets = {part.prefix: _question_sheet(part) for part in counted_parts(job)}

    def part(which: slice) -> Columns:
        own = (prefixed(prefix, sheet.part(which)) for prefix, sheet in sheets.items())
        return reduce(or_, own, {"id": job.state.pool.arrow_ids[which]})

    meanings = reduce(or_, (prefixed(prefix, sheet.meanings) for prefix, sheet in sheets.items()), _MEANINGS)
    sheet = Sheet(len(job.state.pool), part, meanings=meanings)
    return joined_sheet(job, sheet) if job.plan.with_table else sheet


def counted_parts(job: Export) -> list[Export]:
    """The questions that have enough random draws. If none has, the first, which will say so."""
    return [
        part for part in job.parts if not all(Census.of(each).is_too_early for each in part.state.batches)
    ] or job.parts[:1]


def _question_sheet(job: Export) -> Sheet:
    census = Census.of(job.state)
    if census.is_too_early:
        raise WorkbenchError(TOO_EARLY)
    sample, names = census.items, census.names
    weights, guesses = np.zeros(census.size), np.zeros((census.size, len(names)))
    weights[sample.units] = sample.weights
    guesses[sample.units] = (sample.known[sample.units] - sample.errors)[:, : len(names)]

    answers = np.full(census.size, -1)
    answers[census.answered.rows] = census.answered.classes

    def part(which: slice) -> Columns:
        filled = sample.filled[which]
        numbers = {"weight": weights[which], "open": sample.open[which], "classed": sample.answered(filled)}
        numbers |= {f"filled_{name}": filled[:, at] for at, name in enumerate(names)}
        columns = {name: pa.array(values.round(12) + 0.0) for name, values in numbers.items()}
        for at, name in enumerate(names):
            columns[f"guess_{name}"] = pa.array(guesses[which, at].round(12) + 0.0, mask=weights[which] == 0)
        return {"answer": titles_of(census.classes, answers[which], answers[which] < 0)} | columns

    meanings = dict(_MEANINGS)
    for name in names:
        meanings[f"filled_{name}"] = (
            f"The guess of {name} while the item was open, and its answer after that."
        )
        meanings[f"guess_{name}"] = f"The guess of {name} against which a drawn item's answer is held."
    return Sheet(census.size, part, meanings=meanings)
