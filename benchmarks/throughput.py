"""Rates, delay, memory and start-up time of the real commands, each beside its baseline. Linux only.

    KIBUN_DATA=corpora python -m benchmarks.throughput [--posts 30000] [--only rates delay consumers memory start-up]

Texts are real chat lines, none repeated. Rates of whole commands include their start-up.
"""

import argparse
import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from sqlalchemy import select

from benchmarks.sandbox import CONSUMING, PATIENCE_SECONDS, READING, Servers, finish, sandbox, stored
from kibun import clock
from kibun.insight.topics import add_topic
from kibun.language import language_of
from kibun.store.database import Database
from kibun.store.schema.posts import posts
from tests.ingest.jetstream import Jetstream
from tests.services.broker import Broker
from tests.services.command import Command
from tests.services.postgres import Postgres

TOPICS = "仕事 旅行 映画 料理 猫 犬 音楽 ゲーム 天気 家族 学校 コーヒー 電車 野球 買い物 温泉 アニメ ラーメン 散歩 東京"
_INTERVAL = timedelta(days=1) / 480_000
"""Between the posts of a file: about that of Japanese Bluesky."""
_LOOK_SECONDS = 0.05
_LOCK_IS_HELD = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted"


class Row(NamedTuple):
    name: str
    value: float
    baseline_name: str
    baseline: float
    unit: str
    target: str


class Cost(NamedTuple):
    rate: float
    megabytes: int


class Drain(NamedTuple):
    rate: float
    locked: float
    """The percentage of the time in which a writer held its turn. At 100, more consumers would add nothing."""


