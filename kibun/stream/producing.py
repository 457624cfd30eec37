"""The first half of the Kafka transport: from sources to the topic."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from threading import Event as Flag

from kafka import KafkaProducer
from kafka.errors import KafkaTimeoutError, MessageSizeTooLargeError

from kibun.events import Event, Post
from kibun.ingest.source import Source
from kibun.settings import Settings
from kibun.store.database import Database
from kibun.store.set_aside import SetAside
from kibun.stream import messages
from kibun.stream.cluster import REQUEST_TIMEOUT_MS, client_options, explaining_errors
from kibun.stream.outages import persist
from kibun.stream.reading import Mark, reading, save_marks
from kibun.stream.set_aside import set_aside

# The client's own queue has no bound, so one batch is acknowledged before the next is sent.
_BATCH_SIZE = 2000
_DELIVERY_TIMEOUT_MS = REQUEST_TIMEOUT_MS + 5000


def publish_sources(database: Database, settings: Settings, sources: Sequence[Source], stop: Flag) -> int:
    """Send until the sources end or `stop` is set, then drain, and return the number of posts sent.

    A cursor moves only once the broker has acknowledged everything before it.
    """
    sent = 0

    def publish() -> None:
        nonlocal sent
        for items in inbox:
            events = [item for item in items if not isinstance(item, Mark)]
            refused = persist(partial(_send, producer, settings, events), stop)
            persist(partial(set_aside, database, refused), stop)
            persist(partial(save_marks, database, [item for item in items if isinstance(item, Mark)]), stop)
            sent += sum(isinstance(event, Post) for event in events) - len(refused)

    producer = _connect(settings)
    try:
        with reading(database, sources, stop, _BATCH_SIZE) as (crew, inbox):
            crew.start("sending", publish, inbox.abandon)
    finally:
        with suppress(KafkaTimeoutError):
            producer.close(timeout=1)
    return sent


def _connect(settings: Settings) -> KafkaProducer:
    with explaining_errors(settings):
        return KafkaProducer(
            **client_options(settings),
            acks="all",
            # The store drops duplicates, so a batch that timed out is simply sent again, with no sequence to mend.
            enable_idempotence=False,
            max_in_flight_requests_per_connection=1,
            delivery_timeout_ms=_DELIVERY_TIMEOUT_MS,
            max_block_ms=REQUEST_TIMEOUT_MS,
            # Gathers a batch into few requests. Flushing cuts the wait short.
            linger_ms=1000,
            batch_size=2**18,
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )


def _send(producer: KafkaProducer, settings: Settings, events: list[Event]) -> list[SetAside]:
    """Return once all are acknowledged, with those that no message can hold."""
    futures, refused = [], []
    with explaining_errors(settings):
        for event in events:
            key, message = messages.key_of(event), messages.encode(event)
            try:
                futures.append(producer.send(settings.kafka_topic, message, key))
            except MessageSizeTooLargeError:
                refused.append(SetAside(key.decode(), "too large for a Kafka message", message))
        producer.flush(timeout=2 * _DELIVERY_TIMEOUT_MS / 1000)
        for future in futures:
            future.get(timeout=REQUEST_TIMEOUT_MS / 1000)
    return refused
