"""How long work reports progress and learns that it should stop."""

from collections.abc import Callable

# Called with (what is being done, done, total); total is 0 when unknown.
# It raises Cancelled to stop the work, so long loops call it several times a second.
Progress = Callable[[str, int, int], None]


def no_progress(task: str, done: int, total: int) -> None:
    """The Progress for callers that neither watch nor cancel."""
