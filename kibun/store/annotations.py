"""What readers add to stored posts: their tags, and the key that disguises their authors."""

import secrets
from collections.abc import Collection

from sqlalchemy import select

from kibun.store.bulk import among
from kibun.store.database import Database
from kibun.store.schema.alerts import secret_keys
from kibun.store.schema.posts import post_topics, posts, topics

_PSEUDONYMS = "pseudonyms"


def tags_of(database: Database, keys: Collection[str]) -> dict[str, list[tuple[str, str]]]:
    """Return the (tagger, tag) pairs of those of the posts that have any, by key."""
    tags: dict[str, list[tuple[str, str]]] = {}
    with database.read() as connection:
        named = connection.execute(select(topics.c.id, topics.c.tagger, topics.c.name).where(topics.c.tagger != ""))
        pairs = {row.id: (row.tagger, row.name) for row in named}
        if pairs:
            members = select(posts.c.key, post_topics.c.topic_id).join(post_topics, post_topics.c.post_id == posts.c.id)
            for key, topic_id in connection.execute(members.where(among(connection, posts.c.key, keys))):
                if topic_id in pairs:
                    tags.setdefault(key, []).append(pairs[topic_id])
    return tags


def pseudonym_key(database: Database) -> bytes:
    """Return this database's own key, making it on first use."""
    stored = select(secret_keys.c.value).where(secret_keys.c.name == _PSEUDONYMS)
    with database.read() as connection:
        if key := connection.scalar(stored):
            return bytes(key)
    new = database.insert(secret_keys).values(name=_PSEUDONYMS, value=secrets.token_bytes(32))
    with database.write() as connection:
        connection.execute(new.on_conflict_do_nothing())
        return bytes(connection.execute(stored).scalar_one())
