"""Keywords and columns' descriptions, which help a person to read an item."""

import re
from collections.abc import Iterable, Mapping

from workbench.analysis.columns import searchable
from workbench.core.errors import WorkbenchError, listing
from workbench.data.tables.names import shorten
from workbench.project.workspace import Workspace

MOST_KEYWORDS, LONGEST_KEYWORD, LONGEST_DESCRIPTION = 200, 100, 1000


def tidy_keywords(keywords: str | Iterable[str]) -> list[str]:
    """A single text is split at commas, semicolons and line ends."""
    given = re.split(r"[,;\n，；、]", keywords) if isinstance(keywords, str) else list(keywords)
    kept: dict[str, str] = {}
    for keyword in given:
        if (keyword := _tidy(keyword, "A keyword", LONGEST_KEYWORD).strip('"“”')).strip("* "):
            kept.setdefault(searchable(keyword), keyword)
    if len(kept) > MOST_KEYWORDS:
        raise WorkbenchError(f"A project can have at most {MOST_KEYWORDS} keywords. Take some out.")
    return list(kept.values())


def tidy_description(description: str) -> str:
    return _tidy(description, "A column's description", LONGEST_DESCRIPTION)


def set_keywords(workspace: Workspace, **lists: str | Iterable[str]) -> None:
    """Either or both of `keywords` and `keywords_against`."""
    workspace.set_facts({name: tidy_keywords(words) for name, words in lists.items()})


def describe_columns(workspace: Workspace, descriptions: Mapping[str, str]) -> None:
    """By the names that the file has, or had before a renaming. An empty description is removed."""
    workspace.catch_up()
    kept = dict(workspace.descriptions)
    for column, description in descriptions.items():
        kept[_own_name(workspace, column)] = tidy_description(description)
    workspace.set_facts({"descriptions": {name: words for name, words in kept.items() if words}})


def _own_name(workspace: Workspace, column: str) -> str:
    """The project's name for a column, which no renaming changes."""
    titles = workspace.column_titles
    for names in ({title: name for name, title in titles.items()}, {name: name for name in titles}):
        if column in names:
            return names[column]
    known = f"The columns are {listing(list(titles.values()))}." if titles else "These items have no columns."
    raise WorkbenchError(f"There is no column {column!r}. {known}")


def _tidy(words: object, what: str, longest: int) -> str:
    if not isinstance(words, str):
        raise WorkbenchError(f"{what} must be a text, and {words!r} is not one.")
    if len(tidied := " ".join(words.split())) > longest:
        raise WorkbenchError(f"{what} can have at most {longest:,} characters. Shorten {shorten(tidied)}.")
    return tidied.encode(errors="replace").decode()
