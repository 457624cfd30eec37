"""Topics, and taggers' tags, which are topics whose members a model chooses."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from kibun.errors import KibunError
from kibun.query import parse_query
from kibun.store.batches import Arrival
from kibun.store.database import Database
from kibun.store.schema.posts import ALL_FEEDS, aggregates, feeds, post_topics, topics, totals

MAX_NAME_LENGTH = 100


class Topic(NamedTuple):
    id: int
    name: str
    query: str | None
    """None for a tag."""
    tagger: str
    """Empty unless it is a tag."""
    filled_to: int | None

    @property
    def label(self) -> str:
        """What users call it: a topic's name, or `tagger/tag`."""
        return f"{self.tagger}/{self.name}" if self.tagger else self.name

    @property
    def filled(self) -> bool:
        """False while some stored posts have yet to be matched, so that its past is incomplete."""
        return self.filled_to is None


def list_topics(database: Database, *, tags: bool = False) -> list[Topic]:
    """Return the topics by name and then, if asked, the taggers' tags."""
    with database.read() as connection:
        found = [topic for topic in load_topics(connection) if tags or not topic.tagger]
    return sorted(found, key=lambda topic: (topic.tagger, topic.name))


def find_topic(database: Database, label: str) -> Topic:
    for topic in list_topics(database, tags=True):
        if topic.label == label.strip():
            return topic
    raise KibunError(f"There is no topic {label!r}. `kibun topics list` shows the topics.")


def load_topics(connection: Connection) -> list[Topic]:
    return [Topic(*row) for row in connection.execute(select(topics).order_by(topics.c.id))]


def create_topic(database: Database, name: str, query: str) -> Topic:
    """Make writers match the query from now on; `fill_topic` does the stored posts. Repeating the call is harmless."""
    name = _checked_name(name)
    parse_query(query)
    with database.write_alone() as connection:
        existing = _named(connection, name)
        if existing is None:
            added = insert(topics).values(name=name, query=query, filled_to=0).returning(topics)
            return Topic._make(connection.execute(added).one())
    if existing.query != query:
        raise KibunError(f"The topic {name!r} exists, with another query. Change it with `kibun topics edit`.")
    return existing


def change_topic(database: Database, topic: Topic, *, name: str | None = None, query: str | None = None) -> Topic:
    """Rename a topic, or give it a query that `fill_topic` must then apply to the stored posts."""
    name = topic.name if name is None else _checked_name(name)
    if query is not None:
        parse_query(query)
    with database.write_alone() as connection:
        if (other := _named(connection, name)) and other.id != topic.id:
            raise KibunError(f"There is already a topic {name!r}. Choose another name.")
        this = update(topics).where(topics.c.id == topic.id)
        if query is not None:
            connection.execute(this.where(topics.c.query != query).values(query=query, filled_to=0))
        row = connection.execute(this.values(name=name).returning(topics)).first()
    if row is None:
        raise KibunError(f"The topic {topic.name!r} has just been removed. Add it again.")
    return Topic._make(row)


def delete_topics(connection: Connection, ids: Collection[int]) -> None:
    """Delete topics with their memberships and series, in a `write_alone` transaction. Their posts stay."""
    # Naming the feeds lets the primary key find the rows.
    feed_ids = [ALL_FEEDS, *connection.scalars(select(feeds.c.id))]
    for topic_id in ids:
        connection.execute(
            delete(aggregates).where(aggregates.c.feed_id.in_(feed_ids), aggregates.c.topic_id == topic_id)
        )
        connection.execute(delete(totals).where(totals.c.topic_id == topic_id))
        connection.execute(delete(post_topics).where(post_topics.c.topic_id == topic_id))
        connection.execute(delete(topics).where(topics.c.id == topic_id))


def delete_topic(database: Database, topic: Topic) -> None:
    with database.write_alone() as connection:
        delete_topics(connection, [topic.id])


def choose_topics(connection: Connection, arrivals: Sequence[Arrival]) -> list[frozenset[int]]:
    """Return the ids of each arrival's topics and tags."""
    texts, folded = [arrival.text for arrival in arrivals], [arrival.folded for arrival in arrivals]
    stored = load_topics(connection)
    tag_ids = {(topic.tagger, topic.name): topic.id for topic in stored if topic.tagger}
    chosen = [[tag_ids[pair] for pair in arrival.tags if pair in tag_ids] for arrival in arrivals]
    for topic in stored:
        if topic.query is not None:
            for position in parse_query(topic.query).matches(texts, folded):
                chosen[position].append(topic.id)
    return list(map(frozenset, chosen))


def _named(connection: Connection, name: str) -> Topic | None:
    return next((topic for topic in load_topics(connection) if topic.label == name), None)


def _checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise KibunError(f"A topic's name is one line of 1 to {MAX_NAME_LENGTH} characters. Choose another.")
    return name
