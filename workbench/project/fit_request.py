"""What a fit is asked for, and which labels it is spared."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.settings import Settings
from workbench.items.groups import Groups
from workbench.learning.outcomes import ONE_CLASS, Outcomes
from workbench.learning.suggestions import Suggestions
from workbench.learning.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class FitRequest:
    """All that a fit needs besides the features. Safe to hand to another thread."""

    training_set: TrainingSet  # rows are rows of the pool
    settings: Settings
    seed: int
    wording: tuple[tuple[str, str], ...] = ()  # each class's name and guideline, if they are a head start
    suggestions: tuple[Suggestions, ...] = ()
    outcomes: Outcomes = ONE_CLASS

    @property
    def class_count(self) -> int:
        return int(self.training_set.distributions.shape[1])

    def first(self, count: int) -> "FitRequest":
        return replace(self, training_set=self.training_set.first(count))


def restricted(labels: TrainingSet, rows: Bools) -> TrainingSet:
    """As if the other rows of the pool had never been asked about."""
    kept, history = rows[labels.rows], labels.first_answers
    history = replace(history, labels_before=np.r_[0, kept.cumsum()][history.labels_before])
    return replace(labels[kept], history=history[rows[history.rows]])


def thinned(labels: TrainingSet, groups: Groups, settled_rows: Ints) -> TrainingSet:
    """Of a group with no item left open, one label of each class, if possible one that was asked for.

    A label that is left out in turn would otherwise be predicted from its siblings, which no open item
    has. That would flatter the accuracy, the calibration and the model's own tuning.
    """
    codes = groups.codes[labels.rows]
    is_done = (groups.counts(settled_rows) == groups.sizes)[codes]
    order = np.argsort(~np.isin(labels.rows, labels.first_answers.rows), kind="stable")
    kinds = codes * (labels.classes.max(initial=0) + 1) + labels.classes
    kept = ~is_done
    kept[order[np.unique(kinds[order], return_index=True)[1]]] = True
    others = np.ones(len(groups.codes), bool)
    others[labels.rows[~kept]] = False
    return replace(restricted(labels, others), candidates=others, scope=others)
