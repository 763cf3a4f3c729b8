"""The difference between two subsets, and regressions of a class on columns, under any goal."""

from collections.abc import Sequence

import numpy as np
from numpy.linalg import matrix_rank

from workbench.analysis.predictors import Predictor, predictor
from workbench.analysis.subsets import By, across, as_columns, breakdown, column_named
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.results import Difference, Regression, Term
from workbench.goals.base import items, on_parents, where, whose_evidence
from workbench.goals.count_words import NAMED_ONLY, how_predicted, listed
from workbench.inference.regression import first_redundant, regression
from workbench.inference.sums import UNRESOLVED_COLUMN, UNUSABLE_COLUMN, Sample
from workbench.log.evidence import Basis
from workbench.project.state import ProjectState
from workbench.sampling.census import FEWEST_DRAWS, Census

INTERCEPT = "intercept"
KINDS = ("logistic", "linear")
ABOUT = {
    "population": "a population of which these items are a random sample",
    "pool": "these items alone, as if each had been answered",
}
_NEARLY_ALL = 0.9  # of a subset's items, with which it can do without draws
_FEWEST_OF_EACH = 10  # answers of the class and of the others, for a logistic regression
_MOST_CELLS = 100_000_000
_REMEDY = 'Answer more items under the goal "Count the classes"'
_ONLY_BLIND = " Labels that were given in bulk, or imported and not vouched for, do not count as answers."


def compare(
    state: ProjectState, class_name: str, by: By, subsets: Sequence[object] | None, about: str, of: str
) -> Difference:
    """It is the slope of a linear regression on being in the first subset."""
    found = breakdown(state, by)
    state, (first, second) = across(state, found), found.pair(subsets)
    rows = state.in_scope((found.codes == first) | (found.codes == second))
    is_first = found.codes[rows] == first
    wheres = [
        "where " + " and ".join(map("{} is {}".format, found.columns, found.cells[at]))
        for at in (first, second)
    ]
    analysis = _Analysis(state, class_name, rows, about, of)
    for place, members in zip(wheres, (is_first, ~is_first), strict=True):
        analysis.require(members, f"The subset {place}", f"aimed at each subset by {found.title}")
    slope = analysis.terms(np.c_[np.ones(len(rows)), is_first], False)[1]
    low, high = max(slope.low, -1.0), min(slope.high, 1.0)
    estimate = min(max(slope.estimate, -1.0), 1.0)
    subject = f"{analysis.outcome} {wheres[0]}, minus that {wheres[1]}"
    text = f"The {subject}, is {100 * estimate:+.1f} percentage points"
    if low < high:
        ends = np.floor(1000 * low) / 10, np.ceil(1000 * high) / 10
        text += " (95% interval {:+.1f} to {:+.1f}).".format(*ends)
        text += " The interval includes zero, so this does not show a difference." * (low <= 0 <= high)
    else:
        text += ", exactly."
    methods = analysis.methods(f"We estimated the {subject}")
    return Difference(estimate, low, high, slope.standard_error, f"{text} {analysis.scope}", methods)


