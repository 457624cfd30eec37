"""What every format's reader yields, and where it reports what the user should know."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec import Struct

from kibun.ingest.x_posts import XPost

_LINES_SHOWN = 10
_SAMPLED_ENTRIES = 200
_NESTED_LEVELS = 3


class Entry(Struct):
    line: int
    cells: dict[str, Any]
    problem: str | None = None
    """Why the row is bad, worded to follow "a row with"."""
    blank: bool = False
    x_post: XPost | None = None


class Content(NamedTuple):
    columns: list[str]
    entries: Iterator[Entry]
    paths: list[str]
    """Where single values lie: the columns, with `user.name` and its siblings in place of the object `user`."""


def content_of_records(entries: Iterator[Entry]) -> Content:
    """For formats without a header, the columns are the keys of the first records."""
    sample = list(islice(entries, _SAMPLED_ENTRIES))
    columns = list(dict.fromkeys(key for entry in sample for key in entry.cells))
    leaves = [leaf for entry in sample for leaf in _leaves(entry.cells, _NESTED_LEVELS)]
    # A null may stand for a missing object, whose members other records have.
    objects = {path.rpartition(".")[0] for path, _ in leaves} - {path for path, value in leaves if value is not None}
    paths = list(dict.fromkeys(path for path, _ in leaves if path not in objects))
    return Content(columns, chain(sample, entries), paths)


def _leaves(cells: dict[str, Any], levels: int) -> Iterator[tuple[str, Any]]:
    for key, value in cells.items():
        if not isinstance(value, dict):
            yield key, value
        elif levels:
            yield from ((f"{key}.{path}", leaf) for path, leaf in _leaves(value, levels - 1))


class Findings:
    """Counts rows by what was found in them, keeping the first few line numbers of each kind."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.bad_rows = 0
        self._remarks: list[str] = []
        self._counts: Counter[tuple[str, str]] = Counter()
        self._lines: dict[tuple[str, str], list[int]] = {}

    def bad_row(self, problem: str, line: int) -> None:
        self.bad_rows += 1
        self._count("bad row", f"{problem}, not read", line)

    def odd_row(self, oddity: str, line: int) -> None:
        """Report a row that was read, but perhaps not as its owner expects."""
        self._count("row", oddity, line)

    def remark(self, sentence: str) -> None:
        self._remarks.append(sentence)

    def notes(self) -> list[str]:
        return [f"{self.file}: {note}" for note in [*map(self._sentence, self._counts), *self._remarks]]

    def _count(self, noun: str, finding: str, line: int) -> None:
        self._counts[noun, finding] += 1
        if self._counts[noun, finding] <= _LINES_SHOWN:
            self._lines.setdefault((noun, finding), []).append(line)

    def _sentence(self, kind: tuple[str, str]) -> str:
        count, (noun, finding) = self._counts[kind], kind
        plural, more = "s" * (count > 1), ", ..." * (count > _LINES_SHOWN)
        return f"{count:,} {noun}{plural} with {finding} (line{plural} {', '.join(map(str, self._lines[kind]))}{more})."
