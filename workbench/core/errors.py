"""Errors that a user can cause and mend."""


class WorkbenchError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class Cancelled(WorkbenchError):
    """Long work was stopped on request."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def listing(names: tuple[str, ...] | list[str], most: int = 8) -> str:
    """A few names for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
