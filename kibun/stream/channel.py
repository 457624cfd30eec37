"""The bounded queue between two threads."""

from collections.abc import Iterator
from threading import Condition

from kibun.events import Post

_CHARACTERS_AN_ITEM = 500


class ChannelClosedError(Exception):
    """The taker has gone, because it failed."""


class Channel[Item]:
    """Its one taker gets everything that waits: a lone item at once, and large batches when it falls behind.

    A long post counts as several items, so that the capacity bounds memory too.
    """

    def __init__(self, capacity: int, senders: int = 1) -> None:
        self._capacity = capacity
        self._senders = senders
        self._items: list[Item] = []
        self._size = 0
        self._abandoned = False
        self._changed = Condition()

    def put(self, *items: Item) -> None:
        """Wait until it is not full, then add all the items."""
        with self._changed:
            # This runs for every post, so it waits and wakes only when it must.
            if self._abandoned or self._size >= self._capacity:
                self.has_room(timeout=None)
            if not self._items:
                self._changed.notify_all()
            self._items += items
            self._size += sum(map(_size, items))

    def has_room(self, timeout: float | None) -> bool:
        with self._changed:
            room = self._changed.wait_for(lambda: self._abandoned or self._size < self._capacity, timeout)
            if self._abandoned:
                raise ChannelClosedError
            return room

    def finish(self) -> None:
        """Each sender calls this once, however it ends."""
        with self._changed:
            self._senders -= 1
            self._changed.notify_all()

    def abandon(self) -> None:
        """The taker calls this however it ends, so that no sender waits for ever."""
        with self._changed:
            self._abandoned = True
            self._changed.notify_all()

    def __iter__(self) -> Iterator[list[Item]]:
        """Yield batches until every sender has finished and nothing is left."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._items or not self._senders)
                items, self._items, self._size = self._items, [], 0
                self._changed.notify_all()
            if not items:
                return
            yield items


def _size(item: object) -> int:
    return 1 + len(item.text) // _CHARACTERS_AN_ITEM if isinstance(item, Post) else 1
