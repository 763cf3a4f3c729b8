"""Another model's guesses: taking them in, and comparing them with the person's answers."""

import logging
from collections.abc import Mapping
from pathlib import Path

from workbench.api.base import ProjectBase
from workbench.core.paths import AnyPath
from workbench.core.results import SuggestionAccuracy
from workbench.io.imports.suggestion_tables import SuggestionSource
from workbench.io.imports.suggestions import SuggestionReport
from workbench.sampling.suggestion_accuracy import suggestion_accuracy
from workbench.session import suggesting


class SuggestionCalls(ProjectBase):
    @property
    def suggestion_sources(self) -> list[str]:
        """The names of the sources that have given suggestions."""
        return [record.source for record in self._now.suggestions]

    def import_suggestions(
        self,
        path: AnyPath | None = None,
        source: str = "model",
        class_column: str | None = None,
        probability_column: str | None = None,
        id_column: str | None = None,
        *,
        score_columns: Mapping[str, str] | None = None,
        class_names: Mapping[str, str | None] | None = None,
    ) -> SuggestionReport:
        """Take in a model's guesses under the name `source`, replacing any that it had. Returns a report.

        `path` is a table, MegaDetector's or SpeciesNet's results, a model file or an earlier project. Without
        it they are in the project's own table, whose columns are then hidden. `class_column`,
        `probability_column` and `id_column` are found unless given; "" is none. So are `score_columns`, a
        column for each class. `class_names` gives your class for each of the source's own names, or None.
        """
        wanted = SuggestionSource(
            name=str(source),
            path=None if path is None else Path(path),
            id_column=id_column,
            class_column=class_column,
            probability_column=probability_column,
            score_columns={str(name): column for name, column in (score_columns or {}).items()},
            class_names={str(theirs): ours for theirs, ours in (class_names or {}).items()},
        )
        found = suggesting.read_suggestions(self._now, wanted, self._consent, self._progress)
        report = suggesting.import_suggestions(self._session, found, self._progress)
        if report.unknown_classes or report.unplaced:
            logging.getLogger("workbench.cautions").warning("%s", report)
        return report

    def remove_suggestions(self, source: str) -> None:
        """Remove the suggestions of `source`. Columns that held them stay hidden."""
        suggesting.remove_suggestions(self._now, source)

    def suggestion_accuracy(self, source: str = "model") -> SuggestionAccuracy | None:
        """Returns how `source` agrees with your blind answers; None until some items were drawn at random."""
        return suggestion_accuracy(self._now, source)
