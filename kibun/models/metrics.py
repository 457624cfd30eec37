"""Measures of agreement between scores and labels. Arrays have a row a post and a column a label, from 0 to 1.

A NaN label is left out of its column. A measure that is undefined, such as r for a constant column, is NaN.
"""

from collections.abc import Callable, Iterator

import numpy as np

from kibun.labeling.labelled import TOP_INTENSITY

PRESENT = 0.5 / TOP_INTENSITY
"""A label counts as present when it rounds to an intensity of 1 or more."""
RESAMPLES = 1000
_THRESHOLDS = np.arange(0.05, 0.6, 0.005)
_SOFTNESS = 0.03


def pearson(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    known = ~np.isnan(labels)
    x, y = ((np.nan_to_num(values) - _mean(values, known)) * known for values in (labels, scores))
    spread = np.sqrt((x * x).sum(0) * (y * y).sum(0))
    return _ratio((x * y).sum(0), np.where(spread > 1e-9, spread, 0))


def mean_absolute_error(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return _mean(np.abs(labels - scores), ~np.isnan(labels))


def quadratic_kappa(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Cohen's kappa with quadratic weights, after rounding both sides to whole intensities."""
    known = ~np.isnan(labels)
    x, y = np.rint(labels * TOP_INTENSITY), np.rint(scores * TOP_INTENSITY)
    by_chance = _mean(x * x, known) + _mean(y * y, known) - 2 * _mean(x, known) * _mean(y, known)
    return 1 - _ratio(_mean((x - y) ** 2, known), by_chance)


def precision_recall_f1(labels: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`chosen` is true, or a degree from 0 to 1, where the model gives the label."""
    present, chosen = labels >= PRESENT, chosen * ~np.isnan(labels)
    hits, given, wanted = (present * chosen).sum(0), chosen.sum(0), present.sum(0)
    return _ratio(hits, given), _ratio(hits, wanted), _ratio(2 * hits, given + wanted)


def ranking_at(labels: np.ndarray, scores: np.ndarray, k: int) -> tuple[float, float, float]:
    """Return P@k and R@k, each a mean over the posts that have a label, and F@k, their harmonic mean."""
    present = labels >= PRESENT
    ranked = np.argsort(np.where(np.isnan(labels), np.inf, -scores), axis=1, kind="stable")
    rows = present.any(1)
    if not rows.any():
        return np.nan, np.nan, np.nan
    hits = np.take_along_axis(present, ranked[:, :k], 1).sum(1)[rows]
    precision, recall = hits.mean() / k, (hits / present.sum(1)[rows]).mean()
    return precision, recall, 2 * precision * recall / (precision + recall) if hits.any() else 0.0


def tune_thresholds(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the threshold of best F1 for each column, or an intensity of 1 where it has no positive.

    The cut is softened, so that for a rare emotion one lucky post does not decide it.
    """
    softly_chosen = (0.5 + 0.5 * np.tanh((scores - threshold) / _SOFTNESS) for threshold in _THRESHOLDS)
    f1 = np.nan_to_num([precision_recall_f1(labels, chosen)[2] for chosen in softly_chosen])
    return np.where(f1.any(0), _THRESHOLDS[f1.argmax(0)], 1 / TOP_INTENSITY).round(3)


def macro(values: np.ndarray) -> float:
    """The mean of the columns for which a measure is defined."""
    return float(_mean(values, ~np.isnan(values)))


def bootstrap(measure: Callable[[np.ndarray], np.ndarray], rows: int, level: float = 0.95) -> np.ndarray:
    """Return the low ends and the high ends of seeded percentile intervals. `measure` is given resampled positions."""
    resampled = np.array([measure(positions) for positions in _resamples(rows)])
    defined = ~np.isnan(resampled).all(0)
    ends = np.nanquantile(np.where(defined, resampled, 0), [(1 - level) / 2, (1 + level) / 2], axis=0)
    return np.where(defined, ends, np.nan)


def _resamples(rows: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    # Large files have narrow intervals, which fewer resamples place well enough.
    for _ in range(RESAMPLES if rows <= 5000 else RESAMPLES // 5):
        yield random.integers(rows, size=rows)


def _mean(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return _ratio(np.where(known, values, 0).sum(0, dtype=float), known.sum(0))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), np.nan)
