from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.events import AuthorDeletion, Deletion, Feed, Post
from kibun.stream.messages import UndecodableError, decode, encode, key_of

KEY = "at://did:plc:mochi/app.bsky.feed.post/3n1"
POST = Post(
    key=KEY,
    text="おみくじ大吉🎉",
    feeds=(Feed("bluesky", live=True),),
    created_at=datetime(2027, 1, 2, 3, 0, 0, 1, tzinfo=UTC),
    version=7,
    id="3n1",
    author="did:plc:mochi",
)


def test_messages_written_by_release_0_1_are_still_read():
    lines = (Path(__file__).parents[1] / "releases/0.1.0/messages.jsonl").read_bytes().splitlines()
    assert list(map(decode, lines)) == [POST, Deletion(KEY), AuthorDeletion("did:plc:mochi")]


def test_a_deletion_shares_its_posts_key():
    assert key_of(POST) == key_of(Deletion(KEY)) == KEY.encode()


@given(st.text(), st.none() | st.datetimes(timezones=st.just(UTC)))
def test_any_post_comes_back_unchanged(text, time):
    post = Post(key="row:1", text=text, feeds=(Feed("ファイル"),), created_at=time)
    assert decode(encode(post)) == post


def test_half_an_emoji_is_replaced_as_the_store_would():
    assert decode(encode(Post(key="a", text="嬉しい\ud83d", feeds=POST.feeds))).text == "嬉しい\ufffd"


def test_a_field_from_a_later_release_is_ignored():
    assert decode(b'{"v":1,"sent":5,"event":{"type":"deletion","key":"a","why":"spam"}}') == Deletion("a")


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        pytest.param(b"", "truncated", id="empty"),
        pytest.param(b'{"v":2,"event":{"type":"like"}}', "version 2", id="later version"),
        pytest.param(b'{"v":1,"event":{"type":"post","key":"a"}}', "text", id="missing field"),
        pytest.param(b'{"v":1,"event":{"type":"deletion","key":"\xff"}}', "UTF-8", id="not UTF-8"),
        pytest.param(b'{"v":1,"event":' + b"[" * 1_000_000, "Stack overflow", id="deep"),
        pytest.param(encode(Deletion("")), "empty key", id="no key"),
        pytest.param(encode(Post(key="a", text="a", feeds=())), "no feed", id="no feed"),
        pytest.param(encode(Post(key="a", text="a" * 100_001, feeds=POST.feeds)), "100,000", id="long"),
    ],
)
def test_a_bad_message_is_refused_with_its_reason(message, reason):
    with pytest.raises(UndecodableError, match=reason):
        decode(message)


@given(st.integers(0, len(encode(POST))), st.binary(max_size=4))
def test_a_damaged_message_is_refused_or_is_a_sound_event(at, noise):
    message = encode(POST)
    with suppress(UndecodableError):
        event = decode(message[:at] + noise + message[at + 1 :])
        assert decode(encode(event)) == event
