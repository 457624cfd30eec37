"""Opening the database, and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, Table, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, OperationalError

from kibun.errors import KibunError
from kibun.settings import Settings
from kibun.store import migrations
from kibun.store.engines import BUSY_TIMEOUT_MS, create_engine, parse_url

_PASSING_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PROTOCOL,
}
_LASTING_SQLITE_CODES = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
}
# Lost connections, deadlocks, exhausted resources, lock and idle timeouts, shutdowns, I/O errors, and a failover.
_PASSING_SQLSTATES = ("08", "40", "53", "55P03", "25P03", "57", "58", "25006")
_NO_PRIVILEGE = "42501"
_ADVISORY_LOCK = int.from_bytes(b"kibun")


class DatabaseUnavailable(KibunError):
    """A passing fault: a lock held too long, a full disk, a restart or a deadlock. The same call may be tried again."""


class Database:
    """Safe to share between threads."""

    def __init__(self, url: URL) -> None:
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        """None on PostgreSQL."""
        self.name = str(self.file or URL.create("postgresql", host=url.host, port=url.port, database=url.database))
        """Where it is, without credentials."""
        self._engine = create_engine(url)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Yield a connection that sees one snapshot, and blocks no writer."""
        with self._connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Yield one transaction, committed unless the block raises. Do not nest: SQLite has one writer at a time."""
        with self._connect() as connection, connection.begin():
            if self.file:
                # Taking the lock later would fail at once, rather than wait, if another writer came in between.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def write_alone(self) -> Iterator[Connection]:
        """Like `write`, but in turn with every other `write_alone`, so that what it reads stays true until it commits.

        Every change to posts, topics, tombstones and aggregates goes through here. Posts' ids thus commit in order.
        """
        with self.write() as connection:
            if not self.file:
                # A writer that freezes or drops off the network must not hold up the others for ever.
                limits = {"lock_timeout": f"{BUSY_TIMEOUT_MS}ms", "idle_in_transaction_session_timeout": "2min"}
                connection.execute(select(*(func.set_config(name, value, True) for name, value in limits.items())))
                connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """Return an insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return sqlite.insert(table) if self.file else postgresql.insert(table)

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, where deleted text lingers. A long read puts this off until the next call."""
        if self.file:
            with self._connect() as connection:
                # Writers wait while the checkpoint does.
                connection.exec_driver_sql("PRAGMA busy_timeout = 500")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_MS}")

    def compact(self) -> None:
        """Rewrite the data, which frees unused space and any trace of deleted text. Writers wait meanwhile."""
        with self._connect() as connection:
            if self.file:
                connection.exec_driver_sql("VACUUM")
            else:
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM FULL posts")
        self.scrub()

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            if explained := self._explain(error):
                raise explained from None
            raise

    def _explain(self, error: DBAPIError) -> KibunError | None:
        """Word the faults that lie outside Kibun. Any other is a bug, and keeps its traceback."""
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        if self.file:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            passing, lasting = code in _PASSING_SQLITE_CODES, code in _LASTING_SQLITE_CODES
            remedy = "Check that its disk has room and that no other program holds it, then try again."
        else:
            state = getattr(error.orig, "sqlstate", None) or ""
            never_answered = not state and isinstance(error, OperationalError)
            passing = error.connection_invalidated or never_answered or state.startswith(_PASSING_SQLSTATES)
            lasting = state == _NO_PRIVILEGE
            remedy = "Check that the server is up and that KIBUN_DATABASE is right, then try again."
        if passing:
            return DatabaseUnavailable(f"The database {self.name} is unavailable: {cause}. {remedy}")
        if lasting:
            return KibunError(
                f"Cannot use the database {self.name}: {cause}. "
                "Point KIBUN_DATABASE at a sound Kibun database that you may write to, or restore a backup."
            )
        return None


def open_database(settings: Settings) -> Database:
    """Connect, creating the tables or bringing them up to date. Several processes may do so at once."""
    database = Database(parse_url(settings.database_url))
    try:
        with database.read() as connection:
            current = migrations.is_current(connection)
        if not current:
            with database.write_alone() as connection:
                migrations.upgrade(connection)
    except BaseException:
        database.close()
        raise
    return database