def regress(
    state: ProjectState, class_name: str, on: By, kind: str, categorical: By | None, about: str, of: str
) -> Regression:
    _require_one_of(KINDS, "kind", kind)
    coded = _named(state, categorical) if categorical else []
    predictors = [predictor(state, name, coded) for name in _named(state, on)]
    is_complete = ~np.any([each.missing for each in predictors], axis=0)
    if not len(rows := state.in_scope(is_complete)):
        raise WorkbenchError("No item has a value in all of these columns. Leave out those with many blanks.")
    analysis, parts = _Analysis(state, class_name, rows, about, of), [each.at(rows) for each in predictors]
    names, design = _design(parts)
    for part in parts:
        for name, members in part.subsets():
            analysis.require(members, f"The subset {name!r}", f"aimed at each subset by {part.name}")
            if kind == "logistic":
                analysis.require_both(members, f"in the subset {name!r}", 1)
    everything = np.ones(len(rows), bool)
    analysis.require(everything, f"A regression with {len(names)} terms", "", FEWEST_DRAWS * len(names))
    if kind == "logistic":
        analysis.require_both(everything, "in all", max(_FEWEST_OF_EACH, len(names)))
    terms = dict(zip(names, analysis.terms(design, kind == "logistic"), strict=True))

    notes = [note for part in parts if (note := part.note)]
    if blank := [each.name for each in predictors if len(state.in_scope(each.missing))]:
        notes.append(f"Left out for a blank in {listing(blank)}: {items(state.size - len(rows))}.")
    unit = f"{'log odds of the ' * (kind == 'logistic')}{analysis.outcome}"
    text = f"Each term is the change in the {unit} for one unit more, with the other terms held equal."
    subject = f"{'the stated probability of' if of == 'probability' else 'being'} {analysis.class_name}"
    columns = listed([each.name for each in predictors])
    methods = analysis.methods(f"We fitted a {kind} regression of {subject} on {columns}", notes)
    return Regression(terms, len(rows), " ".join([text, *notes, analysis.scope]), methods)


def _named(state: ProjectState, columns: By) -> list[str]:
    return list(dict.fromkeys(column_named(state, name) for name in as_columns(columns)))


def _design(parts: list[Predictor]) -> tuple[list[str], Floats]:
    names, size = [INTERCEPT, *(name for part in parts for name in part.terms)], len(parts[0].values)
    if len(names) * size > _MOST_CELLS or len(set(names)) < len(names):
        raise WorkbenchError("These columns make too many terms, or two of one name. Leave some out.")
    design = np.column_stack([np.ones(size), *(part.columns() for part in parts)])
    if (redundant := first_redundant(design)) is not None:
        raise WorkbenchError(
            f"{names[redundant]!r} follows from the terms before it, so their effects cannot be told apart. "
            "Leave one of those columns out."
        )
    return names, design


def _require_one_of(known: Sequence[str], option: str, value: str) -> None:
    if value not in known:
        raise WorkbenchError(f"{option} is {' or '.join(map(repr, known))}, not {value!r}.")


