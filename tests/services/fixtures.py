"""Real servers for tests. Each starts once a run, when first asked for, and is skipped where it is not installed."""

import pytest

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
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, home, monkeypatch):
    """A new, empty database of each kind, which KIBUN_DATABASE names."""
    url = f"sqlite:///{home / 'kibun.db'}" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("KIBUN_DATABASE", url)
    return url
