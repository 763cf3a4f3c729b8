"""The evidence and every random draw, as the `Sample` from which sums over the pool are estimated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.results import Share
from workbench.inference.guesses import Guesses
from workbench.inference.shares import rolled_up, shares_from, within_counts
from workbench.inference.sums import UNRESOLVED_COLUMN, UNUSABLE_COLUMN, Sample, precisions, weighted_sums
from workbench.log.tally import UNUSABLE, Labels
from workbench.project.state import ProjectState
from workbench.sampling.draws import Draws, all_draws
from workbench.sampling.rounds import SUBSETS, Round

QUANTITIES = ("class", "probability")
FEWEST_DRAWS = 10
TOO_EARLY = (
    "Too few items have been drawn at random to count the classes. "
    'Answer some more; the goal "Count the classes" is the quickest way.'
)
LATER_SAY = 0.5  # of later, left-out guesses. They are better, but a model that was tuned flatters them
_NEGLIGIBLE = 0.005  # of the pool


@dataclass(frozen=True, eq=False)
class _Stage:
    """One round's draws, or the checks, with their parts in the mean of their own stratum's draws."""

    draws: Draws
    says: dict[Round | None, float]  # the rounds whose guesses it goes by, and by how much
    masses: Floats  # (strata,) the sum of its draws' parts
    weights: Floats  # (draws,) each one's part, divided by its chance within the stratum
    closed: Ints  # the rows that some of its draws could not have drawn
    closed_masses: Floats  # the sum of those draws' parts


class Census:
    """Where a count aims at subsets, these are its *strata*: each is estimated from its own draws alone."""

    noun = "item"  # what it counts
    _values: Floats | None

    def __init__(self, state: ProjectState) -> None:
        has_tags, classes = state.classes.takes_several, state.classes
        self._take(state, state.labels(), all_draws(state), len(state.pool), state.out_of_scope(), has_tags)
        self._guessers = _guessers(state, self.draws)
        if has_tags:
            self._values = 1.0 * classes.outcomes.members(self.answered.classes, len(self.names))

    def _take(
        self, state: ProjectState, labels: Labels, draws: list[Draws], size: int, outside: Ints, of_tags: bool
    ) -> None:
        self.classes, self.names, self.size, self.draws = state.classes, state.classes.titles, size, draws
        self._of_tags, self._outside, self.scope_size = of_tags, outside, size - len(outside)
        count = len(self.names) + of_tags
        self._count, self.known = count, labels[labels.are_evidence]
        # Each row's column in a `Sample`: its class, which may be a parent, unusable, or without evidence.
        self.columns = np.full(self.size, count + 1, np.int16)
        named = count - 1 if self._of_tags else self.known.classes
        self.columns[self.known.rows] = np.where(self.known.classes == UNUSABLE, count, named)
        self.draw_count = sum(len(draws.drawn) for draws in self.draws)
        self.unknown_count = self.size - len(self.known)
        self.is_too_early = self.draw_count < FEWEST_DRAWS and 2 * self.unknown_count >= max(
            self.scope_size, 1
        )
        self._guessers = [each.round for each in draws]
        latest = next((d.round for d in self.draws if d.round and SUBSETS in d.round.details), None)
        self._layout = latest and latest.details[SUBSETS]  # the same for all rounds with these strata
        self.strata = latest.planes[SUBSETS] if latest and self._layout else np.zeros(self.size, np.uint8)
        named_rows = self.known[self.known.classes >= 0]
        self.answered = named_rows[np.argsort(named_rows.rows)]
        # What each of those adds to the first columns, unless that is 1 for its class, and what guesses it.
        self._values = None
        self._guesses: Callable[[Round], Guesses | None] = attrgetter("guesses")

    @classmethod
    def of(cls, state: ProjectState, of: str = "class") -> "Census":
        """Of the "class" that is named, or of the "probability" that is stated."""
        if of not in QUANTITIES:
            raise WorkbenchError(f"Shares are of {' or of '.join(map(repr, QUANTITIES))}, not of {of!r}.")

        def make() -> Census:
            if state.batch is None:
                return AllBatches(state, [cls.of(each, of) for each in state.batches])
            census = cls(state)
            if of == "probability" and census.has_probabilities:
                census._take_probabilities(state)
            return census

        return state.derived((cls, of), make)

    @property
    def has_probabilities(self) -> bool:
        """Whether some answer is not given as certain. If all are, their probabilities are their classes."""
        return bool((self.known.probabilities < 1).any())

    @property
    def uses_later_guesses(self) -> bool:
        return any(a is not b.round for a, b in zip(self._guessers, self.draws, strict=True))

    def of_rows(self, values: Ints) -> Ints:
        """From a value for each row of the pool, one for each of the things that it counts."""
        return values

    def in_scope(self) -> Ints:
        return np.delete(np.arange(self.size), self._outside)

    def shares(self) -> dict[str, Share]:
        return self._shares

    def shares_in(self, sample: Sample, bounds: tuple[Ints, Ints] | None = None) -> dict[str, Share]:
        """Each parent stands before its classes, and includes them. `bounds` are for `within_counts`."""
        found = shares_from(sample)
        found = within_counts(found, *bounds, add_up=not self._of_tags) if bounds else found
        found = rolled_up(found, sample, self.classes.branches)
        return {self.names[index]: found[index] for index in self.classes.outline}

    @cached_property
    def _shares(self) -> dict[str, Share]:
        return self.shares_in(self.sample)

    @cached_property
    def sample(self) -> Sample:
        """With the whole pool as one unit."""
        return self._by_stratum.merged()

    @property
    def items(self) -> Sample:
        """With each row as a unit."""
        return self.sample_by(np.arange(self.size), self.size)

    @cached_property
    def _by_stratum(self) -> Sample:
        return self._sample(self.strata, self._sizes)

    def sample_by(self, units: Ints, unit_count: int) -> Sample:
        """`units` holds a number for each row of the pool: its subset's, say, or its own."""
        if unit_count == len(self._sizes) and np.array_equal(units, self.strata):
            return self._by_stratum
        return self._sample(units, np.bincount(units, minlength=unit_count))

    def survey_weights(self) -> Floats | None:
        """For each row, the items that its evidence stands for, its exact duplicates among them; else NaN.

        Their sum over a class is the draws' estimate of its count without any guess. None where that would
        not be unbiased: too early, or with part of the pool out of the draws' reach.
        """
        if (weights := self._row_weights()) is None:
            return None
        summed = np.full(self.size, np.nan)
        rows = self.known.answered_rows
        summed[rows] = np.bincount(rows, weights[self.known.rows], self.size)[rows]
        summed[self._outside] = np.nan
        return summed

    def _row_weights(self) -> Floats | None:
        unreached = weighted_sums(self.sample).estimates[UNRESOLVED_COLUMN]
        if not len(self.sample.weights) or unreached > _NEGLIGIBLE * self.scope_size:
            return None
        weights = (1 - np.sum([stage.masses for stage in self._stages], axis=0))[self.strata]
        for stage in self._stages:
            weights[stage.closed] += stage.closed_masses
            weights[stage.draws.drawn_rows] += stage.weights
        return weights

    @classmethod
    def of_matches(cls, state: ProjectState, answers: Ints) -> Sample:
        """Of tags. The first class is that of the rows whose whole answer is the one in `answers`, if any."""
        census = cls(state)
        census._guesses = lambda _: None
        census._values = 1.0 * (census.answered.classes == answers[census.answered.rows])[:, None]
        return census.sample_by(1 * (answers >= 0), 2).of_units(np.array([1])).of_classes(np.array([0]))

    def _take_probabilities(self, state: ProjectState) -> None:
        named, count, self._guesses = self.answered, len(self.classes), attrgetter("stated_guesses")
        labels = (state.state_at(row).soft_label for row in named.answered_rows.tolist())
        self._values = stated = np.zeros((len(named), len(self.names)))
        stated[:, :count] = np.reshape([label.distribution for label in labels if label], (-1, count))
        # Nobody has divided a parent's among its leaves.
        for place in np.flatnonzero(self.classes.are_parents(named.classes)).tolist():
            leaves = self.classes.leaves(parent := named.classes[place])
            stated[place, parent], stated[place, leaves] = stated[place, leaves].sum(), 0

    # The sample

    def _sample(self, units: Ints, sizes: Ints) -> Sample:
        count, stages, rows = len(sizes), self._stages, self.known.rows
        known = self._answers(rows, units[rows], count, np.ones(len(rows)))
        known[:, UNRESOLVED_COLUMN] = sizes - np.bincount(units[rows], minlength=count)
        outside = np.bincount(units[self._outside], minlength=count)  # they pass for unusable until here
        known[:, UNUSABLE_COLUMN] -= outside
        if not stages:
            return Sample(known, known, np.zeros(count), rows[:0], np.empty(0), known[:0], self._of_tags)

        # Every item starts out open and guessed. Then the few that were closed to some draws are put right.
        drawn = np.concatenate([stage.draws.drawn_rows for stage in stages])
        places = np.split(np.arange(len(drawn)), np.cumsum([len(stage.weights) for stage in stages])[:-1])
        answers = self._answers(drawn, np.arange(len(drawn)), len(drawn), np.ones(len(drawn)))
        errors, guessed = answers.copy(), np.zeros((count, self._count))
        for guesser in dict.fromkeys(each for stage in stages for each in stage.says):
            says = {at: stage.says[guesser] for at, stage in enumerate(stages) if guesser in stage.says}
            masses, closed, taken = _joined([stages[at] for at in says], list(says.values()))
            own = np.concatenate([places[at] for at in says])
            say = np.repeat(list(says.values()), [len(places[at]) for at in says])
            if guesser and (guesses := self._guesses(guesser)):
                leaves = slice(guesses.class_count)  # the model never guesses a parent
                guessed[:, leaves] += self._guessed(guesser, guesses, units, count, masses)
                guessed[:, leaves] -= guesses.sums(closed, units[closed], count, taken)
                errors[own, leaves] -= guesses.sums(drawn[own], np.arange(len(own)), len(own), say)
                usual = 1.0 * (np.arange(self._count) == len(self.names))  # each guess of tags is an answer
            else:  # any constant will do, since it cancels under equal chances
                usual = answers[own, :UNUSABLE_COLUMN].sum(axis=0) + 1 / len(self.names)
                usual /= usual[-1] if self._of_tags else usual.sum()
            if usual.any():
                guessed += np.outer(self._open(units, sizes, masses, closed, taken), usual)
                errors[own, :UNUSABLE_COLUMN] -= np.outer(say, usual)
        masses, closed, taken = _joined(stages, [1.0] * len(stages))
        filled = self._answers(closed, units[closed], count, taken)
        filled[:, :UNUSABLE_COLUMN] += guessed
        if len(undrawn := np.flatnonzero(masses == 0)):
            rows = np.flatnonzero(np.isin(self.strata, undrawn, kind="table"))
            filled += self._answers(rows, units[rows], count, np.ones(len(rows)))
        if len(self._outside):
            filled[:, UNUSABLE_COLUMN] = (filled[:, UNUSABLE_COLUMN] - outside).round(6)
        weights = np.concatenate([stage.weights for stage in stages])
        kept, open_ = weights > 0, self._open(units, sizes, masses, closed, taken)
        return Sample(
            known,
            filled,
            open_,
            units[drawn[kept]].astype(np.intp),
            weights[kept],
            errors[kept],
            self._of_tags,
        )

    def _answers(self, rows: Ints, bins: Ints, bin_count: int, weights: Floats) -> Floats:
        """(bin_count, k + 2) As `Guesses.sums`."""
        width, columns = self._count + 2, self.columns[rows]
        cells = width * bins.astype(np.intp) + columns
        sums = np.bincount(cells, weights, width * bin_count).astype(float).reshape(bin_count, width)
        if self._values is not None:
            named = columns < self._count
            places, bins, weights = self.answered.rows.searchsorted(rows[named]), bins[named], weights[named]
            for column, values in enumerate(self._values.T):
                sums[:, column] = np.bincount(bins, weights * values[places], bin_count)
        return sums

    def _open(self, units: Ints, sizes: Ints, masses: Floats, closed: Ints, taken: Floats) -> Floats:
        """Each unit's items, counted by their strata's `masses`, less what is `taken` off the `closed`."""
        whole = (
            masses * sizes if units is self.strata else np.bincount(units, masses[self.strata], len(sizes))
        )
        return np.maximum(whole - np.bincount(units[closed], taken, len(sizes)), 0.0)

    def _guessed(self, guesser: Round, guesses: Guesses, units: Ints, count: int, masses: Floats) -> Floats:
        """The sum of each unit's guesses, weighted by their strata's `masses`."""
        if units is not self.strata:
            return guesses.sums(slice(None), units, count, masses[self.strata])
        if (key := (self._layout, guesses)) not in guesser.totals:
            guesser.totals[key] = guesses.sums(slice(None), units, count)
        return masses[:, None] * guesser.totals[key]

    # The draws' parts

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.strata) if self._layout else np.array([self.size])

    @cached_property
    def _stages(self) -> list[_Stage]:
        if self.draw_count < FEWEST_DRAWS:
            return []
        stages, count = list(map(self._stage, self.draws, self._guessers)), len(self._sizes)
        total = np.sum([stage.masses for stage in stages], axis=0)
        is_open = np.bincount(self.strata[self.known.rows], minlength=count) < self._sizes
        scale = np.divide(1, total, out=np.zeros(count), where=is_open & (total > 0))
        return [
            replace(
                stage,
                masses=stage.masses * scale,
                weights=stage.weights * scale[self.strata[stage.draws.drawn_rows]],
                closed_masses=stage.closed_masses * scale[self.strata[stage.closed]],
            )
            for stage in stages
        ]

    def _stage(self, draws: Draws, guesser: Round | None) -> _Stage:
        """With parts that do not yet sum to 1."""
        round_, count, before = draws.round, len(self._sizes), draws.left_before
        left, outside = draws.rows[: before[-1]], round_.outside if round_ else draws.rows[:0]
        of_draws, of_left, of_outside = (self.strata[rows] for rows in (draws.drawn_rows, left, outside))
        own, theirs = (round_.weights[r] if round_ else np.ones(len(r)) for r in (draws.drawn_rows, left))
        is_unresolved, is_unreached = (self.columns[rows] == self._count + 1 for rows in (left, outside))

        places, lost = np.arange(len(left)), np.c_[np.ones(len(left)), theirs, is_unresolved]
        gone, gone_weight, unresolved = _sums_before(lost, of_left, places, of_draws, before).T
        members, total_weight, unevenness = self._population(round_)[:, of_draws]
        says = {round_: 1.0} if guesser is round_ else {round_: 1 - LATER_SAY, guesser: LATER_SAY}
        spread = sum(say * (each.spread if each else 1 - 1 / len(self.names)) for each, say in says.items())
        unreached = unresolved + np.bincount(of_outside, is_unreached, count)[of_draws]
        parts = precisions(members - gone, np.full(len(before), spread), unevenness, unreached)
        masses = np.bincount(of_draws, parts, count).astype(float)
        later = masses[of_left] - _sums_before(parts[:, None], of_draws, before, of_left, places + 1)[:, 0]
        weights = parts * (total_weight - gone_weight) / own
        return _Stage(draws, says, masses, weights, np.r_[outside, left], np.r_[masses[of_outside], later])

    def _population(self, round_: Round | None) -> Floats:
        """(3, strata) Its rows, their weight, and their mean 1 / chance against that under equal chances."""
        if round_ is None:
            return np.array([self._sizes, self._sizes, np.ones(len(self._sizes))])
        if self._layout not in round_.totals:
            strata, weights = self.strata[inside := round_.weights > 0], round_.weights[inside]
            rows, total, inverse = (
                np.bincount(strata, w, len(self._sizes)) for w in (None, weights, 1 / weights)
            )
            round_.totals[self._layout] = np.array([rows, total, total * inverse / np.maximum(rows, 1) ** 2])
        return round_.totals[self._layout]


