"""Logs, on standard error: lines for people, or JSON for collectors."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, tzinfo

from kibun.settings import Settings


@contextmanager
def logging_to_stderr(settings: Settings) -> Iterator[None]:
    # The level is Kibun's alone: at debug level, libraries print tokens and posts.
    own, root = logging.getLogger("kibun"), logging.getLogger()
    handler = _StderrHandler()
    handler.setFormatter(_JsonFormatter() if settings.log_format == "json" else _TextFormatter(settings.timezone))
    level = own.level
    own.setLevel(settings.log_level.upper())
    root.addHandler(handler)
    try:
        yield
    finally:
        root.removeHandler(handler)
        own.setLevel(level)


class _StderrHandler(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        # A progress bar replaces sys.stderr, to print lines above itself.
        self.stream = sys.stderr
        super().emit(record)


class _TextFormatter(logging.Formatter):
    def __init__(self, zone: tzinfo) -> None:
        super().__init__()
        self._zone = zone

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, self._zone)
        return f"{time:%Y-%m-%d %H:%M:%S} {record.levelname:<7} {super().format(record)}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = super().format(record)
        return json.dumps({"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message})
