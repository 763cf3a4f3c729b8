import numpy as np
import pytest

from tests.made_data import read_rows, write_rows
from tests.tagged import TAGS, Tagged
from workbench import Project, WorkbenchError, simulate
from workbench.cli import main
from workbench.goals.results import final_classes
from workbench.inference.betting import audit_wealth


def final_rows(project):
    rows = np.arange(len(project.items))
    return final_classes(project.session, None).of_rows(rows, project.model().predict_answers(rows))


@pytest.mark.parametrize(("unit", "error"), [("items", 0.15), ("tags", 0.06)])
def test_label_everything_says_what_it_counts(tmp_path, unit, error):
    fruit = Tagged(tmp_path, noise=0.1)
    with fruit.project(goal={"name": "finish", "error": error, "unit": unit}, strategy="fsal") as project:
        assert fruit.work(project) < 200
        text, final = project.goal_status().text, final_rows(project)
        wrong = (final.distributions >= 0.5) != fruit.truth
        assert (wrong.any(axis=1) if unit == "items" else wrong).mean() <= error
        assert f"This counts {unit}" in text and f"This counts {unit}" in project.methods().text
        assert [row[1] for row in project.methods().by_class[1:]] == list(
            map(str, (final.distributions >= 0.5).sum(0))
        )
        assert all(s.low <= s.estimate <= s.high for s in project.shares().values())
    with type(project).open(project.path) as reopened:
        assert reopened.goal_status().text == text
        assert np.array_equal(final_rows(reopened).distributions >= 0.5, final.distributions >= 0.5)


def test_an_audit_of_shares_of_tags_is_seldom_false():
    random, size, draws = np.random.default_rng(0), 400, np.arange(400)
    losses, nothing = np.r_[np.full(61, 0.25), np.ones(5), np.zeros(334)], np.zeros(size, bool)
    false = 0
    for _ in range(400):
        hits = random.permutation(losses)[:150]
        allowed = losses.sum() - hits.sum() - 0.01  # so that the statement is false, by a hair
        masks = hits, hits, nothing[:150]
        false += audit_wealth(
            size, draws[:150], draws[:150], *masks, allowed, np.full(150, 15.0), 0
        ).max() >= np.log(4)
    assert 0.05 * 400 < false <= 0.25 * 400


def test_the_unit_is_only_for_tags(project):
    with pytest.raises(WorkbenchError, match="Only a question of tags"):
        project.set_goal("finish", unit="tags")
    project.set_goal("finish")
    assert "unit" not in project.goal


def test_a_count_gives_each_tag_its_share(tmp_path):
    fruit = Tagged(tmp_path, 600, noise=0.3)
    with fruit.project(goal={"name": "count", "margin": 0.06}, strategy="fsal", seed=1) as project:
        assert fruit.work(project, softly=True) < 300
        for of, values in (("class", fruit.truth), ("probability", fruit.stated)):
            for share, true in zip(project.shares(of=of).values(), values.mean(axis=0), strict=True):
                assert share.low - 0.01 <= true <= share.high + 0.01 and share.items == 600
        assert "need not add up" in project.goal_status().text
        project.export(tmp_path / "draws.csv", "draws")
        drawn = read_rows(tmp_path / "draws.csv")
        assert sum(float(row["classed"]) for row in drawn) == pytest.approx(600, abs=0.1)
        assert all(
            row["answer"] in ("", "; ".join(fruit.tags_of(row["id"])) or "none of these") for row in drawn
        )
        north, found = fruit.sites == "north", project.compare("red", "site", about="pool")
        assert found.low <= fruit.truth[north, 0].mean() - fruit.truth[~north, 0].mean() <= found.high
        for item in project.items:
            if project.status(item) == "open":
                fruit.answer(project, item)
        exact = [share.estimate for share in project.shares("site")["north"].values()]
        assert exact == pytest.approx(fruit.truth[north].mean(axis=0))
        slope = np.polyfit(fruit.points[:, 1].round(5), fruit.truth[:, 1], 1)[0]
        assert project.regress("round", ["x1"], "linear")["x1"].estimate == pytest.approx(slope)


def test_finding_one_tag(tmp_path):
    fruit = Tagged(tmp_path, noise=0.2)
    with fruit.project(goal={"name": "find", "class_name": "ripe", "recall": 0.9}) as project:
        assert fruit.work(project) < 220
        found = sum("ripe" in label.tags for label in project.labels())
        assert len(project.goal_status().finds.found_at) == found >= 0.9 * fruit.truth[:, 2].sum()
        assert project.shares()["ripe"].counts[1] >= found


@pytest.mark.parametrize(("unit", "gap"), [("items", 0.2), ("tags", 0.1)])
def test_the_probabilities_of_tags(tmp_path, unit, gap):
    fruit = Tagged(tmp_path)
    with fruit.project(goal={"name": "probabilities", "gap": gap, "unit": unit}) as project:
        assert fruit.work(project, softly=True) < 150
        gaps = np.abs(final_rows(project).distributions - fruit.stated)
        gaps = gaps.max(axis=1) if unit == "items" else gaps.mean(axis=1)
        found = project.probability_gap()
        assert gaps.mean() <= gap and gaps[gaps > 0].mean() <= found.at_most and found.unit == unit
        assert f"This counts {unit}" in project.goal_status().text


