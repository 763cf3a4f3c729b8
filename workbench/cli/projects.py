"""The commands that make a project, look after its files, and report on its data."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from workbench.cli import options
from workbench.cli.terminal import bar, consent, opened, print_table, say
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.data.dataset import Dataset


def new(
    project: options.ProjectFile,
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Tables, or folders of images or texts.")],
    classes: Annotated[
        str | None, Option(metavar="A,B", help="The classes, with commas between them.")
    ] = None,
    codebook: Annotated[
        Path | None, Option(help="A spreadsheet of questions and classes, in their place.")
    ] = None,
    kind: Annotated[str, Option(help="choice (one class for each item), or tags (any number).")] = "choice",
    strategy: Annotated[str | None, Option(help="auto, fsal, eapc or random.")] = None,
    answer_key: Annotated[
        str | None, Option(help="A column of known classes; for images, 'subfolders' or a table of them.")
    ] = None,
    annotator: Annotated[str | None, Option(help="Who labels. By default, your login name.")] = None,
    seed: Annotated[int, Option(help="Fixes every random draw.")] = 0,
    download: options.DownloadFlag = None,
    *,
    goal: options.GoalGroup,
    feature_options: options.FeatureGroup,
    table: options.TableGroup,
) -> None:
    """Create a project without opening the window."""
    from workbench.api.project import Project
    from workbench.goals.registry import GOALS

    if classes is None and codebook is None:
        raise BadParameter("Give --classes or --codebook.")
    logging.getLogger("workbench.cautions").addHandler(logging.NullHandler())  # they are said below
    with Project.create(
        project,
        data,
        options.listed(classes),
        codebook=codebook,
        kind=kind,
        goal=goal or "model",
        strategy=strategy,
        answer_key=answer_key,
        annotator=annotator,
        seed=seed,
        table=table,
        **feature_options,
        download=consent(download),
        progress=bar.report,
    ) as made:
        for warning in made.warnings:
            say(f"Warning: {warning}", aside=True)
        say(f"Created {project}: {len(made.items):,} items, {len(made.classes)} classes, {made.strategy}.")
        if goal:
            say(f"Goal: {GOALS[made.goal['name']].title}.")


def add(
    project: options.ProjectFile,
    data: Annotated[list[Path] | None, Argument(metavar="DATA...", help="Tables or folders.")] = None,
    new_batch: Annotated[
        bool | None,
        Option("--new-batch/--same-batch", help="By default it is a new batch if a statement stands."),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take back the data that was added last.")] = False,
    *,
    table: options.ReadingGroup,
) -> None:
    """Add more rows or images to a project, keeping its labels."""
    if undo == bool(data):
        raise WorkbenchError("Give either the data to add, or --undo.")
    with opened(project) as target:
        changes = target.undo_add_data() if undo else target.add_data(data, table=table, new_batch=new_batch)
        say(str(changes) + " To take the data back, run add with --undo." * changes.withdrew)


def codebook(
    project: options.ProjectFile,
    file: Annotated[Path, Argument(metavar="FILE", help="As export --format codebook writes it.")],
) -> None:
    """Add and edit questions, classes, parents and guidelines from a spreadsheet."""
    with opened(project) as target:
        say(str(target.import_codebook(file)))


def sources(
    project: options.ProjectFile,
    batch: Annotated[int | None, Option(help="Go on with this batch.")] = None,
) -> None:
    """List a project's files or folders, with their batches, records and mapped columns."""
    with opened(project) as target:
        if batch is not None:
            target.batch = batch
        found, batch = target.sources, target.batch
    rows = ([s.name, s.layout, str(s.batch), f"{s.records:,}", f"{s.repeats:,}"] for s in found)
    print_table(["Source", "Layout", "Batch", "Records", "Exact repeats"], rows)
    for source in (each for each in found if each.columns):
        say(f"{source.name}: " + ", ".join(f"{name}={theirs}" for name, theirs in source.columns.items()))
    if found[-1].batch > 1:
        say(f"The work is on batch {batch}.")


