"""A table whose items have any number of tags, and an expert who knows them."""

import numpy as np
from scipy.special import expit

from tests.made_data import write_rows
from tests.rehearsals import Rehearsal

TAGS = ["red", "round", "ripe", "rare"]


class Tagged:
    """Each tag follows one column, with some `noise` that no model can learn."""

    def __init__(self, folder, size=300, noise=0.0, seed=0):
        random = np.random.default_rng(seed)
        self.points = random.normal(size=(size, len(TAGS)))
        odds = self.points - [0, 0.4, 0.8, 1.4] + noise * random.normal(size=self.points.shape)
        self.truth, self.stated = odds >= 0, expit(4 * odds)
        self.sites = np.where(self.points[:, 0] + random.normal(size=size) > 0, "north", "south")
        rows = [
            {"id": f"i{row}", "site": site} | {f"x{at}": round(x, 5) for at, x in enumerate(point)}
            for row, (site, point) in enumerate(zip(self.sites, self.points, strict=True))
        ]
        self.folder, self.data = folder, write_rows(folder / "fruit.csv", rows)

    def project(self, name="fruit", **options):
        options = {"kind": "tags", "id_column": "id", "annotator": "ana"} | options
        return Rehearsal.create(self.folder / f"{name}.wbp", self.data, TAGS, **options)

    def tags_of(self, item):
        return [tag for tag, has in zip(TAGS, self.truth[int(item[1:])], strict=True) if has]

    def answer(self, project, item, softly=False):
        stated = dict(zip(TAGS, self.stated[int(item[1:])], strict=True))
        project.label(item, stated if softly else self.tags_of(item))

    def work(self, project, most=None, softly=False):
        """So many answers, or until the goal is reached. Returns their number."""
        count = 0
        while count != most and (most or not project.goal_status().reached):
            self.answer(project, project.next_query().item, softly)
            count += 1
        return count
