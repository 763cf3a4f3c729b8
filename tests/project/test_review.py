import unicodedata
from types import SimpleNamespace

import numpy as np
import pytest

from tests.made_data import BIRDS, answer_queries, bird_rows, write_images, write_rows
from workbench import Project, WorkbenchError
from workbench.analysis.review import _stable_order
from workbench.analysis.similarity import pool_map
from workbench.core.errors import Cancelled


def ids(items):
    return [item.item for item in items]


def test_search_covers_ids_notes_and_shown_cells_but_not_the_key(project):
    project.note("0011", "Ring is WORN")
    assert ids(project.review("worn ring")) == ["0011"]
    assert ids(project.review("008")) == ["0008", *(f"008{n}" for n in range(10))]
    assert ids(project.review("NORTH")) == [row["ring"] for row in bird_rows() if row["coast"] == "north"]
    assert project.review("gull") == []


def test_search_folds_case_and_forms_and_stays_within_a_cell(tmp_path):
    random = np.random.default_rng(0)
    letters = [*"abAB1sß", "é", "e\u0301", "İ", "ς", "Σ", "ﬁ", "fi"]
    plain, odd = (
        ["".join(random.choice(some, random.integers(5))) for _ in range(200)]
        for some in (letters[:5], letters)
    )
    rows = [{"n": n, "plain": plain[n], "odd": odd[n]} for n in range(200)]

    def fold(text):
        return unicodedata.normalize("NFC", text).casefold()

    with Project.create(
        tmp_path / "p.wbp", write_rows(tmp_path / "t.csv", rows), BIRDS, id_column="n"
    ) as made:
        for word in [*letters, "SS", "ab", "11", "aBa1", "\udc80", *filter(None, odd[:30])]:
            wanted = [str(row["n"]) for row in rows if any(fold(word) in fold(str(c)) for c in row.values())]
            assert [item.item for item in made.review(word)] == wanted


@pytest.mark.parametrize("sign", [1, -1])
def test_single_precision_keys_sort_as_numpy_sorts_them(sign):
    keys = sign * np.random.default_rng(0).choice(np.float32([0, -0.0, 1e-9, -0.3, 0.3, 1, np.nan]), 500)
    np.testing.assert_array_equal(_stable_order(keys), np.argsort(keys, kind="stable"))


def test_filters_and_sorts(project, species):
    project.label("0005", "skua", 0.6)
    project.label("0001", "tern", 0.9)
    project.label("0003", "gull", 0.7)
    project.skip("0002")
    assert ids(project.review(status="skipped")) == ["0002"]
    assert ids(project.review(class_name="Tern")) == ["0001"]
    assert ids(project.review(probability=(0.6, 0.7))) == ["0003", "0005"]
    assert ids(project.review(sort="probability", limit=4)) == ["0005", "0003", "0001", "0000"]
    assert ids(project.review(sort="class", descending=True, limit=4)) == ["0005", "0001", "0003", "0000"]
    shares = project.predict().probabilities
    terns = [f"{row:04d}" for row in np.flatnonzero(shares.argmax(1) == 1) if row not in (1, 2, 3, 5)]
    assert ids(project.review(predicted="tern", status="open")) == terns
    confidences = [item.confidence for item in project.review(sort="confidence", status="open")]
    assert confidences == pytest.approx(sorted(np.delete(project.predict().confidence, (1, 2, 3, 5))))
    for options in ({"sort": "size"}, {"status": "done"}, {"class_name": "auk"}):
        with pytest.raises(WorkbenchError):
            project.review(**options)


def test_the_most_doubted_label_comes_first(project, species):
    for item in list(species)[:30]:
        project.label(item, "skua" if item == "0009" else species[item], 0.9)
    worst = project.review(sort="doubt", descending=True)[0]
    assert (worst.item, worst.doubt) == ("0009", pytest.approx(project.doubts()[0].doubt))


def test_ids_sort_by_the_numbers_in_them(tmp_path):
    folder = write_images(tmp_path / "photos")
    with Project.create(tmp_path / "p.wbp", folder, ["red", "blue"], features="classical") as made:
        assert ids(made.review("red", sort="id")) == [f"red/{number}.png" for number in range(12)]


