"""Choosing stored posts and reading them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, and_, exists, func, or_, select, true

from kibun.clock import from_millis, to_millis
from kibun.emotions import EMOTIONS, SCORE_COLUMNS
from kibun.errors import KibunError
from kibun.query import AllOf, AnyOf, Query, Term, parse_query
from kibun.store.bulk import among
from kibun.store.database import Database
from kibun.store.schema.posts import ALL_FEEDS, ALL_TOPICS, SCORE_SCALE, feeds, models, post_feeds, post_topics, posts

__all__ = [
    "ALL_FEEDS",
    "ALL_TOPICS",
    "PostFilter",
    "StoredPost",
    "count_posts",
    "read_posts",
    "read_rows",
    "select_posts",
    "start_of_newest",
    "time_column",
]

_PAGE, _SMALLEST_PAGE = 1000, 50
_SQL_DEPTH = 8
"""SQLite's parser overflows on the deepest queries, so it is given only their outer levels."""


@dataclass(frozen=True, kw_only=True)
class PostFilter:
    """By default, every stored post. Ids come from `find_feed` and `find_topic`."""

    start: datetime | None = None
    end: datetime | None = None
    """Exclusive. Either bound leaves out undated and future-dated posts."""
    feed_id: int | None = None
    """ALL_FEEDS is what series count by default: it leaves out posts that came only through emoji feeds."""
    topic_id: int = ALL_TOPICS
    query: str | None = None
    """In the topic language."""
    emotion: str | None = None
    """Only posts at or above their model's threshold for it."""
    reposts: bool = True
    copies: bool = True
    """If False, only the first post read of each set of copies."""
    undated: bool = True
    """Whether to keep undated and future-dated posts."""

    @property
    def dated_only(self) -> bool:
        return not self.undated or self.start is not None or self.end is not None


class StoredPost(NamedTuple):
    key: str
    id: str | None
    """The id that the user knows the post by."""
    text: str | None
    """None once retention has blanked it."""
    author: str | None
    created_at: datetime | None
    repost: bool
    fingerprint: int | None
    """Equal for copies of one text."""
    model: str
    scores: dict[str, float] | None
    """By the names in SCORE_COLUMNS; None if the post could not be scored."""
    feeds: tuple[str, ...]


_STORED_COLUMNS = [
    posts.c[name]
    for name in ("id", "key", "external_id", "text", "author", "created_at", "repost", "fingerprint", "model_id")
] + [posts.c[name] for name in SCORE_COLUMNS]


def read_posts(
    database: Database, chosen: PostFilter, *, newest_first: bool = False, limit: int | None = None
) -> Iterator[StoredPost]:
    """Stream posts in time order from one snapshot; those without a time come last."""
    with database.read() as connection:
        page_size = min(max(limit or _PAGE, _SMALLEST_PAGE), _PAGE)
        rows = read_rows(connection, chosen, *_STORED_COLUMNS, newest_first=newest_first, page_size=page_size)
        rows = islice(rows, limit)
        while page := list(islice(rows, _PAGE)):
            yield from _complete(connection, page)


def count_posts(database: Database, chosen: PostFilter) -> int:
    """Count by visiting the posts. `kibun.store.totals` has whole feeds' and topics' counts at once."""
    with database.read() as connection:
        if chosen.query is None and chosen.copies:
            return connection.execute(select_posts(chosen, func.count())).scalar_one()
        return sum(1 for _ in read_rows(connection, chosen, posts.c.id))


def start_of_newest(database: Database, count: int) -> datetime | None:
    """Return the time from which about `count` posts are stored; None if there are no more than that."""
    times = select(posts.c.created_at).where(posts.c.created_at.is_not(None)).order_by(posts.c.created_at.desc())
    with database.read() as connection:
        millis = connection.scalar(times.offset(count).limit(1))
    return None if millis is None else from_millis(millis)


def read_rows(
    connection: Connection,
    chosen: PostFilter,
    *columns: ColumnElement[Any],
    newest_first: bool = False,
    page_size: int = _PAGE,
) -> Iterator[Row[Any]]:
    """For the store's own modules: stream raw columns of the chosen posts, in the order of `read_posts`.

    When the filter has a query or drops copies, further columns follow those asked for.
    """
    statement = select_posts(chosen, *columns)
    query = None if chosen.query is None else parse_query(chosen.query)
    if not chosen.copies:
        statement = statement.add_columns(posts.c.fingerprint.label("copy_of"))
    if query is not None:
        statement = statement.add_columns(posts.c.text.label("searched"), posts.c.folded.label("searched_folded"))
        statement = statement.where(posts.c.folded.is_not(None), _may_match(query))
    seen: set[int] = set()
    for page in _pages(connection, statement.execution_options(yield_per=page_size), chosen, newest_first):
        if query is not None:
            page = [page[index] for index in query.matches([row[-2] for row in page], [row[-1] for row in page])]
        for row in page:
            if not chosen.copies and (fingerprint := row[len(columns)]) is not None:
                if fingerprint in seen:
                    continue
                seen.add(fingerprint)
            yield row


