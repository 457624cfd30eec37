"""Serving an SVM: plain arrays, with neither scikit-learn nor pickle."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from kibun.tagging.features import Features, Weighting
from kibun.tagging.options import FeatureKind

_READING_FILE, _ARRAYS_FILE = "svm.json", "svm.npz"


@cache
def _sentences(shortest: int) -> re.Pattern[str]:
    # Normalising turns a line break into a space, which in Japanese text ends a sentence as often as not.
    return re.compile(rf".{{{shortest - 1},}}?(?:[。!?]+|[^ -~] |\. )(?=.{{{shortest}}})|.+")


class Reading(msgspec.Struct, frozen=True):
    features: FeatureKind
    dictionary: dict[str, str]
    shortest: int
    window: int
    """The lengths of a short and a long training text. Scores mean most for texts between the two."""

    def parts(self, text: str) -> list[str]:
        """Cut at sentence ends, and then into overlapping windows, so that no part is drowned by the rest."""
        if len(text) < 2 * self.shortest:
            return self._windows(text)
        return [window for each in _sentences(self.shortest).findall(text) for window in self._windows(each)]

    def _windows(self, text: str) -> list[str]:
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
        """Return each label's highest margin in any part of each text."""
        parts = list(map(self._reading.parts, texts))
        blocks = self._features.count([part for each in parts for part in each])
        margins = np.concatenate([self._weighting.apply(block) @ self._weights for block in blocks])
        return np.maximum.reduceat(margins, np.cumsum([0, *map(len, parts[:-1])])) + self._biases
