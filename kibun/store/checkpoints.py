"""What the alert evaluator reads, and where it has got to in each topic. Times are UTC milliseconds."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    and_,
    case,
    cast,
    delete,
    exists,
    func,
    insert,
    null,
    select,
    update,
)

from kibun.emotions import EMOTIONS
from kibun.store.database import Database
from kibun.store.schema.alerts import alert_checkpoints, alert_watches, alerts, muted_authors
from kibun.store.schema.posts import (
    ALL_FEEDS,
    ALL_TOPICS,
    BUCKET_WIDTHS,
    aggregates,
    feeds,
    models,
    post_topics,
    posts,
)
from kibun.store.topics import load_topics

MINUTE, QUARTER = BUCKET_WIDTHS
BEGINNING = -(2**40) * QUARTER
_TOLERATED_CHANGE = 0.1
"""Live posts are deleted all the time. Losing a few says too little to be worth evaluating the past again."""
_BITS = [case((posts.c[name] >= models.c[f"{name}_threshold"], 1 << bit), else_=0) for bit, name in enumerate(EMOTIONS)]
_SHOWN = case((posts.c.repost | posts.c[EMOTIONS[0]].is_(None), null()), else_=reduce(add, _BITS))
_HOSTILITY = func.coalesce(
    cast(posts.c.anger, Double) / cast(func.nullif(models.c.anger_threshold, 0), Double)
    + cast(posts.c.disgust, Double) / cast(func.nullif(models.c.disgust_threshold, 0), Double),
    0.0,
)


class Tally(NamedTuple):
    """One minute of a topic, from the aggregates."""

    bucket: int
    posts: int
    model_sum: int


class Saved(NamedTuple):
    """The detector's state after the posts before `until`, and the tally of those since the checkpoint before."""

    since: int
    until: int
    posts: int
    model_sum: int
    state: bytes


class Position(NamedTuple):
    """Where an evaluation starts."""

    start: int
    state: bytes | None
    revision: int
    head: str


class _Watch(NamedTuple):
    """What a topic's checkpoints were made from."""

    query: str
    filled: bool
    feeds: list[int]


def sync_watches(database: Database, now: int) -> list[int]:
    """Follow topics and feeds that were added, edited or removed, and return the ids of the topics to evaluate."""
    with database.read() as connection:
        wanted, watched = _read_watches(connection)
    if wanted == watched:
        return list(wanted)

    with database.write_alone() as connection:
        wanted, watched = _read_watches(connection)
        for topic_id in watched.keys() - wanted.keys():
            for table in (alert_watches, alert_checkpoints, alerts):
                connection.execute(delete(table).where(table.c.topic_id == topic_id))
        for topic_id, watch in wanted.items():
            if topic_id not in watched:
                new = {"topic_id": topic_id, "since": now, "revision": 0, "head": "", **watch._asdict()}
                connection.execute(insert(alert_watches).values(new))
            elif watch != watched[topic_id]:
                _rewatch(connection, topic_id, watched[topic_id], watch, now)
    return list(wanted)


def _rewatch(connection: Connection, topic_id: int, old: _Watch, new: _Watch, now: int) -> None:
    watch = update(alert_watches).where(alert_watches.c.topic_id == topic_id)
    connection.execute(watch.values(revision=alert_watches.c.revision + 1, head="", **new._asdict()))
    own = alert_checkpoints.c.topic_id == topic_id
    if old.query != new.query:
        connection.execute(watch.values(since=now))
        connection.execute(update(alerts).where(alerts.c.topic_id == topic_id).values(withdrawn=True))
    if (old.query, old.filled) != (new.query, new.filled):
        connection.execute(delete(alert_checkpoints).where(own))
    elif set(old.feeds) - set(new.feeds):
        changed = alert_checkpoints.c.posts != _recount(aggregates.c.posts)
        connection.execute(update(alert_checkpoints).where(own, changed).values(stale=True))


def _read_watches(connection: Connection) -> tuple[dict[int, _Watch], dict[int, _Watch]]:
    feed_ids = list(connection.scalars(select(feeds.c.id).order_by(feeds.c.id)))
    wanted = {ALL_TOPICS: _Watch("", True, feed_ids)}
    # Tags break an alert down, and raise none of their own.
    wanted |= {each.id: _Watch(each.query, each.filled, feed_ids) for each in load_topics(connection) if each.query}
    watched = connection.execute(select(alert_watches))
    return wanted, {row.topic_id: _Watch(row.query, row.filled, row.feeds) for row in watched}


def _series(topic_id: int | ColumnElement[int], width: int | ColumnElement[int]) -> ColumnElement[bool]:
    return and_(aggregates.c.feed_id == ALL_FEEDS, aggregates.c.topic_id == topic_id, aggregates.c.width == width)


def _recount(value: ColumnElement[int]) -> ColumnElement[int]:
    saved = alert_checkpoints.c
    width = case((and_(saved.since % QUARTER == 0, saved.until % QUARTER == 0), QUARTER), else_=MINUTE)
    within = aggregates.c.bucket >= saved.since, aggregates.c.bucket < saved.until
    return select(func.coalesce(func.sum(value), 0)).where(_series(saved.topic_id, width), *within).scalar_subquery()


