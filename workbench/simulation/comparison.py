"""What a simulation found, and the files that it can be saved as."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, listing
from workbench.core.paths import require_folder
from workbench.core.settings import STRATEGIES
from workbench.goals.registry import GOALS
from workbench.simulation.report import Draw, Report, bands, csv_text, picture, write
from workbench.simulation.statistics import Curves, Estimate, labels_saved
from workbench.simulation.trials import Record

BASELINE = "random"
FORMATS = (".csv", ".json", ".html", ".png", ".svg")
_Y_LABEL = "Accuracy on held-out items, %"
_FIRST_COUNTED = 10  # labels; before that, accuracy is mostly luck


@dataclass(frozen=True, eq=False)
class Outcome:
    """One strategy's results. Accuracies run from 0 to 1, and every interval is a 95% one."""

    accuracies: Floats  # (repeats, checkpoints)
    curve: list[Estimate]  # at each checkpoint
    mean: Estimate  # along the curve
    gain: Estimate  # of that mean over random selection's, repeat by repeat
    labels_saved: Estimate  # in reaching random selection's final accuracy; minus infinity if it never does


@dataclass(frozen=True)
class GoalOutcome:
    """One strategy's runs to a goal. Each list has an entry for each repeat."""

    labels: list[int]
    figures: list[float]  # by the expert's answers to all items: the error, the worst miss or the recall
    statements: int  # for a count, intervals
    wrong: int  # of those

    @classmethod
    def of(cls, records: list[Record]) -> "GoalOutcome":
        holds = [held for record in records for held in record["holds"]]
        labels, figures = ([record[name][0] for record in records] for name in ("labels", "figure"))
        return cls(list(map(int, labels)), figures, len(holds), holds.count(0))


