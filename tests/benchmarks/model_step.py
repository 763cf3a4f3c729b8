"""One model step, `label` then `next_query` with its durable commit, beside scikit-activeml in the same run.

python -m tests.benchmarks.model_step [--items 100000] [--labels 500] [--steps 150]
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from workbench import Project

CLASSES = [f"class {number}" for number in range(10)]


def make_pool(folder, items, width=128):
    """Ten overlapping clusters, given as the project's own embeddings."""
    random = np.random.default_rng(0)
    truth = random.integers(len(CLASSES), size=items)
    features = random.standard_normal((items, width), np.float32)
    features += random.normal(0, 0.3, (len(CLASSES), width)).astype(np.float32)[truth]
    np.save(folder / "features.npy", features)
    (folder / "items.csv").write_text("id\n" + "".join(f"item{row}\n" for row in range(items)))
    return features, truth


def labeled_rows(items, count):
    return np.random.default_rng(1).choice(items, count, replace=False)


def write_labels(folder, ids, truth, count):
    random = np.random.default_rng(3)
    lines = (
        f"{ids[row]},{CLASSES[truth[row]]},{random.uniform(0.6, 1):.2f}\n"
        for row in labeled_rows(len(ids), count)
    )
    (folder / "labels.csv").write_text("id,class,probability\n" + "".join(lines))
    return folder / "labels.csv"


def timed(step, count):
    """(count, 2) Milliseconds by the clock, and of CPU."""
    times = []
    for _ in range(count):
        began = time.perf_counter(), time.process_time()
        step()
        times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    return 1000 * np.array(times)


def peer_times(features, truth, labeled):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.linear_model import LogisticRegression

    labels = np.full(len(truth), np.nan)
    labels[labeled] = truth[labeled]
    model = SklearnClassifier(LogisticRegression(max_iter=1000), classes=np.arange(len(CLASSES)))
    strategy = UncertaintySampling("margin_sampling", random_state=0)

    def step():
        (row,) = strategy.query(features, labels, model)
        labels[row] = truth[row]

    return timed(step, 8)[1:]


def own_times(folder, truth, labels, strategy, steps):
    random = np.random.default_rng(2)
    options = {"strategy": strategy, "id_column": "id", "embeddings": folder / "features.npy"}
    with Project.create(folder / f"{strategy}.wbp", folder / "items.csv", CLASSES, **options) as project:
        project.import_labels(write_labels(folder, project.items, truth, labels))
        query = project.next_query()

        def step():
            nonlocal query
            project.label(query.item, CLASSES[truth[int(query.item[4:])]], round(random.uniform(0.6, 1), 2))
            query = project.next_query()

        return timed(step, steps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=500)
    parser.add_argument("--steps", type=int, default=150, help="enough to include Auto's retuning")
    parser.add_argument("--strategies", default="auto,fsal,eapc")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_HOME"] = scratch
        features, truth = make_pool(Path(scratch), arguments.items)
        labeled = labeled_rows(arguments.items, arguments.labels)
        own = {
            strategy: own_times(Path(scratch), truth, arguments.labels, strategy, arguments.steps)
            for strategy in arguments.strategies.split(",")
        }
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        peer = np.median(peer_times(features, truth, labeled)[:, 0])
    print(f"{arguments.items:,} items, {arguments.labels:,} labels; peak {peak:.0f} MB; peer {peer:.0f} ms")
    for strategy, times in own.items():
        (median, processor), mean = np.median(times, axis=0), times[:, 0].mean()
        print(
            f"{strategy}: median {median:.1f} ms ({peer / median:.0f}x; {processor:.1f} of CPU), "
            f"mean {mean:.1f} ms ({peer / mean:.0f}x), longest {times[:, 0].max():.0f} ms"
        )


if __name__ == "__main__":
    main()
