"""Pages run by Streamlit's own test runner, which is quick but draws nothing."""

import json
import re
from datetime import timedelta
from pathlib import Path
from string import Formatter

import pytest
import streamlit as st
from msgspec.structs import replace
from streamlit.testing.v1 import AppTest

from kibun import clock, dashboard
from kibun.dashboard.session import phrases
from kibun.emotions import ModelInfo
from kibun.events import Checkpoint, Feed
from kibun.insight.alerts import list_alerts, list_muted, replay
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.set_aside import SetAside, add_set_aside
from kibun.store.sources import save_checkpoint
from kibun.store.tags import declare_tags, fill_tags
from kibun.store.topics import list_topics
from tests.insight.traffic import DELIGHT, HOUR, LIVE, OUTRAGE, START, add_topic, pile_on, talk, write

FOLDER = Path(dashboard.__file__).parent
PAGES = ("now", "topics", "alerts", "posts", "try_it", "health")


@pytest.fixture(autouse=True)
def no_component_scan(monkeypatch):
    """Each AppTest would otherwise spend a second searching the installed packages for components."""
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)


@pytest.fixture(autouse=True)
def database():
    with open_database(load_settings()) as opened:
        yield opened
    st.cache_resource.clear()
    st.cache_data.clear()


@pytest.fixture
def incident(database):
    write(database, pile_on())
    add_topic(database, "珈琲", "珈琲")
    declare_tags(database, "cafe", ["app:negative"])
    fill_tags(database, "cafe", lambda texts: [["app:negative"] * ("残高" in text) for text in texts])
    replay(database)
    return next(alert for alert in list_alerts(database, topic="珈琲") if alert.emotion == "anger")


def visit(page="now", **query):
    app = AppTest.from_file(FOLDER / "app.py", default_timeout=120).run()
    app.query_params.update(query)
    if "lang" in query:
        app.session_state["language"] = query["lang"]
    return app.switch_page(f"views/{page}.py").run() if page != "now" or query else app


def words(app):
    """The text of the page's own HTML. Fails if the page raised."""
    assert not app.exception
    html = " ".join(element.proto.body for element in app.get("html") if "<style" not in element.proto.body)
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def charts(app):
    return [json.loads(element.proto.spec) for element in app.get("vega_lite_chart")]


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_both_languages_take_the_same_values():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    assert {key for key, (english, japanese) in phrases().items() if fields(english) != fields(japanese)} == set()


def test_every_phrase_that_is_named_exists():
    source = "".join(file.read_text("utf-8") for kind in ("py", "html") for file in FOLDER.rglob(f"*.{kind}"))
    assert set(re.findall(r'say\("(\w+)"', source)) - phrases().keys() == set()


@pytest.mark.parametrize("page", ["now", "alerts", "posts"])
def test_an_empty_database_says_what_to_run(page):
    assert "kibun run" in [code.value for code in visit(page).code]


@pytest.mark.parametrize(("language", "expected"), [("en", "Anger"), ("ja", "怒り")])
def test_every_page_runs_in_each_language(incident, language, expected):
    for page in PAGES:
        assert expected in words(visit(page, lang=language)), page


def test_an_old_import_is_shown_on_its_own_times_in_the_configured_zone(database, monkeypatch):
    monkeypatch.setenv("KIBUN_TIMEZONE", "America/New_York")
    write(database, talk(0, 1, 600))
    app = visit()
    assert "600 posts, by the minute · 2026-03-31 20:00 to 21:00 (America/New_York)" in words(app)
    assert len(charts(app)) == 10


def test_undated_posts_are_explained_and_listed(database):
    write(database, [replace(post, created_at=None) for post in talk(0, 1, 30)])
    assert "These 30 posts have no usable time" in words(visit())
    assert words(visit("posts")).count("珈琲を飲んだ") == 20
    assert "no usable time" in words(visit("topics"))


def test_a_lone_emoji_feed_is_charted_with_a_warning(database):
    write(database, talk(0, 1, 60, feed=Feed("bluesky:emoji", by_emoji=True)))
    shown = words(visit())
    assert "bluesky:emoji keeps only posts with emoji" in shown
    assert "60 posts" in shown


def test_an_outage_and_a_change_of_model_are_marked(database):
    ago = (clock.now() - START) / HOUR
    write(database, talk(ago - 6, 2, 60, feed=LIVE))
    write(database, talk(ago - 4, 2, 60, feed=LIVE), ModelInfo("second", (0.5,) * 8))
    for hours in 6, 2:
        save_checkpoint(database, "bluesky", Checkpoint("", clock.now() - hours * HOUR))
    app = visit()
    assert "Nothing has been read from bluesky" in words(app)
    volume = json.dumps(charts(app)[-1])
    assert "Not collected" in volume
    assert "From here: second" in volume


def test_emotion_is_broken_down_by_tag_on_the_first_page_and_in_an_alert(incident):
    assert "app: negative 120" in words(visit())
    assert "app：否定" in words(visit("alerts", alert=str(incident.id), lang="ja"))


