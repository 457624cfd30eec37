"""Stored posts and series as records for a file."""

import hmac
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from zoneinfo import ZoneInfo

from kibun.emotions import EMOTIONS, SCORE_COLUMNS
from kibun.errors import KibunError
from kibun.insight import series
from kibun.insight.spans import span_of
from kibun.store.annotations import pseudonym_key, tags_of
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter, read_posts
from kibun.store.topics import list_topics

POST_COLUMNS = ("id", "created_at", "author", "feed", "text", *SCORE_COLUMNS, "model", "repost", "tags")
SERIES_COLUMNS = (
    *series.COLUMNS,
    *(f"{emotion}_threshold" for emotion in EMOTIONS),
    *("topic", "tag", "query", "feed", "by_emoji", "reposts", "copies", "timezone"),
)
_PAGE = 1000


def post_records(
    database: Database, chosen: PostFilter, zone: ZoneInfo, *, real_authors: bool = False
) -> Iterator[series.Record]:
    """Stream POST_COLUMNS in time order. An author has one pseudonym in every export of one database."""
    key = None if real_authors else pseudonym_key(database)
    posts = read_posts(database, chosen)
    while page := list(islice(posts, _PAGE)):
        tags = tags_of(database, [post.key for post in page])
        for post in page:
            post_id, author = post.id or post.key, post.author
            if key and author:
                author = _pseudonym(key, author)
            if key and post_id.startswith("at://"):
                # A Bluesky post's address begins with its author.
                did, _, rest = post_id.removeprefix("at://").partition("/")
                post_id = f"at://{_pseudonym(key, did)}/{rest}"
            yield {
                "id": post_id,
                "created_at": post.created_at and post.created_at.astimezone(zone).isoformat(),
                "author": author,
                "feed": ", ".join(post.feeds),
                "text": post.text,
                **(post.scores or dict.fromkeys(SCORE_COLUMNS)),
                "model": post.model,
                "repost": post.repost,
                "tags": sorted(f"{tagger}/{tag}" for tagger, tag in tags.get(post.key, ())),
            }


def _pseudonym(key: bytes, author: str) -> str:
    # The letter keeps spreadsheets from reading it as a number.
    return "u" + hmac.digest(key, author.encode(), "sha256")[:8].hex()


def series_export(
    database: Database,
    chosen: PostFilter,
    interval: str,
    zone: ZoneInfo,
    *,
    authors: bool = True,
    tagger: str | None = None,
) -> Iterator[series.Record]:
    """Stream SERIES_COLUMNS: the series, with all that is needed to cite it. `tagger` gives one for each tag."""
    topics = list_topics(database, tags=True)
    topic = next((each for each in topics if each.id == chosen.topic_id), None)
    feed = next((each for each in list_feeds(database) if each.id == chosen.feed_id), None)
    queries = [query for query in (topic and topic.query, chosen.query) if query]
    query = " AND ".join(f"({each})" for each in queries) if len(queries) > 1 else next(iter(queries), None)
    described = {
        "topic": topic.label if topic else None,
        "query": query,
        "feed": feed.name if feed else None,
        "by_emoji": bool(feed and feed.by_emoji),
        "reposts": chosen.reposts,
        "copies": chosen.copies,
        "timezone": zone.key,
    }
    parts: dict[str | None, PostFilter] = {None: chosen}
    if tagger is not None:
        if topic and topic.tagger:
            raise KibunError(f"{topic.label} is a tag already. Give --by-tag a topic, or none.")
        start, end = span_of(database, chosen) or (chosen.start, chosen.end)
        whole = replace(chosen, start=start, end=end, query=query)
        parts = {tag.label: replace(whole, topic_id=tag.id) for tag in topics if tagger and tag.tagger == tagger}
        if not parts:
            raise KibunError(f"No tagger {tagger!r} is switched on. `kibun tagger list` shows the taggers.")

    thresholds: dict[str | None, series.Record] = {None: {}}
    for tag, part in parts.items():
        for record in series.series_records(database, part, interval, zone, authors=authors):
            if record["model"] not in thresholds:
                thresholds |= _thresholds(database)
            times = {"start": record["start"].isoformat(), "end": record["end"].isoformat()}
            yield record | times | thresholds[record["model"]] | described | {"tag": tag}


def _thresholds(database: Database) -> dict[str | None, series.Record]:
    return {
        name: {f"{emotion}_threshold": value for emotion, value in zip(EMOTIONS, values, strict=True)}
        for name, values in scoring_models(database).values()
    }
