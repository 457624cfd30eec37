"""Reading a table of labelled posts: a user's own, the project's, or WRIME."""

import logging
import math
import unicodedata
from itertools import count, takewhile

import numpy as np

from kibun.emotions import EMOTIONS, JAPANESE_NAMES
from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions, Row, Table, read_table
from kibun.ingest.files.streams import FileLike
from kibun.labeling.labelled import TOP_INTENSITY, Labelled

logger = logging.getLogger(__name__)

_PRESENT = 2 / TOP_INTENSITY


def read_labelled(file: FileLike, options: ReadOptions | None = None, *, split: str | None = None) -> Labelled:
    """Read a text column and a column for each emotion that the file has, named in English or Japanese.

    Labels run from 0 to 3, or from 0 to 1 if none is above 1. An empty cell is a missing label, not a zero.
    WRIME's `Reader1_Joy` and so on give several readers. `split` keeps the rows that a split column so marks.
    """
    with read_table(file, options) as table:
        readers = _reader_columns(table)
        split_column = table.column("Train/Dev/Test", "split")
        if split and not split_column:
            raise KibunError(
                f"{table.name} has no `split` column to take {split!r} from. Add one, or ask for no split."
            )
        texts, labels = [], []
        for row in table:
            if split and row.get(split_column) != split:
                continue
            values = [[_label(row, column) for column in columns] for columns in readers]
            if problem := _problem(row, values):
                table.reject(row, problem)
                continue
            # WRIME writes a line break as two characters.
            texts.append(row.text.replace("\\n", "\n") if len(readers) > 1 else row.text)
            labels.append(values)
    if not texts:
        raise KibunError(f"{table.name} has no row with a text and a label from 0 to {TOP_INTENSITY}. Add some.")
    by_reader = np.array(labels, np.float32).transpose(1, 0, 2)
    by_reader *= _scale(table.name, by_reader) if len(readers) == 1 else 1 / TOP_INTENSITY
    return Labelled(texts, by_reader.mean(0), readers=by_reader if len(readers) > 1 else None)


def _reader_columns(table: Table) -> list[list[str | None]]:
    def columns(prefix: str) -> list[str | None]:
        # Older copies of WRIME misspell sadness.
        spellings = ((name, JAPANESE_NAMES[name], name.replace("sad", "sadd")) for name in EMOTIONS)
        return [table.column(*(prefix + name for name in names)) for names in spellings]

    readers = list(takewhile(any, (columns(f"reader{number}_") for number in count(1)))) or [columns("")]
    if not any(readers[0]):
        raise KibunError(f"{table.name} has no column of labels. Name one or more of them {', '.join(EMOTIONS)}.")
    return readers


def _label(row: Row, column: str | None) -> float:
    """NaN for an empty cell, and infinity for one that holds no number."""
    cell = unicodedata.normalize("NFKC", row.get(column)) if column else ""
    try:
        return float(cell.replace(",", ".") or "nan")
    except ValueError:
        return math.inf


def _problem(row: Row, values: list[list[float]]) -> str | None:
    given = [value for reader in values for value in reader if not math.isnan(value)]
    if not row.text.strip():
        return "no text"
    if not given:
        return "no label"
    if not all(0 <= value <= TOP_INTENSITY for value in given):
        return f"a label that is not a number from 0 to {TOP_INTENSITY}"
    return None


def _scale(name: str, labels: np.ndarray) -> float:
    given = labels[~np.isnan(labels)]
    if given.max() > 1:
        return 1 / TOP_INTENSITY
    if given.any() and np.isin(given, (0, 1)).all():
        logger.warning("%s has only 0 and 1, so 1 is read as present: an intensity of 2 out of 3.", name)
        return _PRESENT
    return 1.0