def test_a_topics_angry_alert_comes_first_and_divides_before_from_after(database):
    write(database, [*talk(0, 73, 10), *talk(72, 1, 60, OUTRAGE, about="珈琲の残高が消えた")])
    write(database, [*talk(0, 73, 3, about="紅茶"), *talk(72.5, 0.5, 100, DELIGHT, about="紅茶")])
    for name in "珈琲", "紅茶":
        add_topic(database, name, name)
    replay(database)
    assert list_alerts(database, topic="紅茶", open_only=True)
    assert re.findall(r"\w+ rose: (\S+)", words(visit()))[:2] == ["珈琲", "All"]
    app = visit("topics")
    app.segmented_control(key="view").set_value("before_after").run()
    assert re.search(r"After 2026-04-04 0[89]:", words(app))


def test_a_span_is_explained_without_dragging(incident):
    app = visit("topics")
    assert "Distinctive words" not in words(app)
    assert re.search("used each (残高|消える)", words(labelled(app.button, "Words and posts").click().run()))


@pytest.mark.parametrize("asked", ["999", "x", "9" * 30])
def test_an_alert_that_does_not_exist_is_said_not_to(incident, asked):
    assert "There is no such alert" in words(visit("alerts", alert=asked))


def test_an_author_can_be_muted_from_an_alert_and_unmuted_from_the_list(database, incident):
    app = visit("alerts", alert=str(incident.id))
    author = app.multiselect[0].options[0].split()[0]
    app.multiselect[0].set_value([author]).run()
    labelled(app.button, "Mute").click().run()
    assert list_muted(database) == [author]
    app = visit("alerts")
    app.multiselect[0].set_value([author]).run()
    labelled(app.button, "Unmute").click().run()
    assert list_muted(database) == []


def test_before_and_after_divide_the_posts_at_the_chosen_time(database):
    write(database, [*talk(0, 1, 100), *talk(1, 3, 10)])
    app = visit("topics")
    app.segmented_control(key="view").set_value("before_after").run()
    app.datetime_input[0].set_value((START + 10 * HOUR).replace(tzinfo=None)).run()
    assert re.search(r"Before .*? to 10:00 100 .* After 2026-04-01 10:00 to \S+ 30 ", words(app))


def test_a_topic_is_previewed_edited_and_removed(database):
    write(database, [*talk(0, 1, 5), *talk(0, 1, 3, about="紅茶を飲んだ")])
    topic = add_topic(database, "drink", "珈琲")
    app = visit("topics")
    app.segmented_control(key="view").set_value("manage").run()
    app.selectbox[0].set_value(topic.id).run()
    labelled(app.text_input, "Query").set_value("紅茶")
    assert "Matching posts: 3" in words(labelled(app.button, "Preview").click().run())
    assert "Saved drink. Posts so far: 3." in words(labelled(app.button, "Save").click().run())
    labelled(app.button, "Remove the topic").click().run()
    assert list_topics(database) == []


def test_a_search_narrows_the_posts_and_a_bad_one_names_its_fault(database):
    write(database, [*talk(0, 1, 5), *talk(0, 1, 3, about="紅茶を飲んだ")])
    app = visit("posts")
    assert words(app.text_input(key="search").set_value("紅茶").run()).count("飲んだ") == 3
    assert "never closed" in words(app.text_input(key="search").set_value("(紅茶").run())


def test_a_typed_text_is_scored_word_by_word():
    app = visit("try_it")
    app.text_area[0].set_value("合格した！本当に嬉しい")
    labelled(app.button, "Score").click().run()
    assert app.pills[0].value == "joy"
    assert re.search(r"嬉しい [+-]0", words(app))


def test_an_uploaded_file_is_scored_and_a_bad_one_names_its_fault():
    app = visit("try_it")
    app.file_uploader[0].set_value(("posts.csv", "id,text\n1,最高\n2,\n".encode(), "text/csv")).run()
    assert "Rows: 2 1 not scored" in words(app)
    app.file_uploader[0].set_value(("other.csv", b"a,b\n1,2\n", "text/csv")).run()
    assert "Cannot tell which column of other.csv" in words(app)


def test_health_shows_lag_and_set_aside_messages(database):
    save_checkpoint(database, "bluesky", Checkpoint("", clock.now() - timedelta(hours=5)))
    add_set_aside(database, [SetAside("kibun.posts/0/7", "not JSON", b"\xff{")])
    shown = words(visit("health"))
    assert "Lag 5 h" in shown
    assert "kibun.posts/0/7 not JSON" in shown


@pytest.mark.parametrize("page", PAGES)
def test_beyond_loopback_no_page_shows_anything_before_sign_in(database, monkeypatch, page):
    monkeypatch.setenv("KIBUN_HOST", "0.0.0.0")
    write(database, talk(0, 1, 5))
    app = visit(page)
    assert words(app) == "Sign in to see this dashboard."
    assert [button.label for button in app.button] == ["Sign in"]