def first_outdated(database: Database, topic_id: int) -> int | None:
    """Return a time just before the first checkpoint whose posts have changed since, if there is one."""
    saved = alert_checkpoints.c
    recounts = _recount(aggregates.c.posts), _recount(aggregates.c.posts * aggregates.c.model_id)
    query = select(saved.until, saved.stale, saved.posts, saved.model_sum, *recounts).where(saved.topic_id == topic_id)
    with database.read() as connection:
        rows = connection.execute(query.order_by(saved.until)).all()
    for until, stale, then, model_sum_then, now, model_sum_now in rows:
        if stale or not (1 - _TOLERATED_CHANGE) * then <= now <= then:
            return int(until) - 1
        if abs(int(model_sum_now) / int(now) - model_sum_then / then) > _TOLERATED_CHANGE:
            return int(until) - 1
    return None


def newest_minute(database: Database) -> int | None:
    """Return the posts' clock: the start of the minute of the newest post."""
    query = select(aggregates.c.bucket).where(_series(ALL_TOPICS, MINUTE))
    with database.read() as connection:
        return connection.scalar(query.order_by(aggregates.c.bucket.desc()).limit(1))


def load_position(database: Database, topic_id: int, at: int | None) -> Position | None:
    """Return the last checkpoint at or before `at`, or the very last. None means that the topic is gone."""
    saved = alert_checkpoints.c
    last = select(saved.until, saved.state).where(saved.topic_id == topic_id).order_by(saved.until.desc()).limit(1)
    with database.read() as connection:
        watch = connection.execute(select(alert_watches).where(alert_watches.c.topic_id == topic_id)).first()
        row = connection.execute(last if at is None else last.where(saved.until <= at)).first()
    if watch is None:
        return None
    return Position(row.until if row else BEGINNING, row.state if row else None, watch.revision, watch.head)


def read_tallies(database: Database, topic_id: int, start: int, limit: int) -> list[Tally]:
    """Return the first `limit` minutes from `start` that hold posts."""
    total, bucket = func.sum(aggregates.c.posts), aggregates.c.bucket
    query = (
        select(bucket, total, func.sum(aggregates.c.posts * aggregates.c.model_id))
        .where(_series(topic_id, MINUTE), bucket >= start)
        .group_by(bucket)
        .order_by(bucket)
        .limit(limit)
    )
    with database.read() as connection:
        return [Tally(*map(int, row)) for row in connection.execute(query).all()]


def read_votes(database: Database, topic_id: int, start: int, end: int) -> Iterator[Sequence[Sequence[Any]]]:
    """Yield, in batches, the arguments of `Detector.observe` for a topic's posts, leaving out muted authors.

    Posts of one instant are ordered by key, which does not depend on the order in which they arrived.
    """
    source, time = posts.join(models, models.c.id == posts.c.model_id), posts.c.created_at
    if topic_id != ALL_TOPICS:
        source = source.join(post_topics, and_(post_topics.c.post_id == posts.c.id, post_topics.c.topic_id == topic_id))
        time = post_topics.c.created_at
    query = (
        select(time, posts.c.author, _SHOWN, _HOSTILITY, posts.c.model_id, posts.c.fingerprint)
        .select_from(source)
        .where(time >= start, time < end, posts.c.dated, posts.c.fair)
        .where(~exists().where(muted_authors.c.author == posts.c.author))
        .order_by(time, posts.c.key)
    )
    with database.read() as connection:
        yield from connection.execute(query.execution_options(yield_per=2000)).partitions()


def save_progress(
    connection: Connection, topic_id: int, position: Position, checkpoints: list[Saved], head: str | None
) -> bool:
    """Replace the checkpoints that an evaluation passed. `head` is given if it went on to the newest post.

    Return False, having changed nothing, if the topic's state has changed since `position` was loaded.
    """
    unchanged = alert_watches.c.topic_id == topic_id, alert_watches.c.revision == position.revision
    claim = update(alert_watches).where(*unchanged).values(revision=position.revision + 1)
    if not connection.execute(claim if head is None else claim.values(head=head)).rowcount:
        return False
    saved = alert_checkpoints.c
    passed = delete(alert_checkpoints).where(saved.topic_id == topic_id, saved.until > position.start)
    connection.execute(passed if head is not None else passed.where(saved.until <= checkpoints[-1].until))
    if head is None:
        # The next checkpoint grew from a state that has now been replaced.
        later = saved.topic_id == topic_id, saved.until > checkpoints[-1].until
        following = connection.scalar(select(func.min(saved.until)).where(*later))
        connection.execute(update(alert_checkpoints).where(*later, saved.until == following).values(stale=True))
    if checkpoints:
        rows = [{"topic_id": topic_id, "stale": False, **checkpoint._asdict()} for checkpoint in checkpoints]
        connection.execute(insert(alert_checkpoints), rows)
    return True


def outdate_from(connection: Connection, start: int) -> None:
    """Have every topic evaluated again from `start`."""
    connection.execute(update(alert_watches).values(revision=alert_watches.c.revision + 1, head=""))
    connection.execute(update(alert_checkpoints).where(alert_checkpoints.c.until > start).values(stale=True))
