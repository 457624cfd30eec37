"""A series cut to suit a chart, with what must be marked on it."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pandas as pd

from kibun.events import Gap
from kibun.insight.series import choose_interval, load_series, missing_spans, model_changes, summarize
from kibun.store.alerts import Alert, list_alerts
from kibun.store.database import Database
from kibun.store.posts import PostFilter
from kibun.store.topics import list_topics

PRESENT_POSTS = 100
"""Enough for a share to be within about ten points."""
_POSTS_A_SHARE = 60
_FEWEST_BUCKETS, _MOST_BUCKETS = 24, 100
_MOST_ALERTS = 200


class Timeline(NamedTuple):
    chosen: PostFilter
    series: pd.DataFrame
    """As `load_series` gives it, in buckets long enough for steady shares. Never empty."""
    volume: pd.DataFrame
    """The same in buckets of `interval`, which may be shorter."""
    interval: str
    gaps: list[Gap]
    model_changes: list[tuple[datetime, str]]
    alerts: list[Alert]

    def present(self) -> PostFilter:
        """Return the last buckets that hold PRESENT_POSTS scored posts, or all of them if there are fewer."""
        scored = self.volume.groupby("start")["scored"].sum()
        from_here = scored[::-1].cumsum()
        enough = from_here.index[from_here >= PRESENT_POSTS]
        return replace(self.chosen, start=enough[0].to_pydatetime()) if len(enough) else self.chosen


def load_timeline(database: Database, chosen: PostFilter, zone: ZoneInfo) -> Timeline | None:
    """Return None if the filter lacks a bound or has no posts."""
    posts = sum(record["posts"] for record in summarize(database, chosen))
    if not (posts and chosen.start and chosen.end):
        return None
    interval = choose_interval(chosen.start, chosen.end, _MOST_BUCKETS)
    buckets = min(max(posts // _POSTS_A_SHARE, _FEWEST_BUCKETS), _MOST_BUCKETS)
    longer = choose_interval(chosen.start, chosen.end, buckets)
    volume = load_series(database, chosen, interval, zone)
    series = volume if longer == interval else load_series(database, chosen, longer, zone)
    gaps = missing_spans(database, chosen.feed_id, chosen.start, chosen.end)
    return Timeline(chosen, series, volume, interval, gaps, model_changes(volume), _alerts_of(database, chosen))


def _alerts_of(database: Database, chosen: PostFilter) -> list[Alert]:
    if chosen.feed_id:  # Alerts watch all fair feeds together, never one.
        return []
    name = next((topic.label for topic in list_topics(database, tags=True) if topic.id == chosen.topic_id), None)
    alerts = list_alerts(database, topic=name, start=chosen.start, end=chosen.end, limit=_MOST_ALERTS)
    return [alert for alert in alerts if alert.topic == name]
