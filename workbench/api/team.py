"""Splitting the work, and settling disagreements."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from workbench.analysis.agreement import Opinion, Ruling, opinions, rulings
from workbench.analysis.progress import PersonProgress, team_progress
from workbench.api.base import ProjectBase
from workbench.core.paths import AnyPath
from workbench.io.merging.joining import MergeReport
from workbench.log.events import Answer, label_event
from workbench.session import team


class TeamCalls(ProjectBase):
    @property
    def split(self) -> dict[str, Any] | None:
        """The "people" and the "overlap" that `split_work` set; None while the work is not split."""
        split = self._now.split
        return {"people": list(split.people), "overlap": split.overlap} if split and split.people else None

    def split_work(
        self,
        people: Iterable[str],
        overlap: float = 0.1,
        *,
        folder: AnyPath | None = None,
        copies: bool = True,
    ) -> dict[str, Path]:
        """Give each of `people` a share of the items. Two of them answer the share `overlap` of all items.

        Returns the copy that was saved for each newcomer but you, in `folder` or else beside the project.
        Without `copies`, all are to work in this file. Call it again to change the people or the overlap.
        """
        session = self._now
        split = team.planned_split(session, [people] if isinstance(people, str) else people, overlap)
        copied = team.newcomers(session, split) if copies else []
        return team.split_work(session, split, copied, self._folder(folder), self._progress)

    def copy_for(self, name: str, folder: AnyPath | None = None) -> Path:
        """Returns a new copy for the person `name`, saved in `folder` or else beside the project."""
        return team.copy_for(self._now, name, self._folder(folder))

    def collect(self, folder: AnyPath | None = None) -> MergeReport:
        """Merge the colleagues' copies that lie in `folder`, or else beside the project. Returns a report."""
        return team.collect(self._now, self._folder(folder), self._progress)

    def drop_split(self) -> None:
        """Ask everyone about every open item again. All answers stay."""
        team.drop_split(self._now)

    def keep_to_share(self, keep: bool = True) -> None:
        """Whether to `keep` to your share. Beyond it come the colleagues' open items, and a goal's audit."""
        team.keep_to_share(self._now, bool(keep))

    def team_progress(self) -> list[PersonProgress]:
        """Returns how far each person is, as far as this file knows."""
        return team_progress(self._now)

    def opinions(self, item: str) -> list[Opinion]:
        """Returns each person's answer to `item`, with their note."""
        return opinions(self._now, self._session.row_of(item))

    def rule(
        self,
        item: str,
        class_name: Answer,
        probability: float = 1.0,
        *,
        others: Mapping[str, float] | None = None,
    ) -> None:
        """Make `class_name`, with that `probability` and any `others`, the final label of `item`.

        It replaces the consensus until a later ruling. Everyone's answers, and their agreement, stay.
        """
        label = label_event(self._now.classes, class_name, probability, others)
        self._session.rule(self._session.row_of(item), label)

    def withdraw_ruling(self, item: str) -> None:
        """Let the consensus be the label of `item` again."""
        self._now.withdraw_ruling(self._session.row_of(item))

    def rulings(self) -> list[Ruling]:
        """Returns the rulings that stand: those with conflicts first, and then the latest."""
        return rulings(self._now)

    def _folder(self, folder: AnyPath | None) -> Path:
        return self.path.parent if folder is None else Path(folder)
