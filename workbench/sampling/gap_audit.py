"""The audit of predicted distributions: what its draws prove, and the distributions that this is about."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.inference.gap import distances, summed_mean_bounds
from workbench.log.tally import Labels
from workbench.project.state import ProjectState
from workbench.sampling.draws import Draws, all_draws, drawn_in
from workbench.sampling.rounds import Round

OWN = "own"  # the plane that marks the rows whose frozen distribution is that of their label


@dataclass(frozen=True, eq=False)
class _RoundDraws:
    """One round's draws."""

    drawn: Floats  # their distances
    centres: Floats
    bets: Floats
    weights: Floats  # the bet, divided by the number of rows from which the draw was made
    shifts: Floats  # by so much, at most, today's pending rows are further off than those rows were


class GapAudit:
    """Each round freezes the model's latest predictions, so the draws teach the model as they test it.

    What is proved is about the mean of the rounds' predictions, each weighted by its bets. A pending row that
    some round could not speak for is `uncovered`, and counts as wholly wrong.
    """

    def __init__(self, state: ProjectState, goal: str, pending: Bools, risk: float, unit: str | None) -> None:
        """`unit` is as in `distances`."""
        self.unit = unit
        found = [(d.round, d) for d in all_draws(state)[::-1] if d.round and d.round.record.goal == goal]
        labels = state.labels()
        self._rounds, self._unlabeled = [round_ for round_, _ in found], pending.copy()
        self._unlabeled[labels.rows[labels.classes >= 0]] = False
        self._covered = pending.copy()
        for round_, draws in found:
            self._covered &= (round_.weights > 0) & ~(self._unlabeled & (round_.planes[OWN] > 0))
            self._covered[draws.rows] = False
        self.uncovered = np.flatnonzero(pending & ~self._covered)
        self.drawn_rows = drawn_in(draws for _, draws in found)

        given = labels[self._covered[labels.rows] & (labels.classes >= 0)]
        stages = [_stage(state, round_, draws, given, unit) for round_, draws in found]
        self.drawn, centres, bets, weights, shifts = (
            np.concatenate([np.empty(0), *(getattr(stage, name) for stage in stages)])
            for name in _RoundDraws.__annotations__
        )
        sums = summed_mean_bounds(self.drawn, centres, bets, risk) + np.cumsum(weights * shifts)
        bounds = np.r_[np.inf, sums / np.cumsum(weights)] + len(self.uncovered)
        # They hold all at once, so the best may be taken.
        self.used = int(bounds.argmin())
        self.bound, self.latest_bound = float(bounds[self.used]), float(bounds[-1])  # on the summed distance
        self.weight = float(weights.sum())
        of_round = np.repeat(np.arange(len(stages)), [len(stage.drawn) for stage in stages])
        self._parts = np.bincount(of_round[: self.used], weights[: self.used], len(stages))
        self._bets = bets[: self.used]

    @property
    def predicted_rows(self) -> Ints:
        """Those that are to be exported with `distributions`."""
        return np.flatnonzero(self._covered & self._unlabeled)

    @property
    def round_count(self) -> int:
        return int(np.count_nonzero(self._parts))

    @property
    def mean_drawn(self) -> float:
        return float(np.average(self.drawn[: self.used], weights=self._bets))

    def distributions(self, rows: Ints) -> Floats:
        parts = zip(self._parts / self._parts.sum(), self._rounds, strict=True)
        return np.sum([part * _frozen(round_, rows) for part, round_ in parts if part], axis=0)


def _stage(state: ProjectState, round_: Round, draws: Draws, given: Labels, unit: str | None) -> _RoundDraws:
    """An answer that was changed counts as whichever of its forms tells more against the statement."""
    labels, twins = state.labels(), state.pool.twins
    known, frozen = labels[labels.are_evidence], _frozen(round_, draws.rows)
    replies = state.tally().replies.after(round_.start_in(state))
    replies = replies[replies.are_evidence & (replies.classes >= 0)]
    today, first = np.ones((2, len(draws.rows)))
    at = looked_up(draws.rows, known.rows, np.arange(len(known)), -1)
    is_named = np.r_[known.classes, -1][at] >= 0
    if is_named.any():
        today[is_named] = first[is_named] = distances(
            frozen[is_named], known[at[is_named]].distributions, unit
        )
    places = looked_up(twins[draws.drawn_rows], twins[replies.rows], replies.places, -1)
    for entry, place in zip(draws.drawn[places >= 0].tolist(), places[places >= 0].tolist(), strict=True):
        first[entry] = distances(
            frozen[entry], state.log.classes.soft_label_of(state.log.events[place]).distribution, unit
        )
    settled = np.r_[np.cumsum((np.minimum(today, first) * (at >= 0))[::-1])[::-1], 0][draws.left_before]
    # A label is exported as it is, and is no further from the answer than by way of what was frozen.
    moved = (
        float(distances(_frozen(round_, given.rows), given.distributions, unit).sum()) if len(given) else 0.0
    )
    centres, bets = (np.full(len(draws.drawn), round_.details[name], float) for name in ("centre", "bet"))
    drawn = np.where(at >= 0, np.maximum(today, first), 1)[draws.drawn]
    return _RoundDraws(drawn, centres, bets, bets / draws.populations, moved - settled)


def _frozen(round_: Round, rows: Ints) -> Floats:
    assert round_.stated_guesses is not None
    return round_.stated_guesses.probabilities(rows)
