"""Plutchik's eight emotions, in the order that every array, table and file uses."""

from typing import NamedTuple

EMOTIONS = ("joy", "sadness", "anticipation", "surprise", "anger", "fear", "disgust", "trust")
SCORE_COLUMNS = (*EMOTIONS, "polarity")
HOSTILE = frozenset({"anger", "disgust"})
"""The emotions of a pile-on, which rise together and are alerted and explained together."""

JAPANESE_NAMES = dict(zip(EMOTIONS, ("喜び", "悲しみ", "期待", "驚き", "怒り", "恐れ", "嫌悪", "信頼"), strict=True))

# Scores carry four decimals wherever they are printed, stored or compared with a threshold.
SCORE_DECIMALS = 4


class ModelInfo(NamedTuple):
    """What readers of scores need to know of the model that gave them."""

    name: str
    thresholds: tuple[float, ...]
    """In the order of EMOTIONS. A post shows an emotion when it scores at or above the threshold."""
