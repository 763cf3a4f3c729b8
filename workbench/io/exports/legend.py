"""What each exported column means, for a workbook's second sheet and for a dataset card."""

from workbench.core.reasons import Reason
from workbench.log.classes import ClassList
from workbench.log.tags import NO_TAGS
from workbench.project.state import ProjectState

OWN_COLUMN = "A column of your own table."
_ID = "The item: its id in the table, or else its row's number; for an image, its path below the folder."
_OF_ITEMS = {
    "id": _ID,
    "class": "The class that was given or imported, or the team's consensus. Never the model's. An exact "
    "duplicate repeats its original's. Empty where there is no label.",
    "probability": "How sure that answer is, from 0 to 1.",
    "sampling_probability": "The chance with which FSAL's coin picked the item, by which FSAL weighs its "
    "label. Empty for every other item. To estimate the classes' shares, use survey_weight.",
    "survey_weight": "How many items this blind answer stands for, going by the random draws. "
    "Shares weighted by it estimate those of all items without bias. Empty for all other labels.",
    "reason": "Why the item was asked about or labeled.\n"
    + "\n".join(f"{r}: {r.explanation}" for r in Reason),
    "strategy": "The strategy that asked about the item, if one did.",
    "annotator": "Who gave the label, with a semicolon between names.",
    "answers": "How many people answered (a ruling does not count).",
    "time": "When the latest answer was given, in UTC.",
    "seconds": "How long the answers took, together.",
    "prediction_visible": "TRUE if the model's guess had been shown for any of the item's answers, and FALSE "
    "if for none. Empty if that is unknown, as for an imported label.",
    "probability_is_standing": "TRUE if the probability of any of the item's answers was set beforehand "
    "for all items, as with one key, and not judged for this one.",
    "note": "The note on the item. Empty unless the notes were asked for.",
    "status": "labeled; open (no answer yet); skipped (put off until later); unusable (cannot be labeled); "
    "or duplicate (an exact copy of a labeled item, or another record of one work; it repeats the label).",
    "duplicate_of": "For a duplicate, the id of the item that stands for it.",
    "work": "The id of the record that stands for this row's work. Count each work once.",
    "predicted_class": "The class that the model finds most probable. It has seen the labels, so agreeing "
    "with them is no test of it.",
    "predicted_probability": "The probability that the person is predicted to give that class, from 0 to 1.",
    "predicted_confidence": "The chance that the predicted class is right.",
    "final_class": "The class to use: the item's label if it has one, and otherwise the model's, as it was "
    "frozen for an audit if there is one. Empty for an unusable item. A statement about the labels of the "
    "whole pool is about this column.",
    "final_probability": "The probability of the final class: the person's own, or the prediction of it.",
    "final_confidence": "Where the final class is the model's, the chance that it is right.",
    "final_source": "Where the final class comes from.\nanswered: A person answered for this item.\n"
    "group: A person gave it to its whole group, and saw this item at a glance.\n"
    "confirmed: A person gave it to several items at once.\nimported: It came from a file.\n"
    "duplicate: It is the label of an exact copy.\nmodel: It is the model's.\n"
    "ruled: A person settled a disagreement.\n"
    "vouched: It came from a file, and a person vouched that it is somebody's own decision.\n"
    "disputed: People disagree, and nobody has ruled.\n"
    "outdated: It was given before a class was added, or before the item changed.",
    "split": "test for a blind answer about an item that was drawn at random, and otherwise train. Empty "
    "without a class, and for an exact duplicate of a test item. The model has seen no test answer.",
    "features": "What the model learns from. They are made from the whole pool, without any label.",
    "label": "The final class, or else the class, as its place in the list of classes; -1 without one.",
    "soft_label": "The probability of each class, in that order: the final one, or else the answer's.",
    "ruled_by": "Who settled a disagreement about the item. Their ruling is then its class, and "
    "annotator and time are the ruling's.",
    "tied_with": "The classes that are level with the one given, which is then an arbitrary pick.",
}
_OF_TAGS = {
    "class": f"The tags that were given or imported, with semicolons between them, or “{NO_TAGS}”. Never the "
    "model's. An exact duplicate repeats its original's. Empty where there is no answer.",
    "probability": "How sure the answer is of its closest call among the tags, from 0.5 to 1.",
    "predicted_class": "The tags that the model finds more likely than not. It has seen the labels, so "
    "agreeing with them is no test of it.",
    "predicted_probability": "How sure the person is predicted to be of the closest call among the tags.",
    "predicted_confidence": "The chance that every tag is right, if their errors are independent.",
    "final_probability": "How sure the final tags are, in their closest call.",
    "label": "The final tags, or else the tags, as places in the list of tags. The list is empty for "
    f"“{NO_TAGS}”, and missing without an answer.",
    "soft_label": "Each tag's own probability, in that order: the final one, or else the answer's. It is not "
    "a number for a tag that was not on offer.",
}
_NOT_ON_OFFER = " It is empty beside an answer that was given when this tag was not on offer."
OF_ORIGINS = {
    **{f"folder {level}": "That level of the folders in which the item lies." for level in range(1, 9)},
    "taken": "When the photo was taken, by the camera's clock.",
    "month": "The month in which it was taken.",
    "group": "The id of the first item of the group to which this one belongs.",
    **dict.fromkeys(("source", "data source"), "The file or folder that the item came from."),
    **dict.fromkeys(("batch", "data batch"), "The batch that the item came in. Each has its own statement."),
}
OF_COUNTS = {
    "unit": "What is counted. A group counts for each class that any of its items has.",
    "batch": "The batch that the row is about, or all of them.",
    "by": "What the items are divided by. Empty in the rows about all items.",
    "group": "The subset that the row is about.",
    "class": "The class that is counted.",
    "share": "The estimated share of the items that are of this class, from 0 to 1.",
    "share_low": "The lower end of the share's 95% interval.",
    "share_high": "The upper end of the share's 95% interval.",
    "count": "The estimated number of items of this class.",
    "count_low": "The lower end of the count's 95% interval.",
    "count_high": "The upper end of the count's 95% interval.",
    "items": "The number of items that the share is of.",
    "parent": "The class that this one is under. A parent's figures include those of its classes.",
    "share_stopping_here": "Of a parent's share, the part whose answers name none of the classes under it.",
    "share_stopping_above": "The share of the items whose answers stop at a parent of this class. They are "
    "not in its share, though any of them may be of it.",
    "mean_probability": "Not a share of the items: the estimated mean of the probability that the person "
    "would state for this class.",
    "mean_probability_low": "The lower end of the mean probability's 95% interval.",
    "mean_probability_high": "The upper end of the mean probability's 95% interval.",
}
OF_FLOW = {
    "phase": "The part of the diagram.",
    "box": "The box's words.",
    "of_which": "A source or a reason within the box. Empty in the row about the whole box.",
    "count": "The number of records, reports or studies.",
}


