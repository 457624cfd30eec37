import json

import numpy as np
import pytest

from kibun.insight import topics
from kibun.insight.alerts import list_alerts
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.tags import declare_tags
from kibun.store.topics import create_topic
from kibun.store.writes import prepare_batch, write_batch
from tests.store.sample import MODEL, post, write


@pytest.fixture
def database():
    with open_database(load_settings()) as opened:
        texts = ["イオンモールが混んでる", "ライオンを見た", "ｲｵﾝが値上げ", "電気代も値上げ"]
        write(opened, *(post(number, text, minute=number) for number, text in enumerate(texts)))
        yield opened


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_topic_is_added_edited_renamed_and_removed(kibun, database):
    assert "has 2 posts" in kibun("topics", "add", "aeon", "イオン").stdout
    assert "has 1 post." in kibun("topics", "edit", "aeon", "イオン　値上げ", "--name", "イオン").stdout
    listed = records(kibun("topics", "list", "--format", "jsonl"))
    assert listed == [{"name": "イオン", "posts": 1, "filled": True, "query": "イオン　値上げ"}]
    assert "値上げ" in kibun("topics", "remove", "イオン").stdout
    assert records(kibun("topics", "list", "--format", "jsonl")) == []


def test_status_points_out_an_unfilled_topic_and_edit_finishes_it(kibun, database):
    create_topic(database, "aeon", "イオン")
    assert "kibun topics edit" in kibun("status").stdout
    assert "has 2 posts" in kibun("topics", "edit", "aeon").stdout
    assert "unfilled" not in kibun("status").stdout


def test_preview_counts_all_matches_shows_the_newest_and_stores_nothing(kibun, database):
    result = kibun("topics", "preview", "イオン OR 値上げ", "--limit", 2, "--format", "jsonl")
    assert [record["text"] for record in records(result)] == ["電気代も値上げ", "ｲｵﾝが値上げ"]
    assert "Matching posts: 3." in result.stderr
    assert records(kibun("topics", "list", "--format", "jsonl")) == []


def test_preview_of_a_large_database_says_where_it_began(kibun, database, monkeypatch):
    monkeypatch.setattr(topics, "PREVIEWED_POSTS", 2)
    assert "since 2026-04-01 21:01 JST: 1." in kibun("topics", "preview", "イオン").stderr


def test_a_new_topic_gets_its_past_alerts_and_loses_them_when_removed(kibun, database):
    calm = [post(f"c{n}", f"パン屋 {n}", minute=-10 * n, author=f"c{n}") for n in range(1, 600)]
    angry = [post(f"a{n}", f"パン屋 {n}", minute=n, author=f"a{n}") for n in range(60)]
    scores = np.zeros((len(calm) + len(angry), 9))
    scores[len(calm) :, 4] = 0.9
    write_batch(database, prepare_batch(database, calm + angry), scores, MODEL)
    kibun("topics", "add", "bakery", "パン屋")
    assert ("bakery", "anger") in [(alert.topic, alert.emotion) for alert in list_alerts(database)]
    kibun("topics", "remove", "bakery")
    assert {alert.topic for alert in list_alerts(database)} <= {None}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("add", "aeon", "(イオン"), "never closed"),
        (("add", " ", "イオン"), "one line"),
        (("add", "a\nb", "イオン"), "one line"),
        (("add", "(all)", "イオン"), "whole feed"),
        (("edit", "nothing", "イオン"), "kibun topics list"),
        (("remove", "kind/cat"), "tagger"),
        (("preview", "OR"), "lacks a word"),
    ],
)
def test_a_mistake_is_one_message_and_changes_nothing(kibun, database, arguments, complaint):
    declare_tags(database, "kind", ["cat"])
    assert complaint in kibun("topics", *arguments, fails=True).stderr
    assert records(kibun("topics", "list", "--format", "jsonl")) == []
