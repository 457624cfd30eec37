"""Both halves in one process, joined by whichever transport the settings name."""

from collections import Counter
from collections.abc import Sequence
from threading import Event as Flag

from kibun.ingest.source import Source
from kibun.insight.alerts import replay
from kibun.settings import Settings
from kibun.stream.chores import doing_chores
from kibun.stream.consuming import consume_topic
from kibun.stream.crew import Crew
from kibun.stream.embedded import store_sources
from kibun.stream.loop import Loop
from kibun.stream.producing import publish_sources


def monitor(loop: Loop, settings: Settings, sources: Sequence[Source], stop: Flag) -> Counter[str]:
    """Ingest, score and alert until `stop` is set or, without Kafka, until the sources end."""
    with doing_chores(loop.database, settings, stop):
        if settings.kafka:
            with Crew(stop) as crew:
                crew.start("ingesting", lambda: publish_sources(loop.database, settings, sources, stop))
                return consume_topic(loop, settings, stop)
        counts = store_sources(loop, sources, stop)
    if not stop.is_set():
        replay(loop.database)
    return counts
