"""Answers of tags in a table: several in a cell, a column for each, or a row for each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from workbench.core.arrays import Bools, Floats
from workbench.data.tables.names import shorten
from workbench.io.imports.answer_parsing import Answers, NoVote, OddRow
from workbench.io.imports.cells import Faults, chances_in, find_class, says_no_tags, tags_in
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.classes import name_key
from workbench.log.events import label_event
from workbench.log.tags import TagList, sureness
from workbench.storage.records import Event, Kind

Tags = frozenset[int]
_UNKNOWN = -1.0  # in place of NaN, which equals nothing and so cannot be a key


class TagAnswers(Answers):
    """What a file does not say of a tag stays unknown, as if the tag had not been on offer."""

    _classes: TagList

    def _read(self) -> None:
        table, fields = self.file.table, self.fields
        self._shares = self._tag_chances()
        self._tags = self._named_tags() if fields.label else self._likely_tags()
        faults = Faults()
        self._stated = np.full(table.row_count, np.nan)
        if fields.probability:
            self._stated = chances_in(table, fields.probability, faults)
        self._faults |= {index: fault for index, fault in faults.items() if self._tags[index] is not None}
        self._said = np.array([index for tags in self._tags for index in tags or ()], int)
        counts = [tags is not None and at not in self._no_votes for at, tags in enumerate(self._tags)]
        stated = self._stated[np.array(counts, bool) & (self._stated >= GIVEN_FROM)]
        self.usual_probability = round(float(stated.mean()), 2) if len(stated) else None

    def __iter__(self) -> Iterator[tuple[int, Event | NoVote | OddRow]]:
        authors, statuses, event_of = self._authors(), self.exported("status"), cache(self._answer)
        persons, stated = self._cells(self.fields.person), np.nan_to_num(self._stated, nan=_UNKNOWN).tolist()
        # Where a file names people, a row with neither a person nor a tag is an item that nobody has seen.
        names_people, seen = any(persons), set()
        answers = self._rows_of_each_answer(persons)
        denies = answers is not None and any(0 <= each < GIVEN_FROM for each in stated)
        for index, tags in enumerate(self._tags):
            rows = answers.get(index, ()) if answers else [index]
            fault = next((self._faults[row] for row in rows if row in self._faults), None)
            no_vote = self._no_votes.get(index)
            place = (self.file.records[index], persons[index], tags, fault)
            if not rows or statuses[index] == "duplicate" or no_vote is NoVote.OTHER_QUESTION:
                continue
            if tags is None and not fault and len(rows) == 1:
                if index in self._unlabeled or (names_people and not persons[index]):
                    continue
                no_vote = no_vote or (None if self._source.empty_means_none else NoVote.NO_TAGS)
            # A record's tags are repeated for each entry of any list beside them.
            if (place, no_vote) in seen:
                continue
            seen.add((place, no_vote))
            if not (answers or fault or len(self._shares)) and 0 <= stated[index] < GIVEN_FROM:
                fault = f"{self.fields.probability} makes the answer less likely than not"
            if no_vote or fault:
                yield index, no_vote or OddRow(fault or "")
                continue
            named = tuple((tag, stated[row]) for row in rows for tag in self._tags[row] or ())
            shares = tuple(self._shares[index].tolist()) if len(self._shares) else ()
            yield index, event_of(named, stated[index], shares, denies and bool(named), *authors[index])

    def _tag_chances(self) -> Floats:
        """(rows, tags), or no rows without such columns."""
        table, columns, classes = self.file.table, self.fields.shares, self._classes
        chances = np.full((table.row_count if columns else 0, len(classes)), np.nan)
        has_column = np.zeros(len(classes), bool)
        for name, column in columns.items():
            chances[:, classes.index(name)] = chances_in(table, column, self._faults)
            has_column[classes.index(name)] = True
        self._has_chances: Bools = ~np.isnan(chances).all(axis=1)
        if columns and self.fields.no_tags:
            self._has_chances |= chances_in(table, self.fields.no_tags, self._faults) >= GIVEN_FROM
        # Beside written noes a blank is a gap. Where people only tick, it is their no.
        blank, noes = np.isnan(chances) & has_column, np.sum(chances < GIVEN_FROM)
        are_gaps = noes > (0 if self.fields.label else blank[self._has_chances].sum())
        if self.fields.prefix is None and not are_gaps:
            chances[blank] = 0
        if self.fields.label and self.fields.prefix is None:
            chances[:, ~has_column] = 0
        chances[np.ix_(~self._has_chances, has_column | bool(self.fields.label))] = 0
        return np.nan_to_num(chances, nan=_UNKNOWN)

    def _likely_tags(self) -> list[Tags | None]:
        self._unlabeled: set[int] = set()
        rows = zip(self._shares >= GIVEN_FROM, self._has_chances, strict=True)
        return [frozenset(np.flatnonzero(row).tolist()) if is_filled else None for row, is_filled in rows]

    def _named_tags(self) -> list[Tags | None]:
        classes, preset, table = self._classes, self.file.preset, self.file.table
        marks = set(map(name_key, self._source.unlabeled))
        rows = list(zip(self._label_cells(), *map(table.cells, self.fields.more_labels), strict=True))
        spelling, found, faults = table.column(self.fields.label).spelling, {}, {}

        def is_empty(cell: str) -> bool:
            is_missing = spelling.is_missing(cell) and not says_no_tags(cell)
            return (is_missing or cell in preset.unanswered) and find_class(cell, classes) is None

        for cells in dict.fromkeys(rows):
            filled = [cell for cell in cells if not is_empty(cell) and name_key(cell) not in marks]
            names = [name for cell in filled for name in tags_in(cell, classes)]
            indices = [find_class(name, classes) for name in names]
            found[cells] = frozenset(each for each in indices if each is not None) if filled else None
            if None in indices:
                faults[cells] = names[indices.index(None)]
        for index, cells in enumerate(rows):
            if cells in faults:
                self._faults[index] = f"{shorten(faults[cells])} is not a tag of this question"
                self._unknown[faults[cells]] += index not in self._no_votes
        # Our own exports say "none of these" in words, so there an empty cell is never that.
        is_ours = self.fields.prefix is not None and not preset.name
        self._unlabeled = {
            index
            for index, cells in enumerate(rows)
            if found[cells] is None and (is_ours or name_key(cells[0]) in marks)
        }
        tags = [found[cells] for cells in rows]
        for index in np.flatnonzero(self._has_chances).tolist():
            likely = np.flatnonzero(self._shares[index] >= GIVEN_FROM).tolist()
            if likely != sorted(tags[index] or ()) and rows[index][0] == classes.title_of(likely):
                tags[index] = frozenset(likely)  # a tag's name reads like several others, or like none
        return tags

    def _rows_of_each_answer(self, persons: list[str]) -> Mapping[int, list[int]] | None:
        """By its first row, if the file has a row for each tag. Else None."""
        table, fields = self.file.table, self.fields
        own = [at for at in range(table.row_count) if self._no_votes.get(at) is not NoVote.OTHER_QUESTION]
        if fields.prefix is not None or fields.shares or any(len(self._tags[at] or ()) > 1 for at in own):
            return None
        items: list[Hashable] = list(self.file.records)
        about = [column.name for column in table.columns if column.name not in fields.columns]
        if self._source.path is not None and (fields.item or about):
            items = list(zip(*map(table.cells, [fields.item] if fields.item else about), strict=True))
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index in own:
            groups[items[index], persons[index], self._no_votes.get(index)].append(index)
        return {rows[0]: rows for rows in groups.values()} if len(groups) < len(own) else None

    def _answer(
        self,
        named: tuple[tuple[int, float], ...],
        stated: float,
        shares: tuple[float, ...],
        knows_only_named: bool,
        annotator: str,
        kind: Kind,
    ) -> Event:
        """`named` has each tag with the probability in its row. Those that are negative are blanks."""
        classes, usual = self._classes, self.usual_probability or 1.0
        chances = {tag: usual if chance < 0 else chance for tag, chance in named}
        probability = stated if stated >= GIVEN_FROM else usual
        is_standing = stated < 0 and self.usual_probability is not None
        known = set(chances if knows_only_named else range(len(classes)))
        if shares:
            given = {tag: share for tag, share in enumerate(shares) if share >= 0}
            known, closest = {*given, *chances}, sureness(np.array([*given.values()]))
            is_edited = self.fields.prefix is not None and stated >= 0 and abs(stated - closest) > 1e-6
            if {tag for tag, share in given.items() if share >= GIVEN_FROM} == {*chances} and not is_edited:
                chances, probability, is_standing = given, closest, False
            else:  # the cell has been changed, and the probabilities beside it have not
                chances = dict.fromkeys(chances, probability)
        tags = {classes.names[tag]: chance for tag, chance in chances.items() if chance}
        return replace(
            label_event(classes, tags, probability),
            offered=frozenset(number for number, index in classes.index_of.items() if index in known),
            annotator=annotator,
            kind=kind,
            is_standing=is_standing,
        )
