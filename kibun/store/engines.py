"""Reading a database URL, and the connection settings of each kind of database."""

import sqlite3
from pathlib import Path

import sqlalchemy
from sqlalchemy import URL, Engine, event, make_url
from sqlalchemy.exc import ArgumentError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from kibun.errors import KibunError

BUSY_TIMEOUT_MS = 30_000

_URL_FORMS = "Write it as sqlite:///path/to/kibun.db or postgresql://user:password@host/name"
_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    # Offsets and cursors move after a commit, so a commit must outlast a power cut.
    "synchronous = FULL",
    "secure_delete = ON",
    "foreign_keys = ON",
    "cache_size = -24576",
    # Keys and authors land on random index pages; a long log writes each page back once for many batches.
    "wal_autocheckpoint = 32768",
    f"journal_size_limit = {2**28}",
)
_POSTGRES_OPTIONS = {"connect_timeout": "10", "keepalives_idle": "30", "application_name": "kibun"}


def parse_url(text: str) -> URL:
    """Check the URL and choose its driver. No message repeats it, since it may hold a password."""
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        raise KibunError(f"KIBUN_DATABASE is not a database URL. {_URL_FORMS}.") from None
    backend = url.get_backend_name()
    if backend in ("postgresql", "postgres"):
        if "@" in f"{url.host}{url.database}":
            raise KibunError("KIBUN_DATABASE holds more than one @. Write an @ in the password as %40.")
        return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_OPTIONS, **url.query})
    if backend != "sqlite":
        raise KibunError(f"KIBUN_DATABASE names {backend}, but Kibun runs on SQLite and PostgreSQL. {_URL_FORMS}.")
    if url.host or not url.database or url.database == ":memory:":
        raise KibunError(f"KIBUN_DATABASE names no SQLite file. {_URL_FORMS}.")
    return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))


def create_engine(url: URL) -> Engine:
    # Parameters are users' text, and stay out of errors. The connection used last has the warmest cache.
    options = {"hide_parameters": True, "pool_use_lifo": True, "max_overflow": -1}
    if url.get_backend_name() == "sqlite":
        _create_folder(Path(url.database or "").parent)
        # Database begins transactions itself, which the driver would do too late.
        arguments = {"isolation_level": None, "timeout": BUSY_TIMEOUT_MS / 1000}
        engine = sqlalchemy.create_engine(url, connect_args=arguments, **options)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    try:
        # A prepared plan made while a table was small would go on scanning it once it is large.
        arguments = {"prepare_threshold": None}
        return sqlalchemy.create_engine(
            url, connect_args=arguments, client_encoding="utf8", pool_pre_ping=True, **options
        )
    except ImportError:
        raise KibunError("PostgreSQL needs the psycopg driver. Install Kibun with its `postgres` extra.") from None


def _create_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise KibunError(
            f"Cannot create the database's folder {folder}: {error.strerror}. Correct KIBUN_HOME or KIBUN_DATABASE."
        ) from None


# When two processes switch a new file to WAL together, SQLite refuses one without waiting.
@retry(
    retry=retry_if_exception(lambda error: getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY),
    wait=wait_random(0.01, 0.1),
    stop=stop_after_delay(BUSY_TIMEOUT_MS / 1000),
    reraise=True,
)
def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}").fetchall()
