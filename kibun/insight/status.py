"""What a database holds and how it is growing, read without scanning its posts."""

import shutil
from datetime import datetime, timedelta
from typing import NamedTuple

from kibun import clock
from kibun.models.registry import list_models
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.set_aside import count_set_aside
from kibun.store.sources import SourceState, list_sources
from kibun.store.topics import list_topics
from kibun.store.totals import (
    ALL_TOPICS,
    EVERY_POST,
    database_bytes,
    dated_span,
    first_and_last_minute,
    load_totals,
    posts_between,
)

_DAY = timedelta(days=1)


class FeedSummary(NamedTuple):
    name: str
    live: bool
    by_emoji: bool
    posts: int
    unscored: int
    undated: int
    start: datetime | None
    end: datetime | None


class Status(NamedTuple):
    posts: int
    unscored: int
    undated: int
    """Future-dated posts included."""
    feeds: list[FeedSummary]
    topics: int
    unfilled_topics: list[str]
    sources: list[SourceState]
    set_aside: int
    model: str
    database: str
    database_bytes: int
    days_until_full: int | None
    """None if no live feed has had posts in the last day, or on PostgreSQL, whose disk cannot be seen."""


def read_status(database: Database, now: datetime | None = None) -> Status:
    totals, topics = load_totals(database)[EVERY_POST, ALL_TOPICS], list_topics(database)
    size = database_bytes(database)
    days_until_full = None
    if database.file and (rate := _live_posts_a_day(database, now or clock.now())):
        days_until_full = int(shutil.disk_usage(database.file.parent).free / (rate * size / max(1, totals.posts)))
    return Status(
        *totals,
        feeds=summarize_feeds(database),
        topics=len(topics),
        unfilled_topics=[topic.name for topic in topics if not topic.filled],
        sources=list_sources(database),
        set_aside=count_set_aside(database),
        model=next(entry.name for entry in list_models(database) if entry.active),
        database=database.name,
        database_bytes=size,
        days_until_full=days_until_full,
    )


def summarize_feeds(database: Database) -> list[FeedSummary]:
    totals = load_totals(database)
    summaries = []
    for feed in list_feeds(database):
        start, end = first_and_last_minute(database, feed.id) or (None, None)
        summaries.append(FeedSummary(feed.name, feed.live, feed.by_emoji, *totals[feed.id, ALL_TOPICS], start, end))
    return summaries


def _live_posts_a_day(database: Database, now: datetime) -> float:
    """The rate of the last day, or of a younger feed's life. A post in two feeds counts twice, which errs early."""
    rate = 0.0
    for feed in list_feeds(database):
        if feed.live and (span := dated_span(database, feed.id)) and (start := max(span[0], now - _DAY)) < now:
            rate += posts_between(database, feed.id, start, now) * (_DAY / max(now - start, timedelta(minutes=1)))
    return rate