def select_posts(chosen: PostFilter, *columns: ColumnElement[Any]) -> Select[Any]:
    """For the store's own modules: a SELECT with all of the filter but `query` and `copies`, which SQL cannot do."""
    statement = select(*columns).select_from(posts).where(*_conditions(chosen))
    if chosen.topic_id == ALL_TOPICS:
        return statement
    return statement.join(post_topics, post_topics.c.post_id == posts.c.id).where(
        post_topics.c.topic_id == chosen.topic_id
    )


def time_column(chosen: PostFilter) -> ColumnElement[int]:
    """Return the `created_at` whose index serves `select_posts(chosen)`, to order by."""
    return posts.c.created_at if chosen.topic_id == ALL_TOPICS else post_topics.c.created_at


def _conditions(chosen: PostFilter) -> Iterator[ColumnElement[bool]]:
    if chosen.start is not None:
        yield time_column(chosen) >= to_millis(chosen.start)
    if chosen.end is not None:
        yield time_column(chosen) < to_millis(chosen.end)
    if chosen.dated_only:
        yield posts.c.dated
    if chosen.feed_id == ALL_FEEDS:
        yield posts.c.fair
    elif chosen.feed_id is not None:
        yield exists().where(post_feeds.c.post_id == posts.c.id, post_feeds.c.feed_id == chosen.feed_id)
    if not chosen.reposts:
        yield ~posts.c.repost
    if chosen.emotion is not None:
        if chosen.emotion not in EMOTIONS:
            raise KibunError(f"There is no emotion {chosen.emotion!r}. Choose from {', '.join(EMOTIONS)}.")
        threshold = select(models.c[f"{chosen.emotion}_threshold"]).where(models.c.id == posts.c.model_id)
        yield posts.c[chosen.emotion] >= threshold.correlate(posts).scalar_subquery()


def _may_match(query: Query, depth: int = 0) -> ColumnElement[bool]:
    """Let the database drop the posts that lack a needed substring. What NOT excludes depends on word boundaries."""
    match query:
        case Term(folded=folded):
            return posts.c.folded.contains(folded, autoescape=True)
        case AllOf(parts=parts) | AnyOf(parts=parts) if depth < _SQL_DEPTH:
            join = and_ if isinstance(query, AllOf) else or_
            return join(*(_may_match(part, depth + 1) for part in parts))
    return true()


def _pages(
    connection: Connection, statement: Select[Any], chosen: PostFilter, newest_first: bool
) -> Iterator[Sequence[Any]]:
    time = time_column(chosen)
    order = [time, posts.c.id if chosen.topic_id == ALL_TOPICS else post_topics.c.post_id]
    statement = statement.order_by(*(column.desc() if newest_first else column for column in order))
    # The databases sort nulls at opposite ends, and NULLS LAST would cost PostgreSQL its index.
    for part in (time.is_not(None),) if chosen.dated_only else (time.is_not(None), time.is_(None)):
        with connection.execute(statement.where(part)) as result:
            yield from result.partitions()


def _complete(connection: Connection, rows: Sequence[Sequence[Any]]) -> Iterator[StoredPost]:
    model_names = dict(connection.execute(select(models.c.id, models.c.name)).all())
    memberships = (
        select(post_feeds.c.post_id, feeds.c.name)
        .join(feeds, feeds.c.id == post_feeds.c.feed_id)
        .where(among(connection, post_feeds.c.post_id, [row[0] for row in rows]))
    )
    feed_names: dict[int, list[str]] = {}
    for post_id, name in connection.execute(memberships):
        feed_names.setdefault(post_id, []).append(name)
    for post_id, key, external_id, text, author, millis, repost, fingerprint, model_id, *values in rows:
        scores = None
        if values[0] is not None:
            scores = {name: value / SCORE_SCALE for name, value in zip(SCORE_COLUMNS, values, strict=False)}
        created_at = None if millis is None else from_millis(millis)
        names = tuple(sorted(feed_names.get(post_id, ())))
        yield StoredPost(
            key, external_id, text, author, created_at, repost, fingerprint, model_names[model_id], scores, names
        )
