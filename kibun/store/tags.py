"""A tagger's tags over the stored posts."""

from collections.abc import Callable, Collection, Iterable, Sequence

from sqlalchemy import insert, update

from kibun.store.database import Database
from kibun.store.filling import fill
from kibun.store.schema.posts import topics
from kibun.store.topics import Topic, delete_topics, load_topics


def declare_tags(database: Database, tagger: str, tags: Collection[str]) -> list[Topic]:
    """Make these the tagger's tags, all unfilled, and drop any others that it had. Writers store only declared tags."""
    with database.write_alone() as connection:
        old = {topic.name: topic.id for topic in load_topics(connection) if topic.tagger == tagger}
        delete_topics(connection, [topic_id for name, topic_id in old.items() if name not in tags])
        if new := sorted(set(tags) - old.keys()):
            connection.execute(insert(topics), [{"name": name, "tagger": tagger} for name in new])
        reset = update(topics).where(topics.c.tagger == tagger).values(filled_to=0).returning(topics)
        return [Topic._make(row) for row in connection.execute(reset)]


def fill_tags(
    database: Database,
    tagger: str,
    tag: Callable[[list[str]], Sequence[Iterable[str]]],
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Tag the stored posts, from where any earlier call stopped; `filling.posts_to_fill` gives the total to advance by.

    Declare the tags and switch the tagger on first, so that writers tag whatever this does not reach.
    """

    def choose(current: list[Topic], texts: list[str], _folded: list[str]) -> list[frozenset[int]]:
        ids = {topic.name: topic.id for topic in current}
        return [frozenset(ids[name] for name in names if name in ids) for names in tag(texts)]

    fill(database, lambda topic: topic.tagger == tagger, choose, advance)


def remove_tags(database: Database, tagger: str) -> None:
    with database.write_alone() as connection:
        delete_topics(connection, [topic.id for topic in load_topics(connection) if topic.tagger == tagger])
