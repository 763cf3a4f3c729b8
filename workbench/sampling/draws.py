"""Replaying the log as draws: which rows have left a population, which were drawn, and what is next."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints, looked_up
from workbench.core.reasons import Reason
from workbench.items.groups import GroupRule, Groups, groups_by
from workbench.items.pool import Pool
from workbench.project.state import ProjectState
from workbench.sampling.rounds import Round, rounds_in_force

NEVER = 2**62  # as a place in the log


@dataclass(frozen=True, eq=False)
class Draws:
    """An entry for each row that has left the population, in the order in which they left."""

    round: Round | None  # None for the random checks, whose population starts as the whole pool
    size: int  # of the population at the start
    rows: Ints
    places: Ints  # in the log
    drawn: Ints  # the entries that are draws
    left_before: Ints  # for each draw, how many entries had left when it was made
    chances: Floats  # for each draw
    next_row: int | None = None
    next_chance: float = 1.0

    @property
    def drawn_rows(self) -> Ints:
        return self.rows[self.drawn]

    @property
    def populations(self) -> Ints:
        """For each draw, the number of rows that it was made from."""
        return self.size - self.left_before

    @property
    def unseen_count(self) -> int:
        return self.size - len(self.rows)

    def upcoming(self, count: int) -> Ints:
        """The rows that will be drawn next, unless they are answered first."""
        ahead = self.round.order[: len(self.rows) + count] if self.round else self.rows[:0]
        return ahead[~np.isin(ahead, self.rows)][:count]

    def only(self, kept: Bools) -> "Draws":
        """With only these of the draws. The others have still left."""
        return replace(
            self, drawn=self.drawn[kept], left_before=self.left_before[kept], chances=self.chances[kept]
        )


def replay(state: ProjectState, round_: Round, about: int | None = None, end: int = NEVER) -> Draws:
    """A row leaves with its first evidence, or with any reply once it is drawn. A label alone keeps it in.

    A row is a draw if it headed the round's order when it left, however the reply came. That draw was made,
    with its chance, when the one before it was replied to. A personal round may `end` at a place in the log.
    In a count of groups, all of a group leave together.
    A row that has dropped out of a follow-up's scope was never in the population, unless an audit drew it.
    """
    start = round_.start_in(state)
    moment = (
        start,
        end,
        state.log.events[end] if 0 <= end < NEVER else None,
        about,
        state.leader and state.leader.revision,
    )
    if end < NEVER and (known := round_.replayed.get(end)) and known[0] == moment:
        return known[1]
    replies = state.tally(about).replies.after(start)
    replies = replies[(replies.places <= end) & (replies.are_evidence | replies.were_drawn)]
    outside = state.out_of_scope()
    outside = outside[round_.weights[outside] > 0]
    if round_.details.get("personal"):  # so that what a merge brings cannot disturb it
        replies = replies[replies.annotators == round_.record.annotator]
        rows, places = _never_open(
            outside, start - 1, *_with_duplicates(state.pool, replies.rows, replies.places)
        )
    else:  # evidence that a merge has put before the round counts from its start
        labels = state.labels(about)
        earlier = labels.rows[labels.are_evidence & (round_.weights[labels.rows] > 0)]
        rows, places = np.r_[replies.rows, earlier], np.r_[replies.places, start - np.isin(earlier, outside)]
        rows, places = _with_duplicates(state.pool, rows, places)
    if groups := groups_by(GroupRule.from_json(round_.details.get("together")), state.pool):
        rows, places = _with_groups(groups, rows, places, start)
    is_inside = round_.weights[rows] > 0
    rows, places = rows[is_inside], places[is_inside]

    # The head of the order leaves later than every row before it.
    ahead = round_.order[: len(rows) + 1]
    entries = looked_up(ahead, rows, np.arange(len(rows)), len(rows))
    left_at = np.r_[places, NEVER][entries]
    made_at = np.maximum.accumulate(np.r_[start - 1, left_at])[:-1]
    is_head = left_at > made_at
    heads, is_done = ahead[is_head], left_at[is_head] < NEVER
    left_before = places.searchsorted(made_at[is_head], "right")
    weight_left = round_.total_weight - np.r_[0, np.cumsum(round_.weights[rows], dtype=np.int64)]
    chances = round_.weights[heads] / weight_left[left_before]
    draws = Draws(round_, len(round_.order), rows, places, entries[is_head], left_before, chances).only(
        is_done
    )
    if not is_done.all():
        draws = replace(draws, next_row=int(heads[-1]), next_chance=float(chances[-1]))
    if end < NEVER:
        round_.replayed = dict([*round_.replayed.items()][-1:]) | {end: (moment, draws)}
    return draws


def all_draws(state: ProjectState) -> list[Draws]:
    """Of the checks and of every round. A reply counts once, even if its duplicates head two rounds."""
    if state.batch is None:
        return [draws for each in state.batches for draws in all_draws(each)]
    found, ends = [_checks(state)], dict[tuple[str, str], int]()
    for round_ in reversed(rounds_in_force(state)):
        owner = round_.record.goal, round_.record.annotator
        end, ends[owner] = ends.get(owner, NEVER), round_.start_in(state)
        if round_.details.get("personal"):
            found.append(replay(state, round_, end=_with_open_query(state, round_, end)))
        else:
            draws = replay(state, round_)
            found.append(draws.only(draws.places[draws.drawn] <= end))
    rows = drawn_in(found)
    first = np.unique(state.pool.twins[rows], return_index=True)[1]
    if len(first) < len(rows):
        kept = np.split(np.isin(np.arange(len(rows)), first), np.cumsum([len(d.drawn) for d in found])[:-1])
        found = [draws.only(keep) for draws, keep in zip(found, kept, strict=True)]
    return [draws for draws in found if len(draws.drawn)]


def drawn_in(stages: Iterable[Draws]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *(draws.drawn_rows for draws in stages)])


def _with_open_query(state: ProjectState, round_: Round, end: int) -> int:
    """The window makes the next round while a draw of this one is on screen, to be answered after `end`."""
    replies = state.tally().replies
    at = first = int(replies.places.searchsorted(end, "right"))
    while at < len(replies) and state.log.events[replies.places[at]].reason == Reason.GROUP:
        at += 1
    is_draw = (
        at < len(replies) and replies.were_drawn[at] and replies.annotators[at] == round_.record.annotator
    )
    # Another round's draw may bring this one's next item along.
    if is_draw and (at > first or "together" in round_.details):
        is_draw = replay(state, round_, end=end).next_row == replies.rows[at]
    return int(replies.places[at]) if is_draw else end


def _checks(state: ProjectState) -> Draws:
    """A check is drawn with equal chances from the rows that are open at the time."""
    tally, log, size = state.tally(), state.log, len(state.pool)
    replies, checks = tally.replies, tally.replies[tally.replies.were_checks].within(state.batch_rows)
    if not len(checks):
        return Draws(None, size, checks.rows, checks.rows, checks.rows, checks.rows, np.empty(0))
    stands = np.isin(replies.rows, tally.labels.rows)
    for action in log.undone & log.action_ends.keys():
        last = log.action_ends[action]
        stands[slice(*replies.places.searchsorted([last - len(log.actions[action]), last], "right"))] = False
    seen = replies[np.where(np.isin(replies.rows, checks.rows), replies.were_checks, stands)]
    rows, places = _with_duplicates(state.pool, seen.rows, seen.places)
    rows, places = _never_open(state.out_of_scope(), -1, rows, places)
    entries = looked_up(checks.rows, rows, np.arange(len(rows)), 0)
    # An earlier check could not have drawn items that were added, and a later one came from a share.
    # Nor were its chances equal among the works that have been joined or separated since.
    since = max(state.checks_since, state.works.changed_at(state.batch_rows))
    until = state.split.since if state.split else None
    times = [log.events[place].time for place in checks.places.tolist()]
    is_fair = np.array([since < time and not (until and time >= until) for time in times])
    is_fair &= places[entries] == checks.places
    left_before = places.searchsorted(checks.places)
    chances = 1 / np.maximum(size - left_before, 1)
    if leader := state.leader:  # only those that were drawn from today's scope
        drawn_with = [log.events[place].sampling_probability for place in checks.places.tolist()]
        settled_at = max((event.time for event in leader.log.events), default="")
        is_fair &= np.isclose(chances, drawn_with, 1e-9, 0) & (np.array(times) > settled_at)
    return Draws(None, size, rows, places, entries, left_before, chances).only(is_fair)


def _never_open(outside: Ints, before: int, rows: Ints, places: Ints) -> tuple[Ints, Ints]:
    """With the `outside` rows leaving at a place `before` all others, whatever was said of them."""
    if not len(outside):
        return rows, places
    is_inside = ~np.isin(rows, outside, kind="table")
    return np.r_[outside, rows[is_inside]], np.r_[np.full(len(outside), before), places[is_inside]]


def _with_groups(groups: Groups, rows: Ints, places: Ints, start: int) -> tuple[Ints, Ints]:
    """The rows that were never open stay first. Each other brings its group along."""
    never, codes = places < start, groups.codes[rows]
    members = np.setdiff1d(np.flatnonzero(groups.around(rows[~never])), rows[never], assume_unique=True)
    left_at = looked_up(groups.codes[members], codes[~never], places[~never], NEVER)
    order = np.argsort(left_at, kind="stable")
    return np.r_[rows[never], members[order]], np.r_[places[never], left_at[order]]


def _with_duplicates(pool: Pool, rows: Ints, places: Ints) -> tuple[Ints, Ints]:
    """Each row once, and its exact duplicates after it, at its first place; in the order of the places."""
    twins, first = np.unique(pool.twins[rows], return_index=True)
    rows, places = rows[first], places[first]
    if len(twinned := pool.twinned_rows) and len(rows):
        copies = twinned[np.isin(pool.twins[twinned], twins, kind="table")]
        copies = copies[~np.isin(copies, rows)]
        rows, places = np.r_[rows, copies], np.r_[places, places[twins.searchsorted(pool.twins[copies])]]
    order = np.argsort(places, kind="stable")
    return rows[order], places[order]
