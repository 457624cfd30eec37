"""The values of JSON Lines and of JSON documents, one at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from kibun.errors import KibunError
from kibun.ingest.files import columns
from kibun.ingest.files.decoding import MAX_LINE_LENGTH, UNDECODABLE, UNDECODABLE_PROBLEM

MAX_DEPTH = 100
_TOO_DEEP = f"JSON nested more than {MAX_DEPTH} deep"
_LISTS_OF_POSTS = frozenset({"data", "posts", "tweets", "statuses", "items", "records", "results", "comments", "feed"})
_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s\ufeff]*")


class Value(NamedTuple):
    line: int
    value: Any
    problem: str | None = None


def line_values(lines: Iterable[str]) -> Iterator[Value]:
    for number, line in enumerate(lines, 1):
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            yield _checked(number, _DECODER.decode(line.removesuffix(",")), line)
        except RecursionError:
            yield Value(number, None, _TOO_DEEP)
        except ValueError:
            yield Value(number, None, "invalid JSON")


def _checked(line: int, value: Any, written: str) -> Value:
    if UNDECODABLE in written:
        return Value(line, None, UNDECODABLE_PROBLEM)
    if written.count("[") + written.count("{") > MAX_DEPTH and _is_too_deep(value):
        return Value(line, None, _TOO_DEEP)
    if "\\ud" in written or "\\uD" in written:
        try:
            msgspec.json.encode(value)
        except UnicodeEncodeError:
            # Half an emoji, left by a program that cut the text. Nothing downstream can write one.
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return Value(line, value)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return bool(level)


class Document:
    """Walks a document's list of posts without holding the list. Each item is parsed by the `json` module."""

    def __init__(self, pieces: Iterable[str], name: str) -> None:
        self._pieces, self._name = iter(pieces), name
        self._buffer, self._position, self._line = "", 0, 1

    def values(self) -> Iterator[Value]:
        """The items of a list, or of an object's list of posts. Any other value is yielded whole."""
        while opening := self._peek():
            if opening == "[":
                yield from self._items()
            elif opening == "{":
                yield from self._object()
            else:
                yield self._value()
            self._take(",")
            self._take(";")

    def _items(self) -> Iterator[Value]:
        self._take("[")
        while not self._take("]"):
            yield self._value()
            self._end_item("]")

    def _object(self) -> Iterator[Value]:
        members: dict[str, Any] = {}
        line, listed, problem = self._line, False, None
        self._take("{")
        while not self._take("}"):
            key = self._value().value
            if not (isinstance(key, str) and self._take(":")):
                raise self._invalid(self._line, "expecting a quoted name and ':'")
            if key in _LISTS_OF_POSTS and self._peek() == "[" and "text" not in map(columns.fold, members):
                listed = True
                yield from self._items()
            else:
                _, members[key], fault = self._value()
                problem = problem or fault
            self._end_item("}")
        if not listed:
            yield Value(line, members, problem)

    def _end_item(self, closing: str) -> None:
        if not self._take(",") and self._peek() != closing:
            raise self._invalid(self._line, f"expecting ',' or '{closing}'")

    def _value(self) -> Value:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except RecursionError:
                raise self._invalid(self._line, _TOO_DEEP) from None
            except json.JSONDecodeError as error:
                line = self._line + self._buffer.count("\n", self._position, error.pos)
                if len(self._buffer) - self._position > MAX_LINE_LENGTH:
                    raise self._invalid(line, f"no value ends within {MAX_LINE_LENGTH:,} characters") from None
                if not self._read_more():
                    raise self._invalid(line, error.msg.lower().removesuffix(" at")) from None
                continue
            except ValueError:
                raise self._invalid(self._line, "a number of thousands of digits") from None
            # A number near the end of the buffer may go on in the next piece.
            if end + 2 < len(self._buffer) or not self._read_more():
                found = _checked(self._line, value, self._buffer[self._position : end])
                self._advance(end)
                return found

    def _read_more(self) -> bool:
        """At least double what is unread, so that a long value is parsed only a few times."""
        parts = [self._buffer[self._position :]]
        added = 0
        while added <= len(parts[0]) and (piece := next(self._pieces, None)) is not None:
            parts.append(piece)
            added += len(piece)
        if added:
            self._buffer, self._position = "".join(parts), 0
        return added > 0

    def _peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while True:
            self._advance(_SPACE.match(self._buffer, self._position).end())  # type: ignore[union-attr]
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._position += found
        return found

    def _advance(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._position, end)
        self._position = end

    def _invalid(self, line: int, cause: str) -> KibunError:
        return KibunError(f"Cannot read the JSON at line {line} of {self._name}: {cause}. Correct it or save it again.")
