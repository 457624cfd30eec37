"""Loading stored posts as entries, and the one function that changes them."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, Table, cast, func, select, update

from kibun.store.aggregates import update_aggregates
from kibun.store.bulk import among, delete_rows, insert_rows, replace_rows
from kibun.store.entry import Entry
from kibun.store.schema.posts import post_feeds, post_topics, posts


def load_entries(connection: Connection, condition: ColumnElement[bool], limit: int | None = None) -> list[Entry]:
    rows = connection.execute(select(posts).where(condition).limit(limit)).all()
    if not rows:
        return []
    ids = [row[0] for row in rows]
    feeds, topics = _memberships(connection, post_feeds, ids), _memberships(connection, post_topics, ids)
    return [Entry.from_row(row, frozenset(feeds.get(row[0], ())), frozenset(topics.get(row[0], ()))) for row in rows]


def load_entries_by_id(connection: Connection, ids: Collection[int]) -> list[Entry]:
    return load_entries(connection, among(connection, posts.c.id, ids))


def change_entries(
    connection: Connection,
    *,
    added: Sequence[Entry] = (),
    changed: Sequence[tuple[Entry, Entry]] = (),
    removed: Sequence[Entry] = (),
) -> None:
    """Write the difference to the posts, their memberships and the aggregates. `changed` pairs old with new.

    The old entries must have been loaded in this same `write_alone` transaction.
    """
    changed = [(old, new) for old, new in changed if old != new]
    if removed:
        overwrite_text(connection, [entry.id for entry in removed])
        delete_rows(connection, posts, [(entry.id,) for entry in removed])
    replace_rows(connection, posts, [new.row() for old, new in changed if old.row() != new.row()])
    _insert(connection, added)
    before = [*removed, *(old for old, _ in changed)]
    after = [*added, *(new for _, new in changed)]
    for table, rows_of in ((post_feeds, _feed_rows), (post_topics, _topic_rows)):
        old_rows, new_rows = rows_of(before), rows_of(after)
        delete_rows(connection, table, sorted(row[:2] for row in old_rows - new_rows))
        insert_rows(connection, list(table.c), sorted(new_rows - old_rows))
    update_aggregates(connection, before, after)


def overwrite_text(connection: Connection, ids: Collection[int]) -> None:
    """Zero in place text that is about to go.

    As rows go, SQLite merges their pages and leaves stray copies of those still to go, which `secure_delete` misses.
    """
    if connection.dialect.name == "sqlite":
        zeros = {name: func.zeroblob(func.length(cast(posts.c[name], LargeBinary))) for name in ("text", "folded")}
        connection.execute(update(posts).where(among(connection, posts.c.id, ids)).values(zeros))


def _insert(connection: Connection, entries: Sequence[Entry]) -> None:
    """Insert new posts, and give each entry its id."""
    if not entries:
        return
    last_id = connection.scalar(select(func.max(posts.c.id))) or 0
    insert_rows(connection, list(posts.c)[1:], [entry.row()[1:] for entry in entries])
    ids = dict(connection.execute(select(posts.c.key, posts.c.id).where(posts.c.id > last_id)).all())
    for entry in entries:
        entry.id = ids[entry.key]


def _memberships(connection: Connection, table: Table, ids: list[int]) -> dict[int, list[int]]:
    groups: dict[int, list[int]] = {}
    rows = connection.execute(select(table.c[0], table.c[1]).where(among(connection, table.c.post_id, ids)))
    for post_id, group_id in rows.all():
        groups.setdefault(post_id, []).append(group_id)
    return groups


def _feed_rows(entries: Sequence[Entry]) -> set[tuple[Any, ...]]:
    return {(entry.id, feed_id) for entry in entries for feed_id in entry.feeds}


def _topic_rows(entries: Sequence[Entry]) -> set[tuple[Any, ...]]:
    return {(entry.id, topic_id, entry.created_at) for entry in entries for topic_id in entry.topics}
