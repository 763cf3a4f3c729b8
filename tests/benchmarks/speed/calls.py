"""The public calls and the commands, as stories: steps that are taken in order, on one project.

A step's name starts with the call or command that it times. A name that starts with a dash only prepares.
"""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from operator import attrgetter, methodcaller

from tests.benchmarks.speed.scene import CLASSES, answer, class_of
from workbench import Project, load_model, simulate
from workbench.io.exports.formats import FORMATS

UNTIMED = {
    "search_images": "It needs a model that must be downloaded.",
    "workbench reproduce": "It needs the papers' data.",
    "workbench add-to-menu": "It reads no data, and changes the desktop.",
    "workbench open": "It is timed as the window's opening.",
    "workbench demo": "It opens a sample, whose size is fixed.",
}
INDEPENDENT = "reading", "exports"  # stories in which no step needs another
MANY_CLASSES = [*CLASSES, *(f"class {number}" for number in range(195))]
A, B = CLASSES[:2]


def call(name, *arguments, **options):
    return lambda s: methodcaller(name, *arguments, **options)(s.project)


def calls(names):
    return {name: call(name) for name in names.split()}


def about(item, name, *arguments):
    """`item` is the scene's open "item", or its "labeled" one."""
    return lambda s: getattr(s.project, name)(getattr(s, item), *arguments)


def only(kinds, steps):
    return {name: (kinds.split(), step) for name, step in steps.items()}


def exporting(name, format=None, **options):
    return lambda s: s.project.export(s.out(name), format, **options)


def step(s):
    answer(s.project)
    s.project.goal_status()


OPEN = {"-open": lambda s: s.open().accuracy()}
REFIT = {"-fit": call("accuracy")}
_PROPERTIES = """annotator batch classes data_changes data_problem goal instructions items keywords
keywords_against path questions settings sources split strategy suggestion_sources warnings"""
_READING = """labels answers notes class_info question_info pace slider_use consistency confusion accuracy
true_accuracy advice doubts predict map examples column_descriptions held_labels shares probability_gap"""
_SORTS = "id", "class", "confidence", "doubt", "variance", f"probability:{A}"
_KINDS_OF_FORMAT = {"folders": "image", "camtrap-dp": "", "doccano": "text", "ris": "", "prisma": ""}


def reading():
    yield from OPEN.items()
    yield from ((name, lambda s, n=name: attrgetter(n)(s.project)) for name in _PROPERTIES.split())
    yield from calls(_READING).items()
    yield from ((name, about("labeled", name)) for name in ("status", "history", "original", "opinions"))
    yield from ((name, about("item", name)) for name in ("similar", "nearest_labeled", "class_histograms"))
    yield from only("table text", {"explain": about("item", "explain")}).items()
    yield "review, all items", call("review")
    yield "review, a search", call("review", "i123 OR i77", limit=50)
    yield from ((f"review, by {sort}", call("review", sort=sort, limit=50)) for sort in _SORTS)
    yield "shares, by group", lambda s: s.project.shares(s.by)
    yield "compare", lambda s: s.project.compare(A, s.by, ("north", "south"))
    yield "regress", lambda s: s.project.regress(A, [s.by])


def exports():
    yield from OPEN.items()
    for name, entry in FORMATS.items():
        kinds = _KINDS_OF_FORMAT.get(name, "table text image").split()
        yield f"export, {name}", (kinds, exporting(name + entry.suffix, name))
    for suffix in ("csv", "xlsx", "jsonl", "parquet", "npz"):
        yield f"export, whole pool as {suffix}", exporting(f"pool.{suffix}", whole_pool=True)
    yield "export, with the table", (["table", "text"], exporting("table.csv", with_table=True))
    yield "export, for training", exporting("training.parquet", test_split=True, with_features=True)
    yield "export_prediction", lambda s: s.project.export_prediction(s.more, s.out("more.csv"))
    yield "predict, other data", lambda s: s.project.predict(s.more)


def model_file():
    def saved(name, *more):
        """The others only wrap the first, so a tenth of the data will do for them."""
        return lambda s: getattr(s.kept["model"], name)(
            s.data if name == "predict" else s.more, *map(s.out, more)
        )

    yield from OPEN.items()
    yield "export, exact model", exporting("exact.wbm", "model", exact_model=True)
    yield "load_model", lambda s: s.kept.update(model=load_model(s.out("exact.wbm"), progress=s.progress))
    for name in ("questions", "when", "classes", "parents", "columns", "contents", "agreement"):
        yield f"model.{name}", lambda s, name=name: getattr(s.kept["model"], name)
    yield "model.question", lambda s: s.kept["model"].question("class")
    yield from ((f"model.{name}", saved(name)) for name in ("predict", "predict_proba", "predict_items"))
    yield "model.export_prediction", saved("export_prediction", "predicted.csv")


