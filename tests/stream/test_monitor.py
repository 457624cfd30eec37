"""`kibun run`, against a local Jetstream server."""

import socket

import pytest
import requests

from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.recount import recount
from tests.ingest.jetstream import Jetstream
from tests.services.command import Command
from tests.services.server import free_port, get
from tests.stream.rows import stored_posts, write_posts


@pytest.fixture
def jetstream(monkeypatch):
    with Jetstream() as server:
        monkeypatch.setenv("KIBUN_BLUESKY_HOSTS", server.url)
        yield server


def test_it_survives_a_dropped_connection_and_a_restart_and_honours_a_deletion(jetstream, kibun):
    port = free_port()
    with Command("run", "--no-dashboard", "--metrics-port", port) as run:
        run.wait_for_output("Bluesky: reading")
        keys = [jetstream.post(f"嬉しい知らせ、その{number}") for number in range(5)]
        jetstream.post("Nothing to see here, this one is in English.", langs=("en",))
        run.wait_for(lambda: len(stored_posts()) == 5, "the first posts")
        jetstream.drop_connections()
        keys.append(jetstream.post("切れている間の投稿です"))
        run.wait_for(lambda: 'kibun_posts_total{outcome="added"} 6.0' in get(port, "/metrics").text, "the sixth post")
        assert get(port, "/health").text == "ok\n"
        assert "Another Kibun process is reading bluesky" in kibun("run", "--no-dashboard", fails=True).stderr
        assert run.stop() == 0

        jetstream.delete(keys.pop(0))
        keys.append(jetstream.post("止まっている間の投稿です"))
        run.restart()
        run.wait_for(lambda: keys[-1] in stored_posts(), "the last post")
        assert run.stop() == 0
    assert sorted(stored_posts()) == sorted(keys)
    with open_database(load_settings()) as database:
        assert recount(database) == []


def test_with_a_file_the_dashboard_stays_up_until_sigterm(tmp_path):
    port = free_port()
    with Command("run", write_posts(tmp_path / "posts.csv", 4), "--port", port) as run:
        run.wait_for_output("4 posts added")
        assert get(port, "/_stcore/health").ok
        assert run.stop() == 0
    with pytest.raises(requests.ConnectionError):
        get(port, "/")


def test_a_source_that_fails_ends_the_run_with_its_message(jetstream, kibun):
    jetstream.refuse_with = 404
    assert "No Bluesky host accepts" in kibun("run", "--no-dashboard", fails=True).stderr


def test_a_taken_metrics_port_is_named(jetstream, kibun):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in kibun("run", "--no-dashboard", "--metrics-port", port, fails=True).stderr
