import json
import logging
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pytest

from kibun.emotions import ModelInfo
from kibun.errors import KibunError
from kibun.events import Checkpoint, Feed, Post
from kibun.store.posts import PostFilter, read_posts
from kibun.store.topics import create_topic
from kibun.store.writes import prepare_batch, write_batch
from kibun.store.x import load_reads
from tests.ingest.x.server import HANG, RULES, SEARCH, STREAM, TOKEN


@pytest.fixture
def topic(database):
    return create_topic(database, "cafe", "カフェ")


def connected(reading, x, times=1):
    """Wait until the source has the stream, so that later posts come by it alone and not by search as well."""

    def read_until():
        return datetime.fromisoformat(json.loads(reading.cursor)["until"])

    reading.until(lambda: x.stream and len(x.times_of(STREAM)) >= times and reading.of(Checkpoint))
    reading.until(lambda: read_until() > x.times_of(STREAM)[-1])


def caught_up(reading, moment):
    reading.until(lambda: any(each.covered_until > moment for each in reading.of(Checkpoint)[-1:]))


def cursor_at(moment):
    return json.dumps({"until": moment.isoformat()})


def store(database, posts):
    batch = prepare_batch(database, posts)
    write_batch(database, batch, np.zeros((len(batch.texts), 9)), ModelInfo("zero", (0.5,) * 8))


def test_a_disconnect_a_429_an_edit_and_a_restart_store_each_post_once(x, read_x, database, topic, clock):
    with read_x(x_emoji="none") as first:
        connected(first, x)
        draft = x.post("カフェにいる")
        first.until_text("カフェにいる")
        x.refuse(STREAM, 429, "TooManyConnections")
        x.disconnect()
        x.post("カフェが切れている間")
        first.until_text("カフェが切れている間")
        x.post("カフェにいた", editing=draft)
        first.until_text("カフェにいた")
    clock.advance(minutes=5)
    x.post("カフェが止まっている間", at=clock())
    clock.advance(minutes=5)
    restarted = clock()
    with read_x(first.cursor, x_emoji="none") as second:
        caught_up(second, restarted)
    for post in first.of(Post) + second.of(Post):
        store(database, [post])
    stored = list(read_posts(database, PostFilter()))
    assert sorted(post.text for post in stored) == ["カフェが切れている間", "カフェが止まっている間", "カフェにいた"]
    assert {post.feeds for post in stored} == {("x:topic:cafe",)}
    assert load_reads(database, clock().date()).total() == x.billed
    assert first.gaps == second.gaps == []


def test_long_posts_and_entities_arrive_whole_and_no_user_objects_are_bought(x, read_x, topic):
    with read_x() as reading:
        connected(reading, x)
        x.post("カフェの話…", note_tweet={"text": "カフェの話の続き"})
        x.post("カフェの別名…", note_post={"text": "カフェの別名の続き"})
        x.post("カフェ&amp;パン&amp;lt;")
        reading.until_text("カフェ&パン&lt;")
    assert reading.texts[:2] == ["カフェの話の続き", "カフェの別名の続き"]
    query = next(query for path, query, _ in x.requests if path == STREAM)
    assert list(query) == ["tweet.fields"]
    assert {"note_tweet", "created_at", "lang", "author_id"} <= set(query["tweet.fields"].split(","))


def test_each_rule_set_is_a_feed_and_a_quoted_emoji_is_not_the_posts_own(x, read_x, topic, database, clock):
    with read_x() as reading:
        connected(reading, x)
        x.post("これを見て", quoting="😡")
        x.post("カフェが高い😡")
        x.post("かなしい😢")
        reading.until_text("かなしい😢")
    emoji = Feed("x:emoji", by_emoji=True, live=True)
    assert [post.feeds for post in reading.of(Post)[:2]] == [(Feed("x:topic:cafe", live=True), emoji), (emoji,)]
    assert load_reads(database, clock().date())["anger"] >= 1


def test_only_kibuns_own_rules_are_touched_and_new_topics_are_followed(x, read_x, database, clock):
    theirs = [{"id": "1", "value": '"猫"', "tag": "cats"}, {"id": "2", "value": '"パン" lang:ja -is:retweet'}]
    x.rules = [*theirs, {"id": "3", "value": '"古い"', "tag": "kibun:topics"}]
    create_topic(database, "bread", "パン")
    with read_x(x_emoji="none") as reading:
        connected(reading, x)
        assert x.rules == theirs
        create_topic(database, "cafe", "カフェ")
        reading.until(lambda: len(x.rules) == 3)
        for text in ("猫がいる", "パンがある", "カフェがある"):
            x.post(text)
        reading.until_text("カフェがある")
    assert set(reading.texts) == {"パンがある", "カフェがある"}
    assert load_reads(database, clock().date()).total() == x.billed
    assert len(x.times_of(STREAM)) == 1


