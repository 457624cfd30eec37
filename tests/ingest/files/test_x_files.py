import json
import zipfile
from datetime import UTC, datetime

import pytest

from kibun.errors import KibunError

LONG = "長い話をします。" * 40


def script(kind, items, part=0):
    return f"window.YTD.{kind}.part{part} = {json.dumps(items, indent=2, ensure_ascii=False)}"


def tweet(number, text, **fields):
    created_at = "Fri Jan 02 03:00:00 +0000 2026"
    return {"tweet": {"id_str": f"210000000000000000{number}", "created_at": created_at, "full_text": text, **fields}}


ARCHIVE = {
    "data/tweets.js": script("tweets", [tweet(1, "餅&amp;みかん"), tweet(2, LONG[:139] + "… https://t.co/a")]),
    "data/tweets-part1.js": script(
        "tweets", [tweet(4, "直した", edit_info={"edit": {"initialTweetId": "2100000000000000003"}})], part=1
    ),
    "data/note-tweet.js": script(
        "note_tweet", [{"noteTweet": {"createdAt": "2026-01-02T03:00:00.000Z", "core": {"text": LONG}}}]
    ),
    "data/account.js": script("account", [{"account": {"accountId": "42", "email": "a@example.com"}}]),
    "data/direct-messages.js": script("direct_messages", [{"text": "秘密"}]),
    "data/deleted-tweets.js": script("deleted_tweets", [tweet(5, "消した")]),
}


def zip_of(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_archive_gives_its_posts_with_long_texts_and_nothing_else(tmp_path, posts):
    found = posts(zip_of(tmp_path / "twitter.zip", ARCHIVE))
    assert [(post.key, post.text) for post in found] == [
        ("x:2100000000000000001", "餅&みかん"),
        ("x:2100000000000000002", LONG),
        ("x:2100000000000000003", "直した"),
    ]
    assert {(post.author, post.created_at) for post in found} == {("x:42", datetime(2026, 1, 2, 3, tzinfo=UTC))}


def test_unpacked_archive_finds_long_texts_and_names_its_other_parts(save, read):
    paths = {name: save(name, content) for name, content in ARCHIVE.items()}
    texts, notes = read(paths["data/tweets.js"])
    assert texts == ["餅&みかん", LONG]
    assert "tweets-part1.js" in notes


def test_private_messages_are_refused_even_when_named(tmp_path, save, read):
    name = "data/direct-messages.js"
    for file in (save(name, ARCHIVE[name]), zip_of(tmp_path / "a.zip", {name: ARCHIVE[name]})):
        with pytest.raises(KibunError, match="not an X archive's list of posts"):
            read(file)


def test_twarc2_lines_of_every_shape_give_their_posts(save, posts, read):
    repost = {"id": "12", "text": "RT @a: 長い…", "referenced_tweets": [{"type": "retweeted", "id": "9"}]}
    lines = [
        {
            "data": [{"id": "11", "text": "一 &lt;3", "author_id": "7"}, repost],
            "includes": {"tweets": [{"id": "9", "text": LONG}]},
            "__twarc": {},
        },
        {"errors": [{"title": "Not Found Error"}], "__twarc": {}},
        {"meta": {"result_count": 0}, "__twarc": {}},
        {"data": {"id": "14", "text": "二", "edit_history_tweet_ids": ["13", "14"]}, "matching_rules": []},
        {"id": "15", "text": "三", "author": {"id": "8", "username": "a"}, "__twarc": {}},
    ]
    path = save("a.jsonl", "\n".join(map(json.dumps, lines)))
    assert [(post.key, post.text, post.author, post.repost) for post in posts(path)] == [
        ("x:11", "一 <3", "x:7", False),
        ("x:12", f"RT @a: {LONG}", None, True),
        ("x:13", "二", None, False),
        ("x:15", "三", "x:8", False),
    ]
    assert read(path)[1] == "a.jsonl: 1 bad row with an error from X in place of posts, not read (line 2)."


def test_other_json_is_not_taken_for_xs(save, posts):
    [post] = posts(save("a.json", '{"data": [{"id": 1, "author_id": 2, "text": "&amp; \\ud83d"}]}'))
    assert post.key.startswith("row:")
    assert post.text == "&amp; \ufffd"