def of_items(state: ProjectState, feature_count: int) -> dict[str, str]:
    classes, are_tags = state.classes.names, state.classes.takes_several
    meanings = _OF_ITEMS | {f"feature_{number + 1}": _OF_ITEMS["features"] for number in range(feature_count)}
    meanings |= _OF_TAGS if are_tags else {}
    if state.leader:
        meanings["status"] += (
            f" This question is asked only {state.condition_words}. Elsewhere it is not applicable, or "
            "waiting if that is not yet known."
        )
    meanings["fractional_score"] = f'The answer as one number: the probability of "{classes[-1]}".'
    for name in classes:
        meanings[f"p_{name}"] = f'The probability that the answer gives to "{name}".' + (
            _NOT_ON_OFFER if are_tags else " What was not stated is spread evenly over the other classes."
        )
        meanings[f"predicted_p_{name}"] = _predicted_share(name)
        meanings[f"final_p_{name}"] = (
            f'The probability of "{name}" to use, as a soft target: the one that the person gave, or else '
            f"the one that they are predicted to give.{_NOT_ON_OFFER * are_tags}"
        )
    return meanings


def of_predictions(classes: ClassList) -> dict[str, str]:
    meanings = _OF_ITEMS | (_OF_TAGS if classes.takes_several else {})
    likeliest = (
        "tags that the model finds more likely than not"
        if classes.takes_several
        else "class that the model finds most probable"
    )
    return {
        "id": _ID,
        "class": f"The {likeliest}. No person gave {'them' if classes.takes_several else 'it'}.",
        "probability": meanings["predicted_probability"],
        "confidence": meanings["predicted_confidence"],
        "status": "not applicable where the earlier question's predicted answer does not lead to this one.",
    } | {f"p_{name}": _predicted_share(name) for name in classes.names}


def _predicted_share(name: str) -> str:
    return f'The probability that the person is predicted to give to "{name}".'
