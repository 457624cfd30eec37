"""Batches of inputs of like length, so that little work goes on padding."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

Inputs = Sequence[Sequence[int]]


def pad(inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids padded on the right, and a mask that is 1 where they are real."""
    lengths = np.fromiter(map(len, inputs), np.int64, len(inputs))
    real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(real.shape, np.int64)
    ids[real] = np.fromiter(chain.from_iterable(inputs), np.int64)
    return ids, real.astype(np.int64)


def token_batches(inputs: Inputs, budget: int) -> Iterator[list[int]]:
    """Yield the inputs' positions, shortest first, in groups that fill at most `budget` tokens once padded."""
    batch: list[int] = []
    for position in sorted(range(len(inputs)), key=lambda position: len(inputs[position])):
        if batch and (len(batch) + 1) * len(inputs[position]) > budget:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