class Bench:
    def __init__(self, stack: ExitStack, data: Path, size: int, seconds: float) -> None:
        self._stack, self._size, self._seconds = stack, size, seconds
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kibun-benchmark-")))
        self._costs: dict[tuple[str, int], Cost] = {}
        lines = (gzip.decompress(file.read_bytes()).decode().split("\n") for file in sorted(data.glob("chat/*.txt.gz")))
        self._texts = list(dict.fromkeys(text for texts in lines for text in texts if text.strip()))

    def rates(self) -> Iterator[Row]:
        score = self._cost("score").rate
        yield Row("Import into SQLite, 20 topics", self._cost("import").rate, "score", score, "posts/s", "0.7 or more")
        yield Row(
            "Ingest, Kafka, consumer, PostgreSQL", self._cost("consume").rate, "score", score, "posts/s", "0.5 or more"
        )

    def delay(self) -> Iterator[Row]:
        for path, command in (("embedded", "import"), ("Kafka", "consume")):
            rate = self._cost(command).rate / 2
            idle, loaded = self._delays(self._servers if path == "Kafka" else None, (10, rate))
            name = f"Post to database, p99, {path}, at {rate:.0f} posts/s"
            yield Row(name, loaded, "at 10 posts/s", idle, "s", "within 1 s")

    def consumers(self) -> Iterator[Row]:
        # Even a one-thread consumer reads and writes beside its scoring, so on few cores it takes more than one.
        for pinned, where in ((False, "free to use any core"), (True, "each held to one core")):
            one, two = self._drain(1, pinned), self._drain(2, pinned)
            yield Row(f"Two one-thread consumers, {where}", two.rate, "one", one.rate, "posts/s", "1.6 or more")
        yield Row("Time that those two hold the write lock", two.locked, "one", one.locked, "%", "")

    def memory(self) -> Iterator[Row]:
        for command in ("score", "import", "consume"):
            small, large = self._cost(command, 1).megabytes, self._cost(command).megabytes
            name = f"Memory of {command}, {10 * self._size:,} posts"
            yield Row(name, large, f"{self._size:,} posts", small, "MB", "under 600 MB, and flat")

    def start_up(self) -> Iterator[Row]:
        with sandbox() as (settings, _):
            # As in a new home, which has no database.
            os.environ["KIBUN_HOME"] = str(settings.home / "new")
            bare, runtime = _seconds("-c", "pass"), _seconds("-c", "import onnxruntime, tokenizers")
            yield Row("kibun --help", _seconds("-m", "kibun", "--help"), "bare Python", bare, "s", "about 0.3 s")
            score = _seconds("-m", "kibun", "score", "--text", self._texts[0])
            yield Row("kibun score --text", score, "importing the runtime", runtime, "s", "about 1 s")

    @cached_property
    def _servers(self) -> Servers:
        return self._stack.enter_context(Broker()), self._stack.enter_context(Postgres())

    def _file(self, size: int) -> Path:
        if size > len(self._texts):
            sys.exit(f"The corpora hold {len(self._texts):,} distinct lines, fewer than {size:,}. Lower --posts.")
        path, start = self._folder / f"{size}.jsonl", clock.now() - size * _INTERVAL
        if path.exists():
            return path
        with path.open("w", encoding="utf-8") as file:
            for number, text in enumerate(self._texts[:size]):
                time_ = (start + number * _INTERVAL).isoformat()
                post = {"id": f"p{number}", "text": text, "created_at": time_, "author": f"a{number * 7919 % 20_011}"}
                print(json.dumps(post, ensure_ascii=False), file=file)
        return path

    def _cost(self, command: str, times: int = 10) -> Cost:
        if (command, times) not in self._costs:
            print(f"Running {command} on {self._size * times:,} posts", file=sys.stderr)
            self._costs[command, times] = self._measure(command, self._size * times)
        return self._costs[command, times]

    def _measure(self, command: str, size: int) -> Cost:
        file = self._file(size)
        with sandbox(self._servers if command == "consume" else None) as (settings, database):
            _add_topics(database)
            if command != "consume":
                began = time.perf_counter()
                output = ("--output", settings.home / "scores.jsonl") if command == "score" else ()
                megabytes = finish(command, file, *output)
                return Cost(size / (time.perf_counter() - began), megabytes)
            with Command("consume") as consumer:
                consumer.wait_for_output(CONSUMING)
                began = time.perf_counter()
                finish("ingest", file)
                consumer.wait_for(lambda: stored(database) == size, "every post", PATIENCE_SECONDS, _LOOK_SECONDS)
                rate = size / (time.perf_counter() - began)
                consumer.stop()
                return Cost(rate, consumer.peak_megabytes)

    @cached_property
    def _backlog(self) -> tuple[str, int]:
        """A topic that every drain reads afresh, and the number of its posts."""
        with sandbox(self._servers) as (settings, _):
            finish("ingest", self._file(3 * self._size))
            return settings.kafka_topic, 3 * self._size

    def _drain(self, consumers: int, pinned: bool) -> Drain:
        """Measure over the middle of a backlog: after the rebalances, and before any partition runs dry."""
        print(f"Draining with {consumers} consumer(s)", file=sys.stderr)
        topic, size = self._backlog
        with sandbox(self._servers, threads=1, kafka_topic=topic) as (settings, database), ExitStack() as stack:
            _add_topics(database)
            # Nothing is stored until the partitions are shared out.
            with database.write_alone():
                group = [stack.enter_context(_consumer(number if pinned else None)) for number in range(consumers)]
                for each in group:
                    share = settings.kafka_partitions // consumers
                    each.wait_for(partial(_reads_partitions, each, share), "its partitions")
            locked: list[bool] = []

            def passing(least: float) -> tuple[int, float]:
                def look() -> int:
                    with database.read() as connection:
                        locked.append(bool(connection.exec_driver_sql(_LOCK_IS_HELD).scalar()))
                    return now if (now := stored(database)) > least else 0

                locked.clear()
                return group[0].wait_for(look, "more posts", PATIENCE_SECONDS, _LOOK_SECONDS), time.perf_counter()

            before, began = passing(0.25 * size)
            after, ended = passing(max(before, 0.8 * size))
            return Drain((after - before) / (ended - began), 100 * statistics.mean(locked))

    def _delays(self, servers: Servers | None, rates: tuple[float, ...]) -> list[float]:
        texts = (text for text in self._texts if language_of(text) == "ja")
        with ExitStack() as stack:
            jetstream = stack.enter_context(Jetstream())
            _, database = stack.enter_context(sandbox(servers, bluesky_hosts=jetstream.url))
            _add_topics(database)
            if servers:
                stack.enter_context(Command("consume")).wait_for_output(CONSUMING)
            reader = stack.enter_context(Command(*(("ingest", "bluesky") if servers else ("run", "--no-dashboard"))))
            reader.wait_for_output(READING)
            return [
                _p99_delay(jetstream, database, [next(texts) for _ in range(int(rate * self._seconds))], rate)
                for rate in rates
            ]


