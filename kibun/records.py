"""Writing records as a table, CSV or JSON Lines, with users' text kept as text."""

import csv
import io
import math
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, time
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from rich.cells import cell_len

from kibun.errors import KibunError

Record = Mapping[str, Any]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


_EXTENSIONS = {".txt": Format.TABLE, ".csv": Format.CSV, ".jsonl": Format.JSONL, ".ndjson": Format.JSONL}
_MEASURED_ROWS = 200
_WIDEST_COLUMN = 48
_MOST_DECIMALS = 4

# Japanese Excel starts a formula at the full-width signs too. Leading apostrophes count, to keep guarding reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－−＠])")
_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# JSON allows these raw, but terminals obey the first range and some readers break lines at the rest.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")
_JSON = msgspec.json.Encoder(enc_hook=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))


def write_records(
    records: Iterable[Record],
    columns: Sequence[str],
    format: Format | None = None,
    output: Path | BinaryIO | None = None,
    *,
    extra_keys: bool = False,
) -> None:
    """Stream the records' `columns` to a file, or to standard output. None, NaN and a missing key are all null.

    With `extra_keys`, JSON Lines holds each record's own keys, whether or not `columns` has them.
    """
    format = choose_format(format, output if isinstance(output, Path) else None)
    with open_output(output) as stream:
        if format == Format.CSV:
            # Without a byte-order mark Japanese Excel assumes CP932, but programs down a pipe do not expect one.
            lines = _csv_lines(records, columns, mark="\ufeff" if output is not None or _is_new_file(stream) else "")
        elif format == Format.JSONL:
            lines = _json_lines(records if extra_keys else ({key: row.get(key) for key in columns} for row in records))
        else:
            lines = _table_lines(records, columns)
        for line in lines:
            stream.write(line.encode(errors="replace"))


def choose_format(format: Format | None, output: Path | None) -> Format:
    """The format asked for, else the one that the output's extension names, else a table."""
    if format or output is None:
        return Format(format or Format.TABLE)
    if output.suffix.lower() not in _EXTENSIONS:
        raise KibunError(f"Cannot tell what to write in {output}. End its name in .csv or .jsonl, or give --format.")
    return _EXTENSIONS[output.suffix.lower()]


def refuse_overwrite(source: Path | str, output: Path | None) -> None:
    """Stop a command from replacing the file that it reads, which may be standard input."""
    if output is None or not output.is_file():
        return
    try:
        same = os.path.samestat(os.fstat(0) if str(source) == "-" else Path(source).stat(), output.stat())
    except OSError:
        return  # The reader names what is wrong with the input.
    if same:
        raise KibunError(f"{output} is the input file. Give --output another name.")


@contextmanager
def open_output(output: Path | BinaryIO | None) -> Iterator[BinaryIO]:
    """Open a file, which appears only once it is complete, or standard output. A closed pipe ends the program."""
    try:
        if output is None:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif not isinstance(output, Path):
            yield output
        elif output.exists() and not output.is_file():
            with output.open("wb") as device:
                yield device
        else:
            with _replacing(output.resolve()) as file:
                yield file
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(0) from None
    except OSError as error:
        raise KibunError(
            f"Cannot write {output or 'the results'}: {error.strerror or error}. "
            "Check that the folder exists and has room, and that no other program has the file open."
        ) from None


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    partial = target.with_name(f".kibun-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _is_new_file(stream: BinaryIO) -> bool:
    """Whether the shell redirected the stream to an empty file that a user could open later."""
    try:
        status = os.fstat(stream.fileno())
    except io.UnsupportedOperation:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_nlink > 0 and status.st_size == 0


def as_text(value: Any) -> str:
    """A cell's value as a user would type it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return _JSON.encode(value).decode() if isinstance(value, dict | list | tuple) else str(value)


def printable(text: str) -> str:
    """The text on one line, with every character that a terminal would obey spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def guard_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would evaluate."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


class _Echo:
    """A file for `csv.writer` that hands each line back."""

    def write(self, line: str) -> str:
        return line


def _csv_lines(records: Iterable[Record], columns: Sequence[str], mark: str) -> Iterator[str]:
    writer = csv.writer(_Echo())
    yield mark + writer.writerow(map(guard_formula, columns))
    for record in records:
        yield writer.writerow([guard_formula(as_text(record.get(column))) for column in columns])


def _json_lines(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", _JSON.encode(record).decode()) + "\n"


def _table_lines(records: Iterable[Record], columns: Sequence[str]) -> Iterator[str]:
    """Align on the first rows, so that the rest can stream. A longer cell overflows; nothing is cut."""
    columns = sorted(columns, key=lambda column: column == "text")  # Last, where its length disturbs nothing.
    rows: Iterator[Sequence[Any]] = ([record.get(column) for column in columns] for record in records)
    first_rows = list(islice(rows, _MEASURED_ROWS))
    layouts = [_ColumnLayout(column, [row[index] for row in first_rows]) for index, column in enumerate(columns)]
    for row in chain([columns], first_rows, rows):
        yield "  ".join(layout.fit(value) for layout, value in zip(layouts, row, strict=True)).rstrip(" ") + "\n"


class _ColumnLayout:
    def __init__(self, name: str, values: list[Any]) -> None:
        present = [value for value in values if as_text(value)]
        self._numeric = bool(present) and all(isinstance(value, int | float) for value in present)
        decimals = (len(str(value).partition(".")[2]) for value in present if isinstance(value, float))
        self._decimals = min(max(decimals, default=_MOST_DECIMALS), _MOST_DECIMALS)
        self._width = min(max(cell_len(self._show(value)) for value in [name, *values]), _WIDEST_COLUMN)

    def fit(self, value: Any) -> str:
        shown = self._show(value)
        padding = " " * (self._width - cell_len(shown))
        return padding + shown if self._numeric else shown + padding

    def _show(self, value: Any) -> str:
        if isinstance(value, float) and math.isfinite(value):
            rounded = round(value, _MOST_DECIMALS)
            return f"{value:.{self._decimals}f}" if round(value, self._decimals) == rounded else str(rounded)
        return printable(as_text(value))
