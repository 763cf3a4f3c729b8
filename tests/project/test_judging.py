"""Examples, hints, keywords and columns' descriptions."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made_data import BIRDS, read_rows, review_rows, write_images, write_rows
from tests.rehearsals import Rehearsal, saved_state
from workbench import Project, TableOptions, WorkbenchError
from workbench.analysis.judging.examples import keyword_spans
from workbench.session.queries import OpenQuery


def taught(path, rows, count, **options):
    data, classes = write_rows(path, rows), sorted({row["key"] for row in rows})
    made = Rehearsal.create(
        path.with_suffix(".wbp"), data, classes, id_column="id", answer_key="key", **options
    )
    for name in classes:
        made.label([row["id"] for row in rows[:count] if row["key"] == name], name)
    return made


def plant_rows(count=100):
    """Only the height and the soil decide."""
    random, rows = np.random.default_rng(0), []
    for number in range(count):
        height, *noise = random.normal(size=4)
        soil, plot = random.choice(["clay", "sand"]), random.choice(list("abc"))
        key = "fit" if height + (1 if soil == "clay" else -1) > 0 else "weak"
        cells = {"n1": noise[0], "plot": plot, "height": height, "n2": noise[1], "soil": soil, "n3": noise[2]}
        rows.append({"id": f"p{number}", **cells, "key": key})
    return rows


def predicted(project, path, rows, class_name):
    """The reference: rows written to a file, which is read and predicted like any other data."""
    found = project.predict(write_rows(path, [row | {"id": f"v{n}"} for n, row in enumerate(rows)]))
    leads = found.probabilities.argmax(axis=1) == found.classes.index(class_name)
    return np.where(leads, found.confidence, 1 - found.confidence)  # of two classes


@pytest.mark.parametrize("strategy", ["auto", "fsal", "eapc"])
def test_a_column_s_effect_is_what_replacing_its_value_does(tmp_path, strategy):
    rows = plant_rows()
    with taught(tmp_path / "plants.csv", rows, 70, strategy=strategy) as project:
        found = project.explain(rows[80]["id"])
        assert len(found.drivers) == 6
        for driver in found.drivers:
            changed = [rows[80] | {driver.name: other[driver.name]} for other in rows]
            own, *others = predicted(project, tmp_path / "v.csv", [rows[80], *changed], found.class_name)
            assert found.confidence == pytest.approx(own, abs=1e-4)
            assert driver.effect == pytest.approx(own - np.mean(others), abs=1e-4)
        firsts = [project.explain(row["id"]).drivers[0].name for row in rows[70:]]
        assert np.isin(firsts, ["height", "soil"]).mean() >= 0.9


def test_columns_that_share_features_are_told_apart(tmp_path):
    random = np.random.default_rng(0)
    rows = [{"id": f"r{n}", "key": "ab"[n % 2], "sign": n % 2 + random.normal(0, 0.1)} for n in range(64)]
    for column in range(34):  # of 32 levels each, which makes more features than are kept apart
        for row, level in zip(rows, random.permutation(64) // 2, strict=True):
            row[f"c{column}"] = f"level {level}"
    table = TableOptions(roles={f"c{column}": "category" for column in range(34)})
    with taught(tmp_path / "wide.csv", rows, 50, strategy="eapc", table=table) as project:
        found = project.explain("r60")
        assert not project.model().features.mapping.encoder.spans
        for driver in found.drivers[:2]:
            changed = [rows[60] | {driver.name: other[driver.name]} for other in rows]
            after = predicted(project, tmp_path / "v.csv", changed, found.class_name)
            assert driver.effect == pytest.approx(found.confidence - after.mean(), abs=1e-4)


@pytest.mark.parametrize("features", ["tfidf", "minilm"])
def test_a_word_s_effect_is_what_leaving_it_out_does(tmp_path, features):
    rows = [row | {"stars": n % 7 + 0.5} for n, row in enumerate(review_rows(80))]
    try:
        project = taught(tmp_path / "reviews.csv", rows, 60, features=features, download=False)
    except WorkbenchError:
        assert features == "minilm"
        pytest.skip("the text model is not on this computer")
    with project:
        row, found = rows[70], project.explain(rows[70]["id"])
        words = [driver for driver in found.drivers if driver.kind == "word"]
        assert {driver.name.lower() for driver in words} == set(row["text"].lower().split())
        kept = ([w for w in row["text"].split() if w.lower() != driver.name.lower()] for driver in words)
        changed = [row | {"text": " ".join(each)} for each in kept]
        after = predicted(project, tmp_path / "v.csv", changed, found.class_name)
        np.testing.assert_allclose([driver.effect for driver in words], found.confidence - after, atol=1e-3)
        assert (found.class_name, found.drivers[0].name) == ("praise", "superb")


def test_in_a_long_text_the_telling_passages_are_tried(tmp_path):
    rows = review_rows(60)
    filler = [f"w{n}" for n in range(3000)]
    rows[50]["text"] = " ".join([*filler[:2500], "superb", *filler[2500:]])
    with taught(tmp_path / "reviews.csv", rows, 40, features="tfidf") as project:
        found = project.explain(rows[50]["id"])
    assert found.drivers[0].name == "superb"
    assert "3,001 words" in found.remark


def test_images_have_no_explanation(tmp_path):
    folder = write_images(tmp_path / "squares")
    with Rehearsal.create(tmp_path / "p.wbp", folder, ["red", "blue"], features="classical") as project:
        project.label("red/0.png", "red")
        with pytest.raises(WorkbenchError, match="two classes"):
            project.explain("red/1.png")
        project.label("blue/0.png", "blue")
        found = project.explain("red/1.png")
        assert (found.class_name, found.drivers) == ("red", [])
        assert "cannot tell what in an image" in found.remark
        assert project.nearest_labeled("red/1.png") == [("red/0.png", "red"), ("blue/0.png", "blue")]


def test_the_clearest_examples_are_sure_and_no_slips(project, species):
    gulls, terns, _ = ([item for item in species if species[item] == name] for name in BIRDS)
    project.label(gulls[:6], "gull", 0.8)
    project.label(gulls[6], "gull", 0.95)
    project.label(terns[:6], "tern", 0.9)
    project.label(terns[6], "gull", 1.0)
    project.label(project.items[2], "skua", 0.5)
    found = project.examples()
    assert found["gull"][0] == gulls[6] and set(found["gull"][1:]) < set(gulls[:6])
    assert (len(found["tern"]), found["skua"]) == (3, [])


def test_no_help_depends_on_the_label_of_the_item_or_of_its_duplicate(tmp_path):
    rows = plant_rows(40)
    rows.append(rows[0] | {"id": "p40"})
    with taught(tmp_path / "plants.csv", rows, 40) as project:
        seen = []
        for name in project.classes:
            project.label(["p0", "p40"], name)
            project.session.open_queries = {0: OpenQuery(0)}
            histograms = {
                title: each.counts.tolist() for title, each in project.class_histograms("p0").items()
            }
            seen.append((project.examples(50), project.nearest_labeled("p0", 50), histograms))
        assert seen[0] == seen[1]
        assert len(seen[0][1]) == 39


def test_labels_that_a_goal_may_draw_are_not_shown(project, species):
    gulls = [item for item in species if species[item] == "gull"]
    project.label(gulls[0], "gull", 0.7)
    project.confirm(gulls[1:6], "gull")
    assert project.examples()["gull"][0] == gulls[0] and len(project.nearest_labeled(gulls[9])) == 5
    project.set_goal("finish")
    assert project.examples()["gull"] == [gulls[0]]
    assert project.nearest_labeled(gulls[9]) == [(gulls[0], "gull")]


def test_a_colleague_s_answer_to_the_overlap_is_shown_only_after_your_own(project, species):
    project.split_work(["ana", "bo"], overlap=0.3, copies=False)
    portion = saved_state(project).portion_of("ana")
    shared, other = (project.items[rows.argmax()] for rows in (portion.rows & ~portion.alone, ~portion.rows))
    with Project.open(project.path, annotator="bo") as colleague:
        colleague.label([shared, other], "gull")
    assert project.examples()["gull"] == [other]
    project.label(shared, "gull")
    assert set(project.examples()["gull"]) == {shared, other}


def test_class_histograms_count_the_labels(tmp_path):
    rows = plant_rows()
    with taught(tmp_path / "plants.csv", rows, 70) as project:
        found = project.class_histograms("p80")
        for index, name in enumerate(project.classes):
            own = [row for row in rows[:70] if row["key"] == name]
            counts, _ = np.histogram([row["height"] for row in own], found["height"].edges)
            assert found["height"].counts[index].tolist() == counts.tolist()
            assert found["soil"].counts[index, 0] == sum(row["soil"] == rows[80]["soil"] for row in own)
        assert "key" not in found


def test_a_check_gets_no_hints(project, species):
    while (query := project.next_query()).kind != "check" or len(project.labels()) < 6:
        project.label(query.item, species[query.item])
    for call in (project.explain, project.nearest_labeled, project.class_histograms):
        with pytest.raises(WorkbenchError, match="random check"):
            call(query.item)


def test_a_description_outlasts_a_renaming_and_is_on_the_card(project, birds, species):
    project.label("0000", "gull")
    project.describe_column("wing", " Length in <b>cm</b>,\nfolded ")
    project.describe_column("mass", "Grams")
    project.describe_column("mass", "")
    project.close()
    write_rows(birds, [{k.replace("wing", "span"): v for k, v in row.items()} for row in read_rows(birds)])
    with Project.open(project.path) as again:
        assert again.column_descriptions() == {"span": "Length in <b>cm</b>, folded"}
        again.export(card := birds.with_name("card.html"))
        assert re.search(r"span</td>\s*<td[^>]*>Length in &lt;b&gt;cm", card.read_text("utf-8"))
        again.describe_column("span", "New")
        assert again.column_descriptions() == {"span": "New"}
        with pytest.raises(WorkbenchError, match="no column 'tail'"):
            again.describe_column("tail", "x")


def test_keywords_are_stored_tidily(project):
    project.keywords = 'rat, "forced  swim"; RAT\n*, depress*'
    project.keywords_against = "mouse; in  vitro"
    for bad in (["x" * 101], [3], [str(n) for n in range(201)]):
        with pytest.raises(WorkbenchError):
            project.keywords = bad
    project.close()
    with Project.open(project.path) as again:
        assert again.keywords == ["rat", "forced swim", "depress*"]
        assert again.keywords_against == ["mouse", "in vitro"]


@pytest.mark.parametrize(
    ("text", "keyword", "marked"),
    [
        ("Rather, a RAT's generated rats", "rat", ["RAT"]),
        ("Depressed, antidepressant", "depress*", ["Depressed"]),
        ("Depressed, antidepressant", "*depress*", ["Depressed", "antidepressant"]),
        ("forced\n swim", "Forced swim", ["forced\n swim"]),
        ("Straße in C++ (a.b)", "STRASSE", ["Straße"]),
        ("C++ and axb or a.b", "a.b", ["a.b"]),
        ("C++17", "c++", ["C++"]),
        ("un cafe\u0301 noir", "café", ["cafe\u0301"]),
        ("这是抑郁症的研究", "抑郁", ["抑郁"]),
    ],
)
def test_keywords_are_whole_words(text, keyword, marked):
    assert [text[start:end] for start, end in keyword_spans(text, [keyword])] == marked


@given(st.text("aß*( é\u0301\n😀", max_size=30), st.lists(st.text("as*( é\\", max_size=5), max_size=3))
def test_any_keywords_give_spans_in_order_within_the_text(text, keywords):
    edges = [edge for span in keyword_spans(text, keywords) for edge in span]
    assert edges == sorted(set(edges)) and all(0 <= edge <= len(text) for edge in edges)
