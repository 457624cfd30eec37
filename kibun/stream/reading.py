"""Reading sources into a channel, and moving their cursors once a transport says that the posts are safe."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from threading import Event as Flag
from typing import NamedTuple

from kibun.events import Checkpoint, Event, Gap, Post
from kibun.ingest.source import Source
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.leases import lock_source
from kibun.store.sources import load_checkpoint, record_gap, save_checkpoint
from kibun.stream import metrics
from kibun.stream.channel import Channel
from kibun.stream.crew import Crew


class Mark(NamedTuple):
    """A source's checkpoint or gap, travelling behind the events that it covers."""

    source: str
    progress: Checkpoint | Gap
    posts: int
    """Since the mark before."""
    last_post_at: datetime | None


@contextmanager
def reading(
    database: Database, sources: Sequence[Source], stop: Flag, capacity: int
) -> Iterator[tuple[Crew, Channel[Event | Mark]]]:
    """Lock the sources and read them until they end or `stop` is set.

    The block starts the channel's taker in the crew. The locks are held until it has ended.
    """
    by_name = {source.name: source for source in sources}
    inbox: Channel[Event | Mark] = Channel(capacity, senders=len(by_name))
    with ExitStack() as stack:
        for name in by_name:
            stack.enter_context(lock_source(database, name, stop))
        cursors = {name: starting_cursor(database, source) for name, source in by_name.items()}
        crew = stack.enter_context(Crew(stop))
        for name, source in by_name.items():
            crew.start(name, partial(_read, source, cursors[name], inbox, stop), inbox.finish)
        yield crew, inbox


def starting_cursor(database: Database, source: Source) -> str | None:
    # A file of which nothing is stored was sent to a topic that nobody read, and perhaps nobody will.
    if not source.live and source.name not in {feed.name for feed in list_feeds(database)}:
        return None
    checkpoint = load_checkpoint(database, source.name)
    return checkpoint.cursor if checkpoint else None


def save_marks(database: Database, marks: list[Mark]) -> None:
    # Gaps first: a cursor saved without its gap would claim that the span was covered.
    for mark in marks:
        if isinstance(mark.progress, Gap):
            record_gap(database, mark.source, mark.progress)
    newest = {
        mark.source: (mark.progress, mark.last_post_at) for mark in marks if isinstance(mark.progress, Checkpoint)
    }
    for source, (checkpoint, last_post_at) in newest.items():
        save_checkpoint(database, source, checkpoint, last_post_at)
        if checkpoint.covered_until:
            metrics.COVERED_UNTIL.labels(source).set(checkpoint.covered_until.timestamp())
    for mark in marks:
        metrics.POSTS_READ.labels(mark.source).inc(mark.posts)


def _read(source: Source, cursor: str | None, inbox: Channel[Event | Mark], stop: Flag) -> None:
    posts, last_post_at = 0, None
    for item in source.read(cursor, stop):
        if isinstance(item, Checkpoint | Gap):
            inbox.put(Mark(source.name, item, posts, last_post_at))
            posts = 0
            continue
        if isinstance(item, Post):
            posts += 1
            if source.live and item.created_at:
                last_post_at = max(item.created_at, last_post_at or item.created_at)
        inbox.put(item)
