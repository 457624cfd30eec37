"""A file as a source of posts."""

import hashlib
import logging
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import batched
from threading import Event as Flag
from weakref import finalize

from msgspec import structs

from kibun.events import Checkpoint, Feed, Post
from kibun.ingest.files.dates import UnknownDateOrderError
from kibun.ingest.files.entries import Findings
from kibun.ingest.files.identity import PostMaker
from kibun.ingest.files.options import ReadOptions
from kibun.ingest.files.streams import FileLike, name_of, rereadable
from kibun.ingest.files.table import open_table
from kibun.ingest.files.times import TimeReader, settle_date_order
from kibun.store.tally import open_tally

logger = logging.getLogger(__name__)

CHECKPOINT_ROWS = 1000
# Few enough that a file of very long texts is not held in memory.
_ROWS_TALLIED_AT_ONCE = 250
_ROWS_BETWEEN_SIGNS_OF_LIFE = 250_000


class FileSource:
    """Creating one reads the file through once, so that one that cannot be read fails before anything is stored.

    That pass logs its notes (bad rows, the zone assumed, the span found) as warnings.
    """

    live = False
    name: str
    """Also the feed's name: the file's, and a digest of its posts. Other posts never inherit this cursor."""
    total: int
    """The number of posts in the file."""
    bad_rows: int
    notes: list[str]

    def __init__(self, file: FileLike, options: ReadOptions | None = None) -> None:
        self._file, discard_copy = rereadable(file)
        finalize(self, discard_copy)
        self._options = options or ReadOptions()
        try:
            self._survey()
        except UnknownDateOrderError:
            with open_table(self._file, self._options, Findings(name_of(file))) as table:
                self._options = replace(self._options, date_order=settle_date_order(table))
            self._survey()
        for note in self.notes:
            logger.warning("%s", note)

    def done(self, cursor: str | None) -> int:
        """How many posts reading from this cursor skips."""
        return int(cursor or 0)

    def read(self, cursor: str | None, stop: Flag) -> Iterator[Post | Checkpoint]:
        done = count = self.done(cursor)
        if done >= self.total:
            return
        feeds = (Feed(self.name),)
        # Rows before the cursor are counted too: a later copy's number depends on them.
        with closing(_with_unique_keys(self._posts(Findings(name_of(self._file))))) as keyed:
            for count, (key, post) in enumerate(keyed, 1):
                if count > done:
                    yield structs.replace(post, key=key, feeds=feeds)
                    if count % CHECKPOINT_ROWS == 0:
                        yield Checkpoint(str(count))
                if stop.is_set():
                    break
        yield Checkpoint(str(max(count, done)))

    def _survey(self) -> None:
        findings = Findings(name_of(self._file))
        digest = hashlib.blake2b(digest_size=5)
        self.total = 0
        for post in self._posts(findings):
            digest.update(f"{post.key} {post.version}\n".encode())
            self.total += 1
            if self.total % _ROWS_BETWEEN_SIGNS_OF_LIFE == 0:
                logger.info("%s: checked %s rows.", findings.file, f"{self.total:,}")
        self.name = f"{findings.file}@{digest.hexdigest()}"
        self.bad_rows, self.notes = findings.bad_rows, findings.notes()

    def _posts(self, findings: Findings) -> Iterator[Post]:
        """Posts without feeds, in which identical rows still share a key."""
        with open_table(self._file, self._options, findings) as table:
            times, maker = TimeReader(table, self._options, findings), PostMaker(table, findings)
            for row in table:
                yield maker.post(row, times.read(row))
            times.report()


def _with_unique_keys(posts: Iterator[Post]) -> Generator[tuple[str, Post]]:
    """Number the copies of a row after the first."""
    with open_tally() as tally:
        for group in batched(posts, _ROWS_TALLIED_AT_ONCE, strict=False):
            earlier = iter(tally([int(post.key[-15:], 16) for post in group if post.key.startswith("row:")]))
            for post in group:
                copies = next(earlier) if post.key.startswith("row:") else 0
                yield f"{post.key}-{copies}" if copies else post.key, post
