"""The commands that report on a project's goal, and analyse its answers."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from workbench.cli import options
from workbench.cli.terminal import opened, print_table, say
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.core.results import Share

_Class = Annotated[str, Argument(metavar="CLASS", help="The class whose share is analysed.")]
_Json = Annotated[bool, Option("--json", help="Print JSON.")]
_Of = Annotated[
    str, Option(help="class (the share that is named), or probability (the mean that is stated).")
]
_About = Annotated[str, Option(help="The intervals are about a population behind the items, or the pool.")]
_BY = Option(metavar="COLUMN", help="A column that makes subsets, or 'subfolder'. Repeat it for several.")
_Batch = Annotated[
    str | None, Option(help="A batch's number, or 'all'. By default, the one that is worked on.")
]


def _which(batch: str | None) -> int | str | None:
    return int(batch) if batch and batch.isdecimal() else batch


def status(
    project: options.ProjectFile,
    by: Annotated[list[str] | None, _BY] = None,
    each_subset: Annotated[
        bool, Option("--each-subset", help="With --goal count, aim the margin at each subset of --by.")
    ] = False,
    of: _Of = "class",
    of_groups: Annotated[
        bool, Option("--of-groups", help="Give the shares of groups, such as events.")
    ] = False,
    batch: _Batch = None,
    as_json: _Json = False,
    download: options.DownloadFlag = None,
    question: options.Question = None,
    *,
    goal: options.GoalGroup,
) -> None:
    """Say how far the goal is, or state its result. With --goal, change the goal first."""
    from workbench.goals.count_words import NAMED_ONLY
    from workbench.goals.registry import GOALS

    if each_subset and not (goal and by):
        raise WorkbenchError("--each-subset needs --goal count, and --by with a column.")
    with opened(project, download, question=question) as target:
        if goal:
            target.set_goal(**(goal | {"by": by} if each_subset else goal))
        now, chosen = target.goal_status(), target.goal
        by = by or chosen.get("by")
        unit = "groups" if of_groups or (of == "class" and chosen.get("unit") == "groups") else "items"
        shares: Any = target.shares(by, of, _which(batch), unit)
        whole = target.shares() or {}
        labeled, items = len(target.labels()), len(target.items)
        others = [] if question else target.questions[1:]
    if by and shares:
        shares = {", ".join(cells): found for cells, found in shares.items()}
    if as_json:
        report = asdict(now) | {"options": chosen, "items": items, "labeled": labeled, "shares": shares}
        say(json.dumps(report, indent=2, default=asdict))
        return
    say(f"Goal: {GOALS[now.goal].title}. Labeled: {labeled:,} of {items:,} items.\n{now.text}")
    if others:
        say(f"This is the first question. For another, give --question: {', '.join(others)}.")
    if now.labels_left and not now.reached:
        say(f"Answers still needed, roughly: {now.labels_left:,}.")
    if shares and now.batch:
        about = next(iter((next(iter(shares.values())) if by else shares).values())).batch
        say(f"\nThe shares are of {f'batch {about}' if about else 'all batches'}.")
    if shares:
        _print_shares(shares if by else {"": shares}, [", ".join(by)] if by else [], unit * (of == "class"))
        if NAMED_ONLY not in now.text and any(each.stops_above for each in whole.values()):
            say(f"Some answers stop at a parent. {NAMED_ONLY}")
    elif by:
        say("Too few items have been drawn at random to give the classes' shares.")


def _print_shares(subsets: dict[str, dict[str, "Share"]], by: list[str], counted: str) -> None:
    """A class's subsets stand together. Probabilities count nothing."""
    from workbench.goals.count_words import share_cells

    rows = (
        [*[subset] * len(by), name, *share_cells(shares[name])[: 2 if counted else 1]]
        for name in next(iter(subsets.values()))
        for subset, shares in subsets.items()
    )
    figures = (
        ["Share (95% interval)", counted.capitalize()]
        if counted
        else ["Mean stated probability (95% interval)"]
    )
    say()
    print_table([*by, "Class", *figures], rows)


def compare(
    project: options.ProjectFile,
    class_name: _Class,
    by: Annotated[list[str], _BY],
    first: Annotated[str | None, Argument(help="A subset. Name two, unless there are only two.")] = None,
    second: Annotated[str | None, Argument(help="The subset whose share is subtracted.")] = None,
    about: _About = "population",
    of: _Of = "class",
    batch: _Batch = None,
    as_json: _Json = False,
    question: options.Question = None,
) -> None:
    """Give the difference in a class's share between two subsets, with a 95% interval."""
    with opened(project, question=question) as target:
        found = target.compare(
            class_name,
            by,
            None if first is None else (first, second),
            about=about,
            of=of,
            batch=_which(batch),
        )
    say(json.dumps(asdict(found), indent=2) if as_json else f"{found.text}\n\n{found.methods}")


def regress(
    project: options.ProjectFile,
    class_name: _Class,
    on: Annotated[list[str], Option(metavar="COLUMN", help="A column to regress on. Repeat it for several.")],
    kind: Annotated[str, Option(help="logistic or linear.")] = "logistic",
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="One of those, whose numbers are only codes.")
    ] = None,
    about: _About = "population",
    of: _Of = "class",
    batch: _Batch = None,
    as_json: _Json = False,
    question: options.Question = None,
) -> None:
    """Regress a class on columns, with 95% intervals."""
    with opened(project, question=question) as target:
        found = target.regress(
            class_name, on, kind, categorical=categorical, about=about, of=of, batch=_which(batch)
        )
    if as_json:
        say(json.dumps(asdict(found), indent=2))
        return
    header, *rows = found.table()
    print_table(header, rows)
    say(f"\n{found.text}\n\n{found.methods}")
