"""Accuracy without an answer key: which first answers count as checks, and what they say about a model."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from workbench.core.arrays import Bools, Floats, Ints, places_in
from workbench.core.results import Accuracy, Recall
from workbench.inference.accuracy import (
    Recalibration,
    ShareInterval,
    accuracy_bounds,
    allowing_for_tidying,
    check_weights,
    population_shares,
    recall_bounds,
    share_of,
)
from workbench.learning.answers import FirstAnswers, Reply
from workbench.learning.blend import Blend
from workbench.learning.training_set import TrainingSet

MIN_CHECKS = 5
_FEW_LEFT = 8  # unlabeled items
_NEARLY_ALL = 0.9
_SAMPLE = 512
_SPELL = 10  # answers in a row


class CheckedModel:
    """A model's predictions beside the first answers. A prediction of tags is right if all of them are."""

    def __init__(self, blend: Blend, training_set: TrainingSet) -> None:
        model = blend.model
        self._blend, self._model, self._training_set = blend, model, training_set
        self._places = places_in(training_set.rows, model.pool.size)
        self._outcomes = model.pool.outcomes
        answers, self._size, labeled = training_set.first_answers, model.pool.size, len(training_set)
        if (scope := training_set.scope) is not None:
            answers = answers[scope[answers.rows]]
            self._size, labeled = int(scope.sum()), int(scope[training_set.rows].sum())
        # A goal's draws are checks too, but not those of labeled items: confirmed ones are the easiest.
        # With few items unlabeled, though, they are all that there is to go by.
        audits_labels = answers.had_label.any() and labeled > _NEARLY_ALL * self._size
        drawn = (answers.chances > 0) & (audits_labels | ~answers.had_label)
        self._answers = replace(answers, checks=answers.checks | drawn)
        self._checks = self._answers[self._answers.checks & answers.are_blind]
        self._unlabeled_count = 0 if audits_labels else self._size - labeled
        self._labels = np.full(model.pool.size, -1)
        self._labels[training_set.rows] = training_set.classes

    def confusion(self) -> Ints:
        """(k, k) The blind checks by their first answer (rows) and the predicted class."""
        count, checks = self._model.pool.class_count, self._checks
        if not len(checks.rows):
            return np.zeros((count, count), np.int64)
        answers = checks.classes, self._outcomes.predicted(self._unseen_scores(checks.rows))
        given, predicted = (
            sparse.csr_array(self._outcomes.members(each, count), dtype=np.int64) for each in answers
        )
        return (given.T @ predicted).toarray()

    def accuracy(self) -> Accuracy | None:
        checks = self._checks
        if len(checks.rows) < MIN_CHECKS:
            return None
        answers = self._answers[~_in_visible_spell(self._answers)]
        blind, weights = answers.are_blind, check_weights(answers.checks, answers.chances)
        populations = np.where(answers.had_label, self._size, self._size - answers.labels_before).clip(1)
        shares = population_shares(weights, self._labels[answers.rows] < 0, populations)
        unanswered = float(shares[~blind].sum())
        scores, retuned = self._scores_of(answers[blind])
        right, predicted = np.zeros(len(blind), bool), np.full(len(blind), -1)
        predicted[blind] = self._outcomes.predicted(scores)
        right[blind] = predicted[blind] == answers.classes[blind]

        of_unlabeled = self._unlabeled_count >= _FEW_LEFT
        if of_unlabeled:
            answered = self._on_unlabeled(answers, scores, retuned, right[blind], weights[blind], shares)
        else:
            answered = share_of(right[blind & answers.checks], weights[blind & answers.checks])
        labels = self._labels[answers.rows]
        tidied = np.where(labels < 0, ~right, labels != answers.classes)[blind]
        answered = allowing_for_tidying(answered, float(tidied.mean()))
        replies = np.bincount(self._answers.replies[self._answers.checks], minlength=len(Reply)).tolist()
        today = self._labels[checks.rows]
        return Accuracy(
            *accuracy_bounds(answered, unanswered, ~blind[answers.checks], weights[answers.checks]),
            checks=len(checks.rows),
            skipped=replies[Reply.SKIPPED],
            unusable=replies[Reply.UNUSABLE],
            guess_visible=replies[Reply.GUESS_VISIBLE],
            broad=replies[Reply.BROAD],
            cleared=int(np.sum(today < 0)),
            corrected=int(np.sum((today >= 0) & (today != checks.classes))),
            imputed_share=unanswered,
            recalls=self._recalls(
                answers[answers.checks], predicted[answers.checks], weights[answers.checks]
            ),
            drawn_by_goal=int(np.count_nonzero(checks.chances)),
            of_unlabeled=of_unlabeled,
        )

    def _unseen_scores(self, rows: Ints) -> Floats:
        """Without each row's own label."""
        labeled, scores = self._places[rows] >= 0, np.empty((len(rows), self._model.pool.class_count))
        scores[labeled] = self._blend.held_out_scores(self._places[rows[labeled]])
        scores[~labeled] = self._blend.scores(rows[~labeled])
        return scores

    def _scores_of(self, answers: FirstAnswers) -> tuple[Floats, Bools]:
        """And which come from another tuning. A model is tuned on a goal's draws, which may be all it has."""
        scores, places = self._unseen_scores(answers.rows), self._places[answers.rows]
        drawn = (answers.chances > 0) & (places >= 0)
        if (untuned := self._blend.untuned_scores(places[drawn])) is None:
            return scores, np.zeros_like(drawn)
        scores[drawn] = untuned
        return scores, drawn

    def _on_unlabeled(
        self,
        answers: FirstAnswers,
        scores: Floats,
        retuned: Bools,
        right: Bools,
        weights: Floats,
        shares: Floats,
    ) -> ShareInterval:
        """On those that would get a blind answer. The arrays but `shares` are of the blind answers.

        The checks were drawn before the hardest items were picked out and labeled, so their plain share is
        too low for what is left. They serve to correct the model's confidence in what is left.
        """
        model, blind, count = self._model, answers[answers.are_blind], self._unlabeled_count

        def confidence(scores: Floats) -> Floats:
            """Not calibrated on today's labels, since tidying those inflates it."""
            return self._outcomes.confidence(self._outcomes.chances(model.usual_sharpness * scores))

        optimism = model.optimism / max(len(self._training_set), model.optimism, 1)
        tuned = ~blind.checks | (blind.chances > 0)
        fit = Recalibration(right, confidence(scores), weights, tuned, optimism, retuned)
        rows = model.pool.first_of(self._training_set.scope, _SAMPLE + len(self._training_set))
        found = fit.accuracy(confidence(self._unseen_scores(rows[self._labels[rows] < 0][:_SAMPLE])), count)
        # An item whose label was cleared is known to be right or wrong.
        errors = right - fit.chances(confidence(scores))
        total = found.estimate + float(errors[self._labels[blind.rows] < 0].sum()) / count
        if (missing := ~answers.are_blind & (shares > 0)).any():
            unanswered = float(shares[missing].sum())
            rows, parts = _thinned(answers.rows[missing], shares[missing] / unanswered)
            expected = float(parts @ fit.chances(confidence(self._unseen_scores(rows))))
            total = (total - unanswered * expected) / (1 - unanswered)
        # The picks can pull the fit away from the checks. What is left over there may be chance or bias.
        unexplained = float(np.average(errors, weights=weights))
        return found.moved(min(total + unexplained / 2, 1) - found.estimate, abs(unexplained))

    def _recalls(self, checks: FirstAnswers, predicted: Ints, weights: Floats) -> tuple[Recall, ...]:
        recalls = []
        given, found = (
            self._outcomes.members(each, self._model.pool.class_count).T
            for each in (checks.classes, predicted)
        )
        for index, members in enumerate(given):
            count = int(members.sum())
            right = (
                found[index] & members
                if self._outcomes.are_tags
                else checks.are_blind & (predicted == checks.classes)
            )
            figures = recall_bounds(right, members, ~checks.are_blind, weights) if count >= MIN_CHECKS else ()
            recalls.append(Recall(self._training_set.class_name(index), count, *figures))
        return tuple(recalls)


def _in_visible_spell(answers: FirstAnswers) -> Bools:
    """Where the guess was left showing. That is no choice about an item, so it says nothing of hardness."""
    visible, places = answers.replies == Reply.GUESS_VISIBLE, np.arange(len(answers.rows))
    last_blind = np.maximum.accumulate(np.where(answers.are_blind, places, -1))
    shown = np.cumsum(visible)
    return visible & (shown - np.where(last_blind < 0, 0, shown[last_blind]) > _SPELL)


def _thinned(rows: Ints, shares: Floats) -> tuple[Ints, Floats]:
    """A systematic sample in proportion to the shares, if there are too many rows to score."""
    if len(rows) <= _SAMPLE:
        return rows, shares
    marks = (np.arange(_SAMPLE) + 0.5) / _SAMPLE
    return rows[np.searchsorted(np.cumsum(shares), marks)], np.full(_SAMPLE, 1 / _SAMPLE)
