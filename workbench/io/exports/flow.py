"""What became of each record of a review: the numbers of a PRISMA 2020 flow diagram (Page et al. 2021)."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from workbench.analysis.duplicates import record_counts
from workbench.core.arrays import Bools, Ints, looked_up
from workbench.core.errors import WorkbenchError, listing
from workbench.goals.registry import goal_of
from workbench.items.split import NOBODY, Assignment
from workbench.log.classes import name_key
from workbench.log.evidence import Basis
from workbench.log.tally import NO_CLASS, UNUSABLE
from workbench.project.state import ProjectState
from workbench.storage.records import Kind

_INCLUDED = re.compile(r"includ(e|ed)|relevant|eligible|keep|yes")
_EXCLUDED = re.compile(r"excluded?|irrelevant|no")
_UNDECIDED = re.compile(r"maybe|unsure|not sure|uncertain|undecided|unclear")
# It must be the report that is missing: "outcome data not available" is a reason to exclude one.
_REPORT = r"(\W*(exclude|the|full|text|report|article|paper|pdf|study|is|was|could)[sd]?)*\W*"
_NOT_RETRIEVED = re.compile(
    rf"{_REPORT}((not (be )?|un)(retriev|availab|obtain|found)\w*|no full.?text( available| found)?){_REPORT}"
)
_DISPUTED = -3  # in place of a class


@dataclass(frozen=True)
class Box:
    title: str
    count: int
    parts: dict[str, int] = field(default_factory=dict)  # they add up to the count


@dataclass(frozen=True)
class FlowStep:
    """Its box, less those that leave, is the next step's."""

    phase: str
    box: Box
    leaving: list[Box] = field(default_factory=list)


@dataclass(frozen=True)
class Flow:
    steps: list[FlowStep]
    earlier: Box | None  # of an update: what earlier searches included
    total: Box | None
    notes: list[str]
    unfinished: list[str]  # why the numbers may still change


def flow_of(state: ProjectState, class_name: str | None) -> Flow:
    """Of the batch at hand. `class_name` is the class of what is included, where that is not plain."""
    first = next((each for each in state.questions if goal_of(each).sought(each.classes) is not None), state)
    while first.leader:
        first = first.leader
    steps, notes, unfinished = _batch_flow(first, class_name)
    if (before := first.last_batch - 1) == 0 or first.batch is None:
        return Flow(steps, None, None, notes, unfinished)
    flows = [_batch_flow(each, class_name) for each in first.batches[:before]]
    count, last = sum(each[0][-1].box.count for each in flows), steps[-1].box
    unfinished += ["an earlier search is not finished"] * any(each[2] for each in flows)
    earlier, total = f"{last.title} from earlier searches", f"Total {last.title.lower()}"
    steps[-1] = FlowStep(steps[-1].phase, Box(f"New {last.title.lower()}", last.count))
    notes.append("Duplicates include the records that an earlier search had found.")
    return Flow(steps, Box(earlier, count), Box(total, count + last.count), notes, unfinished)


def _batch_flow(state: ProjectState, class_name: str | None) -> tuple[list[FlowStep], list[str], list[str]]:
    counts, goal = record_counts(state, state.batch), goal_of(state)
    rows, kept = state.in_scope(np.ones(len(state.pool), bool)), _included(state, class_name)
    given, status = _decisions(state, rows, kept), goal.status(state, None)
    has_stopped = status.reached and status.finds is not None
    is_read, is_kept = given != NO_CLASS, state.classes.holds(given, kept)
    sources = {PurePath(name).stem: count for name, count in counts.identified.items()}
    sources = sources if len(sources) == len(counts.identified) else counts.identified
    identified = Box("Records identified", sum(counts.identified.values()), sources)
    steps = [FlowStep("Identification", identified, [Box("Duplicate records removed", counts.removed)])]
    if not is_read.all():
        why = (
            "Records not screened, as the stopping rule was met"
            if has_stopped
            else "Records not yet screened"
        )
        steps.append(
            FlowStep(
                "Identification",
                Box("Records after duplicates were removed", len(rows)),
                [_box(why, ~is_read)],
            )
        )
    is_out = is_read & ~is_kept & (given != _DISPUTED)
    leaving = [
        _excluded("Records excluded", state, rows[is_out], given[is_out]),
        *_awaiting("Records", given),
    ]
    steps.append(FlowStep("Screening", _box("Records screened", is_read), leaving))

    notes, labels = [status.text] * has_stopped, state.labels(kept)
    if weak := np.isin(labels.rows[(labels.bases > Basis.DISPUTED) & (labels.classes >= 0)], rows).sum():
        notes.append(f"Screened records whose label was imported, or not given singly and blind: {weak:,}.")
    lacks = {
        "possible duplicates are not settled": counts.doubtful,
        "screening is not finished": not has_stopped and (status.finds is not None or not is_read.all()),
    }
    unfinished = [words for words, applies in lacks.items() if applies]
    unfinished += _unfinished_stage("records", state, rows[is_read], kept)
    sought = _box("Reports sought for retrieval", is_kept)
    if (stage := _full_texts(state, kept)) is None:
        steps.append(FlowStep("Screening", sought))
    else:
        included = _included(stage, class_name, state.classes.title(kept))
        steps += _assessed(stage, rows[is_kept], sought, included)
        unfinished += _unfinished_stage("full texts", stage, rows[is_kept], included)
        notes.append("Each report is counted as one study.")
    return steps, notes, unfinished


def _unfinished_stage(noun: str, state: ProjectState, rows: Ints, kept: int) -> list[str]:
    """Of the decisions about these rows, and of the reasons to exclude them."""
    given, found = _decisions(state, rows, kept), _unfinished_answers(noun, state, rows, kept)
    for index in np.unique(given[(given >= 0) & ~state.classes.holds(given, kept)]).tolist():
        for reasons in _follow_ups(state, index)[:1]:
            found += _unfinished_answers(f"reasons to exclude {noun}", reasons, rows[given == index], None)
    return list(dict.fromkeys(found))


