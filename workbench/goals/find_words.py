"""What Find says: how far the search is, its statement, and its paragraph for a paper."""

import math

import numpy as np

from workbench.core.results import Obstacle
from workbench.goals.base import WITHOUT_REPLACEMENT, Methods, items, percent, where, whose_evidence
from workbench.goals.screening import Screening
from workbench.log.evidence import Basis
from workbench.log.tally import UNUSABLE
from workbench.project.state import ProjectState

_RECALL_TEST = (
    "Callaghan, M. W. and Müller-Hansen, F. (2020). Statistical stopping criteria for automated screening in "
    "systematic reviews. Systematic Reviews 9, 273."
)


def so_far(search: Screening, name: str) -> str:
    read = f"{len(search.read):,} of {items(search.size)} read"
    if not search.found:
        return f"No “{name}” yet, with {read}."
    left = round(search.remaining or 0)
    outlook = f" Roughly {left:,} more may remain." if left else ""
    return f"{search.found:,} “{name}” found, with {read}.{outlook}"


def what_comes_next(search: Screening, obstacles: tuple[Obstacle, ...]) -> str:
    if (seconds := search.seconds) and len(seconds.own):
        return (
            f"You are now asked about {items(len(seconds.own))} that a colleague has read and you have not."
        )
    if seconds and search.has_read_enough:
        if awaited := len(seconds.lacking) - len(seconds.stuck):
            return (
                f"You have read enough for now. The result waits for a second answer to {items(awaited)}: "
                "exchange copies with your colleague, and collect their answers."
            )
        return "You have read enough for now. The result waits for rulings."
    if search.has_enough:
        return "The result waits for rulings, since a disputed item is neither in nor out."
    if unchecked := len(np.setdiff1d(search.claimed, search.pending.stuck)):
        return (
            "Imported and other unchecked labels are asked about too, starting with the "
            f"{items(unchecked)} labeled as this class."
        )
    if len(search.taken_back) or search.is_held_up:
        if any(each.kind != "disputed" for each in obstacles):
            return "Drawn items without a blind answer count as missed, which holds up the result."
        return f"The result waits for an answer to {items(len(search.unresolved))} skipped or taken back."
    if any(each.kind == "broad" for each in obstacles):
        return "An item that was answered only with a parent of this class may be a miss."
    if search.recall == 1:
        return "To be sure of every one, all items have to be read. A recall of 95% would stop sooner."
    if not search.found:
        return "If you know of one, label it: that is the quickest start."
    if not search.allowed and search.remaining is not None:
        enough = math.ceil(search.recall / (1 - search.recall) - 1e-9)
        return (
            f"With fewer than {enough:,} finds, one miss would bring the share found below "
            f"{percent(search.recall)}. Unless more turn up, all items have to be read."
        )
    if search.wants_draws:
        return "Finds have become rare, so items are now drawn at random, to show that few are missed."
    return "The likeliest items come first."


def statement_of(state: ProjectState, search: Screening, name: str) -> str:
    found = search.found
    if not search.unread:
        outcome = f"all {found:,} of the class “{name}” have" if found > 1 else f"the only “{name}” has"
        outcome = f"{outcome} been found" if found else f"none is “{name}”"
        claim = f"Every item{where(state)} has been read, and {outcome}."
    else:
        start = "At" if search.is_certain else f"With {percent(search.confidence)} confidence, at"
        claim = (
            f"{start} least {percent(search.recall)} of the “{name}” items have been found: {found:,} found, "
            f"and at most {min(search.allowed, search.unread):,} missed, after reading "
            f"{len(search.read):,} of "
            f"{items(search.size)}{where(state)}."
        )
    return " ".join([claim, *_closing(state, search)])


def _closing(state: ProjectState, search: Screening) -> list[str]:
    unusable = int(np.sum(search.read.classes == UNUSABLE))
    alike = ", and any like them among the unread" * (not search.is_certain)
    left_out = [f"This leaves out {items(unusable)} marked as unusable{alike}."] * bool(unusable)
    if broad := len(search.pending.broad):
        left_out.append(
            f"Counted as unread, since the answer stops at a parent of the class: {items(broad)}."
        )
    return left_out + whose_evidence(state, search.sought, is_double=bool(search.seconds))


def methods_of(state: ProjectState, search: Screening, name: str) -> Methods:
    audit = None if search.is_certain else search.audit
    parts = [
        f"Of {items(search.size)}{where(state)}, {len(search.read):,} were screened for the class "
        f"“{name}”, and "
        f"{search.found:,} were found to belong to it. Support vector machines with balanced class weights, "
        "retrained as answers came in, ranked the items so that the likeliest could be read first."
    ]
    if audit:
        drawn = audit.draws.drawn
        parts.append(
            f"Of the items not yet screened, {len(drawn):,} were drawn uniformly at random, without "
            f"replacement, and {audit.hits[drawn].sum():,} of these belonged to the class. "
            f"Screening stopped when the hypothesis of a recall below {percent(search.recall)} (Callaghan "
            f"and Müller-Hansen 2020) was rejected at the {percent(1 - search.confidence)} level by a "
            "sequential betting test on the random draws (Waudby-Smith and Ramdas 2020). The test stays "
            "valid when it is checked after every answer, and assumes nothing about the model's ranking. "
            f"With {percent(search.confidence)} confidence, at most {search.allowed:,} of the "
            f"{items(search.unread)} not screened belong to the class."
        )
        if unresolved := int(audit.unresolved[drawn].sum()):
            parts.append(f"Draws that were skipped or not answered blind ({unresolved:,}) counted as missed.")
    elif search.unread:
        parts.append(
            f"Screening stopped with {items(search.unread)} left, too few to bring the recall below "
            f"{percent(search.recall)} whatever their class."
        )
    ways = "ruled on or vouched for" if (search.read.bases == Basis.VOUCHED).any() else "or ruled on"
    parts.append(
        f"An item counted as screened only once it was answered singly and blind, {ways}. Those answers "
        "were taken to be right, so an item that was read and wrongly rejected is not counted as missed."
    )
    if copies := int(search.read.are_duplicates.sum()):
        parts.append(f"The screened items include {copies:,} that took the label of an exact duplicate.")
    return Methods(
        " ".join([*parts, *_closing(state, search)]), (WITHOUT_REPLACEMENT, _RECALL_TEST) if audit else ()
    )
