"""Several questions about each item."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from workbench.api.base import ProjectBase
from workbench.core.paths import AnyPath
from workbench.core.results import NextItem, QuestionInfo
from workbench.log.questions import LISTS, form_named
from workbench.session import codebooks, questions
from workbench.session.passes import next_pass, stage_of, unfinished_pass


class QuestionCalls(ProjectBase):
    @property
    def questions(self) -> list[str]:
        """The questions' names, in order. The project itself stands for the first."""
        return [each.question.name for each in self._now.questions]

    def question(self, name: str) -> Self:
        """Returns the question `name`, as an object with all the project's calls."""
        return self._for(self._now.question_named(name))

    def question_info(self) -> list[QuestionInfo]:
        """Returns each question's name, kind and guideline, and when it is asked."""
        found = []
        for each in self._now.questions:
            record = each.question
            when = (each.leader.question.name, each.condition_name) if each.leader else None
            found.append(
                QuestionInfo(record.name, str(record.kind), record.guideline, when, record.is_later_stage)
            )
        return found

    def add_question(
        self,
        name: str,
        classes: Sequence[str],
        kind: str = "choice",
        when: tuple[str, str] | None = None,
        *,
        guideline: str = "",
        later_stage: bool = False,
    ) -> Self:
        """Add the question `name` with these `classes` and a `guideline`, and return it as `question` does.

        Its `kind` is "choice", for one class, or "tags", for any number. With `when`, a question and one of
        its classes, it is asked only after that answer. A `later_stage` is left out of the others' passes.
        """
        listed = LISTS[form_named(kind)].named(classes)
        return self._for(questions.add_question(self._now, name, listed, when, guideline, later_stage))

    def edit_question(
        self,
        name: str,
        *,
        rename: str | None = None,
        guideline: str | None = None,
        later_stage: bool | None = None,
    ) -> None:
        """Give the question `name` the new name `rename`, a `guideline`, or make it a `later_stage`."""
        questions.edit_question(self._now.question_named(name), rename, guideline, later_stage)

    def remove_question(self, name: str) -> None:
        """Stop asking the question `name`. Its answers come back if it is added again."""
        questions.remove_question(self._now.question_named(name))

    @property
    def instructions(self) -> str:
        """The general instructions, which are shown with the guidelines. They can be set."""
        return self._now.instructions

    @instructions.setter
    def instructions(self, text: str) -> None:
        self._now.set_facts({"instructions": str(text or "").strip()})

    def import_codebook(self, path: AnyPath) -> codebooks.CodebookReport:
        """Add and edit questions, classes and instructions as the spreadsheet `path` says. Returns a report.

        Nothing is removed, and on any fault nothing is changed. The format "codebook" exports such a file.
        """
        return codebooks.import_codebook(self._now, Path(path))

    def next_item(self) -> NextItem | None:
        """Returns the item that helps the open goals of all questions most, and the questions to answer.

        An answer may bring follow-ups, which `questions_left` gives. None when nothing is left.
        """
        stage = stage_of(self._now)
        asked = [self._for(each)._planned() for each in self._now.questions if stage_of(each) == stage]
        resumed = None if self._pass else unfinished_pass(asked)
        self._pass = resumed or next_pass(asked, lambda session: self._for(session)._model())
        if self._pass is None:
            return None
        item, leader = self._session.pool.ids[self._pass.query.row], self._pass.leader.question.name
        return NextItem(item, self.questions_left(), leader, self._pass.query.reason.explanation)

    def questions_left(self) -> list[str]:
        """Returns the questions that are still to be answered about the last `next_item`."""
        return [each.question.name for each in self._pass.questions()] if self._pass else []
