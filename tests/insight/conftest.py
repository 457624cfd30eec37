import pytest

from kibun.settings import load_settings
from kibun.store.database import open_database


@pytest.fixture
def database(database_url):
    """Of each kind, for tests of SQL."""
    with open_database(load_settings()) as opened:
        yield opened


@pytest.fixture
def sqlite():
    with open_database(load_settings()) as opened:
        yield opened
