"""The extractors: each module in extractors/ lists its own in `EXTRACTORS`.

Even the command line's help loads them all, so they import NumPy and the like inside their functions.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from workbench.core.progress import Progress
from workbench.data.features import extractors
from workbench.data.features.weights import Weights

IMAGE, TEXT = "image", "text"
LETTERS = "letters"  # a second view of the texts, which nobody chooses
WORDS = "-words"  # ends the name of the half of an image model that reads words


@dataclass(frozen=True, kw_only=True)
class Words:
    """How words get vectors that can be compared with the items'."""

    prompts: tuple[str, ...]  # a class's name takes the place of {}, and their vectors are averaged
    sharpness: float  # turns a difference in cosines into log odds
    load: Callable[..., Callable[[str], Any]] | None = None  # None where the items are words themselves


@dataclass(frozen=True, kw_only=True)
class Extractor:
    """A way to turn an image or a text into a vector. It has either `load` or `embed_pool`."""

    name: str  # stored in projects, so for ever
    title: str
    description: str
    modality: str
    # Whatever changes an item's vector needs another extractor of the same name, with a version above all
    # that exist. The old one stays, for the projects that recorded it.
    version: int = 1
    weights: Weights | None = None
    # A modality has one default, and one choice for no network. Text has one for other languages too,
    # and images one that reads words.
    role: Literal["default", "languages", "names", "offline", ""] = ""
    first_stage: int = 32  # items; about a second's work on two cores
    longest_side: int = 0  # pixels that are enough for an image
    # Called in a child process with the weights' files. Gives the function from one text, or one image's
    # (height, width, 3) bytes, to its vector. Several threads call that at once, and its results are cached.
    load: Callable[..., Callable[[Any], Any]] | None = None
    # For vectors that depend on the whole pool: from (texts, the pool's model or None, progress) to a sparse
    # matrix and the model, whose `dense` turns rows of that matrix into vectors.
    embed_pool: Callable[[list[str], Any, Progress], tuple[Any, Any]] | None = None
    # Gives that model back from a `Stored` of what its `state()` returned.
    restore_model: Callable[[Any], Any] | None = None
    words: Words | None = None

    @property
    def for_words(self) -> "Extractor":
        if self.words is None or self.words.load is None:
            return self
        return replace(self, name=self.name + WORDS, modality=TEXT, load=self.words.load)


@cache
def _registered() -> list[Extractor]:
    names = (f"{extractors.__name__}.{module.name}" for module in pkgutil.iter_modules(extractors.__path__))
    found = [extractor for name in names for extractor in importlib.import_module(name).EXTRACTORS]
    return sorted(found, key=lambda each: (each.modality, each.role != "default", not each.weights))


def newest_version() -> int:
    return max(extractor.version for extractor in _registered())


def extractor_named(name: str, version: int | None = None) -> Extractor:
    """The extractor as it was at a recipe's `version`, or as it first came if that was later."""
    history = sorted((each for each in _registered() if each.name == name), key=lambda each: each.version)
    return ([each for each in history if version is None or each.version <= version] or history[:1])[-1]


def extractors_for(*modalities: str) -> dict[str, Extractor]:
    """By name, in the order in which to offer them."""
    return {each.name: extractor_named(each.name) for each in _registered() if each.modality in modalities}


def with_role(role: str, modality: str) -> Extractor:
    return next(each for each in extractors_for(modality).values() if each.role == role)


def offline_advice(modality: str) -> str:
    return f'use the {modality} features "{with_role("offline", modality).name}", which need no download'


def choices_in_words() -> str:
    images, texts = (", ".join(extractors_for(modality)) for modality in (IMAGE, TEXT))
    return f"For images: {images}. For text: {texts}."
