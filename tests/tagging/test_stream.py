"""Taggers that are switched on: over the stored posts, and in the loop."""

import json
import shutil
from contextlib import nullcontext
from threading import Event as Flag

import pytest
from sqlalchemy import update

from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.recount import recount
from kibun.store.schema.bundles import bundle_chunks
from kibun.store.writes import write_batch
from kibun.stream.embedded import store_sources
from kibun.stream.loop import Loop
from kibun.tagging.registry import list_taggers, switch_on
from tests.stream.test_embedded import Script, post
from tests.tagging.reviews import FUN, QUICK, REVIEWS, UGLY, UNRELATED, write_csv

GOOD_BATTLE, BAD_GRAPHICS = ["game/battle:positive"], ["game/graphics:negative"]


@pytest.fixture
def database():
    with open_database(load_settings()) as database:
        yield database
        assert recount(database) == []


@pytest.fixture
def stream(database):
    """One loop for the whole test, as in a daemon."""
    loop = Loop(database, load_settings())
    return lambda *posts: store_sources(loop, [Script(posts)], Flag())


@pytest.fixture
def stored_tags(kibun):
    def read():
        posts = map(json.loads, kibun("export", "posts", "--format", "jsonl").stdout.splitlines())
        return {each["text"]: each["tags"] for each in posts}

    return read


def train(kibun, *options, file=REVIEWS):
    kibun("tagger", "train", file, "--name", "game", *QUICK, *options)


def test_stored_new_and_edited_posts_follow_the_switch(kibun, database_url, stream, stored_tags):
    stream(post(1, FUN), post(2, UNRELATED))
    train(kibun)
    stream(post(3, UGLY))
    assert stored_tags() == {FUN: GOOD_BATTLE, UNRELATED: [], UGLY: BAD_GRAPHICS}
    stream(post(1, f"{UGLY}。", version=1))
    assert stored_tags()[f"{UGLY}。"] == BAD_GRAPHICS

    kibun("tagger", "off", "game")
    stream(post(4, FUN))
    assert not any(stored_tags().values())
    kibun("tagger", "on", "game")
    assert stored_tags()[FUN] == GOOD_BATTLE

    kibun("tagger", "remove", "game")
    assert list(stored_tags().values()) == [[]] * 4
    assert kibun("tagger", "list", "--format", "jsonl").stdout == ""


def test_training_again_replaces_the_tags_and_a_failure_keeps_them(kibun, stream, stored_tags, tmp_path):
    train(kibun)
    stream(post(1, FUN), post(2, UGLY))
    kibun("tagger", "train", write_csv(tmp_path / "none.csv", ["text"], [[FUN]]), "--name", "game", fails=True)
    assert stored_tags() == {FUN: GOOD_BATTLE, UGLY: BAD_GRAPHICS}

    rows = [(f"{text}{number}", tag) for number in range(10) for text, tag in ((FUN, "fun"), (UGLY, ""))]
    train(kibun, file=write_csv(tmp_path / "fun.csv", ["text", "tags"], rows))
    stream(post(3, f"{FUN}！"))
    assert stored_tags() == {FUN: ["game/fun"], UGLY: [], f"{FUN}！": ["game/fun"]}


def test_a_tagger_switched_on_while_a_batch_is_in_flight_still_tags_it(
    kibun, database, stream, stored_tags, monkeypatch
):
    def switch_then_write(*arguments):
        switch_on(database, load_settings(), "game")
        return write_batch(*arguments)

    train(kibun, "--off")
    monkeypatch.setattr("kibun.stream.loop.write_batch", switch_then_write)
    stream(post(1, FUN))
    assert stored_tags() == {FUN: GOOD_BATTLE}


def test_an_interrupted_fill_is_listed_and_can_be_finished(kibun, database, stream, stored_tags, monkeypatch):
    def interrupt(_posts):
        raise KeyboardInterrupt

    monkeypatch.setattr("kibun.store.filling._MATCHED_AT_ONCE", 1)
    stream(post(1, FUN), post(2, UGLY))
    train(kibun, "--off")
    with pytest.raises(KeyboardInterrupt):
        switch_on(database, load_settings(), "game", lambda *_: nullcontext(interrupt))
    assert [(each.on, each.filled) for each in list_taggers(database)] == [(True, False)]
    assert sum(map(len, stored_tags().values())) == 1

    kibun("tagger", "on", "game")
    assert stored_tags() == {FUN: GOOD_BATTLE, UGLY: BAD_GRAPHICS}
    assert list_taggers(database)[0].filled


def test_a_tagger_that_cannot_be_loaded_does_not_stop_the_stream(kibun, database, stream, home, caplog):
    train(kibun)
    shutil.rmtree(home / "models")
    with database.write() as connection:
        connection.execute(update(bundle_chunks).values(content=b"damaged"))
    assert stream(post(1, FUN))["added"] == 1
    assert "Not tagging with game" in caplog.text
