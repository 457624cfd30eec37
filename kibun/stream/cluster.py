"""Reaching the Kafka cluster: connection settings, the topic, and its errors in plain words."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient
from kafka.errors import KafkaError, TopicAlreadyExistsError

from kibun.errors import KibunError
from kibun.settings import Settings
from kibun.stream.outages import BrokerUnavailableError

logger = logging.getLogger(__name__)

REQUEST_TIMEOUT_MS = 10_000
_HOUR_MS = 3_600_000


class _ConnectionFaults(logging.Handler):
    """kafka-python raises a bare timeout for a wrong address or certificate, and tells the cause only to its log."""

    last = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        logger.debug("kafka-python: %s", message)
        _, lost, cause = message.partition("Connection lost: ")
        if lost:
            self.last = cause


_faults = _ConnectionFaults(logging.WARNING)
logging.getLogger("kafka").addHandler(_faults)
# It logs several errors for each attempt to reconnect; an outage is reported once, by whoever waits for it.
logging.getLogger("kafka").propagate = False


def client_options(settings: Settings) -> dict[str, Any]:
    if settings.kafka is None:
        raise KibunError(
            "This command needs Kafka. Set KIBUN_KAFKA to a broker's host:port, or use `kibun run` or `kibun import`."
        )
    tls = settings.kafka_tls or settings.kafka_ca_file or settings.kafka_cert_file
    options = {
        "bootstrap_servers": [server.strip() for server in settings.kafka.split(",")],
        "client_id": "kibun",
        "security_protocol": ("SASL_" if settings.kafka_username else "") + ("SSL" if tls else "PLAINTEXT"),
        "ssl_context": _tls_context(settings) if tls else None,
        "bootstrap_timeout_ms": REQUEST_TIMEOUT_MS,
        "request_timeout_ms": REQUEST_TIMEOUT_MS,
        "reconnect_backoff_max_ms": 3000,
    }
    if settings.kafka_username and settings.kafka_password:
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    elif settings.kafka_username or settings.kafka_password:
        raise KibunError("SASL needs both KIBUN_KAFKA_USERNAME and KIBUN_KAFKA_PASSWORD. Set the other one too.")
    return options


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password="")
    except OSError as error:
        raise KibunError(
            f"Cannot load the TLS files for Kafka: {error}. "
            "KIBUN_KAFKA_CA_FILE, KIBUN_KAFKA_CERT_FILE and KIBUN_KAFKA_KEY_FILE take unencrypted PEM files."
        ) from None
    return context


@contextmanager
def explaining_errors(settings: Settings) -> Iterator[None]:
    """Turn the client's errors into BrokerUnavailableError if they may pass, and KibunError if not."""
    _faults.last = ""
    try:
        yield
    except KafkaError as error:
        if error.retriable:
            # Over TLS, all that the client may see of a refused password is that the broker hung up.
            secrets = ", the user name, the password" if settings.kafka_username else ""
            raise BrokerUnavailableError(
                f"Kafka at {settings.kafka} is unavailable: {str(_faults.last or error).rstrip('.')}. "
                f"Check that it is up, and that KIBUN_KAFKA{secrets} and the TLS and SASL settings are right."
            ) from None
        raise KibunError(
            f"Kafka at {settings.kafka} failed: {str(error).rstrip('.')}. Check the KIBUN_KAFKA settings, "
            f"and that this user may use the topic {settings.kafka_topic} and the group {settings.kafka_group}."
        ) from None


def ensure_topic(settings: Settings) -> None:
    """Create the topic if it is missing. One that exists keeps its own settings."""
    topic = settings.kafka_topic
    # Kafka deletes whole segments, so a quiet topic must close them often for its retention to hold.
    configs = {"retention.ms": str(settings.kafka_retention_hours * _HOUR_MS), "segment.ms": str(_HOUR_MS)}
    with explaining_errors(settings), KafkaAdminClient(**client_options(settings)) as admin:
        if topic not in admin.list_topics():
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({topic: {"num_partitions": settings.kafka_partitions, "configs": configs}})
                logger.info(
                    "Created the topic %s, which keeps posts for %d hours.", topic, settings.kafka_retention_hours
                )
            admin.wait_for_topics([topic], timeout_ms=60_000)
