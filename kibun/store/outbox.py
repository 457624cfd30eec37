"""Notices that wait to be sent. One is queued with the change that it tells of, and removed once delivered."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select, update

from kibun import clock
from kibun.store.alerts import Alert, select_alerts, to_alert
from kibun.store.database import Database
from kibun.store.schema.alerts import alert_watches, alerts, outbox, stalled_sources
from kibun.store.schema.posts import feeds, post_feeds, posts

ALERT, STALLED, RESUMED = "alert", "stalled", "resumed"


class Candidate(NamedTuple):
    alert: Alert
    notified: int
    watched_since: datetime
    live: bool
    """The post that fired it came from a live source."""


class Notice(NamedTuple):
    id: int
    event: str
    alert_id: int | None
    source: str | None
    since: datetime | None
    """When the source stalled."""
    queued_at: datetime
    due_at: datetime
    attempts: int


def recent_alerts(database: Database, since: datetime) -> list[Candidate]:
    live = exists().where(
        posts.c.created_at == alerts.c.fired_at,
        post_feeds.c.post_id == posts.c.id,
        feeds.c.id == post_feeds.c.feed_id,
        feeds.c.live,
    )
    query = select_alerts().add_columns(alert_watches.c.since, live.label("live")).order_by(alerts.c.fired_at)
    with database.read() as connection:
        rows = connection.execute(query.where(alerts.c.fired_at >= clock.to_millis(since))).all()
    return [Candidate(to_alert(row), row.notified, clock.from_millis(row.since), row.live) for row in rows]


def queue_alert(database: Database, alert_id: int, urgency: int, channels: Iterable[str], now: datetime) -> bool:
    """Queue an alert unless it has been notified at this urgency already. Return whether it was queued."""
    raised = update(alerts).where(alerts.c.id == alert_id, alerts.c.notified < urgency).values(notified=urgency)
    with database.write() as connection:
        if not connection.execute(raised).rowcount:
            return False
        # A notice is worded when it is sent, so one that still waits would say the same as this.
        connection.execute(delete(outbox).where(outbox.c.alert_id == alert_id))
        _queue(connection, channels, now, event=ALERT, alert_id=alert_id)
    return True


def known_stalls(database: Database) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(stalled_sources.c.source)))


def queue_stall(database: Database, source: str, since: datetime, channels: Iterable[str], now: datetime) -> None:
    stall = {"source": source, "since": clock.to_millis(since)}
    first = database.insert(stalled_sources).values(stall).on_conflict_do_nothing().returning(stalled_sources.c.source)
    with database.write() as connection:
        if connection.execute(first).first():
            _queue(connection, channels, now, event=STALLED, **stall)


def queue_resumption(database: Database, source: str, channels: Iterable[str], now: datetime) -> None:
    ended = delete(stalled_sources).where(stalled_sources.c.source == source).returning(stalled_sources.c.since)
    with database.write() as connection:
        if (since := connection.scalar(ended)) is not None:
            _queue(connection, channels, now, event=RESUMED, source=source, since=since)


def _queue(connection: Connection, channels: Iterable[str], now: datetime, **notice: Any) -> None:
    at = clock.to_millis(now)
    for channel in channels:
        connection.execute(insert(outbox).values(channel=channel, queued_at=at, due_at=at, **notice))


def next_notice(database: Database, channel: str) -> Notice | None:
    """Return a channel's oldest notice, due or not: a later one must not overtake it."""
    with database.read() as connection:
        row = connection.execute(select(outbox).where(outbox.c.channel == channel).order_by(outbox.c.id)).first()
    if row is None:
        return None
    since = None if row.since is None else clock.from_millis(row.since)
    queued_at, due_at = clock.from_millis(row.queued_at), clock.from_millis(row.due_at)
    return Notice(row.id, row.event, row.alert_id, row.source, since, queued_at, due_at, row.attempts)


def claim_attempt(database: Database, notice: Notice, retry_at: datetime) -> bool:
    """Count an attempt before making it, so that a crash leads to a retry. False means that another sender has."""
    unclaimed = update(outbox).where(outbox.c.id == notice.id, outbox.c.attempts == notice.attempts)
    with database.write() as connection:
        claim = unclaimed.values(attempts=notice.attempts + 1, due_at=clock.to_millis(retry_at))
        return bool(connection.execute(claim).rowcount)


def postpone(database: Database, notice: Notice, retry_at: datetime) -> None:
    with database.write() as connection:
        connection.execute(update(outbox).where(outbox.c.id == notice.id).values(due_at=clock.to_millis(retry_at)))


def remove_notice(database: Database, notice: Notice) -> None:
    with database.write() as connection:
        connection.execute(delete(outbox).where(outbox.c.id == notice.id))
