"""Label everything does not give up a rare class."""

import numpy as np

from tests.finishing import finals
from tests.rehearsals import made_pool


def test_most_of_a_class_of_three_percent_is_right_at_the_end_and_the_card_counts_it(tmp_path):
    pool = made_pool(tmp_path, 1000, [0.97, 0.03], 3)
    project, kinds = pool.rehearsal(0), []
    project.set_goal("finish", error=0.08)
    while not project.goal_status().reached:
        kinds.append((query := project.next_query()).kind)
        pool.answer(project, query.item)
    classes = finals(project)
    assert "rare" in kinds and len(kinds) < 250
    assert np.mean(classes[pool.truth == 1] == 1) >= 0.9
    header, common, rare = project.methods().by_class
    assert header[:3] == ["Class", "Items", "Answered blind"]
    assert rare[:2] == ["class b", str(np.sum(classes == 1))]
    assert int(common[2]) + int(rare[2]) == len(kinds)


def test_classes_of_like_size_cost_no_search(tmp_path):
    pool = made_pool(tmp_path, 400, [0.5, 0.3, 0.2], 5)
    project = pool.rehearsal(0)
    project.set_goal("finish")
    pool.work(project)
    assert "rare" not in {event.reason for event in project.session.log.queries}
