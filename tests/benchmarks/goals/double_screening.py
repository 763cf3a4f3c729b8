"""How often Find's statement is false for two screeners who slip, and merge their copies now and then."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.goals.searches import rare_pool
from workbench import Project

SIZE, FINDS, RECALL, SLIPS = 100, 25, 0.8, 0.03


def recall_at_the_stop(folder, seed):
    """The features say little, so the draws have to carry the statement. Only one of the two slips."""
    pool, random = rare_pool(folder, SIZE, FINDS, 1), np.random.default_rng(seed)
    ana = pool.project
    ana.session.set_facts({"seed": seed})
    ana.set_goal("find", class_name="rare", recall=RECALL)
    with ana, Project.open(ana.split_work(["ana", "ben"], 1)["ben"]) as ben:
        while not ana.goal_status().reached:
            for person, slips in ((ana, 0), (ben, SLIPS)):
                for _ in range(random.integers(5, 40)):
                    if query := person.next_query():
                        is_rare = pool.truth[pool.rows[query.item]] != (random.random() < slips)
                        person.label(query.item, "rare" if is_rare else "usual")
            ana.merge_from(ben.path)
            for item in ana.disagreements():
                ana.rule(item, ana.classes[pool.truth[pool.rows[item]]])
            ben.merge_from(ana.path)
        return sum(label.class_name == "rare" for label in ana.labels()) / FINDS, len(ana.labels())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = []
    with TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_HOME"] = scratch
        for seed in range(parser.parse_args().runs):
            (folder := Path(scratch, str(seed))).mkdir()
            runs.append(recall_at_the_stop(folder, seed))
    recalls, read = np.array(runs).T
    print(f"False: {np.sum(recalls < RECALL)} of {len(runs)}.")
    print(f"Mean recall: {recalls.mean():.1%}. Items read: {read.mean():.0f} of {SIZE}.")


if __name__ == "__main__":
    main()
