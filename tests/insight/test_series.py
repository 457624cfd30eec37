from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from kibun import clock
from kibun.emotions import ModelInfo
from kibun.errors import KibunError
from kibun.events import Checkpoint, Feed, Gap, Post
from kibun.insight.intervals import INTERVALS, bucket_edges
from kibun.insight.series import compare_mood, load_series, model_changes, summarize, wilson
from kibun.store.feeds import find_feed
from kibun.store.posts import PostFilter
from kibun.store.sources import record_gap, save_checkpoint
from tests.insight.traffic import FILE, HOUR, LIVE, OUTRAGE, START, add_topic, talk, write

TOKYO = ZoneInfo("Asia/Tokyo")
STRICT = ModelInfo("strict", (0.95,) * 8)


def post(key, text, minute=0, **fields):
    return Post(key=key, text=text, feeds=(FILE,), created_at=START + timedelta(minutes=minute), **fields)


@given(st.integers(1, 5000), st.floats(0, 1))
def test_intervals_are_wilsons(total, fraction):
    count = round(total * fraction)
    assert wilson(count, total) == pytest.approx(binomtest(count, total).proportion_ci(method="wilson"), abs=1e-6)


def test_a_bucket_has_counts_shares_means_and_authors_in_the_users_zone(database):
    texts = [("⑤", "a"), ("⑤①", "a"), ("猫", "b"), ("犬", None), ("", "c")]
    write(database, [post(str(n), text, n, author=author) for n, (text, author) in enumerate(texts)])
    [row] = load_series(database, PostFilter(), "1h", TOKYO, authors=True).to_dict("records")
    assert (row["start"].isoformat(), row["model"]) == ("2026-04-01T09:00:00+09:00", "first")
    assert [row[name] for name in ("posts", "scored", "authors", "anger_count")] == [5, 4, 3, 2]
    assert [row[f"anger_{name}"] for name in ("share", "low", "high", "mean")] == [0.5, 0.15, 0.85, 0.5]


@pytest.mark.parametrize(("interval", "zone"), [("5m", TOKYO), ("1d", ZoneInfo("Asia/Kathmandu"))])
def test_the_aggregates_and_the_posts_give_the_same_series(database, interval, zone):
    write(database, talk(0, 30, 80) + talk(10, 10, 10, about="電車"))
    write(database, talk(25, 10, 10, seed=1), STRICT)
    chosen = PostFilter(topic_id=add_topic(database, "cafe", "珈琲").id)
    counted = load_series(database, chosen, interval, zone, authors=True)
    assert counted["posts"].sum() == counted["authors"].sum() == 2500
    summed = load_series(database, chosen, interval, zone)
    pd.testing.assert_frame_equal(counted.drop(columns="authors"), summed.drop(columns="authors"))


def test_two_models_get_a_row_each_and_the_change_is_marked(sqlite):
    write(sqlite, [post("a", "⑤"), post("b", "⑤", 60)])
    write(sqlite, [post("c", "⑤", 61), post("d", "⑤", 120)], STRICT)
    series = load_series(sqlite, PostFilter(), "1h", TOKYO)
    assert series[["model", "anger_share"]].to_numpy().tolist() == [["first", 1]] * 2 + [["strict", 0]] * 2
    assert model_changes(series) == [(START + HOUR, "strict")]


def test_an_outage_is_missing_but_a_quiet_hour_is_zero(sqlite):
    write(sqlite, [*talk(0, 1, 600, feed=LIVE), *talk(4, 1, 5, feed=LIVE)])
    save_checkpoint(sqlite, "bluesky", Checkpoint("0", START))
    save_checkpoint(sqlite, "bluesky", Checkpoint("1", clock.now()))
    record_gap(sqlite, "bluesky", Gap(START + 2 * HOUR, START + 3.5 * HOUR, "down"))
    series = load_series(sqlite, PostFilter(start=START - HOUR, end=START + 4 * HOUR), "1h", TOKYO)
    assert series["coverage"].tolist() == [0, 1, 1, 0, 0.5]
    assert series["posts"].fillna(-1).tolist() == [-1, 600, 0, -1, 0]
    assert series["anger_share"].isna().tolist() == [True, False, True, True, True]


