"""Kill the workbench at random moments, and count what is lost: python -m tests.benchmarks.kills"""

import argparse
import os
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from tests.storage.killing import JOBS, delays, kill_once, prepare
from workbench import WorkbenchError


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    totals = {job: Counter() for job in JOBS}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_HOME"] = str(Path(scratch, "home"))
        prepare(Path(scratch))
        for number, delay in enumerate(delays(parser.parse_args().kills)):
            job = JOBS[number % len(JOBS)]
            try:
                totals[job] += kill_once(Path(scratch), job, delay)
            except (AssertionError, WorkbenchError):
                traceback.print_exc()
                totals[job] += Counter(kills=1, failed=1)
    names = ("kills", "in_a_commit", "acknowledged", "failed")
    print("job", *names, sep="\t")
    for job, counts in totals.items():
        print(job, *(counts[name] for name in names), sep="\t")
    sys.exit(any(counts["failed"] for counts in totals.values()))


if __name__ == "__main__":
    main()