def goal(name, **options):
    return OPEN | {
        f"set_goal, {name}": call("set_goal", name, **options),
        f"next_query, the first of {name}": call("next_query"),
        "-answers": lambda s: answer(s.project, 3),
        f"goal_status, with a step of {name}": step,
    }


def strategy(name):
    steps = {"-open": lambda s: s.open(), f"configure, {name}": call("configure", strategy=name)}
    steps |= {f"next_query, the first of {name}": call("next_query"), f"label, with a step of {name}": step}
    return steps | only("table", {f"export, model of {name}": exporting("model.wbm", "model")})


def _colleagues(s):
    """Each of 20 answers 1% of the items, and knows the labels of half of them."""
    s.project.label(s.items[: s.size // 2], A)
    copies = s.project.split_work(["ana", *(f"person {n}" for n in range(20))], folder=s.scratch)
    for number, (name, path) in enumerate(copies.items()):
        with Project.open(path, annotator=name) as copy:
            copy.label(s.items[s.size // 2 + number :: 50], B)


def _colleague(s):
    with Project.open(s.kept["copies"]["ben"], annotator="ben") as copy:
        copy.label(s.items[::10], B)


def _duplicates(s):
    s.project.close()
    s.project = s.create("references.wbp", data=s.kept["files"], id_column=None)
    s.items = s.project.items


def _many_classes(s):
    s.switch_to("many.wbp", MANY_CLASSES)
    s.project.import_suggestions(s.guesses)
    for item in s.items[:300]:
        s.project.label(item, class_of(item))
    answer(s.project, 2)


def _simulate(s):
    options = {"strategies": ["auto"], "budget": 20, "repeats": 2, "jobs": 1, "progress": s.progress}
    simulate(s.data, "truth", key=s.out("key.csv"), id_column="id", **options)


def command(line):
    """As a person runs it, in a process of its own. Whatever reaches its terminal is a sign of life."""

    def run(s):
        words = [word.format(s=s, out=s.scratch, project=s.path) for word in line.split()]
        screen, terminal = pty.openpty()
        with os.fdopen(screen, "rb", buffering=0) as shown:
            streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
            process = subprocess.Popen([sys.executable, "-m", "workbench", *words], **streams)
            os.close(terminal)
            try:
                with suppress(OSError):  # the terminal closes when the command ends
                    while shown.read(2**16):
                        s.stopwatch.beat_of(process.pid)
                s.stopwatch.beat_of(process.pid)
                if process.wait():
                    raise RuntimeError(f"workbench {' '.join(words)} failed")
            finally:
                process.kill()

    return run


_COMMANDS = {
    "inspect": "{s.data}",
    "status": "{project} --by {s.by}",
    "compare": "{project} ash north south --by {s.by}",
    "regress": "{project} ash --on {s.by}",
    "sources": "{project}",
    "export": "{project} {out}/pool.csv --whole-pool",
    "predict": "{project} {s.more} {out}/more.csv",
    "import": "{project} {s.labels}",
    "suggest": "{project} {s.guesses}",
    "rule": "{project} {s.labeled} elm",
    "group": "{project} --by {s.by}",
    "relink": "{project} {s.data}",
    "split": "{project} --people ana,ben --folder {out}",
    "team": "{project} --collect --folder {out}",
    "merge": "{out}/merged.wbp {project} {s.folder}/start.wbp",
    "codebook": "{project} {out}/codebook.csv",
    "duplicates": "{project}",
    "add": "{project} {s.more}",
    "restore": "{project}",
}


def commands():
    def new(s):
        features = f"--features {s.features}" if s.features else ""
        command(f"new {{out}}/new.wbp {{s.data}} --classes a,b {features}")(s)

    yield "-open", lambda s: (s.open().close(), s.codebook(), s.key())
    yield "workbench new", new
    yield from ((f"workbench {name}", command(f"{name} {rest}")) for name, rest in _COMMANDS.items())
    options = "--truth truth --key {out}/key.csv --id-column id --budget 20 --repeats 2 --jobs 1"
    yield "workbench simulate", (["table"], command(f"simulate {{s.data}} --strategies auto {options}"))


STORIES = {
    "opening": {
        "-unread": lambda s: s.forget_reading(),
        "create": lambda s: s.create("new.wbp").close(),
        "open": lambda s: setattr(s, "project", Project.open(s.path, progress=s.progress)),
        "next_query, the first after opening": call("next_query"),
        "close": call("close"),
        "restore": lambda s: Project.restore(s.path).unlink(),
    },
    "reading": dict(reading()),
    "exports": dict(exports()),
    "model file": dict(model_file()),
    "predicting": OPEN | {"-load": call("predict"), "predict, again": call("predict")},
    **{name: goal(name) for name in ("finish", "probabilities", "count")},
    "find": goal("find", class_name=A),
    **{name: strategy(name) for name in ("fsal", "eapc")},
    "labeling": OPEN
    | {
        "label, with a step of auto": step,
        **{name: about("item", name) for name in ("skip", "mark_unusable", "clear")},
        "note": about("item", "note", "Look again."),
        **calls("undo redo"),
        "next_page": lambda s: s.kept.update(page=s.project.next_page()),
        "confirm": lambda s: s.project.confirm(s.kept["page"].items, s.kept["page"].class_name),
        "describe": call("describe", title="Trees"),
        **only("table", {"describe_column": call("describe_column", "x1", "Height")}),
        "import_labels": lambda s: s.project.import_labels(s.labels, own_answers="keep"),
        "vouch_for_imports": call("vouch_for_imports"),
        "next_query, after an import": call("next_query"),
        "add_class": call("add_class", "oak"),
        "edit_class": call("edit_class", "oak", parent="broadleaf"),
        "merge_classes": call("merge_classes", "fir", "cedar"),
        "remove_class": call("remove_class", "elm", set_aside=True),
    },
    "all labeled": OPEN
    | {
        "label, all items": lambda s: s.project.label(s.items, A),
        "accuracy, with all labeled": call("accuracy"),
        **{f"{name}, with all labeled": call(name) for name in ("advice", "predict", "doubts", "labels")},
        "review, with all labeled": call("review", sort=f"probability:{A}", limit=50),
        "export, with all labeled": exporting("labels.csv"),
        "open, with all labeled": lambda s: Project.open(s.path, progress=s.progress).close(),
        "undo, of all items": call("undo"),
    },
    "suggestions": OPEN
    | {
        "import_suggestions": lambda s: s.project.import_suggestions(s.guesses),
        "next_query, with suggestions": call("next_query"),
        "predict, with suggestions": call("predict"),
        "suggestion_accuracy": call("suggestion_accuracy"),
        "review, against suggestions": call("review", disagrees_with="model", limit=50),
        "remove_suggestions": call("remove_suggestions", "model"),
    },
    "many classes": {"-open": lambda s: s.open(), "-classes": _many_classes}
    | {"label, with a step of 200 classes and suggestions": step},
    "questions": OPEN
    | {
        "add_question": call("add_question", "signs", [*CLASSES, "moss", "rot"], "tags"),
        "question": call("question", "signs"),
        "-tags": lambda s: [s.project.question("signs").label(i, [class_of(i)]) for i in s.items[:100]],
        "import_codebook": lambda s: s.project.import_codebook(s.codebook()),
        "edit_question": call("edit_question", "height", guideline="To the top."),
        **calls("next_item questions_left"),
        "predict, tags": lambda s: s.project.question("signs").predict(),
        "export, three questions": exporting("questions.csv", whole_pool=True),
        "remove_question": call("remove_question", "height"),
    },
    "sources": OPEN
    | {
        "add_data": lambda s: s.project.add_data(s.more),
        "add_data, reading again": call("add_data"),
        "undo_add_data": call("undo_add_data"),
        "relink": lambda s: s.project.relink(s.data),
        **only("table text", calls("keep_all_rows")),
        "settle_held": call("settle_held", [], same=True),
        **only("text image", {"use_features": lambda s: s.project.use_features(s.features)}),
    },
    "groups": OPEN
    | {
        "group_items": lambda s: s.project.group_items(s.by),
        "groups": call("groups"),
        "group_of": about("item", "group_of"),
        "next_query, with groups": call("next_query"),
        "shares, of groups": call("shares", unit="group"),
        "label_group": about("item", "label_group", A),
    },
    "duplicates": only(
        "text",
        {
            "-open": lambda s: s.kept.update(files=s.references()) or s.open(),
            "create, from references": _duplicates,
            **calls("duplicates doubtful_duplicates record_counts find_duplicates"),
            "join": lambda s: s.project.join(s.items[1:3]),
            "separate": lambda s: s.project.separate(s.items[1:3]),
        },
    ),
    "team": OPEN
    | {
        "split_work": lambda s: s.kept.update(copies=s.project.split_work(["ana", "ben"], folder=s.scratch)),
        "next_query, in a share": call("next_query"),
        "-colleague": _colleague,
        "merge": lambda s: Project.merge(
            s.out("merged.wbp"), [s.path, s.kept["copies"]["ben"]], progress=s.progress
        ),
        "merge_from": lambda s: s.project.merge_from(s.kept["copies"]["ben"]),
        **calls("agreement disagreements team_progress keep_to_share"),
        "rule": about("labeled", "rule", A),
        "rulings": call("rulings"),
        "withdraw_ruling": about("labeled", "withdraw_ruling"),
        "copy_for": lambda s: (s.kept["copies"]["ben"].unlink(), s.project.copy_for("ben", s.scratch)),
        "drop_split": call("drop_split"),
    },
    "large team": only(
        "table",
        {
            "-open": lambda s: s.open(),
            "-colleagues": _colleagues,
            "collect, 20 copies": lambda s: s.project.collect(s.scratch),
        },
    ),
    "simulation": only("table", {"-key": lambda s: s.key(), "simulate": _simulate}),
    "commands": dict(commands()),
}
