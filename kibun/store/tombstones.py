"""Marks that keep deleted posts and authors from coming back."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, select

from kibun.clock import to_millis
from kibun.store.bulk import among, insert_rows
from kibun.store.cleaning import digest
from kibun.store.schema.posts import tombstones

REPLAY_HORIZON = timedelta(days=8)
"""Longer than any source or Kafka can deliver a post again: X's search reaches back seven days."""


def post_mark(key: str) -> int:
    return digest(f"post {key}")


def author_mark(author: str) -> int:
    return digest(f"author {author}")


def find_marks(connection: Connection, marks: Collection[int]) -> set[int]:
    return set(connection.scalars(select(tombstones.c.digest).where(among(connection, tombstones.c.digest, marks))))


def mark_for_ever(connection: Connection, marks: Iterable[int]) -> None:
    rows = [(mark, None) for mark in sorted(marks)]
    insert_rows(connection, list(tombstones.c), rows, "DO UPDATE SET expires_at = NULL")


def mark_until_horizon(connection: Connection, marks: Iterable[int], now: datetime) -> None:
    expires_at = to_millis(now + REPLAY_HORIZON)
    insert_rows(connection, list(tombstones.c), [(mark, expires_at) for mark in sorted(marks)], "DO NOTHING")


def expire_marks(connection: Connection, now: datetime) -> None:
    connection.execute(delete(tombstones).where(tombstones.c.expires_at <= to_millis(now)))
