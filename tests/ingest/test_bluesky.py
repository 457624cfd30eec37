import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun import clock
from kibun.errors import KibunError
from kibun.events import AuthorDeletion, Checkpoint, Deletion, Feed, Post
from kibun.ingest.bluesky import BlueskySource
from kibun.ingest.filters import EmojiOnly
from kibun.ingest.jetstream import decode_frame, event_of
from kibun.settings import load_settings
from tests.ingest.jetstream import AUTHOR, POSTS, Jetstream, message, microseconds
from tests.ingest.reading import InstantFlag, Reading


@pytest.fixture
def jetstream():
    with Jetstream() as server:
        yield server


def source(*servers, **options):
    return BlueskySource(load_settings(bluesky_hosts=",".join(server.url for server in servers)), **options)


def test_a_post_takes_the_servers_time_not_the_clients(jetstream):
    received = clock.now()
    with Reading(source(jetstream)) as reading:
        jetstream.wait_for_connections(1)
        key = jetstream.post("おみくじ大吉だった🎉", time=received, createdAt="1999-01-01T00:00:00Z")
        reading.until_text("おみくじ大吉だった🎉")
    (post,) = reading.of(Post)
    assert (post.key, post.author, post.created_at) == (key, AUTHOR, received)
    assert post.feeds == (Feed("bluesky", live=True),)
    assert jetstream.requests[0]["collections"] == POSTS


def test_a_dropped_connection_and_a_restart_lose_and_repeat_nothing(jetstream):
    with Reading(source(jetstream)) as first:
        jetstream.wait_for_connections(1)
        jetstream.post("ひとつめ")
        first.until_text("ひとつめ")
        jetstream.drop_connections()
        jetstream.post("ふたつめ")
        first.until_text("ふたつめ")
    jetstream.post("みっつめ")
    with Reading(source(jetstream), first.cursor) as second:
        second.until_text("みっつめ")
    assert first.texts + second.texts == ["ひとつめ", "ふたつめ", "みっつめ"]
    assert [request.get("cursor") for request in jetstream.requests] == [None, "1", "2"]


def test_a_drop_before_the_first_event_loses_nothing(jetstream):
    with Reading(source(jetstream)) as reading:
        reading.until(lambda: reading.of(Checkpoint))
        jetstream.refuse_with = 503
        jetstream.drop_connections()
        jetstream.post("るすのあいだ")
        jetstream.refuse_with = None
        reading.until_text("るすのあいだ")


def test_failover_rewinds_by_time_because_sequence_numbers_belong_to_one_host(jetstream):
    moment = clock.now()
    with Jetstream(first_seq=9000) as spare, Reading(source(jetstream, spare)) as reading:
        jetstream.wait_for_connections(1)
        jetstream.post("りょうほうにある", time=moment)
        reading.until_text("りょうほうにある")
        spare.post("ずっとまえ", time=moment - timedelta(minutes=5))
        spare.post("さきにとどいた", time=moment - timedelta(seconds=3))
        jetstream.refuse_with = 503
        jetstream.drop_connections()
        reading.until_text("さきにとどいた")
    assert "ずっとまえ" not in reading.texts
    assert int(spare.requests[0]["cursor"]) < microseconds(moment)


def test_a_silent_host_is_left_for_the_next(jetstream):
    with Jetstream() as spare, Reading(source(jetstream, spare, silence_seconds=0.5)) as reading:
        spare.wait_for_connections(1)
        spare.post("こちらはげんき")
        reading.until_text("こちらはげんき")


def test_an_expired_cursor_becomes_a_gap_up_to_the_oldest_event_left(jetstream):
    stopped, oldest = clock.now() - timedelta(hours=50), clock.now() - timedelta(hours=36)
    with Reading(source(jetstream)) as first:
        jetstream.wait_for_connections(1)
        jetstream.post("とめるまえ", time=stopped)
        first.until_text("とめるまえ")
    jetstream.post("もうない", time=stopped + timedelta(hours=1))
    jetstream.expire()
    jetstream.post("のこっている", time=oldest)
    with Reading(source(jetstream), first.cursor) as second:
        second.until_text("のこっている")
    assert [(gap.start, gap.end) for gap in second.gaps] == [(stopped, oldest)]
    assert second.texts == ["のこっている"]


def test_being_too_slow_resumes_on_the_same_host(jetstream):
    with Jetstream() as spare, Reading(source(jetstream, spare)) as reading:
        jetstream.wait_for_connections(1)
        jetstream.post("まえ")
        reading.until_text("まえ")
        jetstream.send('{"$type":"error","error":"ConsumerTooSlow"}')
        jetstream.wait_for_connections(2)
        jetstream.post("あと")
        reading.until_text("あと")
    assert reading.texts == ["まえ", "あと"]
    assert spare.requests == []


