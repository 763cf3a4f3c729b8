"""Two people screen in copies of their own, and merge now and then."""

import numpy as np
import pytest

from tests.goals.searches import rare_pool


@pytest.fixture
def pool(tmp_path):
    pool = rare_pool(tmp_path, 100, 20, 4)
    pool.project.set_goal("find", class_name="rare", recall=0.8)
    pool.project.label(pool.project.items[np.flatnonzero(pool.truth)[0]], "rare")
    yield pool
    pool.project.close()


def screen(pool, project, most=None, wrong=()):
    """Until nothing more is asked. Returns the queries."""
    asked = []
    while len(asked) != most and (query := project.next_query()):
        is_rare = pool.truth[pool.rows[query.item]] != (query.item in wrong)
        project.label(query.item, "rare" if is_rare else "usual")
        asked.append(query)
    return asked


def exchange(*projects):
    for project in projects:
        project.merge_from([other.path for other in projects if other is not project])


def readers(project):
    found = {}
    for answer in project.answers():
        found.setdefault(answer.item, set()).add(answer.annotator)
    return found


def test_each_is_told_when_to_stop_and_the_statement_waits_for_both_and_for_rulings(pool, opening):
    ana = pool.project
    ben = opening(ana.split_work(["ana", "ben"], 1)["ben"])
    first = screen(pool, ana)
    assert len(first) < 80 and np.mean([pool.truth[pool.rows[q.item]] for q in first[:15]]) > 0.8
    assert not (status := ana.goal_status()).reached
    assert f"enough for now. The result waits for a second answer to {len(first) + 1} items" in status.text

    drawn = next(query.item for query in first if query.kind == "audit")
    wrong = {first[2].item, drawn}
    screen(pool, ben, 10, wrong)
    exchange(ana, ben)
    owed = [query.item for query in first if readers(ben)[query.item] == {"ana"}]
    assert [query.item for query in screen(pool, ben, len(owed), wrong)] == owed  # not by their classes
    screen(pool, ana)
    exchange(ana, ben)
    assert not (status := ana.goal_status()).reached and ana.next_query() is None
    assert [(each.kind, set(each.items)) for each in status.obstacles] == [("disputed", wrong)]

    for item in wrong:
        ana.rule(item, ana.classes[pool.truth[pool.rows[item]]])
    assert (status := ana.goal_status()).reached and "answered by two people independently" in status.text
    assert list(readers(ana).values()) == [{"ana", "ben"}] * status.finds.read
    assert "two people" in ana.methods().text and ana.agreement().shared_items == status.finds.read
    exchange(ana, ben)
    assert ben.goal_status().text == status.text


def test_two_who_never_merged_have_read_mostly_the_same_items(pool, opening):
    ana = pool.project
    ben = opening(ana.split_work(["ana", "ben"], 1)["ben"])
    alone = len(screen(pool, ana)), len(screen(pool, ben))
    exchange(ana, ben)
    assert len(screen(pool, ana)) + len(screen(pool, ben)) < 0.25 * sum(alone)
    exchange(ana, ben)
    assert ana.goal_status().reached and ben.goal_status().reached


def test_a_skip_is_no_second_answer(pool, opening):
    ana = pool.project
    ben = opening(ana.split_work(["ana", "ben"], 1)["ben"])
    screen(pool, ana)
    exchange(ana, ben)
    ben.skip(item := ben.next_query().item)
    screen(pool, ben)
    assert not (status := ben.goal_status()).reached
    assert [(each.kind, each.items) for each in status.obstacles] == [("one answer", (item,))]
    ben.rule(item, "rare")
    assert ben.goal_status().reached


def test_of_three_people_one_draws_and_the_others_give_the_second_answers(pool, opening):
    ana = pool.project
    team = [ana, *map(opening, ana.split_work(["ana", "ben", "cy"], 1).values())]
    assert not {query.kind for each in team for query in screen(pool, each, 20)} & {"audit"}
    exchange(*team)
    ana.keep_to_share(False)
    while "enough for now" not in ana.goal_status().text:
        screen(pool, ana, 1)
    exchange(*team)
    for each in team[1:]:
        screen(pool, each)
    exchange(*team)
    assert ana.goal_status().reached and min(map(len, readers(ana).values())) == 2


@pytest.fixture
def disputed(pool, opening):
    """Both have read everything, and ben alone excludes one item. He has collected ana's answers."""
    ana = pool.project
    ana.set_goal("find", class_name="rare", recall=0.99)
    ana.add_question("why", ["old", "short"], when=("class", "usual"))
    ben = opening(ana.split_work(["ana", "ben"], 1)["ben"])
    item = ana.items[np.flatnonzero(pool.truth)[1]]
    for each, wrong in (ana, None), (ben, item):
        for other in ana.items:
            each.label(other, "rare" if pool.truth[pool.rows[other]] and other != wrong else "usual")
    ben.question("why").label(item, "old")
    exchange(ana, ben)
    return ana, ben, item


def test_a_dispute_that_is_all_that_is_left_is_ruled_on_and_not_asked_again(disputed):
    _, ben, item = disputed
    assert "The result waits for rulings" in ben.goal_status().text
    assert ben.next_query() is None
    ben.rule(item, "rare")
    assert ben.goal_status().reached


def test_the_reason_for_a_colleague_s_answer_is_not_asked_before_the_ruling(disputed):
    ana, _, item = disputed
    why = ana.question("why")
    for other in (each.item for each in ana.labels() if each.class_name == "usual" and each.item != item):
        why.label(other, "short")
    assert why.next_query() is None
    ana.rule(item, "usual")
    assert why.next_query().item == item
