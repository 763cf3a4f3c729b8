"""Accuracy on the unlabeled items under Auto, with and without the class names as a head start."""

import argparse
from pathlib import Path
from string import ascii_uppercase

import numpy as np

from tests.benchmarks.pretrained import tasks
from workbench.core.progress import no_progress
from workbench.core.settings import Settings
from workbench.data.features.meaning import name_slopes
from workbench.data.features.pipeline import extract
from workbench.data.features.recipe import Recipe
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet
from workbench.simulation.experts import Expert
from workbench.simulation.trials import label_with

_COUNTS = (0, 10, 25, 40, 150)


def curve(features, names, truth, seed):
    count = truth.max() + 1
    slopes = name_slopes(features, [(name, "") for name in names], no_progress)
    learner = Learner(features.matrix, count, Settings(strategy="auto"), seed, True, name_slopes=slopes)
    models = [learner.fit(TrainingSet.of(count, [], [], []))]
    models += (step.model for step in label_with(learner, Expert.certain(count, truth), _COUNTS[-1]))
    for labels in _COUNTS:
        rest = np.setdiff1d(np.arange(len(truth)), models[labels].training_set.rows)
        right = models[labels].predicted_classes(features.matrix[rest]) == truth[rest]
        yield 100 * right.mean() if models[labels].has_guesses else np.nan


def ways(dataset, names):
    recipe = Recipe(image="siglip")
    if dataset.has_images:
        yield "`dinov2`", Recipe(), []
    yield "No names", recipe, []
    yield "The names", recipe, names
    yield "“type A”, “type B”…", recipe, [f"type {letter}" for letter in ascii_uppercase[: len(names)]]
    yield "All names swapped", recipe, [*names[1:], names[0]]
    if len(names) > 2:
        yield "Two names swapped", recipe, [names[1], names[0], *names[2:]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--task", action="append")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for task in arguments.task or (*tasks.IMAGES, *tasks.TEXTS):
        dataset, names, truth = tasks.load(task, arguments.data)
        for title, recipe, given in ways(dataset, names):
            [features] = extract([dataset], recipe)
            curves = [list(curve(features, given, truth, seed)) for seed in range(arguments.seeds)]
            cells = (f"{mean:.1f}".replace("nan", "") for mean in np.mean(curves, axis=0))
            print(f"| {task} | {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
