"""All that can be read of an open project, apart from its model."""

from copy import copy
from dataclasses import replace

from workbench.core.arrays import Bools
from workbench.core.errors import WorkbenchError, listing
from workbench.learning.suggestions import Suggestions
from workbench.learning.training_set import TrainingSet
from workbench.log.classes import name_key
from workbench.project.contents import ProjectContents
from workbench.project.fit_request import FitRequest, restricted, thinned
from workbench.project.scope import ScopedProject
from workbench.project.suggested import joined
from workbench.storage.records import FIRST_QUESTION


class ProjectState(ScopedProject):
    """A project, as one of its questions sees it. The others are its `questions`.

    It has no way to the file. A `Workspace` is one that changes; `frozen` gives one that never does.
    """

    def frozen(self) -> "ProjectState":
        """As it is now, for another thread."""
        shared = {name: value for name, value in self._shared.items() if name in vars(ProjectContents)}
        shared |= {"items": copy(self.items), "_number_at": copy(self._number_at), "all_questions": []}
        for own in self.all_questions:  # a follow-up comes after the question that it depends on
            state = ProjectState()
            own.suggested()  # or each copy would have its own, and the model would seem out of date
            vars(state).update({name: getattr(own, name) for name in ProjectContents.__annotations__})
            state._shared, state.log, state._tallies = shared, own.log.frozen(), copy(own._tallies)
            state._derived = state._moment, own._derived_now()
            shared["all_questions"].append(state)
        return shared["all_questions"][self.question.number - FIRST_QUESTION]

    def of_batch(self, batch: int | None) -> "ProjectState":
        """As it would be if that batch were being worked on. None is for all of them together."""
        if batch == self.batch or self.spec.batch_count == 1:
            return self

        def work_out() -> ProjectState:
            for each in self.all_questions:
                each.tally()  # or each copy would go through the log
            state = self.frozen()
            state.batch = batch
            for each in state.all_questions:
                each._derived = None, {}
            return state

        others = [(each.revision, each.question, each.aims, len(each.rounds)) for each in self.all_questions]
        known = self.derived("batches", dict[int | None, tuple[object, ProjectState]])
        if batch not in known or known[batch][0] != others:
            known[batch] = others, work_out()
        return known[batch][1]

    @property
    def batches(self) -> list["ProjectState"]:
        return [self.of_batch(batch) for batch in range(1, self.spec.batch_count + 1)]

    def training_set(self) -> TrainingSet:
        """Without the answers to a follow-up that no longer applies, and with few of each finished group."""
        labels, groups = self.tally().training_set, self.groups
        applies = self.applies() if self.leader and self.linked_pool else None

        def work_out() -> TrainingSet:
            kept = labels if applies is None else restricted(labels, applies)
            return kept if groups is None else thinned(kept, groups, self.labels().rows)

        return self.derived(labels, work_out)

    def fit_request(self) -> FitRequest:
        training_set = self.training_set()
        if self.keeps_to_share and (portion := self.portion_of(self.annotator)):
            training_set = replace(training_set, candidates=_both(portion.alone, training_set.candidates))
        if (scope := self.scope()) is not None:
            about = _both(scope, training_set.scope) if self.leader else training_set.scope
            training_set = replace(
                training_set, candidates=_both(scope, training_set.candidates), scope=about
            )
        wording = tuple((each.name, each.guideline) for each in self.classes.active if self.reads_names)
        return FitRequest(
            training_set, self.settings, self.seed, wording, self.suggested(), self.classes.outcomes
        )

    @property
    def reads_names(self) -> bool:
        """Whether the class names may give guesses."""
        return self.settings.use_names and self.linked_pool is not None and bool(self.pool.worded)

    @property
    def has_labels(self) -> bool:
        """Whether the model has any to learn from."""
        return bool(len(self.training_set()) if self.leader else self.log.labeled)

    @property
    def may_guess(self) -> bool:
        return self.has_labels or self.has_head_start

    @property
    def has_head_start(self) -> bool:
        """Whether there may be guesses before any label."""
        return self.reads_names or bool(self.suggested())

    def suggested(self) -> tuple[Suggestions, ...]:
        """Each source's suggestions for today's items and classes. None while the data is missing."""
        pool, records = self.linked_pool, self.suggestions
        moment = pool, self.classes, [record.time for record in records]
        if self._suggested is None or self._suggested[0] != moment:
            self._suggested = moment, tuple(joined(each, pool, self.classes) for each in records if pool)
        return self._suggested[1]

    def suggestions_of(self, source: str) -> Suggestions:
        known = {name_key(each.source): each for each in self.suggested()}
        if (found := known.get(name_key(str(source)))) is None:
            names = [each.source for each in self.suggestions]
            remedy = f"The sources are: {listing(names)}." if names else "Import some first."
            raise WorkbenchError(self.data_problem or f"There are no suggestions from {source!r}. {remedy}")
        return found


def _both(mask: Bools, other: Bools | None) -> Bools:
    return mask if other is None else mask & other
