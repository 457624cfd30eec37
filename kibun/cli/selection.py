"""Options that choose stored posts."""

import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from kibun import clock
from kibun.errors import KibunError

if TYPE_CHECKING:
    from kibun.store.database import Database
    from kibun.store.posts import PostFilter

TopicOption = Annotated[str | None, typer.Option(metavar="NAME", help="A topic. By default all posts.")]
FeedOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this feed.")]
QueryOption = Annotated[str | None, typer.Option(metavar="WORDS", help="Only posts that match, as a topic would.")]
SinceOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="From this time: 2026-04-01, 2026-04-01T09:30, or 7d for a week ago.")
]
UntilOption = Annotated[str | None, typer.Option(metavar="TIME", help="Up to this time, which is left out.")]
RepostsOption = Annotated[bool, typer.Option(help="Count reposts.")]
CopiesOption = Annotated[bool, typer.Option(help="Count every copy of a text, not only the first.")]

_AGO = re.compile(r"([0-9]{1,4})([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_YEARS = range(1900, 3000)


def read_span(since: str | None, until: str | None, zone: ZoneInfo) -> tuple[datetime | None, datetime | None]:
    start, end = _read_time(since, zone), _read_time(until, zone)
    if start and end and start >= end:
        raise KibunError(f"--since {since} is not before --until {until}. The time given to --until is left out.")
    return start, end


def choose_posts(
    database: Database,
    zone: ZoneInfo,
    topic: str | None,
    feed: str | None,
    since: str | None,
    until: str | None,
    **conditions: Any,
) -> PostFilter:
    from kibun.query import parse_query
    from kibun.store.feeds import find_feed
    from kibun.store.posts import ALL_TOPICS, PostFilter
    from kibun.store.topics import find_topic

    start, end = read_span(since, until, zone)
    if conditions.get("query") is not None:
        parse_query(conditions["query"])
    return PostFilter(
        start=start,
        end=end,
        topic_id=ALL_TOPICS if topic is None else find_topic(database, topic).id,
        feed_id=None if feed is None else find_feed(database, feed).id,
        **conditions,
    )


def _read_time(text: str | None, zone: ZoneInfo) -> datetime | None:
    if text is None:
        return None
    if ago := _AGO.fullmatch(text):
        return clock.now() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
    mistake = KibunError(f"Cannot read the time {text!r}. Write it as 2026-04-01, 2026-04-01T09:30, 12h or 7d.")
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:
        raise mistake from None
    if moment.year not in _YEARS:
        raise mistake
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
