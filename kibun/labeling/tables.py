"""Emoji tables: what each emoji says of the eight emotions."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from kibun.emojis import find_emoji, lookup_form
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.labeling import TableChoice
from kibun.labeling.downloads import EMOTAG, locate
from kibun.settings import Settings

EmojiTable = dict[str, tuple[float, ...]]
"""From an emoji's lookup form to its values, 0 to 1, in the order of EMOTIONS."""

JAPANESE_TABLE = Path(__file__).with_name("japanese-emoji.csv")
TABLE_COLUMNS = ("emoji", "posts", *EMOTIONS)
MIN_POSTS = 3
_PRIOR_POSTS = 2
# EmoTag rates an emoji's strongest emotion this high on average. Means over posts run lower.
_EMOTAG_MEAN_PEAK = 0.57


def load_table(choice: TableChoice, settings: Settings, japanese: Path | None = None) -> EmojiTable:
    """With `both`, the Japanese table (the shipped one, unless given) supplies only the emoji that EmoTag lacks."""
    table = {} if choice == "emotag" else read_emoji_table(japanese or JAPANESE_TABLE)
    if choice == "japanese":
        return table
    try:
        return table | read_emoji_table(locate(EMOTAG, settings))
    except KibunError as error:
        raise KibunError(f"{error} The `japanese` emoji table needs no download.") from None


def read_emoji_table(path: Path) -> EmojiTable:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, restval="")
            table = {lookup_form(row["emoji"]): tuple(float(row[name]) for name in EMOTIONS) for row in rows}
    except OSError as error:
        raise KibunError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except KeyError, ValueError, csv.Error:
        table = {}
    if not table or not all(0 <= value <= 1 for values in table.values() for value in values):
        raise KibunError(
            f"{path} is not an emoji table. It must be CSV in UTF-8, with an emoji column and values from 0 to 1 "
            f"under {', '.join(EMOTIONS)}; `kibun emoji-table` writes one."
        )
    return table


def derive_table(texts: Iterable[str], intensities: Iterable[Sequence[float]]) -> list[dict[str, str | float]]:
    """Return the rows of a table, commonest emoji first, from posts and their eight intensities (0 to 1).

    An emoji's values are the mean of its posts, drawn towards the mean of all emoji posts as if it had two more
    of those, so that a rare emoji says less. One factor then brings the whole table to EmoTag's scale.
    """
    labels: defaultdict[str, list[Sequence[float]]] = defaultdict(list)
    for text, values in zip(texts, intensities, strict=True):
        found = find_emoji(text)
        if found and not np.isnan(values).any():
            for emoji in found:
                labels[emoji].append(values)
    common = sorted((emoji for emoji in labels if len(labels[emoji]) >= MIN_POSTS), key=lambda e: (-len(labels[e]), e))
    if not any(np.any(labels[emoji]) for emoji in common):
        raise KibunError(
            f"No emoji appears in {MIN_POSTS} posts that have all eight emotions labelled and show any of them. "
            "Give more labelled posts, with their emoji left in."
        )
    prior = np.concatenate(list(labels.values())).mean(axis=0)
    means = np.array(
        [(np.sum(labels[e], axis=0) + _PRIOR_POSTS * prior) / (len(labels[e]) + _PRIOR_POSTS) for e in common]
    )
    scaled = np.minimum(means * _EMOTAG_MEAN_PEAK / means.max(axis=1).mean(), 1).round(2)
    return [
        dict(zip(TABLE_COLUMNS, (emoji, len(labels[emoji]), *values), strict=True))
        for emoji, values in zip(common, scaled.tolist(), strict=True)
    ]
