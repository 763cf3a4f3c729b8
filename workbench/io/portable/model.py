"""All that predicting takes: how to read the data, how to make its features, and the classifier."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import betaincinv

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_CLASSES, MAX_ITEMS
from workbench.core.progress import Progress
from workbench.core.results import Prediction
from workbench.core.stored import State
from workbench.data.dataset import Dataset
from workbench.data.features.inputs import OWN
from workbench.data.features.pipeline import FeatureMap, UnknownFeatures, language_warnings
from workbench.data.features.registry import LETTERS, TEXT
from workbench.io.portable import file
from workbench.io.portable.intake import Intake
from workbench.learning.classifier import Classifier
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

_log = logging.getLogger("workbench")
_AIM = 0.99


@dataclass(frozen=True)
class Fidelity:
    """For what share of new items a distilled model is expected to name the original's class."""

    share: float
    of: int  # the items that were kept back to estimate it

    @property
    def lowest(self) -> float:
        """Clopper and Pearson's bound, which is too high about once in 20 times."""
        same = self.share * self.of
        return float(betaincinv(same, self.of - same + 1, 0.05)) if same else 0.0


@dataclass(frozen=True, eq=False)
class PortableModel:
    """A project predicts for other data through this too, so its file cannot come to differ from it."""

    classes: list[str]
    intake: Intake
    mapping: FeatureMap
    classifier: Classifier
    fidelity: Fidelity | None = None  # None for the project's very model
    parents: Mapping[str, list[str]] = field(default_factory=dict)  # those of `classes` under each

    @classmethod
    def of(cls, state: ProjectState, model: PoolModel) -> Self:
        """It predicts from an item's features alone, without the suggestions."""
        if state.suggestions and not model.without_suggestions().has_guesses:
            raise WorkbenchError(
                "So far the model knows only the suggestions for these items. Label some first."
            )
        return cls(
            list(state.classes.names),
            Intake.of(state.pool),
            model.features.mapping,
            model.predictor(),
            parents=state.classes.parent_leaves,
        )

    @classmethod
    def load(cls, path: Path, model_folder: str | None = None) -> Self:
        stored = file.read_state(path)
        try:
            classes = stored.names("classes", MAX_CLASSES)
            stored.require("classes", len(classes) >= 2)
            mapping = FeatureMap.restored(stored.part("features"), model_folder)
            classifier = Classifier.restored(stored.part("classifier"), mapping.width, len(classes))
            fidelity = None
            if stored.has("fidelity"):
                part = stored.part("fidelity")
                fidelity = Fidelity(part.number("share"), part.whole("of", 0, MAX_ITEMS))
                part.require("share", 0 <= fidelity.share <= 1)
            listed = stored.parts("parents", MAX_CLASSES) if stored.has("parents") else []
            parents = {
                each.names("name", 1)[0]: each.names("classes", MAX_CLASSES)
                for each in listed
                if each.names("name", 1)
            }
            stored.require("parents", all(each and {*each} <= {*classes} for each in parents.values()))
            return cls(classes, Intake.restored(stored.part("data")), mapping, classifier, fidelity, parents)
        except UnknownFeatures:
            raise file.too_new(path) from None
        except ValueError as error:
            raise file.damaged(path, f'its entry "{error}" does not fit') from error

    def save(self, path: Path) -> None:
        parts: State = {"data": self.intake.state(), "features": self.mapping.state()}
        parts |= {"fidelity": vars(self.fidelity)} if self.fidelity else {}
        if self.parents:
            parts["parents"] = [{"name": [name], "classes": leaves} for name, leaves in self.parents.items()]
        file.write_state({"classes": self.classes, **parts, "classifier": self.classifier.state()}, path)

    def prediction(self, dataset: Dataset, embeddings: Path | None, progress: Progress) -> Prediction:
        rows, distributions, chances = self.predictions(dataset, embeddings, progress)
        items = dataset.ids(self.intake.id_column).take(rows).to_pylist()
        return Prediction(items, list(self.classes), distributions, chances.max(axis=1), self.parents)

    def predictions(
        self, dataset: Dataset, embeddings: Path | None, progress: Progress
    ) -> tuple[Ints, Floats, Floats]:
        """The rows that can be read, and their `predictions`. What is odd about the data is logged."""
        rows, matrix = self.mapping.transform(dataset, progress, embeddings)
        for warning in self.warnings_about(dataset, len(rows)):
            _log.warning("%s", warning)
        with np.errstate(all="ignore"):
            distributions, chances = self.classifier.predictions(matrix, progress)
        if not np.isfinite(distributions).all():
            raise WorkbenchError(
                f"The model gives no probabilities for {dataset.path}. "
                "Its values are far too large, or the model is damaged."
            )
        return rows, distributions, chances

    def warnings_about(self, dataset: Dataset, readable: int) -> list[str]:
        warnings, encoder = list(dataset.warnings), self.mapping.encoder
        if TEXT in self.mapping.models:
            warnings += language_warnings([dataset], self.mapping.recipe)
        if encoder and dataset.table and (names := encoder.unfamiliar(dataset.table)):
            warnings.append(
                f"The model knows none of the values in {listing(names)}. "
                "Check that they are written as in the data that was labeled."
            )
        if readable < len(dataset):
            warnings.append(f"Items that cannot be read get no prediction: {len(dataset) - readable:,}.")
        return warnings


