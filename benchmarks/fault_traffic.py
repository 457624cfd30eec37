"""Seeded Bluesky traffic for the fault run, and what a correct database holds after it."""

import csv
import random
from collections import Counter
from datetime import datetime, timedelta

from kibun import clock
from kibun.corpus import FOLDER
from kibun.language import language_of
from tests.ingest.jetstream import POSTS, Jetstream

_STEP = timedelta(seconds=10)
# Each stretch of this many posts ends in an outburst of anger, so that there are alerts to double.
_STRETCH, _OUTBURST = 1200, 100


class Traffic:
    """Publishes posts, with edits, deletions and repeats among them, on a clock that ends before the present."""

    def __init__(self, jetstream: Jetstream, posts: int, seed: int) -> None:
        self.expected: dict[str, str] = {}
        self.deleted: set[str] = set()
        self.sent: Counter[str] = Counter()
        self.time = clock.now().replace(microsecond=0) - _STEP * (posts + 100)
        self._jetstream = jetstream
        self._random = random.Random(seed)
        self._authors = [f"did:plc:author{number}" for number in range(max(50, posts // 5))]
        self._recent: list[dict] = []
        with (FOLDER / "posts.tsv").open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t")
            japanese = [row for row in rows if language_of(row["text"]) == "ja"]
        self._calm = [row["text"] for row in japanese if row["anger"] == row["disgust"] == "0"]
        self._angry = [row["text"] for row in japanese if int(row["anger"]) >= 2]

    def publish(self, posts: int) -> None:
        others = (
            self._edit,
            self._delete,
            self._repeat,
            self._delete_first,
            self._delete_and_repeat,
            self._leave,
            None,
        )
        for other in self._random.choices(others, (30, 30, 20, 5, 5, 2, 908), k=posts):
            self._send(self._new_post())
            if other:
                other()

    def tick(self) -> datetime:
        """Publish an event that stores nothing and is later than all so far, and return its time."""
        self.time += _STEP
        self._jetstream.publish("identity", self._authors[0], self.time)
        return self.time

    def _new_post(self) -> dict:
        self.sent["posts"] += 1
        self.time += _STEP
        texts = self._angry if self.sent["posts"] % _STRETCH >= _STRETCH - _OUTBURST else self._calm
        author = self._random.choice(self._authors)
        return {"text": self._random.choice(texts), "did": author, "rkey": f"3n{self.sent['posts']}", "time": self.time}

    def _send(self, post: dict) -> None:
        key = self._jetstream.post(**post)
        if key not in self.deleted:
            self.expected[key] = post["text"]
        self._recent = [*self._recent[-500:], post]

    def _edit(self) -> None:
        key, text = _key(self._random.choice(self._recent)), self._random.choice(self._calm)
        self.sent["edits"] += 1
        self._jetstream.edit(key, text, time=self.time + _STEP / 2)
        if key in self.expected:
            self.expected[key] = text

    def _delete(self, post: dict | None = None) -> None:
        key = _key(post or self._random.choice(self._recent))
        self.sent["deletions"] += 1
        self._jetstream.delete(key, time=self.time)
        self._forget(key)

    def _repeat(self, post: dict | None = None) -> None:
        self.sent["duplicates"] += 1
        self._jetstream.post(**(post or self._random.choice(self._recent)))

    def _delete_first(self) -> None:
        self.sent["deletions before their post"] += 1
        post = {"text": self._calm[0], "did": self._authors[0], "rkey": f"3e{self.sent['posts']}", "time": self.time}
        self._delete(post)
        self._jetstream.post(**post)

    def _delete_and_repeat(self) -> None:
        self.sent["replays of a deleted post"] += 1
        post = self._random.choice(self._recent)
        self._delete(post)
        self._repeat(post)

    def _leave(self) -> None:
        self.sent["account deletions"] += 1
        author = self._random.choice(self._recent)["did"]
        self._jetstream.account(author, "deleted", time=self.time)
        self._authors = [other for other in self._authors if other != author]
        for key in [key for key in self.expected if key.startswith(f"at://{author}/")]:
            self._forget(key)

    def _forget(self, key: str) -> None:
        self.expected.pop(key, None)
        self.deleted.add(key)


def _key(post: dict) -> str:
    return f"at://{post['did']}/{POSTS}/{post['rkey']}"
