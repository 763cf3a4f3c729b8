"""Random sequences of actions, against a model that replays a plain list."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.made_data import BIRDS, bird_rows, write_rows
from workbench import Project

ITEMS = [f"000{number}" for number in range(5)]
some_items = st.lists(st.sampled_from(ITEMS), min_size=1, max_size=3, unique=True)
places = st.integers(0, 20)


class LogMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.rows = bird_rows(len(ITEMS))
        data = write_rows(self.folder / "birds.csv", self.rows)
        self.project = Project.create(self.folder / "p.wbp", data, BIRDS, id_column="ring", annotator="ana")
        self.who = "ana"
        self.actions = []
        self.redoable = defaultdict(list)
        self.names = dict(enumerate(BIRDS))  # of every class there has been
        self.active, self.heirs, self.removed = [0, 1, 2], {}, []
        self.names_used = 0

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.folder)

    def act(self, kind, items, answer=None):
        self.actions.append({"who": self.who, "kind": kind, "items": items, "answer": answer, "stands": True})
        self.redoable[self.who].clear()

    def pick(self, place):
        return self.active[place % len(self.active)]

    def new_name(self):
        self.names_used += 1
        return f"class {self.names_used}"

    @rule(items=some_items, place=places, probability=st.sampled_from([0.1, 0.5, 0.8, 1]))
    def label(self, items, place, probability):
        self.project.label(items, self.names[self.pick(place)], probability)
        self.act("label", items, (self.pick(place), probability))

    @rule(items=some_items, kind=st.sampled_from(["skip", "mark_unusable", "clear"]))
    def set_aside_or_clear(self, items, kind):
        getattr(self.project, kind)(items)
        self.act(kind, items)

    @rule()
    def undo(self):
        own = [action for action in self.actions if action["who"] == self.who and action["stands"]]
        assert self.project.undo() == bool(own)
        if own:
            own[-1]["stands"] = False
            self.redoable[self.who].append(own[-1])

    @rule()
    def redo(self):
        assert self.project.redo() == bool(self.redoable[self.who])
        if self.redoable[self.who]:
            self.redoable[self.who].pop()["stands"] = True

    @rule(place=places, edit=st.sampled_from(["add", "rename", "merge", "remove", "bring back"]))
    def edit_classes(self, place, edit):
        chosen, other = self.pick(place), self.pick(place + 1)
        if edit == "add":
            self.active.append(number := len(self.names))
            self.names[number] = self.new_name()
            self.project.add_class(self.names[number])
        elif edit == "rename":
            self.project.edit_class(self.names[chosen], rename=(name := self.new_name()))
            self.names[chosen] = name
        elif edit == "merge" and len(self.active) > 2:
            self.project.merge_classes(self.names[chosen], self.names[other])
            self.active.remove(chosen)
            self.heirs[chosen] = other
        elif edit == "remove" and len(self.active) > 2:
            self.project.remove_class(self.names[chosen], set_aside=True)
            self.active.remove(chosen)
            self.removed.append(chosen)
        elif edit == "bring back" and self.removed:
            self.project.add_class(self.names[self.removed[-1]])
            self.active = sorted([*self.active, self.removed.pop()])

    @precondition(lambda self: self.actions)
    @rule(who=st.sampled_from(["ana", "ben"]), sort_the_data=st.booleans())
    def reopen(self, who, sort_the_data):
        self.project.close()
        if sort_the_data:
            self.rows = self.rows[2:] + self.rows[:2]
            write_rows(self.folder / "birds.csv", self.rows)
        self.project, self.who = Project.open(self.project.path, annotator=who), who

    @invariant()
    def agrees_with_the_model(self):
        answers, marks = {}, dict.fromkeys(ITEMS, "open")
        for action in (action for action in self.actions if action["stands"]):
            number, probability = action["answer"] or (None, None)
            while number in self.heirs:
                number = self.heirs[number]
            for item in action["items"]:
                marks[item] = {"skip": "skipped", "mark_unusable": "unusable"}.get(action["kind"], "open")
                if number in self.active:
                    answers.setdefault(item, {})[action["who"]] = (self.names[number], probability)
                elif action["kind"] != "skip" and item in answers:
                    answers[item].pop(action["who"], None)
                    if not answers[item]:
                        del answers[item]
        assert self.project.classes == [self.names[number] for number in self.active]
        assert [(a.item, a.annotator, a.class_name, a.probability) for a in self.project.answers()] == [
            (item, who, *answer) for item, given in answers.items() for who, answer in given.items()
        ]
        assert {item: self.project.status(item) for item in ITEMS} == marks | dict.fromkeys(
            answers, "labeled"
        )


TestLog = LogMachine.TestCase
TestLog.settings = settings(settings.default, max_examples=30, stateful_step_count=40)