def _p99_delay(jetstream: Jetstream, database: Database, texts: list[str], rate: float) -> float:
    """From when a post was due to be published until a reader sees it, looking every 20 ms."""
    due: dict[str, float] = {}
    seen: dict[str, float] = {}
    began = time.perf_counter()

    def publish() -> None:
        for number, text in enumerate(texts):
            if (early := began + number / rate - time.perf_counter()) > 0:
                time.sleep(max(early, 0.005))
            due[jetstream.post(text, did=f"did:plc:author{number % 20_011}")] = began + number / rate

    with database.read() as connection:
        last_id = connection.scalar(select(posts.c.id).order_by(posts.c.id.desc()).limit(1)) or 0
    publisher = Thread(target=publish, daemon=True)
    publisher.start()
    while len(seen) < len(texts):
        if time.perf_counter() - began > len(texts) / rate + 600:
            raise TimeoutError(f"Only {len(seen)} of {len(texts)} posts were stored.")
        time.sleep(0.02)
        with database.read() as connection:
            rows = connection.execute(select(posts.c.id, posts.c.key).where(posts.c.id > last_id)).all()
        seen |= dict.fromkeys((row.key for row in rows), time.perf_counter())
        last_id = max((row.id for row in rows), default=last_id)
    publisher.join()
    return statistics.quantiles([seen[key] - due[key] for key in due], n=100, method="inclusive")[98]


def _consumer(core: int | None) -> Command:
    cores = sorted(os.sched_getaffinity(0))
    # A child inherits the cores of the thread that starts it.
    os.sched_setaffinity(0, cores if core is None else [cores[core]])
    try:
        return Command("consume")
    finally:
        os.sched_setaffinity(0, cores)


def _reads_partitions(consumer: Command, count: int) -> bool:
    _, found, rest = consumer.output.rpartition(CONSUMING)
    return bool(found) and len(re.findall(r"\d+", rest.partition("]")[0])) == count


def _add_topics(database: Database) -> None:
    for word in TOPICS.split():
        add_topic(database, word, word)


def _seconds(*arguments: str) -> float:
    times = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def main() -> None:
    parts = ["rates", "delay", "consumers", "memory", "start-up"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--posts", type=int, default=30_000, help="for the memory baseline; rates use ten times as many"
    )
    parser.add_argument("--seconds", type=float, default=10, help="how long each delay is measured")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if not os.environ.get("KIBUN_DATA"):
        parser.error("set KIBUN_DATA to the folder of corpora")
    with ExitStack() as stack:
        bench = Bench(stack, Path(os.environ["KIBUN_DATA"]), options.posts, options.seconds)
        print("| Path | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|")
        for part in options.only:
            for row in getattr(bench, part.replace("-", "_"))():
                value, baseline = (
                    f"{each:,.{2 if row.unit == 's' else 0}f} {row.unit}" for each in (row.value, row.baseline)
                )
                ratio = f"{row.value / row.baseline:.2f}" if row.baseline else "–"
                print(
                    f"| {row.name} | {value} | {row.baseline_name}: {baseline} | {ratio} | {row.target} |", flush=True
                )


if __name__ == "__main__":
    main()
