"""Training linear SVMs: a two-way one for each tag, and a three-way one for each aspect."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from kibun.tagging.examples import Examples
from kibun.tagging.features import BUCKETS, Features, Weighting
from kibun.tagging.labels import subjects
from kibun.tagging.linear import LinearModel, Reading
from kibun.tagging.options import FeatureKind

_MOST_FEATURES = 200_000
_SHORTEST_PART, _SHORTEST_WINDOW = 8, 30


class SvmTrainer:
    """Counts the features once, for any number of fits."""

    def __init__(self, examples: Examples, features: FeatureKind, dictionary: dict[str, str]) -> None:
        self._examples = examples
        short, long = np.quantile(list(map(len, examples.texts)), [0.1, 0.99]).astype(int).tolist()
        self._reading = Reading(features, dictionary, max(short, _SHORTEST_PART), max(long, _SHORTEST_WINDOW))
        self._counts = sparse.vstack(list(Features(features, dictionary).count(examples.texts)), format="csr")

    def fit(self, rows: np.ndarray) -> LinearModel:
        """Train on the rows where `rows` is true."""
        counts, truth = self._counts[np.flatnonzero(rows)], self._examples.truth[rows]
        weighting = _fit_weighting(counts)
        vectors = weighting.apply(counts)
        weights = np.zeros((vectors.shape[1], truth.shape[1]), np.float32)
        biases = np.full(truth.shape[1], -1, np.float32)
        for columns in subjects(self._examples.labels):
            # Class 0 is "unrelated": every row that is about something else, or nothing.
            classes = (truth[:, columns] * np.arange(1, len(columns) + 1)).max(1)
            for number, (weight, bias) in _separate(vectors, classes).items():
                weights[:, columns[number - 1]], biases[columns[number - 1]] = weight, bias
        return LinearModel(self._reading, weighting, weights, biases)


def _fit_weighting(counts: sparse.csr_array) -> Weighting:
    texts_with = np.bincount(counts.indices, minlength=BUCKETS)
    seen = np.flatnonzero(texts_with)
    buckets = np.sort(seen[np.argsort(-texts_with[seen], kind="stable")[:_MOST_FEATURES]])
    idf = 1 + np.log((1 + counts.shape[0]) / (1 + texts_with[buckets]))
    return Weighting(buckets.astype(np.int32), idf.astype(np.float32))


def _separate(vectors: sparse.csr_array, classes: np.ndarray) -> dict[int, tuple[np.ndarray | float, float]]:
    """Return the weights and bias of each class but 0. A score above zero beats "unrelated"."""
    found = np.unique(classes).tolist()
    if len(found) == 1 or not vectors.nnz:
        return {number: (0.0, 1.0 if len(found) == 1 else -1.0) for number in found if number}
    with warnings.catch_warnings():
        # Rows that contradict each other slow the last digits, which no threshold depends on.
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm = LinearSVC(class_weight="balanced", tol=1e-2, dual=True, random_state=0).fit(vectors, classes)
    planes = np.column_stack([svm.coef_, svm.intercept_])
    if len(found) == 2:
        planes = np.vstack([-planes, planes])
    elif found[0] == 0:
        planes = (planes - planes[0]) / 2
    return {number: (plane[:-1], plane[-1]) for number, plane in zip(found, planes, strict=True) if number}
