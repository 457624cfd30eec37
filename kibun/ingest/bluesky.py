"""Bluesky's public posts, live from Jetstream."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from http import HTTPStatus
from threading import Event as Flag
from urllib.parse import urlencode

import msgspec
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from kibun import clock
from kibun.errors import KibunError
from kibun.events import Checkpoint, Event, Gap
from kibun.ingest.jetstream import FEED, POSTS, decode_frame, event_of
from kibun.ingest.waiting import CHECKPOINT_SECONDS, TICK_SECONDS, StoppedError, unless_stopped
from kibun.settings import Settings

logger = logging.getLogger(__name__)

_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_MAX_FRAME_BYTES = 1_000_000
_REWIND_MILLIS = 10_000
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 30.0


class Position(msgspec.Struct, frozen=True):
    """The last event read. Its sequence number means something only to the host that gave it."""

    time: datetime
    host: str | None = None
    seq: int | None = None


class SilenceError(TimeoutError):
    """The connection is open, but dead."""


class BlueskySource:
    name = FEED.name
    live = True

    def __init__(self, settings: Settings, silence_seconds: float = 30) -> None:
        """Bluesky carries dozens of posts a second, so a host that sends none for `silence_seconds` is given up."""
        self._hosts = [str(host).rstrip("/") for host in settings.bluesky_hosts]
        self._languages = settings.languages
        self._silence_seconds = silence_seconds
        self._position: Position | None = None
        self._outdated = False
        self._connected = False
        self._refusing: set[str] = set()

    def read(self, cursor: str | None, stop: Flag) -> Iterator[Event | Checkpoint | Gap]:
        self._position = msgspec.json.decode(cursor, type=Position) if cursor else None
        last_host = self._position.host if self._position else None
        turn = self._hosts.index(last_host) if last_host in self._hosts else 0
        delay = _FIRST_RETRY_SECONDS
        while not stop.is_set():
            host = self._hosts[turn % len(self._hosts)]
            before = self._position
            try:
                with suppress(StoppedError):
                    yield from self._follow(host, stop)
            except (OSError, WebSocketException) as fault:
                if isinstance(fault, InvalidStatus) and self._retry_by_time(host, fault.response.status_code):
                    continue
                advanced = self._position != before and self._position is not None and self._position.host == host
                if advanced:
                    delay = _FIRST_RETRY_SECONDS
                if not advanced or isinstance(fault, SilenceError):
                    turn += 1
                logger.warning("Bluesky: %s failed (%s); trying again in %g s", host, fault, delay)
                yield from self._checkpoint()
                stop.wait(delay)
                delay = min(delay * 2, _LONGEST_RETRY_SECONDS)
        yield from self._checkpoint()

    def _retry_by_time(self, host: str, status: int) -> bool:
        """Answer a refused handshake. A host rejects an expired sequence number, but does its best with a time."""
        if status == HTTPStatus.BAD_REQUEST and self._position and self._position.host == host:
            self._position = Position(self._position.time)
            return True
        if status < HTTPStatus.INTERNAL_SERVER_ERROR and status != HTTPStatus.TOO_MANY_REQUESTS:
            self._refusing.add(host)
        if not self._connected and self._refusing == set(self._hosts):
            raise KibunError(
                f"No Bluesky host accepts the subscription ({host} answers HTTP {status}). "
                "Check that the bluesky_hosts setting names Jetstream v2 servers."
            )
        return False

    def _url(self, host: str) -> str:
        query: dict[str, str | int | None] = {"collections": POSTS, "maxMessageSizeBytes": _MAX_FRAME_BYTES}
        if self._position and self._position.host == host:
            query["cursor"] = self._position.seq
        elif self._position:
            # Hosts receive the same event at slightly different times.
            query["cursor"] = (clock.to_millis(self._position.time) - _REWIND_MILLIS) * 1000
        return f"{host}{_PATH}?{urlencode(query)}"

    def _follow(self, host: str, stop: Flag) -> Iterator[Event | Checkpoint | Gap]:
        """Read one connection until `stop` is set, or raise what ended it."""
        url = self._url(host)
        with ExitStack() as stack:
            socket = unless_stopped(lambda: stack.enter_context(_connect(url)), stop)
            logger.info("Bluesky: reading %s", host)
            self._connected, self._outdated = True, False
            self._position = self._position or Position(clock.now())
            silent_for, next_checkpoint = 0.0, time.monotonic() + CHECKPOINT_SECONDS
            while not stop.is_set():
                try:
                    data = socket.recv(TICK_SECONDS, decode=False)
                except TimeoutError:
                    # Counted in ticks, so that time spent waiting on our own reader is not taken for silence.
                    silent_for += TICK_SECONDS
                    if silent_for >= self._silence_seconds:
                        raise SilenceError(f"silent for {silent_for:g} s") from None
                else:
                    silent_for = 0
                    yield from self._take(data, host)
                if time.monotonic() >= next_checkpoint:
                    yield from self._checkpoint()
                    next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS

    def _take(self, data: bytes, host: str) -> Iterator[Event | Gap]:
        frame = decode_frame(data)
        if frame is None:
            logger.warning("Bluesky: skipped a malformed frame of %d bytes", len(data))
            return
        if frame.error:
            raise ConnectionError(repr(frame.error))
        payload = frame.payload
        self._outdated |= payload.name == "OutdatedCursor"
        if payload.seq is None or payload.time is None:
            return
        position = Position(payload.time, host, payload.seq)
        if position == self._position:
            return  # A replay begins with the event that the cursor names.
        if self._outdated and self._position and self._position.time < position.time:
            logger.warning("Bluesky no longer holds the posts from %s to %s", self._position.time, position.time)
            yield Gap(self._position.time, position.time, "older than Bluesky's replay")
        self._outdated = False
        if event := event_of(payload, self._languages):
            yield event
        self._position = position

    def _checkpoint(self) -> Iterator[Checkpoint]:
        if self._position:
            yield Checkpoint(msgspec.json.encode(self._position).decode(), min(self._position.time, clock.now()))


def _connect(url: str) -> ClientConnection:
    # No pings of our own: they would time out whenever a full queue makes us pause.
    return connect(url, max_size=2 * _MAX_FRAME_BYTES, ping_interval=None, open_timeout=10, close_timeout=1)
