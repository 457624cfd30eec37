"""Texts with their labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kibun.emotions import EMOTIONS

TOP_INTENSITY = 3


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    values: np.ndarray
    """A row a text and a column a label, from 0 to 1. NaN where the row lacks that label."""
    columns: tuple[str, ...] = EMOTIONS
    """The eight emotions, or else classes of which each row has one."""
    readers: np.ndarray | None = None
    """Where several people labelled each text, their own values: reader by row by column. `values` is their mean."""

    @classmethod
    def of(cls, rows: Iterable[tuple[str, ArrayLike]], columns: tuple[str, ...] = EMOTIONS) -> Self:
        pairs = list(rows)
        values = np.array([values for _, values in pairs], np.float32).reshape(len(pairs), len(columns))
        return cls([text for text, _ in pairs], values, columns)

    @classmethod
    def join(cls, parts: Sequence[Labelled]) -> Self:
        rows = (row for part in parts for row in zip(part.texts, part.values, strict=True))
        return cls.of(rows, parts[0].columns if parts else EMOTIONS)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | np.ndarray) -> Labelled:
        """Return the rows at these positions, or where this mask is true."""
        positions = np.arange(len(self))[rows]
        readers = None if self.readers is None else self.readers[:, positions]
        return Labelled([self.texts[row] for row in positions], self.values[positions], self.columns, readers)

    def sample(self, most: int, seed: int = 0) -> Labelled:
        """Return at most this many rows, drawn at random."""
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:most]))
