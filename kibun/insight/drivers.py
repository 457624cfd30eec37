"""The words that drove one text's scores."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kibun.emotions import SCORE_COLUMNS, SCORE_DECIMALS
from kibun.words import tokenize

if TYPE_CHECKING:
    from kibun.models.scorer import Scorer

MAX_CHARACTERS = 400


class Driver(NamedTuple):
    word: str
    start: int
    """Its offset in the text."""
    effects: dict[str, float]
    """By the names in SCORE_COLUMNS: how much higher the text scores with the word than without it."""


def word_drivers(scorer: Scorer, text: str) -> list[Driver]:
    """Score the text without each of its words in turn. Only the first MAX_CHARACTERS are read.

    The words come in the text's order. A text that cannot be scored has none.
    """
    text = text[:MAX_CHARACTERS]
    spans: list[list[int]] = []
    for token in tokenize(text):
        end = token.start + len(token.surface)
        # An ending goes with its stem, since cutting 許さ out of 許さない would leave no Japanese to score.
        ending = token.pos in ("助動詞", "接尾辞") or token.kind == "接続助詞"
        if ending and spans and spans[-1][1] == token.start:
            spans[-1][1] = end
        else:
            spans.append([token.start, end])
    whole, *without = scorer.predict([text, *(text[:start] + text[end:] for start, end in spans)])
    if np.isnan(whole).any():
        return []
    # What is left may be nothing at all, which shows no emotion.
    effects = (np.round((whole - np.nan_to_num(scores)).astype(float), SCORE_DECIMALS).tolist() for scores in without)
    return [
        Driver(text[start:end], start, dict(zip(SCORE_COLUMNS, effect, strict=True)))
        for (start, end), effect in zip(spans, effects, strict=True)
    ]
