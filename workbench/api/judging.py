"""Help to judge an item."""

from collections.abc import Iterable

from workbench.analysis.judging.drivers import Explanation, explain_guess
from workbench.analysis.judging.examples import (
    ClassHistogram,
    class_histograms,
    clearest_examples,
    nearest_labeled,
)
from workbench.api.base import ProjectBase
from workbench.core.errors import WorkbenchError
from workbench.session import judging


class JudgingCalls(ProjectBase):
    @property
    def keywords(self) -> list[str]:
        """The words and phrases that the window highlights in texts. It can be set."""
        return list(self._now.keywords)

    @keywords.setter
    def keywords(self, keywords: str | Iterable[str]) -> None:
        judging.set_keywords(self._now, keywords=keywords)

    @property
    def keywords_against(self) -> list[str]:
        """Those that speak against an item, which are highlighted in a second colour. It can be set."""
        return list(self._now.keywords_against)

    @keywords_against.setter
    def keywords_against(self, keywords: str | Iterable[str]) -> None:
        judging.set_keywords(self._now, keywords_against=keywords)

    def describe_column(self, column: str, description: str) -> None:
        """Give `column` a `description` of what it means. An empty one removes it."""
        judging.describe_columns(self._now, {column: description})

    def column_descriptions(self) -> dict[str, str]:
        """Returns the descriptions, by the names that the columns have now."""
        return self._now.described_columns

    def examples(self, count: int = 3) -> dict[str, list[str]]:
        """Returns each class's `count` clearest labeled items, never one that is being asked about."""
        state = self._now
        found = clearest_examples(
            state, self._models.features(state), list(state.open_queries), max(count, 0)
        )
        return {
            name: [state.pool.ids[example.row] for example in examples]
            for name, examples in zip(state.classes.names, found, strict=True)
        }

    def nearest_labeled(self, item: str, count: int = 5) -> list[tuple[str, str]]:
        """Returns (item, class) for the `count` labeled items most like `item`, the nearest first."""
        row, state = self._row_to_hint_at(item), self._now
        found = nearest_labeled(state, self._models.features(state), row, max(count, 0))
        return [(state.pool.ids[each.row], state.classes.title(each.class_index)) for each in found]

    def class_histograms(self, item: str) -> dict[str, ClassHistogram]:
        """Returns, for each column, how each class's labeled items other than `item` are spread over it."""
        return class_histograms(self._now, self._row_to_hint_at(item), self._progress)

    def explain(self, item: str) -> Explanation:
        """Returns the model's guess for `item`, and the columns or words that drove it."""
        row = self._row_to_hint_at(item)
        explanation = explain_guess(self._now, self._model(), row, self._progress)
        self._session.sightings.add([row])
        return explanation

    def _row_to_hint_at(self, item: str) -> int:
        row, twins = self._now.works.standing(self._now.row_of(item)), self._session.pool.twins
        for query in self._session.open_queries.values():
            if twins[query.row] == twins[row] and query.why_no_hints:
                raise WorkbenchError(query.why_no_hints)
        return row
