"""Reading tagged texts from a user's file."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions, Row, Table, read_table
from kibun.ingest.files.columns import fold, listed
from kibun.ingest.files.table import TOTALS
from kibun.store.topics import MAX_NAME_LENGTH
from kibun.tagging.labels import subject_of
from kibun.tagging.shapes import tags_of
from kibun.text import normalize

logger = logging.getLogger(__name__)

FEWEST_ROWS_A_TAG = 5
MOST_TAGS = 300
MOST_ROWS = 500_000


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

    def take(self, chosen: np.ndarray) -> Examples:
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
        rows = list(islice(_with_text(table), MOST_ROWS + 1))
        if not rows:
            raise KibunError(f"{table.name} has no rows with text. Check the file, or give --text-column.")
        if len(rows) > MOST_ROWS:
            raise KibunError(f"{table.name} has more than {MOST_ROWS:,} rows. Give a sample of them.")
        for row, found in zip(rows, tags_of(table, rows, tags_column), strict=True):
            if len(set(map(subject_of, found))) < len(found):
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


def _with_text(table: Table) -> Iterator[Row]:
    """The others, such as a row of sums, must not decide what a column is."""
    for row in table:
        if not normalize(row.text):
            table.reject(row, "no text")
        elif fold(row.text[:20]) in TOTALS:
            table.reject(row, "totals in place of a post")
        else:
            yield row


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
