"""From scores to tags: exact searches for each label's threshold, and applying them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kibun.tagging.labels import subjects
from kibun.tagging.options import Objective


class _Cuts(NamedTuple):
    """Every distinct way to cut one label's scores, from giving it to no text to giving it to all."""

    thresholds: np.ndarray
    hits: np.ndarray
    given: np.ndarray


def one_polarity(labels: Sequence[str], scores: np.ndarray) -> np.ndarray:
    """Rule out the weaker polarity of each aspect, with a score of minus infinity."""
    scores = scores.astype(np.float64)
    for columns in subjects(labels):
        if len(columns) == 2:
            weaker = np.take(columns, scores[:, columns].argmin(1))
            scores[np.arange(len(scores)), weaker] = -np.inf
    return scores


def choose(scores: np.ndarray, thresholds: np.ndarray, max_tags: int | None = None) -> np.ndarray:
    """Give the labels that reach their thresholds; under a cap, those that pass them furthest."""
    margins = scores - thresholds
    chosen = margins >= 0
    if max_tags:
        np.put_along_axis(chosen, np.argsort(-margins, axis=1, kind="stable")[:, max_tags:], False, axis=1)
    return chosen


def fit_thresholds(truth: np.ndarray, scores: np.ndarray, objective: Objective, default: float) -> np.ndarray:
    """Return the thresholds of the highest micro-F or macro-F. A label that no row has keeps the default."""
    thresholds = np.full(truth.shape[1], default)
    if objective == "none":
        return thresholds
    columns = np.flatnonzero(truth.any(0))
    cuts = [_cuts(truth[:, column], scores[:, column], default) for column in columns]
    if objective == "micro":
        picks = _search_micro(cuts, int(truth.sum()))
    else:
        wanted = truth.sum(0)[columns]
        picks = [int((each.hits / (each.given + rows)).argmax()) for each, rows in zip(cuts, wanted, strict=True)]
    thresholds[columns] = [each.thresholds[pick] for each, pick in zip(cuts, picks, strict=True)]
    return thresholds


def _cuts(truth: np.ndarray, scores: np.ndarray, default: float) -> _Cuts:
    possible = np.isfinite(scores)
    negated, rank = np.unique(-scores[possible], return_inverse=True)
    values = -negated
    above_all = np.nextafter(values.max(initial=default), np.inf)
    # Halfway to the next score, unless that rounds down onto it.
    between = np.maximum((values[:-1] + values[1:]) / 2, np.nextafter(values[1:], np.inf))
    return _Cuts(
        np.concatenate([[above_all], between, values[-1:]]),
        np.cumsum([0, *np.bincount(rank, truth[possible])]),
        np.cumsum([0, *np.bincount(rank)]),
    )


def _search_micro(cuts: list[_Cuts], wanted: int) -> list[int]:
    """Pillai, Fumera and Roli (2013): start from the lowest thresholds, and raise one at a time while micro-F gains.

    They prove that where no single threshold can gain, no set of them can.
    """
    picks = [len(each.hits) - 1 for each in cuts]
    hits, given = sum(each.hits[-1] for each in cuts), sum(each.given[-1] for each in cuts)
    gained = True
    while gained:
        gained = False
        for label, each in enumerate(cuts):
            all_hits = hits - each.hits[picks[label]] + each.hits
            all_given = given - each.given[picks[label]] + each.given
            half_f = all_hits / (all_given + wanted)
            best = int(half_f.argmax())
            if half_f[best] > half_f[picks[label]]:
                picks[label], hits, given, gained = best, all_hits[best], all_given[best], True
    return picks
