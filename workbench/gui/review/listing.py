"""Working out which items Review lists. It runs in the background, on a frozen state."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.analysis.agreement import disagreements
from workbench.analysis.review import BY_CLASS, BY_COLUMN, ReviewTable
from workbench.analysis.search import ParsedSearch, SearchError
from workbench.analysis.similarity import best_matches, most_similar
from workbench.core.arrays import Bools, Ints
from workbench.core.progress import Progress
from workbench.data.features.pipeline import Features
from workbench.log.label_log import Status
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

AHEAD = 200  # rows predicted beyond those in sight
AGAINST = "against:"  # before a source's name, the view of the labels that differ from its suggestions
_SIMILAR = 200
UNFAMILIAR, _MOST_COMPARED = "unfamiliar", 50_000


@dataclass(frozen=True, eq=False)
class Wanted:
    view: str
    seeds: Ints  # the items in the lasso, or the one that the others are like
    answers: dict[str, Any]  # the filters that need only the log, as `ReviewTable.select` takes them
    text: str
    predicted: int | None
    sort: str
    descending: bool
    showing: str = ""  # words for what the images are to show

    @property
    def needs_model(self) -> bool:
        is_ranked = self.sort in ("predicted", "confidence", "doubt") or self.sort.startswith(BY_CLASS)
        return is_ranked or self.view in ("doubted", UNFAMILIAR) or self.predicted is not None

    def is_telling(self, query: ParsedSearch) -> bool:
        """Whether being listed, or the place in the list, tells of an item's label, note or guess."""
        return (
            self.view not in ("all", UNFAMILIAR, *Status)
            or not (self.sort in ("order", "id") or self.sort.startswith(BY_COLUMN))
            or self.answers["probability_range"] != (0, 1)
            or bool(query.terms or self.showing)
            or (self.answers["class_index"], self.predicted) != (None, None)
        )


@dataclass(frozen=True, eq=False)
class ReviewList:
    table: ReviewTable
    rows: Ints
    unfit: Bools | None = None  # for each of `rows`; None if they are listed afresh
    query: ParsedSearch | None = None
    reading: str = ""  # how the search was understood
    problem: str = ""  # why it was not
    is_telling: bool = False
    is_waiting: bool = False  # for the model or the features, and to be listed again then


def listing(
    state: ProjectState,
    model: PoolModel | None,
    features: Features | None,
    wanted: Wanted,
    listed: Ints | None,
    in_sight: Ints,
    concealed: int | None,
    hidden: Bools,
    progress: Progress,
) -> ReviewList:
    """Given the rows that are `listed` already, it keeps them and finds those that no longer pass."""
    table = ReviewTable(state, model, hides_key=True, hidden=hidden, progress=progress)
    if wanted.sort.startswith(BY_CLASS):
        table.watch(state.classes.index(wanted.sort.removeprefix(BY_CLASS)), progress)
    table.predict(in_sight)
    try:
        query, found = ParsedSearch(wanted.text, state.pool), table.search(wanted.text, progress)
    except SearchError as error:
        # No list at all, since an answer to the one before could reach items that were not meant.
        return ReviewList(table, np.zeros(0, np.int64), problem=str(error))
    is_waiting = (wanted.needs_model and not table.has_model) or (
        (wanted.view == "similar" or bool(wanted.showing)) and features is None
    )
    only: Any = listed
    if wanted.view == "doubted":
        ranked = table.select(status=Status.LABELED, sort="doubt", descending=True)
        only = ranked[table.is_doubted[ranked]]
    elif wanted.view == "disputed":
        only = [row for row in disagreements(state) if not hidden[row]]
    elif wanted.view.startswith(AGAINST):
        sources = [each for each in state.suggested() if AGAINST + each.source == wanted.view]
        only = table.against(sources[0]) if sources else []
    elif wanted.view == "similar" and listed is None:
        like = int(wanted.seeds[0])
        only = wanted.seeds if features is None else np.r_[like, most_similar(features, like, _SIMILAR)]
    elif wanted.view == "lasso":
        only = wanted.seeds
    remarks = list(found.remarks)
    if wanted.view == UNFAMILIAR and listed is None:
        only = np.flatnonzero(state.available())
        remarks.append("the strangest first" * (wanted.sort == "order" and not wanted.descending))
        if len(only) > _MOST_COMPARED:
            only = np.random.default_rng(0).choice(only, _MOST_COMPARED, replace=False)
            remarks.append(f"of {_MOST_COMPARED:,} drawn at random")
        only = table.select(only=only, sort="variance", descending=True, progress=progress)
        only = only[: 0 if is_waiting else _SIMILAR]
    if wanted.showing and features is not None and listed is None:
        ranked = best_matches(features, wanted.showing, len(table), progress)
        only = ranked if only is None else ranked[np.isin(ranked, only)]
        remarks.append("the closest to your words, which may fit none of them")
        remarks.append("" if features.complete else f"of the {len(features.rows):,} prepared so far")
    filters: dict[str, Any] = wanted.answers | {
        "text": wanted.text,
        "predicted": wanted.predicted,
        "progress": progress,
    }
    order: dict[str, Any] = {"sort": wanted.sort, "descending": wanted.descending} if listed is None else {}
    if wanted.showing and listed is None:
        only = table.select(only=only, **filters)[:_SIMILAR]
    rows = table.select(only=only, **filters, **order)
    if not wanted.answers["own"]:  # a tie is no class's consensus
        rows = rows[~table.is_tie[rows]]
    if listed is not None:
        return ReviewList(table, listed, ~np.isin(listed, rows), is_waiting=is_waiting)
    is_telling = wanted.is_telling(query)
    rows = rows[rows != concealed] if is_telling and concealed is not None else rows
    table.predict(rows[:AHEAD])
    reading = " · ".join(filter(None, (found.reading, *remarks)))
    return ReviewList(table, rows, None, query, reading, "", is_telling, is_waiting)
