"""A trained tagger, and its bundle."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from kibun.errors import KibunError
from kibun.models.card import CARD_FILE
from kibun.tagging.linear import LinearModel
from kibun.tagging.models import Blend, Kind, Model, TrainedModel
from kibun.tagging.neural import NeuralModel
from kibun.tagging.thresholds import choose, one_polarity
from kibun.text import normalize

FORMAT = 1
_SYMBOLS_AND_SPACES = re.compile(r"[\W_]+")
_TEXTS_AT_ONCE = 500


class Trial(msgspec.Struct, frozen=True):
    """How a method did on rows that neither it nor its thresholds were fitted on."""

    method: str
    rows: int
    macro_f1: float
    micro_f1: float


class TaggerCard(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    kind: Kind
    method: str
    labels: tuple[str, ...]
    thresholds: tuple[float, ...]
    max_tags: int | None
    clean: bool
    rows: int
    trials: tuple[Trial, ...]

    @property
    def own_trial(self) -> Trial:
        return next(trial for trial in self.trials if trial.method == self.method)


def prepare(texts: Sequence[str], clean: bool) -> list[str]:
    """Normalise texts as every model reads them. `clean` also drops symbols, emoji, spaces and line breaks."""
    return [_SYMBOLS_AND_SPACES.sub("", text) if clean else text for text in map(normalize, texts)]


class Tagger:
    def __init__(self, card: TaggerCard, model: Model) -> None:
        self.card = card
        self._model = model

    @classmethod
    def load(cls, folder: Path) -> Self:
        content = (folder / CARD_FILE).read_bytes()
        if msgspec.json.decode(content)["format"] > FORMAT:
            raise KibunError("This tagger was made by a later Kibun. Upgrade Kibun to use it.")
        card = msgspec.json.decode(content, type=TaggerCard)
        if card.kind == "blend":
            return cls(card, Blend[Model](LinearModel.load(folder), NeuralModel(folder)))
        return cls(card, LinearModel.load(folder) if card.kind == "svm" else NeuralModel(folder))

    def tag(self, texts: Sequence[str]) -> list[list[str]]:
        """Return each text's tags, in the order of `card.labels`. Several threads may call it at once."""
        tags: list[list[str]] = [[] for _ in texts]
        rows, columns = np.nonzero(self.choose(texts))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            tags[row].append(self.card.labels[column])
        return tags

    def choose(self, texts: Sequence[str]) -> np.ndarray:
        """As `tag`, with a column of booleans a label. An empty text has no tags."""
        card = self.card
        prepared = prepare(texts, card.clean)
        readable = [row for row, text in enumerate(prepared) if text]
        chosen = np.zeros((len(texts), len(card.labels)), bool)
        for start in range(0, len(readable), _TEXTS_AT_ONCE):
            rows = readable[start : start + _TEXTS_AT_ONCE]
            scores = one_polarity(card.labels, self._model.scores([prepared[row] for row in rows]))
            chosen[rows] = choose(scores, np.array(card.thresholds), card.max_tags)
        return chosen


class TrainedTagger(Tagger):
    """One that is fresh from training, and has yet to be written."""

    _model: TrainedModel

    def save(self, folder: Path) -> None:
        self._model.save(folder)
        (folder / CARD_FILE).write_bytes(msgspec.json.encode(self.card))
