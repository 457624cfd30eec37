"""Setting the demo up in a home of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event as Flag

from kibun.demo.source import DemoSource
from kibun.insight.alerts import replay
from kibun.settings import Settings
from kibun.settings.dashboard import DashboardSettings
from kibun.store.database import Database
from kibun.store.filling import fill_topic
from kibun.store.topics import create_topic
from kibun.stream.embedded import store_sources
from kibun.stream.loop import Loop
from kibun.tagging.adding import add_tagger

CAFE = "ほしぞら珈琲"
_TOPICS = {
    CAFE: "ほしぞら珈琲 OR ほしぞらコーヒー",
    "流れ星ラテ": "流れ星ラテ",
}
_BORROWED_SETTINGS = ("timezone", "threads", *DashboardSettings.model_fields)


@contextmanager
def demo_settings(own: Settings) -> Iterator[Settings]:
    """Yield defaults in a temporary home, so that the user's database, Kafka and webhooks are out of reach."""
    with TemporaryDirectory(prefix="kibun-demo-", ignore_cleanup_errors=True) as home:
        # Unlike the constructor, this reads no variable and no file.
        yield Settings.model_construct(home=Path(home), **{name: getattr(own, name) for name in _BORROWED_SETTINGS})


def store_history(database: Database, settings: Settings, began: datetime, stop: Flag) -> Loop:
    """Store the days before `began` with their topics, tags and alerts. Return the loop, to carry on with."""
    for name, query in _TOPICS.items():
        fill_topic(database, create_topic(database, name, query))
    add_tagger(database, settings, Path(__file__).with_name("aspects.tsv"), "cafe")
    loop = Loop(database, settings)
    store_sources(loop, [DemoSource(began, settings.timezone, live=False)], stop)
    replay(database)
    return loop
