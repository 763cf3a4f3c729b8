"""Records of one work."""

from collections.abc import Iterable

from workbench.analysis.duplicates import record_counts
from workbench.api.base import ProjectBase
from workbench.core.results import RecordCounts
from workbench.session import duplicates


class DuplicateCalls(ProjectBase):
    def duplicates(self) -> list[list[str]]:
        """Returns the ids of each work that has several records. The first stands for the work."""
        return self._named(self._now.works.records.values())

    def doubtful_duplicates(self) -> list[list[str]]:
        """Returns the pairs of ids that may be one work. Each counts as two until `join` says otherwise."""
        return self._named(self._now.works.doubtful)

    def join(self, items: Iterable[str]) -> None:
        """Make one work of these `items`, and of the records that are joined to them."""
        duplicates.join(self._now, self._rows(items))

    def separate(self, items: str | Iterable[str]) -> None:
        """Say that no two of these `items` are one work. A single item leaves its work."""
        duplicates.separate(self._now, self._rows(items))

    def find_duplicates(self) -> RecordCounts:
        """Look for duplicates, as a new project of references does unasked. Returns the `record_counts`."""
        duplicates.find(self._now, self._progress)
        return self.record_counts()

    def record_counts(self, batch: int | None = None) -> RecordCounts:
        """Returns the records identified in each source and the duplicates removed, of one `batch` or all."""
        return record_counts(self._now, batch)

    def _named(self, lists: Iterable[list[int]]) -> list[list[str]]:
        return [[self._session.pool.ids[row] for row in rows] for rows in lists]
