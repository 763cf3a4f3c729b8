"""Groups, mean probabilities, differences and regressions, against independent references."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep
from typer.testing import CliRunner

from tests.benchmarks.goals.count_walk import sample_of
from tests.made_data import read_rows, write_rows
from tests.rehearsals import KeyedPool, Rehearsal
from tests.test_docs import examples
from workbench import WorkbenchError
from workbench.cli import app
from workbench.inference.regression import regression

SIZE = 600


def made_table(seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"id": [f"bird {n}" for n in range(SIZE)], "depth": random.normal(20, 4, SIZE).round(3)}
    )
    table["site"] = random.choice(["north", "south", "west"], SIZE, p=[0.6, 0.32, 0.08])
    table["month"], table["wing"] = random.choice([5, 6], SIZE), random.normal(size=SIZE).round(3)
    risk = expit(0.2 * (table.depth - 20) + 2 * table.wing + (table.site == "south") - 0.5).to_numpy()
    is_gull = random.random(SIZE) < risk
    table["feet"], table["same"] = 3 * table.depth + 1, "x"
    table["gaps"] = table.wing.astype(object).where(np.arange(SIZE) % 10 > 0, "")
    table["tell"] = np.where(is_gull, 1, -1) * random.uniform(1, 2, SIZE)
    table["isle"] = np.where(np.arange(SIZE) < 4, "tiny", "main")
    return table, is_gull, risk


TABLE, IS_GULL, RISK = made_table()


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    data = write_rows(tmp_path_factory.mktemp("birds") / "birds.csv", TABLE.to_dict("records"))
    options = {"id_column": "id", "ignore": ["feet", "same", "gaps", "tell", "isle"], "annotator": "ana"}
    with Rehearsal.create(data.with_suffix(".wbp"), data, ["gull", "tern"], **options) as project:
        yield KeyedPool.of(project, np.where(IS_GULL, "gull", "tern"))


@pytest.fixture(scope="module")
def answered(pool):
    project = pool.rehearsal(0, "random")
    for item in project.items:
        pool.answer(project, item)
    return project


@pytest.fixture(scope="module")
def counted(pool):
    """With a few unusable items among the draws."""
    project = pool.rehearsal(1, "random")
    project.set_goal("count")
    for step in range(160):
        item = project.next_query().item
        project.mark_unusable(item) if step % 40 == 20 else pool.answer(project, item)
    return project


@pytest.mark.parametrize("kind", ["linear", "logistic"])
def test_a_fully_answered_pool_gives_statsmodels_regression(answered, kind):
    design = sm.add_constant(np.c_[TABLE.depth, TABLE.site == "south", TABLE.site == "west"])
    model = (
        sm.OLS(IS_GULL * 1.0, design) if kind == "linear" else sm.GLM(IS_GULL, design, sm.families.Binomial())
    )
    theirs, ours = model.fit(cov_type="HC0"), answered.regress("gull", ["depth", "site"], kind)
    assert list(ours) == ["intercept", "depth", "site=south", "site=west"]
    found = np.array([(t.estimate, t.standard_error, t.low, t.high) for t in ours.values()])
    np.testing.assert_allclose(found[:, 0], theirs.params, rtol=1e-6)
    np.testing.assert_allclose(found[:, 1], theirs.bse * (SIZE / (SIZE - 4)) ** 0.5, rtol=1e-5)
    assert (np.abs(found[:, 2:] - theirs.conf_int()) < 0.25 * theirs.bse[:, None]).all()
    exact = answered.regress("gull", ["depth", "site"], kind, about="pool")["depth"]
    assert (exact.low, exact.high) == pytest.approx((found[1, 0],) * 2)
    assert (
        "population" in ours.text
        and "compared with north" in ours.methods
        and "predicted" not in ours.methods
    )


def test_a_fully_answered_pool_gives_the_usual_difference(answered):
    south, north = IS_GULL[TABLE.site == "south"], IS_GULL[TABLE.site == "north"]
    found = answered.compare("gull", "site", ("south", "north"))
    theirs = confint_proportions_2indep(south.sum(), len(south), north.sum(), len(north), method="newcomb")
    assert found.estimate == pytest.approx(south.mean() - north.mean())
    assert (found.low, found.high) == pytest.approx(theirs, abs=0.003)
    assert "exactly" in answered.compare("gull", "month", about="pool").text


def uniform_draws(random, classes, guesses, draws):
    size = len(classes)
    rows, left = random.permutation(size)[:draws], size - np.arange(draws, dtype=float)
    return rows, sample_of(classes, rows, 1 / left, left**-2, {0: np.c_[1 - guesses, guesses]})


def made_arrays(random, size, skew=0.0):
    """The guesses exaggerate one effect, and miss the other."""
    design = np.c_[
        np.ones(size), np.exp(skew * (x := random.normal(size=size))) + x, random.random(size) < 0.25
    ]
    hidden = 2 * random.normal(size=size)
    classes = (random.random(size) < expit(design @ [-1.5, 0.6, 0.8] + hidden)).astype(int)
    return design, classes, expit(design @ [-1.5, 1, 0] + hidden)


@pytest.mark.parametrize("is_logistic", [False, True])
def test_uniform_draws_give_ppi_python_s_regression(is_logistic):
    ppi, random = pytest.importorskip("ppi_py"), np.random.default_rng(0)
    design, classes, guesses = made_arrays(random, 30_000)
    rows, sample = uniform_draws(random, classes, guesses, 1000)
    rest, theirs = (
        np.setdiff1d(np.arange(30_000), rows),
        ppi.ppi_logistic_ci if is_logistic else ppi.ppi_ols_ci,
    )
    ends = theirs(design[rows], classes[rows], guesses[rows], design[rest], guesses[rest], alpha=0.05, lam=1)
    ours = regression(sample, design, 1, is_logistic, of_population=True)
    assert (np.abs(np.array([ours.low, ours.high]) - ends) < 0.4 * ours.standard_errors).all()


@pytest.mark.parametrize("is_logistic", [False, True])
def test_the_intervals_hold_over_500_runs(is_logistic):
    random = np.random.default_rng(1)
    design, classes, guesses = made_arrays(random, 1000)
    truth = (sm.Logit(classes, design).fit(disp=0) if is_logistic else sm.OLS(classes, design).fit()).params
    samples = (uniform_draws(random, classes, guesses, 150)[1] for _ in range(500))
    fits = [regression(sample, design, 1, is_logistic, of_population=False) for sample in samples]
    held = np.mean([(fit.low <= truth) & (truth <= fit.high) for fit in fits], axis=0)
    assert held.min() >= 0.93 and held.max() < 0.985


def test_a_difference_is_that_of_the_shares_and_is_wider_for_a_population(counted):
    shares = counted.shares(by=["site", "month"])
    assert list(shares)[:3] == [("north", "5"), ("north", "6"), ("south", "5")]
    pair = ("south", 5), ("north", 6)
    wide, narrow = (counted.compare("gull", ["site", "month"], pair, about=a) for a in ("population", "pool"))
    expected = shares["south", "5"]["gull"].estimate - shares["north", "6"]["gull"].estimate
    assert wide.estimate == narrow.estimate == pytest.approx(expected, abs=1e-9)
    assert wide.low < narrow.low < expected < narrow.high < wide.high
    assert "drawn at random" in wide.methods and "these items alone" in narrow.text


@pytest.mark.parametrize("kind", ["logistic", "linear"])
def test_the_manual_s_code_gives_the_same_figures(counted, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    assert counted.export("draws.csv", "draws", with_table=True) == SIZE
    (_, code), names = examples("recipes.md"), {}
    exec(code if kind == "logistic" else code.replace('d["depth"]], True', 'd["depth"]], False'), names)
    ours = [
        (t.estimate, t.low, t.high, t.standard_error) for t in counted.regress("gull", "depth", kind).values()
    ]
    np.testing.assert_allclose(names["result"], ours, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    ("on", "options", "problem"),
    [
        (["depth", "feet"], {}, "'feet' follows from the terms before it"),
        (["same"], {}, "the same for all"),
        (["tell"], {}, "perfectly"),
        (["isle"], {}, "'isle=tiny' has only 4 items"),
        (["id"], {}, "600 subsets"),
        (["height"], {}, "no column 'height'"),
        ([], {}, "at least one column"),
        (["depth"], {"kind": "probit"}, "'logistic' or 'linear'"),
        (["depth"], {"about": "all"}, "'population' or 'pool'"),
    ],
)
def test_a_regression_that_cannot_be_made_says_why(answered, on, options, problem):
    with pytest.raises(WorkbenchError, match=problem):
        answered.regress("gull", on, **options)


def test_blanks_are_left_out_and_codes_can_be_categories(answered, caplog):
    found = answered.regress("gull", ["gaps", "month"], "linear", categorical="month")
    kept = TABLE[TABLE.gaps != ""]
    theirs = (
        sm.OLS(IS_GULL[kept.index] * 1.0, sm.add_constant(np.c_[kept.wing, kept.month == 6])).fit().params
    )
    assert [found[name].estimate for name in ("intercept", "gaps", "month=6")] == pytest.approx(theirs)
    assert found.item_count == 540 and "blank in gaps: 60 items" in found.methods and "60" in caplog.text


def test_a_small_group_is_refused_until_the_count_aims_at_it(pool):
    project = pool.rehearsal(2, "random")
    project.set_goal("count", margin=0.13)
    with pytest.raises(WorkbenchError, match="too few answers"):
        project.regress("gull", "depth")
    plain = pool.work(project)
    with pytest.raises(WorkbenchError, match=r"where site is west has too few answers.*each subset by site"):
        project.compare("gull", "site", ("north", "west"))
    for groups, problem in [
        (None, "Name two"),
        (("north", "east"), "no subset 'east'"),
        (("west",) * 2, "different"),
    ]:
        with pytest.raises(WorkbenchError, match=problem):
            project.compare("gull", "site", groups)
    with pytest.raises(WorkbenchError, match="no column"):
        project.set_goal("count", by="place")

    project.set_goal("count", margin=0.13, by="site")
    assert project.goal["by"] == ["site"] and "0 of 3" in project.goal_status().text
    aimed = pool.work(project)
    assert np.mean(TABLE.site[aimed] == "west") > 0.2 and len(plain + aimed) < 150
    for site, shares in project.shares(by="site").items():
        gull = shares["gull"]
        assert abs(gull.estimate - IS_GULL[TABLE.site == site].mean()) < gull.high - gull.low <= 0.26
    assert "each of the 3 subsets by site" in project.goal_status().text
    assert "within each subset by site" in project.methods().text
    assert project.compare("gull", "site", ("north", "west")).standard_error < 0.12


def test_skipped_draws_may_be_of_any_class(pool):
    """The person skips the south's gulls, which would hide the difference."""
    project = pool.rehearsal(3, "random")
    project.set_goal("count")
    for _ in range(200):
        row = pool.rows[item := project.next_query().item]
        project.skip(item) if IS_GULL[row] and TABLE.site[row] == "south" else pool.answer(project, item)
    found = project.compare("gull", "site", ("south", "north"), about="pool")
    truth = IS_GULL[TABLE.site == "south"].mean() - IS_GULL[TABLE.site == "north"].mean()
    assert found.estimate < -0.2 and truth < found.high and "skipped" in found.methods


