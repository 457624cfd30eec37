"""A throwaway Kibun for a benchmark, which sees none of the developer's settings or data."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from kibun.settings import Settings, load_settings
from kibun.store.database import Database, open_database
from kibun.store.totals import EVERY_POST, load_totals
from tests.services.broker import Broker
from tests.services.command import Command
from tests.services.postgres import Postgres

Servers = tuple[Broker, Postgres]
PATIENCE_SECONDS = 3600
READING, CONSUMING = "Bluesky: reading", "Reading partitions ["
"""What the daemons log once they are up."""


@contextmanager
def sandbox(servers: Servers | None = None, **chosen: object) -> Iterator[tuple[Settings, Database]]:
    """Set the variables for a new home: with a new topic and database on the servers, or else embedded."""
    if servers:
        name = secrets.token_hex(4)
        addresses = {"kafka": servers[0].address, "database": servers[1].new_database()}
        chosen = {**addresses, "kafka_topic": name, "kafka_group": name, **chosen}
    with tempfile.TemporaryDirectory(prefix="kibun-benchmark-") as home:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("KIBUN_")}
        # Without its compiled modules, each command would take several times as long to start.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        variables |= {f"KIBUN_{name.upper()}": str(value) for name, value in {"home": home, **chosen}.items()}
        with patch.dict(os.environ, variables, clear=True):
            settings = load_settings()
            with open_database(settings) as database:
                yield settings, database


def stored(database: Database) -> int:
    return load_totals(database)[EVERY_POST, 0].posts


def finish(*arguments: object) -> int:
    """Run a command to its end, and return its peak memory in MB."""
    with Command(*arguments) as command:
        if command.wait(PATIENCE_SECONDS):
            command.check()
        return command.peak_megabytes