def test_review_pages_and_hints(tmp_path):
    fruit = Tagged(tmp_path)
    with fruit.project() as project:
        fruit.work(project, 40)
        ripe = {label.item for label in project.labels() if "ripe" in label.tags}
        assert {each.item for each in project.review(class_name="ripe")} == ripe
        assert all("red" in each.predicted for each in project.review(predicted="red"))
        titles = [each.class_name for each in project.review(status="labeled", sort="class")]
        assert titles[0] == "none of these" and titles[-1].split("; ")[0] != "red"
        assert set(project.examples()["ripe"]) <= ripe
        assert project.class_histograms("i299")["x2"].counts[2].sum() == len(ripe - {"i299"})
        assert project.explain("i299").class_name in TAGS and project.doubts()[0].doubt > 0.5
        assert project.confusion().shape == (4, 4) and project.nearest_labeled("i299")
        page = project.next_page(10)
        assert np.mean([fruit.tags_of(item) == list(page.tags) for item in page.items]) >= 0.8
        project.confirm(page.items, page.class_name)
        assert {label.tags for label in project.labels() if label.item in page.items} == {page.tags}


def test_two_people_agree_tag_by_tag(tmp_path):
    fruit = Tagged(tmp_path, 40)
    with fruit.project() as ana:
        for item in ana.items:
            fruit.answer(ana, item)
    with type(ana).open(ana.path, annotator="ben") as ben:
        for item in ben.items:
            ben.label(item, set(fruit.tags_of(item)) ^ ({"rare"} if item in ("i0", "i1") else set()))
        found = ben.agreement()
        assert found.disputed_items == 2 and found.classes["red"].alpha == 1 > found.classes["rare"].alpha
        assert (
            set(ben.disagreements()) == {"i0", "i1"} and len({o.class_name for o in ben.opinions("i0")}) == 2
        )
        ben.set_goal("find", class_name="red")
        assert ben.goal_status().reached
        ben.set_goal("find", class_name="rare")
        assert not ben.goal_status().reached and (final_rows(ben).distributions[:2, 3] >= 0.5).all()
        ben.rule("i0", ["red", "rare"])
        assert ben.disagreements() == ["i1"] and ben.rulings()[0].class_name == "red; rare"


GOALS = [
    {"name": "finish", "error": 0.1},
    {"name": "count", "margin": 0.08},
    {"name": "find", "class_name": "yes", "recall": 0.8},
    {"name": "probabilities", "gap": 0.15},
]


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal["name"])
def test_a_follow_ups_goal_keeps_to_a_scope_that_changes(tmp_path, goal):
    fruit = Tagged(tmp_path, 600)
    is_big = fruit.points[:, 1] > 0.3
    with fruit.project(strategy="fsal") as project:
        big = project.add_question("big", ["yes", "no"], when=("class", "red"))
        big.set_goal(**goal)
        assert big.goal_status().text == "There are no items where “class” has “red” so far."

        def work(rows, most=10**6):
            for _ in range(most):
                if big.goal_status().reached:
                    assert f"{len(rows)} items where “class” has “red”" in big.goal_status().text
                    assert f"{len(rows)} items where" in big.methods().text
                    return
                big.label(item := big.next_query().item, "yes" if is_big[int(item[1:])] else "no")

        project.label(project.items[:150], ["red"])
        work(range(150), 35)
        project.label(project.items[:40], [])
        work(range(40, 150))
        project.label(project.items[150:350], ["red", "ripe"])
        assert big.goal_status().text.startswith(
            "The earlier statement is withdrawn, because the items where"
        )
        work(rows := range(40, 350))
        text, share = big.goal_status().text, big.shares()["yes"]
        assert "unusable" not in text and "250 items" in text
        assert share.items == 310 and share.low <= is_big[rows].mean() <= share.high
        assert big.predict().items == project.items[40:350]


def test_checks_count_only_if_they_were_drawn_from_todays_scope(tmp_path):
    fruit = Tagged(tmp_path, 600)
    with fruit.project(strategy="random") as project:
        big = project.add_question("big", ["yes", "no"], when=("class", "red"))
        project.label(project.items[:100], ["red"])
        for _ in range(30):
            big.label(big.next_query().item, "yes")
        assert big.shares()["yes"].low > 0.8 and big.shares()["yes"].items == 100
        assert "30 of 100 items" in big.goal_status().text
        project.label(project.items[100:200], ["red"])
        assert big.shares() is None


def test_the_commands_take_a_kind_and_a_question(tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        assert not ended.value.code
        return capsys.readouterr().out

    fruit, path = Tagged(tmp_path, 20), tmp_path / "made.wbp"
    options = "--kind", "tags", "--goal", "finish", "--unit", "tags", "--id-column", "id"
    run("new", path, fruit.data, "--classes", ",".join(TAGS), *options)
    run("rule", path, "i0", "red; ripe")
    with Project.open(path) as project:
        assert project.goal["unit"] == "tags" and project.labels()[0].tags == ("red", "ripe")
        project.add_question("big", ["yes", "no"], when=("class", "red"))
    assert "--question: big" in run("status", path)
    assert "the 1 item where “class” has “red”" in run("status", path, "--question", "big")


def test_blind_repeats_of_tags(tmp_path):
    fruit = Tagged(tmp_path, 60)
    with fruit.project(strategy="random") as project:
        project.configure(repeat_every=12)
        while (query := project.next_query()).kind != "repeat":
            project.label(query.item, {"red": 0.9})
        project.label(query.item, {"red": 0.8, "ripe": 0.3})
        found = project.consistency()
        assert (found.same_class, found.mean_probability_gap) == (1, pytest.approx(0.3))
        assert set(project.slider_use().probabilities) == {0.9}


def test_a_simulation_does_not_take_sets_of_tags_for_classes(tmp_path):
    rows = [{"x": row, "tags": ("red", "ripe", "red; ripe")[row % 3]} for row in range(60)]
    with pytest.raises(WorkbenchError, match="The truth holds tags"):
        simulate(write_rows(tmp_path / "rows.csv", rows), "tags")
