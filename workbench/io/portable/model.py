"""All that predicting takes: how to read the data, how to make its features, and the classifier."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import betaincinv

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_CLASSES, MAX_ITEMS, MAX_QUESTIONS
from workbench.core.progress import Progress
from workbench.core.results import Prediction
from workbench.core.stored import State, Stored
from workbench.data.dataset import Dataset
from workbench.data.features.inputs import OWN
from workbench.data.features.pipeline import FeatureMap, UnknownFeatures, language_warnings
from workbench.data.features.registry import LETTERS, TEXT
from workbench.io.imports.own_exports import question_prefix
from workbench.io.portable import file
from workbench.io.portable.intake import Intake
from workbench.learning.classifier import Classifier
from workbench.learning.outcomes import ONE_CLASS, Outcomes, TagSets
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.storage.records import Form, QuestionRecord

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


@dataclass(frozen=True)
class Asked:
    """Which of a project's questions a model answers."""

    name: str = QuestionRecord.name
    prefix: str = ""  # of its columns, beside those of other questions
    when: tuple[str, str] | None = None  # of a follow-up: the earlier question, and the class leading to it

    @classmethod
    def of(cls, state: ProjectState) -> Self:
        when = None
        if (leader := state.leader) and state.question.after_class:
            classes, index = leader.classes, state.condition
            name = classes.records[state.question.after_class].name if index is None else classes.title(index)
            when = leader.question.name, name
        return cls(state.question.name, question_prefix(state.question), when)

    def state(self) -> State:
        return {"name": self.name, "prefix": self.prefix, "when": list(self.when or ())}

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        name, prefix, when = stored.text("name"), stored.text("prefix"), stored.values("when", 2, str)
        stored.require("when", len(when) != 1)
        stored.require("prefix", prefix in ("", f"{name}."))
        return cls(name, prefix, (when[0], when[1]) if when else None)


@dataclass(frozen=True, eq=False)
class QuestionPrediction:
    prefix: str
    kind: Form
    prediction: Prediction
    applies: Bools | None = None  # of a follow-up, going by the earlier question's predicted answers


