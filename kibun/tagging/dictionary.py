"""A user's dictionary, which folds spelling variants into one form."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions, read_table
from kibun.ingest.files.options import InputFormat
from kibun.text import normalize

LONGEST_SPELLING = 100
_SEPARATORS = re.compile("[,，、､\t]")
_LATIN_PAIR = re.compile("[a-z]{2}")


def read_dictionary(file: Path) -> dict[str, str]:
    """Map each spelling to its entry. A line of the file is an entry and then its variants."""
    entries: dict[str, str] = {}
    with read_table(file, ReadOptions(input_format=InputFormat.TEXT)) as table:
        for row in table:
            spellings = list(filter(None, map(normalize, _SEPARATORS.split(row.text))))
            for spelling in spellings:
                if len(spelling) > LONGEST_SPELLING:
                    raise KibunError(f"{file}, line {row.line}: a spelling is over {LONGEST_SPELLING} characters long.")
                if entries.setdefault(spelling, spellings[0]) != spellings[0]:
                    raise KibunError(
                        f"{file}, line {row.line}: {spelling!r} already belongs to {entries[spelling]!r}. Keep one."
                    )
    if not entries:
        raise KibunError(f"{file} has no entries. Write one a line, followed by its variants: グラフィック,グラ,画質")
    return entries


class Dictionary:
    """Finds the longest spelling at each place, in time that does not grow with the number of entries."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = entries
        lengths: dict[str, set[int]] = {}
        for spelling in entries:
            lengths.setdefault(spelling[0], set()).add(len(spelling))
        self._lengths = {initial: sorted(each, reverse=True) for initial, each in lengths.items()}

    def entries_in(self, text: str) -> list[str]:
        return [entry for _, _, entry in self._matches(text)]

    def fold(self, text: str) -> str:
        parts: list[str] = []
        done = 0
        for start, end, entry in self._matches(text):
            parts += text[done:start], entry
            done = end
        return "".join(parts) + text[done:]

    def _matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        done = 0
        for start in [place for place, character in enumerate(text) if character in self._lengths]:
            if start < done:
                continue
            for length in self._lengths[text[start]]:
                end = start + length
                entry = self._entries.get(text[start:end])
                if entry and not _inside_word(text, start) and not _inside_word(text, end):
                    yield start, end, entry
                    done = end
                    break


def _inside_word(text: str, place: int) -> bool:
    return place > 0 and _LATIN_PAIR.match(text, place - 1) is not None
