"""Whether more labels still help, judged by what the latest ones did to the predictions of every class."""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.results import Advice
from workbench.learning.blend import Blend
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.geometry import squared_distances
from workbench.learning.schedule import awaited
from workbench.learning.training_set import TrainingSet

_SMALL_GAIN = 0.003
_SMALL_GROWTH = 0.04  # of a class
_FEW_CHANGES = 0.1  # a model that is still guessing expects no gain either, but keeps changing its mind
_FEW_EXAMPLES = 3
# A rare class can look settled while a whole kind of it is still unfound. So it must hold still for as many
# labels as it would take to meet it this often by chance.
_MEETINGS = 4
_LONG_SPELL = 4000  # labels; more than a person would go on to give
_SAMPLE, _LARGE_SAMPLE, _RARE = 1024, 4096, 0.05
_SAME_POINT = 1e-10  # a squared distance


@dataclass(frozen=True, eq=False)
class _Outlook:
    """A sample of the pool as it would be handed on today: each item's label, or else its prediction."""

    rows: Ints
    label_numbers: Ints  # the item's place among the labels, or one past them all
    probabilities: Floats
    classes: Ints
    sizes: Ints  # of the classes

    @classmethod
    def of(cls, blend: Blend, training_set: TrainingSet, size: int) -> "_Outlook":
        pool = blend.model.pool
        rows, numbers = pool.first_of(training_set.scope, size), np.full(pool.size, len(training_set))
        numbers[training_set.rows] = np.arange(len(training_set))
        numbers, probabilities = numbers[rows], pool.outcomes.chances(blend.sharpness * blend.scores(rows))
        classes, labeled = pool.outcomes.likeliest(probabilities), numbers < len(training_set)
        classes[labeled] = training_set.classes[numbers[labeled]]
        return cls(rows, numbers, probabilities, classes, pool.outcomes.sizes(classes, pool.class_count))


def advise(blend: Blend, training_set: TrainingSet) -> Advice:
    pool, count = blend.model.pool, len(training_set)
    if reason := _why_nothing_is_left(pool, training_set):
        return Advice("settled", reason)
    examples = pool.outcomes.sizes(training_set.classes, pool.class_count)
    needed = 60 + 5 * max(awaited(pool.class_count), int(np.count_nonzero(examples)))
    if count < needed:
        return Advice("early", "It is too early to tell how many labels you need. Keep going.")
    scarcest = training_set.class_name(int(examples.argmin()))
    if examples.min() < _FEW_EXAMPLES and count < 4 * needed:
        return Advice("early", f"“{scarcest}” has hardly any examples yet. Keep going.")

    outlook = _Outlook.of(blend, training_set, _SAMPLE)
    judged = np.flatnonzero(examples >= min(_FEW_EXAMPLES, examples.max()))
    if outlook.sizes[judged].min() < _RARE * _SAMPLE < _RARE * pool.size:
        outlook = _Outlook.of(blend, training_set, _LARGE_SAMPLE)
    advice = _from_changes(blend, training_set, outlook, judged)
    if advice.state == "settled" and examples.min() < _FEW_EXAMPLES:
        return Advice("settled", f"{advice.text} “{scarcest}” has too few examples to tell.")
    return advice


def _from_changes(blend: Blend, training_set: TrainingSet, outlook: _Outlook, judged: Ints) -> Advice:
    count, size, now = len(training_set), len(outlook.classes), outlook.probabilities
    outcomes, width = blend.model.pool.outcomes, now.shape[1]
    shares = np.maximum(
        outlook.sizes / size, outcomes.sizes(training_set.classes, width) / blend.model.pool.size
    )
    rarest = int(judged[shares[judged].argmin()])
    quiet_spell = math.ceil(_MEETINGS / shares[rarest])
    recent = min(max(30, min(count // 3, _LONG_SPELL), quiet_spell), 2 * count // 3)
    earlier = outcomes.predicted(blend.scores(outlook.rows, count - recent))
    changed = np.mean(earlier != outcomes.likeliest(now))
    # What those changes gained, if today's probabilities are right: in accuracy, and in each class's recall.
    gain = np.mean(outcomes.confidence(now) - outcomes.chance_of(now, earlier))
    joined = outcomes.members(outlook.classes, width) & ~outcomes.members(earlier, width)
    belief = np.where((outlook.label_numbers < count)[:, None], 1.0, now)
    growth = (outlook.label_numbers >= count - recent) @ (belief * joined) / np.maximum(outlook.sizes, 1)
    moving = int(judged[growth[judged].argmax()])

    what = "tags" if outcomes.are_tags else "class"
    fact = f"Your last {recent} labels changed the predicted {what} of {changed:.0%} of the items."
    if growth[moving] >= _SMALL_GROWTH:
        joined_it = f"{growth[moving]:.0%} of its items joined it during your last {recent} labels"
        name = training_set.class_name(moving)
        return Advice("improving", f"“{name}” is still growing: {joined_it}. More labels may still help.")
    if gain >= _SMALL_GAIN or changed >= _FEW_CHANGES:
        return Advice("improving", f"{fact} More labels may still help.")
    if recent < quiet_spell:
        name = training_set.class_name(rarest)
        return Advice("early", f"“{name}” is rare, so some of it may not have been found yet. Keep going.")
    return Advice("settled", f"{fact} More labels are unlikely to help much.")


def _why_nothing_is_left(pool: FeaturePool, training_set: TrainingSet) -> str | None:
    if len(training_set) >= pool.size:
        return "Every item has a label."
    answers = training_set.first_answers
    settled = np.concatenate([training_set.rows, answers.rows[answers.set_aside]])
    if not len(settled):
        return None
    rows = pool.first_of(training_set.scope, pool.size)
    remaining, points = rows[pool.lacking(rows, settled)], pool.points(settled)
    start = 0
    while start < len(remaining):  # the first item nearly always decides it
        block = remaining[start : 2 * start + 1][:256]
        if (squared_distances(pool.points(block), points).min(axis=1) > _SAME_POINT).any():
            return None
        start += len(block)
    kinds = ["labeled", *["set aside"] * bool(answers.set_aside.any())]
    copies = ", or looks to the model exactly like one that is" if len(remaining) else ""
    return f"Every item is {' or '.join(kinds)}{copies}."
