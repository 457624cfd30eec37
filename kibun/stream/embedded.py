"""The default transport: sources feed the loop through a bounded queue, in one process.

with stop_on_signals() as stop, doing_chores(database, settings, stop):
    store_sources(Loop(database, settings), sources, stop)
"""

from collections import Counter
from collections.abc import Callable, Sequence
from threading import Event as Flag

from kibun.events import Checkpoint
from kibun.ingest.source import Source
from kibun.stream.loop import Loop
from kibun.stream.reading import Mark, reading, save_marks


def store_sources(
    loop: Loop, sources: Sequence[Source], stop: Flag, on_checkpoint: Callable[[Checkpoint], None] = lambda _: None
) -> Counter[str]:
    """Score and store until the sources end or `stop` is set, then drain, and return the loop's counts."""

    def settle(marks: list[Mark]) -> None:
        save_marks(loop.database, marks)
        for mark in marks:
            if isinstance(mark.progress, Checkpoint):
                on_checkpoint(mark.progress)

    with reading(loop.database, sources, stop, loop.batch_size) as (crew, inbox):
        return loop.start(crew, inbox, settle)
