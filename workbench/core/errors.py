"""Errors that a user can cause and mend."""


class WorkbenchError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class Cancelled(WorkbenchError):
    """Long work was stopped on request."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)