class AllBatches(Census):
    """Each batch is estimated from its own draws, like a stratum, and the estimates are added up."""

    def __init__(self, state: ProjectState, parts: list[Census]) -> None:
        super().__init__(state)
        self._parts, self._rows = parts, [each.batch_rows for each in state.batches]
        self._layout, self.strata = None, np.zeros(self.size, np.uint8)
        self.is_too_early = any(part.is_too_early for part in parts)

    def _row_weights(self) -> Floats | None:
        found = []
        for part, rows in zip(self._parts, self._rows, strict=True):
            weights = part._row_weights() if part.unknown_count else np.ones(self.size)
            if weights is None:
                return None
            found.append(weights[rows])
        return np.concatenate(found)

    def _sample(self, units: Ints, sizes: Ints) -> Sample:
        samples = [part.sample_by(units, len(sizes)) for part in self._parts]
        return Sample(
            known=np.sum([each.known for each in samples], axis=0),
            filled=np.sum([each.filled for each in samples], axis=0),
            open=np.sum([each.open for each in samples], axis=0),
            units=np.concatenate([each.units for each in samples]),
            weights=np.concatenate([each.weights for each in samples]),
            errors=np.concatenate([each.errors for each in samples]),
            of_tags=self._of_tags,
        )


def _joined(stages: list[_Stage], says: list[float]) -> tuple[Floats, Ints, Floats]:
    """Their `masses`, `closed` and `closed_masses` together."""
    taken = [say * stage.closed_masses for stage, say in zip(stages, says, strict=True)]
    closed = np.concatenate([stage.closed for stage in stages])
    return np.array(says) @ [stage.masses for stage in stages], closed, np.concatenate(taken)


