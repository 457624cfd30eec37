"""Running a live source in the background of a test."""

import time
from threading import Event as Flag
from threading import Thread

from kibun.events import Checkpoint, Gap, Post


class InstantFlag(Flag):
    """A stop flag on which every back-off is recorded, and over at once."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)
        return super().wait(0.01)


class Reading:
    def __init__(self, source, cursor=None, stop=None):
        self.items = []
        self.stop = stop or InstantFlag()
        self._error = None
        self._thread = Thread(target=self._read, args=(source, cursor), daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stop.set()
        self._thread.join(60)
        assert not self._thread.is_alive()
        if self._error:
            raise self._error

    def _read(self, source, cursor):
        try:
            for item in source.read(cursor, self.stop):
                self.items.append(item)
        except Exception as error:
            self._error = error

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert self._thread.is_alive() or condition(), "the source ended"
            assert time.monotonic() < deadline, self.items[-10:]
            time.sleep(0.02)

    def until_text(self, text):
        self.until(lambda: text in self.texts)

    def of(self, kind):
        return [item for item in self.items if isinstance(item, kind)]

    @property
    def texts(self):
        return [post.text for post in self.of(Post)]

    @property
    def gaps(self):
        return self.of(Gap)

    @property
    def cursor(self):
        return self.of(Checkpoint)[-1].cursor
