from datetime import UTC, datetime, timedelta
from itertools import takewhile
from threading import Event
from zoneinfo import ZoneInfo

import pytest

from kibun import clock
from kibun.corpus import is_held_out
from kibun.demo.stage import CAFE, demo_settings, store_history
from kibun.demo.traffic import HISTORY, episodes, story, traffic
from kibun.insight.alerts import list_alerts
from kibun.insight.explain import explain_alert
from kibun.settings import Settings, load_settings
from kibun.store.database import open_database
from kibun.store.posts import PostFilter, count_posts, read_posts
from tests.services.command import Command
from tests.services.server import free_port, get

TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.fixture(scope="module")
def history():
    """The demo as it stands on a fixed evening, so that every run tests the same traffic."""
    began = datetime(2026, 4, 10, 21, tzinfo=TOKYO)
    with demo_settings(Settings.model_construct()) as settings, open_database(settings) as database:
        store_history(database, settings, began, Event())
        yield database, {episode.phase: episode for episode in episodes(began, TOKYO)}


def alert_during(database, episode, emotions, topic):
    alerts = list_alerts(database, start=episode.start, end=episode.start + episode.length)
    found = [
        each for each in alerts if each.topic == topic and each.emotion in emotions and each.fired_at > episode.start
    ]
    assert found, f"No alert on {emotions} among {alerts}"
    return found[-1]


def test_the_outrage_alert_fires_within_30_of_its_posts_and_names_the_cause(history):
    database, episodes = history
    alert = alert_during(database, episodes["outrage"], {"anger", "disgust"}, CAFE)
    posted = read_posts(
        database, PostFilter(start=episodes["outrage"].start, end=alert.fired_at + timedelta(seconds=1))
    )
    outrage = set(story()["outrage"])
    assert sum(post.text in outrage for post in posted) <= 30
    assert any("残高" in word.word for word in explain_alert(database, alert).words[:5])


def test_the_launch_is_news_but_not_hostile_and_the_earthquake_frightens(history):
    database, episodes = history
    launch = alert_during(database, episodes["launch"], {"joy", "anticipation", "volume"}, CAFE)
    assert {"anger", "disgust"}.isdisjoint(launch.signals)
    quake = alert_during(database, episodes["quake"], {"fear", "surprise"}, None)
    assert "地震" in [word.word for word in explain_alert(database, quake).words[:5]]


def test_the_tagger_says_that_the_outrage_is_about_the_app_and_the_service(history):
    database, episodes = history
    alert = alert_during(database, episodes["outrage"], {"anger", "disgust"}, CAFE)
    assert {tag.tag for tag in explain_alert(database, alert).tags[:2]} == {"app:negative", "service:negative"}


def test_the_apology_is_under_way(history):
    database, episodes = history
    assert count_posts(database, PostFilter(start=episodes["apology"].start, query="お詫び OR 謝罪")) > 5


@pytest.mark.parametrize("hour", range(0, 24, 5))
def test_at_any_hour_the_history_holds_the_story_and_no_text_that_the_model_trained_on(hour):
    now = datetime(2026, 4, 10, hour, tzinfo=UTC)
    times, posts = zip(*takewhile(lambda timed: timed[0] < now + timedelta(hours=1), traffic(now, TOKYO)), strict=True)
    texts, phases = {post.text for post in posts}, story()
    told = {text for phase in phases.values() for text in phase}
    assert list(times) == sorted(times)
    assert times[0] >= now - HISTORY
    assert told - set(phases["calm"]) <= texts
    assert all(map(is_held_out, texts - told))


def test_the_command_serves_its_own_database_whatever_the_settings_say(tmp_path, home):
    port, nowhere = free_port(), f"127.0.0.1:{free_port()}"
    (scratch := tmp_path / "scratch").mkdir()
    settings = {"database": f"sqlite:///{tmp_path}/own.db", "kafka": nowhere, "webhook": f"http://{nowhere}"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        command = Command("demo", "--port", port, **settings)
    with command:
        command.wait_for_output("keep arriving")
        assert "invented" in command.output
        assert get(port, "/").ok
        (demo_home,) = scratch.glob("kibun-demo-*")
        with open_database(load_settings(home=demo_home)) as database:
            fresh = PostFilter(start=clock.now())
            command.wait_for(lambda: count_posts(database, fresh), "a new post")
        assert command.stop() == 0
    assert not demo_home.exists()
    assert not home.exists()
    assert not (tmp_path / "own.db").exists()


def test_the_demo_inherits_no_destination(monkeypatch):
    for name, value in {"KAFKA": "127.0.0.1:1", "SLACK_WEBHOOK": "http://127.0.0.1:1", "RETENTION_DAYS": "1"}.items():
        monkeypatch.setenv(f"KIBUN_{name}", value)
    with demo_settings(load_settings(timezone="UTC")) as settings:
        assert (settings.kafka, settings.webhooks, settings.retention_days) == (None, {}, None)
        assert settings.timezone.key == "UTC"
