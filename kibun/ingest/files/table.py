"""A file of any format, as a stream of rows."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from kibun.events import MAX_POST_LENGTH
from kibun.ingest.files import columns
from kibun.ingest.files.entries import Content, Entry, Findings
from kibun.ingest.files.formats import open_content
from kibun.ingest.files.options import ReadOptions
from kibun.ingest.files.streams import FileLike, name_of
from kibun.ingest.x_posts import XPost
from kibun.records import as_text

logger = logging.getLogger(__name__)

TOTALS = frozenset({"total", "totals", "grandtotal", "合計", "総計", "小計", "計"})


class Row(Struct, frozen=True):
    line: int
    """Where the row starts, from 1: its line in a text file, or its row in a sheet or Parquet file."""
    cells: dict[str, Any]
    """Every column. Values are strings in CSV, TSV and text, and keep their type in JSON, Excel and Parquet."""
    text: str
    """Empty if the row has none."""
    id: str | None = None
    author: str | None = None
    x_post: XPost | None = None
    """Set when the row was one of X's own post objects."""

    def get(self, column: str | None) -> str:
        """A cell as trimmed text, whatever the format. Empty if the row lacks it."""
        return _trimmed(self.cells, column)


def _trimmed(cells: dict[str, Any], column: str | None) -> str:
    if column is None:
        return ""
    text = as_text(columns.value_at(cells, column)).strip()
    # A spreadsheet or a data frame may hold a whole number as 3.0.
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


class Table:
    """The rows of an open file, which can be read once."""

    def __init__(self, name: str, content: Content, options: ReadOptions, findings: Findings) -> None:
        self.name = name
        self.columns = content.columns
        self._entries = content.entries
        self._findings = findings
        self._paths = content.paths
        self.text_column = columns.find_text(name, self._paths, options.text_column)
        self.id_column = columns.find(name, self._paths, columns.ID, options.id_column, "--id-column")
        self.time_column = columns.find(name, self._paths, columns.TIME, options.time_column, "--time-column")
        self.author_column = columns.find(name, self._paths, columns.AUTHOR, options.author_column, "--author-column")

    def column(self, *names: str) -> str | None:
        """The file's spelling of the first of these columns that it has, in any case, width or spacing."""
        return columns.first_of([*self.columns, *self._paths], names)

    def __iter__(self) -> Iterator[Row]:
        """Yield the good rows, with or without text."""
        return (row for row, good in self._rows() if good)

    def every_row(self) -> Iterator[Row]:
        """Also yield a row without text for each bad row, and for each blank line of plain text."""
        return (row for row, _ in self._rows())

    def reject(self, row: Row, reason: str) -> None:
        """Report a row that the caller cannot use, among the bad rows. The reason reads like "no label"."""
        self._findings.bad_row(reason, row.line)

    @property
    def bad_rows(self) -> int:
        return self._findings.bad_rows

    def notes(self) -> list[str]:
        """Sentences on the bad rows so far, with their lines, and on anything else that the user should check."""
        return self._findings.notes()

    def _rows(self) -> Iterator[tuple[Row, bool]]:
        for entry in self._entries:
            value = columns.value_at(entry.cells, self.text_column)
            text = as_text(value)
            if problem := entry.problem or self._problem(entry, value, text):
                self._findings.bad_row(problem, entry.line)
            row_id = _trimmed(entry.cells, self.id_column) or None
            author = unicodedata.normalize("NFC", _trimmed(entry.cells, self.author_column)) or None
            row = Row(entry.line, entry.cells, "" if problem else text, row_id, author, entry.x_post)
            yield row, not (problem or entry.blank)

    def _problem(self, entry: Entry, value: Any, text: str) -> str | None:
        if len(text) > MAX_POST_LENGTH:
            return f"a text of more than {MAX_POST_LENGTH:,} characters"
        if isinstance(value, dict | list):
            return f"a list or object in {self.text_column!r}"
        if value is None and columns.value_at(entry.cells, self.text_column, missing=...) is ...:
            return f"no {self.text_column!r}"
        if not text and columns.fold(as_text(next(iter(entry.cells.values()), None))[:20]) in TOTALS:
            return "totals in place of a post"
        return None


@contextmanager
def open_table(file: FileLike, options: ReadOptions, findings: Findings) -> Iterator[Table]:
    """As `read_table`, for a caller that reports the findings itself."""
    with open_content(file, options, findings) as content:
        yield Table(name_of(file), content, options, findings)


@contextmanager
def read_table(file: FileLike, options: ReadOptions | None = None) -> Iterator[Table]:
    """Open a path, `-` for standard input, or a binary file object, whose `name` hints at its format.

    A file that cannot be read raises KibunError. The table's notes are logged as warnings when it closes.
    Times stay as they were written: `FileSource` reads them.
    """
    findings = Findings(name_of(file))
    try:
        with open_table(file, options or ReadOptions(), findings) as table:
            yield table
    finally:
        for note in findings.notes():
            logger.warning("%s", note)


def count_rows(path: Path, options: ReadOptions) -> int | None:
    """How many rows `every_row` yields, found by reading the file. None for a pipe, which can be read only once."""
    if str(path) == "-" or not path.is_file():
        return None
    with open_content(path, options, Findings(name_of(path))) as content:
        return sum(1 for _ in content.entries)
