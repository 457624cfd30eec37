from datetime import timedelta
from threading import Event as Flag

import pytest

from kibun import clock
from kibun.errors import KibunError
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.leases import Lease, lock_source

MINUTE = timedelta(minutes=1)


@pytest.fixture
def database(database_url):
    with open_database(load_settings()) as opened:
        yield opened


def test_a_lease_has_one_holder_until_it_expires_or_is_released(database):
    now = clock.now()
    first, second = Lease(database, "job", MINUTE), Lease(database, "job", MINUTE)
    assert first.acquire(now)
    assert Lease(database, "another job", MINUTE).acquire(now)
    assert first.acquire(now + MINUTE / 2)
    assert not second.acquire(now + MINUTE)
    assert second.acquire(now + 2 * MINUTE)
    first.release()
    assert not first.acquire(now + 2 * MINUTE)
    second.release()
    assert first.acquire(now + 2 * MINUTE)


def test_a_source_that_is_being_read_is_refused_and_afterwards_free(database):
    with (
        lock_source(database, "bluesky", Flag(), timedelta(seconds=10)),
        pytest.raises(KibunError, match="Another Kibun process is reading bluesky"),
        lock_source(database, "bluesky", Flag()),
    ):
        pass
    assert Lease(database, "source:bluesky", MINUTE).acquire()


def test_a_dead_readers_lock_is_waited_out(database):
    dead = Lease(database, "source:x", timedelta(seconds=0.3))
    dead.acquire()
    with lock_source(database, "x", Flag()):
        assert not dead.acquire()


def test_a_reader_that_loses_its_lock_is_stopped(database):
    stop = Flag()
    with pytest.raises(KibunError, match="Another"), lock_source(database, "x", stop, timedelta(seconds=0.5)):
        assert Lease(database, "source:x", MINUTE).acquire(clock.now() + MINUTE)
        assert stop.wait(60)
