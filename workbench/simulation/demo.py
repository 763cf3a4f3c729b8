"""A live demo: an expert made from an answer key, rivals that keep pace, and each step told in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.core.reasons import Reason
from workbench.core.wording import counted
from workbench.data.features.meaning import name_slopes
from workbench.data.features.pipeline import Features
from workbench.items.pool import Pool
from workbench.learning.choice import AutoWorkings, Choice, EapcWorkings, FsalWorkings, Turn
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.learner import Learner
from workbench.learning.model import Model
from workbench.log.classes import name_key
from workbench.project.fit_request import FitRequest
from workbench.project.trainer import PoolModel
from workbench.session.queries import OpenQuery
from workbench.simulation.experts import Expert, teacher_scores
from workbench.simulation.trials import label_with

COMPARED = ("fsal", "eapc", "random")
REPEATS = 5  # of a `SliderTrial`
_MOST_TAUGHT, _MOST_TRIED, _MOST_TRIAL_LABELS = 1500, 1000, 200


def expert_from_key(
    pool: Pool, features: Features, key: Ints, class_count: int, progress: Progress
) -> Expert:
    """For every row of the pool, the key's class. An item that the key lacks gets the teacher's.

    How sure comes from a left-out column called probability, or else from a teacher that has seen the key.
    """
    known = key[features.rows]
    taught = np.random.default_rng(0).permutation(np.flatnonzero(known >= 0))[:_MOST_TAUGHT]
    points = FeaturePool(features.matrix, class_count, 0, features.embedded)
    shares = np.full((len(pool), class_count), 1 / class_count)
    shares[features.rows] = teacher_scores(points, taught, known, progress)
    classes = np.where(key >= 0, key, shares.argmax(axis=1))
    stated = _stated_probabilities(pool)
    return Expert.from_probabilities(
        class_count, classes, shares[np.arange(len(pool)), classes] if stated is None else stated
    )


def _stated_probabilities(pool: Pool) -> Floats | None:
    for name in pool.spec.hidden:
        if name_key(name) == "probability" and name in pool.columns:
            values = np.concatenate([table.numbers(name) for table in pool.tables])
            if ((values >= 0) & (values <= 1)).all():
                return values
    return None


@dataclass(frozen=True)
class Standing:
    """Where a strategy stands."""

    model: PoolModel
    next_row: int | None


class Rival:
    """Another strategy on the same pool, with the same expert. Owned by one thread."""

    def __init__(
        self, features: Features, key: Ints, request: FitRequest, strategy: str, expert: Expert
    ) -> None:
        self.accuracies: list[float] = []  # the true accuracy after each label
        self._features, self._key = features, key
        self._request = replace(request, settings=replace(request.settings, strategy=strategy))
        self._expert = expert.for_rows(features.rows)
        self._unasked = np.ones(len(features.rows), bool)
        learner = Learner(
            features.matrix,
            request.class_count,
            self._request.settings,
            request.seed,
            embedded=features.embedded,
            name_slopes=name_slopes(features, request.wording, no_progress),
        )
        self._steps = label_with(learner, self._expert, len(features.rows) - 1)
        self.run = self._run(learner.fit(request.training_set.first(0)), 0)

    def _run(self, model: Model, cursor: int) -> Standing:
        choice = model.choose(Turn(self._unasked, len(model.training_set), cursor))
        return Standing(PoolModel(model, self._features, self._request), choice.row if choice else None)

    def advance(self, expert: Expert) -> None:
        """One more label. If the expert has changed, the answers already given stand."""
        rows = self._features.rows[self._unasked]
        self._expert.classes[self._unasked] = expert.classes[rows]
        self._expert.probabilities[self._unasked] = expert.probabilities[rows]
        accuracy = None
        if (step := next(self._steps, None)) is not None:
            self._unasked[step.choice.row] = False
            self.run = self._run(step.model, step.choice.cursor)
            accuracy = self.run.model.true_accuracy(self._key)
        self.accuracies.append(float("nan") if accuracy is None else accuracy)


class SliderTrial:
    """Each strategy with the expert's probabilities, and with the same classes at 100%. Owned by one thread.

    One run would be an anecdote, so each is repeated, with the same seeds for both.
    """

    def __init__(self, features: Features, key: Ints, request: FitRequest, expert: Expert) -> None:
        keyed = np.flatnonzero(key[features.rows] >= 0)
        places = np.sort(np.random.default_rng(0).permutation(keyed)[:_MOST_TRIED])
        self._matrix, self._truth = np.asarray(features.matrix[places]), key[features.rows[places]]
        self.labels, self._most = 0, min(len(places) // 2, _MOST_TRIAL_LABELS)
        soft, self._runs = expert.for_rows(features.rows[places]), {}
        for name, is_hard, seed in product(COMPARED, (False, True), range(REPEATS)):
            settings = replace(request.settings, strategy=name)
            learner = Learner(self._matrix, request.class_count, settings, seed, features.embedded)
            told = Expert.certain(soft.class_count, soft.classes) if is_hard else soft
            self._runs[name, is_hard, seed] = label_with(learner, told, self._most)
        self._models: list[Model] = []

    def after(self, labels: int, progress: Progress = no_progress) -> tuple[int, dict[str, list[float]]]:
        """The labels reached, and each strategy's accuracy on the unlabeled items: soft, then hard."""
        while self.labels < min(labels, self._most):
            progress("Comparing", 0, 0)
            self._models, self.labels = [next(run).model for run in self._runs.values()], self.labels + 1
        if not self._models:
            return 0, {}
        accuracies = [
            np.delete(model.predicted_classes(self._matrix) == self._truth, model.training_set.rows).mean()
            for model in self._models
        ]
        means = np.reshape(accuracies, (len(COMPARED), 2, REPEATS)).mean(axis=2)
        return self.labels, dict(zip(COMPARED, means.tolist(), strict=True))


