"""What the texts' wording and the class names add to the embedding, with Auto's model on random answers."""

import argparse
import csv
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import average_precision_score

from tests.made_data import write_rows
from workbench.core.progress import no_progress
from workbench.core.settings import Settings
from workbench.data.dataset import open_dataset
from workbench.data.features.meaning import name_slopes
from workbench.data.features.pipeline import extract
from workbench.data.features.recipe import Recipe
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet

# The file, its column of text and of tags, and the rows. The first 2,500 comments guided the design.
TASKS = {
    "goemotions": ("goemotions/comments.csv", "text", "tags", slice(2500, 5000)),
    "nudging": ("screening/nudging.csv", "title", "included", slice(None)),
    "software_reviews": ("screening/software_reviews.csv", "title", "included", slice(None)),
}


def precision(features, has_tag, slopes, count, seed):
    """Of one model for one tag, on the items without an answer."""
    known, rest = np.split(np.random.default_rng(seed).permutation(len(has_tag)), [count])
    learner = Learner(features.matrix, 2, Settings(), seed, features.embedded, name_slopes=slopes)
    model = learner.fit(TrainingSet.of(2, known, has_tag[known], np.ones(count), checks=np.ones(count)))
    return average_precision_score(has_tag[rest], model.pool_probabilities(rest)[:, 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--answers", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    for task in arguments.tasks:
        file, text, target, part = TASKS[task]
        with (Path(os.environ["WORKBENCH_DATA"]) / file).open(encoding="utf-8", newline="") as opened:
            rows = list(csv.DictReader(opened))[part]
        tags = sorted({tag for row in rows for tag in row[target].split("; ")} - {"0"})
        truth = np.array([[tag in row[target].split("; ") for row in rows] for tag in tags], int)
        for title, version in (("embedding", 2), ("embedding and wording", 3)):
            with TemporaryDirectory() as folder:
                table = write_rows(Path(folder, "texts.csv"), [{"text": row[text] or "."} for row in rows])
                *_, features = extract([open_dataset(table)], Recipe(version=version))
            ways = {title: [None] * len(tags)}
            if len(tags) > 1:  # a tag's odds are against all the others' names
                slopes = name_slopes(features, [(tag, "") for tag in tags], no_progress)
                ways[f"{title}, with the names"] = [np.outer(each, [-0.5, 0.5]) for each in slopes.T]
            for way, priors in ways.items():
                found = [
                    precision(features, has_tag, prior, arguments.answers, seed)
                    for seed in range(arguments.seeds)
                    for has_tag, prior in zip(truth, priors, strict=True)
                ]
                print(task, way, f"{np.mean(found):.3f}", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
