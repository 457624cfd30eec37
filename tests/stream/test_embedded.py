"""The loop, behind the in-process queue."""

from datetime import UTC, datetime, timedelta
from threading import Event as Flag

import pytest

from kibun.errors import KibunError
from kibun.events import Checkpoint, Deletion, Feed, Gap, Post
from kibun.models.card import STARTER_FOLDER
from kibun.models.scorer import Scorer
from kibun.settings import load_settings
from kibun.store.database import DatabaseUnavailable, open_database
from kibun.store.feeds import find_feed, remove_feed
from kibun.store.sources import list_gaps, list_sources, load_checkpoint
from kibun.stream.crew import Crew
from kibun.stream.embedded import store_sources
from kibun.stream.loop import Loop
from kibun.stream.outages import unavailable
from tests.services.server import wait_until
from tests.stream.rows import count, stored_posts

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


class Script:
    name, live = "script", True

    def __init__(self, items):
        self.items = items

    def read(self, cursor, stop):
        self.cursor = cursor
        yield from self.items


class WatchedScorer(Scorer):
    """The real model, which notes what it is asked and can break."""

    def __init__(self):
        super().__init__(STARTER_FOLDER, threads=1)
        self.texts = []

    def predict(self, texts):
        if "壊れろ" in texts:
            raise MemoryError
        self.texts += texts
        return super().predict(texts)


def post(key, text="嬉しい", **fields):
    return Post(key=str(key), text=text, feeds=(Feed("script", live=True),), created_at=NOON, **fields)


@pytest.fixture
def database():
    with open_database(load_settings()) as database:
        yield database


@pytest.fixture
def scorer():
    return WatchedScorer()


@pytest.fixture
def loop(database, scorer):
    return Loop(database, load_settings(), scorer)


def test_only_new_and_edited_posts_are_scored(loop, scorer):
    store_sources(loop, [Script([post("a", "一つ目"), post("b", "二つ目"), Deletion("c")])], Flag())
    again = [post("a", "一つ目"), post("b", "直した", version=1), post("c", "消した")]
    counts = store_sources(loop, [Script(again)], Flag())
    assert scorer.texts == ["一つ目", "二つ目", "直した"]
    assert (counts["added"], counts["duplicate"], counts["edited"], counts["refused"]) == (0, 1, 1, 1)


def test_a_known_post_whose_feed_is_removed_before_its_batch_is_written_is_scored(loop, database, scorer):
    store_sources(loop, [Script([post("a")])], Flag())

    def remove_then_predict(texts):
        del scorer.predict
        remove_feed(database, find_feed(database, "script"))
        return scorer.predict(texts)

    scorer.predict = remove_then_predict
    store_sources(loop, [Script([post("a")])], Flag())
    assert stored_posts()["a"].scores is not None


def test_a_lone_post_is_stored_without_waiting_for_company(loop, database):
    def items():
        yield post("a")
        wait_until(lambda: count(database) == 1, "the post")

    assert store_sources(loop, [Script(items())], Flag())["added"] == 1


def test_cursor_coverage_and_gaps_are_saved_and_resumed_from(loop, database):
    gap = Gap(NOON + HOUR, NOON + 2 * HOUR, "too old")
    store_sources(loop, [Script([post("a"), Checkpoint("1", NOON)])], Flag())
    second = Script([gap, Checkpoint("2", NOON + 3 * HOUR)])
    store_sources(loop, [second], Flag())
    assert second.cursor == "1"
    assert list_sources(database) == [("script", NOON, NOON + 3 * HOUR, NOON)]
    assert list_gaps(database, NOON, NOON + 3 * HOUR) == [gap]


def test_when_scoring_fails_the_run_ends_and_the_cursor_stays_behind(loop, database):
    def endless():
        yield from (post("a"), Checkpoint("safe"))
        wait_until(lambda: load_checkpoint(database, "script"), "the cursor")
        while True:
            yield from (post("b", "壊れろ"), Checkpoint("unsafe"))

    with pytest.raises(MemoryError):
        store_sources(loop, [Script(endless())], Flag())
    assert load_checkpoint(database, "script").cursor == "safe"


def test_when_a_source_fails_what_it_gave_is_kept(loop, database):
    def items():
        yield from (post("a"), Checkpoint("1"))
        raise KibunError("No credit")

    with pytest.raises(KibunError, match="No credit"):
        store_sources(loop, [Script(items())], Flag())
    assert list(stored_posts()) == ["a"]
    assert load_checkpoint(database, "script").cursor == "1"


def test_during_an_outage_reading_pauses_and_afterwards_nothing_is_missing(postgres, postgres_url, scorer):
    read = []

    def items():
        postgres.crash()
        for number in range(300):
            read.append(number)
            yield post(number)

    settings = load_settings(database=postgres_url)
    with open_database(settings) as database:
        loop = Loop(database, settings, scorer)
        loop.batch_size = 20
        with Crew(Flag()) as crew:
            crew.start("test", lambda: store_sources(loop, [Script(items())], crew.stop))
            try:
                wait_until(lambda: unavailable() == {"database"}, "the outage to be noticed")
            finally:
                held = len(read)
                postgres.start()
        assert held <= 2 * loop.batch_size + 1
        assert count(database) == 300
    assert unavailable() == set()


def test_a_loop_that_runs_out_of_patience_raises_the_outage(postgres, postgres_url, scorer):
    def items():
        postgres.crash()
        yield post("a")

    settings = load_settings(database=postgres_url)
    with open_database(settings) as database, pytest.raises(DatabaseUnavailable):
        try:
            store_sources(Loop(database, settings, scorer, patience=0.3), [Script(items())], Flag())
        finally:
            postgres.start()
