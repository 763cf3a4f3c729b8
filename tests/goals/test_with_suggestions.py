"""What suggestions save, what poor ones cost, and how they are compared with the answers."""

import numpy as np
import pytest

from tests.made_data import BIRDS, answer_queries, guessed_rows, write_rows
from tests.rehearsals import KeyedPool, Rehearsal
from workbench import TableOptions, WorkbenchError, load_model
from workbench.core.settings import STRATEGIES

ROWS = guessed_rows(300)
TRUTH = {row["ring"]: row["species"] for row in ROWS}


def made(folder, rows, **options):
    data = write_rows(folder / "birds.csv", rows)
    return Rehearsal.create(folder / "p.wbp", data, BIRDS, id_column="ring", answer_key="species", **options)


def share_right(project):
    guessed = project.predict()
    return np.mean(np.array(BIRDS)[guessed.probabilities.argmax(axis=1)] == [TRUTH[i] for i in guessed.items])


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_they_predict_from_the_start_and_turn_the_questions_to_the_unsure(tmp_path, strategy):
    rows = [row | {"gpt": row["species"], "confidence": "0.99"} for row in ROWS]
    for row, guess in zip(rows[:60], np.random.default_rng(0).choice(BIRDS, 60), strict=True):
        row |= {"gpt": guess, "confidence": "0.4"}
    with made(tmp_path, rows, strategy=strategy) as project:
        project.import_suggestions()
        project.configure(p_min=0.01)
        assert share_right(project) > 0.8 and project.next_page(10).items
        picked = [q.item for q in answer_queries(project, TRUTH, 40)[15:]]
        assert share_right(project) > 0.8
        assert strategy == "random" or np.mean([int(item[1:]) < 60 for item in picked]) > 0.4


def test_a_source_that_mixes_the_classes_up_is_read_the_other_way_and_noise_is_dropped(tmp_path):
    noise = np.random.default_rng(0).choice(BIRDS, 300)
    rows = [row | {"llm": guess} for row, guess in zip(guessed_rows(300, right=0), noise, strict=True)]
    with made(tmp_path, rows, ignore=["confidence"]) as project:
        for item in project.items[:60]:
            project.label(item, TRUTH[item])
        alone = project.predict().probabilities
        project.import_suggestions(source="llm")
        assert project.predict().probabilities == pytest.approx(alone)
        project.import_suggestions(source="gpt")
        assert project.model().trusted_sources == ["gpt"] and share_right(project) > 0.95


def test_find_reads_the_suggested_items_first(tmp_path):
    with made(tmp_path, ROWS) as project:
        project.import_suggestions()
        project.set_goal("find", class_name="skua")
        assert np.mean([TRUTH[q.item] == "skua" for q in answer_queries(project, TRUTH, 40)]) > 0.75


def test_the_model_file_is_the_model_without_them_and_says_so(tmp_path, caplog):
    with made(tmp_path, ROWS) as project:
        project.import_suggestions()
        with pytest.raises(WorkbenchError, match="only the suggestions"):
            project.export(tmp_path / "m.wbm", "model")
        answer_queries(project, TRUTH, 20)
        project.export(tmp_path / "m.wbm", "model", exact_model=True)
        assert "no suggestions to go by" in caplog.text
        project.remove_suggestions("model")
        saved = load_model(tmp_path / "m.wbm").predict_proba(tmp_path / "birds.csv")
        assert saved == pytest.approx(project.predict().probabilities, abs=1e-4)


def test_with_every_item_answered_the_figures_are_scikit_learn_s(tmp_path):
    from sklearn.metrics import accuracy_score, confusion_matrix

    rows = [row | {"gpt": ""} for row in ROWS[:5]] + ROWS[5:45]
    truth, guesses = ([row[name] for row in rows[5:]] for name in ("species", "gpt"))
    with made(tmp_path, rows) as project:
        project.import_suggestions()
        assert project.suggestion_accuracy() is None
        for item in project.items:
            project.label(item, TRUTH[item])
        found, table = (
            project.suggestion_accuracy(),
            confusion_matrix(truth, guesses, labels=BIRDS, normalize="true"),
        )
        assert [found.low, found.estimate, found.high] == pytest.approx([accuracy_score(truth, guesses)] * 3)
        assert [each.estimate for each in found.recalls] == pytest.approx(table.diagonal())
        for each in found.confusions:
            assert each.estimate == pytest.approx(
                table[BIRDS.index(each.class_name), BIRDS.index(each.suggested)]
            )
        wrong = {row["ring"] for row in rows[5:] if row["gpt"] != row["species"]}
        assert {each.item for each in project.review(disagrees_with="model")} == wrong
        project.export(tmp_path / "card.html")
        assert f"blind answer on {accuracy_score(truth, guesses):.1%}." in (tmp_path / "card.html").read_text(
            "utf-8"
        )


def test_picking_out_its_errors_by_hand_does_not_bias_the_accuracy(tmp_path):
    with made(tmp_path, ROWS) as project:
        project.import_suggestions()
        pool, runs = KeyedPool.of(project, list(TRUTH.values())), []
        wrong = [row["ring"] for row in ROWS if row["gpt"] != row["species"]]
        for seed in range(20):
            copy = pool.rehearsal(seed, "random")
            for item in wrong[:20]:
                pool.answer(copy, item)
            copy.set_goal("count")
            answer_queries(copy, TRUTH, 40, 1)
            runs.append(copy.suggestion_accuracy())
    true = 1 - len(wrong) / 300
    assert np.mean([each.estimate for each in runs]) == pytest.approx(true, abs=0.03)
    assert sum(each.low <= true <= each.high for each in runs) >= 17
    assert np.mean([each.high - each.low for each in runs]) < 0.25


def test_answers_given_beside_the_column_are_disclosed(tmp_path):
    with made(tmp_path, ROWS[:12], table=TableOptions(roles={"gpt": "category"})) as project:
        project.label("b0", "gull")
        assert "gpt" in project.import_suggestions().hidden_columns
        answer_queries(project, TRUTH, 11)
        assert project.suggestion_accuracy().in_sight == 1
