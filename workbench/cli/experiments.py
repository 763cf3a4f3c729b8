"""The commands that compare strategies with a simulated expert, on your data or on a paper's."""

import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from workbench.cli import options
from workbench.cli.terminal import bar, consent, say
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.settings import STRATEGIES
from workbench.data.features.registry import TEXT, choices_in_words, with_role

_SECONDS_BETWEEN_LINES = 20
_REVIEW_FEATURES = with_role("offline", TEXT).name


def simulate(
    data: options.Data,
    truth: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The known classes; for images, 'subfolders' or a table of them."),
    ] = None,
    strategies: Annotated[
        str | None, Option(metavar="A,B", help=f"Any of {', '.join(STRATEGIES)}. By default, all.")
    ] = None,
    budget: Annotated[int, Option(help="Labels in each run.")] = 150,
    repeats: Annotated[int, Option(help="Runs of each strategy, each on another split.")] = 10,
    seed: Annotated[int, Option(help="Fixes every random draw.")] = 0,
    key: Annotated[Path | None, Option(help="A separate table that holds the answer columns.")] = None,
    probability: Annotated[str | None, Option(metavar="COLUMN", help="How sure the expert is.")] = None,
    votes: Annotated[
        str | None, Option(metavar="C,D", help="A column of vote counts for each class, or 'votes_*'.")
    ] = None,
    teacher: Annotated[
        bool, Option("--teacher", help="Take probabilities from a model, as the EAPC paper does.")
    ] = False,
    noise: Annotated[
        str, Option(help="none, weak or strong (EAPC's), fsal, or with a level: fsal:0.1, eapc:0.2.")
    ] = "none",
    setting: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A model setting. May be repeated.")
    ] = None,
    out: Annotated[
        list[Path] | None, Option(help="Save as .csv, .json, .html, .png or .svg. May be repeated.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    download: options.DownloadFlag = None,
    *,
    goal: options.GoalGroup,
    feature_options: options.FeatureGroup,
    table: options.TableGroup,
) -> None:
    """Compare strategies on data with known classes, using a simulated expert. With --goal, reach it too."""
    from workbench.simulation.comparison import check_output
    from workbench.simulation.simulate import simulate as compare

    inputs = [Path(path) for path in (data, key, truth) if path and Path(path).exists()]
    for path in out or ():
        check_output(path)
        if path.exists() and any(map(path.samefile, inputs)):
            raise WorkbenchError(f"Saving as {path} would overwrite your data. Choose another name.")
    comparison = compare(
        data,
        truth,
        strategies=options.listed(strategies),
        goal=goal or "model",
        budget=budget,
        repeats=repeats,
        seed=seed,
        key=key,
        probability=probability,
        votes=options.listed(votes),
        teacher=teacher,
        noise=noise,
        settings=dict(map(_setting, setting or ())),
        jobs=jobs,
        dask=dask,
        table=table,
        **feature_options,
        download=consent(download),
        progress=bar.report,
    )
    for note in comparison.notes:
        say(f"Note: {note}", aside=True)
    say(comparison.to_json() if as_json else str(comparison))
    for path in out or ():
        comparison.save(path)
        say(f"Saved {path}.", aside=True)


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip().lower() for part in text.partition("="))
    if not value:
        raise WorkbenchError(f"Write --set as NAME=VALUE, such as check_share=0, not {text!r}.")
    for number in (int, float):
        with suppress(ValueError):
            return name, number(value)
    return name, {"true": True, "false": False}.get(value, value)


class Paper(StrEnum):
    FSAL = "fsal"
    EAPC = "eapc"


def reproduce(
    paper: Annotated[Paper, Argument(case_sensitive=False, help="Whose experiments to run.")],
    data: Annotated[
        Path, Option(metavar="DIR", help="The paper's data; docs/measurements/papers.md lists the files.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="For the results. Give it again to resume.")],
    quick: Annotated[bool, Option("--quick", help="Every method, on the tables, with few repeats.")] = False,
    methods: Annotated[
        str | None, Option(metavar="A,B", help="Run only these now. The report shows all that is finished.")
    ] = None,
    again: Annotated[bool, Option("--again", help="Discard the earlier runs of those methods.")] = False,
    exact: Annotated[
        bool, Option("--exact", help="SMSVMRe retrains for every candidate and label. Takes CPU-days.")
    ] = False,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    features: Annotated[
        str | None,
        Option(help=f"{choices_in_words()} The reviews get {_REVIEW_FEATURES} by default."),
    ] = None,
    download: options.DownloadFlag = None,
) -> None:
    """Run a paper's experiments, and write results.csv, the figures and report.html."""
    from workbench.data.features.recipe import Recipe
    from workbench.project.extraction import with_features
    from workbench.simulation.jobs import Workers
    from workbench.simulation.papers.plans import plan_for
    from workbench.simulation.papers.reproduce import QUICK, run_plan, write_report

    plan, recipe = plan_for(paper, quick, exact), with_features(Recipe(text=_REVIEW_FEATURES), features)
    try:
        results = run_plan(
            plan,
            data,
            out,
            recipe=recipe,
            workers=Workers(jobs, dask),
            methods=options.listed(methods),
            again=again,
            download=consent(download),
            progress=bar.report if bar.is_shown else _lines(),
        )
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from here.", aside=True)
        raise Exit(130) from None
    claims = write_report(plan, recipe, results, out)
    say(QUICK if quick else "\n".join(f"{claim.verdict}: {claim.text}" for claim in claims))
    say(f"Wrote results.csv, report.html and the figures to {out}.")


def _lines() -> Progress:
    """Progress for a log file, where a bar cannot be drawn."""
    last = time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal last
        if total and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"{task}: {done:,} of {total:,}", aside=True)

    return report
