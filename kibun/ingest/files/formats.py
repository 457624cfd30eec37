"""Telling a file's format from its bytes and its name, and handing it to that format's reader."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipFile

from kibun.errors import KibunError
from kibun.ingest.files import streams
from kibun.ingest.files.binary import read_parquet, read_workbook
from kibun.ingest.files.decoding import UNDECODABLE, UNDECODABLE_PROBLEM, decode, split_lines
from kibun.ingest.files.delimited import DELIMITERS, find_layout, split_rows
from kibun.ingest.files.entries import Content, Entry, Findings, content_of_records
from kibun.ingest.files.grid import tabulate
from kibun.ingest.files.json_posts import json_entries
from kibun.ingest.files.json_values import Document, line_values
from kibun.ingest.files.options import InputFormat, ReadOptions
from kibun.ingest.files.x_archive import ASSIGNMENT, POSTS_FILE, SIDE_FILE, Opener, archive_entries

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1", b"\xd0\xcf\x11\xe0"
_EXTENSIONS = {f".{format}": format for format in InputFormat} | {".ndjson": InputFormat.JSONL}
# Stricter than a bracket, with which a post may well begin.
_JSON_OPENING = re.compile(r'\s*(?:\{\s*"[^"\n]*"\s*:|\[\s*(?:\{\s*"|"[^\n]*"\s*[,\]]|\]\s*\Z))')
_OBJECT_ON_EACH_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_LAYOUT_LINES = 200


@contextmanager
def open_content(file: streams.FileLike, options: ReadOptions, findings: Findings) -> Iterator[Content]:
    with ExitStack() as stack:
        with streams.reading_errors(findings.file):
            content = _Opening(file, options, findings, stack).content()
        if not content.columns:
            _require_no_rows(content.entries, findings.file)
            content = Content([options.text_column or "text"], iter(()), [options.text_column or "text"])
            findings.remark("The file holds no rows.")
        yield content._replace(entries=_with_reading_errors(content.entries, findings.file))


def _require_no_rows(entries: Iterator[Entry], name: str) -> None:
    if first := next(entries, None):
        raise KibunError(
            f"{name} does not begin with posts: line {first.line} has {first.problem or 'an empty object'}. "
            "If it is not JSON, name its format with --input-format."
        )


def _with_reading_errors(entries: Iterator[Entry], name: str) -> Iterator[Entry]:
    with streams.reading_errors(name):
        yield from entries


class _Opening:
    def __init__(self, file: streams.FileLike, options: ReadOptions, findings: Findings, stack: ExitStack) -> None:
        self._file, self._options, self._findings, self._stack = file, options, findings, stack
        self._name = streams.name_of(file)

    def content(self) -> Content:
        original = streams.open_bytes(self._file, self._stack)
        stream, name = streams.peekable(original), self._name
        seekable = original if original.seekable() else None
        if stream.peek().startswith(_GZIP):
            stream, name, seekable = streams.gunzip(stream, name), name.lower().removesuffix(".gz"), None
        if not stream.peek().startswith((*_ZIP, _PARQUET)):
            return self._text(stream, name)
        is_parquet = stream.peek().startswith(_PARQUET)
        seekable = seekable or streams.spool(stream, self._stack)
        return read_parquet(seekable, self._name) if is_parquet else self._zip(seekable)

    def _zip(self, stream: IO[bytes]) -> Content:
        try:
            archive = self._stack.enter_context(ZipFile(stream))
        except (ValueError, NotImplementedError) as error:
            raise KibunError(f"Cannot open {self._name} as a ZIP ({error}). Unpack it, and name its file.") from None
        members = [item for item in archive.infolist() if not item.filename.endswith("/")]
        members = [item for item in members if "__MACOSX" not in item.filename]
        if any(item.filename == "xl/workbook.xml" for item in members):
            packed, unpacked = sum(item.compress_size for item in members), sum(item.file_size for item in members)
            streams.check_expansion(self._name, packed, unpacked)
            return read_workbook(stream, self._options, self._findings, self._stack)
        openers = {
            PurePosixPath(item.filename.replace("\\", "/")): partial(streams.open_member, archive, item, self._name)
            for item in members
        }
        if parts := [path for path in openers if POSTS_FILE.fullmatch(path.name)]:
            parts.sort(key=lambda path: (len(path.name), path))
            texts = (decode(self._stack.enter_context(openers[part]()), "utf-8", self._name) for part in parts)
            return self._x_archive(
                texts, [opener for path, opener in openers.items() if SIDE_FILE.fullmatch(path.name)]
            )
        if len(openers) == 1:
            [(path, opener)] = openers.items()
            return self._text(streams.peekable(self._stack.enter_context(opener())), path.name)
        raise KibunError(f"{self._name} is neither an Excel workbook nor an X archive. Unpack it, and name its files.")

    def _x_archive(self, parts: Iterable[Iterator[str]], side_files: Iterable[Opener]) -> Content:
        return content_of_records(archive_entries(parts, side_files, self._name))

    def _files_beside_posts(self) -> list[Opener]:
        if not (isinstance(self._file, str | Path) and POSTS_FILE.fullmatch(self._name)):
            return []
        paths = sorted(Path(self._file).parent.glob("*.js"))
        if others := [path.name for path in paths if POSTS_FILE.fullmatch(path.name) and path.name != self._name]:
            self._findings.remark(f"The archive has more posts in {', '.join(others)}. Its ZIP holds them all.")
        return [partial(streams.open_bytes, path, self._stack) for path in paths if SIDE_FILE.fullmatch(path.name)]

    def _text(self, stream: io.BufferedReader, name: str) -> Content:
        if stream.peek().startswith(_OLD_EXCEL):
            raise KibunError(f"{self._name} is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
        rest = decode(stream, self._options.encoding, self._name)
        start = "".join(islice(rest, 2))
        pieces = chain([start], rest)
        if ASSIGNMENT.match(start):
            return self._x_archive([pieces], self._files_beside_posts())
        format = self._options.input_format or _guess_format(name, start)
        if format not in (InputFormat.JSON, InputFormat.JSONL):
            return self._lines(split_lines(pieces, self._name), format)
        if format == InputFormat.JSON:
            values = Document(pieces, self._name).values()
        else:
            values = line_values(split_lines(pieces, self._name))
        return content_of_records(json_entries(values, self._options.text_column))

    def _lines(self, lines: Iterator[str], format: InputFormat | None) -> Content:
        options = self._options
        head = list(islice(lines, _LAYOUT_LINES))
        lines = chain(head, lines)
        if format != InputFormat.TEXT:
            # Equally good delimiters are tried in this order.
            layout = find_layout(head, ",\t;|" if format == InputFormat.CSV else DELIMITERS, options)
            if layout is None and format:
                return Content([], iter(()), [])
            if layout and (format or options.text_column or (layout.is_clearly_a_table and not options.no_header)):
                if layout.width == 1 and not (format or options.text_column):
                    self._findings.remark("The first line was taken as a header. If it is a post, give --no-header.")
                return tabulate(split_rows(lines, layout, self._findings), options, self._findings, layout.delimiter)
        return Content(["text"], _one_post_a_line(lines), ["text"])


def _guess_format(name: str, start: str) -> InputFormat | None:
    """None for text that may be a table or one post a line."""
    named = _EXTENSIONS.get(PurePosixPath(name).suffix.lower())
    is_json = _JSON_OPENING.match(start) is not None
    if named == InputFormat.JSONL and not (is_json and start.lstrip().startswith(("[", "{\n", "{\r"))):
        return named
    if named == InputFormat.JSON or is_json:
        # A first line too long to see the end of is a page from twarc2, unless the name says that it is a document.
        one_long_line = named is None and start.lstrip().startswith("{") and "\n" not in start
        return InputFormat.JSONL if one_long_line or _OBJECT_ON_EACH_LINE.match(start) else InputFormat.JSON
    return named


def _one_post_a_line(lines: Iterable[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if UNDECODABLE in line:
            yield Entry(number, {}, UNDECODABLE_PROBLEM)
        else:
            yield Entry(number, {"text": line.rstrip("\r\n")}, blank=line.isspace())
