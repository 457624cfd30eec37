"""Feeds: the live rule sets and imports that posts came through."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, delete, insert, select

from kibun.errors import KibunError
from kibun.events import Feed
from kibun.store.changes import change_entries, load_entries_by_id
from kibun.store.cleaning import clean_name
from kibun.store.database import Database
from kibun.store.schema.posts import feeds, post_feeds
from kibun.store.schema.sources import gaps, sources

_REMOVED_AT_ONCE = 5000


class StoredFeed(NamedTuple):
    id: int
    name: str
    by_emoji: bool
    live: bool


def list_feeds(database: Database) -> list[StoredFeed]:
    with database.read() as connection:
        return sorted(_load(connection).values(), key=lambda feed: feed.name)


def find_feed(database: Database, name: str) -> StoredFeed:
    """An import is named `file@hash`; its file's name will do, if no other import shares it."""
    stored, name = list_feeds(database), clean_name(name)
    found = [feed for feed in stored if feed.name == name]
    found = found or [feed for feed in stored if "@" in feed.name and feed.name.rpartition("@")[0] == name]
    if not found:
        raise KibunError(f"There is no feed {name!r}. `kibun feeds list` shows the feeds.")
    if len(found) > 1:
        raise KibunError(f"{len(found)} feeds came from {name!r}. Give one's full name, from `kibun feeds list`.")
    return found[0]


def register_feeds(
    connection: Connection, groups: Collection[tuple[Feed, ...]]
) -> dict[tuple[Feed, ...], tuple[frozenset[int], bool]]:
    """Add the feeds that are new. For each group, return its feeds' ids and whether any is a fair sample."""
    stored = _load(connection)
    named = {clean_name(feed.name): feed for group in groups for feed in group}
    if new := sorted(named.keys() - stored.keys()):
        rows = [{"name": name, "by_emoji": named[name].by_emoji, "live": named[name].live} for name in new]
        connection.execute(insert(feeds), rows)
        stored = _load(connection)
    members = {group: [stored[clean_name(feed.name)] for feed in group] for group in groups}
    return {
        group: (frozenset(feed.id for feed in found), any(not feed.by_emoji for feed in found))
        for group, found in members.items()
    }


def remove_feed(database: Database, feed: StoredFeed, advance: Callable[[int], None] = lambda _: None) -> int:
    """Take every post out of the feed, and return the number deleted for being in no other.

    No tombstones are left, so its file can be imported again. If interrupted, call it again.
    """
    # First, or an import after an interruption would resume past the posts that have gone.
    with database.write() as connection:
        connection.execute(delete(sources).where(sources.c.name == feed.name))
        connection.execute(delete(gaps).where(gaps.c.source == feed.name))
    members = select(post_feeds.c.post_id).where(post_feeds.c.feed_id == feed.id).order_by(post_feeds.c.post_id)
    deleted = last_id = 0
    while True:
        with database.write_alone() as connection:
            ids = connection.scalars(members.where(post_feeds.c.post_id > last_id).limit(_REMOVED_AT_ONCE)).all()
            # A writer may have added an older post to the feed meanwhile.
            ids = ids or connection.scalars(members.limit(_REMOVED_AT_ONCE)).all()
            if not ids:
                connection.execute(delete(feeds).where(feeds.c.id == feed.id))
                break
            deleted += _leave(connection, feed, ids)
        last_id = ids[-1]
        advance(len(ids))
    database.scrub()
    return deleted


def _leave(connection: Connection, feed: StoredFeed, post_ids: Collection[int]) -> int:
    fair_feeds = {other.id for other in _load(connection).values() if not other.by_emoji}
    changed, removed = [], []
    for entry in load_entries_by_id(connection, post_ids):
        if others := entry.feeds - {feed.id}:
            changed.append((entry, replace(entry, feeds=others, fair=bool(others & fair_feeds))))
        else:
            removed.append(entry)
    change_entries(connection, changed=changed, removed=removed)
    return len(removed)


def _load(connection: Connection) -> dict[str, StoredFeed]:
    return {row.name: StoredFeed(*row) for row in connection.execute(select(feeds))}