def test_malformed_lines_are_skipped_and_an_error_line_reconnects(x, read_x, topic):
    with read_x(x_emoji="none") as reading:
        connected(reading, x)
        rule = [{"id": x.rules[0]["id"]}]
        for line in (b"{", b"\xff", b'{"data":' + b"[" * 50_000, [], {"data": 7, "matching_rules": rule}, {"other": 1}):
            x.send(line)
        x.post("カフェ\ud800")
        x.post("カフェは続く")
        reading.until_text("カフェは続く")
        assert len(x.times_of(STREAM)) == 1
        x.send({"errors": [{"title": "operational-disconnect"}]})
        connected(reading, x, times=2)


def test_silence_and_a_request_that_hangs_are_timed_out(x, read_x, topic):
    x.refusals[RULES].append(HANG)
    x.silent = True
    with read_x(timeout_seconds=1) as reading:
        reading.until(lambda: len(x.times_of(STREAM)) > 1)
    assert len(x.times_of(RULES)) > 2


def test_stopping_does_not_wait_for_a_request(x, read_x, topic):
    x.refusals[RULES].append(HANG)
    with read_x(timeout_seconds=600) as reading:
        reading.until(lambda: x.requests)
    assert reading.texts == []


def test_refusals_of_the_stream_are_retried_after_xs_waits(x, read_x, topic):
    x.refuse(STREAM, 503, times=2)
    x.refuse(STREAM, 429)
    with read_x() as reading:
        connected(reading, x)
    times = x.times_of(STREAM)
    assert all(times[i + 1] - times[i] >= timedelta(seconds=wait) for i, wait in enumerate((5, 10, 60)))


def test_a_rate_limited_search_waits_for_the_reset_while_the_stream_goes_on(x, read_x, topic, clock):
    reset = clock() + timedelta(minutes=14)
    x.refuse(SEARCH, 429, headers={"x-rate-limit-reset": int(reset.timestamp())})
    with read_x(cursor_at(clock() - timedelta(minutes=5)), x_emoji="none") as reading:
        reading.until(lambda: x.times_of(SEARCH))
        connected(reading, x)
        x.post("カフェは今")
        reading.until_text("カフェは今")
        clock.advance(minutes=12)
        reading.until(lambda: len(x.times_of(SEARCH)) > 1)
    assert x.times_of(SEARCH)[1] >= reset


@pytest.mark.parametrize(
    ("path", "status", "mode", "advice"),
    [
        (STREAM, 401, "stream", "KIBUN_X_BEARER_TOKEN"),
        (STREAM, 402, "stream", "credit is spent"),
        (SEARCH, 402, "search", "credit is spent"),
        (SEARCH, 403, "search", "refuses this app"),
    ],
)
def test_a_refusal_that_only_the_user_can_fix_ends_the_source(x, read_x, path, status, mode, advice):
    x.refuse(path, status, "CreditsDepleted")
    with pytest.raises(KibunError, match=advice), read_x(x_mode=mode) as reading:
        reading.until(lambda: False)
    assert len(x.times_of(path)) == 1


def test_the_token_reaches_no_log_or_message(x, read_x, caplog):
    caplog.set_level(logging.DEBUG)
    with read_x() as reading:
        connected(reading, x)
    with pytest.raises(KibunError, match="401") as refused, read_x(x_bearer_token="echoed-secret") as reading:
        reading.until(lambda: False)
    with pytest.raises(KibunError, match="token alone") as malformed:
        read_x(x_bearer_token="broken\nsecret")
    said = f"{caplog.text}{refused.value}{malformed.value}"
    assert "$5.00 a day" in said
    assert TOKEN not in said
    assert "secret" not in said


def test_nothing_is_asked_of_x_without_a_budget(x, read_x, monkeypatch):
    monkeypatch.delenv("KIBUN_X_DAILY_BUDGET")
    with pytest.raises(KibunError, match="KIBUN_X_DAILY_BUDGET"):
        read_x()
    assert x.requests == []