def test_the_time_between_two_imports_is_missing(sqlite):
    write(sqlite, talk(0, 1, 50) + talk(2, 1, 50, feed=Feed("other")))
    assert load_series(sqlite, PostFilter(), "1h", TOKYO)["posts"].isna().tolist() == [False, True, False]


def test_reposts_and_copies_can_be_left_out(database):
    copy = "まったく同じ文面をみんなで貼り付ける"
    write(database, [post("a", copy), post("b", copy, 1), post("c", "猫", repost=True), post("d", "犬")])
    filters = PostFilter(), PostFilter(reposts=False), PostFilter(copies=False), PostFilter(query="犬")
    assert [load_series(database, each, "1h", TOKYO)["posts"].sum() for each in filters] == [4, 3, 3, 1]


@pytest.mark.parametrize("authors", [False, True])
def test_a_feed_selected_by_emoji_counts_only_when_named(sqlite, authors):
    write(sqlite, talk(0, 1, 10) + talk(0, 1, 7, seed=1, feed=Feed("emoji", by_emoji=True)))
    filters = PostFilter(), PostFilter(feed_id=find_feed(sqlite, "emoji").id)
    assert [load_series(sqlite, each, "1h", TOKYO, authors=authors)["posts"].sum() for each in filters] == [10, 7]


def test_an_empty_database_has_an_empty_series_and_no_mood(sqlite):
    assert load_series(sqlite, PostFilter(), "1h", TOKYO).empty
    assert compare_mood(sqlite, PostFilter())["share"].isna().all()


@pytest.mark.parametrize("minutes", [(3, 9), (7, 100), (15, 45), (10, 20)])
def test_a_summary_counts_exactly_the_minutes_of_its_span(sqlite, minutes):
    write(sqlite, [post(str(minute), "猫", minute) for minute in range(120)])
    start, end = (START + timedelta(minutes=minute) for minute in minutes)
    assert summarize(sqlite, PostFilter(start=start, end=end))[0]["posts"] == minutes[1] - minutes[0]


def test_the_mood_is_compared_with_the_week_before_under_the_same_model(sqlite):
    write(sqlite, talk(0, 24, 20) + talk(24, 1, 100, OUTRAGE))
    chosen = PostFilter(start=START + 24 * HOUR)
    anger = compare_mood(sqlite, chosen).set_index("emotion").loc["anger"]
    assert anger["baseline"] < 0.06 < 0.5 < anger["share"]
    write(sqlite, talk(25, 1, 10), STRICT)
    assert compare_mood(sqlite, replace(chosen, start=START + 25 * HOUR))["baseline"].isna().all()


@given(
    st.sampled_from(INTERVALS[1:]),
    st.sampled_from(["Asia/Tokyo", "America/New_York", "Australia/Lord_Howe", "America/Santiago"]),
    st.sampled_from([(3, 7), (4, 3), (9, 5), (10, 31), (12, 30)]),
    st.integers(0, 3000),
)
def test_buckets_cover_a_span_without_overlap_when_the_clocks_change(interval, zone, day, minutes):
    start = datetime(2026, *day, tzinfo=UTC) + timedelta(minutes=minutes)
    edges = list(bucket_edges(start, start + 60 * HOUR, interval, ZoneInfo(zone)))
    assert edges[0] <= start < edges[1]
    assert edges[-2] < start + 60 * HOUR <= edges[-1]
    assert all(first < second for first, second in pairwise(edges))


def test_days_weeks_and_months_follow_the_local_calendar():
    def local(interval, zone):
        start = datetime(2026, 10, 31, 20, tzinfo=UTC)
        return [f"{edge.astimezone(zone):%m-%d %H}" for edge in bucket_edges(start, start + 24 * HOUR, interval, zone)]

    assert local("1d", ZoneInfo("America/New_York")) == ["10-31 00", "11-01 00", "11-02 00"]
    assert local("1w", TOKYO) == ["10-26 00", "11-02 00", "11-09 00"]
    assert local("1mo", TOKYO) == ["11-01 00", "12-01 00"]


@pytest.mark.parametrize(("interval", "days"), [("7m", 1), ("0h", 1), ("soon", 1), ("1m", 3000)])
def test_an_impossible_interval_is_refused(interval, days):
    with pytest.raises(KibunError, match="interval"):
        next(bucket_edges(START, START + timedelta(days=days), interval, TOKYO))
