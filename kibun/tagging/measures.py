"""Precision, recall and F of chosen labels against true ones. Both are booleans, a row a text and a column a label."""

from typing import NamedTuple

import numpy as np

from kibun.models.metrics import macro, precision_recall_f1


class Measure(NamedTuple):
    precision: float
    recall: float
    f1: float


def by_label(truth: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return a row of three figures a label: NaN if it is neither true nor chosen, and otherwise 0 where undefined."""
    figures = np.column_stack(precision_recall_f1(truth, chosen))
    return np.where(np.isnan(figures[:, 2:]), np.nan, np.nan_to_num(figures))


def averages(truth: np.ndarray, chosen: np.ndarray) -> dict[str, Measure]:
    """A text or a label that is rightly left alone counts in no average."""
    views = {
        "example-based": (truth.T, chosen.T),
        "micro": (truth.reshape(-1, 1), chosen.reshape(-1, 1)),
        "macro": (truth, chosen),
    }
    return {name: Measure(*map(macro, by_label(*view).T)) for name, view in views.items()}