def test_an_account_without_the_stream_polls_search_through_every_page(x, read_x, topic, clock):
    x.refuse(RULES, 403)
    start = clock() - timedelta(minutes=10)
    texts = [f"カフェの{number}" for number in range(250)]
    for number, text in enumerate(texts):
        x.post(text, at=start + timedelta(seconds=number // 3))
    with read_x(cursor_at(start), x_emoji="none") as reading:
        reading.until_text(texts[0])
        x.post("カフェの次の回")
        reading.until_text("カフェの次の回")
    assert Counter(reading.texts) == Counter([*texts, "カフェの次の回"])
    assert x.times_of(STREAM) == []


def test_a_restart_between_pages_goes_on_from_the_last_one(x, read_x, topic, clock):
    start = clock() - timedelta(minutes=10)
    for number in range(150):
        x.post(f"カフェの{number}", at=start + timedelta(seconds=number))
    with read_x(cursor_at(start), x_emoji="none", x_mode="search") as first:
        first.until_text("カフェの0")
    after_one_page = first.items[100]
    assert after_one_page.covered_until == start
    with read_x(after_one_page.cursor, x_emoji="none", x_mode="search") as second:
        second.until_text("カフェの0")
    assert second.texts == [f"カフェの{number}" for number in range(50, -1, -1)]


def test_a_cursor_older_than_a_week_is_a_gap_and_the_rest_is_fetched(x, read_x, topic, clock):
    stopped, week_ago = clock() - timedelta(days=9), clock() - timedelta(days=7)
    x.post("カフェの六日前", at=clock() - timedelta(days=6))
    with read_x(cursor_at(stopped), x_emoji="none") as reading:
        reading.until_text("カフェの六日前")
    (gap,) = reading.gaps
    assert gap.start == stopped
    assert week_ago < gap.end < week_ago + timedelta(hours=2)


def test_an_old_backlog_leaves_half_the_budget_for_the_day(x, read_x, topic, clock):
    start, restarted = clock() - timedelta(days=2), clock()
    for number in range(400):
        x.post(f"カフェの{number}", at=start + timedelta(minutes=number))
    with read_x(cursor_at(start), x_emoji="none", x_daily_budget=300) as reading:
        caught_up(reading, restarted)
        x.post("カフェは今")
        reading.until_text("カフェは今")
    assert len(reading.texts) == 151
    assert [(gap.start, gap.end) for gap in reading.gaps] == [(start, start + timedelta(minutes=250, seconds=1))]


def test_the_budget_holds_across_a_restart_and_is_a_gap_until_the_next_day(x, read_x, topic, clock, caplog):
    options = {"x_emoji": "none", "x_daily_budget": 25}
    with read_x(**options) as first:
        connected(first, x)
        for number in range(10):
            x.post(f"カフェの{number}")
        first.until_text("カフェの9")
    clock.advance(minutes=1)
    for number in range(500):
        x.post(f"カフェの留守の{number}", at=clock())
    clock.advance(minutes=1)
    with read_x(first.cursor, **options) as second:
        second.until(lambda: second.gaps and not x.stream)
    assert 25 <= x.billed <= 25 + 10
    assert "80%" in caplog.text

    requests = len(x.requests)
    with read_x(second.cursor, **options) as third:
        third.until(lambda: third.gaps)
        assert len(x.requests) == requests
        clock.advance(days=1)
        connected(third, x)
        x.post("カフェの翌日")
        third.until_text("カフェの翌日")
    assert set(third.texts) == {"カフェの翌日"}
    assert {gap.reason for gap in second.gaps + third.gaps} == {"budget spent"}
    assert third.gaps[-1].end - third.gaps[-1].start >= timedelta(days=1)


def test_a_flood_on_the_stream_is_cut_off_at_the_budget(x, read_x, topic, database, clock):
    with read_x(x_emoji="none", x_daily_budget=20) as reading:
        connected(reading, x)
        for number in range(60):
            x.post(f"カフェの{number}")
        reading.until(lambda: reading.gaps and not x.stream)
    assert len(reading.texts) == load_reads(database, clock().date()).total() == 20


def test_a_common_emoji_spends_only_its_own_part(x, read_x, topic):
    with read_x(x_daily_budget=200, x_emoji="all") as reading:  # 40 for emoji, so 5 an emotion.
        connected(reading, x)
        for number in range(5):
            x.post(f"ないた{number}😭")
        reading.until(lambda: not any("😭" in rule["value"] for rule in x.rules))
        for text in ("もうひとつ😭", "こわい😨", "カフェの件"):
            x.post(text)
        reading.until_text("カフェの件")
    assert reading.texts[5:] == ["こわい😨", "カフェの件"]
    assert reading.gaps == []
