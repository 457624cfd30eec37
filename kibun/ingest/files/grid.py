"""Rows of cells, from delimited text or a sheet, made into named columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, repeat
from statistics import median_high
from typing import Any, NamedTuple

from kibun.emotions import EMOTIONS
from kibun.ingest.files import columns
from kibun.ingest.files.entries import Content, Entry, Findings
from kibun.ingest.files.options import ReadOptions
from kibun.records import as_text, unguard_formula

HEADER_SEARCH_ROWS = 30
MAX_COLUMNS = 16_384
_SAMPLED_ROWS = 200


class GridRow(NamedTuple):
    line: int
    cells: Sequence[Any]
    problem: str | None = None


class Header(NamedTuple):
    """A candidate for the header. The fields are in the order in which they decide between two."""

    has_text: bool
    known_names: int
    is_full: bool
    """It has as many cells filled as the usual row, which a title does not."""
    earliness: int

    @property
    def position(self) -> int:
        return -self.earliness


def filled(cells: Sequence[Any]) -> int:
    return sum(1 for cell in cells if as_text(cell).strip())


def find_header(rows: Sequence[GridRow], options: ReadOptions) -> Header:
    """The likeliest header among a table's first rows, of which none is empty."""
    usual = median_high(filled(row.cells) for row in rows)
    candidates = []
    for position, row in enumerate(rows[:1] if options.no_header else rows):
        names = [cell for cell in row.cells if isinstance(cell, str) and len(cell) < 200]
        has_text = any(columns.is_text(name, options.text_column) for name in names)
        is_full = filled(row.cells) >= usual
        # Without the text's name, a lone known word such as "Date" is more likely a title's.
        known = columns.count_known(names) if has_text or is_full else 0
        candidates.append(Header(has_text and not options.no_header, known, is_full, -position))
    return max(candidates)


def first_rows(rows: Iterable[GridRow]) -> list[GridRow]:
    return list(islice((row for row in rows if filled(row.cells)), HEADER_SEARCH_ROWS))


def tabulate(rows: Iterator[GridRow], options: ReadOptions, findings: Findings, delimiter: str | None) -> Content:
    """`delimiter` is what the rows were split at, and None for a sheet."""
    head = list(islice(dropwhile(lambda row: not filled(row.cells), rows), _SAMPLED_ROWS))
    sample = first_rows(head)
    if not sample:
        return Content([], iter(()), [])
    if options.no_header:
        width = median_high(len(row.cells) for row in sample)
        header = GridRow(0, ["text"] if width == 1 else [""] * width)
    else:
        header = sample[find_header(sample, options).position]
        if header is not sample[0]:
            findings.remark(f"The header is on line {header.line}; what is above it was skipped.")
    names = _names(header, sample)
    body = (row for row in chain(head, rows) if row.line > header.line)
    return Content(names, _entries(body, names, header, options, findings, delimiter), names)


def _names(header: GridRow, sample: list[GridRow]) -> list[str]:
    written = [as_text(cell).strip() for cell in header.cells[:MAX_COLUMNS]]
    # Spreadsheets pad a table with columns that were once formatted.
    while len(written) > 1 and not written[-1] and not any(filled(row.cells[len(written) - 1 :][:1]) for row in sample):
        written.pop()
    taken: set[str] = set()
    return [columns.unused_name(name or f"column_{number}", taken) for number, name in enumerate(written, 1)]


def _entries(
    rows: Iterator[GridRow],
    names: list[str],
    header: GridRow,
    options: ReadOptions,
    findings: Findings,
    delimiter: str | None,
) -> Iterator[Entry]:
    width, is_sheet = len(names), delimiter is None
    text_position = next((index for index, name in enumerate(names) if columns.is_text(name, options.text_column)), 0)
    guarded = delimiter == "," and set(EMOTIONS) <= set(names)  # Kibun's own CSV.
    for line, cells, problem in rows:
        # In a table of one column, an empty cell is all that marks a post without text.
        if _is_empty(cells) and not (width == 1 and cells == [""]):
            continue
        if width > 1 and not options.no_header and _repeats(cells, header.cells):
            continue
        if len(cells) > width and not _is_empty(cells[width:]):
            if is_sheet:
                findings.odd_row("cells beyond the last named column, which were left out", line)
            else:
                problem = problem or f"more than the header's {width} cells (a text may lack its quotes)"
        elif len(cells) < width and not is_sheet:
            if len(cells) <= text_position:
                problem = problem or "too few cells to hold the text"
            else:
                findings.odd_row(f"fewer than the header's {width} cells, the rest taken as empty", line)
        padded = chain(map(unguard_formula, cells) if guarded else cells, repeat(None if is_sheet else ""))
        yield Entry(line, dict(zip(names, padded, strict=False)), problem)


def _is_empty(cells: Sequence[Any]) -> bool:
    return not any(map(str.strip, map(as_text, cells)))


def _repeats(cells: Sequence[Any], header: Sequence[Any]) -> bool:
    """Whether this is the header again, as in files joined end to end, where it may follow a byte-order mark."""
    return cells[1:2] == header[1:2] and cells[1:] == header[1:] and as_text(header[0]) in as_text(cells[0])
