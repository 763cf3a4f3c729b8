"""Text as the window shows it: escaped, cut to length, and with this system's names for keys."""

import html
import re
import sys
from datetime import datetime

_COMMAS = ",;，；、،؛"  # also as Chinese, Japanese and Arabic keyboards type them
_LATE_DECIMALS = re.compile(r"(?<=\d[.,])(0*+\d{4})\d{3,}")
ON_MAC = sys.platform == "darwin"
# There, F11 shows the desktop and F5 starts dictation.
_MAC_KEYS = {"F5": "Ctrl+R", "F11": "Ctrl+Shift+F"}
_MAC_SIGNS = {"Ctrl+Shift+": "⇧⌘", "Ctrl+": "⌘", "Shift+": "⇧", "Ctrl": "⌘"}


def tip(words: str) -> str:
    """Tool tips guess at markup, so text is escaped for them."""
    return f"<p style='white-space: pre-wrap'>{html.escape(words)}</p>" if words else ""


def caption(words: str) -> str:
    """In buttons and menus, a lone & would vanish."""
    return words.replace("&", "&&")


def shortened(words: str, most: int) -> str:
    return words if len(words) <= most else words[: most - 1] + "…"


def abridged(name: str, most: int) -> str:
    """Cut in the middle, as long names often differ only at the end."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def with_fewer_decimals(number: str) -> str:
    """Cut in the middle, as other cells are, a number would keep the digits that matter least."""
    return _LATE_DECIMALS.sub(r"\1…", number)


def local_time(stored: str) -> str:
    return f"{datetime.fromisoformat(stored).astimezone():%d %b %H:%M}"


def typed_names(typed: str) -> list[str]:
    """One on each line, or else with commas between them."""
    parts = typed.splitlines() if "\n" in typed.strip() else re.split(f"[{_COMMAS}]", typed)
    return [name for part in parts if (name := part.strip().rstrip(_COMMAS))]


def bound_keys(words: str) -> str:
    """With the keys that stand in for others on this system."""
    return re.sub(r"\bF\d+\b", lambda key: _MAC_KEYS.get(key[0], key[0]), words) if ON_MAC else words


def shown_keys(words: str) -> str:
    """For our own sentences, never the user's."""
    if not ON_MAC:
        return words
    return re.sub("|".join(map(re.escape, _MAC_SIGNS)), lambda key: _MAC_SIGNS[key[0]], bound_keys(words))


def without_options(message: str) -> str:
    """A message names a command's options in brackets, which mean nothing in the window."""
    return re.sub(r" \(--[^)]*\)", "", message)
