"""How much is stored, answered without scanning the posts."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func, select

from kibun.clock import from_millis, to_millis
from kibun.store.database import Database
from kibun.store.schema.posts import ALL_FEEDS, ALL_TOPICS, BUCKET_WIDTHS, EVERY_POST, aggregates, totals

__all__ = [
    "ALL_TOPICS",
    "EVERY_POST",
    "Totals",
    "database_bytes",
    "dated_span",
    "first_and_last_minute",
    "load_totals",
    "posts_between",
]


class Totals(NamedTuple):
    posts: int = 0
    unscored: int = 0
    undated: int = 0
    """Future-dated posts included."""


def load_totals(database: Database) -> dict[tuple[int, int], Totals]:
    """Return counts by (feed id, topic id), with zeros for any other pair. The feed EVERY_POST holds all posts."""
    with database.read() as connection:
        rows = connection.execute(select(totals)).all()
    counts = {(feed, topic): Totals(posts, posts - scored, posts - dated) for feed, topic, posts, scored, dated in rows}
    return defaultdict(Totals, counts)


def dated_span(
    database: Database, feed_id: int = ALL_FEEDS, topic_id: int = ALL_TOPICS
) -> tuple[datetime, datetime] | None:
    """Return the whole minutes that hold a feed and topic's dated posts, the end exclusive; None if there are none."""
    width = min(BUCKET_WIDTHS)
    series = aggregates.c.feed_id == feed_id, aggregates.c.topic_id == topic_id, aggregates.c.width == width
    with database.read() as connection:
        # Apart, each is one step into the index.
        first, last = (
            connection.scalar(select(end(aggregates.c.bucket)).where(*series)) for end in (func.min, func.max)
        )
    return None if first is None or last is None else (from_millis(first), from_millis(last + width))


def first_and_last_minute(database: Database, feed_id: int) -> tuple[datetime, datetime] | None:
    """Return the minutes of a feed's first and last dated posts, as a span is shown to people."""
    span = dated_span(database, feed_id)
    return span and (span[0], span[1] - timedelta(milliseconds=min(BUCKET_WIDTHS)))


def posts_between(database: Database, feed_id: int, start: datetime, end: datetime) -> int:
    """Count a feed's posts in the minutes that begin within the span."""
    count = select(func.sum(aggregates.c.posts)).where(
        aggregates.c.feed_id == feed_id,
        aggregates.c.topic_id == ALL_TOPICS,
        aggregates.c.width == min(BUCKET_WIDTHS),
        aggregates.c.bucket >= to_millis(start),
        aggregates.c.bucket < to_millis(end),
    )
    with database.read() as connection:
        return int(connection.scalar(count) or 0)


def database_bytes(database: Database) -> int:
    """Return its size, without the write-ahead log."""
    with database.read() as connection:
        if database.file:
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(connection.exec_driver_sql(size).scalar_one())
        return int(connection.execute(select(func.pg_database_size(func.current_database()))).scalar_one())
