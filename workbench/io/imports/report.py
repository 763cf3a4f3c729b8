"""What became of an import, in numbers and in words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from workbench.core.errors import listing
from workbench.core.wording import counted
from workbench.io.imports.answer_parsing import Answers, NoVote
from workbench.items.matching.files import Placing

_MOST_FAULTS = 4


@dataclass(frozen=True)
class ImportReport:
    imported: int
    unchanged: int = 0
    fields: tuple[str, ...] = ()  # what was taken from each table
    named_after_files: tuple[str, ...] = ()  # people
    unknown_items: tuple[str, ...] = ()
    without_probability: int = 0  # labels that got the file's mean, as theirs was blank
    doubted_items: tuple[str, ...] = ()  # left out, since it is not clear which item they are about
    doubt: str = ""  # why
    found_by_content: int = 0  # placed by their cells or by the log, where the id led elsewhere or nowhere
    unchecked: int = 0  # placed by a running number alone
    rejected: int = 0
    ignored: int = 0
    by_model: int = 0
    odd_rows: tuple[tuple[str, str], ...] = ()  # left out: where each is, and what is wrong with it
    in_two_classes: tuple[str, ...] = ()  # left out: items that one person, or their folders, put in several
    replaced: int = 0  # of the imported, those that took the place of the same person's earlier label
    kept: int = 0  # earlier labels that stayed, though the import says otherwise
    rulings: int = 0  # of the imported
    under_rulings: int = 0  # items that took an imported answer, but whose label is still their ruling
    overruled: tuple[str, ...] = ()  # left out: the file has a ruling, and the project has decided otherwise
    without_tags: int = 0  # left out: rows that name no tag, and may or may not mean "none of these"
    partial: int = 0  # of the imported, answers that say nothing about some tags
    not_applicable: tuple[str, ...] = ()  # left out: items to which a follow-up does not apply
    by_question: tuple[tuple[str, int], ...] = ()  # the imported, if the project has several
    unknown_questions: tuple[str, ...] = ()  # of an export, passed over

    def __add__(self, other: "ImportReport") -> "ImportReport":
        pairs = zip(astuple(self), astuple(other), strict=True)
        sums: list[Any] = [
            ours or theirs if isinstance(ours, str) else ours + theirs for ours, theirs in pairs
        ]
        return ImportReport(*sums)

    @property
    def can_undo(self) -> bool:
        """Otherwise an undo would take back the action before the import."""
        return self.imported > 0

    @property
    def left_out(self) -> str:
        """Sentences, each with a space before it."""
        faults: dict[str, list[str]] = defaultdict(list)
        for place, fault in self.odd_rows:
            faults[fault if fault in faults or len(faults) < _MOST_FAULTS else "of other faults"].append(
                place
            )
        counts = {
            NoVote.REJECTED: self.rejected,
            NoVote.IGNORED: self.ignored,
            NoVote.BY_MODEL: self.by_model,
            NoVote.NO_TAGS: self.without_tags,
        }
        lists = {
            **faults,
            self.doubt: _quoted(self.doubted_items),
            "this project has no such item": _quoted(self.unknown_items),
            "this project has ruled otherwise": _quoted(self.overruled),
            "the follow-up does not apply to that item": _quoted(self.not_applicable),
        }
        parts = [f"{counted(count, 'row')} because {why}" for why, count in counts.items() if count]
        parts += [
            f"{counted(len(v), 'row')} ({listing(v, 5)}) because {why}" for why, v in lists.items() if v
        ]
        if twice := _quoted(self.in_two_classes):
            parts.append(f"{counted(len(twice), 'item')} ({listing(twice, 5)}) with two different classes")
        if self.unknown_questions:
            parts.append(f"the questions that this project lacks ({listing(self.unknown_questions)})")
        return "".join(f" Left out {part}." for part in parts)

    def __str__(self) -> str:
        counts = {
            "Rulings among them": self.rulings,
            "Items whose ruling stays their label": self.under_rulings,
            "Earlier labels that they replaced": self.replaced,
            "Earlier labels that were kept instead": self.kept,
            "Already there": self.unchanged,
            "Matched by their content, not by an id": self.found_by_content,
            "Matched by number alone, which nothing in the file could check": self.unchecked,
            "Without a probability, and given the mean of the others": self.without_probability,
            "Answers that say nothing about some tags": self.partial,
        }
        numbers = "".join(f" {title}: {count:,}." for title, count in counts.items() if count)
        taken = "".join(f" {words}" for words in dict.fromkeys(self.fields) if words)
        if self.named_after_files:
            taken += f" People are named after their files: {listing(self.named_after_files)}."
        each = "; ".join(f"{name}: {count:,}" for name, count in self.by_question)
        return (
            f"Labels imported: {self.imported:,}{f' ({each})' * bool(each)}.{numbers}{self.left_out}{taken}"
        )


def fields_in_words(answers: Answers, placing: Placing | None = None) -> str:
    fields, tool = answers.fields, answers.file.preset.name
    item = [fields.item] if fields.item or placing is None else placing.compared
    counting = f" (the first row is {placing.first_id})" if placing and placing.first_id is not None else ""
    shares = [] if fields.probability or not fields.label else [*fields.shares.values()]
    taken = {
        f"the item{counting}": item,
        f"the {answers.noun}": [fields.label, *fields.more_labels]
        if fields.label
        else [*fields.votes.values(), *fields.shares.values()],
        f"the probability of {answers.probability_of}".removesuffix(" of "): shares or [fields.probability],
        "the person": [fields.person],
        "whether a model gave it": [fields.origin],
        "whether it was accepted": [fields.status],
    }
    parts = [f"{what} from {_names(names)}" for what, names in taken.items() if any(names)]
    passed = f" Passed over as a model's: {_names(fields.guesses)}." if fields.guesses else ""
    took = f"Read it as an export of {tool}, and took" if tool else "Took"
    return f"{took} {'; '.join(parts)}.{passed}{answers.file.remark}"


def _names(columns: Sequence[str]) -> str:
    return listing([f'"{name}"' for name in columns], 3)


def _quoted(items: Sequence[str]) -> list[str]:
    return [item if re.fullmatch(r"line \d+", item) else f'id "{item}"' for item in items]