def test_class_colours_and_guidelines(project):
    project.edit_class("tern", colour="#AABBCC", guideline="Forked tail.")
    info = project.class_info()[1]
    assert (info.name, info.colour, info.guideline) == ("tern", "#aabbcc", "Forked tail.")


def test_the_confusion_matrix_counts_the_random_checks(project, species):
    assert project.confusion().tolist() == [[0] * 3] * 3
    checks = [query.item for query in answer_queries(project, species, 60) if query.kind == "check"]
    counts = project.confusion()
    assert counts.sum() == len(checks)
    agreed = [doubt.predicted == doubt.class_name for doubt in project.doubts() if doubt.item in checks]
    assert np.trace(counts) == sum(agreed) and project.accuracy().checks == len(checks)


def test_pace_leaves_out_breaks_and_undone_labels(project):
    project.label("0000", "gull")
    assert project.pace() is None
    project.label("0001", "gull", seconds=4)
    project.label(["0002", "0003"], "gull", seconds=2)
    project.label("0004", "gull", seconds=9000)
    project.label("0005", "gull", seconds=50)
    project.undo()
    pace = project.pace()
    assert pace.seconds.tolist() == [4, 1, 1, 300]
    assert (pace.median_seconds, pace.labels_per_hour) == (2.5, pytest.approx(4 * 3600 / 306))


def test_a_slider_that_is_never_moved_is_pointed_out(project):
    project.label(project.items[:12], "gull", 1)
    assert "You said “100% sure” for 100%" in project.slider_use().text
    project.label(project.items[:7], "gull", 0.6)
    use = project.slider_use()
    assert sorted(use.probabilities) == [0.6] * 7 + [1] * 5 and "typical answer is 60%" in use.text


def test_consistency_compares_blind_repeats(project, species):
    project.configure(repeat_every=12)
    answer_queries(project, species, 12)
    assert project.consistency() is None
    repeat = project.next_query()
    project.label(repeat.item, species[repeat.item], 0.7)
    answer_queries(project, species, 12)
    repeat = project.next_query()
    project.label(repeat.item, next(name for name in BIRDS if name != species[repeat.item]), 0.8)
    result = project.consistency()
    assert (result.repeats, result.same_class) == (2, 0.5)
    assert result.mean_probability_gap == pytest.approx((0.2 + 0.8) / 2)


def mapped(matrix, **options):
    return pool_map(SimpleNamespace(matrix=np.asarray(matrix, np.float32)), **options)


def test_the_map_separates_clusters_and_a_rare_one():
    from sklearn.neighbors import NearestCentroid

    random = np.random.default_rng(0)
    groups = np.concatenate([random.integers(12, size=5000), np.full(8, 12)])
    points = mapped(8 * np.eye(20)[groups] + random.normal(size=(len(groups), 20)))
    found = NearestCentroid().fit(points, groups).predict(points)
    assert points.dtype == np.float32 and np.mean(found == groups) > 0.99 and (found[-8:] == 12).all()


def test_the_map_keeps_neighbours():
    from sklearn.datasets import load_digits
    from sklearn.manifold import trustworthiness

    digits = load_digits().data[:100]
    assert trustworthiness(digits, mapped(digits)) > 0.96  # the principal plane reaches 0.87


@pytest.mark.parametrize(("count", "width"), [(1, 5), (2, 5), (6, 3), (7, 1), (40, 3), (9, 0)])
def test_tiny_and_repetitive_pools_get_a_map(count, width):
    matrix = np.random.default_rng(0).normal(size=(count, width))
    for points in (mapped(matrix), mapped(np.repeat(matrix, 3, axis=0)), mapped(0 * matrix)):
        assert points.shape[1] == 2 and np.isfinite(points).all()


def test_two_dimensions_stay_as_they_are_and_more_can_be_cancelled(project):
    def cancel(*_):
        raise Cancelled

    assert mapped([[1, 2], [3, 5]]).tolist() == [[1, 2], [3, 5]]
    with pytest.raises(Cancelled):
        mapped(np.eye(20), progress=cancel)
    assert project.map().items == project.items
