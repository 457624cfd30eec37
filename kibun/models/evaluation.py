"""A model's figures on labelled posts."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.labeling.labelled import Labelled
from kibun.models import metrics
from kibun.models.scorer import Scorer

MEAN = "mean"
RANKS = (1, 2, 3)


class Figure(NamedTuple):
    measure: str
    emotion: str
    """Or `mean`, over the emotions for which the measure is defined; or `all` for a ranking measure."""
    value: float
    low: float
    high: float
    """The ends of a 95% bootstrap interval."""


def score_labelled(scorer: Scorer, labelled: Labelled) -> tuple[Labelled, np.ndarray]:
    """Return the posts that the model can score, and their eight scores."""
    scores = scorer.predict(labelled.texts)[:, : len(EMOTIONS)]
    scored = ~np.isnan(scores[:, 0])
    if not scored.any():
        raise KibunError(
            f"{scorer.info.name} can score none of these texts. It reads {', '.join(scorer.card.languages)}."
        )
    return labelled.take(scored), scores[scored]


def evaluate(labelled: Labelled, scores: np.ndarray, thresholds: np.ndarray) -> list[Figure]:
    def values(rows: np.ndarray) -> np.ndarray:
        return np.array(list(_measure(labelled, scores, thresholds, rows).values()))

    figures = _measure(labelled, scores, thresholds, np.arange(len(labelled)))
    low, high = metrics.bootstrap(values, len(labelled))
    return [
        Figure(*names, *(round(float(number), 4) for number in numbers))
        for names, *numbers in zip(figures, figures.values(), low, high, strict=True)
        if not np.isnan(numbers[0])
    ]


def agreement(readers: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
    """Return r with the mean of all readers but one, averaged over who is left out: that reader's, or the scores'."""
    everyone = range(len(readers))
    return np.mean(
        [
            metrics.pearson(readers[list(others)].mean(0), readers[left_out] if scores is None else scores)
            for left_out, others in zip(reversed(everyone), combinations(everyone, len(readers) - 1), strict=True)
        ],
        axis=0,
    )


def _measure(
    labelled: Labelled, scores: np.ndarray, thresholds: np.ndarray, rows: np.ndarray
) -> dict[tuple[str, str], float]:
    labels, scores = labelled.values[rows], scores[rows]
    precision, recall, f1 = metrics.precision_recall_f1(labels, scores >= thresholds)
    by_emotion = {
        "r": metrics.pearson(labels, scores),
        "mae": metrics.mean_absolute_error(labels, scores),
        "qwk": metrics.quadratic_kappa(labels, scores),
        "precision": precision,
        "recall": recall,
        "f1": f1,
    }
    if labelled.readers is not None:
        by_emotion["model_vs_other_readers"] = agreement(labelled.readers[:, rows], scores)
        by_emotion["reader_vs_other_readers"] = agreement(labelled.readers[:, rows])
    figures = {
        (measure, emotion): value
        for measure, values in by_emotion.items()
        for emotion, value in zip((*EMOTIONS, MEAN), (*values, metrics.macro(values)), strict=True)
    }
    for k in RANKS:
        for letter, value in zip("PRF", metrics.ranking_at(labels, scores, k), strict=True):
            figures[f"{letter}@{k}", "all"] = value
    return figures
