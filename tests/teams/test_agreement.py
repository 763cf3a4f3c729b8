"""Agreement between people, against independent libraries."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats import inter_rater

from tests.made_data import BIRDS, bird_rows, write_rows
from tests.rehearsals import Rehearsal
from workbench import Project
from workbench.inference.agreement import alpha_interval, fleiss_kappa, nominal_alpha
from workbench.items.split import NOBODY, Assignment


def votes(random, items, people, shares, care):
    """Each person names the right class with the chance `care`, and else guesses. So alpha is care²."""
    right, guesses = (random.choice(len(shares), (items, each), p=shares) for each in (1, people))
    given = np.where(random.random((items, people)) < care, right, guesses)
    return np.eye(len(shares), dtype=int)[given].sum(axis=1)


def test_fleiss_kappa_is_that_of_statsmodels():
    counts = votes(np.random.default_rng(0), 50, 4, [0.5, 0.3, 0.2], 0.7)
    assert fleiss_kappa(counts) == pytest.approx(inter_rater.fleiss_kappa(counts))


@pytest.mark.parametrize(
    ("items", "people", "shares", "care"),
    [(30, 2, [0.5, 0.5], 0.85), (60, 2, [0.85, 0.15], 0.85), (100, 3, [0.5, 0.3, 0.2], 0.7)],
)
def test_alpha_s_interval_holds(items, people, shares, care):
    random = np.random.default_rng(0)
    ends = np.array([alpha_interval(votes(random, items, people, shares, care)) for _ in range(1000)])
    assert 0.93 <= np.mean((ends[:, 0] <= care**2) & (care**2 <= ends[:, 1])) < 0.995


def test_the_figures_are_of_the_overlap_alone(tmp_path):
    rows, random = bird_rows(150), np.random.default_rng(0)
    data, right = write_rows(tmp_path / "birds.csv", rows), {row["ring"]: row["species"] for row in rows}
    with Rehearsal.create(tmp_path / "p.wbp", data, BIRDS, id_column="ring", annotator="ana") as ana:
        copies = ana.split_work(["ana", "ben"], 0.3)
        assignment = Assignment.of(ana.session.split, ana.session.pool)
        with Project.open(copies["ben"], annotator="ben") as ben:
            overlap = [ana.items[row] for row in np.flatnonzero(assignment.second != NOBODY)]
            first = [right[item] for item in overlap]
            second = [name if random.random() < 0.8 else BIRDS[0] for name in first]
            hard = [item for item in right if item not in overlap][:25]
            for person, names in ((ana, first + BIRDS[:1] * 25), (ben, second + BIRDS[1:2] * 25)):
                for item, name in zip(overlap + hard, names, strict=True):
                    person.label(item, name)
        found = ana.merge_from(copies["ben"]).agreement
    counts = sum(np.array(names)[:, None] == np.array(BIRDS) for names in (first, second))
    assert (found.random_items, found.shared_items) == (len(overlap), len(overlap) + 25)
    assert (
        found.alpha_low < found.alpha == pytest.approx(nominal_alpha(counts))
        and found.alpha < found.alpha_high
    )
    assert found.kappa == pytest.approx(cohen_kappa_score(first, second)) and "Cohen's" in found.text
    specific = f1_score(first, second, labels=BIRDS, average=None)
    assert [found.classes[name].specific for name in BIRDS] == pytest.approx(specific)
    krippendorff, is_tern = pytest.importorskip("krippendorff"), np.array([first, second]) == BIRDS[1]
    theirs = krippendorff.alpha(is_tern * 1, level_of_measurement="nominal")
    assert found.classes[BIRDS[1]].alpha == pytest.approx(theirs)
