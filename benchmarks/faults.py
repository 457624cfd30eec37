"""Send posts through seeded faults, then check that none was lost, doubled or brought back. Linux only.

    python -m benchmarks.faults [--path kafka|embedded] [--posts 100000] [--faults 50] [--seed 1]

The daemons, Kafka and PostgreSQL are real; Bluesky is a local server that speaks its protocol.
"""

import argparse
import random
import resource
import shutil
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from itertools import combinations, cycle, islice
from typing import NamedTuple

import msgspec
from kafka import KafkaProducer

from benchmarks.fault_traffic import Traffic
from benchmarks.sandbox import CONSUMING, READING, Servers, sandbox
from kibun.ingest.bluesky import Position
from kibun.insight.alerts import list_alerts, replay
from kibun.models.bundle import publish
from kibun.models.card import STARTER_FOLDER, read_card, write_card
from kibun.settings import Settings
from kibun.store.bundles import set_active
from kibun.store.database import Database
from kibun.store.posts import PostFilter, read_posts
from kibun.store.recount import recount
from kibun.store.set_aside import count_set_aside
from kibun.store.sources import load_checkpoint
from tests.ingest.jetstream import Jetstream
from tests.services.broker import Broker
from tests.services.command import Command
from tests.services.postgres import Postgres
from tests.services.server import Server
from tests.services.topics import unread_messages

Fault = Callable[[], AbstractContextManager[None]]
"""It lasts as long as its block."""

_UNDECODABLE = (b"", b"\xff\xfe", b'{"v":1,"event":{"type":"post"}}', b'{"v":99,"event":{}}', b"[" * 100_000)


class Outcome(NamedTuple):
    sent: Counter[str]
    faults: Counter[str]
    found: dict[str, int]
    wrong: dict[str, int]
    """Every count here should be zero."""


