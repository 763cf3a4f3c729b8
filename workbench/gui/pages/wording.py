"""What the Pages tab says."""

from workbench.core.wording import counted
from workbench.gui.goal_views import view_of
from workbench.gui.pages.supply import Marks, PageSupply
from workbench.gui.session.controller import Controller
from workbench.log.tags import NO_TAGS
from workbench.storage.records import ClassRecord


def question(count: int, class_name: str | None, are_tags: bool) -> str:
    if not count:
        return ""
    if are_tags:
        these = "does this" if count == 1 else f"do these {count}"
        if class_name is None:
            return f"Which tags {these} have?"
        tags = "none of the tags" if class_name == NO_TAGS else f"“{class_name}” and no other tag"
        return f"{these.capitalize()} have {tags}?"
    if class_name is None:
        return "Which class is this?" if count == 1 else f"Which class are these {count}?"
    return f"Is this “{class_name}”?" if count == 1 else f"Are these {count} all “{class_name}”?"


def remark(controller: Controller, supply: PageSupply, record: ClassRecord | None) -> str:
    tracker = controller.tracker
    view = view_of(tracker.goal)
    sentences = {
        "From your lasso, apart from items that are answered or kept for the Label tab.": supply.within
        is not None,
        "The audit has begun, and single answers are now the quicker way.": supply.is_beside_audit,
        "So far the model goes by your class names alone.": record and not controller.state.labeled_count(),
        (tracker.is_reached and view.on_pages_once_reached) or view.on_pages: not supply.is_beside_audit,
    }
    said = [words for words, applies in sentences.items() if applies]
    guideline = " ".join(record.guideline.split()) if record else ""
    return (
        " ".join(filter(None, (*said, guideline))) or "The model thinks so. Similar items are side by side."
    )


def next_step(marks: Marks, are_tags: bool) -> str:
    if are_tags and marks.class_index is not None:
        return "Point at a wrong item and press a tag's number, to put that tag on or take it off."
    if waiting := len(marks.waiting):
        them = "it its" if waiting == 1 else f"those {waiting} their"
        return (
            f"Give {them} class below, or confirm the rest and leave {'it' if waiting == 1 else 'them'} open."
        )
    if marks.class_index is None:
        return "Give the whole page its class below. Then pick out any that do not belong."
    return "Point at a wrong item and press the number of its class. To correct several, click them first."


def summary(rest: int, marks: Marks) -> str:
    corrected = len(marks.picked) - len(marks.waiting)
    return f"{rest} to confirm" + f" and {corrected} to correct" * bool(corrected)


def ending(controller: Controller, supply: PageSupply) -> str:
    state, tracker = controller.state, controller.tracker
    left = int(state.available().sum())
    if left and supply.awaits_model:
        return "Waiting for the model…"
    if left and not state.labeled_count():
        return "The model needs a few examples of each class before it can suggest pages."
    if supply.is_beside_audit:
        return "What is left is kept for the audit, which is answered blind and one by one."
    if left > 1 or (left and not tracker.goal.has_statement):
        return f"No more pages. Left to answer one by one: {counted(left, 'item')}."
    if tracker.goal.has_statement and not tracker.is_reached:
        needs = "is not reached yet" if controller.is_finished else "now needs some blind answers, one by one"
        return f"No more pages. Your goal {needs}."
    return "Every item has an answer." if not left else "No more pages. One item is left."