def _guessers(state: ProjectState, stages: list[Draws]) -> list[Round | None]:
    """For each of `all_draws`, the latest round whose guesses it may go by.

    A round of a count also guesses each answered item without its answer. Such guesses can be used
    only if nothing was taught in between but random draws: a person's picks might echo the answer.
    """
    replies = state.tally().replies
    picks = replies.places[~(replies.were_drawn | replies.were_checks) & (replies.classes >= 0)]
    latest: dict[int, Round] = {}
    found: list[Round | None] = []
    for round_ in (draws.round for draws in stages):  # the latest comes first
        if round_ and "held out" in round_.details:
            stretch = int(picks.searchsorted(round_.start_in(state), "right"))
            if round_.details["held out"]:
                latest.setdefault(stretch, round_)
            round_ = latest.get(stretch, round_)
        found.append(round_)
    return found


def _sums_before(values: Floats, strata: Ints, times: Ints, wanted: Ints, before: Ints) -> Floats:
    """For each of the `wanted` strata, the sum of its `values` whose times are earlier than `before`."""
    span = max(times.max(initial=0), before.max(initial=0)) + 1
    keys, starts = span * strata.astype(np.int64) + times, span * wanted.astype(np.int64)
    order = np.argsort(keys, kind="stable")
    running = np.vstack([np.zeros(values.shape[1]), values[order].cumsum(axis=0)])
    return running[keys[order].searchsorted(starts + before)] - running[keys[order].searchsorted(starts)]
