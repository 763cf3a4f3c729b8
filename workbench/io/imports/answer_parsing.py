"""From the rows of a table of labels to entries of the log, or to the reasons why they give none."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.spreadsheet_text import unguarded
from workbench.data.tables.names import shorten
from workbench.io.imports.cells import (
    UNLABELED_MARKS,
    Faults,
    find_class,
    names_in,
    plain_number,
    probabilities_in,
    ticks_in,
    votes_in,
)
from workbench.io.imports.mapping import ITS_LABEL, FieldMap, LabelSource, named
from workbench.io.imports.presets import fits, fitting, says
from workbench.io.imports.reading import LabelTable
from workbench.log.classes import name_key
from workbench.log.events import label_event
from workbench.project.state import ProjectState
from workbench.storage.records import Event, Kind

_NO_LABEL = -1


class NoVote(StrEnum):
    """Why a row that is in good order is no person's label."""

    REJECTED = "the work was rejected"
    IGNORED = "the work was skipped or not finished"
    BY_MODEL = "a model gave the class"
    NO_TAGS = "no tag is given, which was not said to mean “none of these” (--empty-means-none)"
    OTHER_QUESTION = "it is about another question"


@dataclass(frozen=True)
class OddRow:
    fault: str


class Answers:
    """Iterating gives the index and the outcome of each row that says anything."""

    def __init__(self, file: LabelTable, fields: FieldMap, source: LabelSource, state: ProjectState) -> None:
        self.file, self.fields, self._source, self._classes = file, fields, source, state.classes
        table = file.table
        is_named = (
            source.path and not source.annotator and re.fullmatch(file.preset.file_is_person, table.path.stem)
        )
        self.file_person = table.path.stem if is_named and not fields.person else ""
        self._faults: Faults = {}
        self._unknown: Counter[str] = Counter()
        self._no_votes = self._find_no_votes()
        asked = self.file.table.cells(fields.question) if fields.question else []
        others = {cell for cell in set(asked) if name_key(unguarded(cell)) != name_key(state.question.name)}
        self._no_votes |= {at: NoVote.OTHER_QUESTION for at, cell in enumerate(asked) if cell in others}
        self.noun = "tags" if state.classes.takes_several else "class"
        self.noun += f" of “{state.question.name}”" * (len(state.questions) > 1)
        self.probability_of = ""  # the class that the probability column is about, if not each row's own
        self._read()

    def _read(self) -> None:
        table, fields, classes = self.file.table, self.fields, self._classes
        self._shares = np.full((table.row_count if fields.shares else 0, len(classes)), np.nan)
        for name, column in fields.shares.items():
            ticks = None if fields.label or len(fields.shares) < len(classes) else ticks_in(table, column)
            shares = probabilities_in(table, column, self._faults) if ticks is None else ticks
            self._shares[:, classes.leaf(name)] = shares
        self._said = self._named_classes() if fields.label else self._likeliest_classes()
        self._said[list(self._faults)] = _NO_LABEL
        self._stated = self._probabilities()
        is_label = self._said != _NO_LABEL
        is_label[list(self._no_votes)] = False
        stated = self._stated[is_label & ~np.isnan(self._stated)]
        # A blank says nothing, so it gets what is usual in the file.
        self.usual_probability = round(float(stated.mean()), 2) if len(stated) else None

    def __iter__(self) -> Iterator[tuple[int, Event | NoVote | OddRow]]:
        persons, authors = self._cells(self.fields.person), self._authors()
        # An export repeats a label on its item's exact duplicates, but nobody answered those.
        statuses, seen = self.exported("status"), set()
        stated, event_of = np.nan_to_num(self._stated, nan=-1).tolist(), cache(self._event)
        for index, said in enumerate(self._said.tolist()):
            fault, no_vote = self._faults.get(index), self._no_votes.get(index)
            # A record's class is repeated for each entry of any list beside it.
            place = (self.file.records[index], persons[index], said, fault, no_vote)
            if (said == _NO_LABEL and not fault) or statuses[index] == "duplicate" or place in seen:
                continue
            if no_vote is NoVote.OTHER_QUESTION:
                continue
            seen.add(place)
            if no_vote or fault:
                yield index, no_vote or OddRow(fault or "")
                continue
            shares = tuple(self._shares[index].tolist()) if len(self._shares) else ()
            yield index, event_of(said, stated[index], shares, *authors[index])

    def exported(self, name: str) -> list[str]:
        """The cells of one of the columns that our own export adds, or blanks."""
        prefix = self.fields.prefix or ""
        is_ours = self.fields.prefix is not None or name == "time"  # people delete columns from an export
        return self._cells((is_ours and named(self.file.table, [prefix + name])) or "")

    def check_spelling(self) -> None:
        """With 1 and 2 for the classes 0 and 1, even the rows that fit would be wrong."""
        absent = [name for index, name in enumerate(self._classes.names) if index not in self._said]
        for name, count in self._unknown.most_common(1):
            if absent and count > max((self._said != _NO_LABEL).sum() / 10, 1):
                raise WorkbenchError(
                    f"{self.file.table.path.name} often has the class {shorten(name)}, which this project "
                    f"lacks, and never {listing(absent)}. If it names the classes differently, correct it. "
                    f"Otherwise add that class, or {_as_no_label(name)}. Nothing was imported."
                )

    def _cells(self, column: str) -> list[str]:
        return self.file.table.cells(column) if column else [""] * self.file.table.row_count

    def _authors(self) -> list[tuple[str, Kind]]:
        """Whose each row is, and whether it is their answer or their ruling."""
        pairs = list(zip(self.exported("ruled_by"), self._cells(self.fields.person), strict=True))
        usual = self._source.annotator or self.file_person
        authors = {
            (ruler, person): (unguarded(ruler or person) or usual, Kind.RULING if ruler else Kind.LABEL)
            for ruler, person in set(pairs)
        }
        return [authors[pair] for pair in pairs]

    def _label_cells(self) -> list[str]:
        """Label Studio's JSON-MIN nests an answer that has several choices."""
        table, label = self.file.table, self.fields.label
        cells = table.cells(label)
        for column in table.columns:
            if column.name == f"{label}.choices" or fits(self.file.preset.fallback, column.name):
                cells = [cell or other for cell, other in zip(cells, table.cells(column.name), strict=True)]
        return cells

    def _find_no_votes(self) -> dict[int, NoVote]:
        fields, preset, table = self.fields, self.file.preset, self.file.table
        by_name = fields.prefix is None and self._source.origin_column is None
        signs = [
            (fields.status, preset.ignored, NoVote.IGNORED),
            (fields.status, preset.rejected, NoVote.REJECTED),
            (fields.person if by_name else "", preset.model, NoVote.BY_MODEL),
            (fields.origin, preset.model, NoVote.BY_MODEL),
        ]
        # Such a column may be called anything. No means rejected, unless its name makes yes mean that.
        names = {fields.status: ["status"], fields.origin: ["source"]}
        if (chosen := self._source.status_column) and not any(
            says(f"{preset.rejected}|{preset.ignored}", chosen, ["yes"])
        ):
            names[fields.status].append("accepted")
        return {
            index: why
            for column, pattern, why in signs
            for name in ([column, *names.get(column, ())] if column else ())
            for index in np.flatnonzero(says(pattern, name, table.cells(column))).tolist()
        }

    def _named_classes(self) -> Ints:
        table, preset, classes, label = self.file.table, self.file.preset, self._classes, self.fields.label
        marks = [mark for mark in preset.unlabeled if find_class(mark, classes) is None]
        unlabeled = {name_key(plain_number(mark)) for mark in (*marks, *self._source.unlabeled)}
        synonyms = {
            words[0]: word
            for words in preset.synonyms
            for word in words[::-1]
            if classes.find(word) is not None
        }
        cells, spelling = self._label_cells(), table.column(label).spelling
        found, faults = dict.fromkeys(cells, _NO_LABEL), {}
        is_inside = preset.within and fitting(preset.answers, [label])
        for cell in found:
            names = (
                [*dict.fromkeys(re.findall(preset.within, cell))] if is_inside else names_in(cell, classes)
            )
            if len(names) > 1:
                faults[cell] = f"there are several classes ({listing(names)}), and an item takes one"
            elif not names or name_key(plain_number(names[0])) in unlabeled:
                continue
            elif (index := find_class(synonyms.get(names[0], names[0]), classes)) is not None:
                found[cell] = index
            elif not spelling.is_missing(names[0]):
                hint = f"; you can {_as_no_label(cell)}" if cell in UNLABELED_MARKS else ""
                faults[cell], self._unknown[cell] = (
                    f"{shorten(names[0])} is not a class of this project{hint}",
                    0,
                )
        self._faults = {i: fault for i, fault in self._faults.items() if found[cells[i]] != _NO_LABEL}
        self._faults |= {index: faults[cell] for index, cell in enumerate(cells) if cell in faults}
        self._unknown.update(c for i, c in enumerate(cells) if c in self._unknown and i not in self._no_votes)
        return np.array([found[cell] for cell in cells])

    def _likeliest_classes(self) -> Ints:
        table, classes = self.file.table, self._classes
        if self.fields.votes:
            counts = np.zeros((table.row_count, len(classes)))
            for name, column in self.fields.votes.items():
                counts[:, classes.leaf(name)] += votes_in(table, column, self._faults)
            self._shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        else:
            blank, rest = np.isnan(self._shares), 1 - np.nansum(self._shares, axis=1, keepdims=True)
            is_rest = (blank.sum(axis=1, keepdims=True) == 1) * np.maximum(rest, 0)
            self._shares = np.where(blank, is_rest, self._shares)
            second, first = np.sort(self._shares)[:, -2:].T
            for index in np.flatnonzero((first == second) & (first > 0)).tolist():
                self._faults.setdefault(index, "no class is likelier than the others")
        return np.where(self._shares.any(axis=1), self._shares.argmax(axis=1), _NO_LABEL)

    def _probabilities(self) -> Floats:
        """Of each row's own class, and NaN where none is stated."""
        table, column, said, classes = self.file.table, self.fields.probability, self._said, self._classes
        values, faults = np.full(len(said), np.nan), Faults()
        if column:
            values = probabilities_in(table, column, faults)
            self._faults |= {index: fault for index, fault in faults.items() if said[index] != _NO_LABEL}
        about = self._source.probability_of or next(
            (n for n, c in self.fields.shares.items() if c == column), None
        )
        if column and not about and not self.fields.shares:
            about = self._whose_probability(values)
        if column and about and (about != ITS_LABEL or classes.find(about) is not None):
            self.probability_of = classes.record(about).name
            self._shares = np.full((len(said), len(classes)), np.nan)
            self._shares[:, classes.leaf(about)], values = values, np.full(len(said), np.nan)
        if len(self._shares):
            own = self._shares[np.arange(len(said)), said.clip(max=len(classes) - 1)]
            for parent in np.unique(said[said >= len(classes)]):
                own[said == parent] = classes.summed(self._shares[said == parent], parent).round(9)
            rest = np.where(np.isnan(self._shares).all(axis=1), np.nan, 1 - np.nansum(self._shares, axis=1))
            values = np.where(np.isnan(values), np.where(np.isnan(own), rest.round(12).clip(0), own), values)
        if (
            column
            and not self._source.probability_of
            and not self.fields.shares
            and self.fields.prefix is None
        ):
            for index in np.flatnonzero((values < 0.99 / len(classes)) & (said != _NO_LABEL)).tolist():
                self._faults[index] = f"{column} makes another class likelier than the one given"
        return values

    def _whose_probability(self, values: Floats) -> str | None:
        """Nobody gives a class that they think unlikely, so a column that says so is about another class."""
        names, least = self._classes.names, 1 / len(self._classes)
        is_stated = ~np.isnan(values)
        is_stated[[at for at, why in self._no_votes.items() if why is NoVote.OTHER_QUESTION]] = False
        groups = [values[(self._said == index) & is_stated] for index in range(len(names))]
        low = [float((group < 0.99 * least).mean()) if len(group) else 0.0 for group in groups]
        # One such row among others is a slip.
        is_often = (s == 1 or s > max(0.25, 1 / max(len(g), 1)) for s, g in zip(low, groups, strict=True))
        if self.fields.prefix is not None or not any(is_often):
            return None
        lowest = int(np.argmax(low))
        if (
            len(names) == 2
            and all(map(len, groups))
            and (groups[lowest] <= 0.5).mean() >= 0.9
            and min(low) <= 0.1
        ):
            return names[1 - lowest]
        raise WorkbenchError(
            f"In {self.file.table.path.name}, {self.fields.probability} is often too low to be the "
            "probability of the row's own class. Say which class it is about (--probability-of CLASS), "
            f"or that it is about each row's own (--probability-of {ITS_LABEL}). Nothing was imported."
        )

    def _event(
        self, said: int, stated: float, shares: tuple[float, ...], annotator: str, kind: Kind
    ) -> Event:
        """`stated` is negative for a blank. Shares that say no more than an even spread are not stored."""
        names, probability = self._classes.names, stated if stated >= 0 else self.usual_probability or 1.0
        own = set(self._classes.leaves(said).tolist())
        others = {
            names[place]: share for place, share in enumerate(shares) if place not in own and share >= 0
        }
        even = len(others) == len(names) - len(own) and len(set(others.values())) == 1
        event = label_event(
            self._classes,
            self._classes.title(said),
            probability,
            {} if even else _within(others, 1 - probability),
        )
        is_standing = stated < 0 and self.usual_probability is not None
        return replace(event, annotator=annotator, kind=kind, is_standing=is_standing)


def _as_no_label(mark: str) -> str:
    return f"give it under No label (--unlabeled={plain_number(mark)})"


def _within(shares: Mapping[str, float], room: float) -> Mapping[str, float]:
    """Rounded or edited shares may add up to more than is left."""
    total = sum(shares.values())
    return shares if total <= room + 1e-9 else {name: share * room / total for name, share in shares.items()}
