import csv

from tests.gui.driver import choosing, click, go
from tests.made_data import read_rows
from workbench.core.paths import data_folder
from workbench.gui.dialogs.export import suggested_path
from workbench.session.samples import GUIDED


def start(app):
    with app.dialogs():
        click(app.window.welcome.sample_cards[GUIDED])
    app.settle()
    with app.session.path.with_name("answers.csv").open(encoding="utf-8") as file:
        return {row["id"]: row["class"] for row in csv.DictReader(file)}


def test_the_first_sample_guides_to_a_statement_and_its_export(app, tmp_path, no_models):
    truth, steps = start(app), []
    tracker = app.view.controller.tracker
    while not tracker.is_reached:
        steps.append(app.view.notices.words("tour")[:6])
        app.label(truth, 1, "T")
        app.until(lambda: tracker.is_current and not tracker.is_planning)
    assert len(steps) <= 40 and steps == sorted(steps) and {"Step 1", "Step 3", "Step 5"} <= set(steps)
    assert f"with {len(steps)} answers you have labeled all 167" in app.view.notices.words("tour")

    def export(dialog):
        assert "at most 15% of these 167 labels" in dialog.goal_words.text()
        go(dialog)

    app.menu("Export…", export, choosing(tmp_path / "out.csv"))
    rows = read_rows(tmp_path / "out.csv")
    assert len(rows) == 167 and list(rows[0])[1] == "final_class"
    assert list(rows[0])[4:6] == ["final_p_Animal", "final_p_Food"]
    assert sum(row["final_class"] != truth[row["id"]] for row in rows) <= 0.15 * 167


def test_a_dismissed_guide_stays_away_and_export_claims_nothing_early(app, no_models):
    truth = start(app)
    click(app.view.notices.dismiss)
    app.label(truth, 2)
    app.settle()
    assert not app.view.notices.words("tour")

    def export(dialog):
        assert "is not reached yet" in dialog.goal_words.text() and not dialog.plan().whole_pool
        dialog.reject()

    app.menu("Export…", export)


def test_a_sample_s_exports_are_offered_among_the_person_s_own_files_under_names_of_their_own(app, no_models):
    start(app)
    offered = [suggested_path(app.session.path, name) for name in ("xlsx", "codebook", "counts")]
    assert len({path.stem for path in offered}) == 3
    assert all(path.parent.is_dir() and not path.is_relative_to(data_folder()) for path in offered)