@dataclass(frozen=True, eq=False)
class PortableModel:
    """A project predicts for other data through this too, so its file cannot come to differ from it."""

    classes: list[str]
    intake: Intake
    mapping: FeatureMap
    classifier: Classifier
    fidelity: Fidelity | None = None  # None for the project's very model
    parents: Mapping[str, list[str]] = field(default_factory=dict)  # those of `classes` under each
    question: Asked = field(default_factory=Asked)
    later: tuple["PortableModel", ...] = ()  # the other questions, which share `intake` and `mapping`

    @property
    def questions(self) -> list["PortableModel"]:
        """Each by itself."""
        return [replace(self, later=()), *self.later]

    @property
    def outcomes(self) -> Outcomes:
        return TagSets(len(self.classes)) if self.classifier.tags else ONE_CLASS

    def question_named(self, name: str) -> "PortableModel | None":
        return next((each for each in self.questions if name_key(each.question.name) == name_key(name)), None)

    @classmethod
    def of_all(cls, models: Sequence[tuple[ProjectState, PoolModel]]) -> Self:
        first, *later = (cls.of(*each) for each in models)
        return replace(first, later=tuple(later))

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
            question=Asked.of(state),
        )

    @classmethod
    def load(cls, path: Path, model_folder: str | None = None) -> Self:
        stored = file.read_state(path)
        try:
            mapping = FeatureMap.restored(stored.part("features"), model_folder)
            intake = Intake.restored(stored.part("data"))
            parts = [stored, *(stored.parts("later", MAX_QUESTIONS) if stored.has("later") else ())]
            first, *later = models = [cls._restored(part, intake, mapping) for part in parts]
            stored.require("later", len({each.question.prefix for each in models}) == len(models))
            return replace(first, later=tuple(later))
        except UnknownFeatures:
            raise file.too_new(path) from None
        except ValueError as error:
            raise file.damaged(path, f'its entry "{error}" does not fit') from error

    @classmethod
    def _restored(cls, stored: Stored, intake: Intake, mapping: FeatureMap) -> Self:
        classes = stored.names("classes", MAX_CLASSES)
        stored.require("classes", len(classes) >= 2)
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
        asked = Asked.restored(stored.part("question")) if stored.has("question") else Asked()
        return cls(classes, intake, mapping, classifier, fidelity, parents, asked)

    def save(self, path: Path) -> None:
        shared: State = {"data": self.intake.state(), "features": self.mapping.state()}
        shared |= {"later": [each._state() for each in self.later]} if self.later else {}
        file.write_state({"classes": self.classes} | shared | self._state(), path)

    def _state(self) -> State:
        parts: State = {"fidelity": vars(self.fidelity)} if self.fidelity else {}
        if self.parents:
            parts["parents"] = [{"name": [name], "classes": leaves} for name, leaves in self.parents.items()]
        parts |= {"question": self.question.state()} if self.question != Asked() else {}
        return {"classes": self.classes, **parts, "classifier": self.classifier.state()}

    def prediction(self, dataset: Dataset, embeddings: Path | None, progress: Progress) -> Prediction:
        return self.questions[0].all_predictions(dataset, embeddings, progress)[0].prediction

    def all_predictions(
        self, dataset: Dataset, embeddings: Path | None, progress: Progress
    ) -> list[QuestionPrediction]:
        rows, matrix = self.features_of(dataset, embeddings, progress)
        items, found = dataset.ids(self.intake.id_column).take(rows).to_pylist(), []
        for each in self.questions:
            distributions, chances = each.predicted(matrix, dataset, progress)
            confidence = each.outcomes.confidence(chances)
            kind = Form.TAGS if each.classifier.tags else Form.CHOICE
            prediction = Prediction(items, list(each.classes), distributions, confidence, each.parents)
            applies = self.applies(each, matrix, dataset, progress)
            found.append(
                QuestionPrediction(each.question.prefix * bool(self.later), kind, prediction, applies)
            )
        return found

    def applies(
        self, follow_up: "PortableModel", matrix: Floats, dataset: Dataset, progress: Progress
    ) -> Bools | None:
        """Where the predicted answers lead to it. None unless this holds the question that it follows."""
        names, when = [each.question.name for each in self.questions], follow_up.question.when
        if when is None or when[0] not in names[: names.index(follow_up.question.name)]:
            return None
        leader = self.questions[names.index(when[0])]
        outcomes, (distributions, _) = leader.outcomes, leader.predicted(matrix, dataset, progress)
        named = outcomes.members(outcomes.likeliest(distributions), len(leader.classes))
        leads: Bools = (
            named[:, np.isin(leader.classes, leader.parents.get(when[1], [when[1]]))].sum(axis=1) > 0
        )
        above = self.applies(leader, matrix, dataset, progress)
        return leads if above is None else leads & above

    def predictions(
        self, dataset: Dataset, embeddings: Path | None, progress: Progress
    ) -> tuple[Ints, Floats, Floats]:
        """The rows that can be read, with what is `predicted` for them."""
        rows, matrix = self.features_of(dataset, embeddings, progress)
        return rows, *self.predicted(matrix, dataset, progress)

    def features_of(
        self, dataset: Dataset, embeddings: Path | None, progress: Progress
    ) -> tuple[Ints, Floats]:
        """With the rows that can be read. What is odd about the data is logged."""
        rows, matrix = self.mapping.transform(dataset, progress, embeddings)
        for warning in self.warnings_about(dataset, len(rows)):
            _log.warning("%s", warning)
        return rows, matrix

    def predicted(self, matrix: Floats, dataset: Dataset, progress: Progress) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            distributions, chances = self.classifier.predictions(matrix, progress)
        if not np.isfinite(distributions).all():
            raise WorkbenchError(
                f"The model gives no probabilities for {dataset.path}. "
                "Its values are far too large, or the model is damaged."
            )
        return distributions, chances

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
    mapping, intake, questions = model.mapping, model.intake, model.questions
    parts = [each.classifier.parts[0] for each in questions]
    encoder, named = mapping.encoder, "Hashes" if model.fidelity else "Names"
    scales = "quantiles" if any(part.has_quantiles for part in parts) else "centres and spreads"
    letters = mapping.models.get(LETTERS)
    found = {
        "Features of labeled items": sum(
            max(part.labeled_count for part in each.classifier.parts) for each in questions
        ),
        "Features of items, labeled or not": sum(part.anchor_count for part in parts),
        "Questions": len(questions) * bool(model.later),
        "Class names": sum(len(each.classes) + len(each.parents) for each in questions),
        "Column names": len(intake.columns) + bool(intake.id_column),
        f"Columns' {scales}": len(encoder.columns) if encoder else 0,
        f"{named} of common categories": encoder.level_count if encoder else 0,
        "Hashes of common words" if model.fidelity else "Words from the texts": sum(
            len(each.words) for modality, each in mapping.models.items() if each and modality == TEXT
        ),
        "Hashes of common runs of letters": len(letters.terms) if letters else 0,
        "Main axes of the embeddings": sum(r.axes.shape[1] for r in mapping.layout.reductions),
    }
    return [(what, count) for what, count in found.items() if count]


def _fidelity_in_words(model: PortableModel) -> str:
    fidelity, answer = model.fidelity, "tags" if model.classifier.tags else "class"
    assert fidelity is not None
    if not fidelity.of:
        return "There are too few items to check how closely it follows the project's model."
    remedy = " The exact model agrees on all, but gives away the items." if fidelity.share < _AIM else ""
    share, lowest = (math.floor(1000 * each) / 1000 for each in (fidelity.share, fidelity.lowest))
    return (
        f"It should give the same {answer} as the project's model for about {share:.1%} of similar new "
        f"items. That was checked with {fidelity.of:,} items, so it could be as low as {lowest:.1%}.{remedy}"
    )


def contents_in_words(model: PortableModel) -> str:
    held = "; ".join(f"{what[0].lower()}{what[1:]} ({count:,})" for what, count in holdings(model))
    if model.fidelity:
        checks = (
            f"Question “{each.question.name}”: " * bool(model.later) + _fidelity_in_words(each)
            for each in model.questions
        )
        caution = f"It predicts from weights, and holds no item's values. {' '.join(checks)}"
    elif not any(part.labeled_count for each in model.questions for part in each.classifier.parts):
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
