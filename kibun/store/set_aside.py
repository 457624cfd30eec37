"""Messages that could not be decoded, kept for a while so that someone can see why."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from kibun import clock
from kibun.store.cleaning import clean_name
from kibun.store.database import Database
from kibun.store.schema.posts import set_aside

KEPT_FOR = timedelta(days=7)
"""Short, because a deletion cannot find a post inside a message that cannot be read."""
KEPT_BYTES = 4096


class SetAside(NamedTuple):
    origin: str
    """Where it came from, such as a Kafka topic, partition and offset. A message is kept once for each origin."""
    reason: str
    payload: bytes
    set_aside_at: datetime | None = None
    """Filled in when listed."""


def add_set_aside(database: Database, messages: Iterable[SetAside]) -> None:
    now = clock.to_millis(clock.now())
    rows = [
        {
            "origin": clean_name(message.origin),
            "set_aside_at": now,
            "reason": clean_name(message.reason),
            "payload": message.payload[:KEPT_BYTES],
        }
        for message in messages
    ]
    if rows:
        with database.write() as connection:
            connection.execute(database.insert(set_aside).on_conflict_do_nothing(), rows)


def list_set_aside(database: Database, limit: int = 100) -> list[SetAside]:
    """Return the newest messages first."""
    newest = select(set_aside).order_by(set_aside.c.set_aside_at.desc(), set_aside.c.origin).limit(limit)
    with database.read() as connection:
        return [
            SetAside(row.origin, row.reason, row.payload, clock.from_millis(row.set_aside_at))
            for row in connection.execute(newest)
        ]


def count_set_aside(database: Database) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(set_aside)).scalar_one()


def expire_set_aside(connection: Connection, now: datetime) -> None:
    connection.execute(delete(set_aside).where(set_aside.c.set_aside_at <= clock.to_millis(now - KEPT_FOR)))
