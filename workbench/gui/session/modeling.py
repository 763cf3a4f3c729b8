"""Keeps a project's features, model and curves up to date, all in the background."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from workbench.core.arrays import Ints
from workbench.core.progress import Progress
from workbench.core.results import Advice
from workbench.data.features.pipeline import Features, extract, language_warnings, pending_downloads
from workbench.gui.common.messages import explain
from workbench.gui.common.workers import Job, Worker
from workbench.io.imports.answer_key import CodedKey, coded_key
from workbench.items.pool import Pool
from workbench.log.classes import ClassList
from workbench.project.fit_request import FitRequest
from workbench.project.trace import TracePoint, checkpoints, is_worth_refitting, shared_labels, trace_point
from workbench.project.trainer import PoolModel, Trainer
from workbench.session.training import all_features

_WORTH_WAITING = 0.012  # seconds: nobody notices, and the next item then reflects the last answer
_DRAWING = 0.03  # seconds that a slower fit holds back, or it would take the GIL from drawing that item
_NOTICED = 0.3  # seconds of a fit, after which its plots take a while too
_MOST_POINTS = 400


@dataclass(frozen=True)
class _Assessment:
    model: PoolModel
    point: TracePoint
    advice: Advice


class Modeling(QObject):
    fitted = Signal()
    assessed = Signal()  # the curves or the advice changed
    state_changed = Signal()
    extracting = Signal(str, object, object)  # task, done, total
    features_ready = Signal()
    extraction_ended = Signal()
    download_needed = Signal()
    language_checked = Signal(list)  # warnings
    failed = Signal(str, str)  # topic, message

    def __init__(self, owner: QObject, source: "Modeling | None" = None) -> None:
        """A further question's takes the features of its `source`, so that they are extracted once."""
        super().__init__(owner)
        self._source, self._is_running, self._is_watched = source, False, source is None
        if source:
            source.features_ready.connect(self._share_features)
            source.extraction_ended.connect(self.state_changed)
        self.features: Features | None = None
        self.model: PoolModel | None = None
        self.advice: Advice | None = None
        self.trace: dict[int, TracePoint] = {}
        self.key: Ints | None = None
        self.broken = self.item_comes_first = False
        self.plots_lag = False  # for long enough to be noticed
        self._feature_worker, self._model_worker = Worker(self, "features"), Worker(self, "model")
        self._assessment_worker = Worker(self, "assessment", urgent=False)
        self._history_worker = Worker(self, "history", urgent=False)
        self._language_worker = Worker(self, "language", urgent=False)
        self._workers = self.findChildren(Worker)
        self._trainer: Trainer | None = None
        self._replay_trainer: Trainer | None = None
        self._request: FitRequest | None = None
        self._coded_key: CodedKey | None = None
        self._traced: Features | None = None  # those that the curves are of
        self._fit_seconds = 1.0
        self.extraction_ended.connect(self.state_changed)

    @property
    def is_extracting(self) -> bool:
        if self._source:
            return self._source.is_extracting
        return self._feature_worker.busy and not (self.features and self.features.complete)

    @property
    def is_current(self) -> bool:
        return (
            self.model is not None
            and self.model.request is self._request
            and self.model.features is self.features
        )

    def start(
        self, pool: Pool, request: FitRequest, classes: ClassList, features: Features | None, goes_on: bool
    ) -> None:
        """Begin with this pool. Features are computed unless they are given.

        If it `goes_on` with the same log and features, the curves stay as far as the labels do.
        """
        if features is None or features is not self.features or not goes_on:
            self._traced = None
        self.features = self._trainer = self._replay_trainer = self._coded_key = None
        self._pool, self._classes, self._is_running = pool, classes, True
        self.train(request, classes, afresh=True)
        if self._source:  # which has only just been started too
            return
        self.resume(features)
        self._language_worker.cancel()
        if pool.datasets[0].has_text:
            self._language_worker.submit(
                lambda _: language_warnings(pool.datasets, pool.spec.recipe),
                self.language_checked.emit,
                lambda error: self.failed.emit("language", f"The language cannot be told. {explain(error)}"),
            )

    def resume(self, known: Features | None = None) -> None:
        pool, labeled = self._pool, self._request.training_set.rows.tolist() if self._request else []

        def work(job: Job) -> None:
            try:
                job.post(self._take_key, coded_key(pool))
            except Exception as error:
                job.post(self.failed.emit, "key", f"The answer key cannot be read. {explain(error)}")
            if known is not None:
                job.post(self._take_features, known)
            elif pending_downloads(pool.datasets, pool.spec.recipe):
                job.post(self.download_needed.emit)
            else:
                with closing(
                    extract(pool.datasets, pool.spec.recipe, job.progress, labeled, staged=True)
                ) as stages:
                    for features in stages:
                        job.post(self._take_features, features)

        self._feature_worker.submit(work, self._features_ended, self._features_failed, self.extracting.emit)

    def stop_extracting(self) -> None:
        self._feature_worker.cancel()
        self._features_ended(None)

    def train(self, request: FitRequest, classes: ClassList, afresh: bool = False) -> None:
        """`afresh` starts a new epoch: the present model, and any fit under way, are dropped."""
        shared = (
            -1 if self._request is None or self._traced is None else shared_labels(self._request, request)
        )
        if self._request is not None and shared < len(self._request.training_set):
            self._history_worker.cancel()
            self._assessment_worker.cancel()
            self.trace = {count: point for count, point in self.trace.items() if count <= shared}
            self.assessed.emit()
        if afresh:
            self._model_worker.cancel()
            self.model = None
        self._request = request
        if classes is not self._classes:
            self._classes = classes
            self._take_key(self._coded_key)
        self._refit()

    def final_model(self) -> Callable[[Progress], PoolModel]:
        """For a task: gives the model of all items and labels so far, working out whatever is not ready."""
        pool, request, features, model = self._pool, self._request, self.features, self.model
        is_final = self.is_current and features is not None and features.complete
        assert request is not None

        def make(progress: Progress) -> PoolModel:
            if model is not None and is_final:
                return model
            whole = features if features and features.complete else all_features(pool, progress)
            return Trainer(whole).fit(request, progress)

        return make

    def wait_briefly(self, spent: float) -> None:
        """For a fit that is about to end, if the seconds `spent` since the key press leave room."""
        if self._fit_seconds < _WORTH_WAITING - spent:
            self._model_worker.finish(_WORTH_WAITING - spent)

    def watch(self) -> None:
        """A further question's curves and advice are worked out only once they have been shown."""
        was_watched, self._is_watched = self._is_watched, True
        if not was_watched:
            self._assess()

    def stop(self) -> None:
        self._is_running = False
        for worker in self._workers:
            worker.cancel()

    def _take_key(self, coded: CodedKey | None) -> None:
        self._coded_key = coded
        self.key = None if coded is None else coded.classes(self._classes)

    def _share_features(self) -> None:
        if self._is_running and self._source and self._source.features:
            self._take_features(self._source.features)

    def _take_features(self, features: Features) -> None:
        self.features, self._trainer, self._replay_trainer = features, Trainer(features), Trainer(features)
        self._history_worker.cancel()
        if features.complete and features is not self._traced:  # the curves so far were of part of the pool
            self.trace = {}
        self._traced = features
        self._refit()
        self.features_ready.emit()

    def _features_ended(self, _: None) -> None:
        self.extraction_ended.emit()

    def _features_failed(self, error: Exception) -> None:
        self.failed.emit("features", f"The items could not be prepared for the model. {explain(error)}")
        self.extraction_ended.emit()

    def _refit(self) -> None:
        trainer, request = self._trainer, self._request
        gives_way = self.item_comes_first and self._fit_seconds >= _WORTH_WAITING
        if trainer is not None and request is not None:

            def work(job: Job) -> tuple[PoolModel, float]:
                if gives_way:
                    time.sleep(_DRAWING)
                began = time.perf_counter()
                return trainer.fit(request, job.progress), time.perf_counter() - began

            self._model_worker.submit(work, self._take_model, self._update_failed)
        self.state_changed.emit()

    def _take_model(self, timed: tuple[PoolModel, float]) -> None:
        self.model, self._fit_seconds = timed
        self.broken, self.plots_lag = False, self._is_watched and self._fit_seconds > _NOTICED
        self.fitted.emit()
        self.state_changed.emit()
        self._assess()

    def _assess(self) -> None:
        model, key = self.model, self.key
        if model is None or not self._is_watched:
            return
        self._assessment_worker.submit(
            lambda _: _Assessment(model, trace_point(model, key), model.advice()),
            self._take_assessment,
            self._update_failed,
        )

    def _take_assessment(self, assessment: _Assessment) -> None:
        assert self._request is not None
        model = assessment.model
        if self.plots_lag and model is self.model:
            self.plots_lag = False
            self.state_changed.emit()
        if (
            model.features is self.features
            and shared_labels(model.request, self._request) == assessment.point.labels
        ):
            self.advice = assessment.advice
            self._take_point(assessment.point)
            self._fill_history(model.request)

    def _take_point(self, point: TracePoint) -> None:
        self.trace[point.labels] = point
        if len(self.trace) > _MOST_POINTS:
            newest = max(self.trace)
            kept = set(checkpoints(newest))
            self.trace = {n: p for n, p in self.trace.items() if n in kept or n > newest - _MOST_POINTS // 2}
        self.assessed.emit()

    def _fill_history(self, request: FitRequest) -> None:
        """Replay the log for the points that the curves lack, as after reopening."""
        replay_trainer, key = self._replay_trainer, self.key
        wanted = checkpoints(len(request.training_set))
        known = sorted(self.trace)
        reach = wanted[1] if len(wanted) > 1 else 1
        missing = [count for count in wanted if all(abs(count - other) >= reach for other in known)]
        missing = [count for count in missing if is_worth_refitting(request, count, reach)]
        if (
            not missing
            or replay_trainer is None
            or not replay_trainer.features.complete
            or self._history_worker.busy
        ):
            return

        def work(job: Job) -> None:
            for count in missing:
                job.progress("Rebuilding the curves", 0, 0)
                job.post(
                    self._take_point, trace_point(replay_trainer.fit(request.first(count), job.progress), key)
                )

        self._history_worker.submit(work, self._history_filled, self._update_failed)

    def _history_filled(self, _: None) -> None:
        if self.features is not None:
            self._replay_trainer = Trainer(self.features)  # frees the replay's memory

    def _update_failed(self, error: Exception) -> None:
        self.broken = True
        self.failed.emit(
            "model",
            f"The model could not be updated. Your labels are saved, and you can go on. {explain(error)}",
        )
        self.state_changed.emit()
