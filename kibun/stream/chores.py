"""What a daemon does beside the loop: evaluate alerts, and keep house."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event as Flag

from kibun.insight.alerts import Watcher
from kibun.settings import Settings
from kibun.store.database import Database
from kibun.store.housekeeping import housekeeping
from kibun.stream.crew import Crew
from kibun.stream.outages import OUTAGES, noting_outages

_ALERT_SECONDS = 3
_HOUSEKEEPING_SECONDS = 60
_RETRY_SECONDS = 3


@contextmanager
def doing_chores(database: Database, settings: Settings, stop: Flag) -> Iterator[None]:
    """Do them in the background until the block ends. If one fails, `stop` is set and the block raises."""
    done = Flag()
    watcher = Watcher(database, settings)

    def repeat(chore: Callable[[], object], seconds: float) -> None:
        while not done.is_set():
            pause: float = _RETRY_SECONDS
            with suppress(*OUTAGES), noting_outages():
                chore()
                pause = seconds
            done.wait(pause)

    def watch() -> None:
        repeat(watcher.tick, _ALERT_SECONDS)
        with suppress(*OUTAGES):  # Left alone, its lease expires.
            watcher.close()

    with Crew(stop) as crew:
        crew.start("alerts", watch)
        crew.start("housekeeping", lambda: repeat(lambda: housekeeping(database, settings), _HOUSEKEEPING_SECONDS))
        try:
            yield
        finally:
            done.set()