def test_the_mean_probability_is_another_quantity_and_is_found_sooner(pool, counted, tmp_path):
    project, risk = pool.rehearsal(4), 0.6 * RISK
    project.set_goal("count")
    for _ in range(80):
        chance = risk[pool.rows[item := project.next_query().item]]
        project.label(item, *(("gull", chance) if chance > 0.5 else ("tern", 1 - chance)))
    named, mean = project.shares()["gull"], project.shares(of="probability")["gull"]
    assert (named.of, mean.of) == ("class", "probability")
    assert mean.low < risk.mean() < mean.high and not named.low < risk.mean() < named.high
    assert mean.high - mean.low < min(named.high - named.low, 0.075)
    south = project.shares(by="site", of="probability")["south"]["gull"]
    assert south.low < risk[TABLE.site == "south"].mean() < south.high
    project.export(tmp_path / "counts.csv", "counts")
    assert float(read_rows(tmp_path / "counts.csv")[0]["mean_probability"]) == pytest.approx(
        mean.estimate, abs=1e-6
    )
    assert counted.shares(of="probability")["gull"].low == counted.shares()["gull"].low
    with pytest.raises(WorkbenchError, match="'class' or of 'probability'"):
        project.shares(of="risk")


def test_the_commands(counted, tmp_path):
    counted.session.store.save_as(path := tmp_path / "counted.wbp")

    def said(*words):
        result = CliRunner().invoke(app, [words[0], str(path), *words[1:]])
        assert result.exit_code == 0, result.exception
        return result.output

    assert counted.compare("gull", "site", ("south", "north")).text in said(
        "compare", "gull", "south", "north", "--by", "site"
    )
    terms = json.loads(said("regress", "gull", "--on", "depth", "--on", "wing", "--json"))["terms"]
    assert terms["wing"]["low"] == pytest.approx(counted.regress("gull", ["depth", "wing"])["wing"].low)
    assert "95% interval" in said("regress", "gull", "--on", "depth", "--kind", "linear")
    assert "Mean stated probability" in said("status", "--of", "probability")
    aimed = said("status", "--goal", "count", "--by", "site", "--by", "month", "--each-subset")
    assert "Subsets by site and month" in aimed and "west, 6" in aimed
