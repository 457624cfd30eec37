"""How the store scales: write rate, size, and the time of searches, series and explanations as it fills.

    python benchmarks/scale.py 500000 5000000

One database grows through each size by the real write path, with twenty topics. The bundled corpus is scored once
beforehand, so its texts repeat. Keys are hashes, as an import's are, which is the hardest case for the indexes.
"""

import argparse
import csv
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import kibun
from kibun.events import Feed, Post
from kibun.insight.explain import explain
from kibun.insight.series import load_series
from kibun.insight.topics import add_topic
from kibun.progress import progress
from kibun.settings import load_settings
from kibun.store.database import Database, open_database
from kibun.store.posts import ALL_FEEDS, PostFilter, count_posts
from kibun.store.topics import list_topics
from kibun.store.totals import EVERY_POST, database_bytes, load_totals
from kibun.store.writes import prepare_batch, write_batch
from kibun.words import keywords

START = datetime(2020, 1, 1, tzinfo=UTC)
FEEDS = (Feed("scale"),)
TOPICS = 20
AUTHORS = 500_000
BATCH = 1000
TIMED_POSTS = 100_000
"""The rate at a size is that of the last posts before it: enough to span several checkpoints of the log."""


class Cost(NamedTuple):
    posts: int
    seconds: float
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.posts / self.seconds


class Filler:
    def __init__(self, database: Database, texts: list[str], posts_a_day: int) -> None:
        scorer = kibun.load()
        self._database, self._texts, self._interval = database, texts, timedelta(days=1) / posts_a_day
        self._scores, self._model = scorer.predict(texts), scorer.info
        self._random = random.Random(0)
        self.stored = 0

    @property
    def now(self) -> datetime:
        return START + self.stored * self._interval

    def fill_to(self, size: int) -> Cost:
        """Only the store's own work is timed."""
        count, seconds, cpu_seconds = size - self.stored, 0.0, 0.0
        with progress(f"Filling to {size:,}", count) as advance:
            while self.stored < size:
                picks = self._random.choices(range(len(self._texts)), k=min(BATCH, size - self.stored))
                events = [self._next_post(self._texts[pick]) for pick in picks]
                began, cpu_began = time.perf_counter(), time.process_time()
                write_batch(self._database, prepare_batch(self._database, events), self._scores[picks], self._model)
                seconds += time.perf_counter() - began
                cpu_seconds += time.process_time() - cpu_began
                advance(len(picks))
        return Cost(count, seconds, cpu_seconds)

    def _next_post(self, text: str) -> Post:
        self.stored += 1
        key, author = f"row:{self._random.getrandbits(128):032x}", f"user{self._random.randrange(AUTHORS)}"
        return Post(key=key, id=str(self.stored), text=text, author=author, created_at=self.now, feeds=FEEDS)


def corpus_texts(limit: int) -> list[str]:
    with (files("kibun.corpus") / "posts.tsv").open(encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    return random.Random(0).sample(texts, min(limit, len(texts)))


def topic_queries(texts: list[str]) -> list[str]:
    """Three of the commonest words each, so that topics match more posts than most real ones do."""
    common = [word for word, _ in Counter(word for text in texts for word in keywords(text)).most_common(3 * TOPICS)]
    return [" OR ".join(f'"{word}"' for word in common[first::TOPICS]) for first in range(TOPICS)]


def timed(job: Callable[[], object]) -> str:
    began = time.perf_counter()
    job()
    return f"{time.perf_counter() - began:.2f} s"


def measure(database: Database, now: datetime, cost: Cost, empty: Cost) -> dict[str, str]:
    topic = list_topics(database)[0]
    stored = load_totals(database)[EVERY_POST, 0].posts
    day = PostFilter(start=now - timedelta(days=1), end=now, feed_id=ALL_FEEDS)
    hour = replace(day, start=now - timedelta(hours=1))
    zone = ZoneInfo("Asia/Tokyo")
    return {
        "Posts": f"{stored:,}",
        "Posts written a second": f"{cost.rate:,.0f}",
        "Against an empty database": f"{cost.rate / empty.rate:.0%}",
        "Kibun's CPU a post": f"{cost.cpu_seconds / cost.posts * 1e6:.0f} µs",
        "Bytes a post": f"{database_bytes(database) / stored:,.0f}",
        "Search a day for a rare word": timed(lambda: count_posts(database, replace(day, query="イオン"))),
        "Search a day for three common words": timed(lambda: count_posts(database, replace(day, query=topic.query))),
        "Series of a day, by quarter hour": timed(lambda: load_series(database, day, "15m", zone)),
        "Series of all time, by day": timed(lambda: load_series(database, PostFilter(feed_id=ALL_FEEDS), "1d", zone)),
        "Explain an hour of all posts": timed(lambda: explain(database, hour)),
        "Explain a day of a topic": timed(lambda: explain(database, replace(day, topic_id=topic.id))),
    }


def run(database: Database, sizes: list[int], posts_a_day: int) -> list[dict[str, str]]:
    texts = corpus_texts(sizes[0])
    for number, query in enumerate(topic_queries(texts)):
        add_topic(database, f"topic {number:02}", query)
    filler = Filler(database, texts, posts_a_day)
    empty = filler.fill_to(min(TIMED_POSTS, sizes[0] // 2))
    results = []
    for size in sizes:
        filler.fill_to(max(filler.stored, size - TIMED_POSTS))
        cost = filler.fill_to(size)
        results.append(measure(database, filler.now, cost, empty))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+", help="numbers of posts at which to measure")
    parser.add_argument("--posts-a-day", type=int, default=480_000, help="by default, about Japanese Bluesky's")
    parser.add_argument(
        "--database", metavar="URL", help="an empty database to fill and keep; by default a temporary one"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = options.database or f"sqlite:///{Path(folder) / 'scale.db'}"
        with open_database(load_settings(database=url)) as database:
            if load_totals(database):
                parser.error("the database already holds posts")
            results = run(database, sorted(set(options.sizes)), options.posts_a_day)
    for line, name in enumerate(results[0]):
        print("|", " | ".join([name, *(result[name] for result in results)]), "|")
        if line == 0:
            print("|---" * (len(results) + 1) + "|")


if __name__ == "__main__":
    main()
