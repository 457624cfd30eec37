"""Putting right one tagger's tags on a few posts."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from kibun.store.batches import Arrival
from kibun.store.bulk import among
from kibun.store.changes import change_entries, load_entries
from kibun.store.database import Database
from kibun.store.schema.posts import posts
from kibun.store.topics import load_topics


def retag(database: Database, tagger: str, arrivals: Sequence[Arrival], tags: Sequence[Iterable[str]]) -> None:
    """Give the stored posts these tags, unless they have since been edited or deleted."""
    wanted = {(arrival.key, arrival.text): own for arrival, own in zip(arrivals, tags, strict=True)}
    with database.write_alone() as connection:
        ids = {topic.name: topic.id for topic in load_topics(connection) if topic.tagger == tagger}
        changed = []
        for entry in load_entries(connection, among(connection, posts.c.key, {key for key, _ in wanted})):
            if (own := wanted.get((entry.key, entry.text or ""))) is not None:
                topics = entry.topics.difference(ids.values()).union(ids[tag] for tag in own if tag in ids)
                changed.append((entry, replace(entry, topics=topics)))
        change_entries(connection, changed=changed)
