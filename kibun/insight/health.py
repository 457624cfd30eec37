"""Whether the stream is keeping up, and how far its models can be trusted."""

from datetime import datetime, timedelta
from typing import NamedTuple

from kibun.insight.status import Status, read_status
from kibun.models.registry import Entry, list_models
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.posts import PostFilter, read_posts
from kibun.store.totals import posts_between

RATE_MINUTES = 5


class Health(NamedTuple):
    status: Status
    lag: timedelta | None
    """How far the database is behind the present. None if there is no live source."""
    rate: float
    """Live posts a minute, over the last RATE_MINUTES whole minutes."""
    models: list[Entry]


def read_health(database: Database, now: datetime) -> Health:
    status = read_status(database, now)
    minute = now.replace(second=0, microsecond=0)
    recent = minute - timedelta(minutes=RATE_MINUTES), minute
    posts = sum(posts_between(database, feed.id, *recent) for feed in list_feeds(database) if feed.live)
    return Health(status, _lag(database, status, now), posts / RATE_MINUTES, list_models(database))


def _lag(database: Database, status: Status, now: datetime) -> timedelta | None:
    if not status.sources:
        return None
    stored_until = max(source.covered_until for source in status.sources)
    # With Kafka, a source may have read posts that no consumer has stored yet.
    if read := [source.last_post_at for source in status.sources if source.last_post_at]:
        newest = list(read_posts(database, PostFilter(undated=False), newest_first=True, limit=1))
        last_stored = (newest and newest[0].created_at) or min(source.covered_since for source in status.sources)
        if last_stored < max(read):
            stored_until = min(stored_until, last_stored)
    return max(now - stored_until, timedelta())
