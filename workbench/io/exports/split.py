"""Keeping blind random answers back, as a test for whatever is trained on an export."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Bools, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.goals.registry import GOALS
from workbench.log.evidence import Basis
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel, Trainer
from workbench.sampling.draws import all_draws
from workbench.sampling.rounds import Round

SPLITS = ("train", "test")
_FEWEST = 5
_MOST_SHARE = 1 / 3  # of the labels


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    test_rows: Ints
    kept_out: Bools  # for each row of the pool: it is a test row, a duplicate of one, or in a group with one
    has_groups: bool

    @classmethod
    def of(cls, state: ProjectState) -> Self:
        """The earliest draws come first, since the pool that they were made from was the most whole."""
        labels = state.tally().labels if state.leader is None else state.labels(in_any_batch=True)
        places = dict[int, int]()
        for draws in all_draws(state):
            if draws.round is None or _is_even(draws.round):
                places.update(zip(draws.drawn_rows.tolist(), draws.places[draws.drawn].tolist(), strict=True))
        rows = np.array(sorted(places, key=places.__getitem__), np.int64)
        rows = rows[
            np.isin(
                rows,
                labels.rows[(labels.bases == Basis.BLIND) & (labels.classes >= 0) & ~labels.are_duplicates],
            )
        ]
        rows = rows[: int(_MOST_SHARE * len(state.training_set()))]
        if len(rows) < _FEWEST:
            raise WorkbenchError(
                f"A test split needs {_FEWEST} blind answers about items that were drawn at random, and "
                "twice as many other labels. Answer some more; the strategy Random is the quickest way."
            )
        kept_out = ~state.apart_from(rows)
        kept_out[state.works.copies] = kept_out[state.works.originals]
        return cls(rows, kept_out, state.groups is not None)

    def names(self, rows: Ints, has_class: Bools) -> pa.Array:
        is_test = np.isin(rows, self.test_rows)
        in_neither = ~is_test & (~has_class | (rows < 0) | self.kept_out[rows])
        return pa.array(SPLITS).take(pa.array(is_test.astype(np.int8), mask=in_neither))

    def blind(self, model: PoolModel, progress: Progress) -> PoolModel:
        """The model as it would be without the answers that are kept out."""
        labels = model.request.training_set
        request = replace(model.request, training_set=labels[~self.kept_out[labels.rows]])
        return Trainer(model.features).fit(request, progress)

    def in_words(self, has_predictions: bool) -> str:
        said = [
            f"The test split holds {len(self.test_rows):,} blind answers. Each item was drawn with equal "
            "chances from those that had no answer yet, so the hard items that were asked about on purpose "
            "are rarer in it than in the pool."
        ]
        if copies := int(self.kept_out.sum()) - len(self.test_rows):
            others = "The other items of their groups" if self.has_groups else "Their exact duplicates"
            said.append(f"{others} are in neither split: {copies:,}.")
        if has_predictions:
            said.append(
                "The model's rows come from a model that was fitted again without those answers. A goal's "
                "statement and the accuracy are about the export without a test split, not this one."
            )
        said.append("Near duplicates are not looked for, and the test answers did steer later questions.")
        return " ".join(said)


def _is_even(round_: Round) -> bool:
    """Whether it gave all open items the same chance."""
    goal, weights = GOALS.get(round_.record.goal), round_.weights
    return goal is not None and not goal.audits_leftovers and len(np.unique(weights[weights > 0])) == 1
