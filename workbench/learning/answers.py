"""How each item was first answered. Unlike the labels, this cannot be tidied up afterwards."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Self

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints


class Reply(IntEnum):
    BLIND = 0  # a class, given without seeing the model's guess
    GUESS_VISIBLE = 1  # or perhaps visible
    SKIPPED = 2
    UNUSABLE = 3
    BROAD = 4  # a parent, which does not tell whether the guess of a class under it is right


@dataclass(frozen=True, eq=False)
class FirstAnswers:
    """One for each item that was asked about or set aside, oldest first."""

    rows: Ints
    replies: Ints
    classes: Ints  # -1 unless the reply is blind
    checks: Bools  # drawn uniformly from the items that were open then
    labels_before: Ints  # how many of today's labels are older
    set_aside: Bools  # whether the item is skipped or unusable today
    chances: Floats  # with which a goal drew the item; 0 if none did
    had_label: Bools  # when a goal drew it, as an imported or confirmed item has

    @classmethod
    def blind(cls, rows: Ints, classes: Ints, checks: Bools) -> Self:
        count = len(rows)
        replies, never = np.full(count, Reply.BLIND), np.zeros(count, bool)
        return cls(rows, replies, classes, checks, np.arange(count), never, np.zeros(count), never)

    def __getitem__(self, which: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def followed_by(self, later: Self, label_count: int) -> Self:
        """`label_count` labels precede all of `later`."""
        later = replace(later, labels_before=later.labels_before + label_count)
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name), getattr(later, name)]) for name in names))

    @property
    def are_blind(self) -> Bools:
        return self.classes >= 0
