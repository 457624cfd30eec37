"""The Kafka transport, on a real broker."""

import json
from contextlib import contextmanager
from threading import Event as Flag

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ConfigResource
from sqlalchemy import select

from kibun import clock
from kibun.events import Feed, Post
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.recount import recount
from kibun.store.schema.posts import aggregates
from kibun.store.set_aside import list_set_aside
from kibun.store.sources import load_checkpoint
from kibun.stream.cluster import ensure_topic
from kibun.stream.consuming import consume_topic
from kibun.stream.crew import Crew
from kibun.stream.loop import Loop
from kibun.stream.messages import encode
from kibun.stream.outages import unavailable
from tests.ingest.jetstream import Jetstream
from tests.services.command import Command
from tests.services.server import free_port, get, wait_until
from tests.services.topics import unread_messages
from tests.stream.rows import count, stored_posts, write_posts


@contextmanager
def consuming(batch_size=2000):
    settings = load_settings()
    ensure_topic(settings)
    with open_database(settings) as database, Crew(Flag()) as crew:
        loop = Loop(database, settings)
        loop.batch_size = batch_size
        crew.start("consumer", lambda: consume_topic(loop, settings, crew.stop))
        yield database
        crew.stop.set()


def unread():
    settings = load_settings()
    return unread_messages(settings.kafka, settings.kafka_topic, settings.kafka_group)


def send(*messages):
    settings = load_settings()
    with KafkaProducer(bootstrap_servers=settings.kafka) as producer:
        for message in messages:
            producer.send(settings.kafka_topic, message, key=b"one partition").get(timeout=60)


def message(key):
    return encode(Post(key=str(key), text="嬉しい", feeds=(Feed("test"),)))


def test_an_hour_of_live_chat_is_stored_alike_by_import_and_by_kafka_with_a_consumer_killed(
    corpora, kibun, kafka, postgres_url, monkeypatch
):
    file = corpora / "posts" / "live-chat.tsv"
    first = kibun("import", file)
    assert "14,073 added, 0 duplicate, 0 bad" in first.stdout
    assert "14073/14073" in first.stderr
    assert "0 added, 14,073 duplicate" in kibun("import", file).stdout
    imported = stored_posts()
    assert [post.scores for post in imported.values() if not post.text.strip()] == [None] * 4
    with open_database(load_settings()) as database:
        imported_series = series(database)

    monkeypatch.setenv("KIBUN_DATABASE", postgres_url)
    monkeypatch.setenv("KIBUN_THREADS", "1")
    monkeypatch.setenv("KIBUN_KAFKA_SESSION_SECONDS", "6")
    with Command("consume") as victim, Command("consume") as survivor, open_database(load_settings()) as database:
        for consumer in (victim, survivor):
            consumer.wait_for_output("Reading partitions [")
        with Command("ingest", file) as ingest:
            victim.wait_for(lambda: count(database) > 2000, "the first posts")
            victim.kill()
            assert count(database) < 14_073
            assert ingest.wait() == 0, ingest.output
        survivor.wait_for(lambda: count(database) == 14_073, "every post", seconds=600)
        assert survivor.stop() == 0
        assert recount(database) == []
        assert series(database) == imported_series
    assert stored_posts() == imported


def series(database):
    with database.read() as connection:
        return sorted(map(tuple, connection.execute(select(aggregates))))


def test_a_missing_topic_is_created_with_the_stated_retention(kafka):
    settings = load_settings(kafka_retention_hours=2, kafka_partitions=3)
    ensure_topic(settings)
    with KafkaAdminClient(bootstrap_servers=kafka) as admin:
        described = admin.describe_configs([ConfigResource("topic", settings.kafka_topic)])
        assert described["topic"][settings.kafka_topic]["retention.ms"]["value"] == "7200000"
        assert len(admin.describe_topics([settings.kafka_topic])[0]["partitions"]) == 3


def test_undecodable_messages_are_set_aside_and_their_partition_goes_on(kafka):
    ensure_topic(load_settings())
    send(b"\xff", None, b'{"v":9,"event":0}', message("after"))
    with consuming() as database:
        wait_until(lambda: count(database), "the post")
    assert unread() == 0
    with open_database(load_settings()) as database:
        reasons = {each.payload: each.reason for each in list_set_aside(database)}
    assert reasons.keys() == {b"\xff", b"", b'{"v":9,"event":0}'}
    assert "version 9" in reasons[b'{"v":9,"event":0}']


