"""One connection to X's filtered stream."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from queue import SimpleQueue
from typing import Any, NamedTuple

import msgspec
import tweepy

from kibun.errors import KibunError
from kibun.ingest.x.client import POST_FIELDS, Access, PassingError, Session


class _Match(msgspec.Struct):
    id: str


class _Line(msgspec.Struct):
    data: Any = None
    matching_rules: list[_Match] = []
    errors: list[dict[str, Any]] = []


class Delivery(NamedTuple):
    """A post that X bills for, whatever state it is in."""

    post: Any
    rule_ids: list[str]


class Connection(tweepy.StreamingClient):
    """Reads in its own thread, so that X never waits for us, and ends at the first failure instead of retrying."""

    def __init__(self, access: Access, limit: int, now: Callable[[], datetime]) -> None:
        super().__init__(access.token, daemon=True)
        self.session = Session(access)
        self.opened_at: datetime | None = None
        self.heard_at: datetime | None = None
        """When the last post or keep-alive came. Read it before `take`, which then returns all that preceded it."""
        self.failure: PassingError | KibunError | None = None
        self._now = now
        self._deliveries: SimpleQueue[Delivery] = SimpleQueue()
        self._limit = limit
        self._received = self._taken = 0
        self._hung_up = False
        self._reader = self.filter(threaded=True, tweet_fields=POST_FIELDS)

    @property
    def ended(self) -> bool:
        return not self._reader.is_alive()

    def take(self) -> list[Delivery]:
        deliveries = [self._deliveries.get() for _ in range(self._deliveries.qsize())]
        self._taken += len(deliveries)
        return deliveries

    def allow(self, posts: int) -> None:
        """Hang up after this many posts beyond those taken, even if nobody is there to take them."""
        self._limit = self._taken + posts

    def hang_up(self) -> None:
        self._hung_up = True
        self.disconnect()
        if self.session.response is not None:
            # tweepy would notice only at the next line, and X allows no second connection until then.
            with suppress(OSError, RuntimeError, ValueError):
                self.session.response.raw.shutdown()
            self._reader.join(1)

    def on_connect(self) -> None:
        if self._hung_up or self.opened_at:
            self.disconnect()
        else:
            self.opened_at = self._now()

    def on_keep_alive(self) -> None:
        self.heard_at = self._now()

    def on_data(self, raw_data: bytes) -> None:
        try:
            line = msgspec.json.decode(raw_data, type=_Line)
        except ValueError, msgspec.DecodeError, RecursionError:
            line = _Line(data=raw_data)
        if line.data is not None:
            self._deliveries.put(Delivery(line.data, [match.id for match in line.matching_rules]))
            self.heard_at = self._now()
            self._received += 1
            if self._received >= self._limit:
                self.disconnect()
        elif line.errors:
            self.on_exception(PassingError(repr(line.errors[0].get("title"))))

    def on_exception(self, exception: Exception) -> None:
        # tweepy swallows exceptions and returns as if all were well.
        known = isinstance(exception, PassingError | KibunError)
        self.failure = exception if known else PassingError(type(exception).__name__)  # type: ignore[assignment]
        self.disconnect()

    def on_connection_error(self) -> None:
        self.on_exception(PassingError("the connection broke or fell silent"))

    def on_closed(self, response: Any) -> None:
        self.disconnect()
