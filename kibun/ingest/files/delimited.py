"""CSV and TSV, whose quotes may be syntax or may be part of a post."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kibun.ingest.files.decoding import MAX_LINE_LENGTH, UNDECODABLE, UNDECODABLE_PROBLEM
from kibun.ingest.files.entries import Findings
from kibun.ingest.files.grid import GridRow, Header, filled, find_header, first_rows
from kibun.ingest.files.options import ReadOptions

MAX_ROW_LINES = 10_000
DELIMITERS = "\t,;|"
_NO_DELIMITER = "\udcfe"
"""For a table of one column, in which a comma is part of the text. Decoded text never holds it."""
_DIGITS = re.compile(r"\d+")


class Layout(NamedTuple):
    header: Header
    regularity: float
    """The share of the first rows that are as wide as the header; 0 for a table of one column."""
    rows: int
    width: int
    delimiter: str
    padded: bool
    """A space follows each delimiter."""

    @property
    def is_clearly_a_table(self) -> bool:
        """For a file whose name does not say, and which may just as well be one post a line."""
        if self.width == 1:
            return self.header.has_text and self.header.position == 0
        if self.header.has_text:
            return self.header.known_names > 1 or self.delimiter == "\t" or self.regularity > 0.5
        return self.rows > 1 and self.regularity > 0.9 and (self.delimiter == "\t" or self.header.known_names > 0)


def find_layout(first_lines: list[str], delimiters: str, options: ReadOptions) -> Layout | None:
    """Choose the delimiter under which the header is best recognised and the rows are most regular."""
    layouts = []
    for delimiter in delimiters:
        if rows := first_rows(Splitter(first_lines, delimiter, Findings(""))):
            header = find_header(rows, options)
            names, body = rows[header.position].cells, rows[header.position :]
            regularity = sum(len(row.cells) == len(names) for row in body) / len(body) if filled(names) > 1 else 0
            padded = delimiter != "\t" and len(names) > 1 and all(name.startswith(" ") for name in names[1:])
            layouts.append(Layout(header, regularity, len(body), len(names), delimiter, padded))
    return max(layouts, key=lambda layout: (*layout.header[:2], layout.regularity), default=None)


def split_rows(lines: Iterable[str], layout: Layout, findings: Findings) -> Iterator[GridRow]:
    delimiter = layout.delimiter if layout.width > 1 else _NO_DELIMITER
    return iter(Splitter(lines, delimiter, findings, layout.width, layout.padded))


class Splitter:
    """Reads quotes strictly. Where that fails or would swallow other rows, the line is read with them as text."""

    def __init__(
        self, lines: Iterable[str], delimiter: str, findings: Findings, width: int = 0, padded: bool = False
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
        self._source = iter(lines)
        self._unread: deque[str] = deque()
        self._delimiter, self._findings, self._width, self._padded = delimiter, findings, width, padded
        separator = re.escape(delimiter)
        self._cell = re.compile(rf'{" *" * padded}(?:"((?:[^"]|"")*+)" *|([^{separator}]*))(?:{separator}|\Z)')

    def __iter__(self) -> Iterator[GridRow]:
        number = 1
        while (line := self._next_line()) is not None:
            lines = [line]
            cells = self._quoted(lines, number) if '"' in line else self._plain(line)
            damaged = any(UNDECODABLE in part for part in lines)
            if damaged:
                cells = [cell.replace(UNDECODABLE, "\ufffd") for cell in cells]
            yield GridRow(number, cells, UNDECODABLE_PROBLEM if damaged else None)
            number += len(lines)

    def _next_line(self) -> str | None:
        return self._unread.popleft() if self._unread else next(self._source, None)

    def _plain(self, line: str) -> list[str]:
        line = line.rstrip("\r\n")
        cells = line.split(self._delimiter) if line else []
        return [cell.lstrip(" ") for cell in cells] if self._padded else cells

    def _quoted(self, lines: list[str], number: int) -> list[str]:
        """Read the row that starts at the one line in `lines`, and leave there the lines that it takes up."""
        reader = csv.reader(self._feed(lines), delimiter=self._delimiter, skipinitialspace=self._padded, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        if cells is not None and self._accepts(cells, lines, number):
            return cells
        self._unread.extendleft(reversed(lines[1:]))
        del lines[1:]
        cells, plain = self._lenient(lines[0]), self._plain(lines[0])
        cells = plain if len(cells) < self._width == len(plain) else cells
        if any(cell.startswith('"') for cell in cells):
            self._findings.odd_row("a stray quote, kept as part of the text", number)
        return cells

    def _feed(self, lines: list[str]) -> Iterator[str]:
        yield lines[0]
        length = closings = 0
        while len(lines) < MAX_ROW_LINES and length < MAX_LINE_LENGTH and (line := self._next_line()) is not None:
            lines.append(line)
            length += len(line)
            closings += '"' in line.replace('""', "")
            if self._width and closings > self._width:
                return
            yield line

    def _accepts(self, cells: list[str], lines: list[str], number: int) -> bool:
        """Whether a row that is well quoted is also what its writer meant."""
        if len(lines) == 1:
            return not len(cells) < self._width == len(self._plain(lines[0]))
        as_rows = [row for row in map(self._plain, lines) if row]
        if sum(len(row) >= self._width for row in as_rows) * 3 < len(as_rows) * 2 or len(as_rows[0]) < self._width:
            return True
        # Each line could be a row. CSV writers always quote, but many TSV writers never do: believe those whose lines
        # have a column in common, such as an id or a time.
        alike = any(_DIGITS.sub("0", a) == _DIGITS.sub("0", b) for a, b in zip(as_rows[0], as_rows[-1], strict=False))
        if self._width and (len(cells) != self._width or (alike and self._delimiter == "\t")):
            return False
        self._findings.odd_row("a quoted cell of several lines, read as one post though each could be a row", number)
        return True

    def _lenient(self, line: str) -> list[str]:
        line, cells, position = line.rstrip("\r\n"), [], 0
        while match := self._cell.match(line, position):
            cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
            position = match.end()
            if not match[0].endswith(self._delimiter):
                break
        return cells
