"""Whether more labels still help, judged by what the latest ones did to the predictions."""

import numpy as np

from workbench.core.results import Advice
from workbench.learning.calibration import softmax
from workbench.learning.evidence import Evidence
from workbench.learning.strategies.base import Fitted

_SMALL_GAIN = 0.003
_FEW_CHANGES = 0.1  # a model that is still guessing expects no gain either, but keeps changing its mind
_SAMPLE = 1024


def advise(fitted: Fitted, evidence: Evidence, sharpness: float) -> Advice:
    pool, count = fitted.pool, len(evidence)
    if count >= pool.size:
        return Advice("settled", "Every item has a label.")
    needed = 60 + 5 * pool.class_count
    if count < needed:
        return Advice("early", "It is too early to tell how many labels you need. Keep going.")
    if np.bincount(evidence.classes, minlength=pool.class_count).min() < 3 and count < 4 * needed:
        return Advice("early", "A class has hardly any examples yet. Keep going.")

    recent = max(30, count // 3)
    points = pool.points(pool.sample(_SAMPLE))
    earlier = fitted.earlier_scores(points, count - recent).argmax(axis=1)
    now = softmax(sharpness * fitted.scores(points))
    changed = np.mean(earlier != now.argmax(axis=1))
    # The accuracy that those changes gained, if today's probabilities are right.
    gain = np.mean(now.max(axis=1) - now[np.arange(len(now)), earlier])
    fact = f"Your last {recent} labels changed the predicted class of {changed:.0%} of the items."
    if gain < _SMALL_GAIN and changed < _FEW_CHANGES:
        return Advice("settled", f"{fact} More labels are unlikely to help much.")
    return Advice("improving", f"{fact} More labels may still help.")
