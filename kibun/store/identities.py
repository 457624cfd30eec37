"""Finding stored posts by the ids that people know them by."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select

from kibun.store.bulk import among
from kibun.store.database import Database
from kibun.store.schema.posts import posts
from kibun.store.schema.sources import x_edits

_X_PREFIX = "x:"


def find_keys(database: Database, ids: Collection[str]) -> dict[str, set[str]]:
    """Return the keys for each id that is known: as a file's own id, or as the id of any version of an X post."""
    keys = defaultdict(set)
    with database.read() as connection:
        for own_id, key in (posts.c.external_id, posts.c.key), (x_edits.c.id, x_edits.c.key):
            for found_id, found_key in connection.execute(select(own_id, key).where(among(connection, own_id, ids))):
                keys[found_id].add(found_key)
        # An X post's version is the distance from its first id to its latest.
        edited = select(posts.c.key, posts.c.version).where(posts.c.version > 0, posts.c.key.startswith(_X_PREFIX))
        for found_key, version in connection.execute(edited):
            if (latest := str(int(found_key.removeprefix(_X_PREFIX)) + version)) in ids:
                keys[latest].add(found_key)
    return dict(keys)


def find_keys_ending(database: Database, ending: str) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(posts.c.key).where(posts.c.key.endswith(ending, autoescape=True))))


def find_keys_by_authors(database: Database, authors: Collection[str]) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(posts.c.key).where(among(connection, posts.c.author, authors))))
