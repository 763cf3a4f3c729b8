"""Names that were taken from a computer's login. Nobody chose to share them, so others see an alias."""

import getpass
from collections.abc import Iterable, Mapping
from typing import Any

from workbench.storage.records import Event

# With a name, a fact that says whether it came from a login. Earlier formats did not record that.
IS_LOGIN = "is login "


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # an account without a name, as in some containers
        return "me"


def origins_in(facts: Mapping[str, Any]) -> dict[str, bool]:
    return {
        key.removeprefix(IS_LOGIN): bool(value) for key, value in facts.items() if key.startswith(IS_LOGIN)
    }


def logins_among(origins: Mapping[str, bool]) -> set[str]:
    """Where nothing was recorded, a name that is this computer's login is taken to have come from it."""
    return {name for name, is_login in {login_name(): True, **origins}.items() if is_login}


def aliases(events: Iterable[Event], logins: set[str]) -> dict[str, str]:
    """Each is made from the random id of that person's first action, so all copies agree on it."""
    found: dict[str, str] = {}
    for event in events if logins else ():
        for name in (event.annotator, event.recorded_by or ""):
            # A merge tells two people of one name apart as "name (file)".
            if name not in found and (name in logins or name.partition(" (")[0] in logins):
                alias = f"annotator-{event.action[:6]}"
                found[name] = alias + "b" * (alias in found.values())
    return found
