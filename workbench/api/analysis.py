"""What the labels and the model say."""

import logging
from collections.abc import Sequence

import numpy as np

from workbench.analysis import insight, labels
from workbench.analysis.agreement import Agreement, agreement, disagreements
from workbench.analysis.review import ReviewTable
from workbench.analysis.similarity import best_matches, most_similar, pool_map
from workbench.analysis.subsets import By
from workbench.api.base import ProjectBase, Which
from workbench.core.arrays import Ints
from workbench.core.results import (
    Accuracy,
    Advice,
    Difference,
    Doubt,
    HistoryEntry,
    Item,
    Label,
    PoolMap,
    Regression,
)
from workbench.goals import comparisons
from workbench.io.imports.answer_key import coded_key


class AnalysisCalls(ProjectBase):
    def labels(self) -> list[Label]:
        """Returns one label for each labeled item: the consensus, where several people answered."""
        return labels.current_labels(self._now)

    def answers(self) -> list[Label]:
        """Returns each person's own answers."""
        return labels.all_answers(self._now)

    def status(self, item: str) -> str:
        """Returns whether `item` is "open", "labeled", "skipped" or "unusable"."""
        return str(self._now.state_at(self._session.row_of(item)).status)

    def history(self, item: str) -> list[HistoryEntry]:
        """Returns every action on `item`, oldest first."""
        return labels.history(self._now, self._session.row_of(item))

    def notes(self) -> dict[str, str]:
        """Returns the notes, by item."""
        return labels.notes(self._now)

    def review(
        self,
        text: str = "",
        *,
        status: str | None = None,
        class_name: str | None = None,
        predicted: str | None = None,
        probability: tuple[float, float] = (0, 1),
        sort: str = "order",
        descending: bool = False,
        limit: int | None = None,
        disagrees_with: str | None = None,
    ) -> list[Item]:
        """Returns up to `limit` items, with their answers and the model's view of them.

        `text` is as in the window's search box: words and "phrases", each of which must be in the id, a note
        or a shown cell, `OR`, and filters such as `ASTV > 70`. `status`, `class_name`, `predicted` and the
        range `probability` filter further. `sort` is "order", "id", "class", "probability", "predicted",
        "confidence", "doubt", a shown column's name, or "probability:NAME" for the model's probability of
        one class. `descending` turns it round. `disagrees_with` keeps the labels that differ from that
        source's suggestions.
        """
        state = self._now
        table = ReviewTable(state, self._model() if state.may_guess else None, progress=self._progress)
        given, guess = (
            None if n is None else self._session.classes.index(n) for n in (class_name, predicted)
        )
        only = None if disagrees_with is None else table.against(state.suggestions_of(disagrees_with))
        rows = table.select(text, status, given, guess, probability, only, sort, descending, self._progress)
        self._saw_guesses_for(rows[:limit])
        return table.items(rows[:limit], self._progress)

    def compare(
        self,
        class_name: str,
        by: By,
        groups: Sequence[object] | None = None,
        *,
        about: str = "population",
        of: str = "class",
        batch: Which = None,
    ) -> Difference:
        """Returns the share of `class_name` in the first of two `groups`, minus that in the second.

        `by`, `of` and `batch` are as in `shares`. The 95% interval is `about` a "population" of which the
        items are a random sample, or about the "pool" alone, where it closes once all are answered.
        """
        return comparisons.compare(self._about(batch), class_name, by, groups, about, of)

    def regress(
        self,
        class_name: str,
        on: By,
        kind: str = "logistic",
        *,
        categorical: By | None = None,
        about: str = "population",
        of: str = "class",
        batch: Which = None,
    ) -> Regression:
        """Returns each term of a regression of `class_name` on the columns `on`, with its 95% interval.

        `kind` is "logistic" or "linear". Columns of numbers that are only codes go in `categorical` too.
        Items with a blank are left out, with a warning. `about`, `of` and `batch` are as in `compare`.
        """
        state = self._about(batch)
        found = comparisons.regress(state, class_name, on, kind, categorical, about, of)
        if blank := state.size - found.item_count:
            logging.getLogger("workbench").warning("Items left out of the regression for a blank: %d.", blank)
        return found

    def agreement(self) -> Agreement | None:
        """Returns the agreement between the people who labeled; None while there is only one."""
        return agreement(self._now)

    def disagreements(self) -> list[str]:
        """Returns the items that were given different classes, the sharpest conflict first."""
        return [self._session.pool.ids[row] for row in disagreements(self._now)]

    def pace(self) -> insight.Pace | None:
        """Returns how long your answers took; None if none was timed."""
        return insight.pace(self._now)

    def slider_use(self) -> insight.SliderUse:
        """Returns the probabilities that you gave, with a remark on them."""
        return insight.slider_use(self._now)

    def consistency(self) -> insight.Consistency | None:
        """Returns how you answered the blind repeats that `repeat_every` turns on; None before the first."""
        return insight.consistency(self._now)

    def confusion(self) -> Ints:
        """Returns counts of the checks: first blind answers down, held-out predictions across."""
        return self._model().confusion()

    def map(self) -> PoolMap:
        """Returns the pool in two dimensions, with alike items near each other."""
        features, ids = self._models.features(self._now), self._session.pool.ids
        return PoolMap(ids.take(features.rows), pool_map(features, self._progress))

    def accuracy(self) -> Accuracy | None:
        """Returns the agreement with the first blind answers to the checks; None while they are too few."""
        return self._model().accuracy()

    def true_accuracy(self) -> float | None:
        """Returns the accuracy on the unlabeled items against the answer key; None without one."""
        key = coded_key(self._now.pool, self._session.question)
        return None if key is None else self._model().true_accuracy(key.classes(self._session.classes))

    def advice(self) -> Advice:
        """Returns whether more labels still help."""
        return self._model().advice()

    def doubts(self) -> list[Doubt]:
        """Returns the labels, from the one that the model doubts most."""
        self._saw_guesses_for(self._model().taught_rows)
        return labels.doubted_labels(self._now, self._model(), self._progress)

    def similar(self, item: str, count: int = 20) -> list[str]:
        """Returns the `count` items most like `item`, the nearest first."""
        rows = most_similar(self._models.features(self._now), self._session.row_of(item), count)
        return [self._session.pool.ids[row] for row in rows]

    def search_images(self, words: str, count: int = 20) -> list[str]:
        """Returns the `count` items whose images fit the `words` best, the best first.

        The project's image features must be ones that read words.
        """
        rows = best_matches(self._models.features(self._now), str(words), count, self._progress)
        return [self._session.pool.ids[row] for row in rows]

    def _saw_guesses_for(self, rows: Ints) -> None:
        """A correction that follows a look at the model's view of one's own answer is not blind."""
        labels = self._session.tally().labels
        self._session.sightings.add(np.intersect1d(rows, labels.rows[labels.are_evidence]))
