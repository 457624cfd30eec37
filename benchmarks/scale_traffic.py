"""Seeded posts for the scale run, at a steady rate, with an outburst of anger twice a day."""

import csv
import json
import random
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

import kibun
from kibun import query
from kibun.corpus import FOLDER
from kibun.events import Feed, Post
from kibun.progress import progress
from kibun.store import batches
from kibun.store.database import Database
from kibun.store.writes import prepare_batch, write_batch

_START = datetime(2020, 1, 1, tzinfo=UTC)
_FEEDS = (Feed("scale"),)
_AUTHORS = 500_000
_BATCH = 10_000
# The last hundredth of each half day is an outburst, in which a fifth of the posts are angry.
_OUTBURST_PART, _OUTBURST_SHARE = 0.01, 0.2
# Like the scores, these are worked out once a text while filling, which is not timed.
_OF_TEXT_ALONE = ((batches, "fold"), (batches, "fingerprint"), (query, "holds_word"))


class Filler:
    def __init__(self, database: Database, posts_a_day: int, texts: int) -> None:
        """It draws on at most `texts` of the bundled corpus."""
        self._database, self._posts_a_day = database, posts_a_day
        self._random = random.Random(0)
        with (FOLDER / "posts.tsv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        rows = self._random.sample(rows, min(texts, len(rows)))
        self.texts = [row["text"] for row in rows]
        self._angry = [number for number, row in enumerate(rows) if int(row["anger"]) >= 2]
        scorer = kibun.load()
        self._scores, self._model = scorer.predict(self.texts), scorer.info
        self._made = 0

    @property
    def now(self) -> datetime:
        return _START + timedelta(days=self._made / self._posts_a_day)

    def fill_to(self, size: int) -> None:
        with progress(f"Filling to {size:,}", size - self._made) as advance, ExitStack() as stack:
            for module, name in _OF_TEXT_ALONE:
                stack.enter_context(patch.object(module, name, cache(getattr(module, name))))
            while self._made < size:
                picks, posts = zip(*(self._next() for _ in range(min(_BATCH, size - self._made))), strict=True)
                batch = prepare_batch(self._database, posts)
                write_batch(self._database, batch, self._scores[list(picks)], self._model)
                advance(len(posts))

    def write_file(self, path: Path, posts: int) -> Path:
        """Put the next posts in a file, for the caller to import."""
        with path.open("w", encoding="utf-8") as file:
            for _, post in (self._next() for _ in range(posts)):
                row = {"id": post.id, "text": post.text, "author": post.author, "created_at": str(post.created_at)}
                print(json.dumps(row, ensure_ascii=False), file=file)
        return path

    def _next(self) -> tuple[int, Post]:
        """Return a post, and the position of its text."""
        self._made += 1
        chance = self._random
        outburst = 2 * self._made / self._posts_a_day % 1 > 1 - _OUTBURST_PART and chance.random() < _OUTBURST_SHARE
        pick = chance.choice(self._angry) if outburst else chance.randrange(len(self.texts))
        key, author = f"row:{chance.getrandbits(128):032x}", f"user{chance.randrange(_AUTHORS)}"
        text = self.texts[pick]
        return pick, Post(key=key, id=str(self._made), text=text, author=author, created_at=self.now, feeds=_FEEDS)