def test_edits_outrank_their_post_and_deletions_follow_it(jetstream):
    with Reading(source(jetstream)) as reading:
        jetstream.wait_for_connections(1)
        key = jetstream.post("まちがい")
        jetstream.edit(key, "なおした", time=clock.now() + timedelta(seconds=1))
        jetstream.delete(key)
        translated = jetstream.post("にほんご")
        jetstream.edit(translated, "This is now written in English", langs=["en"])
        reading.until(lambda: len(reading.of(Deletion)) == 2)
    original, edit, _ = reading.of(Post)
    assert original.key == edit.key == key
    assert original.version < edit.version < 2**63
    assert reading.of(Deletion) == [Deletion(key), Deletion(translated)]


def test_only_deleted_and_taken_down_accounts_are_forgotten(jetstream):
    with Reading(source(jetstream)) as reading:
        jetstream.wait_for_connections(1)
        for status in ("deactivated", "suspended", "desynchronized", "throttled", None, "deleted", "takendown"):
            jetstream.account(f"did:plc:{status}", status)
        jetstream.publish("identity", AUTHOR, identity={"handle": "mochi.example.com", "seq": 7001})
        jetstream.post("おわり")
        reading.until_text("おわり")
    assert reading.of(AuthorDeletion) == [AuthorDeletion("did:plc:deleted"), AuthorDeletion("did:plc:takendown")]
    assert json.loads(reading.cursor)["seq"] == 9  # Never the relay's number inside an account event.


def test_checkpoints_advance_when_nothing_is_kept(jetstream):
    moment = clock.now() - timedelta(minutes=1)
    with Reading(source(jetstream)) as reading:
        jetstream.wait_for_connections(1)
        jetstream.post("Nothing for us in this one", langs=["en"], time=moment)
        reading.until(lambda: moment in [checkpoint.covered_until for checkpoint in reading.of(Checkpoint)])
    assert reading.texts == []


def test_malformed_and_oversized_frames_do_not_end_the_stream(jetstream):
    with Reading(source(jetstream)) as reading:
        jetstream.wait_for_connections(1)
        for frame in ("", "{", "[]", b"\xff\xfe", '{"payload":{"record":' + "[" * 100_000, message("commit", seq="x")):
            jetstream.send(frame)
        jetstream.post("あ" * 100_001)
        jetstream.post("あ" * 1_000_000)
        jetstream.post("タグがこわれている", langs=7)
        reading.until_text("タグがこわれている")
    assert len(reading.texts) == len(jetstream.requests) == 1


def test_an_outage_is_retried_ever_more_slowly(jetstream):
    jetstream.refuse_with = 503
    with Reading(source(jetstream)) as reading:
        reading.until(lambda: len(reading.stop.waits) >= 9)
    assert reading.stop.waits[:9] == [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30]
    assert reading.items == []


def test_a_host_that_is_not_jetstream_v2_is_the_users_to_fix(jetstream):
    jetstream.refuse_with = 404
    with pytest.raises(KibunError, match="bluesky_hosts"):
        list(source(jetstream).read(None, InstantFlag()))


def test_emoji_only_keeps_deletions_and_marks_its_feed(jetstream):
    selected = EmojiOnly(source(jetstream))
    with Reading(selected) as reading:
        jetstream.wait_for_connections(1)
        jetstream.delete(jetstream.post("えもじなし♪"))
        jetstream.post("えもじあり😊")
        reading.until_text("えもじあり😊")
    assert [post.feeds for post in reading.of(Post)] == [(Feed("bluesky:emoji", by_emoji=True, live=True),)]
    assert len(reading.of(Deletion)) == 1
    assert selected.name == "bluesky:emoji"


ODD_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("あ漢😭\u200d\x00"), max_size=20)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | ODD_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "langs", "active"]), inner),
    max_leaves=5,
)
VALID = {"seq": 1, "did": AUTHOR, "time": "2027-01-02T03:00:00Z", "rev": "3naaaaaaaab22", "operation": "create"}


@given(ODD_TEXT, st.dictionaries(st.sampled_from([*VALID, "rkey", "record", "account"]), ANY_JSON, max_size=2))
def test_any_damage_to_a_frame_gives_a_storable_event_or_none(text, damage):
    payload = VALID | {"collection": POSTS, "rkey": "a", "record": {"text": text, "langs": ["ja"]}} | damage
    frame = decode_frame(json.dumps({"payload": payload}))
    event = frame and event_of(frame.payload, ["ja"])
    if isinstance(event, Post):
        assert event.text.encode().decode() == payload["record"]["text"]
        assert event.key.isascii()
        assert 0 <= event.version < 2**63