class Rig:
    """The daemons of one path, and the faults that they can meet."""

    def __init__(self, stack: ExitStack, servers: Servers | None, seed: int) -> None:
        self.jetstream = stack.enter_context(Jetstream())
        chosen = {"bluesky_hosts": self.jetstream.url, "threads": 1, "kafka_session_seconds": 6}
        self.settings, self.database = stack.enter_context(sandbox(servers, **chosen))
        self.undecodable = 0
        self._random = random.Random(seed)
        self._swapped = False
        self._other_model = _publish_other_model(self.settings, self.database)
        self.reader = stack.enter_context(Command(*(("ingest", "bluesky") if servers else ("run", "--no-dashboard"))))
        self.consumers = [stack.enter_context(Command("consume")) for _ in range(2 if servers else 0)]
        self.faults: dict[str, Fault] = {
            "SIGKILL of the reader": lambda: self._restart(self.reader, kill=True),
            "dropped connection": self._drop_connection,
            "model swap": self._swap_model,
        }
        if servers:
            self.faults |= {
                "SIGKILL of a consumer": lambda: self._restart(self._random.choice(self.consumers), kill=True),
                "rebalance": lambda: self._restart(self._random.choice(self.consumers), kill=False),
                "broker crash": lambda: self._crash(servers[0]),
                "database crash": lambda: self._crash(servers[1]),
                "undecodable messages": self._send_undecodable,
            }
        else:
            self.faults |= {
                "SIGTERM": lambda: self._restart(self.reader, kill=False),
                "locked SQLite": self._lock_sqlite,
                "full disk": self._fill_disk,
            }

    @property
    def daemons(self) -> list[Command]:
        return [self.reader, *self.consumers]

    def wait_until_up(self) -> None:
        """No daemon may end by itself, and one that is starting is spared: it would rightly refuse to start."""
        for daemon in self.daemons:
            daemon.check()
            daemon.wait_for_output(READING if daemon is self.reader else CONSUMING)

    def wait_until_stored(self, traffic: Traffic) -> None:
        end = traffic.tick()
        seconds = 120 + traffic.sent["posts"] / 100

        def reached() -> bool:
            saved = load_checkpoint(self.database, "bluesky")
            return saved is not None and msgspec.json.decode(saved.cursor, type=Position).time == end

        self.reader.wait_for(reached, "the cursor to reach the last event", seconds)
        if self.consumers:
            group = self.settings.kafka, self.settings.kafka_topic, self.settings.kafka_group
            self.consumers[0].wait_for(lambda: not unread_messages(*group), "the last offsets", seconds)

    @contextmanager
    def _restart(self, daemon: Command, kill: bool) -> Iterator[None]:
        if kill:
            daemon.kill()
        elif daemon.stop():
            daemon.check()
        yield
        daemon.restart()

    @contextmanager
    def _crash(self, server: Server) -> Iterator[None]:
        server.crash()
        try:
            yield
        finally:
            server.start()

    @contextmanager
    def _drop_connection(self) -> Iterator[None]:
        self.jetstream.drop_connections()
        yield

    @contextmanager
    def _swap_model(self) -> Iterator[None]:
        self._swapped = not self._swapped
        set_active(self.database, "emotion", self._other_model, self._swapped)
        time.sleep(2)  # Daemons look at the pointer once a second.
        yield

    @contextmanager
    def _send_undecodable(self) -> Iterator[None]:
        with KafkaProducer(bootstrap_servers=self.settings.kafka) as producer:
            for message in _UNDECODABLE:
                producer.send(self.settings.kafka_topic, message, self._random.randbytes(4)).get(timeout=60)
        self.undecodable += len(_UNDECODABLE)
        yield

    @contextmanager
    def _lock_sqlite(self) -> Iterator[None]:
        with closing(sqlite3.connect(self.database.name, timeout=60)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _fill_disk(self) -> Iterator[None]:
        """A limit on the size of the daemon's files stands in for a full disk: its writes fail."""
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        logged = len(self.reader.output)
        resource.prlimit(self.reader.process.pid, resource.RLIMIT_FSIZE, (2**15, limits[1]))
        yield
        self.reader.wait_for(lambda: "is unavailable" in self.reader.output[logged:], "a write to fail")
        resource.prlimit(self.reader.process.pid, resource.RLIMIT_FSIZE, limits)


def _publish_other_model(settings: Settings, database: Database) -> str:
    """The starter's weights, under another name and with other thresholds."""
    folder = shutil.copytree(STARTER_FOLDER, settings.home / "other")
    card = read_card(folder)
    thresholds = {emotion: round(threshold + 0.02, 4) for emotion, threshold in card.thresholds.items()}
    write_card(msgspec.structs.replace(card, name="other", thresholds=thresholds), folder)
    publish(database, "emotion", "other", folder)
    return "other"


def run(servers: Servers | None, posts: int, faults: int | None, seed: int, longest: float) -> Outcome:
    """Run on the servers, or embedded. `faults=None` is one of each kind.

    The first fault of each kind lasts `longest` seconds, and the others a tenth of that at most.
    """
    chance = random.Random(seed)
    with ExitStack() as stack:
        rig = Rig(stack, servers, seed)
        plan = list(islice(cycle(rig.faults), faults or len(rig.faults)))
        chance.shuffle(plan)
        traffic = Traffic(rig.jetstream, posts, seed)
        rig.wait_until_up()
        # A reader with no cursor yet would start again from the present.
        rig.wait_until_stored(traffic)
        share = posts // (2 * len(plan) + 1)
        for number, name in enumerate(plan, 1):
            print(f"{number}/{len(plan)} {name}", file=sys.stderr)
            traffic.publish(share)
            time.sleep(chance.uniform(0, 0.5))
            with rig.faults[name]():
                traffic.publish(share)
                time.sleep(longest * (1 if name not in plan[: number - 1] else chance.uniform(0, 0.1)))
            rig.wait_until_up()
        traffic.publish(posts - traffic.sent["posts"])
        rig.wait_until_stored(traffic)
        unclean = sum(daemon.stop() != 0 for daemon in rig.daemons)
        found, wrong = _audit(rig, traffic)
        return Outcome(traffic.sent, Counter(plan), found, wrong | {"daemons that did not drain": unclean})


def _audit(rig: Rig, traffic: Traffic) -> tuple[dict[str, int], dict[str, int]]:
    posts = list(read_posts(rig.database, PostFilter()))
    texts = {post.key: post.text for post in posts}
    doubled_alerts = _doubled_alerts(rig.database)
    # The daemons may have been stopped before their last tick.
    replay(rig.database)
    found = {
        "posts stored": len(posts),
        "models that scored them": len({post.model for post in posts}),
        "alerts": len(list_alerts(rig.database)),
        "messages set aside": count_set_aside(rig.database),
        "peak memory of a daemon, MB": max(daemon.peak_megabytes for daemon in rig.daemons),
    }
    wrong = {
        "posts lost": len(traffic.expected.keys() - texts.keys()),
        "posts doubled": len(posts) - len(texts) + len(texts.keys() - traffic.expected.keys() - traffic.deleted),
        "posts brought back": len(texts.keys() & traffic.deleted),
        "posts with an old text": sum(texts.get(key, text) != text for key, text in traffic.expected.items()),
        "posts without scores": sum(post.scores is None for post in posts),
        "aggregates unlike a recount": len(recount(rig.database)),
        "alerts doubled": max(doubled_alerts, _doubled_alerts(rig.database)),
        "undecodable messages not set aside once": abs(rig.undecodable - found["messages set aside"]),
    }
    return found, wrong


def _doubled_alerts(database: Database) -> int:
    return sum(
        one.emotion == other.emotion and one.fired_at <= other.ended_at and other.fired_at <= one.ended_at
        for one, other in combinations(list_alerts(database), 2)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--path", choices=("kafka", "embedded"), help="by default, both")
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--longest", type=float, default=40, help="in seconds; by default, past every timeout")
    options = parser.parse_args()
    failed = False
    for path in [options.path] if options.path else ["kafka", "embedded"]:
        with ExitStack() as stack:
            servers = (stack.enter_context(Broker()), stack.enter_context(Postgres())) if path == "kafka" else None
            outcome = run(servers, options.posts, options.faults, options.seed, options.longest)
        print(f"\n| {path}, seed {options.seed} | | Count |\n|---|---|---|")
        for section, counts in outcome._asdict().items():
            for name, count in counts.items():
                print(f"| {section} | {name} | {count:,} |")
        failed |= any(outcome.wrong.values())
    sys.exit(failed)


if __name__ == "__main__":
    main()