def duplicates(
    project: options.ProjectFile,
    items: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="Records to join or separate.")
    ] = None,
    join: Annotated[bool, Option("--join", help="These records are one work.")] = False,
    separate: Annotated[bool, Option("--separate", help="They are different works.")] = False,
    find: Annotated[bool, Option("--find", help="Look for duplicates, if the project has not.")] = False,
) -> None:
    """List the records that are one work and the doubtful pairs, or correct them."""
    if join + separate != bool(items):
        raise WorkbenchError("Give the records' ids with either --join or --separate.")
    with opened(project) as target:
        if find:
            target.find_duplicates()
        if items:
            (target.join if join else target.separate)(items)
        else:
            for kind, lists in ("Joined", target.duplicates()), ("Doubtful", target.doubtful_duplicates()):
                for ids in lists:
                    say(f"{kind}: {', '.join(ids)}")
        say(target.record_counts().methods)


def group(
    project: options.ProjectFile,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Items with the same cell. Repeat it for several.")
    ] = None,
    within_seconds: Annotated[
        float | None, Option(help="Photos of one folder that follow each other so closely.")
    ] = None,
    none: Annotated[bool, Option("--none", help="No items belong together.")] = False,
) -> None:
    """Say which items belong together, or list the groups."""
    if none and (by or within_seconds is not None):
        raise WorkbenchError("Give either --none, or a way to group the items.")
    with opened(project) as target:
        if none or by or within_seconds is not None:
            target.group_items(by, within_seconds)
        else:
            for ids in target.groups():
                say(", ".join(ids))
        say(f"Groups: {len(target.groups()):,}. Items: {len(target.items):,}.")


def relink(project: options.ProjectFile, data: options.Data, *, table: options.ReadingGroup) -> None:
    """Tell a project where its data is now, or how to read it."""
    with opened(project) as target:
        say(f"The project now reads {data}. {target.relink(data, table=table)}")


def merge(
    out: Annotated[Path, Argument(metavar="OUT", help="A new project file, or a project to add to.")],
    projects: Annotated[list[Path], Argument(metavar="PROJECT...", help="These are only read.")],
) -> None:
    """Join several people's projects on the same data."""
    from workbench.api.project import Project

    report = Project.merge(out, projects, progress=bar.report)
    say(f"Wrote {out}. {report}")
    if report.agreement:
        say(report.agreement.text)


def restore(project: options.ProjectFile) -> None:
    """Get a damaged or deleted project back from its backup, as a new file."""
    from workbench.storage import backups

    say(f"Wrote {backups.restore(project)}.")


def inspect(
    data: options.Data,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    table: options.TableGroup,
) -> None:
    """Show how a table or a folder of images or texts is read."""
    from workbench.data.dataset import open_dataset

    dataset = open_dataset(data, table, bar.report)
    report = _report(dataset)
    if as_json:
        say(json.dumps(report, indent=2))
    else:
        _print(report, dataset.noun)


def _report(dataset: "Dataset") -> dict[str, Any]:
    report: dict[str, Any] = {"items": len(dataset), "warnings": list(dataset.warnings)}
    if (table := dataset.table) is not None:
        from workbench.data.tables.suspects import answer_ambiguities

        report["warnings"] += map(str, answer_ambiguities(table, [], [], []))
        decided = table.decided
        names = ("sheet", "encoding", "separator", "header", "decimal", "day_first")
        report["reading"] = {name: value for name in names if (value := getattr(decided, name)) is not None}
        report["sheets"] = list(table.sheets)
        report["columns"] = [
            {
                "name": column.name,
                "role": str(column.role),
                "missing": column.missing,
                "reason": column.reason,
            }
            | ({"description": column.description} if column.description else {})
            | ({} if column.min is None else {"min": column.min, "max": column.max})
            for column in table.columns
        ]
    return report


def _print(report: dict[str, Any], noun: str) -> None:
    columns = report.get("columns")
    say(f"{report['items']:,} {noun}s" + ("" if columns is None else f", {len(columns):,} columns"))
    if columns is not None:
        say("Read with " + ", ".join(f"{key} {value!r}" for key, value in report["reading"].items()))
        if len(report["sheets"]) > 1:
            say(f"Sheets: {', '.join(report['sheets'])}")
        rows = []
        for column in columns:
            span = f"{column['min']:g} to {column['max']:g}" if "min" in column else ""
            name = "\n".join(filter(None, (column["name"], column.get("description"))))
            rows.append([name, column["role"], f"{column['missing']:,}", span, column["reason"]])
        print_table(["Column", "Role", "Missing", "Range", "Why"], rows)
    for warning in report["warnings"]:
        say(f"Warning: {warning}")
