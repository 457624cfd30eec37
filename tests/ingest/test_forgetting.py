import json

import numpy as np
import pytest

from kibun.emotions import ModelInfo
from kibun.events import Feed, Post
from kibun.ingest.x_posts import parse_post
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.posts import PostFilter, read_posts
from kibun.store.writes import prepare_batch, write_batch
from kibun.store.x import record_edits

FEEDS = (Feed("test"),)
FIRST, SECOND, THIRD, OTHER = (str(2_100_000_000_000_000_000 + number) for number in (1, 20, 300, 4000))
SKY = "at://did:plc:mochi/app.bsky.feed.post/3naaaaaaaaa22"
EVERYTHING = {"edited", "other", "sky", "row one", "same id", "row two"}


def x_post(text, *history, author="42"):
    return parse_post(
        {"id": history[-1], "edit_history_tweet_ids": list(history), "text": text, "author_id": author}
    ).to_post(FEEDS)


def store(database, *posts):
    batch = prepare_batch(database, posts)
    write_batch(database, batch, np.zeros((len(batch.texts), 9)), ModelInfo("zero", (0.5,) * 8))


def texts(database):
    return {post.text for post in read_posts(database, PostFilter())}


@pytest.fixture
def database():
    with open_database(load_settings()) as opened:
        store(opened, x_post("draft", FIRST), x_post("other", OTHER, author="43"))
        store(opened, x_post("edited", FIRST, SECOND, THIRD))
        record_edits(opened, {SECOND: f"x:{FIRST}"})
        store(
            opened,
            Post(key=SKY, id=SKY, text="sky", author="did:plc:mochi", feeds=FEEDS),
            Post(key="row:a", id="1", text="row one", author="たなか", feeds=FEEDS),
            Post(key="row:b", id="1", text="same id", feeds=FEEDS),
            Post(key="row:c", id="2", text="row two", feeds=FEEDS),
        )
        yield opened


def results(tmp_path, *lines):
    file = tmp_path / "results.jsonl"
    file.write_text("".join(json.dumps({"id": id, "action": "delete", "reason": why}) + "\r\n" for id, why in lines))
    return file


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        ([FIRST], "edited"),
        ([SECOND], "edited"),
        ([f"https://x.com/someone/status/{THIRD}?s=20"], "edited"),
        ([f"mobile.twitter.com/i/web/status/{OTHER}/photo/1"], "other"),
        ([SKY], "sky"),
        (["https://bsky.app/profile/mochi.example.com/post/3naaaaaaaaa22"], "sky"),
        (["2"], "row two"),
        (["row:b"], "same id"),
        (["--author", "42"], "edited"),
        (["--author", "https://bsky.app/profile/did:plc:mochi"], "sky"),
        (["--author", "たなか"], "row one"),
    ],
)
def test_each_way_of_naming_a_post_deletes_that_post_alone(kibun, database, arguments, gone):
    assert kibun("forget", *arguments).stdout == "Deleted 1 post.\n"
    assert texts(database) == EVERYTHING - {gone}


def test_a_post_forgotten_before_it_arrives_is_refused(kibun, database):
    assert kibun("forget", "2100000000000009999").stdout == "Deleted 0 posts.\n"
    store(database, x_post("late", "2100000000000009999"))
    assert texts(database) == EVERYTHING


def test_an_id_that_two_files_share_deletes_nothing(kibun, database):
    assert "row:a row:b" in kibun("forget", FIRST, "1", fails=True).stderr
    assert texts(database) == EVERYTHING


def test_a_compliance_job_for_posts_deletes_all_but_scrubbed_places(kibun, database, tmp_path):
    kibun("forget", "--compliance", results(tmp_path, (THIRD, "protected"), (OTHER, "scrub_geo"), ("2", "deleted")))
    assert texts(database) == EVERYTHING - {"edited"}


def test_a_compliance_job_for_users_bars_only_deleted_accounts_from_returning(kibun, database, tmp_path):
    kibun("forget", "--compliance", results(tmp_path, ("42", "deleted"), ("43", "deactivated")))
    store(database, x_post("barred", "2100000000000008888"), x_post("back", "2100000000000009999", author="43"))
    assert texts(database) == EVERYTHING - {"edited", "other"} | {"back"}


def test_a_damaged_result_file_names_its_line_and_deletes_nothing(kibun, database, tmp_path):
    file = results(tmp_path, (FIRST, "deleted"))
    file.write_bytes(file.read_bytes() + b"\xff{")
    assert "Line 2" in kibun("forget", "--compliance", file, fails=True).stderr
    assert "Cannot read" in kibun("forget", "--compliance", tmp_path / "absent", fails=True).stderr
    assert texts(database) == EVERYTHING
