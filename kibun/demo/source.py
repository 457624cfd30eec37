"""The demo's traffic as a source."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from threading import Event as Flag
from zoneinfo import ZoneInfo

from kibun import clock
from kibun.demo import FEED
from kibun.demo.traffic import traffic
from kibun.events import Checkpoint, Post


@dataclass(frozen=True)
class DemoSource:
    """A demo's database is new each time, so there is never a cursor to resume from."""

    began: datetime
    zone: ZoneInfo
    live: bool
    """Whether to yield the posts after `began`, each at its time, rather than all those before."""
    name: str = FEED.name

    def read(self, cursor: str | None, stop: Flag) -> Iterator[Post | Checkpoint]:
        for time, post in traffic(self.began, self.zone):
            if stop.is_set() or (time > self.began and not self.live):
                return
            while time > (now := clock.now()):
                yield Checkpoint("", now)
                if stop.wait(1):
                    return
            if time > self.began or not self.live:
                yield post
