"""What the X source must remember: the posts it has paid for, and the ids of edits."""

from collections import Counter
from collections.abc import Mapping
from datetime import date

from sqlalchemy import select

from kibun.store.database import Database
from kibun.store.schema.sources import x_edits, x_reads


def load_reads(database: Database, day: date) -> Counter[str]:
    """Return the number of posts read on a UTC day, by the part of the budget that paid for them."""
    query = select(x_reads.c.part, x_reads.c.posts).where(x_reads.c.day == day.isoformat())
    with database.read() as connection:
        return Counter({row.part: row.posts for row in connection.execute(query)})


def add_reads(database: Database, day: date, reads: Mapping[str, int]) -> None:
    insert = database.insert(x_reads)
    statement = insert.on_conflict_do_update(
        index_elements=["day", "part"], set_={"posts": x_reads.c.posts + insert.excluded.posts}
    )
    rows = [{"day": day.isoformat(), "part": part, "posts": posts} for part, posts in reads.items()]
    with database.write() as connection:
        connection.execute(statement, rows)


def record_edits(database: Database, keys_by_id: Mapping[str, str]) -> None:
    rows = [{"id": edit_id, "key": key} for edit_id, key in keys_by_id.items()]
    with database.write() as connection:
        connection.execute(database.insert(x_edits).on_conflict_do_nothing(), rows)
