"""Serving an SVM: plain arrays, with neither scikit-learn nor pickle."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from kibun.tagging.features import Features, Weighting
from kibun.tagging.options import FeatureKind

_READING_FILE, _ARRAYS_FILE = "svm.json", "svm.npz"


class Reading(msgspec.Struct, frozen=True):
    features: FeatureKind
    dictionary: dict[str, str]
    window: int
    """In characters. A longer text is read a window at a time, so that no part of it is drowned by the rest."""

    def windows(self, text: str) -> list[str]:
        last = len(text) - self.window
        if last <= 0:
            return [text]
        return [text[start : start + self.window] for start in (*range(0, last, self.window * 2 // 3), last)]


class LinearModel:
    def __init__(self, reading: Reading, weighting: Weighting, weights: np.ndarray, biases: np.ndarray) -> None:
        self._reading, self._weighting, self._weights, self._biases = reading, weighting, weights, biases
        self._features = Features(reading.features, reading.dictionary)

    @classmethod
    def load(cls, folder: Path) -> Self:
        reading = msgspec.json.decode((folder / _READING_FILE).read_bytes(), type=Reading)
        with np.load(folder / _ARRAYS_FILE, allow_pickle=False) as arrays:
            return cls(reading, Weighting(arrays["buckets"], arrays["idf"]), arrays["weights"], arrays["biases"])

    def save(self, folder: Path) -> None:
        (folder / _READING_FILE).write_bytes(msgspec.json.encode(self._reading))
        buckets, idf = self._weighting.buckets, self._weighting.idf
        np.savez(folder / _ARRAYS_FILE, buckets=buckets, idf=idf, weights=self._weights, biases=self._biases)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """Return each label's highest margin in any window of each text."""
        windows = list(map(self._reading.windows, texts))
        blocks = self._features.count([window for each in windows for window in each])
        margins = np.concatenate([self._weighting.apply(block) @ self._weights for block in blocks])
        return np.maximum.reduceat(margins, np.cumsum([0, *map(len, windows[:-1])])) + self._biases
