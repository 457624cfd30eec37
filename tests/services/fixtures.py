"""Real servers for tests. Each starts once a run, when first asked for, and is skipped where it is not installed."""

import secrets

import pytest

from tests.services.broker import Broker
from tests.services.postgres import Postgres
from tests.services.server import MissingPartError


def _serve(server):
    try:
        with server:
            yield server
    except MissingPartError as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgres():
    """The server itself. A test that crashes it starts it again."""
    yield from _serve(Postgres())


@pytest.fixture
def postgres_url(postgres):
    """A new, empty database."""
    url = postgres.new_database()
    yield url
    # Recovery after a crash flushes every file, which takes minutes if every test's database is still there.
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, home, monkeypatch):
    """A new, empty database of each kind, which KIBUN_DATABASE names."""
    url = f"sqlite:///{home / 'kibun.db'}" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("KIBUN_DATABASE", url)
    return url


@pytest.fixture(scope="session")
def broker():
    """The server itself. A test that crashes it starts it again."""
    yield from _serve(Broker())


@pytest.fixture
def kafka(broker, monkeypatch):
    """The bootstrap list, which KIBUN_KAFKA names, with a topic and a group of this test's own."""
    monkeypatch.setenv("KIBUN_KAFKA", broker.address)
    monkeypatch.setenv("KIBUN_KAFKA_TOPIC", f"posts-{secrets.token_hex(4)}")
    monkeypatch.setenv("KIBUN_KAFKA_GROUP", f"group-{secrets.token_hex(4)}")
    return broker.address
