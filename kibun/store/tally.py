"""Counting repeats among more values than fit in memory, in a temporary database."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from kibun.errors import KibunError

_CACHE_KIB = 32_000


@contextmanager
def open_tally() -> Iterator[Callable[[int], int]]:
    """Yield a function that counts a 63-bit value, and returns how many times it was counted before."""
    # An unnamed database spills to a file that SQLite removes, even after a crash.
    with closing(sqlite3.connect("", check_same_thread=False)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        cursor.execute("PRAGMA journal_mode = OFF")
        cursor.execute("CREATE TABLE tally (value INTEGER PRIMARY KEY, repeats INTEGER NOT NULL)")

        def count(value: int) -> int:
            try:
                if cursor.execute("INSERT OR IGNORE INTO tally VALUES (?, 0)", (value,)).rowcount:
                    return 0
                cursor.execute("UPDATE tally SET repeats = repeats + 1 WHERE value = ?", (value,))
                return int(cursor.execute("SELECT repeats FROM tally WHERE value = ?", (value,)).fetchone()[0])
            except sqlite3.OperationalError as error:
                raise KibunError(f"Cannot write a temporary file: {error}. Set TMPDIR to a folder with room.") from None

        yield count
