"""Training each method, comparing them on held-out rows, and keeping the winner."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kibun.errors import KibunError
from kibun.tagging.dictionary import read_dictionary
from kibun.tagging.examples import Examples
from kibun.tagging.measures import averages
from kibun.tagging.models import Blend, Kind, TrainedModel, blend_scores
from kibun.tagging.options import FeatureKind, TaggerOptions
from kibun.tagging.splits import assign_folds
from kibun.tagging.svm import SvmTrainer
from kibun.tagging.tagger import TaggerCard, TrainedTagger, Trial, prepare
from kibun.tagging.thresholds import choose, fit_thresholds, one_polarity

logger = logging.getLogger(__name__)

FOLDS = 5
_LEAST_MARGIN = 0.01
_UNTUNED_THRESHOLD = {"svm": 0.0, "bert": 0.5, "blend": 0.0}
_FOR_BERT = ("encoder", "layers", "long_texts", "max_tokens", "epochs", "learning_rate")


class Candidate(NamedTuple):
    kind: Kind
    method: str
    held_out: np.ndarray
    """True for the rows that were scored by a model that had not seen them."""
    scores: np.ndarray
    """For every row, but meaningful only for those."""
    model: Callable[[], TrainedModel]


def fit_tagger(examples: Examples, options: TaggerOptions) -> TrainedTagger:
    _check(options)
    contest = Contest(examples, options)
    if options.method == "bert":
        return contest.winner([contest.bert()])
    candidates = contest.svms()
    if options.method == "auto":
        try:
            bert = contest.bert()
            candidates += bert, blend(candidates[0], bert)
        except KibunError as error:
            if options.encoder:
                raise
            logger.warning("Comparing the SVMs alone. %s", error)
    return contest.winner(candidates)


def blend(svm: Candidate, bert: Candidate) -> Candidate:
    scores = blend_scores(svm.scores, bert.scores)
    return Candidate("blend", "SVM and BERT", bert.held_out, scores, lambda: Blend(svm.model(), bert.model()))


def _check(options: TaggerOptions) -> None:
    if options.features == "dictionary" and not options.dictionary:
        raise KibunError("--features dictionary needs the words. Give --dictionary FILE.")
    if options.method == "bert" and (options.features or options.dictionary):
        raise KibunError("--features and --dictionary are for SVMs. Drop them, or give --method svm.")
    for name in _FOR_BERT if options.method == "svm" else ():
        if getattr(options, name) != getattr(TaggerOptions, name):
            raise KibunError(f"--{name.replace('_', '-')} is for BERT. Drop it, or give --method bert.")


def _margin(rows: int) -> float:
    """What a method must gain to displace one that is quicker in the stream: about a standard error of F."""
    return max(0.5 / rows**0.5, _LEAST_MARGIN)


class Contest:
    def __init__(self, examples: Examples, options: TaggerOptions) -> None:
        self._examples = replace(examples, texts=prepare(examples.texts, options.clean))
        self._options = options
        self._folds = assign_folds(self._examples, FOLDS, options.seed)

    def svms(self) -> list[Candidate]:
        """An SVM is cheap, so every row is held out in turn, and the one that is kept then learns from all."""
        options = self._options
        dictionary = read_dictionary(options.dictionary) if options.dictionary else {}
        kinds: list[FeatureKind] = ["characters", "dictionary", "words"] if dictionary else ["characters", "words"]
        return [self._svm(kind, dictionary) for kind in ([options.features] if options.features else kinds)]

    def _svm(self, features: FeatureKind, dictionary: dict[str, str]) -> Candidate:
        trainer = SvmTrainer(self._examples, features, dictionary)
        scores = np.empty(self._examples.truth.shape)
        for fold in range(FOLDS):
            held_out = self._folds == fold
            scores[held_out] = trainer.fit(~held_out).scores(self._examples.take(held_out).texts)
        every_row = np.ones(len(scores), bool)
        return Candidate("svm", f"SVM, {features}", every_row, scores, lambda: trainer.fit(every_row))

    def bert(self) -> Candidate:
        """It is trained once, without the first fold. That network is kept, since the thresholds fit no other."""
        from kibun.tagging.bert import BertModel

        held_out = self._folds == 0
        model = BertModel(self._options, len(self._examples.labels))
        model.fit(self._examples.take(~held_out))
        scores = np.zeros(self._examples.truth.shape)
        scores[held_out] = model.scores(self._examples.take(held_out).texts)
        return Candidate("bert", f"BERT, {self._options.long_texts}", held_out, scores, lambda: model)

    def winner(self, candidates: list[Candidate]) -> TrainedTagger:
        """Each candidate, from the quickest, meets the best so far on the rows that both held out."""
        best, *others = candidates
        trials = [self._trial(best, best.held_out)]
        for other in others:
            shared = best.held_out & other.held_out
            holder, challenger = self._trial(best, shared), self._trial(other, shared)
            trials += [trial for trial in (holder, challenger) if trial not in trials]
            measure = "micro_f1" if self._options.thresholds == "micro" else "macro_f1"
            if getattr(challenger, measure) > getattr(holder, measure) + _margin(holder.rows):
                best = other
        card = TaggerCard(
            kind=best.kind,
            method=best.method,
            labels=self._examples.labels,
            thresholds=tuple(self._thresholds(best, best.held_out).tolist()),
            max_tags=self._options.max_tags,
            clean=self._options.clean,
            rows=len(self._examples),
            trials=tuple(trials),
        )
        return TrainedTagger(card, best.model())

    def _thresholds(self, candidate: Candidate, rows: np.ndarray) -> np.ndarray:
        scores = one_polarity(self._examples.labels, candidate.scores[rows])
        default = _UNTUNED_THRESHOLD[candidate.kind]
        return fit_thresholds(self._examples.truth[rows], scores, self._options.thresholds, default)

    def _trial(self, candidate: Candidate, rows: np.ndarray) -> Trial:
        """Each part of the rows is tagged with thresholds fitted on the other held-out rows, never on its own."""
        scores = one_polarity(self._examples.labels, candidate.scores)
        chosen = np.zeros(scores.shape, bool)
        parts = np.random.default_rng(self._options.seed).permutation(len(rows)) % FOLDS
        for part in range(FOLDS):
            own = parts == part
            thresholds = self._thresholds(candidate, candidate.held_out & ~own)
            chosen[own] = choose(scores[own], thresholds, self._options.max_tags)
        figures = averages(self._examples.truth[rows], chosen[rows])
        macro_f1, micro_f1 = np.nan_to_num([figures["macro"].f1, figures["micro"].f1]).round(3).tolist()
        return Trial(candidate.method, int(rows.sum()), macro_f1, micro_f1)
