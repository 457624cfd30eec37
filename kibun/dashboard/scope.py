"""The controls that choose a topic, a feed and a period. A choice follows the viewer from page to page."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import NamedTuple

import streamlit as st

from kibun import clock
from kibun.dashboard.parts import notice
from kibun.dashboard.session import database, say, zone
from kibun.emotions import EMOTIONS
from kibun.insight.coverage import missing_spans
from kibun.store.feeds import StoredFeed, list_feeds
from kibun.store.posts import ALL_FEEDS, ALL_TOPICS, PostFilter
from kibun.store.topics import list_topics
from kibun.store.totals import dated_span

_DAY = timedelta(days=1)
_PERIODS = {"1h": _DAY / 24, "24h": _DAY, "7d": 7 * _DAY, "30d": 30 * _DAY}
_CONTROL_WIDTH = 210


class Scope(NamedTuple):
    feed: StoredFeed | None
    """None for all fair feeds together."""
    period: timedelta | tuple[datetime, datetime] | None
    """A length that ends at the present, or fixed bounds, or None for all time."""

    @property
    def feed_id(self) -> int:
        return self.feed.id if self.feed else ALL_FEEDS

    def span(self) -> tuple[datetime, datetime] | None:
        """Return the period as of this moment, or None if the feed has no dated posts."""
        if isinstance(self.period, tuple):
            return self.period
        if not (stored := dated_span(database(), self.feed_id)):
            return None
        start, end = stored
        # A feed that has just stopped shows its outage. For an archive, the present is its last post.
        if any(feed.live for feed in _feeds_of(self.feed)) and clock.now() - end < _DAY:
            end = max(end, clock.now().replace(second=0, microsecond=0) + timedelta(minutes=1))
        if self.period:
            start = max(start, end - self.period)
        gaps = missing_spans(database(), self.feed_id, start, end)
        return (gaps[0].end if gaps and gaps[0].start == start and gaps[0].end < end else start), end

    def posts(self, topic_id: int = ALL_TOPICS) -> PostFilter:
        chosen = PostFilter(feed_id=self.feed_id, topic_id=topic_id)
        return replace(chosen, start=span[0], end=span[1]) if (span := self.span()) else chosen


def topic_labels() -> dict[int, str]:
    return {ALL_TOPICS: say("all_posts")} | {topic.id: topic.label for topic in list_topics(database(), tags=True)}


def choose_topic() -> int:
    labels = topic_labels()
    return st.selectbox(
        say("topic"), labels, format_func=labels.__getitem__, key="topic", persist_state="session", width=_CONTROL_WIDTH
    )


def choose_emotion(key: str, default: str | None) -> str | None:
    """Without a default, the viewer may choose none."""
    return st.selectbox(
        say("emotion"),
        EMOTIONS,
        index=EMOTIONS.index(default) if default else None,
        format_func=say,
        placeholder=say("any_emotion"),
        key=key,
        persist_state="session",
        width=160,
    )


def choose_scope(*, undated: bool = False) -> Scope:
    """With `undated`, begin at all time, the only period that holds undated posts."""
    feed = _choose_feed()
    feeds = _feeds_of(feed)
    one_archive = len(feeds) == 1 and not feeds[0].live
    default = "all_time" if undated or one_archive else "7d"
    choice = st.segmented_control(
        say("period"),
        [*_PERIODS, "all_time", "dates"],
        default=default,
        required=True,
        format_func=say,
        key=f"period-{default}",
        persist_state="session",
        size="large",
        wrap=True,
    )
    return Scope(feed, _choose_dates(Scope(feed, 7 * _DAY)) if choice == "dates" else _PERIODS.get(choice or default))


def show_caveats(scope: Scope, topic_ids: list[int]) -> None:
    if scope.feed and scope.feed.by_emoji:
        notice(say("emoji_notice", feed=scope.feed.name), "warning")
    for topic in list_topics(database(), tags=True):
        if topic.id in topic_ids and not topic.filled:
            notice(say("unfilled_notice", topic=topic.label), "warning")


def _feeds_of(chosen: StoredFeed | None) -> list[StoredFeed]:
    return [chosen] if chosen else [feed for feed in list_feeds(database()) if not feed.by_emoji]


def _choose_feed() -> StoredFeed | None:
    feeds = {feed.id: feed for feed in list_feeds(database())}
    labels = {feed.id: say("emoji_feed", feed=feed.name) if feed.by_emoji else feed.name for feed in feeds.values()}
    by_emoji = [feed.by_emoji for feed in feeds.values()]
    if not all(by_emoji):
        labels = {ALL_FEEDS: say("fair_feeds" if any(by_emoji) else "all_feeds")} | labels
    if len(feeds) < 2:
        return feeds.get(next(iter(labels), ALL_FEEDS))
    return feeds.get(
        st.selectbox(
            say("feed"),
            labels,
            format_func=labels.__getitem__,
            key="feed",
            persist_state="session",
            width=_CONTROL_WIDTH,
        )
    )


def _choose_dates(initial: Scope) -> tuple[datetime, datetime] | None:
    if not (stored := dated_span(database(), initial.feed_id)):
        return None
    first, last = (moment.astimezone(zone()).date() for moment in initial.span() or stored)
    days = st.date_input(
        say("dates"),
        (first, last),
        min_value=stored[0].astimezone(zone()).date(),
        max_value=max(last, clock.now().astimezone(zone()).date()),
        key=f"dates-{initial.feed_id}",
        persist_state="session",
        format="YYYY-MM-DD",
        width=240,
    )
    # While the viewer is picking, there is only one day, or none.
    first, last = (days[0], days[-1]) if days else (first, last)
    return datetime.combine(first, time(), zone()), datetime.combine(last + _DAY, time(), zone())
