"""What a tagger needs of its model, and the blend of two."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

Kind = Literal["svm", "bert", "blend"]

# BERT's logits spread about four times as widely as an SVM's margins, so this gives each an equal say.
_BERT_WEIGHT = 0.25
_SUREST = 1e-6


class Model(Protocol):
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row for each of one or more prepared texts, and a column a label."""


class TrainedModel(Model, Protocol):
    def save(self, folder: Path) -> None: ...


def blend_scores(margins: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    bounded = probabilities.astype(np.float64).clip(_SUREST, 1 - _SUREST)
    return margins + _BERT_WEIGHT * np.log(bounded / (1 - bounded))


class Blend[Part: Model]:
    """An SVM and a BERT make different mistakes, so their sum is often better than either."""

    def __init__(self, svm: Part, bert: Part) -> None:
        self._svm, self._bert = svm, bert

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        return blend_scores(self._svm.scores(texts), self._bert.scores(texts))

    def save(self: Blend[TrainedModel], folder: Path) -> None:
        self._svm.save(folder)
        self._bert.save(folder)
