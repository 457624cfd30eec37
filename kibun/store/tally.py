"""Counting repeats among more values than fit in memory, in a temporary database."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from kibun.errors import KibunError

_CACHE_KIB = 16_000
_KNOWN = "SELECT value, times FROM tally WHERE value IN (SELECT value FROM json_each(?))"
_SAVE = "INSERT OR REPLACE INTO tally SELECT CAST(key AS INTEGER), value FROM json_each(?)"


@contextmanager
def open_tally() -> Iterator[Callable[[list[int]], list[int]]]:
    """Yield a function that counts 63-bit values, and returns how many times each was counted before."""
    # An unnamed database spills to a file that SQLite removes, even after a crash.
    with closing(sqlite3.connect("", check_same_thread=False)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        cursor.execute("PRAGMA journal_mode = OFF")
        cursor.execute("CREATE TABLE tally (value INTEGER PRIMARY KEY, times INTEGER NOT NULL)")

        def count(values: list[int]) -> list[int]:
            try:
                times = dict(cursor.execute(_KNOWN, (json.dumps(values),)))
                before = []
                for value in values:
                    before.append(times.get(value, 0))
                    times[value] = before[-1] + 1
                cursor.execute(_SAVE, (json.dumps(times),))
                return before
            except sqlite3.OperationalError as error:
                raise KibunError(f"Cannot write a temporary file: {error}. Set TMPDIR to a folder with room.") from None

        yield count
