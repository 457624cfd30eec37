"""Keeping live sources quick to stop while they wait on the network."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Event as Flag
from threading import Thread

TICK_SECONDS = 0.25
"""How long a source waits before it looks at its stop flag again."""
CHECKPOINT_SECONDS = 1.0


class StoppedError(Exception):
    """The stop flag was set during a wait."""


def unless_stopped[Result](call: Callable[[], Result], stop: Flag) -> Result:
    """Return what a blocking call returns, or abandon it and raise StoppedError."""
    if stop.is_set():
        raise StoppedError
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    # Not an executor's thread, which the interpreter would wait for at exit.
    Thread(target=run, daemon=True).start()
    while not wait([outcome], TICK_SECONDS).done:
        if stop.is_set():
            raise StoppedError
    return outcome.result()
