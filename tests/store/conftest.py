import pytest

from kibun.settings import load_settings
from kibun.store.database import open_database


@pytest.fixture
def database(database_url):
    with open_database(load_settings()) as opened:
        yield opened
