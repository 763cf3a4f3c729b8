"""Whether the stories leave out anything that is public."""

import workbench
from tests.benchmarks.speed import calls, window
from workbench.api.saved_model import SavedModel
from workbench.cli import app


def without_entry(menu_titles):
    public = {*dir(workbench.Project), *(name for name in workbench.__all__ if name.islower())}
    public |= {f"model.{name}" for name in dir(SavedModel) if name[0] != "_"}
    public |= {f"workbench {command.name}" for command in app.registered_commands}
    public |= {f"menu: {title}" for title in menu_titles}
    steps = [name for story in (calls.STORIES | window.STORIES).values() for name in story]
    known = {*(name.partition(", ")[0] for name in steps), *calls.UNTIMED, *window.UNTIMED}
    return sorted(name for name in public - known if name[0] != "_")
