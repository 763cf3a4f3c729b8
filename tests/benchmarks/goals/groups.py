"""What answering by the group saves, and whether the statements hold when the person overlooks exceptions."""

import argparse
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.made_survey import CLASSES, answer_by_group, make_table
from workbench import Project, WorkbenchError

BURSTS, ANSWERS = 300, 100
OPENS = -1  # in place of a share: the person steps through every frame


class Run:
    """A new survey, and a person who answers singly or, overlooking a share of the exceptions, by group."""

    def __init__(self, folder, seed, overlooked, goal, strategy=None):
        self.survey = make_table(folder / "frames.csv", BURSTS, seed, separation=3.5, odd=0.15)
        self.truth, self.asked, self.by_group = self.survey.truth, [], overlooked is not None
        options = {"id_column": "id", "seed": seed, "strategy": strategy}
        self.project = Project.create(folder / "p.wbp", self.survey.path, CLASSES, **options)
        random = np.random.default_rng(seed)
        self.missed = {item for item in self.truth if random.random() < (overlooked or 0)}
        if self.by_group:
            self.project.group_items(within_seconds=30)
        self.project.set_goal(**goal)
        while (
            len(self.asked) < ANSWERS if goal["name"] == "model" else not self.project.goal_status().reached
        ):
            self.asked.append(query := self.project.next_query())
            item = query.item
            if self.by_group:
                answer_by_group(self.project, item, self.truth, self.missed, opens=overlooked == OPENS)
            else:
                self.project.label(item, self.truth[item])

    def effort(self):
        yield "questions", len(self.asked)
        bursts = [query.item.partition("f")[0] for query in self.asked]
        again = [query.kind for at, query in enumerate(self.asked) if bursts[at] in bursts[:at]]
        yield "about an answered burst, %", 100 * len(again) / len(bursts)
        yield (
            "and not drawn for a statement, %",
            100 * sum(k not in ("audit", "sample") for k in again) / len(bursts),
        )

    def held(self, unit):
        units = self.survey.bursts if unit == "group" else [[item] for item in self.truth]
        for name, share in self.project.shares(unit=unit).items():
            true = np.mean([any(self.truth[item] == name for item in each) for each in units])
            yield (
                f"{unit} shares{' of empty' * (name == 'empty')} held, %",
                100 * (share.low <= true <= share.high),
            )


def model(folder, seed, overlooked):
    run = Run(folder, seed, overlooked, {"name": "model"})
    yield from run.effort()
    labeled, found, accuracy = (
        {each.item for each in run.project.labels()},
        run.project.predict(),
        run.project.accuracy(),
    )
    guesses = zip(found.items, found.probabilities.argmax(axis=1), strict=True)
    true = np.mean([CLASSES[guess] == run.truth[item] for item, guess in guesses if item not in labeled])
    yield "accuracy less the true one, points", 100 * (accuracy.estimate - true)
    yield "its 90% interval held, %", 100 * (accuracy.low <= true <= accuracy.high)
    if run.by_group:
        yield from run.held("group")
    run.project.close()


def finish(folder, seed, overlooked):
    run = Run(folder, seed, overlooked, {"name": "finish", "error": 0.05})
    yield from run.effort()
    run.project.export(out := folder / "all.jsonl", whole_pool=True)
    rows = map(json.loads, out.read_text().splitlines())
    wrong = np.mean([row["final_class"] != run.truth[row["id"]] for row in rows])
    yield "labels wrong, %", 100 * wrong
    yield "false statements, %", 100 * (wrong > 0.05)
    run.project.close()


def items(folder, seed, overlooked):
    run = Run(folder, seed, overlooked, {"name": "count", "margin": 0.08})
    yield from (*run.effort(), *run.held("item"))
    for about in ("by groups", "by items"):  # the sites do not differ
        with suppress(WorkbenchError):
            found = run.project.compare("deer", "site")
            yield f"difference {about} held, %", 100 * (found.low <= 0 <= found.high)
        run.project.group_items()
    run.project.close()


def events(folder, seed, overlooked):
    run = Run(folder, seed, overlooked, {"name": "count", "margin": 0.08, "unit": "group"})
    yield from (*run.effort(), *run.held("group"))
    asked = {query.item for query in run.asked}
    drawn = [burst for burst in run.survey.bursts if asked.intersection(burst)]
    yield from (("bursts drawn", len(drawn)), ("frames in those", sum(map(len, drawn))))
    run.project.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["model", "finish", "items", "events"])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--first", type=int, default=100, help="the first seed")
    parser.add_argument("--overlooked", type=float, help="-1 opens every frame; without it, single answers")
    options, figures = parser.parse_args(), defaultdict(list)
    for seed in range(options.first, options.first + options.runs):
        with TemporaryDirectory() as folder:
            for name, value in globals()[options.job](Path(folder), seed, options.overlooked):
                figures[name].append(value)
    for name, values in figures.items():
        print(f"{name}: {np.mean(values):.1f} (of {len(values)})")


if __name__ == "__main__":
    main()
