"""Reading tagged texts from a user's file."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions, Row, Table, read_table
from kibun.ingest.files.columns import find, listed
from kibun.records import printable
from kibun.store.topics import MAX_NAME_LENGTH
from kibun.tagging.labels import subject_of
from kibun.text import normalize

logger = logging.getLogger(__name__)

FEWEST_ROWS_A_TAG = 5
MOST_TAGS = 300
MOST_ROWS = 500_000

_TAGS_COLUMNS = (
    "tags",
    "tag",
    "labels",
    "label",
    "categories",
    "category",
    "タグ",
    "ラベル",
    "カテゴリ",
    "カテゴリー",
    "分類",
)
_SEPARATORS = re.compile("[,，、､;；\r\n]")
_POLARITY = {
    **dict.fromkeys(("positive", "pos", "肯定", "ポジティブ"), "positive"),
    **dict.fromkeys(("negative", "neg", "否定", "ネガティブ"), "negative"),
}
_YES = {"1", "true", "yes", "○", "〇"}
_NOTHING = {"", "-", "0", "false", "no", "×", "none", "neutral", "unrelated", "なし", "中立", "無関係"}


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: tuple[str, ...]
    truth: np.ndarray
    """Booleans: a row a text and a column a label."""

    @classmethod
    def of(cls, texts: Sequence[str], tags: Sequence[Collection[str]], labels: Sequence[str] | None = None) -> Self:
        """Tags that are not among the given `labels` are dropped."""
        labels = sorted({tag for each in tags for tag in each}) if labels is None else labels
        columns = {label: column for column, label in enumerate(labels)}
        truth = np.zeros((len(texts), len(labels)), bool)
        for row, each in enumerate(tags):
            truth[row, [columns[tag] for tag in each if tag in columns]] = True
        return cls(list(texts), tuple(labels), truth)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, chosen: np.ndarray) -> "Examples":
        """The rows where `chosen` is true."""
        return Examples([self.texts[row] for row in np.flatnonzero(chosen)], self.labels, self.truth[chosen])


def read_examples(
    file: Path,
    reading: ReadOptions | None = None,
    tags_column: str | None = None,
    labels: Sequence[str] | None = None,
) -> Examples:
    """Read a column of tags, a 0/1 column a tag, or a column an aspect.

    The labels are the given ones, or else those with enough rows to learn from. The others are named in a warning.
    """
    texts, tags = [], []
    with read_table(file, reading) as table:
        rows = list(islice(table, MOST_ROWS + 1))
        if len(rows) > MOST_ROWS:
            raise KibunError(f"{table.name} has more than {MOST_ROWS:,} rows. Give a sample of them.")
        for row, found in zip(rows, _tags_of(table, rows, tags_column), strict=True):
            if not normalize(row.text):
                table.reject(row, "no text")
            elif len(set(map(subject_of, found))) < len(found):
                table.reject(row, "both polarities of one aspect")
            else:
                texts.append(row.text)
                tags.append(found)
    counts = Counter(tag for each in tags for tag in each)
    if labels is None:
        return Examples.of(texts, tags, _learnable(table.name, counts))
    if counts.keys().isdisjoint(labels):
        raise KibunError(f"{table.name} has none of the tagger's tags, which are {listed(labels)}. Give another file.")
    if unknown := sorted(counts.keys() - set(labels)):
        logger.warning("Left out tags that the tagger does not have: %s.", listed(unknown))
    return Examples.of(texts, tags, labels)


def warn_if_all_tagged(examples: Examples) -> None:
    if examples.truth.any(1).all():
        logger.warning("Every row has a tag, so posts about other things may get one too. Add some rows without tags.")


def _tags_of(table: Table, rows: list[Row], tags_column: str | None) -> list[set[str]]:
    columns = list(dict.fromkeys(column for row in rows for column in row.cells if column != table.text_column))
    column = find(table.name, table.columns if tags_column else columns, _TAGS_COLUMNS, tags_column, "--tags-column")
    # A shop's reviews may well have an aspect called "label", or a "category" beside their aspects.
    if column and (tags_column or not any(_is_aspect(_values(rows, each)) for each in columns) or "tags" in columns):
        return [{_tidy(tag) for tag in _SEPARATORS.split(row.get(column))} - {""} for row in rows]

    tags: list[set[str]] = [set() for _ in rows]
    unused = []
    for column in columns:
        values = _values(rows, column)
        if _is_aspect(values):
            for row, value, found in zip(rows, values, tags, strict=True):
                if value in _POLARITY:
                    found.add(f"{_tidy(column)}:{_POLARITY[value]}")
                elif value not in _NOTHING:
                    raise KibunError(
                        f"{table.name}, line {row.line}: {column!r} holds {row.get(column)[:40]!r}. "
                        "Write positive, negative (肯定, 否定) or nothing."
                    )
        elif set(values) <= _YES | _NOTHING and not _YES.isdisjoint(values):
            for value, found in zip(values, tags, strict=True):
                if value in _YES:
                    found.add(_tidy(column))
        elif column != table.id_column:
            unused.append(column)
    if unused:
        logger.warning("Not used, as neither 0/1 nor positive/negative: %s.", listed(unused))
    return tags


def _values(rows: list[Row], column: str) -> list[str]:
    return [unicodedata.normalize("NFKC", row.get(column)).casefold() for row in rows]


def _is_aspect(values: list[str]) -> bool:
    """Whether most of what is written is a polarity, so that the rest are slips."""
    return 2 * sum(value in _POLARITY for value in values) > sum(value not in _NOTHING for value in values)


def _tidy(tag: str) -> str:
    return printable(" ".join(unicodedata.normalize("NFKC", tag).split()))


def _learnable(file: str, counts: Counter[str]) -> list[str]:
    if not counts:
        raise KibunError(
            f"{file} has no tags. Give it a `tags` column (or name one with --tags-column), a 0/1 column for each tag, "
            "or a column for each aspect that holds positive, negative or nothing."
        )
    labels = sorted(tag for tag, rows in counts.items() if rows >= FEWEST_ROWS_A_TAG)
    if rare := [f"{tag[:MAX_NAME_LENGTH]} ({rows})" for tag, rows in counts.most_common() if rows < FEWEST_ROWS_A_TAG]:
        if not labels:
            raise KibunError(f"No tag in {file} has {FEWEST_ROWS_A_TAG} rows: {listed(rare)}. Tag more rows.")
        logger.warning("Left out tags with fewer than %d rows: %s.", FEWEST_ROWS_A_TAG, listed(rare))
    if len(labels) > MOST_TAGS:
        raise KibunError(f"{file} has {len(labels):,} tags, and a tagger holds {MOST_TAGS}. Merge or drop some.")
    if len(longest := max(labels, key=len)) > MAX_NAME_LENGTH:
        raise KibunError(f"The tag {longest[:40]!r}… is over {MAX_NAME_LENGTH} characters long. Shorten it.")
    return labels
