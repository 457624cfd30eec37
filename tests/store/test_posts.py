from datetime import timedelta

import pytest

from kibun.errors import KibunError
from kibun.query import MAX_DEPTH, MAX_TERMS
from kibun.store.feeds import find_feed
from kibun.store.posts import PostFilter, count_posts, read_posts
from kibun.store.topics import create_topic
from tests.store.sample import LIVE, MODEL, NOON, OTHER_MODEL, keys, post, scores_for, write

COPIED = "イオンで買った弁当がひどかったので拡散希望"


def test_each_part_of_the_filter_narrows_the_posts(database):
    topic = create_topic(database, "aeon", "イオン")
    write(
        database,
        post("undated", "イオン", created_at=None),
        post("copy", f"@bob {COPIED}！！ https://example.com/2", minute=3, repost=True),
        post("first", COPIED, minute=0),
        post("lion", "ライオンが100%", minute=1, feeds=(LIVE,)),
        post("short", "イオン", minute=2),
    )
    expected = [
        ({}, "first lion short copy undated"),
        ({"undated": False}, "first lion short copy"),
        ({"start": NOON + timedelta(minutes=1), "end": NOON + timedelta(minutes=3)}, "lion short"),
        ({"feed_id": find_feed(database, "live").id}, "lion"),
        ({"topic_id": topic.id}, "first short copy undated"),
        ({"topic_id": topic.id, "end": NOON + timedelta(minutes=3), "query": "弁当"}, "first"),
        ({"query": "いおん -弁当"}, "short undated"),
        ({"query": "NOT イオン"}, "lion"),
        ({"query": "% OR _"}, "lion"),
        ({"reposts": False}, "first lion short undated"),
        ({"copies": False, "query": "イオン"}, "first short undated"),
    ]
    for chosen, names in expected:
        assert keys(database, **chosen) == names.split(), chosen
        assert count_posts(database, PostFilter(**chosen)) == len(names.split()), chosen
    assert [each.key for each in read_posts(database, PostFilter(), newest_first=True, limit=2)] == ["copy", "short"]


def test_an_emotion_is_judged_by_the_threshold_of_each_posts_own_model(database):
    texts = [f"文{number}" for number in range(40)]
    for model in (MODEL, OTHER_MODEL):
        write(database, *(post(model.name + text, text) for text in texts), model=model)
    assert keys(database, emotion="joy") == [
        model.name + text
        for model in (MODEL, OTHER_MODEL)
        for text in texts
        if scores_for([text])[0, 0] >= model.thresholds[0]
    ]
    with pytest.raises(KibunError, match="Choose from joy"):
        keys(database, emotion="boredom")


def test_the_largest_queries_allowed_run_in_the_database(database):
    write(database, post(1))
    wide = " OR ".join(["猫", *(f"w{number}" for number in range(MAX_TERMS - 1))])
    deep = "犬 OR 猫 (" * MAX_DEPTH + "猫" + ")" * MAX_DEPTH
    assert keys(database, query=wide) == keys(database, query=deep) == ["1"]


def test_posts_stream_across_pages_in_order(database):
    write(database, *(post(number, minute=-number) for number in range(2100)))
    assert keys(database) == [str(number) for number in reversed(range(2100))]
