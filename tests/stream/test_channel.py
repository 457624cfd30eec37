from threading import Event as Flag
from threading import Thread

import pytest

from kibun.errors import KibunError
from kibun.events import Feed, Post
from kibun.stream.channel import Channel
from kibun.stream.crew import Crew


def test_a_lone_item_is_taken_at_once_and_a_backlog_together():
    channel = Channel(capacity=10)
    batches = iter(channel)
    channel.put(1)
    assert next(batches) == [1]
    for item in (2, 3, 4):
        channel.put(item)
    channel.finish()
    assert list(batches) == [[2, 3, 4]]


def test_a_fast_sender_never_gets_further_ahead_than_the_capacity():
    channel = Channel(capacity=7)
    Thread(target=lambda: ([channel.put(item) for item in range(500)], channel.finish())).start()
    batches = list(channel)
    assert [item for batch in batches for item in batch] == list(range(500))
    assert max(map(len, batches)) <= 7


def test_one_very_long_post_fills_it():
    channel = Channel(capacity=100)
    channel.put(Post(key="a", text="あ" * 100_000, feeds=(Feed("f"),)))
    assert not channel.has_room(timeout=0)


def test_a_taker_that_fails_frees_its_sender_and_its_error_is_raised():
    channel, stop = Channel(capacity=1), Flag()

    def send():
        while True:
            channel.put("post")

    def take():
        raise KibunError("broken")

    with pytest.raises(KibunError, match="broken"), Crew(stop) as crew:
        crew.start("sending", send, channel.finish)
        crew.start("taking", take, channel.abandon)
    assert stop.is_set()
