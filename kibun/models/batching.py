"""Batches of inputs of like length, so that little work goes on padding."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import numpy as np

Inputs = Sequence[Sequence[int]]

# Sums round differently at different widths. An input whose width depends on its length alone scores the same, to the
# last bit, in any batch.
WIDTH_STEP = 4


def pad(inputs: Inputs, step: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids padded on the right to a multiple of `step`, and a mask that is 1 where they are real."""
    lengths = np.fromiter(map(len, inputs), np.int64, len(inputs))
    real = np.arange(_round_up(int(lengths.max()), step)) < lengths[:, None]
    ids = np.zeros(real.shape, np.int64)
    ids[real] = np.fromiter(chain.from_iterable(inputs), np.int64)
    return ids, real.astype(np.int64)


def token_batches(inputs: Inputs, budget: int) -> Iterator[list[int]]:
    """Yield the inputs' positions, in groups of one padded width that fill at most `budget` tokens."""
    widths = [_round_up(len(each), WIDTH_STEP) for each in inputs]
    for width, group in groupby(sorted(range(len(inputs)), key=widths.__getitem__), widths.__getitem__):
        positions, size = list(group), max(budget // width, 1)
        yield from (positions[start : start + size] for start in range(0, len(positions), size))


def _round_up(length: int, step: int) -> int:
    return -(-length // step) * step
