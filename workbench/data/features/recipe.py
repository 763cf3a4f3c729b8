"""How a project's features are made. Project files store this, so names and versions are for ever."""

import json
from dataclasses import asdict, dataclass, replace

import msgspec

from workbench.core.errors import WorkbenchError
from workbench.data.features.registry import (
    IMAGE,
    LETTERS,
    TEXT,
    Extractor,
    extractor_named,
    extractors_for,
    newest_version,
    with_role,
)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    image: str = with_role("default", IMAGE).name
    text: str = with_role("default", TEXT).name
    model_folder: str | None = None  # looked in before the Hugging Face cache
    # The user's own embeddings, given either way, take the place of the image and text extractors.
    embeddings: str | None = None
    embedding_columns: tuple[str, ...] = ()
    version: int = newest_version()  # picks among the versions of each extractor

    def __post_init__(self) -> None:
        if self.embeddings and self.embedding_columns:
            raise WorkbenchError("Give embeddings as a file or as columns, not both.")
        # Callers may pass a Path or a list; store what JSON gives back.
        object.__setattr__(self, "embedding_columns", tuple(self.embedding_columns))
        for name in ("model_folder", "embeddings"):
            object.__setattr__(self, name, str(value) if (value := getattr(self, name)) else None)

    @property
    def has_own_embeddings(self) -> bool:
        return bool(self.embeddings or self.embedding_columns)

    def extractor(self, modality: str) -> Extractor:
        name = with_role("default", LETTERS).name if modality == LETTERS else getattr(self, modality)
        return extractor_named(name, self.version)

    @property
    def adds_letters(self) -> bool:
        """Not to the multilingual model, whose point is that the same thing in other words looks the same."""
        return self.text == Recipe.text and self.version >= self.extractor(LETTERS).version

    def reads_words(self, modality: str) -> bool:
        is_known = modality != LETTERS and getattr(self, modality) in extractors_for(modality)
        return is_known and not self.has_own_embeddings and self.extractor(modality).words is not None

    def check_usable(self) -> None:
        """A project whose features this program cannot make still opens, for the sake of its labels."""
        remedy = "Update the workbench, or choose other features. The labels are safe and can be exported."
        if self.version > newest_version():
            raise WorkbenchError(f"This project's features were made by a newer workbench. {remedy}")
        for kind in (IMAGE, TEXT):
            if (name := getattr(self, kind)) not in (known := extractors_for(kind)):
                raise WorkbenchError(
                    f"This workbench does not know the {kind} features {name!r}; it has {', '.join(known)}. "
                    f"{remedy}"
                )

    def nearest_usable(self) -> "Recipe":
        """What a new choice of features starts from."""
        return replace(
            self,
            image=self.image if self.image in extractors_for(IMAGE) else Recipe.image,
            text=self.text if self.text in extractors_for(TEXT) else Recipe.text,
            version=min(self.version, newest_version()),
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        try:
            return msgspec.convert(json.loads(text), cls)
        except (ValueError, TypeError, msgspec.ValidationError) as error:
            raise WorkbenchError("The record of how the features are made is damaged.") from error