def _unfinished_answers(noun: str, state: ProjectState, rows: Ints, about: int | None) -> list[str]:
    labels = state.labels()
    labels = labels[np.isin(labels.rows, rows[_decisions(state, rows, about) != NO_CLASS])]
    awaited = {
        "a decision": len(labels) < len(rows) or np.isin(labels.classes, _named(state, _UNDECIDED)).any(),
        "a second reviewer": _lacks_second_reviewer(state, labels.answered_rows),
        "a ruling": labels.are_contested.any(),
    }
    return [f"{noun} await {what}" for what, applies in awaited.items() if applies]


def _lacks_second_reviewer(state: ProjectState, rows: Ints) -> bool:
    """Whether any of these is meant for two people, and has neither two decisions nor a ruling."""
    if state.split is None:
        return False
    is_for_two = Assignment.of(state.split, state.pool).second != NOBODY
    for item in map(state.state_at, rows[is_for_two[rows]].tolist()):
        decided = [*item.answers.values(), *(each for each in item.passes if each.kind is Kind.UNUSABLE)]
        if not item.ruling and len({name_key(each.annotator) for each in decided}) < 2:
            return True
    return False


def _assessed(state: ProjectState, rows: Ints, sought: Box, kept: int) -> list[FlowStep]:
    given = _decisions(state, rows, kept)
    is_absent, is_open = np.isin(given, [UNUSABLE, *_named(state, _NOT_RETRIEVED)]), given == NO_CLASS
    is_assessed, is_kept = ~is_absent & ~is_open, state.classes.holds(given, kept)
    is_out = is_assessed & ~is_kept & (given != _DISPUTED)
    waiting = [_box("Reports not yet assessed", is_open)] * bool(is_open.any())
    excluded = _excluded("Reports excluded", state, rows[is_out], given[is_out])
    return [
        FlowStep("Screening", sought, [_box("Reports not retrieved", is_absent), *waiting]),
        FlowStep(
            "Screening",
            _box("Reports assessed for eligibility", is_assessed),
            [excluded, *_awaiting("Reports", given)],
        ),
        FlowStep("Included", _box("Studies included in review", is_kept)),
    ]


def _included(state: ProjectState, *names: str | None) -> int:
    """The class that is sought, or else is named, or else is called as usual."""
    if state.classes.takes_several:
        raise WorkbenchError(
            f"A flow diagram needs one class for each record, and “{state.question.name}” has tags."
        )
    if (sought := goal_of(state).sought(state.classes)) is not None:
        return sought
    keys = list(map(name_key, state.classes.titles))
    wanted = [*(name_key(name) for name in names if name), *filter(_INCLUDED.fullmatch, keys)]
    if (key := next((each for each in wanted if each in keys), None)) is None:
        raise WorkbenchError(
            f"It is not plain which class of “{state.question.name}” is included: "
            f"{listing(state.classes.titles)}. Name that class for the export, or call it “include”."
        )
    return keys.index(key)


def _named(state: ProjectState, pattern: re.Pattern[str]) -> list[int]:
    return [at for at, title in enumerate(state.classes.titles) if pattern.fullmatch(name_key(title))]


def _follow_ups(state: ProjectState, index: int) -> list[ProjectState]:
    return [
        each
        for each in state.questions
        if each.leader is state and each.condition is not None
        if state.classes.holds(np.array([index]), each.condition).all()
    ]


def _full_texts(state: ProjectState, kept: int) -> ProjectState | None:
    """A later stage, or else a follow-up that includes again. Another may just ask for a study's design."""
    asked, name = _follow_ups(state, kept), name_key(state.classes.title(kept))
    deciding = [
        each
        for each in asked
        if any(key == name or re.fullmatch("included?", key) for key in map(name_key, each.classes.titles))
    ]
    later = [each for each in asked if each.question.is_later_stage]
    return next(iter([each for each in later if each in deciding] or later or deciding), None)


def _decisions(state: ProjectState, rows: Ints, about: int | None) -> Ints:
    """An answer that stops at a parent of the class `about` decides nothing."""
    labels = state.labels(about)
    is_disputed, is_broad = labels.bases == Basis.DISPUTED, labels.bases == Basis.BROAD
    classes = np.select([is_disputed, is_broad], [_DISPUTED, NO_CLASS], labels.classes)
    return looked_up(rows, labels.rows, classes, NO_CLASS)


def _excluded(title: str, state: ProjectState, rows: Ints, given: Ints) -> Box:
    """A reason is the answer to a follow-up, or else the class itself."""
    reasons, is_explained = Counter[str](), False
    for index in np.unique(given).tolist():
        own, asked = rows[given == index], _follow_ups(state, index) if index >= 0 else []
        source = asked[0] if asked else state
        unclear = {_DISPUTED: "Reason in dispute", NO_CLASS: "No reason given"}
        unclear[UNUSABLE] = "No reason given" if asked else "Marked as unusable"
        said = _decisions(source, own, None).tolist()
        reasons.update(unclear.get(each) or source.classes.title(each) for each in said)
        is_explained |= bool(asked) or index not in _named(state, _EXCLUDED)
    return Box(title, len(rows), dict(reasons.most_common()) if is_explained else {})


def _awaiting(noun: str, given: Ints) -> list[Box]:
    return [_box(f"{noun} awaiting a ruling", given == _DISPUTED)] * bool((given == _DISPUTED).any())


def _box(title: str, which: Bools) -> Box:
    return Box(title, int(which.sum()))
