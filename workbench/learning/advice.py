"""Whether more labels still help, judged by how much the latest ones changed the predictions."""

import numpy as np

from workbench.core.results import Advice
from workbench.learning.evidence import Evidence
from workbench.learning.strategies.base import Fitted

SETTLED_BELOW = 0.02  # the share of predictions changed
_SAMPLE = 1024


def advise(fitted: Fitted, evidence: Evidence) -> Advice:
    pool, count = fitted.pool, len(evidence)
    if count >= pool.size:
        return Advice("settled", "Every item has a label.")
    per_class = np.bincount(evidence.classes, minlength=pool.class_count)
    needed = 30 + 5 * pool.class_count
    if count < needed:
        return Advice("early", "It is too early to tell how many labels you need. Keep going.")
    if per_class.min() < 3 and count < 5 * needed:
        return Advice("early", "A class has hardly any examples yet. Keep going.")
    recent = max(20, count // 4)
    points = pool.points(pool.sample(_SAMPLE))
    earlier = fitted.earlier_scores(points, count - recent).argmax(axis=1)
    changed = float(np.mean(earlier != fitted.scores(points).argmax(axis=1)))
    fact = f"Your last {recent} labels changed the predicted class of {changed:.1%} of the items."
    if changed < SETTLED_BELOW:
        return Advice("settled", f"{fact} More labels are unlikely to help much.")
    return Advice("improving", f"{fact} More labels may still help.")
