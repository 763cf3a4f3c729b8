"""The one rule that tells evidence, labels and suggestions apart.

Evidence is one person's answer about one item, given singly and blind among today's classes, or a ruling.
Only evidence supports a statement. Any other class that a person stands behind is a label: it trains the
model and is exported, and a goal audits it. A suggestion is a model's guess, and is never in the log.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

from workbench.log.classes import ClassList
from workbench.storage.records import Event, Given, Kind


class Basis(IntEnum):
    """What a class rests on, the best first."""

    # Evidence
    RULING = 0
    BLIND = 1
    VOUCHED = 2
    # Labels
    DISPUTED = 3
    GUESS_SEEN = 4  # or perhaps seen
    WITH_GROUP = 5  # blind, but seen only at a glance, so that an exception may have been overlooked
    IN_BULK = 6  # in Review or on a page
    OUTDATED = 7  # older than a class that the item may belong to, or than the item's present content
    IMPORTED = 8
    BROAD = 9  # it stops at a parent of the one class that is asked about
    # No person's word
    SUGGESTED = 10

    @property
    def is_evidence(self) -> bool:
        return self <= WEAKEST_EVIDENCE


WEAKEST_EVIDENCE = Basis.VOUCHED
_BY_MANNER = {Given.IN_BULK: Basis.IN_BULK, Given.ON_A_PAGE: Basis.IN_BULK, Given.VOUCHED: Basis.VOUCHED}


def basis_of(
    answer: Event, classes: ClassList, edited_at: str | None = None, about: int | None = None
) -> Basis:
    """Of one label or ruling, on an item whose content last changed at `edited_at`.

    With `about`, all that is asked is whether the item is of that class, so other new classes do not matter.
    """
    if answer.given is Given.IMPORTED:
        return Basis.IMPORTED
    if classes.is_outdated(answer, about):
        return Basis.OUTDATED
    if edited_at and answer.time < edited_at:
        return Basis.OUTDATED
    if answer.given is Given.WITH_GROUP:
        basis = Basis.WITH_GROUP if answer.prediction_visible is False else Basis.IN_BULK
    elif answer.given is not Given.SINGLY:
        basis = _BY_MANNER[answer.given]
    elif answer.kind is Kind.RULING:
        basis = Basis.RULING
    else:
        basis = Basis.BLIND if answer.prediction_visible is False else Basis.GUESS_SEEN
    is_broad = about is not None and basis.is_evidence and classes.stops_above(answer, about)
    return Basis.BROAD if is_broad else basis


def support(
    answers: Mapping[str, Event],
    ruling: Event | None,
    history: Sequence[Event],
    classes: ClassList,
    edited_at: str | None,
    about: int | None = None,
) -> tuple[Basis, list[Event]]:
    """What an item's class rests on, and which of its current `answers` and its `ruling` give that class.

    A blind answer still supports a later label of the same class. If the person has since changed the class
    with the guess in sight, neither can be relied on, and the item is a label to be audited.
    """
    if ruling and (ruled := basis_of(ruling, classes, edited_at, about)).is_evidence:
        return ruled, [ruling]
    bases = {who: basis_of(answer, classes, edited_at, about) for who, answer in answers.items()}
    if len(history) > 1:
        for who, blind in blind_answers(answers, history, classes, edited_at, about).items():
            if classes.given(blind) == classes.given(answers[who]):
                bases[who] = basis_of(blind, classes, edited_at, about)
    best = min(bases.values(), default=Basis.SUGGESTED)
    if not best.is_evidence:
        return (ruled, [ruling]) if ruling else (best, leading(answers.values(), classes))
    evidence = [answers[who] for who, basis in bases.items() if basis.is_evidence]
    if classes.has_parents:
        exact = classes.most_exact(classes.index_of[each.class_number or 0] for each in evidence)
        evidence = [each for each in evidence if classes.given(each) in exact]
    # Anyone who looked at the item can dispute it, if their answer rules that class out.
    in_question = {
        index
        for answer in (*answers.values(), *filter(None, [ruling]))
        if (at_odds := classes.at_odds(evidence[0], answer))
        and (answer is ruling or basis_of(answer, classes, edited_at, at_odds[0]) <= Basis.GUESS_SEEN)
        for index in at_odds
    }
    if in_question and (about is None or about in in_question):
        return Basis.DISPUTED, [ruling] if ruling else leading(answers.values(), classes)
    return best, evidence


def blind_answers(
    answers: Mapping[str, Event],
    history: Sequence[Event],
    classes: ClassList,
    edited_at: str | None,
    about: int | None = None,
) -> dict[str, Event]:
    """For each person with a current answer to an item, their latest one that is evidence, if any."""
    return {
        event.annotator: event
        for event in (*history, *answers.values())
        if event.kind is Kind.LABEL
        and event.annotator in answers
        and classes.given(event) is not None
        and basis_of(event, classes, edited_at, about).is_evidence
    }


def leading(answers: Iterable[Event], classes: ClassList) -> list[Event]:
    """Those that make up an item's label. An import may be a model's, so it never outvotes a person."""
    answers = list(answers)
    if len(answers) < 2:
        return answers
    ranks = [max(basis_of(answer, classes), Basis.IN_BULK) for answer in answers]
    best = min(ranks)
    return [answer for answer, rank in zip(answers, ranks, strict=True) if rank is best]