def holdings(model: PortableModel) -> list[tuple[str, int]]:
    """Each thing that it holds, and how many."""
    mapping, parts, intake = model.mapping, model.classifier.parts, model.intake
    encoder, named = mapping.encoder, "Hashes" if model.fidelity else "Names"
    found = {
        "Features of labeled items": max(part.labeled_count for part in parts),
        "Features of items, labeled or not": parts[0].anchor_count,
        "Class names": len(model.classes) + len(model.parents),
        "Column names": len(intake.columns) + bool(intake.id_column),
        "Columns' " + ("quantiles" if parts[0].has_quantiles else "centres and spreads"): len(encoder.columns)
        if encoder
        else 0,
        f"{named} of common categories": encoder.level_count if encoder else 0,
        "Hashes of common words" if model.fidelity else "Words from the texts": sum(
            len(each.words) for modality, each in mapping.models.items() if each and modality == TEXT
        ),
        "Hashes of common runs of letters": len(mapping.models[LETTERS].terms)
        if LETTERS in mapping.models
        else 0,
        "Main axes of the embeddings": sum(r.axes.shape[1] for r in mapping.layout.reductions),
    }
    return [(what, count) for what, count in found.items() if count]


def _fidelity_in_words(fidelity: Fidelity) -> str:
    if not fidelity.of:
        return "There are too few items to check how closely it follows the project's model."
    remedy = " The exact model agrees on all, but gives away the items." if fidelity.share < _AIM else ""
    share, lowest = (math.floor(1000 * each) / 1000 for each in (fidelity.share, fidelity.lowest))
    return (
        f"It should give the same class as the project's model for about {share:.1%} of similar new items. "
        f"That was checked with {fidelity.of:,} items, so it could be as low as {lowest:.1%}.{remedy}"
    )


def contents_in_words(model: PortableModel) -> str:
    held = "; ".join(f"{what[0].lower()}{what[1:]} ({count:,})" for what, count in holdings(model))
    if model.fidelity:
        caution = (
            f"It predicts from weights, and holds no item's values. {_fidelity_in_words(model.fidelity)}"
        )
    elif not any(part.labeled_count for part in model.classifier.parts):
        caution = "It holds no single item's features."
    elif model.mapping.encoder:
        caution = (
            "Those items' values and classes can largely be worked out from it: share it as you would them."
        )
    else:
        caution = (
            "Features can give away what an item is about, and its class: share it as you would the data."
        )
    sentences = [f"The model file holds: {held}.", caution, "It holds no ids, notes or annotators' names."]
    for modality in model.mapping.models:
        if modality != OWN and (weights := model.mapping.recipe.extractor(modality).weights):
            sentences.append(
                f"The {weights.title} ({weights.megabytes} MB) is not in it, and is downloaded once."
            )
    return " ".join(sentences)