@dataclass(frozen=True, eq=False)
class Comparison:
    labels: list[int]  # the checkpoints
    strategies: dict[str, Outcome]
    setup: dict[str, Any]  # what was simulated
    notes: list[str]
    goals: dict[str, GoalOutcome] = field(default_factory=dict)  # by strategy, if a goal was given

    @classmethod
    def of(cls, curves: Mapping[str, Curves], setup: dict[str, Any], notes: list[str]) -> "Comparison":
        baseline = curves[BASELINE]
        first = min(_FIRST_COUNTED, baseline.labels[-1])
        outcomes = {
            name: Outcome(
                own.values,
                [point.as_share() for point in own.band()],
                own.between(first).mean().as_share(),
                own.minus(baseline).between(first).mean(),
                labels_saved(own, baseline),
            )
            for name, own in curves.items()
        }
        return cls(baseline.labels.tolist(), outcomes, setup, notes)

    def description(self) -> str:
        setup = self.setup
        columns = f"\nLearning from: {listing(setup['columns'], 40)}." if setup["columns"] else ""
        return (
            f"{setup['data']}: {len(setup['classes'])} classes, {setup['pool']:,} items to choose from and "
            f"{setup['held_out']:,} held out; repeats: {setup['repeats']}.\n"
            f"Expert: {setup['expert']}.{columns}"
        )

    def table(self) -> list[list[str]]:
        """The summary as text, under a row of headings."""
        rows = [["Strategy", "Mean accuracy, %", f"At {self.labels[-1]} labels", "Gain", "Labels saved"]]
        for name, outcome in self.strategies.items():
            own = [f"{outcome.mean.times(100):.1f}", f"{outcome.curve[-1].times(100):.1f}"]
            against = [f"{outcome.gain.times(100):+.1f}", _saved_text(outcome.labels_saved)]
            rows.append([name, *own, *(["", ""] if name == BASELINE else against)])
        return rows

    def __str__(self) -> str:
        parts = [self.description(), _aligned(self.table()), _LEGEND]
        if self.goals:
            parts += [self._goal_legend(), _aligned(self._goal_table())]
        return "\n\n".join(parts)

    def to_json(self) -> str:
        strategies = {
            name: asdict(outcome) | {"accuracies": outcome.accuracies.tolist()}
            for name, outcome in self.strategies.items()
        }
        whole = {"setup": self.setup, "notes": self.notes, "labels": self.labels, "strategies": strategies}
        if self.goals:
            whole["goals"] = {name: asdict(outcome) for name, outcome in self.goals.items()}
        # JSON has neither NaN nor infinity.
        return json.dumps(json.loads(json.dumps(whole), parse_constant=lambda _: None), indent=1)

    def to_csv(self) -> str:
        header = ["strategy", "labels", "accuracy", "low", "high"]
        rows: list[list[object]] = [[*header, "labels_saved", "labels_saved_low", "labels_saved_high"]]
        for name, outcome in self.strategies.items():
            for labels, point in zip(self.labels, outcome.curve, strict=True):
                numbers = (*astuple(point), *astuple(outcome.labels_saved))
                rows.append([name, labels, *(round(n, 6) if math.isfinite(n) else "" for n in numbers)])
        return csv_text(rows)

    def save(self, path: str | PathLike[str]) -> None:
        """As CSV, JSON, an HTML report, or a PNG or SVG chart, by the file's ending."""
        path = Path(path)
        check_output(path)
        kind = path.suffix.lower()
        texts = {".csv": self.to_csv, ".json": self.to_json, ".html": self._html}
        write(path, texts[kind]() if kind in texts else picture(self._panels(), _Y_LABEL, kind=kind[1:]))

    def _goal_legend(self) -> str:
        goal = dict(self.setup["goal"])
        name, options = goal.pop("name"), ", ".join(f"{key} {value}" for key, value in goal.items() if value)
        return (
            f"The goal {name} ({options}), on all {self.setup['pool'] + self.setup['held_out']:,} items.\n"
            "Each figure is the mean of the repeats, with the least and the most in brackets."
        )

    def _goal_table(self) -> list[list[str]]:
        goal = self.setup["goal"]["name"]
        failed = "Intervals that missed" if goal == "count" else "False statements"
        rows = [["Strategy", "Labels needed", f"{GOALS[goal].figure_title}, %", failed]]
        for name, outcome in self.goals.items():
            labels, figures = np.array(outcome.labels), 100 * np.array(outcome.figures)
            needed = f"{labels.mean():,.0f} ({labels.min():,} to {labels.max():,})"
            figure = f"{figures.mean():.1f} ({figures.min():.1f} to {figures.max():.1f})"
            rows.append([name, needed, figure, f"{outcome.wrong:,} of {outcome.statements:,}"])
        return rows

    def _panels(self) -> dict[str, Draw]:
        curves = {name: Curves(np.array(self.labels), o.accuracies) for name, o in self.strategies.items()}
        order = list(dict.fromkeys(["fsal", BASELINE, *STRATEGIES]))  # coloured as FSAL and Passive are
        return {self.setup["data"]: bands(curves, order)}

    def _html(self) -> str:
        page = Report(f"Strategies compared on {self.setup['data']}")
        for text in (self.description(), *self.notes):
            page.text(text)
        header, *rows = self.table()
        page.table(header, rows)
        page.text(_LEGEND)
        page.figure(
            "curves", "Accuracy against the number of labels, for each strategy", self._panels(), _Y_LABEL
        )
        if self.goals:
            header, *rows = self._goal_table()
            page.text(self._goal_legend())
            page.table(header, rows)
        return page.html()


_LEGEND = (
    "Brackets hold 95% intervals. Gain is points of mean accuracy over random selection;\n"
    "it counts each strategy's model as well as its choice of items.\n"
    "Labels saved is how many fewer it takes to reach the accuracy at which random selection ends."
)


def check_output(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise WorkbenchError(f"Cannot save results as {path.name}. End the name in {', '.join(FORMATS)}.")
    require_folder(path.parent)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _saved_text(saved: Estimate) -> str:
    if math.isinf(saved.value):
        return "not reached"
    return f"{saved:.0f}".replace("-inf", "not reached")
