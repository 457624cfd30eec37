from datetime import timedelta

import pytest

from kibun import clock
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.events import Deletion
from kibun.settings import load_settings
from kibun.store.corrections import list_corrections, save_correction
from kibun.store.housekeeping import housekeeping
from kibun.store.recount import recount
from kibun.store.rescoring import count_stale
from kibun.store.set_aside import KEPT_BYTES, KEPT_FOR, SetAside, add_set_aside, list_set_aside
from kibun.store.topics import create_topic
from tests.store.sample import NOON, OTHER_MODEL, find_post, keys, post, write

CALM = dict.fromkeys(EMOTIONS, 0)


def test_retention_is_opt_in_and_blanks_text_and_author_but_keeps_the_series(database):
    topic = create_topic(database, "cats", "猫")
    old = post("old", author="ann")
    write(database, old, post("new", minute=2), post("undated", created_at=None))
    scores, now = find_post(database, "old").scores, NOON + timedelta(days=30, minutes=1)
    assert housekeeping(database, load_settings(), now) == 0
    assert [housekeeping(database, load_settings(retention_days=30), now) for _ in range(2)] == [1, 0]
    write(database, old)
    blanked = find_post(database, "old")
    assert (blanked.text, blanked.author, blanked.scores) == (None, None, scores)
    assert keys(database, topic_id=topic.id) == ["old", "new", "undated"]
    assert keys(database, query="猫") == ["new", "undated"]
    assert (count_stale(database, OTHER_MODEL), recount(database)) == (2, [])


def test_a_message_is_set_aside_once_cut_short_and_expires(database):
    message = SetAside("posts/0/7", "not JSON \x00", b"\xff\x00" * KEPT_BYTES)
    add_set_aside(database, [message, message])
    housekeeping(database, load_settings())
    assert [each[:3] for each in list_set_aside(database)] == [
        ("posts/0/7", "not JSON \ufffd", message.payload[:KEPT_BYTES])
    ]
    housekeeping(database, load_settings(), clock.now() + KEPT_FOR)
    assert list_set_aside(database) == []


def test_a_correction_lasts_as_long_as_the_text_that_it_labels(database):
    write(database, post("kept", "許せない"), post("edited"), post("deleted"), post("blanked", minute=-5000))
    for key in keys(database):
        save_correction(database, key, CALM)
    save_correction(database, "kept", CALM | {"anger": 3})
    write(database, post("edited", "別の文", version=1), Deletion("deleted"))
    housekeeping(database, load_settings(retention_days=1), NOON)
    assert [each[:3] for each in list_corrections(database)] == [("kept", "許せない", CALM | {"anger": 3})]
    with pytest.raises(KibunError, match="deleted"):
        save_correction(database, "deleted", CALM)
    with pytest.raises(KibunError, match="0, 1, 2 or 3"):
        save_correction(database, "kept", CALM | {"anger": 4})
