"""The time that a filter covers, and the calm before it that it is compared with."""

from datetime import datetime, timedelta

from kibun.store.database import Database
from kibun.store.posts import ALL_FEEDS, PostFilter
from kibun.store.totals import dated_span

BASELINE_SPAN = timedelta(days=7)


def span_of(database: Database, chosen: PostFilter) -> tuple[datetime, datetime] | None:
    """Return the filter's bounds, with those that it lacks taken from the posts. None means an empty span."""
    stored = dated_span(database, chosen.feed_id or ALL_FEEDS, chosen.topic_id)
    start, end = chosen.start or (stored and stored[0]), chosen.end or (stored and stored[1])
    return (start, end) if start and end and start < end else None
