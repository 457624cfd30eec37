from threading import Event as Flag

from kibun.events import Post
from kibun.ingest.opening import open_source
from kibun.settings import load_settings
from kibun.store.database import open_database


def test_emoji_only_gives_a_file_its_own_cursor_and_a_marked_feed(tmp_path):
    file = tmp_path / "posts.csv"
    file.write_text("text\nうれしい😊\nうれしい\n", encoding="utf-8")
    settings = load_settings()
    with open_database(settings) as database:
        whole = open_source(str(file), settings, database)
        selected = open_source(str(file), settings, database, emoji_only=True)
    (post,) = [item for item in selected.read(None, Flag()) if isinstance(item, Post)]
    assert (post.text, post.feeds[0].by_emoji) == ("うれしい😊", True)
    assert whole.name != selected.name == post.feeds[0].name


def test_x_has_one_name_and_so_one_lock_however_it_is_filtered():
    settings = load_settings(x_url="http://127.0.0.1:9", x_bearer_token="token", x_daily_budget=1)
    with open_database(settings) as database:
        assert {open_source("x", settings, database, emoji_only=only).name for only in (True, False)} == {"x"}
