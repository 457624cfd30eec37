"""Prometheus metrics and the health check."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from threading import Thread
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import Counter, Gauge, Histogram, make_wsgi_app

from kibun.errors import KibunError
from kibun.settings import Settings
from kibun.stream.outages import SERVICES, unavailable

POSTS_READ = Counter("kibun_posts_read", "Posts read from a source and made safe.", ["source"])
COVERED_UNTIL = Gauge("kibun_covered_until_seconds", "The Unix time that a live source has reached.", ["source"])
POSTS = Counter("kibun_posts", "Posts that reached the database, by what became of them.", ["outcome"])
BATCH_SECONDS = Histogram("kibun_batch_seconds", "The time that a batch spent in a stage.", ["stage"])
SET_ASIDE = Counter("kibun_set_aside", "Messages that were set aside.")
KAFKA_LAG = Gauge("kibun_kafka_lag", "Messages in this consumer's partitions that it has yet to read.")
_UNAVAILABLE = Gauge("kibun_unavailable", "1 while this process is waiting for a service.", ["service"])

_prometheus = make_wsgi_app()


@contextmanager
def serving_metrics(settings: Settings) -> Iterator[None]:
    """Serve /metrics and /health, if a port is set."""
    if settings.metrics_port is None:
        yield
        return

    class Server(ThreadingMixIn, WSGIServer):
        address_family = socket.AF_INET6 if ":" in settings.metrics_host else socket.AF_INET
        daemon_threads = True

        def handle_error(self, *_: Any) -> None:
            """A scraper that hangs up or falls silent is no fault of ours."""

    try:
        server = make_server(settings.metrics_host, settings.metrics_port, _application, Server, _QuietHandler)
    except OSError as error:
        raise KibunError(
            f"Cannot serve metrics on {settings.metrics_host} port {settings.metrics_port}: {error.strerror}. "
            "Give each process a port of its own, with --metrics-port."
        ) from None
    with server:
        Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        """A line for each scrape would drown the log."""


def _application(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    down = unavailable()
    if request["PATH_INFO"] == "/metrics":
        for service in SERVICES:
            _UNAVAILABLE.labels(service).set(service in down)
        return _prometheus(request, respond)
    if request["PATH_INFO"] != "/health":
        status, text = "404 Not Found", "Try /metrics or /health."
    elif down:
        status, text = "503 Service Unavailable", f"waiting for {' and '.join(sorted(down))}"
    else:
        status, text = "200 OK", "ok"
    respond(status, [("Content-Type", "text/plain")])
    return [f"{text}\n".encode()]
