"""Whether a model updated through 2,000 labels, undos and corrections equals one fitted afresh.

python -m tests.benchmarks.long_run
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.model_step import CLASSES, make_pool
from workbench import Project


def label_untidily(project, truth, count):
    """One step in twenty is an undo, and one in twenty a correction of any earlier label."""
    random, labeled = np.random.default_rng(0), []
    while len(labeled) < count:
        query, move, probability = project.next_query(), random.random(), round(random.uniform(0.5, 1), 2)
        if move < 0.05 and project.undo():
            labeled = [label.item for label in project.labels()]
        elif move < 0.1 and labeled:
            project.label(random.choice(labeled), random.choice(CLASSES), probability)
        else:
            project.label(query.item, CLASSES[truth[int(query.item[4:])]], probability)
            labeled.append(query.item)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=2000)
    parser.add_argument("--strategies", default="auto,fsal,eapc")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_HOME"], folder = scratch, Path(scratch)
        _, truth = make_pool(folder, 20_000)
        for strategy in arguments.strategies.split(","):
            options = {"strategy": strategy, "id_column": "id", "embeddings": folder / "features.npy"}
            with Project.create(
                folder / f"{strategy}.wbp", folder / "items.csv", CLASSES, **options
            ) as project:
                label_untidily(project, truth, arguments.labels)
                with Project.open(project.path) as fresh:
                    updated, refitted = project.predict().probabilities, fresh.predict().probabilities
                    print(
                        f"{strategy}: "
                        f"probabilities differ by at most {np.abs(updated - refitted).max():.1e}; "
                        f"same class for {np.mean(updated.argmax(axis=1) == refitted.argmax(axis=1)):.2%}; "
                        f"same next query: {project.next_query().item == fresh.next_query().item}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
