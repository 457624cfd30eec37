"""The contract between sources and the stream."""

from collections.abc import Iterator
from threading import Event as Flag
from typing import Protocol

from kibun.events import Checkpoint, Event, Gap


class Source(Protocol):
    @property
    def name(self) -> str:
        """Names the source's cursor and its lock."""

    @property
    def live(self) -> bool:
        """Whether it follows a service until stopped, rather than ending."""

    def read(self, cursor: str | None, stop: Flag) -> Iterator[Event | Checkpoint | Gap]:
        """Yield everything after `cursor`, at least once, and return within a second or two of `stop` being set.

        Checkpoints follow the events they cover: about one a second when live, even if nothing was kept.
        Passing faults are retried inside; a fault that only the user can fix raises KibunError.
        """
