import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from kibun.events import Deletion, Feed
from kibun.insight.alerts import Watcher, evaluation, list_alerts, replay, set_muted
from kibun.insight.topics import edit_topic, remove_topic
from kibun.settings import load_settings
from kibun.store.feeds import find_feed, remove_feed
from kibun.store.topics import change_topic
from tests.insight.traffic import FRIGHT, HOUR, OUTRAGE, START, add_topic, pile_on, talk, write


@pytest.fixture(autouse=True)
def short_steps(monkeypatch):
    """Let a thousand posts cross many checkpoints and slices."""
    monkeypatch.setattr(evaluation, "CHECKPOINT_POSTS", 100)
    monkeypatch.setattr(evaluation, "SLICE_POSTS", 300)


def found(database):
    return [alert._replace(id=0) for alert in list_alerts(database)]


def tick(database):
    watcher = Watcher(database, load_settings())
    watcher.tick()
    watcher.close()


def start_again(database):
    remove_feed(database, find_feed(database, "file"))
    replay(database)
    assert list_alerts(database) == []


def test_an_import_finds_the_pile_on_in_its_topic_and_the_whole_feed(database):
    add_topic(database, "cafe", "珈琲")
    add_topic(database, "trains", "電車")
    write(database, pile_on() + talk(0, 96, 2, about="電車に乗った"))
    replay(database)
    alerts = list_alerts(database)
    assert {alert.topic for alert in alerts} == {None, "cafe"}
    assert [(alert.emotion, alert.open) for alert in alerts] == [("anger", False)] * 2
    assert all(START + 72 * HOUR < alert.fired_at < START + 72.5 * HOUR for alert in alerts)
    replay(database)
    assert list_alerts(database) == alerts


def test_a_shuffled_import_finds_what_a_live_run_did(sqlite):
    posts = sorted(pile_on() + talk(85, 1, 60, FRIGHT, about="地震"), key=lambda post: post.created_at)
    for start in range(0, len(posts), 37):
        write(sqlite, posts[start : start + 37])
        tick(sqlite)
    live = found(sqlite)
    assert [alert.emotion for alert in live] == ["fear", "anger"]

    start_again(sqlite)
    random.Random(0).shuffle(posts)
    for start in range(0, len(posts), 300):
        write(sqlite, posts[start : start + 300])
        tick(sqlite)
    replay(sqlite)
    assert found(sqlite) == live


def test_posts_of_one_instant_give_the_same_alert_in_any_order(sqlite):
    posts = talk(0, 72, 5) + talk(72, 1e-4, 6e5, OUTRAGE | {"anger": 0.5, "fear": 0.5}, about="残高")
    write(sqlite, posts)
    replay(sqlite)
    first = found(sqlite)
    start_again(sqlite)
    write(sqlite, posts[::-1])
    replay(sqlite)
    assert found(sqlite) == first != []


def test_a_lagging_partition_revises_an_alert_without_doubling_it(database):
    posts = pile_on()
    write(database, posts[::2])
    replay(database)
    [early] = list_alerts(database)
    write(database, posts[1::2])
    for _ in range(6):
        tick(database)
    [revised] = list_alerts(database)
    assert revised.id == early.id
    assert revised.fired_at < early.fired_at


def test_a_daemon_finds_an_incident_among_posts_that_arrive_days_late(sqlite):
    write(sqlite, talk(0, 200, 10))
    replay(sqlite)
    write(sqlite, talk(72, 1, 60, OUTRAGE, about="残高"))
    tick(sqlite)
    assert [alert.emotion for alert in list_alerts(sqlite)] == ["anger"]


def test_evaluators_at_once_raise_each_alert_once(database):
    write(database, pile_on())
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(replay, [database] * 3))
    assert len(list_alerts(database)) == 1


def test_only_one_watcher_works_until_it_hands_over(sqlite):
    first, second = Watcher(sqlite, load_settings()), Watcher(sqlite, load_settings())
    assert (first.tick(), second.tick()) == (True, False)
    first.close()
    assert second.tick()


def test_replaying_again_evaluates_nothing_and_neither_does_an_old_deletion(sqlite):
    posts = pile_on()
    write(sqlite, posts)
    replay(sqlite)
    write(sqlite, [Deletion(posts[5].key)])
    steps = []
    replay(sqlite, steps.append)
    assert sum(steps) == 0


def test_removing_even_a_small_feed_withdraws_its_alert(database, monkeypatch):
    monkeypatch.setattr(evaluation, "CHECKPOINT_POSTS", 500)
    write(database, talk(0, 120, 10) + talk(72, 0.5, 40, {"anger": 1}, about="残高", feed=Feed("mistake")))
    replay(database)
    assert len(list_alerts(database)) == 1
    remove_feed(database, find_feed(database, "mistake"))
    replay(database)
    assert list_alerts(database) == []


def test_a_topic_keeps_its_alert_when_renamed_and_loses_it_when_edited_or_removed(sqlite):
    write(sqlite, pile_on())
    topic = add_topic(sqlite, "cafe", "珈琲")
    replay(sqlite)
    [alert] = list_alerts(sqlite, topic="cafe")
    edit_topic(sqlite, "cafe", new_name="coffee")
    assert list_alerts(sqlite, topic="coffee") == [alert._replace(topic="coffee")]

    change_topic(sqlite, topic, name="coffee", query="珈琲 NOT 残高")
    assert list_alerts(sqlite, topic="coffee") == []
    tick(sqlite)
    edit_topic(sqlite, "coffee")
    assert list_alerts(sqlite, topic="coffee") == []

    edit_topic(sqlite, "coffee", "珈琲")
    assert len(list_alerts(sqlite)) == 2
    remove_topic(sqlite, "coffee")
    assert [alert.topic for alert in list_alerts(sqlite)] == [None]


def test_muting_a_gang_withdraws_its_alert_and_unmuting_restores_it(database):
    gang = [f"troll{number}" for number in range(12)]
    rants = [post for name in gang for post in talk(72, 0.5, 4, {"anger": 1}, about=name, author=name)]
    write(database, talk(0, 96, 10) + rants)
    replay(database)
    before = list_alerts(database)
    assert len(before) == 1
    for muted, expected in (True, []), (False, before):
        assert [set_muted(database, name, muted) for name in gang] == [2] * 12
        replay(database)
        assert list_alerts(database) == expected


def test_a_feed_selected_by_emoji_raises_nothing(sqlite):
    write(sqlite, talk(0, 96, 10) + talk(72, 2, 60, OUTRAGE, about="😡", feed=Feed("emoji", by_emoji=True)))
    replay(sqlite)
    assert list_alerts(sqlite) == []


def test_a_topic_that_nobody_mentioned_before_is_judged_against_everyday_talk(sqlite):
    add_topic(sqlite, "recall", "回収")
    write(sqlite, talk(0, 30, 10) + talk(24, 1, 30, OUTRAGE | {"anger": 0.6, "disgust": 0.4}, about="回収"))
    replay(sqlite)
    [alert] = list_alerts(sqlite, topic="recall")
    assert "anger" in alert.signals


def test_a_very_busy_topic_resumes_from_within_a_quarter_hour(database, monkeypatch):
    monkeypatch.setattr(evaluation, "CHECKPOINT_POSTS", 10)
    posts = talk(0, 0.2, 5000)
    write(database, posts[:-1])
    replay(database)
    write(database, posts[-1:])
    steps = []
    replay(database, steps.append)
    assert 0 < sum(steps) < 300
