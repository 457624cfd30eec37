"""Stored alerts, and the authors whom alerts ignore."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, and_, delete, func, insert, or_, select, update

from kibun import clock
from kibun.store.checkpoints import outdate_from
from kibun.store.cleaning import clean_name
from kibun.store.database import Database
from kibun.store.schema.alerts import alert_watches, alerts, muted_authors
from kibun.store.schema.posts import ALL_TOPICS, posts, topics


class Alert(NamedTuple):
    id: int
    topic: str | None
    """None for the whole feed."""
    emotion: str
    """The emotion that rose most, or `volume`."""
    signals: tuple[str, ...]
    """Everything that rose, in the order in which it was found."""
    started_at: datetime
    """The first post of the evidence."""
    fired_at: datetime
    """When the evidence sufficed, on the posts' clock."""
    ended_at: datetime
    """The last post that showed the rise. It moves on while the alert is open."""
    open: bool
    copies: bool
    """Most of the evidence is copies of one text."""
    baseline: float | None
    """The share of the emotion that was expected at the start; None for volume."""


class Finding(NamedTuple):
    """An alert's columns, as an evaluation gives them. Times are UTC milliseconds."""

    emotion: str
    signals: list[str]
    started_at: int
    fired_at: int
    ended_at: int
    open: bool
    copies: bool
    baseline: float | None


def select_alerts() -> Select[Any]:
    """Select the alerts that stand. Those of a topic since edited or removed do not, even before any evaluation."""
    watch = alert_watches.c
    return (
        select(alerts, topics.c.name.label("topic"))
        .join(alert_watches, watch.topic_id == alerts.c.topic_id)
        .outerjoin(topics, and_(topics.c.id == alerts.c.topic_id, topics.c.query == watch.query))
        .where(~alerts.c.withdrawn, or_(alerts.c.topic_id == ALL_TOPICS, topics.c.id.is_not(None)))
    )


def to_alert(row: Row[Any]) -> Alert:
    started_at, fired_at, ended_at = map(clock.from_millis, (row.started_at, row.fired_at, row.ended_at))
    signals = tuple(row.signals)
    return Alert(
        row.id, row.topic, row.emotion, signals, started_at, fired_at, ended_at, row.open, row.copies, row.baseline
    )


def list_alerts(
    database: Database,
    *,
    topic: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    open_only: bool = False,
    limit: int | None = None,
) -> list[Alert]:
    """Return alerts, newest first: of one topic or of all, and those that overlap a span if one is given."""
    query = select_alerts().order_by(alerts.c.fired_at.desc(), alerts.c.topic_id.desc()).limit(limit)
    if topic is not None:
        query = query.where(topics.c.name == topic)
    if start:
        query = query.where(alerts.c.ended_at >= clock.to_millis(start))
    if end:
        query = query.where(alerts.c.started_at < clock.to_millis(end))
    if open_only:
        query = query.where(alerts.c.open)
    with database.read() as connection:
        return [to_alert(row) for row in connection.execute(query)]


def find_alert(database: Database, alert_id: int) -> Alert | None:
    if not 0 < alert_id < 2**31:
        return None
    with database.read() as connection:
        row = connection.execute(select_alerts().where(alerts.c.id == alert_id)).first()
    return to_alert(row) if row else None


def load_findings(connection: Connection, topic_id: int, start: int, end: int) -> dict[int, Finding]:
    """Return by id a topic's alerts that overlap a span, withdrawn ones included."""
    query = select(alerts.c.id, *(alerts.c[name] for name in Finding._fields)).order_by(alerts.c.id)
    rows = connection.execute(query.where(alerts.c.topic_id == topic_id, alerts.c.ended_at >= start))
    return {row.id: Finding(*row[1:]) for row in rows if row.started_at < end}


def save_findings(
    connection: Connection, topic_id: int, known: dict[int, Finding], new: list[Finding], withdrawn: list[int]
) -> None:
    for alert_id, finding in known.items():
        connection.execute(update(alerts).where(alerts.c.id == alert_id).values(withdrawn=False, **finding._asdict()))
    for finding in new:
        connection.execute(insert(alerts).values(topic_id=topic_id, withdrawn=False, **finding._asdict()))
    for alert_id in withdrawn:
        connection.execute(update(alerts).where(alerts.c.id == alert_id).values(withdrawn=True))


def list_muted(database: Database) -> list[str]:
    with database.read() as connection:
        return list(connection.scalars(select(muted_authors.c.author).order_by(muted_authors.c.author)))


def set_muted(database: Database, author: str, muted: bool) -> int:
    """Mute or unmute an author, in past alerts too from the next evaluation. Return how many posts they have."""
    author = clean_name(author)
    theirs = select(func.count(), func.min(posts.c.created_at)).where(posts.c.author == author)
    with database.write() as connection:
        if muted:
            connection.execute(database.insert(muted_authors).values(author=author).on_conflict_do_nothing())
        else:
            connection.execute(delete(muted_authors).where(muted_authors.c.author == author))
        count, first_at = connection.execute(theirs).one()
        if first_at is not None:
            outdate_from(connection, first_at)
    return int(count)
