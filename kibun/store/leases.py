"""Named, expiring leases: one holder at a time across processes and machines, and none for long after a crash."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from threading import Event as Flag
from threading import Thread
from uuid import uuid4

from sqlalchemy import delete, select
from sqlalchemy.exc import SQLAlchemyError

from kibun import clock
from kibun.errors import KibunError
from kibun.store.database import Database
from kibun.store.schema.sources import leases

logger = logging.getLogger(__name__)

LOCK_DURATION = timedelta(seconds=15)
_RENEWALS_PER_DURATION = 5


class Lease:
    """One claimant's handle on a lease. Machines that share a database must keep their clocks in step."""

    def __init__(self, database: Database, name: str, duration: timedelta) -> None:
        self._database = database
        self._name = name
        self._duration = duration
        self._holder = uuid4().hex

    def acquire(self, now: datetime | None = None) -> bool:
        """Take the lease if it is free or has expired, or extend it if it is ours. Return whether we hold it."""
        now = now or clock.now()
        claim = {"holder": self._holder, "expires_at": clock.to_millis(now + self._duration)}
        available = (leases.c.holder == self._holder) | (leases.c.expires_at <= clock.to_millis(now))
        statement = (
            self._database.insert(leases)
            .values(name=self._name, **claim)
            .on_conflict_do_update(index_elements=["name"], set_=claim, where=available)
            .returning(leases.c.name)
        )
        with self._database.write() as connection:
            return connection.execute(statement).first() is not None

    def release(self) -> None:
        """Free the lease, if it is still ours."""
        with self._database.write() as connection:
            connection.execute(delete(leases).where(leases.c.name == self._name, leases.c.holder == self._holder))

    def expiry(self) -> int | None:
        with self._database.read() as connection:
            return connection.scalar(select(leases.c.expires_at).where(leases.c.name == self._name))


@contextmanager
def lock_source(database: Database, name: str, stop: Flag, duration: timedelta = LOCK_DURATION) -> Iterator[None]:
    """Be the only reader of a source, renewing the lock in the background.

    The lock of a process that died is waited out; that of a running one raises KibunError. If another process takes
    the lock while this one is suspended or cut off from the database, `stop` is set and leaving the block raises.
    """
    lease = Lease(database, f"source:{name}", duration)
    pause = duration.total_seconds() / _RENEWALS_PER_DURATION
    taken = KibunError(f"Another Kibun process is reading {name}. Stop that one first, or leave the source to it.")
    if not lease.acquire():
        logger.warning("%s is locked; waiting to see whether its reader is still running", name)
        first_expiry = lease.expiry()
        while not lease.acquire():
            if lease.expiry() not in (first_expiry, None):
                raise taken
            time.sleep(pause / 4)

    done, lost = Flag(), Flag()

    def renew() -> None:
        while not done.wait(pause):
            # During a database outage nobody else can take the lock either.
            with suppress(SQLAlchemyError, KibunError):
                if not lease.acquire():
                    lost.set()
                    stop.set()
                    return

    renewer = Thread(target=renew, name=f"lock on {name}", daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        with suppress(SQLAlchemyError, KibunError):  # Left alone, it expires.
            lease.release()
    if lost.is_set():
        raise taken
