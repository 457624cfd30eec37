"""Buckets of time as a user's own clock and calendar divide it."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from kibun.errors import KibunError

INTERVALS = ("1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "1w", "1mo")
"""The usual ones. Any number of minutes or hours that divides a day will do."""
MAX_BUCKETS = 2_000_000

_DAY = timedelta(days=1)
_CALENDAR = {"1d": _DAY, "1w": 7 * _DAY, "1mo": 31 * _DAY}
_NAMES = {"minute": "1m", "hour": "1h", "day": "1d", "week": "1w", "month": "1mo"}


def interval_length(interval: str) -> timedelta:
    """Return how long a bucket is, near enough: months vary, and so do days when the clocks change."""
    interval = _NAMES.get(interval, interval)
    if interval in _CALENDAR:
        return _CALENDAR[interval]
    if match := re.fullmatch(r"([1-9][0-9]{0,3})(m|min|h)", interval):
        length = timedelta(minutes=int(match[1]) * (60 if match[2] == "h" else 1))
        if not _DAY % length:
            return length
    raise KibunError(f"Cannot divide time by {interval!r}. Choose an interval such as {', '.join(INTERVALS)}.")


def choose_interval(start: datetime, end: datetime, most_buckets: int = 200) -> str:
    """Return the finest usual interval that divides the span into no more than about this many buckets."""
    return next((each for each in INTERVALS if (end - start) / interval_length(each) <= most_buckets), INTERVALS[-1])


def bucket_edges(start: datetime, end: datetime, interval: str, zone: ZoneInfo) -> Iterator[datetime]:
    """Yield, in UTC, the edges of the whole buckets that cover a span. Weeks begin on Monday."""
    length = interval_length(interval)
    if (end - start) / length > MAX_BUCKETS:
        raise KibunError(f"That is over {MAX_BUCKETS:,} buckets. Choose a longer interval or a shorter span.")
    edges = _edges_from(start.astimezone(zone).date(), length, zone)
    first = edge = next(edges)
    while edge <= start:
        first, edge = edge, next(edges)
    yield first
    while edge < end:
        yield edge
        edge = next(edges)
    yield edge


def _edges_from(day: date, length: timedelta, zone: ZoneInfo) -> Iterator[datetime]:
    monthly = length == _CALENDAR["1mo"]
    if length > _DAY:
        day -= _DAY * (day.day - 1 if monthly else day.weekday())
    last = datetime.min.replace(tzinfo=UTC)
    while True:
        following = (day + length).replace(day=1) if monthly else day + max(length, _DAY)
        if length >= _DAY:
            yield datetime.combine(day, time(), zone).astimezone(UTC)
        else:
            clock_times = (datetime.combine(day, time(), zone) + step * length for step in range(_DAY // length))
            # When the clocks go back, both of the repeated times begin a bucket.
            folds = (0, 1) if length <= timedelta(hours=1) else (0,)
            edges = sorted({moment.replace(fold=fold).astimezone(UTC) for moment in clock_times for fold in folds})
            # A skipped midnight falls on the day before.
            yield from (edge for edge in edges if edge > last)
            last = edges[-1]
        day = following
