from datetime import UTC, datetime, timedelta

import pytest

from kibun.ingest.x.source import XSource
from kibun.settings import load_settings
from kibun.store.database import open_database
from tests.ingest.reading import InstantFlag, Reading
from tests.ingest.x.server import TOKEN, XServer


class Clock:
    """Time that passes only while the source waits, or when a test says so."""

    def __init__(self):
        self.now = datetime(2026, 12, 1, 3, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class TimePassingFlag(InstantFlag):
    def __init__(self, clock):
        super().__init__()
        self._clock = clock

    def wait(self, timeout=None):
        self._clock.advance(seconds=4 * timeout)
        return super().wait(timeout)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def x(clock, monkeypatch):
    with XServer(clock) as server:
        monkeypatch.setenv("KIBUN_X_URL", server.url)
        monkeypatch.setenv("KIBUN_X_BEARER_TOKEN", TOKEN)
        monkeypatch.setenv("KIBUN_X_DAILY_BUDGET", "1000")
        yield server


@pytest.fixture
def database():
    with open_database(load_settings()) as opened:
        yield opened


@pytest.fixture
def read_x(x, database, clock):
    def read(cursor=None, timeout_seconds=60, **options):
        source = XSource(load_settings(**options), database, clock, timeout_seconds)
        return Reading(source, cursor, TimePassingFlag(clock))

    return read
