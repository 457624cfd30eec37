"""The write path: find what a batch of events needs scored, then store it, once however often it arrives.

batch = prepare_batch(database, events)
written = write_batch(database, batch, scorer.predict(batch.texts), scorer.info)
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from sqlalchemy import Connection, delete, select

from kibun import clock
from kibun.emotions import ModelInfo
from kibun.events import AuthorDeletion, Deletion, Event
from kibun.store import tombstones
from kibun.store.batches import Arrival, Batch, gather
from kibun.store.bulk import among
from kibun.store.changes import change_entries, load_entries
from kibun.store.database import Database
from kibun.store.entry import Entry, scale_scores
from kibun.store.feeds import register_feeds
from kibun.store.models import register_model
from kibun.store.schema.posts import corrections, posts
from kibun.store.topics import choose_topics

__all__ = [
    "FUTURE_TOLERANCE",
    "Batch",
    "OutdatedBatchError",
    "Written",
    "find_fresh",
    "prepare_batch",
    "write_batch",
    "write_deletions",
]

FUTURE_TOLERANCE = timedelta(minutes=10)
"""Clocks differ. A post further ahead than this is future-dated."""
_DELETED_AT_ONCE = 5000

Tags = Sequence[Iterable[tuple[str, str]]]


class OutdatedBatchError(Exception):
    """A post that needed no scores when the batch was prepared has since been removed. Nothing was written."""


class Written(NamedTuple):
    """What a batch changed, in posts."""

    added: int = 0
    edited: int = 0
    known: int = 0
    """Already stored, in this version or a later one. They may have joined a feed."""
    deleted: int = 0
    refused: int = 0
    """Deleted before they arrived."""
    unscored: int = 0
    undated: int = 0
    future: int = 0
    """This and the two before it count among the added."""


def prepare_batch(database: Database, events: Iterable[Event]) -> Batch:
    """Merge the events, and find the posts that are new or edited and not deleted: `texts` lists theirs. Reads only."""
    batch = gather(events)
    find_fresh(database, batch)
    return batch


def find_fresh(database: Database, batch: Batch) -> None:
    """Work out which of the batch's posts need scores, as of now."""
    if batch.arrivals:
        with database.read() as connection:
            stored = select(posts.c.key, posts.c.version).where(among(connection, posts.c.key, batch.arrivals))
            versions = dict(connection.execute(stored).all())
            refused = _refused(connection, batch)
        batch.fresh = [
            arrival
            for key, arrival in batch.arrivals.items()
            if key not in refused and (key not in versions or versions[key] < arrival.version)
        ]


def write_batch(
    database: Database,
    batch: Batch,
    scores: np.ndarray,
    model: ModelInfo,
    tags: Tags | None = None,
    *,
    now: datetime | None = None,
) -> Written:
    """Store a batch in one transaction. After DatabaseUnavailable, call again with the same arguments.

    `scores` has a row for each of `batch.texts`, and `tags` each one's (tagger, tag) pairs; pairs not declared through
    `kibun.store.tags` are ignored. Everything is checked again here, so other batches may be written in between.
    After OutdatedBatchError, call `find_fresh` and score again.
    """
    now = now or clock.now()
    for arrival, row in zip(batch.fresh, scale_scores(scores), strict=True):
        arrival.scores = row
    if tags is not None:
        for arrival, pairs in zip(batch.fresh, tags, strict=True):
            arrival.tags = tuple(pairs)
    with database.write_alone() as connection:
        refused = _refused(connection, batch)
        deleted = _delete(connection, batch, refused, now)
        arrivals = [arrival for key, arrival in batch.arrivals.items() if key not in refused]
        written = _store(connection, arrivals, batch, model, now) if arrivals else Written()
    return written._replace(deleted=deleted, refused=len(refused))


def write_deletions(database: Database, events: Iterable[Deletion | AuthorDeletion]) -> int:
    """Apply deletions without a model, scrub the log at once, and return the number of posts deleted."""
    with database.write_alone() as connection:
        deleted = _delete(connection, gather(events), set(), clock.now())
    database.scrub()
    return deleted


def _refused(connection: Connection, batch: Batch) -> set[str]:
    """Return the keys of the arrivals that a deletion covers, in this batch or before it."""
    marks = {mark for arrival in batch.arrivals.values() for mark in arrival.marks}
    buried = tombstones.find_marks(connection, marks) if marks else set()
    buried.update(map(tombstones.post_mark, batch.deleted_keys), map(tombstones.author_mark, batch.deleted_authors))
    return {key for key, arrival in batch.arrivals.items() if not buried.isdisjoint(arrival.marks)}


def _delete(connection: Connection, batch: Batch, refused: set[str], now: datetime) -> int:
    deleted = 0
    for column, values in ((posts.c.key, batch.deleted_keys | refused), (posts.c.author, batch.deleted_authors)):
        while values and (found := load_entries(connection, among(connection, column, values), _DELETED_AT_ONCE)):
            keys = [entry.key for entry in found]
            change_entries(connection, removed=found)
            connection.execute(delete(corrections).where(among(connection, corrections.c.key, keys)))
            tombstones.mark_for_ever(connection, map(tombstones.post_mark, keys))
            deleted += len(found)
    # A refused post has now been seen, so its tombstone stays.
    lasting = {*map(tombstones.post_mark, refused), *map(tombstones.author_mark, batch.deleted_authors)}
    tombstones.mark_for_ever(connection, lasting)
    tombstones.mark_until_horizon(connection, map(tombstones.post_mark, batch.deleted_keys), now)
    return deleted


def _store(connection: Connection, arrivals: list[Arrival], batch: Batch, model: ModelInfo, now: datetime) -> Written:
    found = load_entries(connection, among(connection, posts.c.key, [arrival.key for arrival in arrivals]))
    stored = {entry.key: entry for entry in found}
    fresh = [each for each in arrivals if each.key not in stored or stored[each.key].version < each.version]
    if not {arrival.key for arrival in batch.fresh}.issuperset(arrival.key for arrival in fresh):
        raise OutdatedBatchError
    topics = dict(zip((arrival.key for arrival in fresh), choose_topics(connection, fresh), strict=True))
    memberships = register_feeds(connection, {arrival.feeds for arrival in arrivals})
    model_id = register_model(connection, model) if fresh else 0
    latest = clock.to_millis(now + FUTURE_TOLERANCE)

    added, changed = [], []
    for arrival in arrivals:
        entry = arrival.entry(model_id, *memberships[arrival.feeds], topics.get(arrival.key, frozenset()), latest)
        if (old := stored.get(arrival.key)) is None:
            added.append(entry)
        else:
            changed.append((old, _merge(old, entry)))
    change_entries(connection, added=added, changed=changed)
    return Written(
        added=len(added),
        edited=len(fresh) - len(added),
        known=len(arrivals) - len(fresh),
        unscored=sum(entry.scores is None for entry in added),
        undated=sum(entry.created_at is None for entry in added),
        future=sum(entry.created_at is not None and not entry.dated for entry in added),
    )


def _merge(old: Entry, new: Entry) -> Entry:
    """The higher version gives the text. Any version may add a feed, an earlier time or a missing author."""
    winner = new if new.version > old.version else old
    earlier = new if new.created_at is not None and (old.created_at is None or new.created_at < old.created_at) else old
    return replace(
        winner,
        id=old.id,
        # What retention has blanked, a replay does not bring back.
        author=None if winner.text is None else old.author or new.author,
        created_at=earlier.created_at,
        dated=earlier.dated,
        fair=old.fair or new.fair,
        feeds=old.feeds | new.feeds,
    )
