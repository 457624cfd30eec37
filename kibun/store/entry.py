"""A stored post as the write path sees it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from kibun.emotions import SCORE_COLUMNS
from kibun.store.schema.posts import SCORE_SCALE

Scores = tuple[int, ...]
_NO_SCORES = (None,) * len(SCORE_COLUMNS)


class Entry(Struct, gc=False):
    """A row of `posts`, in its order, with the ids of its feeds and topics."""

    id: int
    key: str
    version: int
    external_id: str | None
    author: str | None
    created_at: int | None
    dated: bool
    fair: bool
    repost: bool
    fingerprint: int | None
    model_id: int
    scores: Scores | None
    text: str | None
    folded: str | None
    feeds: frozenset[int]
    topics: frozenset[int]

    @classmethod
    def from_row(cls, row: Sequence[Any], feeds: frozenset[int], topics: frozenset[int]) -> Self:
        first, last = -len(SCORE_COLUMNS) - 2, -2
        scores = None if row[first] is None else tuple(row[first:last])
        fields: tuple[Any, ...] = (*row[:first], scores, *row[last:], feeds, topics)
        return cls(*fields)

    def row(self) -> tuple[Any, ...]:
        *leading, scores, text, folded, _, _ = astuple(self)
        return (*leading, *(scores or _NO_SCORES), text, folded)


def scale_scores(scores: np.ndarray) -> list[Scores | None]:
    """Turn a scorer's rows into the whole numbers that are stored; a row of NaN into None."""
    scores = np.asarray(scores, dtype=np.float64).reshape(-1, len(SCORE_COLUMNS))
    scorable = np.isfinite(scores.sum(axis=1)).tolist()
    scaled = np.rint(np.nan_to_num(scores).clip(-1, 1) * SCORE_SCALE).astype(np.int64).tolist()
    return [tuple(row) if keep else None for row, keep in zip(scaled, scorable, strict=True)]
