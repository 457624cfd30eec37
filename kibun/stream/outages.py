"""Waiting out a database or broker that is down, and knowing which one is."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event as Flag
from threading import Thread, current_thread

from tenacity import (
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
    stop_when_event_set,
    wait_exponential,
)

from kibun.errors import KibunError
from kibun.store.database import DatabaseUnavailable

logger = logging.getLogger(__name__)


class BrokerUnavailableError(KibunError):
    """Kafka does not answer. The same call may be tried again."""


OUTAGES = (DatabaseUnavailable, BrokerUnavailableError)
SERVICES = ("database", "kafka")
_SECONDS_BETWEEN_WARNINGS = 60

# For each thread that is waiting: for which service, and when it last said so.
_waiting: dict[Thread, tuple[str, float]] = {}


def unavailable() -> set[str]:
    """Name the services that some thread is waiting for."""
    return {service for thread, (service, _) in _waiting.copy().items() if thread.is_alive()}


@contextmanager
def noting_outages() -> Iterator[None]:
    """Tell the log and the health check when the block meets an outage, and when it next succeeds."""
    thread = current_thread()
    try:
        yield
    except OUTAGES as outage:
        if thread not in _waiting or time.monotonic() > _waiting[thread][1] + _SECONDS_BETWEEN_WARNINGS:
            _waiting[thread] = SERVICES[OUTAGES.index(type(outage))], time.monotonic()
            logger.warning("The %s thread is waiting, and will go on by itself. %s", thread.name, outage)
        raise
    if _waiting.pop(thread, None):
        logger.info("The %s thread is working again.", thread.name)


def persist[Result](call: Callable[[], Result], stop: Flag, patience: float = math.inf) -> Result:
    """Try a call until its outage ends. Once `stop` is set, or after `patience` seconds, raise the outage."""
    retrying = Retrying(
        retry=retry_if_exception_type(OUTAGES),
        wait=wait_exponential(0.1, max=3),
        # A deadlock while draining still deserves a second try.
        stop=stop_after_delay(patience) | (stop_when_event_set(stop) & stop_after_attempt(2)),
        reraise=True,
    )
    return retrying(noting_outages()(call))
