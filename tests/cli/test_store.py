import json
import shutil
from datetime import timedelta

import pytest

from kibun import clock
from kibun.emotions import EMOTIONS
from kibun.events import Checkpoint, Feed
from kibun.insight.status import read_status
from kibun.settings import load_settings
from kibun.store.corrections import list_corrections, save_correction
from kibun.store.database import open_database
from kibun.store.schema.posts import totals
from kibun.store.set_aside import SetAside, add_set_aside
from kibun.store.sources import load_checkpoint, save_checkpoint
from kibun.store.totals import database_bytes
from tests.store.sample import FILE, LIVE, NOON, keys, post, write

POSTS = [post("both", feeds=(FILE, LIVE)), post("empty", ""), post("undated", created_at=None)]


@pytest.fixture
def database(database_url):
    with open_database(load_settings()) as opened:
        write(opened, *POSTS)
        yield opened


def test_status_of_a_new_home_is_one_object_with_no_posts(kibun):
    assert json.loads(kibun("status", "--format", "jsonl").stdout)["posts"] == 0


def test_status_counts_posts_feeds_sources_and_set_aside_messages(kibun, database):
    save_checkpoint(database, "live", Checkpoint("1", NOON), last_post_at=NOON)
    add_set_aside(database, [SetAside("posts/0/1", "not JSON", b"?")])
    status = json.loads(kibun("status", "--format", "jsonl").stdout)
    assert [status[key] for key in ("posts", "unscored", "undated", "set_aside")] == [3, 1, 1, 1]
    assert [(feed["name"], feed["posts"]) for feed in status["feeds"]] == [("file", 3), ("live", 1)]
    assert status["sources"][0]["last_post_at"] == "2026-04-01T21:00:00+09:00"
    assert "live: last post 2026-04-01 21:00 JST, not reading" in kibun("status").stdout


def test_status_check_fails_once_counts_and_posts_differ(kibun, database):
    assert "equal a recount" in kibun("status", "--check").stderr
    with database.write() as connection:
        connection.execute(totals.update().values(posts=7))
    assert "differ" in kibun("status", "--check", fails=True).stderr


def test_days_until_full_follow_the_live_rate_alone(home):
    now = clock.now().replace(second=0, microsecond=0)
    with open_database(load_settings()) as database:
        write(database, post("imported", created_at=now - timedelta(hours=1)))
        assert read_status(database, now).days_until_full is None
        write(database, *(post(n, feeds=(LIVE,), created_at=now - timedelta(hours=n)) for n in range(1, 4)))
        status = read_status(database, now)
    bytes_a_day = 24 * status.database_bytes / 4
    assert status.days_until_full == pytest.approx(shutil.disk_usage(home).free / bytes_a_day, rel=0.2)


def test_a_removed_import_can_be_imported_again_with_its_corrections(kibun, database):
    save_checkpoint(database, "file", Checkpoint("3"))
    save_correction(database, "undated", dict.fromkeys(EMOTIONS, 1))
    assert "deleted: 2; kept for other feeds: 1" in kibun("feeds", "remove", "file").stdout
    assert json.loads(kibun("feeds", "list", "--format", "jsonl").stdout)["name"] == "live"
    assert (keys(database), load_checkpoint(database, "file"), list_corrections(database)) == (["both"], None, [])
    assert write(database, *POSTS).added == 2
    assert [correction.key for correction in list_corrections(database)] == ["undated"]


def test_a_live_or_unknown_feed_is_not_removed_by_mistake(kibun, database):
    assert "--yes" in kibun("feeds", "remove", "live", fails=True).stderr
    assert "kibun feeds list" in kibun("feeds", "remove", "lve", fails=True).stderr
    assert "kept for other feeds: 1" in kibun("feeds", "remove", "live", "--yes").stdout


def test_a_file_names_its_import_unless_two_imports_share_the_name(kibun, database):
    write(database, post(1, feeds=(Feed("a.csv@1"),)), post(2, feeds=(Feed("a.csv@2"),)))
    assert "full name" in kibun("feeds", "remove", "a.csv", fails=True).stderr
    kibun("feeds", "remove", "a.csv@1")
    assert "a.csv@2" in kibun("feeds", "remove", "a.csv").stdout


def test_compact_gives_back_the_space_of_removed_posts(kibun, database):
    write(database, *(post(number, f"{number} " * 100, feeds=(LIVE,)) for number in range(1000)), post("last"))
    kibun("feeds", "remove", "live", "--yes")
    before = database_bytes(database)
    kibun("compact")
    assert database_bytes(database) < before - 500_000
    assert keys(database) == ["both", "empty", "last", "undated"]
