"""Setting the demo up in a home of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event as Flag

from kibun.demo.source import DemoSource
from kibun.demo.traffic import everyday_texts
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
    "仕事": "仕事 OR 会社 OR 職場 OR 上司 OR 残業 OR 会議 OR バイト",
}
_UNTAGGED_EXAMPLES = 600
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
    add_tagger(database, settings, _write_tagger_examples(settings.home), "cafe")
    loop = Loop(database, settings)
    store_sources(loop, [DemoSource(began, settings.timezone, live=False)], stop)
    replay(database)
    return loop


def _write_tagger_examples(folder: Path) -> Path:
    """Add everyday posts with no aspect, or the tagger would find the café in all sorts of talk."""
    about_cafe = Path(__file__).with_name("aspects.tsv").read_text(encoding="utf-8").splitlines()
    no_aspects = "\t" * about_cafe[0].count("\t")
    others = [text + no_aspects for text in everyday_texts(held_out=False)[:_UNTAGGED_EXAMPLES]]
    file = folder / "aspects.tsv"
    file.write_text("\n".join(about_cafe + others), encoding="utf-8")
    return file
