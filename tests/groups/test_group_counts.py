"""Counts of groups, and analyses of items that come in groups."""

import csv
from collections import Counter

import numpy as np
import pytest

from tests.made_survey import CLASSES, SPECIES, answer_by_group, make_table
from workbench import Project, WorkbenchError
from workbench.sampling.draws import all_draws
from workbench.sampling.group_census import GROUP, census_of


def events(survey, bursts=None):
    return Counter(name for burst in bursts or survey.bursts for name in {survey.truth[i] for i in burst})


def test_a_mixed_group_counts_for_each_of_its_classes(photos, tmp_path):
    project, survey = photos
    with pytest.raises(WorkbenchError, match="not in groups"):
        project.shares(unit="group")
    project.group_items(within_seconds=60)
    for burst in survey.bursts:
        answer_by_group(project, burst[0], survey.truth, opens=True)
    assert {n: s.counts for n, s in project.shares(unit="group").items()} == {
        n: (c,) * 3 for n, c in events(survey).items()
    }
    for (site, month), found in project.shares(["folder 1", "month"], unit="group").items():
        own = [b for b in survey.bursts if b[0].startswith(site) and survey.months[b[0]] == month]
        assert +Counter({name: s.counts[0] for name, s in found.items()}) == events(survey, own)
    project.export(tmp_path / "counts.csv", "counts")
    with (tmp_path / "counts.csv").open(encoding="utf-8-sig") as file:
        assert {r["class"]: int(r["count"]) for r in csv.DictReader(file) if r["unit"] == "groups"} == events(
            survey
        )


def test_a_member_that_was_out_of_sight_leaves_its_group_open(photos):
    project, survey = photos
    project.group_items(within_seconds=60)
    for burst in survey.bursts:
        is_first = burst is survey.bursts[0]
        project.label_group(burst[0], "fox", opened=burst * (not is_first), unseen=burst[1:] * is_first)
    assert project.shares(unit="group")["deer"].counts[1:] == (0, 1)
    project.set_goal("count", unit="group", margin=0.01)
    assert project.next_query().item == survey.bursts[0][1]


@pytest.mark.parametrize("goal", ["model", "count"])
def test_a_group_is_drawn_with_the_chances_of_all_its_items(frames, goal):
    project, survey = frames
    project.strategy, chances, left = "random", [], len(survey.truth)
    project.set_goal(goal)
    for _ in range(7):  # before a model makes the chances differ
        members = project.group_of(item := project.next_query().item)
        project.label_group(item, survey.truth[item], opened=members)
        chances.append(len(members) / left)
        left -= len(members)
    drawn = [draws.chances for draws in census_of(project.session, GROUP).draws]
    assert sorted(np.concatenate(drawn)) == pytest.approx(sorted(chances))


def test_the_others_of_a_drawn_group_are_no_draws(frames):
    project, _ = frames
    project.group_items(["site", "month"])  # so large that a sibling often heads the order
    project.set_goal("count")
    for _ in range(4):
        item = project.next_query().item
        project.label_group(item, "fox", opened=project.group_of(item))
    assert sum(len(draws.drawn) for draws in all_draws(project.session)) == 4


@pytest.mark.parametrize("kind", ["choice", "tags"])
def test_a_count_of_events_asks_about_each_once_and_holds(tmp_path, kind):
    survey = make_table(tmp_path / "frames.csv", seed=1)
    truth, classes, asked = *((survey.tags, SPECIES) if kind == "tags" else (survey.truth, CLASSES)), []
    with Project.create(tmp_path / "p.wbp", survey.path, classes, kind=kind, id_column="id") as project:
        project.group_items(within_seconds=30)
        project.set_goal("count", unit="group", margin=0.14, by="site")
        while not (status := project.goal_status()).reached:
            asked.append(project.next_query().item)
            answer_by_group(project, asked[-1], truth, opens=True)
        assert len({item.partition("f")[0] for item in asked}) == len(asked) < 125
        assert "these 150 groups" in status.text and "within 30 seconds" in status.text
        for site, bursts in (("north", survey.bursts[::2]), ("south", survey.bursts[1::2])):
            for name, share in project.shares("site", unit="group")[site].items():
                assert share.counts[1] <= events(survey, bursts)[name] <= share.counts[2]
                assert share.high - share.low <= 0.28


def test_a_count_of_events_holds_though_every_exception_is_overlooked(tmp_path):
    survey = make_table(tmp_path / "frames.csv", 100, separation=3.5, odd=0.3)
    with Project.create(
        tmp_path / "p.wbp", survey.path, CLASSES, id_column="id", strategy="random"
    ) as project:
        project.group_items(within_seconds=30)
        for burst in survey.bursts:
            project.label_group(burst[0], survey.truth[burst[0]])
        assert project.shares(unit="group") is None
        project.set_goal("count", unit="group", margin=0.15)
        while not project.goal_status().reached:
            answer_by_group(project, project.next_query().item, survey.truth, overlooked=survey.truth)
        at_a_glance = sum(survey.truth[burst[0]] == "empty" for burst in survey.bursts)
        _, low, high = project.shares(unit="group")["empty"].counts
        assert at_a_glance < low <= events(survey)["empty"] <= high


def test_a_drawn_group_s_labels_give_way_only_to_a_closer_look(frames):
    project, survey = frames
    project.set_goal("count", unit="group")
    while len(project.group_of(item := project.next_query().item)) < 5:
        answer_by_group(project, item, survey.truth, opens=True)
    project.label_group(item, "fox")
    second = project.next_query().item
    third, *rest = (each for each in project.group_of(item) if each not in (item, second))
    project.label_group(second, "boar", opened=[item, third])
    given = {label.item: label.class_name for label in project.labels()}
    assert [given[each] for each in (second, third, item, *rest)] == ["boar"] * 2 + ["fox"] * (1 + len(rest))
    assert project.next_query().item == rest[0]


def test_checks_of_groups_that_were_only_glanced_at_do_not_hold_a_count_up(frames):
    project, survey = frames
    project.configure(strategy="random", check_share=1.0)
    for _ in range(20):
        answer_by_group(project, project.next_query().item, survey.truth)
    assert not census_of(project.session, GROUP).draw_count and project.shares() is not None


def test_answering_one_item_brings_the_rest_of_its_group(frames):
    project, survey = frames
    project.set_goal("count", unit="group")
    while len(members := project.group_of(item := project.next_query().item)) == 1:
        project.label(item, survey.truth[item])
    project.label(item, survey.truth[item])
    assert project.next_query().item in set(members) - {item}


def test_a_population_is_one_of_groups(frames):
    project, survey = frames
    for burst in survey.bursts:
        project.label_group(burst[0], survey.truth[burst[0]], opened=burst)
    sizes = np.array([len(burst) for burst in survey.bursts])
    hits = np.array([survey.truth[burst[0]] == "deer" for burst in survey.bursts])
    variance = 0  # of a difference of ratios, from the clusters' totals
    for own in (slice(0, None, 2), slice(1, None, 2)):
        variance += (
            np.sum((sizes[own] * (hits[own] - np.average(hits[own], weights=sizes[own]))) ** 2)
            / sizes[own].sum() ** 2
        )
    clustered = project.compare("deer", "site")
    assert clustered.standard_error == pytest.approx(np.sqrt(variance * 150 / 148))
    assert "take the groups" in clustered.methods
    project.group_items()
    assert project.compare("deer", "site").standard_error < 0.6 * clustered.standard_error
