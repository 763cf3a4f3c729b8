"""How many answers the guided first sample takes, with simulated people."""

import argparse
import csv
import os
import tempfile

import numpy as np

from workbench import Project
from workbench.session.samples import GUIDED, copy_sample, sample_named

# The probabilities that each person picks from, and how often they name the wrong class.
PEOPLE = {
    "always certain": ([1.0], 0.0),
    "mostly certain": ([1.0, 1.0, 1.0, 0.9, 0.9, 0.8], 0.0),
    "cautious": ([0.95, 0.9, 0.8, 0.8, 0.65], 0.0),
    "careless": ([1.0, 1.0, 1.0, 0.9, 0.9, 0.8], 0.02),
}


def answers_needed(seed, probabilities, slips):
    path, random = copy_sample(sample := sample_named(GUIDED), seed), np.random.default_rng(seed)
    with path.with_name(sample.answer_key).open(encoding="utf-8") as file:
        key = {row["id"]: sample.classes.index(row["class"]) for row in csv.DictReader(file)}
    with Project.open(path) as project:
        while not project.goal_status().reached:
            item = project.next_query().item
            named = sample.classes[key[item] ^ int(random.random() < slips)]
            project.label(item, named, float(random.choice(probabilities)))
        return len(project.labels())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(parser.parse_args().seeds)
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        for name, person in PEOPLE.items():
            counts = np.array([answers_needed(seed, *person) for seed in seeds])
            print(
                f"{name}: median {np.median(counts):g}, {counts.min()} to {counts.max()}, "
                f"{np.sum(counts <= 40)} of {len(counts)} within 40, the sample's own seed {counts[0]}"
            )
