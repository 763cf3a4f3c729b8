"""Tags and several questions: what the model learns, what a step costs, and how often a statement is false.

python -m tests.benchmarks.tags precision [--seeds 5] [--strategies auto]    (needs WORKBENCH_DATA)
python -m tests.benchmarks.tags speed [--items 100000]
python -m tests.benchmarks.tags statements [--seeds 15]
"""

import argparse
import os
import tempfile
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from tests.benchmarks.model_step import CLASSES, make_pool, timed
from tests.made_data import read_rows
from tests.rehearsals import Rehearsal
from tests.tagged import Tagged
from workbench import Project
from workbench.core.progress import no_progress
from workbench.goals.results import final_classes
from workbench.inference.betting import audit_wealth
from workbench.session.training import all_features

ANSWERS, FIRST_SEED = 300, 10  # lower seeds guided the design


def rehearsal(project, features, seed, strategy="auto"):
    session = project.session.rehearsal()
    session.set_facts({"seed": seed})
    session.set_settings(replace(session.settings, strategy=strategy))
    return Rehearsal(session).share_features(features)


def precision(folder, arguments):
    data = Path(os.environ["WORKBENCH_DATA"], "goemotions/comments.csv")
    rows = read_rows(data)
    tags = sorted({tag for row in rows for tag in row["tags"].split("; ")})
    truth = np.array([[tag in row["tags"].split("; ") for tag in tags] for row in rows])
    project = Rehearsal.create(folder / "p.wbp", data, tags, kind="tags", id_column="id", ignore="tags")
    features, seeds = all_features(project.session.pool, no_progress), FIRST_SEED + np.arange(arguments.seeds)

    def ours(strategy, seed):
        run, asked = rehearsal(project, features, seed, strategy), []
        for _ in range(ANSWERS):
            asked.append(run.session.row_of(item := run.next_query().item))
            run.label(item, compress(tags, truth[asked[-1]]))
        return asked, run.predict().probabilities

    def peer(_, seed):
        asked = np.random.default_rng(seed).choice(len(rows), ANSWERS, replace=False)
        words = TfidfVectorizer(sublinear_tf=True).fit_transform(row["text"] for row in rows)
        scores = np.zeros(truth.shape)
        for tag in np.flatnonzero(truth[asked].any(axis=0)):
            model = LogisticRegression(C=10).fit(words[asked], truth[asked, tag])
            scores[:, tag] = model.decision_function(words)
        return asked, scores

    for name, way in (dict.fromkeys(arguments.strategies, ours) | {"TF-IDF": peer}).items():
        runs = (way(name, int(seed)) for seed in seeds)
        found = [average_precision_score(*(np.delete(x, asked, 0) for x in (truth, p))) for asked, p in runs]
        print(f"{name}: {np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})", flush=True)


def speed(folder, arguments):
    features, truth = make_pool(folder, arguments.items)
    tags, has = [f"tag {number}" for number in range(30)], features[:, :30] > np.linspace(1, 2.5, 30)

    def made(name, classes, **options):
        sources = {"id_column": "id", "embeddings": folder / "features.npy"}
        return Project.create(folder / f"{name}.wbp", folder / "items.csv", classes, **sources, **options)

    def one():
        single.label(item := single.next_query().item, CLASSES[truth[int(item[4:])]])

    def thirty():
        tagged.label(item := tagged.next_query().item, compress(tags, has[int(item[4:])]))

    def five():
        row = int((step := several.next_item()).item[4:])
        for number, name in enumerate(step.questions):
            answer = CLASSES[truth[row]] if name == "class" else "yes" if features[row, number] > 0 else "no"
            several.question(name).label(step.item, answer)

    single, tagged, several = made("one", CLASSES), made("tags", tags, kind="tags"), made("five", CLASSES)
    for number in range(4):
        several.add_question(f"question {number}", ["yes", "no"])
    for name, step in {"One question": one, "30 tags": thirty, "5 questions": five}.items():
        cpu = timed(step, ANSWERS)[ANSWERS // 3 :, 1]
        print(f"{name}: median {np.median(cpu):.1f} ms of CPU, mean {cpu.mean():.1f}", flush=True)


def false_on_arrays(runs=2000, size=5000, allowed=100, most=400):
    """The audit of single tags, with the boldest bets, where 14% too many are wrong."""
    random, draws, false = np.random.default_rng(0), np.arange(most), 0
    losses = np.repeat([0.25, 0.5, 0], [304, 76, size - 380])  # an item has four tags
    for _ in range(runs):
        hits = random.permutation(losses)[:most]
        for n in range(20, most + 1, 20):
            masks, gaps = (hits[:n], hits[:n], np.zeros(n, bool)), np.full(n, 0.95 * allowed)
            if audit_wealth(size, draws[:n], draws[:n], *masks, allowed, gaps, 0).max() >= np.log(20):
                false += losses.sum() - hits[:n].sum() > allowed
                break
    return false / runs


def statements(folder, arguments):
    print(f"On arrays: {false_on_arrays():.1%} false at a risk of 5%")
    fruit = Tagged(folder, 400, noise=0.3)
    project, rows = fruit.project(), np.arange(400)
    features = all_features(project.session.pool, no_progress)

    def wrong(run, unit, stated):
        final = (
            final_classes(run.session, None).of_rows(rows, run.model().predict_answers(rows)).distributions
        )
        errors = np.abs(final - fruit.stated) if stated else (final >= 0.5) != fruit.truth
        return (errors.max(axis=1) if unit == "items" else errors).mean()

    for goal, option, unit, limit in (
        ("finish", "error", "items", 0.25),
        ("finish", "error", "tags", 0.08),
        ("probabilities", "gap", "items", 0.2),
        ("probabilities", "gap", "tags", 0.1),
        ("count", "margin", None, 0.07),
    ):
        found = []
        for seed in range(arguments.seeds):
            run = rehearsal(project, features, seed, "fsal")
            run.set_goal(goal, **{option: limit}, **({"unit": unit} if unit else {}))
            answers = fruit.work(run, softly=goal == "probabilities")
            if unit:
                found.append((answers, (error := wrong(run, unit, option == "gap")) > limit, error))
            else:
                pairs = list(zip(run.shares().values(), fruit.truth.mean(axis=0), strict=True))
                found.append((answers, np.mean([not s.low <= true <= s.high for s, true in pairs]), np.nan))
        answers, false, error = np.mean(found, axis=0)
        off = f", by {unit} {error:.3f} off" if unit else ""
        print(f"{goal} {limit}: {answers:.0f} answers, {false:.1%} false{off}", flush=True)


def main():
    parts = {part.__name__: part for part in (precision, speed, statements)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--strategies", nargs="+", default=["auto"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](Path(folder), arguments)


if __name__ == "__main__":
    main()
