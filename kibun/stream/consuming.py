"""The second half of the Kafka transport: from the topic to the loop."""

import logging
import time
from collections import Counter
from contextlib import suppress
from threading import Event as Flag
from typing import NamedTuple

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import CommitFailedError, RebalanceInProgressError

from kibun.events import Event
from kibun.settings import Settings
from kibun.store.set_aside import SetAside
from kibun.stream import messages, metrics
from kibun.stream.channel import Channel
from kibun.stream.cluster import REQUEST_TIMEOUT_MS, client_options, explaining_errors
from kibun.stream.crew import Crew
from kibun.stream.loop import Loop
from kibun.stream.outages import BrokerUnavailableError, noting_outages
from kibun.stream.set_aside import set_aside

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_COMMIT_SECONDS = 1
_CHECK_SECONDS = 5


class _Offset(NamedTuple):
    partition: TopicPartition
    next_offset: int


_Receipt = _Offset | SetAside


def consume_topic(loop: Loop, settings: Settings, stop: Flag) -> Counter[str]:
    """Score and store until `stop` is set, then drain, and return the loop's counts.

    An offset is committed only after the database has committed everything before it.
    """
    member = _Member(settings)
    inbox: Channel[Event | _Receipt] = Channel(loop.batch_size)

    def settle(receipts: list[_Receipt]) -> None:
        set_aside(loop.database, [receipt for receipt in receipts if isinstance(receipt, SetAside)])
        member.stored.update(receipt for receipt in receipts if isinstance(receipt, _Offset))

    with Crew(stop) as crew:
        counts = loop.start(crew, inbox, settle)
        crew.start("polling", lambda: member.poll_into(inbox, stop), inbox.finish)
    member.leave()
    return counts


class _Member:
    """This process's place in the consumer group. One thread at a time may call it; any may update `stored`."""

    def __init__(self, settings: Settings) -> None:
        self.stored: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        self._assignment: set[TopicPartition] = set()
        self._settings = settings
        session_ms = settings.kafka_session_seconds * 1000
        with explaining_errors(settings):
            self._consumer = KafkaConsumer(
                settings.kafka_topic,
                **client_options(settings),
                group_id=settings.kafka_group,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                session_timeout_ms=session_ms,
                heartbeat_interval_ms=min(3000, session_ms // 6),
                fetch_max_bytes=2**23,
                allow_auto_create_topics=False,
                metrics_enabled=False,
            )

    def poll_into(self, inbox: Channel[Event | _Receipt], stop: Flag) -> None:
        commit_at = check_at = 0.0
        while not stop.is_set():
            with suppress(BrokerUnavailableError), explaining_errors(self._settings):
                self._poll(inbox)
                if time.monotonic() >= commit_at:
                    commit_at = time.monotonic() + _COMMIT_SECONDS
                    self._commit()
            if time.monotonic() >= check_at:
                # Polling a dead broker looks just like polling a quiet topic.
                with suppress(BrokerUnavailableError), noting_outages(), explaining_errors(self._settings):
                    self._measure_lag()
                check_at = time.monotonic() + _CHECK_SECONDS

    def leave(self) -> None:
        """Commit what was stored, and hand the partitions over at once rather than when the session expires."""
        # Without the commit, the last batches are only read once more.
        with suppress(BrokerUnavailableError), explaining_errors(self._settings):
            try:
                self._commit()
            finally:
                self._consumer.close(autocommit=False, timeout_ms=3000)

    def _poll(self, inbox: Channel[Event | _Receipt]) -> None:
        consumer = self._consumer
        if inbox.has_room(_POLL_SECONDS):
            consumer.resume(*consumer.paused())
            items: list[Event | _Receipt] = []
            for partition, records in consumer.poll(_POLL_SECONDS * 1000).items():
                items += [*map(_unpack, records), _Offset(partition, records[-1].offset + 1)]
            inbox.put(*items)
        else:
            # A member that stops polling is evicted, so it polls for nothing. A rebalance may undo the pause.
            consumer.pause(*consumer.assignment())
            for partition, records in consumer.poll(100).items():
                consumer.seek(partition, records[0].offset)
        if (assignment := consumer.assignment()) != self._assignment:
            self._assignment = assignment
            numbers = sorted(partition.partition for partition in assignment)
            logger.info("Reading partitions %s of %s.", numbers, self._settings.kafka_topic)

    def _commit(self) -> None:
        offsets = {
            partition: offset
            for partition, offset in self.stored.copy().items() - self._committed.items()
            if partition in self._assignment
        }
        # During a rebalance the new owner reads them again, and finds them stored.
        with suppress(CommitFailedError, RebalanceInProgressError):
            commits = {partition: OffsetAndMetadata(offset, "", -1) for partition, offset in offsets.items()}
            self._consumer.commit(commits, timeout_ms=3000)
            self._committed.update(offsets)

    def _measure_lag(self) -> None:
        asked = {TopicPartition(self._settings.kafka_topic, 0), *self._assignment}
        ends = self._consumer.end_offsets(list(asked), timeout_ms=REQUEST_TIMEOUT_MS // 2)
        positions = {each: self._consumer.position(each, timeout_ms=100) for each in self._consumer.assignment()}
        metrics.KAFKA_LAG.set(sum(max(0, ends.get(each, 0) - at) for each, at in positions.items() if at is not None))


def _unpack(record: ConsumerRecord) -> Event | SetAside:
    try:
        return messages.decode(record.value or b"")
    except messages.UndecodableError as error:
        return SetAside(f"{record.topic}/{record.partition}/{record.offset}", str(error), record.value or b"")
