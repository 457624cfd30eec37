"""Dividing tagged rows into folds."""

import numpy as np

from kibun.errors import KibunError
from kibun.tagging.examples import Examples


def assign_folds(examples: Examples, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold, stratified by its rarest label. Copies of a text share a fold, so that none leaks."""
    numbers: dict[str, int] = {}
    text_of_row = np.array([numbers.setdefault(text, len(numbers)) for text in examples.texts], int)
    if len(numbers) < folds:
        raise KibunError(f"{len(numbers)} different texts are too few to divide into {folds} parts. Tag more rows.")
    truth = examples.truth[np.unique(text_of_row, return_index=True)[1]]
    by_rarity = truth[:, np.argsort(truth.sum(0), kind="stable")]
    strata = np.where(truth.any(1), by_rarity.argmax(1), truth.shape[1])
    order = np.lexsort((np.random.default_rng(seed).random(len(truth)), strata))
    return (np.argsort(order) % folds)[text_of_row]
