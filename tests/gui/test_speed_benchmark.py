"""The benchmark of speed stays complete."""

from tests.benchmarks.speed.coverage import without_entry


def test_every_call_command_and_menu_item_has_an_entry(app):
    assert without_entry([*app.window.menus.actions, "Something new"]) == ["menu: Something new"]
