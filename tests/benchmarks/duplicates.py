"""Duplicates, wrong joins and CPU time: python -m tests.benchmarks.duplicates --data DIR [--peer PYTHON]

PYTHON is the interpreter of an environment that has bib-dedupe.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.made_data import read_rows
from tests.made_papers import papers, relisted, write_references
from workbench import Project

# Its pool of processes counts towards its time; starting Python and importing do not.
PEER = """
import json, os, sys, pandas
from bib_dedupe.bib_dedupe import block, cluster, match, prep
records = pandas.read_csv(sys.argv[1], dtype=str).drop(columns="same_as").rename(columns={"id": "ID"})
start = sum(os.times()[:4])
works = cluster(match(block(prep(records.assign(ENTRYTYPE="article")))))
print(json.dumps([[list(work) for work in works], sum(os.times()[:4]) - start]))
"""


def ours(table):
    """The time is that of making the whole project."""
    with tempfile.TemporaryDirectory() as folder:
        start, options = time.process_time(), {"id_column": "id", "ignore": ["same_as"], "features": "tfidf"}
        with Project.create(Path(folder, "p.wbp"), table, ["in", "out"], **options) as project:
            return project.duplicates(), time.process_time() - start, project.doubtful_duplicates()


def report(name, table, works, seconds, doubts=()):
    truth = {row["id"]: row["same_as"] for row in read_rows(table)}
    wrong = sum(len({truth[item] for item in work}) - 1 for work in works)
    found, there = sum(len(work) - 1 for work in works) - wrong, len(truth) - len(set(truth.values()))
    doubtful = f"{len(doubts)} doubtful, of which {sum(truth[a] == truth[b] for a, b in doubts)} true"
    print(f"{table.stem}, {name}: {found} of {there}, {wrong} wrong, {doubtful}, {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("WORKBENCH_DATA"))
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    for table in sorted((arguments.data / "duplicates").glob("*.csv")):
        ours(table)  # so that imports are not timed
        report("ours", table, *ours(table))
        if arguments.peer:
            said = subprocess.run([arguments.peer, "-c", PEER, table], capture_output=True, check=True).stdout
            report("bib-dedupe", table, *json.loads(said.splitlines()[-1]))
    with tempfile.TemporaryDirectory() as folder:
        rows = [paper | {"same_as": paper["id"]} for paper in papers(35_000)]
        table = write_references(Path(folder, "invented.csv"), rows + list(map(relisted, rows[:15_000])))
        report("ours", table, *ours(table))


if __name__ == "__main__":
    main()
