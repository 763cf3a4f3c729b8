"""What a long list of classes costs, and Label everything on ImageNetV2's 1,000 with a model's guesses."""

import argparse
import csv
import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from tests.made_data import write_rows
from workbench import Project


def answer(project, truth, most, seconds=np.inf):
    """Returns the CPU time of each step."""
    times = []
    while len(times) < most and sum(times) < seconds:
        start = time.process_time()
        if (project.goal["name"] != "model" and project.goal_status().reached) or not (
            query := project.next_query()
        ):
            break
        project.label(query.item, truth[query.item])
        times.append(time.process_time() - start)
    return np.array(times)


def steps(folder, options):
    """20 classes are in use, in 20,000 rows of 10 numbers."""
    random = np.random.default_rng(0)
    classes = random.integers(20, size=20_000)
    points = random.normal(size=(20, 10))[classes] * 2 + random.normal(size=(len(classes), 10))
    rows = [
        {"id": f"i{n}"} | {f"x{c}": f"{x:.3f}" for c, x in enumerate(row)} for n, row in enumerate(points)
    ]
    data, truth = write_rows(folder / "data.csv", rows), {f"i{n}": f"c{c}" for n, c in enumerate(classes)}
    for count in options.classes:
        with Project.create(
            folder / f"{count}.wbp", data, [f"c{n}" for n in range(count)], id_column="id"
        ) as made:
            step = np.median(answer(made, truth, 120)[-40:])
            made.set_goal("finish")
            tracemalloc.start()
            goal_steps = answer(made, truth, 60)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        print(
            f"{count} classes: a step {1000 * step:.0f} ms; 60 steps of Label everything "
            f"{goal_steps.sum():.1f} s, at most {peak / 1e6:.0f} MB"
        )


def imagenet(folder, options):
    """The images are not at hand, so the only feature is a column of noise."""
    source = Path(os.environ["WORKBENCH_DATA"]) / "suggestions/imagenetv2.csv"
    with source.open(encoding="utf-8") as file:
        truth = {row["id"]: row["truth"] for row in csv.DictReader(file)}
    noise = np.random.default_rng(0).normal(size=len(truth))
    data = write_rows(
        folder / "data.csv", [{"id": i, "x": f"{x:.8f}"} for i, x in zip(truth, noise, strict=True)]
    )
    with Project.create(
        folder / "p.wbp", data, list(map(str, range(1000))), id_column="id", goal="finish"
    ) as made:
        made.import_suggestions(source, class_column="model", probability_column="confidence", id_column="id")
        times = answer(made, truth, len(truth), options.seconds)
        print(f"{len(times)} answers in {times.sum():.0f} s, median {1000 * np.median(times):.0f} ms")
        print((status := made.goal_status()).text, status.labels_left)
        if status.reached:
            made.export(folder / "out.npz", whole_pool=True)
            with np.load(folder / "out.npz") as out:
                print(f"wrong: {np.mean(out['final_class'] != [truth[item] for item in out['id']]):.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["steps", "imagenet"])
    parser.add_argument("--classes", type=int, nargs="+", default=[20, 2000])
    parser.add_argument("--seconds", type=float, default=np.inf, help="of CPU time, after which to give up")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"steps": steps, "imagenet": imagenet}[chosen.task](Path(scratch), chosen)
