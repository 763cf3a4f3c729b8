"""The labeling loop with a simulated expert in the person's place, and its score on held-out items."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.core.reasons import BY_COIN, Reason
from workbench.learning.choice import Choice, Turn
from workbench.learning.learner import Learner
from workbench.learning.model import Model
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert


@dataclass(frozen=True)
class Step:
    choice: Choice
    model: Model  # with the answer to `choice` as its last label


def label_with(
    learner: Learner, expert: Expert, budget: int, progress: Progress = no_progress
) -> Iterator[Step]:
    """Ask, answer and refit, until `budget` labels are given or the pool runs out."""
    available = np.ones(learner.pool.size, bool)
    choices: list[Choice] = []
    model = learner.fit(_training_set(choices, expert))
    for step in range(budget):
        progress("Simulating", step, budget)
        choice = model.choose(Turn(available, step, choices[-1].cursor if choices else 0))
        if choice is None:
            return
        available[choice.row] = False
        choices.append(choice)
        model = learner.fit(_training_set(choices, expert))
        yield Step(choice, model)


def _training_set(choices: list[Choice], expert: Expert) -> TrainingSet:
    rows = np.array([choice.row for choice in choices], np.int64)
    return TrainingSet.of(
        expert.class_count,
        rows,
        expert.classes[rows],
        expert.probabilities[rows],
        [choice.sampling_probability if choice.reason in BY_COIN else 1.0 for choice in choices],
        [choice.reason is Reason.CHECK for choice in choices],
    )


# A list of numbers for each measure, which JSON can hold.
Record = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Exam:
    """Held-out items. Each measure is a (items, classes) table of what each prediction is worth."""

    features: Floats
    measures: Mapping[str, Floats]

    @classmethod
    def of(cls, features: Floats, truth: Ints, class_count: int) -> "Exam":
        return cls(features, {"accuracy": np.eye(class_count, dtype=np.float32)[truth]})

    def marks(self, predicted: Ints) -> dict[str, float]:
        """NaN marks an item that a measure leaves out."""
        items = np.arange(len(predicted))
        return {
            name: float(np.nanmean(worth[items, predicted], dtype=np.float64))
            for name, worth in self.measures.items()
        }


def learning_curve(
    learner: Learner, expert: Expert, exam: Exam, checkpoints: Sequence[int], progress: Progress
) -> Record:
    """The exam's marks at each number of labels, and the CPU seconds spent learning and choosing so far."""
    record: Record = {"labels": [], "seconds": [], **{name: [] for name in exam.measures}}
    spent, resumed = 0.0, time.thread_time()
    for labels, step in enumerate(label_with(learner, expert, checkpoints[-1], progress), 1):
        if labels in checkpoints:
            spent += time.thread_time() - resumed
            marks = exam.marks(step.model.predicted_classes(exam.features))
            for name, value in {"labels": labels, "seconds": spent, **marks}.items():
                record[name].append(value)
            resumed = time.thread_time()
    return record
