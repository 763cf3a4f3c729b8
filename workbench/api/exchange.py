"""Data, labels and predictions in and out."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from workbench.analysis.duplicates import duplicates_notice
from workbench.analysis.subsets import By
from workbench.api.base import Data, ProjectBase, Readings, as_paths, with_readings
from workbench.core.errors import WorkbenchError
from workbench.core.paths import AnyPath, real_path
from workbench.core.results import DataChanges, HeldLabel, Prediction, Source
from workbench.data.dataset import Dataset
from workbench.data.tables import TableOptions
from workbench.data.tables.ambiguities import choices_in
from workbench.io import exports
from workbench.io.imports.mapping import LabelSource
from workbench.io.imports.report import ImportReport
from workbench.io.merging.joining import MergeReport
from workbench.project.extraction import fetch_models, warn_of_language, with_features
from workbench.session import adding, held_labels, importing, linking, merging, predicting


class ExchangeCalls(ProjectBase):
    _cautions: Sequence[str] = ()  # given when the project was made

    @property
    def warnings(self) -> list[str]:
        """What was odd about the data, and what has happened to the project's file since it was opened."""
        from workbench.data.features.pipeline import language_warnings

        session = self._now
        unread = language_warnings(session.pool.datasets, session.spec.recipe)
        joined = filter(None, [duplicates_notice(session)])
        return [*session.pool.warnings, *joined, *unread, *self._cautions, *session.news]

    @property
    def data_problem(self) -> str | None:
        """Why the data could not be read; None if it could."""
        return self._session.data_problem

    @property
    def data_changes(self) -> DataChanges:
        """What had changed when the data was last read."""
        return self._session.changes

    def held_labels(self) -> list[HeldLabel]:
        """Returns the answers whose items changed too much to be sure of, each beside its candidate."""
        return held_labels.held_labels(self._now)

    def settle_held(self, item: str | Iterable[str], *, same: bool) -> None:
        """Put the held answers of `item` on their candidates if those are the `same`, or leave them aside."""
        held_labels.settle(self._now, dict.fromkeys([item] if isinstance(item, str) else item, same))

    def relink(self, data: AnyPath, *, table: TableOptions | None = None) -> DataChanges:
        """Say that the data is now at `data`, to be read with `table`. Returns what has changed.

        Items are found by content.
        """
        return linking.relink(self._now, Path(data), self._progress, choices_in(table))

    @property
    def sources(self) -> list[Source]:
        """The files or folders, in order, each with its batch and the number of records that it holds."""
        return adding.sources_of(self._now.pool)

    def original(self, item: str) -> list[tuple[str, str]]:
        """Returns every field that the file gives `item`, as pairs of the file's own name and the value."""
        dataset, index = self._now.pool.locate(self._session.row_of(item))
        return dataset.table.original(index) if dataset.table else []

    @property
    def batch(self) -> int:
        """The batch, from 1, that the queries, the goal and its result are about. It can be set."""
        return self._now.last_batch

    @batch.setter
    def batch(self, batch: int) -> None:
        self._now.set_batch(batch)

    def add_data(
        self, data: Data | None = None, *, table: Readings = None, new_batch: bool | None = None
    ) -> DataChanges:
        """Add the table or folder `data`, or a list of them, read with `table`. Returns the changes.

        They are a `new_batch`, with a statement of its own, if one stands for the present items; True or
        False decides it. With no `data`, the present data is read again.
        """
        if data is None:
            changes = linking.refresh(self._now, self._progress)
        else:
            additions = [(path, choices_in(options)) for path, options in with_readings(data, table)]
            changes = adding.add_data(self._now, additions, self._progress, new_batch)
        warn_of_language(self._session.pool.datasets, self._session.spec.recipe)
        return changes

    def undo_add_data(self) -> DataChanges:
        """Take back the tables or folders that were added last. Returns the changes."""
        return adding.undo_add(self._now, self._progress)

    def keep_all_rows(self) -> DataChanges:
        """Bring back the rows that were left out as units, notes or totals. Returns what has changed."""
        return linking.keep_all_rows(self._now, self._progress)

    def use_features(self, features: str, *, model_folder: AnyPath | None = None) -> None:
        """Learn from the extractor `features`, whose weights may lie in `model_folder`. Labels stay."""
        recipe = with_features(self._now.spec.recipe, features)
        if model_folder is not None:
            recipe = replace(recipe, model_folder=str(real_path(model_folder)))
        fetch_models(self._session.pool.datasets, recipe, self._consent, self._progress)
        linking.use_features(self._session, recipe, self._progress)

    def import_labels(
        self,
        path: AnyPath | None = None,
        *,
        class_column: str | None = None,
        probability_column: str | None = None,
        vote_columns: Mapping[str, str] | Sequence[str] = (),
        id_column: str | None = None,
        annotator_column: str | None = None,
        own_answers: importing.OwnAnswers = "ask",
        unlabeled: str | int | Sequence[str | int] = (),
        vouch: bool = False,
        annotator: str | None = None,
        probability_of: str | int | None = None,
        first_id: int | None = None,
        origin_column: str | None = None,
        status_column: str | None = None,
        tag_columns: Mapping[str, str] | Sequence[str] = (),
        empty_means_none: bool = False,
    ) -> ImportReport:
        """Take in the labels in the file `path`, or else in the project's own columns or subfolders' names.

        `class_column`, `probability_column`, `vote_columns`, `id_column`, `annotator_column`, `origin_column`
        (person or model) and `status_column` (accepted or not) are found unless given; "" is none.
        `annotator` gave the labels that name nobody. `own_answers` says whether a person's earlier labels are
        replaced or kept; "ask" raises if any would change. `unlabeled` gives marks for no label, such as -1.
        `probability_of` is the class that the probability is about. `first_id` is the first row's id.
        `vouch` declares them to be people's own decisions, as `vouch_for_imports` does. Returns a report.
        Tags may have `tag_columns`, one for each. A row without a tag is left out, unless `empty_means_none`.
        The project takes in every question that the file answers, and a `question` only its own.
        """
        source = LabelSource(
            path=None if path is None else Path(path),
            id_column=id_column,
            class_column=class_column,
            probability_column=probability_column,
            annotator_column=annotator_column,
            vote_columns=vote_columns,
            unlabeled=list(map(str, [unlabeled] if isinstance(unlabeled, str | int) else unlabeled)),
            annotator=(annotator or "").strip() or None,
            probability_of=None if probability_of is None else str(probability_of),
            first_id=first_id,
            origin_column=origin_column,
            status_column=status_column,
            is_vouched=bool(vouch),
            tag_columns=tag_columns,
            empty_means_none=bool(empty_means_none),
            every_question=self._is_whole,
        )
        return importing.import_labels(self._now, source, self._progress, own_answers)

    def vouch_for_imports(self, annotator: str | None = None) -> int:
        """Declare that the imported labels, or those of `annotator`, are people's own unaided decisions.

        A goal then takes them as evidence, and its statement says so. Returns how many there were.
        """
        return self._now.vouch_for_imports(annotator)

    def merge_from(self, projects: AnyPath | Iterable[AnyPath]) -> MergeReport:
        """Take in the answers of other `projects` on the same data. Returns a report; undo takes it back."""
        return merging.merge_into(self._now, as_paths(projects), self._progress)

    def predict(self, data: AnyPath | None = None, *, embeddings: AnyPath | None = None) -> Prediction:
        """Returns the probabilities that the person would give, and the confidence in each top class.

        They are for the pool, or for other `data` and its `embeddings`, if any.
        """
        if data is None:
            return predicting.predict_pool(self._now, self._model(), self._progress)
        vectors = None if embeddings is None else Path(embeddings)
        dataset = self._read_other(data)
        return predicting.predict_other(self._now, self._model(), dataset, vectors, self._progress)

    def describe(self, **fields: str) -> None:
        """Set `fields` of the dataset card: title, description, source or licence."""
        known = asdict(self._now.about)
        fields = {"licence" if name == "license" else name: str(words) for name, words in fields.items()}
        if unknown := fields.keys() - known.keys():
            raise WorkbenchError(f"The card has no field {min(unknown)!r}. Use one of: {', '.join(known)}.")
        self._session.set_about(replace(self._session.about, **fields))

    def export(
        self,
        path: AnyPath,
        format: str | None = None,
        *,
        class_name: str | None = None,
        whole_pool: bool = False,
        with_table: bool = False,
        predictions: bool = False,
        test_split: bool = False,
        with_features: bool = False,
        by: By | None = None,
        with_notes: bool = False,
        with_login_names: bool = False,
        with_image_metadata: bool = False,
        with_capture_times: bool = False,
        exact_model: bool = False,
        utc_offset: str | None = None,
    ) -> int:
        """Write the labels to `path`, in the `format` named or else its suffix's. Returns the number of rows.

        `class_name` keeps the items of one class. For the format "prisma", it is the class that is included.
        `whole_pool` gives every item, `with_table` the data's own columns, and `predictions` the model's.
        For training, `test_split` keeps blind random answers back, and `with_features` adds the features.
        The format "counts" holds the classes' shares, also for each subset of `by`, as `shares` takes it.
        The format "folders" copies the images into a folder for each class, and returns how many.
        The format "model" is for `load_model`. What is private takes asking for: `with_notes`,
        `with_login_names`, `with_image_metadata`, `with_capture_times`, and `exact_model`, which holds
        items' values. The format "camtrap-dp" needs the cameras' `utc_offset`, such as "+02:00".
        The project exports all its questions, and a `question` only itself.
        What was left out is logged as a warning, by default to standard error.
        """
        options = {"whole_pool": whole_pool, "with_table": with_table, "predictions": predictions}
        options |= {"test_split": test_split, "with_features": with_features}
        options |= {"with_notes": with_notes, "with_login_names": with_login_names}
        options |= {"with_image_metadata": with_image_metadata, "exact_model": exact_model}
        options |= {"with_capture_times": with_capture_times}
        plan = exports.checked_plan(self._now, Path(path), format, by, class_name, **options)
        plan = replace(plan, utc_offset=utc_offset, every_question=self._is_whole)
        rows = exports.export(self._session, plan, Path(path), self._model, self._progress)
        if warning := exports.export_warning(self._session, plan, Path(path)):
            logging.getLogger("workbench").warning("%s", warning)
        return rows

    def export_prediction(
        self, data: AnyPath, path: AnyPath, format: str | None = None, *, embeddings: AnyPath | None = None
    ) -> int:
        """Predict for `data` and its `embeddings`, and write to `path` as `format`. Returns the rows."""
        dataset, vectors = self._read_other(data), None if embeddings is None else Path(embeddings)
        return predicting.export_prediction(
            self._now, self._model, dataset, vectors, Path(path), format, self._progress, self._is_whole
        )

    def _read_other(self, data: AnyPath) -> Dataset:
        dataset = predicting.read_other(self._now, Path(data), self._progress)
        fetch_models([dataset], self._session.spec.recipe, self._consent, self._progress)
        return dataset
