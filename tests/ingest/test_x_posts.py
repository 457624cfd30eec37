from datetime import UTC, datetime

import pytest

from kibun.events import Feed, Post
from kibun.ingest.x_posts import MalformedPostError, parse_post

FEEDS = (Feed("x"),)


@pytest.mark.parametrize("name", ["tweet", "post"])
def test_edited_long_post_is_read_under_either_naming(name):
    data = {
        "id": "2100000000000000005",
        f"edit_history_{name}_ids": ["2100000000000000001", "2100000000000000005"],
        "created_at": "2027-01-02T03:00:00.000Z",
        "author_id": "42",
        "text": "切れた…",
        f"note_{name}": {"text": "全文 &amp;lt; &copy=1"},
        f"referenced_{name}s": [{"type": "quoted", "id": "9"}],
    }
    assert parse_post(data).to_post(FEEDS) == Post(
        key="x:2100000000000000001",
        text="全文 &lt; &copy=1",
        feeds=FEEDS,
        created_at=datetime(2027, 1, 2, 3, tzinfo=UTC),
        version=4,
        id="2100000000000000005",
        author="x:42",
    )


def test_original_loses_to_its_edit_though_both_list_the_whole_history():
    history = ["10", "20"]
    old, new = (parse_post({"id": id, "text": "a", "edit_history_tweet_ids": history}).to_post(FEEDS) for id in history)
    assert old.key == new.key
    assert old.version < new.version


def test_old_api_repost_has_the_originals_whole_text():
    post = parse_post(
        {
            "id": 1.0e18,
            "id_str": "1000000000000000001",
            "created_at": "Sat Jan 02 12:00:00 +0900 2027",
            "user": {"id_str": "7"},
            "text": "RT @a: 切れ…",
            "retweeted_status": {"text": "切れ…", "extended_tweet": {"full_text": "切れない全文"}},
        }
    )
    assert (post.id, post.text, post.author, post.repost) == ("1000000000000000001", "RT @a: 切れない全文", "x:7", True)
    assert post.created_at == datetime(2027, 1, 2, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    "data",
    [None, [], {"text": "a"}, {"id": "１", "text": "a"}, {"id": "9" * 19, "text": "a"}, {"id": "1", "text": 5}],
)
def test_object_without_an_id_or_text_is_malformed(data):
    with pytest.raises(MalformedPostError):
        parse_post(data)
