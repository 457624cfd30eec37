"""The chores that daemons share: expiry and retention."""

from datetime import datetime

from sqlalchemy import select, update

from kibun import clock
from kibun.settings import Settings
from kibun.store.bulk import among
from kibun.store.changes import overwrite_text
from kibun.store.database import Database
from kibun.store.schema.posts import posts
from kibun.store.set_aside import expire_set_aside
from kibun.store.tombstones import expire_marks

BLANKED_AT_ONCE = 50_000
_DAY_MS = 86_400_000


def housekeeping(database: Database, settings: Settings, now: datetime | None = None) -> int:
    """Expire tombstones and set-aside messages, apply retention, and return the number of posts blanked.

    Call it about once a minute, from any number of processes. Each call does a bounded amount of work.
    """
    now = now or clock.now()
    blanked = 0
    with database.write_alone() as connection:
        expire_marks(connection, now)
        expire_set_aside(connection, now)
        if settings.retention_days is not None:
            cutoff = clock.to_millis(now) - settings.retention_days * _DAY_MS
            old = select(posts.c.id).where(posts.c.text.is_not(None), posts.c.created_at < cutoff)
            ids = connection.scalars(old.order_by(posts.c.created_at).limit(BLANKED_AT_ONCE)).all()
            overwrite_text(connection, ids)
            blank = update(posts).where(among(connection, posts.c.id, ids)).values(text=None, folded=None, author=None)
            blanked = connection.execute(blank).rowcount
    database.scrub()
    return blanked
