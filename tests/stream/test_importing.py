import json
import re
import shutil
import signal

import msgspec

from kibun.models.bundle import publish
from kibun.models.card import STARTER_FOLDER, read_card, write_card
from kibun.models.registry import use_model
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.recount import recount
from tests.services.command import Command
from tests.stream.rows import count, stored_posts, write_posts


def copy_of_starter(folder, name):
    write_card(msgspec.structs.replace(read_card(shutil.copytree(STARTER_FOLDER, folder)), name=name), folder)
    return folder


def test_the_summary_accounts_for_every_row(kibun, database_url, tmp_path):
    rows = [
        {"text": "嬉しい", "created_at": "2026-03-01 09:00"},
        {"text": "", "created_at": "2026-03-01 10:30"},
        {"text": "いつだろう", "created_at": None},
        {"text": "未来から来た", "created_at": "2999-01-01 00:00"},
    ]
    file = tmp_path / "posts.jsonl"
    file.write_text("\n".join([*map(json.dumps, rows), "{broken"]))
    result = kibun("import", file)
    assert "4 added, 0 duplicate, 1 bad." in result.stdout
    assert re.search(r"1 unscored.* 1 undated and 1 future-dated", result.stdout)
    assert "between 2026-03-01 09:00 and 2026-03-01 10:30, Asia/Tokyo" in result.stdout
    assert "were read in Asia/Tokyo" in result.stderr
    assert "4/4" in result.stderr


def test_overlapping_files_and_a_second_import_add_each_post_once(kibun, tmp_path):
    files = write_posts(tmp_path / "short.csv", 5), write_posts(tmp_path / "long.csv", 8)
    assert re.findall(r"\d+ added, \d+ duplicate", kibun("import", *files).stdout) == [
        "5 added, 0 duplicate",
        "3 added, 5 duplicate",
    ]
    assert "0 added, 8 duplicate" in kibun("import", files[1]).stdout
    assert len(stored_posts()) == 8


def test_one_missing_file_stops_the_import_before_anything_is_stored(kibun, tmp_path):
    result = kibun("import", write_posts(tmp_path / "posts.csv", 5), tmp_path / "typo.csv", fails=True)
    assert "typo.csv" in result.stderr
    assert stored_posts() == {}


def test_a_removed_import_can_be_imported_again(kibun, tmp_path):
    file = write_posts(tmp_path / "posts.csv", 5)
    feed = kibun("import", file).stdout.partition(": ")[0]
    kibun("feeds", "remove", feed)
    assert "5 added" in kibun("import", file).stdout


def test_emoji_only_keeps_emoji_posts_and_a_full_import_later_adds_the_rest(kibun, tmp_path):
    file = write_posts(tmp_path / "posts.csv", 8)
    assert "2 added, 0 duplicate, 0 bad, 6 without emoji." in kibun("import", file, "--emoji-only").stdout
    assert "6 added, 2 duplicate" in kibun("import", file).stdout


def test_an_interrupted_import_carries_on_where_it_stopped(kibun, tmp_path):
    file = write_posts(tmp_path / "posts.csv", 9000)
    with open_database(load_settings()) as database, Command("import", file, threads=1) as first:
        first.wait_for(lambda: count(database), "the first posts")
        first.process.send_signal(signal.SIGINT)
        assert first.wait() == 130, first.output
        before = count(database)
        assert f"{before:,} added" in first.output
        assert f"{9000 - before:,} not read yet" in first.output

        second = kibun("import", file)
        assert f"Resuming after the {before:,} rows" in second.stderr
        assert f"{9000 - before:,} added, {before:,} duplicate" in second.stdout
        assert count(database) == 9000
        assert recount(database) == []


def test_rescore_brings_posts_from_a_chosen_model_up_to_the_active_one(kibun, database_url, tmp_path):
    kibun("import", write_posts(tmp_path / "posts.csv", 6), "--model", copy_of_starter(tmp_path / "old", "old"))
    assert {post.model for post in stored_posts().values()} == {"old"}
    with open_database(load_settings()) as database:
        publish(database, "emotion", "new", copy_of_starter(tmp_path / "new", "new"))
        use_model(database, load_settings(), "new")
        assert "Rescored 6 posts with new" in kibun("rescore").stdout
        assert "Rescored 0 posts" in kibun("rescore").stdout
        assert {post.model for post in stored_posts().values()} == {"new"}
        assert recount(database) == []


def test_logs_can_be_json(kibun, tmp_path, monkeypatch):
    monkeypatch.setenv("KIBUN_LOG_FORMAT", "json")
    lines = kibun("run", write_posts(tmp_path / "posts.csv", 3), "--no-dashboard").stderr.splitlines()
    last = [json.loads(line) for line in lines][-1]
    assert (last["level"], last["message"]) == ("info", "Finished storing: 3 posts added, 0 deleted.")
