"""The table with a row for each item: its labels, and what the model predicts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.analysis.labels import annotators_of, prediction_visible, tied_classes
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.reasons import BY_COIN, Reason
from workbench.goals.base import SOURCES, FinalClasses, FinalRows
from workbench.goals.results import final_classes
from workbench.io.exports import legend
from workbench.io.exports.follow_ups import APPLIES, GONE, NOT_APPLICABLE, STATUSES, applicability, rows_of
from workbench.io.exports.metadata.scans import has_burned_in_text
from workbench.io.exports.sheet import (
    BOOLEAN,
    NUMBER,
    TEXT,
    WHOLE,
    Columns,
    Export,
    Sheet,
    columns_of,
    lists_of,
    prefixed,
    rounded,
    titles_of,
)
from workbench.io.portable.model import QuestionPrediction
from workbench.items.context import MONTH, TAKEN
from workbench.log.classes import ClassList
from workbench.log.evidence import Basis
from workbench.log.label_log import ItemState, Status
from workbench.log.questions import LISTS
from workbench.project.trainer import PoolModel
from workbench.sampling.census import FEWEST_DRAWS, Census
from workbench.sampling.rounds import parts_of

FINAL_COLUMNS = ("final_class", "final_probability", "final_source")
STANDING = "probability_is_standing"
_PROVENANCE = {
    "sampling_probability": NUMBER,
    "reason": TEXT,
    "strategy": TEXT,
    "annotator": TEXT,
    "answers": WHOLE,
    "time": TEXT,
    "seconds": NUMBER,
    "prediction_visible": BOOLEAN,
}


class ExportedItems:
    """Labels in the order given, or the pool in its own order and then the labels that have gone from it.

    Each has its row in the pool and its number in the log, where 0 stands for none.
    """

    def __init__(self, job: Export) -> None:
        self._job, self.numbers = job, job.labeled_numbers
        self.rows = rows_of(job.state, self.numbers)
        if job.plan.wants_every_item:
            self._add_pool()
            if job.plan.class_name is not None:
                kept = QuestionColumns(job, self.rows, self.numbers).are_of_class()
                kept &= ~np.isin(self.rows, job.state.works.copies)
                self.rows, self.numbers = self.rows[kept], self.numbers[kept]
        self.questions = [QuestionColumns(part, self.rows, self.numbers) for part in job.parts]

    def sheet(self) -> Sheet:
        parts = self._job.parts
        ids = ["id", *(f"{part.prefix}duplicate_of" for part in parts)]
        classes = {part.prefix: part.state.classes for part in parts}
        return Sheet(len(self.rows), self.columns, classes, self.meanings(), ids)

    def meanings(self) -> dict[str, str]:
        width, meanings = self._job.model.features.matrix.shape[1] if self._job.model else 0, dict[str, str]()
        for part in self._job.parts:
            own = legend.of_items(part.state, width)
            meanings |= prefixed(
                part.prefix, {n: part.about(w) if part.prefix else w for n, w in own.items()}
            )
        return meanings | legend.OF_ORIGINS

    def columns(self, which: slice | Ints) -> Columns:
        columns: Columns = {"id": self._ids(which)}
        for question in self.questions:
            columns |= prefixed(question.job.prefix, question.columns(which))
        if pool := self._job.state.linked_pool:
            rows = pa.array(self.rows[which], mask=self.rows[which] == GONE)
            columns |= {name: pool.arrow(name).take(rows).combine_chunks() for name in self._added_columns}
            if groups := self._job.state.groups:
                columns["group"] = pool.arrow_ids.take(
                    pa.array(groups.firsts[groups.codes[self.rows[which]]], mask=self.rows[which] == GONE)
                )
        if not self._job.plan.final_first:
            return columns
        finals = tuple(f"{part.prefix}final_" for part in self._job.parts)
        first = [part.prefix + name for part in self._job.parts for name in FINAL_COLUMNS]
        first += [name for name in columns if name.startswith(finals)]
        return {name: columns[name] for name in ("id", *first)} | columns

    @property
    def _added_columns(self) -> list[str]:
        """The id tells a single level of folders as well. When a photo was taken is private."""
        pool, context = self._job.state.pool, self._job.state.pool.context
        times = [TAKEN, MONTH] * self._job.plan.with_capture_times
        return [
            *pool.origin_columns,
            *context.levels * (len(context.levels) > 1),
            *(name for name in times if name in context.columns),
        ]

    def _add_pool(self) -> None:
        state, size = self._job.state, len(self._job.state.pool)
        gone = self.numbers[:0] if self._job.plan.with_table else self.numbers[self.rows == GONE]
        touched = np.array([n for part in self._job.parts for n in part.state.log.item_states], np.int64)
        numbers, rows = np.zeros(size, np.int64), rows_of(state, touched)
        numbers[rows[rows != GONE]] = touched[rows != GONE]
        numbers[state.works.copies] = 0
        self.rows, self.numbers = np.r_[np.arange(size), np.full_like(gone, GONE)], np.r_[numbers, gone]

    def _ids(self, which: slice | Ints) -> pa.Array:
        state, rows, numbers = self._job.state, self.rows[which], self.numbers[which]
        if not self._job.plan.wants_every_item:
            return pa.array(map(state.id_of, numbers.tolist()), TEXT)
        gone = pa.array(map(state.id_of, numbers[rows == GONE].tolist()), TEXT)
        return pa.concat_arrays([state.pool.arrow_ids.take(rows[rows != GONE]), gone])


class QuestionColumns:
    """What one question has to say of the exported items."""

    def __init__(self, job: Export, rows: Ints, numbers: Ints) -> None:
        self.job, self._rows, self._numbers = job, rows, numbers
        self._has_status = job.plan.wants_every_item or job.is_part  # a row may then have no label

    def columns(self, which: slice | Ints) -> Columns:
        job, classes, rows = self.job, self.job.state.classes, self._rows[which]
        types = {"class": TEXT, "probability": NUMBER} | {f"p_{name}": NUMBER for name in classes.names}
        types |= {"fractional_score": NUMBER} if len(classes) == 2 and not classes.takes_several else {}
        types |= _PROVENANCE | {"note": TEXT}
        types |= {"status": TEXT, "duplicate_of": TEXT} if self._has_status else {}
        applies = applicability(job.state, rows, self._numbers[which])
        keys = np.where(applies == APPLIES, self._numbers[which] << 32 | self._originals[which], -applies)
        # Most of a pool is untouched, so each different record is made once.
        keys, places = np.unique(keys, return_inverse=True)
        records = [
            self._record(*divmod(key, 1 << 32)) if key >= 0 else {"status": STATUSES[-key]}
            for key in keys.tolist()
        ]
        said = columns_of(records, types | {"ruled_by": TEXT, STANDING: BOOLEAN, "tied_with": TEXT})
        columns = {name: said[name].take(places) for name in types}
        standing = job.state.works.all_standing(rows)
        if job.state.works.records and job.plan.wants_every_item:
            work = job.state.pool.arrow_ids.take(pa.array(standing, mask=rows == GONE))
            columns["status"] = pc.if_else(rows != standing, "duplicate", columns["status"])
            columns["duplicate_of"] = pc.if_else(rows != standing, work, columns["duplicate_of"])
            columns |= {} if job.prefix else {"work": work}
        if (weights := self._survey_weights) is not None:
            has_none = np.isnan(weights[rows]) | (rows == GONE) | (applies != APPLIES)
            columns["survey_weight"] = pa.array(weights[rows].round(6), mask=has_none)
        if job.plan.wants_predictions:
            columns |= self._predicted(standing, rows != standing, applies == NOT_APPLICABLE)
        if job.split:
            has_class = columns.get("final_class", columns["class"]).is_valid()
            columns["split"] = job.split.names(rows, np.asarray(has_class))
        if job.plan.with_features and job.model and not job.prefix:  # all questions have the same
            columns |= self._features(job.model, rows)
        if job.has_rulings:
            columns["ruled_by"] = said["ruled_by"].take(places)
        if job.has_standing_probabilities:
            columns[STANDING] = said[STANDING].take(places)
        return columns | ({"tied_with": said["tied_with"].take(places)} if job.tie_count else {})

    def are_of_class(self) -> Bools:
        """The plan's. With every item, it goes by the final class."""
        job, members = self.job, list(self.job.members)
        kept = np.isin(self._numbers, members) | np.isin(self._originals, members)
        if job.plan.whole_pool:
            for part in parts_of(np.flatnonzero(self._rows != GONE), len(job.state.classes)):
                rows, model = self._rows[part], job.filling_model
                final = self._before_the_model.of_rows(rows, model.predict_answers(rows) if model else None)
                kept[part] = job.has_class(final.classes)
        return kept

    @cached_property
    def _originals(self) -> Ints:
        """The number of the labeled item of which each is a duplicate, or 0."""
        state = self.job.state
        if not self._has_status or (pool := state.linked_pool) is None:
            return np.zeros_like(self._numbers)
        numbers = np.array(list(self.job.labeled), np.int64)
        rows, by_twin = rows_of(state, numbers), np.zeros(len(pool), np.int64)
        twins, first = np.unique(pool.twins[rows[rows != GONE]], return_index=True)
        by_twin[twins] = numbers[rows != GONE][first]
        originals = by_twin[pool.twins]
        originals[state.rows_with(Status.LABELED, Status.SKIPPED, Status.UNUSABLE)] = 0
        own, standing = np.zeros_like(originals), state.works.originals
        own[rows[rows != GONE]] = numbers[rows != GONE]
        originals[state.works.copies] = np.where(own[standing] > 0, own[standing], originals[standing])
        return np.where(self._rows == GONE, 0, originals[self._rows])

    def _record(self, number: int, original: int) -> dict[str, object]:
        state, names = self.job.state, self.job.state.classes.names
        item_state = state.log.item_states.get(number) or ItemState()
        labeled = state.log.labeled[original] if original else item_state
        record: dict[str, object] = {
            "note": self._note(item_state),
            "status": "duplicate" if original else str(item_state.status),
            "duplicate_of": state.id_of(original) if original else None,
            "tied_with": "; ".join(tied_classes(state, labeled)[1:]) or None,
        }
        if label := labeled.soft_label:
            stated = [rounded(share) for share in label.distribution.tolist()]
            record |= _label(
                names, state.classes.title(label.class_index), rounded(label.probability), stated
            )
            record["fractional_score"] = stated[-1]
        if origin := item_state.origin:
            answers = item_state.deciding
            seconds = [answer.seconds for answer in answers if answer.seconds is not None]
            record |= {
                "sampling_probability": origin.sampling_probability if origin.reason in BY_COIN else None,
                "reason": str(origin.reason or Reason.MANUAL),
                "strategy": origin.strategy,
                "annotator": "; ".join(map(self.job.name_of, annotators_of(answers).split("; "))),
                "answers": len(item_state.answers),
                "ruled_by": self.job.name_of(item_state.ruling.annotator) if item_state.ruling else None,
                "time": max(answer.time for answer in answers),
                "seconds": round(sum(seconds), 2) if seconds else None,
                "prediction_visible": prediction_visible(answers),
                STANDING: any(answer.is_standing for answer in answers),
            }
        return record

    def _note(self, item_state: ItemState) -> str | None:
        """Several people's notes come with their names."""
        if not (item_state.notes and self.job.plan.with_notes):
            return None
        return ItemState(notes={self.job.name_of(who): text for who, text in item_state.notes.items()}).note

    def _predicted(self, rows: Ints, are_copies: Bools, not_applicable: Bools) -> Columns:
        classes, model = self.job.state.classes, self.job.filling_model
        known, predicted = np.zeros(len(rows), bool), None
        shares, confidence = np.zeros((len(rows), len(classes))), np.zeros(len(rows))
        if model is not None and len(rows):
            known, distributions, chances = predicted = model.predict_answers(rows)
            shares[known], confidence[known] = distributions, classes.outcomes.confidence(chances)
        columns = prefixed("predicted_", _model_columns(classes, shares, confidence, ~known | not_applicable))
        if self.job.plan.wants_every_item:
            final = self._before_the_model.of_rows(rows, predicted)
            final.sources[are_copies & (final.sources != Basis.SUGGESTED)] = SOURCES.index("duplicate")
            columns |= self._final(final, rows == GONE)
        return columns

    def _features(self, model: PoolModel, rows: Ints) -> Columns:
        known, matrix = model.features_at(rows)
        if self.job.plan.format not in ("csv", "xlsx"):
            return {"features": lists_of(matrix.astype(np.float32), ~known)}
        columns = enumerate(matrix.T.astype(np.float64).round(6), 1)
        return {f"feature_{number}": pa.array(column, mask=~known) for number, column in columns}

    def _final(self, final: FinalRows, gone: Bools) -> Columns:
        none, names = (final.classes < 0) | gone, self.job.state.classes.names

        def numbers(values: Floats) -> pa.Array:
            # The model's have nine decimals, as in its own columns.
            values = np.where(final.sources == Basis.SUGGESTED, values.round(9), values.round(12))
            return pa.array(values, NUMBER, mask=none | np.isnan(values))

        columns = {
            f"p_{name}": numbers(each) for name, each in zip(names, final.distributions.T, strict=True)
        }
        columns |= {
            "confidence": numbers(final.confidence),
            "class": titles_of(self.job.state.classes, final.classes, none),
            "probability": numbers(final.probabilities),
            "source": pa.array(SOURCES, TEXT).take(pa.array(final.sources, mask=none)),
        }
        return prefixed("final_", columns)

    @cached_property
    def _survey_weights(self) -> Floats | None:
        """Only where they say something: once every item has evidence, all are 1."""
        state = self.job.state
        if state.linked_pool is None or (len(state.log.queries) < FEWEST_DRAWS and not state.rounds):
            return None
        census = Census.of(state.of_batch(None))
        if (weights := census.survey_weights() if census.unknown_count else None) is not None:
            weights[state.works.copies] = np.nan
        return weights

    @cached_property
    def _before_the_model(self) -> FinalClasses:
        """The model's classes are filled in from its columns, so that it predicts each row once."""
        final = final_classes(self.job.state, None)
        if self.job.split:  # what was frozen came from a model that had seen test answers
            final.thaw()
        return final


