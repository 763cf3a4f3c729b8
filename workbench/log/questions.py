"""A project's questions: what may be asked, and after which answer."""

from collections.abc import Iterable

from workbench.core.errors import WorkbenchError
from workbench.log.classes import ClassList, name_key
from workbench.log.tags import TagList
from workbench.storage.records import Form, QuestionRecord

LISTS: dict[Form, type[ClassList]] = {Form.CHOICE: ClassList, Form.TAGS: TagList}


def form_named(kind: str) -> Form:
    try:
        return Form(str(kind).strip().lower())
    except ValueError:
        raise WorkbenchError(
            f'A question is of the kind "choice", for one class, or "tags", for any number, not {kind!r}.'
        ) from None


def free_name(name: str, others: Iterable[QuestionRecord]) -> str:
    if not (name := " ".join(str(name).split())):
        raise WorkbenchError("A question needs a name. Type one.")
    for other in others:
        if name_key(other.name) == name_key(name):
            raise WorkbenchError(f"There is already a question {other.name!r}. Give each its own name.")
    return name