LectureStep = tuple[str, str]  # its name, and what happened


def learning_steps(model: PoolModel, names: Sequence[str]) -> list[LectureStep]:
    """What the model made of its newest label."""
    labels, settings = model.training_set, model.request.settings
    if not len(labels):
        return []
    name, stated = names[labels.classes[-1]], labels.probabilities[-1]
    answer, fitted = f"The expert said {name}, {stated:.0%} sure", counted(len(labels), "label")
    refit = f"The GP refitted on {fitted}"
    if settings.strategy == "eapc":
        refit = f"The SVM refitted on {fitted}, with surer answers further from the boundary"
    elif settings.strategy == "fsal":
        refit += f"; this one counts 1/p = {1 / labels.sampling_probabilities[-1]:.1f} times"
    return [("Answer", f"{answer}."), ("Refit", f"{refit}.")]


def choosing_steps(model: PoolModel, question: OpenQuery, names: Sequence[str]) -> list[LectureStep]:
    """How `model` came to ask the question."""
    choice = question.choice
    is_strategys = question.reason in (Reason.UNCERTAIN, Reason.FLOOR, Reason.INFLUENTIAL)
    if choice is not None and is_strategys and question.strategy == model.request.settings.strategy:
        match model.workings(question.row):
            case FsalWorkings() as fsal:
                return _fsal_steps(fsal, choice, model.request.settings.p_min, names)
            case EapcWorkings() as eapc:
                return _eapc_steps(eapc, model.request.settings.bins, names)
            case AutoWorkings() as auto:
                return _auto_steps(auto)
    return [("Next item", question.reason.explanation)]


def _fsal_steps(
    workings: FsalWorkings, choice: Choice, p_min: float, names: Sequence[str]
) -> list[LectureStep]:
    passed, chance = len(choice.passed_over), workings.chance_of_error
    stream = f"{counted(passed, 'item')} lost the coin flip before this one"
    belief = f"{names[workings.predicted]} {workings.mean:.2f} ± {workings.deviation:.2f}"
    return [
        ("Stream", f"{stream if passed else 'The next item came up'}."),
        ("Predict", f"The GP gives {belief} here."),
        ("Doubt", f"So the chance of being wrong is λ = {chance:.2f}."),
        ("Flip", f"p = max(λ, p_min {p_min:g}) = {choice.sampling_probability:.2f}, and the coin said ask."),
    ]


def _eapc_steps(workings: EapcWorkings, bins: int, names: Sequence[str]) -> list[LectureStep]:
    class_index, level = workings.likeliest
    low, high = 1 / len(names) + (1 - 1 / len(names)) * np.array([level, level + 1]) / bins
    likeliest = f"{names[class_index]}, {100 * low:.0f} to {high:.0%} sure"
    lead = f"{workings.over_the_mean:.1f} times the average of {counted(workings.candidates, 'item')}"
    return [
        ("Guess", f"Going by the labels nearby, the likeliest answer is {likeliest}."),
        ("Pick", f"Over all possible answers, this one should change the model most: {lead}."),
    ]


def _auto_steps(workings: AutoWorkings) -> list[LectureStep]:
    return [
        (
            "Score",
            f"It rated the {workings.candidates:,} items nearest a boundary by how much each would teach.",
        ),
        ("Draw", f"It drew among the best few, and got number {workings.place}."),
    ]
