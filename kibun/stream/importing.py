"""Importing one file, and saying what became of its rows."""

import logging
from collections import Counter
from threading import Event as Flag
from zoneinfo import ZoneInfo

from kibun.events import Checkpoint
from kibun.ingest.files import FileSource
from kibun.ingest.filters import EmojiOnly
from kibun.progress import progress
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.totals import first_and_last_minute
from kibun.stream.embedded import store_sources
from kibun.stream.loop import Loop
from kibun.stream.reading import starting_cursor

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 120
"""How long an import waits for the database. Unlike a daemon, it has someone waiting for it."""


def import_file(loop: Loop, file: FileSource, stop: Flag, zone: ZoneInfo, *, emoji_only: bool = False) -> str:
    """Store the rows that no earlier import did, until `stop` is set, and return a summary."""
    source = EmojiOnly(file) if emoji_only else file
    skipped = done = file.done(starting_cursor(loop.database, source))
    if 0 < skipped < file.total:
        logger.info("Resuming after the %s rows that were read before.", f"{skipped:,}")

    with progress(source.name, file.total) as advance:

        def follow(checkpoint: Checkpoint) -> None:
            nonlocal done
            advance(file.done(checkpoint.cursor) - done)
            done = file.done(checkpoint.cursor)

        advance(skipped)
        counts = store_sources(loop, [source], stop, follow)

    if emoji_only:
        counts["read before"] = skipped
        counts["no emoji"] = done - skipped - sum(counts[name] for name in ("added", "edited", "duplicate", "refused"))
    else:
        counts["duplicate"] += skipped
    counts.update(bad=file.bad_rows, unread=file.total - done)
    return f"{source.name}: {_summary(counts)}{_span(loop.database, source.name, zone)}"


def _summary(counts: Counter[str]) -> str:
    others = {
        "edited": "edited",
        "refused": "deleted earlier",
        "no emoji": "without emoji",
        "read before": "read before",
        "unread": "not read yet",
    }
    parts = [f"{counts[name]:,} {name}" for name in ("added", "duplicate", "bad")]
    parts += [f"{counts[name]:,} {words}" for name, words in others.items() if counts[name]]
    summary = f"{', '.join(parts)}."
    if counts["added"]:
        summary += (
            f"\n  Of those added: {counts['unscored']:,} unscored (empty, or in another language); "
            f"{counts['undated']:,} undated and {counts['future']:,} future-dated (kept out of series and alerts)."
        )
    return summary


def _span(database: Database, name: str, zone: ZoneInfo) -> str:
    feed = next((feed for feed in list_feeds(database) if feed.name == name), None)
    if not (span := feed and first_and_last_minute(database, feed.id)):
        return ""
    start, end = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" for moment in span)
    return f"\n  Its posts lie between {start} and {end}, {zone}."
