import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driver import stated
from workbench import Project


@pytest.fixture
def risk(app, birds):
    with Project.create(birds.with_suffix(".wbp"), birds, ["well", "ill"]) as made:
        app.open(made.path)
        yield made


def answers(project):
    return [each[1:] for each in stated(project)]


def touch(app, share):
    track = app.view.label.answer.slider.track
    reach = track.height() // 2  # the handle's centre stops this far from each end
    spot = QPoint(round(reach + share * (track.width() - 2 * reach)), reach)
    QTest.mouseClick(track, Qt.MouseButton.LeftButton, pos=spot)


def type_number(app, typed):
    app.press("P")
    QTest.keyClicks(QApplication.focusWidget(), typed)


def test_one_touch_between_two_classes_gives_the_class_and_the_probability(app, risk):
    slider = app.view.label.answer.slider
    assert [end.text() for end in slider.ends] == ["well", "ill"]
    assert (slider.track.minimum(), slider.track.maximum()) == (0, 100)
    touch(app, 0.3)
    assert [number.text() for number in slider.numbers] == ["70%", "30%"]
    app.press("Return")
    for share in (0, 1, 0.85):
        touch(app, share)
        app.press("Return")
    assert answers(risk) == [("well", 0.7), ("well", 1), ("ill", 1), ("ill", 0.85)]
    assert risk.labels()[0].distribution["ill"] == pytest.approx(0.3)


def test_the_very_middle_names_no_class(app, risk):
    touch(app, 0.5)
    app.press("Return")
    assert answers(risk) == []
    app.press("2", "Return")
    assert answers(risk) == [("ill", 0.5)]


def test_a_place_on_the_track_is_not_mirrored_into_the_other_class(app, risk):
    touch(app, 0.3)
    app.press("2", "Return")
    assert answers(risk) == [] and app.view.label.answer.slider.percent is None


def test_no_key_moves_an_answer_out_of_the_class_that_was_picked(app, risk):
    app.press("1", "E", "1", "End", "Return", "2", "Home", "Return", "1", *["Right"] * 9, "Return")
    app.press("1", "Left", "Return", "2", "Right", "Return")
    expected = [("well", 0.8), ("well", 1), ("ill", 0.5), ("well", 0.5), ("well", 0.8), ("ill", 0.8)]
    assert answers(risk) == expected


def test_the_arrows_alone_answer_between_two_classes(app, risk):
    app.press("Left", "Left", "Return", "Left", "Right", "Right", "Return", "Home", "Return")
    assert answers(risk) == [("well", 0.6), ("ill", 0.55), ("well", 1)]


def test_a_typed_number_is_that_of_the_picked_class_or_else_of_the_second(app, risk):
    for keys, typed in (((), "30"), ((), "3%"), ((), "50"), (("1",), "85"), (("1",), "100")):
        app.press(*keys)
        type_number(app, typed)
        app.press("Return")
    app.press("2", "W")
    expected = [("well", 0.7), ("well", 0.97), ("ill", 0.5), ("well", 0.85), ("well", 1), ("ill", 0.65)]
    assert answers(risk) == expected


@pytest.mark.parametrize("typed", ["0.8", "20", "101", "8o"])
def test_a_number_that_is_not_on_the_track_is_not_saved(opened, project, typed):
    opened.view.label.answer.one_key.switch.click()
    opened.view.label.answer.picker.pick(1)
    type_number(opened, typed)
    opened.press("Return")
    assert answers(project) == [] and "from 33 to 100" in opened.view.label.answer.guidance.text()
    QApplication.focusWidget().selectAll()
    QTest.keyClicks(QApplication.focusWidget(), "72")
    opened.press("Return")
    assert answers(project) == [("tern", 0.72)]
