"""What the window says beside the accuracy."""

from tests.gui.test_review_window import tab
from tests.made_data import answer_queries
from workbench.analysis.accuracy_words import recall_words


def test_skipped_checks_and_each_class_s_recall_are_shown(app, project, species):
    project.add_class("auk")
    answer_queries(project, species, 10)
    project.configure(check_share=1.0)
    answer_queries(project, species, 20)
    project.configure(strategy="random")
    app.open(project.path)
    app.until(lambda: app.view.label.item.is_shown)
    app.press("S")
    app.settle()
    assert app.view.label.dashboard.accuracy.headline.text().endswith(" checks, 1 skipped")
    table = tab(app, "Insight").confusion
    shown = [table.item(line, 4).text() for line in range(4)]
    assert shown == [recall_words(project.accuracy(), index) for index in range(4)]
    assert "%" in "".join(shown) and shown[3] == "too few checks"


def test_the_accuracy_s_words_are_not_cut_off_in_a_small_window(app, project, species):
    project.configure(check_share=1.0, strategy="random")
    answer_queries(project, species, 20)
    app.open(project.path)
    plot = app.view.label.dashboard.accuracy
    app.until(lambda: plot.headline.text().endswith(" checks"))
    for height in (720, 900):
        app.window.resize(1280, height)
        app.settle()
        for line in (plot.headline, plot.sentence):
            assert line.isHidden() or line.fontMetrics().horizontalAdvance(line.text()) <= line.width()
    assert plot.sentence.isVisible()


def test_under_skipping_the_plot_shows_a_range_and_no_figure(app, project, species):
    project.configure(strategy="random")
    answer_queries(project, species, 40)
    for _ in range(6):
        project.skip(project.next_query().item)
    answer_queries(project, species, 1)
    accuracy = project.accuracy()
    app.open(project.path)
    plot = app.view.label.dashboard.accuracy
    app.until(lambda: plot.headline.text().endswith("6 skipped"))
    assert plot.headline.text().startswith(f"{accuracy.low:.0%} to {accuracy.high:.0%}, ")
    assert plot.table()[1][-1][1] is None and not len(plot.band.tip.data)


def test_a_search_shows_the_sought_class_s_recall_in_place_of_the_accuracy(app, project, species):
    project.configure(strategy="random")
    answer_queries(project, species, 8)
    rarest = min(project.accuracy().recalls, key=lambda recall: recall.checks)
    project.set_goal("find", class_name=rarest.class_name)
    app.open(project.path)
    plot = app.view.label.dashboard.accuracy
    finds = sum(label.class_name == rarest.class_name for label in project.labels())
    app.until(lambda: plot.headline.text() == f"{finds} of the last 8")
    assert "cannot be told yet" in plot.sentence.text()
    assert f"only {rarest.checks} of the 8 random checks" in plot.sentence.text()
    assert not len(plot.band.curve.getData()[0])
