"""The one score-and-store loop. One thread scores a batch while another tags and writes the batch before."""

import ctypes
import math
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kibun.events import Event, Post
from kibun.models.registry import ActiveModel
from kibun.models.scorer import Scorer
from kibun.settings import Settings
from kibun.store.database import Database
from kibun.store.writes import Batch, OutdatedBatchError, Written, find_fresh, prepare_batch, write_batch
from kibun.stream import metrics
from kibun.stream.channel import Channel
from kibun.stream.crew import Crew
from kibun.stream.outages import persist
from kibun.tagging.active import ActiveTaggers

_OUTCOMES = ("added", "edited", "duplicate", "deleted", "refused")


@dataclass
class _Scored[Receipt]:
    batch: Batch
    scores: np.ndarray
    scorer: Scorer
    posts: int
    receipts: list[Receipt]
    """What a transport puts among its events, to get back once everything before it is in the database."""


class Loop:
    """Making one loads its model: the given one, or else the active one, which it follows from batch to batch.

    It waits `patience` seconds for a database that is down. Meanwhile it holds four batches at most.
    """

    def __init__(
        self, database: Database, settings: Settings, scorer: Scorer | None = None, patience: float = math.inf
    ) -> None:
        self.database = database
        self.batch_size = max(2000, 500 * settings.threads)
        self._scorer = (lambda: scorer) if scorer else ActiveModel(database, settings).scorer
        self._taggers = ActiveTaggers(database, settings)
        self._patience = patience

    def start[Receipt](
        self, crew: Crew, inbox: Channel[Event | Receipt], settle: Callable[[list[Receipt]], None]
    ) -> Counter[str]:
        """Run until the inbox is finished and empty. `settle` gets the receipts in order, and may get them again.

        Return a running count of posts: the fields of `Written`, and `duplicate`.
        """
        counts: Counter[str] = Counter()
        scored: Channel[_Scored[Receipt]] = Channel(capacity=1)
        insist = partial(persist, stop=crew.stop, patience=self._patience)

        def score() -> None:
            for items in inbox:
                scored.put(insist(partial(self._score, items)))

        def write() -> None:
            model = None
            for (each,) in scored:
                if each.scorer.info != model:
                    model = each.scorer.info
                    _release_memory()
                if each.batch != Batch():
                    counts.update(insist(partial(self._write, each)))
                    insist(partial(self._taggers.catch_up, each.batch))
                insist(partial(settle, each.receipts))

        crew.start("scoring", score, inbox.abandon, scored.finish)
        crew.start("writing", write, scored.abandon)
        return counts

    def _score[Receipt](self, items: list[Event | Receipt]) -> _Scored[Receipt]:
        events = [item for item in items if isinstance(item, Event)]
        receipts = [item for item in items if not isinstance(item, Event)]
        with metrics.BATCH_SECONDS.labels("score").time():
            batch = prepare_batch(self.database, events)
            scorer = self._scorer()
            scores = scorer.predict(batch.texts)
        return _Scored(batch, scores, scorer, sum(isinstance(event, Post) for event in events), receipts)

    def _write[Receipt](self, scored: _Scored[Receipt]) -> dict[str, int]:
        with metrics.BATCH_SECONDS.labels("write").time():
            written = self._store(scored)
        counts = {**written._asdict(), "duplicate": scored.posts - written.added - written.edited - written.refused}
        for outcome in _OUTCOMES:
            metrics.POSTS.labels(outcome).inc(counts[outcome])
        return counts

    def _store[Receipt](self, scored: _Scored[Receipt]) -> Written:
        batch, scorer = scored.batch, scored.scorer
        while True:
            try:
                return write_batch(self.database, batch, scored.scores, scorer.info, self._taggers.tag(batch.texts))
            except OutdatedBatchError:
                find_fresh(self.database, batch)
                scored.scores = scorer.predict(batch.texts)


def _release_memory() -> None:
    """Have glibc give back the model before, which it would keep for a thread that may never load another."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
