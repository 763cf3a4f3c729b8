import json

import numpy as np
import pytest

from tests.made_data import BIRDS, bird_rows, read_rows, write_images, write_rows
from workbench import TableOptions, WorkbenchError, simulate
from workbench.cli import main
from workbench.core.errors import Cancelled
from workbench.core.settings import STRATEGIES
from workbench.data.features.recipe import Recipe
from workbench.simulation.keys import KeySpec, read_keyed
from workbench.simulation.simulate import checkpoints, split

SMALL = {"strategies": ["fsal"], "budget": 16, "repeats": 2, "jobs": 1}


def accuracies(comparison):
    return {name: outcome.accuracies.tolist() for name, outcome in comparison.strategies.items()}


def keyed(path, truth="species", **spec):
    usual = {"id_column": None, "ignore": ["ring"], "download": False, "progress": lambda *_: None}
    return read_keyed(path, KeySpec(truth=truth, **spec), options=TableOptions(), recipe=Recipe(), **usual)[0]


def birds_with(tmp_path, extra, classes=BIRDS):
    return write_rows(tmp_path / "more.csv", [row | extra(row) for row in bird_rows(classes=classes)])


def votes_for(row):
    return {f"Votes_{name}": 7 if name == row["species"] else 1 for name in BIRDS}


def test_every_strategy_is_compared_and_learns(birds):
    comparison = simulate(birds, "species", id_column="ring", budget=20, repeats=2, jobs=1, noise="weak")
    assert list(comparison.strategies) == list(STRATEGIES)
    assert comparison.setup["columns"] == ["wing", "bill", "mass", "coast"]
    assert all(outcome.curve[-1].value > 0.7 for outcome in comparison.strategies.values())
    assert all(0 <= point.low <= point.high <= 1 for point in comparison.strategies["fsal"].curve)
    fsal, random = (comparison.strategies[name] for name in ("fsal", "random"))
    assert fsal.gain.value == pytest.approx((fsal.accuracies - random.accuracies)[:, 9:].mean())


