import json

import numpy as np
import pytest

from kibun.emotions import EMOTIONS, ModelInfo
from kibun.events import Feed, Post
from kibun.labeling.corpora import read_labelled
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.writes import prepare_batch, write_batch

JAPANESE = ("--table", "japanese")


@pytest.fixture
def posts(tmp_path):
    file = tmp_path / "posts.csv"
    file.write_text("本文,誰\nひどい😡,a\nゆるせない😡,a\nこわい😨,b\n=うれしい🎉,b\nなし,c\n", encoding="utf-8")
    return file


def texts(result):
    return [json.loads(line)["text"] for line in result.stdout.splitlines()]


def test_emotags_values_are_printed_under_the_right_emotions(kibun, posts, corpora, monkeypatch):
    monkeypatch.setenv("KIBUN_DATA", str(corpora))
    result = kibun("label", posts, "--format", "jsonl")
    first = json.loads(result.stdout.splitlines()[0])
    assert list(first) == ["text", *EMOTIONS]
    assert (first["text"], first["anger"], first["disgust"], first["joy"]) == ("ひどい", 1, 0.56, 0)
    assert "Kept 4 of 5 posts. Dropped: 1 with no emoji." in result.stderr


def test_without_emotag_the_error_offers_the_table_that_needs_no_download(kibun, posts):
    error = kibun("label", posts, fails=True).stderr
    assert "EmoTag1200-scores.csv" in error
    assert "`japanese` emoji table needs no download" in error


def test_the_output_is_a_labelled_file(kibun, posts, tmp_path):
    kibun("label", posts, *JAPANESE, "--output", tmp_path / "labels.csv")
    labelled = read_labelled(tmp_path / "labels.csv")
    assert [EMOTIONS[column] for column in labelled.values.argmax(axis=1)] == ["anger", "anger", "fear", "joy"]


def test_the_author_cap_and_representative_emoji_narrow_what_is_kept(kibun, posts):
    options = "--representative", "--author-cap", 1, "--author-column", "誰"
    assert texts(kibun("label", posts, *JAPANESE, *options, "--format", "jsonl")) == ["ひどい", "こわい"]


def test_balancing_takes_what_the_labelled_set_lacks_and_reports_the_rest(kibun, posts, tmp_path):
    (tmp_path / "set.csv").write_text("text,joy,fear\nやった,3,0\nよかった,2,2\n", encoding="utf-8")
    result = kibun("label", posts, *JAPANESE, "--balance", tmp_path / "set.csv", "--format", "jsonl")
    assert set(texts(result)) == {"ひどい", "ゆるせない", "こわい"}
    assert "Short of: sadness 2, anticipation 2, surprise 2, disgust 2, trust 2." in result.stderr


def test_a_users_own_table_replaces_the_shipped_one(kibun, posts, tmp_path):
    (tmp_path / "own.csv").write_text(f"emoji,{','.join(EMOTIONS)}\n🎉,0,0,0,0,0,0,0,0.9\n", encoding="utf-8")
    result = kibun("label", posts, *JAPANESE, "--japanese-table", tmp_path / "own.csv", "--format", "jsonl")
    assert json.loads(result.stdout)["trust"] == 0.9


def test_stored_posts_are_labelled_by_default_without_reposts_or_forgotten_ones(kibun):
    stored = [
        Post(key=f"row:{number}", text=text, repost=number == 1, feeds=(Feed("test"),))
        for number, text in enumerate(["のこる😢", "ひとのことば😢", "けした😢"])
    ]
    with open_database(load_settings()) as database:
        write_batch(database, prepare_batch(database, stored), np.zeros((3, 9)), ModelInfo("zero", (0.5,) * 8))
    kibun("forget", "row:2")
    assert texts(kibun("label", *JAPANESE, "--format", "jsonl")) == ["のこる"]
