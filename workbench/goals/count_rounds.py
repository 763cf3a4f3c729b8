"""The rounds of a count: what they freeze, how they weigh the items, and when a new one is due."""

import math
from dataclasses import asdict

import numpy as np
from xxhash import xxh3_64_hexdigest

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.core.progress import Progress
from workbench.goals.base import ModelSource
from workbench.inference.guesses import credence, doubts_of, drawing_weights, spread_of
from workbench.items.groups import Groups
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.sampling.draws import Draws
from workbench.sampling.rounds import (
    EMPHASIS,
    STATED,
    SUBSETS,
    Plane,
    Round,
    guess_planes,
    kind_of_guesses,
    parts_of,
    put_guesses,
)

COUNT = "count"  # the goal's name
_FEWEST_LABELS = 8  # before which the model's guesses are not worth having
_SHORTEST_ROUND = 8
_GROWTH = {20_000: 0.2, 200_000: 0.5, math.inf: 1.0}  # of the labels before a new round, by the pool's size
_LARGE_POOL = 50_000


def still_serves(state: ProjectState, draws: Draws, drawable: Bools) -> bool:
    """It can reach nearly all that is drawable, and its guesses are fresh."""
    if draws.round is None or draws.next_row is None or is_stale(state, draws.round):
        return False
    unreached = np.count_nonzero(drawable & (draws.round.weights == 0)) + np.count_nonzero(
        drawable[draws.rows]
    )
    return bool(unreached <= state.size / 1000)


def is_stale(state: ProjectState, round_: Round) -> bool:
    """The model has learned much since. Each round costs a pass over the pool, and room in the file."""
    growth = next(growth for size, growth in _GROWTH.items() if len(state.pool) <= size)
    replies = state.tally().replies
    answered = replies.places[replies.are_evidence | replies.were_asked]
    before = int(answered.searchsorted(round_.start_in(state), "right"))
    has_guesses = guess_planes(0)[0] in round_.details["planes"]
    interval = max(_SHORTEST_ROUND * max(2 * growth, 1), growth * before * has_guesses)
    taught = abs(len(state.training_set()) - round_.details["labels"])
    return bool(max(len(answered) - before, taught) >= interval)


def layout_of(subsets: Ints | None) -> str | None:
    """What a round notes of the subsets at which it aims."""
    return None if subsets is None else xxh3_64_hexdigest(subsets.tobytes())


def new_round(
    state: ProjectState,
    drawable: Bools,
    model: ModelSource,
    progress: Progress,
    subsets: Ints | None,
    needs: Floats,
    is_first: bool,
    together: Groups | None,
) -> Round:
    """If there are `subsets`, a code for each row, they are drawn from in proportion to their `needs`.

    Rows that are counted `together` share one row's chance.
    A large pool's first round has equal chances and is short, so that nobody waits for the guesses.
    """
    weights, planes, spread = drawable.astype(np.uint8), dict[str, Plane](), 1 - 1 / len(state.classes)
    has_guesses = len(state.training_set()) >= _FEWEST_LABELS and not (
        is_first and len(state.pool) > _LARGE_POOL
    )
    if has_guesses:
        planes, doubts = _guess(state, model(), progress)
        weights[drawable] = drawing_weights(doubts[drawable])
        spread = spread_of(doubts[drawable], weights[drawable])
    if subsets is not None or together:
        rates = (
            1 / np.maximum(together.counts(drawable), 1)[together.codes]
            if together
            else np.ones(len(weights))
        )
        if subsets is not None:
            rates *= (needs / np.maximum(np.bincount(subsets, weights * rates, len(needs)), 1))[subsets]
            planes[SUBSETS] = subsets.astype(np.uint8)
        levels = EMPHASIS.searchsorted(EMPHASIS[0] * rates / rates.min()).clip(max=len(EMPHASIS) - 1)
        planes["emphasis"] = levels.astype(np.uint8)
    # An answer takes the place of a label, which then guides the guesses for the open items alone.
    replies = state.tally().replies
    is_even = bool((replies.are_evidence | (replies.classes < 0)).all())
    details: dict[str, object] = {
        "spread": spread,
        "labels": len(state.training_set()),
        SUBSETS: layout_of(subsets),
    }
    details |= {"together": asdict(together.rule)} if together else {}
    return Round.new(state, COUNT, weights, planes, details | {"held out": has_guesses and is_even}, True)


def _guess(state: ProjectState, fitted: PoolModel, progress: Progress) -> tuple[dict[str, Plane], Floats]:
    """The planes of the model's guesses for every row, and its doubts.

    They are shrunk as far as they have failed, and moved towards any label. An item that the model has
    learned from is guessed without its own answer.
    """
    count, size, twins, taught = len(state.classes), len(state.pool), state.pool.twins, fitted.training_set
    labels, trust = state.labels(), _trust_in_labels(state)
    given, places = np.full(size, NO_CLASS, np.int32), np.full(size, -1, np.int32)
    given[labels.rows] = np.where(
        labels.are_evidence | state.classes.are_parents(labels.classes), NO_CLASS, labels.classes
    )
    places[twins[fitted.taught_rows]] = np.arange(len(taught))
    nothing = np.empty((0, count))
    kinds: dict[str, tuple[Floats, Floats]] = {}
    kinds[""] = (
        fitted.held_out_probabilities(progress=progress) if len(taught) else nothing,
        1.0 * fitted.outcomes.members(taught.given, count),
    )
    if len(taught) and (labels.probabilities < 1).any():
        kinds[STATED] = fitted.held_out_distributions(progress=progress), np.nan_to_num(taught.distributions)
    depth = 2 if size > _LARGE_POOL else 4
    planes, doubts = dict[str, Plane](), np.empty(size)
    for part in parts_of(np.arange(size), count):
        prepared, *predicted = (fitted.predict_answers if STATED in kinds else fitted.predict)(part, progress)
        own, labeled = places[twins[part]], np.flatnonzero(given[part] >= 0)
        for (prefix, (held_out, answers)), claims in zip(kinds.items(), predicted[::-1], strict=True):
            kept, frequencies = credence(held_out, answers)
            guesses = np.tile(frequencies, (len(part), 1))
            guesses[prepared], guesses[own >= 0] = claims, held_out[own[own >= 0]]
            guesses = frequencies + kept * (guesses - frequencies)
            guesses[labeled] *= 1 - trust
            guesses[labeled] += trust * fitted.outcomes.members(given[part[labeled]], count)
            if not prefix:
                doubts[part] = doubts_of(guesses)
            put_guesses(planes, size, part, kind_of_guesses(state).of(guesses, depth), prefix)
    return planes, doubts


def _trust_in_labels(state: ProjectState) -> float:
    """How far labels have so far agreed with the evidence that followed them, beyond chance."""
    replies, labels, chance = state.tally().replies, state.labels(), 1 / len(state.classes)
    given, known = replies[~replies.are_evidence & (replies.classes >= 0)], labels[labels.are_evidence]
    answered = looked_up(given.rows, known.rows, known.classes, NO_CLASS)
    agreement = (np.sum(answered == given.classes) + 3) / (np.sum(answered >= 0) + 4)
    return max(float(agreement - chance) / (1 - chance), 0.0)