def test_a_post_too_large_for_kafka_is_set_aside_and_the_rest_are_sent(kafka, kibun, tmp_path):
    file = tmp_path / "posts.jsonl"
    file.write_text("\n".join(json.dumps({"text": "嬉しい", "author": author}) for author in ("a" * 1_100_000, "b")))
    assert "too large for a Kafka message" in kibun("ingest", file).stderr
    assert unread() == 1


def test_while_the_database_is_down_no_offset_is_committed(kafka, postgres, postgres_url, monkeypatch):
    monkeypatch.setenv("KIBUN_DATABASE", postgres_url)
    with consuming(batch_size=2) as database:
        postgres.crash()
        try:
            send(*map(message, range(20)))
            wait_until(lambda: unavailable() == {"database"}, "the outage to be noticed")
            send(*map(message, range(20, 40)))
            assert unread() == 40
        finally:
            postgres.start()
        wait_until(lambda: count(database) == 40, "every post")
    assert unread() == 0


def test_while_the_broker_is_down_the_cursor_waits_and_health_fails(kafka, broker):
    port = free_port()
    with (
        Jetstream() as jetstream,
        Command("run", "--no-dashboard", metrics_port=port, bluesky_hosts=jetstream.url) as run,
        open_database(load_settings()) as database,
    ):
        run.wait_for_output("Bluesky: reading")
        jetstream.post("止まる前の投稿です")
        run.wait_for(lambda: count(database) == 1 and load_checkpoint(database, "bluesky"), "the first post")
        broker.crash()
        try:
            crashed_at = clock.now()
            jetstream.post("止まっている間の投稿です")
            run.wait_for_output("The sending thread is waiting")
            assert (get(port, "/health").status_code, get(port, "/health").text) == (503, "waiting for kafka\n")
            assert load_checkpoint(database, "bluesky").covered_until < crashed_at
        finally:
            broker.start()
        run.wait_for(lambda: count(database) == 2 and get(port, "/health").ok, "recovery")
        assert run.stop() == 0


@pytest.fixture
def secured(kafka, broker, monkeypatch):
    monkeypatch.setenv("KIBUN_KAFKA", broker.secure_address)
    monkeypatch.setenv("KIBUN_KAFKA_CA_FILE", str(broker.certificate))
    monkeypatch.setenv("KIBUN_KAFKA_USERNAME", broker.username)
    monkeypatch.setenv("KIBUN_KAFKA_PASSWORD", broker.password)
    monkeypatch.setenv("KIBUN_LOG_LEVEL", "debug")


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_posts_travel_over_tls_with_sasl(secured, broker, kibun, tmp_path, monkeypatch, mechanism):
    monkeypatch.setenv("KIBUN_KAFKA_SASL_MECHANISM", mechanism)
    assert broker.password not in kibun("ingest", write_posts(tmp_path / "posts.csv", 4)).stderr
    with consuming() as database:
        wait_until(lambda: count(database) == 4, "the posts")


def test_a_wrong_password_ends_the_command_and_is_not_shown(secured, kibun, monkeypatch):
    monkeypatch.setenv("KIBUN_KAFKA_PASSWORD", "not-the-password")
    log = kibun("consume", fails=True).stderr
    assert "the password" in log.splitlines()[-1]
    assert "not-the-password" not in log


@pytest.mark.parametrize(
    ("variables", "remedy"),
    [
        ({}, "Set KIBUN_KAFKA"),
        ({"KIBUN_KAFKA": "kafka://{address}"}, "Bad setting, kafka"),
        ({"KIBUN_KAFKA": "{address}", "KIBUN_KAFKA_USERNAME": "me"}, "KIBUN_KAFKA_PASSWORD"),
        ({"KIBUN_KAFKA": "{address}", "KIBUN_KAFKA_CA_FILE": __file__}, "PEM"),
    ],
)
def test_a_bad_kafka_setting_is_one_message(kibun, monkeypatch, variables, remedy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(address=f"127.0.0.1:{free_port()}"))
    assert remedy in kibun("consume", fails=True).stderr
