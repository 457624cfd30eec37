"""Scoring texts with a model bundle."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kibun.emotions import EMOTIONS, SCORE_COLUMNS, SCORE_DECIMALS, ModelInfo
from kibun.errors import KibunError
from kibun.language import language_of
from kibun.models.card import read_card
from kibun.models.runtime import Runtime
from kibun.models.vocabulary import Vocabulary
from kibun.text import normalize

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_A_THREAD = 32
# Bounds memory, and still leaves enough texts of each length to fill batches.
_MOST_A_THREAD = 1000


class Scorer:
    """Safe to share between threads. A text's scores do not depend on the texts scored with it."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.folder = folder
        self._threads = threads or os.cpu_count() or 1
        try:
            self.card = read_card(folder)
            self.info = ModelInfo(self.card.name, tuple(self.card.thresholds[emotion] for emotion in EMOTIONS))
            self._polarity = np.array([self.card.polarity[emotion] for emotion in EMOTIONS])
            self._vocabulary = Vocabulary.load(folder)
            self._runtime = Runtime(folder)
        except KibunError:
            raise
        except Exception as error:  # tokenizers and ONNX Runtime raise plain Exception.
            raise KibunError(
                f"{folder} is not a sound model bundle ({error}). Restore it, or choose another model."
            ) from None
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="scorer")

    def score(self, texts: Iterable[str | None] | str) -> pd.DataFrame:
        """Return a row for each text: `text`, the eight emotions, `polarity` and `model`.

        Scores are NaN for a text that is missing, empty or in a language that the model does not read.
        A pandas Series keeps its index, so the result can be joined to its frame.
        """
        import pandas as pd

        if isinstance(texts, pd.DataFrame):
            raise TypeError("score takes texts, not a DataFrame. Pass one column, such as frame['text'].")
        given = [texts] if isinstance(texts, str) else list(texts)
        readable = ["" if pd.isna(text) else _as_text(text) for text in given]
        frame = pd.DataFrame(
            self.predict(readable), columns=SCORE_COLUMNS, index=texts.index if isinstance(texts, pd.Series) else None
        )
        frame.insert(0, "text", given)
        return frame.assign(model=self.info.name)

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row for each text, in the order of SCORE_COLUMNS: all NaN if it cannot be scored."""
        if len(texts) < 2 * _FEWEST_A_THREAD:
            return self._predict(texts)
        size = min(max(-(-len(texts) // self._threads), _FEWEST_A_THREAD), _MOST_A_THREAD)
        shares = (texts[start : start + size] for start in range(0, len(texts), size))
        return np.concatenate(list(self._pool.map(self._predict, shares)))

    def _predict(self, texts: Sequence[str]) -> np.ndarray:
        normalized = list(map(normalize, texts))
        readable = [row for row, text in enumerate(normalized) if text and self._reads(text)]
        pieces = self._vocabulary.pieces([normalized[row] for row in readable])
        emotions = self._runtime.run_windows(list(map(self._vocabulary.windows, pieces)))
        scores = np.full((len(texts), len(SCORE_COLUMNS)), np.nan)
        scores[readable] = np.column_stack([emotions, np.clip(emotions @ self._polarity, -1, 1)])
        # Adding zero turns -0.0 into 0.0.
        return scores.round(SCORE_DECIMALS) + 0.0

    def _reads(self, text: str) -> bool:
        language = language_of(text)
        return language is None or language in self.card.languages


def _as_text(value: object) -> str:
    # pandas reads a post such as 888 as a number.
    if not isinstance(value, str | int | float | np.number):
        raise TypeError(f"score takes texts, not {type(value).__name__}: {value!r:.60}")
    return str(value)
