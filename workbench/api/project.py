"""The public interface: a session with a model that is always up to date."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self

from workbench.api.analysis import AnalysisCalls
from workbench.api.base import Data, Readings, as_paths, with_readings
from workbench.api.duplicates import DuplicateCalls
from workbench.api.exchange import ExchangeCalls
from workbench.api.goals import GoalCalls
from workbench.api.groups import GroupCalls
from workbench.api.judging import JudgingCalls
from workbench.api.labeling import LabelingCalls
from workbench.api.questions import QuestionCalls
from workbench.api.suggestions import SuggestionCalls
from workbench.api.team import TeamCalls
from workbench.core.paths import AnyPath
from workbench.core.progress import Progress, no_progress
from workbench.data.images.options import ImageOptions
from workbench.data.tables.ambiguities import choices_in
from workbench.goals.registry import GoalChoice, goal_from
from workbench.io.merging.joining import MergeReport
from workbench.project.extraction import (
    Consent,
    fetch_for_language,
    fetch_models,
    names_text_features,
    recipe_for,
)
from workbench.session import creating, linking, merging
from workbench.storage import backups


class Project(
    LabelingCalls,
    QuestionCalls,
    GroupCalls,
    GoalCalls,
    TeamCalls,
    AnalysisCalls,
    JudgingCalls,
    ExchangeCalls,
    SuggestionCalls,
    DuplicateCalls,
):
    """A labeling project. Get one from `create` or `open`; every change is on disk when its call returns."""

    @classmethod
    def create(
        cls,
        path: AnyPath,
        data: Data,
        classes: Sequence[str] = (),
        *,
        codebook: AnyPath | None = None,
        kind: str = "choice",
        goal: GoalChoice = "model",
        strategy: str | None = None,
        id_column: str | Sequence[str] | None = None,
        ignore: Sequence[str] = (),
        annotator: str | None = None,
        seed: int = 0,
        answer_key: AnyPath | None = None,
        table: Readings = None,
        images: ImageOptions | None = None,
        features: str | None = None,
        embeddings: AnyPath | Sequence[str] | None = None,
        model_folder: AnyPath | None = None,
        download: Consent = True,
        progress: Progress = no_progress,
    ) -> Self:
        """Make the project file `path` and return it, open.

        `data` is a table or a folder of images or texts, or a list of them, read with `table` (for all, or a
        list with one for each) and `images`; `classes` are names.
        With the `kind` "tags", an item takes any number of them. A `codebook`, which is a spreadsheet of
        questions and classes, takes the place of both.
        `goal` is a name that `set_goal` takes, or a dict of that "name" and its options.
        `id_column`, one or several, names the rows. The columns in `ignore` are not shown or learned from,
        and `answer_key` is a column, a file or "subfolders" with known classes. `strategy` chooses the items,
        `seed` fixes its draws, and `annotator` is who labels. `features` names the extractor, whose weights
        may lie in `model_folder`; `embeddings`, a .npy file or columns, takes its place. For `download` and
        `progress`, see `open`.
        """
        (first, options), *others = with_readings(data, table)
        plan = creating.plan_project(
            Path(path),
            first,
            classes,
            strategy=strategy,
            options=replace(options, images=images or options.images),
            others=[(each, choices_in(replace(way, images=ImageOptions()))) for each, way in others],
            recipe=recipe_for(features, embeddings, model_folder),
            id_column=id_column,
            ignore=[ignore] if isinstance(ignore, str) else ignore or (),
            answer_key=Path(answer_key) if isinstance(answer_key, PathLike) else answer_key,
            goal=goal_from(goal),
            kind=kind,
            codebook=None if codebook is None else Path(codebook),
            progress=progress,
        )
        if not names_text_features(features):
            plan = plan.with_recipe(
                fetch_for_language(plan.pool.datasets, plan.pool.spec.recipe, download, progress)
            )
        fetch_models(plan.pool.datasets, plan.pool.spec.recipe, download, progress)
        project = cls(creating.create(plan, annotator, seed, progress), download, progress)
        project._cautions = list(map(str, plan.hidden_answers))
        for caution in project._cautions:
            logging.getLogger("workbench.cautions").warning("%s", caution)
        return project

    @classmethod
    def open(
        cls,
        path: AnyPath,
        *,
        annotator: str | None = None,
        download: Consent = True,
        progress: Progress = no_progress,
    ) -> Self:
        """Return the project at `path`. If its data is missing, `data_problem` says so.

        Answers are recorded under `annotator`, by default the stored name. `download` allows or declines a
        model's download, or is a function that is shown the notice and decides. `progress` is called with
        (task, done, total) during long work.
        """
        return cls(linking.open_workspace(Path(path), annotator, progress), download, progress)

    @staticmethod
    def merge(out: AnyPath, projects: Iterable[AnyPath], *, progress: Progress = no_progress) -> MergeReport:
        """Join the `projects` in the file `out`, telling `progress`. Returns a report; they are only read."""
        return merging.merge(Path(out), as_paths(projects), progress)

    @staticmethod
    def restore(path: AnyPath) -> Path:
        """Copy the newest backup of the project at `path` to a new file beside it. Returns that file."""
        return backups.restore(Path(path))

    def close(self) -> None:
        """Let go of the file. Nothing is left to save."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
