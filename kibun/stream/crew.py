"""Threads that stop together, and the signals that ask them to."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event as Flag
from threading import Thread
from types import TracebackType
from typing import Self

from kibun.stream.channel import ChannelClosedError

logger = logging.getLogger(__name__)

_SECONDS_AFTER_FAILURE = 60


class Crew:
    """Leaving the block waits for its threads. If one fails, `stop` is set, and the block raises what it raised."""

    def __init__(self, stop: Flag) -> None:
        self.stop = stop
        self._threads: list[Thread] = []
        self._failures: list[tuple[float, BaseException]] = []

    def start(self, name: str, work: Callable[[], object], *cleanups: Callable[[], None]) -> None:
        """Run `work` in a thread, and then the cleanups, however it ended."""

        def run() -> None:
            try:
                work()
            except ChannelClosedError:
                pass  # The thread that failed reports it.
            except BaseException as error:
                self._fail(error)
            finally:
                for cleanup in cleanups:
                    cleanup()

        # A daemon, so that one stuck in a call cannot keep a failed process alive.
        thread = Thread(target=run, name=name, daemon=True)
        thread.start()
        self._threads.append(thread)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is not None:
            self._fail(error)
            if isinstance(error, KeyboardInterrupt):
                return
        try:
            for thread in self._threads:
                # In short waits, since Windows delivers no signal during one.
                while thread.is_alive() and not self._out_of_time():
                    thread.join(0.5)
        except KeyboardInterrupt:
            self.stop.set()
            raise
        if self._failures and error is None:
            raise self._failures[0][1]

    def _fail(self, error: BaseException) -> None:
        self._failures.append((time.monotonic(), error))
        self.stop.set()

    def _out_of_time(self) -> bool:
        return bool(self._failures) and time.monotonic() > self._failures[0][0] + _SECONDS_AFTER_FAILURE


@contextmanager
def stop_on_signals() -> Iterator[Flag]:
    """Yield a flag that SIGTERM or Ctrl-C sets. A second signal raises KeyboardInterrupt."""
    stop = Flag()
    numbers = signal.SIGINT, signal.SIGTERM

    def ask() -> None:
        stop.set()
        logger.info("Stopping once the posts in hand are safe. Press Ctrl-C to stop at once.")

    def handle(_number: int, _frame: object) -> None:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
        # Not here: the interrupted code may hold the flag's lock, or the log's.
        Thread(target=ask, daemon=True).start()

    before = [signal.signal(number, handle) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
