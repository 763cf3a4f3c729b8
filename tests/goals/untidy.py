"""An ordinary, untidy person who works through public calls, and the truth to hold statements against.

Only their blind answers and their rulings are right. Whatever they do in any other way is often wrong, and
wrong in the direction that would flatter a statement.
"""

import shutil
from collections import Counter

import numpy as np

from tests.made_data import read_rows, write_rows
from workbench import Project

GOALS = {
    "finish": {"error": 0.15},
    "count": {"margin": 0.09},
    "find": {"class_name": "rare", "recall": 0.7},
}
_SHARES = {"usual": 0.5, "rare": 0.25, "late": 0.25}  # "late" is part of one of the others until it is added
_HABITS = {
    "answer": 70,
    "slip": 3,
    "undo": 3,
    "pick": 3,
    "peek": 3,
    "tidy_up": 2,
    "page": 2,
    "bulk": 1,
    "bring_labels": 1,
    "clear": 1,
    "add_class": 0.6,
    "add_data": 0.5,
    "teammate": 0.8,
    "reopen": 1,
}


class UntidyUser:
    def __init__(self, folder, goal, seed, size=120, confidence=0.95):
        self.folder, self.goal, self.random = folder, goal, np.random.default_rng(seed)
        self.kinds, self.hard, self.quarrels = {}, set(), set()
        self.parent = str(self.random.choice(["usual", "rare"]))
        self.done, self.statements, self.claims, self.false = Counter(), 0, 0, []
        data = write_rows(folder / "items.csv", self._rows(size))
        options = GOALS[goal] | ({} if goal == "count" else {"confidence": confidence})
        self.project = Project.create(
            folder / "own.wbp",
            data,
            ["usual", "rare"],
            id_column="id",
            annotator="ana",
            strategy="random",
            seed=seed,
            goal={"name": goal, **options},
        )

    def truth(self, item):
        kind = self.kinds[item]
        return kind if kind in self.project.classes else self.parent

    def work(self, steps):
        """Every statement that stands after a step is checked."""
        chances = np.array(list(_HABITS.values())) / sum(_HABITS.values())
        for habit in self.random.choice(list(_HABITS), steps, p=chances).tolist():
            getattr(self, habit)()
            self.done[habit] += 1
            self.check(habit)

    def finish(self):
        """Does what the status asks, until the goal is reached."""
        project = self.project
        for _ in range(3 * len(self.kinds)):
            if (status := project.goal_status()).reached:
                return self.check("finishing")
            for obstacle in status.obstacles:
                for item in obstacle.items:
                    settle = project.label if obstacle.kind == "skipped" else project.rule
                    settle(item, self.truth(item))
            if not status.obstacles:
                query = project.next_query()
                assert query, f"nothing is asked, and nothing is said to be in the way: {status.text}"
                project.label(query.item, self.truth(query.item))
        raise AssertionError(f"it does not end: {status.text}")

    def check(self, habit):
        if not (status := self.project.goal_status()).reached:
            return
        holds = getattr(self, f"_{self.goal}_holds")()
        self.statements, self.claims = self.statements + 1, self.claims + len(holds)
        self.false += [f"after {habit}: {status.text}"] * holds.count(False)

    # Habits

    def answer(self):
        if query := self.project.next_query():
            if query.item in self.hard:
                self.project.skip(query.item)
            else:
                self.project.label(query.item, self.truth(query.item), self.random.uniform(0.6, 1))

    def slip(self):
        if query := self.project.next_query():
            self.project.label(query.item, str(self.random.choice(self.project.classes)))
            self.project.undo()

    def undo(self):
        """Never so far back that a colleague's mistake is left as the only answer."""
        self.pick()
        self.project.undo()
        if self.random.random() < 0.5:
            self.project.redo()

    def pick(self):
        (item,) = self._some(1)
        self.project.label(item, self.truth(item))

    def peek(self):
        if (query := self.project.next_query()) and query.item not in self.quarrels:
            self.project.label(query.item, "usual", prediction_visible=True)

    def tidy_up(self):
        for doubt in self.project.doubts()[:4] if self.project.labels() else ():
            if doubt.item not in self.quarrels:
                self.project.label(doubt.item, doubt.predicted, prediction_visible=True)

    def page(self):
        if page := self.project.next_page(25):
            self.project.confirm(page.items, page.class_name)

    def bulk(self):
        self.project.label(self._some(self.random.choice([5, 40, 1000])), "usual")

    def bring_labels(self):
        items = self._some(self.random.choice([30, 1000]))
        rows = [{"id": i, "class": self.truth(i) if self.random.random() < 0.5 else "usual"} for i in items]
        self.project.import_labels(write_rows(self.folder / "labels.csv", rows), own_answers="keep")

    def clear(self):
        self.project.clear(self._some(3))

    def add_class(self):
        if "late" not in self.project.classes:
            told = {"split_from": self.parent} if self.random.random() < 0.5 else {}
            self.project.add_class("late", **told)

    def add_data(self):
        more = write_rows(self.folder / f"more {len(self.kinds)}.csv", self._rows(20))
        self.project.add_data(more, new_batch=False)  # the statement is held against all items

    def teammate(self):
        """Ben answers what he is asked, and contradicts some of Ana's blind answers."""
        copy = shutil.copy(self.project.path, self.folder / f"ben {self.done['teammate']}.wbp")
        with Project.open(copy, annotator="ben") as ben:
            for _ in range(8):
                if (query := ben.next_query()) and query.item not in self.hard:
                    ben.label(query.item, self.truth(query.item))
            for item in self._some(4):
                self.project.label(item, self.truth(item))
                ben.label(item, "usual" if self.truth(item) == "rare" else "rare")
                self.quarrels.add(item)
        self.project.merge_from(copy)

    def reopen(self):
        self.project.close()
        self.project = Project.open(self.project.path)

    # The truth

    def _finish_holds(self):
        final = self._final()
        wrong = sum(row["final_class"] != self.truth(row["id"]) for row in final)
        is_exact = "your own answer" in self.project.goal_status().text
        return [wrong <= (0 if is_exact else GOALS["finish"]["error"] * len(final))]

    def _find_holds(self):
        rare = [row for row in self._final() if self.truth(row["id"]) == "rare"]
        found = sum(row["final_class"] == "rare" and row["final_source"] != "model" for row in rare)
        finds = self.project.goal_status().finds
        is_counted_rightly = len(finds.found_at) <= found and len(rare) - len(finds.found_at) <= finds.at_most
        return [found >= GOALS["find"]["recall"] * len(rare) and is_counted_rightly]

    def _count_holds(self):
        counts, size = Counter(map(self.truth, self.kinds)), len(self.kinds)
        return [
            s.low - 1e-9 <= counts[name] / size <= s.high + 1e-9 for name, s in self.project.shares().items()
        ]

    def _final(self):
        self.project.export(self.folder / "final.csv", whole_pool=True)
        return read_rows(self.folder / "final.csv")

    def _some(self, count):
        calm = [item for item in self.kinds if item not in self.quarrels]
        return self.random.choice(calm, min(count, len(calm)), replace=False).tolist()

    def _rows(self, count):
        """The hard items are never "usual", look as if they were, and are always skipped."""
        rows = []
        for kind in self.random.choice(list(_SHARES), count, p=list(_SHARES.values())).tolist():
            item, is_hard = f"item-{len(self.kinds)}", kind != "usual" and self.random.random() < 0.06
            point = self.random.normal(size=3) + 3.5 * np.eye(3)[0 if is_hard else list(_SHARES).index(kind)]
            self.kinds[item], self.hard = kind, self.hard | ({item} if is_hard else set())
            rows.append({"id": item, **{f"x{at}": f"{value:.4f}" for at, value in enumerate(point)}})
        return rows


def run(folder, goal, seed, steps, **options):
    """Untidy work before the goal is first reached, and more while its statement stands."""
    folder.mkdir()
    user = UntidyUser(folder, goal, seed, **options)
    for count in (steps, steps // 3):
        user.work(count)
        user.finish()
    user.project.close()
    return user
