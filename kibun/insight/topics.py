"""Adding, editing and previewing topics, with their past."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import NamedTuple

from kibun.errors import KibunError
from kibun.insight.alerts import replay
from kibun.insight.alerts.messages import WHOLE_FEED
from kibun.query import parse_query
from kibun.store.database import Database
from kibun.store.filling import fill_topic, posts_to_fill
from kibun.store.posts import PostFilter, StoredPost, count_posts, read_posts, start_of_newest
from kibun.store.topics import Topic, change_topic, create_topic, delete_topic, find_topic
from kibun.store.totals import EVERY_POST, load_totals

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]
"""Like `kibun.progress.progress`: takes a stage's name and its steps, if known, and yields what advances it."""

PREVIEWED_POSTS = 200_000


class Preview(NamedTuple):
    matches: int
    since: datetime | None
    """Where the search began, if there were too many posts to search them all."""
    newest: list[StoredPost]


def _quietly(_stage: str, _steps: int | None) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


def preview_topic(database: Database, query: str, limit: int = 20) -> Preview:
    """Try a query on the newest posts, storing nothing."""
    parse_query(query)
    chosen = PostFilter(query=query, start=start_of_newest(database, PREVIEWED_POSTS))
    newest = list(read_posts(database, chosen, newest_first=True, limit=limit))
    return Preview(len(newest) if len(newest) < limit else count_posts(database, chosen), chosen.start, newest)


def add_topic(database: Database, name: str, query: str, progress: Progress = _quietly) -> int:
    """Add a topic with its past posts and alerts, and return its number of posts. Repeat the call if interrupted."""
    _refuse_reserved(name)
    return _fill(database, create_topic(database, name, query), progress)


def edit_topic(
    database: Database, name: str, query: str | None = None, new_name: str | None = None, progress: Progress = _quietly
) -> int:
    """Change a topic's query or name, finish any filling left undone, and return its number of posts."""
    _refuse_reserved(new_name)
    return _fill(database, change_topic(database, _own(database, name), name=new_name, query=query), progress)


def remove_topic(database: Database, name: str) -> Topic:
    """Remove a topic with its series and alerts, and return what it was. Its posts stay."""
    topic = _own(database, name)
    delete_topic(database, topic)
    return topic


def _refuse_reserved(name: str | None) -> None:
    if name and name.strip() == WHOLE_FEED:
        raise KibunError(f"{WHOLE_FEED} is what alerts call the whole feed. Give the topic another name.")


def _own(database: Database, name: str) -> Topic:
    topic = find_topic(database, name)
    if topic.tagger:
        raise KibunError(f"{name!r} is a tag, which only its tagger changes. See `kibun tagger --help`.")
    return topic


def _fill(database: Database, topic: Topic, progress: Progress) -> int:
    if not topic.filled:
        with progress("Matching stored posts", posts_to_fill(database, topic)) as advance:
            fill_topic(database, topic, advance)
    with progress("Finding past alerts", None) as advance:
        replay(database, advance)
    return load_totals(database)[EVERY_POST, topic.id].posts
