"""The rows that series add up: from the aggregates where they can answer, else from the posts."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Row, case, func, literal, null, select

from kibun.clock import to_millis
from kibun.emotions import EMOTIONS, SCORE_COLUMNS
from kibun.store.database import Database
from kibun.store.models import load_thresholds
from kibun.store.posts import ALL_FEEDS, PostFilter, read_rows, time_column
from kibun.store.schema.posts import BUCKET_WIDTHS, aggregates, posts

MINUTE, QUARTER = BUCKET_WIDTHS
SUMS = ("posts", "scored", *(f"{emotion}_count" for emotion in EMOTIONS), *(f"{name}_sum" for name in SCORE_COLUMNS))
"""Each row is a time in milliseconds, a model's id, an author, and then these."""


def fair_by_default(chosen: PostFilter) -> PostFilter:
    """Feeds selected by emoji count only when asked for by name."""
    return replace(chosen, feed_id=ALL_FEEDS, undated=False) if chosen.feed_id is None else chosen


def is_aggregated(chosen: PostFilter) -> bool:
    """Whether the aggregates count exactly these posts."""
    return chosen.reposts and chosen.copies and chosen.query is None and chosen.emotion is None


def aggregate_rows(database: Database, chosen: PostFilter, start: int, end: int, width: int) -> Iterator[Row[Any]]:
    """Stream in time order the stored buckets of a feed and topic that begin within a span. They name no author."""
    query = select(aggregates.c.bucket, aggregates.c.model_id, null(), *(aggregates.c[name] for name in SUMS)).where(
        aggregates.c.feed_id == fair_by_default(chosen).feed_id,
        aggregates.c.topic_id == chosen.topic_id,
        aggregates.c.width == width,
        aggregates.c.bucket >= start,
        aggregates.c.bucket < end,
    )
    with database.read() as connection:
        yield from connection.execute(query.order_by(aggregates.c.bucket).execution_options(yield_per=2000))


def span_rows(database: Database, chosen: PostFilter, start: datetime, end: datetime) -> Iterator[Row[Any]]:
    """Stream the fewest stored buckets that make up the whole minutes of a span."""
    first, last = to_millis(start) // MINUTE * MINUTE, to_millis(end)
    inner_first = min(-(-first // QUARTER) * QUARTER, last)
    inner_last = max(last // QUARTER * QUARTER, inner_first)
    for part in (first, inner_first, MINUTE), (inner_first, inner_last, QUARTER), (inner_last, last, MINUTE):
        yield from aggregate_rows(database, chosen, *part)


def post_rows(database: Database, chosen: PostFilter) -> Iterator[Row[Any]]:
    """Stream a row a post, in time order. Further columns may follow the sums."""
    with database.read() as connection:
        thresholds = load_thresholds(connection)
        if not thresholds:
            return
        shown = []
        for index, emotion in enumerate(EMOTIONS):
            threshold = case({model: values[index] for model, values in thresholds.items()}, value=posts.c.model_id)
            shown.append(case((posts.c[emotion] >= threshold, 1), else_=0))
        scored = case((posts.c[EMOTIONS[0]].is_(None), 0), else_=1)
        scores = (func.coalesce(posts.c[name], 0) for name in SCORE_COLUMNS)
        columns = time_column(chosen), posts.c.model_id, posts.c.author, literal(1), scored, *shown, *scores
        yield from read_rows(connection, fair_by_default(chosen), *columns)
