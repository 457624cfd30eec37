"""From what the user typed to a source."""

from kibun.ingest.bluesky import BlueskySource
from kibun.ingest.files import FileSource, ReadOptions
from kibun.ingest.filters import EmojiOnly
from kibun.ingest.source import Source
from kibun.settings import Settings
from kibun.store.database import Database


def open_source(
    spec: str, settings: Settings, database: Database, *, emoji_only: bool = False, options: ReadOptions | None = None
) -> Source:
    """Return the source for `bluesky`, `x` or a file, without connecting yet. `options` say how to read a file.

    Read it inside `kibun.store.leases.lock_source`, from the cursor in `kibun.store.sources.load_checkpoint`.
    """
    source = BlueskySource(settings) if spec == "bluesky" else FileSource(spec, options or ReadOptions())
    return EmojiOnly(source) if emoji_only else source
