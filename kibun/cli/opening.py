"""How a command gets its settings, its log and its database."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kibun.settings import Settings
    from kibun.store.database import Database


@contextmanager
def opened(**options: Any) -> Iterator[tuple[Settings, Database]]:
    """The options override settings; those that are None were not given."""
    from kibun.logs import logging_to_stderr
    from kibun.settings import load_settings
    from kibun.store.database import open_database

    settings = load_settings(**options)
    with logging_to_stderr(settings), open_database(settings) as database:
        yield settings, database
