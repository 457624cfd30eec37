"""The time for which Kibun has no posts because nobody was collecting them."""

from datetime import datetime

from kibun import clock
from kibun.events import Gap
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.posts import ALL_FEEDS
from kibun.store.sources import NOT_READ, list_gaps
from kibun.store.totals import dated_span


def missing_spans(database: Database, feed_id: int | None, start: datetime, end: datetime) -> list[Gap]:
    """Return, in order, the parts of a span that a feed did not cover; by default, that no fair feed did.

    An import covers the time from its first post to its last. A live feed covers the time since its first, less gaps.
    """
    covered: list[tuple[datetime, datetime]] = []
    known: list[Gap] = []
    for feed in list_feeds(database):
        wanted = not feed.by_emoji if feed_id in (None, ALL_FEEDS) else feed.id == feed_id
        if not wanted or not (span := dated_span(database, feed.id)):
            continue
        first, last = span
        if feed.live:
            for gap in list_gaps(database, max(start, first), end, feed.name):
                covered.append((first, gap.start))
                known.append(gap)
                first = gap.end
            last = max(first, clock.now())
        covered.append((first, last))

    missing = []
    for first, last in [*sorted(covered), (end, end)]:
        if start < (until := min(first, end)):
            reason = next((gap.reason for gap in known if gap.start <= start < gap.end), NOT_READ)
            missing.append(Gap(start, until, reason))
        start = max(start, last)
    return missing


def covered_fraction(gaps: list[Gap], start: datetime, end: datetime) -> float:
    missed = sum(max(0.0, (min(gap.end, end) - max(gap.start, start)).total_seconds()) for gap in gaps)
    return round(1 - missed / (end - start).total_seconds(), 4)
