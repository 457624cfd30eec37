"""Checking the aggregates against the posts, in SQL that shares nothing with the write path."""

from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, Subquery, case, except_, func, literal_column, select, union_all

from kibun.emotions import EMOTIONS, SCORE_COLUMNS
from kibun.store.database import Database
from kibun.store.schema.posts import (
    ALL_FEEDS,
    ALL_TOPICS,
    BUCKET_WIDTHS,
    EVERY_POST,
    aggregates,
    feeds,
    models,
    post_feeds,
    post_topics,
    posts,
    totals,
)

_SHOWN = 10


def recount(database: Database) -> list[str]:
    """Describe the first rows that differ from a count of the posts; none, if all is well. Reads every post."""
    places = _places()
    counted = select().select_from(places).join(posts, posts.c.id == places.c.post_id)
    checks = [("totals", select(totals), _totals(counted, places))]
    for width in BUCKET_WIDTHS:
        stored = select(aggregates).where(aggregates.c.width == width)
        checks.append(("aggregates", stored, _aggregates(counted, places, width)))
    differences = []
    with database.read() as connection:
        for name, stored, expected in checks:
            for fault, rows in (("hold", except_(stored, expected)), ("lack", except_(expected, stored))):
                differences += [
                    f"{name} {fault} {tuple(map(int, row))}" for row in connection.execute(rows.limit(_SHOWN))
                ]
    return differences


def _places() -> Subquery:
    """Every (post, feed, topic) in which a post counts."""
    fair = select(post_feeds.c.post_id, _number(ALL_FEEDS)).join(feeds, feeds.c.id == post_feeds.c.feed_id)
    in_feeds = union_all(
        select(post_feeds), fair.where(~feeds.c.by_emoji).distinct(), select(posts.c.id, _number(EVERY_POST))
    ).cte()
    in_topics = select(in_feeds, post_topics.c.topic_id).join(post_topics, post_topics.c.post_id == in_feeds.c.post_id)
    return union_all(in_topics, select(in_feeds, _number(ALL_TOPICS))).subquery()


def _totals(counted: Select[Any], places: Subquery) -> Select[Any]:
    keys = places.c.feed_id, places.c.topic_id
    return counted.add_columns(*keys, func.count(), func.count(posts.c.joy), _count(posts.c.dated)).group_by(*keys)


def _aggregates(counted: Select[Any], places: Subquery, width: int) -> Select[Any]:
    size = _number(width)
    # SQL's remainder is negative before 1970.
    bucket = posts.c.created_at - (posts.c.created_at % size + size) % size
    return (
        counted.join(models, models.c.id == posts.c.model_id)
        .where(posts.c.dated, places.c.feed_id != EVERY_POST)
        .add_columns(places.c.feed_id, places.c.topic_id, size, bucket, posts.c.model_id)
        .add_columns(func.count(), func.count(posts.c.joy))
        .add_columns(*(_count(posts.c[emotion] >= models.c[f"{emotion}_threshold"]) for emotion in EMOTIONS))
        .add_columns(*(func.coalesce(func.sum(posts.c[name]), 0) for name in SCORE_COLUMNS))
        .group_by(places.c.feed_id, places.c.topic_id, bucket, posts.c.model_id)
    )


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _number(value: int) -> ColumnElement[int]:
    return literal_column(str(value), Integer)