class _Analysis:
    """One class among some rows: whether their answers are enough, the fit, and the words for it."""

    def __init__(self, state: ProjectState, class_name: str, rows: Ints, about: str, of: str) -> None:
        _require_one_of(list(ABOUT), "about", about)
        self._state, self._census, self._about = state, Census.of(state, of), about
        self._column = index = state.classes.index(class_name)
        self.class_name = state.classes.title(index)
        self.outcome = f"{'mean stated probability' if of == 'probability' else 'share'} of {self.class_name}"
        self.scope = f"The result is about {ABOUT[about]}."
        self.scope += (
            f" The items are those of {state.batch_title[:1].lower()}{state.batch_title[1:]}."
            * bool(state.batch_title)
        )
        if state.leader:
            self.scope += f" Only the items{where(state)} count."
        groups = state.groups if about == "population" else None
        self._clusters = groups.codes[rows] if groups else None
        self._sample: Sample = self._census.items.of_units(rows)
        if index >= len(state.classes) or state.classes.takes_several:
            self._sample, self._column = self._sample.of_classes(state.classes.members(index)), 0
        if state.classes.has_parents and np.isin(state.labels().classes, state.classes.above(index)).any():
            self.scope += (
                f" Answers that stop at a parent of {self.class_name} count as not {self.class_name}."
            )

    def require(self, members: Bools, subject: str, aim: str, fewest: int = FEWEST_DRAWS) -> None:
        """Enough draws among these, or answers to nearly all of them."""
        sample, size = self._sample, int(members.sum())
        unusable, unknown = sample.known[members, UNUSABLE_COLUMN:].sum(axis=0)
        if (usable := round(size - unusable)) < (fewest if self._about == "population" else 1):
            raise WorkbenchError(
                f"{subject} has only {items(usable)}, too few to say anything about a population. "
                f"It needs at least {fewest}."
            )
        if self._clusters is not None and (count := len(np.unique(self._clusters[members]))) < fewest:
            raise WorkbenchError(
                f"{subject} needs at least {fewest} groups of items that belong together to say anything "
                f"about a population, and has {count}. Ask about these items only."
            )
        draws = int(sample.known[sample.units[members[sample.units]], :UNUSABLE_COLUMN].sum().round())
        if not unknown or (draws < fewest and unknown <= (1 - _NEARLY_ALL) * usable):
            self._sample = sample.settled(members)
        elif draws < fewest:
            raise WorkbenchError(
                f"{subject} has too few answers to items drawn at random: {draws:,}, and at least {fewest} "
                f"are needed. {', '.join(filter(None, [_REMEDY, aim]))}."
                + _ONLY_BLIND
                * bool(np.isin(self._state.labels().bases, (Basis.IN_BULK, Basis.IMPORTED)).any())
            )

    def require_both(self, members: Bools, place: str, fewest: int) -> None:
        named = self._sample.known[members, :UNUSABLE_COLUMN]
        hits = (
            np.count_nonzero(named[:, self._column] > 0),
            np.count_nonzero(named[:, self._column] < named.sum(1)),
        )
        if min(hits) < fewest:
            which = self.class_name if hits[0] < fewest else f"other than {self.class_name}"
            raise WorkbenchError(
                f"A logistic regression needs at least {fewest} answer{'s' * (fewest > 1)} that "
                f"{'are' if fewest > 1 else 'is'} {which} {place}, and there are {min(hits)}. Answer more "
                "items, or use a linear regression."
            )

    def terms(self, design: Floats, is_logistic: bool) -> list[Term]:
        sample, scaled = self._sample, design / np.abs(design).max(axis=0)
        if len(sample.units) and matrix_rank(scaled[sample.units]) < matrix_rank(scaled[sample.open > 1e-9]):
            raise WorkbenchError(f"The items drawn so far differ too little in these columns. {_REMEDY}.")
        found = regression(
            sample, design, self._column, is_logistic, self._about == "population", self._clusters
        )
        if found is None:
            raise WorkbenchError(
                f"These columns tell {self.class_name} from the rest perfectly, or nearly, so the regression "
                "has no finite answer. Leave out the column that does it, answer more items, or use a linear "
                "regression."
            )
        table = np.c_[found.estimates, found.low, found.high, found.standard_errors]
        return [Term(*each) for each in table.tolist()]

    def methods(self, what: str, notes: Sequence[str] = ()) -> str:
        sample = self._sample
        size, (unusable, unknown) = len(sample.open), sample.known[:, UNUSABLE_COLUMN:].sum(axis=0)
        if draws := len(sample.weights):
            sentences = [
                f"{what}, over {items(size)}{where(self._state)}, of which {round(size - unknown):,} were "
                "classified one by one. "
                f"The others' predicted classes were corrected by the prediction errors of {draws:,} items "
                "drawn at random with known probabilities (active statistical inference; Zrnic and Candès "
                f"2024, arXiv:2403.03208). {how_predicted(self._census)}"
            ]
        else:
            answered = items(round(size - unknown)) + where(self._state)
            sentences = [f"{what}, from the classes given one by one to {answered}."]
        if draws or self._about == "population":
            rule = self._state.group_rule if self._clusters is not None else None
            independent = f"groups of items that {rule.words}" if rule else "items"
            errors = {"the random draws": draws, "the sampling of the items": self._about == "population"}
            sentences.append(
                f"The 95% confidence intervals are about {ABOUT[self._about]}. They rest on sandwich "
                f"standard errors for {' and '.join(name for name, counts in errors.items() if counts)}, "
                f"with small-sample corrections, and take the {independent} to be independent."
            )
        if sample.filled[:, UNRESOLVED_COLUMN].sum() + sample.errors[:, UNRESOLVED_COLUMN].sum() > 1e-6:
            sentences.append("They allow for any class of the items that were skipped or out of reach.")
        if unusable:
            sentences.append("Unusable items were left out.")
        return " ".join(
            [*sentences, *notes, *whose_evidence(self._state), *on_parents(self._state, NAMED_ONLY)]
        )
