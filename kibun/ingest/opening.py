"""From what the user typed to a source."""

from kibun.ingest.bluesky import BlueskySource
from kibun.ingest.files import FileSource, ReadOptions
from kibun.ingest.filters import EmojiOnly
from kibun.ingest.source import Source
from kibun.ingest.x.source import XSource
from kibun.settings import Settings
from kibun.store.database import Database


def open_source(
    spec: str, settings: Settings, database: Database, *, emoji_only: bool = False, options: ReadOptions | None = None
) -> Source:
    """Return the source for `bluesky`, `x` or a file, without connecting yet. `options` say how to read a file.

    Read it inside `kibun.store.leases.lock_source`, from the cursor in `kibun.store.sources.load_checkpoint`.
    """
    if spec == "x":
        source: Source = XSource(settings, database)
        # X allows one connection and one set of rules, so it keeps its name, and with it its lock.
        return EmojiOnly(source, source.name) if emoji_only else source
    source = BlueskySource(settings) if spec == "bluesky" else FileSource(spec, options)
    return EmojiOnly(source) if emoji_only else source
