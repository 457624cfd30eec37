"""Asano and Matsuhara's balancing: emoji posts fill every emotion up to the commonest one of a labelled set."""

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import numpy as np

from kibun.emotions import EMOTIONS
from kibun.labeling.distant import EmojiRecord

# An intensity of 1 out of 3, less a margin for values that were rounded or kept in single precision.
_PRESENT = 1 / 3 - 0.005


class Balanced(NamedTuple):
    records: list[EmojiRecord]
    shortfall: dict[str, int]
    """For each emotion whose emoji were too scarce, the number of posts still wanted."""

    def __str__(self) -> str:
        missing = ", ".join(f"{emotion} {count:,}" for emotion, count in self.shortfall.items())
        summary = f"Balancing took {len(self.records):,} emoji posts."
        return f"{summary} Short of: {missing}." if missing else summary


def balance(records: Iterable[EmojiRecord], intensities: np.ndarray, seed: int = 0) -> Balanced:
    """Draw at random the records that even out a labelled set, or all there are of an emotion that is scarce.

    `intensities` has a row for each labelled post: eight values from 0 to 1, NaN where unlabelled.
    """
    counts = (intensities >= _PRESENT).sum(axis=0)
    wanted = dict(zip(EMOTIONS, (counts.max() - counts).tolist(), strict=True))
    random = Random(seed)
    drawn: dict[str, list[EmojiRecord]] = {emotion: [] for emotion in EMOTIONS}
    offered: Counter[str] = Counter()
    # Reservoir sampling, so that memory follows the labelled set and not the stream.
    for record in records:
        reservoir = drawn[record.emotion]
        offered[record.emotion] += 1
        if len(reservoir) < wanted[record.emotion]:
            reservoir.append(record)
        elif (slot := random.randrange(offered[record.emotion])) < len(reservoir):
            reservoir[slot] = record
    chosen = [record for reservoir in drawn.values() for record in reservoir]
    random.shuffle(chosen)
    shortfall = {emotion: count - len(drawn[emotion]) for emotion, count in wanted.items()}
    return Balanced(chosen, {emotion: count for emotion, count in shortfall.items() if count})
