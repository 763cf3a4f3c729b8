"""A simulated expert who uses the slider, and how far a project's exported distributions are from theirs."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from tests.rehearsals import KeyedPool
from workbench.goals.results import final_classes


@dataclass(frozen=True, eq=False)
class SoftExpert:
    pool: KeyedPool
    classes: np.ndarray
    sureness: np.ndarray

    @classmethod
    def taught_on(cls, pool, noise=0.0):
        points = np.asarray(pool.features.matrix, float)
        points = scale(points, with_std=False) / points.std()
        shares = LogisticRegression(C=0.1, max_iter=500).fit(points, pool.truth).predict_proba(points)
        stated = shares.max(axis=1) + noise * np.random.default_rng(0).normal(size=len(shares))
        return cls(pool, shares.argmax(axis=1), stated.clip(1 / shares.shape[1], 1).round(2))

    @property
    def distributions(self):
        count = len(self.pool.project.classes)
        named = np.eye(count)[self.classes]
        return named * self.sureness[:, None] + (1 - named) * (1 - self.sureness[:, None]) / (count - 1)

    def answer(self, project, item):
        row = self.pool.rows[item]
        project.label(item, project.classes[self.classes[row]], float(self.sureness[row]))

    def work(self, project, most=None):
        """Until the goal is reached, or for exactly `most` answers. Returns their number."""
        count = 0
        while count != most and (most or not project.goal_status().reached):
            self.answer(project, project.next_query().item)
            count += 1
        return count

    def gaps(self, project):
        """For each row, as it is exported."""
        rows, model = np.arange(len(self.classes)), project.model()
        exported = final_classes(project.session, model).of_rows(rows, model.predict_answers(rows))
        return np.abs(exported.distributions - self.distributions).sum(axis=1) / 2
