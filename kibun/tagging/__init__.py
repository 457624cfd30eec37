"""Users' own tags and aspects."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kibun.tagging.tagger import Tagger


def load_tagger(name: str) -> Tagger:
    """Load a stored tagger, whether or not it is switched on."""
    # Imported on use, so that `kibun --help` stays instant.
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.tagging.registry import find_bundle, open_bundle

    settings = load_settings()
    with open_database(settings) as database:
        return open_bundle(database, settings, find_bundle(database, name))
