"""Which guesses and labels the person has been shown since the project was opened."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from workbench.analysis.labels import prediction_visible
from workbench.core.arrays import Ints
from workbench.core.reasons import Reason
from workbench.goals.pending import MEMORY
from workbench.project.state import ProjectState
from workbench.session.queries import OpenQuery
from workbench.storage.records import Kind


class Sightings:
    """Items go by their fingerprints, so that what was seen outlasts a re-sorting of the data.

    An audit rests on a sighting being forgotten in time, as a blind repeat does. Otherwise nothing that was
    on a page, or scrolled past in Review, could ever be audited.
    """

    def __init__(self, state: ProjectState, earlier: Callable[[], "Sightings | None"]) -> None:
        """`earlier` gives those of the question that this one follows, if there is one."""
        self._earlier = earlier
        self._state, self._events_at_opening = state, len(state.log.events)
        self._guesses: set[int] = set()
        self._since_repeat: set[int] = set()  # seen since the item's repeat was asked
        # How many rounds and queries there were when its guess or label was last seen.
        self._latest: dict[int, tuple[int, int]] = {}
        self.examples: dict[int, int] = {}  # how many queries, when it was last shown as its class's example
        self.follow_answers = False  # the guess is shown after each answer, which the log does not record

    def add(self, rows: Iterable[int]) -> None:
        """The model's guesses for these rows were shown."""
        self._guesses.update(marks := self._marks(rows))
        self._since_repeat.update(marks)
        self._remember(marks)

    def add_labels(self, rows: Iterable[int]) -> None:
        """Their labels were shown, which sways an audit of them as a guess would."""
        labeled = [row for row in rows if self._state.state_at(row).deciding]
        self._remember(self._marks(labeled))
        if earlier := self._earlier():  # a follow-up's answer gives the earlier one away
            earlier.add_labels(labeled)

    def add_examples(self, rows: Sequence[int]) -> None:
        self.examples |= dict.fromkeys(marks := self._marks(rows), len(self._state.log.queries))
        self._since_repeat.update(marks)
        if earlier := self._earlier():
            earlier.add_examples(rows)

    def repeat_asked(self, row: int) -> None:
        self._since_repeat.difference_update(self._marks([row]))

    def forgotten(self, rows: Ints) -> Ints:
        """Those of `rows` that can be asked about blind now."""
        recent = [mark for mark in (*self._latest, *self.examples) if self._is_in_mind(mark)]
        return (
            rows[~np.isin(self._state.pool.fingerprints[rows], np.array(recent, np.uint64))]
            if recent
            else rows
        )

    def for_query(self, query: OpenQuery) -> bool | None:
        """Whether an answer to it has the guess in sight. None if that is unknown."""
        (mark,) = self._marks([query.row])
        if query.is_repeat:  # it rests on the first asking being forgotten, guess and all
            return mark in self._since_repeat
        groups = self._state.groups  # the guess for one of a burst is as good as that for all
        marks = self._marks(groups.members(query.row)) if groups else [mark]
        if query.hides_label or query.reason is Reason.LIKELY:
            return any(map(self._is_in_mind, marks))
        return not self._guesses.isdisjoint(marks) or self.for_rows([query.row])

    def for_rows(self, rows: Sequence[int]) -> bool | None:
        """One answer to many items is swayed by the guess for any of them."""
        state, log = self._state, self._state.log
        if not self._guesses.isdisjoint(self._marks(rows)):
            return True
        if not self.follow_answers:
            return False
        earlier = {
            place: event
            for row in rows
            for place in log.places(state.number_at(row) or -1)
            if (event := log.events[place]).kind is Kind.LABEL
            and event.annotator == state.annotator
            and event.reason != Reason.IMPORTED
        }
        if prediction_visible(earlier.values()):
            return True
        return (
            None
            if any(place < self._events_at_opening or event.merge for place, event in earlier.items())
            else False
        )

    def _remember(self, marks: list[int]) -> None:
        now = len(self._state.rounds), len(self._state.log.queries)
        if self._latest and not self._is_in_mind(next(iter(self._latest))):
            self._latest = {mark: when for mark, when in self._latest.items() if self._is_in_mind(mark)}
        self._latest.update(dict.fromkeys(marks, now))

    def _is_in_mind(self, mark: int) -> bool:
        """An example is studied, so a new round does not make it forgotten."""
        rounds, queries = self._latest.get(mark, (-1, 0))
        seen_at = max(
            queries if rounds == len(self._state.rounds) else -MEMORY, self.examples.get(mark, -MEMORY)
        )
        return len(self._state.log.queries) - seen_at < MEMORY

    def _marks(self, rows: Iterable[int]) -> list[int]:
        pool = self._state.linked_pool
        return [] if pool is None else pool.fingerprints[list(map(self._state.works.standing, rows))].tolist()
