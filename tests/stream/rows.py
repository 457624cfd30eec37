"""Small files of posts, and what a database holds."""

from datetime import datetime, timedelta

from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.posts import PostFilter, read_posts
from kibun.store.totals import EVERY_POST, load_totals

TEXTS = ("やった、合格した！", "悲しくて涙が出る", "ふざけるな、許せない", "明日が楽しみ🎉")


def write_posts(path, count):
    start = datetime.fromisoformat("2026-03-01 09:00")
    lines = [f"{number},{start + timedelta(seconds=number)},{TEXTS[number % 4]}\n" for number in range(count)]
    path.write_text("id,created_at,text\n" + "".join(lines), "utf-8")
    return path


def stored_posts(url=None):
    with open_database(load_settings(database=url)) as database:
        return {post.key: post for post in read_posts(database, PostFilter())}


def count(database):
    return load_totals(database)[EVERY_POST, 0].posts
