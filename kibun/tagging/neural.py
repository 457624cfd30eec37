"""Serving a BERT tagger with ONNX Runtime, and the ways in which it reads a long text."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from kibun.models.runtime import Runtime
from kibun.models.vocabulary import Vocabulary
from kibun.tagging.options import LongTexts

LONG_TEXTS_FILE = "long-texts.json"


def inputs_of(vocabulary: Vocabulary, pieces: list[int], long_texts: LongTexts) -> list[list[int]]:
    """Frame what is read of a text. A network that learnt from random crops reads every window, too."""
    if long_texts == "head" or len(pieces) <= vocabulary.room:
        return [vocabulary.frame(pieces)]
    if long_texts == "head-tail":
        tail = vocabulary.room // 2
        return [vocabulary.frame(pieces[: vocabulary.room - tail] + pieces[len(pieces) - tail :])]
    return vocabulary.windows(pieces)


class NeuralModel:
    def __init__(self, folder: Path) -> None:
        self._vocabulary, self._runtime = Vocabulary.load(folder), Runtime(folder)
        self._long_texts: LongTexts = msgspec.json.decode((folder / LONG_TEXTS_FILE).read_bytes(), type=LongTexts)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        pieces = self._vocabulary.pieces(texts)
        return self._runtime.run_windows([inputs_of(self._vocabulary, each, self._long_texts) for each in pieces])
