"""Merge the 27 annotators of Face Sentiment, a project each: python -m tests.benchmarks.team --data DIR"""

import argparse
import os
import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from tests.made_data import read_rows
from workbench import Project

CLASSES = ["neutral", "happy", "sad", "angry"]


def make_projects(data, folder):
    """Every other annotator gets a copy; the rest start their own, with the classes in another order."""
    item_of = {row["id"]: Path(row["file"]).name for row in read_rows(data / "labels.csv")}
    votes = defaultdict(lambda: defaultdict(list))
    for row in read_rows(data / "votes.csv"):
        votes[row["annotator"]][row["vote"]].append(item_of[row["id"]])
    Project.create(folder / "start.wbp", data / "images", CLASSES, features="classical").close()
    for number, (name, given) in enumerate(sorted(votes.items())):
        path = folder / f"{name}.wbp"
        if number % 2:
            Project.create(path, data / "images", CLASSES[::-1], features="classical").close()
        else:
            shutil.copy(folder / "start.wbp", path)
        with Project.open(path, annotator=name) as project:
            for class_name, items in given.items():
                project.label(items, class_name)
        yield path


def main():
    import krippendorff
    import pandas
    from crowdkit.aggregation import DawidSkene

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data / "papers/face_sentiment"
    rows = {Path(row["file"]).name: row for row in read_rows(data / "labels.csv")}
    counts = {item: np.array([int(row[f"votes_{name}"]) for name in CLASSES]) for item, row in rows.items()}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_HOME"] = str(Path(scratch, "home"))
        projects, out = list(make_projects(data, Path(scratch))), Path(scratch, "team.wbp")
        started = time.process_time()
        print(Project.merge(out, projects), f"({time.process_time() - started:.1f} s of CPU time)")
        print("Again:", Project.merge(out, projects).added, "entries added")
        with Project.open(out) as team:
            labels, alpha = team.labels(), team.agreement().alpha
            print(team.agreement().text)
            team.export(Path(scratch, "answers.csv"), "crowd-kit")
        theirs = DawidSkene().fit_predict(pandas.read_csv(Path(scratch, "answers.csv")))
    reference = krippendorff.alpha(value_counts=list(counts.values()), level_of_measurement="nominal")
    print(f"Alpha: {alpha:.9f}; the krippendorff package, from the published counts: {reference:.9f}")
    gaps = [abs(list(x.distribution.values()) - counts[x.item] / counts[x.item].sum()).max() for x in labels]
    print(f"Largest gap between the consensus and the published shares of votes: {max(gaps):.1e}")
    print(f"The consensus is right on {np.mean([x.class_name == rows[x.item]['truth'] for x in labels]):.1%}")
    print(f"Dawid-Skene, on the export: {np.mean([rows[i]['truth'] == c for i, c in theirs.items()]):.1%}")


if __name__ == "__main__":
    main()