def are_present(job: Export, rows: Ints) -> Bools:
    """Whether each is still in the data and, where items are images, has one that can be read and shared."""
    pool, present = job.state.pool, rows != GONE
    if pool.has_images:
        found = map(pool.locate, rows[present].tolist())
        present[rows != GONE] = [i not in d.image_problems and d.image_path(i) is not None for d, i in found]
    return present & ~are_withheld(job, rows)


def are_withheld(job: Export, rows: Ints) -> Bools:
    """Whether each has an image with a patient's details in its pixels, and those were not asked for."""
    pool = job.state.pool
    if job.plan.with_image_metadata or not pool.has_images:
        return np.zeros(len(rows), bool)
    images = (None if row == GONE else pool.image(row) for row in rows.tolist())
    return np.array([image is not None and has_burned_in_text(image) for image in images], bool)


def prediction_sheet(found: Sequence[QuestionPrediction]) -> Sheet:
    lists = {each.prefix: LISTS[each.kind].named(each.prediction.classes) for each in found}
    items, meanings = found[0].prediction.items, dict[str, str]()
    for each in found:
        meanings |= prefixed(each.prefix, legend.of_predictions(lists[each.prefix]))

    def part(which: slice) -> Columns:
        columns: Columns = {"id": pa.array(items[which], TEXT)}
        for each in found:
            numbers = each.prediction.probabilities[which], each.prediction.confidence[which]
            left_out = None if each.applies is None else ~each.applies[which]
            own = _model_columns(lists[each.prefix], *numbers, left_out)
            if left_out is not None:
                own["status"] = pc.if_else(pa.array(left_out), STATUSES[NOT_APPLICABLE], "predicted")
            columns |= prefixed(each.prefix, own)
        return columns

    return Sheet(len(items), part, lists, meanings)


def _model_columns(
    classes: ClassList, probabilities: Floats, confidence: Floats, unknown: Bools | None
) -> Columns:
    # Nine decimals keep each row's sum at 1 for any check, at half the length.
    shares, outcomes = np.array(probabilities.T, np.float64, order="C").round(9), classes.outcomes
    best = outcomes.likeliest(shares.T)
    probability, *each = (
        pa.array(a, mask=unknown) for a in (outcomes.sureness(shares.T, best).round(9), *shares)
    )
    columns = _label(classes.names, titles_of(classes, best, unknown), probability, each)
    return columns | {"confidence": pa.array(confidence.round(9), NUMBER, mask=unknown)}


def _label(names: Sequence[str], given: object, probability: object, shares: Sequence[object]) -> dict:
    each = {f"p_{name}": share for name, share in zip(names, shares, strict=True)}
    return {"class": given, "probability": probability} | each