def test_the_seed_alone_decides_the_results_wherever_they_are_run(birds):
    from distributed import Client, LocalCluster

    options = SMALL | {"noise": "fsal", "strategies": ["fsal", "eapc"]}
    here = accuracies(simulate(birds, "species", **options))
    assert here != accuracies(simulate(birds, "species", seed=1, **options))
    assert here == accuracies(simulate(birds, "species", **options | {"jobs": 2}))
    # Over TCP the jobs are pickled as for another machine, while a worker in this process starts at once.
    local = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster, set_as_default=False) as watcher,
    ):
        assert here == accuracies(simulate(birds, "species", dask=cluster.scheduler_address, **options))
        assert sum(watcher.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


@pytest.mark.parametrize("expert", [{}, {"votes": "votes_*"}, {"probability": "sure"}, {"teacher": True}])
def test_no_answer_reaches_the_features(tmp_path, expert):
    random = np.random.default_rng(0)
    rows = [{"a": random.normal(), "b": random.normal(), "species": BIRDS[n % 3]} for n in range(240)]
    for row in rows:
        sure = 0.5 + BIRDS.index(row["species"]) / 5
        row |= votes_for(row) | {"sure" if "probability" in expert else "confidence": sure}
    comparison = simulate(write_rows(tmp_path / "noise.csv", rows), "SPECIES", **SMALL | expert)
    assert comparison.setup["columns"] == ["a", "b"]
    assert comparison.strategies["random"].curve[-1].value < 0.5


def test_the_expert_follows_the_column_however_it_is_written(tmp_path):
    for cell in ("0.8", "80", "80%"):
        expert = keyed(birds_with(tmp_path, lambda _, cell=cell: {"p": cell}), probability="p").expert
        assert expert.probabilities == pytest.approx(0.8)
    for votes in (["votes_*"], {name: f"votes_{name}" for name in BIRDS}):
        data = keyed(birds_with(tmp_path, votes_for), votes=votes)
        assert (data.expert.classes == data.truth).all() and data.expert.probabilities == pytest.approx(7 / 9)


@pytest.mark.parametrize("of", BIRDS[:2])
def test_a_fractional_score_is_not_misread_as_sureness(tmp_path, of):
    path = birds_with(tmp_path, lambda row: {"p": 0.9 if row["species"] == of else 0.1}, BIRDS[:2])
    data = keyed(path, probability="p")
    assert (data.expert.classes == data.truth).all() and data.expert.probabilities == pytest.approx(0.9)
    assert f"probability of {of!r}" in data.notes[0]


def test_each_noise_model_changes_the_run(birds):
    runs = [
        simulate(birds, "species", teacher=True, noise=n, **SMALL) for n in ("none", "strong", "fsal:0.3")
    ]
    assert len({str(accuracies(run)) for run in runs}) == 3
    assert accuracies(simulate(birds, "species", noise="EAPC:0.3", **SMALL)) == accuracies(runs[1])


def test_rows_without_a_class_are_left_out_and_spellings_are_one_class(tmp_path):
    rows = bird_rows()
    rows[0]["species"], rows[1]["species"], rows[2]["species"] = "", "NA", " SKUA"
    comparison = simulate(write_rows(tmp_path / "gaps.csv", rows, ";"), "species", **SMALL | {"budget": 500})
    assert (len(comparison.setup["classes"]), comparison.labels[-1], comparison.setup["held_out"]) == (
        3,
        59,
        29,
    )
    assert len(comparison.notes) == 2


def test_images_take_their_key_from_subfolders_or_a_table(tmp_path):
    folder, options = write_images(tmp_path / "photos"), SMALL | {"features": "classical", "budget": 8}
    rows = [{"file": f"photos/{c}/{n}.png", "colour": c} for c in ("red", "blue") for n in range(12)]
    by_folder = simulate(folder, "subfolders", **options)
    assert by_folder.strategies["fsal"].curve[-1].value == 1
    key = write_rows(tmp_path / "key.csv", rows)
    assert accuracies(simulate(folder, str(key), **options)) == accuracies(by_folder)
    key = write_rows(key, [row | {"sure": "90%"} for row in rows[2:]])
    assert simulate(folder, "colour", key=key, probability="sure", **options).setup["held_out"] == 7


def test_a_goal_meets_the_same_expert_in_whatever_order_the_key_is(tmp_path):
    rows = bird_rows()
    data = write_rows(tmp_path / "birds.csv", [{k: v for k, v in r.items() if k != "species"} for r in rows])
    key = [{"ring": row["ring"], "species": row["species"]} for row in rows]
    options = SMALL | {"strategies": ["random"], "repeats": 1, "id_column": "ring"}
    in_order, shuffled = (
        simulate(
            data,
            "species",
            key=write_rows(tmp_path / "key.csv", each),
            goal={"name": "finish", "error": 0.2},
            **options,
        )
        for each in (key, np.random.default_rng(0).permutation(key).tolist())
    )
    assert shuffled.goals == in_order.goals


def test_text(tmp_path):
    random = np.random.default_rng(0)
    words = {"good": ["fine", "lovely", "the", "film", "was"], "bad": ["dull", "awful", "the", "film", "was"]}
    rows = [{"text": " ".join(random.choice(words[mood], 14)), "mood": mood} for mood in [*words] * 30]
    comparison = simulate(write_rows(tmp_path / "t.csv", rows), "mood", features="tfidf", **SMALL)
    assert comparison.strategies["fsal"].curve[-1].value > 0.9


def test_the_command_saves_every_format(birds, tmp_path, capsys):
    data = birds.rename(tmp_path / "<b>$x^$.csv")
    outs = {kind: tmp_path / f"out.{kind}" for kind in ("csv", "json", "html", "png", "svg")}
    arguments = (
        "--truth species --strategies FSAL --budget 12 --repeats 1 --jobs 1 --set check_share=0 --json"
    )
    with pytest.raises(SystemExit, match="0"):
        main(["simulate", str(data), *arguments.split(), *(f"--out={path}" for path in outs.values())])
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert (
        printed == json.loads(outs["json"].read_text()) and printed["setup"]["settings"]["check_share"] == 0
    )
    curve = [float(row["accuracy"]) for row in read_rows(outs["csv"]) if row["strategy"] == "fsal"]
    assert curve == pytest.approx(printed["strategies"]["fsal"]["accuracies"][0], abs=1e-6)
    assert "<b>" not in outs["html"].read_text() and outs["png"].read_bytes().startswith(b"\x89PNG")
    with pytest.raises(SystemExit, match="1"):
        main(["simulate", str(data), *arguments.split(), "--out", str(data)])
    assert "overwrite" in capsys.readouterr().err and len(read_rows(data)) == 90


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"truth": "kind"}, "kind"),
        ({"truth": "mass"}, "column of classes"),
        ({"truth": None}, "not clear which column"),
        ({"strategies": ["best"]}, "Unknown strategy"),
        ({"budget": 0}, "budget"),
        ({"repeats": 10**9}, "at most"),
        ({"jobs": 0}, "jobs"),
        ({"noise": "loud"}, "Unknown noise"),
        ({"noise": "fsal:nan"}, "Unknown noise"),
        ({"probability": "mass"}, "Line 2 .* not a probability"),
        ({"probability": "coast"}, "not a probability"),
        ({"probability": "wing", "teacher": True}, "one source"),
        ({"votes": ["wing"]}, "names none of the classes"),
        ({"votes": {"gull": "wing"}}, "No vote column"),
        ({"settings": {"gamma": 1}}, "Unknown setting"),
    ],
)
def test_a_mistake_names_its_cause(birds, options, cause):
    with pytest.raises(WorkbenchError, match=cause):
        simulate(birds, **SMALL | {"truth": "species"} | options)


def test_it_can_be_cancelled_within_a_run(birds):
    calls = []

    def progress(task, done, total):
        calls.append(task)
        if calls.count("Simulating") > 5:
            assert done == 0
            raise Cancelled

    with pytest.raises(Cancelled):
        simulate(birds, "species", progress=progress, **SMALL)


def test_a_split_gives_each_class_its_share():
    truth = np.repeat([0, 1, 2], [300, 30, 3])
    for seed in range(10):
        pool, held_out = split(truth, seed)
        assert np.bincount(truth[held_out]).tolist() == [100, 10, 1]
        assert sorted([*pool, *held_out]) == list(range(333))
    assert (checkpoints(1), checkpoints(152)[-3:], len(checkpoints(10**6))) == ([1], [145, 150, 152], 20)
